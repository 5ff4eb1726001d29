//! A program's version: what it says when asked or, where nothing may run, what its file shows.

use super::Site;
use super::probe::Ran;
use crate::binary::Version;
use crate::machine::path;
use crate::text::{base_name, decode, shorten};

/// How the version lines of some tools start, where they lie in the program's file.
const BANNERS: &[&str] = &[
    "PROJECT:ld64-",
    "@(#)PROGRAM:ld",
    "Apple clang version ",
    "Apple LLVM version ",
    "Cuda compilation tools, release ",
];

/// The first dotted number in `text`, or else the first number.
pub(crate) fn number(text: &str) -> Option<Version> {
    let dotted = pattern!(r"(\d+\.\d+(?:\.\d+)?)").extract(text);
    dotted.or_else(|| pattern!(r"(\d+)").extract(text))?.parse().ok()
}

/// A program's name without its folder and Windows' ending, in lower case.
pub(super) fn stem(path: &str) -> String {
    let name = base_name(path).to_ascii_lowercase();
    [".exe", ".bat", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

pub(crate) fn is_linker(name: &str) -> bool {
    pattern!(r"(?:^|-)ld(?:64)?(?:[-._].*)?$").is_match(&stem(name))
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Banner {
    /// The line that names the tool and its version.
    pub(crate) line: Option<String>,
    /// The question and the whole answer, unless nothing was run.
    pub(crate) asked: Option<Ran>,
}

impl Banner {
    pub(crate) fn of(site: &Site, program: &str) -> Self {
        let arguments: &[&str] = match stem(program).as_str() {
            "cl" | "ml64" | "nmake" => &[],
            "link" if site.machine.exists(&path::join(path::parent(program), "cl.exe")) => &[],
            "go" | "zig" => &["version"],
            "java" | "javac" | "xcodebuild" => &["-version"],
            // Apple's linker knows no `--version`, and every linker knows this.
            name if is_linker(name) => &["-v"],
            _ => &["--version"],
        };
        site.ask(program, arguments).map_or_else(|| Self::in_file(site, program), Self::from)
    }

    pub(super) fn in_file(site: &Site, program: &str) -> Self {
        let embedded = || BANNERS.iter().find_map(|start| version_line(&text_from(site, program, start)?));
        let in_path = || {
            let real = site.real(program)?;
            let version = pattern!(
                r"(?i)/MSVC/(\d[\d.]+)/|(?:gcc|g\+\+|gfortran|clang|llvm)-(\d[\d.]*)(?:/|$)|/python(\d\.\d+)$"
            )
            .extract(&real)?;
            Some(format!("{} version {version}", stem(program)))
        };
        Self { line: embedded().or_else(in_path), asked: None }
    }

    pub(super) fn text(&self) -> &str {
        self.asked.as_ref().map_or("", |ran| &ran.text)
    }

    /// The tool's own version, not that of the package named in brackets before it.
    pub(crate) fn number(&self) -> Option<Version> {
        let line = self.line.as_ref()?;
        let own = pattern!(r"(?i)(?:version |release |^ld(?:64)?[ -]|\) )(\d[\d.]*)").extract(line);
        number(own.unwrap_or(line))
    }
}

impl From<Ran> for Banner {
    fn from(ran: Ran) -> Self {
        let line = version_line(&ran.stdout).or_else(|| version_line(&ran.text));
        let is_answer =
            |line: &String| ran.is_success() || line.starts_with("Microsoft") || line.starts_with("ld64 ");
        Self { line: line.filter(is_answer), asked: Some(ran) }
    }
}

/// The text in a file from `start` to the end of its line.
pub(super) fn text_from(site: &Site, file: &str, start: &str) -> Option<String> {
    let content = site.machine.read(file).ok()?;
    let rest = &content[memchr::memmem::find(&content, start.as_bytes())?..];
    let length = rest.iter().take(200).take_while(|byte| !byte.is_ascii_control()).count();
    Some(decode(&rest[..length]).into())
}

fn version_line(text: &str) -> Option<String> {
    if let Some(apple) = pattern!(r"PROJECT:(?:ld64|dyld|ld)-(\d[\d.]*\d)").extract(text) {
        return Some(format!("ld64 {apple}"));
    }
    let line = text.lines().find(|line| pattern!(r"\d\.\d|\) \d\d?\b").is_match(line))?;
    Some(shorten(line.trim(), 160))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_banner_gives_its_own_version() {
        for (text, version) in [
            (
                "@(#)PROGRAM:ld  PROJECT:ld64-530\nBUILD 16:00:09\nLTO support using: LLVM version 10.0.1",
                "530",
            ),
            ("@(#)PROGRAM:ld  PROJECT:dyld-1015.7\n", "1015.7"),
            ("@(#)PROGRAM:ld PROJECT:ld-1167.5\n", "1167.5"),
            ("Apple clang version 14.0.0 (clang-1400.0.29.202)\nTarget: arm64-apple-darwin22.1.0", "14"),
            ("gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-4)", "8.5"),
            ("x86_64-conda-linux-gnu-cc (crosstool-NG 1.24.0.133_b0863d8) 9.3.0", "9.3"),
            ("x86_64-w64-mingw32-gcc (GCC) 12-win32", "12"),
            ("GNU ld (GNU Binutils for Debian) 2.40", "2.40"),
            ("Microsoft (R) C/C++ Optimizing Compiler Version 19.38.33133 for x64", "19.38.33133"),
            (
                "nvcc: NVIDIA (R) Cuda compiler driver\nCopyright (c) 2005-2025 NVIDIA Corporation\nCuda compilation tools, release 12.9, V12.9.86",
                "12.9",
            ),
        ] {
            let banner = Banner { line: version_line(text), asked: None };
            assert_eq!(banner.number(), version.parse().ok(), "{text}");
        }
    }
}

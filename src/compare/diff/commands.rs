//! Reads the commands that a log echoes: which program, what it makes, and with which flags.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::noise::{self, Workplaces};
use crate::text::{base_name, starts_with_any};

/// Bytes of memory for a log's commands. Past it only the latest are kept, since those fail.
const BUDGET: usize = 24 << 20;
const LATEST: usize = 64;
/// Roughly what a command, and a flag, take beyond their text.
const OVERHEAD: usize = 200;
const FLAG_OVERHEAD: usize = 40;

#[rustfmt::skip]
const COMPILERS: &[&str] = &[
    "cc", "c++", "gcc", "g++", "clang", "clang++", "cl", "gfortran", "flang", "ifx", "ifort", "icx", "icpx", "icc",
    "nvcc", "hipcc", "mpicc", "mpicxx", "mpif90", "emcc", "em++", "tcc", "rustc", "swiftc", "nasm", "ld", "ld.lld",
    "link",
];

/// Programs that are typed, and whose options set up a whole build.
#[rustfmt::skip]
const DRIVERS: &[&str] = &[
    "configure", "cmake", "meson", "make", "gmake", "ninja", "pip", "uv", "cargo", "npm", "yarn", "pnpm", "gyp",
    "msbuild", "xcodebuild", "bazel", "go",
];

/// Options whose value is the next word.
#[rustfmt::skip]
const DETACHED: &[&str] = &[
    "-I", "-D", "-U", "-L", "-l", "-F", "-A", "-W", "-Z", "-G", "/I", "/D", "/U", "/external:I", "-isystem", "-iquote",
    "-idirafter", "-isysroot", "-include", "-arch", "-target", "--target", "--sysroot", "-framework", "-Xlinker",
    "-Xcompiler", "-Xclang", "-mllvm", "-gencode", "-ccbin", "-x", "-z", "-C", "--cfg", "--edition", "--crate-type",
    "-undefined", "-rpath", "--features", "--config", "--buildtype", "--preset", "-configuration", "-sdk",
];

/// Options whose value is the next word, and which name an output or say nothing of the result.
#[rustfmt::skip]
const UNTELLING: &[&str] = &[
    "-MF", "-MT", "-MQ", "--out-dir", "--extern", "--check-cfg", "--serialize-diagnostics", "-index-store-path",
    "-dependency_info", "-object_path_lto", "-filelist", "--cap-lints",
];

pub(super) type Flags = Arc<[String]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Command {
    /// A driver's name, `link`, or the extension of the source. Only commands of one role are compared.
    pub(super) role: String,
    /// What it makes, the same in another folder.
    pub(super) unit: String,
    /// `None` for a driver.
    pub(super) compiler: Option<String>,
    pub(super) flags: Flags,
}

#[derive(Default)]
pub(super) struct Commands {
    /// Each different command, and the line that first shows it.
    kept: Vec<(Arc<Command>, u64)>,
    latest: VecDeque<(Arc<Command>, u64)>,
    seen: HashSet<Arc<Command>>,
    flags: HashSet<Flags>,
    cost: usize,
}

impl Commands {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Command, u64)> {
        self.kept.iter().chain(&self.latest).map(|(command, line)| (&**command, *line))
    }

    pub(super) fn has_compiles(&self) -> bool {
        self.iter().any(|(command, _)| command.compiler.is_some())
    }

    pub(super) fn overflowed(&self) -> bool {
        !self.latest.is_empty()
    }

    /// Returns whether the line ran a compiler.
    pub(super) fn see(&mut self, number: u64, line: &str, is_typed: bool, folders: &mut Workplaces) -> bool {
        if !is_typed && !pattern!(r#" ["']?[-/]"#).is_match(line) {
            return false;
        }
        let words = split(line);
        let mut compiles = false;
        for words in words.split(|word| ["&&", "||", ";", "|"].contains(&word.as_str())) {
            if let [.., cd, folder] = words
                && (cd.ends_with("cd") && cd.len() <= 3 || cd == "/D")
            {
                folders.add(folder);
            }
            if let Some(command) = compile(words, folders).or_else(|| drive(words).filter(|_| is_typed)) {
                compiles |= command.compiler.is_some();
                self.add(command, number);
            }
        }
        compiles
    }

    fn add(&mut self, mut command: Command, line: u64) {
        if self.seen.contains(&command) {
            return;
        }
        if self.cost > BUDGET {
            self.latest.truncate(LATEST);
            return self.latest.push_front((command.into(), line));
        }
        match self.flags.get(&command.flags) {
            Some(shared) => command.flags = shared.clone(),
            None => {
                self.cost += command.flags.iter().map(|flag| flag.len() + FLAG_OVERHEAD).sum::<usize>();
                self.flags.insert(command.flags.clone());
            }
        }
        self.cost += OVERHEAD + command.unit.len() + command.compiler.as_ref().map_or(0, String::len);
        let command = Arc::new(command);
        self.seen.insert(command.clone());
        self.kept.push((command, line));
    }
}

/// Words, without their quotes. Unlike a shell this keeps backslashes, which part Windows' folders.
pub(super) fn split(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = line.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, quote) {
            ('\\', _) if characters.peek().is_some_and(|next| "\"=".contains(*next)) => {
                word.extend(characters.next_if_eq(&'='));
            }
            ('\\', None) if characters.peek() == Some(&' ') && !word.contains('\\') => {
                word.extend(characters.next())
            }
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (' ' | '\t' | '`' | ';', None)
                if c != ';' || characters.peek().is_none_or(|next| *next == ' ') =>
            {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                words.extend((c == ';').then(|| ";".to_owned()));
            }
            _ => word.push(c),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

/// A program's name without its folder, target, version or `.exe`, if it is one of `known`.
fn family(word: &str, known: &[&'static str]) -> Option<&'static str> {
    let name = base_name(word);
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".EXE")).unwrap_or(name);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let name = name.trim_end_matches("-mp").rsplit('-').next()?;
    let is_operand = word.starts_with('-') || word.contains('=');
    known.iter().copied().find(|known| !is_operand && known.eq_ignore_ascii_case(name))
}

fn extension(word: &str) -> Option<&str> {
    const SOURCES: &[&str] = &[
        "c", "cc", "cpp", "cxx", "C", "m", "mm", "cu", "hip", "f", "f90", "F90", "F", "s", "S", "asm", "rs",
        "swift",
    ];
    word.rsplit_once('.').map(|(_, extension)| extension).filter(|extension| SOURCES.contains(extension))
}

fn compile(words: &[String], folders: &mut Workplaces) -> Option<Command> {
    let (at, tool) = words.iter().enumerate().find_map(|(at, word)| Some((at, family(word, COMPILERS)?)))?;
    let is_windows = matches!(tool, "cl" | "link");
    let (mut flags, mut output, mut source) = (Vec::new(), None, None);
    let mut rest = words[at + 1..].iter().map(String::as_str);
    while let Some(word) = rest.next() {
        let is_option =
            word.starts_with('-') || is_windows && word.starts_with('/') && extension(word).is_none();
        let attached =
            ["/Fo", "-Fo", "/OUT:", "/out:", "-out:"].iter().find_map(|option| word.strip_prefix(option));
        if word == "-o" || word == "--crate-name" {
            output = rest.next();
        } else if attached.is_some() {
            output = attached;
        } else if UNTELLING.contains(&word) {
            rest.next();
        } else if is_option {
            flags.push(with_value(word, &mut rest));
        } else if extension(word).is_some() {
            source = source.or(Some(word));
        } else if pattern!(r"^/.*/lib[^/]*\.(?:so[\d.]*|a|dylib|tbd)$|\.lib$").is_match(word) {
            flags.push(word.to_owned());
        }
    }
    if output.is_none() && (source.is_none() || flags.is_empty()) {
        return None;
    }
    for file in source.into_iter().chain(output) {
        folders.add(file.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder));
    }
    // CMake and Meson compile one source for several targets, into a folder named for each.
    let target = |output| pattern!(r"([^/\\]+\.(?:dir|p)|\.libs)[/\\]").extract(output);
    let parts = [output.and_then(target), output.map(base_name), source.map(base_name)];
    Some(Command {
        role: source.and_then(extension).unwrap_or("link").to_owned(),
        unit: noise::scrub(&parts.map(Option::unwrap_or_default).join(" ")),
        compiler: Some(noise::scrub(&words[at])),
        flags: telling(flags),
    })
}

fn drive(words: &[String]) -> Option<Command> {
    let (at, tool) = words.iter().enumerate().find_map(|(at, word)| Some((at, family(word, DRIVERS)?)))?;
    let action = words
        .get(at + 1)
        .filter(|word| pattern!(r"^(?:build|install|setup|test|ci|--build)$").is_match(word));
    let mut flags = Vec::new();
    let mut rest = words[at + 1..].iter().map(String::as_str);
    while let Some(word) = rest.next() {
        if word == "-C" && tool != "pip" {
            rest.next();
        } else if starts_with_any(word, &["-", "/p:"]) && !starts_with_any(word, &["-B", "-S"]) {
            flags.push(with_value(word, &mut rest));
        }
    }
    let role = format!("{tool} {}", action.map_or("", String::as_str));
    Some(Command { unit: role.clone(), role, compiler: None, flags: telling(flags) })
}

fn with_value<'a>(option: &str, rest: &mut impl Iterator<Item = &'a str>) -> String {
    let value = DETACHED.contains(&option).then(|| rest.next()).flatten();
    let joins = option.len() == 2 && option.ends_with(['I', 'D', 'U', 'L', 'l', 'F']);
    value.map_or_else(|| option.to_owned(), |value| [option, value].join(if joins { "" } else { " " }))
}

/// Without the flags that name this run, its parallelism or its outputs.
fn telling(flags: Vec<String>) -> Flags {
    let untelling = pattern!(concat!(
        r"^(?:-|--|[-/]c|-M[MDP]*|-Wp,-MM?D,.*|-j\d*|--(?:jobs|parallel|jobserver|color|json|error-format|diagnostic-width|emit)\b.*",
        r"|[-/]MP\d*|-f(?:no-)?(?:color-)?diagnostics.*|-f(?:random-seed|message-length|\w+-prefix-map)=.*|[-/]F[dpe].*",
        r"|/(?i:implib|pdb|ilk|manifestfile|ltcgout):.*|-C (?:metadata|extra-filename|incremental)=.*|-Ldependency=.*",
        r"|-Wl,--dependency-file=.*|--(?:mode|tag)=.*)$",
    ));
    let is_volatile = |flag: &str| flag.split_once('=').is_some_and(|(name, _)| noise::is_volatile(name));
    let mut seen = HashSet::new();
    let kept =
        flags.iter().filter(|flag| !untelling.is_match(flag) && !is_volatile(flag) && seen.insert(*flag));
    kept.map(|flag| if flag.len() < 8 { flag.clone() } else { noise::scrub(flag) }).collect()
}

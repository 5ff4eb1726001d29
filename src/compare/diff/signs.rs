//! The lines in which tools state a version, a platform or the result of a check.

use std::sync::LazyLock;

use super::Kind::{self, Check, Dependency, Environment, Platform, Tool};
use super::facts::Facts;
use super::facts::Showing::{self, Glimpsed, Listed, Partial};
use super::{noise, variables};
use crate::log::Rows;
use crate::text::Pattern;

/// Literals of which a line must hold one, the kind, how it is shown, the name, and the pattern. That
/// captures the value as `v`, and the name as `n` where `{}` stands for it.
type Sign = (&'static [&'static str], Kind, Showing, &'static str, fn() -> &'static Pattern);

/// A line is read by the first sign of each kind that matches it, as often as that matches.
#[rustfmt::skip]
const SIGNS: &[Sign] = &[
    // Compilers and linkers.
    (&["compiler identification is"], Tool, Glimpsed, "{} compiler", || pattern!(r"The (?<n>\S+) compiler identification is (?<v>.+)")),
    (&[" for the host machine: "], Tool, Glimpsed, "{}", || pattern!(r#"^(?<n>\S+ (?:compiler|linker)) for the host machine: (?:[^(]*\(|\S+ )(?<v>[\w.+-]+ \d[\w.-]*)"#)),
    (&["gcc... ", "g++... "], Tool, Glimpsed, "compiler", || pattern!(r"^checking for (?:\S+-)?g(?:cc|\+\+)\.\.\. (?:\(cached\) )?(?<v>\S+)")),
    (&["Optimizing Compiler Version"], Tool, Glimpsed, "MSVC compiler", || pattern!(r"Optimizing Compiler Version (?<v>[\d.]+)")),
    (&["Building for: ", "using VS"], Tool, Glimpsed, "generator", || pattern!(r"(?:-- Building for: |find VS using )(?<v>[\w ]+\w)")),
    (&["info using "], Tool, Glimpsed, "{}", || pattern!(r"^(?:gyp )?info using (?<n>[\w-]+)@v?(?<v>\d[\w.-]*)")),
    (&["cc", "g++", "GNU ", "clang", "LLD", "mold"], Tool, Glimpsed, "{}", || pattern!(r"^(?:GNU |Apple |\w+ )?(?:[\w-]+-)?(?<n>gcc|g\+\+|cc|ld|gold|Make|Fortran|assembler|clang|LLD|mold)(?:-\d+|\.exe)? (?:\([^)]*\) |version )?(?<v>\d+\.[\w.]+)")),
    // Platforms.
    (&[" system type... "], Platform, Glimpsed, "{} system", || pattern!(r"^checking (?<n>\w+) system type\.\.\. (?:\(cached\) )?(?<v>\S+)")),
    (&["machine cpu family: "], Platform, Glimpsed, "{} processor", || pattern!(r"^(?<n>\w+) machine cpu family: (?<v>\S+)")),
    (&["Target: ", "host: ", "Architecture: ", "Platform: ", "platform: "], Platform, Glimpsed, "{}", || pattern!(r"^(?<n>Target|host|(?:Host |Build )?Architecture|[Pp]latform): (?<v>[\w./-]+)$")),
    (&["Image: ", "Environment: "], Platform, Glimpsed, "image", || pattern!(r"^(?:Image|Environment): (?<v>[\w.-]+)$")),
    (&["FROM ", "with image "], Platform, Glimpsed, "image", || pattern!(r"(?:(?:^|\] |: )FROM (?:--platform=\S+ )?|executor with image )(?:docker\.io/library/)?(?<v>[a-z][\w./:-]*)")),
    (&["Windows SDK version"], Platform, Glimpsed, "Windows SDK", || pattern!(r"Selecting Windows SDK version (?<v>[\d.]+\d)")),
    (&["PRETTY_NAME=", "Description:", "ProductVersion:"], Platform, Glimpsed, "system", || pattern!(r#"^(?:PRETTY_NAME="|Description:\t|ProductVersion:\s+)(?<v>[^"]+)"#)),
    (&["Linux ", "Darwin "], Platform, Glimpsed, "{} kernel", || pattern!(r"^(?<n>Linux|Darwin) \S+ (?<v>\d+\.\d+)\.\d+\S* (?:#|Darwin)")),
    (&[" | "], Platform, Glimpsed, "Node.js platform", || pattern!(r"using node@\S+ \| (?<v>\w+ \| \w+)")),
    (&["temp.", "lib."], Platform, Glimpsed, "Python platform", || pattern!(r"\bbuild[/\\]+(?:temp|lib)\.(?<v>(?:linux|macosx|win)[\w.-]*?)-(?:cpython|pypy|3\.)")),
    // Package managers.
    (&["Successfully installed "], Dependency, Listed("pip"), "{}", || pattern!(r" (?<n>[\w.-]+)-(?<v>\d[\w.!+]*)")),
    (&["Requirement already satisfied"], Dependency, Glimpsed, "{}", || pattern!(r"satisfied: (?<n>[\w.-]+).*\((?<v>\d[\w.!+]*)\)$")),
    (&[".whl", ".tar.", ".tgz", ".zip"], Dependency, Glimpsed, "{}", || pattern!(r"^(?:Downloading|Using cached|Processing|Saved|npm http \w+ \w+ \d+|==> Pouring) (?:\S*[/\\])?(?<n>[A-Za-z][\w.@-]*?)--?(?<v>\d+(?:\.\d+)+(?:(?:a|b|rc|\.post|\.dev)\d+)?)[-._]")),
    (&["install ", " add "], Dependency, Glimpsed, "{}", || pattern!(r#" ["']?(?<n>[A-Za-z][\w.-]*)(?:==|@=?)(?<v>\d+\.[\w.]*\w)"#)),
    (&["=="], Dependency, Partial("pins"), "{}", || pattern!(r"^(?:Collecting |\+ )?(?<n>[A-Za-z][\w.-]*)==(?<v>\d[\w.!+]*)(?:$| )")),
    (&["Compiling ", "Checking ", "Fresh "], Dependency, Partial("cargo"), "{}", || pattern!(r"^(?:Compiling|Checking|Fresh) (?<n>[\w-]+) v(?<v>\d\S*)")),
    (&["Downloaded ", "Adding ", "downloading ", "Installing ", "Using ", "Fetching "], Dependency, Glimpsed, "{}", || pattern!(r"^(?:Downloaded|Adding|go: downloading|Installing|Using|Fetching) (?<n>[A-Za-z][\w./-]*) (?:version )?v?(?<v>\d+\.\d\S*)")),
    (&["Setting up "], Dependency, Listed("apt"), "{}", || pattern!(r"^Setting up (?<n>[\w.+-]+)(?::\w+)? \((?:\d+:)?(?<v>[^)]+)\)")),
    (&["is already the newest"], Dependency, Listed("apt"), "{}", || pattern!(r"^(?<n>[\w.+-]+) is already the newest version \((?:\d+:)?(?<v>[^)]+)\)")),
    (&[") Installing "], Dependency, Listed("apk"), "{}", || pattern!(r"\) Installing (?<n>\S+) \((?<v>[^)]+)\)")),
    (&["noarch", "x86_64", "aarch64", "i686", "ppc64le", "s390x"], Dependency, Listed("rpm"), "{}", || pattern!(r"^(?<n>[\w.+-]+) +(?:noarch|x86_64|aarch64|i686|ppc64le|s390x) +(?:\d+:)?(?<v>\d[\w.~^+]*-\d+)")),
    (&["noarch", "x86_64", "aarch64", "i686", "ppc64le", "s390x"], Dependency, Listed("rpm"), "{}", || pattern!(r"^(?:Installing *: |\[[ \d/]+\] Installing )?(?<n>[\w.+-]+)-(?:\d+:)?(?<v>\d[\w.~^+]*-\d+)[\w.~^+]*\.(?:noarch|x86_64|aarch64|i686|ppc64le|s390x)(?:$| )")),
    (&["conda-forge", "pkgs/main", "defaults"], Dependency, Listed("conda"), "{}", || pattern!(r"^(?:\+ )?(?<n>[\w.-]+):? +(?:\S+::[\w.-]+?-)?(?<v>\d[\w.!+]*)[ -] *\w*_?\w+(?:$| )")),
    (&["Installing ", "Building "], Dependency, Glimpsed, "{}", || pattern!(r"^(?:Installing \d+/\d+|Building) (?<n>[\w-]+)(?:\[\S*\])?:[\w-]+@(?<v>\d[\w.-]*\w)")),
    (&["@"], Dependency, Glimpsed, "{}", || pattern!(r"(?:^|─ |┬ |[+-] |info run |^add )(?<n>(?:@[\w.-]+/)?[a-z][\w.-]*)@v?(?<v>\d+\.\d+[\w.-]*)(?:$|[ :])")),
    // What configure steps find.
    (&["-- Found ", "Found "], Dependency, Partial("found"), "{}", || pattern!(r#"^(?:-- +)?Found (?<n>[\w.+-]+)(?::.*\((?:found (?:suitable )?)?version "?|, version |: \S+ \(| ')(?<v>\d[^"'),]*)"#)),
    (&["Found unsuitable version", "Invalid version"], Dependency, Glimpsed, "{}", || pattern!(r#"(?:Could NOT find |need ')(?<n>[\w.+-]+)(?:: Found unsuitable version "|' .*found ')(?<v>\d[^"']*)"#)),
    (&[" but version of "], Dependency, Glimpsed, "{}", || pattern!(r"Requested '(?<n>[\w.+-]+)[^']*' but version of .* is (?<v>\d\S*)")),
    (&["found: "], Dependency, Glimpsed, "{}", || pattern!(r"(?:[Dd]ependency|Program|Library) (?<n>\S+) (?:\(.*\) )?(?:for \w+ machine )?found: (?:YES |NO\.? [Ff]ound '?)(?<v>\d[\w.+-]*)")),
    (&["found: NO"], Dependency, Glimpsed, "{}", || pattern!(r"[Dd]ependency (?<n>\S+) found: (?<v>NO)")),
    (&["Could NOT find "], Dependency, Glimpsed, "{}", || pattern!(r"Could (?<v>NOT find) (?<n>[\w.+-]+)(?: \(|$)")),
    (&["from environment with value"], Environment, Listed("meson"), "{}", || pattern!(r"Using '(?<n>\w+)' from environment with value: '(?<v>.*)'")),
    (&["FLAGS", "CC", "CXX", "LIBS"], Environment, Glimpsed, "{}", || pattern!(r"^(?:-- +)?(?<n>\w*FLAGS\w*|CC|CXX|LIBS)[ .]*:[ .]*(?<v>.*)")),
    (&["version"], Dependency, Glimpsed, "{}", || pattern!(r"^checking (?:for )?(?:the )?(?:version of )?(?<n>[\w.+-]+)(?: version)?\.\.\. \D{0,20}(?<v>\d+\.[\w.]+)")),
    (&["checking "], Check, Glimpsed, "{}", || pattern!(r"^checking (?:for )?(?<n>.+?)\.\.\. (?:\(cached\) )?(?<v>.+)")),
    (&["-- Looking for ", "-- Performing Test "], Check, Glimpsed, "{}", || pattern!(r"^-- (?:Looking for|Performing Test) (?<n>.+) - (?<v>.+)")),
    (&[": YES", ": NO"], Check, Glimpsed, "{}", || pattern!(r"^(?<n>.+?) ?: (?<v>YES|NO)\b")),
    (&["ersion"], Dependency, Glimpsed, "{}", || pattern!(r#"^(?:-- |Using |gyp info find Python using )?(?<n>[A-Za-z][\w.+-]*)[ _](?i:version)(?: is|:| =)? +["v]?(?<v>\d+\.\d[\w.+-]*)"#)),
    (&["-- "], Check, Glimpsed, "{}", || pattern!(r"^-- (?<n>[A-Za-z][\w +-]{2,40}): +(?<v>.+?)(?: - [a-z]+)?$")),
    (&["rustc ", "cargo ", "Python ", "pip ", "Xcode ", "OpenSSL ", "Cython "], Dependency, Glimpsed, "{}", || pattern!(r"(?:^| - )(?<n>rustc|cargo|Python|pip|Xcode|OpenSSL|Cython) (?<v>\d+\.\d[\w.-]*)(?:$| \(| from| \d)")),
];

pub(super) fn see(number: u64, line: &str, facts: &mut Facts) {
    static ROWS: LazyLock<Rows> = LazyLock::new(|| Rows::new(SIGNS.iter().map(|(literals, ..)| *literals)));
    let mut read = Vec::new();
    for (_, kind, showing, name, pattern) in ROWS.matching(line).into_iter().map(|row| SIGNS[row]) {
        let class = if kind == Tool { Dependency } else { kind };
        if read.contains(&class) {
            continue;
        }
        each(pattern(), line, |captured, value| {
            read.push(class);
            let name = name.replace("{}", captured);
            match kind {
                Dependency | Tool => version(number, kind, &name, value, showing, facts),
                Environment => variables::add(number, &name, value, showing, facts),
                Check if is_incidental(&name) => {}
                _ => facts.add(kind, &noise::scrub(&name), &noise::scrub(value), showing, number),
            }
        });
    }
}

/// Versions in the names of folders: `zlib-1.3/`, `Cellar/openssl@3/3.1.0/`, `Python\3.12.1\`.
pub(super) fn see_paths(number: u64, line: &str, facts: &mut Facts) {
    let folder = pattern!(
        r"[/\\](?:[a-z\d]{32}-)?(?<n>[A-Za-z][\w+-]*?)(?:@[\d.]+)?[-_@/\\]v?(?<v>\d{1,4}(?:\.\d+)+[a-z]?)(?:[_+-][\w.+-]*)?(?:$|[/\\'\s])"
    );
    let is_no_package = pattern!(
        r"(?i)^(?:build|builds|tmp|temp|run|job|work|src|lib|versions?|tag|download|blob|\w*-linux\S*)$"
    );
    each(folder, line, |name, value| {
        if !is_no_package.is_match(name) {
            version(number, Dependency, name, value, Glimpsed, facts);
        }
    });
}

/// Records a version under one name and kind, whichever tool's words it came in.
pub(super) fn version(number: u64, kind: Kind, name: &str, value: &str, showing: Showing, facts: &mut Facts) {
    let name = match name {
        "node" | "nodejs" => "Node.js",
        "rustc" => "Rust",
        "CXX compiler" => "C++ compiler",
        "Project" => "project",
        name => name,
    };
    let is_tool = pattern!(concat!(
        r"(?i)^(?:gcc|g\+\+|cc|clang|llvm|binutils|lld|msvc|msbuild|xcode|cuda|cmake|meson|ninja|make|auto(?:conf|make)|libtool",
        r"|python3?|pip|node\.js|npm|node-gyp|rust|cargo|go|ghc|ruby|bazel|git|swift|nasm)(?:-\d+)?$",
    ));
    let kind = if is_tool.is_match(name) { Tool } else { kind };
    let value = if value.starts_with("NO") { "not found" } else { value.trim_end_matches(['.', ',']) };
    facts.add(kind, name, value, showing, number);
}

/// CMake's status lines that name outputs, times or commits.
fn is_incidental(name: &str) -> bool {
    pattern!(r"(?i)^(?:Installing|Up-to-date|Build files)|\b(?:time|timestamp|date|commit|hash|revision|jobs|cores|took|host ?name|[UG]ID)\b")
        .is_match(name)
}

fn each(pattern: &Pattern, mut text: &str, mut found: impl FnMut(&str, &str)) {
    while let Some(captures) = pattern.is_match(text).then(|| pattern.captures(text)).flatten() {
        found(captures.name("n").unwrap_or_default(), captures.name("v").unwrap_or_default());
        // A separator may close one match and open the next.
        let end = captures.span().end - usize::from(text.as_bytes()[..captures.span().end].ends_with(b"/"));
        text = text.get(end..).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sign_captures_a_value_and_the_name_it_needs() {
        for (_, _, _, name, pattern) in SIGNS {
            let captures = |group| pattern().names().any(|name| name == group);
            assert!(captures("v") && captures("n") == name.contains("{}"), "{:?}", pattern());
        }
    }
}

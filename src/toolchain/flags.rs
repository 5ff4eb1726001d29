//! The flags in variables such as `CFLAGS`, each with its value and the variable that it came from.

use super::Site;
use crate::log::Platform;
use crate::text::shell_word;

/// Options whose value is the next word.
const WITH_VALUE: &str = "-arch -target -framework -Xlinker -Xclang -Xassembler -Xpreprocessor -Xcompiler -mllvm -x -D -U \
    -l -u -z -o -MF -MT --param -ccbin --compiler-bindir -gencode --generate-code -rpath -undefined";
/// Options that name something to read, joined to it or before it. Longer spellings come first.
const WITH_INPUT: &[&str] = &[
    "-isystem",
    "-isysroot",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "--sysroot=",
    "--sysroot",
    "--ld-path=",
    "-fuse-ld=",
    "--gcc-toolchain=",
    "--specs=",
    "-specs=",
    "-specs",
    "--config=",
    "-fplugin=",
    "-fprofile-use=",
    "-Wl,--version-script=",
    "-Wl,--version-script,",
    "-Wl,-rpath-link,",
    "-Wl,-rpath,",
    "-Wl,-rpath=",
    "-Wl,-syslibroot,",
    "-Wl,-T,",
    "-Wl,-T",
    "-Wl,-L",
    "-I",
    "-L",
    "-B",
    "-F",
    "-T",
    "@",
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flag {
    pub(crate) variable: &'static str,
    /// An option and, if that stands apart, its value.
    pub(crate) words: Vec<String>,
}

/// A variable's words, or `None` if a quote is left open.
pub(super) fn split(site: &Site, value: &str) -> Option<Vec<String>> {
    // `make` and its shell would expand these, and no command from a variable is run here.
    let value = &*pattern!(r"\S*(?:\$\([^)]*\)|`[^`]*`)\S*").replace_all(value, "");
    if site.platform == Platform::Windows {
        shlex::split(&value.replace('\\', "/"))
    } else {
        shlex::split(value)
    }
}

pub(super) fn of(site: &Site, variables: &[&'static str]) -> Vec<Flag> {
    let words = |variable| site.var(variable).and_then(|value| split(site, value)).unwrap_or_default();
    variables.iter().flat_map(|variable| group(variable, words(variable))).collect()
}

pub(super) fn group(variable: &'static str, words: Vec<String>) -> Vec<Flag> {
    let (mut words, mut flags) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let is_open = WITH_VALUE.split(' ').any(|option| option == word)
            || WITH_INPUT.contains(&word.as_str()) && !word.ends_with(['=', ',']);
        let value = if is_open { words.next() } else { None };
        flags.push(Flag { variable, words: [word].into_iter().chain(value).collect() });
    }
    flags
}

/// The value of the last of `flags` that is one of `options`.
pub(super) fn value<'f>(flags: &'f [Flag], options: &[&str]) -> Option<&'f str> {
    flags.iter().rev().find_map(|flag| options.iter().find_map(|option| flag.value_of(option)))
}

/// The words to give a probe.
pub(super) fn arguments<'f>(site: &Site, flags: impl IntoIterator<Item = &'f Flag>) -> Vec<String> {
    flags.into_iter().flat_map(|flag| flag.anchored(site)).collect()
}

impl Flag {
    pub(crate) fn text(&self) -> String {
        self.words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn value_of(&self, option: &str) -> Option<&str> {
        let joined = self.words.first()?.strip_prefix(option)?;
        Some(if joined.is_empty() { self.words.get(1)? } else { joined.trim_start_matches('=') })
    }

    /// Probes run in another folder, so a relative path that exists here is made absolute.
    fn anchored(&self, site: &Site) -> Vec<String> {
        let mut words = self.words.clone();
        let option = WITH_INPUT.iter().find(|option| self.words[0].starts_with(**option));
        let start = match option {
            Some(option) if words.len() == 1 => option.len(),
            None if self.words[0].starts_with('-') => return words,
            _ => 0,
        };
        let Some(last) = words.last_mut() else { return words };
        let (file, place) = (&last[start..], site.locate(&last[start..]));
        // These take a name as well as a path.
        let is_name =
            !file.contains('/') && option.is_none_or(|option| option.contains("ld")) && !file.contains('.');
        if !file.is_empty() && !file.starts_with('/') && !is_name && site.machine.exists(&place) {
            last.replace_range(start.., &site.spell(&place));
        }
        words
    }
}

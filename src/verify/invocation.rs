//! A compiler's or linker's command line, read as data. It is never run.

use crate::text::base_name;

#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// The program first.
    pub(crate) words: Vec<String>,
    /// Where it ran, if that is known.
    pub(crate) folder: Option<String>,
}

/// What a link reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Input<'a> {
    File(&'a str),
    /// The name after `-l`.
    Library(&'a str),
}

/// The options whose value is the next word, and is no input.
const TAKE_A_VALUE: &[&str] = &[
    "-o",
    "-I",
    "-L",
    "-F",
    "-B",
    "-D",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-arch",
    "-target",
    "-include",
    "-isystem",
    "-iquote",
    "-isysroot",
    "-framework",
    "-install_name",
    "-rpath",
    "-soname",
    "-Xlinker",
    "-plugin",
    "-dynamic-linker",
];

pub(crate) fn is_compiler(program: &str) -> bool {
    pattern!(r"^(?:\w[\w.-]*-)?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|nvcc|ic[px]x?|mpic(?:c|xx)|ld|ld64)(?:\.(?:bfd|gold|lld|mold))?(?:-[\d.]+)?(?:\.exe)?$")
        .is_match(base_name(program))
}

impl Invocation {
    /// The command among `words`, after any launcher such as `ccache` or `libtool: link:`.
    pub(crate) fn among(words: &[String], folder: Option<String>) -> Option<Self> {
        let start = words.iter().take(12).position(|word| !word.contains('=') && is_compiler(word))?;
        let own = words[start..].iter().take_while(|word| !["&&", ";", "|", "||"].contains(&word.as_str()));
        Some(Self { words: own.cloned().collect(), folder })
    }

    /// The command that a line of a log echoes.
    pub(super) fn in_line(line: &str, folder: Option<&str>) -> Option<Self> {
        let words = shlex::split(line.trim_start_matches('#'))?;
        let entered = words.iter().position(|word| word == "cd").and_then(|at| words.get(at + 1));
        Self::among(&words, entered.map(String::as_str).or(folder).map(str::to_owned))
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub(super) fn is_link(&self) -> bool {
        !["-c", "-E", "-S", "-fsyntax-only"].iter().any(|flag| self.has(flag))
    }

    /// The values of an option such as `-I`, joined to it or not.
    pub(super) fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        values(&self.words, option)
    }

    pub(super) fn output(&self) -> Option<&str> {
        self.words
            .iter()
            .position(|word| word == "-o")
            .and_then(|at| self.words.get(at + 1))
            .map(String::as_str)
    }

    /// In the order in which the linker meets them, each with its place among the words.
    pub(super) fn inputs(&self) -> impl Iterator<Item = (usize, Input<'_>)> {
        let words = self.words.windows(2).zip(1..);
        words.filter(|(pair, _)| !TAKE_A_VALUE.contains(&pair[0].as_str())).filter_map(
            |(pair, at)| match pair[1].strip_prefix("-l") {
                Some(name) => Some((at, Input::Library(name))),
                None => (!pair[1].starts_with('-') && pair[1].contains('.'))
                    .then_some((at, Input::File(&pair[1]))),
            },
        )
    }

    /// Whether an input has this file's name, before any extensions.
    pub(super) fn reads(&self, file: &str) -> bool {
        let stem = |path| base_name(path).split('.').next();
        self.inputs().any(|(_, input)| matches!(input, Input::File(own) if stem(own) == stem(file)))
    }

    /// The target that it names, such as `aarch64-linux-gnu`.
    pub(super) fn triple(&self) -> Option<&str> {
        let named = self.values("--target=").chain(self.values("-target")).last();
        named.or_else(|| {
            pattern!(r"^(\w+-[\w.]+(?:-[\w.]+){0,2})-[a-z+]+(?:-[\d.]+)?$").extract(base_name(&self.words[0]))
        })
    }

    /// The architecture that it builds for, where it names one.
    pub(super) fn arch(&self) -> Option<&str> {
        let narrowed = self.has("-m32").then_some("i386");
        self.values("-arch")
            .last()
            .filter(|arch| !arch.starts_with('='))
            .or(narrowed)
            .or_else(|| self.triple()?.split('-').next())
    }
}

pub(super) fn values<'a>(words: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(option)? {
        "" => words.get(at + 1).map(String::as_str),
        joined => Some(joined),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_behind_its_launchers() {
        let line =
            "cd /b/src && ccache aarch64-linux-gnu-gcc-12 -I inc -Ivendor a.o -lz lib/x.a -o app.out && :";
        let command = Invocation::in_line(line, None).unwrap();
        assert_eq!(command.folder.as_deref(), Some("/b/src"));
        assert_eq!(command.values("-I").collect::<Vec<_>>(), ["inc", "vendor"]);
        assert_eq!((command.arch(), command.output()), (Some("aarch64"), Some("app.out")));
        let inputs: Vec<_> = command.inputs().map(|(_, input)| input).collect();
        assert_eq!(inputs, [Input::File("a.o"), Input::Library("z"), Input::File("lib/x.a")]);
    }
}

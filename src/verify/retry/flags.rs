//! Adds flags to a build, in the way that its build system takes them.

use super::{Retry, makefile};
use crate::machine::path;
use crate::text::shell_word;
use crate::toolchain::version::is_linker;
use crate::verify::is_compiler;

/// Flags to add to a build.
#[derive(Clone, Copy)]
pub(in crate::verify) enum Flags<'a> {
    Compile(&'a [String]),
    Link(&'a [String]),
    /// Libraries as they are named after the objects, and in a form that works before them too.
    Libraries {
        last: &'a [String],
        anywhere: &'a [String],
    },
}

impl Retry<'_> {
    pub(in crate::verify) fn flags(self, flags: Flags) -> Self {
        let (Flags::Compile(words) | Flags::Link(words) | Flags::Libraries { last: words, .. }) = flags;
        let by_build_system = || {
            self.through_cmake(flags, words)
                .or_else(|| self.through_meson(flags, words))
                .or_else(|| self.through_make(flags, words))
        };
        let bare = |word: &String| {
            word.strip_prefix("-Wl,")
                .map_or(vec![word.clone()], |own| own.split(',').map(str::to_owned).collect())
        };
        let for_linker = self.clone().arguments(is_linker, &words.iter().flat_map(bare).collect::<Vec<_>>());
        let direct = for_linker.or_else(|| self.clone().arguments(is_compiler, words));
        if let Some(retry) = direct.or_else(|| by_build_system().filter(|_| !self.is_wrapped())) {
            return retry;
        }
        match flags {
            Flags::Compile(_) => self.extend("CFLAGS", words).extend("CXXFLAGS", words),
            _ if self.steps.position(|program| program == "cargo").is_some() => self.extend(
                "RUSTFLAGS",
                &words.iter().map(|word| format!("-Clink-arg={word}")).collect::<Vec<_>>(),
            ),
            Flags::Libraries { .. } if self.steps.mentions("configure") => self.extend("LIBS", words),
            Flags::Libraries { anywhere: words, .. } | Flags::Link(words) => self.extend("LDFLAGS", words),
        }
        .afresh()
    }

    fn through_cmake(&self, flags: Flags, words: &[String]) -> Option<Self> {
        let folder = self.configured("CMakeCache.txt")?;
        let cache = self.site.machine.read_text(&self.site.locate(&path::join(&folder, "CMakeCache.txt")))?;
        let cached = |name: &str| {
            cache
                .lines()
                .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.split_once('=')?.1))
        };
        let languages = ["C", "CXX"]
            .into_iter()
            .filter(|language| cached(&format!("CMAKE_{language}_COMPILER")).is_some());
        let names: Vec<String> = match flags {
            Flags::Compile(_) => languages.map(|language| format!("CMAKE_{language}_FLAGS")).collect(),
            Flags::Link(_) => ["EXE", "SHARED"].map(|kind| format!("CMAKE_{kind}_LINKER_FLAGS")).into(),
            Flags::Libraries { .. } => {
                languages.map(|language| format!("CMAKE_{language}_STANDARD_LIBRARIES")).collect()
            }
        };
        let setting = |name: &String| {
            let value = format!("{} {}", cached(name).unwrap_or_default(), words.join(" "));
            format!("-D{name}={}", shell_word(value.trim()))
        };
        let settings =
            Some(names.iter().map(setting).collect::<Vec<_>>().join(" ")).filter(|all| !all.is_empty())?;
        Some(self.clone().after(format!("cmake {settings} {}", shell_word(&folder))))
    }

    fn through_meson(&self, flags: Flags, words: &[String]) -> Option<Self> {
        let folder = self.configured("meson-private/coredata.dat")?;
        let options = self
            .site
            .machine
            .read_text(&self.site.locate(&path::join(&folder, "meson-info/intro-buildoptions.json")))?;
        let options: Vec<serde_json::Value> = serde_json::from_str(&options).ok()?;
        let names = if matches!(flags, Flags::Compile(_)) {
            ["c_args", "cpp_args"]
        } else {
            ["c_link_args", "cpp_link_args"]
        };
        let setting = |name: &&str| {
            let old = options.iter().find(|option| option["name"] == *name)?["value"].as_array()?;
            let all = old.iter().filter_map(|word| word.as_str()).chain(words.iter().map(String::as_str));
            Some(format!("-D{name}={}", shell_word(&all.collect::<Vec<_>>().join(" "))))
        };
        let settings = names.iter().filter_map(setting).collect::<Vec<_>>().join(" ");
        Some(self.clone().after(format!("meson configure {settings} {}", shell_word(&folder))))
    }

    fn through_make(&self, flags: Flags, words: &[String]) -> Option<Self> {
        let makefile = self.makefile()?;
        let names: &[&str] = match flags {
            Flags::Compile(_) if makefile.contains("CXX") && !makefile.contains("$(CC)") => {
                &["CPPFLAGS", "CXXFLAGS", "CFLAGS", "CXX"]
            }
            Flags::Compile(_) => &["CPPFLAGS", "CFLAGS", "CC"],
            Flags::Link(_) => &["LDFLAGS", "LDLIBS", "LIBS", "CC"],
            Flags::Libraries { .. } => &["LDLIBS", "LIBS", "LDFLAGS", "CC"],
        };
        let Some(variable) = makefile::variable(&makefile, names, !matches!(flags, Flags::Compile(_))) else {
            // The recipe takes no variable, and only a run path can reach GNU ld past it.
            return Some(match words {
                [flag] if cfg!(target_os = "linux") && flag.starts_with("-Wl,-rpath,") => {
                    self.clone().prepend("LD_RUN_PATH", &flag["-Wl,-rpath,".len()..])
                }
                _ => Self { is_futile: true, ..self.clone() },
            });
        };
        let words = match flags {
            Flags::Libraries { anywhere, .. } if !variable.name.ends_with("LIBS") => anywhere,
            _ => words,
        };
        let given = self
            .site
            .var(variable.name)
            .filter(|_| !variable.is_assigned || self.steps.mentions(&format!("{}=", variable.name)));
        let built_in = [("CC", "cc"), ("CXX", "c++")]
            .into_iter()
            .find(|(name, _)| *name == variable.name)
            .map(|(_, program)| program);
        let old = given.or(Some(variable.value.as_str()).filter(|value| !value.is_empty())).or(built_in);
        let value = old.into_iter().chain(words.iter().map(String::as_str)).collect::<Vec<_>>().join(" ");
        Some(if variable.is_assigned {
            self.clone().for_make(variable.name, &value)?
        } else {
            self.clone().set(variable.name, &value)
        })
    }

    fn extend(self, name: &str, flags: &[String]) -> Self {
        let old = self.site.var(name).map(str::to_owned);
        self.set(
            name,
            &old.into_iter()
                .chain(flags.iter().map(|flag| shell_word(flag).into()))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    fn is_wrapped(&self) -> bool {
        self.steps
            .position(|program| program.starts_with("pip") || ["uv", "npm", "cargo"].contains(&program))
            .is_some()
    }
}

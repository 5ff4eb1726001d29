//! The user's own command again, with one change made in the way that its build system takes it.
//!
//! Only the command that the user gave to `run` is repeated. Under `--here` it is unknown, and a
//! remedy is the change alone.

use super::inquiry::Inquiry;
use super::invocation::is_compiler;
use super::makefile;
use super::steps::{self, Steps};
use crate::machine::path;
use crate::text::{base_name, shell_word};

/// Flags to add to a build.
#[derive(Clone, Copy)]
pub(super) enum Flags<'a> {
    Compile(&'a [String]),
    Link(&'a [String]),
    /// Libraries as they are named after the objects, and in a form that works before them too.
    Libraries {
        last: &'a [String],
        anywhere: &'a [String],
    },
}

#[derive(Clone)]
pub(super) struct Retry<'a> {
    site: &'a Inquiry<'a>,
    /// Shell commands that come first.
    before: Vec<String>,
    exports: Vec<String>,
    steps: Steps,
    /// No command can make the change, which takes an edit.
    is_futile: bool,
}

impl<'a> Retry<'a> {
    pub(super) fn new(site: &'a Inquiry<'a>) -> Self {
        Self { site, before: Vec::new(), exports: Vec::new(), steps: site.steps.clone(), is_futile: false }
    }

    /// To be pasted; `None` if there is nothing to do.
    pub(super) fn text(&self) -> Option<String> {
        let exports =
            Some(&self.exports).filter(|all| !all.is_empty()).map(|all| format!("export {}", all.join(" ")));
        let parts: Vec<String> =
            self.before.iter().cloned().chain(exports).chain(self.steps.text()).collect();
        Some(parts.join(" && ")).filter(|text| !text.is_empty() && !self.is_futile)
    }

    /// `command` is shell text, with whatever came from outside quoted.
    pub(super) fn after(mut self, command: String) -> Self {
        self.before.push(command);
        self
    }

    /// Adds `words` to the last step that runs one of `programs`; `None` if there is none.
    pub(super) fn arguments(mut self, is_program: impl Fn(&str) -> bool, words: &[String]) -> Option<Self> {
        let step = self.steps.position(is_program)?;
        self.steps.0[step].extend_from_slice(words);
        Some(self)
    }

    /// Replaces `old` wherever the command has it; `None` if it does not.
    pub(super) fn replace(mut self, old: &str, new: &str) -> Option<Self> {
        self.steps.mentions(old).then_some(())?;
        for step in &mut self.steps.0 {
            step.retain(|word| word != old || !new.is_empty());
            step.iter_mut().for_each(|word| *word = word.replace(old, new));
        }
        Some(self)
    }

    /// Gives a variable a value: in the command if that sets it, and otherwise in the shell.
    pub(super) fn set(mut self, name: &str, value: &str) -> Self {
        let is_own = |word: &&mut String| steps::setting(word).is_some_and(|(own, _)| own == name);
        match self.steps.0.iter_mut().flatten().find(is_own) {
            Some(word) => *word = format!("{name}={value}"),
            None => self.exports.push(format!("{name}={}", shell_word(value))),
        }
        self
    }

    /// Puts a folder first in a variable such as `CPATH`.
    pub(super) fn prepend(mut self, name: &str, folder: &str) -> Self {
        let (folder, separator) = (self.site.spell(folder), if cfg!(windows) { ';' } else { ':' });
        match self.site.var(name) {
            None => self.set(name, &folder),
            Some(old) if self.steps.mentions(&format!("{name}=")) => {
                self.set(name, &format!("{folder}{separator}{old}"))
            }
            Some(_) => {
                self.exports.push(format!("{name}={}\"{separator}${name}\"", shell_word(&folder)));
                self
            }
        }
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

    /// The folder of the build in which a generator has left `mark`.
    fn configured(&self, mark: &str) -> Option<String> {
        let site = self.site;
        let used =
            site.worked_in.iter().map(|folder| path::join(folder, mark)).find(|file| site.is_file(file));
        let file = used.or_else(|| {
            site.project()
                .ending_with(&format!("/{mark}"))
                .next()
                .cloned()
                .filter(|_| site.scene.run.is_none())
        })?;
        Some(site.show(&file[..file.len() - mark.len() - 1]))
    }

    fn is_wrapped(&self) -> bool {
        self.steps
            .position(|program| program.starts_with("pip") || ["uv", "npm", "cargo"].contains(&program))
            .is_some()
    }

    /// Makes a configure step forget the checks that failed, and the flags that it first met.
    pub(super) fn afresh(mut self) -> Self {
        let configures = |step: &&Vec<String>| {
            steps::program(step) == "cmake" && !step.iter().any(|word| word == "--build")
        };
        if let Some(folder) =
            self.configured("CMakeCache.txt").filter(|_| self.steps.0.iter().any(|step| configures(&step)))
        {
            self.before.push(format!("rm -f {}", shell_word(&path::join(&folder, "CMakeCache.txt"))));
        }
        let sets_up = |step: &&mut Vec<String>| {
            steps::program(step) == "meson" && step.iter().any(|word| word == "setup")
        };
        let is_set_up = self.configured("meson-private/coredata.dat").is_some();
        if let Some(step) = self.steps.0.iter_mut().find(sets_up).filter(|_| is_set_up) {
            step.push("--wipe".into());
        }
        if self.steps.mentions("configure") && self.site.is_file("config.cache") {
            self.before.push("rm -f config.cache".into());
        }
        self
    }

    /// Makes the build compile everything again, which make does not do for a changed flag.
    pub(super) fn cleaned(self) -> Self {
        let is_generated = self.configured("CMakeCache.txt").is_some();
        match self.makefile().filter(|_| !is_generated) {
            Some(text)
                if pattern!(r"^clean\b[^=]*:").is_match(&text)
                    && !self.steps.mentions("-C")
                    && self.steps.0.len() == 1 =>
            {
                self.after("make clean".into())
            }
            Some(_) => self.clone().arguments(is_make, &["-B".into()]).unwrap_or(self),
            None => self,
        }
    }

    /// Makes the build link `file` again.
    pub(super) fn relinking(self, file: &str) -> Self {
        let remove = format!("rm {}", shell_word(&self.site.show(file)));
        if self.site.typed.is_empty() { self.after(remove) } else { self }
    }

    /// Makes pip or uv build and install the package `name` again, and forget its cached wheel.
    pub(super) fn reinstalling(mut self, name: &str) -> Self {
        if self.site.is_file("setup.py")
            && self.site.within("build").iter().any(|folder| base_name(folder).starts_with("lib."))
        {
            self.before.push("rm -rf build/lib.*".into());
        }
        let word = shell_word(name);
        let by_uv = self
            .clone()
            .after(format!("uv cache clean {word}"))
            .arguments(|program| program == "uv", &["--reinstall-package".into(), name.into()]);
        let options = ["--force-reinstall", "--no-deps", "--no-cache-dir"].map(String::from);
        by_uv
            .or_else(|| self.clone().arguments(|program| program.starts_with("pip"), &options))
            .unwrap_or(self)
    }

    pub(super) fn flags(self, flags: Flags) -> Self {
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

    /// The text of the makefile that the command's `make` reads.
    fn makefile(&self) -> Option<String> {
        let step = &self.steps.0[self.steps.position(is_make)?];
        let after = |option: &str| step.iter().skip_while(|word| *word != option).nth(1).map(String::as_str);
        let names = after("-f").into_iter().chain(["GNUmakefile", "makefile", "Makefile"]);
        let mut files =
            names.filter_map(|name| self.site.seek(&path::join(after("-C").unwrap_or("."), name)));
        files
            .find_map(|file| self.site.machine.read_text(&file))
            .filter(|_| !self.steps.mentions("configure"))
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

    /// Overrides a variable that the makefile sets; `None` unless the command runs `make`.
    pub(super) fn for_make(mut self, name: &str, value: &str) -> Option<Self> {
        let step = self.steps.position(is_make)?;
        self.steps.0[step].retain(|word| steps::setting(word).is_none_or(|(own, _)| own != name));
        self.arguments(is_make, &[format!("{name}={value}")])
    }
}

fn is_linker(program: &str) -> bool {
    is_compiler(program) && pattern!(r"(?:^|-)ld").is_match(program)
}

fn is_make(program: &str) -> bool {
    ["make", "gmake"].contains(&base_name(program))
}

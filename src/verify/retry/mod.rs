//! The user's own command again, with one change made in the way that its build system takes it.
//!
//! Only the command that the user gave to `run` is repeated. Under `--here` it is unknown, and a
//! remedy is the change alone.

mod flags;
mod makefile;

pub(super) use flags::Flags;

use super::inquiry::Inquiry;
use super::steps::{self, Steps};
use crate::machine::path;
use crate::text::{base_name, shell_word};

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

    /// Overrides a variable that the makefile sets; `None` unless the command runs `make`.
    pub(super) fn for_make(mut self, name: &str, value: &str) -> Option<Self> {
        let step = self.steps.position(is_make)?;
        self.steps.0[step].retain(|word| steps::setting(word).is_none_or(|(own, _)| own != name));
        self.arguments(is_make, &[format!("{name}={value}")])
    }
}

fn is_make(program: &str) -> bool {
    ["make", "gmake"].contains(&base_name(program))
}

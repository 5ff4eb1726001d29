//! Compiles, links and, where it is native, runs one tiny program.

use std::sync::Arc;

use indicatif::ProgressBar;

use crate::binary::{self, Format, Image, Kind};
use crate::finding::Report;
use crate::log::Platform;
use crate::package::{self, Options};
use crate::text::contains_any;
use crate::toolchain::Site;
use crate::toolchain::compiler::{Compiler, Family, Language};
use crate::toolchain::flags::{self, Flag};
use crate::toolchain::probe::{Ran, SEARCH_PATHS, Scratch};

/// These pass the strictest warnings and every standard.
const BARE: &str = "int main(void) { return 0; }\n";
const BARE_CXX: &str = "int main() { return 0; }\n";
const C: &str = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return 0; }\n";
const CXX: &str = "#include <iostream>\n#include <string>\n\
    int main(int count, char **words) {\n  std::cout << std::string(count ? words[0] : \"\").empty();\n  return 0;\n}\n";
const FORTRAN: &str = "      program probe\n      implicit none\n      print *, 0\n      end program probe\n";

const LINK_VARIABLES: &[&str] = &["LDFLAGS", "LDLIBS", "LIBS"];
/// Variables with one value that change what a compiler does.
const SWITCHES: &[&str] = &["GCC_EXEC_PREFIX", "LD_PRELOAD", "SDKROOT", "MACOSX_DEPLOYMENT_TARGET"];

/// One thing that the user has set.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Setting {
    Flag(Flag),
    /// A variable, and its value or one of its folders.
    Entry(&'static str, String),
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Step {
    Compile,
    Link,
    Run,
}

#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) settings: Vec<Setting>,
    pub(super) has_headers: bool,
    pub(super) is_linked: bool,
}

pub(super) struct Build {
    pub(super) recipe: Recipe,
    /// The last step that was tried, which is the one that failed if any did.
    pub(super) step: Step,
    pub(super) ran: Ran,
    pub(super) is_sound: bool,
    /// What the compiler and the linker printed.
    pub(super) messages: String,
    pub(super) image: Option<Arc<Image>>,
    /// What `check` says of a native program.
    pub(super) checked: Report,
}

impl Setting {
    pub(super) fn variable(&self) -> &'static str {
        match self {
            Self::Flag(flag) => flag.variable,
            Self::Entry(variable, _) => variable,
        }
    }

    pub(super) fn text(&self) -> String {
        match self {
            Self::Flag(flag) => flag.text(),
            Self::Entry(_, entry) => entry.clone(),
        }
    }
}

impl Recipe {
    pub(super) fn new(site: &Site, compiler: &Compiler, flags: Vec<Flag>) -> Self {
        let flags = [compiler.arguments.clone(), flags].concat();
        let has = |options: &[&str]| flags.iter().any(|flag| options.contains(&flag.words[0].as_str()));
        // Firmware needs start-up code and a linker script, which only its project has.
        let bare_target = pattern!(
            r"(?:-none(?:-eabi(?:hf)?)?|-elf|-eabi|-unknown-unknown)$|^(?:avr|bpf|msp430|nvptx|amdgcn|wasm\d+$)"
        );
        let is_freestanding = compiler.target.as_ref().is_some_and(|target| bare_target.is_match(target))
            || has(&["-ffreestanding", "-nostdlib", "-nostartfiles", "-nodefaultlibs"]);
        // An SDK of stubs alone is enough to link against.
        let header = if compiler.language == Language::Cxx { "c++/v1/iostream" } else { "stdlib.h" };
        let is_stub_sdk = compiler.targets_apple(site)
            && site.platform != Platform::Macos
            && super::sdk::in_use(site, &flags)
                .is_some_and(|(sdk, _)| !site.machine.exists(&format!("{sdk}/usr/include/{header}")));
        let has_headers = !is_freestanding && !is_stub_sdk && !has(&["-nostdinc", "-nostdinc++"]);

        let mut settings: Vec<Setting> = flags.into_iter().map(Setting::Flag).collect();
        for variable in variables(site) {
            let entries = match SWITCHES.contains(&variable) {
                true => site.var(variable).map(Into::into).into_iter().collect(),
                false => site.folders(variable),
            };
            settings.extend(entries.into_iter().map(|entry| Setting::Entry(variable, entry)));
        }
        Self { settings, has_headers, is_linked: !is_freestanding }
    }

    pub(super) fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.settings
            .iter()
            .filter_map(|setting| if let Setting::Flag(flag) = setting { Some(flag) } else { None })
    }

    /// The settings of one variable, as its value.
    pub(super) fn value(&self, variable: &str) -> String {
        let own = self.settings.iter().filter(|setting| setting.variable() == variable);
        own.map(Setting::text).collect::<Vec<_>>().join(if variable.ends_with("PATH") { ":" } else { " " })
    }

    /// The flag is of no variable, and comes last in both commands.
    pub(super) fn with_flag(&self, word: String) -> Self {
        let flag = Setting::Flag(Flag { variable: "", words: vec![word] });
        Self { settings: [self.settings.clone(), vec![flag]].concat(), ..self.clone() }
    }

    fn source(&self, language: Language) -> &'static str {
        match (language, self.has_headers) {
            (Language::Fortran, _) => FORTRAN,
            (Language::C, true) => C,
            (Language::C, false) => BARE,
            (Language::Cxx, true) => CXX,
            (Language::Cxx, false) => BARE_CXX,
        }
    }

    /// The arguments to compile, and those to link.
    fn commands(&self, site: &Site, compiler: &Compiler) -> [Vec<String>; 2] {
        let words = |test: &dyn Fn(&str) -> bool| {
            flags::arguments(site, self.flags().filter(|flag| test(flag.variable)))
        };
        let plain = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let own = words(&|variable| variable == compiler.language.variable());
        let common = words(&|variable| {
            variable != compiler.language.variable() && !LINK_VARIABLES.contains(&variable)
        });
        let (linking, source) = (
            words(&|variable| variable.is_empty() || LINK_VARIABLES.contains(&variable)),
            compiler.language.source_name(),
        );
        let (compile, link) = match compiler.family {
            Family::Msvc => (format!("-nologo -c {source} -Foprobe.o"), "-nologo probe.o -Feprobe.exe -link"),
            // Most builds ask for debug information, whose format is what old binutils fail on.
            Family::Gcc => (format!("-g -c {source} -o probe.o"), "probe.o -o probe.exe"),
            _ => (format!("-c {source} -o probe.o"), "probe.o -o probe.exe"),
        };
        let for_link = words(&|variable| compiler.language.flag_variables().contains(&variable));
        [[own.clone(), common, plain(&compile)].concat(), [own, for_link, plain(link), linking].concat()]
    }

    /// `None` where nothing can be run.
    pub(super) fn build(&self, site: &Site, compiler: &Compiler) -> Option<Build> {
        let mut scratch = site.scratch()?;
        for variable in variables(site) {
            scratch.env.remove(variable);
            scratch
                .env
                .extend(Some((variable.into(), self.value(variable))).filter(|(_, value)| !value.is_empty()));
        }
        scratch.write(compiler.language.source_name(), self.source(compiler.language))?;
        let [compile, link] = self.commands(site, compiler);

        let ran = scratch.run(&compiler.chain.first, &compile);
        let mut build = Build {
            recipe: self.clone(),
            step: Step::Compile,
            is_sound: ran.is_success() && scratch.path("probe.o").exists(),
            messages: ran.text.clone(),
            image: None,
            checked: Report::default(),
            ran,
        };
        if build.is_sound && self.is_linked {
            (build.step, build.ran) = (Step::Link, scratch.run(&compiler.chain.first, &link));
            build.messages += &build.ran.text;
            let program = std::fs::read(scratch.path("probe.exe")).ok();
            build.is_sound =
                build.ran.is_success() && program.is_some() && !ignores_an_input(&build.ran.text);
            build.image = program.and_then(|program| binary::describe(&program).ok()?.into_iter().next());
        }
        if build.is_sound && build.image.as_ref().is_some_and(|image| is_native(site, compiler, image)) {
            (build.step, build.ran) = (Step::Run, scratch.run("./probe.exe", &[""; 0]));
            (build.is_sound, build.checked) = (build.ran.is_success(), check(&scratch));
        }
        Some(build)
    }
}

fn variables(site: &Site) -> impl Iterator<Item = &'static str> {
    SEARCH_PATHS.iter().chain(SWITCHES).copied().filter(|_| site.platform != Platform::Windows)
}

pub(super) fn ignores_an_input(messages: &str) -> bool {
    contains_any(
        messages,
        &["warning: ignoring file ", "LNK4272", "which is incompatible with target architecture"],
    )
}

fn is_native(site: &Site, compiler: &Compiler, image: &Image) -> bool {
    let target = compiler.target.as_deref().unwrap_or_default();
    let is_own_system = match image.format {
        Format::Elf => {
            let has_loader = image.elf.interpreter.as_ref().is_none_or(|loader| site.machine.exists(loader));
            let is_other_libc = contains_any(target, &["musl", "uclibc"]) && !has_loader;
            site.platform == Platform::Linux && image.elf.other_system.is_none() && !is_other_libc
        }
        Format::MachO => {
            site.platform == Platform::Macos && image.macho.platforms.iter().all(|own| *own == "macOS")
        }
        _ => site.platform == Platform::Windows,
    };
    is_own_system && image.kind == Kind::Program && binary::same_arch(&image.arch, std::env::consts::ARCH)
}

fn check(scratch: &Scratch) -> Report {
    let options = Options::inheriting(scratch.env.clone());
    let checked = package::check(&[scratch.path("probe.exe")], &options, &ProgressBar::hidden());
    checked.map(|(report, _)| report).unwrap_or_default()
}

impl Build {
    /// The file that the program loads for a library.
    pub(super) fn loads(&self, library: &str) -> Option<&str> {
        let libraries = &self.checked.files.as_ref()?.first()?.libraries;
        libraries.iter().find(|own| own.name == library)?.path.as_deref()
    }
}

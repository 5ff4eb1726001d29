//! The compiler that `CC`, `CXX`, `FC` or `PATH` leads to: what it is, what it targets, and which
//! assembler and linker it would start.

use super::flags::{self, Flag};
use super::probe::Ran;
use super::version::{Banner, stem};
use super::which::Chain;
use super::{Site, xcode};
use crate::binary::Version;
use crate::log::Platform;
use crate::machine::path;
use crate::text::contains_any;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub(crate) enum Language {
    C,
    #[strum(to_string = "C++")]
    Cxx,
    Fortran,
}

impl Language {
    pub(crate) fn variable(self) -> &'static str {
        ["CC", "CXX", "FC"][self as usize]
    }

    /// The variables whose flags are for this language alone.
    pub(crate) fn flag_variables(self) -> &'static [&'static str] {
        [&["CFLAGS"][..], &["CXXFLAGS"], &["FFLAGS", "FCFLAGS"]][self as usize]
    }

    pub(crate) fn usual_names(self) -> &'static [&'static str] {
        let fortran = &["gfortran", "flang", "flang-new", "ifx", "nvfortran"];
        [&["cc", "gcc", "clang"][..], &["c++", "g++", "clang++"], fortran][self as usize]
    }

    pub(crate) fn source_name(self) -> &'static str {
        ["probe.c", "probe.cpp", "probe.f90"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Gcc,
    Clang,
    AppleClang,
    /// Microsoft's, or one that takes its options.
    Msvc,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Assembler,
    Linker,
}

#[derive(Clone, Debug)]
pub(crate) struct Compiler {
    pub(crate) language: Language,
    /// The variable that names it, unless it was found on `PATH`.
    pub(crate) named_by: Option<&'static str>,
    /// The first word of its command, and the others.
    pub(crate) name: String,
    pub(crate) arguments: Vec<Flag>,
    pub(crate) chain: Chain,
    pub(crate) banner: Banner,
    pub(crate) family: Family,
    /// With the user's flags.
    pub(crate) target: Option<String>,
}

impl Compiler {
    /// The error is the program that a variable names in vain, or `None` if none does and none is found.
    pub(crate) fn find(site: &Site, language: Language) -> Result<Self, Option<String>> {
        let variable = language.variable();
        if let Some(value) = site.var(variable) {
            return Self::named(site, language, Some(variable), value).map_err(Some);
        }
        let has_microsofts = site.platform == Platform::Windows && language != Language::Fortran;
        let mut names = has_microsofts.then_some(&"cl").into_iter().chain(language.usual_names());
        let in_developer_folder = || {
            let (folder, _) = xcode::developer_folder(site, site.var("DEVELOPER_DIR"))
                .filter(|_| !site.machine.is_host())?;
            xcode::tool(site, &folder, language.usual_names()[0])
        };
        let name = names
            .find(|name| site.find(name).is_some())
            .map(|name| name.to_string())
            .or_else(in_developer_folder);
        Self::named(site, language, None, &name.ok_or(None)?).map_err(Some)
    }

    /// `command` is a program and its arguments. The error is the program, which is not there.
    pub(crate) fn named(
        site: &Site,
        language: Language,
        named_by: Option<&'static str>,
        command: &str,
    ) -> Result<Self, String> {
        let is_one_path = site.find(command).is_some();
        let words = flags::split(site, command).filter(|_| !is_one_path).unwrap_or(vec![command.into()]);
        let (name, arguments) = words.split_first().ok_or(command)?;
        let chain = Chain::of(site, name, arguments).ok_or(name)?;
        let mut compiler = Self {
            language,
            named_by,
            name: name.clone(),
            arguments: flags::group(named_by.unwrap_or(language.variable()), arguments.to_vec()),
            banner: Banner::default(),
            family: Family::Other,
            target: None,
            chain,
        };
        compiler.identify(site);
        Ok(compiler)
    }

    fn identify(&mut self, site: &Site) {
        let name = stem(self.chain.runnable().unwrap_or(&self.chain.real));
        let asked = self.ask(site, &[], if name == "cl" { &[] } else { &["--version"] });
        self.banner = asked.map_or_else(|| Banner::in_file(site, &self.chain.real), Banner::from);
        let text = format!("{}{}", self.banner.text(), self.banner.line.as_deref().unwrap_or_default());
        self.family = if pattern!(r"(?:^|-)cl(?:-\d+)?$").is_match(&name) {
            Family::Msvc
        } else if contains_any(&text, &["Apple clang", "Apple LLVM"]) {
            Family::AppleClang
        } else if contains_any(&text, &["clang version", "flang"])
            || self.banner.asked.is_none() && name.contains("clang")
        {
            Family::Clang
        } else if contains_any(&text, &["Free Software Foundation", "(GCC)"])
            || pattern!(r"\b(?:gcc|g\+\+|gfortran)(?:-[\d.]+)? ").is_match(&text)
        {
            Family::Gcc
        } else {
            Family::Other
        };
        self.target = match self.family {
            Family::Msvc => pattern!(r"for (x64|x86|ARM64|ARM)\b")
                .extract(&text)
                .map(|arch| format!("{}-windows-msvc", arch.to_lowercase())),
            _ if self.banner.line.is_none() => None,
            _ => Some(self.flags(site))
                .filter(|flags| !flags.is_empty())
                .iter()
                .chain([&Vec::new()])
                .find_map(|flags| {
                    let ran = self.ask(site, flags, &["-dumpmachine"])?;
                    ran.answer().filter(|target| pattern!(r"^[\w.-]+$").is_match(target)).map(str::to_owned)
                }),
        };
    }

    pub(crate) fn version(&self) -> Option<Version> {
        self.banner.number()
    }

    pub(crate) fn command_line(&self) -> String {
        [self.name.clone()]
            .into_iter()
            .chain(self.arguments.iter().map(Flag::text))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(crate) fn targets_apple(&self, site: &Site) -> bool {
        self.target
            .as_ref()
            .map_or(site.platform == Platform::Macos, |target| contains_any(target, &["apple", "darwin"]))
    }

    /// The flags that a build gives it, for compiling and for linking.
    pub(crate) fn flags(&self, site: &Site) -> Vec<Flag> {
        let preprocessor = &["CPPFLAGS"][..usize::from(self.language != Language::Fortran)];
        flags::of(
            site,
            &[preprocessor, self.language.flag_variables(), &["LDFLAGS", "LDLIBS", "LIBS"]].concat(),
        )
    }

    fn ask(&self, site: &Site, flags: &[Flag], question: &[&str]) -> Option<Ran> {
        let mut scratch = site.scratch()?;
        scratch.limit /= 2;
        scratch.write("probe.o", "")?;
        scratch.write("probe.s", "")?;
        let mut arguments = flags::arguments(site, self.arguments.iter().chain(flags));
        arguments.extend(question.iter().map(|word| word.to_string()));
        Some(scratch.run(&self.chain.first, &arguments))
    }

    /// What it prints for an option such as `-print-file-name=libc.so`, given the user's flags.
    pub(crate) fn query(&self, site: &Site, option: &str) -> Option<String> {
        self.target.as_ref()?;
        self.ask(site, &self.flags(site), &[option])?.answer().map(Into::into)
    }

    /// The name or path of the program for a stage; `Some(None)` if the compiler does it itself.
    pub(crate) fn program_for(&self, site: &Site, stage: Stage) -> Option<Option<String>> {
        let (name, question): (_, &[_]) = match stage {
            Stage::Assembler => ("as", &["-###", "-c", "probe.s"]),
            Stage::Linker => ("ld", &["-###", "probe.o"]),
        };
        let flags = self.flags(site);
        if self.family == Family::Msvc {
            return Some((stage == Stage::Linker).then(|| "link".into()));
        } else if !site.machine.is_host() {
            return Some(Some(self.likely_program(site, name)));
        }
        self.target.as_ref()?;
        let plan = self.ask(site, &flags, question).filter(Ran::is_success)?.text;
        let command = shlex::split(plan.lines().rfind(|line| line.starts_with(' '))?)?;
        if command.get(1).is_some_and(|word| word == "-cc1as") {
            return Some(None);
        } else if stem(command.first()?) != "collect2" {
            return Some(command.into_iter().next());
        }
        let chosen = command.iter().rev().find_map(|word| word.strip_prefix("-fuse-ld="));
        let name = chosen.map_or("ld".into(), |kind| format!("ld.{kind}"));
        self.query(site, &format!("-print-prog-name={name}")).map(Some)
    }

    /// Where the driver cannot be asked: Clang looks beside itself first, and both then use `PATH`.
    fn likely_program(&self, site: &Site, name: &str) -> String {
        let all = [self.arguments.clone(), self.flags(site)].concat();
        let folders = all.iter().filter_map(|flag| flag.value_of("-B")).map(|folder| site.locate(folder));
        let beside = self.chain.real.contains("clang").then(|| path::parent(&self.chain.real).to_owned());
        let name = match flags::value(&all, &["--ld-path", "-fuse-ld"]).filter(|_| name == "ld") {
            Some(path) if path.contains('/') => return path.into(),
            Some(kind) => format!("{}.{kind}", if self.targets_apple(site) { "ld64" } else { "ld" }),
            None => name.into(),
        };
        site.copies(&name, &folders.chain(beside).collect::<Vec<_>>()).into_iter().next().unwrap_or(name)
    }

    /// Runs it on `source`, in a file of [`Language::source_name`], with its own arguments and then `extra`.
    pub(crate) fn probe(&self, site: &Site, source: &str, extra: &[&str]) -> Option<Ran> {
        let scratch = site.scratch()?;
        scratch.write(self.language.source_name(), source)?;
        let mut arguments = flags::arguments(site, &self.arguments);
        arguments.extend([self.language.source_name()].iter().chain(extra).map(|word| word.to_string()));
        Some(scratch.run(&self.chain.first, &arguments))
    }
}

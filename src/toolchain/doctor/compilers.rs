//! The C, C++ and Fortran compilers, and the assembler and linker behind them.

use super::advice::{self, error_if, finding, placed};
use super::build::{Build, Recipe, Step};
use super::{Patient, Sheet, failure, windows};
use crate::binary::same_arch;
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::text::shorten;
use crate::toolchain::compiler::{Compiler, Language, Stage};
use crate::toolchain::{Site, flags, install};

pub(super) fn language(patient: &Patient, sheet: &mut Sheet, language: Language) {
    let (site, name) = (patient.site, ["cc", "c++", "fortran"][language as usize]);
    let compiler = match patient.search(language) {
        Ok(compiler) => compiler,
        Err(named) => {
            sheet.absent(name, "not found");
            return sheet.report(match named {
                Some(program) => Some(advice::not_found(site, program, Some(language.variable()))),
                None => (language == Language::C).then(|| no_compiler(site)).flatten(),
            });
        }
    };
    let build = patient.build(language);
    let outcome = build.map(|build| match (build.is_sound, build.step) {
        (false, step) => format!("fails to {step}"),
        (true, Step::Compile) => "compiles; a freestanding program is not linked".into(),
        (true, Step::Link) if !build.recipe.has_headers => {
            "compiles and links, without headers; not run".into()
        }
        (true, Step::Link) => "compiles and links; not run here".into(),
        (true, Step::Run) => "compiles, links and runs".into(),
    });
    sheet
        .fact(name, compiler.banner.line.as_ref().unwrap_or(&compiler.name))
        .at(&compiler.chain)
        .with("version", compiler.version())
        .with("target", compiler.target.as_ref())
        .with("probe", outcome);

    let findings = match build {
        Some(build) if build.is_sound => {
            ignored_flags(site, compiler, build).chain(other_target(patient, compiler, build)).collect()
        }
        Some(build) => vec![failure::explain(patient, compiler, build)],
        None => Vec::from_iter(unusable(site, compiler)),
    };
    // A compiler that nothing asks for is a danger only to builds that use its language.
    let is_asked_for = language == Language::C
        || compiler.named_by.is_some()
        || language.flag_variables().iter().any(|variable| site.var(variable).is_some())
        || language == Language::Cxx && site.var("CC").is_none();
    sheet.report(findings.into_iter().map(|finding| error_if(is_asked_for, finding)));
    sheet.report(open_quotes(site, language));
}

fn unusable(site: &Site, compiler: &Compiler) -> Option<Finding> {
    advice::unusable(&site.spell(&compiler.chain.first), &compiler.chain, &compiler.banner)
}

pub(super) fn first_build(patient: &Patient, compiler: &Compiler) -> Option<Build> {
    if unusable(patient.site, compiler).is_some() {
        return None;
    }
    let mut flags = compiler.flags(patient.site);
    // The shared flags are meant for `CC`'s target, and say nothing about a compiler for another.
    if compiler.named_by.is_none()
        && patient.compiler(Language::C).is_some_and(|c| c.named_by.is_some() && !is_same_target(c, compiler))
    {
        flags.retain(|flag| compiler.language.flag_variables().contains(&flag.variable));
    }
    Recipe::new(patient.site, compiler, flags).build(patient.site, compiler)
}

/// By architecture and system, whatever the vendor.
pub(super) fn is_same_target(one: &Compiler, other: &Compiler) -> bool {
    let Some((one, other)) = one.target.as_ref().zip(other.target.as_ref()) else { return true };
    let arch = |target: &'_ str| target.split('-').next().unwrap_or_default().to_owned();
    same_arch(&arch(one), &arch(other))
        && ["linux", "apple"].iter().all(|system| one.contains(system) == other.contains(system))
}

/// Windows has its own finding, which knows where Visual Studio is.
fn no_compiler(site: &Site) -> Option<Finding> {
    let mut finding =
        placed(finding(Cause::MissingTool, "no-c-compiler", "cc", "there is no C compiler".into()), "PATH")
            .because("`CC` is not set, and `PATH` has none of `cc`, `gcc` and `clang`.");
    match site.platform {
        Platform::Windows => return windows::no_compiler(site, finding),
        Platform::Macos => {
            finding = finding.fix(
                FixKind::Install,
                "install Apple's Command Line Tools",
                Some("xcode-select --install".into()),
            )
        }
        _ => finding.fixes.extend(install(site, "tool:cc")),
    }
    let is_compiler = |name: &str| pattern!(r"^(?:(?:gcc|clang)-\d+|.*-conda-.*-gcc)$").is_match(name);
    let other = site.folders("PATH").iter().find_map(|folder| site.entries(folder, is_compiler).pop());
    Some(match other {
        Some(other) => {
            finding.fix(FixKind::Environment, format!("or use `{other}`"), advice::set(site, "CC", &other))
        }
        None => finding,
    })
}

/// Flags that the tools pass over with a warning, which `-Werror` or a configure script makes fatal.
fn ignored_flags<'a>(
    site: &'a Site,
    compiler: &'a Compiler,
    build: &'a Build,
) -> impl Iterator<Item = Finding> + 'a {
    let complaint = pattern!(
        r"unknown warning option|is valid for .* but not for|optimization flag .* is not supported|ignoring unknown option|unrecognized (?:command.line )?option|-z \S+ ignored|unknown -z value"
    );
    build.messages.lines().filter(|line| complaint.is_match(line)).filter_map(|line| {
        let named = pattern!(r"(?:'|-z |value: )([^'\s]+)").extract(line)?;
        let flag = build.recipe.flags().find(|flag| flag.text().contains(named))?;
        let summary = format!("`{}` ignores `{}` in `{}`", compiler.name, flag.text(), flag.variable);
        let rest =
            flags::of(site, &[flag.variable]).into_iter().filter(|own| own != flag).map(|own| own.text());
        let finding = finding(Cause::UnsupportedFlag, "flag-ignored", &flag.text(), summary)
            .because("It only warns, but a build with `-Werror` fails.")
            .notes([format!("it says: {}", shorten(line, 300))])
            .fix(
                FixKind::Flag,
                format!("take it out of `{}`", flag.variable),
                advice::set(site, flag.variable, &rest.collect::<Vec<_>>().join(" ")),
            );
        Some(placed(finding, flag.variable).warning())
    })
}

fn other_target(patient: &Patient, compiler: &Compiler, build: &Build) -> Option<Finding> {
    let variable = compiler.named_by.filter(|_| compiler.language != Language::C)?;
    let (own, c) = (build.image.as_ref()?, patient.build(Language::C)?.image.as_ref()?);
    if own.format == c.format && same_arch(&own.arch, &c.arch) {
        return None;
    }
    let target = |image: &crate::binary::Image| format!("{} {}", image.arch, <&str>::from(image.format));
    let summary = format!("`{variable}` builds for {}, and the C compiler for {}", target(own), target(c));
    let finding = finding(Cause::ArchMismatch, "compilers-differ-in-target", variable, summary)
        .because("Their objects cannot be linked into one program.")
        .fix(
            FixKind::Environment,
            format!("take `CC` and `{variable}` from one toolchain, with the same target flags"),
            None,
        );
    Some(error_if(patient.site.var("CC").is_some(), finding))
}

fn open_quotes(site: &Site, language: Language) -> Vec<Finding> {
    let shared: &[&str] = if language == Language::C { &["CPPFLAGS", "LDFLAGS"] } else { &[] };
    let is_open =
        |variable: &&&str| site.var(variable).is_some_and(|value| flags::split(site, value).is_none());
    let finding = |variable: &&str| {
        finding(
            Cause::ScriptError,
            "open-quote",
            variable,
            format!("`{variable}` has a quote that is not closed"),
        )
        .because("The shell that `make` hands it to cannot read it, and none of its flags was tried.")
        .fix(FixKind::Environment, format!("close the quote in `{variable}`"), None)
    };
    language.flag_variables().iter().chain(shared).filter(is_open).map(finding).collect()
}

pub(super) fn stage(patient: &Patient, sheet: &mut Sheet, stage: Stage) {
    let (site, name) = (patient.site, ["as", "ld"][stage as usize]);
    let Some(program) = patient.stage(stage) else { return };
    let on_path = site.find(name).filter(|own| site.real(own) != site.real(&program.chain.first));
    sheet
        .fact(name, program.version.line.as_deref().unwrap_or("version unknown"))
        .at(&program.chain)
        .with("version", program.version.number())
        .with(
            "note",
            on_path.map(|own| format!("the compiler starts this one, not {} on PATH", site.spell(&own))),
        );
    // A probe that succeeds shows that the program does its real work.
    let is_proven = patient.build(Language::C).is_some_and(|build| build.is_sound);
    sheet.report(failure::trouble(site, program).map(|finding| error_if(!is_proven, finding)));
}

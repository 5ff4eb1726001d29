//! The assembler and the linker against the compiler that starts them.

use super::advice::{self, finding};
use super::build::{Build, Step};
use super::failure::trouble;
use super::{Patient, Sheet, stage_of};
use crate::binary::Version;
use crate::finding::{Cause, Finding, Fix, FixKind};
use crate::machine::path;
use crate::text::{base_name, starts_with_any};
use crate::toolchain::compiler::{Compiler, Family, Stage};

/// The assembler or linker is at fault if it rejects the compiler's own output or options, or if another
/// copy on `PATH` works.
pub(super) fn at_fault(
    patient: &Patient,
    compiler: &Compiler,
    build: &Build,
    read: &Finding,
) -> Option<Finding> {
    let site = patient.site;
    let stage = if build.step == Step::Compile { Stage::Assembler } else { Stage::Linker };
    let program = stage_of(site, compiler, stage).filter(|_| compiler.family != Family::Msvc)?;
    let (own, name) = (site.spell(&program.chain.first), base_name(&program.chain.first));
    let works = |copy: &String| {
        let recipe = build.recipe.with_flag(format!("-B{}/", path::parent(copy)));
        site.real(copy) != site.real(&own) && recipe.build(site, compiler).is_some_and(|build| build.is_sound)
    };
    let other = site.copies(name, &site.folders("PATH")).into_iter().find(works);
    let rejection = pattern!(
        r"(?i)Assembler messages:|^\S*(?:\bas|\bld[.\w]*): .*(?:unrecogni[sz]ed (?:option|relocation)|unknown (?:option|type)|unsupported reloc|DWARF error|unable to initialize decompress|file format not recognized)"
    );
    let is_too_old = rejection.is_match(&build.ran.text);
    let finding = match trouble(site, &program) {
        Some(trouble) => trouble,
        None if is_too_old || other.is_some() => {
            let version = program.version.line.as_deref().unwrap_or("unknown version");
            let verdict = if is_too_old { "is too old for" } else { "does not work with" };
            let summary = format!(
                "`{own}` ({version}) {verdict} {}",
                compiler.banner.line.as_ref().unwrap_or(&compiler.name)
            );
            let cause = if read.cause == Cause::ToolCrash { read.cause } else { Cause::ToolVersion };
            finding(cause, "binutils-misfit", &own, summary).notes(read.evidence.last().cloned())
        }
        None => return None,
    };
    let mut finding = finding.notes(
        site.conda_prefix(&own).map(|prefix| format!("it belongs to the conda environment `{prefix}`")),
    );
    let remedy = match other {
        Some(other) => {
            let is_by_path = site.find(name).as_ref() == Some(&program.chain.first);
            let folder = path::parent(&other);
            let command = if is_by_path {
                advice::prepend("PATH", folder)
            } else {
                advice::append(compiler.language.flag_variables()[0], &format!("-B{folder}/"))
            };
            Fix {
                kind: FixKind::Environment,
                summary: format!("use `{other}`, with which the probe succeeds"),
                command,
            }
        }
        None if is_too_old => Fix {
            kind: FixKind::Version,
            summary: "install newer binutils, or use the compiler that came with these".into(),
            command: None,
        },
        None => return Some(finding),
    };
    finding.fixes.insert(0, remedy);
    Some(finding)
}

/// An assembler or linker from elsewhere than the compiler, which the probe has got away with.
pub(super) fn check(patient: &Patient, sheet: &mut Sheet, compiler: &Compiler) {
    let site = patient.site;
    let prefix = path::parent(path::parent(&compiler.chain.real));
    for program in [Stage::Assembler, Stage::Linker].into_iter().filter_map(|stage| patient.stage(stage)) {
        let (own, line) =
            (site.spell(&program.chain.first), program.version.line.as_deref().unwrap_or_default());
        let conda = site
            .conda_prefix(&program.chain.real)
            .filter(|_| site.conda_prefix(&compiler.chain.real).is_none());
        // From these releases on, compilers write DWARF 5, which binutils read from 2.35.
        let first_with_dwarf_5 = if compiler.family == Family::Gcc { 11 } else { 14 };
        let is_too_old = starts_with_any(line, &["GNU ld", "GNU assembler"])
            && compiler.version().is_some_and(|version| version.0 >= first_with_dwarf_5)
            && program.version.number().is_some_and(|version| version < Version(2, 35, 0))
            && path::within(&program.chain.real, prefix).is_none();
        let finding = if is_too_old {
            let summary = format!(
                "`{own}` ({line}) is too old for {}",
                compiler.banner.line.as_ref().unwrap_or(&compiler.name)
            );
            finding(Cause::ToolVersion, "binutils-misfit", &own, summary)
                .because("The compiler writes DWARF 5 debug information, which binutils read from 2.35 on.")
        } else if let Some(conda) =
            conda.filter(|_| line.starts_with("GNU ld") || line.is_empty() && own.ends_with("ld"))
        {
            finding(Cause::SdkMismatch, "conda-linker-with-system-compiler", &own, format!("the system's `{}` links with conda's `{own}`", compiler.name))
                .because(format!("That linker looks for a library's own dependencies in the sysroot of `{conda}`, not in the system, so links against system libraries end in undefined references."))
        } else {
            continue;
        };
        let other = site
            .copies(base_name(&own), &site.folders("PATH"))
            .into_iter()
            .find(|copy| site.real(copy) != site.real(&own));
        let finding = match other {
            Some(other) => finding.fix(
                FixKind::Environment,
                format!("have the compiler use `{other}`"),
                advice::prepend("COMPILER_PATH", path::parent(&other)),
            ),
            None => finding.fix(FixKind::Version, "take compiler and binutils from one source", None),
        };
        sheet.fact(format!("binutils {}", base_name(&own)), line).at(&program.chain);
        sheet.report([finding.warning()]);
    }
}

//! Says why a probe failed: `explain` reads its messages, `check` its program, and further builds try
//! the remedies.

use super::advice::{self, finding, placed};
use super::blame::{self, Blame};
use super::build::{Build, Setting, Step};
use super::{Patient, linux, sdk, stage_of};
use crate::diagnose::Explainer;
use crate::finding::{Cause, Certainty, Finding, Fix, FixKind, Severity};
use crate::machine::path;
use crate::process::Ending;
use crate::text::{base_name, listing, shorten};
use crate::toolchain::compiler::{Compiler, Family, Stage};
use crate::toolchain::probe::Ran;
use crate::toolchain::which::Program;
use crate::toolchain::{Site, install};

/// How the rules start whose findings know no more than that a probe failed. Others go before them.
pub(super) const GENERAL: &str = "probe-";

pub(super) fn explain(patient: &Patient, compiler: &Compiler, build: &Build) -> Finding {
    let site = patient.site;
    let name = site.spell(&compiler.chain.first);
    if build.ran.ending == Ok(Ending::TimedOut) {
        let programs = [Stage::Assembler, Stage::Linker].map(|stage| patient.stage(stage));
        let slow = programs.into_iter().flatten().find_map(|program| trouble(site, program));
        if let Some(hang) = slow.or_else(|| advice::misbehaviour(&name, &build.ran)) {
            return hang;
        }
    }
    let known = match build.step {
        Step::Run => linux::unloadable(patient, compiler, build),
        _ => sdk::failure(patient, compiler, build),
    };
    if let Some(finding) = known {
        return finding;
    }
    let what = match build.step {
        Step::Run => {
            format!("a tiny {} program built with `{}` does not run", compiler.language, compiler.name)
        }
        step => format!("`{}` cannot {step} a tiny {} program", compiler.name, compiler.language),
    };
    let finding = match build.step {
        Step::Run => not_running(patient, compiler, build, &what),
        _ => {
            advice::misbehaviour(&name, &build.ran).unwrap_or_else(|| read(patient, &name, &build.ran, &what))
        }
    };
    match blame::settings(site, compiler, build, finding.cause == Cause::UnsupportedFlag) {
        Some(blame) => with_settings(site, compiler, finding, &blame, &what),
        None => binutils(patient, compiler, build, &finding).unwrap_or(finding),
    }
}

/// What is wrong with a program before it is given any work.
pub(super) fn trouble(site: &Site, program: &Program) -> Option<Finding> {
    let name = site.spell(&program.chain.first);
    advice::unusable(&name, &program.chain, &program.version)
}

/// The first finding of `explain` on a tool's messages. `what` says what failed.
pub(super) fn read(patient: &Patient, tool: &str, ran: &Ran, what: &str) -> Finding {
    let report = Explainer::new(patient.rules).explain(tool, ran.text.as_bytes()).unwrap_or_default();
    let first = report.findings.into_iter().next();
    let line = first.as_ref().map(|finding| finding.location.text.clone());
    let line = line.or_else(|| ran.text.lines().find(|line| !line.trim().is_empty()).map(Into::into));
    let said = match (line, &ran.ending) {
        (Some(line), _) => format!("it says: {}", shorten(line.trim(), 300)),
        (None, Ok(Ending::Exited(0))) => "it reports success, and writes no file".into(),
        (None, Ok(Ending::Exited(status))) => format!("it ends with status {status}, and says nothing"),
        (None, _) => "it is ended by a signal".into(),
    };
    // The probe's source is sound, so a verdict on it is no answer.
    let is_answer = |finding: &Finding| {
        finding.certainty != Certainty::Possible
            && ![Cause::Unknown, Cause::SourceError].contains(&finding.cause)
    };
    let mut finding = match first.filter(is_answer) {
        Some(known) => {
            Finding { summary: format!("{what}: {}", known.summary), certainty: Certainty::Verified, ..known }
        }
        None => finding(Cause::Unknown, &format!("{GENERAL}failed"), tool, what.into()).fix(
            FixKind::Install,
            format!("install `{}` again, or use another", base_name(tool)),
            None,
        ),
    };
    let key = match finding.cause {
        Cause::MissingTool => "tool",
        Cause::MissingHeader => "header",
        _ => "lib",
    };
    let key = format!("{key}:{}", finding.subject.as_deref().unwrap_or_default().trim_start_matches("-l"));
    let is_install = |fix: &&mut Fix| fix.kind == FixKind::Install && fix.command.is_some();
    if let Some((fix, own)) = finding.fixes.iter_mut().find(is_install).zip(install(patient.site, &key)) {
        *fix = own;
    }
    finding.fixes.retain(|fix| !fix.command.as_ref().is_some_and(|command| command.contains("probe.")));
    Finding {
        severity: Severity::Error,
        command: Some(ran.command.clone()),
        ..placed(finding, tool).notes([said])
    }
}

fn not_running(patient: &Patient, compiler: &Compiler, build: &Build, what: &str) -> Finding {
    let (site, name) = (patient.site, patient.site.spell(&compiler.chain.first));
    let Some(fault) = build.checked.findings.iter().find(|finding| finding.severity == Severity::Error)
    else {
        return read(patient, &name, &build.ran, what);
    };
    let subject = fault.subject.as_deref().unwrap_or(&name);
    let summary = format!("{what}: {}", fault.summary.replace("`probe.exe`", "it"));
    let finding = placed(finding(fault.cause, &fault.rule, subject, summary), &name);
    let linked_from =
        build.recipe.flags().filter_map(|flag| flag.value_of("-L")).map(|folder| site.locate(folder));
    let mut copies =
        linked_from.chain(site.folders("LIBRARY_PATH")).map(|folder| path::join(&folder, subject));
    let copy = copies.find(|copy| site.machine.exists(copy)).or_else(|| {
        compiler.query(site, &format!("-print-file-name={subject}")).filter(|file| file.starts_with('/'))
    });
    match copy
        .and_then(|copy| site.real(path::parent(&copy)))
        .filter(|_| fault.cause == Cause::LibraryNotLoaded)
    {
        Some(folder) => linux::reach(
            finding.because("The linker is shown a folder that the loader does not search."),
            &folder,
        ),
        None => finding.because(fault.explanation.clone()),
    }
}

fn with_settings(
    site: &Site,
    compiler: &Compiler,
    mut finding: Finding,
    blame: &Blame,
    what: &str,
) -> Finding {
    let names = listing(blame.guilty.iter().map(Setting::text)).unwrap_or_default();
    let mut variables: Vec<&str> = blame.guilty.iter().map(Setting::variable).collect();
    variables.dedup();
    let places = listing(&variables).unwrap_or_default();
    let commands = variables.iter().filter_map(|variable| {
        let own = (*variable == compiler.language.variable()).then(|| compiler.name.clone() + " ");
        advice::set(site, variable, (own.unwrap_or_default() + &blame.cured.value(variable)).trim_end())
    });
    let fix = Fix {
        kind: if matches!(blame.guilty[0], Setting::Flag(_)) { FixKind::Flag } else { FixKind::Environment },
        summary: format!("take {names} out of {places}; without that the probe succeeds"),
        command: Some(commands.collect::<Vec<_>>().join("; ")),
    };
    if [Cause::Unknown, Cause::UnsupportedFlag].contains(&finding.cause) {
        let is_flag = fix.kind == FixKind::Flag;
        finding.cause = if is_flag { Cause::UnsupportedFlag } else { Cause::WrongPath };
        finding.summary = match is_flag {
            true => format!("`{}` does not accept {names} in {places}", compiler.name),
            false => format!("{what} with {names} in {places}"),
        };
        if !finding.subject.as_ref().is_some_and(|subject| subject.starts_with('-')) {
            finding.subject = Some(blame.guilty[0].text());
        }
        finding.rule = "setting-refused".into();
        finding.fixes.retain(|fix| fix.kind == FixKind::Version);
    } else {
        finding.evidence.push(format!("it comes from {names} in {places}"));
    }
    // What the flag asks for may well be wanted, so installing that comes first.
    let supplies = |fix: &&Fix| {
        fix.command.is_some() && (fix.kind == FixKind::Install || finding.cause == Cause::LibraryNotLoaded)
    };
    finding.fixes.insert(finding.fixes.iter().take_while(supplies).count(), fix);
    placed(finding, variables[0])
}

/// The assembler or linker is at fault if it rejects the compiler's own output or options, or if another
/// copy on `PATH` works.
fn binutils(patient: &Patient, compiler: &Compiler, build: &Build, read: &Finding) -> Option<Finding> {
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

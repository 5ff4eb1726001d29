//! Says why a probe failed: `explain` reads its messages, `check` its program, and further builds try
//! the remedies.

use super::advice::{self, finding, placed};
use super::blame::{self, Blame};
use super::build::{Build, Setting, Step, ignores_an_input};
use super::{Patient, binutils, runtimes, sdk, stage_of};
use crate::diagnose::Explainer;
use crate::finding::{Cause, Certainty, Finding, Fix, FixKind, Severity};
use crate::machine::path;
use crate::process::Ending;
use crate::text::{base_name, contains_any, listing, shorten};
use crate::toolchain::compiler::{Compiler, Stage};
use crate::toolchain::probe::Ran;
use crate::toolchain::which::Program;
use crate::toolchain::{Site, install};

/// How the rules start whose findings know no more than that a probe failed. Others go before
/// them, or take their place if they have the same cause.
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
        Step::Run => runtimes::unloadable(patient, compiler, build),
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
        None => binutils::at_fault(patient, compiler, build, &finding)
            .unwrap_or_else(|| unexplained(site, compiler, build, finding)),
    }
}

/// Adds where to look next, if the messages tell nothing.
fn unexplained(site: &Site, compiler: &Compiler, build: &Build, mut finding: Finding) -> Finding {
    if finding.cause != Cause::Unknown {
        return finding;
    }
    let linker = (build.step == Step::Link).then(|| stage_of(site, compiler, Stage::Linker)).flatten();
    finding
        .evidence
        .extend(linker.map(|linker| format!("its linker is `{}`", site.spell(&linker.chain.first))));
    match compiler.named_by {
        Some(variable) => finding.fix(
            FixKind::Environment,
            format!("or unset `{variable}`"),
            advice::set(site, variable, ""),
        ),
        None => finding,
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
    // The probe's source is sound, so a verdict on it is no answer.
    let is_answer = |finding: &Finding| {
        finding.certainty != Certainty::Possible
            && ![Cause::Unknown, Cause::SourceError].contains(&finding.cause)
    };
    let first = first.filter(is_answer);
    let lines = || ran.text.lines().filter(|line| !line.trim().is_empty());
    let telling =
        lines().find(|line| line.contains("error") && !contains_any(line, &["linker command", "collect2"]));
    let line = first.as_ref().map(|finding| finding.location.text.as_str()).or(telling).or(lines().next());
    let said = match (line, &ran.ending) {
        (Some(line), _) => format!("it says: {}", shorten(line.trim(), 300)),
        (None, Ok(Ending::Exited(0))) => "it reports success, and writes no file".into(),
        (None, Ok(Ending::Exited(status))) => format!("it ends with status {status}, and says nothing"),
        (None, _) => "it is ended by a signal".into(),
    };
    let mut finding = match first {
        Some(known) => {
            Finding { summary: format!("{what}: {}", known.summary), certainty: Certainty::Verified, ..known }
        }
        None => unknown_failure(tool, ran, what),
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

fn unknown_failure(tool: &str, ran: &Ran, what: &str) -> Finding {
    if let Some(program) = pattern!(r#"Executable "([^"]+)" doesn't exist"#).extract(&ran.text) {
        finding(Cause::MissingTool, "no-such-program", program, format!("{what}: it finds no `{program}`"))
            .fix(FixKind::Environment, "put its folder on `PATH`, or name that with `-B`", None)
    } else if ignores_an_input(&ran.text) {
        finding(Cause::ArchMismatch, "input-ignored", tool, format!("{what}: the linker ignores an input"))
            .fix(
                FixKind::Environment,
                "give the compiler, the linker and the library folders one architecture",
                None,
            )
    } else {
        finding(Cause::Unknown, &format!("{GENERAL}failed"), tool, what.into()).fix(
            FixKind::Install,
            format!("install `{}` again, or use another", base_name(tool)),
            None,
        )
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
        Some(folder) => runtimes::reach(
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
    let is_flag = fix.kind == FixKind::Flag;
    finding.leads.flag = is_flag.then(|| blame.guilty[0].text());
    if [Cause::Unknown, Cause::UnsupportedFlag].contains(&finding.cause) {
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

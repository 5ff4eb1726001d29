//! From a name to the program that really runs, with its version and the copies that it hides.

mod chain;
mod managers;
mod shims;

use rayon::prelude::*;

use super::Site;
use super::compiler::{Compiler, Language, Stage};
use super::doctor::{advice, ld64};
use super::version::{Banner, is_linker, stem};
use crate::finding::{Cause, Certainty, Finding, FixKind, Report};
use crate::log::Platform;
use crate::text::shell_word;

pub(crate) use chain::{Chain, End};

/// A program, followed to its end.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) chain: Chain,
    pub(crate) version: Banner,
}

/// What the compiler driver does for a stage.
pub(crate) struct DriverChoice {
    pub(crate) compiler: String,
    /// `None` if the driver does the work itself.
    pub(crate) program: Option<Program>,
    /// It ends at the same file as the name does.
    pub(crate) is_same: bool,
}

pub(crate) struct Answer {
    pub(crate) name: String,
    pub(crate) program: Option<Program>,
    /// The later copies on `PATH`.
    pub(crate) shadowed: Vec<Program>,
    pub(crate) driver: Option<DriverChoice>,
    pub(crate) report: Report,
}

impl Program {
    /// `name` is a name on `PATH`, or a path.
    pub(crate) fn find(site: &Site, name: &str) -> Option<Self> {
        let chain = Chain::of(site, name, &[])?;
        let version = chain.runnable().map(|program| Banner::of(site, program)).unwrap_or_default();
        Some(Self { chain, version })
    }

    /// Like [`Self::find`], with the version that a build would be told: wrappers are asked, not passed.
    pub(crate) fn started(site: &Site, name: &str) -> Option<Self> {
        let chain = Chain::of(site, name, &[])?;
        let is_scripted = site.machine.is_host() && chain.is_scripted();
        let program = if is_scripted { Some(chain.first.as_str()) } else { chain.runnable() };
        let version = program.map(|program| Banner::of(site, program)).unwrap_or_default();
        Some(Self { chain, version })
    }
}

pub(crate) fn answer(site: &Site, name: &str) -> Answer {
    let stage = match stem(name).as_str() {
        "ld" => Some(Stage::Linker),
        "as" => Some(Stage::Assembler),
        _ => None,
    };
    let copies = site.copies(name, &site.folders("PATH"));
    let ((program, shadowed), choice) = rayon::join(
        || {
            let later = || copies.par_iter().skip(1).filter_map(|copy| Program::find(site, copy)).collect();
            rayon::join(|| Program::find(site, name), later)
        },
        || driver_choice(site, stage?),
    );
    let driver = choice.map(|(compiler, own)| {
        let real = |program: &Option<Program>| program.as_ref().map(|program| program.chain.real.clone());
        DriverChoice { compiler, is_same: real(&own) == real(&program), program: own }
    });
    let findings = match &program {
        Some(program) => {
            trouble(site, name, program).or_else(|| ld64::faulty(site, program)).into_iter().collect()
        }
        None => vec![advice::not_found(site, name, None)],
    };
    Answer { name: name.into(), program, shadowed, driver, report: Report { findings, ..Report::default() } }
}

fn driver_choice(site: &Site, stage: Stage) -> Option<(String, Option<Program>)> {
    let compiler = Compiler::find(site, Language::C).ok()?;
    let program = match compiler.program_for(site, stage)? {
        Some(name) => Some(Program::find(site, &name)?),
        None => None,
    };
    Some((compiler.command_line(), program))
}

fn trouble(site: &Site, name: &str, program: &Program) -> Option<Finding> {
    let last = &program.chain.steps.last()?.path;
    if let End::Unknown(reason) = &program.chain.end {
        let summary = format!("`{last}` cannot be followed: {reason}");
        let option = if is_linker(name) { "-v" } else { "--version" };
        let command =
            (site.platform != Platform::Windows).then(|| format!("bash -x {} {option}", shell_word(last)));
        let finding = advice::finding(Cause::Unknown, "script-not-followed", last, summary).warning();
        let finding = finding.fix(FixKind::Other, "read the script, or trace one run of it", command);
        return Some(Finding { certainty: Certainty::Likely, ..finding });
    }
    let misbehaviour = || advice::misbehaviour(last, program.version.asked.as_ref()?).map(Finding::warning);
    advice::broken(name, &program.chain).or_else(misbehaviour)
}

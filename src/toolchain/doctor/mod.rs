//! Whether a system's compilers, linker, SDK, CUDA toolkit and driver fit together.
//!
//! Tiny programs are built with the user's own tools and flags, and their outcome outranks any table.
//! Each check runs on its own thread and fills a [`Sheet`]; what several need is found once, by
//! whichever asks first. The sheets are joined in a fixed order.

pub(super) mod advice;
mod apple;
mod binutils;
mod blame;
mod build;
mod compilers;
pub(crate) mod driver;
mod failure;
mod host_compiler;
pub(super) mod ld64;
mod linux;
mod nvcc;
mod resources;
mod runtimes;
mod sdk;
mod sheet;
mod toolkits;
mod tools;
mod windows;

use std::sync::OnceLock;

use super::Site;
use super::compiler::{Compiler, Language, Stage};
use super::python::Python;
use super::which::Program;
use crate::finding::{Finding, Report, Severity};
use crate::rules::RuleSet;
use build::Build;
use sheet::Sheet;

pub(crate) use sheet::{Fact, Mark};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub(crate) enum Topic {
    System,
    Compilers,
    Tools,
    Apple,
    #[strum(to_string = "CUDA")]
    Cuda,
    Linux,
    Windows,
    Resources,
}

type Check = fn(&Patient, &mut Sheet);

const CHECKS: &[(Topic, Check)] = &[
    (Topic::System, tools::system),
    (Topic::Compilers, |patient, sheet| compilers::language(patient, sheet, Language::C)),
    (Topic::Compilers, |patient, sheet| compilers::language(patient, sheet, Language::Cxx)),
    (Topic::Compilers, |patient, sheet| compilers::language(patient, sheet, Language::Fortran)),
    (Topic::Compilers, |patient, sheet| compilers::stage(patient, sheet, Stage::Assembler)),
    (Topic::Compilers, |patient, sheet| compilers::stage(patient, sheet, Stage::Linker)),
    (Topic::Tools, tools::check),
    (Topic::Apple, apple::check),
    (Topic::Cuda, toolkits::check),
    (Topic::Linux, linux::check),
    (Topic::Windows, windows::check),
    (Topic::Resources, resources::check),
];

pub(crate) struct Examination {
    pub(crate) facts: Vec<(Topic, Fact)>,
    pub(crate) report: Report,
    /// Under a root nothing is.
    pub(crate) was_probed: bool,
}

/// The examined system, with what has been found of it so far.
struct Patient<'a> {
    site: &'a Site,
    rules: &'a RuleSet,
    compilers: [OnceLock<Result<Compiler, Option<String>>>; 3],
    builds: [OnceLock<Option<Build>>; 3],
    stages: [OnceLock<Option<Program>>; 2],
    python: OnceLock<Option<Python>>,
}

pub(crate) fn examine(site: &Site, rules: &RuleSet, topics: &[Topic]) -> Examination {
    let (compilers, builds, stages, python) = Default::default();
    let patient = Patient { site, rules, compilers, builds, stages, python };
    let checks: Vec<_> = CHECKS.iter().filter(|(topic, _)| topics.contains(topic)).collect();
    let sheets = side_by_side(&checks, |(_, check)| Sheet::filled(|sheet| check(&patient, sheet)));

    let (mut facts, mut findings) = (Vec::new(), Vec::<Finding>::new());
    for ((topic, _), sheet) in checks.into_iter().zip(sheets) {
        facts.extend(sheet.facts.into_iter().map(|fact| (*topic, fact)));
        findings.extend(sheet.findings);
    }
    findings.sort_by_key(|finding| (finding.severity, finding.rule.starts_with(failure::GENERAL)));
    if findings
        .iter()
        .any(|finding| finding.rule == apple::STALE_FOLDER && finding.severity == Severity::Error)
    {
        findings.retain(|finding| {
            finding.rule != "broken-chain" || !finding.location.file.starts_with("/usr/bin/")
        });
    }
    let is_general = |finding: &Finding| finding.rule.starts_with(failure::GENERAL);
    let explained: Vec<_> = findings.iter().filter(|own| !is_general(own)).map(|own| own.cause).collect();
    findings.retain(|finding| !is_general(finding) || !explained.contains(&finding.cause));
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.cause.to_string(), finding.subject.clone(), finding.detail.clone()))
    });
    Examination {
        facts,
        report: Report { findings, ..Report::default() },
        was_probed: site.scratch().is_some(),
    }
}

/// A thread for each item, since the work is to wait for other programs.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

impl Patient<'_> {
    fn search(&self, language: Language) -> &Result<Compiler, Option<String>> {
        self.compilers[language as usize].get_or_init(|| Compiler::find(self.site, language))
    }

    fn compiler(&self, language: Language) -> Option<&Compiler> {
        self.search(language).as_ref().ok()
    }

    /// `None` where no probe could be tried.
    fn build(&self, language: Language) -> Option<&Build> {
        self.builds[language as usize]
            .get_or_init(|| compilers::first_build(self, self.compiler(language)?))
            .as_ref()
    }

    /// The assembler or linker that the C compiler starts.
    fn stage(&self, stage: Stage) -> Option<&Program> {
        self.stages[stage as usize]
            .get_or_init(|| stage_of(self.site, self.compiler(Language::C)?, stage))
            .as_ref()
    }

    fn python(&self) -> Option<&Python> {
        self.python.get_or_init(|| Python::find(self.site)).as_ref()
    }
}

fn stage_of(site: &Site, compiler: &Compiler, stage: Stage) -> Option<Program> {
    Program::started(site, &compiler.program_for(site, stage)??)
}

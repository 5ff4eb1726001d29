//! `diff`: what changed between a build that worked and one that did not.
//!
//! Lines are never compared, since their order and half their text change from run to run. Each log
//! is streamed into a [`survey`] of [`facts`] and [`commands`], those are compared by name, and [`rank`]
//! orders the differences by their bearing on the failure.
//!
//! A failed build stops early, and many tools are silent until they fail. So that one log lacks a
//! thing counts only where it would have shown it.

mod commands;
mod facts;
mod flags;
mod noise;
mod rank;
mod signs;
mod survey;
mod variables;

use std::io::{self, Read};

use crate::diagnose::Explainer;
use crate::finding::{Report, Severity};
use crate::input;
use crate::log::Tap;
use noise::Folders;
use survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Tool,
    Dependency,
    Flag,
    Environment,
    Platform,
    /// What a configure step found out.
    Check,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Confirmed,
    /// One log shows it, and the other would not have.
    OneSided,
    /// Two paths that may be the same place in two build folders.
    PerhapsMoved,
}

#[derive(Clone, Debug)]
pub(crate) struct Side {
    pub(crate) value: String,
    pub(crate) line: u64,
}

#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) good: Option<Side>,
    pub(crate) bad: Option<Side>,
    /// The words of the good value and of the bad one that the other lacks.
    pub(crate) changed: [Vec<String>; 2],
    /// What ties it to the failure.
    pub(crate) bearing: Option<String>,
    standing: Standing,
}

impl Difference {
    fn new(kind: Kind, name: &str, sides: [Option<Side>; 2], standing: Standing, folders: &Folders) -> Self {
        let [good, bad] = sides.each_ref().map(|side| side.as_ref().map_or("", |side| &side.value));
        let changed = folders.changed_words(good, bad);
        let [good, bad] = sides;
        Self { kind, name: name.to_owned(), good, bad, changed, bearing: None, standing }
    }

    pub(crate) fn is_confirmed(&self) -> bool {
        self.standing == Standing::Confirmed
    }

    /// Checks and warnings follow from a change, and are seldom the change itself.
    fn is_symptom(&self) -> bool {
        matches!(self.kind, Kind::Check | Kind::Warning)
    }
}

/// One log, read.
pub(crate) struct Build {
    survey: Survey,
    report: Report,
}

impl Build {
    pub(crate) fn read(explainer: &Explainer, name: &str, source: impl Read) -> io::Result<Self> {
        let mut survey = Survey::default();
        let mut report =
            explainer.explain(name, Tap::new(input::text(source)?, |at, line| survey.see(at, line)))?;
        survey.finish();
        if let Some(log) = report.logs.first_mut().filter(|_| survey.overflowed()) {
            log.notes.push("it has more different commands or facts than are compared".into());
        }
        Ok(Self { survey, report })
    }
}

pub(crate) struct Comparison {
    /// The bad log's findings, and the summaries of the good log and the bad.
    pub(crate) report: Report,
    /// Most suspect first.
    pub(crate) differences: Vec<Difference>,
    /// What limits the comparison.
    pub(crate) notes: Vec<String>,
}

pub(crate) fn compare(good: Build, bad: Build) -> Comparison {
    let folders = Folders([&good.survey.folders, &bad.survey.folders]);
    let (mut differences, reached) = flags::compare(&good.survey.commands, &bad.survey.commands, &folders);
    differences.extend(facts::compare(&good.survey.facts, &bad.survey.facts, reached, &folders));
    let failure = bad.report.findings.first().filter(|finding| finding.severity == Severity::Error);
    let commands = [&good.survey.commands, &bad.survey.commands];
    differences.extend(failure.and_then(|failure| flags::implied(failure, commands, &folders)));
    let differences = rank::rank(differences, failure);

    let is_explained = differences.iter().any(|one| one.is_confirmed() && !one.is_symptom());
    let shows_commands = good.survey.commands.has_compiles() && bad.survey.commands.has_compiles();
    let notes = match (good.report.has_error(), bad.report.has_error()) {
        (true, false) => Some("only the first log shows a failure; name the good log first, then the bad"),
        (true, true) => Some("the good log shows a failure too"),
        (false, false) => Some("the bad log shows no failure, so the differences are in their usual order"),
        (false, true) if is_explained => None,
        (false, true) if shows_commands => {
            Some("the sources may have changed, or something that the logs do not print, such as a variable")
        }
        (false, true) => Some(
            "flags compare only where both logs show the compiler's commands: build with `make V=1 VERBOSE=1`, \
             `ninja -v`, `pip -v`, `cargo -vv` or `npm --foreground-scripts --verbose`",
        ),
    };
    let mut report = bad.report;
    report.logs.splice(0..0, good.report.logs);
    let of_logs =
        report.logs.iter().flat_map(|log| log.notes.iter().map(|note| format!("{}: {note}", log.file)));
    let notes = notes.map(str::to_owned).into_iter().chain(of_logs).collect();
    Comparison { report, differences, notes }
}

//! The report of `run`: one line after a sound build, and otherwise the findings and the log's place.

use super::text::text as findings;
use super::{json_with, printable};
use crate::build::Outcome;
use crate::finding::Severity;
use crate::schema::run::{Keys, Run};
use crate::text::shorten;

pub(crate) fn json(outcome: &Outcome) -> String {
    let run = Run { command: &outcome.run.command, status: outcome.run.status, log: &outcome.log };
    json_with(&outcome.report, Keys { run })
}

/// `in_full` shows a sound build's warnings too.
pub(crate) fn text(outcome: &Outcome, in_full: bool) -> String {
    let Outcome { run, log, report, .. } = outcome;
    if run.status == 0 && !report.has_error() && (report.findings.is_empty() || !in_full) {
        return sound(outcome, in_full)
            .map(|line| printable(&format!("buildwhy: {line}\n")))
            .unwrap_or_default();
    }
    let ending = match run.status {
        0 if report.has_error() => "the command succeeded, but what it made cannot be used".to_owned(),
        0 => "the command succeeded".to_owned(),
        status => format!("the command failed with status {status}"),
    };
    // Every line but a side log's is of the one log, whose long path is given once.
    let findings = findings(report).replace(log.as_str(), "build.log");
    format!("{findings}\n{}", printable(&format!("note: {ending}; its whole log is in {log}\n")))
}

fn sound(outcome: &Outcome, in_full: bool) -> Option<String> {
    let report = &outcome.report;
    if let Some(error) = outcome.survived.as_ref().filter(|_| report.findings.is_empty()) {
        let line = error.location.line.unwrap_or_default();
        return Some(format!(
            "the command exited with 0 after an error: {} ({}:{line})",
            shorten(&error.summary, 100),
            outcome.log
        ));
    }
    let warnings = report.findings.iter().filter(|finding| finding.severity == Severity::Warning);
    if let Some(first) = warnings.clone().next() {
        let more =
            Some(warnings.count() - 1).filter(|more| *more > 0).map(|more| format!(", and {more} more"));
        return Some(format!(
            "warning: {}{}; `buildwhy` alone explains",
            shorten(&first.summary, 120),
            more.unwrap_or_default()
        ));
    }
    match report.files.iter().flatten().filter(|file| file.loads == Some(true)).count() {
        0 => in_full.then(|| format!("the last run succeeded; its log is in {}", outcome.log)),
        1 => Some("the new binary loads".into()),
        many => Some(format!("the {many} new binaries load")),
    }
}

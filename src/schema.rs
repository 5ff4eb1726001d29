//! The JSON report, kept apart from the inner types so that those can change.
//!
//! Fields may be added. Renaming or removing one breaks users' scripts and stored reports.

use serde::Serialize;

use crate::finding::{self, Cause, Certainty, FixKind, Severity};

pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    schema: u32,
    version: &'a str,
    findings: Vec<Finding<'a>>,
    logs: Vec<Log<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    severity: Severity,
    cause: Cause,
    rule: &'a str,
    certainty: Certainty,
    subject: Option<&'a str>,
    detail: Option<&'a str>,
    summary: &'a str,
    explanation: &'a str,
    location: Location<'a>,
    failed_command: Option<&'a str>,
    evidence: Vec<Evidence<'a>>,
    knock_on: Vec<Location<'a>>,
    fixes: Vec<Fix<'a>>,
    wont_help: &'a [String],
    signature: String,
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    line: u64,
    text: &'a str,
}

#[derive(Serialize)]
struct Evidence<'a> {
    note: &'a str,
}

#[derive(Serialize)]
struct Fix<'a> {
    kind: FixKind,
    summary: &'a str,
    command: Option<&'a str>,
}

#[derive(Serialize)]
struct Log<'a> {
    file: &'a str,
    lines: u64,
    complete: bool,
    versions: Vec<Version<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Version<'a> {
    name: &'a str,
    value: &'a str,
}

impl<'a> From<&'a finding::Report> for Report<'a> {
    fn from(report: &'a finding::Report) -> Self {
        Self {
            schema: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            findings: report.findings.iter().map(Finding::from).collect(),
            logs: report.logs.iter().map(Log::from).collect(),
        }
    }
}

impl<'a> From<&'a finding::Finding> for Finding<'a> {
    fn from(finding: &'a finding::Finding) -> Self {
        let fix = |fix: &'a finding::Fix| Fix {
            kind: fix.kind,
            summary: &fix.summary,
            command: fix.command.as_deref(),
        };
        Self {
            severity: finding.severity,
            cause: finding.cause,
            rule: &finding.rule,
            certainty: finding.certainty,
            subject: finding.subject.as_deref(),
            detail: finding.detail.as_deref(),
            summary: &finding.summary,
            explanation: &finding.explanation,
            location: Location::from(&finding.location),
            failed_command: finding.command.as_deref(),
            evidence: finding.evidence.iter().map(|note| Evidence { note }).collect(),
            knock_on: finding.knock_on.iter().map(Location::from).collect(),
            fixes: finding.fixes.iter().map(fix).collect(),
            wont_help: &finding.wont_help,
            signature: finding.signature(),
        }
    }
}

impl<'a> From<&'a finding::Location> for Location<'a> {
    fn from(location: &'a finding::Location) -> Self {
        Self { file: &location.file, line: location.line, text: &location.text }
    }
}

impl<'a> From<&'a finding::LogSummary> for Log<'a> {
    fn from(log: &'a finding::LogSummary) -> Self {
        let versions = log.versions.iter().map(|(name, value)| Version { name, value }).collect();
        Self { file: &log.file, lines: log.lines, complete: !log.incomplete, versions, notes: &log.notes }
    }
}

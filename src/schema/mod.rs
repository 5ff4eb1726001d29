//! The JSON report, kept apart from the inner types so that those can change.
//!
//! Fields may be added. Renaming or removing one breaks users' scripts and stored reports.

pub(crate) mod bisect;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod fix;
pub(crate) mod run;
pub(crate) mod sarif;
pub(crate) mod triage;
pub(crate) mod which;

use serde::Serialize;

use crate::finding::{self, Cause, Certainty, FixKind, Severity};

pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report<'a> {
    schema: u32,
    version: &'a str,
    findings: Vec<Finding<'a>>,
    logs: Vec<Log<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<File<'a>>>,
}

/// A report with the keys that one command adds.
#[derive(Serialize)]
pub(crate) struct Extended<'a, T> {
    #[serde(flatten)]
    pub(crate) report: Report<'a>,
    #[serde(flatten)]
    pub(crate) more: T,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Location<'a> {
    file: &'a str,
    line: Option<u64>,
    text: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Evidence<'a> {
    note: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Fix<'a> {
    kind: FixKind,
    summary: &'a str,
    command: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Log<'a> {
    file: &'a str,
    lines: u64,
    complete: bool,
    versions: Vec<Version<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Version<'a> {
    name: &'a str,
    value: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct File<'a> {
    path: &'a str,
    format: Option<&'a str>,
    kind: Option<&'a str>,
    arch: Option<&'a str>,
    loads: Option<bool>,
    loaded_by: Option<&'a str>,
    name: Option<&'a str>,
    minimum_system: Option<&'a str>,
    made_by: Option<&'a str>,
    gpus: &'a [String],
    imports: usize,
    exports: usize,
    libraries: Vec<Library<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Library<'a> {
    name: &'a str,
    path: Option<&'a str>,
    found: &'a str,
    needed_by: Option<&'a str>,
}

impl<'a> From<&'a finding::CheckedFile> for File<'a> {
    fn from(file: &'a finding::CheckedFile) -> Self {
        let library = |library: &'a finding::Library| Library {
            name: &library.name,
            path: library.path.as_deref(),
            found: library.found,
            needed_by: library.asker.map(|asker| file.libraries[asker].name.as_str()),
        };
        Self {
            path: &file.path,
            format: file.format,
            kind: file.kind,
            arch: file.arch.as_deref(),
            loads: file.loads,
            loaded_by: file.loaded_by.as_deref(),
            name: file.name.as_deref(),
            minimum_system: file.minimum_system.as_deref(),
            made_by: file.made_by.as_deref(),
            gpus: &file.gpus,
            imports: file.imports,
            exports: file.exports,
            libraries: file.libraries.iter().map(library).collect(),
        }
    }
}

impl<'a> From<&'a finding::Report> for Report<'a> {
    fn from(report: &'a finding::Report) -> Self {
        Self {
            schema: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            findings: report.findings.iter().map(Finding::from).collect(),
            logs: report.logs.iter().map(Log::from).collect(),
            files: report.files.as_ref().map(|files| files.iter().map(File::from).collect()),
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

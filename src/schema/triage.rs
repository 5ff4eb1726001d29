//! The JSON of `triage`, and the stored reports of any command as `triage` reads them back.
//!
//! Reading asks only for the keys of the first release, and passes over those that it does not know.

use std::borrow::Cow;

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::{FORMAT, Finding, Location};
use crate::finding::{self, Cause, Certainty, FixKind, Severity};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Report<'a> {
    pub(crate) schema: u32,
    pub(crate) version: &'a str,
    pub(crate) totals: Totals,
    pub(crate) groups: Vec<Group<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cured: Option<Vec<Group<'a>>>,
    pub(crate) unreadable: Vec<Unreadable<'a>>,
    /// The example of each group, in their order.
    pub(crate) findings: Vec<Example<'a>>,
    /// Examples from logs that did not count here, which a group of another shard may need.
    pub(crate) other_findings: Vec<Example<'a>>,
    pub(crate) logs: Vec<Log<'a>>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Totals {
    pub(crate) logs: usize,
    pub(crate) builds: usize,
    pub(crate) failed: usize,
    pub(crate) warned: usize,
    pub(crate) sound: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Group<'a> {
    pub(crate) signature: &'a str,
    pub(crate) cause: Cause,
    pub(crate) subject: Option<&'a str>,
    pub(crate) detail: Option<&'a str>,
    pub(crate) summary: &'a str,
    pub(crate) count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline_count: Option<usize>,
    pub(crate) logs: Vec<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Example<'a> {
    #[serde(flatten)]
    finding: Finding<'a>,
    excerpt: Vec<Location<'a>>,
}

impl<'a> From<&'a finding::Finding> for Example<'a> {
    fn from(finding: &'a finding::Finding) -> Self {
        Self { finding: finding.into(), excerpt: finding.excerpt.iter().map(Location::from).collect() }
    }
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Unreadable<'a> {
    pub(crate) file: Cow<'a, str>,
    pub(crate) reason: Cow<'a, str>,
}

/// An entry of `logs`. `explain` writes `complete` and `notes`, and `triage` the keys after them.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Log<'a> {
    pub(crate) file: Cow<'a, str>,
    #[serde(default)]
    pub(crate) lines: u64,
    #[serde(skip_serializing)]
    pub(crate) complete: Option<bool>,
    #[serde(default, skip_serializing)]
    pub(crate) notes: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) fails_job: bool,
    pub(crate) failure: Option<Failure<'a>>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Failure<'a> {
    #[serde(with = "StoredSeverity")]
    #[cfg_attr(test, schemars(with = "Severity"))]
    pub(crate) severity: Severity,
    /// A later release may know more causes.
    pub(crate) cause: Cow<'a, str>,
    #[serde(with = "StoredCertainty")]
    #[cfg_attr(test, schemars(with = "Certainty"))]
    pub(crate) certainty: Certainty,
    pub(crate) subject: Option<Cow<'a, str>>,
    pub(crate) detail: Option<Cow<'a, str>>,
    pub(crate) line: Option<u64>,
    pub(crate) text: Cow<'a, str>,
}

#[derive(Deserialize)]
pub(crate) struct Stored {
    #[serde(rename = "schema", deserialize_with = "known_format")]
    _format: (),
    pub(crate) findings: Vec<StoredFinding>,
    #[serde(default)]
    pub(crate) other_findings: Vec<StoredFinding>,
    pub(crate) logs: Option<Vec<Log<'static>>>,
    /// Only `triage` writes these. They are made again from `logs`.
    pub(crate) groups: Option<IgnoredAny>,
    #[serde(default)]
    pub(crate) unreadable: Vec<Unreadable<'static>>,
}

fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match u32::deserialize(deserializer)? {
        FORMAT => Ok(()),
        other => {
            Err(Error::custom(format!("this buildwhy reads schema {FORMAT}, and it has schema {other}")))
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct StoredFinding {
    #[serde(with = "StoredSeverity")]
    severity: Severity,
    cause: String,
    #[serde(with = "StoredCertainty")]
    certainty: Certainty,
    subject: Option<String>,
    detail: Option<String>,
    summary: String,
    location: StoredLocation,
    #[serde(flatten)]
    prose: StoredProse,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredProse {
    rule: String,
    explanation: String,
    failed_command: Option<String>,
    evidence: Vec<StoredEvidence>,
    knock_on: Vec<StoredLocation>,
    fixes: Vec<StoredFix>,
    wont_help: Vec<String>,
    excerpt: Vec<StoredLocation>,
}

#[derive(Deserialize)]
struct StoredLocation {
    file: String,
    line: Option<u64>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct StoredEvidence {
    note: String,
}

#[derive(Deserialize)]
struct StoredFix {
    #[serde(with = "StoredFixKind")]
    kind: FixKind,
    summary: String,
    command: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Severity", rename_all = "lowercase")]
enum StoredSeverity {
    Error,
    Warning,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Certainty", rename_all = "lowercase")]
enum StoredCertainty {
    Verified,
    Likely,
    Possible,
}

#[derive(Deserialize)]
#[serde(remote = "FixKind", rename_all = "lowercase")]
enum StoredFixKind {
    Install,
    Environment,
    Flag,
    Version,
    Edit,
    #[serde(other)]
    Other,
}

/// A stored cause and detail. A cause that this release does not know moves into the detail, so
/// that its failures stay apart from others.
pub(crate) fn known_cause(name: &str, detail: Option<String>) -> (Cause, Option<String>) {
    match (name.parse(), detail) {
        (Ok(cause), detail) => (cause, detail),
        (Err(_), Some(detail)) => (Cause::Unknown, Some(format!("{name}: {detail}"))),
        (Err(_), None) => (Cause::Unknown, Some(name.to_owned())),
    }
}

impl From<StoredFinding> for finding::Finding {
    fn from(stored: StoredFinding) -> Self {
        let location = |StoredLocation { file, line, text }| finding::Location {
            file,
            line,
            text: text.unwrap_or_default(),
        };
        let fix = |StoredFix { kind, summary, command }| finding::Fix { kind, summary, command };
        let (cause, detail) = known_cause(&stored.cause, stored.detail);
        let prose = stored.prose;
        Self {
            severity: stored.severity,
            cause,
            rule: prose.rule,
            certainty: stored.certainty,
            subject: stored.subject,
            detail,
            summary: stored.summary,
            explanation: prose.explanation,
            location: location(stored.location),
            evidence: prose.evidence.into_iter().map(|evidence| evidence.note).collect(),
            knock_on: prose.knock_on.into_iter().map(location).collect(),
            fixes: prose.fixes.into_iter().map(fix).collect(),
            wont_help: prose.wont_help,
            command: prose.failed_command,
            excerpt: prose.excerpt.into_iter().map(location).collect(),
            leads: finding::Leads::default(),
        }
    }
}

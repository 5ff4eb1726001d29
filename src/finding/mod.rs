//! What every command produces: findings, gathered in a [`Report`].

mod binary;
mod builder;
mod cause;
mod signature;

use serde::{Deserialize, Serialize};

pub(crate) use binary::{CheckedFile, Library};
pub(crate) use cause::Cause;
pub(crate) use signature::{shape, signature};

/// Our judgement, not the tool's: a warning that dooms the result is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, strum::Display, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Certainty {
    /// Tested against files or the machine, which a rule cannot claim.
    #[serde(skip_deserializing)]
    Verified,
    /// The log settles it.
    #[default]
    Likely,
    /// The best guess.
    Possible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum FixKind {
    Install,
    Environment,
    Flag,
    Version,
    Edit,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub(crate) kind: FixKind,
    pub(crate) summary: String,
    /// Safe to paste: whatever came from the log is quoted.
    pub(crate) command: Option<String>,
}

/// A line of a log, without its wrappers' prefixes, or a binary, which has no line and no text.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) file: String,
    pub(crate) line: Option<u64>,
    pub(crate) text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    pub(crate) cause: Cause,
    pub(crate) rule: String,
    pub(crate) certainty: Certainty,
    pub(crate) subject: Option<String>,
    pub(crate) detail: Option<String>,
    pub(crate) summary: String,
    pub(crate) explanation: String,
    pub(crate) location: Location,
    pub(crate) evidence: Vec<String>,
    pub(crate) knock_on: Vec<Location>,
    /// Best first.
    pub(crate) fixes: Vec<Fix>,
    pub(crate) wont_help: Vec<String>,
    /// The command that failed, where the log shows it.
    pub(crate) command: Option<String>,
    /// The lines around `location`, that line included.
    pub(crate) excerpt: Vec<Location>,
    pub(crate) leads: Leads,
}

/// What a log or a probe says of a finding that can be followed up on the machine. It is in no report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leads {
    /// The source, header or input that the message is about.
    pub(crate) file: Option<String>,
    /// The code or binary that asked for the subject.
    pub(crate) user: Option<String>,
    /// The versions that are needed and found.
    pub(crate) need: Option<String>,
    pub(crate) have: Option<String>,
    /// What is missing, as keys of the package tables such as `pc:zlib`.
    pub(crate) wanted: Vec<String>,
    /// The flag without which a probe succeeds.
    pub(crate) flag: Option<String>,
}

impl Finding {
    pub(crate) fn signature(&self) -> String {
        signature::signature(self.cause, self.subject.as_deref(), self.detail.as_deref())
    }
}

/// What one log shows apart from its findings.
#[derive(Debug)]
pub(crate) struct LogSummary {
    pub(crate) file: String,
    pub(crate) lines: u64,
    /// The platform and the tools' versions, as name and value.
    pub(crate) versions: Vec<(String, String)>,
    /// What could not be read, or was left out.
    pub(crate) notes: Vec<String>,
    /// The input broke off, so the findings rest on a part of it.
    pub(crate) incomplete: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Errors before warnings, the root cause first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) logs: Vec<LogSummary>,
    /// `None` unless binaries were checked.
    pub(crate) files: Option<Vec<CheckedFile>>,
}

impl Report {
    pub(crate) fn add(&mut self, other: Report) {
        self.findings.extend(other.findings);
        self.findings.sort_by_key(|finding| finding.severity);
        self.logs.extend(other.logs);
        if let Some(files) = other.files {
            self.files.get_or_insert_default().extend(files);
        }
    }

    pub(crate) fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
    }
}

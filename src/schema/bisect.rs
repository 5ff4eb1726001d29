//! The keys that `bisect` adds to a report, and its state file.

use serde::{Deserialize, Serialize};

use crate::finding::Cause;

pub(crate) const STATE_FORMAT: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Bisection<'a> {
    pub(crate) newest_good: Option<&'a str>,
    pub(crate) boundaries: Vec<Boundary<'a>>,
    pub(crate) recoveries: Vec<Boundary<'a>>,
    pub(crate) trials: Vec<Trial<'a>>,
    pub(crate) untried: Vec<&'a str>,
    pub(crate) versions: &'a [String],
    pub(crate) state: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Boundary<'a> {
    pub(crate) good: &'a str,
    pub(crate) bad: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Trial<'a> {
    pub(crate) version: &'a str,
    pub(crate) outcome: String,
    pub(crate) reason: Option<&'a str>,
    pub(crate) cached: Option<&'a str>,
    pub(crate) log: String,
}

/// What every format of the state file has.
#[derive(Deserialize)]
pub(crate) struct Versioned {
    pub(crate) format: u32,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Stored {
    pub(crate) format: u32,
    pub(crate) command: Vec<String>,
    pub(crate) all: bool,
    pub(crate) finished: bool,
    pub(crate) trials: Vec<Record>,
}

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Record {
    pub(crate) version: String,
    pub(crate) status: Status,
    /// The root cause first.
    pub(crate) failures: Vec<Failure>,
    pub(crate) reason: Option<String>,
    pub(crate) cached: Option<String>,
    /// A name in the folder of logs.
    pub(crate) log: String,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Succeeded,
    Failed,
    /// It says nothing of the version: it was not run, ran out of time, or could not download.
    #[default]
    Void,
}

/// What a signature is made from, since signatures compare only within one release.
#[derive(Deserialize, Serialize)]
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    pub(crate) subject: Option<String>,
    pub(crate) detail: Option<String>,
}

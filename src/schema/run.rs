//! What `run` adds to the JSON report, and the record that it stores beside each log.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Fields may be added, with defaults. Any other change needs a new number and a migration.
pub(crate) const RECORD_FORMAT: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Keys<'a> {
    pub(crate) run: Run<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Run<'a> {
    pub(crate) command: &'a [String],
    pub(crate) status: i32,
    pub(crate) log: &'a str,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) format: u32,
    pub(crate) command: Vec<String>,
    pub(crate) status: i32,
    /// In nanoseconds since 1970.
    pub(crate) started: u64,
    pub(crate) folders: Vec<String>,
    pub(crate) programs: BTreeSet<String>,
    pub(crate) commands: Vec<Command>,
    pub(crate) logs: Vec<PathBuf>,
    pub(crate) oom_kills: Option<u64>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) file_limit: Option<u64>,
    /// The libraries that this run and those before it made in the folder.
    pub(crate) libraries: BTreeSet<String>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Command {
    pub(crate) words: Vec<String>,
    pub(crate) folder: Option<String>,
}

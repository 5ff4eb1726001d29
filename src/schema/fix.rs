//! What `fix` adds to the JSON report.

use serde::Serialize;

use crate::finding::{Cause, Severity};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Fix<'a> {
    pub(crate) plan: Vec<Repair<'a>>,
    pub(crate) remaining: Vec<Remaining<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Repair<'a> {
    pub(crate) path: &'a str,
    pub(crate) cures: &'a [String],
    pub(crate) edits: Vec<Edit<'a>>,
    pub(crate) notes: &'a [String],
    pub(crate) applied: bool,
    pub(crate) backup: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Edit<'a> {
    pub(crate) kind: &'a str,
    pub(crate) summary: &'a str,
    pub(crate) command: Option<&'a str>,
    pub(crate) link_flag: Option<&'a str>,
    pub(crate) lasting_cure: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Remaining<'a> {
    pub(crate) severity: Severity,
    pub(crate) cause: Cause,
    pub(crate) subject: Option<&'a str>,
    pub(crate) path: &'a str,
    pub(crate) summary: &'a str,
    pub(crate) reason: Option<&'a str>,
}

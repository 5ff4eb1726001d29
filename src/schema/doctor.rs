//! The keys that `doctor` adds to the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Doctor<'a> {
    /// False under `--root`, where nothing is run.
    pub(crate) probed: bool,
    pub(crate) facts: BTreeMap<&'a str, Fact<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Fact<'a> {
    pub(crate) topic: String,
    pub(crate) status: &'a str,
    pub(crate) summary: &'a str,
    #[serde(flatten)]
    pub(crate) details: BTreeMap<&'a str, &'a str>,
}

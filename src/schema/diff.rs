//! The keys that `diff` adds to a report.

use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Comparison<'a> {
    pub(crate) differences: Vec<Difference<'a>>,
    pub(crate) notes: &'a [String],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Difference<'a> {
    pub(crate) kind: String,
    pub(crate) name: &'a str,
    pub(crate) good: Option<&'a str>,
    pub(crate) bad: Option<&'a str>,
    pub(crate) good_line: Option<u64>,
    pub(crate) bad_line: Option<u64>,
    pub(crate) confirmed: bool,
    pub(crate) bearing: Option<&'a str>,
}

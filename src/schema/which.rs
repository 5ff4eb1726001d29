//! The keys that `which` adds to the JSON report.

use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Which<'a> {
    pub(crate) name: &'a str,
    #[serde(flatten)]
    pub(crate) program: Program<'a>,
    pub(crate) shadowed: Vec<Program<'a>>,
    pub(crate) driver: Option<Driver<'a>>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Program<'a> {
    pub(crate) chain: Vec<Step<'a>>,
    /// Null unless the chain reaches a program.
    pub(crate) real_path: Option<&'a str>,
    pub(crate) program_version: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Step<'a> {
    pub(crate) path: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) note: Option<&'a str>,
}

/// An empty chain means that the compiler does the work itself.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Driver<'a> {
    pub(crate) compiler: &'a str,
    pub(crate) same: bool,
    #[serde(flatten)]
    pub(crate) program: Program<'a>,
}

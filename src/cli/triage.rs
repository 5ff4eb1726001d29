//! `buildwhy triage`.

use clap::Args;

use super::{Common, Status};
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Triage {}

impl Triage {
    pub(super) fn run(self, _common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        Err("`triage` is not built yet".into())
    }
}

//! `buildwhy diff`.

use clap::Args;

use super::{Common, Status};
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Diff {}

impl Diff {
    pub(super) fn run(self, _common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        Err("`diff` is not built yet".into())
    }
}

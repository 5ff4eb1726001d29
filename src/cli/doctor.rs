//! `buildwhy doctor`.

use clap::Args;

use super::{Common, Status};
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Doctor {}

impl Doctor {
    pub(super) fn run(self, _common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        Err("`doctor` is not built yet".into())
    }
}

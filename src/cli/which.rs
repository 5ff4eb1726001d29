//! `buildwhy which`.

use clap::Args;

use super::{Common, Status};
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Which {}

impl Which {
    pub(super) fn run(self, _common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        Err("`which` is not built yet".into())
    }
}

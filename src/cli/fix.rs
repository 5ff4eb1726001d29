//! `buildwhy fix`.

use clap::Args;

use super::{Common, Status};
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Fix {}

impl Fix {
    pub(super) fn run(self, _common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        Err("`fix` is not built yet".into())
    }
}

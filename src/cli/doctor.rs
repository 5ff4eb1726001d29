//! `buildwhy doctor`.

use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use strum::VariantArray;

use super::system::{System, deliver};
use super::{Common, Status};
use crate::report::doctor as report;
use crate::rules::RuleSet;
use crate::toolchain::doctor::{Topic, examine};

#[derive(Args)]
pub(super) struct Doctor {
    #[command(flatten)]
    system: System,
}

impl Doctor {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        let site = self.system.site()?;
        let progress = ProgressBar::new_spinner().with_message("building tiny programs");
        progress.enable_steady_tick(Duration::from_millis(100));
        let examination = examine(&site, rules, Topic::VARIANTS);
        progress.finish_and_clear();
        deliver(common, &examination, [report::text, report::json, report::markdown], &examination.report)
    }
}

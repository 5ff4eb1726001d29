//! `buildwhy which`.

use clap::Args;

use super::system::{System, deliver};
use super::{Common, Status};
use crate::report::which as report;
use crate::toolchain::which::answer;

#[derive(Args)]
pub(super) struct Which {
    /// A name on PATH, or a path
    #[arg(value_name = "PROGRAM", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    program: String,
    #[command(flatten)]
    system: System,
}

impl Which {
    pub(super) fn run(self, common: &Common) -> Result<Status, String> {
        let answer = answer(&self.system.site()?, &self.program);
        deliver(common, &answer, [report::text, report::json, report::markdown], &answer.report)
    }
}

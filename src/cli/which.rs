//! `buildwhy which`.

use clap::Args;

use super::doctor::System;
use super::{Common, Format, Status, output};
use crate::process::is_interrupted;
use crate::report::which as report;
use crate::rules::RuleSet;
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
    pub(super) fn run(self, common: &Common, _rules: &RuleSet) -> Result<Status, String> {
        let answer = answer(&self.system.site()?, &self.program);
        if is_interrupted() {
            return Ok(Status::Unable);
        }
        let render = match common.format {
            Format::Json => report::json,
            Format::Markdown => report::markdown,
            _ => report::text,
        };
        output::write(common, &render(&answer))?;
        Ok(Status::of(&answer.report))
    }
}

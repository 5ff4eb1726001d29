//! `buildwhy run`.

use std::ffi::OsString;

use clap::Args;

use super::accept::Gate;
use super::{Common, Format, Status, complain, output, slips};
use crate::build::{Build, NOT_FOUND, Outcome};
use crate::process;
use crate::report;
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Run {
    /// Keep the build's output in the log, and print only the report
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    gate: Gate,
    /// The build, such as `make -j4` or `pip install .`
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        if let Some(slip) = slips::in_build(&self.command) {
            complain(&slip);
            return Ok(Status::Passed(NOT_FOUND));
        }
        output::probe(common)?;
        let accept = self.gate.open()?;
        let build = Build::run(&self.command, !self.quiet)?;
        build.problem.iter().for_each(|problem| complain(problem));
        if let Some(signal) = build.interruption {
            complain(&format!("interrupted; the log so far is in {}", build.log()));
            process::end_by(signal);
            return Ok(Status::Passed(build.status()));
        }
        let reported = build.examine(rules).and_then(|mut outcome| {
            if build.status() == 0 {
                accept(&mut outcome.report)?;
            }
            let gap =
                if self.quiet || !outcome.report.has_error() || common.output.is_some() { "" } else { "\n" };
            output::write_beside(
                common,
                &format!("{gap}{}", render(common, &outcome, common.output.is_some())),
            )?;
            Ok(Status::of(&outcome.report))
        });
        match build.status() {
            0 => reported,
            status => {
                reported.err().iter().for_each(|reason| complain(reason));
                Ok(Status::Passed(status))
            }
        }
    }
}

pub(super) fn render(common: &Common, outcome: &Outcome, in_full: bool) -> String {
    output::render(common, &outcome.report, || match common.format {
        Format::Json => report::run::json(outcome),
        Format::Markdown => report::markdown(&outcome.report),
        _ => report::run::text(outcome, in_full),
    })
}

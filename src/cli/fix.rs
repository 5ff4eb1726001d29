//! `buildwhy fix`.

use clap::Args;

use super::check::{Subjects, conclude};
use super::{Common, Format, Status};
use crate::repair::{self, Leave};
use crate::report;

#[derive(Args)]
pub(super) struct Fix {
    #[command(flatten)]
    subjects: Subjects,
    /// Make the edits, keeping a backup of each file; without this, only the plan is shown
    #[arg(long)]
    apply: bool,
    /// Allow edits to Mach-O files that are signed with a certificate, and sign them ad hoc instead
    #[arg(long)]
    break_signature: bool,
}

impl Fix {
    pub(super) fn run(self, common: &Common) -> Result<Status, String> {
        let leave = Leave { to_write: self.apply, to_break_signatures: self.break_signature };
        let outcome = self
            .subjects
            .submit(common, |paths, options, progress| repair::fix(paths, options, &leave, progress))?;
        let text = match common.format {
            Format::Json => report::fix::json(&outcome),
            Format::Markdown => report::fix::markdown(&outcome),
            _ => report::fix::text(&outcome, self.apply),
        };
        conclude(common, &outcome.report, &outcome.problems, &text)
    }
}

//! `buildwhy diff`.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use clap::Args;

use super::{Common, Format, Status, complain, output};
use crate::compare::diff::{Build, compare};
use crate::diagnose::Explainer;
use crate::input;
use crate::report::diff as report;
use crate::rules::RuleSet;

#[derive(Args)]
pub(super) struct Diff {
    /// The log of the build that worked, plain or compressed; `-` is standard input
    good: PathBuf,
    /// The log of the build that did not
    bad: PathBuf,
}

impl Diff {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        let logs = [self.good, self.bad];
        if logs.iter().all(|log| input::is_stdin(log)) {
            return Err("only one of the logs can be standard input".into());
        }
        output::spare(common, &logs)?;

        let explainer = &Explainer::new(rules);
        let read = |path: &PathBuf| {
            let name = input::name(path);
            let build = if input::is_stdin(path) {
                Build::read(explainer, &name, io::stdin())
            } else {
                File::open(path).and_then(|file| Build::read(explainer, &name, file))
            };
            build.map_err(|error| format!("cannot read {name}: {error}"))
        };
        let (good, bad) = rayon::join(|| read(&logs[0]), || read(&logs[1]));
        let comparison = compare(good?, bad?);

        let render = match common.format {
            Format::Json => report::json,
            Format::Markdown => report::markdown,
            _ => report::text,
        };
        output::write(common, &render(&comparison))?;
        let Some(log) = comparison.report.logs.iter().find(|log| log.incomplete) else {
            return Ok(Status::Sound);
        };
        complain(&format!(
            "{} is cut off or damaged; the report covers the part that could be read",
            log.file
        ));
        Ok(Status::Unable)
    }
}

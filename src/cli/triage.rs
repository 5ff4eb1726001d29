//! `buildwhy triage`.

use std::path::PathBuf;

use clap::Args;

use super::{Common, Format, Status, complain, output};
use crate::compare::triage::{self, Options};
use crate::diagnose::Explainer;
use crate::report::triage as report;
use crate::rules::RuleSet;
use crate::text::listing;

#[derive(Args)]
pub(super) struct Triage {
    /// Logs, folders and archives of logs, or stored JSON reports; `-` reads standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// An earlier run's report or logs, to show what is new, cured or unchanged; repeatable
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
    /// Count all the logs in one folder as one build
    #[arg(long)]
    by_folder: bool,
    /// How many groups get an example and a remedy in text and Markdown; the others get a line each
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
}

impl Triage {
    pub(super) fn run(self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        output::spare(common, &self.paths)?;
        let explainer = Explainer::new(rules);
        let read = |paths: &[PathBuf], excluded| {
            let options = Options { by_folder: self.by_folder, excluded };
            output::with_progress("reading", |progress| triage::triage(paths, &options, &explainer, progress))
        };

        let baseline = (!self.baseline.is_empty()).then(|| read(&self.baseline, Vec::new()));
        let mut is_whole = true;
        if let Some(baseline) = &baseline {
            is_whole = vet(baseline, "the baseline")?;
            if let Some(files) = listing(baseline.unreadable.iter().map(|entry| &entry.file)) {
                complain(&format!("the baseline lacks {files}, which could not be read"));
            }
        }
        let aside = self.baseline.iter().filter(|path| !self.paths.contains(path)).chain(&common.output);
        let mut found = read(&self.paths, aside.map(PathBuf::as_path).collect());
        is_whole &= vet(&found, "the paths given")?;
        if let Some(baseline) = baseline {
            found.compare_with(baseline);
        }

        let text = match common.format {
            Format::Json => report::json(&found),
            Format::Markdown => report::markdown(&found, self.top),
            Format::Html => report::html(&found),
            _ => report::text(&found, self.top),
        };
        output::write(common, &text)?;
        Ok(if is_whole { Status::Sound } else { Status::Unable })
    }
}

/// Refuses a result without any log, and says whether everything was within the limits.
fn vet(found: &triage::Triage, source: &str) -> Result<bool, String> {
    let grave = found.unreadable.iter().filter(|entry| entry.is_over_limit || found.logs.is_empty());
    let complaints =
        grave.map(|entry| complain(&format!("cannot read {}: {}", entry.file, entry.reason))).count();
    if found.logs.is_empty() { Err(format!("no log could be read in {source}")) } else { Ok(complaints == 0) }
}

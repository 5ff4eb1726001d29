//! Works out the edits after which a binary loads, and makes them.
//!
//! Every edit is made in memory and judged by the same simulation as `check`. Only `store` writes,
//! and only bytes that have been judged so.

pub(crate) mod edit;
mod plan;
mod propose;
mod recipe;
mod store;
mod wheel;

use std::collections::BTreeMap;
use std::path::PathBuf;

use indicatif::ProgressBar;

pub(crate) use recipe::Step;

use crate::finding::{Finding, Report};
use crate::package::{self, Options, Problem};
use plan::{Changes, Planner};

pub(crate) struct Leave {
    pub(crate) to_write: bool,
    pub(crate) to_break_signatures: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// The findings are those of the files as they are on disk, and the verdicts those after the plan.
    pub(crate) report: Report,
    pub(crate) repairs: Vec<Repair>,
    /// The findings that the plan leaves, each with the reason if it is not just a harmless warning.
    pub(crate) remaining: Vec<(Finding, Option<String>)>,
    pub(crate) problems: Vec<Problem>,
}

/// The plan for one binary.
pub(crate) struct Repair {
    pub(crate) path: String,
    /// The summaries of the findings that it ends.
    pub(crate) cures: Vec<String>,
    pub(crate) steps: Vec<Step>,
    pub(crate) notes: Vec<String>,
    /// Where the original of the file, or of its wheel, is kept. `None` unless it has been replaced.
    pub(crate) backup: Option<String>,
}

pub(crate) fn fix(
    paths: &[PathBuf],
    options: &Options,
    leave: &Leave,
    progress: &ProgressBar,
) -> Result<Outcome, Problem> {
    let mut outcome = Outcome::default();
    outcome.report.files = Some(Vec::new());
    // By the file that is replaced: a binary, or the wheel that holds several.
    let mut files: BTreeMap<PathBuf, Changes> = BTreeMap::new();
    let mut on_disk = Changes::new();
    outcome.problems = package::visit(paths, options, progress, &mut |package| {
        let wheel = package.wheel().and_then(|wheel| wheel.canonicalize().ok());
        let earlier = if package.is_archive() { Changes::new() } else { on_disk.clone() };
        let is_archive = package.is_archive();
        let plan = Planner::new(package, leave.to_break_signatures).plan(earlier);
        outcome.report.add(plan.report);
        outcome.remaining.extend(plan.remaining);
        match wheel {
            Some(wheel) if !plan.changes.is_empty() => drop(files.insert(wheel, plan.changes)),
            _ if is_archive => {}
            _ => on_disk = plan.changes,
        }
        plan.problems
    })?;
    files.extend(on_disk.into_iter().map(|(file, change)| (file.clone(), Changes::from([(file, change)]))));
    outcome.remaining.sort_by_key(|(finding, _)| finding.severity);

    let mut backups = BTreeMap::new();
    if leave.to_write && !files.is_empty() {
        outcome.problems.extend(store::replace_all(&files, leave.to_break_signatures, &mut backups).err());
        outcome.report = Report { files: Some(Vec::new()), ..Report::default() };
        package::visit(paths, options, progress, &mut |package| {
            outcome.report.add(package.diagnose().report);
            Vec::new()
        })?;
    }
    for (file, changes) in &files {
        outcome.repairs.extend(changes.values().map(|change| recipe::repair(change, backups.get(file))));
    }
    Ok(outcome)
}

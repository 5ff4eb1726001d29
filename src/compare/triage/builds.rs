//! Tells which logs are of one build, and which of them speaks for it.
//!
//! Only names decide what belongs together, so stored shards give the same builds as the logs do.
//!
//! ```text
//! results/build.log  root.log  state.log …      mock, Koji and Copr
//! run.zip/0_test.txt                            a whole job of GitHub Actions or Azure Pipelines
//! run.zip/test/1_Set up job.txt  2_Build.txt    its steps
//! ```

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Record;
use crate::finding::Cause;

/// The logs that tools leave in a build's folder, those that tell most of its failure first.
const STOCK_NAMES: &[&str] = &[
    "build.log",
    "root.log",
    "builder-live.log",
    "mock_output.log",
    "checkout.log",
    "backend.log",
    "state.log",
    "hw_info.log",
    "installed_pkgs.log",
    "available_pkgs.log",
    "dnf.log",
    "dnf5.log",
    "dnf.librepo.log",
    "dnf.rpm.log",
    "config.log",
    "meson-log.txt",
    "mkmf.log",
    "CMakeError.log",
    "CMakeOutput.log",
    "CMakeConfigureLog.yaml",
];

/// What GitHub writes among a job's steps about its wait for a runner.
const RUNNER_LOG: &str = "system.txt";

/// A file's name without the extension of its compression.
pub(super) fn uncompressed(name: &str) -> &str {
    [".gz", ".xz", ".bz2", ".zst"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

pub(super) fn is_stock_name(name: &str) -> bool {
    STOCK_NAMES.contains(&uncompressed(name))
}

/// How much a log of this name tells of its build; 0 is most.
pub(super) fn standing(path: &str) -> u8 {
    let name = split(path).1;
    STOCK_NAMES.iter().position(|stock| *stock == name).unwrap_or(0) as u8
}

/// The folder with its last separator, and the name without compression.
fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at(memchr::memrchr2(b'/', b'\\', path.as_bytes()).map_or(0, |at| at + 1));
    (folder, uncompressed(name))
}

/// The number and the title of `3_Build.txt`.
fn numbered(name: &str) -> Option<(i64, &str)> {
    let (digits, title) = name.strip_suffix(".txt")?.split_once('_')?;
    Some((digits.parse().ok().filter(|number: &i64| number.to_string() == digits)?, title))
}

/// The folder in which a job's log and the folder of its steps lie, and the job's name.
type Job<'a> = (&'a str, &'a str);

#[derive(PartialEq, Eq, Hash)]
enum Build<'a> {
    Alone(usize),
    Folder(&'a str),
    Job(Job<'a>),
}

/// The job whose steps a folder would hold.
fn job_of(folder: &str) -> Job<'_> {
    split(folder.trim_end_matches(['/', '\\']))
}

/// The jobs that have a folder of steps, as against folders of whole jobs or of logs that are merely numbered.
fn jobs_with_steps(logs: &[Rc<Record>]) -> HashSet<Job<'_>> {
    let names = || logs.iter().map(|log| split(&log.file));
    let all = || names().filter_map(|(folder, name)| Some((folder, numbered(name)?)));
    let titles: HashSet<Job> = all().map(|(folder, (_, title))| (folder, title)).collect();
    let parts = names().filter(|(_, name)| *name == RUNNER_LOG || numbered(name).is_some());
    let mut jobs: HashSet<Job> =
        parts.map(|(folder, _)| job_of(folder)).filter(|job| titles.contains(job)).collect();

    // Jobs are numbered from 0, and steps from 1.
    let first_jobs = all().filter(|(_, (number, _))| *number <= 0).map(|(folder, _)| folder);
    let hold_jobs: HashSet<&str> = first_jobs.chain(jobs.iter().map(|(folder, _)| *folder)).collect();
    let is_step = |folder: &str, title: &str| {
        matches!(title, "Set up job" | "Initialize job" | "Complete job" | "Finalize Job")
            || job_of(folder).0.ends_with(".zip/") && !hold_jobs.contains(folder)
    };
    jobs.extend(
        all().filter(|(folder, (_, title))| is_step(folder, title)).map(|(folder, _)| job_of(folder)),
    );
    jobs
}

/// One log for each build, in the order of `logs`.
pub(super) fn speakers(logs: &[Rc<Record>], by_folder: bool) -> Vec<&Rc<Record>> {
    let jobs = jobs_with_steps(logs);
    let mut best = HashMap::new();
    for (index, log) in logs.iter().enumerate() {
        let (folder, name) = split(&log.file);
        let number = numbered(name);
        let (build, is_part) = match number {
            _ if by_folder => (Build::Folder(folder), true),
            Some((_, title)) if jobs.contains(&(folder, title)) => (Build::Job((folder, title)), false),
            _ if (number.is_some() || name == RUNNER_LOG) && jobs.contains(&job_of(folder)) => {
                (Build::Job(job_of(folder)), true)
            }
            _ if STOCK_NAMES.contains(&name) => (Build::Folder(folder), true),
            _ => (Build::Alone(index), false),
        };
        // A whole job's log knows which errors were survived, so it speaks even if it has none.
        let error = log.error();
        let claim = (
            is_part,
            error.is_none(),
            !log.fails_job,
            standing(name),
            log.gist.is_none(),
            error.map(|gist| (gist.cause == Cause::Unknown, gist.certainty as u8)),
            number.map(|(number, _)| number),
            index,
        );
        best.entry(build).and_modify(|best| *best = claim.min(*best)).or_insert(claim);
    }
    let mut chosen: Vec<usize> = best.into_values().map(|(.., index)| index).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|index| &logs[index]).collect()
}

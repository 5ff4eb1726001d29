//! Groups many logs by the few causes behind them.
//!
//! [`files`] finds what to read, and [`gather`] reduces each log, or each log of a [`stored`] report, to
//! a [`Record`] in a [`pool`]. [`builds`] then picks the one log that speaks for each build.
//!
//! The result depends only on the set of records, never on their order. So it is the same on any
//! number of threads, and however the logs were split into shards.

mod builds;
mod files;
mod gather;
mod pool;
mod stored;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indicatif::ProgressBar;

use crate::diagnose::{Explainer, Gist};
use crate::finding::{Finding, Severity};
pub(crate) use crate::schema::triage::Totals;

pub(crate) struct Options<'a> {
    /// Every folder holds the logs of one build.
    pub(crate) by_folder: bool,
    /// Files that are no input, though they may lie in a folder that is.
    pub(crate) excluded: Vec<&'a Path>,
}

/// All that is kept of one log.
#[derive(Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) file: String,
    pub(crate) lines: u64,
    /// A CI service says here that the job failed.
    pub(crate) fails_job: bool,
    /// Its root cause, or else its first warning.
    pub(crate) gist: Option<Gist>,
}

impl Record {
    fn error(&self) -> Option<&Gist> {
        self.gist.as_ref().filter(|gist| gist.severity == Severity::Error)
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unreadable {
    pub(crate) file: String,
    pub(crate) reason: String,
    /// buildwhy gave up, rather than the file being faulty.
    pub(crate) is_over_limit: bool,
}

pub(crate) struct Group {
    pub(crate) signature: String,
    pub(crate) example: Finding,
    /// Another group's example has the same summary.
    pub(crate) has_namesake: bool,
    /// One for each build, by name.
    pub(crate) logs: Vec<Rc<Record>>,
    /// Its builds in the baseline, if there is one.
    pub(crate) before: Option<usize>,
}

pub(crate) struct Triage {
    pub(crate) totals: Totals,
    /// Largest first.
    pub(crate) groups: Vec<Group>,
    /// The baseline's groups that are gone, if there is a baseline.
    pub(crate) cured: Option<Vec<Group>>,
    /// The builds with a warning and no error.
    pub(crate) warned: Vec<Rc<Record>>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// Every log, whether or not it speaks for its build.
    pub(crate) logs: Vec<Rc<Record>>,
    /// The examples of failures that only logs which do not count have.
    pub(crate) other_examples: Vec<Finding>,
}

pub(crate) fn triage(
    paths: &[PathBuf],
    options: &Options,
    explainer: &Explainer,
    progress: &ProgressBar,
) -> Triage {
    let (logs, examples, unreadable) = gather::gather(paths, options, explainer, progress).settle();
    let logs: Vec<Rc<Record>> = logs.into_iter().map(Rc::new).collect();
    let speakers = builds::speakers(&logs, options.by_folder);

    let mut failed: BTreeMap<String, Vec<Rc<Record>>> = BTreeMap::new();
    let mut warned = Vec::new();
    for &log in &speakers {
        match log.error() {
            Some(gist) => failed.entry(gist.signature()).or_default().push(log.clone()),
            None => warned.extend(log.gist.is_some().then(|| log.clone())),
        }
    }
    let (mut groups, mut other_examples) = (Vec::new(), Vec::new());
    for (signature, example) in examples {
        match failed.remove(&signature) {
            Some(logs) => groups.push(Group { signature, example, has_namesake: false, logs, before: None }),
            None => other_examples.push(example),
        }
    }
    groups.sort_by(|a, b| a.example.summary.cmp(&b.example.summary));
    for alike in
        groups.chunk_by_mut(|a, b| a.example.summary == b.example.summary).filter(|alike| alike.len() > 1)
    {
        alike.iter_mut().for_each(|group| group.has_namesake = true);
    }
    groups.sort_by_cached_key(|Group { logs, example, .. }| {
        (Reverse(logs.len()), example.cause as u8, example.subject.clone())
    });

    let (builds, failed) = (speakers.len(), groups.iter().map(|group| group.logs.len()).sum());
    let totals = Totals {
        logs: logs.len(),
        builds,
        failed,
        warned: warned.len(),
        sound: builds - failed - warned.len(),
    };
    Triage { totals, groups, cured: None, warned, unreadable, logs, other_examples }
}

impl Triage {
    pub(crate) fn compare_with(&mut self, baseline: Self) {
        let mut places: HashMap<String, &mut Option<usize>> = HashMap::new();
        for group in &mut self.groups {
            group.before = Some(0);
            places.insert(group.signature.clone(), &mut group.before);
        }
        let mut cured = Vec::new();
        for group in baseline.groups {
            match places.remove(&group.signature) {
                Some(before) => *before = Some(group.logs.len()),
                None => cured.push(group),
            }
        }
        self.cured = Some(cured);
    }
}

impl Group {
    pub(crate) fn is_new(&self) -> bool {
        self.before == Some(0)
    }
}

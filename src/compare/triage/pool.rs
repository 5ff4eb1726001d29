//! Collects what the threads find, and puts it into an order that does not depend on them.
//!
//! A log is known by its name. Where reports disagree about a name, they speak of different logs,
//! and each gets its report's name in front.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Record, Unreadable, builds};
use crate::diagnose::Gist;
use crate::finding::{Finding, Location, Severity};
use crate::input::Limit;

/// The stored report that told of a log; `None` for a log that was read itself.
type Origin = Option<String>;

#[derive(Default)]
pub(super) struct Pool(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    records: Vec<(Record, Origin)>,
    /// The best so far for each signature.
    examples: BTreeMap<String, (Finding, Origin)>,
    unreadable: Vec<Unreadable>,
}

impl Pool {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, record: Record, origin: Option<&str>) {
        self.contents().records.push((record, origin.map(str::to_owned)));
    }

    pub(super) fn fail(&self, file: &str, error: &io::Error) {
        let is_over_limit = Limit::of(error).is_some();
        self.contents().unreadable.push(Unreadable {
            file: file.to_owned(),
            reason: error.to_string(),
            is_over_limit,
        });
    }

    /// Whether this failure would be a better example than any so far, and so is worth its words.
    pub(super) fn wants_example(&self, gist: &Gist, file: &str) -> bool {
        let signature = gist.signature();
        let rank = (gist.certainty as u8, builds::standing(file), file, &None);
        gist.severity == Severity::Error
            && self.contents().examples.get(&signature).is_none_or(|best| rank < self::rank(best))
    }

    pub(super) fn offer_example(&self, finding: Finding, origin: Option<&str>) {
        let (signature, offer) = (finding.signature(), (finding, origin.map(str::to_owned)));
        let examples = &mut self.contents().examples;
        if offer.0.severity == Severity::Error
            && examples.get(&signature).is_none_or(|best| rank(&offer) < rank(best))
        {
            examples.insert(signature, offer);
        }
    }

    /// The records by name, the examples by signature, and what could not be read.
    pub(super) fn settle(self) -> (Vec<Record>, BTreeMap<String, Finding>, Vec<Unreadable>) {
        let Contents { mut records, examples, mut unreadable } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        records.sort_by(|a, b| (&a.0.file, &a.1).cmp(&(&b.0.file, &b.1)));
        let namesakes = records.chunk_by(|a, b| a.0.file == b.0.file);
        let ambiguous: HashSet<String> =
            namesakes.filter(|logs| are_different(logs)).map(|logs| logs[0].0.file.clone()).collect();
        let qualify = |file: &mut String, origin: &Origin| {
            if let Some(origin) = origin.as_ref().filter(|_| ambiguous.contains(file)) {
                *file = format!("{origin}/{}", file.trim_start_matches('/'));
            }
        };

        records.iter_mut().for_each(|(record, origin)| qualify(&mut record.file, origin));
        let mut records: Vec<Record> = records.into_iter().map(|(record, _)| record).collect();
        let place =
            |record: &Record| (record.lines, record.gist.as_ref().map(|gist| (gist.line, gist.text.clone())));
        records.sort_by(|a, b| a.file.cmp(&b.file).then_with(|| place(a).cmp(&place(b))));
        records.dedup_by(|a, b| is_same(a, b));

        let examples = examples.into_iter().map(|(signature, (mut finding, origin))| {
            locations(&mut finding).for_each(|location| qualify(&mut location.file, &origin));
            (signature, finding)
        });
        unreadable.sort_unstable();
        unreadable.dedup_by(|a, b| a.file == b.file && a.reason == b.reason);
        (records, examples.collect(), unreadable)
    }
}

/// The lowest is the best example: a sure one, from the log that tells most of its build.
fn rank((finding, origin): &(Finding, Origin)) -> (u8, u8, &str, &Origin) {
    let file = finding.location.file.as_str();
    (finding.certainty as u8, builds::standing(file), file, origin)
}

fn is_same(a: &Record, b: &Record) -> bool {
    (&a.file, a.lines, &a.gist) == (&b.file, b.lines, &b.gist)
}

/// Any build may call its log `build.log`, so two reports on a log of that name speak of two builds.
fn are_different(namesakes: &[(Record, Origin)]) -> bool {
    let first = &namesakes[0].0;
    let reports = namesakes.iter().filter(|(_, origin)| origin.is_some()).count();
    reports > 1 && builds::is_stock_name(first.file.trim_start_matches("./"))
        || namesakes.iter().any(|(other, _)| !is_same(first, other))
}

pub(super) fn locations(finding: &mut Finding) -> impl Iterator<Item = &mut Location> {
    [&mut finding.location].into_iter().chain(&mut finding.knock_on).chain(&mut finding.excerpt)
}

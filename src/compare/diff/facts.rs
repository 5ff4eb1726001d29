//! The named values that a log shows, and how those of two logs differ.

use std::collections::{BTreeMap, BTreeSet};

use super::noise::Folders;
use super::{Difference, Kind, Side, Standing};
use crate::text::shorten;

/// Bytes of memory for the facts of each kind.
const BUDGET: usize = 4 << 20;
const OVERHEAD: usize = 200;
const MOST_VALUES: usize = 8;
const LONGEST_NAME: usize = 160;
const LONGEST_VALUE: usize = 4000;

/// How a log comes to show a fact, which decides what its absence means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Showing {
    /// By chance, as a version in a path. Its absence means nothing.
    Glimpsed,
    /// In the named list, which a tool prints in no fixed order and cuts short when it fails.
    Partial(&'static str),
    /// In the named list, which is whole once the log has gone past it.
    Listed(&'static str),
}

struct Fact {
    name: String,
    showing: Showing,
    values: Vec<Side>,
}

#[derive(Default)]
pub(super) struct Facts {
    facts: BTreeMap<(Kind, String), Fact>,
    lists: BTreeSet<Showing>,
    costs: BTreeMap<Kind, usize>,
}

impl Facts {
    pub(super) fn add(&mut self, kind: Kind, name: &str, value: &str, showing: Showing, line: u64) {
        self.expect(showing);
        let cost = self.costs.entry(kind).or_default();
        let name = shorten(name, LONGEST_NAME);
        let is_version = matches!(kind, Kind::Tool | Kind::Dependency);
        let key = (kind, if is_version { name.to_lowercase().replace('_', "-") } else { name.clone() });
        if *cost > BUDGET && !self.facts.contains_key(&key) {
            return;
        }
        let fact = self.facts.entry(key).or_insert(Fact { name, showing, values: Vec::new() });
        fact.showing = fact.showing.max(showing);
        let value = shorten(value, LONGEST_VALUE);
        let is_known = |known: &Side| known.value == value || is_version && refines(&known.value, &value);
        let room = if kind == Kind::Warning { 1 } else { MOST_VALUES };
        if fact.values.len() < room && *cost <= 2 * BUDGET && !fact.values.iter().any(is_known) {
            fact.values.retain(|known| !(is_version && refines(&value, &known.value)));
            *cost += OVERHEAD + 2 * fact.name.len() + value.len();
            fact.values.push(Side { value, line });
        }
    }

    /// Notes that the log would show the members of this list, even if there are none.
    pub(super) fn expect(&mut self, showing: Showing) {
        self.lists.insert(showing);
    }

    pub(super) fn overflowed(&self) -> bool {
        self.costs.values().any(|cost| *cost > BUDGET)
    }

    fn would_show(&self, kind: Kind, showing: Showing) -> bool {
        showing != Showing::Glimpsed
            && self.lists.contains(&showing)
            && self.costs.get(&kind).is_none_or(|cost| *cost <= BUDGET)
    }
}

/// Whether `exact` is `rough` in more detail, as 12.2.0 is 12.
fn refines(exact: &str, rough: &str) -> bool {
    exact.strip_prefix(rough).is_some_and(|rest| rest.starts_with(['.', '-', '+', '_', ' ']))
}

/// `reached` is a line of the good log that the bad build is known to have got to.
pub(super) fn compare(good: &Facts, bad: &Facts, reached: u64, folders: &Folders) -> Vec<Difference> {
    let shared = good
        .facts
        .iter()
        .filter(|(key, fact)| fact.showing != Showing::Glimpsed && bad.facts.contains_key(key));
    let reached = shared.filter_map(|(_, fact)| Some(fact.values.first()?.line)).fold(reached, u64::max);
    let standing = |is_sure| if is_sure { Standing::Confirmed } else { Standing::OneSided };

    let mut differences = Vec::new();
    for (key @ (kind, _), fact) in &bad.facts {
        let (sides, standing) = match good.facts.get(key) {
            Some(earlier) => match changed(*kind, &earlier.values, &fact.values, folders) {
                Some(change) => change,
                None => continue,
            },
            None if fact.showing == Showing::Glimpsed => continue,
            None => ([None, joined(&fact.values)], standing(good.would_show(*kind, fact.showing))),
        };
        differences.push(Difference::new(*kind, &fact.name, sides, standing, folders));
    }
    for ((kind, _), fact) in good.facts.iter().filter(|(key, _)| !bad.facts.contains_key(key)) {
        if let (Showing::Listed(_), Some(value)) = (fact.showing, joined(&fact.values)) {
            let is_sure = bad.would_show(*kind, fact.showing) && value.line <= reached;
            differences.push(Difference::new(
                *kind,
                &fact.name,
                [Some(value), None],
                standing(is_sure),
                folders,
            ));
        }
    }
    differences
}

/// A fact has changed if the bad log gives it a value that the good one does not.
fn changed(
    kind: Kind,
    good: &[Side],
    bad: &[Side],
    folders: &Folders,
) -> Option<([Option<Side>; 2], Standing)> {
    let differ = |good: &Side, bad: &Side| match kind {
        Kind::Warning => None,
        Kind::Tool | Kind::Dependency
            if refines(&good.value, &bad.value) || refines(&bad.value, &good.value) =>
        {
            None
        }
        _ => folders.differ(&good.value, &bad.value),
    };
    let novelty =
        |new: &Side| good.iter().map(|old| differ(old, new)).collect::<Option<Vec<_>>>()?.into_iter().max();
    let standing = bad.iter().filter_map(novelty).min().filter(|_| good.len() < MOST_VALUES)?;
    let gained: Vec<Side> = bad.iter().filter(|new| novelty(new).is_some()).cloned().collect();
    let lost: Vec<Side> =
        good.iter().filter(|old| bad.iter().all(|new| differ(old, new).is_some())).cloned().collect();
    // Error messages show paths, and so versions, that a sound build has no occasion to.
    let is_further_version = lost.is_empty() && matches!(kind, Kind::Tool | Kind::Dependency);
    let standing = if is_further_version { Standing::OneSided } else { standing };
    Some(([joined(&lost).or_else(|| joined(good)), joined(&gained)], standing))
}

fn joined(values: &[Side]) -> Option<Side> {
    let value = values.iter().map(|side| side.value.as_str()).collect::<Vec<_>>().join("; ");
    Some(Side { value, line: values.first()?.line })
}

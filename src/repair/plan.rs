//! Searches for edits by trying them: each is made in memory, and the package judged again.
//!
//! A cure is kept only if it ends a finding and adds none. What it uncovers, such as the next
//! missing library, counts as added unless that can be cured too. So a plan never makes a report
//! worse, and a plan for its own result is empty.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::edit::{self, Edit, Edited};
use super::propose::{self, Proposal};
use super::{store, wheel};
use crate::binary::Description;
use crate::finding::{Finding, Report, Severity};
use crate::loader::{Flaw, Object};
use crate::package::{Ailment, Diagnosis, Package, Problem};
use crate::text::base_name;

/// One cure may open the way for another that has failed.
const MOST_ROUNDS: usize = 8;
/// For one finding and all that its cure uncovers.
const MOST_TRIALS: usize = 200;
/// Each file of a plan up to this size is tested for whether later edits made its own needless.
const MOST_RECONSIDERED: usize = 16;

/// By the binary's path on the host, or what stands for that in a wheel.
pub(super) type Changes = BTreeMap<PathBuf, Rc<Change>>;

/// The edits to one binary.
pub(super) struct Change {
    /// As it is on disk.
    pub(super) original: Object,
    pub(super) shown: String,
    pub(super) is_own: bool,
    /// Its name in its wheel.
    pub(super) member: Option<String>,
    pub(super) edits: Vec<Edit>,
    pub(super) cures: Vec<String>,
    description: Description,
    /// Of the bytes that were judged.
    pub(super) digest: u64,
}

pub(super) struct Plan {
    pub(super) changes: Changes,
    /// The findings before the changes, and the verdicts after them.
    pub(super) report: Report,
    pub(super) remaining: Vec<(Finding, Option<String>)>,
    pub(super) problems: Vec<Problem>,
}

struct State {
    changes: Changes,
    diagnosis: Diagnosis,
}

/// Why a finding stays; `None` if what was tried made no difference to it.
type Obstacle = Option<String>;

/// What a fault is, whichever entry point meets it and however the finding words it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    rule: String,
    subject: String,
    arch: String,
}

impl Key {
    fn of(Ailment { finding, site }: &Ailment) -> Self {
        let is_library = site.as_ref().is_some_and(|site| matches!(site.flaw, Flaw::Library(_)));
        Self {
            rule: if is_library { String::new() } else { finding.rule.clone() },
            subject: finding.subject.clone().unwrap_or_default(),
            arch: site.as_ref().map(|site| site.object().image.arch.clone()).unwrap_or_default(),
        }
    }
}

fn identity(ailment: &Ailment) -> (String, Key) {
    (ailment.finding.location.file.clone(), Key::of(ailment))
}

impl State {
    fn find(&self, wanted: &(String, Key)) -> Option<&Ailment> {
        let mut there = self.diagnosis.ailments.iter().filter(|own| own.finding.location.file == wanted.0);
        there.find(|own| Key::of(own) == wanted.1)
    }

    /// What it has and `before` has not, as far as that spoils a cure for `target`: any error, and a
    /// warning too if `target` is only that or has merely turned into it.
    fn added(&self, before: &Self, target: &Ailment) -> Vec<&Ailment> {
        let known: HashSet<_> = before
            .diagnosis
            .ailments
            .iter()
            .map(|own| (Key::of(own), own.finding.severity == Severity::Error))
            .collect();
        let name = |ailment: &Ailment| base_name(&Key::of(ailment).subject).to_owned();
        let is_added = |own: &&Ailment| {
            let was = |is_error| known.contains(&(Key::of(own), is_error));
            match own.finding.severity {
                Severity::Error => !was(true),
                Severity::Warning => {
                    !was(true)
                        && !was(false)
                        && (target.finding.severity == Severity::Warning || name(own) == name(target))
                }
            }
        };
        self.diagnosis.ailments.iter().filter(is_added).collect()
    }
}

pub(super) struct Planner<'a> {
    package: Package<'a>,
    may_break_signatures: bool,
    trials_left: usize,
}

impl<'a> Planner<'a> {
    pub(super) fn new(package: Package<'a>, may_break_signatures: bool) -> Self {
        Self { package, may_break_signatures, trials_left: 0 }
    }

    /// `earlier` are the changes planned for other packages, which may share files with this one.
    pub(super) fn plan(mut self, earlier: Changes) -> Plan {
        let mut state = self.judge(Changes::new());
        let findings = state.diagnosis.report.findings.clone();
        if !earlier.is_empty() {
            state = self.judge(earlier.clone());
        }
        let mut reasons = BTreeMap::new();
        for _ in 0..MOST_ROUNDS {
            let mut has_changed = false;
            for wanted in state.diagnosis.ailments.iter().map(identity).collect::<Vec<_>>() {
                let Some(ailment) = state.find(&wanted) else { continue };
                self.trials_left = MOST_TRIALS;
                match self.cure(&state, ailment) {
                    Ok(next) => (state, has_changed) = (next, true),
                    Err(obstacle) => {
                        let is_error = ailment.finding.severity == Severity::Error;
                        let reason =
                            obstacle.or_else(|| is_error.then(|| propose::why_none(&self.package, ailment)));
                        reasons.insert(ailment.finding.summary.clone(), reason);
                    }
                }
            }
            if !has_changed {
                break;
            }
        }
        let State { changes, diagnosis: Diagnosis { report, problems, .. } } = self.prune(state, &earlier);
        let with_reason = |finding: Finding| {
            let reason = reasons.get(&finding.summary).cloned().flatten();
            (finding, reason)
        };
        let remaining = report.findings.into_iter().map(with_reason).collect();
        Plan { changes, report: Report { findings, ..report }, remaining, problems }
    }

    fn prune(&mut self, mut state: State, earlier: &Changes) -> State {
        let files: Vec<PathBuf> =
            state.changes.keys().filter(|file| !earlier.contains_key(*file)).cloned().collect();
        for file in files.iter().filter(|_| (2..=MOST_RECONSIDERED).contains(&files.len())) {
            let mut fewer = state.changes.clone();
            fewer.remove(file);
            let next = self.judge(fewer);
            let is_known = |own: &Ailment| {
                state.find(&identity(own)).is_some_and(|known| known.finding.severity == own.finding.severity)
            };
            if next.diagnosis.ailments.iter().all(is_known) {
                state = next;
            }
        }
        state
    }

    fn suppose(&mut self, changes: &Changes) {
        self.package
            .session
            .suppose(changes.iter().map(|(file, change)| (file.clone(), change.description.clone())));
    }

    fn judge(&mut self, changes: Changes) -> State {
        self.suppose(&changes);
        State { changes, diagnosis: self.package.diagnose() }
    }

    /// A state without `ailment` and with nothing added.
    fn cure(&mut self, state: &State, ailment: &Ailment) -> Result<State, Obstacle> {
        let site = ailment.site.as_ref().ok_or(None)?;
        self.suppose(&state.changes);
        let mut first_obstacle = None;
        for proposal in propose::proposals(&self.package, site, &state.changes) {
            match self
                .best_variant(state, ailment, &proposal)
                .and_then(|next| self.follow_up(state, ailment, next))
            {
                Ok(next) => return Ok(next),
                Err(obstacle) => first_obstacle = first_obstacle.or(obstacle),
            }
        }
        Err(first_obstacle)
    }

    /// Of those that end `ailment`, the first that uncovers least.
    fn best_variant(
        &mut self,
        state: &State,
        ailment: &Ailment,
        proposal: &Proposal,
    ) -> Result<State, Obstacle> {
        propose::permit(&self.package, &proposal.file)?;
        let (mut best, mut obstacle): (Option<(usize, State)>, Obstacle) = (None, None);
        for edits in &proposal.variants {
            match self.trial(state, ailment, &proposal.file, edits) {
                Ok(next) if next.find(&identity(ailment)).is_none() => match next.added(state, ailment).len()
                {
                    0 => return Ok(next),
                    added if best.as_ref().is_none_or(|(least, _)| added < *least) => {
                        best = Some((added, next))
                    }
                    _ => {}
                },
                Ok(_) => {}
                Err(refusal) => obstacle = obstacle.or(refusal),
            }
        }
        best.map(|(_, next)| next).ok_or(obstacle)
    }

    /// Cures what the edit that led from `before` to `state` has uncovered.
    fn follow_up(&mut self, before: &State, target: &Ailment, mut state: State) -> Result<State, Obstacle> {
        while let Some(&added) = state.added(before, target).first() {
            let uncovered = || format!("an edit would end this, but then {}", added.finding.summary);
            state = self.cure(&state, added).map_err(|obstacle| obstacle.unwrap_or_else(uncovered))?;
        }
        if state.find(&identity(target)).is_none() { Ok(state) } else { Err(None) }
    }

    fn trial(
        &mut self,
        state: &State,
        ailment: &Ailment,
        file: &Object,
        more: &[Edit],
    ) -> Result<State, Obstacle> {
        let machine = &self.package.session.machine;
        let (host, shown) = (machine.host_path(&file.real), machine.show(&file.real));
        let earlier = state.changes.get(&host);
        let mut edits = earlier.map(|change| change.edits.clone()).unwrap_or_default();
        if more.iter().all(|edit| edits.contains(edit)) {
            return Err(None);
        }
        self.trials_left = self.trials_left.checked_sub(1).ok_or(None)?;
        for edit in more {
            edits.retain(|own| {
                own != edit && !matches!((own, edit), (Edit::SetRunPath { .. }, Edit::SetRunPath { .. }))
            });
            edits.push(edit.clone());
        }

        let edit = |bytes: &[u8]| edit::apply(bytes, &edits, self.may_break_signatures);
        let edited = match self.package.wheel() {
            Some(wheel) => wheel::read(wheel, &file.real).map(|(member, bytes)| (Some(member), edit(&bytes))),
            None => machine.read(&file.real).map(|bytes| (None, edit(&bytes))),
        };
        let (member, edited) = edited.map_err(|error| format!("`{shown}` cannot be read: {error}"))?;
        let Edited { bytes, description } = edited.map_err(|refusal| format!("`{shown}` {}", refusal.0))?;

        let mut cures = earlier.map(|change| change.cures.clone()).unwrap_or_default();
        cures.extend(Some(ailment.finding.summary.clone()).filter(|summary| !cures.contains(summary)));
        let original = earlier.map_or(file, |change| &change.original).clone();
        let (is_own, digest) = (self.package.owns(&file.real), store::digest(&bytes));
        let mut changes = state.changes.clone();
        changes.insert(
            host,
            Rc::new(Change { original, shown, is_own, member, edits, cures, description, digest }),
        );
        let mut next = self.judge(changes);
        // What can no longer be judged has no findings either.
        let problems = &mut next.diagnosis.problems;
        if problems.len() > state.diagnosis.problems.len() { Err(problems.pop()) } else { Ok(next) }
    }
}

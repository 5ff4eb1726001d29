//! `bisect`: finds the versions at which a command starts to fail.
//!
//! The [`state`] holds only what each [`trial`] did. Whether that is good, bad or skipped, and what
//! the [`plan`] tries next, are worked out from it afresh, so a resumed search goes the same way as
//! one that was never interrupted.

mod conda;
mod plan;
mod script;
mod state;
mod trial;
mod versions;

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use plan::Outcome;
pub(crate) use versions::{Candidates, Order, Source};

use crate::diagnose::Explainer;
use crate::finding::Report;
use crate::rules::RuleSet;
use crate::schema::bisect::{Record, Status};
use state::State;

pub(crate) struct Search {
    pub(crate) command: Vec<String>,
    /// Oldest first.
    pub(crate) versions: Vec<String>,
    pub(crate) all: bool,
    pub(crate) fresh: bool,
    pub(crate) limit: Duration,
    pub(crate) state: Option<PathBuf>,
}

pub(crate) enum Progress<'a> {
    Resumed { trials: usize },
    Trying { version: &'a str, number: usize },
    Tried(&'a Trial),
}

pub(crate) struct Trial {
    pub(crate) version: String,
    pub(crate) outcome: Outcome,
    /// Why it failed, or was not run.
    pub(crate) reason: Option<String>,
    /// A line which shows that an earlier build was reused.
    pub(crate) cached: Option<String>,
    pub(crate) log: PathBuf,
    /// The log is empty, or gone.
    pub(crate) is_silent: bool,
}

/// Two versions with different outcomes, and no verdict on any between them.
pub(crate) struct Boundary {
    pub(crate) good: String,
    pub(crate) bad: String,
    pub(crate) between: Vec<String>,
}

pub(crate) struct Bisection {
    /// Oldest first.
    pub(crate) versions: Vec<String>,
    /// In the order in which they ran.
    pub(crate) trials: Vec<Trial>,
    pub(crate) newest_good: Option<String>,
    /// Where the failure comes, oldest first.
    pub(crate) boundaries: Vec<Boundary>,
    /// Where it goes again.
    pub(crate) recoveries: Vec<Boundary>,
    /// The failure, as the newest bad version shows it.
    pub(crate) report: Report,
    pub(crate) state: PathBuf,
    /// How many trials were taken over from an earlier run.
    pub(crate) resumed: usize,
}

impl Bisection {
    pub(crate) fn trial(&self, version: &str) -> Option<&Trial> {
        self.trials.iter().find(|trial| trial.version == version)
    }

    pub(crate) fn untried(&self) -> impl Iterator<Item = &str> {
        self.versions.iter().map(String::as_str).filter(|version| self.trial(version).is_none())
    }

    pub(crate) fn has(&self, outcome: Outcome) -> bool {
        self.trials.iter().any(|trial| trial.outcome == outcome)
    }
}

impl Search {
    /// The search counts as finished only once `deliver` has succeeded, so no trial is lost with a report.
    pub(crate) fn run(
        self,
        rules: &RuleSet,
        mut tell: impl FnMut(Progress),
        deliver: impl FnOnce(&Bisection) -> Result<(), String>,
    ) -> Result<Bisection, String> {
        script::require_placeholder(&self.command)?;
        let explainer = Explainer::new(rules);
        let mut state = State::open(&self)?;
        let resumed = state.records().iter().filter(|record| self.versions.contains(&record.version)).count();
        if resumed > 0 {
            tell(Progress::Resumed { trials: resumed });
        }
        for number in resumed + 1.. {
            let Some(index) = plan::next(&self.outcomes(&state), self.all) else { break };
            let version = &self.versions[index];
            tell(Progress::Trying { version, number });
            let log = state.log_name(version);
            let Some(record) = trial::run(&self, version, &state.log(&log), log.clone(), &explainer)? else {
                let place = state.path().display();
                return Err(format!("interrupted; the same command resumes the search from {place}"));
            };
            state.add(record)?;
            if let Some(trial) = self.trials(&state).last() {
                tell(Progress::Tried(trial));
            }
        }
        let bisection = self.conclude(&state, &explainer, resumed);
        deliver(&bisection)?;
        state.finish()?;
        Ok(bisection)
    }

    fn conclude(self, state: &State, explainer: &Explainer, resumed: usize) -> Bisection {
        let (outcomes, trials) = (self.outcomes(state), self.trials(state));
        let newest = |outcome| Some(&self.versions[outcomes.iter().rposition(|one| *one == Some(outcome))?]);
        let failing = trials.iter().find(|trial| Some(&trial.version) == newest(Outcome::Bad));
        let explain = |trial: &Trial| {
            explainer.explain(&trial.log.display().to_string(), File::open(&trial.log).ok()?).ok()
        };
        let changes = |from| {
            let boundary = |(older, newer): (usize, usize)| {
                let (good, bad) = if from == Outcome::Good { (older, newer) } else { (newer, older) };
                let between = self.versions[older + 1..newer].to_vec();
                Boundary { good: self.versions[good].clone(), bad: self.versions[bad].clone(), between }
            };
            plan::changes(&outcomes, from).into_iter().map(boundary).collect()
        };
        Bisection {
            newest_good: newest(Outcome::Good).cloned(),
            boundaries: changes(Outcome::Good),
            recoveries: changes(Outcome::Bad),
            report: failing.and_then(explain).unwrap_or_default(),
            state: state.path().to_owned(),
            trials,
            resumed,
            versions: self.versions,
        }
    }

    /// The trial whose failure is the one sought.
    fn reference<'s>(&self, state: &'s State) -> Option<&'s Record> {
        let mut newest_first = self.versions.iter().rev().filter_map(|version| state.record(version));
        newest_first.find(|record| record.status == Status::Failed)
    }

    fn outcomes(&self, state: &State) -> Vec<Option<Outcome>> {
        let reference = self.reference(state);
        self.versions.iter().map(|version| Some(trial::judge(state.record(version)?, reference))).collect()
    }

    fn trials(&self, state: &State) -> Vec<Trial> {
        let reference = self.reference(state);
        let trial = |record: &Record| Trial {
            version: record.version.clone(),
            outcome: trial::judge(record, reference),
            reason: record.reason.clone(),
            cached: record.cached.clone(),
            log: state.log(&record.log),
            is_silent: !state.log(&record.log).metadata().is_ok_and(|log| log.len() > 0),
        };
        state.records().iter().filter(|record| self.versions.contains(&record.version)).map(trial).collect()
    }
}

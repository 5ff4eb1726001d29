//! Walks a parsed script and collects the programs that it may start in its own place.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Call;
use super::expand::{Field, glob};
use super::syntax::{Command, List};
use super::words::Word;
use crate::toolchain::Site;

/// How many commands are read before giving up.
const FUEL: usize = 5_000;
const DEEPEST: usize = 200;
/// A loop over unknown arguments never comes to its `break` for certain.
const MOST_TURNS: usize = 8;

/// A command's exit status: success, failure or unknown.
pub(super) type Status = Option<bool>;

#[derive(Clone, PartialEq)]
pub(super) struct Start {
    /// `None` if the program cannot be told.
    pub(super) call: Option<Call>,
    pub(super) line: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Flow {
    #[default]
    Onwards,
    Continue,
    Break,
    Return,
    Ended,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub(super) variables: BTreeMap<String, Option<String>>,
    pub(super) exported: BTreeSet<String>,
    /// Code that could not be read may have set any variable.
    pub(super) has_lost_track: bool,
    pub(super) arguments: Vec<Field>,
    pub(super) folder: Option<String>,
    /// What the last command printed.
    pub(super) printed: Option<String>,
    /// The last program, on each way here, that was given the caller's arguments without `exec`.
    pub(super) ran: Vec<Start>,
    pub(super) flow: Flow,
}

pub(super) struct Reader<'s> {
    pub(super) site: &'s Site,
    pub(super) script: String,
    pub(super) functions: BTreeMap<String, Rc<Command>>,
    pub(super) starts: Vec<Start>,
    fuel: usize,
    depth: usize,
}

/// `None` if the script is too long or too deep.
pub(super) fn starts(site: &Site, path: &str, script: &List, call: &Call) -> Option<Vec<Start>> {
    let mut reader = Reader {
        site,
        script: path.into(),
        functions: BTreeMap::new(),
        starts: Vec::new(),
        fuel: FUEL,
        depth: 0,
    };
    let mut state = State {
        variables: call.variables.clone(),
        exported: call.variables.keys().cloned().collect(),
        arguments: call.arguments.iter().cloned().map(Field::Known).chain([Field::Passed]).collect(),
        folder: Some(site.here.clone()),
        ..State::default()
    };
    reader.list(&mut state, script);
    reader.starts.append(&mut state.ran);
    (reader.fuel > 0).then_some(reader.starts)
}

impl State {
    /// What is sure after one of two ways, not knowing which.
    fn merge(&mut self, other: Self, site: &Site) {
        if self.flow == Flow::Ended {
            *self = other;
            return;
        } else if other.flow == Flow::Ended {
            return;
        }
        let names: BTreeSet<String> = self.variables.keys().chain(other.variables.keys()).cloned().collect();
        for name in names {
            let inherited = Some(site.var(&name).unwrap_or_default().to_owned());
            if self.variables.get(&name).unwrap_or(&inherited)
                != other.variables.get(&name).unwrap_or(&inherited)
            {
                self.variables.insert(name, None);
            }
        }
        if self.arguments != other.arguments {
            self.arguments = vec![Field::Passed];
        }
        if self.flow != other.flow {
            self.flow = Flow::Onwards;
        }
        self.exported.extend(other.exported);
        self.has_lost_track |= other.has_lost_track;
        self.folder.take_if(|own| Some(&*own) != other.folder.as_ref());
        self.printed.take_if(|own| Some(&*own) != other.printed.as_ref());
        self.ran.retain(|start| !other.ran.contains(start));
        self.ran.extend(other.ran);
    }
}

impl Reader<'_> {
    pub(super) fn list(&mut self, state: &mut State, list: &[Command]) -> Status {
        let mut status = Some(true);
        for command in list {
            if state.flow == Flow::Onwards {
                status = self.command(state, command);
            }
        }
        status
    }

    /// What `$(list)` gives.
    pub(super) fn output(&mut self, state: &State, list: &[Command]) -> Option<String> {
        let (mut inner, starts) = (State { printed: None, ..state.clone() }, self.starts.len());
        self.list(&mut inner, list);
        self.starts.truncate(starts);
        inner.printed
    }

    /// Takes the way that `condition` chooses, or both.
    fn branch(
        &mut self,
        state: &mut State,
        condition: Status,
        mut way: impl FnMut(&mut Self, &mut State, bool) -> Status,
    ) -> Status {
        if let Some(is_met) = condition {
            return way(self, state, is_met);
        }
        let mut other = state.clone();
        let statuses = (way(self, state, true), way(self, &mut other, false));
        state.merge(other, self.site);
        statuses.0.filter(|_| statuses.0 == statuses.1)
    }

    pub(super) fn command(&mut self, state: &mut State, command: &Command) -> Status {
        self.step(state, |reader, state| reader.dispatch(state, command))
    }

    /// Does `work` within the limits on length and depth.
    fn step(&mut self, state: &mut State, work: impl FnOnce(&mut Self, &mut State) -> Status) -> Status {
        self.fuel = if self.depth < DEEPEST { self.fuel.saturating_sub(1) } else { 0 };
        if self.fuel == 0 || state.flow != Flow::Onwards {
            return None;
        }
        self.depth += 1;
        let status = work(self, state);
        self.depth -= 1;
        status
    }

    fn dispatch(&mut self, state: &mut State, command: &Command) -> Status {
        match command {
            Command::Simple { line, words } => self.simple(state, *line, words),
            Command::If { condition, then, otherwise } => {
                let status = self.list(state, condition);
                self.branch(state, status, |reader, state, is_met| {
                    reader.list(state, if is_met { then } else { otherwise })
                })
            }
            Command::Case { subject, arms } => {
                let subject = self.text(state, subject);
                self.case(state, subject.as_deref(), arms)
            }
            Command::For { name, items, body } => {
                let items =
                    items.as_ref().map(|items| self.fields(state, items)).unwrap_or(state.arguments.clone());
                for item in items {
                    let value = item.known().filter(|item| !item.contains(['*', '?'])).map(str::to_owned);
                    let is_entered = value.is_some().then_some(true);
                    state.variables.insert(name.clone(), value);
                    if !self.turn(state, is_entered, body) {
                        break;
                    }
                }
                None
            }
            Command::While { condition, goes_on_if, body } => {
                for _ in 0..MOST_TURNS {
                    let is_entered = self.list(state, condition).map(|status| status == *goes_on_if);
                    if !self.turn(state, is_entered, body) || is_entered != Some(true) {
                        break;
                    }
                }
                None
            }
            Command::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                Some(true)
            }
            Command::Group(list) => self.list(state, list),
            Command::Subshell(list) | Command::Pipe(list) => {
                let mut inner = state.clone();
                let status = self.list(&mut inner, list);
                let is_pipe = matches!(command, Command::Pipe(_));
                (state.ran, state.printed) = (inner.ran, inner.printed.filter(|_| !is_pipe));
                status.filter(|_| !is_pipe)
            }
            Command::Sequence(first, others) => {
                let first = self.command(state, first);
                others.iter().fold(first, |status, (runs_if, next)| {
                    self.branch(state, status, |reader, state, status| {
                        if status == *runs_if { reader.command(state, next) } else { Some(status) }
                    })
                })
            }
            Command::Not(command) => self.command(state, command).map(|status| !status),
            Command::Arithmetic => None,
        }
    }

    /// One turn of a loop, and whether the loop goes on.
    fn turn(&mut self, state: &mut State, is_entered: Status, body: &List) -> bool {
        self.branch(state, is_entered, |reader, state, is_entered| {
            is_entered.then(|| reader.list(state, body))?
        });
        let flow = state.flow;
        if matches!(flow, Flow::Continue | Flow::Break) {
            state.flow = Flow::Onwards;
        }
        self.fuel > 0 && matches!(flow, Flow::Onwards | Flow::Continue)
    }

    fn case(&mut self, state: &mut State, subject: Option<&str>, arms: &[(Vec<Word>, List)]) -> Status {
        let Some(((patterns, body), others)) = arms.split_first() else { return Some(true) };
        let matches = patterns.iter().map(|pattern| match self.text(state, pattern)?.as_str() {
            "*" => Some(true),
            pattern => subject.and_then(|subject| Some(glob(pattern)?.is_match(subject))),
        });
        let is_match = any(matches);
        self.branch(state, is_match, |reader, state, is_match| {
            if is_match {
                reader.list(state, body)
            } else {
                reader.step(state, |reader, state| reader.case(state, subject, others))
            }
        })
    }
}

/// Whether one of `statuses` is true.
pub(super) fn any(statuses: impl Iterator<Item = Status>) -> Status {
    let statuses: Vec<Status> = statuses.collect();
    if statuses.contains(&Some(true)) { Some(true) } else { (!statuses.contains(&None)).then_some(false) }
}

//! A second pass over the log, for what leads to the machine: commands, folders and paths.
//!
//! Every list is bounded, so memory does not grow with the log.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, Read};

use super::Invocation;
use crate::input;
use crate::log::Tap;
use crate::text::{contains_any, starts_with_any};

const MOST: usize = 2000;
/// Lines before and after a finding that are kept.
const REACH: u64 = 40;

#[derive(Default)]
pub(super) struct Trail {
    /// The links, and the compiles that come last before each finding, with their lines.
    commands: VecDeque<(u64, Invocation)>,
    /// The folders that the build says it entered.
    pub(super) folders: Vec<String>,
    /// The first three parts of each absolute path.
    pub(super) places: BTreeSet<String>,
    /// The paths of configure steps' own logs.
    pub(super) logs: Vec<String>,
    pub(super) shows_container: bool,
    /// Python's packages were built in an environment made for the purpose.
    pub(super) shows_isolation: bool,
    passages: BTreeMap<u64, String>,
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST && !list.contains(&item) {
        list.push(item);
    }
}

impl Trail {
    /// `marks` are the lines of the findings.
    pub(super) fn read(source: impl Read, marks: &[u64]) -> Self {
        // A command may print what is no text at all.
        let Ok(text) = input::text(source) else { return Self::default() };
        let (mut trail, mut folder) = (Self::default(), None::<String>);
        let mut lines = Tap::new(text, |number, text: &str| {
            let text = text.trim_start();
            let is_near = |reach| marks.iter().any(|mark| mark.abs_diff(number) <= reach);
            if is_near(REACH) {
                trail.passages.insert(number, text.to_owned());
            }
            if contains_any(text, &["Entering directory", "Change Dir: ", "cwd: ", "gyp ERR! cwd"]) {
                folder =
                    pattern!(r#"(?:directory|Dir:|cwd:?) [`']?([^'\n]+)"#).extract(text).map(str::to_owned);
                folder.iter().for_each(|folder| add(&mut trail.folders, folder.clone()));
            }
            let is_compile = text.contains(" -c ");
            if (is_compile && is_near(MOST as u64) || !is_compile && contains_any(text, &[" -o", "\"-o\""]))
                && let Some(command) = Invocation::in_line(text, folder.as_deref())
            {
                if trail.commands.len() == 4 * MOST {
                    trail.commands.pop_front();
                }
                trail.commands.push_back((number, command));
            }
            if !marks.is_empty() {
                trail.note(text, is_near(REACH));
            }
        });
        // The log was explained as far as it could be read, and so is its trail.
        let _ = io::copy(&mut lines, &mut io::sink());
        drop(lines);
        trail
    }

    /// What matters only where the build failed.
    fn note(&mut self, text: &str, is_near: bool) {
        self.shows_isolation |= contains_any(
            text,
            &["pip-build-env-", "/builds-v", "/build-env-", "Installing build dependencies"],
        );
        self.shows_container |= starts_with_any(text, &["docker ", "podman ", "+ docker ", "STEP ", "Step "])
            && pattern!(
                r"^(?:\+ )?(?:docker|podman) (?:run|build|exec|compose)|^S(?:TEP|tep) \d+/\d+ ?: RUN"
            )
            .is_match(text)
            || contains_any(text, &["failed to solve: ", "] RUN "]);
        if contains_any(text, &[".log", "-log.txt", "Log.yaml"]) {
            let logs = pattern!(
                r"((?:[A-Z]:)?[\w.@+/\\-]*(?:config\.log|mkmf\.log|meson-log\.txt|CMakeError\.log|CMakeConfigureLog\.yaml|-(?:out|err)\.log))\b"
            );
            logs.extract_all(text).for_each(|path| add(&mut self.logs, path.to_owned()));
        }
        if is_near {
            let places = pattern!(r#"(?:^|[\s'"`(=]|-[IL])((?:/[\w.@+-]+){2,3}|[A-Z]:\\)"#).extract_all(text);
            self.places.extend(places.take(MOST.saturating_sub(self.places.len())).map(str::to_owned));
        }
    }

    /// The lines from `before` above `line` to `after` below it.
    pub(super) fn passage(&self, line: u64, before: u64, after: u64) -> String {
        let lines = self.passages.range(line.saturating_sub(before)..=line + after);
        lines.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Those above `line`, nearest first, and then those just below, where Ninja and cargo put theirs.
    pub(super) fn commands_near(&self, line: u64) -> impl Iterator<Item = &Invocation> {
        let above = self.commands.iter().rev().filter(move |(own, _)| *own <= line);
        let below = self.commands.iter().filter(move |(own, _)| (line + 1..line + REACH).contains(own));
        above.chain(below).map(|(_, command)| command)
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = &Invocation> {
        self.commands.iter().map(|(_, command)| command)
    }
}

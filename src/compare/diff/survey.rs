//! Takes in a log line by line, and keeps what could differ from another, within fixed budgets.

use super::commands::Commands;
use super::facts::{Facts, Showing};
use super::noise::{self, Workplaces};
use super::variables::{self, VARIABLES};
use super::{Kind, signs};
use crate::finding::shape;
use crate::log;
use crate::text::{contains_word, shorten};

const WARNINGS: Showing = Showing::Partial("warnings");
const MESON_OPTIONS: Showing = Showing::Listed("options");
const LONGEST_COMMAND: usize = 64 << 10;

/// A heading whose lines mean nothing without it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Block {
    #[default]
    None,
    /// The script of a step in GitHub Actions, and then its inputs and its variables.
    Script,
    Inputs,
    Variables,
    RunnerSystem,
    RunnerImage,
    MesonBanner,
    MesonOptions,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) facts: Facts,
    pub(super) commands: Commands,
    pub(super) folders: Workplaces,
    block: Block,
    /// A command that goes on after a backslash, and its first line.
    unfinished: Option<(u64, String)>,
}

impl Survey {
    pub(super) fn see(&mut self, number: u64, line: &str) {
        let text = line.trim_start();
        let (number, mut joined) = self.unfinished.take().unwrap_or((number, String::new()));
        match text.strip_suffix(" \\").filter(|_| joined.len() < LONGEST_COMMAND) {
            Some(start) => {
                joined.extend([start, " "]);
                self.unfinished = Some((number, joined));
            }
            None if joined.is_empty() => self.see_whole(number, text),
            None => self.see_whole(number, &(joined + text)),
        }
    }

    pub(super) fn finish(&mut self) {
        self.see(0, "");
        self.facts.expect(WARNINGS);
        if let Some(system) = self.folders.system() {
            self.facts.add(Kind::Platform, "operating system", system, Showing::Glimpsed, 0);
        }
    }

    pub(super) fn overflowed(&self) -> bool {
        self.facts.overflowed() || self.commands.overflowed()
    }

    fn see_whole(&mut self, number: u64, text: &str) {
        if self.see_block(number, text) || text.is_empty() {
            return;
        }
        if text.contains(['/', '\\']) {
            self.see_folder(text);
            signs::see_paths(number, text, &mut self.facts);
        }
        for (tool, version) in log::tool_versions(text) {
            signs::version(number, Kind::Tool, tool, version, Showing::Glimpsed, &mut self.facts);
        }
        if let Some(minor) =
            text.contains("cp").then(|| pattern!(r"-cp3(\d+)-cp3|cpython-3(\d\d?)\b").extract(text)).flatten()
        {
            signs::version(
                number,
                Kind::Tool,
                "Python",
                &format!("3.{minor}"),
                Showing::Glimpsed,
                &mut self.facts,
            );
        }
        if self.see_warning(number, text) {
            return;
        }
        let typed = typed(text).or((self.block == Block::Script).then_some(text));
        let text_of_command = typed.unwrap_or(text);
        let compiles = self.commands.see(number, text_of_command, typed.is_some(), &mut self.folders);
        if !compiles || typed.is_some() {
            variables::see(number, text_of_command, typed.is_some(), &mut self.facts);
            signs::see(number, text, &mut self.facts);
        }
    }

    /// Returns whether the line was a block's heading or entry.
    fn see_block(&mut self, number: u64, text: &str) -> bool {
        // Meson lists its options only at the end of a setup that succeeded.
        if text.starts_with("Build targets in project") {
            self.facts.expect(MESON_OPTIONS);
        }
        let in_step = matches!(self.block, Block::Script | Block::Inputs | Block::Variables);
        let opened = match text {
            "with:" if in_step => Some(Block::Inputs),
            "env:" => Some(Block::Variables),
            "##[group]Operating System" => Some(Block::RunnerSystem),
            "##[group]Runner Image" | "##[group]Virtual Environment" => Some(Block::RunnerImage),
            "The Meson build system" => Some(Block::MesonBanner),
            "User defined options" => Some(Block::MesonOptions),
            _ if text.starts_with("##[group]Run ") => Some(Block::Script),
            _ if text.starts_with("##[") => Some(Block::None),
            _ => None,
        };
        if let Some(block) = opened {
            self.block = block;
            return block != Block::Script;
        }
        let entry = text.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
        let mut add = |kind, name, value: &str, showing| self.facts.add(kind, name, value, showing, number);
        match (self.block, entry.filter(|(name, _)| !name.contains(' '))) {
            (Block::Variables, Some((name, value))) => {
                variables::add(number, name, value, VARIABLES, &mut self.facts)
            }
            (Block::Inputs, Some((name, value))) if name.ends_with("version") || name == "toolchain" => {
                add(Kind::Tool, name, value, Showing::Glimpsed);
            }
            (Block::RunnerSystem, _) => add(Kind::Platform, "runner's system", text, Showing::Glimpsed),
            (Block::RunnerImage, Some(("Version", version))) => {
                add(Kind::Platform, "image's release", version, Showing::Glimpsed);
            }
            (Block::MesonBanner, Some(("Version", version))) => {
                add(Kind::Tool, "Meson", version, Showing::Glimpsed)
            }
            (Block::MesonOptions, Some((name, value))) => {
                add(Kind::Flag, name, &noise::scrub(value), MESON_OPTIONS);
            }
            (Block::Inputs, _) => {}
            (Block::None | Block::Script | Block::RunnerImage, _) => return false,
            _ => {
                self.block = Block::None;
                return false;
            }
        }
        true
    }

    fn see_folder(&mut self, text: &str) {
        let named = pattern!(concat!(
            r#"(?:Entering directory [`']|written to: |^(?:Source|Build) dir: |^Working directory is '|\bcwd[:=]? ?"#,
            r#"|^(?:PWD|WORKSPACE|GITHUB_WORKSPACE|CI_PROJECT_DIR|SRC_DIR)=|^Processing |^Obtaining file://|^cd |^path "#,
            r#"|^(?:Compiling|Checking) \S+ \S+ \(|module_root_dir=|^Building in workspace |Project "|^PS |^Wrote |\bWORKDIR )"#,
            r#"((?:/|[A-Za-z]:[/\\])[^'"`)>]*)"#,
        ));
        if let Some(folder) = named.is_match(text).then(|| named.extract(text)).flatten() {
            self.folders.add(folder);
        }
        let environment =
            pattern!(r#"((?:/|\b[A-Za-z]:\\)[^\s'"]*?)[/\\](?:lib/python[\d.]+|Lib)[/\\]site-packages"#);
        if let Some(folder) = text.contains("site-packages").then(|| environment.extract(text)).flatten() {
            self.folders.add(folder);
        }
    }

    /// Two warnings are the same if they differ only in places and numbers.
    fn see_warning(&mut self, number: u64, text: &str) -> bool {
        let warning = pattern!(
            r"(?:^|[: ])(?:warning(?: [A-Z]+\d+)?|WARNING|\w*Warning): *(.+)|^(CMake \w* ?Warning.*)"
        );
        let Some(message) = contains_word(text, "warning").then(|| warning.extract(text)).flatten() else {
            return false;
        };
        if !pattern!(r"generated \d+ warning|jobserver|-j\d* forced|[Cc]lock skew|in the future|Retrying")
            .is_match(message)
        {
            let name = shape(&noise::scrub(message));
            self.facts.add(Kind::Warning, &name, &shorten(text, 300), WARNINGS, number);
        }
        true
    }
}

/// The command, if this line shows one that a person or a script gave.
fn typed(text: &str) -> Option<&str> {
    let prompt = pattern!(concat!(
        r"^(?:\++ |[$%] |❯ |##\[group\]Run |\[command\]|(?:\[[\w /-]+\] |Step \d+/\d+ : )(?:RUN|ENV|ARG) |Executing: +|==> ",
        r"|(?:\([\w./-]+\) )?\[?[\w.-]+@[\w.-]+[^$#%]{0,80}[$#%] |(?:PS )?[A-Z]:\\[^>:]*> ?)",
    ));
    let is_bare = || {
        pattern!(r"^(?:\S*/configure|cmake|meson setup|cd \S+ && \S*(?:/configure|cmake)) -").is_match(text)
    };
    prompt.after(text).or_else(|| is_bare().then_some(text))
}

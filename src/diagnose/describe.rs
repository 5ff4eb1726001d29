//! Puts a failure into words, with the lines of the log that bear on it.

use super::gist::{Gist, LONGEST_LINE};
use super::observe::Seen;
use super::rank::Failure;
use super::{remedy, unexplained};
use crate::finding::{Finding, Leads, Location};
use crate::knowledge::symbols;
use crate::log::{Form, Line, Log, Transcript};
use crate::rules::Match;
use crate::text::{base_name, listing, shorten};

const LONGEST_COMMAND: usize = 1000;
const MOST_KNOCK_ONS: usize = 8;
/// Lines of an excerpt before and after the finding's own.
const EXCERPT: (usize, usize) = (6, 8);
/// Lines before an error in which its command may stand.
const COMMAND_REACH: usize = 60;

pub(super) fn describe(failure: &Failure, log: &Log, file: &str) -> Finding {
    let root = failure.root;
    if !root.found.role().diagnoses() {
        return unexplained::after_summary(root, log, file);
    }
    let (found, transcript) = (&root.found, &log.transcript);
    let prose = |template: &String| found.values.prose(template);
    let message = found.values.get("message").unwrap_or(&transcript[root.line].text);
    let Gist { severity, cause, certainty, subject, detail, line, text } = Gist::new(failure, log);

    let mut knock_on: Vec<Location> = Vec::new();
    for seen in &failure.knock_on {
        let line = locate(&transcript[seen.line], file);
        if knock_on.len() < MOST_KNOCK_ONS && knock_on.iter().all(|known| known.text != line.text) {
            knock_on.push(line);
        }
    }
    Finding {
        severity,
        cause,
        rule: found.rule().id.clone(),
        certainty,
        subject,
        detail,
        summary: found
            .voices()
            .find_map(|rule| prose(rule.summary.as_ref()?))
            .unwrap_or_else(|| shorten(message, 100)),
        explanation: found.voices().find_map(|rule| prose(rule.why.as_ref()?)).unwrap_or_default(),
        location: Location { file: file.to_owned(), line, text },
        evidence: found
            .inherited(|rule| &rule.notes)
            .iter()
            .filter_map(prose)
            .chain(observations(failure))
            .collect(),
        knock_on,
        fixes: remedy::fixes(failure, log),
        wont_help: found.inherited(|rule| &rule.wont_help).iter().filter_map(prose).collect(),
        command: failed_command(root, transcript),
        excerpt: excerpt(transcript, root.line, file),
        leads: leads(found),
    }
}

fn leads(found: &Match) -> Leads {
    let value = |name| found.values.get(name).map(str::to_owned);
    Leads {
        file: value("path").or_else(|| value("file")),
        user: value("user"),
        need: value("need"),
        have: value("have"),
        wanted: remedy::wanted(found),
        flag: None,
    }
}

/// What can be said of any finding, whatever its rule.
fn observations(failure: &Failure) -> impl Iterator<Item = String> {
    let subject = failure.root.found.subject();
    let demangled =
        subject.and_then(symbols::demangle).map(|name| format!("the symbol is `{}`", shorten(&name, 160)));
    let mut others: Vec<&str> = failure
        .alike
        .iter()
        .filter_map(|seen| seen.found.subject())
        .filter(|other| Some(*other) != subject)
        .collect();
    others.sort_unstable();
    others.dedup();
    let names = others
        .into_iter()
        .map(|name| shorten(if name.starts_with('/') { base_name(name) } else { name }, 60));
    demangled.into_iter().chain(listing(names).map(|names| format!("the same goes for {names}")))
}

pub(super) fn locate(line: &Line, file: &str) -> Location {
    Location { file: file.to_owned(), line: Some(line.number), text: shorten(&line.text, LONGEST_LINE) }
}

pub(super) fn excerpt(transcript: &Transcript, index: usize, file: &str) -> Vec<Location> {
    let lines = transcript.around(index, EXCERPT.0, EXCERPT.1);
    let margin = transcript[index].indent;
    let indented = |line: &Line| {
        let mut location = locate(line, file);
        location.text.insert_str(0, &" ".repeat(line.indent.saturating_sub(margin).min(24)));
        location
    };
    lines.into_iter().filter(|line| line.form != Form::Fence).map(indented).collect()
}

/// The echoed command that names the failing file, or else the nearest one, or else what was typed.
pub(super) fn failed_command(seen: &Seen, transcript: &Transcript) -> Option<String> {
    let earlier = transcript.before(seen.line).take_while(|line| line.form != Form::Fence);
    let mut commands: Vec<&Line> = Vec::new();
    for (distance, line) in earlier.enumerate() {
        let starts_attempt = matches!(line.form, Form::Prompt | Form::JobStep);
        if starts_attempt || line.form == Form::Command && distance < COMMAND_REACH {
            commands.push(line);
        }
        if starts_attempt {
            break;
        }
    }
    let source = seen
        .found
        .values
        .get("user")
        .or(seen.found.values.get("file"))
        .and_then(|place| base_name(place).split(':').next());
    let command = commands
        .iter()
        .find(|line| source.is_some_and(|source| line.text.contains(source)))
        .or(commands.first())?;
    Some(shorten(command.text.trim_start_matches("##[group]Run ").trim_start_matches("+ "), LONGEST_COMMAND))
}

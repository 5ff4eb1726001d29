//! The reports of `triage`, one file for each format, and the wording that they share.

mod html;
mod json;
mod markdown;
mod text;

pub(crate) use html::html;
pub(crate) use json::json;
pub(crate) use markdown::markdown;
pub(crate) use text::text;

use crate::compare::triage::{Group, Triage};
use crate::finding::{Certainty, Finding};
use crate::text::listing;

/// Entries shown of each list that follows the groups, in text and Markdown.
const MOST_LISTED: usize = 10;

/// With thousands set apart.
fn number(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

fn count(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

fn headline(triage: &Triage) -> String {
    let builds = count(triage.totals.builds, "build");
    match triage.groups.len() {
        0 => format!("No failure found in {builds}"),
        groups => {
            format!("{} of {builds} failed, in {}", number(triage.totals.failed), count(groups, "group"))
        }
    }
}

/// What the headline leaves out, a sentence each.
fn remarks(triage: &Triage) -> Vec<String> {
    let (totals, groups) = (&triage.totals, &triage.groups);
    let new = groups.iter().filter(|group| group.is_new()).count();
    let change = triage.cured.as_ref().map(|cured| {
        let [new, unchanged, cured] = [new, groups.len() - new, cured.len()].map(number);
        format!("Groups against the baseline: {new} new, {unchanged} unchanged, {cured} cured.")
    });
    let logs = (totals.logs > totals.builds)
        .then(|| format!("{} were read; those of one build count once.", count(totals.logs, "log")));
    let unread = (!triage.unreadable.is_empty())
        .then(|| format!("{} could not be read.", count(triage.unreadable.len(), "file")));
    [change, logs, unread].into_iter().flatten().collect()
}

/// The example's summary, with what tells it from another group's where they read alike.
fn title(group: &Group) -> String {
    let Finding { summary, subject, detail, certainty, .. } = &group.example;
    let names =
        [subject, detail].into_iter().flatten().filter(|name| group.has_namesake && !summary.contains(*name));
    let names = listing(names.map(|name| name.replace('`', "'"))).map(|names| format!(": {names}"));
    let hedge = if *certainty == Certainty::Possible { " (a guess)" } else { "" };
    format!("{summary}{}{hedge}", names.unwrap_or_default())
}

/// How a group stands against the baseline.
fn change(group: &Group) -> Option<String> {
    Some(match group.before? {
        0 => "new".to_owned(),
        before if before == group.logs.len() => "unchanged".to_owned(),
        before => format!("was {}", number(before)),
    })
}

fn place(file: &str, line: Option<u64>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// The group's logs but for its example.
fn other_logs(group: &Group) -> impl Iterator<Item = &str> {
    group.logs.iter().map(|log| log.file.as_str()).filter(|file| *file != group.example.location.file)
}

/// The lists that follow the groups: a heading, and each entry's name and what is said of it.
fn appendices(triage: &Triage) -> [(&'static str, Vec<(String, &str)>); 2] {
    let warned = triage.warned.iter().filter_map(|log| {
        let gist = log.gist.as_ref()?;
        Some((place(&log.file, gist.line), gist.text.as_str()))
    });
    let unreadable = triage.unreadable.iter().map(|entry| (entry.file.clone(), entry.reason.as_str()));
    [
        ("No error, but a warning or an end cut off", warned.collect()),
        ("Could not be read", unreadable.collect()),
    ]
}

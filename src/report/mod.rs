//! Renders a report, one file for each format.

mod binaries;
pub(crate) mod bisect;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod fix;
mod github;
mod markdown;
mod mask;
#[cfg(test)]
mod reference;
pub(crate) mod rules;
pub(crate) mod run;
mod sarif;
mod source;
mod text;
pub(crate) mod triage;
pub(crate) mod which;

use crate::finding::Report;
use crate::schema;

pub(crate) use binaries::binaries;
pub(crate) use github::github;
pub(crate) use markdown::markdown;
pub(crate) use sarif::sarif;
pub(crate) use text::text;

pub(crate) fn json(report: &Report) -> String {
    pretty(&schema::Report::from(report))
}

/// `report` with the fields of `more` beside its own.
fn json_with(report: &Report, more: impl serde::Serialize) -> String {
    pretty(&schema::Extended { report: report.into(), more })
}

fn pretty(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys") + "\n"
}

/// `text` without the control characters that a file's name or a rule could carry to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .filter_map(|c| if c == '\t' { Some(' ') } else { (c == '\n' || !c.is_control()).then_some(c) })
        .collect()
}

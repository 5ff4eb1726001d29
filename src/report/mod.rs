//! Renders a report, one file for each format.

mod binaries;
mod markdown;
mod mask;
pub(crate) mod rules;
mod text;

use crate::finding::Report;
use crate::schema;

pub(crate) use binaries::binaries;
pub(crate) use markdown::markdown;
pub(crate) use text::text;

pub(crate) fn json(report: &Report) -> String {
    pretty(&schema::Report::from(report))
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

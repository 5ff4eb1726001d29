//! The text of `check`: findings, then the closures if they are asked for, then the verdict.

use std::collections::BTreeSet;

use super::printable;
use super::text::render;
use crate::finding::{CheckedFile, Finding, Report};
use crate::text::listing;

const MOST_IN_FULL: usize = 5;
const MOST_FINDINGS: usize = 20;
/// Up to this many files get a line each.
const MOST_VERDICTS: usize = 8;

/// With colour codes, for the writer to strip where they are unwanted.
pub(crate) fn binaries(report: &Report, with_trees: bool) -> String {
    let files = report.files.as_deref().unwrap_or_default();
    let mut parts = findings(&report.findings);
    if with_trees {
        parts.extend(files.iter().filter(|file| file.loaded_by.is_none()).map(|file| printable(&tree(file))));
    }
    parts.push(printable(&verdicts(files).join("\n")));
    parts.join("\n\n") + "\n"
}

pub(super) fn findings(findings: &[Finding]) -> Vec<String> {
    let worst = findings.first().map(|finding| finding.severity);
    let shown = findings.iter().take(MOST_FINDINGS).enumerate();
    let mut parts: Vec<String> = shown
        .map(|(index, finding)| render(finding, index < MOST_IN_FULL && Some(finding.severity) == worst))
        .collect();
    if let Some(more @ 1..) = findings.len().checked_sub(MOST_FINDINGS) {
        parts.push(format!("note: {more} more; `--format json` lists them"));
    }
    parts
}

pub(super) fn verdicts(files: &[CheckedFile]) -> Vec<String> {
    let mut lines: Vec<String> = match files.len() {
        0 => vec![
            "no binaries found".into(),
            "note: a source package is checked once it is built, as by `buildwhy run -- pip install FILE`"
                .into(),
        ],
        1..=MOST_VERDICTS => files.iter().map(verdict).collect(),
        all => {
            let count = |outcome: &str| files.iter().filter(|file| self::outcome(file) == outcome).count();
            let parts = [
                (LOADS, "load"),
                (FAILS, "do not load"),
                (UNKNOWN, "may or may not load"),
                (INERT, "are not meant to be loaded"),
            ];
            let parts = parts.iter().filter(|(outcome, _)| count(outcome) > 0).map(|(outcome, plural)| {
                match count(outcome) {
                    1 => format!("1 {outcome}"),
                    many => format!("{many} {plural}"),
                }
            });
            vec![format!("{all} binaries: {}", parts.collect::<Vec<_>>().join(", "))]
        }
    };
    if let [CheckedFile { made_by: Some(tools), .. }] = files {
        lines.push(format!("note: made by {tools}"));
    }
    if files.iter().any(|file| file.path.contains(".whl/")) {
        lines.push(
            "note: a wheel is judged for the Python and system in its tag, which may not be this machine's"
                .into(),
        );
    }
    let mut gpus: Vec<&str> = Vec::new();
    for gpu in files.iter().flat_map(|file| &file.gpus) {
        if !gpus.contains(&gpu.as_str()) {
            gpus.push(gpu);
        }
    }
    if !gpus.is_empty() {
        lines.push(format!("note: GPU code for {}", gpus.join(", ")));
    }
    let assumed = files.iter().flat_map(|file| &file.libraries).filter(|library| library.found == "assumed");
    let assumed: BTreeSet<&str> = assumed.map(|library| crate::text::base_name(&library.name)).collect();
    lines.extend(listing(assumed).map(|names| format!("note: assumed present, and not checked: {names}")));
    lines
}

const LOADS: &str = "loads";
const FAILS: &str = "does not load";
const UNKNOWN: &str = "may or may not load";
const INERT: &str = "is not meant to be loaded";

fn outcome(file: &CheckedFile) -> &'static str {
    match (file.loads, file.kind) {
        (Some(true), _) => LOADS,
        (Some(false), _) => FAILS,
        (None, Some("link-input" | "other")) => INERT,
        (None, _) => UNKNOWN,
    }
}

fn verdict(file: &CheckedFile) -> String {
    let minimum = file.minimum_system.as_ref().map(|system| format!("from {system}"));
    let facts: Vec<&str> =
        [file.format, file.arch.as_deref(), minimum.as_deref()].into_iter().flatten().collect();
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
    format!("`{}` {}{facts}", file.path, outcome(file))
}

/// Each library stands once, under the file that first asks for it.
fn tree(file: &CheckedFile) -> String {
    let mut lines = vec![format!("{} ({})", file.path, file.arch.as_deref().unwrap_or("unreadable"))];
    let children = |asker| {
        file.libraries
            .iter()
            .enumerate()
            .filter(move |(_, library)| library.asker == asker)
            .map(|(index, _)| index)
    };
    // The last child is pushed first, and is the one whose branch ends.
    let branches = |asker, indent: String| {
        children(asker).rev().enumerate().map(move |(place, index)| (index, indent.clone(), place == 0))
    };
    let mut pending: Vec<_> = branches(None, String::new()).collect();
    while let Some((index, indent, is_last)) = pending.pop() {
        let library = &file.libraries[index];
        let path = library.path.as_ref().map(|path| format!(" => {path}")).unwrap_or_default();
        lines.push(format!(
            "{indent}{} {}{path} [{}]",
            if is_last { "└──" } else { "├──" },
            library.name,
            library.found
        ));
        pending.extend(branches(Some(index), indent + if is_last { "    " } else { "│   " }));
    }
    lines.join("\n")
}

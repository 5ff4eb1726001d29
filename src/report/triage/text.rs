//! `triage` for a terminal: the largest groups with an example and a remedy, the others in a line each.

use annotate_snippets::renderer::{AnsiColor, Style};

use super::{MOST_LISTED, appendices, change, headline, number, other_logs, place, remarks, title};
use crate::compare::triage::{Group, Triage};
use crate::report::printable;
use crate::report::text::{fill, help};
use crate::text::shorten;

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::BrightRed.on_default().bold();
const LONGEST_LINE: usize = 160;
const MOST_FIXES: usize = 2;
const MOST_NAMED: usize = 2;

/// With colour codes, for the writer to strip where they are unwanted.
pub(crate) fn text(triage: &Triage, top: usize) -> String {
    let all = triage.groups.iter().chain(triage.cured.iter().flatten());
    let width = all.map(|group| number(group.logs.len()).len()).max().unwrap_or(0);
    let headings =
        |groups: &[Group]| groups.iter().map(|group| heading(group, width)).collect::<Vec<_>>().join("\n");
    let (first, rest) = triage.groups.split_at(top.min(triage.groups.len()));

    let opening = [format!("{BOLD}{}.{BOLD:#}", headline(triage))].into_iter().chain(remarks(triage));
    let mut parts = vec![opening.collect::<Vec<_>>().join("\n")];
    parts.extend(first.iter().map(|group| {
        format!("{}\n{}", heading(group, width), textwrap::indent(&example(group), &" ".repeat(width + 2)))
    }));
    if !rest.is_empty() {
        parts.push(format!(
            "{BOLD}Smaller groups{BOLD:#} (`--top {}` shows their remedies):\n{}",
            triage.groups.len(),
            headings(rest)
        ));
    }
    if let Some(cured) = triage.cured.as_ref().filter(|cured| !cured.is_empty()) {
        parts.push(format!("{BOLD}Cured since the baseline:{BOLD:#}\n{}", headings(cured)));
    }
    for (heading, entries) in appendices(triage).iter().filter(|(_, entries)| !entries.is_empty()) {
        let mut lines = vec![format!("{BOLD}{heading}:{BOLD:#}")];
        lines.extend(
            entries
                .iter()
                .take(MOST_LISTED)
                .map(|(name, what)| one_line(&format!("  {name}: {}", shorten(what, LONGEST_LINE)))),
        );
        if entries.len() > MOST_LISTED {
            lines.push(format!(
                "  and {} more; `--format json` lists them",
                number(entries.len() - MOST_LISTED)
            ));
        }
        parts.push(lines.join("\n"));
    }
    parts.join("\n\n") + "\n"
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

fn heading(group: &Group, width: usize) -> String {
    let change = change(group).map(|change| format!("[{change}] ")).unwrap_or_default();
    let (size, cause, title) = (number(group.logs.len()), group.example.cause, one_line(&title(group)));
    format!("{BOLD}{size:>width$}{BOLD:#}  {change}{RED}{cause}{RED:#}: {title}")
}

fn example(group: &Group) -> String {
    let location = &group.example.location;
    let mut lines = vec![one_line(&format!("--> {}", place(&location.file, location.line)))];
    lines.extend(location.line.map(|_| one_line(&format!("  | {}", shorten(&location.text, LONGEST_LINE)))));
    let labelled = |label: &str, text: String| format!("  = {label}: {}", text.replace('\n', "\n          "));
    lines.extend(group.example.fixes.iter().take(MOST_FIXES).map(|fix| labelled("help", help(fix))));

    let mut others = other_logs(group);
    let mut named = others.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    if let more @ 1.. = others.count() {
        named = format!("{named} and {} more", number(more));
    }
    lines.extend((!named.is_empty()).then(|| labelled("also", fill(&one_line(&named)))));
    lines.join("\n")
}

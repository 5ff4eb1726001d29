//! A brief to hand to a maintainer or an assistant: at most 100 lines, with private details masked.

use super::binaries::verdicts;
use super::mask::mask;
use super::printable;
use crate::finding::{Certainty, Finding, Report, Severity};

const MOST_LINES: usize = 100;
/// Lines kept free for the versions, the notes and the count of what was left out.
const CLOSING_LINES: usize = 16;
const MOST_KNOCK_ONS: usize = 3;

pub(crate) fn markdown(report: &Report) -> String {
    let mut lines = vec!["# Build report".to_owned()];
    if report.findings.is_empty() {
        lines.extend([String::new(), "No failure was found.".to_owned()]);
    }
    let mut left_out = 0;
    for finding in &report.findings {
        let mut section = section(finding);
        let room = MOST_LINES - CLOSING_LINES - lines.len();
        if lines.len() > 1 && section.len() > room {
            section = heading(finding);
        }
        if lines.len() == 1 {
            section.truncate(room);
        }
        if section.len() <= room { lines.extend(section) } else { left_out += 1 }
    }
    if left_out > 0 {
        lines.extend([String::new(), format!("{left_out} further findings are left out.")]);
    }

    let is_tested = report.findings.iter().any(|finding| finding.certainty == Certainty::Verified);
    let (title, source) = match (report.logs.is_empty(), is_tested || report.files.is_some()) {
        (true, _) => ("## Files", "the files alone"),
        (false, true) => ("## Seen in the log", "the log and the machine that it came from"),
        (false, false) => ("## Seen in the log", "the log alone"),
    };
    lines.extend([String::new(), title.to_owned(), String::new()]);
    lines.extend(
        report.files.iter().flat_map(|files| verdicts(files)).map(|line| format!("- {}", prose(&line))),
    );
    for log in &report.logs {
        let versions: Vec<String> =
            log.versions.iter().map(|(name, value)| format!("{name} {value}")).collect();
        let versions = if versions.is_empty() { "no versions shown".to_owned() } else { versions.join(", ") };
        lines.push(format!("- {} ({} lines): {versions}", code(&log.file), log.lines));
        lines.extend(log.notes.iter().map(|note| format!("  - {}", prose(note))));
    }
    lines.truncate(MOST_LINES - 2);
    lines.extend([String::new(), format!("Made by buildwhy {} from {source}.", env!("CARGO_PKG_VERSION"))]);
    lines.join("\n") + "\n"
}

pub(super) fn heading(finding: &Finding) -> Vec<String> {
    let severity = if finding.severity == Severity::Error { "Error" } else { "Warning" };
    let Finding { cause, certainty, location, .. } = finding;
    let place = location.line.map_or("in".into(), |line| format!("at line {line} of"));
    vec![
        String::new(),
        format!("## {severity}: {}", prose(&finding.summary)),
        String::new(),
        format!("Cause `{cause}` ({certainty}), {place} {}.", code(&location.file)),
    ]
}

pub(super) fn section(finding: &Finding) -> Vec<String> {
    let mut lines = heading(finding);
    lines.extend([&finding.explanation].into_iter().filter(|text| !text.is_empty()).map(|text| prose(text)));
    if !finding.evidence.is_empty() {
        lines.push(String::new());
        lines.extend(finding.evidence.iter().map(|note| format!("- {}", prose(note))));
    }

    let effects = finding.knock_on.iter().filter(|effect| effect.file == finding.location.file);
    let mut shown: Vec<_> = finding.excerpt.iter().chain(effects.take(MOST_KNOCK_ONS)).collect();
    shown.sort_by_key(|line| line.line);
    shown.dedup_by_key(|line| line.line);
    let shown = shown.iter().map(|line| {
        let mark = if line.text == finding.location.text { '>' } else { ' ' };
        format!("{mark}{:>6} | {}", line.line.unwrap_or_default(), line.text)
    });
    if finding.location.line.is_some() {
        lines.extend(block("The lines that matter:", shown));
    }
    lines.extend(
        finding
            .command
            .iter()
            .flat_map(|command| block("The failed command:", [command.clone()].into_iter())),
    );

    if !finding.fixes.is_empty() {
        lines.extend([String::new(), "What to do:".to_owned(), String::new()]);
    }
    for (number, fix) in (1..).zip(&finding.fixes) {
        let command = fix.command.as_ref().map(|command| format!(": {}", code(command)));
        lines.push(format!("{number}. {}{}", prose(&fix.summary), command.unwrap_or_default()));
    }
    for tempting in &finding.wont_help {
        lines.extend([String::new(), format!("Will not help: {}.", prose(tempting))]);
    }
    lines
}

pub(super) fn safe(text: &str) -> String {
    mask(&printable(text).replace('\n', " "))
}

/// A run of backticks longer than any in `text`, and at least `least` long.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

pub(super) fn block(caption: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
    let lines: Vec<String> = lines.map(|line| safe(&line)).collect();
    let fence = ticks(&lines.join("\n"), 3);
    [String::new(), caption.to_owned(), String::new(), format!("{fence}text")]
        .into_iter()
        .chain(lines)
        .chain([fence])
        .collect()
}

pub(super) fn code(text: &str) -> String {
    let text = safe(text);
    let ticks = ticks(&text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Keeps the `code` spans of our prose, and escapes all else, since parts of it come from the log.
pub(super) fn prose(text: &str) -> String {
    let text = safe(text);
    let parts: Vec<&str> = text.split('`').collect();
    let render = |(index, part): (usize, &&str)| {
        if index % 2 == 1
            && index + 1 < parts.len()
            && !part.is_empty()
            && !parts[index - 1].is_empty() | (index == 1)
        {
            format!("`{part}`")
        } else {
            part.chars()
                .flat_map(|c| "\\*_[]<>&#|~@".contains(c).then_some('\\').into_iter().chain([c]))
                .collect()
        }
    };
    parts.iter().enumerate().map(render).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_log_cannot_become_markup() {
        assert_eq!(prose("`a<b>` and <img> [x](y) ` open"), "`a<b>` and \\<img\\> \\[x\\](y)  open");
        assert_eq!(block("", ["```".to_owned()].into_iter())[3], "````text");
    }
}

//! Text in rustc's manner: the first finding in full, the others in brief, all within a screen.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::printable;
use crate::finding::{Certainty, Finding, Fix, LogSummary, Report, Severity};
use crate::text::{base_name, contains_word, listing, shorten};

const WIDTH: usize = 100;
/// Room for the gutter and the `= help: ` in front of a paragraph.
const PARAGRAPH: usize = WIDTH - 14;
const LONGEST_MARK: usize = 60;
const MOST_FIXES: usize = 4;
const MOST_BRIEFS: usize = 2;
const LACKS_ERRORS: &str =
    "note: if the build failed, its log may lack standard error: add `2>&1`, or use `buildwhy run`";

/// With colour codes, for the writer to strip where they are unwanted.
pub(crate) fn text(report: &Report) -> String {
    let mut parts = Vec::new();
    // A finding in a configure step's own log, or in a product, goes with the log that led to it.
    for log in report.logs.iter().filter(|log| !is_side_log(report, log)) {
        let is_other = |file: &str| {
            report
                .logs
                .iter()
                .any(|other| !is_side_log(report, other) && other.file != log.file && other.file == file)
        };
        let has_elsewhere = |finding: &Finding| {
            is_other(&finding.location.file)
                || finding.knock_on.first().is_some_and(|effect| is_other(&effect.file))
        };
        let mut findings = report.findings.iter().filter(|finding| !has_elsewhere(finding));
        parts.push(match findings.next() {
            Some(first) => render(first, true),
            None => {
                printable(&format!("no failure found in {} ({} lines)\n{LACKS_ERRORS}", log.file, log.lines))
            }
        });
        parts.extend(findings.by_ref().take(MOST_BRIEFS).map(|finding| render(finding, false)));
        let more = Some(findings.count())
            .filter(|more| *more > 0)
            .map(|more| format!("{more} more; `--format json` lists them"));
        let notes: Vec<String> =
            more.iter().chain(&log.notes).map(|note| printable(&format!("note: {note}"))).collect();
        if !notes.is_empty() {
            parts.push(notes.join("\n"));
        }
    }
    parts.join("\n\n") + "\n"
}

/// Whether a log was opened because the failure in another led to it.
fn is_side_log(report: &Report, log: &LogSummary) -> bool {
    let is_continued =
        |finding: &Finding| finding.knock_on.first().is_some_and(|effect| effect.file != log.file);
    report.findings.iter().any(|finding| finding.location.file == log.file && is_continued(finding))
}

pub(super) fn render(finding: &Finding, in_full: bool) -> String {
    let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let hedge = match (finding.certainty, finding.location.line) {
        (Certainty::Possible, Some(_)) => " (a guess)",
        (Certainty::Possible, None) if finding.severity == Severity::Warning => " (may be harmless)",
        (Certainty::Verified, Some(_)) => " (verified)",
        _ => "",
    };
    let title =
        level.primary_title(printable(&format!("{}{hedge}", finding.summary))).id(finding.cause.to_string());

    let (line, marked) = marked_line(finding);
    let (group, file) = (Group::with_title(title), printable(&finding.location.file));
    let mut group = match finding.location.line.map(|number| usize::try_from(number).unwrap_or(1)) {
        Some(number) if in_full => group.element(
            Snippet::source(line.as_str())
                .line_start(number)
                .path(file)
                .annotation(AnnotationKind::Primary.span(marked)),
        ),
        Some(number) => group.element(Origin::path(file).line(number)),
        None => group.element(Origin::path(file)),
    };
    let mut say = |level: Level<'static>, text: String| group = group.clone().element(level.message(text));
    if in_full {
        let notes =
            [&finding.explanation].into_iter().chain(&finding.evidence).filter(|note| !note.is_empty());
        notes.for_each(|note| say(Level::NOTE, fill(note)));
        if let Some(effect) = finding.knock_on.iter().find(|effect| contains_word(&effect.text, "error")) {
            say(
                Level::NOTE,
                fill(&format!(
                    "line {}{} follows from this: {}",
                    effect.line.unwrap_or_default(),
                    if effect.file == finding.location.file { "" } else { " of the build's log" },
                    shorten(&effect.text, 140)
                )),
            );
        }
        let binaries = finding.knock_on.iter().filter(|effect| effect.line.is_none());
        if let Some(files) = listing(binaries.map(|effect| base_name(&effect.file))) {
            say(Level::NOTE, fill(&format!("the same goes for {files}")));
        }
    }
    finding
        .fixes
        .iter()
        .take(if in_full { MOST_FIXES } else { 1 })
        .for_each(|fix| say(Level::HELP, help(fix)));
    for tempting in finding.wont_help.iter().filter(|_| in_full) {
        say(Level::NOTE, fill(&format!("will not help: {tempting}")));
    }
    Renderer::styled().term_width(WIDTH).render(&[group])
}

/// The finding's line and the part of it that names the subject. The renderer trims a long line
/// around a short mark, but never the mark itself.
fn marked_line(finding: &Finding) -> (String, Range<usize>) {
    let line = printable(&finding.location.text);
    let names = [&finding.detail, &finding.subject]
        .into_iter()
        .flatten()
        .flat_map(|name| [name.as_str(), base_name(name)]);
    let mut short_names = names.filter(|name| name.len() <= LONGEST_MARK);
    match short_names.find_map(|name| line.find(name).map(|start| start..start + name.len())) {
        Some(marked) => (line, marked),
        None => {
            let line = shorten(&line, WIDTH - 8);
            let whole = 0..line.len();
            (line, whole)
        }
    }
}

/// The command stands alone and unbroken, to be copied.
pub(super) fn help(fix: &Fix) -> String {
    match &fix.command {
        Some(command) => format!("{}\n    {}", fill(&fix.summary), printable(command)),
        None => fill(&fix.summary),
    }
}

pub(super) fn fill(text: &str) -> String {
    let whole_words = textwrap::Options::new(PARAGRAPH)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), whole_words)
}

pub(super) fn note_paragraph(note: &str) -> String {
    format!("note: {}", fill(note).replace('\n', "\n      "))
}

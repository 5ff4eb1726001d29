//! `triage` as one page that needs no other file.
//!
//! Everything is in the markup, escaped by `maud`, so the page reads without its script, which only
//! filters. A content security policy lets that script run and nothing else, and lets nothing load.

use std::cmp::Reverse;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::{appendices, change, count, headline, number, place, remarks, title};
use crate::compare::triage::{Group, Triage};
use crate::finding::{Cause, Finding, Location};
use crate::report::markdown::safe;
use crate::report::printable;
use crate::text::base_name;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// Causes that the chart shows before it is unfolded.
const MOST_BARS: usize = 10;
/// Groups of one cause that get a part of its bar to themselves.
const MOST_SEGMENTS: usize = 12;

pub(crate) fn html(triage: &Triage) -> String {
    // A browser hashes the script with its line ends made plain, whatever a checkout made of them.
    let script = SCRIPT.replace('\r', "");
    let hash = BASE64_STANDARD.encode(Sha256::digest(&script));
    let policy = format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (headline(triage)) " · buildwhy" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { (headline(triage)) }
                    p.quiet { (remarks(triage).join(" ")) }
                }
                main {
                    @if !triage.groups.is_empty() {
                        (chart(triage))
                        (groups(triage))
                    }
                    @if let Some(cured) = triage.cured.as_ref().filter(|cured| !cured.is_empty()) {
                        section #cured {
                            h2 { "Cured since the baseline" }
                            div.list { @for group in cured { (entry(group, None)) } }
                        }
                    }
                    @for (heading, entries) in appendices(triage).iter().filter(|(_, entries)| !entries.is_empty()) {
                        details.appendix open[entries.len() <= super::MOST_LISTED] {
                            summary { h2 { (heading) " " span.quiet { (number(entries.len())) } } }
                            ul.logs { @for (name, what) in entries { li { b { (printable(name)) } " " (safe(what)) } } }
                        }
                    }
                }
                footer.quiet { "Made by buildwhy " (env!("CARGO_PKG_VERSION")) " from the logs alone. Home folders and credentials in their lines are masked." }
                script { (PreEscaped(script)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn percent(part: usize, whole: usize) -> String {
    match 100.0 * part as f64 / whole as f64 {
        ..1.0 => "<1%".to_owned(),
        share => format!("{share:.0}%"),
    }
}

fn size(groups: &[&Group]) -> usize {
    groups.iter().map(|group| group.logs.len()).sum()
}

/// A bar for each cause, in a part for each of its groups.
fn chart(triage: &Triage) -> Markup {
    let mut groups: Vec<&Group> = triage.groups.iter().collect();
    groups.sort_by_key(|group| group.example.cause as u8);
    let mut causes: Vec<&[&Group]> = groups.chunk_by(|a, b| a.example.cause == b.example.cause).collect();
    causes.sort_by_key(|groups| Reverse(size(groups)));
    let longest = causes.first().map_or(1, |groups| size(groups));
    let bars = |causes: &[&[&Group]]| html! { @for groups in causes { (bar(groups, longest, triage.totals.failed)) } };
    let (first, rest) = causes.split_at(if causes.len() > MOST_BARS + 2 { MOST_BARS } else { causes.len() });
    html! {
        section #chart {
            h2 {
                "Failed builds by cause "
                span.key { "a part for each group" @if triage.cured.is_some() { "; " span.new { "■" } " new since the baseline" } }
            }
            (bars(first))
            @if !rest.is_empty() {
                details { summary.quiet { (rest.len()) " more causes" } (bars(rest)) }
            }
        }
    }
}

fn bar(groups: &[&Group], longest: usize, failed: usize) -> Markup {
    let cause: Cause = groups[0].example.cause;
    let width = |builds: usize| format!("{:.2}%", 100.0 * builds as f64 / longest as f64);
    let (own, rest) = groups.split_at(groups.len().min(MOST_SEGMENTS));
    html! {
        button.bar type="button" data-cause=(cause) aria-pressed="false" {
            span.cause { (cause) }
            svg aria-hidden="true" {
                @for (index, group) in own.iter().enumerate() {
                    rect.new[group.is_new()] x=(width(size(&own[..index]))) width=(width(group.logs.len())) height="100%" {
                        title { (count(group.logs.len(), "build")) ": " (safe(&title(group))) }
                    }
                }
                @if !rest.is_empty() {
                    rect.rest x=(width(size(own))) width=(width(size(rest))) height="100%" {
                        title { (count(size(rest), "build")) " in " (count(rest.len(), "smaller group")) }
                    }
                }
            }
            span.size { (number(size(groups))) }
            span.share { (percent(size(groups), failed)) }
        }
    }
}

fn groups(triage: &Triage) -> Markup {
    html! {
        section #groups {
            div.tools {
                h2 { "Groups" }
                input #filter type="search" placeholder="Filter by cause, name, log or message" aria-label="Filter" hidden;
                button #cause type="button" title="Show all causes" hidden {}
                @if triage.cured.is_some() { label hidden { input #new type="checkbox"; " new only" } }
                output #shown .quiet aria-live="polite" {}
            }
            div.list { @for group in &triage.groups { (entry(group, Some(triage.totals.failed))) } }
        }
    }
}

/// `failed` is the whole of which the group is a share, which a cured one is not.
fn entry(group: &Group, failed: Option<usize>) -> Markup {
    let example = &group.example;
    html! {
        details.group.new[group.is_new()] id=(group.signature) data-cause=(example.cause) {
            summary {
                span.size { (number(group.logs.len())) }
                span.share { @if let Some(failed) = failed { (percent(group.logs.len(), failed)) } }
                span.title { (prose(&title(group))) }
                @if let Some(change) = change(group) { span.change { (change) } }
                span.cause { (example.cause) }
            }
            div.body {
                (excerpt(example))
                @for note in [&example.explanation].into_iter().chain(&example.evidence).filter(|note| !note.is_empty()) {
                    p { (prose(&sentence(note))) }
                }
                @if !example.fixes.is_empty() {
                    h3 { "What to do" }
                    ol { @for fix in &example.fixes {
                        li { (prose(&fix.summary)) @if let Some(command) = &fix.command { pre.command { (safe(command)) } } }
                    } }
                }
                @for tempting in &example.wont_help { p { "Will not help: " (prose(tempting)) "." } }
                h3 { (count(group.logs.len(), "build")) }
                ul.logs {
                    @for (log, gist) in group.logs.iter().filter_map(|log| Some((log, log.gist.as_ref()?))) {
                        li { b { (printable(&place(&log.file, gist.line))) } " " (safe(&gist.text)) }
                    }
                }
            }
        }
    }
}

/// The example's lines, the one that shows the cause marked.
fn excerpt(finding: &Finding) -> Markup {
    let root = &finding.location;
    let is_root = |line: &Location| line.text.trim_start() == root.text && line.line <= root.line;
    let own = finding.excerpt.iter().rfind(|line| is_root(line)).unwrap_or(root);
    let mut lines: Vec<&Location> =
        [own].into_iter().chain(&finding.excerpt).chain(&finding.knock_on).collect();
    lines.retain(|line| line.line.is_some());
    lines.sort_by_key(|line| line.line);
    lines.dedup_by_key(|line| line.line);
    let follows = |line: &Location| finding.knock_on.iter().any(|effect| effect.line == line.line);
    html! {
        figure {
            figcaption { (printable(&place(&root.file, root.line))) }
            @for (index, line) in lines.iter().enumerate() {
                @let is_apart = index > 0 && !finding.excerpt.iter().any(|near| near.line == line.line) && lines[index - 1].line.map(|above| above.saturating_add(1)) != line.line;
                div.line.root[line.line == own.line].effect[follows(line)].apart[is_apart] {
                    span.number { (line.line.unwrap_or_default()) }
                    samp { @if line.line == own.line { (marked(&safe(&line.text), finding)) } @else { (safe(&line.text)) } }
                }
            }
        }
    }
}

fn marked(line: &str, finding: &Finding) -> Markup {
    let mut names =
        finding.subject.iter().chain(&finding.detail).flat_map(|name| [name.as_str(), base_name(name)]);
    let parts = names.find_map(|name| {
        line.split_once(name).filter(|_| !name.is_empty()).map(|(before, after)| (before, name, after))
    });
    let (before, name, after) = parts.unwrap_or(("", line, ""));
    html! { (before) mark { (name) } (after) }
}

/// Our prose, whose backticks mark code.
fn prose(text: &str) -> Markup {
    let text = safe(text);
    let parts: Vec<&str> =
        if text.matches('`').count().is_multiple_of(2) { text.split('`').collect() } else { vec![&text] };
    html! { @for (index, part) in parts.iter().enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn sentence(note: &str) -> String {
    let mut letters = note.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).chain((!note.ends_with('.')).then_some('.')).collect()
}

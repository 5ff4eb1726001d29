//! `doctor`'s report: a ticked list, JSON, or the environment part of a bug report.

use annotate_snippets::renderer::{AnsiColor, Style};

use super::markdown::{code, prose, section};
use super::text::render;
use super::{json_with, printable};
use crate::finding::Severity;
use crate::schema::doctor as schema;
use crate::text::shorten;
use crate::toolchain::doctor::{Examination, Fact, Mark};

/// The details that the summary does not already hold.
const SHOWN: &[&str] = &["probe", "target", "arch", "stubs", "host", "limit", "note"];
const NOT_PROBED: &str = "nothing was run, so this rests on files alone";

fn symbol(mark: Mark) -> (&'static str, Style) {
    match mark {
        Mark::Ok => ("✓", AnsiColor::Green.on_default()),
        Mark::Warning => ("!", AnsiColor::Yellow.on_default()),
        Mark::Error => ("✗", AnsiColor::Red.on_default()),
        Mark::Absent => ("-", Style::new().dimmed()),
    }
}

fn details<'f>(fact: &'f Fact, keys: &[&str]) -> Vec<&'f str> {
    let value = |key: &&str| fact.details.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str());
    keys.iter().filter_map(value).collect()
}

fn place(fact: &Fact) -> String {
    details(fact, &["path", "real_path"]).join(" → ")
}

fn verdict(examination: &Examination) -> String {
    let count = |severity, name: &str| match examination
        .report
        .findings
        .iter()
        .filter(|finding| finding.severity == severity)
        .count()
    {
        0 => format!("no {name}s"),
        1 => format!("1 {name}"),
        count => format!("{count} {name}s"),
    };
    let caveat = if examination.was_probed { String::new() } else { format!("; {NOT_PROBED}") };
    format!("{}, {}{caveat}", count(Severity::Error, "error"), count(Severity::Warning, "warning"))
}

pub(crate) fn text(examination: &Examination) -> String {
    let width = examination.facts.iter().map(|(_, fact)| fact.name.len()).max().unwrap_or(0);
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let one_line = |text: &str| printable(&shorten(text, 300)).replace('\n', " ");
    let mut lines = Vec::new();
    for facts in examination.facts.chunk_by(|one, other| one.0 == other.0) {
        lines.push(format!("{bold}{}{bold:#}", facts[0].0));
        for (_, fact) in facts {
            let (symbol, style) = symbol(fact.mark);
            lines.push(format!(
                "  {style}{symbol}{style:#} {:width$}  {}",
                one_line(&fact.name),
                one_line(&fact.summary)
            ));
            let more = [place(fact), details(fact, SHOWN).join("; ")];
            lines.extend(
                more.iter()
                    .filter(|line| !line.is_empty())
                    .map(|line| format!("    {:width$}  {dim}{}{dim:#}", "", one_line(line))),
            );
        }
    }
    let findings = examination.report.findings.iter().map(|finding| render(finding, true));
    let parts: Vec<String> =
        [lines.join("\n")].into_iter().chain(findings).chain([verdict(examination)]).collect();
    parts.join("\n\n") + "\n"
}

pub(crate) fn json(examination: &Examination) -> String {
    let facts = examination.facts.iter().map(|(topic, fact)| {
        let details = fact.details.iter().map(|(key, value)| (*key, value.as_str())).collect();
        let topic = topic.to_string().to_lowercase();
        (
            fact.name.as_str(),
            schema::Fact { topic, status: fact.mark.into(), summary: &fact.summary, details },
        )
    });
    json_with(&examination.report, schema::Doctor { probed: examination.was_probed, facts: facts.collect() })
}

pub(crate) fn markdown(examination: &Examination) -> String {
    let mut lines = vec!["## Environment".to_owned()];
    for facts in examination.facts.chunk_by(|one, other| one.0 == other.0) {
        lines.extend([String::new(), format!("**{}**", facts[0].0), String::new()]);
        for (_, fact) in facts {
            let mut parts = vec![code(&fact.summary)];
            parts.extend(Some(place(fact)).filter(|place| !place.is_empty()).map(|place| code(&place)));
            parts.extend(details(fact, SHOWN).into_iter().map(prose));
            let symbol = if fact.mark == Mark::Absent { "–" } else { symbol(fact.mark).0 };
            lines.push(format!("- {symbol} {}: {}", prose(&fact.name), parts.join(", ")));
        }
    }
    lines.extend(examination.report.findings.iter().flat_map(section));
    lines.extend([
        String::new(),
        format!("Made by buildwhy {}: {}.", env!("CARGO_PKG_VERSION"), verdict(examination)),
    ]);
    lines.join("\n") + "\n"
}

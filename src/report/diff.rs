//! The result of `diff`: the failure in brief, then the differences, most suspect first.

use super::markdown::{code, heading, prose};
use super::text::{note_paragraph, render};
use super::{json_with, printable};
use crate::compare::diff::{Comparison, Difference, Kind, Side};
use crate::schema::diff as schema;
use crate::text::shorten;

const MOST_SHOWN: usize = 10;
const MOST_IN_BRIEF: usize = 30;
/// A longer value is shown by the words that changed.
const LONGEST_VALUE: usize = 80;

const NO_DIFFERENCE: &str =
    "the logs show no difference in versions, flags, environment, platform or warnings";

pub(crate) fn json(comparison: &Comparison) -> String {
    let differences = comparison.differences.iter().map(|one| schema::Difference {
        kind: one.kind.to_string(),
        name: &one.name,
        good: one.good.as_ref().map(|side| side.value.as_str()),
        bad: one.bad.as_ref().map(|side| side.value.as_str()),
        good_line: line(&one.good),
        bad_line: line(&one.bad),
        confirmed: one.is_confirmed(),
        bearing: one.bearing.as_deref(),
    });
    json_with(
        &comparison.report,
        schema::Comparison { differences: differences.collect(), notes: &comparison.notes },
    )
}

pub(crate) fn text(comparison: &Comparison) -> String {
    let mut parts: Vec<String> =
        comparison.report.findings.first().map(|finding| render(finding, false)).into_iter().collect();
    let mut lines = vec![
        if comparison.differences.is_empty() { NO_DIFFERENCE } else { "what changed, most suspect first:" }
            .to_owned(),
    ];
    for (number, one) in (1..).zip(comparison.differences.iter().take(MOST_SHOWN)) {
        let bearing = one.bearing.as_ref().map(|bearing| format!(": {bearing}")).unwrap_or_default();
        lines.push(format!("{number:>3}. {} `{}`{bearing}", one.kind, shorten(&one.name, LONGEST_VALUE)));
        for (index, (label, side)) in [("good", &one.good), ("bad ", &one.bad)].into_iter().enumerate() {
            let place = line(side).map(|line| format!("  (line {line})")).unwrap_or_default();
            if side.is_some() || one.kind != Kind::Warning {
                lines.push(format!("       {label}  {}{place}", value(one, index)));
            }
        }
    }
    parts.push(printable(&lines.join("\n")));
    let notes: Vec<String> = notes(comparison, MOST_SHOWN).map(|note| note_paragraph(&note)).collect();
    parts.extend((!notes.is_empty()).then(|| notes.join("\n")));
    parts.join("\n\n") + "\n"
}

pub(crate) fn markdown(comparison: &Comparison) -> String {
    let mut lines = vec!["# Build comparison".to_owned()];
    lines.extend(comparison.report.findings.first().into_iter().flat_map(heading));
    lines.extend(["", "## What changed, most suspect first", ""].map(str::to_owned));
    lines.extend(comparison.differences.is_empty().then(|| format!("- {NO_DIFFERENCE}")));
    for (number, one) in (1..).zip(comparison.differences.iter().take(MOST_IN_BRIEF)) {
        let bearing = one.bearing.as_ref().map(|bearing| format!("; {}", prose(bearing))).unwrap_or_default();
        let [good, bad] = [0, 1].map(|index| code(&value(one, index)));
        lines.push(format!("{number}. {} {}: {good} became {bad}{bearing}", one.kind, code(&one.name)));
    }
    lines.extend(
        notes(comparison, MOST_IN_BRIEF).flat_map(|note| [String::new(), format!("Note: {}.", prose(&note))]),
    );
    lines.join("\n") + "\n"
}

/// Line 0 stands for the log as a whole.
fn line(side: &Option<Side>) -> Option<u64> {
    side.as_ref().map(|side| side.line).filter(|line| *line > 0)
}

/// The good value for 0, and the bad one for 1.
fn value(one: &Difference, index: usize) -> String {
    let sides = [&one.good, &one.bad];
    let is_long = sides.into_iter().flatten().any(|side| side.value.len() > LONGEST_VALUE);
    let by_words = is_long && sides.iter().all(|side| side.is_some()) && !one.changed.concat().is_empty();
    match sides[index] {
        None if one.is_confirmed() => "(absent)".to_owned(),
        None => "(this log does not say)".to_owned(),
        Some(side) if side.value.is_empty() => "(empty)".to_owned(),
        Some(_) if by_words && one.changed[index].is_empty() => "… (without that)".to_owned(),
        Some(_) if by_words => format!("… {} …", shorten(&one.changed[index].join(" "), 2 * LONGEST_VALUE)),
        Some(side) => shorten(&side.value, 2 * LONGEST_VALUE),
    }
}

fn notes(comparison: &Comparison, shown: usize) -> impl Iterator<Item = String> {
    let more = comparison.differences.len().saturating_sub(shown);
    let more = (more > 0).then(|| format!("{more} more; `--format json` lists them"));
    more.into_iter().chain(comparison.notes.iter().cloned())
}

//! The report of `fix`: the edits, then what they leave and why, then the verdict.

use annotate_snippets::{Group, Level, Origin, Renderer};

use super::binaries::{findings, verdicts};
use super::markdown::{code, prose, section};
use super::text::{fill, help};
use super::{json_with, printable};
use crate::finding::{Finding, Fix, FixKind};
use crate::repair::{Outcome, Repair, Step};
use crate::schema::fix as schema;
use crate::text::base_name;

/// Files whose plan is shown in full, and findings that are named for one.
const MOST_REPAIRS: usize = 10;
const MOST_CURES: usize = 4;

pub(crate) fn json<'a>(outcome: &'a Outcome) -> String {
    let edit = |step: &'a Step| schema::Edit {
        kind: step.kind,
        summary: &step.summary,
        command: step.command.as_deref(),
        link_flag: step.link_flag.as_deref(),
        lasting_cure: &step.lasting_cure,
    };
    let repair = |repair: &'a Repair| schema::Repair {
        path: &repair.path,
        cures: &repair.cures,
        edits: repair.steps.iter().map(edit).collect(),
        notes: &repair.notes,
        applied: repair.backup.is_some(),
        backup: repair.backup.as_deref(),
    };
    let remaining = |(finding, reason): &'a (Finding, Option<String>)| schema::Remaining {
        severity: finding.severity,
        cause: finding.cause,
        subject: finding.subject.as_deref(),
        path: &finding.location.file,
        summary: &finding.summary,
        reason: reason.as_deref(),
    };
    let (plan, remaining) =
        (outcome.repairs.iter().map(repair).collect(), outcome.remaining.iter().map(remaining).collect());
    json_with(&outcome.report, schema::Fix { plan, remaining })
}

/// With colour codes, for the writer to strip where they are unwanted.
pub(crate) fn text(outcome: &Outcome, was_told_to_write: bool) -> String {
    let Outcome { repairs, report, remaining, .. } = outcome;
    let mut parts: Vec<String> = repairs.iter().take(MOST_REPAIRS).map(render).collect();
    let others = repairs
        .iter()
        .skip(MOST_REPAIRS)
        .map(|repair| format!("{}: `{}`: {}", state(repair), repair.path, title(repair)));
    parts.extend(Some(printable(&others.collect::<Vec<_>>().join("\n"))).filter(|others| !others.is_empty()));
    parts.extend(findings(&remaining.iter().map(explained).collect::<Vec<_>>()));

    let mut closing = verdicts(report.files.as_deref().unwrap_or_default());
    let mut backups: Vec<&String> = repairs.iter().filter_map(|repair| repair.backup.as_ref()).collect();
    backups.dedup();
    closing.extend(backups.iter().map(|backup| format!("note: the original is kept as `{backup}`")));
    if backups.iter().any(|backup| backup.contains(".whl.")) {
        closing.push("note: move that away before you upload the folder's wheels".into());
    }
    if repairs.is_empty() {
        closing.push(if report.has_error() { "nothing was changed" } else { "nothing to change" }.into());
    } else if !was_told_to_write {
        closing.insert(0, "after this plan:".into());
        closing.push("nothing was written; `--apply` carries out the plan and keeps a backup".into());
    }
    parts.push(printable(&closing.join("\n")));
    parts.join("\n\n") + "\n"
}

fn state(repair: &Repair) -> &'static str {
    if repair.backup.is_some() { "fixed" } else { "plan" }
}

fn title(repair: &Repair) -> String {
    repair.steps.iter().map(|step| step.summary.as_str()).collect::<Vec<_>>().join("; ")
}

/// What is said of a repair before its commands.
fn remarks(repair: &Repair) -> impl Iterator<Item = String> {
    let more = repair.cures.len().checked_sub(MOST_CURES).filter(|more| *more > 0);
    let cures = repair.cures.iter().take(MOST_CURES).map(|finding| format!("cures: {finding}"));
    cures.chain(more.map(|more| format!("cures {more} more"))).chain(repair.notes.iter().cloned())
}

fn render(repair: &Repair) -> String {
    let heading = printable(&format!("`{}`: {}", base_name(&repair.path), title(repair)));
    let group = Group::with_title(Level::HELP.with_name(state(repair)).primary_title(heading))
        .element(Origin::path(printable(&repair.path)));
    let notes = remarks(repair).map(|remark| Level::NOTE.message(fill(&remark)));
    let commands = repair.steps.iter().filter(|step| step.command.is_some()).map(|step| {
        help(&Fix {
            kind: FixKind::Edit,
            summary: "the same edit as a command".into(),
            command: step.command.clone(),
        })
    });
    let cures = repair.steps.iter().map(|step| fill(&format!("to cure it for good, {}", step.lasting_cure)));
    let helps = commands.chain(cures).map(|text| Level::HELP.message(text));
    Renderer::styled().render(&[group.elements(notes.chain(helps))])
}

/// The reason comes first, so that even a brief rendering has it.
fn explained((finding, reason): &(Finding, Option<String>)) -> Finding {
    let mut finding = finding.clone();
    let reason = reason.iter().map(|reason| Fix {
        kind: FixKind::Other,
        summary: format!("not repaired: {reason}"),
        command: None,
    });
    finding.fixes.splice(0..0, reason);
    finding
}

pub(crate) fn markdown(outcome: &Outcome) -> String {
    let mut lines = vec!["# Repair".to_owned()];
    for repair in outcome.repairs.iter().take(MOST_REPAIRS) {
        lines.extend([
            String::new(),
            format!("## {} ({})", code(&repair.path), state(repair)),
            String::new(),
        ]);
        for Step { summary, command, lasting_cure, .. } in &repair.steps {
            lines.push(format!("- {}", prose(summary)));
            lines.extend(command.iter().map(|command| format!("  - as a command: {}", code(command))));
            lines.push(format!("  - for good: {}", prose(lasting_cure)));
        }
        lines.extend(remarks(repair).map(|remark| format!("- {}", prose(&remark))));
        lines
            .extend(repair.backup.iter().map(|backup| format!("- the original is kept as {}", code(backup))));
    }
    match outcome.repairs.len() {
        0 => lines.extend([String::new(), "No edit is planned.".into()]),
        1..=MOST_REPAIRS => {}
        all => lines.extend([String::new(), format!("{} further files are left out.", all - MOST_REPAIRS)]),
    }
    lines.extend(outcome.remaining.iter().take(MOST_REPAIRS).flat_map(|left| section(&explained(left))));
    lines.extend([String::new(), "## Files after the plan".into(), String::new()]);
    let files = verdicts(outcome.report.files.as_deref().unwrap_or_default());
    lines.extend(files.iter().map(|line| format!("- {}", prose(line))));
    lines.join("\n") + "\n"
}

//! The result of `bisect`: the answer, the history as far as it is known, and the failure.

use super::markdown::{block, prose, section};
use super::text::{note_paragraph, render};
use super::{json_with, printable};
use crate::compare::bisect::{Bisection, Boundary, Outcome, Progress, Trial};
use crate::schema::bisect as schema;
use crate::text::{listing, shell_word, shorten};

pub(crate) fn json(bisection: &Bisection) -> String {
    fn boundary(boundary: &Boundary) -> schema::Boundary<'_> {
        schema::Boundary { good: &boundary.good, bad: &boundary.bad }
    }
    let trials = bisection.trials.iter().map(|trial| schema::Trial {
        version: &trial.version,
        outcome: trial.outcome.to_string(),
        reason: trial.reason.as_deref(),
        cached: trial.cached.as_deref(),
        log: trial.log.display().to_string(),
    });
    let more = schema::Bisection {
        newest_good: bisection.newest_good.as_deref(),
        boundaries: bisection.boundaries.iter().map(boundary).collect(),
        recoveries: bisection.recoveries.iter().map(boundary).collect(),
        trials: trials.collect(),
        untried: bisection.untried().collect(),
        versions: &bisection.versions,
        state: bisection.state.display().to_string(),
    };
    json_with(&bisection.report, more)
}

pub(crate) fn text(bisection: &Bisection) -> String {
    let mut parts = vec![printable(&answer(bisection).join("\n")), printable(&history(bisection).join("\n"))];
    parts.extend(bisection.report.findings.first().map(|finding| render(finding, true)));
    let mut closing: Vec<String> = notes(bisection).iter().map(|note| note_paragraph(note)).collect();
    let log = |version| {
        let trial = bisection.trial(version).filter(|trial| !trial.is_silent)?;
        Some(shell_word(&trial.log.to_string_lossy()).into_owned())
    };
    if let Some((good, bad)) =
        bisection.boundaries.last().and_then(|last| log(&last.good).zip(log(&last.bad)))
    {
        closing.push(printable(&format!("help: compare the two sides\n      buildwhy diff {good} {bad}")));
    }
    parts.push(closing.join("\n"));
    parts.join("\n\n") + "\n"
}

pub(crate) fn markdown(bisection: &Bisection) -> String {
    let mut lines = vec!["# Bisection".to_owned(), String::new()];
    lines.extend(answer(bisection).iter().chain(&notes(bisection)).map(|line| format!("- {}", prose(line))));
    lines.extend(block("The versions, oldest first:", history(bisection).into_iter()));
    lines.extend(bisection.report.findings.first().into_iter().flat_map(section));
    lines.join("\n") + "\n"
}

pub(crate) fn progress(progress: &Progress) -> String {
    printable(&match progress {
        Progress::Resumed { trials } => format!("resuming after {trials} trial(s); `--fresh` starts again\n"),
        Progress::Trying { version, number } => format!("trial {number}: {version} ... "),
        Progress::Tried(trial) => verdict(trial) + "\n",
    })
}

fn answer(bisection: &Bisection) -> Vec<String> {
    let headline = match (&bisection.newest_good, bisection.has(Outcome::Bad)) {
        (Some(version), true) => format!("newest good version: {version}"),
        (Some(version), false) => format!("newest good version: {version}; no version that was tried is bad"),
        (None, true) => "no version that was tried is good: the fault may lie elsewhere".to_owned(),
        (None, false) => "no answer: every trial was skipped".to_owned(),
    };
    let doubt = |boundary: &Boundary| {
        listing(&boundary.between).map(|between| format!(" (no verdict on {between})")).unwrap_or_default()
    };
    let place = |version: &String| bisection.versions.iter().position(|one| one == version);
    let breaks = bisection
        .boundaries
        .iter()
        .map(|at| (place(&at.bad), format!("breaks between {} and {}{}", at.good, at.bad, doubt(at))));
    let cures = bisection
        .recoveries
        .iter()
        .map(|at| (place(&at.good), format!("works again between {} and {}{}", at.bad, at.good, doubt(at))));
    let mut changes: Vec<_> = breaks.chain(cures).collect();
    changes.sort();
    [headline].into_iter().chain(changes.into_iter().map(|(_, line)| line)).collect()
}

/// A row for each trial, and for each run of untried versions.
fn history(bisection: &Bisection) -> Vec<String> {
    let is_untried = |version: &String| bisection.trial(version).is_none();
    let row = |run: &[String]| match (bisection.trial(&run[0]), run) {
        (Some(trial), _) => (trial.version.clone(), verdict(trial)),
        (None, [first, _, .., last]) => (format!("{first} … {last}"), format!("not tried ({})", run.len())),
        (None, _) => (run.join(", "), "not tried".to_owned()),
    };
    let rows: Vec<_> = bisection.versions.chunk_by(|a, b| is_untried(a) && is_untried(b)).map(row).collect();
    let width = rows.iter().map(|(versions, _)| versions.chars().count()).max().unwrap_or(0).min(40);
    rows.iter().map(|(versions, verdict)| format!("  {versions:width$}  {verdict}")).collect()
}

fn verdict(trial: &Trial) -> String {
    match &trial.reason {
        Some(reason) if trial.outcome == Outcome::Skipped => {
            format!("{} ({})", trial.outcome, shorten(reason, 200))
        }
        _ => trial.outcome.to_string(),
    }
}

fn notes(bisection: &Bisection) -> Vec<String> {
    let bad = bisection.trials.iter().find(|trial| trial.outcome == Outcome::Bad);
    let unexplained =
        bad.and_then(|trial| trial.reason.as_ref()).filter(|_| bisection.report.findings.is_empty());
    let cached = bisection.trials.iter().find_map(|trial| Some((&trial.version, trial.cached.as_ref()?)));
    let (untried, all) = (bisection.untried().count(), bisection.versions.len());
    [
        unexplained.map(|reason| format!("the failure: {reason}")),
        cached.map(|(version, line)| {
            format!(
                "the trial of {version} reused an earlier build (`{line}`), so its outcome may be another \
                 version's; make COMMAND start clean"
            )
        }),
        (untried > 0).then(|| {
            format!("{untried} of {all} versions were not tried, and could go either way; `--all` tries them")
        }),
        (bisection.resumed > 0).then(|| {
            format!("{} trial(s) are from an earlier run; `--fresh` repeats them", bisection.resumed)
        }),
        bisection
            .trials
            .first()
            .and_then(|trial| trial.log.parent())
            .map(|logs| format!("the logs are in `{}`", logs.display())),
    ]
    .into_iter()
    .flatten()
    .collect()
}

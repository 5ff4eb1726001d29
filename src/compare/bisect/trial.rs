//! Runs the command for one version, and says whether it failed as another did.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::{Outcome, Search, script};
use crate::diagnose::Explainer;
use crate::finding::{self, Cause, Finding, Severity};
use crate::input;
use crate::log::Tap;
use crate::process::{self, Ending};
use crate::schema::bisect::{Failure, Record, Status};
use crate::text::{contains_any, shorten};

/// The status by which a command asks to be skipped, as under `git bisect run`.
const SKIP: i32 = 125;

/// Failures of the machine or the moment, which say nothing of the version.
const INCIDENTAL: &[Cause] = &[Cause::Network, Cause::DiskFull, Cause::ChecksumMismatch];

/// `None` if we were interrupted. `log_name` is how the state file names `path`.
pub(super) fn run(
    search: &Search,
    version: &str,
    path: &Path,
    log_name: String,
    explainer: &Explainer,
) -> Result<Option<Record>, String> {
    let unwritable = |error: io::Error| format!("cannot write {}: {error}", path.display());
    let mut log = File::create(path).map_err(unwritable)?;
    let mut record = Record { version: version.to_owned(), log: log_name, ..Record::default() };
    let ending = match script::fill(&search.command, version) {
        None => Err("it has characters that a shell would act on, and `{}` stands in a script; pass it \
                     as an argument instead: sh -c '… \"$1\" …' sh {}"
            .to_owned()),
        Some(words) => match process::logged(Command::new(&words[0]).args(&words[1..]), &log, search.limit) {
            Ok(ending) => Ok(ending),
            Err(error) if script::names_program(&search.command) => {
                Err(format!("cannot run `{}`: {error}", words[0]))
            }
            Err(error) => return Err(format!("cannot run `{}`: {error}", words[0])),
        },
    };
    let how = match ending {
        Ok(Ending::Interrupted) => return Ok(None),
        // A signal sent to all of a job's processes may reach the trial first.
        Ok(_) if process::is_interrupted() => return Ok(None),
        Ok(Ending::Exited(SKIP)) => Err(format!("it asked to be skipped, by exit status {SKIP}")),
        Ok(Ending::Exited(status)) => Ok(format!("exit status {status}")),
        Ok(Ending::Signalled(signal)) => Ok(format!("signal {signal}")),
        Ok(Ending::TimedOut) => {
            Err(format!("it ran past the time limit of {}", humantime::format_duration(search.limit)))
        }
        Err(ref reason) => {
            writeln!(log, "buildwhy: not run: {reason}").map_err(unwritable)?;
            Err(reason.clone())
        }
    };
    match how {
        Ok(how) => examine(&mut record, path, ending.is_ok_and(Ending::is_success), &how, explainer),
        Err(reason) => record.reason = Some(reason),
    }
    Ok(Some(record))
}

/// Fills in the record from the log of a command that ended by itself, in the manner `how`.
fn examine(record: &mut Record, log: &Path, succeeded: bool, how: &str, explainer: &Explainer) {
    let mut last = String::new();
    let watch = |_, line: &str| {
        if !line.is_empty() {
            line.trim().clone_into(&mut last);
        }
        if record.cached.is_none() && is_cached_wheel(line) {
            record.cached = Some(shorten(line.trim(), 160));
        }
    };
    // A command may fail in silence, and an empty log has no report.
    let report = File::open(log).and_then(|log| explainer.explain("", Tap::new(input::text(log)?, watch)));
    if succeeded {
        let is_idle =
            contains_any(&last, &["Nothing to be done for", "' is up to date", "ninja: no work to do"]);
        record.cached = record.cached.take().or(is_idle.then(|| shorten(&last, 160)));
        record.status = Status::Succeeded;
        return;
    }

    let findings = report.map(|report| report.findings).unwrap_or_default();
    let errors: Vec<&Finding> = findings.iter().filter(|one| one.severity == Severity::Error).collect();
    let failure = |one: &&Finding| Failure {
        cause: one.cause,
        subject: one.subject.clone(),
        detail: one.detail.clone(),
    };
    record.failures = errors.iter().map(failure).collect();
    let Some(root) = errors.first() else {
        let detail = format!("{how}: {}", finding::shape(&masked(&last, &record.version)));
        record.failures.push(Failure { cause: Cause::Unknown, subject: None, detail: Some(detail) });
        let words = if last.is_empty() { "no output".into() } else { format!("`{}`", shorten(&last, 100)) };
        (record.status, record.reason) = (Status::Failed, Some(format!("{how}, after {words}")));
        return;
    };
    let is_unavailable = root.cause == Cause::DependencyResolution
        && masked(&root.location.text, &record.version) != root.location.text;
    record.status =
        if is_unavailable || INCIDENTAL.contains(&root.cause) { Status::Void } else { Status::Failed };
    record.reason = Some(format!("{}: {}", root.cause, root.summary));
}

/// A wheel that pip built earlier, against whatever was installed then. Indexes take no `linux_` wheels.
fn is_cached_wheel(line: &str) -> bool {
    line.contains("Using cached ") && line.contains("-linux_")
}

/// A trial is bad if the reference's root cause is among its errors; parallel jobs report in any order.
pub(super) fn judge(record: &Record, reference: Option<&Record>) -> Outcome {
    let sought = reference.and_then(|reference| Some(signatures(reference.failures.first()?, reference)));
    let is_sought = |failure| {
        sought
            .as_ref()
            .is_some_and(|sought| sought.iter().zip(&signatures(failure, record)).any(|(a, b)| a == b))
    };
    match record.status {
        Status::Succeeded => Outcome::Good,
        Status::Failed if record.failures.iter().any(is_sought) => Outcome::Bad,
        _ => Outcome::Skipped,
    }
}

/// The signature as it is, and without what moves from release to release while the failure stays: the
/// version in a subject such as `foo-1.2/foo.h`, and the namespace of a C++ name.
fn signatures(failure: &Failure, record: &Record) -> [String; 2] {
    let Failure { cause, subject, detail } = failure;
    let namespace = pattern!(r"\b[a-z_]\w*::");
    let mask = |text: &Option<String>| {
        text.as_ref().map(|text| masked(&namespace.replace_all(text, ""), &record.version))
    };
    [
        finding::signature(*cause, subject.as_deref(), detail.as_deref()),
        finding::signature(*cause, mask(subject).as_deref(), mask(detail).as_deref()),
    ]
}

/// `text` with `{}` for the version, except where that is part of a longer number or word.
fn masked(text: &str, version: &str) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(version) {
        let (before, after) = (&text[..at], &text[at + version.len()..]);
        let continues = before.trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit())
            || after.starts_with(char::is_alphanumeric)
            || after.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit());
        if !continues {
            result.extend([&text[done..at], "{}"]);
            done = at + version.len();
        }
    }
    result + &text[done..]
}

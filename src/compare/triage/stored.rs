//! Reads the stored JSON of `triage`, `explain` and the other commands back into records.
//!
//! Stored signatures and groups are never used: they are made again from cause, subject and detail.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufReader, Read};

use super::Record;
use super::builds::uncompressed;
use super::pool::{Pool, locations};
use crate::diagnose::Gist;
use crate::finding::{Finding, Location, Severity};
use crate::input::PIPED;
use crate::schema::triage::{Failure, Log, Stored, known_cause};
use crate::text::{decode, shorten};

/// The bytes by which a report is told from a log.
pub(super) const HEAD: usize = 64;

pub(super) fn is_report(name: &str, head: &[u8]) -> bool {
    const KEYS: &[&str] = &["\"schema\"", "\"findings\"", "\"cured\"", "\"files\""];
    let Some(inside) = head.trim_ascii_start().strip_prefix(b"{") else { return false };
    uncompressed(name).ends_with(".json")
        || KEYS.iter().any(|key| inside.trim_ascii_start().starts_with(key.as_bytes()))
}

/// Our own page or text quotes the lines of many logs, and would pass for one more.
pub(super) fn refuse_other_formats(head: &[u8]) -> io::Result<()> {
    let own = pattern!(
        r#"\A(?:(?:# )?(?:[\d,]+ of [\d,]+ builds? failed, in |No failure found in [\d,]+ build)|<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><met)"#
    );
    match own.is_match(&decode(head)) {
        true => Err(io::Error::other(
            "it is a report for people; only one made with `--format json` can be read back",
        )),
        false => Ok(()),
    }
}

/// A file may hold several reports, one after another.
pub(super) fn read(name: &str, text: impl Read, pool: &Pool) -> io::Result<()> {
    for (number, report) in (1..).zip(serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter())
    {
        let report: Stored = report.map_err(|error| match error.classify() {
            serde_json::error::Category::Io => error.into(),
            _ => unusable(error),
        })?;
        let origin = if number == 1 { name.to_owned() } else { format!("{name}#{number}") };
        absorb(report, &origin, pool)?;
    }
    Ok(())
}

fn unusable(reason: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("it is JSON, but no usable report: {reason}"))
}

fn absorb(report: Stored, origin: &str, pool: &Pool) -> io::Result<()> {
    // A piped log has no name but its report's.
    let named = |file: &str| if file == PIPED { origin } else { file }.to_owned();
    let mut findings: Vec<Finding> =
        report.findings.into_iter().chain(report.other_findings).map(Finding::from).collect();
    findings.iter_mut().flat_map(locations).for_each(|location| location.file = named(&location.file));
    if report.groups.is_some() && report.logs.is_none() {
        return Err(unusable("it has `groups` without the `logs` that they are made from"));
    }
    let mut logs = report.logs.unwrap_or_default();
    logs.iter_mut().for_each(|log| log.file = named(&log.file).into());

    if report.groups.is_none() {
        explained(logs, findings, origin, pool);
    } else {
        triaged(logs, findings, origin, pool);
    }
    report
        .unreadable
        .iter()
        .for_each(|entry| pool.fail(&entry.file, &io::Error::other(entry.reason.to_string())));
    Ok(())
}

fn triaged(logs: Vec<Log>, mut examples: Vec<Finding>, origin: &str, pool: &Pool) {
    examples.retain(|example| example.severity == Severity::Error);
    let shown: HashSet<String> = examples.iter().map(Finding::signature).collect();
    examples.into_iter().for_each(|example| pool.offer_example(example, Some(origin)));
    for Log { file, lines, fails_job, failure, .. } in logs {
        let record = Record { file: file.into(), lines, fails_job, gist: failure.map(gist) };
        if let Some(gist) = record.error().filter(|gist| !shown.contains(&gist.signature())) {
            pool.offer_example(bare_example(gist.clone(), &record.file), Some(origin));
        }
        pool.add(record, Some(origin));
    }
}

/// For a failure that the report's release took for another, and so stored no example of.
fn bare_example(Gist { cause, certainty, subject, detail, line, text, .. }: Gist, file: &str) -> Finding {
    let summary = format!("the build failed: {}", shorten(&text, 160));
    let location = Location { file: file.to_owned(), line, text };
    Finding { certainty, subject, detail, location, ..Finding::verified(cause, "stored", "", summary) }
}

fn gist(Failure { severity, cause, certainty, subject, detail, line, text }: Failure) -> Gist {
    let (cause, detail) = known_cause(&cause, detail.map(String::from));
    Gist { severity, cause, certainty, subject: subject.map(String::from), detail, line, text: text.into() }
}

fn explained(logs: Vec<Log>, mut findings: Vec<Finding>, origin: &str, pool: &Pool) {
    findings.sort_by_key(|finding| finding.severity);
    let mut files: BTreeMap<String, (Option<Log>, Vec<Finding>)> =
        logs.into_iter().map(|log| (log.file.to_string(), (Some(log), Vec::new()))).collect();
    for finding in findings {
        files.entry(finding.location.file.clone()).or_default().1.push(finding);
    }
    if files.is_empty() {
        files.insert(origin.to_owned(), Default::default());
    }

    for (file, (log, mut findings)) in files {
        let fails_job = findings
            .iter_mut()
            .flat_map(locations)
            .any(|line| line.text.starts_with("Process completed with exit code"));
        let lines = log.as_ref().map_or(0, |log| log.lines);
        let record = Record { file, lines, fails_job, gist: findings.first().map(Gist::from) };
        let damaged = log.filter(|log| log.complete == Some(false));
        if let Some(log) = &damaged {
            pool.fail(
                &record.file,
                &io::Error::other(log.notes.first().map_or("it is cut off", String::as_str)),
            );
        }
        if damaged.is_none() || record.error().is_some() {
            pool.add(record, Some(origin));
        }
        findings.into_iter().take(1).for_each(|root| pool.offer_example(root, Some(origin)));
    }
}

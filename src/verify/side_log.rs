//! Finds the log in which a configure step keeps the real error, and the check that failed in it.
//!
//! Such a log is full of checks that were meant to fail. Only the last one is explained.

use std::io::Read;
use std::path::PathBuf;

use super::inquiry::Inquiry;
use super::sort::Sort;
use crate::diagnose::Explainer;
use crate::finding::{Cause, Finding, LogSummary, Severity};
use crate::machine::path;
use crate::text::{base_name, contains_any, contains_word, decode, library_name};

const LONGEST_LOG: u64 = 64 << 20;
/// Where each tool keeps its log, from the folder that it configures.
const PLACES: &[&str] = &[
    "config.log",
    "mkmf.log",
    "meson-logs/meson-log.txt",
    "CMakeFiles/CMakeConfigureLog.yaml",
    "CMakeFiles/CMakeError.log",
];

pub(crate) fn is_side_log(file: &str) -> bool {
    PLACES.iter().any(|place| base_name(place) == base_name(file))
}

pub(super) struct Continued {
    pub(super) finding: Finding,
    pub(super) log: LogSummary,
    pub(super) file: PathBuf,
    /// The check is the one that the failure on the screen is about.
    pub(super) is_tied: bool,
}

fn candidates(site: &Inquiry) -> Vec<PathBuf> {
    let held = site.scene.sightings().into_iter().flat_map(|seen| seen.logs.iter().rev().cloned());
    let named = site.trail.logs.iter().rev().filter_map(|file| site.seek(file));
    let beside =
        site.worked_in.iter().flat_map(|folder| PLACES.iter().map(|place| path::join(folder, place)));
    let own = site.project().files().filter(|file| is_side_log(file)).cloned();
    let is_of_this_build = |file: &String| {
        let written = site.metadata(file).filter(|file| file.is_file()).and_then(|file| file.modified().ok());
        written.is_some_and(|time| site.scene.run.as_ref().is_none_or(|run| time >= run.started))
            && !site.is_newer_than_log(file)
    };
    let mut files: Vec<PathBuf> = Vec::new();
    for file in held.chain(
        named.chain(beside).chain(own).filter(is_of_this_build).map(|file| site.machine.host_path(&file)),
    ) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    files
}

/// The lines of the last check, as a range of indices.
fn last_check(name: &str, lines: &[&str]) -> Option<std::ops::Range<usize>> {
    let last =
        |end: usize, is_wanted: &dyn Fn(&str) -> bool| lines[..end].iter().rposition(|line| is_wanted(line));
    let (end, start): (usize, &dyn Fn(&str) -> bool) = match name {
        "config.log" => {
            let end = last(lines.len(), &|line| pattern!(r"^configure:\d+: error").is_match(line))?;
            (end, &|line| pattern!(r"^configure:\d+: checking").is_match(line))
        }
        "meson-log.txt" => {
            let end = last(lines.len(), &|line| line.contains("ERROR: "))?;
            (end, &|line| {
                pattern!(r"^Running (?:compile|command)|^Sanity (?:testing|check compiler command)")
                    .is_match(line)
            })
        }
        "CMakeConfigureLog.yaml" => (lines.len(), &|line| line.contains("kind: \"try_")),
        "CMakeError.log" => {
            (lines.len(), &|line| line.ends_with("with the following output:") || line.ends_with("failed."))
        }
        "mkmf.log" => (lines.len(), &|line| line.starts_with("LD_LIBRARY_PATH=") || line.starts_with('"')),
        _ => return Some(0..lines.len()),
    };
    Some(last(end, start)?..end)
}

/// Whether the finding says no more than that a configure step failed.
fn is_vague(finding: &Finding) -> bool {
    finding.cause == Cause::Unknown || Sort::ConfigureFailed.covers(finding)
}

/// The finding behind `finding`, if a configure step's log has one.
pub(super) fn continued(site: &Inquiry, finding: &Finding, passage: &str) -> Option<Continued> {
    let is_from_configure = contains_any(
        passage,
        &["configure: error", "CMake Error", "meson.build", "extconf", "mkmf", "vcpkg", "Meson"],
    );
    if !is_from_configure || finding.severity != Severity::Error {
        return None;
    }
    candidates(site).into_iter().take(4).find_map(|file| {
        let mut bytes = Vec::new();
        std::fs::File::open(&file).ok()?.take(LONGEST_LOG).read_to_end(&mut bytes).ok()?;
        let text = decode(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        let name = file.file_name()?.to_str()?;
        let check = last_check(name, &lines)?;
        let told = lines[check.clone()].join("\n");
        // `configure` and Meson repeat their error in the log, which ties the two together.
        let error =
            lines.get(check.end..).unwrap_or_default().iter().take(3).filter_map(|line| {
                line.to_lowercase().split_once("error: ").map(|(_, error)| error.to_owned())
            });
        let is_same_run = error.clone().next().is_none()
            || error.into_iter().any(|error| contains_word(passage, error.get(..20).unwrap_or(&error)));
        let stem = finding
            .subject
            .as_deref()
            .map(|subject| library_name(subject.split('.').next().unwrap_or(subject)));
        let is_tied = name == "config.log" && passage.contains("... no\nconfigure: error")
            || is_vague(finding)
            || stem.is_some_and(|stem| stem.len() > 2 && contains_word(&told, stem));
        if !is_same_run {
            return None;
        }

        // The blank lines keep the numbers, and the last line says that this error was not survived.
        let excerpt = format!("{}{told}\nmake: *** [check] Error 1\n", "\n".repeat(check.start));
        let shown =
            site.machine.enter(&file).map_or_else(|_| file.display().to_string(), |inner| site.show(&inner));
        let mut report =
            Explainer::new(site.rules).explain(&shown, without_verdicts(&excerpt).as_bytes()).ok()?;
        let is_telling = |inner: &Finding| {
            inner.severity == Severity::Error
                && !is_vague(inner)
                && (is_vague(finding) || inner.cause != Cause::SourceError)
        };
        let mut inner = report.findings.into_iter().find(is_telling)?;
        inner.knock_on = [finding.location.clone()].into_iter().chain(finding.knock_on.clone()).collect();
        let log = LogSummary { lines: lines.len() as u64, ..report.logs.pop()? };
        Some(Continued { finding: inner, log, file, is_tied })
    })
}

/// A check's output without the test program and the tool's word that it carried on.
fn without_verdicts(check: &str) -> String {
    let is_verdict = |line: &str| {
        line.starts_with("| ")
            || pattern!(r"^configure:(?:\d+:)? (?:\$\? =|result|failed program)").is_match(line)
    };
    check.lines().map(|line| if is_verdict(line) { "" } else { line }).flat_map(|line| [line, "\n"]).collect()
}

//! The findings that a project has decided to live with, so that only new ones fail its CI.
//!
//! An entry is a cause, a subject and a detail. It is compared by signature, which each release
//! makes afresh, so it holds in any folder and after an upgrade.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::file;
use crate::finding::{Cause, Finding, Report, Severity, signature};
use crate::input;

const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    cause: Cause,
    subject: Option<String>,
    detail: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(skip_serializing)]
    #[expect(dead_code, reason = "it is checked before the rest is read")]
    format: u32,
    #[serde(default)]
    accept: Vec<Entry>,
}

pub(crate) struct Accepted {
    path: PathBuf,
    /// As it was read, so that adding to it keeps its comments.
    text: String,
    entries: Vec<Entry>,
}

impl Entry {
    fn signature(&self) -> String {
        signature(self.cause, self.subject.as_deref(), self.detail.as_deref())
    }
}

impl Accepted {
    /// With `may_be_new`, a file that does not exist is an empty one.
    pub(crate) fn read(path: &Path, may_be_new: bool) -> Result<Self, String> {
        let unusable = |reason: String| format!("cannot use {}: {reason}", path.display());
        let text = match input::whole_text(path) {
            Err(_) if may_be_new && !path.exists() => format!("format = {FORMAT}\n"),
            read => read.map_err(|error| unusable(error.to_string()))?,
        };
        let table: toml::Table = toml::from_str(&text).map_err(|error| unusable(error.to_string()))?;
        match table.get("format").and_then(toml::Value::as_integer) {
            Some(format) if format == i64::from(FORMAT) => {}
            Some(format) => {
                return Err(unusable(format!("it has format {format}, and this release knows {FORMAT}")));
            }
            None => return Err(unusable(format!("it must start with `format = {FORMAT}`"))),
        }
        let stored: Stored = toml::from_str(&text).map_err(|error| unusable(error.to_string()))?;
        Ok(Self { path: path.into(), text, entries: stored.accept })
    }

    /// Appends an entry for each error of `report` that has none.
    pub(crate) fn add(&mut self, report: &Report) -> Result<(), String> {
        let mut new = Stored { format: FORMAT, accept: Vec::new() };
        let mut known: HashSet<String> = self.entries.iter().map(Entry::signature).collect();
        for finding in report.findings.iter().filter(|finding| finding.severity == Severity::Error) {
            if known.insert(finding.signature()) {
                let Finding { cause, subject, detail, summary, .. } = finding.clone();
                new.accept.push(Entry { cause, subject, detail, reason: Some(summary) });
            }
        }
        let unwritable = |reason: String| format!("cannot write {}: {reason}", self.path.display());
        if !new.accept.is_empty() {
            let more = toml::to_string(&new).map_err(|error| unwritable(error.to_string()))?;
            self.text = format!("{}\n\n{more}", self.text.trim_end());
            // `accept = [...]` cannot be continued by `[[accept]]`.
            toml::from_str::<Stored>(&self.text)
                .map_err(|_| unwritable("write its entries as `[[accept]]` tables".into()))?;
        } else if self.path.exists() {
            return Ok(());
        }
        file::replace(&self.path, self.text.as_bytes()).map_err(|error| unwritable(error.to_string()))?;
        self.entries.extend(new.accept);
        Ok(())
    }

    /// Makes each accepted error a warning. Returns a note on each entry that matches nothing.
    pub(crate) fn apply(&self, report: &mut Report) -> Vec<String> {
        let entries: HashMap<String, &Entry> =
            self.entries.iter().rev().map(|entry| (entry.signature(), entry)).collect();
        for finding in report.findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
            if let Some(entry) = entries.get(&finding.signature()) {
                let reason = entry
                    .reason
                    .iter()
                    .filter(|reason| **reason != finding.summary)
                    .map(|reason| format!(": {reason}"));
                finding
                    .evidence
                    .insert(0, format!("{} accepts it{}", self.path.display(), reason.collect::<String>()));
                finding.summary.insert_str(0, "accepted: ");
                finding.severity = Severity::Warning;
            }
        }
        report.findings.sort_by_key(|finding| finding.severity);
        let found: HashSet<String> = report.findings.iter().map(Finding::signature).collect();
        let unused = self.entries.iter().filter(|entry| !found.contains(&entry.signature()));
        let note = |entry: &Entry| {
            let subject =
                entry.subject.as_ref().map(|subject| format!(" for `{subject}`")).unwrap_or_default();
            format!("{} accepts `{}`{subject}, which was not found", self.path.display(), entry.cause)
        };
        unused.map(note).collect()
    }
}

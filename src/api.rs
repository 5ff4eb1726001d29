//! The library's public items. They wrap the inner types, so that those can change.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use crate::diagnose::Explainer;
use crate::finding::{self, Severity};
use crate::package::{self, Options};
use crate::report;
use crate::rules::RuleSet;
use crate::toolchain;

/// Says why a build failed, from its log, as `buildwhy explain` does.
///
/// The log may be compressed, and is read once in bounded memory. `name` stands for it in the report.
///
/// # Errors
///
/// If the log cannot be read to its end, is empty or no text, or is past a limit.
///
/// ```
/// let log = "a.c:1:10: fatal error: zlib.h: No such file or directory\n";
/// let report = buildwhy::explain("build.log", log.as_bytes())?;
/// let finding = report.findings().next().unwrap();
/// assert_eq!((finding.cause(), finding.subject()), ("missing-header", Some("zlib.h")));
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn explain(name: &str, log: impl Read) -> io::Result<Report> {
    let rules = RuleSet::load(&[]).map_err(|error| io::Error::other(error.to_string()))?;
    let report = Explainer::new(&rules).explain(name, log)?;
    match report.logs.iter().find(|log| log.incomplete).and_then(|log| log.notes.first()) {
        Some(reason) => Err(io::Error::other(reason.clone())),
        None => Ok(Report(report)),
    }
}

/// Says whether a binary, folder, wheel or package will load on this machine, as `buildwhy check` does.
///
/// Nothing is run or loaded.
///
/// # Errors
///
/// If some part of it cannot be read, is none of those things, or is past a limit.
///
/// ```
/// let report = buildwhy::check(std::env::current_exe()?)?;
/// assert!(!report.has_error(), "{report}");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn check(path: impl AsRef<Path>) -> io::Result<Report> {
    let options = Options::inheriting(toolchain::inherited_environment());
    let outcome = package::check(&[path.as_ref().into()], &options, &indicatif::ProgressBar::hidden());
    match outcome.map_err(io::Error::other)? {
        (report, problems) if problems.is_empty() => Ok(Report(report)),
        (_, problems) => Err(io::Error::other(problems.join("; "))),
    }
}

/// What [`explain`] or [`check`] found. It displays as the command's text, without colour.
#[derive(Debug)]
pub struct Report(finding::Report);

impl Report {
    /// Errors before warnings, and the root cause first.
    pub fn findings(&self) -> impl ExactSizeIterator<Item = Finding<'_>> {
        self.0.findings.iter().map(Finding)
    }

    /// Whether the command would exit with status 1.
    pub fn has_error(&self) -> bool {
        self.0.has_error()
    }

    /// The whole report, as `--format json` gives it.
    pub fn to_json(&self) -> String {
        report::json(&self.0)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text =
            if self.0.files.is_some() { report::binaries(&self.0, false) } else { report::text(&self.0) };
        anstream::adapter::strip_str(&text).fmt(out)
    }
}

/// One fault, with its remedies.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'r>(&'r finding::Finding);

impl<'r> Finding<'r> {
    /// Whether it is an error, not a warning.
    pub fn is_error(self) -> bool {
        self.0.severity == Severity::Error
    }

    /// The kind of fault, such as `missing-header`. Names are added, and never renamed.
    pub fn cause(self) -> &'static str {
        self.0.cause.into()
    }

    /// `verified`, `likely` or `possible`.
    pub fn certainty(self) -> &'static str {
        self.0.certainty.into()
    }

    /// The thing at fault.
    pub fn subject(self) -> Option<&'r str> {
        self.0.subject.as_deref()
    }

    /// One line for people. Its wording may change.
    pub fn summary(self) -> &'r str {
        &self.0.summary
    }

    /// The log or the binary in which it was found.
    pub fn file(self) -> &'r str {
        &self.0.location.file
    }

    /// The log's line, counted from 1; `None` for a binary.
    pub fn line(self) -> Option<u64> {
        self.0.location.line
    }

    /// The remedies, best first: what to do, and a command to paste where there is one.
    pub fn fixes(self) -> impl ExactSizeIterator<Item = (&'r str, Option<&'r str>)> {
        self.0.fixes.iter().map(|fix| (fix.summary.as_str(), fix.command.as_deref()))
    }
}

//! What `check` produces: findings about binaries, and a verdict on each file.

use super::{Cause, Certainty, Finding, Fix, FixKind, Leads, Location, Severity};

/// One image of a binary. A fat file has one for each architecture that was judged.
#[derive(Debug, Default)]
pub(crate) struct CheckedFile {
    pub(crate) path: String,
    /// `None` for a file too damaged to tell.
    pub(crate) format: Option<&'static str>,
    pub(crate) kind: Option<&'static str>,
    pub(crate) arch: Option<String>,
    /// `None` where that cannot be told, or where the file is not meant to be loaded.
    pub(crate) loads: Option<bool>,
    /// The entry point of its package through which it was judged.
    pub(crate) loaded_by: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) minimum_system: Option<String>,
    pub(crate) made_by: Option<String>,
    pub(crate) gpus: Vec<String>,
    pub(crate) imports: usize,
    pub(crate) exports: usize,
    /// The whole closure, each library once, level by level.
    pub(crate) libraries: Vec<Library>,
}

#[derive(Debug)]
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) path: Option<String>,
    /// How it was found, or `assumed`, `absent` or `missing`.
    pub(crate) found: &'static str,
    /// The entry that first asks for it; `None` for the file itself.
    pub(crate) asker: Option<usize>,
}

impl Finding {
    /// A verified error with no location yet: that is the file being checked, which the caller knows.
    pub(crate) fn in_binary(cause: Cause, rule: &str, subject: &str, summary: String) -> Self {
        Self {
            severity: Severity::Error,
            cause,
            rule: rule.into(),
            certainty: Certainty::Verified,
            subject: Some(subject.into()),
            detail: None,
            summary,
            explanation: String::new(),
            location: Location::of_binary(String::new()),
            evidence: Vec::new(),
            knock_on: Vec::new(),
            fixes: Vec::new(),
            wont_help: Vec::new(),
            command: None,
            excerpt: Vec::new(),
            leads: Leads::default(),
        }
    }

    pub(crate) fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub(crate) fn because(self, explanation: impl Into<String>) -> Self {
        Self { explanation: explanation.into(), ..self }
    }

    pub(crate) fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(notes);
        self
    }

    pub(crate) fn fix(mut self, kind: FixKind, summary: impl Into<String>, command: Option<String>) -> Self {
        self.fixes.push(Fix { kind, summary: summary.into(), command });
        self
    }

    /// Like [`Self::fix`], for one that is better than those so far.
    pub(crate) fn first_fix(
        self,
        kind: FixKind,
        summary: impl Into<String>,
        command: Option<String>,
    ) -> Self {
        let mut finding = self.fix(kind, summary, command);
        finding.fixes.rotate_right(1);
        finding
    }
}

impl Location {
    pub(crate) fn of_binary(file: String) -> Self {
        Self { file, line: None, text: String::new() }
    }
}

//! Puts a finding together, a part at a time.

use super::{Cause, Certainty, Finding, Fix, FixKind, Leads, Location, Severity};

impl Finding {
    /// An error that the files or the machine show. It has no location yet.
    pub(crate) fn verified(cause: Cause, rule: &str, subject: &str, summary: String) -> Self {
        Self {
            severity: Severity::Error,
            cause,
            rule: rule.into(),
            certainty: Certainty::Verified,
            subject: Some(subject.into()),
            detail: None,
            summary,
            explanation: String::new(),
            location: Location::of_file(String::new()),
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
    pub(crate) fn of_file(file: String) -> Self {
        Self { file, line: None, text: String::new() }
    }
}

//! What one check writes down: facts, each a line of the ticked list, and the findings that mark them.

use crate::finding::{Finding, Severity};
use crate::toolchain::which::Chain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Mark {
    Error,
    Warning,
    Ok,
    Absent,
}

#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) name: String,
    pub(crate) mark: Mark,
    pub(crate) summary: String,
    /// Such as `path` and `version`.
    pub(crate) details: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub(super) struct Sheet {
    pub(super) facts: Vec<Fact>,
    pub(super) findings: Vec<Finding>,
}

impl Sheet {
    pub(super) fn filled(fill: impl FnOnce(&mut Self)) -> Self {
        let mut sheet = Self::default();
        fill(&mut sheet);
        sheet
    }

    pub(super) fn fact(&mut self, name: impl Into<String>, summary: impl Into<String>) -> &mut Fact {
        let index = self.facts.len();
        self.facts.push(Fact {
            name: name.into(),
            mark: Mark::Ok,
            summary: summary.into(),
            details: Vec::new(),
        });
        &mut self.facts[index]
    }

    pub(super) fn absent(&mut self, name: impl Into<String>, summary: impl Into<String>) {
        self.fact(name, summary).mark = Mark::Absent;
    }

    /// Adds findings about the latest fact.
    pub(super) fn report(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if let Some(fact) = self.facts.last_mut() {
                fact.mark = fact.mark.min(if finding.severity == Severity::Error {
                    Mark::Error
                } else {
                    Mark::Warning
                });
            }
            self.findings.push(finding);
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        self.facts.extend(other.facts);
        self.findings.extend(other.findings);
    }
}

impl Fact {
    pub(super) fn with(&mut self, key: &'static str, value: Option<impl ToString>) -> &mut Self {
        self.details.extend(value.map(|value| (key, value.to_string())));
        self
    }

    /// Where a program was found and, if that differs, what really runs.
    pub(super) fn at(&mut self, chain: &Chain) -> &mut Self {
        let mut paths = chain.steps.iter().map(|step| &step.path);
        self.with("path", paths.next()).with("real_path", paths.next_back())
    }
}

//! One finding under examination, and the verdicts that a check can give on it.

use super::inquiry::Inquiry;
use super::invocation::Invocation;
use super::sort::Sort;
use super::trail::Trail;
use crate::finding::{Cause, Certainty, Finding, FixKind, Severity};
use crate::machine::path;

pub(super) struct Case<'a> {
    pub(super) site: &'a Inquiry<'a>,
    /// That of the log which holds the finding.
    pub(super) trail: &'a Trail,
    pub(super) finding: &'a Finding,
}

impl<'a> Case<'a> {
    pub(super) fn subject(&self) -> Option<&'a str> {
        self.finding.subject.as_deref()
    }

    pub(super) fn is(&self, sort: Sort) -> bool {
        sort.covers(self.finding)
    }

    /// The log's lines from `before` above the finding to `after` below it.
    pub(super) fn passage(&self, before: u64, after: u64) -> String {
        self.trail.passage(self.finding.location.line.unwrap_or_default(), before, after)
    }

    /// The source or object file at which the message points, as the log writes it.
    pub(super) fn source(&self) -> Option<&'a str> {
        let at_start =
            pattern!(r"^(?:\S*ld(?:\.\w+)?: )?([^\s:(]+\.(?:[ch](?:c|pp|xx)?|cuh?|mm?|[fF](?:90)?|S|o))[:(]");
        at_start.extract(&self.finding.location.text)
    }

    /// The compile that failed or, for a linker's finding, the link.
    pub(super) fn invocation(&self, is_link: bool) -> Option<Invocation> {
        let site = self.site;
        let passage = self.passage(12, 12);
        let logged = self.trail.commands_near(self.finding.location.line.unwrap_or_default());
        let seen = site.scene.sightings().into_iter().flat_map(|seen| seen.commands.iter().rev());
        let all: Vec<Invocation> = site.typed.iter().chain(logged).chain(seen).cloned().collect();

        let named = pattern!(r"([\w+-]+\.(?:c|cc|cpp|cxx|cu|mm?|[fF](?:90)?|o))\b").extract_all(&passage);
        let sources: Vec<&str> = self.source().into_iter().chain(named).collect();
        let fitting = || all.iter().filter(|command| !is_link || command.is_link());
        let by_subject = fitting().find(|command| self.subject().is_some_and(|subject| command.has(subject)));
        let by_source = || sources.iter().find_map(|source| fitting().find(|command| command.reads(source)));
        let found = by_subject.or_else(by_source).cloned().or_else(|| self.stored_by_cmake(is_link));
        found.or_else(|| fitting().next().filter(|_| is_link || all.len() == 1).cloned())
    }

    /// CMake's makefiles hide their commands, and keep them beside the target that make names.
    fn stored_by_cmake(&self, is_link: bool) -> Option<Invocation> {
        let passage = self.passage(0, 40);
        let target = pattern!(r"\[(\S*CMakeFiles/[^/]+\.dir)/build\.make").extract(&passage)?;
        let file =
            self.site.seek(&format!("{target}/{}", if is_link { "link.txt" } else { "flags.make" }))?;
        let text = self.site.machine.read_text(&file)?;
        let flags: Vec<&str> = pattern!(r"^\w+ = (.*)").extract_all(&text).collect();
        let line =
            if is_link { text.lines().next()?.to_owned() } else { format!("cc -c {}", flags.join(" ")) };
        Invocation::in_line(&line, path::ancestors(&file).nth(2))
    }

    /// The machine bears the finding out as it stands.
    pub(super) fn confirmed(&self, seen: impl IntoIterator<Item = String>) -> Finding {
        Finding { certainty: Certainty::Verified, ..self.finding.clone() }.notes(seen)
    }

    /// The machine settles the finding, and says more than the log could. The remedies follow.
    pub(super) fn proved(&self, cause: Cause, summary: String) -> Finding {
        let mut finding = Finding { cause, summary, ..self.confirmed([]) };
        finding.explanation.clear();
        finding.fixes.clear();
        if cause != self.finding.cause {
            finding.wont_help.clear();
        }
        finding
    }

    /// The machine neither bears it out nor refutes it.
    pub(super) fn open(&self, seen: String) -> Finding {
        self.finding.clone().notes([seen])
    }

    /// The machine contradicts the finding. A build that has only just failed still has some fault.
    pub(super) fn withdrawn(&self, seen: String, has_changed: bool) -> Finding {
        let mut finding = self.open(seen);
        finding.fixes.retain(|fix| fix.kind != FixKind::Install);
        if !has_changed && self.site.scene.run.is_some() {
            return Finding { certainty: Certainty::Possible, ..finding };
        }
        finding.severity = Severity::Warning;
        finding.summary = format!("no longer so: {}", finding.summary);
        finding.explanation.clear();
        finding.fixes.clear();
        finding.wont_help.clear();
        finding.fix(
            FixKind::Other,
            "build again, in a fresh build folder if a failed check is cached",
            self.site.steps.text(),
        )
    }
}

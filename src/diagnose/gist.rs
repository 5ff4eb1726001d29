//! What a failure is and where it shows: enough to group it, at a fraction of the cost of its words.

use super::rank::Failure;
use super::unexplained;
use crate::finding::{self, Cause, Certainty, Finding, Severity};
use crate::log::{Kind, Log, Transcript};
use crate::text::{Pattern, base_name, shorten};

pub(super) const LONGEST_LINE: usize = 400;
/// Lines before an error in which its subject may stand, if it names none itself.
const SUBJECT_REACH: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gist {
    pub(crate) severity: Severity,
    pub(crate) cause: Cause,
    pub(crate) certainty: Certainty,
    pub(crate) subject: Option<String>,
    pub(crate) detail: Option<String>,
    pub(crate) line: Option<u64>,
    pub(crate) text: String,
}

impl Gist {
    pub(super) fn new(failure: &Failure, log: &Log) -> Self {
        let (root, found) = (failure.root, &failure.root.found);
        if !found.role().diagnoses() {
            return Self::from(&unexplained::after_summary(root, log, ""));
        }
        let line = &log.transcript[root.line];
        let detail = found.voices().find_map(|rule| found.values.prose(rule.detail.as_ref()?));
        let needs_shape = found.subject().is_none()
            && matches!(found.cause(), Cause::Unknown | Cause::ScriptError | Cause::SourceError);
        let shape = || finding::shape(found.values.get("message").unwrap_or(&line.text));
        Self {
            severity: failure.severity,
            cause: found.cause(),
            certainty: if failure.is_guess { Certainty::Possible } else { found.rule().certainty },
            subject: subject(failure, &log.transcript),
            detail: detail.or_else(|| needs_shape.then(shape)),
            line: Some(line.number_at(found.offset)),
            text: shorten(&line.text, LONGEST_LINE),
        }
    }

    pub(crate) fn signature(&self) -> String {
        finding::signature(self.cause, self.subject.as_deref(), self.detail.as_deref())
    }
}

impl From<&Finding> for Gist {
    fn from(finding: &Finding) -> Self {
        Self {
            severity: finding.severity,
            cause: finding.cause,
            certainty: finding.certainty,
            subject: finding.subject.clone(),
            detail: finding.detail.clone(),
            line: finding.location.line,
            text: finding.location.text.clone(),
        }
    }
}

/// A loader's reason often names no file, nor a network error its address, while a line beside it does.
fn subject(failure: &Failure, transcript: &Transcript) -> Option<String> {
    let root = failure.root;
    let nearby = |pattern: &Pattern| {
        let mut lines =
            transcript.before(root.line).take(SUBJECT_REACH).chain(transcript.after(root.line).take(2));
        lines.find_map(|line| pattern.extract(&line.text))
    };
    let complaint = failure.knock_on.first().filter(|seen| seen.kind == Some(Kind::LoaderError));
    let subject =
        root.found.subject().or_else(|| complaint?.found.subject()).or_else(|| match root.found.cause() {
            Cause::Network => nearby(pattern!(r#"\b((?:https?|ftp|git)://[^\s'"`<>)\]]*\w)"#)),
            Cause::ArchMismatch | Cause::LibraryNotLoaded | Cause::LoadRefused | Cause::CorruptBinary => {
                nearby(pattern!(r"([\w.+-]+\.(?:so(?:\.\d+)*|dylib|dll|pyd|node))\b"))
            }
            Cause::PatchFailed => nearby(pattern!(r"^patching file (.+)|(\S+\.(?:patch|diff))\b")),
            Cause::CudaHostCompiler => root.found.values.get("file").map(base_name),
            _ => None,
        });
    subject.map(|subject| shorten(subject, LONGEST_LINE))
}

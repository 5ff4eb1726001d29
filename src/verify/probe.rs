//! A failure of the toolchain itself, tested by `doctor`'s tiny builds with the same tools and flags.

use super::case::Case;
use super::retry::Retry;
use super::sort;
use super::{flag, load};
use crate::finding::{Cause, Certainty, Finding, FixKind, Severity};
use crate::text::{base_name, contains_word};
use crate::toolchain::doctor::{self, Topic};

fn errors(case: &Case, topics: &[Topic]) -> impl Iterator<Item = Finding> + use<> {
    let findings = doctor::examine(case.site, case.site.rules, topics).report.findings;
    findings.into_iter().filter(|own| own.severity == Severity::Error && own.certainty == Certainty::Verified)
}

/// A flag with which the compiler can build nothing, and which the failed command has too.
pub(super) fn check_flags(case: &Case) -> Option<Finding> {
    let (site, passage) = (case.site, case.passage(30, 4));
    let blamed = |own: &Finding| {
        let comes_first = own.fixes.first().is_some_and(|fix| fix.kind == FixKind::Flag);
        own.leads.flag.clone().filter(|flag| comes_first && passage.contains(flag))
    };
    let errors = site.compiler_errors.get_or_init(|| errors(case, &[Topic::Compilers]).collect());
    let (flag, own) = errors.iter().find_map(|own| Some((blamed(own)?, own)))?;
    let mut finding = load::adopt(case, own.clone());
    // A build folder remembers the flag, which `doctor` does not know.
    let without = flag::source(site, &flag)?.replaced(Retry::new(site), site, &flag, "");
    finding.fixes[0].command = without.and_then(|retry| retry.text());
    Some(Finding { cause: Cause::UnsupportedFlag, subject: Some(flag), ..finding })
}

/// `doctor`'s finding on the same fault, from a probe of the same tools.
pub(super) fn check_toolchain(case: &Case) -> Option<Finding> {
    let finding = case.finding;
    let is_about = |words: &[&str]| {
        words.iter().any(|word| sort::family(finding) == *word || contains_word(&finding.location.text, word))
    };
    let topics: &[Topic] = match () {
        () if is_about(&["cuda", "nvcc", "nvidia"]) => &[Topic::Cuda],
        () if is_about(&["apple", "ld64", "xcrun", "xcode"]) => &[Topic::Compilers, Topic::Apple],
        () if is_about(&["msvc", "windows"]) && cfg!(windows) => &[Topic::Windows],
        () if finding.cause == Cause::SdkMismatch => &[Topic::Compilers, Topic::Linux],
        () => return None,
    };
    // Of a missing file, the cause alone does not say that it is the same one.
    let needs_subject = matches!(finding.cause, Cause::MissingTool | Cause::WrongPath);
    let shares_subject = |own: &Finding| {
        own.subject.as_deref().is_some_and(|subject| finding.location.text.contains(base_name(subject)))
    };
    let is_same = |own: &Finding| own.cause == finding.cause && (!needs_subject || shares_subject(own));
    errors(case, topics).find(is_same).map(|own| load::adopt(case, own))
}

//! Tests a log's findings on the machine, and confirms, corrects or withdraws each.
//!
//! A finding becomes `verified` only on evidence from this machine about this failure, so
//! [`origin`] speaks first. Paths from the log are opened and never run; the only programs that
//! run are those to which `CC`, its like or `PATH` lead, which [`toolchain`](crate::toolchain) starts.
//! Each check is a function from a [`Case`] to its new finding, or to `None` where the machine has nothing to say.

mod api;
mod case;
mod definitions;
mod duplicate;
mod exhaustion;
mod flag;
mod gpu;
mod header;
mod input;
mod inquiry;
mod invocation;
mod leftover;
mod library;
mod load;
mod module;
mod origin;
mod package;
mod pkg_config;
mod place;
mod prefixes;
mod probe;
mod products;
mod project;
mod python;
mod retry;
mod scene;
mod side_log;
mod sort;
mod steps;
mod symbol;
mod tool;
mod toolbox;
mod trail;
mod version;

pub(crate) use inquiry::Inquiry;
pub(crate) use invocation::{Invocation, is_compiler};
pub(crate) use products::check_products;
pub(crate) use scene::{Run, Scene, Sightings};
pub(crate) use side_log::is_side_log;
pub(crate) use steps::setting;

use case::Case;
use trail::Trail;

use crate::finding::{Cause, Certainty, Finding, Fix, Report};
use crate::text::contains_any;

/// Later findings are left as the log has them.
const MOST_VERIFIED: usize = 8;

/// The lines of the log that `report` points at.
pub(crate) fn marks(report: &Report) -> Vec<u64> {
    report.findings.iter().take(MOST_VERIFIED).filter_map(|finding| finding.location.line).collect()
}

/// `report` explains the one log of `site`.
pub(crate) fn verify(report: &mut Report, site: &Inquiry) {
    let Some(log) = report.logs.first_mut().filter(|_| !report.findings.is_empty()) else { return };
    if let Some(reason) = origin::elsewhere(site, log) {
        log.notes.push(format!("nothing was tested on this machine: {reason}"));
        report
            .findings
            .iter_mut()
            .for_each(|finding| finding.evidence.push(format!("not tested here: {reason}")));
        return;
    }
    let platform = origin::other_platform(site, log).map(str::to_owned);
    for (index, finding) in report.findings.iter_mut().take(MOST_VERIFIED).enumerate() {
        let case = Case { site, trail: &site.trail, finding };
        if let Some(platform) = platform.as_ref().filter(|_| !origin::names_a_file_here(&case)) {
            *finding = case.open(format!("not tested here: the log seems to come from {platform}"));
            continue;
        }
        let outer = examine(&case);
        let continued =
            (index == 0).then(|| side_log::continued(site, finding, &case.passage(30, 30))).flatten();
        let inner = continued.and_then(|mut continued| {
            let file = std::fs::File::open(&continued.file).ok()?;
            let trail = Trail::read(file, continued.finding.location.line.as_slice());
            let case = Case { site, trail: &trail, finding: &continued.finding };
            let examined = examine(&case);
            let by_probe = (examined.certainty != Certainty::Verified).then(|| probe::check_flags(&case));
            continued.finding = by_probe.flatten().unwrap_or(examined);
            Some(continued)
        });
        *finding = match inner {
            Some(inner) if is_better(&inner, &outer) => {
                report.logs.push(inner.log);
                inner.finding
            }
            _ => outer,
        };
    }
    let mut signatures = std::collections::HashSet::new();
    report.findings.retain(|finding| signatures.insert(finding.signature()));
    report.findings.sort_by_key(|finding| finding.severity);
}

/// Whether the finding in a configure step's own log should replace the one on the screen.
fn is_better(continued: &side_log::Continued, outer: &Finding) -> bool {
    let inner = &continued.finding;
    if !continued.is_tied {
        // Whatever the last check was for, a flag that breaks every check is the cause.
        return inner.certainty == Certainty::Verified
            && outer.certainty != Certainty::Verified
            && inner.subject.as_ref().is_some_and(|flag| flag.starts_with('-') && !flag.starts_with("-l"));
    }
    let is_verified = |finding: &Finding| finding.certainty == Certainty::Verified;
    // A check that lacks a header or a library says the same as its summary, which knows the package.
    let is_repetition = matches!(inner.cause, Cause::MissingHeader | Cause::MissingLibrary)
        && outer.cause == Cause::MissingPackage;
    inner.severity <= outer.severity && (!is_verified(outer) || is_verified(inner) && !is_repetition)
}

fn examine(case: &Case) -> Finding {
    use Cause::*;
    if let Some(reason) = origin::unanchored(case) {
        return case.open(format!("not tested here: {reason}"));
    }
    let is_at_load = is_from_loader(case.finding);
    let checks: &[fn(&Case) -> Option<Finding>] = match case.finding.cause {
        MissingHeader => &[header::check],
        MissingLibrary => &[library::check],
        MissingPackage => &[package::check],
        MissingTool => &[tool::check, probe::check_toolchain],
        WrongPath => &[leftover::check_build_folder, place::check, probe::check_toolchain],
        ToolVersion => &[version::check_tool],
        DependencyVersion => &[version::check_package, api::check, link_error],
        SourceError => &[api::check],
        LanguageStandard => &[api::check, leftover::check_standard],
        UnsupportedFlag => &[flag::check, probe::check_flags],
        WarningAsError => &[api::check, flag::check_werror],
        ArchMismatch | CorruptBinary if is_at_load => &[load::check, input::check],
        ArchMismatch => &[leftover::check_cross_compiler, input::check],
        CorruptBinary => &[input::check],
        SdkMismatch => &[input::check, probe::check_toolchain],
        AbiMismatch if is_at_load => &[load::check],
        UndefinedSymbol | AbiMismatch => &[link_error],
        DuplicateSymbol => &[duplicate::check],
        LibraryNotLoaded | SymbolNotFound | RuntimeTooOld | LoadRefused => &[load::check],
        GpuDriver => &[gpu::check_driver, probe::check_toolchain],
        GpuArch | CudaHostCompiler | CudaVersion => &[probe::check_toolchain],
        OutOfMemory => &[exhaustion::check_memory],
        DiskFull => &[exhaustion::check_disk],
        Permission => &[exhaustion::check_permission],
        _ => &[],
    };
    let Some(mut finding) = checks.iter().find_map(|check| check(case)) else { return case.finding.clone() };
    // A prebuilt wheel is a way round whatever the machine shows.
    let is_wheel = |fix: &&Fix| fix.command.as_ref().is_some_and(|command| command.contains("--only-binary"));
    if !finding.fixes.iter().any(|fix| is_wheel(&fix)) && finding.severity == case.finding.severity {
        finding.fixes.extend(case.finding.fixes.iter().filter(is_wheel).cloned());
    }
    finding
}

fn is_from_loader(finding: &Finding) -> bool {
    contains_any(
        &finding.location.text,
        &[
            "while loading",
            "ImportError",
            "OSError",
            "dlopen",
            "symbol lookup error",
            "Inconsistency detected by ld.so",
        ],
    )
}

fn link_error(case: &Case) -> Option<Finding> {
    let is_from_linker =
        contains_any(&case.finding.location.text, &["undefined", "referenced from", "unresolved"]);
    is_from_linker.then(|| symbol::check(case))?
}

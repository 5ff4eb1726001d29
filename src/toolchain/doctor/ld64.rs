//! Apple's linker: its version, the stubs that it reads, its known faults, and its other copies.

use super::advice::{self, finding};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::fact;
use crate::machine::path;
use crate::text::shell_word;
use crate::toolchain::version::{number, text_from};
use crate::toolchain::which::{Chain, Program};
use crate::toolchain::{Site, xcode};

pub(super) fn ld64_version(linker: &Program) -> Option<&str> {
    linker.version.line.as_deref()?.strip_prefix("ld64 ")
}

/// The version of the library with which a linker reads stubs.
pub(super) fn tapi_version(site: &Site, linker: &Program) -> Option<String> {
    let libraries = site
        .entries(&format!("{}/lib", path::parent(path::parent(&linker.chain.real))), |name| {
            name.starts_with("libtapi.")
        });
    let in_file = || {
        libraries
            .iter()
            .find_map(|library| text_from(site, library, "(tapi-"))
            .or_else(|| text_from(site, &linker.chain.real, "(tapi-"))
    };
    let in_text =
        |text: &str| pattern!(r"(?:tapi-|TAPI version )(\d{3,}[\d.]*)").extract(text).map(str::to_owned);
    in_text(linker.version.text()).or_else(|| in_text(&in_file()?))
}

/// By the tables, which know only of linkers that are sure to fail.
pub(super) fn cannot_read(site: &Site, linker: &Program, format: u32) -> bool {
    let by_tapi = tapi_version(site, linker).map(|tapi| {
        let newest = tapi.split('.').next().and_then(|major| fact("tapi_stub", major)?.parse::<u32>().ok());
        newest.is_some_and(|newest| newest < format)
    });
    let first = fact("stub_ld64", &format.to_string()).and_then(number);
    by_tapi
        .unwrap_or(ld64_version(linker).and_then(number).zip(first).is_some_and(|(own, first)| own < first))
}

/// Every other linker of Apple's on `PATH` and in a developer folder.
pub(super) fn other_linkers(site: &Site, linker: &Program) -> Vec<Program> {
    let mut paths: Vec<String> =
        xcode::installed(site).iter().filter_map(|developer| xcode::tool(site, developer, "ld")).collect();
    paths.extend(site.folders("PATH").iter().flat_map(|folder| {
        site.entries(folder, |name| name == "ld" || name.contains("-apple-") && name.ends_with("-ld"))
    }));
    let programs = paths.iter().filter_map(|path| Program::started(site, path));
    programs.filter(|other| other.chain.real != linker.chain.real && ld64_version(other).is_some()).collect()
}

pub(super) fn use_linker(finding: Finding, other: &Program, proof: &str) -> Finding {
    let (real, version) = (&other.chain.real, ld64_version(other).unwrap_or_default());
    let summary = format!("link with ld64 {version}{proof}");
    match pattern!(r"^(.*/Contents/Developer|.*/CommandLineTools)/")
        .extract(real)
        .filter(|_| pattern!("/Developer/").is_match(&finding.location.file))
    {
        Some(developer) => finding.fix(
            FixKind::Environment,
            summary,
            Some(format!("sudo xcode-select --switch {}", shell_word(developer))),
        ),
        None => finding.fix(FixKind::Flag, summary, advice::append("LDFLAGS", &format!("--ld-path={real}"))),
    }
}

pub(in crate::toolchain) fn faulty(site: &Site, linker: &Program) -> Option<Finding> {
    let version = ld64_version(linker)?;
    let (fault, mended) = (fact("ld64_fault", version)?, fact("ld64_mended_in", version)?);
    let real = site.spell(&linker.chain.real);
    let mut finding = finding(Cause::ToolVersion, "ld64-faulty", &real, format!("ld64 {version} {fault}"))
        .because("The link itself succeeds, and a later link or the start of the program fails.")
        .fix(FixKind::Version, format!("update Xcode or the Command Line Tools to {mended} or later, and link again what this one linked"), None);
    if let Some(other) = other_linkers(site, linker)
        .iter()
        .find(|other| ld64_version(other).is_some_and(|own| fact("ld64_fault", own).is_none()))
    {
        finding = use_linker(finding, other, ", which is also installed");
    }
    let wrapper = Chain::of(site, "ld", &[]).filter(|own| own.real == linker.chain.real && own.is_scripted());
    finding
        .wont_help
        .extend(wrapper.map(|own| format!("`-fuse-ld={}`, which leads to the same linker", own.first)));
    Some(finding.warning())
}

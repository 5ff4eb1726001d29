//! Checks what a build made or installed, once it has exited with 0.
//!
//! A build tree is no installation: a fault that installing it, or taking it to its target, would
//! cure is a warning at most.

mod awaited;
mod installed;
mod made;

use super::inquiry::Inquiry;
use super::retry::{Flags, Retry};
use super::{definitions, load, origin};
use crate::binary::{Format, Image, Kind, same_arch};
use crate::finding::{Cause, Certainty, Finding, FixKind, Location, Report, Severity};
use crate::machine::path;
use crate::package;
use crate::text::{base_name, shell_word, starts_with_any};

/// The findings and verdicts on the build's products.
pub(crate) fn check_products(site: &Inquiry) -> Result<Report, String> {
    let mut report = Report { files: Some(Vec::new()), ..Report::default() };
    // What a container made is for the container's system.
    if origin::container(site).is_some() {
        return Ok(report);
    }
    let distributions = installed::distributions(site);
    let tree = made::survey(site, distributions.iter().filter_map(|one| one.source.clone()));
    let installed: Vec<&String> = distributions.iter().flat_map(|one| &one.binaries).collect();
    let is_staged = |file: &String| installed.iter().any(|own| base_name(own) == base_name(file));
    let made: Vec<&String> = tree.made.iter().filter(|file| !is_staged(file)).collect();

    if !made.is_empty() {
        let all = made.iter().copied().chain(&tree.older);
        let mut part = judge(site, &site.machine.working_folder(), all, &made)?;
        part.findings = part.findings.into_iter().filter_map(|finding| weigh(site, finding, &tree)).collect();
        report.add(part);
    }
    if let Some(top) = site.python_folders().first().filter(|_| !installed.is_empty()) {
        let mut part = judge(site, top, installed.iter().copied(), &installed)?;
        let files = part.files.as_deref().unwrap_or_default();
        part.findings = part
            .findings
            .into_iter()
            .map(|finding| installed::weigh(site, finding, &distributions, files))
            .collect();
        report.add(part);
    }
    Ok(report)
}

/// Judges `all` together, and reports on `products`.
fn judge<'p>(
    site: &Inquiry,
    top: &str,
    all: impl Iterator<Item = &'p String>,
    products: &[&String],
) -> Result<Report, String> {
    let files: Vec<_> = all.map(|file| site.machine.host_path(file)).collect();
    let mut report = package::check_together(&site.machine.host_path(top), &files, load::options(site))?;
    let shown: std::collections::HashSet<String> =
        products.iter().map(|file| site.machine.show(file)).collect();
    report.files.iter_mut().for_each(|files| files.retain(|file| shown.contains(&file.path)));
    let at_product = |mut finding: Finding| {
        let mut places: Vec<Location> = [finding.location]
            .into_iter()
            .chain(finding.knock_on)
            .filter(|place| shown.contains(&place.file))
            .collect();
        finding.location = (!places.is_empty()).then(|| places.remove(0))?;
        finding.knock_on = places;
        Some(load::reworded(finding))
    };
    report.findings = report.findings.into_iter().filter_map(at_product).collect();
    Ok(report)
}

/// Whether this machine is what the image is built for.
fn is_native(image: &Image, site: &Inquiry) -> bool {
    let format = if cfg!(windows) {
        Format::Pe
    } else if cfg!(target_os = "macos") {
        Format::MachO
    } else {
        Format::Elf
    };
    let is_other_libc = |name: &str| {
        name.contains("musl") && !site.machine.exists(name) && !site.machine.exists("/etc/alpine-release")
    };
    image.format == format
        && same_arch(&image.arch, std::env::consts::ARCH)
        && image.elf.other_system.is_none()
        && !image
            .elf
            .interpreter
            .iter()
            .chain(image.needs.iter().map(|need| &need.name))
            .any(|name| is_other_libc(name) || name.contains("/system/bin/"))
}

fn excused(finding: Finding, why: &str) -> Finding {
    Finding { certainty: Certainty::Likely, ..finding.warning().because(why) }
}

/// What a finding means for a file in the build tree; `None` for nothing.
fn weigh(site: &Inquiry, finding: Finding, tree: &made::Tree) -> Option<Finding> {
    let file = site.locate(&finding.location.file);
    let images = site.describe(&file).unwrap_or_default();
    // Apple's systems are known well enough to judge their binaries from anywhere.
    let is_cross_built = !images.is_empty()
        && images.iter().all(|image| !is_native(image, site) && image.format != Format::MachO);
    if is_cross_built && finding.cause != Cause::CorruptBinary {
        return None;
    }
    let relink = Retry::new(site).relinking(&file);
    let name = match (finding.cause, finding.subject.clone()) {
        (Cause::LibraryNotLoaded, Some(name)) => name,
        (Cause::SymbolNotFound, Some(symbol)) => return Some(unlinked(site, finding, &symbol, relink)),
        _ => return Some(finding),
    };
    if awaited::is_awaited(site, base_name(&name), tree) {
        return Some(excused(
            finding,
            "The project builds that library itself, and it is found once both are installed.",
        ));
    }
    Some(unfound(site, finding, &file, &name, relink))
}

/// Why `file` may count on finding the library `name` loaded already, if it may.
fn lent(site: &Inquiry, file: &str, name: &str) -> Option<&'static str> {
    let is_program = site.describe(file).is_ok_and(|images| images[0].kind == Kind::Program);
    let is_of_host = starts_with_any(
        base_name(name),
        &["libpython", "libR.", "libjvm.", "libjawt.", "libruby", "libperl", "libnode"],
    );
    let is_of_other_package =
        |library: &String| package_of(library).is_some_and(|owner| package_of(file) != Some(owner));
    let is_lent =
        is_of_host || load::copy_of(site, name, Some(file)).as_ref().is_some_and(is_of_other_package);
    (!is_program && is_lent)
        .then_some("It loads once the program or package that brings that library has been loaded.")
}

/// Settles a library that the linker found and the loader does not. `relink` makes `file` again.
fn unfound(site: &Inquiry, mut finding: Finding, file: &str, name: &str, relink: Retry) -> Finding {
    if let Some(why) = lent(site, file, name) {
        return excused(finding, why);
    }
    let library = load::copy_of(site, name, Some(file));
    // Another file's fault is not cured by linking this one again.
    let Some(library) = library.filter(|_| finding.summary.starts_with(&format!("`{}`", base_name(file))))
    else {
        return finding;
    };
    (finding.severity, finding.certainty) = (Severity::Error, Certainty::Verified);
    let flag = format!("-Wl,-rpath,{}", site.spell(path::parent(&library)));
    finding.fixes.retain(|fix| matches!(fix.kind, FixKind::Edit | FixKind::Environment));
    finding
        .because("The link succeeded because it was told where the library is. The loader is not.")
        .first_fix(
            FixKind::Flag,
            format!("link it again with a run path (`{}`)", shell_word(&flag)),
            relink.flags(Flags::Link(std::slice::from_ref(&flag))).text(),
        )
}

/// Adds the library that defines a symbol which the link left open, if one is at hand.
fn unlinked(site: &Inquiry, finding: Finding, symbol: &str, relink: Retry) -> Finding {
    let Some(library) =
        definitions::library_with(site, symbol).filter(|_| finding.severity == Severity::Error)
    else {
        return finding;
    };
    let (last, anywhere) = definitions::flags_for(site, None, &library, symbol);
    finding.notes([format!("`{}` defines it", site.show(&library))]).first_fix(
        FixKind::Flag,
        format!("link it again with `{}`", last.join(" ")),
        relink.flags(Flags::Libraries { last: &last, anywhere: &anywhere }).text(),
    )
}

/// The top folder in `site-packages` that holds `file`.
fn package_of(file: &str) -> Option<&str> {
    file.rsplit_once("-packages/")?.1.split_once('/').map(|(top, _)| top)
}

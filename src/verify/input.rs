//! An input that a linker or loader ignored or rejected: what it really is, and which tool wrote it.

use super::case::Case;
use super::inquiry::Inquiry;
use super::retry::Retry;
use super::sort::Sort;
use super::{library, load, toolbox};
use crate::binary::{self, Defect, Format};
use crate::finding::{Cause, Finding, FixKind};
use crate::loader::{advice, slice_for};
use crate::machine::path;
use crate::text::{base_name, shell_word};

/// The file that the finding is about.
pub(super) fn culprit(case: &Case) -> Option<String> {
    let site = case.site;
    let in_line = pattern!(r#"([^\s'"`:(\[]+\.(?:o|a|so[.\d]*|dylib|tbd|r?lib|obj))\b"#)
        .extract_all(&case.finding.location.text);
    let mut names = case.finding.leads.file.as_deref().into_iter().chain(case.subject());
    let is_binary = |file: &String| site.is_file(file) && !pattern!(r"\.[ch](?:c|pp|xx)?$").is_match(file);
    let named = names.find_map(|name| site.seek(name.split('(').next()?).filter(is_binary));
    named.or_else(|| in_line.filter_map(|name| site.seek(name)).find(is_binary))
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, file) = (case.site, culprit(case)?);
    let shown = site.show(&file);
    if site.is_newer_than_log(&file) {
        return Some(case.open(format!("`{shown}` has changed since the build, so it proves nothing")));
    }
    let images = match site.describe(&file) {
        Ok(images) => images,
        Err(Defect::Unreadable) => return None,
        Err(Defect::NoBinary(what)) if what.contains("linker script") => return None,
        Err(defect) => return unreadable(case, &file, &defect),
    };
    match case.finding.cause {
        Cause::SdkMismatch if images[0].format == Format::Tbd => stub(case, &file),
        Cause::SdkMismatch => None,
        _ => {
            let command = case.invocation(true);
            let said = pattern!(
                r"building for (?:[\w ]+-)?(\w+)|being linked \((\w+)\)|required architecture '(\w+)"
            )
            .extract(&case.finding.location.text);
            let arch = said.map_or_else(|| toolbox::target_arch(site, command.as_ref()), str::to_owned);
            if slice_for(&images, &arch).is_some()
                && images
                    .iter()
                    .all(|image| !image.is_from_thin_archive || binary::same_arch(&image.arch, &arch))
            {
                return damaged(case, &file);
            }
            if command.is_some_and(|command| command.values("-arch").count() > 1)
                || said.is_some() && file.ends_with(".o")
            {
                return Some(missing_slice(case, &file, &binary::archs(&images), &arch));
            }
            let copies = library::copies(site, &[base_name(&file).to_owned()]);
            Some(library::for_other_arch(
                case,
                &file,
                &arch,
                copies.iter().find(|copy| copy.file != file && library::fits(site, &copy.file, &arch)),
            ))
        }
    }
}

/// Whether the project's own build makes `file`, so that deleting it is a cure and no loss.
pub(super) fn is_made_here(site: &Inquiry, file: &str) -> bool {
    let stem = base_name(file).split('.').next().unwrap_or_default();
    let has_source = || {
        ["c", "cc", "cpp", "cxx", "cu", "f90", "S"]
            .iter()
            .any(|end| site.project().has(&[&format!("{stem}.{end}")]))
    };
    let is_goal = |line: &str| {
        line.split_once(':')
            .is_some_and(|(goal, rest)| goal.trim().ends_with(base_name(file)) && !rest.starts_with('='))
    };
    site.project().files().any(|own| own == file)
        && site.steps.position(super::is_compiler).is_none()
        && (file.ends_with(".o") && has_source() || site.project().mention(site, is_goal).is_some())
}

pub(super) fn remake(finding: Finding, site: &Inquiry, file: &str) -> Finding {
    let retry = Retry::new(site).after(format!("rm {}", shell_word(&site.show(file))));
    finding.fix(
        FixKind::Other,
        "it is left from an earlier build: remove it, or clean the whole build, so that it is made again",
        retry.text(),
    )
}

/// A file that is no binary, or a broken one.
fn unreadable(case: &Case, file: &str, defect: &Defect) -> Option<Finding> {
    let (site, shown) = (case.site, case.site.show(file));
    let head = site.machine.read(file).ok()?;
    // Bitcode and thin archives are sound, though we do not read them.
    if head.starts_with(b"BC") || head.starts_with(b"!<thin>") {
        return None;
    }
    let mut finding = case
        .proved(Cause::CorruptBinary, format!("`{shown}` {}", defect.text()))
        .notes([format!("it has {} bytes", head.len())]);
    // Git without symbolic links checks one out as a file that holds its target.
    let target = str::from_utf8(&head)
        .ok()
        .map(str::trim)
        .filter(|name| (1..200).contains(&name.len()) && site.is_file(&path::join(path::parent(file), name)));
    if let Some(target) = target {
        finding.summary =
            format!("`{shown}` should be a link to `{target}`, and is a text file with that name in it");
        let retry = Retry::new(site).after(format!("ln -sf {} {}", shell_word(target), shell_word(&shown)));
        return Some(finding.fix(FixKind::Edit, "make the link again", retry.text()));
    }
    if is_made_here(site, file) && !defect.text().contains("LFS") {
        return Some(remake(finding, site, file));
    }
    finding.fixes = advice::unfit(base_name(file), Cause::CorruptBinary, defect.text()).fixes;
    let arch = toolbox::target_arch(site, None);
    let copies = library::copies(site, &[base_name(file).to_owned()]);
    if let Some(copy) = copies.iter().find(|copy| !copy.is_aloof && library::fits(site, &copy.file, &arch)) {
        let retry = Retry::new(site).after(format!("mv {0} {0}.damaged", shell_word(&shown)));
        let retry = if copy.file.starts_with("/usr/lib") {
            retry
        } else {
            library::reach(retry, site, path::parent(&copy.file), Some(&copy.file))
        };
        finding = finding.first_fix(
            FixKind::Edit,
            format!("move it aside, and link against the sound `{}`", site.show(&copy.file)),
            retry.text(),
        );
    }
    Some(finding)
}

/// A file of the right architecture, in which only `check` or a look at its index can find a fault.
fn damaged(case: &Case, file: &str) -> Option<Finding> {
    let site = case.site;
    if case.is(Sort::ArchiveWithoutIndex) {
        let has_index = site.machine.read(file).ok()?.get(8..).is_some_and(|first| {
            first.starts_with(b"/ ") || first.starts_with(b"/SYM64/") || first.starts_with(b"#1/")
        });
        let retry = Retry::new(site).after(format!("ranlib {}", shell_word(&site.show(file))));
        let finding =
            case.proved(Cause::CorruptBinary, format!("`{}` has no index of its symbols", site.show(file)));
        return (!has_index).then(|| finding.fix(FixKind::Edit, "add the index", retry.text()));
    }
    let checked = load::judge(site, file)?
        .findings
        .into_iter()
        .find(|finding| finding.cause == Cause::CorruptBinary)?;
    Some(load::adopt(case, checked))
}

fn missing_slice(case: &Case, file: &str, has: &str, wanted: &str) -> Finding {
    let site = case.site;
    let summary = format!("`{}` holds only {has} code, so the link for {wanted} ignored it", site.show(file));
    case.proved(Cause::ArchMismatch, summary).fix(
        FixKind::Flag,
        format!("drop `-arch {wanted}` from the link, or compile with it too"),
        None,
    )
}

fn stub(case: &Case, file: &str) -> Option<Finding> {
    let (site, format) = (case.site, case.site.stub_format(file)?);
    let mut finding = case.confirmed([format!(
        "`{}` is a sound stub of format {format}, which this linker cannot read",
        site.show(file)
    )]);
    finding.evidence.extend(toolbox::apple_linker(site));
    let sdk = path::ancestors(file).find(|folder| site.is_file(&path::join(folder, "usr/lib/libSystem.tbd")));
    let older = |other: &String| {
        Some((
            site.stub_format(&path::join(other, "usr/lib/libSystem.tbd")).filter(|own| *own < format)?,
            other.clone(),
        ))
    };
    if let Some(sdk) = sdk
        && let Some((format, other)) = site.within(path::parent(sdk)).iter().filter_map(older).min()
    {
        let retry = [site.spell(sdk), site.show(sdk)]
            .iter()
            .find_map(|old| Retry::new(site).replace(old, &site.spell(&other)));
        let retry = retry.unwrap_or_else(|| Retry::new(site).set("SDKROOT", &site.spell(&other)));
        let summary =
            format!("use the older SDK `{}` beside it, whose stubs have format {format}", site.show(&other));
        finding = finding.first_fix(FixKind::Environment, summary, retry.text());
    }
    Some(finding)
}

//! A library that the linker did not find: is it absent, unsearched, or for another architecture?

use super::case::Case;
use super::inquiry::Inquiry;
use super::invocation::Invocation;
use super::prefixes::{self, FLAG_VARIABLES};
use super::retry::{Flags, Retry};
use super::sort::Sort;
use super::{flag, is_compiler, package, toolbox};
use crate::binary::{self, Defect};
use crate::finding::{Cause, Finding, FixKind};
use crate::loader::slice_for;
use crate::machine::{Miss, path};
use crate::text::{base_name, library_name, shell_word};

/// The files that `-l` takes for a name, in the linker's order.
pub(super) fn file_names(name: &str, is_static: bool) -> Vec<String> {
    match name.strip_prefix(':') {
        Some(file) => vec![file.into()],
        None if is_static => vec![format!("lib{name}.a")],
        None => ["so", "tbd", "dylib", "dll.a", "a"]
            .iter()
            .map(|end| format!("lib{name}.{end}"))
            .chain([format!("{name}.lib")])
            .collect(),
    }
}

pub(super) fn holds_libraries(site: &Inquiry, folder: &str) -> bool {
    site.machine
        .list(folder)
        .keys()
        .any(|name| name.starts_with("lib") && [".so", ".a", ".dylib"].iter().any(|end| name.ends_with(end)))
}

/// The folders that a link searches, in order.
pub(super) fn searched(site: &Inquiry, command: Option<&Invocation>) -> Vec<String> {
    let named = match command {
        Some(command) => command.values("-L").filter_map(|folder| site.seek_for(command, folder)).collect(),
        None => site.flagged(FLAG_VARIABLES, "-L"),
    };
    [named, site.folders("LIBRARY_PATH"), site.folders("LIB"), toolbox::library_folders(site, command)]
        .concat()
}

pub(super) struct Copy {
    pub(super) file: String,
    pub(super) is_aloof: bool,
}

/// Every file with one of `names` in the project, a prefix or the system, the nearest to the build first.
pub(super) fn copies(site: &Inquiry, names: &[String]) -> Vec<Copy> {
    let own = site.project().files().filter(|file| {
        names.iter().any(|name| base_name(file) == base_name(name) && file.ends_with(name.as_str()))
    });
    let mut copies: Vec<Copy> = own.map(|file| Copy { file: file.clone(), is_aloof: false }).collect();
    let crossed = site.within("/usr").into_iter().filter(|folder| base_name(folder).contains("-linux-"));
    let system = ["/usr".to_owned()].into_iter().chain(crossed).map(|prefix| (prefix, false));
    for (prefix, is_aloof) in
        site.prefixes().iter().map(|prefix| (prefix.path.clone(), prefix.is_aloof)).chain(system)
    {
        let files = prefixes::library_folders(site, &prefix)
            .into_iter()
            .flat_map(|folder| names.iter().map(move |name| path::join(&folder, name)));
        copies.extend(files.filter(|file| site.is_file(file)).map(|file| Copy { file, is_aloof }));
    }
    copies.retain(|copy| site.is_file(&copy.file));
    copies.sort_by_key(|copy| (copy.is_aloof, copy.file.contains("/stubs/")));
    copies
}

/// Whether the linker would take `file` for the architecture `arch`.
pub(super) fn fits(site: &Inquiry, file: &str, arch: &str) -> bool {
    match site.describe(file) {
        Ok(images) => slice_for(&images, arch).is_some() || images[0].arch == "unknown",
        Err(defect) => matches!(defect, Defect::NoBinary(what) if what.contains("linker script")),
    }
}

/// Leads the linker to `folder`, and the loader too where `file` is shared or unknown.
pub(super) fn reach<'a>(retry: Retry<'a>, site: &Inquiry, folder: &str, file: Option<&str>) -> Retry<'a> {
    let is_shared = |name: &str| !name.ends_with(".a") && !name.ends_with(".lib");
    let needs_run_path = !folder.ends_with("/stubs")
        && file.map_or_else(
            || site.machine.list(folder).keys().any(|name| name.contains(".so") || name.ends_with(".dylib")),
            is_shared,
        );
    let spelt = site.spell(folder);
    let flags: Vec<String> = [format!("-L{spelt}")]
        .into_iter()
        .chain(needs_run_path.then(|| format!("-Wl,-rpath,{spelt}")))
        .collect();
    let is_direct = site.steps.position(is_compiler).is_some();
    // Only a native compiler reads `LIBRARY_PATH`, and only GNU ld `LD_RUN_PATH`.
    let uses_rustc = site.steps.position(|program| program == "cargo").is_some();
    if cfg!(windows) {
        retry.prepend("LIB", folder)
    } else if is_direct
        || toolbox::foreign_target(site, None).is_some()
        || needs_run_path && (uses_rustc || !cfg!(target_os = "linux"))
    {
        retry.flags(Flags::Link(&flags))
    } else if needs_run_path {
        retry.prepend("LIBRARY_PATH", folder).prepend("LD_RUN_PATH", folder)
    } else {
        retry.prepend("LIBRARY_PATH", folder)
    }
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, subject) = (case.site, case.subject()?);
    if subject.starts_with('@') {
        return re_exported(case, subject);
    }
    if subject.starts_with('/') || subject.contains('/') && !subject.starts_with('-') {
        return super::place::check(case);
    }
    let command = case.invocation(true);
    let is_static = command.as_ref().is_some_and(|command| command.has("-static"))
        || case.is(Sort::StaticLink)
        || case.finding.location.text.contains("static library");
    let names = match subject.strip_prefix("-l") {
        Some(name) => file_names(name, is_static),
        None if pattern!(r"\.(?:o|a|lib|so[.\d]*)$").is_match(subject) => vec![subject.to_owned()],
        None => file_names(library_name(subject), is_static),
    };
    let arch = toolbox::target_arch(site, command.as_ref());
    let searched = searched(site, command.as_ref());
    let on_path = || searched.iter().flat_map(|folder| names.iter().map(|name| path::join(folder, name)));
    if let Some(file) = on_path().find(|file| fits(site, file, &arch)) {
        let has_changed = site.is_newer_than_log(&file);
        let why = if has_changed {
            "it came after the build"
        } else {
            "so the build used another linker or other flags"
        };
        return Some(
            case.withdrawn(format!("`{}` is on the link path; {why}", site.show(&file)), has_changed),
        );
    }

    let copies = copies(site, &names);
    let fit = copies.iter().find(|copy| fits(site, &copy.file, &arch));
    if let Some(file) = on_path().find(|file| site.describe(file).is_ok()) {
        return Some(for_other_arch(case, &file, &arch, fit));
    }
    if let Some(copy) = fit.filter(|copy| !copy.is_aloof) {
        return Some(unsearched(case, Cause::MissingLibrary, subject, &copy.file));
    }
    if let Some(link) = on_path().find(|file| site.machine.resolve(file) == Err(Miss::Dangling)) {
        return Some(unlinkable(case, format!("`{}` is a link to nothing", site.show(&link)), &link));
    }
    let stem = format!("lib{}.so.", library_name(subject));
    let own = site.project().files().cloned();
    if let Some(file) = searched
        .iter()
        .flat_map(|folder| site.within(folder))
        .chain(own)
        .find(|file| !is_static && base_name(file).starts_with(&stem) && fits(site, file, &arch))
    {
        let seen = format!(
            "only the runtime library `{}` is here, without the `{}` that the linker needs",
            site.show(&file),
            names[0]
        );
        return Some(unlinkable(case, seen, &path::join(path::parent(&file), &names[0])));
    }
    if let Some(copy) = copies.iter().find(|copy| !copy.is_aloof && site.describe(&copy.file).is_ok()) {
        return Some(for_other_arch(case, &copy.file, &arch, None));
    }
    // What the user's own variable asks for was never the project's to bring.
    let asked_by = flag::source(site, subject).filter(|source| matches!(source, flag::Source::Variables(_)));
    let is_known = package::known(case).is_some();
    if !is_known && asked_by.is_none() && (site.has_lost_sources() || !site.project().is_whole) {
        return None;
    }
    let seen = format!("`{}` is in none of the {} folders on the link path", names[0], searched.len());
    let mut finding = package::absent(case, seen, fit.is_none());
    if case.is(Sort::PlainAbsence) {
        finding.summary = format!("the library for `{subject}` is not installed");
    }
    finding.fixes.extend(
        fit.iter().flat_map(|copy| unsearched(case, Cause::MissingLibrary, subject, &copy.file).fixes),
    );
    let Some(source) = asked_by else { return Some(finding) };
    let summary = format!("take `{subject}` out of {}, if the build does not need it", source.name(site));
    let without = source.replaced(Retry::new(site), site, subject, "").and_then(|retry| retry.text());
    let add = if is_known || fit.is_some() { Finding::fix } else { Finding::first_fix };
    Some(add(finding.notes([source.note(site)]), FixKind::Flag, summary, without))
}

pub(super) fn unsearched(case: &Case, cause: Cause, subject: &str, file: &str) -> Finding {
    let (site, folder) = (case.site, path::parent(file));
    let shown = site.show(folder);
    case.proved(
        cause,
        format!("the library for `{subject}` is in `{shown}`, which the linker does not search"),
    )
    .notes([format!("`{}` exists, and fits the target", site.show(file))])
    .fix(
        FixKind::Flag,
        format!("add that folder to the link path (`-L{}`)", shell_word(&shown)),
        reach(Retry::new(site), site, folder, Some(file)).afresh().text(),
    )
}

/// The library is there at run time only. `link` is the name that the linker would need.
fn unlinkable(case: &Case, seen: String, link: &str) -> Finding {
    let site = case.site;
    let mut finding = package::absent(case, seen.clone(), false);
    finding.summary = seen;
    finding.evidence.pop();
    let (folder, stem) = (path::parent(link), format!("{}.", base_name(link)));
    let runtime =
        site.within(folder).into_iter().find(|file| base_name(file).starts_with(&stem) && site.is_file(file));
    if let Some(runtime) = runtime.filter(|_| !folder.starts_with("/usr/lib") && !folder.starts_with("/lib"))
    {
        let make = format!("ln -sf {} {}", shell_word(base_name(&runtime)), shell_word(&site.show(link)));
        let retry = reach(Retry::new(site).after(make), site, folder, Some(link));
        finding = finding.first_fix(FixKind::Edit, "make the link", retry.text());
    }
    finding
}

/// `file` is what the linker met, and `fit` a copy that it would take.
pub(super) fn for_other_arch(case: &Case, file: &str, arch: &str, fit: Option<&Copy>) -> Finding {
    let site = case.site;
    let images = site.describe(file).unwrap_or_default();
    let summary =
        format!("`{}` is built for {}, and the build is for {arch}", site.show(file), binary::archs(&images));
    let maker =
        images.iter().find_map(|image| image.made_by.as_ref()).map(|tool| format!("it was made by {tool}"));
    let finding = case.proved(Cause::ArchMismatch, summary).notes(maker);
    if let Some(copy) = fit.filter(|copy| !copy.is_aloof) {
        let (folder, shown) = (path::parent(&copy.file), site.show(&copy.file));
        let retry = Retry::new(site)
            .replace(&site.show(file), &shown)
            .unwrap_or_else(|| reach(Retry::new(site), site, folder, Some(&copy.file)));
        return finding.notes([format!("`{shown}` is built for {arch}")]).fix(
            FixKind::Flag,
            format!("link against that copy (`-L{}`)", shell_word(&site.show(folder))),
            retry.text(),
        );
    }
    let is_own = super::input::is_made_here(site, file);
    let mut finding = finding.notes([format!("no copy for {arch} is in the project or any prefix")]);
    if is_own {
        return super::input::remake(finding, site, file);
    }
    let key = format!("lib:{}", library_name(file));
    finding
        .fixes
        .extend(toolbox::install(site, &[key]).filter(|_| binary::same_arch(arch, std::env::consts::ARCH)));
    finding
        .fix(
            FixKind::Install,
            format!("build or install `{}` for {arch}, and name its folder with `-L`", base_name(file)),
            None,
        )
        .fix(
            FixKind::Flag,
            format!("or build the project for {}, with a compiler for that target", binary::archs(&images)),
            None,
        )
}

/// Apple's linker follows a re-exported `@rpath` name only through `-L` and `-F`.
fn re_exported(case: &Case, subject: &str) -> Option<Finding> {
    let (site, rest) = (case.site, subject.split_once('/')?.1);
    let file = copies(site, &[rest.to_owned()])
        .into_iter()
        .map(|copy| copy.file)
        .chain([path::join("/Library/Frameworks", rest)])
        .find(|file| site.is_file(file))?;
    let folder = file[..file.len() - rest.len()].trim_end_matches('/');
    let flag = format!("{}{}", if rest.contains(".framework/") { "-F" } else { "-L" }, site.show(folder));
    let retry = Retry::new(site).flags(Flags::Link(&[format!("{}{}", &flag[..2], site.spell(folder))]));
    let mut finding = case.confirmed([format!("it lies at `{}`", site.show(&file))]);
    finding.fixes.clear();
    Some(finding.fix(FixKind::Flag, format!("link with `{}`", shell_word(&flag)), retry.text()))
}

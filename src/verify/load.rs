//! A failure to load, tested by `check` on the binary that failed.

use super::case::Case;
use super::inquiry::Inquiry;
use super::retry::Retry;
use super::{library, package, toolbox};
use crate::finding::{Cause, Finding, FixKind, Report, Severity};
use crate::machine::path;
use crate::package::{self as packages, Options};
use crate::text::base_name;

/// The binaries that are opened in search of the one that needs a library.
const MOST_SUSPECTS: usize = 300;

/// What `check` needs to load a binary as this build would.
pub(super) fn options<'s>(site: &'s Inquiry) -> &'s Options {
    site.check_options.get_or_init(|| gather_options(site))
}

fn gather_options(site: &Inquiry) -> Options {
    let named = site.commands().flat_map(|command| {
        command
            .values("-L")
            .chain(command.values("-F"))
            .filter_map(|folder| site.seek_beside(command, folder))
    });
    let mut search: Vec<String> =
        named.chain(site.flagged(&["LDFLAGS"], "-L")).chain(site.folders("LIBRARY_PATH")).collect();
    search.retain(|folder| {
        site.is_folder(folder) && !folder.starts_with("/usr/lib") && !folder.starts_with("/lib")
    });
    search.sort();
    search.dedup();
    Options {
        root: site.scene.root.clone(),
        search: search.iter().map(|folder| site.machine.host_path(folder)).collect(),
        ..Options::inheriting(site.env.clone())
    }
}

/// What `check` says of one file.
pub(super) fn judge(site: &Inquiry, file: &str) -> Option<Report> {
    let progress = indicatif::ProgressBar::hidden();
    let (report, _) = packages::check(&[site.machine.host_path(file)], options(site), &progress).ok()?;
    Some(report)
}

/// `check`'s finding, for someone who did not run `check` and so cannot just add one of its flags.
pub(super) fn reworded(mut checked: Finding) -> Finding {
    for fix in &mut checked.fixes {
        fix.summary =
            pattern!(r"`(--search|--loaded-by)").replace_all(&fix.summary, "`buildwhy check ${1}").into();
    }
    checked
}

/// `check`'s finding, at the log's line.
pub(super) fn adopt(case: &Case, checked: Finding) -> Finding {
    let own = case.finding.clone();
    Finding {
        severity: own.severity,
        location: own.location,
        knock_on: own.knock_on,
        command: own.command,
        excerpt: own.excerpt,
        ..reworded(checked)
    }
}

/// The binaries that the message names or the build ran, and then the project's own.
pub(super) fn suspects(case: &Case) -> Vec<String> {
    let (site, passage) = (case.site, case.passage(3, 3));
    let leads = &case.finding.leads;
    let speaker = pattern!(r"^(?:\w+Error: )?([^\s:]+): ").extract(&case.finding.location.text);
    let in_passage = pattern!(r#"([^\s'"`:(]+\.(?:so[.\d]*|dylib|node|pyd))\b"#).extract_all(&passage);
    let named = leads
        .user
        .iter()
        .chain(&leads.file)
        .map(String::as_str)
        .chain(speaker)
        .chain(in_passage)
        .chain(site.steps.programs());
    let seen = site
        .scene
        .sightings()
        .into_iter()
        .flat_map(|seen| &seen.programs)
        .map(String::as_str)
        .filter(|program| program.starts_with('.'));
    let named = named
        .chain(seen)
        .filter_map(|name| site.seek(name).filter(|_| name.contains(['/', '.'])).or_else(|| site.find(name)));
    // Python names the module that imported an extension, which lies beside that.
    let traceback = case.passage(12, 0);
    let importers = pattern!(r#"^File "(/[^"]+)""#)
        .extract_all(&traceback)
        .flat_map(|file| site.within(path::parent(file)));
    let module =
        pattern!(r"import (\w+)").extract_all(&traceback).map(str::to_owned).chain(site.steps.words()).last();
    let installed =
        site.python_folders().iter().flat_map(|folder| site.within(folder)).filter(|file| {
            module.as_ref().is_some_and(|module| base_name(file).starts_with(module.as_str()))
        });
    let modules = importers
        .chain(installed)
        .chain(site.project().files().cloned())
        .filter(|file| file.ends_with(".so") || file.ends_with(".node"));
    named.chain(modules).filter(|file| site.is_file(file)).take(MOST_SUSPECTS).collect()
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let subject = case.subject().map(base_name);
    let is_same_fault = |checked: &Finding| {
        let is_about_it = subject.is_some_and(|subject| {
            let subject = subject.split('@').next().unwrap_or(subject);
            checked
                .subject
                .iter()
                .chain(&checked.evidence)
                .chain([&checked.summary])
                .any(|text| text.contains(subject))
        });
        (checked.severity == Severity::Error || checked.cause == case.finding.cause) && is_about_it
    };
    let mut seen = std::collections::HashSet::new();
    let suspects =
        suspects(case).into_iter().filter(|file| seen.insert(file.clone()) && site.describe(file).is_ok());
    let mut sound = None;
    for file in suspects.take_while(|_| site.has_time()) {
        let findings = judge(site, &file)?.findings;
        if findings.is_empty()
            && case.finding.location.text.starts_with(&format!("{}: ", base_name(&file)))
                | case.finding.location.text.contains(&format!("/{}: error", base_name(&file)))
        {
            sound = sound.or(Some(file.clone()));
        }
        if let Some(checked) = findings.into_iter().find(is_same_fault) {
            let checked = Finding { certainty: crate::finding::Certainty::Verified, ..checked };
            return Some(with_way_round(site, adopt(case, checked)));
        }
    }
    if let Some(file) = sound {
        return Some(case.withdrawn(
            format!("`{}` loads with the variables that are set now", site.show(&file)),
            site.is_newer_than_log(&file),
        ));
    }
    // The binary is gone or was opened by name, so only the library can be looked for.
    let name =
        subject.filter(|name| case.finding.cause == Cause::LibraryNotLoaded && name.contains(".so"))?;
    match copy_of(site, name, None) {
        Some(file)
            if library::searched(site, None)
                .iter()
                .any(|folder| folder == path::parent(&file) && folder.starts_with("/usr/lib")) =>
        {
            None
        }
        Some(file) => {
            let summary = format!(
                "`{name}` is in `{}`, where the loader does not look",
                site.show(path::parent(&file))
            );
            Some(with_way_round(
                site,
                case.proved(Cause::LibraryNotLoaded, summary)
                    .notes([format!("`{}` exists", site.show(&file))]),
            ))
        }
        None => package::known(case)
            .map(|_| package::absent(case, format!("there is no `{name}` in the system's folders"), true)),
    }
}

/// A fit copy of a library that the loader did not find.
pub(super) fn copy_of(site: &Inquiry, name: &str, user: Option<&str>) -> Option<String> {
    let arch = user
        .and_then(|file| Some(site.describe(file).ok()?[0].arch.clone()))
        .unwrap_or_else(|| toolbox::target_arch(site, None));
    let name = base_name(name).to_owned();
    let linked = options(site)
        .search
        .iter()
        .filter_map(|folder| Some(path::join(&site.machine.enter(folder).ok()?, &name)));
    let others = library::copies(site, std::slice::from_ref(&name))
        .into_iter()
        .filter(|copy| !copy.is_aloof)
        .map(|copy| copy.file);
    linked.chain(others).find(|file| !file.contains("/stubs/") && library::fits(site, file, &arch))
}

/// A step of the build could not start, so the remedy must reach that step.
fn with_way_round(site: &Inquiry, mut finding: Finding) -> Finding {
    let name = finding
        .subject
        .clone()
        .filter(|name| finding.cause == Cause::LibraryNotLoaded && name.contains(".so"));
    let Some(file) = name.and_then(|name| copy_of(site, &name, None)) else {
        finding.fixes.sort_by_key(|fix| fix.command.is_none() && fix.kind == FixKind::Flag);
        return finding;
    };
    let folder = path::parent(&file);
    if !finding.evidence.iter().any(|note| note.contains(&site.show(&file))) {
        finding.evidence.push(format!("a fit copy lies at `{}`", site.show(&file)));
    }
    finding.fixes.retain(|fix| matches!(fix.kind, FixKind::Flag | FixKind::Edit));
    if finding.fixes.is_empty() {
        finding = finding.fix(
            FixKind::Flag,
            format!("for good, link with `-Wl,-rpath,{}`", site.spell(folder)),
            None,
        );
    }
    let retry = Retry::new(site).prepend("LD_LIBRARY_PATH", folder);
    finding.first_fix(
        FixKind::Environment,
        format!("lead the loader to `{}`", site.show(folder)),
        retry.text(),
    )
}

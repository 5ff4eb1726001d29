//! A header that was not found: is it absent, or somewhere that the compiler does not search?

use super::case::Case;
use super::inquiry::Inquiry;
use super::invocation::Invocation;
use super::prefixes::{self, FLAG_VARIABLES};
use super::project::is_installed;
use super::retry::{Flags, Retry};
use super::sort::Sort;
use super::{library, pkg_config, toolbox};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::packages;
use crate::machine::path;
use crate::text::{base_name, contains_any, shell_word};

/// A folder in which `#include` would find a header.
pub(super) struct Copy {
    pub(super) folder: String,
    /// Its prefix, unless it is the project's or the system's.
    pub(super) prefix: Option<String>,
    pub(super) is_aloof: bool,
}

/// The folders that a compile searches, in order.
pub(super) fn searched(site: &Inquiry, command: Option<&Invocation>) -> Vec<String> {
    let named = |option| match command {
        Some(command) => command.values(option).filter_map(|folder| site.seek_for(command, folder)).collect(),
        None => site.flagged(FLAG_VARIABLES, option),
    };
    let listed = ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "INCLUDE"].map(|name| site.folders(name)).concat();
    [named("-I"), site.folders("CPATH"), named("-isystem"), listed, toolbox::include_folders(site, command)]
        .concat()
}

/// The copies that lie outside the compiler's own folders, the nearest to the build first.
pub(super) fn copies(site: &Inquiry, name: &str) -> Vec<Copy> {
    // Many packages have a `config.h` of their own, which is no use to another.
    let is_distinct = name.contains('/') || packages::find(&format!("header:{name}")).is_some();
    let end = format!("/{name}");
    let is_for_windows = |file: &str| {
        !cfg!(windows) && contains_any(&file.to_ascii_lowercase(), &["/win32/", "/windows/", "/msvc/"])
    };
    let own = site
        .project()
        .ending_with(&end)
        .filter(|file| (is_distinct || !is_installed(file)) && !is_for_windows(file));
    let mut copies: Vec<Copy> = own
        .map(|file| Copy { folder: file[..file.len() - end.len()].into(), prefix: None, is_aloof: false })
        .collect();
    copies.sort_by_key(|copy| !copy.folder.ends_with("/include"));
    for copy in &mut copies {
        copy.prefix = copy.folder.strip_suffix("/include").map(str::to_owned);
    }

    let has = |folder: &String| site.is_file(&path::join(folder, name));
    let (used, aloof): (Vec<_>, Vec<_>) = site.prefixes().iter().partition(|prefix| !prefix.is_aloof);
    let in_prefix = |prefix: &prefixes::Prefix| {
        let top = path::join(&prefix.path, "include");
        let deeper = if is_distinct { site.within(&top) } else { Vec::new() };
        let folder = [top].into_iter().chain(deeper).find(has)?;
        Some(Copy { folder, prefix: Some(prefix.path.clone()), is_aloof: prefix.is_aloof })
    };
    copies.extend(used.into_iter().filter_map(in_prefix));
    // The system keeps some packages in folders of their own, which their `.pc` files name.
    let of_system = site.package_includes.get_or_init(|| pkg_config::include_folders(site));
    let of_system = of_system.iter().filter(|folder| is_distinct && has(folder)).cloned();
    copies.extend(of_system.map(|folder| Copy { folder, prefix: None, is_aloof: false }));
    copies.extend(aloof.into_iter().filter_map(in_prefix));
    copies
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, name) = (case.site, case.subject()?);
    if name.starts_with('/') || name.ends_with(".mod") {
        return None;
    }
    let command = case.invocation(false);
    let searched = searched(site, command.as_ref());
    if let Some(file) = searched.iter().map(|folder| path::join(folder, name)).find(|file| site.is_file(file))
    {
        let has_changed = site.is_newer_than_log(&file);
        let why = if has_changed {
            "it came after the build"
        } else {
            "so the build used another compiler or other flags"
        };
        return Some(
            case.withdrawn(format!("`{}` is on the include path; {why}", site.show(&file)), has_changed),
        );
    }
    let passage = case.passage(40, 40);
    let is_of_this_python = |copy: &Copy| {
        pattern!(r"/(python\d[\d.]*)")
            .extract(&copy.folder)
            .is_none_or(|python| name != "Python.h" || passage.contains(python))
    };
    let copies: Vec<Copy> = copies(site, name).into_iter().filter(is_of_this_python).collect();

    let target = toolbox::foreign_target(site, command.as_ref());
    let of_host = toolbox::include_folders(site, None)
        .into_iter()
        .map(|folder| path::join(&folder, name))
        .find(|file| site.is_file(file));
    match (copies.first(), of_host) {
        (Some(copy), _) if !copy.is_aloof && (target.is_none() || !copy.folder.starts_with("/usr/")) => {
            Some(unsearched(case, name, copy))
        }
        (_, Some(file)) => {
            let target = target?;
            let summary = format!("`{name}` is installed for this machine, but not for the target {target}");
            let finding = case
                .proved(Cause::MissingHeader, summary)
                .notes([format!("`{}` is the host's copy", site.show(&file))]);
            Some(finding.fix(
                FixKind::Install,
                format!("install or build its package for {target}, into the cross compiler's sysroot"),
                None,
            ))
        }
        (copy, None) => never_made(case, name).or_else(|| absent(case, name, &searched, copy)),
    }
}

/// The retry that leads the compiler to `copy`, and the linker to the libraries beside it.
pub(super) fn reach<'a>(site: &'a Inquiry<'a>, copy: &Copy) -> Retry<'a> {
    let flag = [format!("-I{}", site.spell(&copy.folder))];
    let direct = Retry::new(site).arguments(super::is_compiler, &flag);
    let retry = direct.unwrap_or_else(|| match () {
        () if cfg!(windows) => Retry::new(site).prepend("INCLUDE", &copy.folder),
        // A compiler with a sysroot of its own may be run with a clean environment.
        () if site.steps.position(|program| program == "bazel").is_some() => {
            Retry::new(site).flags(Flags::Compile(&flag))
        }
        () => Retry::new(site).prepend("CPATH", &copy.folder),
    });
    let libraries = copy
        .prefix
        .iter()
        .flat_map(|prefix| prefixes::library_folders(site, prefix))
        .find(|folder| library::holds_libraries(site, folder));
    libraries.iter().fold(retry, |retry, folder| library::reach(retry, site, folder, None)).afresh()
}

pub(super) fn unsearched(case: &Case, name: &str, copy: &Copy) -> Finding {
    let site = case.site;
    let summary = format!("`{name}` is in `{}`, which the compiler does not search", site.show(&copy.folder));
    let flag = format!("-I{}", shell_word(&site.show(&copy.folder)));
    let mut finding = case
        .proved(Cause::MissingHeader, summary)
        .notes([format!("`{}` exists", site.show(&path::join(&copy.folder, name)))])
        .fix(
            FixKind::Flag,
            format!("add that folder to the include path (`{flag}`)"),
            reach(site, copy).text(),
        );
    finding
        .wont_help
        .push("installing another copy, if this is the one that the project is meant to use".into());
    finding
}

/// A header that the project should have brought or generated.
fn never_made(case: &Case, name: &str) -> Option<Finding> {
    let (site, project) = (case.site, case.site.project());
    let lower = format!("/{}", name.to_lowercase());
    if let Some(file) =
        project.files().find(|file| file.to_lowercase().ends_with(&lower) && !is_installed(file))
    {
        let real = &file[file.len().saturating_sub(name.len())..];
        let summary = format!("the source includes `{name}`, and the file is named `{real}`");
        let finding =
            case.proved(Cause::MissingHeader, summary).notes([format!("`{}` exists", site.show(file))]);
        return (real != name).then(|| {
            finding.because("This file system tells capitals from small letters.").fix(
                FixKind::Edit,
                format!("include `{real}` instead"),
                None,
            )
        });
    }
    if let Some(template) = [".in", ".cmake", ".cmakein", ".meson"]
        .iter()
        .find_map(|end| project.ending_with(&format!("/{}{end}", base_name(name))).next())
    {
        let summary = format!(
            "`{name}` is made from `{}` by the configure step, which has not made it",
            site.show(template)
        );
        let configure =
            site.is_file("configure").then(|| Retry::new(site).after("./configure".into()).text()).flatten();
        return Some(case.proved(Cause::MissingHeader, summary).fix(
            FixKind::Other,
            "configure the project first",
            configure,
        ));
    }
    let modules = site.machine.read_text(&site.seek(".gitmodules")?)?;
    let empty = pattern!(r"^\s*path *= *(\S+)")
        .extract_all(&modules)
        .find(|folder| site.seek(folder).is_none_or(|folder| site.within(&folder).is_empty()))?;
    let is_related = name.to_lowercase().contains(base_name(&empty.to_lowercase()).trim_start_matches("lib"))
        || case.passage(6, 0).contains(empty);
    let note = format!("the submodule `{empty}` is empty");
    let fetch = Retry::new(site).after("git submodule update --init --recursive".into()).text();
    is_related.then(|| {
        case.proved(Cause::MissingHeader, format!("`{name}` is missing because {note}")).fix(
            FixKind::Other,
            "fetch the submodules",
            fetch,
        )
    })
}

fn absent(case: &Case, name: &str, searched: &[String], aloof: Option<&Copy>) -> Option<Finding> {
    let site = case.site;
    let key = format!("header:{name}");
    let is_known = packages::find(&key).is_some();
    if !is_known && let Some(copy) = aloof {
        return Some(unsearched(case, name, copy));
    }
    if !is_known && (site.has_lost_sources() || !site.project().is_whole) {
        return Some(
            case.open(
                "it is not installed here, but the project's own files could not all be searched".into(),
            ),
        );
    }
    let seen = format!("it is in none of the {} folders on the include path", searched.len());
    let mut finding = super::package::absent(case, seen, aloof.is_none());
    if case.is(Sort::PlainAbsence) {
        finding.summary = format!("the header `{name}` is not installed");
    }
    Some(aloof.iter().fold(finding, |finding, copy| {
        let summary = format!(
            "or use the copy in `{}`, an environment that this build does not use",
            site.show(&copy.folder)
        );
        finding.fix(FixKind::Environment, summary, reach(site, copy).text())
    }))
}

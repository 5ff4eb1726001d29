//! The finding for a library that was not found, or found unfit.

use super::copies::{Places, leaf, split};
use super::{PROTECTED_VARIABLES, STALE_CACHE, cure};
use crate::binary::Format;
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::packages::{self, Manager};
use crate::loader::search::{Failure, Route};
use crate::loader::{Load, Object, Rejection, Session, hosts, systems};
use crate::machine::{Machine, Miss, path};
use crate::text::{base_name, listing, shell_word};

/// Places that are reported one by one.
const MOST_NOTES: usize = 16;
const ADD_RUN_PATH: &str = "or add that run path to the file as it is";

pub(crate) fn library(
    session: &Session,
    load: &Load,
    index: usize,
    failure: &Failure,
    places: Places,
    copy: Option<&str>,
) -> Finding {
    let (asker, name, machine) = (&load.objects[index], failure.name.as_str(), &session.machine);
    let who = asker.name();
    let has_no_run_path = name.starts_with("@rpath/")
        && load.chain(index).all(|owner| load.objects[owner].image.macho.rpaths.is_empty());
    let (cause, rule, summary) = match failure.culprit() {
        Some((path, cause, text)) => (
            cause,
            "unfit-library",
            format!("`{who}` needs `{name}`, and `{}` {text}", machine.show_tidy(path)),
        ),
        None if has_no_run_path => {
            (Cause::LibraryNotLoaded, "no-run-path", format!("`{who}` needs `{name}` but has no run path"))
        }
        None => (
            Cause::LibraryNotLoaded,
            "library-not-found",
            format!("`{who}` needs `{name}`, which the loader cannot find"),
        ),
    };
    let mut finding = Finding::verified(cause, rule, name, summary)
        .notes(lineage(load, index, name))
        .notes(attempts(machine, load, failure));
    if has_no_run_path {
        finding = finding.because("`@rpath` stands for the LC_RPATH entries of the file and of those that load it, and there are none.");
    }

    let overlooked = failure.out_of_reach.as_ref();
    if let Some(copy) = copy {
        let why = overlooked.map(|(_, why)| format!(": {why}")).unwrap_or_default();
        finding.evidence.push(format!("a fit copy lies at `{}`{why}", machine.show_tidy(copy)));
    } else if failure.found_nothing() {
        finding.evidence.extend(other_versions(machine, failure));
    }

    match (failure.culprit(), copy) {
        (Some((path, ..)), Some(_)) if failure.is_fatal => finding.fix(
            FixKind::Edit,
            format!("remove or replace `{}`: the search ends there", machine.show_tidy(path)),
            None,
        ),
        (_, Some(_)) if overlooked.is_some_and(|(_, why)| why == STALE_CACHE) => {
            finding.fix(FixKind::Other, "bring the cache up to date", Some("sudo ldconfig".into()))
        }
        (_, Some(copy)) => point_at(finding, machine, places, load, asker, name, copy),
        (Some((path, _, text)), None) => cure(finding, base_name(path), text),
        (None, None) => obtain(finding, machine, asker, name),
    }
}

fn lineage(load: &Load, index: usize, name: &str) -> Option<String> {
    let asker = &load.objects[index];
    let chain: Vec<String> =
        load.chain(index).map(|index| format!("`{}`", load.objects[index].name())).collect();
    let is_reexported = asker.image.needs.iter().any(|need| need.name == name && need.is_reexported);
    let route = chain.iter().rev().cloned().collect::<Vec<_>>().join(" loads ");
    (chain.len() > 1 || is_reexported)
        .then(|| format!("{route}, which {} it", if is_reexported { "re-exports" } else { "asks for" }))
}

/// A note for each list that was searched in vain, and one for each file that was passed over.
fn attempts(machine: &Machine, load: &Load, failure: &Failure) -> Vec<String> {
    let mut notes = Vec::new();
    for group in failure.tried.chunk_by(|one, other| one.route == other.route) {
        let list = describe(load, group[0].route);
        let mut empty = Vec::new();
        let mut passed = Vec::new();
        for attempt in group {
            let path = machine.show_tidy(&attempt.path);
            let problem = match &attempt.rejection {
                Rejection::Miss(Miss::Absent) => {
                    let folder =
                        attempt.path.strip_suffix(leaf(&failure.name)).unwrap_or(path::parent(&attempt.path));
                    empty.extend(
                        Some(machine.show_tidy(folder.trim_end_matches('/')))
                            .filter(|folder| !empty.contains(folder)),
                    );
                    continue;
                }
                Rejection::Miss(Miss::Dangling) => "is a link to nothing",
                Rejection::Miss(Miss::Loop) => "is a link that loops, which ends the search of this list",
                Rejection::Miss(Miss::Denied) => "may not be read",
                Rejection::Unfit(_, text) => text,
            };
            passed.push(format!("`{path}` ({list}) {problem}"));
        }
        notes.extend(empty.chunks(4).filter_map(listing).map(|folders| format!("not in {folders} ({list})")));
        notes.extend(passed);
    }
    if failure.name.starts_with("@executable_path") && load.program.is_none() {
        notes.push("`@executable_path` depends on the program; name that with `--loaded-by`".into());
    }
    if notes.len() > MOST_NOTES {
        notes.drain(MOST_NOTES / 2..notes.len() - MOST_NOTES / 2);
        notes.insert(MOST_NOTES / 2, "further places are left out here".into());
    }
    notes
}

fn describe(load: &Load, route: Route) -> String {
    let tag = |owner: usize, tag| {
        let owner = &load.objects[owner];
        format!(
            "{} of `{}`",
            if owner.image.format == Format::MachO { "LC_RPATH" } else { tag },
            owner.name()
        )
    };
    match route {
        Route::Rpath(owner) => tag(owner, "RPATH"),
        Route::Runpath(owner) => tag(owner, "RUNPATH"),
        Route::Variable(name) => name.into(),
        Route::Path | Route::Interpreter | Route::Preload => "the path in its name".into(),
        Route::Cache => "ld.so.cache".into(),
        Route::System if load.objects.iter().any(|object| object.route == Route::Cache) => {
            "the system's folders, after ld.so.cache".into()
        }
        Route::System => "the system's folders".into(),
        Route::Fallback => "dyld's fallback folders".into(),
        Route::ProgramFolder => "the program's folder".into(),
        Route::ModuleFolder => "the module's folder".into(),
        Route::WorkingFolder => "the working folder".into(),
        Route::Package => "the package's folders".into(),
    }
}

/// `libssl.so.3` where `libssl.so.1.1` was wanted.
fn other_versions(machine: &Machine, failure: &Failure) -> Option<String> {
    let stem = format!("{}.", systems::stem(&failure.name));
    failure.tried.iter().take(MOST_NOTES).find_map(|attempt| {
        let folder = path::parent(&attempt.path);
        let listing = machine.list(folder);
        let mut similar =
            listing.range(stem.clone()..).map(|(name, _)| name).take_while(|name| name.starts_with(&stem));
        let other = similar.find(|name| {
            name[stem.len()..].contains(|c: char| c.is_ascii_digit()) && **name != base_name(&failure.name)
        })?;
        Some(format!(
            "`{}` is another version, which cannot stand in for it",
            machine.show_tidy(&path::join(folder, other))
        ))
    })
}

/// Remedies that lead the loader to `copy`.
fn point_at(
    finding: Finding,
    machine: &Machine,
    places: Places,
    load: &Load,
    asker: &Object,
    name: &str,
    copy: &str,
) -> Finding {
    let (folder, wanted) = split(machine, name, copy);
    let entry = places.run_path(machine, asker, &folder);
    let (who, file) = (asker.name(), machine.show(&asker.path));
    // A command cannot reach a file in a package.
    let edit = |finding: Finding, summary: &str, command: String| match machine.spell(&asker.real) {
        Some(_) => finding.fix(FixKind::Edit, summary, Some(format!("{command} {}", shell_word(&file)))),
        None => finding,
    };
    let link = |entry: &str| format!("link `{who}` with `-Wl,-rpath,{}`", shell_word(entry));

    match asker.image.format {
        Format::Pe => {
            let (top, shown) = (&load.objects[load.top], machine.show(&folder));
            if hosts::is_python_module(top.name(), &top.image) {
                finding.fix(FixKind::Edit, format!("call `os.add_dll_directory` on `{shown}` before the import, or bundle the DLL with `delvewheel repair`"), None)
            } else {
                finding.fix(
                    FixKind::Environment,
                    format!("copy it beside the program, or add `{shown}` to `PATH`"),
                    None,
                )
            }
        }
        Format::MachO => {
            let mut finding = if name.starts_with("@rpath/") {
                let command = format!("install_name_tool -add_rpath {}", shell_word(&entry));
                edit(finding.fix(FixKind::Flag, link(&entry), None), ADD_RUN_PATH, command)
            } else {
                let change = format!(
                    "install_name_tool -change {} {}",
                    shell_word(name),
                    shell_word(&path::join(&entry, wanted))
                );
                let summary = format!("make `{who}` ask for `{}`", path::join(&entry, wanted));
                let command = machine.spell(&asker.real).map(|_| format!("{change} {}", shell_word(&file)));
                finding.fix(FixKind::Edit, summary, command)
            };
            finding.wont_help.push(format!("`DYLD_LIBRARY_PATH`, in a build. {PROTECTED_VARIABLES}"));
            finding
        }
        _ if name.contains('/') => {
            let command = format!(
                "patchelf --replace-needed {} {} --add-rpath {}",
                shell_word(name),
                shell_word(wanted),
                shell_word(&entry)
            );
            let soname = format!(
                "give the library a soname with `-Wl,-soname,{}`, and {}",
                shell_word(wanted),
                link(&entry)
            );
            edit(finding.fix(FixKind::Flag, soname, None), "or make the file name it without a path", command)
        }
        _ => {
            // patchelf would otherwise turn an RPATH into a RUNPATH, which the file's libraries do not inherit.
            let keep = if asker.image.elf.rpath.is_some() && asker.image.elf.runpath.is_none() {
                " --force-rpath"
            } else {
                ""
            };
            let command = format!("patchelf{keep} --add-rpath {}", shell_word(&entry));
            let finding = edit(finding.fix(FixKind::Flag, link(&entry), None), ADD_RUN_PATH, command);
            match machine.spell(&folder) {
                Some(folder) => {
                    let command = format!(
                        "export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}",
                        shell_word(folder)
                    );
                    finding.fix(FixKind::Environment, "or, for this shell only", Some(command))
                }
                None => finding,
            }
        }
    }
}

/// The command that copies into a wheel the libraries that it needs.
pub(crate) fn bundler(format: Format) -> &'static str {
    match format {
        Format::MachO => "delocate-wheel",
        Format::Pe => "delvewheel repair",
        _ => "auditwheel repair",
    }
}

/// Remedies for a library of which no copy is known.
fn obtain(finding: Finding, machine: &Machine, asker: &Object, name: &str) -> Finding {
    let package =
        packages::find(&format!("soname:{name}")).and_then(|mut package| package.names.remove(&Manager::Apt));
    match package {
        _ if machine.is_packaged(&asker.real) && package.is_none() => {
            let tool =
                Some(bundler(asker.image.format)).filter(|_| machine.show(&asker.real).contains(".whl/"));
            let how = tool.map(|tool| format!("; `{tool}` bundles a wheel's libraries")).unwrap_or_default();
            finding.fix(
                FixKind::Other,
                format!("build the package again with `{}` in it{how}", base_name(name)),
                None,
            )
        }
        Some(package) if machine.exists("/etc/debian_version") => {
            finding.fix(FixKind::Install, "install it", Some(format!("sudo apt-get install {package}")))
        }
        Some(package) => finding.fix(
            FixKind::Install,
            format!("install Debian's `{package}` or this system's equivalent"),
            None,
        ),
        None => finding.fix(
            FixKind::Install,
            format!(
                "install `{}`; if it is here already, `--search DIR` gives the run path to it",
                base_name(name)
            ),
            None,
        ),
    }
}

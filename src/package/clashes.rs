//! Libraries that load alone and clash when they meet in one process.

use std::collections::BTreeMap;

use crate::binary::{Format, Kind};
use crate::finding::{Cause, Finding, FixKind};
use crate::loader::{Load, Object, Outcome, systems};
use crate::machine::Machine;
use crate::text::{listing, starts_with_any};

/// Different builds, by their identity, and the first file that has each.
type Builds<'a> = BTreeMap<u64, &'a Object>;

/// A package's modules can all end in one process, while each program has its own.
pub(super) fn find(machine: &Machine, loads: &[&Load]) -> Vec<Finding> {
    let (programs, modules): (Vec<&Load>, Vec<&Load>) =
        loads.iter().partition(|load| load.objects[load.top].image.kind == Kind::Program);
    let processes = [&modules[..]].into_iter().chain(programs.chunks(1));
    processes.flat_map(|loads| within_process(machine, loads)).collect()
}

fn within_process(machine: &Machine, loads: &[&Load]) -> Vec<Finding> {
    let mut by_name: BTreeMap<(Format, &str, &str), Builds> = BTreeMap::new();
    let mut openmp: BTreeMap<(Format, &str), Builds> = BTreeMap::new();
    for load in loads {
        for link in load.objects.iter().flat_map(|object| &object.links) {
            let Outcome::Loaded(index) = link.outcome else { continue };
            let (library, image) = (&load.objects[index], &load.objects[index].image);
            // A name with a path in it is opened afresh, whatever is loaded.
            if !link.name.contains('/') || link.name.starts_with("@rpath/") {
                by_name
                    .entry((image.format, &image.arch, &link.name))
                    .or_default()
                    .entry(image.identity)
                    .or_insert(library);
            }
            if is_openmp(library.name()) {
                openmp
                    .entry((image.format, &image.arch))
                    .or_default()
                    .entry(image.identity)
                    .or_insert(library);
            }
        }
    }

    let warn = |builds: &Builds, finding: Finding| {
        let mut paths: Vec<String> = builds.values().map(|library| machine.show(&library.real)).collect();
        paths.sort();
        let mut finding = finding.warning().notes(listing(&paths).map(|paths| format!("they are {paths}")));
        finding.location.file = paths.swap_remove(0);
        finding
    };
    let namesakes = by_name.iter().filter(|(_, builds)| builds.len() > 1).map(|((.., name), builds)| {
        let finding = Finding::verified(Cause::AbiMismatch, "one-name-two-libraries", name, format!("{} different libraries go by the name `{name}`", builds.len()))
            .because("Whichever is loaded first serves every later user, so the outcome depends on the order of loading.")
            .fix(FixKind::Edit, "keep one of them, or give each a name of its own", None);
        warn(builds, finding)
    });
    let runtimes = openmp.values().filter(|builds| builds.len() > 1).map(|builds| {
        let finding = Finding::verified(Cause::AbiMismatch, "two-openmp-runtimes", "OpenMP", format!("{} OpenMP runtimes can meet in one process", builds.len()))
            .because("Each starts its own threads, and LLVM's and Intel's stop the program (\"OMP: Error #15\") on meeting another.")
            .fix(FixKind::Install, "take the packages that use OpenMP from one source, so that they share a runtime", None);
        warn(builds, finding)
    });
    namesakes.chain(runtimes).collect()
}

fn is_openmp(name: &str) -> bool {
    let stem = systems::stem(name);
    let base = stem.split(['-', '.']).next().unwrap_or(&stem);
    ["libgomp", "libomp"].contains(&base) || starts_with_any(base, &["libiomp5", "libomp140", "vcomp1"])
}

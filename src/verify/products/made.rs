//! The binaries that a build wrote: those below its folder, and those that its commands name.

use std::collections::{BTreeSet, VecDeque};

use crate::binary::{self, Format};
use crate::machine::{Node, path};
use crate::text::{base_name, contains_any};
use crate::verify::inquiry::Inquiry;

const MOST_FOLDERS: usize = 20_000;
/// The older binaries that are judged along with the new, since they may load them or lend them symbols.
const MOST_OLDER: usize = 100;
/// Folders of tools' own trials and intermediate files.
const PASSED_OVER: &[&str] = &[
    ".git",
    "CMakeFiles",
    "meson-private",
    "autom4te.cache",
    "__pycache__",
    "incremental",
    ".fingerprint",
    "deps",
    "obj.target",
    "prebuilds",
    ".cache",
    "conda-meta",
];

#[derive(Default)]
pub(super) struct Tree {
    pub(super) made: BTreeSet<String>,
    pub(super) older: Vec<String>,
}

/// Most files of a project tell by their extension that they are no program or library.
fn may_be_binary(name: &str) -> bool {
    name.rsplit_once('.').is_none_or(|(_, end)| {
        ["so", "dylib", "dll", "pyd", "exe", "node", "bundle", "out", "bin", "elf", "cgi", "x", "run", "test"]
            .contains(&end)
            || end.contains(|c: char| c.is_ascii_digit()) && end.len() != 3
    })
}

fn is_binary(site: &Inquiry, file: &str) -> bool {
    let format = site
        .machine
        .read(file)
        .ok()
        .and_then(|data| binary::format_of(&data[..data.len().min(binary::HEAD)]));
    matches!(format, Some(Format::Elf | Format::MachO | Format::Pe))
}

pub(super) fn survey(site: &Inquiry, sources: impl Iterator<Item = String>) -> Tree {
    let mut tree = Tree::default();
    let here = site.machine.working_folder();
    // Below these lies everyone's work, not the build's.
    let is_shared =
        |folder: &String| ["/", "/tmp"].contains(&folder.as_str()) || site.var("HOME") == Some(folder);
    let entered = site.steps.entered().into_iter().filter_map(|folder| site.real(&folder));
    let entered = entered.filter(|folder| path::within(folder, &here).is_none());
    let mut pending: VecDeque<String> = [here.clone()].into_iter().chain(entered).chain(sources).collect();
    for _ in (0..MOST_FOLDERS).take_while(|_| site.has_time()) {
        let Some(folder) = pending.pop_front() else { break };
        let listing = site.machine.list(&folder);
        // An environment's packages are known by their records.
        if listing.contains_key("pyvenv.cfg")
            || listing.contains_key("conda-meta")
            || listing.keys().any(|name| name.ends_with(".dist-info")) && folder != here
        {
            continue;
        }
        for (name, node) in listing.iter() {
            let file = path::join(&folder, name);
            let is_cargos = name != "deps" || listing.contains_key(".fingerprint");
            match node {
                Node::Folder if is_shared(&folder) || PASSED_OVER.contains(&name.as_str()) && is_cargos => {}
                Node::Folder => pending.push_back(file),
                Node::File if may_be_binary(name) && is_addon_or_own(&file) => {
                    let is_new = site.was_written_by_run(&file);
                    if is_new && is_binary(site, &file) {
                        tree.made.insert(file);
                    } else if !is_new
                        && tree.older.len() < MOST_OLDER
                        && site.is_program(&file) | name.contains(".so")
                        && is_binary(site, &file)
                    {
                        tree.older.push(file);
                    }
                }
                _ => {}
            }
        }
    }
    let named = site
        .commands()
        .filter(|command| command.is_link())
        .filter_map(|command| site.seek_beside(command, command.output()?));
    let named = named.filter(|file| {
        !file.contains("/CMakeFiles/")
            && path::within(file, &here).is_none_or(|_| !may_be_binary(base_name(file)))
    });
    tree.made.extend(named.filter(|file| site.was_written_by_run(file) && is_binary(site, file)));
    tree
}

/// npm's packages bring programs and addons for every platform, and choose among them at run time.
fn is_addon_or_own(file: &str) -> bool {
    !file.contains("/node_modules/")
        || contains_any(file, &["/build/Release/", "/build/Debug/", "/lib/binding/"])
}

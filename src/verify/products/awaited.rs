//! Whether a library that a new program cannot find is one that the project builds itself.

use super::made::Tree;
use crate::machine::path;
use crate::text::{base_name, contains_any, library_name};
use crate::verify::inquiry::Inquiry;
use crate::verify::project::is_build_file;

/// Folders in which a project keeps what others built.
const VENDORED: &[&str] = &[
    "vendor",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
    "external",
    "extern",
    "prebuilt",
    "sdk",
    "deps",
];

pub(super) fn is_awaited(site: &Inquiry, name: &str, tree: &Tree) -> bool {
    let stem = library_name(name).split('.').next().unwrap_or(name);
    let is_namesake = |file: &&String| {
        base_name(file).strip_prefix("lib").unwrap_or(base_name(file)).split('.').next() == Some(stem)
    };
    tree.made.iter().any(|file| is_namesake(&file) && base_name(file).contains('.'))
        || site
            .project()
            .files()
            .filter(|file| base_name(file) == name)
            .any(|file| is_built_here(site, file, stem))
}

/// Whether an earlier run made the library, or a build file at or above it has a rule for it.
fn is_built_here(site: &Inquiry, library: &str, stem: &str) -> bool {
    let earlier = site.scene.run.iter().flat_map(|run| &run.libraries);
    if earlier.into_iter().any(|file| site.real(&site.locate(file)) == site.real(library)) {
        return true;
    }
    let makes_it = |file: &String| {
        let text =
            site.machine.read_text(file).filter(|_| is_build_file(base_name(file))).unwrap_or_default();
        text.contains(stem)
            && contains_any(
                &text,
                &[
                    "-shared",
                    "-dynamiclib",
                    "SHARED",
                    "shared_library",
                    "LTLIBRARIES",
                    "cdylib",
                    ".so.dir",
                    "c_LINKER",
                ],
            )
    };
    let top = site.worked_in.first().map_or("/", |folder| path::parent(folder));
    for folder in path::ancestors(library).take_while(|folder| folder.len() > top.len()) {
        if site.within(folder).iter().any(makes_it) {
            return true;
        } else if VENDORED.contains(&base_name(folder)) {
            return false;
        }
    }
    false
}

//! Looks for a fit copy of a library that the loader did not find. This informs the remedy, never
//! the verdict.

use std::collections::VecDeque;

use crate::binary::Image;
use crate::loader::{Object, Session, dyld};
use crate::machine::{Machine, Node, path};
use crate::text::base_name;

/// Depth and number of the folders that are opened below one starting point.
const NEARBY: (usize, usize) = (4, 200);
const NAMED: (usize, usize) = (12, 20_000);

const USUAL: &[&str] = &[
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/cuda/lib64",
    "/usr/local/cuda/lib",
    "/opt/homebrew/lib",
    "/opt/local/lib",
    "/Library/Frameworks",
];

#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    /// The binaries of the package being checked.
    pub(crate) package: &'a [String],
    /// The folders of `--search`.
    pub(crate) named: &'a [String],
}

/// The part of a library's name that is looked for in a folder.
pub(super) fn leaf(name: &str) -> &str {
    dyld::framework_part(name).unwrap_or(base_name(name))
}

impl Places<'_> {
    pub(crate) fn in_package(&self, session: &Session, name: &str, asker: &Image) -> Option<String> {
        let name = base_name(name);
        let mut namesakes = self.package.iter().filter(|path| base_name(path).eq_ignore_ascii_case(name));
        namesakes.find(|path| session.open_library(path, asker).is_ok()).cloned()
    }

    pub(super) fn find(&self, session: &Session, name: &str, asker: &Object) -> Option<String> {
        let machine = &session.machine;
        let fit = |folder: &str| {
            Some(path::join(folder, leaf(name)))
                .filter(|path| session.open_library(path, &asker.image).is_ok())
        };
        let below = |top: &str, limits| folders_below(machine, top, limits).find_map(|folder| fit(&folder));
        let beside = path::parent(&asker.real);
        let active = session.variable("CONDA_PREFIX", &asker.image).map(|prefix| path::join(prefix, "lib"));
        self.in_package(session, name, &asker.image)
            .or_else(|| self.named.iter().find_map(|folder| below(folder, NAMED)))
            .or_else(|| {
                [beside, path::parent(beside)]
                    .into_iter()
                    .filter(|top| *top != "/")
                    .find_map(|top| below(top, NEARBY))
            })
            .or_else(|| active.as_deref().into_iter().chain(USUAL.iter().copied()).find_map(fit))
    }
}

/// Nearest first. Links are not followed.
fn folders_below<'a>(
    machine: &'a Machine,
    top: &str,
    (deepest, most): (usize, usize),
) -> impl Iterator<Item = String> + 'a {
    let mut pending = VecDeque::from([(top.to_owned(), 0)]);
    let next = move || {
        let (folder, depth) = pending.pop_front()?;
        if depth < deepest && pending.len() < most {
            let listing = machine.list(&folder);
            let inner = listing
                .iter()
                .filter(|(name, node)| **node == Node::Folder && *name != "stubs" && *name != ".git");
            pending.extend(inner.map(|(name, _)| (path::join(&folder, name), depth + 1)));
        }
        Some(folder)
    };
    std::iter::from_fn(next).take(most)
}

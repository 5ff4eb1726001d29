//! Lays a package over a system, so that a loader sees it as if it were installed.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Machine, Node, path};

/// The files of a package, by resolved path.
#[derive(Default)]
pub(super) struct Overlay {
    /// The package's own path, as reports show it.
    pub(super) label: String,
    pub(super) folders: FxHashMap<String, BTreeMap<String, Node>>,
    pub(super) texts: FxHashMap<String, String>,
}

impl Machine {
    /// The same system, ready to have the package `label` laid over it.
    pub(crate) fn under_package(&self, label: String) -> Self {
        let overlay = Overlay { label, ..Overlay::default() };
        Self { root: self.root.clone(), here: self.here.clone(), overlay, ..Self::default() }
    }

    /// Adds an entry of the package and returns its resolved path. As in an installation, a folder
    /// on the way may be a link: `/lib` is often `/usr/lib`.
    pub(crate) fn lay(&mut self, path: &str, node: Node, text: Option<String>) -> String {
        let mut real = String::from("/");
        let mut parts = path.split('/').filter(|part| !part.is_empty()).peekable();
        while let Some(part) = parts.next() {
            let next = path::join(&real, part);
            let wanted = if parts.peek().is_some() { Node::Folder } else { node.clone() };
            real = match self.resolve(&next) {
                Ok((existing, Node::Folder)) if wanted == Node::Folder => existing,
                _ => {
                    self.overlay.folders.entry(real).or_default().insert(part.into(), wanted);
                    next
                }
            };
        }
        self.overlay.texts.extend(text.map(|text| (real.clone(), text)));
        real
    }

    pub(super) fn packaged(&self, real: &str) -> Option<&Node> {
        self.overlay.folders.get(path::parent(real))?.get(real.rsplit('/').next()?)
    }

    pub(crate) fn is_packaged(&self, real: &str) -> bool {
        self.packaged(real).is_some()
    }
}

//! Finds the binaries below a folder. Links are listed and never followed, so a loop does no harm.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::layout;
use crate::binary;
use crate::machine::{Machine, Node, path};

#[derive(Default)]
pub(super) struct Found {
    pub(super) binaries: Vec<String>,
    /// Wheels and the like, each to be judged by itself.
    pub(super) packages: Vec<String>,
    pub(super) unreadable: Vec<String>,
}

pub(super) fn scan(machine: &Machine, top: &str, progress: &ProgressBar) -> Found {
    let mut found = Found::default();
    let (mut level, mut files) = (vec![top.to_owned()], Vec::new());
    while !level.is_empty() {
        let listings: Vec<_> = level.par_iter().map(|folder| machine.try_list(folder)).collect();
        for (folder, listing) in std::mem::take(&mut level).into_iter().zip(listings) {
            found.unreadable.extend(listing.is_none().then(|| folder.clone()));
            for (name, node) in listing.iter().flat_map(|listing| listing.iter()) {
                let path = path::join(&folder, name);
                match node {
                    Node::Folder if !layout::is_never_loaded_from(&path) => level.push(path),
                    Node::File if layout::is_named_as_package(name) => found.packages.push(path),
                    Node::File => files.push(path),
                    Node::Link(_) if layout::is_named_as_binary(name) => found.binaries.push(path),
                    _ => {}
                }
            }
        }
    }

    progress.inc_length(files.len() as u64);
    let is_wanted = |path: &String| {
        progress.inc(1);
        Some(is_binary(&machine.host_path(path))? || layout::is_named_as_binary(path))
    };
    let verdicts: Vec<Option<bool>> = files.par_iter().map(is_wanted).collect();
    for (path, verdict) in files.into_iter().zip(verdicts) {
        match verdict {
            Some(true) => found.binaries.push(path),
            None if layout::is_named_as_binary(&path) => found.unreadable.push(path),
            _ => {}
        }
    }
    found.binaries.sort();
    found.packages.sort();
    found
}

/// By its first bytes; `None` if they cannot be read.
pub(super) fn is_binary(file: &Path) -> Option<bool> {
    let mut head = Vec::with_capacity(binary::HEAD);
    File::open(file).ok()?.take(binary::HEAD as u64).read_to_end(&mut head).ok()?;
    Some(binary::format_of(&head).is_some())
}

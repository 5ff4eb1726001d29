//! The files of the project, and the lines of its build files.

use std::collections::{HashSet, VecDeque};

use super::inquiry::Inquiry;
use crate::machine::{Node, path};
use crate::text::{base_name, contains_any};

const DEEPEST: usize = 10;
const MOST_FILES: usize = 200_000;
const MOST_BUILD_FILES: usize = 400;

pub(super) struct Project {
    /// Nearest first, with the links among them.
    files: Vec<String>,
    /// No bound cut the search short.
    pub(super) is_whole: bool,
}

/// A line of a build file.
pub(super) struct Mention {
    pub(super) file: String,
    pub(super) number: usize,
    pub(super) text: String,
}

pub(crate) fn is_build_file(name: &str) -> bool {
    [
        "Makefile",
        "makefile",
        "GNUmakefile",
        "CMakeLists.txt",
        "meson.build",
        "build.ninja",
        "setup.py",
        "setup.cfg",
        "pyproject.toml",
        "build.rs",
        "binding.gyp",
        "configure.ac",
        "SConstruct",
        "BUILD",
        "BUILD.bazel",
    ]
    .contains(&name)
        || [".mk", ".am", ".sh", ".pro"].iter().any(|end| name.ends_with(end))
}

impl Project {
    pub(super) fn survey(site: &Inquiry) -> Self {
        let machine = &site.machine;
        let is_top =
            |folder: &&str| machine.list(folder).keys().any(|name| name == ".git" || is_build_file(name));
        // A build often runs in a folder of its own, or in one part of the project.
        let above = site
            .worked_in
            .first()
            .into_iter()
            .flat_map(|folder| path::ancestors(folder).take(2).take_while(is_top));
        let is_shared = |folder: &str| ["/", "/tmp", "/var/tmp"].contains(&folder);
        let tops = site.worked_in.iter().map(String::as_str).chain(above).filter(|folder| !is_shared(folder));

        let mut project = Self { files: Vec::new(), is_whole: true };
        let mut seen = HashSet::new();
        for top in tops {
            let mut pending = VecDeque::from([(top.to_owned(), 0)]);
            while let Some((folder, depth)) = pending.pop_front() {
                if project.files.len() > MOST_FILES || !site.has_time() {
                    project.is_whole = false;
                    return project;
                }
                if !machine.resolve(&folder).is_ok_and(|(real, _)| seen.insert(real)) {
                    continue;
                }
                for (name, node) in machine.list(&folder).iter() {
                    let inner = path::join(&folder, name);
                    match node {
                        Node::Folder if name == ".git" || name == "__pycache__" || depth == DEEPEST => {}
                        Node::Folder => pending.push_back((inner, depth + 1)),
                        Node::Link(_) if depth < 3 && site.is_folder(&inner) => {
                            pending.push_back((inner, DEEPEST - 4))
                        }
                        _ => project.files.push(inner),
                    }
                }
            }
        }
        project
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &String> {
        self.files.iter()
    }

    pub(super) fn ending_with<'p>(&'p self, end: &str) -> impl Iterator<Item = &'p String> + use<'p> {
        let end = end.to_owned();
        self.files.iter().filter(move |file| file.ends_with(&end))
    }

    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.files.iter().any(|file| names.contains(&base_name(file)) && !is_installed(file))
    }

    /// The first line of a build file for which `is_wanted` holds.
    pub(super) fn mention(&self, site: &Inquiry, is_wanted: impl Fn(&str) -> bool) -> Option<Mention> {
        let files = self.files.iter().filter(|file| is_build_file(base_name(file)) && !is_installed(file));
        // What a generator wrote is no place for an edit.
        let is_generated = |file: &str| {
            let has = |name| site.machine.exists(&path::join(path::parent(file), name));
            file.ends_with(".ninja") || file.ends_with("/Makefile") && has("cmake_install.cmake")
        };
        files.filter(|file| !is_generated(file)).take(MOST_BUILD_FILES).find_map(|file| {
            let text = site.machine.read_text(file)?;
            let (text, number) = text
                .lines()
                .zip(1..)
                .find(|(line, _)| !line.trim_start().starts_with('#') && is_wanted(line))?;
            Some(Mention { file: file.clone(), number, text: text.trim().to_owned() })
        })
    }
}

/// Whether a file belongs to a package that was installed into the project.
pub(super) fn is_installed(file: &str) -> bool {
    contains_any(file, &["/site-packages/", "/node_modules/"])
}

impl Mention {
    /// `Makefile:12`.
    pub(super) fn place(&self, site: &Inquiry) -> String {
        format!("{}:{}", site.show(&self.file), self.number)
    }

    pub(super) fn note(&self, site: &Inquiry) -> String {
        format!(
            "it comes from {}: `{}`",
            self.place(site),
            crate::text::shorten(&self.text, 120).replace('`', "'")
        )
    }
}

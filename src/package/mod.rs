//! Judges what is named to `check`: a file alone, or a folder, wheel, package, bundle or
//! environment as a whole.
//!
//! A package is judged from its entry points, and each of its libraries in the closure of one that
//! loads it. Work runs on all cores, and results are put back in the order of the paths.

mod clashes;
mod context;
mod diagnosis;
mod excuses;
mod folder;
mod gather;
mod inspect;
mod judge;
mod layout;
mod members;
mod offers;
mod wheel;

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

pub(crate) use diagnosis::{Ailment, Diagnosis, Site};
pub(crate) use gather::visit;
pub(crate) use layout::{OWN_MARK, is_for_check, is_installed_apart, is_set_aside};
pub(crate) use offers::{Offer, Want};

use crate::finding::{Finding, Report};
use crate::loader::{Session, Target};
use layout::Layout;

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) root: Option<PathBuf>,
    pub(crate) target: Target,
    pub(crate) loaded_by: Option<PathBuf>,
    /// More places to look for what is missing.
    pub(crate) search: Vec<PathBuf>,
}

impl Options {
    /// For this host, and a process that starts with these variables.
    pub(crate) fn inheriting(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self {
            target: Target { inherited_env: variables.into_iter().collect(), ..Target::default() },
            ..Self::default()
        }
    }
}

/// The files that are judged together, in the system that they are judged in.
pub(crate) struct Package<'a> {
    pub(crate) session: Session<'a>,
    layout: Layout,
    origin: Origin,
    /// Its binaries and the links to them.
    paths: Vec<String>,
    /// `--loaded-by` and `--search`, as paths in the examined system.
    loaded_by: Option<String>,
    search: Vec<String>,
    progress: &'a ProgressBar,
}

/// What the user named.
enum Origin {
    /// Each is judged alone.
    Files(Vec<Named>),
    Folder(PathBuf),
    Archive {
        path: PathBuf,
        is_zip: bool,
        damage: Option<Box<Finding>>,
    },
}

struct Named {
    path: String,
    real: String,
    shown: String,
}

/// What kept a part of the input from being checked.
pub(crate) type Problem = String;

/// The report on all that could be checked, and what could not.
pub(crate) fn check(
    paths: &[PathBuf],
    options: &Options,
    progress: &ProgressBar,
) -> Result<(Report, Vec<Problem>), Problem> {
    let mut report = Report { files: Some(Vec::new()), ..Report::default() };
    let problems = visit(paths, options, progress, &mut |package| {
        let (part, problems) = package.report(options);
        report.add(part);
        problems
    })?;
    Ok((report, problems))
}

/// Judges just `files`, which may lie outside `top`, as the binaries of that folder.
pub(crate) fn check_together(top: &Path, files: &[PathBuf], options: &Options) -> Result<Report, Problem> {
    let progress = ProgressBar::hidden();
    let (report, problems) = gather::Gatherer::new(options, &progress).selection(top, files)?.report(options);
    problems.into_iter().next().map_or(Ok(report), Err)
}

impl Package<'_> {
    /// Whether the file at a resolved path was named, or lies in what was.
    pub(crate) fn owns(&self, real: &str) -> bool {
        match &self.origin {
            Origin::Files(files) => files.iter().any(|file| file.real == real),
            _ => self.paths.binary_search_by(|path| path.as_str().cmp(real)).is_ok(),
        }
    }

    /// What the user named for `file` to be judged.
    fn named(&self, file: &str) -> String {
        match &self.origin {
            Origin::Files(_) => file.into(),
            Origin::Folder(path) | Origin::Archive { path, .. } => path.display().to_string(),
        }
    }

    /// The archive, if it is a whole wheel.
    pub(crate) fn wheel(&self) -> Option<&Path> {
        match (&self.origin, &self.layout) {
            (Origin::Archive { path, is_zip: true, damage: None }, Layout::Wheel(_)) => Some(path),
            _ => None,
        }
    }

    pub(crate) fn is_archive(&self) -> bool {
        matches!(self.origin, Origin::Archive { .. })
    }
}

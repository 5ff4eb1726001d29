//! Judges what is named to `check`: a file alone, or a folder, wheel, package, bundle or
//! environment as a whole.
//!
//! A package is judged from its entry points, and each of its libraries in the closure of one that
//! loads it. Work runs on all cores, and results are put back in the order of the paths.

mod clashes;
mod context;
mod excuses;
mod folder;
mod inspect;
mod judge;
mod layout;
mod members;
mod wheel;

use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::binary::Defect;
use crate::finding::{Cause, Report};
use crate::input::archive::{self, Container};
use crate::loader::{Session, Shelf, Target, advice};
use crate::machine::{self, Machine, Node};
use layout::Layout;

pub(crate) struct Options {
    pub(crate) root: Option<PathBuf>,
    pub(crate) target: Target,
    pub(crate) loaded_by: Option<PathBuf>,
    /// More places to look for what is missing.
    pub(crate) search: Vec<PathBuf>,
}

/// The files that are judged together, in the system that they are judged in.
struct Package<'a> {
    session: Session<'a>,
    layout: Layout,
    /// Its binaries and the links to them.
    paths: Vec<String>,
    /// `--loaded-by` and `--search`, as paths in the examined system.
    loaded_by: Option<String>,
    search: Vec<String>,
    progress: &'a ProgressBar,
}

struct Checker<'a> {
    options: &'a Options,
    shelf: Shelf,
    progress: &'a ProgressBar,
}

/// What kept a part of the input from being checked.
type Problem = String;

/// The report on all that could be checked, and what could not.
pub(crate) fn check(
    paths: &[PathBuf],
    options: &Options,
    progress: &ProgressBar,
) -> Result<(Report, Vec<Problem>), Problem> {
    let checker = Checker { options, shelf: Shelf::default(), progress };
    let root = options.root.as_deref();
    let machine = Machine::new(root).map_err(|error| cannot_read(root.unwrap_or(Path::new(".")), &error))?;
    let loose = checker.package(
        Session::new(machine, Default::default(), &options.target, &checker.shelf),
        Layout::Loose,
        Vec::new(),
    )?;

    let mut seen = std::collections::HashSet::new();
    let paths: Vec<&PathBuf> = paths.iter().filter(|path| seen.insert(*path)).collect();
    progress.inc_length(paths.len() as u64);
    let alone: Vec<_> = paths.par_iter().map(|path| loose.check_alone(path)).collect();

    let (mut report, mut problems) = (Report { files: Some(Vec::new()), ..Report::default() }, Vec::new());
    for (path, alone) in paths.into_iter().zip(alone) {
        match alone.and_then(|alone| {
            alone.map_or_else(|| checker.check_whole(&loose.session.machine, path, &mut problems), Ok)
        }) {
            Ok(part) => report.add(part),
            Err(problem) => problems.push(problem),
        }
    }
    Ok((report, problems))
}

/// Judges just `files`, which may lie outside `top`, as the binaries of that folder.
pub(crate) fn check_together(top: &Path, files: &[PathBuf], options: &Options) -> Result<Report, Problem> {
    let checker = Checker { options, shelf: Shelf::default(), progress: &ProgressBar::hidden() };
    let machine = Machine::new(options.root.as_deref()).map_err(|error| cannot_read(top, &error))?;
    let enter = |path: &Path| machine.enter(path).map_err(|error| cannot_read(path, &error));
    let layout = Layout::of(&machine, &enter(top)?, "");
    let mut paths = files.iter().map(|file| enter(file)).collect::<Result<Vec<_>, _>>()?;
    paths.sort();
    paths.dedup();
    let session = Session::new(machine, Default::default(), &options.target, &checker.shelf);
    Ok(checker.package(session, layout, paths)?.check_all())
}

fn cannot_read(path: &Path, error: &io::Error) -> Problem {
    format!("cannot read {}: {error}", path.display())
}

impl Package<'_> {
    /// `None` for a folder or an archive.
    fn check_alone(&self, path: &Path) -> Result<Option<Report>, Problem> {
        let (machine, shown) = (&self.session.machine, path.display().to_string());
        self.progress.inc(1);
        let inner = machine.enter(path).map_err(|error| cannot_read(path, &error))?;
        let real = match machine.resolve(&inner) {
            Ok((real, Node::File)) => real,
            Ok((_, Node::Folder)) => return Ok(None),
            Ok(_) => return Err(format!("cannot check {shown}: it is a pipe or a device")),
            Err(_) => {
                return Err(cannot_read(
                    path,
                    &path.metadata().err().unwrap_or(io::ErrorKind::NotFound.into()),
                ));
            }
        };
        let description = self.session.describe(&real);
        if let Err(defect @ (Defect::NoBinary(_) | Defect::Impostor(_) | Defect::Unreadable)) = &description {
            if archive::recognise(&machine.host_path(&real))
                .map_err(|error| cannot_read(path, &error))?
                .is_some()
            {
                return Ok(None);
            }
            if matches!(defect, Defect::NoBinary(_))
                && !layout::is_named_as_binary(&inner)
                && !layout::is_named_as_package(&inner)
            {
                return Err(format!("cannot check {shown}: it {}", defect.text()));
            }
        }
        Ok(Some(self.judge(&[judge::File { path: inner, real, shown, description }])))
    }

    /// Judges the binaries among `paths`.
    fn check_all(&self) -> Report {
        let machine = &self.session.machine;
        self.progress.inc_length(self.paths.len() as u64);
        let describe = |path: &String| {
            self.progress.inc(1);
            let real = machine.resolve(path).ok().filter(|(real, _)| real == path)?.0;
            let description = self.session.describe(&real);

            let is_wanted = match &description {
                Ok(images) => !inspect::is_by_product(&images[0]),
                Err(Defect::Malformed(_)) => true,
                Err(Defect::Impostor(_)) => layout::is_named_as_binary(path),
                Err(Defect::NoBinary(_) | Defect::Unreadable) => false,
            };
            is_wanted.then(|| judge::File {
                path: path.clone(),
                shown: machine.show(path),
                real,
                description,
            })
        };
        self.judge(&self.paths.par_iter().filter_map(describe).collect::<Vec<_>>())
    }
}

impl Checker<'_> {
    fn package<'a>(
        &'a self,
        session: Session<'a>,
        layout: Layout,
        paths: Vec<String>,
    ) -> Result<Package<'a>, Problem> {
        let enter = |path: &PathBuf| {
            let inner = session.machine.enter(path).map_err(|error| cannot_read(path, &error))?;
            if session.machine.exists(&inner) {
                Ok(inner)
            } else {
                Err(cannot_read(path, &io::ErrorKind::NotFound.into()))
            }
        };
        let loaded_by = self.options.loaded_by.as_ref().map(enter).transpose()?;
        if let Some(program) = &loaded_by {
            let described = session
                .machine
                .resolve(program)
                .map_or(Err(Defect::Unreadable), |(real, _)| session.describe(&real));
            described.map_err(|defect| {
                format!(
                    "`--loaded-by` needs a binary, and {} {}",
                    session.machine.show(program),
                    defect.text()
                )
            })?;
        }
        let search = self.options.search.iter().map(enter).collect::<Result<_, _>>()?;
        Ok(Package { session, layout, paths, loaded_by, search, progress: self.progress })
    }

    fn check_whole(
        &self,
        machine: &Machine,
        path: &Path,
        problems: &mut Vec<Problem>,
    ) -> Result<Report, Problem> {
        if path.is_dir() {
            return self.check_folder(machine, path, problems);
        }
        let container = archive::recognise(path).map_err(|error| cannot_read(path, &error))?;
        self.check_archive(machine, path, container.unwrap_or(Container::Zip), problems)
    }

    fn check_folder(
        &self,
        machine: &Machine,
        path: &Path,
        problems: &mut Vec<Problem>,
    ) -> Result<Report, Problem> {
        let unreadable = |error| cannot_read(path, &error);
        let is_root = layout::is_root(machine, &machine.enter(path).map_err(unreadable)?);
        let machine =
            Machine::new(self.options.root.as_deref().or(is_root.then_some(path))).map_err(unreadable)?;
        let top = machine.enter(path).map_err(unreadable)?;
        let layout = Layout::of(&machine, &top, "");
        let found = folder::scan(&machine, &top, self.progress);
        problems.extend(found.unreadable.iter().map(|path| format!("cannot read {}", machine.show(path))));

        let has_packages = matches!(layout, Layout::Folder);
        let session = Session::new(machine, Default::default(), &self.options.target, &self.shelf);
        let package = self.package(session, layout, found.binaries)?;
        let mut report = package.check_all();
        for inner in found.packages.iter().filter(|_| has_packages) {
            let machine = &package.session.machine;
            report.add(self.check_whole(machine, Path::new(&machine.show(inner)), problems)?);
        }
        Ok(report)
    }

    fn check_archive(
        &self,
        base: &Machine,
        path: &Path,
        container: Container,
        problems: &mut Vec<Problem>,
    ) -> Result<Report, Problem> {
        let label = path.display().to_string();
        let top = if matches!(container, Container::Deb | Container::Rpm) { "/" } else { machine::PACKAGE };
        let mut machine = base.under_package(label.clone());
        let contents = members::lay(&mut machine, path, container, top, self.progress);
        problems.extend(contents.left_out.iter().map(|reason| format!("{label}: {reason}")));

        let layout = Layout::of_archive(&machine, container, &label);
        let session = Session::new(machine, contents.descriptions, &self.options.target, &self.shelf);
        let mut report = Report::default();
        if let Err(error) = contents.outcome {
            let text = format!("is cut short or damaged ({error})");
            let mut finding = advice::unfit(crate::text::base_name(&label), Cause::CorruptBinary, &text);
            finding.location.file = label;
            report.findings.push(finding);
        }
        report.add(self.package(session, layout, contents.paths)?.check_all());
        Ok(report)
    }
}

//! Turns the paths that a user names into packages, one at a time, so that an archive's members
//! are forgotten before the next is read.

use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::layout::{self, Layout};
use super::{Named, Options, Origin, Package, Problem, folder, members};
use crate::binary::Defect;
use crate::finding::Cause;
use crate::input::archive::{self, Container};
use crate::loader::{Session, Shelf, advice};
use crate::machine::{self, Machine, Node};
use crate::text::{base_name, shell_word};

pub(super) struct Gatherer<'a> {
    options: &'a Options,
    shelf: Shelf,
    progress: &'a ProgressBar,
}

/// Returns what it could not judge.
type Visitor<'v> = &'v mut dyn FnMut(Package) -> Vec<Problem>;

/// Hands each package to `visitor`, and returns what could not be read. Files that are named in a
/// row come as one.
pub(crate) fn visit(
    paths: &[PathBuf],
    options: &Options,
    progress: &ProgressBar,
    visitor: Visitor,
) -> Result<Vec<Problem>, Problem> {
    let gatherer = Gatherer::new(options, progress);
    let base = gatherer.files(Vec::new())?.session;

    let mut seen = std::collections::HashSet::new();
    let paths: Vec<&PathBuf> = paths.iter().filter(|path| seen.insert(*path)).collect();
    progress.inc_length(paths.len() as u64);
    let alone: Vec<_> =
        paths.par_iter().map(|path| as_file(&base, path)).inspect(|_| progress.inc(1)).collect();

    let (mut row, mut problems) = (Vec::new(), Vec::new());
    for (path, alone) in paths.into_iter().zip(alone) {
        match alone {
            Ok(Some(file)) => row.push(file),
            Ok(None) => {
                problems.extend(visitor(gatherer.files(std::mem::take(&mut row))?));
                gatherer.whole(&base.machine, path, &mut problems, visitor);
            }
            Err(problem) => problems.push(problem),
        }
    }
    problems.extend(visitor(gatherer.files(row)?));
    Ok(problems)
}

fn cannot_read(path: &Path, error: &io::Error) -> Problem {
    format!("cannot read {}: {error}", path.display())
}

pub(super) fn cannot_map(machine: &Machine, real: &str, shown: &str) -> Problem {
    cannot_read(Path::new(shown), &machine.read(real).err().unwrap_or(io::ErrorKind::Other.into()))
}

/// `None` for a folder or an archive.
fn as_file(session: &Session, path: &Path) -> Result<Option<Named>, Problem> {
    let (machine, shown) = (&session.machine, path.display().to_string());
    let inner = machine.enter(path).map_err(|error| cannot_read(path, &error))?;
    let real = match machine.resolve(&inner) {
        Ok((real, Node::File)) => real,
        Ok((_, Node::Folder)) => return Ok(None),
        Ok(_) => return Err(format!("cannot check {shown}: it is a pipe or a device")),
        Err(_) => {
            return Err(cannot_read(path, &path.metadata().err().unwrap_or(io::ErrorKind::NotFound.into())));
        }
    };
    if let Err(defect @ (Defect::NoBinary(_) | Defect::Impostor(_) | Defect::Unreadable)) =
        session.describe(&real)
    {
        if archive::recognise(&machine.host_path(&real)).map_err(|error| cannot_read(path, &error))?.is_some()
        {
            return Ok(None);
        }
        if matches!(defect, Defect::Unreadable) {
            return Err(cannot_map(machine, &real, &shown));
        }
        if matches!(defect, Defect::NoBinary(_))
            && !layout::is_named_as_binary(&inner)
            && !layout::is_named_as_package(&inner)
        {
            let hint = format!("if it is a log, use `buildwhy explain {}`", shell_word(&shown));
            return Err(format!("cannot check {shown}: it {}; {hint}", defect.text()));
        }
    }
    Ok(Some(Named { path: inner, real, shown }))
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(options: &'a Options, progress: &'a ProgressBar) -> Self {
        Self { options, shelf: Shelf::default(), progress }
    }

    fn machine(&self) -> Result<Machine, Problem> {
        let root = self.options.root.as_deref();
        Machine::new(root).map_err(|error| cannot_read(root.unwrap_or(Path::new(".")), &error))
    }

    fn session(&self, machine: Machine) -> Session<'_> {
        Session::new(machine, Default::default(), &self.options.target, &self.shelf)
    }

    fn package<'s>(
        &'s self,
        session: Session<'s>,
        layout: Layout,
        origin: Origin,
        paths: Vec<String>,
    ) -> Result<Package<'s>, Problem> {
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
        Ok(Package { session, layout, origin, paths, loaded_by, search, progress: self.progress })
    }

    fn files(&self, files: Vec<Named>) -> Result<Package<'_>, Problem> {
        self.package(self.session(self.machine()?), Layout::Loose, Origin::Files(files), Vec::new())
    }

    pub(super) fn selection(&self, top: &Path, files: &[PathBuf]) -> Result<Package<'_>, Problem> {
        let machine = self.machine()?;
        let enter = |path: &Path| machine.enter(path).map_err(|error| cannot_read(path, &error));
        let layout = Layout::of(&machine, &enter(top)?, "");
        let mut paths = files.iter().map(|file| enter(file)).collect::<Result<Vec<_>, _>>()?;
        paths.sort();
        paths.dedup();
        self.package(self.session(machine), layout, Origin::Folder(top.into()), paths)
    }

    fn whole(&self, machine: &Machine, path: &Path, problems: &mut Vec<Problem>, visitor: Visitor) {
        let outcome = if path.is_dir() {
            self.folder(machine, path, problems, visitor)
        } else {
            self.archive(machine, path, problems).map(|package| problems.extend(visitor(package)))
        };
        problems.extend(outcome.err());
    }

    fn folder(
        &self,
        base: &Machine,
        path: &Path,
        problems: &mut Vec<Problem>,
        visitor: Visitor,
    ) -> Result<(), Problem> {
        let unreadable = |error| cannot_read(path, &error);
        let is_root = layout::is_root(base, &base.enter(path).map_err(unreadable)?);
        let machine =
            Machine::new(self.options.root.as_deref().or(is_root.then_some(path))).map_err(unreadable)?;
        let top = machine.enter(path).map_err(unreadable)?;
        let layout = Layout::of(&machine, &top, "");
        let mut found = folder::scan(&machine, &top, self.progress);
        found.binaries.retain(|path| !layout::is_set_aside(path));
        problems.extend(found.unreadable.iter().map(|path| format!("cannot read {}", machine.show(path))));

        let inner = found.packages.iter().filter(|_| matches!(layout, Layout::Folder));
        let inner: Vec<PathBuf> = inner.map(|inner| machine.show(inner).into()).collect();
        let package =
            self.package(self.session(machine), layout, Origin::Folder(path.into()), found.binaries)?;
        problems.extend(visitor(package));
        inner.iter().for_each(|inner| self.whole(base, inner, problems, visitor));
        Ok(())
    }

    fn archive(
        &self,
        base: &Machine,
        path: &Path,
        problems: &mut Vec<Problem>,
    ) -> Result<Package<'_>, Problem> {
        let container =
            archive::recognise(path).map_err(|error| cannot_read(path, &error))?.unwrap_or(Container::Zip);
        let label = path.display().to_string();
        let top = if matches!(container, Container::Deb | Container::Rpm) { "/" } else { machine::PACKAGE };
        let mut machine = base.under_package(label.clone());
        let contents = members::lay(&mut machine, path, container, top, self.progress);
        problems.extend(contents.left_out.iter().map(|reason| format!("{label}: {reason}")));

        let layout = Layout::of_archive(&machine, container, &label);
        let session = Session::new(machine, contents.descriptions, &self.options.target, &self.shelf);
        let damage = contents.outcome.err().map(|error| {
            let text = format!("is cut short or damaged ({error})");
            let mut finding = advice::unfit(base_name(&label), Cause::CorruptBinary, &text);
            finding.location.file = label;
            Box::new(finding)
        });
        let origin = Origin::Archive { path: path.into(), is_zip: container == Container::Zip, damage };
        self.package(session, layout, origin, contents.paths)
    }
}

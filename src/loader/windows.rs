//! The Windows loader, in its default safe search mode, and as Python calls it.
//!
//! There is no run path, and the folder of the DLL that asks is not searched. A DLL for another
//! machine is passed over; any other unfit file ends the search.

use super::search::{Failure, MOST_FOLDERS, Route, Search};
use super::{Fault, Load, Outcome, Rejection, Request, Session, advice, hosts, systems};
use crate::binary::{Kind, Source, Version};
use crate::finding::{Cause, Finding, FixKind};
use crate::machine::path;

/// Forwarded exports that are followed from one import.
const MOST_FORWARDS: usize = 16;

struct Process<'a> {
    session: &'a Session<'a>,
    request: &'a Request,
    load: Load,
    is_python: bool,
    /// `System32`, or `SysWOW64` for a 32-bit process; `None` if it is not at hand.
    system: Option<String>,
}

pub(super) fn load(session: &Session, request: &Request) -> Load {
    let file = &request.file;
    let is_python = hosts::is_python_module(file.name(), &file.image);
    let mut process = Process { session, request, load: Load::default(), is_python, system: None };
    process.system = process.system_folder();

    process.load.program = request
        .program()
        .map(|program| process.load.add_as(&module_name(program.name()), program.clone(), None));
    process.walk(0);
    let first = process.load.objects.len();
    process.load.top = process.load.add_as(&module_name(file.name()), file.clone(), process.load.program);
    process.walk(first);
    process.check_versions();
    process.load
}

/// Names ignore case, and one without an extension is a DLL's.
fn module_name(name: &str) -> String {
    name.to_ascii_lowercase() + if name.contains('.') { "" } else { ".dll" }
}

/// A path that Windows wrote, in the examined system. Off Windows, every drive is the root.
fn folder_of(entry: &str) -> String {
    let entry = entry.replace('\\', "/");
    match entry.split_once(':') {
        Some(_) if cfg!(windows) => format!("/{entry}"),
        Some((drive, rest)) if drive.len() == 1 => rest.into(),
        _ => entry,
    }
}

impl Process<'_> {
    fn system_folder(&self) -> Option<String> {
        let (machine, image) = (&self.session.machine, &self.request.file.image);
        let windows = match machine.is_host() {
            true => folder_of(self.session.variable("SystemRoot", image).filter(|_| cfg!(windows))?),
            false => machine.find_any_case("/", "Windows")?,
        };
        let fitting = |name| {
            let folder = machine.find_any_case(&windows, name)?;
            self.session.open(&machine.find_any_case(&folder, "kernel32.dll")?, image).ok().map(|_| folder)
        };
        ["System32", "SysWOW64"].into_iter().find_map(fitting)
    }

    /// Loads the libraries of the objects from `first` on and binds them, which may load more.
    fn walk(&mut self, first: usize) {
        let (mut walked, mut bound) = (first, first);
        while bound < self.load.objects.len() {
            if walked < self.load.objects.len() {
                self.load_libraries(walked);
                walked += 1;
            } else {
                self.bind(bound);
                bound += 1;
            }
        }
    }

    fn load_libraries(&mut self, asker: usize) {
        let (image, linked) = (self.load.objects[asker].image.clone(), self.load.objects[asker].links.len());
        for need in image.needs.iter().skip(linked) {
            if self.load.is_hopeless() {
                return;
            }
            let outcome = match self.find(&need.name, asker, need.is_optional) {
                Ok(outcome) => outcome,
                Err(_) if need.is_optional => {
                    let object = &self.load.objects[asker];
                    let is_systems =
                        self.system.as_ref().is_some_and(|system| path::parent(&object.path) == system);
                    if !is_systems {
                        let summary = format!(
                            "`{}` loads `{}` at its first call, and will not find it",
                            object.name(),
                            need.name
                        );
                        self.load.settle(
                            asker,
                            Finding::verified(Cause::LibraryNotLoaded, "delay-load", &need.name, summary)
                                .warning(),
                        );
                    }
                    Outcome::Absent
                }
                Err(failure) => self.load.miss(asker, failure),
            };
            self.load.link(asker, &need.name, outcome);
        }
    }

    fn find(&mut self, name: &str, asker: usize, is_delayed: bool) -> Result<Outcome, Failure> {
        let (machine, file) = (&self.session.machine, module_name(name));
        if let Some(index) = self.load.objects.iter().position(|object| object.names.contains(&file)) {
            return Ok(Outcome::Loaded(index));
        }
        let is_lent = self.load.program.is_none()
            && hosts::brings(name, self.is_python || self.request.is_self_contained);
        if systems::is_virtual_dll(name) || is_lent {
            return Ok(Outcome::Assumed);
        }
        let place =
            |folder: &str| machine.find_any_case(folder, &file).unwrap_or_else(|| path::join(folder, &file));
        let mut search = Search::new(self.session, name, &self.request.file.image);
        for (route, folder) in self.folders(systems::is_known_dll(name)) {
            let Some(folder) = folder else {
                if systems::is_in_windows(name) {
                    return Ok(Outcome::Assumed);
                }
                continue;
            };
            match search.attempt(place(&folder), route, |_| None) {
                Ok(object) if is_delayed => return Ok(Outcome::Deferred(object.path)),
                Ok(object) => return Ok(Outcome::Loaded(self.load.add_as(&file, object, Some(asker)))),
                Err(Rejection::Unfit(cause, _)) if cause != Cause::ArchMismatch => {
                    search.failure.is_fatal = true;
                    return Err(search.failure);
                }
                Err(_) => {}
            }
        }
        let beside_asker = place(path::parent(&self.load.objects[asker].path));
        search.overlook(beside_asker, || {
            "Windows searches the program's folder, not that of the DLL that asks".into()
        });
        for folder in self.path_variable() {
            search.overlook(place(&folder), || {
                "Python has not searched `PATH` for a module's DLLs since 3.8".into()
            });
        }
        Err(search.failure)
    }

    /// In order; `None` stands for the system's folder when that is not at hand.
    fn folders(&self, is_known: bool) -> Vec<(Route, Option<String>)> {
        let system = (Route::System, self.system.clone());
        if is_known {
            return vec![system];
        }
        let folder = |index: usize| Some(path::parent(&self.load.objects[index].path).to_owned());
        // An unknown program is taken to lie beside the DLL, or to open it by `LOAD_WITH_ALTERED_SEARCH_PATH`.
        let own = (Route::ModuleFolder, Some(path::parent(&self.request.file.path).to_owned()));
        let mut folders: Vec<_> =
            (self.is_python || self.load.program.is_none()).then_some(own).into_iter().collect();
        folders.extend(self.load.program.map(|program| (Route::ProgramFolder, folder(program))));
        folders.extend(self.request.folders.iter().map(|folder| (Route::Package, Some(folder.clone()))));
        folders.push(system);
        if !self.is_python || self.python_version().is_some_and(|version| version < Version(3, 8, 0)) {
            let windows = self.system.as_deref().map(path::parent);
            folders.extend(windows.map(|windows| (Route::System, Some(windows.into()))));
            folders.push((Route::WorkingFolder, Some(self.session.machine.working_folder())));
            folders.extend(
                self.path_variable().into_iter().map(|folder| (Route::Variable("PATH"), Some(folder))),
            );
        }
        folders
    }

    fn path_variable(&self) -> Vec<String> {
        let list = self.session.variable("PATH", &self.request.file.image).unwrap_or_default();
        let separator = if list.starts_with('/') && !list.contains(';') { ':' } else { ';' };
        list.split(separator).filter(|entry| !entry.is_empty()).take(MOST_FOLDERS).map(folder_of).collect()
    }

    /// The Python that the module was linked against.
    fn python_version(&self) -> Option<Version> {
        let minor = |name: &str| systems::stem(name).strip_prefix("python3")?.parse().ok();
        self.request.file.image.needs.iter().find_map(|need| Some(Version(3, minor(&need.name)?, 0)))
    }

    fn check_versions(&mut self) {
        let (file, top) = (&self.request.file, self.load.top);
        let tagged =
            pattern!(r"\.cp3(\d+)-win").extract(file.name()).and_then(|minor| minor.parse::<u32>().ok());
        if let Some((tagged, linked)) =
            tagged.zip(self.python_version()).filter(|(tagged, linked)| *tagged != linked.1)
        {
            let text = format!("is named for Python 3.{tagged} and linked against Python {linked}");
            self.load.settle(top, advice::unfit(file.name(), Cause::AbiMismatch, &text));
        }
        if let Some((needed, target)) = file.image.minimum_system.zip(self.session.target.os_version)
            && needed > target
            && file.image.kind == Kind::Program
        {
            let summary = format!("`{}` needs Windows {needed}, and the target is {target}", file.name());
            let finding = Finding::verified(Cause::RuntimeTooOld, "minimum-windows", file.name(), summary);
            self.load.settle(
                top,
                finding.fix(
                    FixKind::Flag,
                    format!("link it with `/SUBSYSTEM:CONSOLE,{target}` or `WINDOWS,{target}`"),
                    None,
                ),
            );
        }
    }

    fn bind(&mut self, asker: usize) {
        let image = self.load.objects[asker].image.clone();
        let mut imports = Vec::new();
        for (index, import) in image.imports.iter().enumerate().filter(|(_, import)| !import.is_lazy) {
            let Source::Need(need) = import.source else { continue };
            let outcome = self.load.objects[asker].links.get(need).map(|link| link.outcome.clone());
            if outcome.is_some_and(|outcome| !self.is_bound(outcome, import.name.clone())) {
                imports.push(index);
            }
        }
        if !imports.is_empty() {
            self.load.faults.push(Fault::Symbols { asker, imports });
        }
    }

    /// A library that is missing or unseen is not blamed for its symbols.
    fn is_bound(&mut self, mut outcome: Outcome, mut symbol: String) -> bool {
        for _ in 0..MOST_FORWARDS {
            let Outcome::Loaded(library) = outcome else { return true };
            let image = self.load.objects[library].image.clone();
            let Some((target, renamed)) = image.pe.forwards.get(&symbol) else {
                return match symbol.strip_prefix('#').and_then(|number| number.parse().ok()) {
                    Some(ordinal) => image.pe.ordinals.binary_search(&ordinal).is_ok(),
                    None => image.exports.contains(&symbol),
                };
            };
            let target = module_name(target);
            let known = self.load.objects[library].links.iter().find(|link| link.name == target);
            outcome = match known.map(|link| link.outcome.clone()) {
                Some(outcome) => outcome,
                None if self.load.is_hopeless() => return true,
                None => {
                    // Its own libraries come first among its links.
                    self.load_libraries(library);
                    let outcome = self
                        .find(&target, library, false)
                        .unwrap_or_else(|failure| self.load.miss(library, failure));
                    self.load.link(library, &target, outcome.clone());
                    outcome
                }
            };
            symbol.clone_from(renamed);
        }
        false
    }
}

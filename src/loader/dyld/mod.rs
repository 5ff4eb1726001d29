//! Apple's dyld, from its published source.
//!
//! Run paths accumulate along the chain of images that led to a library, so it can load under one
//! program and fail under another. Any unfit candidate is passed over.

mod bind;
mod policy;

use std::collections::HashSet;

pub(super) use policy::flaw_behind;

use super::search::{Failure, MOST_FOLDERS, Route, Search};
use super::{Fault, Flaw, Load, Lost, Object, Outcome, Request, Session, advice, systems};
use crate::binary::{Format, Kind, Need, Version};
use crate::finding::{Cause, Finding, FixKind};
use crate::machine::path;
use crate::text::{base_name, starts_with_any};

/// The macOS that is assumed when nothing names one.
const NEWEST: Version = Version(26, 0, 0);

struct Process<'a> {
    session: &'a Session<'a>,
    request: &'a Request,
    load: Load,
    macos: Version,
    /// Why the `DYLD_*` variables do not count, if they do not.
    ignores_variables: Option<String>,
}

pub(super) fn load(session: &Session, request: &Request) -> Load {
    let mut load = simulate(session, request, None);
    let variable = load.objects.iter().find_map(|object| match object.route {
        Route::Variable(variable) => Some(variable),
        _ => None,
    });
    if let Some(variable) = variable.filter(|_| macos(session) >= Version(10, 11, 0)) {
        let stripped = simulate(session, request, Some(String::new()));
        let lost = stripped.faults.iter().find_map(|fault| match fault {
            Fault::Library { failure, .. } => Some(&failure.name),
            _ => None,
        });
        if let Some(name) = lost.filter(|_| load.has_every_library()) {
            let summary = format!("`{}` finds `{name}` only through `{variable}`", request.file.name());
            let finding = Finding::verified(Cause::LibraryNotLoaded, "dyld-variable-only", name, summary)
                .because(advice::PROTECTED_VARIABLES)
                .fix(FixKind::Flag, "record the library's folder with `-Wl,-rpath`", None);
            let found = load
                .objects
                .iter()
                .find(|object| object.route == Route::Variable(variable) && object.name() == base_name(name));
            let copy = found.map(|found| found.path.clone());
            let flaw = Flaw::Library(Lost { name: name.clone(), copy, ..Lost::default() });
            load.blame(load.top, finding.warning(), Some(flaw));
        }
    }
    load
}

fn simulate(session: &Session, request: &Request, ignores_variables: Option<String>) -> Load {
    let mut process =
        Process { session, request, load: Load::default(), macos: macos(session), ignores_variables };
    if let Some(program) = request.program() {
        process.ignores_variables = process.ignores_variables.take().or_else(|| process.restriction(program));
        process.load.program = Some(0);
        process.bring_up(program.clone());
    }
    if request.file.image.kind != Kind::Program {
        process.load.top = process.bring_up(request.file.clone());
    }
    process.load
}

fn macos(session: &Session) -> Version {
    let installed = || {
        let text = session.machine.read_text("/System/Library/CoreServices/SystemVersion.plist")?;
        pattern!(r"<key>ProductVersion</key>\s*<string>([\d.]+)<").extract(&text)?.parse().ok()
    };
    session.target.os_version.or_else(installed).unwrap_or(NEWEST)
}

impl Process<'_> {
    /// Loads and binds a program, or a library as `dlopen` would, and returns its index.
    fn bring_up(&mut self, object: Object) -> usize {
        let first = self.load.objects.len();
        let index = self.load.add(object, self.load.program.filter(|_| first > 0));
        let object = &self.load.objects[index];
        if let Some((cause, text)) = self.objection(&object.image, None) {
            self.load.blame(
                index,
                advice::unfit(object.name(), cause, &text),
                flaw_behind(cause, &object.image),
            );
        }
        // All of an image's own libraries come first, and then each one's whole subtree in turn.
        let (mut pending, mut walked) = (vec![index], (0..first).collect::<HashSet<_>>());
        while let Some(asker) = pending.pop() {
            if walked.insert(asker) {
                self.load_libraries(asker);
                pending.extend(self.load.objects[asker].libraries().collect::<Vec<_>>().into_iter().rev());
            }
        }
        for index in first..self.load.objects.len() {
            self.check_policy(index);
        }
        if self.load.has_every_library() {
            (first..self.load.objects.len()).for_each(|asker| self.bind(asker));
        }
        index
    }

    fn load_libraries(&mut self, asker: usize) {
        for need in &self.load.objects[asker].image.clone().needs {
            if self.load.is_hopeless() {
                return;
            }
            let outcome = match self.find(need, asker) {
                Ok(outcome) => outcome,
                Err(_) if need.is_optional => Outcome::Absent,
                Err(failure) => self.load.miss(asker, failure),
            };
            self.load.link(asker, &need.name, outcome);
        }
    }

    fn find(&mut self, need: &Need, asker: usize) -> Result<Outcome, Failure> {
        let name = need.name.as_str();
        let is_loaded = |object: &Object| object.image.name.as_deref() == Some(name);
        if let Some(index) =
            self.load.objects.iter().position(is_loaded).filter(|_| starts_with_any(name, &["@rpath/", "/"]))
        {
            return Ok(Outcome::Loaded(index));
        }
        let mut search = Search::new(self.session, name, &self.request.file.image);
        for (route, path) in self.candidates(name, asker) {
            let is_systems = starts_with_any(&path, &["/usr/lib/", "/System/"]);
            // On a host that is no Mac, these folders hold something else.
            if !is_systems || !self.session.machine.is_host() || cfg!(target_os = "macos") {
                let found =
                    search.attempt(path.clone(), route, |image| self.objection(image, Some(need))).ok();
                if let Some(object) = found.or_else(|| self.stub(&path).filter(|_| is_systems)) {
                    return Ok(Outcome::Loaded(self.load.add(Object { route, ..object }, Some(asker))));
                }
            }
            let is_plausible = path == name
                || path.starts_with("/System/") && route != Route::Fallback
                || systems::is_in_usr_lib_of_macos(&path);
            if is_systems && is_plausible && !self.shows_system() {
                return Ok(Outcome::Assumed);
            }
        }
        if let Some(why) = self.ignores_variables.as_ref().filter(|why| !why.is_empty()) {
            for is_fallback in [false, true] {
                self.by_variable(name, is_fallback)
                    .into_iter()
                    .for_each(|(_, path)| search.overlook(path, || why.clone()));
            }
        }
        Err(search.failure)
    }

    /// The text stub that stands for a system library in an SDK.
    fn stub(&self, path: &str) -> Option<Object> {
        let stub = format!("{}.tbd", path.strip_suffix(".dylib").unwrap_or(path));
        self.session
            .open(&stub, &self.request.file.image)
            .ok()
            .filter(|object| object.image.format == Format::Tbd)
    }

    /// From macOS 11 the system's libraries are in the shared cache only, and so is their absence.
    fn shows_system(&self) -> bool {
        let machine = &self.session.machine;
        !machine.is_host()
            && ["/usr/lib/libSystem.B.dylib", "/usr/lib/libSystem.B.tbd"]
                .iter()
                .any(|path| machine.exists(path))
    }

    fn candidates(&self, name: &str, asker: usize) -> Vec<(Route, String)> {
        let honoured = |is_fallback| {
            if self.ignores_variables.is_some() { Vec::new() } else { self.by_variable(name, is_fallback) }
        };
        let mut candidates = honoured(false);
        match name.strip_prefix("@rpath/") {
            Some(rest) => {
                for owner in self.load.chain(asker) {
                    let entries = self.load.objects[owner].image.macho.rpaths.iter().take(MOST_FOLDERS);
                    let folders = entries.filter_map(|entry| self.expand(entry, owner));
                    candidates.extend(folders.map(|folder| (Route::Rpath(owner), path::join(&folder, rest))));
                }
            }
            None => candidates.extend(self.expand(name, asker).map(|path| (Route::Path, path))),
        }
        let fallbacks = honoured(true);
        let is_recent = self.macos >= Version(13, 0, 0)
            && self.load.objects[asker].image.macho.sdk >= Some(Version(14, 0, 0));
        if fallbacks.is_empty() && !is_recent {
            let home = self
                .session
                .variable("HOME", &self.request.file.image)
                .filter(|_| self.macos < Version(12, 0, 0));
            let (leaf, folders) = match framework_part(name) {
                Some(part) => (part, ["/Library/Frameworks", "/System/Library/Frameworks"]),
                None => (base_name(name), ["/usr/local/lib", "/usr/lib"]),
            };
            let in_home = home.map(|home| format!("{home}{}", folders[0].trim_start_matches("/usr/local")));
            let folders = in_home.iter().map(String::as_str).chain(folders);
            candidates.extend(folders.map(|folder| (Route::Fallback, path::join(folder, leaf))));
        }
        candidates.extend(fallbacks);
        candidates
    }

    fn by_variable(&self, name: &str, is_fallback: bool) -> Vec<(Route, String)> {
        let (leaf, variables) = match framework_part(name) {
            Some(part) => (part, ["DYLD_FRAMEWORK_PATH", "DYLD_FALLBACK_FRAMEWORK_PATH"]),
            None => (base_name(name), ["DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]),
        };
        let variable = variables[usize::from(is_fallback)];
        let folders =
            self.session.variable(variable, &self.request.file.image).unwrap_or_default().split(':');
        folders
            .filter(|folder| !folder.is_empty())
            .map(|folder| (Route::Variable(variable), path::join(folder, leaf)))
            .collect()
    }

    /// `None` for `@executable_path` when the program is unknown.
    fn expand(&self, entry: &str, owner: usize) -> Option<String> {
        let (token, rest) = entry.split_once('/').unwrap_or((entry, ""));
        let file = match token {
            "@loader_path" => owner,
            "@executable_path" => self.load.program?,
            _ => return Some(entry.into()),
        };
        Some(path::join(path::parent(&self.load.objects[file].real), rest.trim_start_matches('/')))
    }
}

/// `Kit.framework/Versions/A/Kit` from a path that ends so.
pub(super) fn framework_part(name: &str) -> Option<&str> {
    let start = name.rfind(&format!("{}.framework/", base_name(name)))?;
    Some(&name[start..])
}

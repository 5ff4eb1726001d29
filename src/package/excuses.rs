//! Decides what a fault means in its package: an error, a doubt, or nothing.
//!
//! A doubt is a warning that leaves `loads` open, and says what would settle it.

use rustc_hash::FxHashSet;

use super::Package;
use super::layout::Layout;
use crate::binary::{Format, Import, Kind, Lookup, Source};
use crate::finding::{Cause, Certainty, Finding, FixKind, Severity};
use crate::loader::advice::{self, Places};
use crate::loader::{Failure, Fault, Flaw, Load, Lost, Object, Outcome, hosts, systems};
use crate::machine::path;
use crate::text::{base_name, contains_any, starts_with_any};

/// A finding, with what it does to the verdict on each file whose closure has the object `at`.
pub(super) struct Ruling {
    pub(super) at: usize,
    pub(super) finding: Finding,
    pub(super) loads: Option<bool>,
    pub(super) is_reported: bool,
    /// That of the object `at`.
    pub(super) flaw: Option<Flaw>,
}

impl Ruling {
    fn new(at: usize, finding: Finding, doubt: Option<String>) -> Self {
        match doubt {
            Some(doubt) if finding.severity == Severity::Error => {
                let finding = Finding { certainty: Certainty::Possible, ..finding.warning().because(doubt) };
                Self { at, finding, loads: None, is_reported: true, flaw: None }
            }
            _ => Self {
                at,
                loads: Some(finding.severity != Severity::Error),
                finding,
                is_reported: true,
                flaw: None,
            },
        }
    }
}

/// What the other files of the package offer.
pub(super) struct Neighbours<'a> {
    pub(super) images: Vec<&'a Object>,
    /// The resolved paths of the libraries that some entry point loads.
    pub(super) loaded: FxHashSet<&'a str>,
}

impl Package<'_> {
    pub(super) fn rule_on(&self, load: &Load, fault: &Fault, neighbours: &Neighbours) -> Option<Ruling> {
        match fault {
            Fault::Library { asker, failure } => {
                Some(self.rule_on_library(load, *asker, failure, neighbours))
            }
            Fault::Symbols { asker, imports } => self.rule_on_symbols(load, *asker, imports, neighbours),
            Fault::Settled { culprit, finding, flaw } => {
                let doubt = self.may_be_replaced(&load.objects[*culprit]).then(|| NOT_INSTALLED.into());
                Some(Ruling { flaw: flaw.clone(), ..Ruling::new(*culprit, (**finding).clone(), doubt) })
            }
        }
    }

    pub(crate) fn places(&self) -> Places<'_> {
        Places { package: &self.paths, named: &self.search }
    }

    fn rule_on_library(
        &self,
        load: &Load,
        asker: usize,
        failure: &Failure,
        neighbours: &Neighbours,
    ) -> Ruling {
        let (name, who) = (failure.name.as_str(), load.objects[asker].name());
        let copy = self.places().in_package(&self.session, name, &load.objects[asker].image);
        let is_absent = failure.found_nothing() && copy.is_none();
        let not_found = |doubt| {
            let copy = self.places().best(&self.session, load, asker, failure);
            let finding =
                advice::library(&self.session, load, asker, failure, self.places(), copy.as_deref());
            // The search goes by the name with its tokens expanded.
            let mut missing =
                load.objects[asker].links.iter().filter(|link| link.outcome == Outcome::Missing);
            let link =
                missing.find(|link| link.name.contains('$') && base_name(&link.name) == base_name(name));
            let flaw = Flaw::Library(Lost {
                name: link.map_or(name, |link| &link.name).into(),
                copy,
                refused: failure.refused(&self.session.machine),
                is_blocked: failure.is_blocked(),
            });
            Ruling { flaw: Some(flaw), ..Ruling::new(asker, finding, doubt) }
        };
        if let Some(listed) = self.layout.listed(name).filter(|_| is_absent) {
            let note = format!("the package lists `{listed}` among its files, and does not hold it");
            let mut ruling = not_found(None);
            ruling.finding.evidence.push(note);
            return ruling;
        }
        if is_absent && systems::is_from_gpu_driver(name) {
            let finding = Finding::verified(
                Cause::GpuDriver,
                "driver-library",
                name,
                format!("`{who}` needs `{name}`, which comes with a GPU's driver"),
            )
            .fix(
                FixKind::Install,
                "install the driver where the file is to run; never bundle this library",
                None,
            );
            return Ruling::new(
                asker,
                finding,
                Some("No driver is installed here, which is normal on a build machine.".into()),
            );
        }
        if is_absent && systems::is_visual_cpp_runtime(name) {
            let finding = Finding::verified(
                Cause::LibraryNotLoaded,
                "visual-cpp-runtime",
                name,
                format!("`{who}` needs `{name}`, which is no part of Windows"),
            )
            .fix(
                FixKind::Install,
                "install the Visual C++ Redistributable, or ship the DLL",
                None,
            );
            let doubt = self.session.machine.is_host() && !cfg!(windows);
            return Ruling::new(
                asker,
                finding,
                doubt.then(|| "Most Windows machines have it, and a fresh one does not.".into()),
            );
        }
        let doubt = if failure.found_nothing() {
            self.doubt_about_library(load, name, copy.as_deref(), neighbours)
        } else {
            None
        };
        not_found(doubt)
    }

    fn doubt_about_library(
        &self,
        load: &Load,
        name: &str,
        copy: Option<&str>,
        neighbours: &Neighbours,
    ) -> Option<String> {
        let (top, machine) = (&load.objects[load.top], &self.session.machine);
        let is_program = top.image.kind == Kind::Program;
        let is_module = hosts::of_module(top.name(), &top.image).is_some();
        if name.starts_with("@executable_path") && load.program.is_none() {
            return Some("Whether it is found depends on the program that opens the file.".into());
        }
        if let Some(copy) = copy {
            let is_loaded =
                machine.resolve(copy).is_ok_and(|(real, _)| neighbours.loaded.contains(real.as_str()));
            let may_be_reached = match self.layout {
                _ if is_module => {
                    is_loaded || top.image.format == Format::Pe || is_in_other_distribution(&top.real, copy)
                }
                _ if !is_program => true,
                Layout::Folder => false,
                Layout::Wheel(_) => true,
                _ => !base_name(path::parent(&top.real)).ends_with("bin"),
            };
            if may_be_reached {
                return Some(
                    "It loads only if its user has loaded that library first, or leads the loader to it."
                        .into(),
                );
            }
        }
        let is_on_unseen_mac = machine.is_host()
            && !cfg!(target_os = "macos")
            && top.image.format == Format::MachO
            && starts_with_any(
                name,
                &["/opt/homebrew/", "/opt/local/", "/opt/X11/", "/usr/local/", "/Library/"],
            );
        match &self.layout {
            Layout::Wheel(_)
                if machine.is_host()
                    && top.image.format == Format::Elf
                    && systems::is_in_every_linux(name) =>
            {
                Some("A wheel may leave this library to the system, and this one lacks it.".into())
            }
            Layout::Wheel(wheel) => wheel
                .supplier(name)
                .map(|supplier| format!("The wheel requires `{supplier}`, which may bring it.")),
            Layout::Managed { has_dependencies: true, .. } if copy.is_none() && machine.is_host() => {
                Some(NOT_INSTALLED.into())
            }
            _ if is_on_unseen_mac => Some(
                "Whether a Mac has it there cannot be seen from here; `--root` takes a copy of one's files."
                    .into(),
            ),
            _ if !is_program && !is_module && self.is_plug_in(top) => Some(PLUG_IN.into()),
            _ => None,
        }
    }

    fn rule_on_symbols(
        &self,
        load: &Load,
        index: usize,
        imports: &[usize],
        neighbours: &Neighbours,
    ) -> Option<Ruling> {
        let (asker, top) = (&load.objects[index], &load.objects[load.top]);
        let is_unattached = |import: &Import| {
            matches!(import.source, Source::Anywhere | Source::Program) && import.version.is_none()
        };
        let is_supplied = |import: &Import| {
            let defines = |other: &&Object| {
                other.image.format == asker.image.format
                    && other.image.arch == asker.image.arch
                    && other.image.lookup(&import.name) == Lookup::Defined
            };
            load.program.is_none() && hosts::lends(&import.name, &asker.image)
                || top.image.kind != Kind::Program && neighbours.images.iter().any(defines)
        };
        let imports = imports.iter().map(|import| &asker.image.imports[*import]);
        let missing: Vec<&Import> =
            imports.filter(|import| !(is_unattached(import) && is_supplied(import))).collect();
        if missing.is_empty() {
            return None;
        }

        let host = hosts::of_module(top.name(), &top.image);
        let doubt = match host {
            _ if load.objects.iter().any(|object| self.may_be_replaced(object)) => Some(NOT_INSTALLED.into()),
            _ if load.program.is_some() || !missing.iter().all(|import| is_unattached(import)) => None,
            Some(host) => host
                .is_open_ended
                .then(|| format!("{} may define it; name that program with `--loaded-by`.", host.name)),
            None => self.is_plug_in(top).then(|| PLUG_IN.into()),
        };
        let flaw = Flaw::Symbols(missing.iter().map(|import| import.name.clone()).collect());
        Some(Ruling {
            flaw: Some(flaw),
            ..Ruling::new(index, advice::symbols(&self.session, load, index, &missing), doubt)
        })
    }

    /// Whether a library that nothing in its package links against is probably opened at run time.
    fn is_plug_in(&self, library: &Object) -> bool {
        match self.layout {
            Layout::Loose => false,
            Layout::Environment | Layout::Root | Layout::Managed { .. } => true,
            Layout::Folder | Layout::Wheel(_) => {
                library.image.kind == Kind::Bundle
                    || contains_any(
                        &path::parent(&library.real).to_ascii_lowercase(),
                        &["/plugin", "/plug-in", "/modules", "/addons"],
                    )
            }
        }
    }

    /// Whether `object` is this host's copy of a library that the package's dependencies would bring.
    fn may_be_replaced(&self, object: &Object) -> bool {
        matches!(self.layout, Layout::Managed { has_dependencies: true, .. })
            && self.session.machine.is_host()
            && self.paths.binary_search(&object.real).is_err()
            && !systems::is_part_of_libc(object.name())
    }
}

const NOT_INSTALLED: &str =
    "The package's dependencies may bring what is missing; `--root` judges it in a system that has them.";
const PLUG_IN: &str =
    "It may be an optional plug-in, or rely on the program that opens it; `--loaded-by` settles that.";

/// Whether two files of one environment lie in different top-level Python packages.
fn is_in_other_distribution(module: &str, library: &str) -> bool {
    fn top(path: &str) -> Option<&str> {
        path.rsplit_once("-packages/")?.1.split('/').next()
    }
    top(module).zip(top(library)).is_some_and(|(own, other)| own != other && !other.ends_with(".libs"))
}

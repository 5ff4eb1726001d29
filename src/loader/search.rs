//! The search for one library. Rejected candidates are kept, because they are the explanation
//! that the user reads.

use super::{Flaw, Object, Session, dyld, slice_for};
use crate::binary::{Defect, Format, Image, Kind, archs};
use crate::finding::Cause;
use crate::machine::{Machine, Miss, Node};

/// Entries of one search list that are tried.
pub(super) const MOST_FOLDERS: usize = 1024;

/// Why a place was tried. The names are those of the JSON report.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Route {
    Path,
    Interpreter,
    Preload,
    /// With the index of the object whose entry it is.
    Rpath(usize),
    Runpath(usize),
    #[strum(serialize = "environment")]
    Variable(&'static str),
    Cache,
    System,
    Fallback,
    ProgramFolder,
    ModuleFolder,
    WorkingFolder,
    Package,
}

#[derive(Clone, Debug)]
pub(crate) enum Rejection {
    Miss(Miss),
    /// What is wrong with the file; the text completes the sentence "the file …".
    Unfit(Cause, String),
}

pub(super) struct Attempt {
    pub(super) path: String,
    pub(super) route: Route,
    pub(super) rejection: Rejection,
}

pub(crate) struct Failure {
    pub(crate) name: String,
    pub(super) tried: Vec<Attempt>,
    /// The loader gives up at the last attempt, whatever lies further on.
    pub(super) is_fatal: bool,
    /// A fit file that the user may believe to be on the search path, and why it is not.
    pub(super) out_of_reach: Option<(String, String)>,
}

pub(super) struct Search<'a> {
    session: &'a Session<'a>,
    asker: &'a Image,
    pub(super) failure: Failure,
}

impl Failure {
    /// The attempt that says most: in a list of them, the one that is not "no such file".
    pub(super) fn culprit(&self) -> Option<(&str, Cause, &str)> {
        let mut unfit = self.tried.iter().filter_map(|attempt| match &attempt.rejection {
            Rejection::Unfit(cause, text) => Some((attempt.path.as_str(), *cause, text.as_str())),
            Rejection::Miss(_) => None,
        });
        if self.is_fatal { unfit.next_back() } else { unfit.next() }
    }

    pub(crate) fn found_nothing(&self) -> bool {
        self.culprit().is_none()
    }

    /// The resolved paths of the files that the loader found and would not take.
    pub(crate) fn refused(&self, machine: &Machine) -> Vec<String> {
        let unfit = self.tried.iter().filter(|attempt| matches!(attempt.rejection, Rejection::Unfit(..)));
        unfit.filter_map(|attempt| Some(machine.resolve(&attempt.path).ok()?.0)).collect()
    }

    /// Whether a folder at the end of a search list might never be reached.
    pub(crate) fn is_blocked(&self) -> bool {
        self.is_fatal
            || self.tried.iter().any(|attempt| matches!(attempt.rejection, Rejection::Miss(Miss::Loop)))
    }

    /// The candidate that would do but for a flaw of its own.
    pub(crate) fn flawed_candidate(&self, session: &Session, asker: &Image) -> Option<(Object, Flaw)> {
        let (path, cause, _) = self.culprit()?;
        let candidate = session.open(path, asker).ok()?;
        let flaw = dyld::flaw_behind(cause, &candidate.image)?;
        Some((candidate, flaw))
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(session: &'a Session, name: &str, asker: &'a Image) -> Self {
        let failure = Failure { name: name.into(), tried: Vec::new(), is_fatal: false, out_of_reach: None };
        Self { session, asker, failure }
    }

    /// Opens `path`. `objection` is the loader's own test of a sound file of the right architecture.
    pub(super) fn attempt(
        &mut self,
        path: String,
        route: Route,
        objection: impl FnOnce(&Image) -> Option<(Cause, String)>,
    ) -> Result<Object, Rejection> {
        let opened =
            self.session.open_library(&path, self.asker).and_then(|object| match objection(&object.image) {
                Some((cause, text)) => Err(Rejection::Unfit(cause, text)),
                None => Ok(Object { route, ..object }),
            });
        opened.inspect_err(|rejection| {
            self.failure.tried.push(Attempt { path, route, rejection: rejection.clone() })
        })
    }

    /// Notes `path` if it would have served, had the loader looked there.
    pub(super) fn overlook(&mut self, path: String, why: impl FnOnce() -> String) {
        if self.failure.out_of_reach.is_none() && self.session.open_library(&path, self.asker).is_ok() {
            self.failure.out_of_reach = Some((path, why()));
        }
    }
}

impl Session<'_> {
    /// The image at `path` that can share a process with `peer`.
    pub(crate) fn open(&self, path: &str, peer: &Image) -> Result<Object, Rejection> {
        let corrupt = |text: &str| Rejection::Unfit(Cause::CorruptBinary, text.into());
        let images = match self.machine.resolve(path).map_err(Rejection::Miss)? {
            (real, Node::File) => self.describe(&real).map(|images| (real, images)),
            (_, Node::Folder) => return Err(corrupt("is a folder")),
            _ => return Err(corrupt("is a pipe or a device")),
        };
        let (real, images) = images.map_err(|defect| match defect {
            Defect::Unreadable => Rejection::Miss(Miss::Denied),
            _ => corrupt(defect.text()),
        })?;
        let format = images[0].format;
        if format != peer.format && (format, peer.format) != (Format::Tbd, Format::MachO) {
            let what = match format {
                Format::Elf => "an ELF file",
                Format::MachO => "a Mach-O file",
                Format::Pe => "a Windows file",
                Format::Archive => "a static archive",
                Format::Tbd | Format::Fatbin => "no library",
            };
            return Err(corrupt(&format!("is {what}, which this loader cannot read")));
        }
        let image = slice_for(&images, &peer.arch).ok_or_else(|| {
            Rejection::Unfit(Cause::ArchMismatch, format!("is for {}, not {}", archs(&images), peer.arch))
        })?;
        let path = crate::machine::path::join(&self.machine.working_folder(), path);
        Ok(Object::new(path, real, image.clone()))
    }

    pub(crate) fn open_library(&self, path: &str, peer: &Image) -> Result<Object, Rejection> {
        let object = self.open(path, peer)?;
        match object.image.kind {
            Kind::LinkInput | Kind::Other if object.image.format != Format::Pe => Err(Rejection::Unfit(
                Cause::CorruptBinary,
                "is an object file, a stub or debug information".into(),
            )),
            _ => Ok(object),
        }
    }
}

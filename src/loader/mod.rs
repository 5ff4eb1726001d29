//! Simulates the loaders of glibc, musl, macOS and Windows: search, then bind.
//!
//! All file access goes through [`Machine`], and the host's variables reach a simulation only
//! through [`Target`]. A simulation goes on after a fault, so that one run names all that is
//! missing; its faults come in the order in which the real loader would meet them.

pub(crate) mod advice;
mod dyld;
pub(crate) mod hosts;
mod linux;
mod load;
mod search;
pub(crate) mod systems;
mod windows;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

#[cfg(any(test, fuzzing))]
pub(crate) use linux::read_cache;
pub(crate) use linux::{configured_folders, newer_symbols};
pub(crate) use load::{DEEPEST, Fault, Flaw, Load, Lost, Object, Outcome};
pub(crate) use search::{Failure, Rejection};

use crate::binary::{self, Defect, Description, Format, Image, Kind, Version};
use crate::machine::{Machine, Memo};

/// The process to simulate, as far as the files leave it open.
#[derive(Default)]
pub(crate) struct Target {
    pub(crate) arch: Option<String>,
    /// Of macOS, Windows or glibc, whichever a file is for.
    pub(crate) os_version: Option<Version>,
    pub(crate) env: Vec<(String, String)>,
    /// This process's variables, which count for the host's own binaries.
    pub(crate) inherited_env: Vec<(String, String)>,
}

/// The description of each file on disk, made once however many closures and packages hold it.
pub(crate) type Shelf = Memo<PathBuf, Description>;

/// One examined system, with what has been learnt of it.
pub(crate) struct Session<'a> {
    pub(crate) machine: Machine,
    pub(crate) target: &'a Target,
    shelf: &'a Shelf,
    /// The files of the package that is laid over the machine, by resolved path.
    members: FxHashMap<String, Description>,
    /// What is taken to lie at these paths of the host, whatever does.
    supposed: FxHashMap<PathBuf, Description>,
    linux: linux::Memory,
}

/// What to load, and into what.
pub(crate) struct Request {
    pub(crate) file: Object,
    /// The program that opens the file.
    pub(crate) host: Option<Object>,
    /// Folders that the file's package registers, with `ldconfig` or as DLL directories.
    pub(crate) folders: Vec<String>,
    /// The file comes from a package, which may be meant for another system than this one.
    pub(crate) is_packaged: bool,
    /// The file's package promises to bring every library that is not in all systems.
    pub(crate) is_self_contained: bool,
}

impl Request {
    /// The program of the process: the file itself, or else its host.
    fn program(&self) -> Option<&Object> {
        if self.file.image.kind == Kind::Program { Some(&self.file) } else { self.host.as_ref() }
    }
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        machine: Machine,
        members: FxHashMap<String, Description>,
        target: &'a Target,
        shelf: &'a Shelf,
    ) -> Self {
        Self {
            machine,
            target,
            shelf,
            members,
            supposed: FxHashMap::default(),
            linux: linux::Memory::default(),
        }
    }

    /// From now on, simulates as if the files at these paths of the host had been replaced.
    pub(crate) fn suppose(&mut self, files: impl IntoIterator<Item = (PathBuf, Description)>) {
        self.supposed = files.into_iter().collect();
        self.linux.forget_images();
    }

    /// What the plain file at a resolved path is.
    pub(crate) fn describe(&self, real: &str) -> Description {
        let file = self.machine.host_path(real);
        if let Some(description) = self.supposed.get(&file) {
            return description.clone();
        }
        if self.machine.is_packaged(real) {
            return self
                .members
                .get(real)
                .cloned()
                .unwrap_or(Err(Defect::NoBinary("is in no known binary format")));
        }
        self.shelf.get(&file, || match self.machine.read(real) {
            Ok(content) => binary::describe(&content),
            Err(_) => Err(Defect::Unreadable),
        })
    }

    pub(crate) fn load(&self, request: &Request) -> Load {
        match request.file.image.format {
            Format::MachO => dyld::load(self, request),
            Format::Pe => windows::load(self, request),
            _ => linux::load(self, request),
        }
    }

    /// Whether the examined system is this host, and runs such an image.
    pub(crate) fn runs_natively(&self, image: &Image) -> bool {
        let is_own_arch = binary::same_arch(&image.arch, std::env::consts::ARCH)
            || image.arch == "i386" && cfg!(target_arch = "x86_64");
        self.machine.is_host()
            && match image.format {
                Format::Elf => cfg!(target_os = "linux") && is_own_arch,
                Format::MachO => cfg!(target_os = "macos"),
                _ => cfg!(windows),
            }
    }

    /// A variable in the environment of a process that runs `image`.
    fn variable(&self, name: &str, image: &Image) -> Option<&str> {
        let inherited = self.target.inherited_env.iter().filter(|_| self.runs_natively(image));
        let is_named =
            |own: &str| own == name || image.format == Format::Pe && own.eq_ignore_ascii_case(name);
        inherited.chain(&self.target.env).rfind(|(own, _)| is_named(own)).map(|(_, value)| value.as_str())
    }
}

/// The image among `images` that a process of the architecture `arch` would take.
pub(crate) fn slice_for<'a>(images: &'a [Arc<Image>], arch: &str) -> Option<&'a Arc<Image>> {
    let exact = images.iter().find(|image| image.arch == arch);
    exact.or_else(|| images.iter().find(|image| binary::same_arch(&image.arch, arch)))
}

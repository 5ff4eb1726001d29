//! Tells what kind of whole a folder or an archive is, which decides what it may leave to others.

use std::path::Path;

use super::wheel::Wheel;
use crate::input::archive::{Container, DEBIAN_CONTROL};
use crate::machine::{Machine, PACKAGE, path};
use crate::text::{base_name, contains_any};

pub(super) enum Layout {
    /// One file, named by itself.
    Loose,
    /// A build folder, a tarball or an app bundle.
    Folder,
    Wheel(Wheel),
    /// A Python or conda environment.
    Environment,
    /// A whole system.
    Root,
    /// A conda, Debian or RPM package, which a package manager installs with what it depends on.
    Managed {
        /// It depends on more than the C library.
        has_dependencies: bool,
        /// The package's own list of its files, where it has one.
        manifest: String,
    },
}

impl Layout {
    /// `name` is that of the archive that `top` came from, if any.
    pub(super) fn of(machine: &Machine, top: &str, name: &str) -> Self {
        let has = |entry: &str| machine.exists(&path::join(top, entry));
        let text = |entry: &str| machine.read_text(&path::join(top, entry));
        let is_in_environment = contains_any(top, &["/site-packages", "/dist-packages", "/node_modules"]);
        if let Some(index) = text("info/index.json") {
            let index: serde_json::Value = serde_json::from_str(&index).unwrap_or_default();
            let has_dependencies = index["depends"].as_array().is_some_and(|names| !names.is_empty());
            Self::Managed { has_dependencies, manifest: text("info/files").unwrap_or_default() }
        } else if is_root(machine, top) {
            Self::Root
        } else if is_in_environment
            || has("conda-meta")
            || has("pyvenv.cfg")
            || has("bin/python3") && has("lib")
            || has("python.exe")
        {
            Self::Environment
        } else {
            Wheel::read(machine, top, name).map_or(Self::Folder, Self::Wheel)
        }
    }

    /// The entry for a library in the package's own list of its files.
    pub(super) fn listed(&self, library: &str) -> Option<&str> {
        let (Self::Managed { manifest, .. } | Self::Wheel(Wheel { manifest, .. })) = self else {
            return None;
        };
        let mut paths = manifest.lines().filter_map(|line| line.split(',').next());
        paths.find(|path| base_name(path).eq_ignore_ascii_case(base_name(library)))
    }

    pub(super) fn of_archive(machine: &Machine, container: Container, name: &str) -> Self {
        let has_dependencies = match container {
            Container::Zip | Container::Tar => return Self::of(machine, PACKAGE, base_name(name)),
            // rpmbuild makes a dependency of every library that a file needs.
            Container::Rpm => true,
            Container::Deb => {
                let control = machine.read_text(&format!("/{DEBIAN_CONTROL}control")).unwrap_or_default();
                let fields =
                    pattern!(r"^(?:Pre-Depends|Depends|Recommends): *(.*(?:\n .*)*)").extract_all(&control);
                fields.flat_map(|field| field.split(',')).any(|name| !name.trim().starts_with("libc6"))
            }
        };
        Self::Managed { has_dependencies, manifest: String::new() }
    }
}

pub(super) fn is_root(machine: &Machine, top: &str) -> bool {
    ["etc/os-release", "usr/lib/os-release", "etc/ld.so.cache"]
        .iter()
        .any(|mark| machine.exists(&path::join(top, mark)))
}

pub(super) fn is_named_as_binary(path: &str) -> bool {
    let name = base_name(path).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["so", "dylib", "dll", "pyd", "exe", "node"].iter().any(|own| own.eq_ignore_ascii_case(extension))
}

/// In the name of each backup and temporary file that `fix` makes.
pub(crate) const OWN_MARK: &str = ".buildwhy-";

pub(crate) fn is_set_aside(path: &str) -> bool {
    base_name(path).contains(OWN_MARK)
}

/// Whether a wheel's member is a script or a data file, whose place depends on the installation.
pub(crate) fn is_installed_apart(member: &str) -> bool {
    path::within(member, PACKAGE)
        .and_then(|rest| rest.split_once('/'))
        .is_some_and(|(top, _)| top.ends_with(".data"))
}

pub(super) fn is_named_as_package(path: &str) -> bool {
    [".whl", ".conda", ".deb", ".rpm"].iter().any(|end| path.ends_with(end))
}

/// Whether the plain file at a path of the host is a binary, or is named as a package.
pub(crate) fn is_for_check(file: &Path) -> bool {
    is_named_as_package(&file.to_string_lossy()) || super::folder::is_binary(file) == Some(true)
}

/// The folders of link stubs, cross compilers' systems, debug information, and the kernel's own files.
pub(super) fn is_never_loaded_from(folder: &str) -> bool {
    ["/proc", "/sys", "/dev"].contains(&folder)
        || ["/stubs", "/sysroot", "/lib/debug", "/.build-id", "/.git", ".dSYM", "/__MACOSX"]
            .iter()
            .any(|end| folder.ends_with(end))
}

/// The text files of an archive that say how it is installed.
pub(super) fn is_metadata(name: &str) -> bool {
    let ends = [
        ".dist-info/WHEEL",
        ".dist-info/METADATA",
        ".dist-info/RECORD",
        "info/index.json",
        "info/files",
        "/control",
        ".app/Contents/Info.plist",
    ];
    ends.iter().any(|end| name.ends_with(end)) || name.contains("etc/ld.so.conf")
}

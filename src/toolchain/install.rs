//! The command that installs a package on the examined system, with its own package manager.

use super::Site;
use crate::finding::{Fix, FixKind};
use crate::knowledge::packages::{self, Manager};
use crate::log::Platform;

/// Each manager, and a file that only systems with it have.
const SIGNS: &[(Manager, &str)] = &[
    (Manager::Apt, "/etc/debian_version"),
    (Manager::Dnf, "/etc/redhat-release"),
    (Manager::Dnf, "/usr/bin/dnf"),
    (Manager::Pacman, "/etc/arch-release"),
    (Manager::Apk, "/etc/alpine-release"),
    (Manager::Brew, "/opt/homebrew/bin/brew"),
    (Manager::Brew, "/usr/local/bin/brew"),
    (Manager::Macports, "/opt/local/bin/port"),
    (Manager::Nix, "/nix/store"),
];

/// `key` is such as `header:zlib.h`, `lib:z` or `tool:make`.
pub(crate) fn install(site: &Site, key: &str) -> Option<Fix> {
    let package = packages::find(key)?;
    // Conda's compilers see only conda's libraries.
    let compiler = site.find(site.var("CC").and_then(|cc| cc.split_whitespace().next()).unwrap_or("cc"));
    let is_conda =
        site.var("CONDA_PREFIX").is_some() && compiler.is_none_or(|cc| site.conda_prefix(&cc).is_some());
    let usual = match site.platform {
        Platform::Macos => Manager::Brew,
        Platform::Windows => Manager::Vcpkg,
        _ => Manager::Apt,
    };
    let present: Vec<_> =
        SIGNS.iter().filter(|(_, sign)| site.machine.exists(sign)).map(|(manager, _)| *manager).collect();
    let system = if present.is_empty() { vec![usual] } else { present };
    let mut managers = is_conda.then_some(Manager::Conda).into_iter().chain(system);
    let command =
        managers.find_map(|manager| Some(manager.install_command(&[package.names.get(&manager)?])))?;
    let as_root = command.strip_prefix("sudo ").filter(|_| site.machine.is_host() && is_root());
    Some(Fix {
        kind: FixKind::Install,
        summary: format!("install the {} package", package.name),
        command: Some(as_root.unwrap_or(&command).into()),
    })
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

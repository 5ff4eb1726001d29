//! The command that installs what is missing, from the package manager that the log shows.

use crate::finding::{Fix, FixKind};
use crate::knowledge::packages::{self, Manager, Package};
use crate::log::{Context, Platform, Tool};
use crate::rules::Match;

/// Packages that one command installs, when a step lacks several.
const MOST_PACKAGES: usize = 8;

pub(super) fn fix<'a, 'r: 'a>(
    found: &'a Match<'r>,
    alike: impl Iterator<Item = &'a Match<'r>>,
    context: &Context,
) -> Option<Fix> {
    let package = package_for(found)?;
    if let Some(name) =
        package.names.get(&Manager::Pacman).filter(|name| context.uses(Tool::Msys) && !name.contains(' '))
    {
        return Some(Fix {
            kind: FixKind::Install,
            summary: format!(
                "install MSYS2's {} for the shell in use, such as `mingw-w64-ucrt-x86_64-{name}`",
                package.name
            ),
            command: Some(format!("pacman -S \"$MINGW_PACKAGE_PREFIX\"-{name}")),
        });
    }
    let known = context.manager.filter(|manager| package.names.contains_key(manager));
    let mut managers = known.into_iter().chain(usual_managers(context.platform).iter().copied());
    let manager = managers.find(|manager| package.names.contains_key(manager))?;

    let mut names: Vec<String> = Vec::new();
    let others: Vec<Package> = alike.take(MOST_PACKAGES).filter_map(package_for).collect();
    for name in [&package]
        .into_iter()
        .chain(&others)
        .filter_map(|package| package.names.get(&manager))
        .flat_map(|names| names.split(' '))
    {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }

    let what = match package.provides.first() {
        None => format!("Debian's `{}` or this system's equivalent", package.name),
        Some(key) if key.starts_with("tool:") && package.name.ends_with("compiler") => {
            format!("a {}", package.name)
        }
        Some(key)
            if key.starts_with("tool:") || package.name.ends_with('s') && package.name.contains(' ') =>
        {
            package.name.clone()
        }
        Some(_) => format!("the development files of {}", package.name),
    };
    // Where the log leaves the system open, the command is a guess and the other names matter.
    let is_sure = known.is_some_and(|manager| manager != Manager::Conda);
    let elsewhere = usual_managers(context.platform).iter().filter(|other| **other != manager && !is_sure);
    let elsewhere: Vec<String> =
        elsewhere.filter_map(|other| Some(format!("{other}: `{}`", package.names.get(other)?))).collect();
    let summary = if elsewhere.is_empty() {
        format!("install {what}")
    } else {
        format!("install {what} ({})", elsewhere.join(", "))
    };
    Some(Fix { kind: FixKind::Install, summary, command: Some(manager.install_command(&names)) })
}

/// The rule's keys of the package tables, filled in.
pub(in crate::diagnose) fn wanted(found: &Match) -> Vec<String> {
    let keys = found.voices().find_map(|rule| rule.install.as_ref());
    keys.iter().flat_map(|keys| keys.iter()).filter_map(|key| found.values.exact(key)).collect()
}

fn package_for(found: &Match) -> Option<Package> {
    packages::find(packages::best_key(&wanted(found))?)
}

fn usual_managers(platform: Option<Platform>) -> &'static [Manager] {
    match platform {
        Some(Platform::Linux) => &[Manager::Apt, Manager::Dnf, Manager::Pacman, Manager::Apk],
        Some(Platform::Macos) => &[Manager::Brew, Manager::Macports],
        Some(Platform::Windows) => &[Manager::Vcpkg, Manager::Conda],
        Some(Platform::Bsd) => &[],
        None => &[Manager::Apt, Manager::Dnf, Manager::Brew],
    }
}

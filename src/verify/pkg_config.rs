//! Reads `.pc` files, and knows where pkg-config looks for them.

use super::inquiry::Inquiry;
use super::prefixes::library_folders;
use crate::machine::path;

/// The folders of `.pc` files below a prefix.
pub(super) fn folders(site: &Inquiry, prefix: &str) -> Vec<String> {
    let parents = library_folders(site, prefix).into_iter().chain([path::join(prefix, "share")]);
    parents.map(|folder| path::join(&folder, "pkgconfig")).filter(|folder| site.is_folder(folder)).collect()
}

/// The folders that pkg-config searches for this build, in order.
pub(super) fn searched(site: &Inquiry) -> Vec<String> {
    let own = match site.env.contains_key("PKG_CONFIG_LIBDIR") {
        true => site.folders("PKG_CONFIG_LIBDIR"),
        false => {
            let program = site.find("pkg-config");
            let home = program
                .as_deref()
                .map(|program| path::parent(path::parent(program)))
                .filter(|home| !["/", "/usr"].contains(home));
            let homes = home.map_or(vec!["/usr/local", "/usr"], |home| vec![home]);
            let is_native =
                |folder: &String| !folder.contains("-linux-") || folder.contains(std::env::consts::ARCH);
            homes.into_iter().flat_map(|home| folders(site, home)).filter(is_native).collect()
        }
    };
    [site.folders("PKG_CONFIG_PATH"), own].concat()
}

/// A field such as `Version`, with the file's variables filled in.
pub(super) fn field(site: &Inquiry, file: &str, name: &str) -> Option<String> {
    let text = site.machine.read_text(file)?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?.trim().to_owned();
    // A variable is defined before it is used, so filling in from the last one up leaves none.
    let variables =
        text.lines().rev().filter_map(|line| line.split_once('=')).filter(|(name, _)| !name.contains(':'));
    let fill = |value: String, (name, own): (&str, &str)| match value.len() {
        ..4096 => value.replace(&format!("${{{}}}", name.trim()), own.trim()),
        _ => value,
    };
    Some(variables.fold(value, fill))
}

/// The include folders that the system's packages ask their users to add.
pub(super) fn include_folders(site: &Inquiry) -> Vec<String> {
    let files = folders(site, "/usr").into_iter().flat_map(|folder| site.within(&folder));
    let flags: Vec<String> = files.filter_map(|file| field(site, &file, "Cflags")).collect();
    let mut folders: Vec<String> = flags
        .iter()
        .flat_map(|flags| flags.split(' '))
        .filter_map(|flag| flag.strip_prefix("-I"))
        .map(str::to_owned)
        .collect();
    folders.retain(|folder| folder.trim_end_matches('/') != "/usr/include");
    folders.sort();
    folders.dedup();
    folders
}

//! Where Apple's tools and SDKs are, read from the files that `xcrun` itself reads.

use super::Site;
use crate::log::Platform;
use crate::machine::{Machine, path};

pub(super) const COMMAND_LINE_TOOLS: &str = "/Library/Developer/CommandLineTools";
const XCODE: &str = "/Applications/Xcode.app/Contents/Developer";

/// The folder that `xcode-select --switch` recorded.
pub(super) fn selection(machine: &Machine) -> Option<String> {
    let links =
        ["/var/db/xcode_select_link", "/private/var/db/xcode_select_link", "/var/select/developer_dir"];
    links.iter().find_map(|link| Some(path::join(path::parent(link), &machine.link_target(link)?)))
}

/// The active developer folder, which need not exist, and what chose it.
pub(super) fn developer_folder(site: &Site, variable: Option<&str>) -> Option<(String, &'static str)> {
    let inside_app =
        |folder: String| if folder.ends_with(".app") { folder + "/Contents/Developer" } else { folder };
    if let Some(folder) = variable {
        return Some((inside_app(site.locate(folder)), "DEVELOPER_DIR"));
    }
    if site.platform != Platform::Macos {
        return None;
    }
    let default = || [XCODE, COMMAND_LINE_TOOLS].into_iter().find(|folder| site.is_folder(folder));
    match selection(&site.machine) {
        Some(folder) => Some((inside_app(site.locate(&folder)), "xcode-select")),
        None => Some((default()?.into(), "default")),
    }
}

/// Each developer folder that has a compiler or a linker.
pub(super) fn installed(site: &Site) -> Vec<String> {
    let apps = site.entries("/Applications", |name| name.starts_with("Xcode") && name.ends_with(".app"));
    let folders = apps.into_iter().map(|app| app + "/Contents/Developer").chain([COMMAND_LINE_TOOLS.into()]);
    folders.filter(|folder| has_tools(site, folder)).collect()
}

pub(super) fn has_tools(site: &Site, developer: &str) -> bool {
    ["clang", "ld"].iter().any(|name| tool(site, developer, name).is_some())
}

pub(super) fn tool(site: &Site, developer: &str, name: &str) -> Option<String> {
    let folders = ["usr/bin", "Toolchains/XcodeDefault.xctoolchain/usr/bin"]
        .map(|folder| path::join(developer, folder));
    // Xcode's `usr/bin/ld` and `gcc` only pass on to the toolchain.
    let name = match name {
        "gcc" | "cc" => [name, "clang"],
        "g++" | "c++" => [name, "clang++"],
        _ => [name, name],
    };
    name.iter().find_map(|name| site.copies(name, &folders).pop())
}

/// The macOS SDKs of a developer folder, the default first.
pub(super) fn sdks(site: &Site, developer: &str) -> Vec<String> {
    let folders =
        ["Platforms/MacOSX.platform/Developer/SDKs", "SDKs"].map(|folder| path::join(developer, folder));
    folders.iter().flat_map(|folder| sdks_in(site, folder)).collect()
}

/// `MacOSX.sdk`, and then the newest first.
pub(super) fn sdks_in(site: &Site, folder: &str) -> Vec<String> {
    let mut sdks = site.entries(folder, |name| name.ends_with(".sdk"));
    sdks.retain(|sdk| site.is_folder(sdk));
    sdks.sort_by_key(|sdk| super::version::number(crate::text::base_name(sdk)).map(std::cmp::Reverse));
    sdks
}

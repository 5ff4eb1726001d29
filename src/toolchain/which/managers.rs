//! The shims of version managers, which choose a version by a variable, by a file in or above the
//! working folder, or by their own default.

use super::shims::{Shim, next_copy};
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::Site;
use crate::toolchain::shell::Call;
use crate::toolchain::version::{number, stem};

/// pyenv and the managers of its design, each with its file for one project.
const MANAGERS: &[(&str, &str)] =
    &[("pyenv", ".python-version"), ("rbenv", ".ruby-version"), ("nodenv", ".node-version")];
const RUST_TOOLS: &str = r"^(?:cargo(?:-clippy|-fmt|-miri)?|clippy-driver|rls|rust(?:c|doc|fmt|-[a-z]+))$";

fn folders_upwards(site: &Site) -> impl Iterator<Item = &str> {
    [site.here.as_str()].into_iter().chain(path::ancestors(&site.here))
}

pub(super) fn pyenv(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let text = site.machine.read_text(Some(file).filter(|file| path::parent(file).ends_with("/shims"))?)?;
    let (manager, local) =
        MANAGERS.iter().find(|(manager, _)| text.contains(manager) && text.contains(" exec "))?;
    let root = pattern!(r#"^export \w+_ROOT="?([^"\n$]+)"?$"#)
        .extract(&text)
        .unwrap_or(path::parent(path::parent(file)));
    let (name, variable) = (base_name(&call.program), format!("{}_VERSION", manager.to_ascii_uppercase()));

    let files =
        folders_upwards(site).map(|folder| path::join(folder, local)).chain([format!("{root}/version")]);
    let in_file = || files.into_iter().find_map(|file| Some((site.machine.read_text(&file)?, file)));
    let in_variable = call.var(site, &variable).map(|list| (list.replace(':', "\n"), variable.clone()));
    let (list, chooser) = in_variable.or_else(in_file).unwrap_or((String::new(), "default".into()));
    let versions =
        list.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| !word.starts_with('#'));

    let program_of = |version: &str| {
        if version == "system" {
            return next_copy(site, name, &call.search_path(site), file);
        }
        let installed = site.entries(&format!("{root}/versions"), |own| {
            own == version || own.starts_with(&format!("{version}."))
        });
        let newest = installed
            .iter()
            .max_by_key(|folder| (base_name(folder) == version, number(base_name(folder))))?;
        site.find(&format!("{newest}/bin/{name}"))
    };
    let found = versions.chain(["system"]).find_map(|version| Some((version, program_of(version)?)));
    let note = match &found {
        Some(("system", _)) => format!("{manager} leaves it to the system"),
        Some((version, _)) => format!("{manager} chooses {version}, by {chooser}"),
        None => format!("{manager} chooses by {chooser}"),
    };
    let program = found
        .map(|(_, program)| program)
        .ok_or(format!("finds no `{name}` in the version that {chooser} chooses"));
    Some(Shim::to(note, call, program, &call.arguments))
}

/// Rust's tools are links to `rustup`, symbolic or hard.
pub(super) fn rustup(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let name = Some(stem(&call.program)).filter(|name| pattern!(RUST_TOOLS).is_match(name))?;
    let size = |file: &str| site.machine.read(file).ok().map(|content| content.len());
    let rustup = site.find(&path::join(path::parent(file), "rustup"))?;
    (stem(file).starts_with("rustup") || size(&rustup) == size(file)).then_some(())?;

    let beside = format!("{}/.rustup", path::parent(path::parent(path::parent(file))));
    let in_home = ["HOME", "USERPROFILE"]
        .iter()
        .find_map(|name| call.var(site, name))
        .map(|home| format!("{home}/.rustup"));
    let homes = [call.var(site, "RUSTUP_HOME").map(str::to_owned), in_home, Some(beside)];
    let home =
        homes.into_iter().flatten().map(|home| site.locate(&home)).find(|home| site.is_folder(home))?;
    let Some((toolchain, chooser)) = rust_toolchain(site, call, &home) else {
        return Some(Shim::to(
            "rustup chooses the toolchain",
            call,
            Err("has no default toolchain".into()),
            &[],
        ));
    };
    let is_chosen = |own: &str| {
        let host = own.strip_prefix(&toolchain).and_then(|rest| rest.strip_prefix('-'));
        own == toolchain || host.is_some_and(|host| host.starts_with(char::is_alphabetic))
    };
    let mut folders = site.entries(&format!("{home}/toolchains"), is_chosen);
    folders.extend(toolchain.starts_with('/').then(|| toolchain.clone()));
    let program = folders.iter().find_map(|folder| site.find(&format!("{folder}/bin/{name}")));
    let program = program.ok_or(format!("has no `{name}` installed for the toolchain `{toolchain}`"));
    Some(Shim::to(format!("rustup chooses {toolchain}, by {chooser}"), call, program, &call.arguments))
}

/// The toolchain, and what chose it.
fn rust_toolchain(site: &Site, call: &Call, home: &str) -> Option<(String, String)> {
    if let Some(name) = call.arguments.first().and_then(|first| first.strip_prefix('+')) {
        return Some((name.into(), "its first argument".into()));
    } else if let Some(name) = call.var(site, "RUSTUP_TOOLCHAIN") {
        return Some((name.into(), "RUSTUP_TOOLCHAIN".into()));
    }
    let settings: toml::Table = site.machine.read_text(&format!("{home}/settings.toml"))?.parse().ok()?;
    let in_file = |file: String| {
        let text = site.machine.read_text(&file)?;
        let Ok(table) = text.parse::<toml::Table>() else { return Some((text.trim().to_owned(), file)) };
        let toolchain = table.get("toolchain")?;
        Some((toolchain.get("channel").or(toolchain.get("path"))?.as_str()?.to_owned(), file))
    };
    let for_folder = |folder: &str| {
        let overridden = settings.get("overrides").and_then(|overrides| overrides.get(folder)?.as_str());
        let files = ["rust-toolchain", "rust-toolchain.toml"].map(|name| path::join(folder, name));
        overridden
            .map(|name| (name.into(), format!("an override for {folder}")))
            .or_else(|| files.into_iter().find_map(in_file))
    };
    let default = || Some((settings.get("default_toolchain")?.as_str()?.into(), "default".into()));
    folders_upwards(site).find_map(for_folder).or_else(default)
}

//! What a file's place says of how it is loaded: the program that opens it, and the folders that
//! its package registers.

use super::Package;
use super::layout::Layout;
use crate::binary::{Format, Kind};
use crate::loader::{Object, Request, configured_folders, hosts};
use crate::machine::path;
use crate::text::base_name;

impl Package<'_> {
    pub(super) fn request(&self, file: Object) -> Request {
        let is_python = hosts::is_python_module(file.name(), &file.image);
        let program = |path: String| {
            self.session.open(&path, &file.image).ok().filter(|host| host.image.kind == Kind::Program)
        };
        let host = match file.image.kind {
            Kind::Program => None,
            _ => [
                self.loaded_by.clone(),
                interpreter(&file.real).filter(|_| is_python),
                self.bundle_program(&file.real),
            ]
            .into_iter()
            .flatten()
            .find_map(program),
        };
        let folders = match (file.image.format, &self.layout) {
            (Format::Pe, _) => self.dll_folders(&file.real, is_python),
            (Format::Elf, Layout::Managed { .. }) => self.registered_folders(),
            _ => Vec::new(),
        };
        let is_wheel = matches!(self.layout, Layout::Wheel(_));
        let is_packaged = is_wheel || self.session.machine.is_packaged(&file.real);
        Request { file, host, folders, is_packaged, is_self_contained: is_wheel }
    }

    /// The main program of the app bundle that holds `file`.
    fn bundle_program(&self, file: &str) -> Option<String> {
        let bundle = path::ancestors(file).find(|folder| folder.ends_with(".app"))?;
        let list =
            self.session.machine.read_text(&format!("{bundle}/Contents/Info.plist")).unwrap_or_default();
        let named = pattern!(r"<key>CFBundleExecutable</key>\s*<string>([^<]+)<").extract(&list);
        Some(format!(
            "{bundle}/Contents/MacOS/{}",
            named.unwrap_or(base_name(bundle).trim_end_matches(".app"))
        ))
    }

    /// What a repaired wheel gives to `os.add_dll_directory`, and what an active conda environment has on `PATH`.
    fn dll_folders(&self, file: &str, is_python: bool) -> Vec<String> {
        let machine = &self.session.machine;
        let has = |folder: &str, name| machine.exists(&path::join(folder, name));
        let mut folders = Vec::new();
        if is_python || !matches!(self.layout, Layout::Loose) {
            let packages = path::ancestors(file).filter(|folder| has(folder, "__init__.py"));
            for folder in
                packages.flat_map(|package| [package, path::parent(package)]).chain([path::parent(file)])
            {
                let listing = machine.list(folder);
                folders.extend(
                    listing
                        .keys()
                        .filter(|name| name.ends_with(".libs"))
                        .map(|name| path::join(folder, name)),
                );
            }
        }
        if let Some(prefix) =
            path::ancestors(file).find(|folder| has(folder, "conda-meta") || has(folder, "info/index.json"))
        {
            folders.extend([
                prefix.into(),
                path::join(prefix, "Library/bin"),
                path::join(prefix, "Library/mingw-w64/bin"),
            ]);
        }
        folders.sort();
        folders.dedup();
        folders
    }

    /// The package's own folders that its system's loader searches once `ldconfig` has run.
    fn registered_folders(&self) -> Vec<String> {
        let machine = &self.session.machine;
        let is_usual = |folder: &str| {
            let base = if base_name(folder).contains("-linux-") { path::parent(folder) } else { folder };
            ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].contains(&base)
        };
        let configured: Vec<String> = configured_folders(machine)
            .iter()
            .filter_map(|folder| Some(machine.resolve(folder).ok()?.0))
            .collect();
        let folders: std::collections::BTreeSet<&str> =
            self.paths.iter().map(|path| path::parent(path)).collect();
        folders
            .into_iter()
            .filter(|folder| is_usual(folder) || configured.iter().any(|own| own == folder))
            .map(Into::into)
            .collect()
    }
}

/// `PREFIX/bin/python3.12` for a module below `PREFIX/lib/python3.12`.
fn interpreter(module: &str) -> Option<String> {
    let library = path::ancestors(module).find(|folder| {
        base_name(folder).starts_with("python3.") && base_name(path::parent(folder)).starts_with("lib")
    })?;
    Some(path::join(path::parent(path::parent(library)), &format!("bin/{}", base_name(library))))
}

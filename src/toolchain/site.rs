//! A system together with the variables of a build on it.
//!
//! Paths are in the form of [`path`]. Under a root, a variable's paths are read inside the root, and an
//! inherited variable that plainly describes this host is left out.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::binary::{self, Defect, Description, Image};
use crate::loader;
use crate::log::Platform;
use crate::machine::{Machine, Memo, Node, path, resources};

pub(crate) type Environment = BTreeMap<String, String>;

const LIMIT: Duration = Duration::from_secs(20);
const MAC_SIGNS: &[&str] = &[
    "/System/Library",
    "/Library/Developer",
    "/Applications",
    "/usr/bin/xcrun",
    "/usr/lib/dyld",
    "/opt/homebrew",
];
const WINDOWS_SIGNS: &[&str] = &["Windows", "Program Files", "Program Files (x86)", "C:"];
const UNIX_PATH: &str = "/opt/local/bin:/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
const WINDOWS_PATH: &str = r"C:\Windows\System32;C:\Windows";

/// This process's variables, as far as they are text.
pub(crate) fn inherited_environment() -> Environment {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text).collect()
}

pub(crate) struct Site {
    pub(crate) machine: Machine,
    pub(crate) platform: Platform,
    /// How long a compiler may take over a tiny program.
    pub(crate) limit: Duration,
    /// The working folder.
    pub(super) here: String,
    pub(crate) env: Environment,
    /// Where probes work, chosen on first use.
    pub(super) temporary: OnceLock<Option<PathBuf>>,
    descriptions: Memo<String, Description>,
}

impl Site {
    /// `given` overrides `inherited`, and is never left out.
    pub(crate) fn new(
        root: Option<&Path>,
        inherited: Environment,
        given: &[(String, String)],
    ) -> io::Result<Self> {
        let machine = Machine::new(root)?;
        let here = machine.working_folder();
        let mut site = Self {
            platform: platform_of(&machine),
            limit: LIMIT * slowdown(&machine),
            here: if machine.spell(&here) == Some(&here) { here } else { "/".into() },
            env: inherited,
            temporary: OnceLock::new(),
            descriptions: Memo::default(),
            machine,
        };
        if !site.machine.is_host() {
            site.adapt_to_root()?;
        }
        for (name, value) in given {
            let is_windows = site.platform == Platform::Windows;
            site.env.retain(|own, _| !(is_windows && own.eq_ignore_ascii_case(name)));
            site.env.insert(name.clone(), value.clone());
        }
        Ok(site)
    }

    fn adapt_to_root(&mut self) -> io::Result<()> {
        let host = Self::new(None, self.env.clone(), &[])?;
        let path = self.path_in_root(&host).join(":");
        self.env.insert("PATH".into(), path);

        let finds = |site: &Self, value: &str| {
            let program = value.split_whitespace().next().and_then(|word| site.find(word));
            program.is_some() || site.split(value).iter().any(|entry| site.machine.exists(entry))
        };
        let mut env = self.env.clone();
        env.retain(|name, value| name.starts_with("DYLD_") || finds(self, value) || !finds(&host, value));
        self.env = env;
        Ok(())
    }

    /// The inherited folders, unless most are only this host's, and then the system's usual ones.
    fn path_in_root(&self, host: &Self) -> Vec<String> {
        let (mut folders, absent): (Vec<_>, Vec<_>) =
            self.folders("PATH").into_iter().partition(|own| self.is_folder(own));
        let only_on_host = absent.iter().filter(|own| host.is_folder(own)).count();
        if only_on_host > folders.len() && folders.iter().all(|own| host.is_folder(own)) {
            folders.clear();
        }
        let mut usual = self.split(if self.platform == Platform::Windows { WINDOWS_PATH } else { UNIX_PATH });
        let listed = self.within("/etc/paths.d").into_iter().filter_map(|file| self.machine.read_text(&file));
        usual.extend(listed.flat_map(|text| text.lines().map(|line| self.locate(line)).collect::<Vec<_>>()));
        usual.retain(|own| self.is_folder(own) && !folders.contains(own));
        [folders, usual].concat()
    }

    /// A variable that is set and not blank.
    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        let any_case =
            || self.env.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let value = self.env.get(name).or_else(|| any_case().filter(|_| self.platform == Platform::Windows));
        value.map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// The folders of a search-path variable.
    pub(crate) fn folders(&self, name: &str) -> Vec<String> {
        self.var(name).map(|list| self.split(list)).unwrap_or_default()
    }

    /// On Unix an empty entry is the working folder.
    pub(super) fn split(&self, list: &str) -> Vec<String> {
        if self.platform == Platform::Windows && (list.contains(';') || has_drive(list)) {
            let entries = list.split(';').map(|entry| entry.trim().trim_matches('"'));
            entries.filter(|entry| !entry.is_empty()).map(|entry| self.locate(entry)).collect()
        } else {
            list.split(':').map(|entry| self.locate(entry)).collect()
        }
    }

    /// The place of a path as a variable or a tool writes it.
    pub(crate) fn locate(&self, text: &str) -> String {
        let is_windows = self.platform == Platform::Windows;
        let text = if is_windows { text.replace('\\', "/") } else { text.to_owned() };
        let whole = match self.machine.within_root(&text) {
            Some(inner) => inner,
            None if !is_windows || !has_drive(&text) => path::join(&self.here, &text),
            None if self.machine.is_host() || self.machine.exists("/C:") => format!("/{text}"),
            None => path::join("/", &text[2..]),
        };
        let parts = whole.split('/').filter(|part| !["", "."].contains(part));
        parts.fold("/".to_owned(), |folder, part| {
            let spelt = is_windows.then(|| self.machine.find_any_case(&folder, part)).flatten();
            spelt.unwrap_or_else(|| path::join(&folder, part))
        })
    }

    /// A path as the examined system writes it, without `..`.
    pub(crate) fn spell(&self, inner: &str) -> String {
        let climbed = inner
            .rfind("/../")
            .and_then(|at| Some(path::join(&self.real(&inner[..at + 3])?, &inner[at + 4..])));
        let tidy = climbed.unwrap_or_else(|| inner.to_owned());
        match tidy.strip_prefix('/') {
            _ if self.platform != Platform::Windows => tidy,
            Some(rest) if has_drive(rest) => rest.into(),
            _ => format!("C:{tidy}"),
        }
    }

    pub(crate) fn real(&self, path: &str) -> Option<String> {
        self.machine.resolve(path).ok().map(|(real, _)| real)
    }

    pub(crate) fn is_file(&self, path: &str) -> bool {
        matches!(self.machine.resolve(path), Ok((_, Node::File)))
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        matches!(self.machine.resolve(path), Ok((_, Node::Folder)))
    }

    pub(crate) fn is_program(&self, path: &str) -> bool {
        let Ok((real, Node::File)) = self.machine.resolve(path) else { return false };
        self.platform == Platform::Windows || self.machine.is_executable(&real)
    }

    /// The paths of what a folder holds, in order of name.
    pub(crate) fn within(&self, folder: &str) -> Vec<String> {
        self.entries(folder, |_| true)
    }

    /// Like [`Self::within`], for the names that pass `test`.
    pub(super) fn entries(&self, folder: &str, test: impl Fn(&str) -> bool) -> Vec<String> {
        self.machine
            .list(folder)
            .keys()
            .filter(|name| test(name))
            .map(|name| path::join(folder, name))
            .collect()
    }

    /// The program that a shell would start for `name`.
    pub(crate) fn find(&self, name: &str) -> Option<String> {
        self.copies(name, &self.folders("PATH")).into_iter().next()
    }

    /// Each program that answers to `name` in `folders`, once however many ways lead to its folder.
    pub(crate) fn copies(&self, name: &str, folders: &[String]) -> Vec<String> {
        let endings: &[&str] =
            if self.platform == Platform::Windows { &[".exe", ".bat", ".cmd", ""] } else { &[""] };
        let program_at = |stem: &str| {
            endings
                .iter()
                .map(|ending| self.locate(&format!("{stem}{ending}")))
                .find(|path| self.is_program(path))
        };
        if name.contains(['/', '\\']) {
            return program_at(name).into_iter().collect();
        }
        let mut seen = std::collections::HashSet::new();
        let folders = folders.iter().filter(|folder| self.real(folder).is_some_and(|real| seen.insert(real)));
        folders.filter_map(|folder| program_at(&path::join(folder, name))).collect()
    }

    /// The file that Linux's loader would take for a library of the system's own architecture, and
    /// whether `LD_LIBRARY_PATH` leads to it.
    pub(crate) fn library(&self, name: &str) -> Option<(String, bool)> {
        let is_foreign = |image: Arc<Image>| {
            image.arch == "i386"
                || self.machine.is_host() && !binary::same_arch(&image.arch, std::env::consts::ARCH)
        };
        let first_in = |folders: Vec<String>| {
            let mut files = folders.into_iter().map(|folder| path::join(&folder, name));
            files.find(|file| self.machine.exists(file) && !self.image(file).is_some_and(is_foreign))
        };
        let mut usual = loader::configured_folders(&self.machine);
        usual.extend(self.entries("/usr/lib", |name| name.contains("-linux-gnu")));
        usual.extend(["/usr/lib64", "/lib64", "/usr/lib", "/lib"].map(Into::into));
        first_in(self.folders("LD_LIBRARY_PATH"))
            .map(|file| (file, true))
            .or_else(|| Some((first_in(usual)?, false)))
    }

    pub(crate) fn stub_format(&self, stub: &str) -> Option<u32> {
        binary::stub_format(&self.machine.read_text(stub)?)
    }

    /// What a file is. Each is parsed once.
    pub(crate) fn describe(&self, file: &str) -> Description {
        self.descriptions
            .get(file, || binary::describe(&self.machine.read(file).map_err(|_| Defect::Unreadable)?))
    }

    /// The first image of a binary.
    pub(crate) fn image(&self, file: &str) -> Option<Arc<Image>> {
        self.describe(file).ok()?.into_iter().next()
    }

    /// The conda environment that holds `path`.
    pub(super) fn conda_prefix(&self, path: &str) -> Option<String> {
        path::ancestors(path).find(|folder| self.is_folder(&format!("{folder}/conda-meta"))).map(Into::into)
    }
}

/// A busy machine must not be taken for one whose compiler hangs.
fn slowdown(machine: &Machine) -> u32 {
    resources::load(machine).map_or(1, |load| (load / 2).clamp(1, 6))
}

fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

fn platform_of(machine: &Machine) -> Platform {
    if machine.is_host() {
        match std::env::consts::OS {
            "linux" | "android" => Platform::Linux,
            "macos" => Platform::Macos,
            "windows" => Platform::Windows,
            _ => Platform::Bsd,
        }
    } else if machine.exists("/etc/os-release") {
        Platform::Linux
    } else if WINDOWS_SIGNS.iter().any(|name| machine.find_any_case("/", name).is_some()) {
        Platform::Windows
    } else if MAC_SIGNS.iter().any(|path| machine.exists(path)) || super::xcode::selection(machine).is_some()
    {
        Platform::Macos
    } else {
        Platform::Linux
    }
}

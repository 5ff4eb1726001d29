//! The folders in which software is installed on this machine, whether a build searches them or not.

use super::inquiry::Inquiry;
use crate::machine::path;
use crate::text::base_name;

const MOST_PREFIXES: usize = 600;
/// A folder with more entries than this is no collection of prefixes.
const MOST_NEIGHBOURS: usize = 300;
const PARTS: &[&str] = &["include", "lib", "lib64", "bin", "share"];
const SEARCH_PATHS: &[&str] = &[
    "CMAKE_PREFIX_PATH",
    "PKG_CONFIG_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "PATH",
];
pub(super) const FLAG_VARIABLES: &[&str] =
    &["CPPFLAGS", "CFLAGS", "CXXFLAGS", "FFLAGS", "LDFLAGS", "LIBS", "LDLIBS", "RUSTFLAGS", "CC", "CXX"];

pub(super) struct Prefix {
    pub(super) path: String,
    /// A conda environment that the build does not use, whose libraries are made for each other.
    pub(super) is_aloof: bool,
}

/// The prefix above a folder such as `lib/pkgconfig`, or else the folder itself.
pub(super) fn prefix_of(folder: &str) -> &str {
    let mut inner = [folder].into_iter().chain(path::ancestors(folder)).take(4);
    inner.find(|inner| PARTS.contains(&base_name(inner))).map_or(folder, path::parent)
}

/// The nearest to the build first, without `/usr`.
pub(super) fn survey(site: &Inquiry) -> Vec<Prefix> {
    let is_home = |name: &&String| {
        ["_PREFIX", "_ROOT", "_HOME", "_DIR", "_ENV", "_PATH"]
            .iter()
            .any(|end| format!("_{name}").ends_with(end))
    };
    let homes = site.env.keys().filter(is_home).map(String::as_str).chain(SEARCH_PATHS.iter().copied());
    let mut named: Vec<String> = homes.flat_map(|name| site.folders(name)).collect();
    for option in ["-I", "-L"] {
        named.extend(site.flagged(FLAG_VARIABLES, option));
        let folders = site.trail.commands().flat_map(|command| command.values(option));
        named.extend(folders.filter(|folder| folder.starts_with('/')).take(MOST_PREFIXES).map(str::to_owned));
    }
    let named: Vec<String> = named.iter().map(|folder| prefix_of(folder).to_owned()).collect();

    let below = |folder: &str| {
        Some(site.within(folder)).filter(|all| all.len() <= MOST_NEIGHBOURS).unwrap_or_default()
    };
    let two_below = |folder: &str| {
        below(folder).into_iter().flat_map(|inner| [vec![inner.clone()], below(&inner)].concat())
    };
    let mut others: Vec<String> = Vec::new();
    let beside = site.worked_in.first().map(|folder| path::parent(folder));
    if let Some(beside) = beside.filter(|folder| {
        !["/", "/tmp", "/home", "/Users"].contains(folder) && site.var("TMPDIR") != Some(folder)
    }) {
        others.extend([beside.to_owned()].into_iter().chain(two_below(beside)));
    }
    if let Some(home) = site.var("HOME") {
        others.extend([home.to_owned()].into_iter().chain(below(home)));
        others.extend(["opt", ".local", "local"].iter().flat_map(|folder| below(&path::join(home, folder))));
        let environments = site.machine.read_text(&path::join(home, ".conda/environments.txt"));
        others.extend(environments.iter().flat_map(|list| list.lines()).map(str::to_owned));
    }
    others.extend(["/usr/local", "/home/linuxbrew/.linuxbrew"].map(String::from));
    others.extend(["/usr/local", "/usr/local/opt", "/opt/homebrew/opt"].into_iter().flat_map(below));
    others.extend(two_below("/opt"));
    others.extend(site.within("/usr/lib").into_iter().filter(|folder| folder.contains("/llvm-")));
    for packages in site.python_folders() {
        others.extend(
            ["numpy/core", "numpy/_core", "pybind11", "torch"].map(|inner| path::join(packages, inner)),
        );
        others.extend(below(&path::join(packages, "nvidia")));
    }

    let mut prefixes: Vec<Prefix> = Vec::new();
    let mut seen = std::collections::HashSet::from(["/".to_owned(), "/usr".to_owned()]);
    for (index, folder) in named.iter().chain(&others).enumerate().take_while(|_| site.has_time()) {
        let has = |part: &&str| site.is_folder(&path::join(folder, part));
        if prefixes.len() < MOST_PREFIXES
            && PARTS.iter().any(has)
            && site.machine.resolve(folder).is_ok_and(|(real, _)| seen.insert(real))
        {
            prefixes.push(Prefix {
                path: site.tidy(folder),
                is_aloof: index >= named.len() && has(&"conda-meta"),
            });
        }
    }
    prefixes.sort_by_key(|prefix| prefix.is_aloof);
    prefixes
}

/// The folders of a prefix that hold libraries, those of every architecture.
pub(super) fn library_folders(site: &Inquiry, prefix: &str) -> Vec<String> {
    let own = ["lib", "lib64", "lib32"].map(|name| path::join(prefix, name));
    let by_triple = site.within(&own[0]).into_iter().filter(|folder| base_name(folder).contains("-linux-"));
    let of_cuda =
        site.within(&path::join(prefix, "targets")).into_iter().map(|target| path::join(&target, "lib"));
    by_triple.chain(own.clone()).chain(of_cuda).filter(|folder| site.is_folder(folder)).collect()
}

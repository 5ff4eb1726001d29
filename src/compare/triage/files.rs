//! Finds the files to read below the paths given, each once.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::builds::uncompressed;
use crate::input;
use crate::text::{base_name, contains_any};

/// Whether a file in a folder or archive is a build's product or source, or someone's bookkeeping.
pub(super) fn is_beside_the_point(path: &str) -> bool {
    const EXTENSIONS: &[&str] = &[
        "apk",
        "buildinfo",
        "changes",
        "conda",
        "ddeb",
        "deb",
        "diff",
        "dsc",
        "jar",
        "patch",
        "rpm",
        "spec",
        "udeb",
        "whl",
    ];
    let name = uncompressed(base_name(path));
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || name.ends_with(".tar") && contains_any(name, &[".orig", ".debian.tar", ".pkg.tar"])
        || name.starts_with("._")
        || matches!(name, ".git" | ".DS_Store")
}

/// Whether a file, as against a folder, is named as a project's source or its notes.
pub(super) fn is_source(path: &str) -> bool {
    let (name, extension) = base_name(path).rsplit_once('.').unwrap_or((base_name(path), ""));
    ["c", "cc", "cfg", "cpp", "h", "hpp", "py", "pyi", "pyx", "rs", "rst", "toml"].contains(&extension)
        || ["CHANGELOG", "COPYING", "INSTALL", "LICENSE", "Makefile", "PKG-INFO", "README"].contains(&name)
            && extension != "log"
}

/// The files, and what stood in the way of finding more. A link to a file that is there under its own
/// name, as sbuild leaves one for each log, is left out.
pub(super) fn find(paths: &[PathBuf], excluded: &[&Path]) -> (Vec<PathBuf>, Vec<(PathBuf, io::Error)>) {
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    for path in paths {
        if input::is_stdin(path) || path.exists() && !path.is_dir() {
            let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
            found.push((path.is_symlink(), path.clone(), real));
            continue;
        }
        let top = match fs::canonicalize(path) {
            Ok(top) => top,
            Err(error) => {
                problems.push((path.clone(), error));
                continue;
            }
        };
        let matters = |entry: &DirEntry| {
            entry.depth() == 0 || !is_beside_the_point(&entry.file_name().to_string_lossy())
        };
        for entry in WalkDir::new(path).min_depth(1).into_iter().filter_entry(matters) {
            match entry {
                Ok(entry)
                    if entry.file_type().is_dir() || is_source(&entry.file_name().to_string_lossy()) => {}
                Ok(entry) => match real_file(&entry, path, &top) {
                    Ok(real) => found.push((entry.path_is_symlink(), entry.into_path(), real)),
                    Err(error) => problems.push((entry.into_path(), error)),
                },
                Err(error) => {
                    let place = error.path().unwrap_or(path).to_owned();
                    problems.push((place, error.into_io_error().unwrap_or(io::ErrorKind::Other.into())));
                }
            }
        }
    }

    found.sort_unstable_by(|a, b| (a.0, a.1.as_os_str()).cmp(&(b.0, b.1.as_os_str())));
    let mut taken: HashSet<_> =
        excluded.iter().filter_map(|path| Some(fs::canonicalize(path).ok()?.into_os_string())).collect();
    let fresh =
        found.into_iter().filter_map(|(_, path, real)| taken.insert(real.into_os_string()).then_some(path));
    (fresh.collect(), problems)
}

/// The path without links of an entry below `folder`, whose own such path is `top`.
fn real_file(entry: &DirEntry, folder: &Path, top: &Path) -> io::Result<PathBuf> {
    if entry.file_type().is_file() {
        return Ok(top.join(entry.path().strip_prefix(folder).map_err(io::Error::other)?));
    }
    match fs::metadata(entry.path())? {
        target if target.is_file() => fs::canonicalize(entry.path()),
        target if target.is_dir() => {
            Err(io::Error::other("it is a link to a folder; name it to have it read"))
        }
        _ => Err(io::Error::other("it is not a plain file")),
    }
}

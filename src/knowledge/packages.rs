//! Which package holds a header, library or tool, on each package manager.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Table;

static COMMON: Table = table!("packages");
static DEBIAN: Table = table!("debian-files");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Manager {
    Apt,
    Dnf,
    Pacman,
    Apk,
    Brew,
    Macports,
    Conda,
    Nix,
    Vcpkg,
}

impl Manager {
    /// The names come from our own tables, so they need no quoting.
    pub(crate) fn install_command(self, names: &[impl AsRef<str>]) -> String {
        let verb = match self {
            Self::Apt => "sudo apt-get install",
            Self::Dnf => "sudo dnf install",
            Self::Pacman => "sudo pacman -S",
            Self::Apk => "apk add",
            Self::Brew => "brew install",
            Self::Macports => "sudo port install",
            Self::Conda => "conda install -c conda-forge",
            Self::Nix => "nix-shell -p",
            Self::Vcpkg => "vcpkg install",
        };
        [verb].into_iter().chain(names.iter().map(AsRef::as_ref)).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    /// Empty for a package that only Debian's index knows.
    pub(crate) provides: Vec<String>,
    #[serde(flatten)]
    pub(crate) names: BTreeMap<Manager, String>,
}

/// The package behind a key such as `header:zlib.h`, `lib:z`, `soname:libz.so.1` or `tool:make`.
pub(crate) fn find(key: &str) -> Option<Package> {
    common(key).or_else(|| {
        let name = spellings(key).iter().find_map(|key| DEBIAN.get(key))?;
        let names = BTreeMap::from([(Manager::Apt, name.to_owned())]);
        Some(Package { name: name.to_owned(), provides: Vec::new(), names })
    })
}

/// Like [`find`], among the packages that builds most often lack.
pub(crate) fn common(key: &str) -> Option<Package> {
    spellings(key).iter().find_map(|key| COMMON.row(key))
}

/// The best of several keys for one thing: the first among the common packages, or else the first known.
pub(crate) fn best_key(keys: &[String]) -> Option<&str> {
    let among = |table: fn(&str) -> Option<Package>| keys.iter().find(|key| table(key).is_some());
    among(common).or_else(|| among(find)).map(String::as_str)
}

/// The key itself and, for a header, each folder above it.
fn spellings(key: &str) -> Vec<String> {
    let key = key.to_ascii_lowercase().replace('\\', "/");
    let folders =
        key.rmatch_indices('/').filter(|_| key.starts_with("header:")).map(|(at, _)| key[..=at].to_owned());
    std::iter::once(key.clone()).chain(folders).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_found_by_its_folder() {
        let package = find("header:openssl/some_new_header.h").unwrap();
        assert_eq!(package.names[&Manager::Apt], "libssl-dev");
        assert_eq!(package.names[&Manager::Dnf], "openssl-devel");
    }

    #[test]
    fn debians_index_covers_the_rest() {
        assert_eq!(find("soname:libz.so.1").unwrap().names[&Manager::Apt], "zlib1g");
        assert!(find("header:config.h").is_none());
    }

    #[test]
    fn every_row_parses() {
        for row in COMMON.values.lines() {
            serde_json::from_str::<Package>(row).unwrap();
        }
    }
}

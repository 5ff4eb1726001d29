//! Tells from a name or a header's path which well-known dependency it belongs to.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
struct File {
    dependency: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    #[serde(default)]
    prefixes: Vec<String>,
    #[serde(default)]
    folders: Vec<String>,
}

static DEPENDENCIES: LazyLock<Vec<Dependency>> = LazyLock::new(|| {
    let file: File =
        toml::from_str(include_str!("../../data/dependencies.toml")).expect("tests parse this table");
    file.dependency
});

/// The dependency whose namespace or prefix `identifier` has.
pub(crate) fn owner_of_name(identifier: &str) -> Option<&'static str> {
    let owns =
        |dependency: &&Dependency| dependency.prefixes.iter().any(|prefix| identifier.starts_with(prefix));
    DEPENDENCIES.iter().find(owns).map(|dependency| dependency.name.as_str())
}

/// The dependency whose installed headers `path` lies among.
pub(crate) fn owner_of_file(path: &str) -> Option<&'static str> {
    let path = format!("/{}", path.replace('\\', "/").to_ascii_lowercase());
    let depth =
        |dependency: &Dependency| dependency.folders.iter().filter_map(|folder| path.rfind(folder)).max();
    let innermost =
        DEPENDENCIES.iter().filter_map(|dependency| Some((depth(dependency)?, &dependency.name))).max();
    innermost.map(|(_, name)| name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_folder_owns_a_header() {
        assert_eq!(owner_of_file("/env/site-packages/torch/include/pybind11/cast.h"), Some("pybind11"));
        assert_eq!(owner_of_file("src/main.cc"), None);
    }

    #[test]
    fn a_namespace_names_its_dependency() {
        assert_eq!(owner_of_name("google::protobuf::Arena"), Some("protobuf"));
    }
}

//! A module imports only from those that `src/lib.rs` declares before it.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|end| end != "rs") => Vec::new(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The top-level modules that a file names, through `crate::` or by climbing out with `super::`.
fn imports(code: &str, depth: usize) -> Vec<String> {
    let code = code.split("#[cfg(test)]").next().unwrap().replace(&"super::".repeat(depth), "crate::");
    assert!(!code.contains("crate::{"), "import from one module at a time, so that this test sees each");
    let name = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    code.split("crate::").skip(1).map(name).collect()
}

#[test]
fn modules_import_only_from_earlier_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let layers: Vec<&str> =
        root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(layers.starts_with(&["text", "finding"]) && layers.ends_with(&["cli"]));

    for (index, layer) in layers.iter().enumerate() {
        for file in sources(&src.join(layer)) {
            let depth =
                file.strip_prefix(&src).unwrap().components().count() - usize::from(file.ends_with("mod.rs"));
            for import in imports(&fs::read_to_string(&file).unwrap(), depth) {
                assert!(layers[..=index].contains(&import.as_str()), "{} imports `{import}`", file.display());
            }
        }
    }
}

#[test]
fn an_upward_import_is_seen_however_it_is_written() {
    assert_eq!(
        imports("use crate::cli::main; use super::super::report; use super::sibling;", 2),
        ["cli", "report"]
    );
}

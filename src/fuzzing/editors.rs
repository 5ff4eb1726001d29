//! The editors either refuse a file or make the change that was asked for, and no other.

use crate::binary::{self, Format, Image};
use crate::repair::edit::{self, Edit};

const RENAMED: &str = "libwith-a-much-longer-name.so.1";
const ADDED: &str = "libadded.so";
const RUN_PATH: &str = "/a/new/run/path";
const INTERPRETER: &str = "/a/longer/path/than/any/before/ld.so";

/// The file's last byte and its length choose the edits.
pub(super) fn target(format: Format, data: &[u8]) {
    if binary::format_of(data) == Some(format) {
        edit(data, usize::from(data[data.len() - 1]) ^ !data.len());
    }
}

/// Makes the edits that the bits of `choice` pick; `None` if the file is refused.
pub(super) fn edit(data: &[u8], choice: usize) -> Option<()> {
    let before = binary::describe(data).ok().filter(|images| images[0].kind.is_loadable())?;
    let first = &before[0];
    // An edit names text, and a description has lost the bytes that are not UTF-8.
    let is_whole = |name: &String| !name.contains(char::REPLACEMENT_CHARACTER);
    let old = first.needs.first().map(|need| need.name.clone()).filter(is_whole);
    let rename = old.map(|old| Edit::Rename { old, new: RENAMED.into() });
    let offered = match first.format {
        Format::Elf => vec![
            rename,
            Some(Edit::SetRunPath { list: RUN_PATH.into(), is_inherited: choice & 0x80 != 0 }),
            Some(Edit::AddNeeded(ADDED.into())),
            first.elf.interpreter.as_ref().map(|_| Edit::SetInterpreter(INTERPRETER.into())),
            Some(Edit::ClearExecutableStack),
        ],
        _ => vec![
            rename,
            first.needs.first().map(|_| Edit::AddRunPath(RUN_PATH.into())),
            first
                .macho
                .rpaths
                .iter()
                .find(|path| *path != RUN_PATH && is_whole(path))
                .cloned()
                .map(Edit::RemoveRunPath),
            Some(Edit::RemoveRepeatedRunPaths),
            before
                .iter()
                .find(|image| image.arch != first.arch)
                .map(|image| Edit::DropSlice(image.arch.clone())),
            Some(Edit::RebuildTrie),
            Some(Edit::Sign("input".into())),
        ],
    };
    let edits: Vec<Edit> =
        (0..).zip(offered).filter_map(|(bit, edit)| edit.filter(|_| choice >> bit & 1 != 0)).collect();

    let after = edit::apply(data, &edits, true).ok()?.description.unwrap();
    edits.iter().for_each(|edit| assert!(shows(&after[0], edit), "{edit:?} of {edits:?} was not made"));
    // Imports refer to libraries by their place in the list.
    assert!(after[0].needs.len() >= first.needs.len());
    for (was, is) in first.needs.iter().zip(&after[0].needs) {
        assert!(is.name == was.name || is.name == RENAMED && was.name == first.needs[0].name, "{edits:?}");
    }
    Some(())
}

fn shows(image: &Image, edit: &Edit) -> bool {
    let needs = |name: &String| image.needs.iter().any(|need| need.name == *name);
    let rpaths = &image.macho.rpaths;
    match edit {
        Edit::Rename { new: name, .. } | Edit::AddNeeded(name) => needs(name),
        Edit::SetRunPath { list, is_inherited: true } => {
            image.elf.rpath.as_ref() == Some(list) && image.elf.runpath.is_none()
        }
        Edit::SetRunPath { list, .. } => image.elf.runpath.as_ref() == Some(list),
        Edit::SetInterpreter(path) => image.elf.interpreter.as_ref() == Some(path),
        Edit::ClearExecutableStack => !image.elf.needs_executable_stack,
        Edit::AddRunPath(path) => rpaths.contains(path),
        Edit::RemoveRunPath(path) => !rpaths.contains(path),
        Edit::RemoveRepeatedRunPaths => (0..rpaths.len()).all(|at| !rpaths[..at].contains(&rpaths[at])),
        Edit::DropSlice(arch) => image.arch != *arch,
        Edit::RebuildTrie => image.macho.trie.as_ref().is_none_or(|trie| trie.damage.is_none()),
        Edit::Sign(_) => {
            !image.arch.starts_with("arm64")
                || image.macho.signature.as_ref().is_some_and(|own| !own.is_stale)
        }
    }
}

#[test]
fn a_string_table_that_understates_its_size_is_refused() {
    // It ends within the name of a symbol or, without one, of a library.
    for exports in [vec!["_f".into()], Vec::new()] {
        let mut file = super::samples::Library { needs: vec!["liba.so".into()], exports }.elf();
        // `DT_STRSZ` is the last entry but one. The loader never reads it.
        let size = file.len() - 24;
        file[size] -= 3;
        assert!(binary::describe(&file).is_ok());
        assert!(edit::apply(&file, &[Edit::AddNeeded(ADDED.into())], true).is_err());
    }
}

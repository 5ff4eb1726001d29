//! Edits a binary: a pure function from bytes and edits to bytes or a refusal.
//!
//! No code or data moves, since nothing says who points at it. Whatever comes out has been read
//! back by [`binary::describe`].

mod elf;
mod fields;
mod macho;

use std::sync::Arc;

use crate::binary::{self, Description, Format, Image};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Edit {
    /// Changes the name by which the file asks for a library.
    Rename {
        old: String,
        new: String,
    },

    /// ELF's whole run path: a `DT_RPATH` if the file's libraries are to inherit it, or else a `DT_RUNPATH`.
    SetRunPath {
        list: String,
        is_inherited: bool,
    },
    AddNeeded(String),
    SetInterpreter(String),
    ClearExecutableStack,

    AddRunPath(String),
    RemoveRunPath(String),
    /// Keeps the first of each `LC_RPATH` that stands more than once.
    RemoveRepeatedRunPaths,
    DropSlice(String),
    RebuildTrie,
    /// Signs the arm64 slices ad hoc, under this identifier unless they have one.
    Sign(String),
}

/// Why a file is left as it is. The text completes the sentence "the file …".
#[derive(Debug)]
pub(crate) struct Refusal(pub(crate) String);

type Result<T> = std::result::Result<T, Refusal>;

pub(crate) struct Edited {
    pub(crate) bytes: Vec<u8>,
    pub(crate) description: Description,
}

/// An ad hoc signature is renewed. One made with a certificate is replaced only if `may_break_signature`.
pub(crate) fn apply(bytes: &[u8], edits: &[Edit], may_break_signature: bool) -> Result<Edited> {
    let before = binary::describe(bytes).map_err(|defect| refuse(defect.text()))?;
    let bytes = match before[0].format {
        Format::Elf => elf::apply(bytes, edits)?,
        Format::MachO => macho::apply(bytes, edits, may_break_signature)?,
        _ => return Err(refuse("is neither ELF nor Mach-O")),
    };
    let after = binary::describe(&bytes)
        .map_err(|defect| refuse(format!("would be left as a file that {}", defect.text())))?;
    // Where tables overlap or misstate their sizes, an edit to one can change another, or be lost.
    let is_faithful = |new: &Arc<Image>| {
        before.iter().any(|old| keeps_symbols(old, new) && keeps_needs(old, new, edits))
            && (new.format != Format::Elf || edits.iter().all(|edit| elf::shows(new, edit)))
    };
    if after.iter().all(is_faithful) { Ok(Edited { bytes, description: Ok(after) }) } else { Err(damaged()) }
}

fn keeps_symbols(old: &Image, new: &Image) -> bool {
    fn imports(image: &Image) -> impl Iterator<Item = (&String, bool)> {
        image.imports.iter().map(|import| (&import.name, import.is_weak))
    }
    let was_damaged = old.macho.trie.as_ref().is_some_and(|trie| trie.damage.is_some());
    (&old.arch, &old.name) == (&new.arch, &new.name)
        && imports(old).eq(imports(new))
        && (was_damaged || old.exported_names().eq(new.exported_names()))
}

/// Each library keeps its place, and its name unless an edit gives it another.
fn keeps_needs(old: &Image, new: &Image, edits: &[Edit]) -> bool {
    let edited = |name| {
        edits.iter().fold(name, |name, edit| match edit {
            Edit::Rename { old, new } if old == name => new,
            _ => name,
        })
    };
    old.needs.len() <= new.needs.len()
        && old.needs.iter().zip(&new.needs).all(|(was, is)| *edited(&was.name) == is.name)
}

fn refuse(text: impl Into<String>) -> Refusal {
    Refusal(text.into())
}

fn damaged() -> Refusal {
    refuse("has headers too damaged to edit")
}

/// `text` as a C string.
fn terminated(text: &str) -> Result<Vec<u8>> {
    let text = std::ffi::CString::new(text).map_err(|_| refuse("cannot hold a name with a NUL in it"))?;
    Ok(text.into_bytes_with_nul())
}

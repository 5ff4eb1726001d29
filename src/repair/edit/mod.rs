//! Edits a binary: a pure function from bytes and edits to bytes or a refusal.
//!
//! No code or data moves, since nothing says who points at it. Whatever comes out has been read
//! back by [`binary::describe`].

mod elf;
mod fields;
mod macho;

use crate::binary::{self, Description, Format};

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
    let bytes = match binary::format_of(&bytes[..bytes.len().min(binary::HEAD)]) {
        Some(Format::Elf) => elf::apply(bytes, edits)?,
        Some(Format::MachO) => macho::apply(bytes, edits, may_break_signature)?,
        _ => return Err(refuse("is neither ELF nor Mach-O")),
    };
    match binary::describe(&bytes) {
        Err(defect) => Err(refuse(format!("would be left as a file that {}", defect.text()))),
        description => Ok(Edited { bytes, description }),
    }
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

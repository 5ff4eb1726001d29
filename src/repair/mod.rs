//! Plans and writes edits to binaries.

pub(crate) mod edit;

//! Plans and writes edits to binaries.

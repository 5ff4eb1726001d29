//! The report of `fix`.

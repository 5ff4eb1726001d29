//! The report of `triage`.

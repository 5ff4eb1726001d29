//! `triage`.

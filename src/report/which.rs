//! The report of `which`.

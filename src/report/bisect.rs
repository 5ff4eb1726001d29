//! The report of `bisect`.

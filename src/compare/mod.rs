//! Compares builds: two logs, the versions of a dependency, or thousands of logs.

pub(crate) mod bisect;
pub(crate) mod diff;
pub(crate) mod triage;

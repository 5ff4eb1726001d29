//! Which programs really run, their versions, and whether they fit.
//!
//! Everything here sees its system through a [`Site`]: files, variables and, on this host only,
//! programs to probe.

pub(crate) mod compiler;
pub(crate) mod cuda;
pub(crate) mod doctor;
mod flags;
mod install;
mod probe;
mod python;
pub(crate) mod shell;
mod site;
pub(crate) mod version;
pub(crate) mod which;
mod xcode;

pub(crate) use install::install;
pub(crate) use site::{Site, inherited_environment};

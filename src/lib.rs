//! buildwhy tells you why a native build, link or load failed, and what to do about it.
//!
//! [`explain`] reads a build's log, and [`check`] a binary, wheel or package. Both return a
//! [`Report`], work offline and run nothing. [`main`] is the whole command-line program.

#![cfg_attr(not(test), deny(unused_crate_dependencies))]

// The modules are in layers: each imports only from those declared before it, which
// `tests/layering.rs` holds. `ARCHITECTURE.md` says what each is for.

#[macro_use]
mod text;

mod finding;

mod schema;

mod file;

mod input;

mod accept;

mod process;

mod machine;

mod knowledge;

mod log;

mod binary;

mod rules;

mod loader;

mod package;

mod diagnose;

mod toolchain;

mod verify;

mod build;

mod repair;

mod compare;

mod report;

#[cfg(any(test, fuzzing))]
mod fuzzing;

mod api;

mod cli;

pub use api::{Finding, Report, check, explain};
pub use cli::main;
#[cfg(fuzzing)]
pub use fuzzing::fuzz;

//! `buildwhy check` on small binaries that real toolchains build and, where it runs here, the real
//! loader judges.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod advice;
mod damage;
mod glibc;
mod gpu;
mod mac;
mod macos;
mod musl;
mod packages;
mod windows;

use common::lab;

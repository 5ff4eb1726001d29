//! `buildwhy check` on small binaries that real toolchains build and, where it runs here, the real
//! loader judges.

#![cfg(target_os = "linux")]

mod advice;
mod damage;
mod glibc;
mod gpu;
mod lab;
mod macos;
mod musl;
mod packages;
mod windows;

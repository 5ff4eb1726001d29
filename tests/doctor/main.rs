//! `doctor` and `which`, with real tools on this host and with trees modelled on other systems.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod apple;
mod clinic;
mod compilers;
mod cuda;
mod linux;
mod macos_tree;
mod reports;
mod which;
mod windows_tree;
mod wrappers;

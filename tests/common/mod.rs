//! Runs the built program as a user would.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub(crate) mod lab;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub(crate) const SAMPLE: &str = include_str!("../../examples/build.log");

pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut child = Command::new(env!("CARGO_BIN_EXE_buildwhy"))
        .args(arguments)
        .env_remove("CLICOLOR_FORCE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The program need not read its input to refuse it.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    Outcome {
        status: output.status.code().expect("the program was not killed"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) fn report(log: impl AsRef<[u8]>) -> Value {
    let outcome = run(&["--format", "json"], log);
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("no report: {}", outcome.stderr))
}

pub(crate) fn findings(log: impl AsRef<[u8]>) -> Vec<Value> {
    report(log)["findings"].as_array().unwrap().clone()
}

pub(crate) fn first(log: impl AsRef<[u8]>) -> Value {
    findings(log).into_iter().next().expect("a finding")
}

/// Each finding as `severity cause line`.
pub(crate) fn outline(log: impl AsRef<[u8]>) -> Vec<String> {
    let brief = |finding: &Value| {
        format!("{} {} {}", text(&finding["severity"]), text(&finding["cause"]), finding["location"]["line"])
    };
    findings(log).iter().map(brief).collect()
}

pub(crate) fn commands(finding: &Value) -> Vec<&str> {
    finding["fixes"].as_array().unwrap().iter().filter_map(|fix| fix["command"].as_str()).collect()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A folder of tools that `.ci/install` has put under `target/tools`.
pub(crate) fn installed(name: &str) -> std::path::PathBuf {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(name);
    folder.canonicalize().unwrap_or_else(|_| panic!("{} is missing: run `.ci/install`", folder.display()))
}

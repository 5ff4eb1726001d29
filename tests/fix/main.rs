//! `buildwhy fix` on small binaries that real toolchains build, judged by real loaders, linkers and
//! readers.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../check/mac.rs"]
mod mac;

mod elf;
mod macos;
mod plans;
mod safety;
mod wheels;

use common::lab::{self, CALLS_LEAF, Checked, LEAF, Lab};
use common::text;

fn fix(lab: &Lab, arguments: &str) -> Checked {
    let output = lab.attempt(&format!("exec \"$BUILDWHY\" fix --format json {arguments}"));
    Checked {
        status: output.status.code().expect("the program was not killed"),
        report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Each edit as `file kind`.
fn edits(fixed: &Checked) -> Vec<String> {
    let plan = fixed.report["plan"].as_array().unwrap_or_else(|| panic!("no plan: {}", fixed.stderr));
    let of_file = |file: &serde_json::Value| -> Vec<String> {
        let edits = file["edits"].as_array().unwrap().iter();
        edits.map(|edit| format!("{} {}", text(&file["path"]), text(&edit["kind"]))).collect()
    };
    plan.iter().flat_map(of_file).collect()
}

/// Applies a plan that must be `expected`, must leave nothing to find, and must leave nothing to do.
#[track_caller]
fn cure(lab: &Lab, arguments: &str, expected: &[&str]) -> Checked {
    let fixed = fix(lab, &format!("--apply {arguments}"));
    assert_eq!(edits(&fixed), expected, "{:#}", fixed.report);
    fixed.assert_sound();
    assert_eq!(edits(&fix(lab, &format!("--apply {arguments}"))), [""; 0]);
    fixed
}

/// Requires that an error stays, for a reason with `words` in it, and that nothing is written.
#[track_caller]
fn refuse(lab: &Lab, arguments: &str, words: &str) {
    let before = snapshot(lab);
    let fixed = fix(lab, &format!("--apply {arguments}"));
    assert!(text(&fixed.report["remaining"][0]["reason"]).contains(words), "{:#}", fixed.report);
    assert_eq!((fixed.status, snapshot(lab)), (1, before));
}

/// The name and content of every file.
fn snapshot(lab: &Lab) -> String {
    lab.sh("find . -type f | sort | xargs -d '\n' cksum")
}

/// `app` needs `lib/libleaf.so`, and has no run path.
fn stranded() -> Lab {
    let lab = Lab::new();
    lab.library("lib/libleaf.so", LEAF, "");
    lab.program("app", CALLS_LEAF, "-Llib -lleaf");
    lab
}

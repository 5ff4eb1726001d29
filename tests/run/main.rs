//! `buildwhy run` and `explain --here`, on real builds. Where a finding has a command, the test
//! pastes it, and the real tools judge whether it cures.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod apple;
mod build_systems;
mod certainty;
mod cuda;
mod missing;
mod products;
mod symbols;
mod terminal;
mod wrapping;

use common::lab::{Checked, Lab};
use common::text;

/// Keeps a test's runs out of the user's cache, and the user's prefixes out of the test.
const PRIVATE: &str = r#"export XDG_CACHE_HOME="$PWD/.cache" LC_ALL=C; unset CC CXX CFLAGS CXXFLAGS LDFLAGS CPATH LIBRARY_PATH MAKEFLAGS"#;

trait Runs {
    /// A shell script in the folder `project`, with `$BUILDWHY` and a cache of its own.
    fn script(&self, script: &str) -> std::process::Output;

    /// `buildwhy run` after the shell commands `setup`.
    fn run_after(&self, setup: &str, command: &str) -> Checked;

    fn run(&self, command: &str) -> Checked {
        self.run_after(":", command)
    }

    /// Pastes the first remedy, which must end in a build that succeeds.
    #[track_caller]
    fn follow_after(&self, setup: &str, ran: &Checked) {
        let remedy = text(&ran.report["findings"][0]["fixes"][0]["command"]);
        let output = self.script(&format!("{setup}; {remedy}"));
        assert!(!remedy.is_empty() && output.status.success(), "{remedy}: {output:?}\n{:#}", ran.report);
    }

    #[track_caller]
    fn follow(&self, ran: &Checked) {
        self.follow_after(":", ran);
    }
}

impl Runs for Lab {
    fn script(&self, script: &str) -> std::process::Output {
        self.attempt(&format!("{PRIVATE}; mkdir -p project; cd project; {script}"))
    }

    fn run_after(&self, setup: &str, command: &str) -> Checked {
        checked(self.script(&format!(
            "{setup}; exec \"$BUILDWHY\" run --quiet --format json --output - -- {command}"
        )))
    }
}

fn checked(output: std::process::Output) -> Checked {
    Checked {
        status: output.status.code().expect("the program was not killed"),
        report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The first finding is a verified error of this cause, and has each of `words` somewhere.
#[track_caller]
fn assert_verified(ran: &Checked, cause: &str, words: &[&str]) {
    let first = &ran.report["findings"][0];
    let verdict = ["severity", "certainty", "cause"].map(|key| text(&first[key]));
    assert_eq!(verdict, ["error", "verified", cause], "{}\n{:#}", ran.stderr, ran.report);
    words.iter().for_each(|words| ran.assert_says(words));
}

/// A lab whose `project` has these files.
fn project(files: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    files.iter().for_each(|(name, content)| lab.write(&format!("project/{name}"), content));
    lab
}

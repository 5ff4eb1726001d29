//! Damaged and oversized input gets an answer or a clear refusal from every command, within 1 GB of
//! address space, and nothing is written. With `--nocapture`, each run's time is printed.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../../src/fuzzing/samples.rs"]
mod samples;

mod archives;
mod binaries;
mod files;

use std::time::Instant;

use common::Outcome;
use common::lab::Lab;

/// `{}` stands for the input.
const COMMANDS: [&str; 6] = ["explain {}", "check {}", "triage {}", "diff {} {}", "fix {}", "which ./{}"];

/// Runs buildwhy in `lab/work/in`. Its home and its temporary folder are in the lab too. The time
/// limit only makes a failure of a hang.
#[track_caller]
fn capped(lab: &Lab, arguments: &str) -> Outcome {
    let listing = "mkdir -p work/in home tmp; find . ! -type d -printf '%p %s %T@\\n' -o -print | sort";
    let (before, start) = (lab.sh(listing), Instant::now());
    let output = lab.attempt(&format!(
        "export HOME=$PWD/home TMPDIR=$PWD/tmp; cd work/in; ulimit -v 1000000; exec timeout 600 \"$BUILDWHY\" {arguments}"
    ));
    println!("{:.2} s, {}: {arguments}", start.elapsed().as_secs_f32(), output.status);
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let status = output.status.code().filter(|status| *status <= 2);
    let status = status.unwrap_or_else(|| panic!("`{arguments}` died: {stderr}"));
    assert!(!if status == 2 { &stderr } else { &stdout }.is_empty(), "`{arguments}` said nothing");
    assert!(lab.sh(listing) == before, "`{arguments}` wrote something");
    Outcome { status, stdout, stderr }
}

/// Gives the input to every command. Those in `refusing` must end with status 2 and say `words`.
#[track_caller]
fn every_command(lab: &Lab, input: &str, refusing: &[&str], words: &str) {
    for command in COMMANDS {
        let Outcome { status, stderr, .. } = capped(lab, &command.replace("{}", input));
        if refusing.iter().any(|name| command.starts_with(name)) {
            assert!(status == 2 && stderr.contains(words), "{command} on {input} gave {status}: {stderr}");
        }
    }
}

/// A lab with one input.
fn with(name: &str, content: impl AsRef<[u8]>) -> Lab {
    let lab = Lab::new();
    lab.write(&format!("work/in/{name}"), content);
    lab
}

/// The same numbers on every run, each below the limit that it is asked for.
fn dice() -> impl FnMut(usize) -> usize {
    let mut state = 1_u64;
    move |limit| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    }
}

fn library(needs: &[&str]) -> samples::Library {
    samples::Library {
        needs: needs.iter().map(|need| need.to_string()).collect(),
        exports: vec!["_f".into()],
    }
}

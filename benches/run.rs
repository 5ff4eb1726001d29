//! What `buildwhy run` costs: its own CPU time as a share of the build's, in the same run.
//!
//! ```sh
//! cargo bench --bench run                      # cargo builds four of our dependencies afresh
//! cargo bench --bench run -- FOLDER COMMAND…   # any other build
//! ```

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let mut words = std::env::args().skip(1).filter(|word| word != "--bench");
    let (folder, command): (PathBuf, Vec<String>) = match words.next() {
        Some(folder) => (folder.into(), words.collect()),
        None => {
            let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
            let words = [
                "cargo",
                "build",
                "--release",
                "--package=regex",
                "--package=object",
                "--package=zip",
                "--package=toml",
                "--target-dir",
                "target",
                "--manifest-path",
                manifest,
            ];
            (scratch.path().into(), words.map(String::from).into())
        }
    };

    let start = Instant::now();
    let mut run = Command::new(env!("CARGO_BIN_EXE_buildwhy"));
    run.args(["run", "--"])
        .args(&command)
        .current_dir(folder)
        .env("XDG_CACHE_HOME", scratch.path().join(".cache"));
    let mut child = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // Linux keeps the two accounts apart until the process is reaped.
    let fields = loop {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
        let fields: Vec<String> =
            status.rsplit(") ").next().unwrap_or_default().split(' ').map(String::from).collect();
        if fields[0] == "Z" {
            break fields;
        }
        std::thread::sleep(Duration::from_millis(200));
    };
    if !child.wait()?.success() {
        return Err("the build failed".into());
    }
    let seconds = |at: usize| {
        Ok::<_, std::num::ParseFloatError>(
            (fields[at].parse::<f64>()? + fields[at + 1].parse::<f64>()?) / 100.0,
        )
    };
    let (own, build) = (seconds(11)?, seconds(13)?);
    println!("{}: {:.1} s", command.join(" "), start.elapsed().as_secs_f64());
    println!("CPU time: buildwhy {own:.2} s, the build {build:.2} s, {:.2}%", 100.0 * own / build);
    Ok(())
}

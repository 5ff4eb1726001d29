//! Times `buildwhy triage` beside `rg -c -F -f WORDS` on one folder of 20,000 logs, in turns, and on a
//! tenth of them. GNU `time` measures the peak memory.
//!
//! `cargo bench --bench triage -- [LOG...]`. The folder holds copies of these logs, or else of the whole
//! builds in `tests/cases`, each with paths and times of its own.

#[path = "../common/mod.rs"]
mod common;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Parser;
use regex::bytes::Regex;

const LOGS: usize = 20_000;
const FOLDERS: usize = 10;
const LEAST_RUNS: usize = 5;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    /// Uncompressed logs
    models: Vec<PathBuf>,
    /// The words that ripgrep looks for, one a line
    #[arg(long, default_value = "benches/words.txt")]
    words: PathBuf,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let Arguments { mut models, words, .. } = Arguments::parse();
    if models.is_empty() {
        models = whole_builds()?;
    }
    let farm = tempfile::tempdir()?;
    let bytes = populate(farm.path(), &models)?;

    let triage = |folder: &Path| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_buildwhy"));
        command.args(["triage", "--format", "json"]).arg(folder);
        command
    };
    let (mut all, mut tenth, mut peer) =
        (triage(farm.path()), triage(&farm.path().join("0")), Command::new("rg"));
    peer.args(["-c", "-F", "-f"]).args([&words, farm.path()]);
    let (runs, [ours, tenth, peer]) = common::race([&mut all, &mut tenth, &mut peer], LEAST_RUNS)?;

    println!("{LOGS} logs made from {} ({} MB), median of {runs}:", models.len(), bytes / 1_000_000);
    println!("  buildwhy {ours:.0} ms, ripgrep {peer:.0} ms, ratio {:.2}", ours / peer);
    println!("  {} logs {tenth:.0} ms, {:.2} of the time for all", LOGS / FOLDERS, tenth / ours);
    println!("  peak memory {} MB", peak_bytes(&all)? / 1_000_000);
    Ok(())
}

fn whole_builds() -> Result<Vec<PathBuf>> {
    let mut logs = Vec::new();
    for entry in walkdir::WalkDir::new("tests/cases") {
        let path = entry?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("build-") && name.ends_with(".log") {
            logs.push(path);
        }
    }
    logs.sort();
    Ok(logs)
}

/// Writes the logs, every folder with the same mixture, and returns their size.
fn populate(farm: &Path, models: &[PathBuf]) -> Result<usize> {
    let read = |path: &PathBuf| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let models = models.iter().map(read).collect::<std::result::Result<Vec<_>, _>>()?;
    let (folder, time) =
        (Regex::new(r"(?-u)\b(build|home|src|tmp|work)/")?, Regex::new(r"(?-u)\b\d\d:\d\d:\d\d\b")?);
    let mut bytes = 0;
    for index in 0..LOGS {
        let package = format!("pkg{:x}", (index as u32).wrapping_mul(0x9e37_79b9));
        let log = folder.replace_all(&models[index % models.len()], format!("${{1}}/{package}/").as_bytes());
        let clock = format!("{:02}:{:02}:{:02}", index / 3600, index / 60 % 60, index % 60);
        let log = time.replace_all(&log, clock.as_bytes());
        let place = farm.join((index * FOLDERS / LOGS).to_string());
        fs::create_dir_all(&place)?;
        fs::write(place.join(package + ".log"), &log)?;
        bytes += log.len();
    }
    Ok(bytes)
}

fn peak_bytes(command: &Command) -> Result<u64> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    let output = timed.output().map_err(|error| format!("cannot run GNU time: {error}"))?;
    Ok(String::from_utf8(output.stderr)?.trim().parse::<u64>()? * 1024)
}

//! Times `buildwhy` beside `rg -c -F -f WORDS` on one log, in turns, and prints the ratio.
//!
//! `cargo bench --bench explain -- [LOG] [--words FILE]`. Without a log it generates a long one and a short one.

mod common;

use std::error::Error;
use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;

const SAMPLE: &str = include_str!("../examples/build.log");
const GENERATED_BYTES: usize = 100_000_000;
const LEAST_RUNS: usize = 7;

#[derive(Parser)]
struct Arguments {
    logs: Vec<PathBuf>,
    /// The words that ripgrep looks for, one a line
    #[arg(long, default_value = "benches/words.txt")]
    words: PathBuf,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { mut logs, words, .. } = Arguments::parse();
    let folder = tempfile::tempdir()?;
    if logs.is_empty() {
        logs = vec![folder.path().join("generated.log"), "examples/build.log".into()];
        fs::write(&logs[0], generated()?)?;
    }
    logs.iter().try_for_each(|log| compare(log, &words))
}

/// Commands, progress and warnings in which no two units are alike, then one failure.
fn generated() -> Result<String, std::fmt::Error> {
    let mut log = String::new();
    for unit in 0_u64.. {
        let name: String = (0..7)
            .map(|place| char::from(b'a' + (unit.wrapping_mul(0x9e37_79b9) >> (4 * place) & 15) as u8))
            .collect();
        writeln!(log, "[{unit}/900000] Building C object src/CMakeFiles/shop.dir/{name}.c.o")?;
        writeln!(
            log,
            "/usr/bin/cc -Isrc -O2 -g -Wall -Werror=format-security -fPIC -o {name}.c.o -c src/{name}.c"
        )?;
        if unit % 5 == 0 {
            writeln!(
                log,
                "src/{name}.c:{}:9: warning: unused variable ‘{name}’ [-Wunused-variable]",
                unit % 997
            )?;
            writeln!(log, "  {} |     int {name} = 0;\n      |         ^~~~~~~", unit % 997)?;
        }
        if unit % 40 == 0 {
            writeln!(log, "-- Looking for {name}.h - not found")?;
        }
        if log.len() > GENERATED_BYTES {
            break;
        }
    }
    Ok(log + SAMPLE)
}

fn compare(log: &Path, words: &Path) -> Result<(), Box<dyn Error>> {
    let size = fs::metadata(log).map_err(|error| format!("{}: {error}", log.display()))?.len();
    let mut ours = Command::new(env!("CARGO_BIN_EXE_buildwhy"));
    let mut peer = Command::new("rg");
    ours.arg("explain").arg(log);
    peer.args(["-c", "-F", "-f"]).args([words, log]);

    let (runs, [ours, peer]) = common::race([&mut ours, &mut peer], LEAST_RUNS)?;
    println!("{} ({size} bytes), median of {runs}:", log.display());
    println!("  buildwhy {ours:.1} ms, ripgrep {peer:.1} ms, ratio {:.2}", ours / peer);
    Ok(())
}

//! Times `buildwhy check` beside `ldd -r` and libtree on this system's shared libraries, and lets
//! the real loader judge its errors. Given wheels, times it beside `unzip -t` instead.
//!
//! `cargo bench --bench check -- [WHEEL...]`. Needs libtree, unzip, GNU time and Python.

mod common;

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use serde_json::Value;

const BUILDWHY: &str = env!("CARGO_BIN_EXE_buildwhy");
const LEAST_RUNS: usize = 3;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    wheels: Vec<PathBuf>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let Arguments { wheels, .. } = Arguments::parse();
    if wheels.is_empty() {
        system_libraries()
    } else {
        wheels.iter().try_for_each(|wheel| compare_with_unzip(wheel))
    }
}

/// Without the search path that cargo sets.
fn command(words: &[&str], files: &[PathBuf]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).args(files).env_remove("LD_LIBRARY_PATH");
    command
}

/// What an ELF header says of class, byte order and machine.
fn machine(path: &Path) -> Option<Vec<u8>> {
    let mut head = [0; 20];
    File::open(path).ok()?.read_exact(&mut head).ok()?;
    Some([&head[..6], &head[18..]].concat())
}

fn shared_libraries(folder: &Path, own: &[u8]) -> Vec<PathBuf> {
    let within = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() && entry.file_name() != "debug" => shared_libraries(&entry.path(), own),
        Ok(kind) if kind.is_file() && entry.file_name().to_string_lossy().contains(".so") => {
            Vec::from_iter(Some(entry.path()).filter(|path| machine(path).as_deref() == Some(own)))
        }
        _ => Vec::new(),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(within).collect()
}

fn system_libraries() -> Result<()> {
    let own = machine(Path::new(BUILDWHY)).ok_or("buildwhy cannot be read")?;
    let mut libraries = shared_libraries(Path::new("/usr/lib"), &own);
    libraries.sort();
    let mut ours = command(&[BUILDWHY, "check"], &libraries);
    let mut on_one_core = command(&[BUILDWHY, "check"], &libraries);
    on_one_core.env("RAYON_NUM_THREADS", "1");
    let mut ldd = command(&["ldd", "-r"], &libraries);
    // It fails for any library that it misses; `-vv` makes it follow every library once.
    let mut libtree =
        command(&["sh", "-c", r#"libtree -vv "$@"; test $? != 127 || exit 2"#, "sh"], &libraries);

    let (runs, [ours, on_one_core, ldd, libtree]) =
        common::race([&mut ours, &mut on_one_core, &mut ldd, &mut libtree], LEAST_RUNS)?;
    println!("{} shared libraries below /usr/lib, median of {runs}:", libraries.len());
    println!(
        "  buildwhy {ours:.0} ms ({on_one_core:.0} ms on one core), ldd -r {ldd:.0} ms, libtree {libtree:.0} ms"
    );
    println!("  {:.1} times as fast as ldd -r ({:.1} on one core)", ldd / ours, ldd / on_one_core);
    println!("  {:.2} times the time of libtree, which ignores symbols", ours / libtree);

    let report: Value = serde_json::from_slice(
        &command(&[BUILDWHY, "check", "--format", "json"], &libraries).output()?.stdout,
    )?;
    let errors =
        report["findings"].as_array().into_iter().flatten().filter(|finding| finding["severity"] == "error");
    let blamed: BTreeSet<&str> = errors.filter_map(|finding| finding["location"]["file"].as_str()).collect();
    let mut unconfirmed = Vec::new();
    for library in &blamed {
        if !loader_objects(library)? {
            unconfirmed.push(library);
        }
    }
    println!(
        "  errors in {} files, of which the real loader confirms {}",
        blamed.len(),
        blamed.len() - unconfirmed.len()
    );
    if unconfirmed.is_empty() { Ok(()) } else { Err(format!("false errors in {unconfirmed:?}").into()) }
}

/// `ldd` does not call `dlopen`, so it cannot show what only that refuses.
fn loader_objects(library: &str) -> Result<bool> {
    let traced = command(&["ldd", "-r", library], &[]).output()?;
    let words = String::from_utf8_lossy(&[traced.stdout, traced.stderr].concat()).into_owned();
    let open = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_NOW)";
    Ok(words.contains("not found")
        || words.contains("undefined symbol")
        || String::from_utf8_lossy(&command(&["python3", "-c", open, library], &[]).output()?.stderr)
            .contains("OSError"))
}

fn compare_with_unzip(wheel: &Path) -> Result<()> {
    let files = [wheel.to_owned()];
    let (mut ours, mut unzip) = (command(&[BUILDWHY, "check"], &files), command(&["unzip", "-tq"], &files));
    let (runs, [ours, unzip]) = common::race([&mut ours, &mut unzip], LEAST_RUNS)?;

    let measured = command(&["/usr/bin/time", "-f", "%M", BUILDWHY, "check"], &files).output()?;
    let kibibytes: u64 = String::from_utf8(measured.stderr)?.lines().last().unwrap_or_default().parse()?;
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    let largest = (0..archive.len())
        .filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()))
        .max()
        .unwrap_or(0);
    println!("{}, median of {runs}:", wheel.display());
    println!("  buildwhy {ours:.0} ms, unzip -t {unzip:.0} ms, ratio {:.2}", ours / unzip);
    println!("  peak memory {} MB, largest file {} MB", kibibytes * 1024 / 1_000_000, largest / 1_000_000);
    Ok(())
}

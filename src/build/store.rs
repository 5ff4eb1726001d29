//! Keeps the last few runs of each working folder in the user's cache, out of the project.
//!
//! ```text
//! buildwhy/runs/<folder's name>-<hash of its path>/<start time>-<random>/{build.log, run.json, …}
//! ```

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::file;
use crate::schema::run::{Command, RECORD_FORMAT, Record};
use crate::verify::{Invocation, Run, Sightings};

const MOST_RUNS: usize = 5;
/// A folder in which nothing has run for this long loses its runs.
const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
const LONGEST_SIDE_LOG: u64 = 64 << 20;

/// The folder of one run.
pub(super) struct Slot(PathBuf);

/// The place for this working folder's runs, unless the user has no cache.
fn shelf() -> io::Result<Option<PathBuf>> {
    let here = std::env::current_dir()?;
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(here.as_os_str().as_encoded_bytes());
    let name = here.file_name().unwrap_or_default().to_string_lossy();
    let name: String =
        name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c)).take(24).collect();
    let shelf = format!("{name}-{:08x}", hasher.finish() as u32);
    Ok(dirs::cache_dir().map(|cache| cache.join("buildwhy").join("runs").join(shelf)))
}

/// Oldest first.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

impl Slot {
    /// Without a cache that can be written, the run goes to the temporary folder and is not found again.
    pub(super) fn new() -> io::Result<Self> {
        let stamp =
            humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '-', '.', 'Z'], "");
        let make = |shelf: &Path, prefix: &str| {
            let mut builder = tempfile::Builder::new();
            // A log may hold credentials.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            fs::create_dir_all(shelf)?;
            builder.prefix(prefix).rand_bytes(3).tempdir_in(shelf).map(|folder| Self(folder.keep()))
        };
        let cached = shelf()?.and_then(|shelf| make(&shelf, &format!("{stamp}-")).ok());
        cached.map_or_else(|| make(&std::env::temp_dir(), &format!("buildwhy-{stamp}-")), Ok)
    }

    /// The newest run of this folder that has ended.
    pub(super) fn last() -> io::Result<Option<Self>> {
        let runs = shelf()?.into_iter().flat_map(|shelf| entries(&shelf)).map(Self);
        Ok(runs.rev().find(|run| run.record().is_file()))
    }

    pub(super) fn log(&self) -> PathBuf {
        self.0.join("build.log")
    }

    fn record(&self) -> PathBuf {
        self.0.join("run.json")
    }

    /// Where a configure step's log can be read from now on: in place, or else in a copy.
    pub(super) fn keep(&self, number: usize, path: PathBuf, held: File) -> io::Result<PathBuf> {
        let size = held.metadata()?.len();
        if path.metadata().is_ok_and(|file| file.len() == size) {
            return Ok(path);
        }
        let copy = self.0.join(number.to_string()).join(path.file_name().unwrap_or_default());
        fs::create_dir_all(self.0.join(number.to_string()))?;
        io::copy(&mut held.take(LONGEST_SIDE_LOG), &mut File::create(&copy)?)?;
        Ok(copy)
    }

    pub(super) fn save(&self, run: &Run) -> io::Result<()> {
        let seen = &run.sightings;
        let command =
            |command: &Invocation| Command { words: command.words.clone(), folder: command.folder.clone() };
        let record = Record {
            format: RECORD_FORMAT,
            command: run.command.clone(),
            status: run.status,
            started: run.started.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as u64),
            folders: seen.folders.clone(),
            programs: seen.programs.clone(),
            commands: seen.commands.iter().map(command).collect(),
            logs: seen.logs.clone(),
            oom_kills: seen.oom_kills,
            memory_limit: seen.memory_limit,
            file_limit: seen.file_limit,
            libraries: run.libraries.clone(),
        };
        file::replace(&self.record(), &serde_json::to_vec(&record)?)
    }

    pub(super) fn load(&self) -> Result<Run, String> {
        let unreadable =
            |reason: String| format!("cannot read the last run, {}: {reason}", self.record().display());
        let text = fs::read(self.record()).map_err(|error| unreadable(error.to_string()))?;
        let record: Record = serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))?;
        if record.format != RECORD_FORMAT {
            return Err(unreadable(format!(
                "it has format {}, and this release knows {RECORD_FORMAT}",
                record.format
            )));
        }
        let Record {
            command,
            status,
            folders,
            programs,
            logs,
            oom_kills,
            memory_limit,
            file_limit,
            libraries,
            ..
        } = record;
        let commands = record
            .commands
            .into_iter()
            .filter(|one| !one.words.is_empty())
            .map(|Command { words, folder }| Invocation { words, folder })
            .collect();
        let sightings = Sightings { folders, programs, commands, logs, oom_kills, memory_limit, file_limit };
        Ok(Run {
            command,
            status,
            started: UNIX_EPOCH + Duration::from_nanos(record.started),
            sightings,
            libraries,
        })
    }
}

/// Removes this folder's older runs, and those of folders that are long out of use.
pub(super) fn prune() -> io::Result<()> {
    let is_stale = |folder: &Path| {
        folder
            .metadata()
            .and_then(|folder| folder.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_KEPT))
    };
    if let Some(shelf) = shelf()? {
        // A run without a record may still be going on.
        let ended = entries(&shelf).into_iter().filter(|run| run.join("run.json").exists() || is_stale(run));
        let others = entries(shelf.parent().unwrap_or(&shelf)).into_iter().filter(|other| is_stale(other));
        ended.rev().skip(MOST_RUNS).chain(others).try_for_each(fs::remove_dir_all)?;
    }
    Ok(())
}

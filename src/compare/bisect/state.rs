//! Keeps a search's trials on disk, written all or nothing after each, with their logs beside them.

use std::fs::{self, File, TryLockError};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Search;
use crate::file;
use crate::input;
use crate::schema::bisect::{Record, STATE_FORMAT, Stored, Versioned};
use crate::text::base_name;

pub(super) struct State {
    path: PathBuf,
    logs: PathBuf,
    stored: Stored,
    /// Held so that two searches do not write the same logs.
    _lock: File,
}

impl State {
    /// Continues an unfinished search, or widens a finished one to `--all`. Any other starts again,
    /// since its user has probably changed something.
    pub(super) fn open(search: &Search) -> Result<Self, String> {
        let path = search.state.clone().map_or_else(|| default_path(&search.command), Ok)?;
        let logs = path.with_added_extension("logs");
        let earlier =
            || read(&path).map_err(|error| format!("cannot use {} as the state: {error}", path.display()));
        // What is not a state file gets no folder of logs beside it.
        earlier()?;
        let lock =
            fs::create_dir_all(&logs).and_then(|()| File::create(logs.join("lock"))).map_err(|error| {
                format!("cannot write in {}: {error}; `--state` names another place", logs.display())
            })?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(format!("another search is using {}", path.display()));
        }

        let earlier = earlier()?;
        if !search.fresh && earlier.as_ref().is_some_and(|earlier| earlier.command != search.command) {
            return Err(format!("{} belongs to another command; `--fresh` discards it", path.display()));
        }
        let continues = |earlier: &Stored| !search.fresh && (!earlier.finished || search.all && !earlier.all);
        let (continued, discarded) = match earlier {
            Some(earlier) if continues(&earlier) => (earlier.trials, Vec::new()),
            earlier => (Vec::new(), earlier.map(|earlier| earlier.trials).unwrap_or_default()),
        };
        let stored = Stored {
            format: STATE_FORMAT,
            command: search.command.clone(),
            all: search.all,
            finished: false,
            trials: continued,
        };
        let state = Self { path, logs, stored, _lock: lock };
        state.save()?;
        for record in discarded {
            // A log that stays is only untidy.
            let _ = fs::remove_file(state.log(&record.log));
        }
        Ok(state)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.stored.trials
    }

    pub(super) fn record(&self, version: &str) -> Option<&Record> {
        self.records().iter().find(|record| record.version == version)
    }

    /// A plain file name, numbered so that versions which differ only in letter case or odd characters
    /// do not share one.
    pub(super) fn log_name(&self, version: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || ".+-".contains(c) { c } else { '_' };
        format!(
            "{:02}-{}.log",
            self.records().len() + 1,
            version.chars().take(80).map(plain).collect::<String>()
        )
    }

    pub(super) fn log(&self, name: &str) -> PathBuf {
        self.logs.join(base_name(name))
    }

    pub(super) fn add(&mut self, record: Record) -> Result<(), String> {
        self.stored.trials.push(record);
        self.save()
    }

    pub(super) fn finish(&mut self) -> Result<(), String> {
        self.stored.finished = true;
        self.save()
    }

    fn save(&self) -> Result<(), String> {
        let json = serde_json::to_string_pretty(&self.stored).expect("the state has only string keys") + "\n";
        file::replace(&self.path, json.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", self.path.display()))
    }
}

/// One for each command and folder, outside that folder, where a trial's `git clean` would remove it.
fn default_path(command: &[String]) -> Result<PathBuf, String> {
    let cache =
        dirs::cache_dir().ok_or("there is no cache folder for the state; name a file with `--state`")?;
    let mut hasher = fnv::FnvHasher::default();
    (std::env::current_dir().ok(), command).hash(&mut hasher);
    Ok(cache.join("buildwhy").join("bisect").join(format!("{:012x}.json", hasher.finish() >> 16)))
}

/// `None` for a file that is absent or empty, as `mktemp` leaves it.
fn read(path: &Path) -> io::Result<Option<Stored>> {
    let text = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => io::read_to_string(input::text(file?)?)?,
    };
    if text.is_empty() {
        return Ok(None);
    }
    let foreign = |error| {
        io::Error::other(format!("it is damaged or not from `bisect` ({error}); remove it or name another"))
    };
    let Versioned { format } = serde_json::from_str(&text).map_err(foreign)?;
    if format != STATE_FORMAT {
        return Err(io::Error::other(format!(
            "it has format {format}, and this release reads {STATE_FORMAT}"
        )));
    }
    serde_json::from_str(&text).map(Some).map_err(foreign)
}

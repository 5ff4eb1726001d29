//! What is known of a build apart from its log.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Invocation;

#[derive(Default)]
pub(crate) struct Scene {
    /// The system to examine in place of this one.
    pub(crate) root: Option<PathBuf>,
    /// The working folder is the build's.
    pub(crate) is_here: bool,
    /// `None` unless we ran the build.
    pub(crate) run: Option<Run>,
}

/// A build that we ran.
pub(crate) struct Run {
    pub(crate) command: Vec<String>,
    /// As a shell gives it.
    pub(crate) status: i32,
    /// By the clock that stamps files.
    pub(crate) started: SystemTime,
    pub(crate) sightings: Sightings,
    /// Those that earlier runs made in this folder.
    pub(crate) libraries: BTreeSet<String>,
}

/// What was seen of a build's processes. One that lived for an instant may be missing.
#[derive(Default)]
pub(crate) struct Sightings {
    /// Their working folders.
    pub(crate) folders: Vec<String>,
    /// Each as its process names itself.
    pub(crate) programs: BTreeSet<String>,
    /// The last few compiles and links.
    pub(crate) commands: Vec<Invocation>,
    /// The logs of configure steps, in order: each file, or our copy if its owner deleted it.
    pub(crate) logs: Vec<PathBuf>,
    /// The processes that the kernel killed meanwhile for lack of memory, where it counts them.
    pub(crate) oom_kills: Option<u64>,
    /// The lowest `ulimit -v` or `-d` among them, in bytes.
    pub(crate) memory_limit: Option<u64>,
    /// The lowest `ulimit -f`, in bytes.
    pub(crate) file_limit: Option<u64>,
}

impl Scene {
    pub(super) fn sightings(&self) -> Option<&Sightings> {
        self.run.as_ref().map(|run| &run.sightings)
    }
}

//! Watches a build's processes through `/proc`. Elsewhere than on Linux, nothing is seen.
//!
//! A configure step's log is opened through the process that writes it and held, so it can be read
//! even after pip, uv or npm has deleted it. Nothing of theirs is changed or kept alive.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::PathBuf;

use crate::text::{base_name, contains_any, decode};
use crate::verify::{Invocation, Sightings, is_compiler, is_side_log};

const MOST_FOLDERS: usize = 500;
const MOST_PROGRAMS: usize = 500;
const MOST_COMMANDS: usize = 64;
const MOST_LOGS: usize = 8;
/// These start nothing that matters, and are most of a build's processes.
const LEAVES: &[&str] =
    &["cc1", "cc1plus", "f951", "as", "collect2", "lto1", "sed", "grep", "cat", "rm", "sleep"];

struct Process {
    /// How often it has been looked at. One that was only just forked still looks like its parent.
    looks: u32,
    is_leaf: bool,
    /// It is a configure step, whose log has not been caught yet.
    awaits_log: bool,
    has_threads: bool,
}

pub(super) struct Watch {
    processes: HashMap<u32, Process>,
    sightings: Sightings,
    folders: BTreeSet<String>,
    /// Each log with the path under which it was written.
    logs: Vec<(PathBuf, File)>,
    kills_before: Option<u64>,
}

/// The processes that the kernel has killed for lack of memory: in our control group, or else anywhere.
fn oom_kills() -> Option<u64> {
    let count =
        |file: String| pattern!(r"^oom_kill (\d+)").extract(&fs::read_to_string(file).ok()?)?.parse().ok();
    count("/proc/vmstat".into()).or_else(|| count("/sys/fs/cgroup/memory.events".into()))
}

impl Watch {
    pub(super) fn new() -> Self {
        let (processes, sightings, folders, logs) = Default::default();
        Self { processes, sightings, folders, logs, kills_before: oom_kills() }
    }

    pub(super) fn look(&mut self, top: u32) {
        let mut known = std::mem::take(&mut self.processes);
        let mut pending = vec![top];
        while let Some(id) = pending.pop() {
            let mut process = known.remove(&id).unwrap_or(Process {
                looks: 0,
                is_leaf: false,
                awaits_log: false,
                has_threads: false,
            });
            // A shell may become another program at any time, so it is asked again ever more rarely.
            if !process.is_leaf && (process.looks + 1).is_power_of_two() {
                self.identify(id, &mut process);
            }
            process.looks += 1;
            if process.awaits_log {
                process.awaits_log = !self.catch_log(id);
            }
            if !process.is_leaf {
                pending.extend(children(id, process.has_threads));
            }
            self.processes.insert(id, process);
        }
    }

    fn identify(&mut self, id: u32, process: &mut Process) {
        let line = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        let words: Vec<String> = decode(&line).split_terminator('\0').map(str::to_owned).collect();
        let Some(program) = words.first() else { return };
        let (name, seen) = (base_name(program), &mut self.sightings);
        process.is_leaf = LEAVES.contains(&name) || is_compiler(program);
        if LEAVES.contains(&name) {
            return;
        }
        let folder = fs::read_link(format!("/proc/{id}/cwd"))
            .ok()
            .and_then(|folder| folder.into_os_string().into_string().ok());
        if let Some(folder) = folder
            .clone()
            .filter(|folder| self.folders.len() < MOST_FOLDERS && self.folders.insert(folder.clone()))
        {
            seen.folders.push(folder);
        }
        let is_new = seen.programs.len() < MOST_PROGRAMS && seen.programs.insert(program.clone());
        if is_new {
            let limits = fs::read_to_string(format!("/proc/{id}/limits")).unwrap_or_default();
            let least = |all: Vec<&str>, old: Option<u64>| {
                all.iter().filter_map(|limit| limit.parse().ok()).chain(old).min()
            };
            seen.memory_limit = least(
                pattern!(r"^Max (?:address space|data size) +(\d+)").extract_all(&limits).collect(),
                seen.memory_limit,
            );
            seen.file_limit =
                least(pattern!(r"^Max file size +(\d+)").extract_all(&limits).collect(), seen.file_limit);
        }
        if process.is_leaf {
            let surplus = (seen.commands.len() + 1).saturating_sub(MOST_COMMANDS);
            seen.commands.drain(..surplus);
            seen.commands.push(Invocation { words, folder });
            return;
        }
        process.has_threads = !["make", "gmake", "sh", "bash", "dash", "ninja"].contains(&name);
        let builds =
            words.iter().any(|word| ["--build", "-E", "compile", "install"].contains(&word.as_str()));
        process.awaits_log = !builds
            && words
                .iter()
                .take(3)
                .any(|word| contains_any(base_name(word), &["configure", "cmake", "meson", "extconf"]));
    }

    /// Whether the process has a log open, which is then held.
    fn catch_log(&mut self, id: u32) -> bool {
        let descriptors =
            fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_log = |target: &PathBuf| target.to_str().is_some_and(is_side_log);
        let Some((descriptor, target)) = descriptors
            .filter_map(|descriptor| {
                Some((descriptor.clone(), fs::read_link(descriptor).ok().filter(is_log)?))
            })
            .next()
        else {
            return false;
        };
        let Some(file) = Some(descriptor).filter(|own| own.is_file()).and_then(|own| File::open(own).ok())
        else {
            return false;
        };
        self.logs.retain(|(known, _)| *known != target);
        self.logs.drain(..(self.logs.len() + 1).saturating_sub(MOST_LOGS));
        self.logs.push((target, file));
        true
    }

    /// What was seen, and the logs that are held.
    pub(super) fn finish(mut self) -> (Sightings, Vec<(PathBuf, File)>) {
        self.sightings.oom_kills =
            oom_kills().zip(self.kills_before).map(|(now, before)| now.saturating_sub(before));
        (self.sightings, self.logs)
    }
}

/// Linux lists a child under the thread that started it.
fn children(id: u32, has_threads: bool) -> Vec<u32> {
    let threads: Vec<PathBuf> = match has_threads {
        true => fs::read_dir(format!("/proc/{id}/task"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect(),
        false => vec![format!("/proc/{id}/task/{id}").into()],
    };
    let lists = threads.iter().filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    lists
        .flat_map(|list| list.split_whitespace().filter_map(|child| child.parse().ok()).collect::<Vec<_>>())
        .collect()
}

//! Memory, processors and disk space. The first two are read from Linux's `/proc` and control groups,
//! so elsewhere they are unknown.

use std::path::Path;

use super::{Machine, path};

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    pub(crate) total: u64,
    /// What new processes can have without swapping, within `limit`.
    pub(crate) available: u64,
    /// The tightest limit of this process's control groups, if that is below `total`.
    pub(crate) limit: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Disk {
    /// In bytes.
    pub(crate) free: u64,
    pub(crate) is_out_of_inodes: bool,
    pub(crate) is_noexec: bool,
}

pub(crate) fn memory(machine: &Machine) -> Option<Memory> {
    let info = machine.read_text("/proc/meminfo")?;
    let field = |name: &str| {
        let line = info.lines().find_map(|line| line.strip_prefix(name))?;
        line.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
    };
    let total = field("MemTotal:")?;
    let limit = group_limit(machine).filter(|limit| *limit < total);
    let available = field("MemAvailable:").unwrap_or(total).min(limit.unwrap_or(total));
    Some(Memory { total, available, limit })
}

/// How many processors the system has, whatever share of them this process may use.
pub(crate) fn processors(machine: &Machine) -> Option<usize> {
    Some(machine.read_text("/proc/cpuinfo")?.lines().filter(|line| line.starts_with("processor")).count())
}

/// How many tasks compete for each processor, over the last minute or just now.
pub(crate) fn load(machine: &Machine) -> Option<u32> {
    let text = machine.read_text("/proc/loadavg")?;
    let tasks = pattern!(r"^(\d+)\.|(\d+)/")
        .extract_all(&text)
        .filter_map(|count| count.parse::<u32>().ok())
        .max()?;
    tasks.checked_div(processors(machine)?.try_into().ok()?)
}

/// Starts no more threads than a cap on address space (`ulimit -v`) has room for. glibc reserves
/// 64 MB for each one's heap, and the rest is for the files that they map.
pub(crate) fn fit_threads() {
    #[cfg(target_os = "linux")]
    if let Some(cap) = rustix::process::getrlimit(rustix::process::Resource::As).current
        && let room = (cap >> 28).max(1) as usize
        && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > room)
    {
        // Should these few not start, the first parallel work says so.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(room).build_global();
    }
}

/// A container sees its own group at the top of the mount, whatever `/proc` calls it.
fn group_limit(machine: &Machine) -> Option<u64> {
    let groups = machine.read_text("/proc/self/cgroup").unwrap_or_default();
    let hierarchies = [
        ("0::", "/sys/fs/cgroup", "memory.max"),
        (":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
    ];
    let mut limits = Vec::new();
    for (mark, mount, file) in hierarchies {
        let own = groups.lines().find_map(|line| Some(line.split_once(mark)?.1)).unwrap_or_default();
        let folders = path::ancestors(own).chain([own, ""]);
        let texts = folders.filter_map(|folder| machine.read_text(&format!("{mount}{folder}/{file}")));
        limits.extend(texts.filter_map(|text| text.trim().parse::<u64>().ok()));
    }
    limits.into_iter().min()
}

/// The file system that holds a folder of the host.
#[cfg(unix)]
pub(crate) fn disk(folder: &Path) -> Option<Disk> {
    let status = rustix::fs::statvfs(folder).ok().filter(|status| status.f_blocks > 0)?;
    #[cfg(target_os = "linux")]
    let is_noexec = status.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    #[cfg(not(target_os = "linux"))]
    let is_noexec = false;
    Some(Disk {
        free: status.f_bavail.saturating_mul(status.f_frsize),
        is_out_of_inodes: status.f_files > 0 && status.f_favail == 0,
        is_noexec,
    })
}

#[cfg(not(unix))]
pub(crate) fn disk(_folder: &Path) -> Option<Disk> {
    None
}

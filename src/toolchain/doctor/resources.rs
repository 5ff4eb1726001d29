//! Memory for each parallel job, disk space, and a temporary folder that programs can run from.

use std::path::Path;

use super::advice::{self, error_if, finding, placed};
use super::{Patient, Sheet};
use crate::finding::{Cause, Finding, FixKind};
use crate::machine::resources::{self, Disk};
use crate::text::size;
use crate::toolchain::Site;
use crate::toolchain::probe::try_writing;

const GIB: u64 = 1 << 30;
/// Less than this stops nearly any build.
const NO_ROOM: u64 = 16 << 20;
const JOB_VARIABLES: &[&str] = &["MAKEFLAGS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS", "CARGO_BUILD_JOBS"];

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    memory(site, sheet);
    if !site.machine.is_host() {
        let mounts = site.machine.read_text("/proc/mounts").or_else(|| site.machine.read_text("/etc/fstab"));
        if mounts.is_some_and(|mounts| pattern!(r"^[^#\s]+\s+/tmp\s+\S+\s+\S*\bnoexec").is_match(&mounts))
            && site.var("TMPDIR").is_none()
        {
            sheet.fact("temporary folder", "/tmp");
            sheet.report([noexec("/tmp")]);
        }
        return;
    }
    if let Some(disk) = resources::disk(Path::new(".")) {
        sheet.fact("disk", format!("{} free in the working folder", size(disk.free)));
        sheet.report(shortage(&site.spell(&site.here), disk));
    }
    let place = site.build_temporary();
    let (folder, disk) = (place.display().to_string(), resources::disk(&place));
    sheet.fact(
        "temporary folder",
        disk.map_or(folder.clone(), |disk| format!("{} free in {folder}", size(disk.free))),
    );
    let short = disk.and_then(|disk| shortage(&folder, disk)).map(elsewhere);
    sheet.report(short.or_else(|| unwritable(site, &folder, &try_writing(&place).err()?)));
    sheet.report(disk.filter(|disk| disk.is_noexec).map(|_| noexec(&folder)));
}

fn memory(site: &Site, sheet: &mut Sheet) {
    let Some(memory) = resources::memory(&site.machine) else { return };
    let asked = JOB_VARIABLES.iter().filter_map(|variable| {
        let jobs = pattern!(r"(?:^|-j *|--jobs[= ])(\d+)\b").extract(site.var(variable)?)?;
        Some((jobs.parse::<u64>().ok()?, *variable))
    });
    let asked = asked.max();
    let processors = match site.machine.is_host() {
        true => std::thread::available_parallelism().map_or(1, usize::from),
        false => resources::processors(&site.machine).unwrap_or(1),
    };
    let is_unlimited =
        site.var("MAKEFLAGS").is_some_and(|flags| pattern!(r"(?:^| )-j *(?:$|-)").is_match(flags));
    let jobs = asked.map_or(processors as u64, |(jobs, _)| jobs).max(1);
    let (available, each) = (size(memory.available), memory.available / jobs);
    sheet
        .fact(
            "memory",
            format!(
                "{available} available of {}; {} for each of {jobs} jobs",
                size(memory.total),
                size(each)
            ),
        )
        .with("limit", memory.limit.map(|limit| format!("the control group allows {}", size(limit))));

    // Nobody has asked for a job on every processor, so that must be far off to be worth a word.
    if is_unlimited || each < if asked.is_some() { GIB } else { GIB / 2 } {
        let fitting = (memory.available / (2 * GIB)).clamp(1, processors.max(1) as u64);
        let variable = asked.filter(|_| !is_unlimited).map_or("MAKEFLAGS", |(_, variable)| variable);
        let value = if variable == "MAKEFLAGS" { format!("-j{fitting}") } else { fitting.to_string() };
        let summary = match is_unlimited {
            true => "`-j` without a number starts every job at once".into(),
            false => format!("{jobs} parallel jobs would have only {} of memory each", size(each)),
        };
        let finding = finding(Cause::OutOfMemory, "memory-per-job", variable, summary)
            .because(format!("{available} is available. One large C++ or CUDA file can take 2 GiB, and the kernel kills a compiler that finds none."))
            .fix(FixKind::Environment, format!("build with {fitting} at a time"), advice::set(site, variable, &value))
            .fix(FixKind::Other, "or give the machine or container more memory or swap", None);
        sheet.report([finding.warning()]);
    }
}

fn shortage(folder: &str, disk: Disk) -> Option<Finding> {
    let summary = match disk.is_out_of_inodes {
        true => format!("`{folder}` has no inodes left"),
        false => format!("`{folder}` has only {} free", size(disk.free)),
    };
    let finding = finding(Cause::DiskFull, "little-disk-space", folder, summary).fix(
        FixKind::Other,
        "make room there",
        None,
    );
    (disk.free < GIB || disk.is_out_of_inodes)
        .then(|| error_if(disk.free < NO_ROOM || disk.is_out_of_inodes, finding))
}

fn elsewhere(finding: Finding) -> Finding {
    let command = "mkdir -p ~/tmp && export TMPDIR=~/tmp".to_owned();
    finding.fix(FixKind::Environment, "use another temporary folder", Some(command))
}

fn unwritable(site: &Site, folder: &str, error: &std::io::Error) -> Option<Finding> {
    let (cause, fault) = match error.kind() {
        std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
            (Cause::WrongPath, "is not there")
        }
        _ => (Cause::Permission, "cannot be written"),
    };
    let finding = finding(
        cause,
        "temporary-folder-unusable",
        folder,
        format!("the temporary folder `{folder}` {fault}"),
    )
    .because("GCC falls back to `/tmp`, but Clang, nvcc and many build scripts fail.");
    Some(placed(elsewhere(finding), if site.var("TMPDIR").is_some() { "TMPDIR" } else { folder }))
}

fn noexec(folder: &str) -> Finding {
    let finding = finding(
        Cause::LoadRefused,
        "temporary-folder-noexec",
        folder,
        format!("the temporary folder `{folder}` is mounted `noexec`"),
    )
    .because("pip, `cargo install` and others build there, and cannot run or load what they have built.");
    elsewhere(finding).warning()
}

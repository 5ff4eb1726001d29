//! Memory, disk space and permissions, from limits, counters and modes.

use super::case::Case;
use super::retry::Retry;
use super::sort::Sort;
use crate::finding::{Cause, Certainty, Finding, FixKind};
use crate::machine::{path, resources};
use crate::text::{contains_any, shell_word, size};

/// A compiler deletes its partial output, so a disk that filled up has a little room again.
const LITTLE_ROOM: u64 = 64 << 20;
/// An address space above this limits no build.
const AMPLE_LIMIT: u64 = 32 << 30;

/// A limit in bytes that the command sets with `ulimit`, which counts in units of `unit`.
fn set_by_command(case: &Case, options: &[&str], unit: u64) -> Option<(u64, String)> {
    let words = case.site.steps.words();
    let found =
        words.windows(3).find(|words| words[0] == "ulimit" && options.contains(&words[1].as_str()))?;
    Some((found[2].parse::<u64>().ok()?.saturating_mul(unit), found.join(" ")))
}

fn under_limit(
    case: &Case,
    cause: Cause,
    what: &str,
    option: &str,
    limit: u64,
    setting: Option<String>,
) -> Finding {
    let site = case.site;
    let lifted = format!("ulimit {option} unlimited");
    let retry = setting
        .and_then(|setting| Retry::new(site).replace(&setting, "true"))
        .unwrap_or_else(|| Retry::new(site).after(lifted));
    case.proved(cause, format!("the build runs under a limit of {} on {what}", size(limit)))
        .notes([format!("that is `ulimit {option}` of its processes")])
        .fix(
            FixKind::Environment,
            "lift the limit; a hard one needs a new shell, or the job's settings",
            retry.text(),
        )
}

pub(super) fn check_memory(case: &Case) -> Option<Finding> {
    let site = case.site;
    let seen = site.scene.sightings().filter(|_| case.is(Sort::MemoryRanOut))?;
    let was_killed = contains_any(&case.finding.location.text, &["Killed", "signal 9", "SIGKILL", "137"]);
    if let Some(kills @ 1..) = seen.oom_kills {
        let memory = resources::memory(&site.machine);
        let room = memory.map(|memory| match memory.limit {
            Some(limit) => format!("this job's control group may use {}", size(limit)),
            None => format!("this machine has {}", size(memory.total)),
        });
        let mut finding = case.confirmed(
            [format!("the kernel killed {kills} process(es) for lack of memory during the build")]
                .into_iter()
                .chain(room),
        );
        let one_job = ["MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CARGO_BUILD_JOBS"]
            .iter()
            .fold(Retry::new(site), |retry, name| retry.set(name, "1"));
        let by_option = Retry::new(site)
            .arguments(|program| ["make", "gmake", "ninja"].contains(&program), &["-j1".into()]);
        finding.fixes.retain(|fix| fix.kind != FixKind::Flag);
        return Some(finding.first_fix(
            FixKind::Flag,
            "build with one job at a time",
            by_option.unwrap_or(one_job).text(),
        ));
    }
    if was_killed {
        let note = "the kernel counts no kill for lack of memory during the build, so something else ended the process: a time limit, a supervisor or a user";
        return seen.oom_kills.map(|_| Finding { certainty: Certainty::Possible, ..case.open(note.into()) });
    }
    let typed = set_by_command(case, &["-v", "-d"], 1024);
    let limit =
        typed.as_ref().map(|(limit, _)| *limit).or(seen.memory_limit).filter(|limit| *limit < AMPLE_LIMIT)?;
    Some(under_limit(
        case,
        Cause::OutOfMemory,
        "each process's memory",
        "-v",
        limit,
        typed.map(|(_, words)| words),
    ))
}

pub(super) fn check_disk(case: &Case) -> Option<Finding> {
    let site = case.site;
    if case.is(Sort::FileSizeLimit) {
        let typed = set_by_command(case, &["-f"], 512);
        let limit = site.scene.sightings()?.file_limit.or(typed.as_ref().map(|(limit, _)| *limit))?;
        return Some(under_limit(
            case,
            Cause::DiskFull,
            "the size of a file",
            "-f",
            limit,
            typed.map(|(_, words)| words),
        ));
    }
    let temporary = site.locate(site.var("TMPDIR").unwrap_or("/tmp"));
    let passage = case.passage(1, 1);
    let named = pattern!(r"(/[\w./+-]+)")
        .extract_all(&passage)
        .filter_map(|file| path::ancestors(file).find(|folder| site.is_folder(folder)));
    let disk =
        |folder: &str| resources::disk(&site.machine.host_path(folder)).filter(|_| site.machine.is_host());
    let mut folders = named
        .filter(|folder| !folder.starts_with("/usr/bin"))
        .chain(site.worked_in.iter().map(String::as_str))
        .chain([temporary.as_str()]);
    let Some((folder, full)) = folders.find_map(|folder| {
        Some((folder, disk(folder).filter(|disk| disk.free < LITTLE_ROOM || disk.is_out_of_inodes)?))
    }) else {
        return Some(case.open(
            "the build's disks have room now, but what filled them may have been deleted since".into(),
        ));
    };
    let state =
        if full.is_out_of_inodes { "no inode left".into() } else { format!("only {} free", size(full.free)) };
    let mut finding =
        case.proved(Cause::DiskFull, format!("the disk that holds `{}` has {state}", site.spell(folder)));
    let roomy = ["/var/tmp", "/tmp"]
        .into_iter()
        .chain(site.var("HOME"))
        .find(|other| disk(other).is_some_and(|disk| disk.free > 16 * LITTLE_ROOM));
    if let Some(roomy) = roomy.filter(|_| {
        path::within(folder, &temporary).is_some() && site.worked_in.iter().all(|own| own != folder)
    }) {
        finding = finding.fix(
            FixKind::Environment,
            format!("keep temporary files in `{roomy}`, which has room"),
            Retry::new(site).set("TMPDIR", roomy).text(),
        );
    }
    Some(finding.fix(
        FixKind::Other,
        "free some space there, or build on another disk",
        Some(format!("du -xh -d 1 {}", shell_word(&site.spell(folder)))),
    ))
}

pub(super) fn check_permission(case: &Case) -> Option<Finding> {
    let site = case.site;
    let file = site.seek(case.subject()?).filter(|file| site.is_file(file) && !site.is_program(file))?;
    let (head, shown) = (site.machine.read(&file).ok()?, site.show(&file));
    let retry = Retry::new(site).after(format!("chmod +x {}", shell_word(&shown)));
    let finding =
        case.proved(Cause::Permission, format!("`{shown}` is a program without the execute permission"));
    (head.starts_with(b"#!") || head.starts_with(b"\x7fELF"))
        .then(|| finding.fix(FixKind::Edit, "make it executable", retry.text()))
}

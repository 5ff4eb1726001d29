//! The logs of one build count once.

use crate::common::lab::Lab;
use crate::{SOUND, lacking, outline, triage, unreadable, zip};

const SET_UP: &str = "2025-03-01T10:11:12.1234567Z Current runner version: '2.322.0'\n";
const EXIT: &str = "2025-03-01T10:11:14.1234567Z ##[error]Process completed with exit code 2.\n";

fn step(name: &str, output: &str) -> String {
    let lines = format!("##[group]Run {name}\n{name}\n##[endgroup]\n{output}");
    lines.lines().map(|line| format!("2025-03-01T10:11:13.1234567Z {line}\n")).collect()
}

/// Two builds in mock: one fails to compile, and the other to install what it needs.
pub(crate) fn mock_results(lab: &Lab) {
    lab.write("farm/a/build.log", lacking("zlib.h"));
    lab.write("farm/a/root.log", "DEBUG util.py:459:  error: unpacking of archive failed\n");
    lab.write("farm/a/builder-live.log", lacking("zlib.h"));
    lab.write("farm/a/state.log", "Start: build phase\n");
    lab.write("farm/a/a-1.0-1.src.rpm", b"\xed\xab\xee\xdb");
    lab.write("farm/b/build.log", "Wrote: /builddir/build/SRPMS/b-1.0-1.src.rpm\n");
    lab.write("farm/b/root.log", "DEBUG util.py:459:  No matching package to install: 'shop-devel'\nDEBUG util.py:459:  Error: Some packages could not be found.\n");
    lab.sh("gzip farm/b/*");
}

#[test]
fn a_mock_result_folder_is_one_build() {
    let lab = Lab::new();
    mock_results(&lab);
    let report = triage(&lab, "farm");
    assert_eq!(outline(&report["groups"]), ["zlib.h: farm/a/build.log", "shop-devel: farm/b/root.log.gz"]);
    assert_eq!([&report["totals"]["logs"], &report["totals"]["builds"]], [6, 2]);
    assert!(unreadable(&report).is_empty());
}

#[test]
fn a_job_and_its_steps_are_one_build() {
    let lab = Lab::new();
    let survived = step("./probe || true", &lacking("optional.h"));
    let failed = step("make", &lacking("zlib.h")) + EXIT;
    zip(
        &lab,
        "run.zip",
        &[
            ("0_build (linux).txt", &[SET_UP, &survived, &failed].concat()),
            ("build (linux)/1_Set up job.txt", SET_UP),
            ("build (linux)/2_Probe.txt", &survived),
            ("build (linux)/3_Make.txt", &failed),
            ("1_build (mac).txt", &[SET_UP, &failed].concat()),
            ("build (mac)/system.txt", "Waiting for a runner to pick up this job...\n"),
            ("2_docs.txt", &[SET_UP, &survived, &step("true", "")].concat()),
            ("docs/2_Probe.txt", &survived),
            ("steps only/2_Probe.txt", &survived),
            ("steps only/10_Make.txt", &failed),
        ],
    );
    let report = triage(&lab, "run.zip");
    assert_eq!(
        outline(&report["groups"]),
        ["zlib.h: run.zip/0_build (linux).txt run.zip/1_build (mac).txt run.zip/steps only/10_Make.txt"]
    );
    assert_eq!(report["totals"]["builds"], 4);
}

#[test]
fn other_logs_of_one_folder_are_builds_of_their_own_unless_asked() {
    let lab = Lab::new();
    for name in ["logs/1_first.txt", "logs/2_second.txt", "logs/build.log", "logs/other.log"] {
        lab.write(name, lacking("zlib.h"));
    }
    lab.write("logs/deeper/a.log", SOUND);
    assert_eq!(triage(&lab, "logs")["groups"][0]["count"], 4);
    let totals = &triage(&lab, "logs --by-folder")["totals"];
    assert_eq!([&totals["builds"], &totals["failed"]], [2, 1]);
}

#[test]
fn a_log_that_is_reached_twice_counts_once() {
    let lab = Lab::new();
    lab.write("logs/shop_1.0_amd64-2025-03-01.build", lacking("zlib.h"));
    lab.sh("ln -s shop_1.0_amd64-2025-03-01.build logs/shop.build");
    let report = triage(&lab, "logs logs/../logs logs/shop.build");
    assert_eq!(report["totals"]["logs"], 1);
}

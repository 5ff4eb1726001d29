//! Nothing is lost, whatever happens while `fix` writes.

use crate::lab::{CALLS_LEAF, Lab};
use crate::{cure, fix, snapshot, stranded};

#[test]
fn the_mode_and_other_links_are_kept_and_so_is_every_backup() {
    let lab = stranded();
    lab.sh("chmod 550 app; ln app cached; ln -s app link; echo older > app.buildwhy-backup");
    let (original, owner) = (lab.read("app"), lab.sh("chown 12:34 app || true; stat -c '%a %u %g' app"));
    let fixed = cure(&lab, "link", &["app set-run-path"]);
    assert_eq!(fixed.report["plan"][0]["backup"], "app.buildwhy-backup-2");
    assert_eq!([lab.read("cached"), lab.read("app.buildwhy-backup-2")], [original.clone(), original]);
    assert_eq!(lab.sh("test -L link; ./link; stat -c '%a %u %g' app"), owner);
    assert_eq!(lab.read("app.buildwhy-backup"), b"older\n");
}

#[test]
fn extended_attributes_are_kept() {
    let lab = stranded();
    let is_supported =
        rustix::fs::setxattr(lab.path("app"), "user.origin", b"here", rustix::fs::XattrFlags::empty());
    cure(&lab, "app", &["app set-run-path"]);
    let mut value = [0; 4];
    assert_eq!(
        rustix::fs::getxattr(lab.path("app"), "user.origin", &mut value).ok(),
        is_supported.ok().map(|()| 4)
    );
}

#[test]
fn a_set_id_program_stays_one_and_gets_no_token() {
    let lab = stranded();
    lab.sh("chmod 4755 app");
    cure(&lab, "app", &["app set-run-path"]);
    assert!(!lab.sh("test -u app; ./app; readelf -d app").contains("$ORIGIN"));
}

#[test]
fn a_backup_is_neither_judged_with_its_folder_nor_repaired() {
    let lab = stranded();
    cure(&lab, ".", &["app set-run-path"]);
    lab.check(".").assert_sound();
    crate::refuse(&lab, "app*", "is a backup");
}

#[test]
fn with_no_room_for_one_file_none_is_changed() {
    let lab = stranded();
    lab.program("large", &format!("char data[1 << 20] = {{1}}; {CALLS_LEAF}"), "-Llib -lleaf");
    let before = snapshot(&lab);
    let output = lab.attempt("ulimit -f 1000; exec $BUILDWHY fix --apply app large");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("large, and nothing was changed: File too large"), "{output:?}");
    assert_eq!((output.status.code(), snapshot(&lab)), (Some(2), before));
}

/// Runs `fix --apply` once for each call of each kind that can change a file, with `fault` at that
/// call, and hands on the lab and whether the program ended by itself.
fn at_every_step(fault: &str, judge: impl Fn(&Lab, Option<i32>)) {
    let lab = stranded();
    lab.sh("cp app original; cp app repaired; $BUILDWHY fix --apply repaired; rm *backup");
    let mut steps = 0;
    for call in ["write", "copy_file_range", "fchown", "fchmod", "fsync", "/rename"] {
        for number in 1.. {
            lab.sh("rm -f .buildwhy-* *backup; cp original app");
            let strace = format!("strace -o trace -e trace={call} -e inject={call}:{fault}:when={number}");
            let output = lab.attempt(&format!("exec {strace} $BUILDWHY fix --apply app"));
            if !lab.attempt("grep -qE 'INJECTED|killed by' trace").status.success() {
                break;
            }
            let backup = lab.attempt("cmp app.buildwhy-backup original").status.success();
            assert!(
                lab.read("app") == lab.read("original") || lab.read("app") == lab.read("repaired") && backup
            );
            judge(&lab, output.status.code());
            steps += 1;
        }
    }
    assert!(steps >= 10, "only {steps} steps");
}

#[test]
#[ignore = "needs strace"]
fn killed_at_any_step_it_leaves_the_original_or_the_repair_and_can_be_run_again() {
    at_every_step("signal=KILL", |lab, _| fix(lab, "--apply app").assert_sound());
}

#[test]
#[ignore = "needs strace"]
fn out_of_disk_or_interrupted_at_any_step_it_leaves_no_litter() {
    for (fault, status) in [("error=ENOSPC", Some(2)), ("signal=INT", None)] {
        at_every_step(fault, |lab, code| {
            assert_eq!((code, lab.sh("find . -name '.buildwhy-*'")), (status, String::new()))
        });
    }
}

#[test]
fn what_is_no_binary_is_named_and_the_rest_is_still_repaired() {
    let lab = stranded();
    lab.write("notes.txt", "text");
    let fixed = fix(&lab, "--apply notes.txt app absent");
    assert_eq!((fixed.status, fixed.stderr.lines().count()), (2, 2));
    lab.sh("./app");
}

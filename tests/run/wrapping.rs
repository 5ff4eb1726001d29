//! The command behaves as it does without us.

use std::process::Output;

use crate::common::lab::Lab;
use crate::common::text;
use crate::{Runs, checked};

fn streams(output: &Output) -> (i32, String, String) {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}

#[test]
fn input_and_both_streams_pass_unchanged_and_a_sound_build_adds_nothing() {
    let output = Lab::new().script(r#"printf 'a\r\nb' | "$BUILDWHY" run -- sh -c 'cat; echo note >&2'"#);
    assert_eq!(streams(&output), (0, "a\r\nb".into(), "note\n".into()));
}

#[test]
fn the_status_passes_and_the_report_names_the_whole_log() {
    let lab = Lab::new();
    let ran = lab.run("sh -c 'seq 100000; echo last >&2; exit 42'");
    assert_eq!((ran.status, &ran.report["run"]["status"]), (42, &42.into()));
    let log = std::fs::read_to_string(text(&ran.report["run"]["log"])).unwrap();
    assert_eq!((log.lines().count(), log.lines().last()), (100_001, Some("last")));
    assert_eq!(ran.outline(), ["error unknown sh"]);
}

#[test]
fn a_command_that_cannot_start_has_the_shells_status() {
    let lab = Lab::new();
    assert_eq!(lab.run("no-such-program").status, 127);
    lab.write("project/build.sh", "#!/bin/sh\n");
    let ran = lab.run("./build.sh");
    assert_eq!(ran.status, 126);
    lab.follow(&ran);
}

#[test]
fn a_signal_that_ends_the_command_gives_128_more() {
    assert_eq!(Lab::new().run("sh -c 'kill -9 $$'").status, 137);
}

#[test]
fn a_signal_to_us_reaches_the_command() {
    let script = r#"mkfifo out; "$BUILDWHY" run -- sh -c 'trap "echo ended > seen; exit 3" TERM; echo ready; while :; do sleep 0.1; done' > out &
        read ready < out; kill -TERM $!; wait $! || echo $?; cat seen"#;
    assert_eq!(streams(&Lab::new().script(script)).1, "3\nended\n");
}

#[test]
fn a_reader_that_leaves_ends_the_command() {
    assert_eq!(streams(&Lab::new().script(r#""$BUILDWHY" run -- yes | head -1"#)).1, "y\n");
}

#[test]
fn a_daemon_neither_holds_us_nor_dies_of_our_end() {
    let daemon = "(read go < gate; echo late; echo alive > answer) & echo built";
    let output = Lab::new().script(&format!(
        r#"mkfifo gate answer; "$BUILDWHY" run -- sh -c '{daemon}' | cat; echo > gate; cat answer"#
    ));
    assert_eq!(streams(&output).1, "built\nalive\n");
}

#[test]
fn quiet_prints_only_the_report_and_on_standard_error() {
    let lab = crate::project(&[("a.c", "#include <absent-zq.h>\n")]);
    let (status, stdout, stderr) =
        streams(&lab.script(r#""$BUILDWHY" run --quiet -- sh -c 'echo chatter; cc -c a.c'"#));
    assert_eq!((status, stdout.as_str()), (1, ""));
    assert!(stderr.starts_with("error[missing-header]") && !stderr.contains("chatter"), "{stderr}");
    assert!(stderr.contains("/build.log\n"), "{stderr}");
}

#[test]
fn a_report_with_nowhere_to_go_stops_the_build_from_starting() {
    let lab = Lab::new();
    let output = lab.script(r#""$BUILDWHY" run --output absent/report -- touch built"#);
    assert_eq!((output.status.code(), lab.path("project/built").exists()), (Some(2), false));
}

#[test]
fn with_no_log_the_last_run_of_this_folder_is_explained() {
    let lab = crate::project(&[("a.c", "#include <absent-zq.h>\n")]);
    let first = lab.run("cc -c a.c");
    let again = checked(lab.script(r#"exec "$BUILDWHY" --format json"#));
    assert_eq!((again.status, &again.report), (1, &first.report));
    assert_eq!(lab.script(r#"mkdir other; cd other; exec "$BUILDWHY""#).status.code(), Some(2));
}

#[test]
fn a_stored_run_of_format_1_opens_and_a_later_format_is_named() {
    let lab = crate::project(&[("a.c", "#include <absent-zq.h>\n")]);
    let log = lab.run("cc -c a.c").report["run"]["log"].clone();
    let record = std::path::Path::new(text(&log)).with_file_name("run.json");
    std::fs::write(&record, include_str!("run-1.json")).unwrap();
    assert_eq!(checked(lab.script(r#"exec "$BUILDWHY" --format json"#)).report["run"]["command"][0], "make");
    std::fs::write(&record, r#"{"format": 2}"#).unwrap();
    assert!(streams(&lab.script(r#"exec "$BUILDWHY""#)).2.contains("format 2"));
}

#[test]
fn only_the_last_few_runs_are_kept() {
    let output = Lab::new().script(
        r#"for i in 1 2 3 4 5 6 7; do "$BUILDWHY" run -- true; done; ls ../.cache/buildwhy/runs/* | wc -l"#,
    );
    assert_eq!(streams(&output).1, "5\n");
}

#[test]
fn output_that_is_no_text_passes_and_changes_no_status() {
    let lab = Lab::new();
    let output = lab.script(r#""$BUILDWHY" run -- cat /bin/sh"#);
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
    assert!(output.stdout == std::fs::read("/bin/sh").unwrap());
    assert_eq!(lab.run("sh -c 'cat /bin/sh; exit 3'").outline(), ["error unknown sh"]);
}

//! The three formats, and where they are written.

mod common;

use std::fs;

use common::{SAMPLE, report, run};

#[test]
fn a_file_and_a_pipe_and_the_command_name_are_all_the_same() {
    let piped = run(&[], SAMPLE).stdout;
    assert_eq!(run(&["explain", "-"], SAMPLE).stdout, piped);
    assert_eq!(
        run(&["explain", "examples/build.log"], "").stdout.replace("examples/build.log", "<stdin>"),
        piped
    );
}

#[test]
fn json_has_the_promised_fields() {
    let report = report(SAMPLE);
    assert_eq!((&report["schema"], &report["version"]), (&1.into(), &env!("CARGO_PKG_VERSION").into()));
    let finding = &report["findings"][0];
    for field in "severity cause rule certainty subject detail summary explanation location evidence knock_on fixes wont_help signature".split(' ') {
        assert!(finding.get(field).is_some(), "{field}");
    }
    assert_eq!(
        finding["location"]["text"],
        "src/seal.h:4:10: fatal error: openssl/evp.h: No such file or directory"
    );
    assert_eq!(finding["fixes"][0]["kind"], "install");
}

fn many_failures() -> String {
    (0..60)
        .map(|n| {
            format!(
                "a{n}.c:1:10: fatal error: shop{n}.h: No such file or directory\nmake: *** [a{n}.o] Error 1\n"
            )
        })
        .collect()
}

#[test]
fn text_stays_within_a_screen_however_much_failed() {
    let text = run(&[], many_failures()).stdout;
    assert!(text.lines().count() <= 36 && text.contains("more; `--format json`"), "{text}");
}

#[test]
fn markdown_stays_within_100_lines_with_its_blocks_closed() {
    let brief = run(&["--format", "markdown"], many_failures()).stdout;
    assert!(brief.lines().count() <= 100 && brief.contains("left out"), "{brief}");
    assert_eq!(brief.matches("```").count() % 2, 0);
}

#[test]
fn markdown_has_the_command_and_versions_but_nothing_private() {
    let log = SAMPLE
        .replace("-Wall", "-I/home/ana/include -DAPI_TOKEN=hunter2 -DURL=https://ana:hunter2@example.org")
        .replace("src/seal.h", "/home/ana/seal.h");
    let brief = run(&["--format", "markdown"], log).stdout;
    assert!(
        brief.contains("The failed command:\n\n```text\nx86_64-linux-gnu-gcc -O2 -I~/include"),
        "{brief}"
    );
    assert!(brief.contains("Python 3.11"));
    assert!(!brief.contains("hunter2") && !brief.contains("/ana") && !brief.contains("ana:"), "{brief}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let text = run(&[], "gen: error: \x1b]0;title\x07bad \u{9b}2J\u{202e} input\x08\n").stdout;
    assert!(
        text.contains("bad") && text.chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'),
        "{text:?}"
    );
}

#[test]
fn output_goes_to_a_file_but_never_over_the_log() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("build.log"), SAMPLE).unwrap();

    let outcome = run(&[&path("build.log"), "--output", &path("report.txt")], "");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert!(fs::read_to_string(path("report.txt")).unwrap().starts_with("error[missing-header]"));

    assert_eq!(run(&[&path("build.log"), "--output", &path("build.log")], "").status, 2);
    assert_eq!(fs::read_to_string(path("build.log")).unwrap(), SAMPLE);
    assert!(run(&["--output", &path("no/folder.txt")], SAMPLE).stderr.contains("cannot write"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

//! `diff`, on real builds and on logs in the words of tools that Linux lacks.

#[path = "../common/mod.rs"]
mod common;

mod grammars;
mod inputs;

use common::lab::Lab;
use common::text;
use serde_json::Value;

fn report(good: impl AsRef<[u8]>, bad: impl AsRef<[u8]>) -> Value {
    let lab = Lab::new();
    lab.write("good.log", good);
    lab.write("bad.log", bad);
    serde_json::from_str(&lab.sh("\"$BUILDWHY\" diff --format json good.log bad.log")).unwrap()
}

/// Each difference as `kind name: good => bad`, with `?` before one that is not confirmed.
fn differences(good: impl AsRef<[u8]>, bad: impl AsRef<[u8]>) -> Vec<String> {
    let brief = |one: &Value| {
        let [kind, name, good, bad] = ["kind", "name", "good", "bad"].map(|key| text(&one[key]));
        format!("{}{kind} {name}: {good} => {bad}", if one["confirmed"] == true { "" } else { "?" })
    };
    report(good, bad)["differences"].as_array().unwrap().iter().map(brief).collect()
}

/// The log of a parallel `make`, in a folder of its own.
fn make(settings: &str) -> String {
    let lab = Lab::new();
    lab.write("app/include/app.h", "double root(double);");
    lab.write(
        "app/a.c",
        "#include <math.h>\ndouble root(double x) { for (int i = 0; i < 1; i++) x++; return sqrt(x); }",
    );
    lab.write("app/b.c", "#include <app.h>\nint main(int n, char **a) { int spare; return root(n); }");
    lab.write(
        "app/Makefile",
        "LDLIBS = -lm\nCPPFLAGS = -I$(CURDIR)/include -DBUILD_TIME=$(shell date +%s%N) -Wall\napp: a.o b.o\n\
         \t$(CC) $^ -o $@ $(LDLIBS)\n",
    );
    String::from_utf8(lab.attempt(&format!("date; make -j2 -C \"$PWD/app\" {settings} 2>&1")).stdout).unwrap()
}

#[test]
#[ignore = "needs make"]
fn the_same_build_in_another_folder_has_no_differences() {
    assert_eq!(differences(make(""), make("")), [""; 0]);
}

#[test]
#[ignore = "needs make"]
fn the_change_that_fits_the_failure_comes_before_harmless_ones() {
    let good = make("CFLAGS='-std=c99 -O1'");
    for (settings, first) in [
        ("CFLAGS='-DEXTRA -std=c89 -O2'", "flag -std: -std=c99 => -std=c89"),
        ("CFLAGS='-DEXTRA -std=c99 -O2 -Werror'", "flag -Werror:  => -Werror"),
        ("CFLAGS='-DEXTRA -std=c99 -O2' LDLIBS=", "flag -lm: -lm => "),
    ] {
        let found = differences(&good, make(settings));
        assert!(found[0] == first && found.contains(&"flag -O: -O1 => -O2".into()), "{found:#?}");
    }
}

#[test]
#[ignore = "needs make"]
fn what_the_failed_build_never_got_to_is_no_difference() {
    let found = differences(make(""), make("CFLAGS=-std=c89"));
    assert_eq!(found, ["flag -std:  => -std=c89"]);
}

#[test]
#[ignore = "needs make"]
fn a_new_warning_is_reported_and_an_old_one_is_not() {
    let found = differences(make(""), make("CFLAGS=-Wextra"));
    assert!(found.len() == 2 && found[1].starts_with("warning -Wunused-parameter"), "{found:#?}");
}

#[test]
#[ignore = "needs make"]
fn wrappers_change_nothing() {
    let (good, bad) = (make(""), make("CFLAGS=-std=c89"));
    let wrap =
        |log: &str, prefix: &str| log.lines().map(|line| format!("{prefix}{line}\r\n")).collect::<String>();
    for (before, after) in [
        ("2025-03-01T10:11:12.1234567Z ", "2025-04-02T01:02:03.7654321Z "),
        ("#7 0.412 ", "#9 12.30 "),
        ("", ":info:build "),
    ] {
        assert_eq!(differences(wrap(&good, before), wrap(&bad, after)), differences(&good, &bad));
    }
}

#[test]
#[ignore = "needs make"]
fn the_reports_show_the_failure_the_change_and_its_lines() {
    let lab = Lab::new();
    lab.write("good.log", make("CFLAGS=-std=c99"));
    lab.write("bad.log", make("CFLAGS=-std=c89"));
    let shown = lab.sh("\"$BUILDWHY\" diff good.log bad.log");
    for words in ["error[language-standard]", "1. flag `-std`", "good  -std=c99  (line ", "bad   -std=c89"] {
        assert!(shown.contains(words), "{shown}");
    }
    let brief = lab.sh("\"$BUILDWHY\" diff --format markdown good.log bad.log");
    assert!(brief.contains("1. flag `-std`: `-std=c99` became `-std=c89`"), "{brief}");
    assert!(lab.sh("\"$BUILDWHY\" diff bad.log good.log").contains("name the good log first"));
}

//! `verified` needs evidence from this machine about this failure.

use crate::common::lab::{Checked, Lab};
use crate::{Runs, assert_verified, checked, project};

const ERROR: &str = "a.c:1:10: fatal error: shop/till.h: No such file or directory\n";
const FILES: &[(&str, &str)] = &[("a.c", "#include <shop/till.h>\n"), ("vendor/include/shop/till.h", "")];

fn explain(lab: &Lab, log: &str, flags: &str) -> Checked {
    lab.write("project/build.log", log);
    checked(lab.script(&format!("exec \"$BUILDWHY\" explain --format json {flags}")))
}

#[track_caller]
fn assert_untested(ran: &Checked, words: &str) {
    assert_eq!(ran.report["findings"][0]["certainty"], "likely", "{:#}", ran.report);
    ran.assert_says(words);
}

#[test]
fn a_log_is_tested_only_when_it_is_said_to_be_from_here() {
    let lab = project(FILES);
    assert_eq!(explain(&lab, ERROR, "build.log").report["findings"][0]["certainty"], "likely");
    for flags in ["--here build.log", "--here - < build.log"] {
        assert_verified(&explain(&lab, ERROR, flags), "missing-header", &["export CPATH="]);
    }
}

#[test]
fn a_log_from_elsewhere_keeps_its_certainty() {
    let lab = project(FILES);
    assert_untested(
        &explain(&lab, &format!("cc -I/Users/ana/include -c a.c\n{ERROR}"), "--here build.log"),
        "another machine",
    );
    assert_untested(&explain(&lab, "ld: library not found for -lshop\n", "--here build.log"), "macOS");
    assert_untested(
        &explain(&lab, &ERROR.replace("a.c", "other.c"), "--here build.log"),
        "`other.c` is not here",
    );
    assert_untested(&lab.run("sh -c 'cat build.log; exit 1'"), "`other.c` is not here");
}

#[test]
fn a_container_that_the_command_started_is_elsewhere() {
    let lab = project(FILES);
    lab.write("bin/docker", format!("#!/bin/sh\nprintf '{ERROR}'; exit 1"));
    let ran = lab.run_after("chmod +x ../bin/docker; PATH=$PWD/../bin:$PATH", "docker run shop make");
    assert_untested(&ran, "`docker`");
}

#[test]
fn an_unpacked_image_can_speak_for_its_log() {
    let lab = project(&[]);
    lab.write("image/opt/shop/include/shop/till.h", "");
    let ran = explain(&lab, ERROR, "--root ../image build.log");
    assert_verified(&ran, "missing-header", &["CPATH=/opt/shop/include"]);
}

#[test]
fn a_fault_that_has_since_been_cured_is_withdrawn() {
    let lab = project(&FILES[..1]);
    lab.script("cc -c a.c 2> build.log; :");
    lab.sh("touch -d yesterday project/build.log");
    lab.write("project/kit/shop/till.h", "");
    let ran =
        checked(lab.script(r#"CPATH=$PWD/kit exec "$BUILDWHY" explain --here --format json build.log"#));
    assert_eq!((ran.status, ran.outline()), (0, vec!["warning missing-header shop/till.h".to_owned()]));
    ran.assert_says("came after the build");
}

#[test]
fn a_path_that_has_vanished_proves_nothing() {
    let ran = project(&[]).run("sh -c 'd=$(mktemp -d); cp $d/lib64/libshop.so .; rmdir $d; exit 1'");
    assert_eq!(ran.outline().len(), 1);
    assert_ne!(ran.report["findings"][0]["certainty"], "verified");
}

#[test]
fn a_kill_that_the_kernel_did_not_count_is_not_put_down_to_memory() {
    let ran =
        project(&[]).run("sh -c 'echo \"cc: fatal error: Killed signal terminated program cc1\"; exit 1'");
    assert_ne!(ran.report["findings"][0]["certainty"], "verified");
}

#[test]
fn nothing_that_a_log_names_is_run() {
    let lab = project(&[("a.c", "int a;")]);
    let trap = lab.path("project/trap/cc");
    for name in ["cc", "cmake", "shopgen"] {
        lab.write(
            &format!("project/trap/{name}"),
            format!("#!/bin/sh\ntouch '{}'", lab.path("sprung").display()),
        );
    }
    lab.sh("chmod +x project/trap/*");
    let trap = trap.display();
    for error in [
        ERROR,
        "cc: error: unrecognized command-line option '-Btrap'",
        "/usr/bin/ld: cannot find -lshop",
        "trap/shopgen: error while loading shared libraries: libshop.so: cannot open shared object file: No such file or directory",
        "CMake Error at CMakeLists.txt:1 (cmake_minimum_required):\n  CMake 9.0 or higher is required.  You are running version 3.1.0",
    ] {
        assert_eq!(
            explain(&lab, &format!("{trap} -Btrap -c a.c -o a.o\n{error}\n"), "--here build.log").status,
            1
        );
    }
    assert!(!lab.path("sprung").exists());
}

#[test]
fn the_brief_carries_what_was_verified() {
    let output = project(FILES).script(r#""$BUILDWHY" run --quiet --format markdown -- cc -c a.c"#);
    let brief = String::from_utf8(output.stderr).unwrap();
    assert!(
        brief.contains("(verified)") && brief.contains("- `vendor/include/shop/till.h` exists"),
        "{brief}"
    );
}

//! What a build that exits with 0 has made.

use crate::common::lab::{CALLS_LEAF, LEAF, MID};
use crate::{Runs, assert_verified, project};

#[test]
fn a_sound_build_gets_one_line() {
    let lab = project(&[("a.c", "int main(void) {}")]);
    let output = lab.script(r#""$BUILDWHY" run -- cc a.c"#);
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b"buildwhy: the new binary loads\n"[..])
    );
}

#[test]
fn a_program_linked_with_a_folder_and_no_run_path() {
    for library in ["far/away/from/here/lib", "project/vendor/lib"] {
        let lab = project(&[("a.c", CALLS_LEAF)]);
        lab.library(&format!("{library}/libleaf.so"), LEAF, "");
        let ran = lab.run(&format!("cc a.c -L../{library} -lleaf -o app"));
        assert_eq!(ran.status, 1);
        assert_verified(&ran, "library-not-loaded", &["-Wl,-rpath,", library]);
        lab.follow(&ran);
        lab.sh("project/app");
    }
}

#[test]
fn a_product_outside_the_folder_is_found_by_its_command() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("lib/libleaf.so", LEAF, "");
    assert_eq!(lab.run("sh -xc 'cc a.c -L../lib -lleaf -o ../app'").status, 1);
}

#[test]
fn a_binary_that_this_build_did_not_write_is_not_judged() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("lib/libleaf.so", LEAF, "");
    lab.sh("cc project/a.c -Llib -lleaf -o project/app; touch -d yesterday project/app");
    assert_eq!(lab.run("true").status, 0);
}

#[test]
fn a_program_may_await_a_library_of_this_or_an_earlier_run() {
    let lab = project(&[("a.c", CALLS_LEAF), ("leaf.c", LEAF)]);
    let ran = lab.run("sh -c 'cc -shared -fPIC leaf.c -o libleaf.so && cc a.c -L. -lleaf'");
    assert_eq!((ran.status, ran.outline()), (0, vec!["warning library-not-loaded libleaf.so".to_owned()]));
    assert_eq!(lab.run("true").status, 0);
    assert_eq!(lab.run("cc a.c -L. -lleaf").status, 0);
}

#[test]
fn a_program_may_await_a_library_that_the_projects_build_files_make() {
    let lab = project(&[
        ("a.c", CALLS_LEAF),
        ("leaf.c", LEAF),
        ("Makefile", "libleaf.so:\n\tcc -shared -fPIC leaf.c -o $@\n"),
    ]);
    lab.library("project/libleaf.so", LEAF, "");
    assert_eq!(lab.run("cc a.c -L. -lleaf").status, 0);
}

#[test]
fn a_plug_in_may_use_its_programs_symbols_and_another_library_may_not_lack_any() {
    let lab = project(&[("host.c", &format!("{LEAF} int main(void) {{}}")), ("mid.c", MID)]);
    assert_verified(&lab.run("cc -shared -fPIC mid.c -o libmid.so"), "symbol-not-found", &["leaf"]);
    lab.sh("cd project; cc -rdynamic host.c -o host");
    assert_eq!(lab.run("cc -shared -fPIC mid.c -o libmid.so").status, 0);
}

#[test]
#[ignore = "needs an AArch64 compiler and musl"]
fn a_cross_built_program_may_lack_its_system() {
    let lab = project(&[("a.c", "int main(void) {}")]);
    for compiler in ["aarch64-linux-gnu-gcc", "musl-gcc"] {
        let ran = lab.run(&format!("{compiler} a.c"));
        assert_eq!((ran.status, ran.outline()), (0, Vec::new()), "{compiler}");
    }
}

#[test]
fn an_error_that_the_command_survives_leaves_the_status_alone() {
    let lab = project(&[("a.c", "#include <absent-zq.h>\n")]);
    let ran = lab.run("sh -c 'cc -c a.c; true'");
    assert_eq!((ran.status, ran.outline()), (0, Vec::new()));
}

#[test]
fn a_step_that_cannot_start_is_checked() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("project/deps/libleaf.so", LEAF, "");
    let ran = lab.run("sh -c 'cc a.c -Ldeps -lleaf -o gen && ./gen'");
    assert_verified(&ran, "library-not-loaded", &["deps/libleaf.so"]);
    lab.follow(&ran);
}

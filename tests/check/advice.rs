//! What the report tells its reader.

use crate::glibc::chain;
use crate::lab::{CALLS_LEAF, LEAF, Lab};

#[test]
fn the_suggested_flag_cures_the_program() {
    let lab = Lab::new();
    lab.library("my lib/libleaf.so", LEAF, "");
    lab.program("app", CALLS_LEAF, "-L'my lib' -lleaf");
    let checked = lab.agree("");
    checked.assert_says("a fit copy lies at `my lib/libleaf.so`");
    let flag =
        checked.report["findings"][0]["fixes"][0]["summary"].as_str().unwrap().split('`').nth(3).unwrap();
    lab.program("app", CALLS_LEAF, &format!("-L'my lib' -lleaf {flag}"));
    lab.agree("").assert_sound();
}

#[test]
fn a_searched_folder_informs_the_remedy_and_not_the_verdict() {
    let lab = Lab::new();
    lab.library("far/libleaf.so", LEAF, "");
    lab.program("a/b/c/app", CALLS_LEAF, "-Lfar -lleaf");
    assert!(!lab.text("a/b/c/app").contains("a fit copy"));
    let checked = lab.check("a/b/c/app --search far");
    assert_eq!(checked.loads(), Some(false));
    checked.assert_says("a fit copy lies at `far/libleaf.so`");
}

#[test]
fn a_near_miss_is_named() {
    let lab = Lab::new();
    let (new_string, old_string) =
        ("_Z4openNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "_Z4openSs");
    for (wanted, defined, words) in [
        ("leaf", "_Z4leafv", "where `libleaf.so` defines it"),
        ("_Z4leafv", "leaf", "where `user.so` uses it"),
        (new_string, old_string, "-D_GLIBCXX_USE_CXX11_ABI=0"),
        ("_ZN4shop4openEi", "_ZN4shop4openEl", "another signature: `shop::open(long)`"),
    ] {
        lab.library("libleaf.so", &format!("int {defined}(void) {{ return 0; }}"), "");
        lab.library(
            "user.so",
            &format!("int {wanted}(void); int use(void) {{ return {wanted}(); }}"),
            "-L. -lleaf -Wl,-rpath,'$ORIGIN'",
        );
        lab.agree_on_library("user.so").assert_says(words);
    }
}

#[test]
fn the_tree_shows_who_asks_for_what() {
    let lab = Lab::new();
    chain(&lab, "-Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'");
    let text = lab.text("app --tree");
    assert!(
        text.contains("├── libmid.so => lib/libmid.so [runpath]\n│   └── libleaf.so [missing]\n"),
        "{text}"
    );
    assert!(lab.text("app --format markdown").contains("## Error: `libmid.so` needs `libleaf.so`"));
}

#[test]
fn a_name_in_a_binary_stays_text() {
    let lab = Lab::new();
    lab.library("$(touch x)/libleaf.so", LEAF, "");
    lab.program("app", CALLS_LEAF, "-L'$(touch x)' -lleaf");
    let checked = lab.check("app");
    lab.sh(checked.report["findings"][0]["fixes"][2]["command"].as_str().unwrap());
    assert!(!lab.path("x").exists());
    lab.replace_bytes("app", b"libleaf.so", b"\x1b]0;");
    assert!(!lab.sh("CLICOLOR_FORCE=1 $BUILDWHY check --tree app || true").contains("\x1b]"));
}

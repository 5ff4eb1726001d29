//! Where musl differs from glibc, held to its own loader.

use crate::glibc::{chain, two_folders};
use crate::lab::{CALLS_LEAF, LEAF, Lab};

#[test]
#[ignore = "needs musl-gcc"]
fn runpath_is_inherited_unless_it_has_an_unknown_token() {
    let lab = Lab::with("musl-gcc");
    chain(&lab, "-Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'");
    lab.agree("").assert_sound();
    chain(&lab, "-Wl,-rpath,'$ORIGIN/lib:/$LIB'");
    lab.agree("").assert_says("ignores the whole run path");
}

#[test]
#[ignore = "needs musl-gcc"]
fn the_first_file_that_opens_is_final() {
    let lab = Lab::with("musl-gcc");
    two_folders(&lab);
    lab.write("first/leaf.c", LEAF);
    lab.sh("cc -m32 -shared -nostdlib first/leaf.c -o first/libleaf.so");
    assert_eq!(lab.agree("").outline(), ["error arch-mismatch libleaf.so"]);
}

#[test]
#[ignore = "needs musl-gcc"]
fn versions_are_ignored() {
    let lab = Lab::with("musl-gcc");
    lab.write("map", "LEAF_2 { leaf; };");
    lab.library("libleaf.so", LEAF, "-Wl,--version-script=map");
    lab.program("app", CALLS_LEAF, "-L. -lleaf -Wl,-rpath,'$ORIGIN'");
    lab.write("map", "LEAF_1 { leaf; };");
    lab.library("libleaf.so", LEAF, "-Wl,--version-script=map");
    lab.agree("").assert_sound();
}

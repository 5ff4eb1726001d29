//! Input that is damaged, or no binary at all.

use crate::lab::{LEAF, Lab, MID};

/// Checks a folder of copies of `name`, each cut short or with some bytes changed.
pub(crate) fn survives_damage(lab: &Lab, name: &str) {
    const COPIES: usize = 600;
    let sound = lab.read(name);
    let in_use: Vec<usize> = (8..sound.len()).filter(|at| sound[at - 3..=*at] != [0; 4]).collect();
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for copy in 0..COPIES {
        let mut damaged = sound.clone();
        for _ in 0..=below(6) {
            damaged[in_use[below(in_use.len())]] = [0, 0x7f, 0xff, below(256) as u8][below(4)];
        }
        damaged.truncate(if copy % 8 == 0 { 8 + below(sound.len() / 2) } else { sound.len() });
        lab.write(&format!("damaged/{copy}-{}", name.replace('/', "-")), damaged);
    }
    let checked = lab.check("damaged");
    assert_eq!((checked.status, checked.stderr.as_str()), (1, ""));
    assert!(checked.report["files"].as_array().unwrap().len() > COPIES * 9 / 10);
    assert!(checked.outline().iter().any(|finding| finding.contains("corrupt-binary")));
}

#[test]
fn damaged_libraries_are_findings() {
    let lab = Lab::new();
    lab.library(
        "libmid.so",
        &format!("int puts(const char *); int say(void) {{ return puts(\"\"); }} {MID}"),
        "-s -Wl,-rpath,'$ORIGIN'",
    );
    survives_damage(&lab, "libmid.so");
}

#[test]
fn a_static_archive_is_described_and_its_damage_found() {
    let lab = Lab::new();
    lab.program("leaf.o", LEAF, "-c");
    lab.program("mid.o", MID, "-c");
    lab.sh("ar rcs libboth.a leaf.o mid.o");
    let checked = lab.check("libboth.a");
    assert_eq!((checked.status, checked.loads(), &checked.file()["exports"]), (0, None, &2.into()));
    survives_damage(&lab, "libboth.a");

    let mut foreign = lab.read("mid.o");
    foreign[18] = 243; // RISC-V
    lab.write("mid.o", foreign);
    lab.sh("ar qS libboth.a mid.o");
    assert_eq!(lab.check("libboth.a").outline(), ["warning arch-mismatch libboth.a"]);
}

#[test]
fn a_bad_file_does_not_keep_the_rest_from_being_checked() {
    let lab = Lab::new();
    lab.library("all/libgood.so", LEAF, "");
    lab.write("all/libpointer.so", "version https://git-lfs.github.com/spec/v1\n");
    lab.write("all/libscript.so", "INPUT(libgood.so)\n");
    lab.sh("cd all; head -c 300 libgood.so > libshort.so; mkfifo libpipe.so; ln -s libloop.so libloop.so; ln -s . again");
    let checked = lab.check("all");
    assert_eq!(checked.outline(), ["error corrupt-binary libpointer.so", "error corrupt-binary libshort.so"]);
    assert_eq!(checked.loads(), Some(true));
}

#[test]
fn what_cannot_be_checked_gives_status_two() {
    let lab = Lab::new();
    lab.library("libgood.so", LEAF, "");
    lab.sh("mkfifo pipe; ln -s loop loop; echo hello > notes.txt");
    for (arguments, words) in [
        ("absent", "cannot read absent"),
        ("loop", "cannot read loop"),
        ("pipe", "is a pipe"),
        ("notes.txt", "is text"),
        ("libgood.so --root absent", "cannot read absent"),
        ("libgood.so --loaded-by notes.txt", "needs a binary"),
        ("libgood.so --env PATH", "NAME=VALUE"),
        ("libgood.so -o libgood.so", "would overwrite"),
    ] {
        let checked = lab.check(arguments);
        assert!(checked.status == 2 && checked.stderr.contains(words), "{arguments}: {checked:?}");
    }
    assert_eq!(lab.check("absent libgood.so").loads(), Some(true));
}

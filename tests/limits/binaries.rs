//! Mangled binaries, and graphs of libraries that have no end.

use crate::common::lab::Lab;
use crate::samples::{self, fatbin};
use crate::{capped, dice, every_command, library, with};

#[test]
fn two_hundred_mangled_binaries_of_each_format() {
    let own = library(&["libleaf.so", "libc.so.6"]);
    let formats =
        [("so", own.elf()), ("dylib", own.macho()), ("dll", own.pe()), ("a", own.ar()), ("tbd", own.tbd())];
    let mut below = dice();
    for (extension, sound) in formats.into_iter().chain([("fatbin", fatbin(&[80]))]) {
        let lab = with("all/lib/libleaf.so", library(&[]).elf());
        let in_use: Vec<usize> = (8..sound.len()).filter(|at| sound[at - 3..=*at] != [0; 4]).collect();
        for copy in 0..200 {
            let mut mangled = sound.clone();
            (0..=below(4)).for_each(|_| mangled[in_use[below(in_use.len())]] = below(256) as u8);
            mangled.truncate(if copy % 8 == 0 { 20 + below(sound.len() - 20) } else { sound.len() });
            lab.write(&format!("work/in/all/{copy}.{extension}"), mangled);
        }
        assert!(capped(&lab, &format!("check all/*.{extension}")).stdout.contains("corrupt-binary"));
        capped(&lab, &format!("explain all/*.{extension}"));
        every_command(&lab, "all", &[], "");
        every_command(&lab, &format!("all/0.{extension}"), &[], "");
    }
}

#[test]
fn a_roots_cache_may_be_damaged() {
    let lab = with("root/lib/libuser.so", library(&["libleaf.so"]).elf());
    lab.write("work/in/root/lib64/ld-linux-x86-64.so.2", library(&[]).elf());
    let cache = samples::cache(&["libleaf.so".into()]);
    lab.write("work/in/root/etc/ld.so.cache", &cache[..cache.len() - 3]);
    assert!(capped(&lab, "check --root root root/lib/libuser.so").stdout.contains("library-not-loaded"));
}

/// `lib0.so` needs `lib1.so`, and so on.
fn chain(length: usize) -> Lab {
    let lab = Lab::new();
    for number in 0..length {
        let next = format!("$ORIGIN/lib{}.so", (number + 1) % length);
        lab.write(&format!("work/in/all/lib{number}.so"), library(&[&next]).elf());
    }
    lab
}

#[test]
fn a_chain_of_libraries_has_a_greatest_depth() {
    assert_eq!(capped(&chain(256), "check all/lib0.so").status, 0);
    let lab = chain(3000);
    for input in ["all/lib0.so", "all"] {
        every_command(&lab, input, &["check", "fix"], "limit on graph depth");
    }
}

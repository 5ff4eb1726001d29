//! The ELF editor, judged by the real loader and by `strip`.

use crate::lab::{CALLS_LEAF, CALLS_MID, LEAF, Lab, MID};
use crate::{cure, stranded};

/// Unwinding and `dl_iterate_phdr` read the program headers at run time.
const READS_ITSELF: &str = "#define _GNU_SOURCE\n#include <link.h>\n#include <execinfo.h>\nint leaf(void); char big[1 << 22];
    static int dynamic(struct dl_phdr_info *own, size_t size, void *data) {
        for (int at = 0; at < own->dlpi_phnum; at++) if (own->dlpi_phdr[at].p_type == PT_DYNAMIC) return 2;
        return 1;
    }
    int main(void) { void *frames[4]; return leaf() + big[9] + (dl_iterate_phdr(dynamic, 0) != 2) + (backtrace(frames, 4) < 2); }";

/// With `$ORIGIN/` before it, 250 bytes.
fn long_folder() -> String {
    "x".repeat(242)
}

fn survives_strip(linker: &str, strips: &[&str]) {
    let folder = long_folder();
    for kind in ["-pie", "-no-pie", "-pie -Wl,-rpath,/old", "-no-pie -Wl,--hash-style=sysv,--build-id=none"] {
        let lab = Lab::new();
        let flags = format!("{linker} -L{folder} -lleaf");
        lab.library(&format!("{folder}/libleaf.so"), LEAF, linker);
        lab.program("app", READS_ITSELF, &format!("{flags} {kind}"));
        lab.library("plugin.so", MID, &format!("{flags} -nostdlib -Wl,--build-id=none"));
        cure(&lab, "app plugin.so", &["app set-run-path", "plugin.so set-run-path"]);
        assert!(lab.sh("readelf -d app").contains(&format!("$ORIGIN/{folder}]")));
        for strip in [&["true"], strips].concat() {
            let said = lab.sh(&format!("cp app run; cp plugin.so libuse.so; {strip} run libuse.so 2>&1; ./run; readelf -a run libuse.so 2>&1 >/dev/null"));
            assert_eq!(said, "", "{strip} {kind}");
            lab.program("user", CALLS_MID, "./libuse.so");
            lab.sh("LD_PRELOAD=./libuse.so ./user");
        }
    }
}

#[test]
fn a_long_run_path_survives_strip() {
    survives_strip("", &["strip"]);
}

#[test]
#[ignore = "needs gold, lld, mold and llvm-19"]
fn a_long_run_path_survives_strip_whichever_linker_made_the_file() {
    for linker in ["bfd", "gold", "lld", "mold"] {
        survives_strip(&format!("-fuse-ld={linker}"), &["strip", "llvm-strip-19"]);
    }
}

#[test]
fn a_file_without_section_headers_gets_new_program_headers() {
    for kind in ["-pie", "-no-pie"] {
        let lab = stranded();
        lab.program("app", READS_ITSELF, &format!("-Llib -lleaf {kind}"));
        lab.library("plugin.so", MID, "-Llib -lleaf");
        lab.sh("truncate -s -100 app plugin.so");
        cure(&lab, "app plugin.so", &["app set-run-path", "plugin.so set-run-path"]);
        lab.sh("./app");
        lab.agree_on_library("plugin.so").assert_sound();
    }
}

#[test]
fn a_repaired_file_can_be_repaired_again() {
    let lab = stranded();
    for folder in ["one", "two", "three", "four"] {
        cure(&lab, "app", &["app set-run-path"]);
        lab.sh(&format!(
            "./app; strip app -o stripped; ./stripped; mkdir {folder}; mv */libleaf.so {folder}"
        ));
    }
    assert!(lab.sh("readelf -d app").contains("[$ORIGIN/lib:$ORIGIN/one:$ORIGIN/two:$ORIGIN/three]"));
}

#[test]
fn what_follows_the_elf_file_stays_at_its_end() {
    let lab = stranded();
    lab.sh("printf 'a payload' >> app");
    cure(&lab, "app", &["app set-run-path"]);
    assert!(lab.read("app").ends_with(b"a payload"));
    lab.sh("./app");
}

#[test]
fn the_loader_is_changed_in_place_or_in_a_new_segment() {
    for (old, is_in_place) in
        [("/nix/store/0123456789abcdef/lib/ld-linux-x86-64.so.2", true), ("/no/ld.so", false)]
    {
        let lab = Lab::new();
        lab.program("app", "int main(void) { return 0; }", &format!("-Wl,--dynamic-linker,{old}"));
        let size = lab.read("app").len();
        cure(&lab, "app", &["app set-interpreter"]);
        assert_eq!(lab.read("app").len() == size, is_in_place);
        lab.sh("./app; strip app; ./app");
    }
}

#[test]
fn a_needed_path_becomes_a_name_in_the_version_table_too() {
    let lab = Lab::new();
    lab.write("versions", "LEAF_1 { leaf; };");
    lab.program("build/libleaf.so", LEAF, "-shared -fPIC -Wl,--version-script=versions");
    lab.program("app", CALLS_LEAF, "$PWD/build/libleaf.so");
    lab.sh("mv build lib");
    cure(&lab, "app", &["app change-needed", "app set-run-path"]);
    lab.sh("./app");
}

#[test]
fn a_needed_name_with_a_token_is_changed() {
    let lab = Lab::new();
    lab.library("lib/libleaf.so", LEAF, "-Wl,-soname,'$ORIGIN/gone/libleaf.so'");
    lab.program("app", CALLS_LEAF, "-Llib -lleaf");
    cure(&lab, "app", &["app change-needed", "app set-run-path"]);
    lab.sh("./app");
}

#[test]
fn an_executable_stack_is_withdrawn_where_glibc_refuses_it() {
    let lab = Lab::new();
    lab.library("libleaf.so", LEAF, "-Wl,-z,execstack");
    let before = lab.read("libleaf.so");
    cure(&lab, "libleaf.so --os-version 2.41", &["libleaf.so clear-executable-stack"]);
    assert_eq!(before.iter().zip(lab.read("libleaf.so")).filter(|(old, new)| *old != new).count(), 1);
    assert!(!lab.sh("readelf -lW libleaf.so | grep GNU_STACK").contains("RWE"));
}

#[test]
#[ignore = "needs musl-gcc"]
fn a_run_path_is_overwritten_only_if_no_symbol_shares_its_bytes() {
    for (folder, is_in_place) in [("other", true), ("leaf", false)] {
        let lab = Lab::with("musl-gcc");
        lab.library("lib/libleaf.so", LEAF, "");
        lab.program("app", CALLS_LEAF, &format!("-Llib -lleaf -Wl,-rpath,'/opt/somewhere/$LIB/{folder}'"));
        let size = lab.read("app").len();
        cure(&lab, "app", &["app set-run-path"]);
        assert_eq!(lab.read("app").len() == size, is_in_place);
        lab.sh("./app");
    }
}

#[test]
#[ignore = "needs clang-19, lld-19 and llvm-19"]
fn both_classes_and_byte_orders_are_edited() {
    for target in ["i386", "armv7", "aarch64", "powerpc", "s390x"] {
        let lab = Lab::new();
        lab.write("leaf.c", LEAF);
        lab.write("mid.c", MID);
        let link = format!("clang-19 -target {target}-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC");
        lab.sh(&format!("mkdir lib; {link} leaf.c -o lib/libleaf.so; {link} mid.c -Llib -lleaf -o mid.so"));
        cure(&lab, "mid.so", &["mid.so set-run-path"]);
        let said = lab.sh("llvm-strip-19 mid.so; llvm-readelf-19 -a mid.so 2>&1");
        assert!(said.contains("[$ORIGIN/lib]") && !said.contains("warning"), "{said}");
    }
}

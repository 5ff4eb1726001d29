//! Breaks tiny builds with this machine's own C compiler, linker and loader, and explains what they print.
#![cfg(unix)]

mod common;

use std::fs;
use std::process::Command;

use serde_json::Value;

/// Runs a shell script beside these sources, and explains its output.
fn explain(sources: &[(&str, &str)], script: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in sources {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let build = Command::new("sh")
        .arg("-c")
        .arg(format!("exec 2>&1; {script}"))
        .current_dir(&folder)
        .env("LC_ALL", "C")
        .output()
        .unwrap();
    assert!(!build.status.success(), "`{script}` was meant to fail");
    common::first(build.stdout)
}

#[track_caller]
fn assert_finds(finding: &Value, cause: &str, subject: &str) {
    assert_eq!(finding["cause"], cause, "{finding:#}");
    assert!(common::text(&finding["subject"]).contains(subject), "{finding:#}");
}

const MAIN: (&str, &str) = ("main.c", "int till_open(void);\nint main(void) { return till_open(); }\n");
const TILL: (&str, &str) = ("till.c", "int till_open(void) { return 0; }\n");

#[test]
fn the_compiler_lacks_a_header() {
    let finding = explain(&[("a.c", "#include <shop/till.h>\n")], "cc -fdiagnostics-color=always -c a.c");
    assert_finds(&finding, "missing-header", "shop/till.h");
}

#[test]
fn the_compiler_lacks_an_option() {
    assert_finds(&explain(&[TILL], "cc -fshop-till -c till.c"), "unsupported-flag", "-fshop-till");
}

#[test]
fn a_warning_is_promoted() {
    let finding = explain(&[("a.c", "void f(void) { int idle; }\n")], "cc -Wall -Werror -c a.c");
    assert_finds(&finding, "warning-as-error", "unused-variable");
}

#[test]
fn the_shell_lacks_a_program() {
    assert_finds(&explain(&[], "shopgen --all"), "missing-tool", "shopgen");
}

#[test]
fn the_linker_lacks_a_library_or_a_symbol_or_has_two() {
    assert_finds(&explain(&[MAIN], "cc main.c -lshoptill"), "missing-library", "shoptill");
    assert_finds(&explain(&[MAIN], "cc main.c"), "undefined-symbol", "till_open");
    assert_finds(
        &explain(&[MAIN, TILL], "cp till.c again.c; cc main.c till.c again.c"),
        "duplicate-symbol",
        "till_open",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_loader_lacks_a_library_or_a_symbol() {
    let build = "cc -shared -fPIC till.c -o libtill.so && cc main.c -L. -ltill -o shop";
    assert_finds(&explain(&[MAIN, TILL], &format!("{build} && ./shop")), "library-not-loaded", "libtill.so");
    let replaced = format!(
        "{build} && cc -Dtill_open=other -shared -fPIC till.c -o libtill.so && LD_LIBRARY_PATH=. ./shop"
    );
    assert_finds(&explain(&[MAIN, TILL], &replaced), "symbol-not-found", "till_open");
}

#[test]
#[ignore = "needs clang, gold, lld and mold"]
fn every_linker_gives_one_signature() {
    for (sources, inputs) in
        [(&[MAIN][..], "main.c"), (&[MAIN], "main.c -lshoptill"), (&[MAIN, TILL], "main.c till.c ./till.c")]
    {
        let signature = |driver: &str| explain(sources, &format!("{driver} {inputs}"))["signature"].clone();
        for driver in ["cc -fuse-ld=gold", "cc -fuse-ld=lld", "cc -fuse-ld=mold", "clang"] {
            assert_eq!(signature(driver), signature("cc"), "{driver} {inputs}");
        }
    }
}

#[test]
#[ignore = "needs cmake, meson, ninja, pkg-config and gfortran"]
fn build_systems_lack_a_package() {
    let cmake = (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.15)\nproject(shop C)\nfind_package(ShopTill REQUIRED)\n",
    );
    assert_finds(&explain(&[cmake], "cmake -B build"), "missing-package", "ShopTill");
    let meson = ("meson.build", "project('shop', 'c')\ndependency('shoptill')\n");
    assert_finds(&explain(&[meson], "meson setup build"), "missing-package", "shoptill");
    assert_finds(&explain(&[], "pkg-config --cflags shoptill"), "missing-package", "shoptill");
    assert_finds(
        &explain(&[("a.f90", "program a\nuse shoptill\nend\n")], "gfortran -c a.f90"),
        "missing-header",
        "shoptill.mod",
    );
}

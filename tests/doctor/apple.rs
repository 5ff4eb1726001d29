//! Apple's real linker, built for Linux, against SDKs of stubs.

use crate::clinic::{Clinic, assert_has, assert_no_error, macports, sdk, steps, the};
use crate::common::installed;

fn linker(name: &str) -> String {
    installed(name).join("bin/x86_64-apple-darwin13.4.0-ld").display().to_string()
}

fn setup(linker: &str, sdk: &str) -> String {
    format!(
        "export CC=\"clang-19 -target x86_64-apple-macos10.13 --ld-path={linker} -mlinker-version=530\" SDKROOT=$PWD/{sdk}"
    )
}

#[test]
#[ignore = "needs clang-19, and ld64 530 and 956.6"]
fn ld64_530_cannot_read_newer_stubs_and_956_can() {
    for format in [4, 5] {
        let clinic = Clinic::new();
        sdk(&clinic, "new/MacOSX15.sdk", format);
        assert_no_error(&clinic.doctor(&setup(&linker("ld956"), "new/MacOSX15.sdk")));

        let old = setup(&linker("ld530"), "new/MacOSX15.sdk");
        assert_has(
            &the(&clinic.doctor(&old), "error sdk-mismatch"),
            &["ld64 530", &format!("v{format} stubs"), "libSystem.tbd"],
        );
        let with_newer = format!("{old} PATH=$PATH:{}/bin", installed("ld956").display());
        assert_has(&clinic.cure(&with_newer, "error sdk-mismatch")["fixes"][0], &["ld64 956.6"]);
        sdk(&clinic, "new/MacOSX10.15.sdk", 3);
        assert_has(&clinic.cure(&old, "error sdk-mismatch")["fixes"][0], &["MacOSX10.15.sdk"]);
    }
}

#[test]
#[ignore = "needs clang-19 and ld64 530"]
fn a_link_that_ignores_an_input_has_failed_although_it_exits_with_0() {
    let clinic = Clinic::new();
    sdk(&clinic, "old", 3);
    sdk(&clinic, "new", 5);
    clinic.link("lipo", &linker("ld530").replace("0-ld", "0-lipo"));
    let bundle = "-B. -bundle -undefined dynamic_lookup";
    let old = setup(&linker("ld530"), "old");
    assert_has(
        &clinic.cure(&format!("{old} LDFLAGS='{bundle} -arch i386 -arch x86_64'"), "error arch-mismatch"),
        &["-arch i386"],
    );
    the(
        &clinic.doctor(&format!("{} LDFLAGS='{bundle}'", setup(&linker("ld530"), "new"))),
        "error sdk-mismatch",
    );
}

#[test]
#[ignore = "needs clang-19 and ld64 956.6"]
fn an_sdk_that_is_gone_or_relative_is_named() {
    let clinic = Clinic::new();
    sdk(&clinic, "MacOSX15.sdk", 5);
    let gone = setup(&linker("ld956"), "MacOSX14.sdk");
    clinic.cure(&gone, "error wrong-path");
    clinic.cure(&format!("{gone}; SDKROOT=MacOSX15.sdk"), "error wrong-path");
}

#[test]
#[ignore = "needs clang-19 and ld64 956.6"]
fn a_linker_known_to_be_faulty_is_a_warning_although_the_probe_links() {
    let clinic = Clinic::new();
    sdk(&clinic, "sdk", 4);
    let banner = "[ \"$1\" = -v ] && echo '@(#)PROGRAM:ld  PROJECT:ld64-820.1' >&2 && exit";
    clinic.script("ld", &format!("{banner}\nexec {} \"$@\"", linker("ld956")));
    assert_has(
        &the(&clinic.doctor(&setup("$PWD/ld", "sdk")), "warning tool-version"),
        &["820.1", "export trie", "14.3"],
    );
}

#[test]
#[ignore = "needs clang-19 and ld64 530"]
fn the_macports_chain_ends_at_the_real_linker() {
    let clinic = Clinic::new();
    macports(&clinic, "mac", &clinic.path("usr/bin"));
    clinic.link("usr/bin/ld", &linker("ld530"));
    let path = "export PATH=$PWD/mac/opt/local/bin:$PATH";
    let links = ["symlink ld", "symlink ld-latest", "script ld-xcode"];
    let real = "program x86_64-apple-darwin13.4.0-ld";

    let report = clinic.json(path, "which ld").report;
    assert_eq!(steps(&report["chain"]), [&links[..], &["symlink ld", real]].concat());
    assert_eq!(report["program_version"], "ld64 530");

    clinic.script(
        "usr/bin/xcrun",
        &format!("[ \"$1\" = -f ] && exec echo {0}\nshift; exec {0} \"$@\"", linker("ld530")),
    );
    assert_eq!(
        steps(&clinic.json(path, "which ld").report["chain"]),
        [&links[..], &["shim xcrun", real]].concat()
    );

    sdk(&clinic, "sdk", 5);
    let checked = clinic.doctor(&setup("$PWD/mac/opt/local/bin/ld", "sdk"));
    assert_eq!(the(&checked, "error sdk-mismatch")["location"]["file"], linker("ld530"));
}

//! dyld's rules. No dyld runs here, so each expectation is read from its source; where a linker
//! can judge a file, Apple's own does.

use crate::damage::survives_damage;
use crate::lab::{CALLS_LEAF, CALLS_MID, LEAF, MID};
use crate::mac::{Mac, apple};
use crate::packages::zip;

const RPATH: &str = "-rpath @loader_path/lib";

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn run_paths_are_inherited_and_their_absence_is_named() {
    let mac = Mac::new("arm64");
    mac.dylib("lib/libleaf.dylib", LEAF, "");
    mac.dylib("lib/libmid.dylib", MID, "lib/libleaf.dylib");
    mac.link("app", CALLS_MID, &format!("lib/libmid.dylib {RPATH}"));
    mac.lab.check("app").assert_sound();
    mac.link("app", CALLS_MID, "lib/libmid.dylib");
    let checked = mac.lab.check("app");
    assert_eq!(checked.outline(), ["error library-not-loaded @rpath/libmid.dylib"]);
    checked.assert_says("install_name_tool -add_rpath @loader_path/lib app");
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_symbol_is_sought_in_its_own_library_and_what_that_reexports() {
    for fixups in ["-fixup_chains", "-no_fixup_chains"] {
        let mac = Mac::new("arm64");
        mac.pair("", &format!("{RPATH} {fixups}"));
        mac.dylib("lib/libnew.dylib", LEAF, "");
        mac.dylib("lib/libleaf.dylib", "int other;", "lib/libnew.dylib");
        assert_eq!(mac.lab.check("app").outline(), ["error symbol-not-found _leaf"]);
        mac.dylib("lib/libleaf.dylib", "int other;", "-reexport_library lib/libnew.dylib");
        mac.lab.check("app").assert_sound();
        mac.lab.sh("rm lib/libnew.dylib");
        mac.lab.check("app").assert_says("which re-exports it");
    }
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_flat_lookup_needs_a_definition_unless_the_host_lends_it() {
    let mac = Mac::new("arm64");
    let module = |call: &str| {
        mac.link(
            "m.so",
            &format!("int {call}(void); int PyInit_m(void) {{ return {call}(); }}"),
            "-bundle -undefined dynamic_lookup",
        );
        mac.lab.check("m.so")
    };
    module("PyErr_Occurred").assert_sound();
    module("getpid").assert_sound();
    assert_eq!(module("clFinish").outline(), ["error symbol-not-found _clFinish"]);
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_protected_program_loses_the_variables() {
    let mac = Mac::new("x86_64");
    mac.pair("", "");
    let checked = mac.lab.check("app --env DYLD_LIBRARY_PATH=lib");
    assert_eq!(
        (checked.loads(), checked.outline()),
        (Some(true), vec!["warning library-not-loaded @rpath/libleaf.dylib".into()])
    );
    mac.lab.sh("mkdir -p mac/usr/bin; cp app mac/usr/bin; cp -r lib mac/opt");
    let checked = mac.lab.check("mac/usr/bin/app --root mac --env DYLD_LIBRARY_PATH=/opt");
    assert_eq!(checked.loads(), Some(false));
    checked.assert_says("is under System Integrity Protection");
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_root_shows_the_systems_symbols_through_its_stubs() {
    let mac = Mac::new("arm64");
    mac.link("app", CALLS_LEAF, "libSystem.tbd");
    mac.stub("sdk/usr/lib/libSystem.B.tbd", "dyld_stub_binder, _leaf");
    mac.lab.check("app --root sdk").assert_sound();
    mac.stub("sdk/usr/lib/libSystem.B.tbd", "dyld_stub_binder");
    assert_eq!(mac.lab.check("app --root sdk").outline(), ["error symbol-not-found _leaf"]);
    mac.lab.check("app").assert_sound();
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn each_release_has_its_own_rules() {
    let mut mac = Mac { versions: "10.13 15.4", ..Mac::new("x86_64") };
    let loads_on = |mac: &Mac, releases: [&str; 2]| {
        releases.map(|release| mac.lab.check(&format!("app --os-version {release}")).status == 0)
    };
    mac.pair("-compatibility_version 2", RPATH);
    mac.dylib("lib/libleaf.dylib", LEAF, "-compatibility_version 1");
    assert_eq!(loads_on(&mac, ["11", "12"]), [false, true]);

    mac.pair("-rpath /one -rpath /two", RPATH);
    mac.lab.replace_bytes("lib/libleaf.dylib", b"/two", b"/one");
    assert_eq!(loads_on(&mac, ["15.3", "15.4"]), [true, false]);

    mac.versions = "12.0 14.0";
    mac.pair("-fixup_chains", &format!("{RPATH} -no_fixup_chains"));
    assert_eq!(loads_on(&mac, ["10.14", "12"]), [false, true]);
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn an_edit_after_signing_is_fatal_only_on_arm64() {
    for (arch, outline) in [("arm64", &["error load-refused libleaf.dylib"][..]), ("x86_64", &[])] {
        let mac = Mac::new(arch);
        mac.pair("-rpath /one -adhoc_codesign", RPATH);
        mac.lab.replace_bytes("lib/libleaf.dylib", b"/one", b"/two");
        assert_eq!(mac.lab.check("app").outline(), outline);
    }
}

#[test]
#[ignore = "needs clang-19, lld-19 and llvm-19"]
fn each_slice_of_a_fat_file_is_judged() {
    let mut mac = Mac::new("x86_64");
    mac.pair("", RPATH);
    mac.lab.sh("mv app intel");
    mac.arch = "arm64";
    mac.pair("", RPATH);
    mac.lab.sh("llvm-lipo-19 -create app intel -output both");
    assert_eq!(mac.lab.check("both").outline(), ["error arch-mismatch @rpath/libleaf.dylib"]);
    mac.lab.check("both --arch arm64").assert_sound();
    assert_eq!(mac.lab.check("app --arch x86_64").outline(), ["error arch-mismatch app"]);
    survives_damage(&mac.lab, "both");
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_bundles_plug_in_is_opened_by_its_program() {
    let mac = Mac::new("arm64");
    mac.dylib("Shop.app/Contents/Frameworks/libleaf.dylib", LEAF, "");
    mac.link("Shop.app/Contents/PlugIns/extra", MID, "-bundle Shop.app/Contents/Frameworks/libleaf.dylib");
    mac.link("Shop.app/Contents/MacOS/run", "int main(void) {}", "-rpath @executable_path/../Frameworks");
    mac.lab.write("Shop.app/Contents/Info.plist", "<key>CFBundleExecutable</key>\n<string>run</string>");
    mac.lab.check("Shop.app").assert_sound();
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn a_wheel_must_not_need_a_newer_macos_than_its_tag() {
    let mac = Mac::new("x86_64");
    mac.dylib("tree/libleaf.dylib", LEAF, "");
    mac.lab.write("tree/a-1.dist-info/WHEEL", "");
    zip(&mac.lab, "tree", "a-1-py3-none-macosx_10_9_x86_64.whl");
    assert_eq!(mac.lab.check("*.whl").outline(), ["warning runtime-too-old macosx_10_9_x86_64"]);
}

#[test]
#[ignore = "needs clang-19 and ld64 530"]
fn a_trie_is_corrupt_exactly_when_the_next_link_fails() {
    let mac = Mac { linker: apple("ld"), ..Mac::new("x86_64") };
    for (length, is_sound) in [(100, true), (160, false)] {
        let name = "n".repeat(length);
        mac.dylib("libbase.dylib", &format!("int {name}(void) {{ return 0; }}"), "");
        let many: String = (0..99).map(|number| format!("int call{number}(void) {{ return 0; }}")).collect();
        mac.dylib("libleaf.dylib", &(many + LEAF), &format!("libbase.dylib -alias _{name} _alias -exported_symbol _alias -exported_symbol _leaf -exported_symbol '_call*' -rpath @loader_path"));
        let next = mac.lab.attempt(&format!(
            "{} -arch x86_64 -platform_version macos 11.0 11.0 -dylib libleaf.dylib system.tbd",
            mac.linker
        ));
        let checked = mac.lab.check("libleaf.dylib");
        assert_eq!((next.status.success(), checked.status == 0), (is_sound, is_sound), "{next:?}");
        assert_eq!(checked.report.to_string().contains("written by ld64 530"), !is_sound);
    }
}

#[test]
#[ignore = "needs clang-19 and ld64 530"]
fn a_slice_whose_objects_were_ignored_is_empty() {
    let mac = Mac { linker: apple("ld"), ..Mac::new("x86_64") };
    mac.link("full", LEAF, "-bundle");
    mac.lab.sh(&format!("{} -arch i386 -platform_version macos 10.13 10.13 -bundle -undefined dynamic_lookup source.o -o empty", mac.linker));
    mac.lab.sh(&format!("{} -create full empty -output both.so", apple("lipo")));
    let checked = mac.lab.check("both.so");
    assert_eq!(
        (checked.outline(), checked.loads()),
        (vec!["warning arch-mismatch both.so".into()], Some(true))
    );
}

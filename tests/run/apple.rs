//! The founding failures of Apple's linker, with the real one.

use crate::common::installed;
use crate::common::lab::{CALLS_LEAF, LEAF, Lab};
use crate::{Runs, assert_verified, project};

const STUB: &str = "--- !tapi-tbd-v3\narchs: [ x86_64 ]\nplatform: macosx\ninstall-name: /usr/lib/libSystem.B.dylib\nexports:\n  - archs: [ x86_64 ]\n    symbols: [ dyld_stub_binder, _leaf ]\n...\n";
const CC: &str = "clang-19 -target x86_64-apple-macos10.15";

fn linker(version: &str) -> String {
    let program = installed(version).join("bin/x86_64-apple-darwin13.4.0-ld");
    format!("{} -arch x86_64 -platform_version macos 10.15 10.15", program.display())
}

fn lab(sources: &[(&str, &str)]) -> Lab {
    let lab = project(sources);
    lab.write("project/old/usr/lib/libSystem.tbd", STUB);
    lab.sh(&format!("cd project; {CC} -c *.c"));
    lab
}

#[test]
#[ignore = "needs Apple's linker"]
fn a_link_that_ignores_the_sdk_exits_with_0_and_the_run_with_1() {
    let lab = lab(&[("module.c", &CALLS_LEAF.replace("main", "PyInit_module"))]);
    lab.sh("cd project; mkdir -p new/usr/lib; llvm-readtapi-19 --filetype=tbd-v5 old/usr/lib/libSystem.tbd -o new/usr/lib/libSystem.tbd");
    let link = |sdk| {
        format!(
            "{} -bundle -undefined dynamic_lookup module.o -syslibroot \"$PWD/{sdk}\" -lSystem -o module.so",
            linker("ld530")
        )
    };
    let ran = lab.run(&link("new"));
    assert_eq!((ran.status, &ran.report["run"]["status"]), (1, &0.into()));
    assert_verified(&ran, "sdk-mismatch", &["format 5", "older SDK `old`"]);
    lab.follow(&ran);
    assert_eq!(lab.check("project/module.so").status, 0);
    assert_eq!(lab.run(&link("old")).status, 0);
}

#[test]
#[ignore = "needs Apple's linker"]
fn a_malformed_trie_is_put_down_to_the_linker_that_wrote_it() {
    let name = format!("long_{}", "0".repeat(294));
    let many: String = (0..200).map(|step| format!("int api_{step}(void) {{ return 0; }}\n")).collect();
    let lab = lab(&[
        ("core.c", &LEAF.replace("leaf", &name)),
        ("mid.c", &many),
        ("user.c", &CALLS_LEAF.replace("leaf", "api_1")),
    ]);
    let [old, new] =
        ["ld530", "ld956"].map(|version| format!("{} -dylib -syslibroot old -lSystem", linker(version)));
    lab.sh(&format!("cd project; {old} core.o -install_name @rpath/libcore.dylib -o libcore.dylib"));
    let write = format!(
        "{old} mid.o libcore.dylib -alias _{name} _api_far -exported_symbol '_api_*' -rpath @loader_path -o libmid.dylib"
    );
    for (command, status) in [(write, 0), (format!("{new} user.o libmid.dylib -o libuser.dylib"), 1)] {
        let ran = lab.run(&command);
        assert_eq!((ran.status, &ran.report["run"]["status"]), (1, &status.into()));
        assert_verified(&ran, "corrupt-binary", &["libmid.dylib", "written by ld64 530"]);
    }
}

#[test]
#[ignore = "needs Apple's linker"]
fn a_re_exported_framework_and_then_a_missing_run_path() {
    let lab = lab(&[
        ("leaf.c", &LEAF.replace("leaf", "till")),
        ("empty.c", ""),
        ("app.c", &CALLS_LEAF.replace("leaf", "till")),
    ]);
    let link = format!("{} -syslibroot old -lSystem", linker("ld530"));
    lab.sh(&format!(
        "cd project; F=Frameworks/Shop.framework/Versions/A/Shop; mkdir -p ${{F%/*}} lib; ln -s Versions/A/Shop Frameworks/Shop.framework/Shop
         {link} -dylib leaf.o -install_name @rpath/${{F#*/}} -o $F
         {link} -dylib empty.o -reexport_library $F -install_name $PWD/lib/libshop.dylib -o lib/libshop.dylib"
    ));
    let ran = lab.run(&format!("{link} app.o -Llib -lshop -o app"));
    assert_verified(&ran, "missing-library", &["-FFrameworks"]);
    lab.follow(&ran);

    let ran = lab.run(&format!("{link} app.o -Llib -lshop -FFrameworks -o app"));
    assert_eq!(ran.status, 1);
    assert_verified(&ran, "library-not-loaded", &["no run path", "Frameworks"]);
}

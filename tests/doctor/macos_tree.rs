//! A Mac's files under `--root`.

use crate::clinic::{Clinic, assert_has, macports, sdk, steps, the};
use crate::common::commands;
use crate::common::lab::Checked;

const XCODE: &str = "/Applications/Xcode.app/Contents/Developer";
const TOOLS: &str = "/Library/Developer/CommandLineTools";

fn install(clinic: &Clinic, developer: &str, ld64: &str, stubs: u32) {
    let (bin, sdks) = match developer {
        TOOLS => ("usr/bin", "SDKs"),
        _ => ("Toolchains/XcodeDefault.xctoolchain/usr/bin", "Platforms/MacOSX.platform/Developer/SDKs"),
    };
    clinic
        .foreign(&format!("mac{developer}/{bin}/clang"), "Apple clang version 14.0.0 (clang-1400.0.29.202)");
    clinic.link(&format!("mac{developer}/{bin}/clang++"), "clang");
    clinic.foreign(&format!("mac{developer}/{bin}/ld"), &format!("@(#)PROGRAM:ld  PROJECT:{ld64}\n"));
    sdk(clinic, &format!("mac{developer}/{sdks}/MacOSX.sdk"), stubs);
}

fn mac(ld64: &str, stubs: u32) -> Clinic {
    let clinic = Clinic::new();
    clinic.lab.write(
        "mac/System/Library/CoreServices/SystemVersion.plist",
        "<key>ProductVersion</key>\n\t<string>13.1</string>",
    );
    for tool in ["cc", "c++", "ld", "xcrun"] {
        clinic.foreign(&format!("mac/usr/bin/{tool}"), "/usr/lib/libxcselect.dylib");
    }
    clinic.link("mac/var", "private/var");
    clinic.link("mac/private/var/db/xcode_select_link", XCODE);
    install(&clinic, XCODE, ld64, stubs);
    clinic
}

fn doctor(clinic: &Clinic, setup: &str) -> Checked {
    clinic.json(setup, "doctor --root mac")
}

#[test]
fn a_sound_mac_has_no_finding() {
    for (ld64, stubs) in [("ld64-530", 4), ("ld64-857.1", 4), ("ld-1167.5", 5)] {
        let checked = doctor(&mac(ld64, stubs), "");
        assert_eq!(checked.outline(), [""; 0], "{ld64}");
        assert_has(
            &checked.report["facts"],
            &["macOS 13.1", "Apple clang version 14.0.0", &format!("format v{stubs}")],
        );
    }
}

#[test]
fn the_macports_chain_leads_through_xcrun_to_xcodes_linker() {
    let clinic = mac("ld64-820.1", 4);
    macports(&clinic, "mac", "/usr/bin");
    let path = "export PATH=/opt/local/bin:/usr/bin";
    let report = clinic.json(path, "which ld --root mac").report;
    assert_eq!(
        steps(&report["chain"]),
        ["symlink ld", "symlink ld-latest", "script ld-xcode", "shim xcrun", "program ld"]
    );
    assert_eq!(report["real_path"], format!("{XCODE}/Toolchains/XcodeDefault.xctoolchain/usr/bin/ld"));
    assert_eq!((&report["program_version"], &report["driver"]["same"]), (&"ld64 820.1".into(), &true.into()));
    assert_eq!(steps(&report["shadowed"][0]["chain"]), ["shim ld", "program ld"]);
    assert_has(&report["findings"], &["820.1", "14.3"]);
    assert_has(
        &the(&doctor(&clinic, path), "warning tool-version")["wont_help"],
        &["-fuse-ld=/opt/local/bin/ld"],
    );

    std::fs::remove_file(clinic.path("mac/usr/bin/xcrun")).unwrap();
    assert_eq!(
        steps(&clinic.json(path, "which ld --root mac").report["chain"])[3..],
        ["shim ld", "program ld"]
    );
}

#[test]
fn faulty_linkers_are_named_with_an_installed_way_out() {
    for ld64 in ["ld64-819.6", "ld64-820.1", "dyld-1015.7"] {
        let clinic = mac(ld64, 4);
        install(&clinic, TOOLS, "ld-1053.12", 4);
        let finding = the(&doctor(&clinic, ""), "warning tool-version");
        assert_eq!(commands(&finding), [format!("sudo xcode-select --switch {TOOLS}")]);
        assert_eq!(doctor(&clinic, &format!("export DEVELOPER_DIR={TOOLS}")).outline(), [""; 0]);
    }
}

#[test]
fn a_linker_older_than_the_sdks_stubs_is_an_error() {
    assert_has(&the(&doctor(&mac("ld64-409.12", 4), ""), "error sdk-mismatch"), &["ld64 409.12", "v4"]);
    let clinic = mac("ld64-530", 3);
    install(&clinic, TOOLS, "ld-1167.5", 5);
    let finding =
        the(&doctor(&clinic, &format!("export SDKROOT={TOOLS}/SDKs/MacOSX.sdk")), "error sdk-mismatch");
    assert_has(&finding["fixes"], &["xcode-select --switch", "export SDKROOT=/Applications"]);
}

#[test]
fn a_stale_developer_folder_is_one_error() {
    let clinic = mac("ld64-857.1", 4);
    let finding =
        the(&doctor(&clinic, "export DEVELOPER_DIR=/Applications/Xcode-beta.app"), "error wrong-path");
    assert_eq!(commands(&finding), [format!("export DEVELOPER_DIR={XCODE}")]);

    clinic.link("mac/private/var/db/xcode_select_link", TOOLS);
    let finding = the(&doctor(&clinic, ""), "error wrong-path");
    assert_eq!(commands(&finding), [format!("sudo xcode-select --switch {XCODE}")]);
    assert_eq!(clinic.json("", "which ld --root mac").status, 1);
}

#[test]
fn two_homebrews_and_dyld_variables_are_warnings() {
    let clinic = mac("ld64-857.1", 4);
    clinic.script("mac/usr/local/bin/brew", "");
    assert_eq!(doctor(&clinic, "").outline(), [""; 0]);
    clinic.script("mac/opt/homebrew/bin/brew", "");
    let finding = the(
        &doctor(&clinic, "export PATH=/usr/local/bin:/opt/homebrew/bin:/usr/bin"),
        "warning arch-mismatch",
    );
    assert_has(&finding, &["comes first", "brew shellenv"]);
    let finding =
        the(&doctor(&clinic, "export DYLD_LIBRARY_PATH=/usr/local/cuda/lib"), "warning library-not-loaded");
    assert_has(&finding, &["DYLD_LIBRARY_PATH", "-Wl,-rpath,/usr/local/cuda/lib"]);
}

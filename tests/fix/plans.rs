//! Which edits are chosen, to which files, and what is said where there are none.

use crate::common::text;
use crate::lab::{CALLS_LEAF, CALLS_MID, LEAF, Lab, MID};
use crate::{cure, edits, fix, refuse, snapshot, stranded};

/// `app` needs `vendor/libmid.so`, which needs `deep/libleaf.so`.
fn chain(mid_flags: &str, app_flags: &str) -> Lab {
    let lab = Lab::new();
    lab.library("deep/libleaf.so", LEAF, "");
    lab.library("vendor/libmid.so", MID, &format!("-Ldeep -lleaf -Wl,--enable-new-dtags {mid_flags}"));
    lab.program("app", CALLS_MID, &format!("-Lvendor -lmid -Wl,--enable-new-dtags {app_flags}"));
    lab
}

#[test]
fn a_plan_writes_nothing_and_describes_the_file_after_it() {
    let lab = stranded();
    let before = snapshot(&lab);
    let planned = fix(&lab, "app");
    assert_eq!(
        (planned.status, planned.loads(), planned.found("libleaf.so")),
        (1, Some(true), "lib/libleaf.so")
    );
    assert_eq!(planned.outline(), ["error library-not-loaded libleaf.so"]);
    assert_eq!((&planned.report["plan"][0]["applied"], snapshot(&lab)), (&false.into(), before));
    for format in ["text", "markdown"] {
        let said = lab.sh(&format!("$BUILDWHY fix app --format {format} || true"));
        assert!(
            said.contains("patchelf --set-rpath '$ORIGIN/lib' app") && said.contains("-rpath,'$ORIGIN/lib'"),
            "{said}"
        );
    }
}

#[test]
fn the_link_flag_cures_it_for_good() {
    let lab = chain("", "");
    let planned = fix(&lab, "app");
    lab.program(
        "app",
        CALLS_MID,
        &format!("-Lvendor -lmid {}", text(&planned.report["plan"][0]["edits"][0]["link_flag"])),
    );
    lab.sh("./app");
}

#[test]
#[ignore = "needs patchelf"]
fn the_commands_make_the_same_edit() {
    for mid_flags in ["", "-Wl,-rpath,/vendor/build"] {
        let lab = chain(mid_flags, "");
        for edit in fix(&lab, "app").report["plan"][0]["edits"].as_array().unwrap() {
            lab.sh(text(&edit["command"]));
        }
        lab.sh("./app");
    }
}

#[test]
fn check_names_fix_only_where_it_has_an_edit() {
    let lab = stranded();
    lab.sh("mkdir -p a/b/c; mv app a/b/c");
    assert!(!lab.text("a/b/c/app").contains("buildwhy fix"));
    let checked = lab.check("a/b/c/app --search lib");
    let command = *crate::common::commands(&checked.report["findings"][0]).last().unwrap();
    lab.sh(&format!("{} --apply; a/b/c/app", command.replace("buildwhy", "$BUILDWHY")));
    assert!(!lab.sh("readelf -d a/b/c/app").contains("$ORIGIN"));
}

#[test]
fn the_repaired_tree_can_be_moved() {
    let lab = chain("", "");
    cure(&lab, "app", &["app set-run-path"]);
    lab.sh("mkdir moved; mv app vendor deep moved; moved/app");
}

#[test]
fn a_vendors_library_is_left_alone() {
    let own = "-Wl,-rpath,'$ORIGIN/vendor'";
    cure(&chain("", own), "app", &["app set-run-path"]);
    let lab = chain("-Wl,-rpath,/vendor/build", own);
    cure(&lab, "app", &["app add-needed", "app set-run-path"]);
    lab.sh("./app");
}

#[test]
fn a_library_that_is_named_too_is_mended_itself() {
    let lab = chain("", "-Wl,-rpath,'$ORIGIN/vendor'");
    lab.sh("cp app second");
    cure(&lab, ".", &["vendor/libmid.so set-run-path"]);
    lab.sh("./app; ./second");
}

#[test]
fn a_vendors_library_is_edited_as_the_last_resort() {
    let lab = Lab::new();
    lab.program("build/libleaf.so", LEAF, "-shared -fPIC");
    lab.library("lib/libmid.so", MID, "$PWD/build/libleaf.so -Wl,-rpath,'$ORIGIN'");
    lab.program("app", CALLS_MID, "-Llib -lmid -Wl,-rpath,'$ORIGIN/lib'");
    lab.sh("mv build/libleaf.so lib");
    let fixed = cure(&lab, "app", &["lib/libmid.so change-needed"]);
    assert!(text(&fixed.report["plan"][0]["notes"][0]).contains("was not named"));
    assert_eq!(fixed.report["plan"][0]["backup"], "lib/.libmid.so.buildwhy-backup");
    lab.sh("./app");
}

#[test]
fn a_cure_is_made_though_another_fault_remains() {
    let lab = stranded();
    lab.library("libgone.so", "int gone;", "");
    lab.program("app", CALLS_LEAF, "-L. -lgone -Llib -lleaf");
    lab.sh("rm libgone.so");
    let fixed = fix(&lab, "app --apply");
    assert_eq!((fixed.status, edits(&fixed)), (1, vec!["app set-run-path".into()]));
    assert_eq!(fixed.outline(), ["error library-not-loaded libgone.so"]);
    refuse(&lab, "app", "no fit `libgone.so` lies nearby");
}

#[test]
fn a_copy_that_lacks_a_symbol_is_not_chosen() {
    let lab = stranded();
    lab.library("libleaf.so", "int other;", "");
    assert_eq!(fix(&lab, "app").found("libleaf.so"), "lib/libleaf.so");
    lab.sh("rm -r lib");
    refuse(&lab, "app", "but then `app` needs `leaf`");
}

#[test]
fn the_right_copy_is_put_before_a_stale_or_broken_one() {
    for spoil in
        ["cp stale.so old/libleaf.so", "echo '<html>' > old/libleaf.so", "ln -s libleaf.so old/libleaf.so"]
    {
        let lab = stranded();
        lab.library("stale.so", "int other;", "");
        lab.program("app", CALLS_LEAF, "-Llib -lleaf -Wl,-rpath,'$ORIGIN/old'");
        lab.sh(&format!("mkdir old; {spoil}"));
        cure(&lab, "app", &["app set-run-path"]);
        assert!(lab.sh("./app; readelf -d app").contains("[$ORIGIN/lib:$ORIGIN/old]"));
    }
}

#[test]
fn a_library_is_recognised_by_its_soname_but_not_in_another_version() {
    let lab = Lab::new();
    lab.library("lib/libleaf.so.1.2", LEAF, "-Wl,-soname,libleaf.so.1");
    lab.program("app", CALLS_LEAF, "lib/libleaf.so.1.2");
    lab.sh("cp app other");
    cure(&lab, "app", &["app change-needed", "app set-run-path"]);
    lab.sh("./app; rm lib/*");
    lab.library("lib/libleaf.so.2", LEAF, "");
    refuse(&lab, "other", "no fit `libleaf.so.1`");
}

#[test]
fn a_well_known_library_that_was_left_out_of_the_link_is_added() {
    let lab = Lab::new();
    lab.library("plugin.so", "double cbrt(double); double root(double x) { return cbrt(x); }", "");
    cure(&lab, "plugin.so", &["plugin.so add-needed"]);
    lab.agree_on_library("plugin.so").assert_sound();
    lab.library("plugin.so", MID, "");
    refuse(&lab, "plugin.so", "an edit cannot add code");
}

#[test]
fn a_stub_of_the_gpu_driver_is_never_recorded() {
    let lab = Lab::new();
    lab.library("lib/libcuda.so.1", LEAF, "");
    lab.program("app", CALLS_LEAF, "lib/libcuda.so.1");
    assert_eq!(edits(&fix(&lab, "app")), [""; 0]);
}

#[test]
fn a_run_path_in_a_root_is_spelled_as_that_system_would() {
    let lab = Lab::new();
    lab.library("image/opt/leaf/lib/libleaf.so", LEAF, "-nostdlib");
    lab.library("image/usr/share/mid.so", MID, "-nostdlib -Limage/opt/leaf/lib -lleaf");
    cure(
        &lab,
        "image/usr/share/mid.so --root image --search image/opt",
        &["image/usr/share/mid.so set-run-path"],
    );
    assert!(lab.sh("readelf -d image/usr/share/mid.so").contains("[/opt/leaf/lib]"));
}

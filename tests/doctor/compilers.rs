//! Compilers, flags and search paths, with the host's own `cc`.

use crate::clinic::{Clinic, assert_has, assert_no_error, the};
use crate::common::lab::LEAF;
use crate::common::{commands, installed};

#[test]
fn this_machine_has_no_error_and_the_probes_leave_nothing_behind() {
    let clinic = Clinic::new();
    let checked = clinic.doctor("mkdir tmp; export TMPDIR=$PWD/tmp CFLAGS='-save-temps -MD --coverage'");
    assert_no_error(&checked);
    assert_eq!(checked.report["facts"]["cc"]["probe"], "compiles, links and runs");
    assert_eq!(clinic.lab.sh("find . -mindepth 1"), "./tmp\n");
}

#[test]
fn strict_flags_and_relative_paths_are_no_fault() {
    let clinic = Clinic::new();
    clinic.lab.write("inc/config.h", "typedef int configured;\n");
    clinic.lab.library("lib/libleaf.so", LEAF, "");
    let flags = "CFLAGS='-std=c89 -pedantic -Wall -Wextra -Werror -I inc -include config.h $(shell pkg-config --cflags z)' LDFLAGS='-Llib -Wl,--no-as-needed -lleaf'";
    assert_no_error(&clinic.doctor(&format!("export {flags} LD_LIBRARY_PATH=lib")));
}

#[test]
fn an_unknown_flag_is_named_with_its_variable_and_the_others_are_kept() {
    let clinic = Clinic::new();
    let finding = clinic.cure("export CFLAGS='-O2 -fno-such-flag -DA=\"b c\"'", "error unsupported-flag");
    assert_eq!(
        (&finding["subject"], &finding["location"]["file"]),
        (&"-fno-such-flag".into(), &"CFLAGS".into())
    );
    assert_eq!(commands(&finding)[0], r#"export CFLAGS="-O2 '-DA=b c'""#);

    clinic.cure("export CC='cc -fno-such-flag'", "error unsupported-flag");
    clinic.cure("export CFLAGS='-fno-one -O2 -fno-other'", "error unsupported-flag");
    let finding = clinic.cure("export LDFLAGS='-lm -lno-such-library'", "error missing-library");
    assert_eq!(commands(&finding)[0], "export LDFLAGS=-lm");
}

#[test]
fn a_search_path_that_hides_a_system_header_is_found_by_trial() {
    let clinic = Clinic::new();
    clinic.lab.write("bad/stdlib.h", "this is no C\n");
    clinic.lab.write("good/own.h", "");
    let finding = clinic.cure("export CPATH=$PWD/good:$PWD/bad", "error wrong-path");
    assert_eq!(commands(&finding)[0], format!("export CPATH={}", clinic.path("good")));
}

#[test]
fn a_library_that_links_and_does_not_load_gets_a_run_path() {
    let clinic = Clinic::new();
    clinic.lab.library("lib/libleaf.so", LEAF, "");
    let finding =
        clinic.cure("export LDFLAGS=\"-L$PWD/lib -Wl,--no-as-needed -lleaf\"", "error library-not-loaded");
    assert_has(&finding, &["libleaf.so", "-Wl,-rpath,"]);
}

#[test]
fn absence_is_an_error_only_for_c_or_when_asked_for() {
    let clinic = Clinic::new();
    let checked = clinic.doctor("export PATH=$PWD");
    assert_eq!(the(&checked, "error missing-tool")["subject"], "cc");
    assert_eq!(checked.report["facts"]["fortran"]["status"], "absent");
    for variable in ["CC", "CXX", "FC", "AR", "CUDACXX"] {
        let finding = clinic.cure(&format!("export {variable}=no-such-tool"), "error missing-tool");
        assert_eq!(
            (&finding["subject"], &finding["location"]["file"]),
            (&"no-such-tool".into(), &variable.into())
        );
    }
}

#[test]
fn a_tool_that_hangs_or_crashes_is_a_finding() {
    let clinic = Clinic::new();
    clinic.script("hangs", "exec sleep 600");
    let hang = clinic.json("export CC=$PWD/hangs", "doctor --timeout 1");
    assert_eq!(
        (hang.outline()[0].clone(), hang.status),
        (format!("error timeout {}", clinic.path("hangs")), 1)
    );

    clinic.script("crashes", "case \"$*\" in *-c*) kill -SEGV $$ ;; esac\nexec cc \"$@\"");
    assert_has(&the(&clinic.doctor("export CC=$PWD/crashes"), "error tool-crash"), &["SIGSEGV"]);
    assert_has(&the(&clinic.doctor("export CC=true"), "error unknown"), &["writes no file"]);
}

#[test]
fn a_broken_linker_early_on_path_is_named_with_the_copy_that_works() {
    let clinic = Clinic::new();
    clinic.script("old/ld", "[ \"$1\" = -v ] && exec echo 'GNU ld version 2.20.51'\necho \"$0: unrecognized option '--eh-frame-hdr'\" >&2; exit 1");
    let finding = clinic.cure("export PATH=$PWD/old:$PATH COMPILER_PATH=", "error tool-version");
    assert_has(&finding, &["old/ld", "2.20.51", "too old"]);
}

#[test]
fn an_open_quote_is_not_passed_over() {
    assert_eq!(
        the(&Clinic::new().doctor("export CFLAGS='-DA=\"b'"), "error script-error")["subject"],
        "CFLAGS"
    );
}

#[test]
#[ignore = "needs clang-19, musl-gcc, ccache and the aarch64 cross compilers"]
fn working_cross_toolchains_and_launchers_have_no_error() {
    let clinic = Clinic::new();
    for (setting, probe) in [
        ("CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++", "compiles and links; not run here"),
        (
            "CC='clang-19 --target=aarch64-linux-gnu' LDFLAGS=-march=armv8-a",
            "compiles and links; not run here",
        ),
        ("CC='clang-19 --target=thumbv7em-none-eabi'", "compiles; a freestanding program is not linked"),
        ("CC=musl-gcc", "compiles, links and runs"),
        ("CC='ccache gcc' CCACHE_DIR=$PWD/cache", "compiles, links and runs"),
    ] {
        let checked = clinic.doctor(&format!("export {setting}"));
        assert_no_error(&checked);
        assert_eq!(checked.report["facts"]["cc"]["probe"], probe, "{setting}");
    }
    the(&clinic.doctor("export CC=aarch64-linux-gnu-gcc CXX=g++"), "error arch-mismatch");
    clinic.cure("export CC=clang-19 CFLAGS='-O2 -Wno-such-warning'", "warning unsupported-flag");
}

#[test]
#[ignore = "needs conda-forge's GCC 15"]
fn a_fresh_conda_compiler_environment_has_no_error() {
    let prefix = installed("gcc15").display().to_string();
    let activate = format!(
        "export CONDA_PREFIX={prefix} PATH={prefix}/bin:$PATH; for s in {prefix}/etc/conda/activate.d/*.sh; do . $s; done"
    );
    let checked = Clinic::new()
        .doctor(&format!("exec bash -c '{activate}; exec \"$BUILDWHY\" doctor --timeout 300 --format json'"));
    assert_no_error(&checked);
    for compiler in ["cc", "c++", "fortran"] {
        assert_has(&checked.report["facts"][compiler], &["conda", "compiles, links and runs"]);
    }
}

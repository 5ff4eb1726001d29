//! Runtimes, binutils, Python and the machine's resources.

use crate::clinic::{Clinic, all, assert_has, the};
use crate::common::{commands, installed};

const CONDA_TOOL: &str = "bin/x86_64-conda-linux-gnu";

fn tree() -> Clinic {
    let clinic = Clinic::new();
    clinic.lab.write("root/etc/os-release", "PRETTY_NAME=\"Debian GNU/Linux 12\"\n");
    clinic.lab.write("root/etc/debian_version", "12.5\n");
    clinic.foreign("root/usr/bin/gcc-12", "");
    clinic.link("root/usr/bin/cc", "/usr/bin/gcc-12");
    clinic
}

#[test]
fn memory_is_divided_among_the_jobs_within_the_control_groups_limit() {
    let clinic = tree();
    clinic.lab.write("root/proc/meminfo", "MemTotal:       65536000 kB\nMemAvailable:   60000000 kB\n");
    clinic.lab.write("root/proc/cpuinfo", "processor\t: 0\n".repeat(16));
    assert_eq!(clinic.json("export MAKEFLAGS=-j16", "doctor --root root").outline(), [""; 0]);

    clinic.lab.write("root/proc/self/cgroup", "0::/ci/job\n");
    clinic.lab.write("root/sys/fs/cgroup/ci/job/memory.max", "max\n");
    clinic.lab.write("root/sys/fs/cgroup/ci/memory.max", "8589934592\n");
    let finding = the(&clinic.json("export MAKEFLAGS=-j16", "doctor --root root"), "warning out-of-memory");
    assert_has(&finding, &["16 parallel jobs", "512 MiB", "export MAKEFLAGS=-j4"]);
    the(&clinic.json("export MAKEFLAGS='-j -k'", "doctor --root root"), "warning out-of-memory");
}

#[test]
fn a_temporary_folder_that_is_absent_or_noexec_is_named() {
    let clinic = tree();
    clinic.lab.write("root/proc/mounts", "tmpfs /tmp tmpfs rw,nosuid,nodev,noexec,relatime 0 0\n");
    assert_eq!(
        the(&clinic.json("unset TMPDIR", "doctor --root root"), "warning load-refused")["subject"],
        "/tmp"
    );
    clinic.cure("export HOME=$PWD TMPDIR=$PWD/gone", "error wrong-path");
}

#[test]
fn python_without_headers_is_a_warning_with_its_package() {
    let clinic = tree();
    clinic.foreign("root/usr/bin/python3.11", "");
    clinic.link("root/usr/bin/python3", "python3.11");
    let finding = the(&clinic.json("", "doctor --root root"), "warning missing-header");
    assert_eq!(commands(&finding), ["sudo apt-get install python3.11-dev"]);
    clinic.lab.write("root/usr/include/python3.11/Python.h", "");
    assert_eq!(clinic.json("", "doctor --root root").outline(), [""; 0]);
}

#[test]
fn under_a_root_nothing_runs_and_the_hosts_own_variables_do_not_count() {
    let clinic = tree();
    clinic.script("root/usr/bin/gcc-12", &format!("touch {}", clinic.path("ran")));
    let checked = clinic.json("export CXX=/bin/sh CUDA_HOME=$PWD", "doctor --root root");
    assert_eq!((checked.outline(), &checked.report["probed"]), (Vec::new(), &false.into()));
    assert_eq!(clinic.json("", "which cc --root root").status, 0);
    assert!(!clinic.lab.path("ran").exists());
    the(&clinic.json("", "doctor --root root --env CXX=/bin/sh"), "error missing-tool");
    assert_eq!(clinic.json("", "doctor --root nowhere").status, 2);
}

#[test]
#[ignore = "needs g++, and conda-forge's GCC 15 and libstdc++ 9"]
fn the_libstdcxx_that_loads_is_held_against_the_compilers() {
    let clinic = Clinic::new();
    let old = format!("export LD_LIBRARY_PATH={}/lib", installed("libstdcxx9").display());
    assert_has(&clinic.cure(&old, "warning runtime-too-old"), &["GLIBCXX_3.4.28", "LD_LIBRARY_PATH"]);

    // Like a GCC built in a folder of its own, this one records no run path.
    let gcc = installed("gcc15").display().to_string();
    clinic.lab.sh(&format!("{gcc}/{CONDA_TOOL}-g++ -dumpspecs > specs"));
    let setup = format!("export CXX='{gcc}/{CONDA_TOOL}-g++ -specs=specs'");
    assert_has(&clinic.cure(&setup, "error runtime-too-old"), &["libstdc++", "-Wl,-rpath,"]);
}

#[test]
#[ignore = "needs GCC 11 or newer, and conda-forge's binutils 2.34"]
fn real_binutils_that_are_too_old_are_named() {
    let clinic = Clinic::new();
    for tool in ["as", "ld"] {
        clinic.link(
            &format!("{tool}/{tool}"),
            &format!("{}/{CONDA_TOOL}-{tool}", installed("binutils234").display()),
        );
        let finding = clinic.cure(&format!("export PATH=$PWD/{tool}:$PATH"), "error tool-version");
        assert_has(&finding, &["2.34", "too old"]);
    }
}

#[test]
#[ignore = "needs Python 3, g++, and conda-forge's GCC 15, binutils 2.34 and libstdc++ 9"]
fn condas_linker_and_runtime_are_held_against_the_systems() {
    let clinic = Clinic::new();
    let gcc = installed("gcc15").display().to_string();
    clinic.link("linker/ld", &format!("{gcc}/{CONDA_TOOL}-ld"));
    assert_has(&clinic.cure("export PATH=$PWD/linker:$PATH", "warning sdk-mismatch"), &["conda's"]);
    let mixed = clinic.doctor(&format!("export CC={gcc}/{CONDA_TOOL}-gcc CPPFLAGS=-I/usr/include"));
    assert_has(&mixed.report["findings"][0], &["CPPFLAGS", "/usr/include"]);

    clinic.lab.sh("mkdir -p env/conda-meta env/bin && cp -L /usr/bin/python3 env/bin");
    clinic.link("env/compiler_compat/ld", &format!("{}/{CONDA_TOOL}-ld", installed("binutils234").display()));
    clinic
        .link("env/lib/libstdc++.so.6", &format!("{}/lib/libstdc++.so.6", installed("libstdcxx9").display()));
    let setup = "export PATH=$PWD/env/bin:$PATH";
    assert_has(&all(&clinic.doctor(setup), "warning runtime-too-old")[0], &["conda's Python"]);
    assert_has(&clinic.cure(setup, "error sdk-mismatch"), &["compiler_compat"]);
}

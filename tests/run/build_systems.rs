//! Remedies in the form that each build system takes, and the logs that they hide or delete.

use crate::common::lab::{CALLS_LEAF, LEAF, Lab};
use crate::{Runs, assert_verified, project};

const MATHS: (&str, &str) = ("a.c", "double cbrt(double); int main(int n, char **a) { return cbrt(n); }");
const PC: &str = "prefix=/\nName: shop\nDescription: shop\nVersion: 1.4\nLibs:\n";
/// A build backend that needs no download. It runs `build.sh`, and packs the modules that this makes.
const BACKEND: &str = r#"
import glob, subprocess, zipfile
exec(open("prelude.py").read())
def build_wheel(folder, *_, **__):
    subprocess.run(["sh", "build.sh"], check=True)
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        for name in glob.glob("*.so"): wheel.write(name)
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: shop\nVersion: 1\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n")
        wheel.writestr("shop-1.dist-info/RECORD", "".join(f"{name},,\n" for name in wheel.namelist()))
    return "shop-1-py3-none-any.whl"
"#;
const PIP: &str = "../env/bin/pip install --no-index --disable-pip-version-check";

fn python_package(prelude: &str, build: &str) -> Lab {
    let manifest = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n";
    let lab = project(&[
        ("pyproject.toml", manifest),
        ("backend.py", BACKEND),
        ("prelude.py", prelude),
        ("build.sh", build),
    ]);
    lab.sh("python3 -m venv env");
    lab
}

#[test]
#[ignore = "needs make, CMake and Meson"]
fn a_library_is_added_in_each_build_systems_way() {
    for (file, content, command) in [
        ("Makefile", "LIBS = -ldl\napp: a.o\n\t$(CC) a.o $(LIBS) -o app\n", "make"),
        ("Makefile", "app: a.o\n\t@$(CC) $(LDFLAGS) a.o -o app\n", "make"),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_executable(app a.c)",
            "sh -c 'cmake -B build && cmake --build build'",
        ),
        (
            "meson.build",
            "project('a', 'c')\nexecutable('app', 'a.c')",
            "sh -c 'meson setup build && ninja -C build'",
        ),
    ] {
        let lab = project(&[MATHS, (file, content)]);
        let ran = lab.run(command);
        assert_verified(&ran, "undefined-symbol", &["-lm"]);
        lab.follow(&ran);
    }
}

#[test]
#[ignore = "needs make"]
fn a_warning_made_fatal_by_the_makefile() {
    let lab =
        project(&[("a.c", "int main(void) { int idle; }"), ("Makefile", "CFLAGS = -Wall -Werror\na: a.c\n")]);
    let ran = lab.run("make");
    assert_verified(&ran, "warning-as-error", &["Makefile:1"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs pkg-config and Meson"]
fn a_package_in_an_unsearched_prefix_and_one_of_the_wrong_version() {
    let lab = project(&[("meson.build", "project('a', 'c')\ndependency('shop')")]);
    lab.write("old/lib/pkgconfig/shop.pc", PC);
    let ran = lab.run("meson setup build");
    assert_verified(&ran, "missing-package", &["PKG_CONFIG_PATH", "old/lib/pkgconfig"]);
    lab.follow(&ran);

    lab.write("new/lib/pkgconfig/shop.pc", PC.replace("1.4", "2.2"));
    let setup = "export PKG_CONFIG_PATH=$PWD/../old/lib/pkgconfig";
    let ran = lab.run_after(setup, "pkg-config --print-errors 'shop >= 2'");
    assert_verified(&ran, "dependency-version", &["version 1.4", "version 2.2"]);
    lab.follow_after(setup, &ran);
}

#[test]
#[ignore = "needs CMake"]
fn a_cmake_package_in_an_unsearched_prefix() {
    let lab = project(&[(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nfind_package(Shop REQUIRED)",
    )]);
    lab.write("kit/lib/cmake/Shop/ShopConfig.cmake", "");
    let ran = lab.run("cmake -B build");
    assert_verified(&ran, "missing-package", &["CMAKE_PREFIX_PATH"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs Autoconf, CMake and Meson"]
fn the_real_error_is_read_from_each_configure_steps_own_log() {
    for (file, content, command) in [
        ("configure.ac", "AC_INIT([a], [1])\nAC_PROG_CC\nAC_OUTPUT\n", "sh -c 'autoconf && ./configure'"),
        ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(a C)", "cmake -B build"),
        ("meson.build", "project('a', 'c')", "meson setup build"),
    ] {
        let lab = project(&[(file, content)]);
        let ran = lab.run_after("export CFLAGS=-fno-such-thing", command);
        assert_verified(&ran, "unsupported-flag", &["-fno-such-thing"]);
        lab.follow(&ran);
    }
}

#[test]
#[ignore = "needs CMake"]
fn a_flag_that_fails_every_check_is_found_behind_the_projects_own_complaint() {
    let script = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\ninclude(CheckTypeSize)\ncheck_type_size(int INT)\n\
        if(NOT INT)\nmessage(FATAL_ERROR \"Could not detect a valid integer type\")\nendif()";
    let lab = project(&[("CMakeLists.txt", script)]);
    let ran =
        lab.run_after("export LDFLAGS=--specs=absent.specs", "cmake -B build -DCMAKE_C_COMPILER_WORKS=1");
    assert_eq!(ran.report["findings"][0]["certainty"], "verified", "{:#}", ran.report);
    ran.assert_says("LDFLAGS");
    lab.follow(&ran);
}

#[test]
#[ignore = "needs Autoconf and Python's venv"]
fn a_log_that_pip_deletes_is_still_read_and_nothing_of_pips_is_left() {
    let lab = python_package("", "./configure");
    lab.write(
        "project/configure.ac",
        "AC_INIT([a], [1])\nAC_PROG_CC\nsleep 1\nAC_CHECK_HEADER([shop.h], [], [AC_MSG_ERROR([no shop])])\n",
    );
    lab.write("kit/include/shop.h", "#include <till-zq.h>\n");
    lab.sh("cd project; autoconf; cd ..; mv project shop-1; mkdir project tmp; tar czf project/shop-1.tar.gz shop-1; rm -r shop-1");
    let ran =
        lab.run_after("export TMPDIR=$PWD/../tmp CPATH=$PWD/../kit/include", &format!("{PIP} shop-1.tar.gz"));
    assert_eq!(ran.outline()[0], "error missing-header till-zq.h", "{:#}", ran.report);
    let log = crate::common::text(&ran.report["findings"][0]["location"]["file"]);
    assert!(log.ends_with("config.log") && std::path::Path::new(log).exists(), "{log}");
    assert_eq!(lab.sh("ls -A tmp"), "");
}

#[test]
#[ignore = "needs Python's venv"]
fn a_module_that_build_isolation_hides() {
    let lab = python_package("import shopgen", "");
    lab.sh("cd env/lib/*/site-packages; touch shopgen.py");
    let ran = lab.run(&format!("{PIP} ."));
    assert_verified(&ran, "missing-package", &["isolation hides", "--no-build-isolation"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs Python's venv"]
fn a_module_that_pip_installs_and_that_cannot_load() {
    let lab = python_package("", "cc -shared -fPIC a.c $LDFLAGS -L../kit/lib -lleaf -o shop.so");
    lab.write("project/a.c", CALLS_LEAF.replace("main", "PyInit_shop"));
    lab.library("kit/lib/libleaf.so", LEAF, "");
    let ran = lab.run(&format!("{PIP} ."));
    assert_eq!(ran.status, 1);
    assert_verified(&ran, "library-not-loaded", &["site-packages/shop.so", "--force-reinstall"]);
    lab.follow(&ran);
    lab.sh("env/bin/python -c 'import ctypes, glob; ctypes.CDLL(glob.glob(\"env/lib/*/*/shop.so\")[0])'");
}

#[test]
#[ignore = "needs Python's venv"]
fn a_prebuilt_wheel_that_cannot_load_is_not_to_be_linked_again() {
    let lab = python_package("", "cc -shared -fPIC a.c -Llib -lleaf -o shop.so");
    lab.write("project/a.c", CALLS_LEAF.replace("main", "PyInit_shop"));
    lab.library("project/lib/libleaf.so", LEAF, "");
    lab.sh("cd project; ../env/bin/pip wheel --quiet --no-index --no-cache-dir .; sleep 0.1");
    let ran = lab.run(&format!("{PIP} shop-*.whl"));
    assert_verified(&ran, "library-not-loaded", &["the fault is in that wheel"]);
    assert!(!ran.report["findings"].to_string().contains("--force-reinstall"), "{:#}", ran.report);
}

#[test]
#[ignore = "needs Autoconf, make and an AArch64 compiler"]
fn a_cross_compiler_that_is_left_in_cc() {
    let setup = "export CC=aarch64-linux-gnu-gcc";
    for (file, content, command) in [
        ("configure.ac", "AC_INIT([a], [1])\nAC_PROG_CC\n", "sh -c 'autoconf && ./configure'"),
        ("Makefile", "app: a.o\n\tgcc a.o -lm -o app\n", "make"),
    ] {
        let lab = project(&[MATHS, (file, content)]);
        let ran = lab.run_after(setup, command);
        assert_verified(&ran, "arch-mismatch", &["`CC` is a cross compiler"]);
        lab.follow_after(setup, &ran);
    }
}

#[test]
#[ignore = "needs CMake"]
fn a_build_folder_that_was_moved() {
    let lab = project(&[("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)")]);
    lab.sh("cd project; cmake -B old; mv old build");
    let ran = lab.run("cmake -B build");
    assert_verified(&ran, "wrong-path", &["project/old"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_standard_that_the_user_forces_is_offered_and_not_verified() {
    let lab = project(&[
        ("a.cc", "#include <optional>\nstd::optional<int> a;"),
        ("build.sh", "c++ -std=c++17 $CXXFLAGS -c a.cc"),
    ]);
    let ran = lab.run_after("export CXXFLAGS=-std=c++11", "sh build.sh");
    assert_eq!(ran.report["findings"][0]["certainty"], "likely");
    lab.follow(&ran);
}

#[test]
#[ignore = "needs make"]
fn a_recipe_without_variables_gets_a_run_path_and_no_command_that_would_do_nothing() {
    let makefile = "app: b.o\n\tcc b.o -L../far -lleaf -o app\nmaths: a.o\n\t@cc a.o -o maths\n";
    let lab = project(&[MATHS, ("b.c", CALLS_LEAF), ("Makefile", makefile)]);
    lab.library("far/libleaf.so", LEAF, "");
    let ran = lab.run("make app");
    assert_verified(&ran, "library-not-loaded", &["far/libleaf.so"]);
    lab.follow(&ran);
    lab.sh("project/app");
    let ran = lab.run("make maths");
    assert_verified(&ran, "undefined-symbol", &["-lm"]);
    assert!(ran.report["findings"][0]["fixes"][0]["command"].is_null());
}

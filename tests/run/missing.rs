//! Headers, libraries, tools and paths that were not found.

use crate::common::lab::{CALLS_LEAF, LEAF};
use crate::{Runs, assert_verified, project};

const USES_SHOP: &str = "#include <shop/till.h>\nint main(void) { return TILL; }\n";

#[test]
fn a_header_in_an_unsearched_folder_of_the_project() {
    let lab = project(&[("a.c", USES_SHOP), ("vendor/include/shop/till.h", "#define TILL 0\n")]);
    let ran = lab.run("cc a.c");
    assert_verified(&ran, "missing-header", &["-Ivendor/include"]);
    lab.follow(&ran);
}

#[test]
fn a_header_and_its_library_in_a_prefix_beside_the_project() {
    let lab = project(&[
        ("a.c", &format!("#include <shop/till.h>\n{CALLS_LEAF}")),
        ("build.sh", "cc a.c -lleaf && ./a.out"),
    ]);
    lab.write("opt/shop/include/shop/till.h", "");
    lab.library("opt/shop/lib/libleaf.so", LEAF, "");
    let ran = lab.run("sh build.sh");
    assert_verified(&ran, "missing-header", &["opt/shop/include", "CPATH"]);
    lab.follow(&ran);
}

#[test]
fn another_packages_config_h_is_not_offered() {
    let lab =
        project(&[("a.c", "#include \"config.h\"\n"), ("config.h.in", ""), ("node_modules/x/config.h", "")]);
    assert_verified(&lab.run("cc -c a.c"), "missing-header", &["config.h.in"]);
}

#[test]
fn a_header_in_another_letter_case() {
    let lab = project(&[("a.c", "#include \"Till.h\"\n"), ("till.h", "")]);
    assert_verified(&lab.run("cc -c a.c"), "missing-header", &["include `till.h`"]);
}

#[test]
fn a_header_of_an_empty_submodule() {
    let lab = project(&[("a.c", USES_SHOP), (".gitmodules", "[submodule \"shop\"]\n\tpath = deps/shop\n")]);
    assert_verified(&lab.run("cc -c a.c"), "missing-header", &["git submodule update"]);
}

#[test]
fn a_header_that_is_nowhere() {
    let ran = project(&[("a.c", USES_SHOP)]).run("cc -c a.c");
    assert_verified(&ran, "missing-header", &["is not installed"]);
    assert!(!ran.report.to_string().contains("if it is installed"));
}

#[test]
fn a_library_in_an_unsearched_folder_gets_a_run_path_too() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("project/deps/lib/libleaf.so", LEAF, "");
    let ran = lab.run("cc a.c -lleaf");
    assert_verified(&ran, "missing-library", &["-Ldeps/lib"]);
    lab.follow(&ran);
    lab.sh("project/a.out");
}

#[test]
fn a_library_with_only_its_runtime_name() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("project/lib/libleaf.so.1", LEAF, "");
    let ran = lab.run("cc a.c -Llib -lleaf");
    assert_verified(&ran, "missing-library", &["libleaf.so.1"]);
    lab.follow(&ran);
}

#[test]
#[ignore = "needs an AArch64 compiler"]
fn a_library_for_another_architecture_on_the_link_path() {
    let lab = project(&[("a.c", CALLS_LEAF), ("leaf.c", LEAF)]);
    lab.sh("cd project; mkdir arm; aarch64-linux-gnu-gcc -shared leaf.c -o arm/libleaf.so");
    assert_verified(
        &lab.run("cc a.c -Larm -lleaf"),
        "arch-mismatch",
        &["aarch64", "x86_64", "arm/libleaf.so"],
    );

    lab.library("project/native/libleaf.so", LEAF, "");
    for command in ["cc a.c -Larm -lleaf", "cc a.c arm/libleaf.so"] {
        let ran = lab.run(command);
        assert_verified(&ran, "arch-mismatch", &["native/libleaf.so"]);
        lab.follow(&ran);
    }
}

#[test]
fn an_input_that_is_no_binary_is_named_for_what_it_is() {
    let lab = project(&[
        ("a.c", CALLS_LEAF),
        ("lib/libleaf.so", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
    ]);
    assert_verified(&lab.run("cc a.c -Llib -lleaf"), "corrupt-binary", &["Git LFS", "git lfs pull"]);

    lab.library("project/lib/libleaf.so.1", LEAF, "");
    lab.write("project/lib/libleaf.so", "libleaf.so.1");
    let ran = lab.run("cc a.c -Llib -lleaf");
    assert_verified(&ran, "corrupt-binary", &["should be a link"]);
    lab.follow(&ran);
}

#[test]
fn a_tool_that_is_off_the_path() {
    let lab = project(&[("tools/bin/shopgen", "#!/bin/sh\n"), ("build.sh", "shopgen")]);
    lab.sh("chmod +x project/tools/bin/shopgen");
    let ran = lab.run("sh build.sh");
    assert_verified(&ran, "missing-tool", &["tools/bin"]);
    lab.follow(&ran);
}

#[test]
fn a_compiler_variable_that_names_nothing() {
    let lab = project(&[("a.c", "int a;"), ("build.sh", "$CC -c a.c")]);
    let ran = lab.run_after("export CC=gcc-3", "sh build.sh");
    assert_verified(&ran, "missing-tool", &["`CC` names `gcc-3`"]);
    lab.follow(&ran);
}

#[test]
fn a_wrong_path_gets_the_sibling_that_exists() {
    let lab = project(&[("kit/lib/libshop.dylib", "")]);
    let ran = lab.run("cp kit/lib64/libshop.so .");
    assert_verified(&ran, "wrong-path", &["`kit/lib`", "`libshop.dylib`"]);
}

#[test]
fn a_wrong_path_in_a_variable_is_corrected_there() {
    let lab = project(&[("shop-2.1/include/till.h", ""), ("build.sh", "cp \"$SHOP_HOME/include/till.h\" .")]);
    let ran = lab.run_after("export SHOP_HOME=$PWD/shop-1.9", "sh build.sh");
    assert_verified(&ran, "wrong-path", &["SHOP_HOME", "shop-2.1"]);
    lab.follow(&ran);
}

#[test]
fn a_shadowing_header_of_an_older_version() {
    let lab = project(&[
        ("a.c", USES_SHOP),
        ("build.sh", "cc a.c -isystem new/include"),
        ("old/include/shop/till.h", "#define SHOP_VERSION \"1.4\"\n"),
        ("new/include/shop/till.h", "#define SHOP_VERSION \"2.0\"\n#define TILL 0\n"),
    ]);
    let ran = lab.run_after("export CPATH=$PWD/old/include", "sh build.sh");
    assert_verified(&ran, "dependency-version", &["version 1.4", "version 2.0", "CPATH"]);
    lab.follow(&ran);
}

#[test]
fn a_flag_that_the_compiler_refuses_is_traced_to_its_variable() {
    let lab = project(&[("a.c", "int a;"), ("build.sh", "cc $CFLAGS -c a.c")]);
    let ran = lab.run_after("export CFLAGS='-O1 -fno-such-thing'", "sh build.sh");
    assert_verified(&ran, "unsupported-flag", &["`CFLAGS`", "export CFLAGS=-O1 &&"]);
    lab.follow(&ran);
}

#[test]
fn a_memory_limit() {
    let lab =
        project(&[("a.c", "#define A(x) x x x x x x x x x x\nint a[] = { A(A(A(A(A(A(1+))))))1, };\n")]);
    let ran = lab.run("sh -c 'ulimit -v 90000; cc -c a.c'");
    assert_verified(&ran, "out-of-memory", &["87 MiB"]);
}

#[test]
fn a_home_variable_that_is_one_level_off() {
    let lab = project(&[("kit/include/till.h", ""), ("build.sh", "cp \"$SHOP_HOME/include/till.h\" .")]);
    lab.write("project/kit/bin/shopgen", "");
    let ran = lab.run_after("export SHOP_HOME=$PWD/kit/bin", "sh build.sh");
    assert_verified(&ran, "wrong-path", &["SHOP_HOME"]);
    lab.follow(&ran);
}

#[test]
fn a_library_that_only_a_stale_variable_asks_for() {
    let lab = project(&[("a.c", "int main(void) {}"), ("build.sh", "cc a.c $LDFLAGS")]);
    let ran = lab.run_after("export LDFLAGS='-lm -lgone-zq'", "sh build.sh");
    assert_verified(&ran, "missing-library", &["export LDFLAGS=-lm &&"]);
    lab.follow(&ran);
}

#[test]
fn a_name_that_a_release_removed_is_looked_for_in_the_installed_headers() {
    let lab = project(&[
        ("a.c", "#include <openssl/ssl.h>\nvoid *method = SSLv2_method;\n"),
        ("kit/openssl/ssl.h", ""),
        ("kit/openssl/opensslv.h", "# define OPENSSL_VERSION_STR \"3.0.2\"\n"),
    ]);
    assert_verified(&lab.run("cc -Ikit -c a.c"), "dependency-version", &["OpenSSL 3.0.2 in `kit`"]);
}

#[test]
fn a_tool_that_the_log_names_only_in_words_is_found_off_the_path() {
    let lab =
        project(&[("build", "command -v rustc || { echo \"error: can't find Rust compiler\"; exit 1; }")]);
    lab.write("home/.cargo/bin/rustc", "#!/bin/sh\n");
    lab.sh("chmod +x home/.cargo/bin/rustc; mkdir bin; ln -s /bin/sh bin/sh");
    let ran = lab.run_after("export HOME=$PWD/../home PATH=$PWD/../bin", "sh build");
    assert_verified(&ran, "missing-tool", &["`rustc` is in", "which is not on `PATH`"]);
}

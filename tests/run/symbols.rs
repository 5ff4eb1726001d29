//! Undefined and duplicate symbols.

use crate::common::lab::{CALLS_LEAF, LEAF};
use crate::{Runs, assert_verified, project};

#[test]
fn a_library_before_its_user() {
    let lab = project(&[("a.c", CALLS_LEAF), ("leaf.c", LEAF)]);
    lab.sh("cd project; cc -c leaf.c a.c; ar rcs libleaf.a leaf.o");
    let ran = lab.run("cc -L. -lleaf a.o");
    assert_verified(&ran, "undefined-symbol", &["too early", "put `-lleaf` after `a.o`"]);
    lab.follow(&ran);
}

#[test]
fn every_library_before_its_user_is_moved() {
    let lab = project(&[("a.c", "int leaf(void), twig(void); int main(void) { return leaf() + twig(); }")]);
    lab.library("project/libleaf.so", LEAF, "");
    lab.library("project/libtwig.so", &LEAF.replace("leaf", "twig"), "");
    lab.follow(&lab.run("cc -Wl,--as-needed -L. -lleaf -ltwig a.c"));
}

#[test]
fn a_library_that_is_left_out() {
    let lab = project(&[
        ("a.c", CALLS_LEAF),
        ("m.c", "double cbrt(double); int main(int n, char **a) { return cbrt(n); }"),
    ]);
    lab.library("project/lib/libleaf.so", LEAF, "");
    for (command, library) in [("cc a.c", "-lleaf"), ("cc -fno-builtin m.c", "-lm")] {
        let ran = lab.run(command);
        assert_verified(&ran, "undefined-symbol", &[library]);
        lab.follow(&ran);
    }
}

#[test]
fn a_symbol_of_hidden_visibility() {
    let lab = project(&[("a.c", CALLS_LEAF)]);
    lab.library("project/libleaf.so", LEAF, "-fvisibility=hidden");
    assert_verified(&lab.run("cc a.c -L. -lleaf"), "undefined-symbol", &["does not export it"]);
}

#[test]
fn a_symbol_that_nothing_defines_is_not_verified() {
    let ran =
        project(&[("a.c", "int nowhere_zq(void); int main(void) { return nowhere_zq(); }")]).run("cc a.c");
    assert_eq!(ran.report["findings"][0]["certainty"], "likely");
}

#[test]
#[ignore = "needs a C++ compiler"]
fn c_linkage() {
    let lab = project(&[("a.cc", "int leaf(); int main() { return leaf(); }")]);
    lab.library("project/libleaf.so", LEAF, "");
    assert_verified(&lab.run("c++ a.cc -L. -lleaf"), "undefined-symbol", &["as C", "extern"]);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_library_with_the_old_string_abi() {
    let declaration = "#include <string>\nnamespace shop { std::string greet(const std::string &name)";
    let lab = project(&[
        ("a.cc", &format!("{declaration}; }}\nint main() {{ return shop::greet(\"\").size(); }}")),
        ("shop.cc", &format!("{declaration} {{ return name; }} }}")),
        ("Makefile", "CXXFLAGS = -O1\napp: a.o\n\t@$(CXX) a.o -L. -lshop -o app\n"),
    ]);
    lab.sh("cd project; c++ -shared -fPIC -D_GLIBCXX_USE_CXX11_ABI=0 shop.cc -o libshop.so");
    for command in ["c++ a.cc -L. -lshop", "make"] {
        let ran = lab.run(command);
        assert_verified(&ran, "abi-mismatch", &["libshop.so", "-D_GLIBCXX_USE_CXX11_ABI=0"]);
        lab.follow(&ran);
    }
}

#[test]
fn a_variable_defined_in_a_header() {
    let lab = project(&[
        ("till.h", "int total;\n"),
        ("a.c", "#include \"till.h\"\nint main(void) {}"),
        ("b.c", "#include \"till.h\"\n"),
    ]);
    let ran = lab.run("cc a.c b.c");
    assert_verified(&ran, "duplicate-symbol", &["till.h:1", "-fcommon"]);
    lab.follow(&ran);
}

#[test]
fn a_function_in_two_objects() {
    let lab = project(&[("a.c", LEAF), ("b.c", LEAF)]);
    lab.sh("cd project; cc -fPIC -c a.c b.c");
    assert_verified(&lab.run("cc -shared a.o b.o"), "duplicate-symbol", &["`b.o` and `a.o`"]);
}

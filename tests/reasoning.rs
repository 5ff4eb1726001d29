//! Which line is the answer: wrappers, threads, survived errors, summaries and causes that come first.

mod common;

use common::{SAMPLE, first, outline, run};

const HEADER: &str = "a.c:1:10: fatal error: zlib.h: No such file or directory\n";
const LIBRARY: &str =
    "/usr/bin/ld: cannot find -lssl: No such file or directory\ncollect2: error: ld returned 1 exit status\n";
const MAKE: &str = "make: *** [Makefile:9: all] Error 1\n";

fn prefixed(prefix: &str, log: &str) -> String {
    log.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

fn wrapped(log: &str, width: usize) -> String {
    let rows = |line: &str| {
        line.chars()
            .collect::<Vec<_>>()
            .chunks(width)
            .map(|row| row.iter().collect::<String>() + "\n")
            .collect::<String>()
    };
    log.lines().map(rows).collect()
}

#[test]
fn stacked_wrappers_do_not_change_the_finding() {
    let signature = &first(SAMPLE)["signature"];
    for prefix in [
        "2025-03-01T10:11:12.1234567Z #9 12.34 npm error ",
        "[2025-03-01T10:11:12.123Z] shop-1.4> :info:build ",
        "> DEBUG util.py:459:  10:11:12  4>",
        "2025-03-01T10:11:12.123456Z 01O  │ │   cargo:warning=",
        "section_start:1:build\r\x1b[0Ktravis_time:start:0a\r\x1b[0K",
    ] {
        let finding = first(prefixed(prefix, SAMPLE));
        assert_eq!(
            (&finding["signature"], &finding["location"]["line"]),
            (signature, &17.into()),
            "{prefix}"
        );
    }
}

#[test]
fn one_header_has_one_signature_in_every_compilers_words() {
    let signature = &first(HEADER)["signature"];
    assert_eq!(&first("/b/x.cc:7:1: fatal error: 'zlib.h' file not found")["signature"], signature);
    assert_eq!(
        &first("x.c(7): fatal error C1083: Cannot open include file: 'zlib.h': No such file or directory")["signature"],
        signature
    );
    assert_ne!(&first(HEADER.replace("zlib", "png"))["signature"], signature);
}

#[test]
fn lines_that_a_terminal_wrapped_are_rejoined() {
    let log = format!(
        "cc -O2 -Wall -Wextra -I/home/user/src/shop/include -I/home/user/src/shop/vendor -c /home/user/src/shop/till/drawer.c -o drawer.o\n\
         /home/user/src/shop/till/drawer/of/coins/drawer.c:12:10: fatal error: openssl/evp.h: No such file or directory\n{MAKE}"
    );
    for width in [64, 80, 91, 100] {
        assert_eq!(first(wrapped(&log, width))["subject"], "openssl/evp.h", "{width}");
        assert_eq!(
            first(prefixed("> ", &wrapped(&log, width)))["subject"],
            "openssl/evp.h",
            "quoted at {width}"
        );
    }
}

#[test]
fn a_message_broken_between_words_is_still_recognised() {
    let log = "Invalid plug-in:\n/opt/shop/libstdc++.so.6:\nversion `GLIBCXX_3.4.32' not found (required by\n/opt/shop/till.so)\n";
    assert_eq!(outline(log), ["error runtime-too-old 3"]);
}

#[test]
fn repeated_lines_of_one_length_are_not_taken_for_wrapping() {
    let line = "/opt/toolchains/native/x86_64-linux-gnu/bin/ld: cannot find -lshopkeeping\n";
    assert_eq!(first(format!("{line}{line}{line}link stopped\n"))["subject"], "-lshopkeeping");
}

#[test]
fn each_failure_in_a_thread_is_a_finding_and_its_prose_is_not() {
    let thread = format!(
        "I get \"Permission denied\" and maybe it is out of memory?\n\n```console\n{HEADER}{MAKE}```\n\n\
         Thanks, I installed that. Now I see:\n\n{}\nAnd on my server:\n\n    \
         ./shop: error while loading shared libraries: libshop.so.1: cannot open shared object file: No such file or directory\n",
        prefixed("> ", LIBRARY)
    );
    assert_eq!(
        outline(thread),
        ["error missing-header 4", "error missing-library 10", "error library-not-loaded 15"]
    );
}

#[test]
fn a_thread_needs_no_fences() {
    let library = LIBRARY.lines().next().unwrap();
    for margin in ["    ", "> "] {
        let thread = format!(
            "Building 2.1 fails here:\n\n{margin}{HEADER}\nWith that installed it gets further, then\n\n{margin}{library}\n\nIs there no space left on device?\n"
        );
        assert_eq!(outline(thread), ["error missing-header 3", "error missing-library 7"]);
    }
}

#[test]
fn a_later_success_in_a_thread_does_not_undo_a_failure() {
    assert_eq!(
        outline(format!("```\n{HEADER}{MAKE}```\n```\nSuccessfully installed shop-1.0\n```\n")),
        ["error missing-header 2"]
    );
    assert_eq!(
        outline(format!("$ make\n{HEADER}{MAKE}$ pip install six\nSuccessfully installed six-1.0\n")),
        ["error missing-header 2"]
    );
}

#[test]
fn errors_that_the_build_survived_are_not_findings() {
    for log in [
        format!("{HEADER}error: command 'gcc' failed with exit code 1\nSuccessfully installed shop-1.0\n"),
        format!(
            "configure:40: checking for SSL_new\n{LIBRARY}configure:52: checking for stdio.h\nconfigure: exit 0\n"
        ),
        format!("$ ./probe\n{HEADER}{MAKE}$ make\nJob succeeded\n"),
        format!(
            "##[group]Run make optional || true\n##[endgroup]\n{HEADER}{MAKE}##[group]Run make\n##[endgroup]\ndone\n"
        ),
        format!("#5 0.100 {HEADER}#5 DONE 0.2s\n"),
    ] {
        assert_eq!(outline(&log), [""; 0], "{log}");
        assert_eq!(run(&[], &log).status, 0);
    }
}

#[test]
fn a_build_that_works_on_after_a_complaint_has_not_failed() {
    let work = "cc -O2 -c till.c\n".repeat(12);
    assert_eq!(outline(format!("/bin/sh: 1: git: not found\n{work}")), ["warning missing-tool 1"]);
    assert_eq!(
        outline(format!("FAILED: gen/version.h\n/bin/sh: 1: git: not found\n{work}")),
        ["error missing-tool 2"]
    );
}

#[test]
fn a_missing_program_explains_a_compile_error_only_if_it_gave_the_flags() {
    assert_eq!(outline(format!("/bin/sh: 1: git: not found\n{HEADER}{MAKE}")), ["error missing-header 2"]);
    assert_eq!(
        outline(format!("/bin/sh: 1: pkg-config: not found\n{HEADER}{MAKE}")),
        ["error missing-tool 1"]
    );
}

#[test]
fn another_jobs_success_does_not_excuse_an_error() {
    let log = format!("#5 0.100 {HEADER}#6 DONE 0.2s\n#5 0.200 {MAKE}ERROR: failed to solve: exit code: 2\n");
    assert_eq!(outline(log), ["error missing-header 1"]);
}

#[test]
fn the_fatal_error_is_chosen_over_an_earlier_survived_one() {
    let log = format!(
        "configure:40: checking for zlib.h\n{HEADER}configure:52: checking for SSL_new\n{LIBRARY}configure:60: error: giving up\n"
    );
    assert_eq!(outline(log), ["error missing-library 4"]);
}

#[test]
fn quoted_source_and_echoed_commands_are_not_messages() {
    let log = "gcc -DMSG=\"out of memory\" -c a.c\na.c:3:5: warning: unused value\n    3 |   puts(\"fatal error: x.h: No such file or directory\");\n\
               + echo 'Permission denied'\ntest errors::cannot_open_shared_object ... ok\n";
    assert_eq!(outline(log), [""; 0]);
}

#[test]
fn a_failure_with_no_explanation_is_unknown_and_says_what_to_collect() {
    let finding = first(format!("cc -c a.c\nthe widget is inside out\n{MAKE}"));
    assert_eq!((&finding["cause"], &finding["certainty"]), (&"unknown".into(), &"possible".into()));
    assert_eq!(finding["location"]["line"], 2);
    assert!(common::text(&finding["fixes"][0]["summary"]).contains("V=1"));
    assert_eq!(outline(MAKE), ["error unknown 1"]);
}

#[test]
fn independent_failures_are_separate_and_repeats_are_one() {
    assert_eq!(
        outline(format!("{HEADER}{MAKE}{HEADER}{MAKE}{LIBRARY}{MAKE}")),
        ["error missing-header 1", "error missing-library 5"]
    );
}

#[test]
fn a_warning_can_doom_a_build_that_succeeded() {
    let log = "\
ld: warning: ignoring file build/till.o, file was built for x86_64 which is not the architecture being linked (i386): build/till.o
ld: warning: ignoring file /sdk/Coins.tbd, file was built for unsupported file format ( 0x2D 0x2D 0x2D 0x20 0x21 0x74 ) which is not the architecture being linked (x86_64)
Successfully installed shop-1.0
>>> import shop
ImportError: dlopen(/env/site-packages/shop/_till.so, 2): Symbol not found: _coins_count
  Expected in: flat namespace
";
    assert_eq!(outline(log), ["error sdk-mismatch 2", "warning arch-mismatch 1"]);
    assert_eq!(first(log)["knock_on"][0]["line"], 5);
}

#[test]
fn an_unlabelled_line_can_explain_a_compile_error() {
    let log = format!(
        "ls: /opt/coins/lib64/libcoins.so.*: No such file or directory\ntill.cu(7): error: expected an expression\n{MAKE}"
    );
    assert_eq!(outline(log), ["error wrong-path 1"]);
}

#[test]
fn a_later_compile_error_can_name_the_dependency_behind_the_first() {
    let log = "a.cc:3:9: error: expected ')' before '&' token\na.cc:8:3: error: 'io_service' in namespace 'boost::asio' does not name a type\n";
    let finding = first(log);
    assert_eq!((&finding["subject"], &finding["detail"]), (&"Boost".into(), &"asio::io_service".into()));
}

#[test]
fn a_rust_backtrace_puts_no_distance_between_a_panics_message_and_the_end() {
    let frames: String =
        (0..12).map(|frame| format!("{frame}: core::panicking::step\nat /rustc/0/a.rs:1:1\n")).collect();
    let log = format!(
        "error: failed to run custom build command for `till-sys v0.1.0`\nthread 'main' panicked at build.rs:1:1:\n\
         The system library `till` required by crate `till-sys` was not found.\nstack backtrace:\n{frames}"
    );
    assert_eq!(outline(log), ["error missing-package 3"]);
}

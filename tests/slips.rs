//! Someone who types the wrong command is told the right one.
#![cfg(unix)]

mod common;

use common::lab::{LEAF, Lab};
use common::{SAMPLE, commands, first};

/// The exit status, and both streams.
fn typed(lab: &Lab, script: &str) -> (i32, String) {
    let output = lab.attempt(&format!("export XDG_CACHE_HOME=$PWD/.cache; exec 2>&1; {script}"));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_build_a_misspelt_command_or_the_wrong_kind_of_file_gets_the_command_for_it() {
    let lab = Lab::new();
    lab.write("my logs/a.log", SAMPLE);
    lab.library("libleaf.so", LEAF, "");
    lab.sh("tar czf logs.tgz 'my logs'; cp logs.tgz a-1-py3-none-any.whl");
    for (arguments, status, hint) in [
        ("cc -c 'a b.c'", 2, "buildwhy run -- cc -c 'a b.c'"),
        ("-- cc a.c", 2, "buildwhy run -- cc a.c"),
        ("chekc libleaf.so", 2, "did you mean `buildwhy check`?"),
        ("docter", 2, "did you mean `buildwhy doctor`?"),
        ("'my logs'", 2, "`buildwhy triage 'my logs'`"),
        ("logs.tgz", 2, "`buildwhy triage logs.tgz`"),
        ("libleaf.so", 2, "`buildwhy check libleaf.so` says whether it loads"),
        ("a-1-py3-none-any.whl", 2, "`buildwhy check a-1-py3-none-any.whl` says"),
        ("check 'my logs/a.log'", 2, "`buildwhy explain 'my logs/a.log'`"),
        ("check logs.tgz", 0, "a source package is checked once it is built"),
        ("run 'cc a.c'", 127, "buildwhy run -- sh -c 'cc a.c'"),
        ("'my logs/a.log' -o a.json", 1, "add `--format json`"),
    ] {
        let (ended, said) = typed(&lab, &format!("\"$BUILDWHY\" {arguments}"));
        assert!(ended == status && said.contains(hint), "{arguments}: {ended} {said}");
    }
}

#[test]
fn no_format_is_suggested_that_the_command_lacks() {
    let lab = Lab::new();
    lab.write("a.log", SAMPLE);
    assert_eq!(typed(&lab, "\"$BUILDWHY\" a.log -o a.html"), (1, String::new()));
}

#[test]
fn a_log_that_is_named_like_a_program_or_a_command_is_still_read() {
    let lab = Lab::new();
    for name in ["cc", "chekc"] {
        lab.write(name, SAMPLE);
        assert_eq!(typed(&lab, &format!("\"$BUILDWHY\" {name}")).0, 1);
    }
}

#[test]
fn a_pipe_without_standard_error_is_no_all_clear() {
    for (build, status) in [("echo Collecting shop", 0), ("true", 2)] {
        let (ended, said) = typed(&Lab::new(), &format!("{build} | \"$BUILDWHY\""));
        assert!(ended == status && said.contains("2>&1"), "{ended} {said}");
    }
}

#[test]
fn run_takes_a_variable_before_the_command_as_a_shell_does() {
    let ran = typed(&Lab::new(), "\"$BUILDWHY\" run -- SHOP='a b' sh -c 'echo \"$SHOP\"'");
    assert_eq!(ran, (0, "a b\n".into()));
}

#[test]
fn triage_takes_neither_a_projects_sources_nor_its_own_prose_for_logs() {
    let lab = Lab::new();
    lab.write("logs/serde.rs/build.log", SAMPLE);
    lab.write("logs/README.md", SAMPLE);
    lab.write("shop/setup.py", "try:\n    import a\nexcept ImportError: pass\n");
    lab.sh("tar czf logs/shop.tar.gz shop");
    assert!(typed(&lab, "\"$BUILDWHY\" triage logs").1.starts_with("1 of 1 build failed"));
    for format in ["text", "markdown", "html"] {
        lab.sh(&format!("\"$BUILDWHY\" triage logs --format {format} -o base"));
        let (status, said) = typed(&lab, "\"$BUILDWHY\" triage logs --baseline base");
        assert!(status == 2 && said.contains("`--format json`"), "{format}: {said}");
    }
}

#[test]
fn a_name_that_pip_does_not_know_is_told_from_a_version_that_it_lacks() {
    let refusal = |rest: &str| {
        first(format!("ERROR: Could not find a version that satisfies the requirement {rest}\n"))
    };
    assert_eq!(commands(&refusal("PIL (from versions: none)")), ["python -m pip install pillow"]);
    assert!(refusal("shpo (from versions: none)")["fixes"][0].to_string().contains("check the name"));
    assert!(refusal("shop==9 (from versions: 1.0, 2.4.6)")["fixes"][0].to_string().contains("such as 2.4.6"));
}

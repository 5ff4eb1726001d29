//! The formats and files for CI, and the gate of accepted findings.

#![cfg(target_os = "linux")]

mod common;

use common::lab::{CALLS_LEAF, LEAF, Lab};
use common::{installed, run, text};
use serde_json::Value;

const LOG: &str =
    "/home/runner/work/shop/shop/src/till.c:7:10: fatal error: zlib.h: No such file or directory\n";
const HOSTILE: &str = "a,b.c:1:1: error: 100% {0} [x](y) \r::add-mask::z\nmake: *** [all] Error 1\n";

fn sarif(log: &str) -> Value {
    serde_json::from_str(&run(&["--format", "sarif"], log).stdout).unwrap()
}

fn broken_program(lab: &Lab, name: &str, library: &str) {
    lab.library(&format!("far/lib{library}.so"), LEAF, "");
    lab.program(&format!("dist/{name}"), CALLS_LEAF, &format!("-Lfar -l{library}"));
}

#[test]
fn an_annotation_stands_at_the_source_line_and_the_brief_goes_to_the_summary() {
    let lab = Lab::new();
    lab.write("build.log", LOG);
    lab.write("summary", "earlier\n");
    let output = lab.attempt(r#"GITHUB_STEP_SUMMARY=summary "$BUILDWHY" --format github build.log"#);
    let annotation = String::from_utf8(output.stdout).unwrap();
    assert!(
        annotation.starts_with("::error file=src/till.c,line=7,col=10,title=buildwhy%3A missing-header"),
        "{annotation}"
    );
    assert_eq!((annotation.lines().count(), output.status.code()), (1, Some(1)));
    assert!(lab.read("summary").starts_with(b"earlier\n# Build report"));
}

#[test]
fn a_system_header_is_not_annotated_and_rusts_arrow_is() {
    let system =
        run(&["--format", "github"], LOG.replace("/home/runner/work/shop/shop/src", "/usr/include")).stdout;
    assert!(system.starts_with("::error title="), "{system}");
    let rust = run(
        &["--format", "github"],
        "error[E0425]: cannot find value `x` in this scope\n --> src/main.rs:2:5\n",
    )
    .stdout;
    assert!(rust.starts_with("::error file=src/main.rs,line=2,col=5,"), "{rust}");
}

#[test]
fn text_from_a_log_stays_text_in_both_formats() {
    let log = "gen: error: 100% {0} [x](y) ::add-mask::z ##[error]\nmake: *** [all] Error 1\n";
    let annotation = run(&["--format", "github"], log).stdout;
    assert!(annotation.lines().count() == 1 && annotation.contains("100%25"), "{annotation}");
    assert!(run(&["--format", "github"], HOSTILE).stdout.lines().all(|line| line.starts_with("::error ")));
    let report = sarif(log);
    let message = text(&report["runs"][0]["results"][0]["message"]["text"]);
    assert!(message.contains(r"{{0}} \[x\](y)"), "{message}");
}

#[test]
fn a_sarif_result_has_the_source_and_then_the_log() {
    let report = sarif(LOG);
    let (run, place) = (&report["runs"][0], |place: &Value| place[0]["physicalLocation"].to_string());
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], run["results"][0]["ruleId"]);
    assert_eq!(
        place(&run["results"][0]["locations"]),
        r#"{"artifactLocation":{"uri":"src/till.c"},"region":{"startColumn":10,"startLine":7}}"#
    );
    assert!(place(&run["results"][0]["relatedLocations"]).contains("%3Cstdin%3E"));
}

#[test]
fn accepted_errors_pass_and_a_new_one_does_not() {
    let lab = Lab::new();
    broken_program(&lab, "app", "leaf");
    assert_eq!(lab.check("--accept known.toml dist").status, 2);
    assert_eq!(lab.check("--accept known.toml --accept-all dist").status, 0);
    let written = String::from_utf8(lab.read("known.toml")).unwrap();
    lab.write("known.toml", format!("\u{feff}# ours\n{written}").replace('\n', "\r\n"));
    lab.sh("mv dist elsewhere");
    let checked = lab.check("--accept known.toml elsewhere");
    assert_eq!(
        (checked.status, checked.outline()),
        (0, vec!["warning library-not-loaded libleaf.so".to_owned()])
    );

    broken_program(&lab, "other", "twig");
    let checked = lab.check("--accept known.toml dist");
    assert!(
        checked.status == 1 && checked.stderr.contains("`libleaf.so`, which was not found"),
        "{checked:?}"
    );
    assert_eq!(lab.check("--accept known.toml --accept-all dist").status, 0);
    assert!(lab.read("known.toml").starts_with(b"# ours"));
    assert_eq!(lab.check("--accept known.toml dist elsewhere").status, 0);
}

#[test]
fn the_manuals_accepted_file_opens_and_a_faulty_one_is_named() {
    let lab = Lab::new();
    broken_program(&lab, "app", "leaf");
    let manual =
        include_str!("../docs/ci.md").split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    lab.write("known.toml", manual.replace("libtbb.so.12", "libleaf.so"));
    lab.check("--accept known.toml dist").assert_says("accepts it: optional");
    for (from, to, complaint) in [
        ("format = 1", "format = 2", "format 2"),
        ("format = 1", "", "must start"),
        ("subject", "subjcet", "line 5"),
    ] {
        lab.write("known.toml", manual.replace(from, to));
        let checked = lab.check("--accept known.toml dist");
        assert!(checked.status == 2 && checked.stderr.contains(complaint), "{checked:?}");
    }
}

#[test]
fn the_actions_script_builds_and_checks() {
    let lab = Lab::new();
    broken_program(&lab, "an app", "leaf");
    lab.write("a.c", "#include <absent-zq.h>\n");
    let action = |inputs: &str| {
        let output = lab.attempt(&format!(
            "mkdir -p buildwhy/bin; ln -sf \"$BUILDWHY\" buildwhy/bin; export RUNNER_TEMP=$PWD XDG_CACHE_HOME=$PWD/.cache \
             INPUT_RUN= INPUT_EXPLAIN= INPUT_CHECK= INPUT_ACCEPT=; {inputs} bash '{}/.github/action.sh' 2>&1",
            env!("CARGO_MANIFEST_DIR")
        ));
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(action("INPUT_RUN='echo built'"), (0, "built\n".into()));
    for (inputs, annotation) in [
        ("INPUT_RUN='cc -c a.c'", "::error file=a.c,line=1"),
        ("INPUT_CHECK='dist/an a*'", "::error file=dist/an app,"),
    ] {
        let (status, output) = action(inputs);
        assert!(status == 1 && output.lines().any(|line| line.starts_with(annotation)), "{output}");
    }
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let (page, script) = (run(&["man"], "").stdout, run(&["completions", "bash"], "").stdout);
    for command in ["explain", "run", "check", "fix", "doctor", "which", "diff", "bisect", "triage"] {
        assert!(
            page.contains(&format!("BUILDWHY {}", command.to_uppercase())) && script.contains(command),
            "{command}"
        );
    }
    Lab::new().sh(r#""$BUILDWHY" completions bash | bash -n"#);
}

#[test]
#[ignore = "needs check-jsonschema and SARIF's schema"]
fn every_commands_report_is_valid_against_its_schema() {
    let lab = Lab::new();
    broken_program(&lab, "app", "leaf");
    lab.write("logs/bad.log", format!("gcc -O2 -c a.c\n{LOG}{HOSTILE}"));
    lab.write("logs/good.log", "gcc -O1 -c a.c\n");
    let with_findings =
        ["explain logs/bad.log", "run -- cc -c absent.c", "run -- true", "check dist", "fix dist", "doctor"];
    let others = [
        "which cc",
        "diff logs/good.log logs/bad.log",
        "triage logs --baseline logs/good.log",
        "bisect --versions 1,2 -- test {} = 1",
    ];
    let all = with_findings
        .iter()
        .map(|command| (command, "sarif"))
        .chain(with_findings.iter().chain(&others).map(|command| (command, "json")));
    for (number, (command, format)) in all.enumerate() {
        lab.attempt(&format!(
            "XDG_CACHE_HOME=$PWD/.cache \"$BUILDWHY\" --format {format} --output {number}.{format} {command}"
        ));
        assert!(lab.path(&format!("{number}.{format}")).exists(), "{command}");
    }
    let (validator, sarif) =
        (installed("python").join("bin/check-jsonschema"), installed("sarif").join("sarif-2.1.0-rtm.5.json"));
    lab.sh(&format!(
        "\"$BUILDWHY\" schema > ours; {0} --schemafile ours *.json >&2; {0} --regex-variant python --schemafile {1} *.sarif >&2",
        validator.display(),
        sarif.display()
    ));
}

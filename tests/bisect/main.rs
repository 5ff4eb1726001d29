//! `bisect`, over real compiles whose outcome each test lays out.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod packages;
mod resuming;

use common::lab::Lab;
use common::text;
use serde_json::{Value, json};

/// What the version `1.N` does, by the Nth letter of the file `history`.
const TRY: &str = r#"echo "$1" >> tried
case $(cut -c"${1#1.}" history) in
g) echo 'int main(void) { return 0; }' ;;
b) echo '#include <dep/old.h>' ;;
o) echo '#include <other.h>' ;;
n) echo "curl: (6) Could not resolve host: example.org" >&2; exit 6 ;;
s) exit 125 ;;
h) sleep 600 ;;
i) test -e resumed || { kill -TERM $PPID; sleep 600; }; echo 'int i;' ;;
esac > "dep-$1.c"
cc -fsyntax-only "dep-$1.c"
"#;

struct Ran {
    status: Option<i32>,
    report: Value,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn outcome(&self, version: &str) -> &str {
        text(&self.trial(version)["outcome"])
    }

    fn trial(&self, version: &str) -> &Value {
        let trials = self.report["trials"].as_array().unwrap_or_else(|| panic!("{}", self.stderr));
        trials.iter().find(|trial| trial["version"] == version).unwrap_or(&Value::Null)
    }
}

fn bisect(lab: &Lab, arguments: &str) -> Ran {
    let output =
        lab.attempt(&format!("export XDG_CACHE_HOME=\"$PWD/cache\"; exec \"$BUILDWHY\" bisect {arguments}"));
    Ran {
        status: output.status.code(),
        report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn with_history(history: &str) -> Lab {
    let lab = Lab::new();
    lab.write("try.sh", TRY);
    lab.write("history", format!("{history}\n"));
    lab
}

fn search(lab: &Lab, flags: &str) -> Ran {
    let versions: Vec<String> = (1..lab.read("history").len()).map(|minor| format!("1.{minor}")).collect();
    bisect(lab, &format!("--versions {} {flags} -- sh try.sh {{}}", versions.join(",")))
}

fn tried(lab: &Lab) -> Vec<String> {
    String::from_utf8(lab.read("tried")).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn a_false_boundary_and_a_failed_download_do_not_hide_the_newest_good_version() {
    let lab = with_history("ggggggggggggggbggggggnbbbbbbbb");
    let ran = search(&lab, "--format json");
    assert_eq!((ran.status, text(&ran.report["newest_good"])), (Some(0), "1.21"));
    assert_eq!(
        ran.report["boundaries"],
        json!([{"good": "1.14", "bad": "1.15"}, {"good": "1.21", "bad": "1.23"}])
    );
    assert_eq!(ran.outcome("1.22"), "skipped");
    assert!(text(&ran.trial("1.22")["reason"]).starts_with("network"));
    assert_eq!(ran.report["findings"][0]["subject"], "dep/old.h");
    assert!(tried(&lab).len() <= 20);
    assert_eq!(tried(&lab).len() + ran.report["untried"].as_array().unwrap().len(), 30);
    assert!(std::fs::read_to_string(text(&ran.trial("1.23")["log"])).unwrap().contains("dep-1.23.c"));
    assert_eq!(ran.stderr, "");
}

#[test]
fn only_the_newest_versions_own_failure_is_bad() {
    let ran = search(&with_history("goshbbn"), "--all --timeout 3s --format json");
    let outcomes: Vec<&str> = (1..=7).map(|minor| ran.outcome(&format!("1.{minor}"))).collect();
    assert_eq!(outcomes, ["good", "skipped", "skipped", "skipped", "bad", "bad", "skipped"]);
    assert!(text(&ran.trial("1.2")["reason"]).contains("other.h"));
    assert!(text(&ran.trial("1.4")["reason"]).contains("time limit"));
}

#[test]
fn the_text_says_what_was_skipped_and_what_was_not_tried() {
    let lab = with_history("gggggggggggnbb");
    for format in ["text", "markdown"] {
        let report = search(&lab, &format!("--format {format}")).stdout;
        for words in
            ["newest good version: 1.11", "no verdict on `1.12`", "skipped (network", "not tried", "--all"]
        {
            assert!(report.contains(words), "no `{words}` in {report}");
        }
    }
}

#[test]
fn the_status_says_whether_there_is_an_answer() {
    for (history, status, newest) in
        [("ggg", 0, json!("1.3")), ("bbg", 0, json!("1.3")), ("bbb", 1, json!(null)), ("nnn", 2, json!(null))]
    {
        let ran = search(&with_history(history), "--format json");
        assert_eq!((ran.status, &ran.report["newest_good"]), (Some(status), &newest), "{history}");
    }
}

#[test]
fn a_silent_failure_or_one_that_names_its_version_is_still_one_failure() {
    let names_it = r##"echo "#include <dep-{}/a.h>" | cc -xc -fsyntax-only -"##;
    for failure in ["false", names_it] {
        let ran = bisect(
            &Lab::new(),
            &format!("--format json --versions 8,9,10,11 -- sh -c 'test {{}} -lt 10 || {failure}'"),
        );
        assert_eq!(ran.report["boundaries"], json!([{"good": "9", "bad": "10"}]), "{failure}");
    }
}

#[test]
fn a_name_that_moves_to_another_namespace_is_still_one_failure() {
    let lab = Lab::new();
    for (version, name) in
        [("2", "dep::v2::Pool::open"), ("3", "dep::v3::File::open"), ("4", "dep::detail::File::open")]
    {
        lab.write(version, format!("/usr/bin/ld: a.o: undefined reference to `{name}()'\ncollect2: error: ld returned 1 exit status\n"));
    }
    let ran = bisect(&lab, "--format json --versions 1,2,3,4 -- sh -c '! cat {}'");
    assert_eq!(["1", "2", "3", "4"].map(|version| ran.outcome(version)), ["good", "skipped", "bad", "bad"]);
}

#[test]
fn a_version_is_never_shell_text() {
    let lab = Lab::new();
    let versions = "--format json --all --versions '1,2; touch marker,$(touch marker),../../3'";
    let ran = bisect(&lab, &format!("{versions} -- sh -c 'echo {{}}'"));
    assert_eq!([ran.outcome("1"), ran.outcome("2; touch marker")], ["good", "skipped"]);
    let ran = bisect(&lab, &format!("{versions} -- sh -c 'echo \"$1\" >> tried' sh {{}}"));
    assert_eq!(tried(&lab), ["../../3", "$(touch marker)", "2; touch marker", "1"]);
    assert!(text(&ran.trial("../../3")["log"]).ends_with(".logs/01-.._.._3.log"));
    assert!(!lab.path("marker").exists());
}

#[test]
fn versions_are_put_in_their_ecosystems_order() {
    for (given, sorted) in [
        ("1.10,1.9,1.10rc1,1.10.post1,1.9", "1.9 1.10rc1 1.10 1.10.post1"),
        ("v1.0.0,v1.0.0-beta.11,v1.0.0-beta.2", "v1.0.0-beta.2 v1.0.0-beta.11 v1.0.0"),
        ("1.1.1,1.1.1a,1.1.1b", "1.1.1 1.1.1a 1.1.1b"),
        ("f00d,beef", "f00d beef"),
        ("3,1,2 --order given --from 1", "1 2"),
    ] {
        let ran = bisect(&Lab::new(), &format!("--format json --versions {given} -- true {{}}"));
        assert_eq!(ran.report["versions"], json!(sorted.split(' ').collect::<Vec<_>>()));
    }
}

#[test]
#[ignore = "needs make"]
fn a_trial_that_built_nothing_is_pointed_out() {
    let lab = Lab::new();
    lab.write("Makefile", "app:\n\ttouch app\n");
    assert!(bisect(&lab, "--versions 1,2 -- make V={}").stdout.contains("reused an earlier build"));
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    for (arguments, words) in [
        ("--versions 1,2 -- true", "no `{}`"),
        ("--versions , -- true {}", "no versions"),
        ("--versions 1,2 --from 3 -- true {}", "`3` is not among"),
        ("--versions 1,x --order semver -- true {}", "no place for"),
        ("--versions 1,2 -- ./absent {}", "cannot run `./absent`"),
        ("--versions 1,2 --timeout soon -- true {}", "--timeout"),
        ("--pip=-r -- true {}", "not a package's name"),
        ("--conda zlib --client ./absent -- true {}", "cannot find ./absent"),
    ] {
        let ran = bisect(&Lab::new(), arguments);
        assert!(ran.status == Some(2) && ran.stderr.contains(words), "{arguments}: {}", ran.stderr);
    }
}

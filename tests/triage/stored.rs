//! Stored reports and shards. The files in `stored/` are as releases wrote them, and never change.

use serde_json::{Value, json};

use crate::builds::mock_results;
use crate::common::lab::Lab;
use crate::common::text;
use crate::{SOUND, cases, lacking, list, outline, output, triage, unreadable};

const EXPLAIN_1: &str = include_str!("stored/explain-1.json");
const TRIAGE_1: &str = include_str!("stored/triage-1.json");

fn reopened(report: impl AsRef<[u8]>) -> Value {
    let lab = Lab::new();
    lab.write("stored.json", report);
    triage(&lab, "stored.json")
}

#[test]
fn reports_of_schema_1_open_whole() {
    for stored in [EXPLAIN_1, TRIAGE_1] {
        let report = reopened(stored);
        assert_eq!(outline(&report["groups"]), ["zlib.h: logs/a.log logs/b.log", ": logs/odd.log"]);
        assert_eq!(report["totals"], json!({"logs": 5, "builds": 5, "failed": 3, "warned": 1, "sound": 1}));
        assert_eq!(unreadable(&report), ["logs/cut.log.gz"]);
        let stored: Value = serde_json::from_str(stored).unwrap();
        for (key, value) in stored["findings"][0].as_object().unwrap() {
            assert!(key == "signature" || report["findings"][0][key] == *value, "{key}");
        }
    }
}

#[test]
fn signatures_are_made_again_from_cause_subject_and_detail() {
    for stored in [EXPLAIN_1, TRIAGE_1] {
        let of_another_release = stored.replace("\"signature\": \"", "\"added\": [1], \"signature\": \"x");
        assert_eq!(reopened(of_another_release), reopened(stored));
    }
}

#[test]
fn failures_that_an_earlier_release_grouped_together_can_come_apart() {
    let mut stored: Value = serde_json::from_str(TRIAGE_1).unwrap();
    stored["logs"][1]["failure"]["subject"] = "png.h".into();
    assert_eq!(
        outline(&reopened(stored.to_string())["groups"]),
        ["png.h: logs/b.log", "zlib.h: logs/a.log", ": logs/odd.log"]
    );
}

#[test]
fn verified_findings_and_causes_of_a_later_release_are_kept() {
    let report = reopened(
        EXPLAIN_1.replace("\"likely\"", "\"verified\"").replace("\"missing-header\"", "\"gremlins\""),
    );
    let (group, finding) = (&report["groups"][0], &report["findings"][0]);
    assert_eq!(
        [&group["cause"], &group["detail"], &finding["certainty"]],
        ["unknown", "gremlins", "verified"]
    );
}

#[test]
fn a_faulty_report_is_listed_with_its_reason() {
    let lab = Lab::new();
    lab.write("in/a.log", lacking("zlib.h"));
    lab.write("in/cut.json", &TRIAGE_1[..TRIAGE_1.len() / 2]);
    lab.write("in/edited.json", TRIAGE_1.replace("\"logs\"", "\"dropped\""));
    lab.write("in/later.json", TRIAGE_1.replace("\"schema\": 1", "\"schema\": 2"));
    let report = triage(&lab, "in");
    assert_eq!(
        (outline(&report["groups"]), unreadable(&report).len()),
        (vec!["zlib.h: in/a.log".to_owned()], 3)
    );
    for (entry, reason) in list(&report["unreadable"]).iter().zip(["EOF", "without the `logs`", "schema 2"]) {
        assert!(text(&entry["reason"]).contains(reason), "{entry}");
    }
}

#[test]
fn shards_merge_to_the_bytes_of_one_run_even_where_they_split_a_build() {
    let lab = Lab::new();
    cases(&lab);
    mock_results(&lab);
    lab.write("farm/c/build.log", lacking("png.h"));
    lab.write("farm/c/root.log", lacking("only-here.h"));
    lab.write("farm/empty.log", "");
    lab.sh("mkdir shards; find cases farm -type f ! -name '*.rpm' | sort > list
        for shard in 0 1 2; do
            \"$BUILDWHY\" triage --format json $(awk \"NR % 3 == $shard\" list) | gzip > shards/$shard.json.gz
        done");
    let whole = output(&lab, "--format json cases farm");
    assert!(output(&lab, "--format json shards") == whole);
    assert!(lab.sh("gzip -dc shards/* shards/0* | \"$BUILDWHY\" triage --format json -") == whole);
}

#[test]
#[ignore = "needs GNU Parallel"]
fn the_manuals_recipe_for_gnu_parallel_gives_the_groups_of_one_run() {
    let lab = Lab::new();
    cases(&lab);
    lab.sh("mkdir logs bin; for copy in 1 2 3 4 5; do cp -r cases \"logs/copy $copy\"; done; ln -s \"$BUILDWHY\" bin/buildwhy");
    let blocks = include_str!("../../docs/triage.md").split("```");
    let recipe = blocks
        .filter_map(|block| block.strip_prefix("sh\n"))
        .find(|block| block.contains("| parallel"))
        .unwrap();
    let merged = lab.sh(&format!("export PATH=\"$PWD/bin:$PATH\" PARALLEL_HOME=\"$PWD/bin\"\n{recipe}"));
    assert!(lab.path("shards/2.json").exists());
    assert_eq!(merged, output(&lab, "logs"));
}

#[test]
fn reports_on_logs_of_one_name_stay_apart() {
    let lab = Lab::new();
    for (package, log) in [("a", lacking("zlib.h")), ("b", lacking("zlib.h")), ("c", SOUND.into())] {
        lab.write(&format!("{package}/build.log"), log);
        lab.attempt(&format!("cd {package}; \"$BUILDWHY\" --format json build.log > named.json || true; \"$BUILDWHY\" --format json < build.log > piped.json"));
    }
    assert_eq!(
        outline(&triage(&lab, "*/named.json")["groups"]),
        ["zlib.h: a/named.json/build.log b/named.json/build.log"]
    );
    assert_eq!(outline(&triage(&lab, "*/piped.json")["groups"]), ["zlib.h: a/piped.json b/piped.json"]);
}

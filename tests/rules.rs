//! The built-in rules pass their own tests, and users' rules load or are refused clearly.

mod common;

use std::collections::BTreeSet;
use std::fs;

use common::{Outcome, run, text};
use serde_json::Value;

const MANUAL: &str = include_str!("../docs/rules.md");

/// The TOML blocks of the manual.
fn documented_rules() -> Vec<&'static str> {
    MANUAL.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

fn with_rules(rules: impl AsRef<[u8]>, arguments: &[&str], log: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    fs::write(&path, rules).unwrap();
    run(&[arguments, &["--rules", path.to_str().unwrap()]].concat(), log)
}

#[test]
fn every_rule_passes_its_examples_and_near_misses() {
    let outcome = with_rules(
        documented_rules()[0].to_owned() + &documented_rules()[1].replace("format = 1", ""),
        &["rules", "test"],
        "",
    );
    assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.stdout.ends_with(" passed, 0 failed\n"));
}

#[test]
fn every_documented_cause_has_a_rule() {
    let listing: Value =
        serde_json::from_str(&run(&["rules", "list", "--format", "json"], "").stdout).unwrap();
    let reached: BTreeSet<&str> =
        listing["rules"].as_array().unwrap().iter().filter_map(|rule| rule["cause"].as_str()).collect();
    let rows = include_str!("../docs/causes.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(reached, rows.collect());
}

#[test]
fn a_users_rule_explains_a_line_that_no_reader_knows() {
    let log = "#4 0.211 shopgen: no seat available on seats.example.org\n";
    for rules in
        [documented_rules()[0].to_owned(), format!("\u{feff}{}", documented_rules()[0].replace('\n', "\r\n"))]
    {
        let report: Value =
            serde_json::from_str(&with_rules(rules, &["--format", "json"], log).stdout).unwrap();
        assert_eq!(text(&report["findings"][0]["rule"]), "shopgen-no-licence");
        assert_eq!(text(&report["findings"][0]["subject"]), "seats.example.org");
    }
}

#[test]
fn a_faulty_file_gets_its_line_and_the_reason() {
    let good = documented_rules()[0];
    for (from, to, complaint) in [
        ("format = 1", "", "mine.toml:1: a rule file starts with `format = 1`"),
        ("format = 1", "format = 2", "mine.toml:1: this buildwhy reads rule format 1, not 2"),
        (
            "(?<subject>",
            "((?<subject>",
            "mine.toml:6: rule `shopgen-no-licence`: `pattern` is no valid pattern: unclosed group",
        ),
        ("\"network\"", "\"netwrok\"", "mine.toml:7: unknown variant `netwrok`"),
        ("why =", "because =", "mine.toml:9: unknown field `because`"),
        ("`{subject}`", "`{server}`", "mine.toml:8: rule `shopgen-no-licence`: nothing captures `{server}`"),
        ("literal = \"no seat available\"", "", "mine.toml:6: rule `shopgen-no-licence`: a `literal`"),
        ("why = \"", "why = ", "mine.toml:9: "),
        (
            "why =",
            "refines = \"shopgen-no-licence\"\nwhy =",
            "mine.toml:9: rule `shopgen-no-licence`: the rule refines itself",
        ),
    ] {
        let outcome = with_rules(good.replacen(from, to, 1), &[], "log");
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(complaint), "{}", outcome.stderr);
    }
}

#[test]
fn a_rule_whose_near_miss_matches_fails_its_test() {
    let outcome = with_rules(documented_rules()[0].replace("yet, waiting", "on it"), &["rules", "test"], "");
    assert_eq!(outcome.status, 1);
    assert!(outcome.stdout.contains("rule `shopgen-no-licence`: near miss 1 matches"), "{}", outcome.stdout);
}

#[test]
fn two_rules_for_one_message_fail_their_test() {
    let rule = documented_rules()[0];
    let twin = rule.replace("format = 1", "").replace("shopgen-no-licence", "shopgen-twin");
    let outcome = with_rules(format!("{rule}{twin}"), &["rules", "test"], "");
    assert!(outcome.stdout.contains("`shopgen-twin` has an equal claim"), "{}", outcome.stdout);
}

#[test]
fn rules_can_be_listed_and_shown() {
    assert!(run(&["rules"], "").stdout.lines().any(|line| line.starts_with("missing-header ")));
    assert!(run(&["rules", "show", "missing-header"], "").stdout.contains("rules/headers.toml"));
    assert_eq!(run(&["rules", "show", "no-such-rule"], "").status, 2);
}

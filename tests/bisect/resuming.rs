//! The state file.

use super::*;

/// Every later release must resume from this.
const FORMAT_1: &str = include_str!("state-1.json");

#[test]
fn an_interrupted_search_repeats_only_the_trial_that_was_cut_short() {
    let lab = with_history("ggggiggbbb");
    let ran = search(&lab, "");
    assert!(ran.status.is_none() && ran.stderr.contains("resumes"), "{}", ran.stderr);
    lab.write("resumed", "");
    assert_eq!(search(&lab, "--format json").report["newest_good"], "1.7");
    assert_eq!(tried(&lab)[..4], ["1.10", "1.1", "1.5", "1.5"]);
}

#[test]
fn a_finished_search_starts_again_unless_it_is_widened() {
    let lab = with_history("gggggggggb");
    search(&lab, "");
    search(&lab, "--all");
    assert_eq!(tried(&lab).len(), 10);
    lab.write("history", "gggbbbbbbb\n");
    assert_eq!(search(&lab, "--format json").report["newest_good"], "1.3");
}

#[test]
fn a_report_that_cannot_be_written_loses_no_trial() {
    let lab = with_history("ggb");
    assert_eq!(search(&lab, "--output absent/report").status, Some(2));
    assert_eq!(search(&lab, "--format json").report["newest_good"], "1.2");
    assert_eq!(tried(&lab).len(), 3);
}

#[test]
fn a_stored_search_resumes_however_it_was_saved() {
    let utf16 = "\u{feff}".encode_utf16().chain(FORMAT_1.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for stored in [FORMAT_1.into(), FORMAT_1.replace('\n', "\r\n").into_bytes(), utf16] {
        let lab = with_history("gggbbn");
        lab.write("state", stored);
        let ran = search(&lab, "--state state --format json");
        assert_eq!(ran.report["boundaries"], json!([{"good": "1.3", "bad": "1.4"}]));
        assert_eq!(tried(&lab), ["1.3", "1.4", "1.2"]);
    }
}

#[test]
fn a_file_that_is_not_this_searchs_state_is_left_alone() {
    for (stored, words) in [
        (FORMAT_1.replace("\"format\": 1", "\"format\": 2"), "format 2"),
        (FORMAT_1.replace("try.sh", "other.sh"), "another command"),
        (FORMAT_1[..200].to_owned(), "damaged"),
        ("my notes".to_owned(), "not from `bisect`"),
    ] {
        let lab = with_history("gb");
        lab.write("state", &stored);
        let ran = search(&lab, "--state state");
        assert!(ran.status == Some(2) && ran.stderr.contains(words), "{}", ran.stderr);
        assert_eq!(lab.read("state"), stored.as_bytes());
    }
}

#[test]
fn two_searches_do_not_share_a_state() {
    let lab = Lab::new();
    let inner = r#""$BUILDWHY" bisect --state state --fresh --versions 1 -- true {} 2> said"#;
    lab.write("try.sh", inner);
    bisect(&lab, "--state state --versions 1 -- sh try.sh {}");
    assert!(String::from_utf8(lab.read("said")).unwrap().contains("another search"));
}

//! Logs as they really arrive: piped, packed, re-encoded, damaged or huge.

use super::*;

const GOOD: &str = "cc -std=c99 -c a.c\n";
const BAD: &str = "cc -std=c89 -c a.c\na.c:1:1: error: unknown type name 'inline'\n";
const CHANGE: &str = "flag -std: -std=c99 => -std=c89";

#[test]
fn utf_16_gives_the_plain_result() {
    let wide: Vec<u8> = format!("\u{feff}{BAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(differences(GOOD, wide), [CHANGE]);
}

#[test]
fn a_log_may_be_piped_and_packed_and_a_faulty_one_is_named() {
    let lab = Lab::new();
    lab.write("good.log", GOOD);
    lab.write("bad.log", BAD);
    assert!(lab.sh("gzip < bad.log | \"$BUILDWHY\" diff good.log -").contains("-std=c89"));
    lab.sh(": > empty.log; (cat bad.log; seq 99999) | gzip | head -c 90000 > cut.gz");
    for (arguments, words) in [
        ("good.log absent.log", "cannot read absent.log"),
        ("empty.log bad.log", "empty"),
        ("good.log cut.gz", "cut off"),
        ("- -", "only one"),
        ("good.log bad.log --output bad.log", "would overwrite"),
    ] {
        let output = lab.attempt(&format!("\"$BUILDWHY\" diff {arguments}"));
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && said.contains(words), "{arguments}: {said}");
    }
}

#[test]
fn a_change_is_found_far_from_any_error() {
    let filler: String = (0..20_000).map(|n| format!("copying the file number {n}\n")).collect();
    let log = |version: &str, end: &str| {
        format!("{filler}-- Found ZLIB: z (found version \"{version}\")\n{filler}{end}")
    };
    assert_eq!(
        differences(log("1.2", "done"), log("1.3", "a.c:1:1: error: no")),
        ["dependency ZLIB: 1.2 => 1.3"]
    );
}

#[test]
fn the_failing_command_is_still_compared_when_there_are_too_many_to_keep() {
    let flags: String = (0..400).map(|n| format!(" -Dm{n}")).collect();
    let many: String = (0..1500).map(|n| format!("cc{flags} -Df{n} -c f{n}.c\n")).collect();
    let report = report(many.clone() + GOOD, many + BAD);
    assert_eq!(report["differences"][0]["bad"], "-std=c89");
    assert!(report["notes"].to_string().contains("more different commands"));
}

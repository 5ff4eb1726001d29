//! The ticked list and the Markdown.

use crate::clinic::Clinic;

#[test]
fn the_list_marks_each_fact_and_keeps_control_characters_out() {
    let text = Clinic::new()
        .text("export CXX=gone CPPFLAGS=\"-DA=$(printf '\\033[2J\\007')\"", "doctor --timeout 300");
    for line in ["✓ cc ", "✗ c++ ", "error[missing-tool]: `CXX` names `gone`", "1 error"] {
        assert!(text.contains(line), "no `{line}` in {text}");
    }
    assert!(!text.contains(['\x1b', '\x07']));
}

#[test]
fn the_markdown_has_the_environment_without_home_folders_or_credentials() {
    let clinic = Clinic::new();
    clinic.link("people/ana/bin/cc", "/usr/bin/cc");
    let flags = "-I/home/bo/include -DAPI_TOKEN=hunter2 -DURL=https://bo:hunter3@example.org -fno-such-flag";
    let setup = format!("export HOME=$PWD/people/ana; export PATH=$HOME/bin:$PATH CFLAGS='{flags}'");
    let markdown = clinic.text(&setup, "doctor --timeout 300 --format markdown");
    for part in ["## Environment", "`~/bin/cc", "-I~/include", "## Error", "-fno-such-flag"] {
        assert!(markdown.contains(part), "no `{part}` in {markdown}");
    }
    let both = markdown + &clinic.text(&setup, "which cc --format markdown");
    assert!(!["people/ana", "/bo", "hunter"].iter().any(|secret| both.contains(secret)), "{both}");
}

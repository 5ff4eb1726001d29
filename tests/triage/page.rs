//! The HTML page.

use serde_json::{Value, json};

use crate::common::lab::Lab;
use crate::{lacking, output};

const MARKUP: &str =
    "</script><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>&amp;";

/// Writes `page.html`, with markup in a line, a subject and a file's name.
fn page(lab: &Lab) -> String {
    lab.write("old/a.log", lacking("zlib.h"));
    lab.write("logs/a.log", lacking("zlib.h"));
    lab.write("logs/b.log", lacking("zlib.h"));
    lab.write("logs/<img src=y>.log", lacking("<b>.h"));
    lab.write("logs/d.log", format!("using API_TOKEN=hunter2 in /home/ana/src\ngen: error: {MARKUP}\n"));
    lab.write("logs/e.log", "/usr/bin/ld: cannot find -lshop\ncollect2: error: ld returned 1 exit status\n");
    lab.write("logs/<iframe>.log", "");
    output(lab, "logs --baseline old --format html --output page.html");
    String::from_utf8(lab.read("page.html")).unwrap()
}

#[test]
fn the_page_holds_no_markup_or_secret_from_a_log_and_needs_no_other_file() {
    let page = page(&Lab::new());
    assert_eq!(page.matches("<script").count(), 1);
    for unwanted in ["<img", "<iframe", "<b>.h", "hunter2", "/home/ana", "<link", "href=", "url("] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn in_chromium_the_page_filters_and_opens_and_markup_stays_text() {
    let lab = Lab::new();
    page(&lab);
    lab.write("visitor.html", include_str!("visitor.html"));
    // Chromium refuses to start as root with its sandbox.
    let document = lab.sh(
        "timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=\"$PWD/profile\" --allow-file-access-from-files \
         $([ \"$(id -u)\" != 0 ] || echo --no-sandbox) --dump-dom \"file://$PWD/visitor.html\"",
    );
    let seen = document.split("<xmp>").nth(1).and_then(|rest| rest.split("</xmp>").next()).unwrap();
    let seen: Value = serde_json::from_str(seen).unwrap_or_else(|_| panic!("{document}"));
    assert_eq!(
        seen,
        json!({
            "title": "5 of 5 builds failed, in 4 groups · buildwhy",
            "foreignElements": 0,
            "bars": ["missing-header", "missing-library", "unknown"],
            "barsShrink": true,
            "all": 4,
            "markedWhenClosed": [],
            "markedWhenOpened": ["zlib.h"],
            "byLog": [1, ["logs/b.log:2"], "1 build in 1 group"],
            "byMarkup": [1, format!("gen: error: {MARKUP}")],
            "byNothing": [0, "Nothing matches"],
            "byCause": 2,
            "newOfCause": 1,
            "newOfAll": 3,
        })
    );
}

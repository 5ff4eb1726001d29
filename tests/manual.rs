//! The manual's examples work, and its links lead somewhere.

#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::SAMPLE;
use common::lab::Lab;

fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "ARCHITECTURE.md"].map(|name| top.join(name)));
    let pages = pages.filter(|page| page.extension().is_some_and(|end| end == "md"));
    pages.map(|page| (page.clone(), fs::read_to_string(page).unwrap())).collect()
}

/// A folder with what the examples name.
fn stage() -> Lab {
    let lab = Lab::new();
    for log in ["build.log", "examples/build.log", "gcc-14/a.log", "gcc-15/a.log", "logs/a.log"] {
        lab.write(log, SAMPLE);
    }
    lab.write("drive/Windows/System32/kernel32.dll", "");
    lab.write("Makefile", "all:\n\t$(CC) -c a.c\n");
    lab.write("a.c", "#include <absent-zq.h>\n");
    lab.program("dist/app", "int main(void) {}", "");
    lab.sh(r#"gzip -k build.log; mkdir bin; ln -s "$BUILDWHY" bin"#);
    lab
}

#[test]
#[ignore = "needs make and GNU Parallel"]
fn each_shell_example_does_its_job() {
    let (lab, mut count) = (stage(), 0);
    for (page, text) in pages() {
        let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for line in blocks.flat_map(str::lines).map(|line| line.replace("/mnt/c", "drive")) {
            // Cargo is what runs this test.
            let line = line.replace("cargo run --release --", "buildwhy");
            if !line.starts_with("cargo ") {
                let output =
                    lab.attempt(&format!("PATH=$PWD/bin:$PATH; export XDG_CACHE_HOME=$PWD/.cache; {line}"));
                let said = String::from_utf8_lossy(&output.stderr);
                let is_makes_status = said.contains("the command failed with status 2");
                assert!(
                    matches!(output.status.code(), Some(0 | 1)) || is_makes_status,
                    "{}: {line}\n{said}",
                    page.display()
                );
                count += 1;
            }
        }
    }
    assert!(count > 20, "only {count} examples were found");
}

#[test]
fn each_command_in_a_transcript_is_understood() {
    let lab = stage();
    let pages = pages();
    let lines: Vec<&str> =
        pages.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| line.strip_prefix("$ ")).collect();
    for line in &lines {
        let output = lab.attempt(&format!("PATH=$PWD/bin; export XDG_CACHE_HOME=$PWD/.cache; {line}"));
        assert!(!String::from_utf8_lossy(&output.stderr).contains("try '--help'"), "{line}: {output:?}");
    }
    assert!(lines.len() > 5);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for (page, text) in pages().iter().filter(|(page, _)| !page.ends_with("rule-index.md")) {
        for found in link.captures_iter(text) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let headings = fs::read_to_string(&target)
                .unwrap()
                .to_lowercase()
                .replace(['`', ',', '\''], "")
                .replace(' ', "-");
            assert!(
                headings.contains(&format!("#-{}\n", anchor.as_str())),
                "{}: {}",
                page.display(),
                &found[0]
            );
        }
    }
}

/// `BLESS=1 cargo test --test manual` draws it again.
#[test]
fn the_readmes_picture_is_todays_output() {
    let output = stage().attempt(r#"CLICOLOR_FORCE=1 NO_COLOR= "$BUILDWHY" examples/build.log"#);
    assert_eq!(output.status.code(), Some(1));
    let screen = format!("$ buildwhy examples/build.log\n{}", String::from_utf8(output.stdout).unwrap());
    let (picture, path) = (
        anstyle_svg::Term::new().render_svg(&screen),
        concat!(env!("CARGO_MANIFEST_DIR"), "/docs/explain.svg"),
    );
    if std::env::var_os("BLESS").is_some() {
        fs::write(path, &picture).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == picture, "the picture is stale: run this test with BLESS=1");
}

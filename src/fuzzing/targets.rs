//! One function for each kind of input.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::LazyLock;

use indicatif::ProgressBar;
use tempfile::TempDir;

use crate::binary::{self, Format, Image, Lookup, Source};
use crate::diagnose::{Explainer, self_test};
use crate::finding::Report;
use crate::input::archive;
use crate::loader;
use crate::package::{self, Options};
use crate::report;
use crate::rules::RuleSet;
use crate::toolchain::Site;
use crate::toolchain::shell::{self, Handover};

pub(super) fn named(name: &str) -> fn(&[u8]) {
    match name {
        "log" => log,
        "elf" => |data| binary(Format::Elf, data),
        "macho" => |data| binary(Format::MachO, data),
        "pe" => |data| binary(Format::Pe, data),
        "ar" => |data| binary(Format::Archive, data),
        "fatbin" => |data| binary(Format::Fatbin, data),
        "tbd" => |data| binary(Format::Tbd, data),
        "package" => package,
        "rules" => rules,
        "cache" => cache,
        "script" => |data| drop(script(&String::from_utf8_lossy(data))),
        "edit_elf" => |data| super::editors::target(Format::Elf, data),
        "edit_macho" => |data| super::editors::target(Format::MachO, data),
        _ => panic!("there is no fuzz target `{name}`"),
    }
}

pub(super) fn explain(source: impl Read) -> io::Result<Report> {
    static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::load(&[]).unwrap());
    static EXPLAINER: LazyLock<Explainer> = LazyLock::new(|| Explainer::new(&RULES));
    EXPLAINER.explain("build.log", source)
}

/// Every place that a report names is a line of the log.
fn log(data: &[u8]) {
    let Ok(report) = explain(data) else { return };
    for finding in &report.findings {
        for place in [&finding.location].into_iter().chain(&finding.knock_on).chain(&finding.excerpt) {
            assert!(place.line.is_some_and(|line| (1..=report.logs[0].lines).contains(&line)), "{place:?}");
        }
    }
    render(&report, &report::text(&report));
}

/// A file is described or has a defect that can be put into words, and can be checked either way.
fn binary(format: Format, data: &[u8]) {
    if binary::format_of(&data[..data.len().min(binary::HEAD)]) != Some(format) {
        return;
    }
    match binary::describe(data) {
        Ok(images) => {
            assert!(!images.is_empty());
            images.iter().for_each(|image| is_consistent(image));
            check("libinput.so", data);
        }
        Err(defect) => assert!(!defect.text().is_empty()),
    }
}

/// The loaders index with these numbers, and find a listed name by looking it up.
fn is_consistent(image: &Image) {
    for import in &image.imports {
        assert!(!matches!(import.source, Source::Need(index) if index >= image.needs.len()), "{import:?}");
        assert!(import.version.is_none_or(|index| index < image.elf.version_needs.len()), "{import:?}");
    }
    for name in image.exported_names().take(100) {
        // dyld reads a trie otherwise than a linker does, so a damaged one can hide a name from it.
        assert!(image.lookup(&name) == Lookup::Defined || image.macho.trie.is_some(), "{name}");
    }
}

/// Checks a file against an empty system, beside which nothing is written.
fn check(name: &str, data: &[u8]) {
    let (folder, path) = saved(name, data);
    let root = Some(folder.path().into());
    let options = Options { root, ..Options::default() };
    let (report, _) = package::check(&[path], &options, &ProgressBar::hidden()).unwrap();
    render(&report, &report::binaries(&report, true));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// An archive is checked as a package, and its files are read as logs are.
fn package(data: &[u8]) {
    check("p-1-py3-none-any.whl", data);
    let (folder, path) = saved("logs", data);
    if let Ok(Some(container)) = archive::recognise(&path) {
        let drain = |file: &mut dyn Read| io::copy(&mut file.take(1 << 20), &mut io::sink());
        drop(archive::files(&path, container, |_, file| file.and_then(drain)));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// Every name and path is a string of the file.
fn cache(data: &[u8]) {
    let cache = loader::read_cache(data).unwrap_or_default();
    for text in cache.keys().chain(cache.values().flatten()).take(16) {
        assert!(memchr::memmem::find(data, format!("{text}\0").as_bytes()).is_some(), "{text}");
    }
}

/// Where a wrapper hands over, it does so on one of its lines.
pub(super) fn script(text: &str) -> Handover {
    let root = tempfile::tempdir().unwrap();
    let site = Site::new(Some(root.path()), Default::default(), &[]).unwrap();
    let handover = shell::follow(&site, "/bin/ld", text, &shell::Call::default());
    if let Handover::To { line, .. } = handover {
        assert!((1..=text.split('\n').count()).contains(&line), "line {line}");
    }
    assert_eq!(root.path().read_dir().unwrap().count(), 0);
    handover
}

/// A faulty file is named with the fault, and the rules of any other can be run on their examples.
fn rules(data: &[u8]) {
    let (_folder, path) = saved("own.toml", data);
    match RuleSet::load(&[path]) {
        Ok(rules) => {
            let explainer = Explainer::new(&rules);
            for entry in rules.entries().iter().filter(|entry| entry.line.is_some()).take(4) {
                self_test(&explainer, entry);
                let examples = entry.rule().example.join("\n");
                if let Ok(report) = explainer.explain("build.log", examples.as_bytes()) {
                    render(&report, &report::text(&report));
                }
            }
        }
        Err(error) => assert!(error.to_string().contains("own.toml")),
    }
}

/// The JSON holds every finding, and no format carries a control character to a terminal.
fn render(report: &Report, for_terminal: &str) {
    let json: serde_json::Value = serde_json::from_str(&report::json(report)).unwrap();
    assert_eq!(json["findings"].as_array().unwrap().len(), report.findings.len());
    let uncoloured = pattern!(r"\x1b\[[0-9;]*m").replace_all(for_terminal, "");
    for text in [&*uncoloured, &report::markdown(report)] {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

pub(super) fn saved(name: &str, data: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, data).unwrap();
    (folder, path)
}

//! The regression set: each labelled log in `tests/cases` is a test. `docs/measurements.md` has the format.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::text;
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

fn main() {
    let folders = fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path());
    let mut labels: Vec<PathBuf> =
        folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()).collect();
    labels.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    labels.sort();
    let trial = |path: PathBuf| {
        Trial::test(
            path.strip_prefix("tests/cases").unwrap().with_extension("").display().to_string(),
            move || check(&path),
        )
    };
    libtest_mimic::run(&Arguments::from_args(), labels.into_iter().map(trial).collect()).exit();
}

/// The measures that the first error gets wrong must be exactly those that the label lists as `missed`.
fn check(path: &Path) -> Result<(), Failed> {
    let label: Value = serde_json::from_slice(&fs::read(path)?)?;
    let findings = common::findings(fs::read(path.with_extension("log"))?);
    let error = findings.iter().find(|finding| finding["severity"] == "error");
    let wrong = wrong_measures(&label, error);
    if wrong == strings(&label["missed"]) {
        return Ok(());
    }
    Err(format!("wrong: {wrong:?}\nlabel: {label}\nfinding: {:#}", error.unwrap_or(&Value::Null)).into())
}

fn wrong_measures(label: &Value, error: Option<&Value>) -> Vec<&'static str> {
    let causes = strings(&label["cause"]);
    if causes.is_empty() {
        return error.map(|_| "quiet").into_iter().collect();
    }
    let error = error.unwrap_or(&Value::Null);
    let line = error["location"]["line"].as_u64();
    let fixes = error["fixes"].as_array().into_iter().flatten().take(3);
    let remedies: String =
        fixes.map(|fix| format!("{} {} ", text(&fix["summary"]), text(&fix["command"]))).collect();
    let mentions = |text: &str, key: &str| {
        let wanted = strings(&label[key]);
        wanted.is_empty() || wanted.iter().any(|word| text.to_lowercase().contains(&word.to_lowercase()))
    };
    let measures = [
        (
            "line",
            label["lines"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|range| (range[0].as_u64()..=range[1].as_u64()).contains(&line)),
        ),
        ("cause", causes.contains(&text(&error["cause"]))),
        ("subject", mentions(text(&error["subject"]), "subject")),
        ("fix", mentions(&remedies, "fix")),
    ];
    measures.into_iter().filter(|(_, is_right)| !is_right).map(|(name, _)| name).collect()
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(text).collect()
}

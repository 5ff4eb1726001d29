//! The pages of the manual that are made from the code, and the test that they are current.
//! `BLESS=1 cargo test --lib reference` writes them again.

use std::fmt::Write;
use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use strum::VariantArray;

use super::rules::Row;
use crate::finding::Cause;
use crate::rules::RuleSet;
use crate::schema;

const CAUSES: &str = "# Causes

Every finding names one cause. A cause says what kind of remedy is needed; the finding's subject and
fixes say the rest. Names may be added, and none is renamed or removed.

A shadowing copy, a stale build folder or CRLF line ends take the cause that they produce, and the
finding's summary names the mechanism.

This page is made from `src/finding/cause.rs`.

| cause | what happened |
| --- | --- |
";

const RULES: &str = "# The built-in rules

The rules that name a cause, by that cause. `buildwhy rules show ID` prints one in full, and
[Rules](rules.md) gives the format. This page is made from `rules/`.
";

/// The report of any buildwhy command but `rules`. A later release may add keys and causes.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "buildwhy report")]
#[expect(dead_code, reason = "only its schema is used")]
enum AnyReport<'a> {
    Triage(schema::triage::Report<'a>),
    Other {
        #[schemars(flatten)]
        report: schema::Report<'a>,
        #[schemars(flatten)]
        run: Option<schema::run::Keys<'a>>,
        #[schemars(flatten)]
        fix: Option<schema::fix::Fix<'a>>,
        #[schemars(flatten)]
        doctor: Option<schema::doctor::Doctor<'a>>,
        #[schemars(flatten)]
        which: Option<Box<schema::which::Which<'a>>>,
        #[schemars(flatten)]
        diff: Option<schema::diff::Comparison<'a>>,
        #[schemars(flatten)]
        bisect: Option<Box<schema::bisect::Bisection<'a>>>,
    },
}

fn causes() -> String {
    Cause::VARIANTS
        .iter()
        .fold(CAUSES.to_owned(), |page, cause| page + &format!("| `{cause}` | {} |\n", cause.meaning()))
}

fn rules() -> String {
    let rules = RuleSet::load(&[]).unwrap();
    let rows: Vec<Row> = rules.entries().iter().map(|entry| Row::new(entry, &rules)).collect();
    let mut page = RULES.to_owned();
    for cause in Cause::VARIANTS {
        write!(page, "\n## {cause}\n\n| rule | file | says |\n| --- | --- | --- |\n").unwrap();
        for row in rows.iter().filter(|row| row.cause == Some(*cause)) {
            let says = row.summary.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
            writeln!(page, "| `{}` | {} | {says} |", row.id, row.file.trim_end_matches(".toml")).unwrap();
        }
    }
    page
}

#[test]
fn the_generated_pages_are_current() {
    let schema =
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<AnyReport>();
    for (name, text) in
        [("causes.md", causes()), ("rule-index.md", rules()), ("report.schema.json", super::pretty(&schema))]
    {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == text,
            "{name} is stale: run this test with BLESS=1"
        );
    }
}

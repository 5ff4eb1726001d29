//! What `rules list`, `rules show` and `rules test` print.

use serde::Serialize;

use super::{pretty, printable};
use crate::finding::Cause;
use crate::rules::{Entry, RuleSet};

#[derive(Serialize)]
pub(super) struct Row<'r> {
    pub(super) id: &'r str,
    pub(super) file: &'r str,
    pub(super) cause: Option<Cause>,
    pub(super) summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    faults: Option<&'r [String]>,
}

impl<'r> Row<'r> {
    pub(super) fn new(entry: &'r Entry, rules: &'r RuleSet) -> Self {
        let line =
            std::iter::successors(Some(entry.rule()), |rule| Some(rules.get(rule.refines.first()?)?.rule()));
        let summary = line.clone().find_map(|rule| rule.summary.clone());
        Self {
            id: &entry.id,
            file: &entry.file,
            cause: line.clone().find_map(|rule| rule.cause),
            summary: summary.unwrap_or_else(|| format!("({})", entry.rule().role.unwrap_or_default())),
            faults: None,
        }
    }
}

/// The entries, each with its faults if it was tested.
pub(crate) fn json<'r>(
    entries: impl Iterator<Item = (&'r Entry, Option<&'r [String]>)>,
    rules: &'r RuleSet,
) -> String {
    let rows: Vec<Row> = entries.map(|(entry, faults)| Row { faults, ..Row::new(entry, rules) }).collect();
    pretty(
        &serde_json::json!({ "schema": crate::schema::FORMAT, "version": env!("CARGO_PKG_VERSION"), "findings": [], "rules": rows }),
    )
}

pub(crate) fn list(rules: &RuleSet) -> String {
    let row = |entry| {
        let Row { id, cause, summary, .. } = Row::new(entry, rules);
        format!("{id:<40} {:<22} {summary}\n", cause.map_or("-", Into::into))
    };
    printable(&rules.entries().iter().map(row).collect::<String>())
}

pub(crate) fn show(entry: &Entry, rules: &RuleSet) -> String {
    let rule = entry.rule();
    let row = Row::new(entry, rules);
    let mut text = format!("{}: {}\n\n", row.id, row.summary);
    let mut field = |name: &str, value: &str| {
        let value = value.trim().replace('\n', &format!("\n{:13}", ""));
        text.push_str(&format!("{name:<12} {value}\n"));
    };
    field("file", row.file);
    row.cause.iter().for_each(|cause| field("cause", &format!("{cause} ({})", rule.certainty)));
    rule.role.iter().for_each(|role| field("role", &role.to_string()));
    rule.refines.iter().for_each(|parent| field("refines", parent));
    rule.literal.iter().for_each(|literal| field("literal", literal));
    rule.patterns().for_each(|(key, pattern)| field(key, &pattern.source));
    rule.platform.iter().for_each(|platform| field("platform", &platform.to_string()));
    rule.lookup.iter().for_each(|lookup| field("lookup", &lookup.to_string()));
    rule.explains.iter().for_each(|effect| field("explains", effect));
    rule.why.iter().for_each(|why| field("why", why));
    rule.install.iter().flatten().for_each(|key| field("install", key));
    for fix in &rule.fix {
        fix.texts().for_each(|(_, summary)| field("fix", summary));
        fix.run.iter().for_each(|command| field("", &format!("`{command}`")));
    }
    rule.wont_help.iter().for_each(|tempting| field("wont_help", tempting));
    rule.example.iter().for_each(|example| field("example", example));
    rule.near_miss.iter().for_each(|near_miss| field("near_miss", near_miss));
    printable(&text)
}

pub(crate) fn test_results(results: &[(&Entry, Vec<String>)]) -> String {
    let mut text = String::new();
    for (entry, faults) in results {
        let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
        text.extend(
            faults.iter().map(|fault| format!("{}{line}: rule `{}`: {fault}\n", entry.file, entry.id)),
        );
    }
    let failed = results.iter().filter(|(_, faults)| !faults.is_empty()).count();
    printable(&format!("{text}{} passed, {failed} failed\n", results.len() - failed))
}

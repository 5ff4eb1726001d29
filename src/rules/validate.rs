//! Finds what is wrong with a rule before it meets a log.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::{Entry, Rule, RuleSet, template};
use crate::finding::Cause;
use crate::log::{Kind, SHORTEST_LITERAL};

/// The values that readers provide.
const FIELDS: &[&str] = &["subject", "message", "file", "user"];

pub(crate) struct Fault {
    pub(super) key: &'static str,
    pub(crate) reason: String,
}

fn require(holds: bool, key: &'static str, reason: impl Into<String>) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault { key, reason: reason.into() }) }
}

pub(crate) fn validate(entry: &Entry, rules: &RuleSet) -> Result<(), Fault> {
    let rule = entry.rule();
    let is_name =
        !rule.id.is_empty() && rule.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    require(is_name, "id", "an id is made of letters, digits, `-`, `_` and `.`")?;
    require(
        rules.get(&rule.id).is_some_and(|first| std::ptr::eq(first, entry)),
        "id",
        "another rule has this id",
    )?;

    for parent in &rule.refines {
        require(rules.get(parent).is_some(), "refines", format!("there is no rule `{parent}` to refine"))?;
    }
    let ancestors = ancestors(rule, rules);
    require(ancestors.iter().all(|ancestor| ancestor.id != rule.id), "refines", "the rule refines itself")?;
    for name in &rule.explains {
        let is_known = rules.get(name).is_some() || Cause::from_str(name).is_ok();
        require(is_known, "explains", format!("`{name}` is neither a rule nor a cause"))?;
    }

    let needs_literal =
        !rule.pattern.is_empty() || rule.refines.is_empty() && Kind::from_str(&rule.id).is_err();
    require(
        !needs_literal || !rule.literal.is_empty(),
        "pattern",
        "a `literal` that every matching line holds is needed",
    )?;
    let is_usable = |literal: &String| literal.len() >= SHORTEST_LITERAL && !literal.contains(['\n', '\r']);
    require(
        rule.literal.iter().all(is_usable),
        "literal",
        format!("a literal is one line of {SHORTEST_LITERAL} or more characters"),
    )?;
    for (key, pattern) in rule.patterns() {
        if let Err(error) = pattern.compiled() {
            let error = error.to_string();
            require(
                false,
                key,
                format!("`{key}` is no valid pattern: {}", error.rsplit("error: ").next().unwrap_or(&error)),
            )?;
        }
    }

    let inherits = !rule.refines.is_empty() && rule.cause.is_none();
    if rule.role.unwrap_or_default().diagnoses() && !inherits {
        require(rule.cause.is_some(), "cause", "`cause` is missing")?;
        require(
            rule.summary.as_ref().is_some_and(|text| !text.trim().is_empty()),
            "summary",
            "`summary` is missing",
        )?;
    }
    let kinds = "`install`, `environment`, `flag`, `version`, `edit` or `other`";
    require(
        rule.fix.iter().all(|fix| fix.texts().count() == 1),
        "fix",
        format!("a fix has exactly one of {kinds}"),
    )?;
    placeholders(rule, &ancestors)
}

fn placeholders(rule: &Rule, ancestors: &[&Rule]) -> Result<(), Fault> {
    let mut names: BTreeSet<&str> = FIELDS.iter().copied().collect();
    for rule in ancestors.iter().chain([&rule]) {
        names.extend(
            rule.patterns()
                .filter_map(|(_, pattern)| pattern.compiled().ok())
                .flat_map(|pattern| pattern.names()),
        );
        names.extend(rule.lookup.iter().flat_map(|lookup| lookup.names()));
    }
    let single = [
        ("summary", &rule.summary),
        ("why", &rule.why),
        ("subject", &rule.subject),
        ("detail", &rule.detail),
    ];
    let lists = [("notes", &rule.notes), ("wont_help", &rule.wont_help)];
    let fixes = rule.fix.iter().flat_map(|fix| fix.texts().map(|(_, text)| text).chain(fix.run.as_deref()));
    let texts = (single.iter().filter_map(|(key, text)| Some((*key, text.as_deref()?))))
        .chain(lists.iter().flat_map(|(key, texts)| texts.iter().map(|text| (*key, text.as_str()))))
        .chain(rule.install.iter().flatten().map(|key| ("install", key.as_str())))
        .chain(fixes.map(|text| ("fix", text)));
    for (key, text) in texts {
        template::check(text, &names).map_err(|reason| Fault { key, reason })?;
    }
    Ok(())
}

fn ancestors<'r>(rule: &'r Rule, rules: &'r RuleSet) -> Vec<&'r Rule> {
    let mut found: Vec<&Rule> = Vec::new();
    let mut pending: Vec<&String> = rule.refines.iter().collect();
    while let Some(id) = pending.pop() {
        if let Some(parent) = rules.get(id).filter(|_| found.iter().all(|rule| rule.id != *id)) {
            found.push(parent.rule());
            pending.extend(&parent.rule().refines);
        }
    }
    found
}

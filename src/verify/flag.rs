//! A flag that stops the build: where it comes from, and whether the compiler really refuses it.

use super::case::Case;
use super::inquiry::Inquiry;
use super::prefixes::FLAG_VARIABLES;
use super::project::Mention;
use super::retry::{Flags, Retry};
use super::{place, toolbox};
use crate::finding::{Cause, Finding, FixKind};

/// What gave the build a flag.
pub(super) enum Source {
    Variables(Vec<&'static str>),
    Command,
    File(Mention),
}

fn has_word(text: &str, flag: &str) -> bool {
    text.match_indices(flag).any(|(at, _)| {
        !text[at + flag.len()..].starts_with(|c: char| c.is_alphanumeric() || "-=_/+".contains(c))
    })
}

pub(super) fn source(site: &Inquiry, flag: &str) -> Option<Source> {
    let variables: Vec<_> = FLAG_VARIABLES
        .iter()
        .copied()
        .filter(|name| site.var(name).is_some_and(|value| has_word(value, flag)))
        .collect();
    if !variables.is_empty() {
        Some(Source::Variables(variables))
    } else if site.steps.0.iter().flatten().any(|word| has_word(word, flag)) {
        Some(Source::Command)
    } else {
        site.project().mention(site, |line| has_word(line, flag)).map(Source::File)
    }
}

impl Source {
    pub(super) fn name(&self, site: &Inquiry) -> String {
        match self {
            Self::Variables(names) => crate::text::listing(names).unwrap_or_default(),
            Self::Command => "the command".into(),
            Self::File(line) => line.place(site),
        }
    }

    pub(super) fn note(&self, site: &Inquiry) -> String {
        match self {
            Self::File(line) => line.note(site),
            _ => format!("it comes from {}", self.name(site)),
        }
    }

    /// `retry` with `new`, which may be empty, in place of the flag.
    pub(super) fn replaced<'a>(
        &self,
        retry: Retry<'a>,
        site: &'a Inquiry<'a>,
        flag: &str,
        new: &str,
    ) -> Option<Retry<'a>> {
        match self {
            Self::Variables(names) => {
                let change = |retry: Retry<'a>, name: &&str| {
                    let words = site
                        .var(name)
                        .unwrap_or_default()
                        .split(' ')
                        .map(|word| if has_word(word, flag) { new } else { word });
                    retry.set(name, &words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
                };
                Some(names.iter().fold(retry, change).afresh())
            }
            Self::Command => retry.replace(flag, new).map(Retry::afresh),
            Self::File(line) => place::in_build_file(retry, site, line, &[(flag, new)]),
        }
    }
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let subject = case.subject()?;
    let said =
        pattern!(r"(-[\w=+-]*=)").extract(&case.finding.location.text).filter(|_| !subject.starts_with('-'));
    let spellings =
        [format!("-Wl,{subject}"), format!("{}{subject}", said.unwrap_or("-")), subject.to_owned()];
    let (flag, source) = spellings
        .iter()
        .filter(|flag| flag.starts_with('-'))
        .find_map(|flag| Some((flag, source(site, flag)?)))?;
    // The flag comes from a log, so only one that cannot name a file or a program is tried.
    if !pattern!(r"^(?:-Wl,)?--?[A-Za-z][\w+-]*(?:=[\w+,-]+)?$").is_match(flag)
        || crate::text::contains_any(
            flag,
            &["plugin", "specs", "wrapper", "-B", "use-ld", "ld-path", "load", "config"],
        )
    {
        return None;
    }
    let command = case.invocation(false);
    let Some(refusal) = toolbox::refusal(site, command.as_ref(), flag) else {
        return super::probe::check_flags(case).or_else(|| Some(case.open(source.note(site))));
    };
    let from = source.name(site);
    let mut finding = case
        .proved(Cause::UnsupportedFlag, format!("{from} passes `{flag}`, which this compiler refuses"))
        .because(case.finding.explanation.as_str())
        .notes([format!("{} refuses it on an empty program", refusal.compiler)])
        .notes(matches!(source, Source::File(_)).then(|| source.note(site)));
    let drop = source.replaced(Retry::new(site), site, flag, "").and_then(|retry| retry.text());
    finding = finding.fix(FixKind::Flag, format!("remove `{flag}` from {from}"), drop);
    if let Some((variable, other)) = refusal.accepted_by {
        let retry = Retry::new(site)
            .for_make(variable, &other)
            .unwrap_or_else(|| Retry::new(site).set(variable, &other).afresh());
        finding = finding.fix(
            FixKind::Environment,
            format!("or build with `{other}`, which accepts it"),
            retry.text(),
        );
    }
    Some(finding)
}

/// A warning that `-Werror` made fatal.
pub(super) fn check_werror(case: &Case) -> Option<Finding> {
    let site = case.site;
    let warning = pattern!(r"\[-Werror(?:=|,-W)([\w+-]+)").extract(&case.finding.location.text)?;
    let own = format!("-Werror={warning}");
    let (flag, source) =
        [own.as_str(), "-Werror"].into_iter().find_map(|flag| Some((flag, source(site, flag)?)))?;
    let relaxed = format!("-Wno-error={warning}");
    let retry = match source {
        Source::File(_) if flag == "-Werror" => {
            Some(Retry::new(site).flags(Flags::Compile(std::slice::from_ref(&relaxed))))
        }
        _ => source.replaced(Retry::new(site), site, flag, ""),
    };
    let mut finding = case.confirmed([format!("`{flag}` comes from {}", source.name(site))]);
    finding.fixes.retain(|fix| fix.kind == FixKind::Edit);
    Some(finding.first_fix(
        FixKind::Flag,
        format!("remove `{flag}` from {}, or add `{relaxed}`", source.name(site)),
        retry.and_then(|retry| retry.text()),
    ))
}

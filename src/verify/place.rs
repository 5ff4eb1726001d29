//! A path that leads nowhere: which sibling exists instead, and what chose the path.

use super::case::Case;
use super::inquiry::Inquiry;
use super::project::Mention;
use super::retry::Retry;
use crate::finding::{Certainty, Finding, FixKind};
use crate::machine::path;
use crate::text::{Pattern, base_name};

/// A path that exists, and the parts in which it differs from the one wanted.
struct Correction {
    path: String,
    changes: Vec<(String, String)>,
}

/// What `part`, which may hold `*`, matches in `folder`.
fn matching(site: &Inquiry, folder: &str, part: &str) -> Option<String> {
    if !part.contains('*') {
        return Some(part.to_owned()).filter(|part| site.machine.exists(&path::join(folder, part)));
    }
    let glob = Pattern::new(&format!("^{}$", regex::escape(part).replace(r"\*", ".*"))).ok()?;
    site.machine.list(folder).keys().find(|name| glob.is_match(name)).cloned()
}

/// What two names of one thing share: no version, case, word size or kind of library.
fn essence(name: &str) -> String {
    let plain = pattern!(r"\.(?:so|dylib|a|tbd|dll|lib)\b.*|[-_.]?v?\d[\d.]*|[-_*]").replace_all(name, "");
    plain.to_lowercase()
}

/// Follows `parts` from `folder`, taking a sibling for at most `spare` of them.
fn follow(site: &Inquiry, folder: &str, parts: &[&str], spare: usize) -> Option<Correction> {
    let [part, rest @ ..] = parts else {
        return Some(Correction { path: folder.into(), changes: Vec::new() });
    };
    let exact =
        matching(site, folder, part).and_then(|name| follow(site, &path::join(folder, &name), rest, spare));
    exact.or_else(|| {
        let spare = spare.checked_sub(1).filter(|_| site.has_time() && !essence(part).is_empty())?;
        let listing = site.machine.list(folder);
        let is_alike = |name: &&String| {
            name != part
                && (essence(name) == essence(part)
                    || part.len() > 5 && strsim::damerau_levenshtein(name, part) == 1)
        };
        // Debian keeps in `lib/x86_64-linux-gnu` what others keep in `lib64`.
        let by_triple = (essence(part) == "lib").then(|| format!("lib/{}-linux-gnu", std::env::consts::ARCH));
        let mut others = listing.keys().rev().filter(is_alike).cloned().chain(by_triple);
        others.find_map(|name| {
            let mut found = follow(site, &path::join(folder, &name), rest, spare)
                .filter(|found| site.machine.exists(&found.path))?;
            found.changes.insert(0, ((*part).to_owned(), name));
            Some(found)
        })
    })
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, subject) = (case.site, case.subject()?);
    // The subject may be only the start of the path that was wanted.
    let text = &case.finding.location.text;
    let whole = text
        .find(subject)
        .and_then(|at| text[at..].split(['\'', '"', '`', ':', ',']).next())
        .filter(|whole| whole.starts_with(&format!("{subject}/")));
    let written = whole.unwrap_or(subject);
    if !pattern!(r"^(?:[A-Z]:)?[^\s:]*[/.][^:]*$").is_match(written) {
        return None;
    }
    let parts: Vec<&str> = written.split('/').filter(|part| !part.is_empty()).collect();
    let starts = if written.starts_with('/') { vec!["/".to_owned()] } else { site.worked_in.clone() };
    let find = |spare| starts.iter().find_map(|start| follow(site, start, &parts, spare));
    if let Some(found) = find(0) {
        let seen = format!("`{}` exists, and came after the build", site.show(&found.path));
        return site.is_newer_than_log(&found.path).then(|| case.withdrawn(seen, true));
    }

    let exists =
        |count: &usize| starts.iter().any(|start| follow(site, start, &parts[..*count], 0).is_some());
    let sound = (0..parts.len()).take_while(exists).last()?;
    let missing = format!("{}{}", if written.starts_with('/') { "/" } else { "" }, parts[..=sound].join("/"));
    let variable = site
        .env
        .iter()
        .find(|(name, value)| !name.ends_with("PWD") && value.contains(&missing) && missing.contains('/'));
    let mention = site
        .project()
        .mention(site, |line| line.contains(&missing))
        .or_else(|| site.project().mention(site, |line| line.contains(&format!("/{}", parts[sound]))));
    let is_chosen = variable.is_some() || mention.is_some() || site.steps.mentions(&missing);
    if let Some(finding) =
        home_off_by_a_level(case, &parts, sound).filter(|_| written.starts_with('/') && variable.is_none())
    {
        return Some(finding);
    }
    let may_have_vanished =
        if written.starts_with('/') { site.is_temporary(&missing) } else { site.has_lost_sources() };
    if may_have_vanished && !is_chosen {
        return Some(
            case.open(format!("`{missing}` is not there now, but it may have been during the build")),
        );
    }

    let source = variable
        .map(|(name, _)| format!("it comes from `{name}`"))
        .or_else(|| Some(mention.as_ref()?.note(site)));
    let moved = || {
        let file = site.project().ending_with(&format!("/{}", parts.last()?)).next().cloned();
        let file = file.or_else(|| {
            Some(
                super::library::copies(site, &[(*parts.last()?).to_owned()])
                    .into_iter()
                    .find(|copy| !copy.is_aloof)?
                    .file,
            )
        });
        let file = file.or_else(|| {
            Some(super::tool::copies(site, parts.last()?).into_iter().find(|(_, is_aloof)| !is_aloof)?.0)
        })?;
        Some(Correction { changes: vec![(written.to_owned(), site.spell(&file).to_owned())], path: file })
    };
    let Some(correction) = find(1).or_else(|| find(2)).or_else(moved) else {
        let seen = format!("`{missing}` does not exist, and nothing beside it has a like name");
        return (is_chosen || case.finding.certainty == Certainty::Likely)
            .then(|| case.confirmed([seen].into_iter().chain(source)));
    };

    let (old, new) = correction.changes.first()?;
    let right =
        if old == written { new.clone() } else { format!("{}{new}", missing.strip_suffix(old.as_str())?) };
    let wrong = if old == written { written } else { &missing };
    let (wrong, right) = shared_end_off(wrong, &right, |wrong| {
        variable.is_some_and(|(_, value)| value.contains(wrong))
            || mention.as_ref().is_some_and(|line| line.text.contains(wrong))
            || site.steps.mentions(wrong)
    });
    let retry = Retry::new(site)
        .replace(wrong, right)
        .or_else(|| {
            variable.map(|(name, value)| Retry::new(site).set(name, &value.replace(wrong, right)).afresh())
        })
        .or_else(|| {
            in_build_file(
                Retry::new(site),
                site,
                mention.as_ref()?,
                &[(wrong, right), (&format!("/{old}"), &format!("/{new}"))],
            )
        });
    let further = correction
        .changes
        .iter()
        .skip(1)
        .map(|(old, new)| format!(", and at `{new}` where it says `{old}`"))
        .collect::<String>();
    let finding = case.proved(
        case.finding.cause,
        format!("the build looks for `{wrong}`, and this machine has `{right}` instead"),
    );
    let explanation = if case.finding.knock_on.len() > 1 { case.finding.explanation.as_str() } else { "" };
    Some(
        finding
            .because(explanation)
            .notes([format!("`{}` exists", site.show(&correction.path))])
            .notes(source)
            .fix(
                if variable.is_some() { FixKind::Environment } else { FixKind::Edit },
                format!("point the build at `{right}`{further}"),
                retry.and_then(|retry| retry.text()),
            ),
    )
}

/// A variable names the last folder that exists, and the rest of the path lies just above or below it.
fn home_off_by_a_level(case: &Case, parts: &[&str], sound: usize) -> Option<Finding> {
    let site = case.site;
    let is_home = |name: &str| {
        pattern!(r"(?i)(?:HOME|ROOT|DIR|PREFIX|PATH)$").is_match(name) && !["HOME", "TMPDIR"].contains(&name)
    };
    let (name, home, rest) = (1..=sound).rev().find_map(|count| {
        let home = format!("/{}", parts[..count].join("/"));
        let (name, _) =
            site.env.iter().find(|(name, value)| is_home(name) && value.trim_end_matches('/') == home)?;
        Some((name, home, &parts[count..]))
    })?;
    let mut others = [path::parent(&home).to_owned()].into_iter().chain(site.within(&home));
    let (right, found) = others.find_map(|folder| {
        Some((follow(site, &folder, rest, 0)?, folder)).map(|(found, folder)| (folder, found))
    })?;
    let retry = Retry::new(site).set(name, &right).afresh();
    let finding = case.proved(
        case.finding.cause,
        format!("`{name}` is `{home}`, and `{}` lies below `{right}`", rest.join("/")),
    );
    Some(finding.notes([format!("`{}` exists", site.show(&found.path))]).fix(
        FixKind::Environment,
        format!("set `{name}` to `{right}`"),
        retry.text(),
    ))
}

/// The two paths without as much of their shared end as it takes for `is_written` to hold.
fn shared_end_off<'p>(
    wrong: &'p str,
    right: &'p str,
    is_written: impl Fn(&str) -> bool,
) -> (&'p str, &'p str) {
    let shorter = |(wrong, right): &(&'p str, &'p str)| {
        (base_name(wrong) == base_name(right) && wrong.contains('/') && right.contains('/'))
            .then(|| (path::parent(wrong), path::parent(right)))
    };
    std::iter::successors(Some((wrong, right)), shorter)
        .find(|(wrong, _)| is_written(wrong))
        .unwrap_or((wrong, right))
}

/// The first of `changes` that applies to a build file's line: as an argument of make, or else as an edit.
pub(super) fn in_build_file<'a>(
    retry: Retry<'a>,
    site: &Inquiry,
    line: &Mention,
    changes: &[(&str, &str)],
) -> Option<Retry<'a>> {
    let &(old, new) = changes.iter().find(|(old, _)| line.text.contains(old))?;
    let assignment = pattern!(r"^(?<name>\w+)\s*[:?]*=\s*(?<value>[^#\\]*)$").captures(&line.text);
    let is_makefile = line.file.to_lowercase().ends_with("makefile") || line.file.ends_with(".mk");
    let by_argument = assignment.filter(|_| is_makefile).and_then(|found| {
        retry.clone().for_make(found.name("name")?, found.name("value")?.replace(old, new).trim())
    });
    by_argument.or_else(|| {
        let escape = |text: &str| pattern!(r"([.*\[\]^$\\|&])").replace_all(text, r"\${1}").into_owned();
        let script = format!("{}s|{}|{}|g", line.number, escape(old), escape(new));
        let edit = format!(
            "sed -i.orig {} {}",
            crate::text::shell_word(&script),
            crate::text::shell_word(&site.show(&line.file))
        );
        Some(retry.after(edit))
    })
}

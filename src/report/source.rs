//! The line of the project's source at which a finding points, for formats that annotate source.

use crate::finding::Finding;

pub(super) struct Source {
    /// From the top of the checkout.
    pub(super) path: String,
    pub(super) line: u64,
    pub(super) column: Option<u64>,
}

/// `path` from the top of the checkout; `None` for a file that is no part of it.
pub(super) fn in_checkout(path: &str, top: &str) -> Option<String> {
    let (path, top) = (path.replace('\\', "/"), top.replace('\\', "/"));
    // A log may come from another job, whose checkout lay where hosted runners put theirs.
    let hosted = pattern!(r"^(?:/home/runner/work|/Users/runner/work|/__w|[A-Z]:/a)/[^/]+/[^/]+/");
    let below = path.strip_prefix(&format!("{}/", top.trim_end_matches('/'))).or_else(|| hosted.after(&path));
    let is_absolute = path.starts_with('/') || path.get(1..2) == Some(":");
    // Meson and Ninja name sources from their build folder.
    let rest = below.or((!is_absolute).then_some(&path))?;
    Some(pattern!(r"^(?:\.\.?/)*").after(rest)?.to_owned())
}

/// The place in the finding's own line, or else that of the code which led there, or of an effect.
pub(super) fn source(finding: &Finding, top: &str) -> Option<Source> {
    let place = pattern!(
        r"(?:^|--> | at |from |: )(?<path>(?:[A-Za-z]:)?[\w./\\+@-]*(?:\.[A-Za-z]\w*|Makefile))[:(](?<line>[1-9]\d*)(?:[:,](?<column>[1-9]\d*))?"
    );
    let after = finding
        .excerpt
        .iter()
        .filter(|line| line.line > finding.location.line && line.text.contains("--> "))
        .take(1);
    let texts =
        [&finding.location].into_iter().chain(after).map(|line| &line.text).chain(&finding.leads.user);
    texts.chain(finding.knock_on.iter().map(|effect| &effect.text)).find_map(|text| {
        let found = place.captures(text)?;
        Some(Source {
            path: in_checkout(found.name("path")?, top)?,
            line: found.name("line")?.parse().ok()?,
            column: found.name("column").and_then(|column| column.parse().ok()),
        })
    })
}

/// The finding in plain words, with its remedies.
pub(super) fn message(finding: &Finding) -> String {
    let remedies = finding.fixes.iter().take(3).map(|fix| match &fix.command {
        Some(command) => format!("help: {}\n    {command}", fix.summary),
        None => format!("help: {}", fix.summary),
    });
    let notes = [&finding.explanation].into_iter().chain(&finding.evidence).filter(|note| !note.is_empty());
    let lines = [finding.summary.clone()]
        .into_iter()
        .chain(notes.map(|note| format!("note: {note}")))
        .chain(remedies);
    super::mask::mask(&super::printable(&lines.collect::<Vec<_>>().join("\n")))
}

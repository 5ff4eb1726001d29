//! `triage` for an issue or a job's summary page, with private details masked.

use super::{MOST_LISTED, appendices, change, count, headline, number, other_logs, remarks, title};
use crate::compare::triage::{Group, Triage};
use crate::report::markdown::{self as brief, code, prose};
use crate::text::listing;

pub(crate) fn markdown(triage: &Triage, top: usize) -> String {
    let mut lines = vec![format!("# {}", headline(triage))];
    lines.extend(remarks(triage).into_iter().flat_map(|remark| [String::new(), remark]));
    let (first, rest) = triage.groups.split_at(top.min(triage.groups.len()));
    lines.extend(first.iter().flat_map(section));

    let items = |groups: &[Group]| groups.iter().map(|group| format!("- {}", heading(group))).collect();
    let mut lists = vec![
        ("Smaller groups", items(rest)),
        ("Cured since the baseline", items(triage.cured.as_deref().unwrap_or_default())),
    ];
    for (heading, entries) in appendices(triage) {
        let shown =
            entries.iter().take(MOST_LISTED).map(|(name, what)| format!("- {}: {}", code(name), code(what)));
        let more = (entries.len() > MOST_LISTED)
            .then(|| format!("- and {} more", number(entries.len() - MOST_LISTED)));
        lists.push((heading, shown.chain(more).collect::<Vec<_>>()));
    }
    for (heading, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.extend([String::new(), format!("## {heading}"), String::new()].into_iter().chain(items));
    }
    lines.join("\n") + "\n"
}

fn heading(group: &Group) -> String {
    let change = change(group).map(|change| format!(" ({change})")).unwrap_or_default();
    format!(
        "{}{change}, `{}`: {}",
        count(group.logs.len(), "build"),
        group.example.cause,
        prose(&title(group))
    )
}

fn section(group: &Group) -> Vec<String> {
    let mut lines = vec![String::new(), format!("## {}", heading(group))];
    // All that follows the finding's own heading.
    lines.extend(brief::section(&group.example).into_iter().skip(2));
    if let Some(others) = listing(other_logs(group)) {
        lines.extend([String::new(), prose(&format!("Also in {others}."))]);
    }
    lines
}

//! A tool or package of the wrong version: which copy was used, and whether another would do.

use super::case::Case;
use super::retry::Retry;
use super::sort;
use super::{package, pkg_config, tool, toolbox};
use crate::binary::Version;
use crate::finding::{Finding, FixKind};
use crate::knowledge::packages;
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::version::number;

/// Whether `version` meets a demand such as `>= 2.0`; a bare number is a minimum.
fn meets(version: Version, need: &str) -> bool {
    number(need).is_some_and(|needed| match need.trim_start_matches(|c: char| !"<>=".contains(c)) {
        below if below.starts_with("<=") => version <= needed,
        below if below.starts_with('<') => version < needed,
        same if same.starts_with('=') => version == needed,
        _ => version >= needed,
    })
}

/// `copies` are files with their versions, the one in use first. `variable` leads to another's folder.
fn judge(case: &Case, copies: &[(String, Version)], variable: &str) -> Option<Finding> {
    let (site, leads) = (case.site, &case.finding.leads);
    let (file, version) = copies.first()?;
    let seen = format!("the build finds `{}`, which is version {version}", site.show(file));
    let is_enough = |version| leads.need.as_deref().is_some_and(|need| meets(version, need));
    if is_enough(*version) && site.is_newer_than_log(file) {
        return Some(case.withdrawn(format!("{seen} and came after the build"), true));
    }
    let passage = case.passage(2, 4);
    let mut said = pattern!(r"(\d+(?:\.\d+)+)").extract_all(&passage).filter_map(number);
    if is_enough(*version)
        || !said.any(|said| said == *version) && leads.have.is_some() | leads.need.is_none()
    {
        return Some(case.open(seen));
    }
    let mut finding = case.confirmed([seen]);
    match copies[1..].iter().find(|(_, version)| is_enough(*version)) {
        Some((other, version)) => {
            let folder = path::parent(other);
            finding.fixes.truncate(1);
            finding = finding
                .notes([format!("`{}` is version {version}, which would do", site.show(other))])
                .first_fix(
                    FixKind::Environment,
                    format!("put `{}` first in `{variable}`", site.show(folder)),
                    Retry::new(site).prepend(variable, folder).afresh().text(),
                );
        }
        None if leads.need.is_some() => {
            finding.evidence.push("no other copy on this machine would do".into());
            finding.fixes.retain(|fix| !fix.summary.starts_with("if that version is installed"));
        }
        None => {}
    }
    Some(finding)
}

pub(super) fn check_tool(case: &Case) -> Option<Finding> {
    let site = case.site;
    let names = case.subject().into_iter().chain([sort::family(case.finding)]).map(str::to_lowercase);
    // The name comes from a log, so only a tool that our tables know is asked for its version.
    let name = names.into_iter().find(|name| packages::common(&format!("tool:{name}")).is_some())?;
    let on_path = site.copies(&name, &site.folders("PATH"));
    let asked = on_path.iter().filter_map(|file| Some((file.clone(), toolbox::version(site, file)?)));
    // What `PATH` does not lead to is not run, and its version is known only if its package says.
    let others = tool::copies(site, &name).into_iter().filter(|(file, _)| !on_path.contains(file));
    let told = others.filter_map(|(file, _)| {
        let prefix = path::parent(path::parent(&file));
        let marks = [
            site.within(&path::join(prefix, "share")),
            site.within(&path::join(prefix, "conda-meta")),
            vec![prefix.to_owned()],
        ]
        .concat();
        let version = marks.iter().find_map(|mark| {
            number(
                base_name(mark)
                    .strip_prefix(&name)?
                    .strip_prefix('-')
                    .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?,
            )
        })?;
        Some((file, version))
    });
    on_path.first().and_then(|_| judge(case, &asked.chain(told).collect::<Vec<_>>(), "PATH"))
}

pub(super) fn check_package(case: &Case) -> Option<Finding> {
    let site = case.site;
    case.finding.leads.need.as_ref()?;
    let version = |file: String| Some((number(&pkg_config::field(site, &file, "Version")?)?, file));
    let copies: Vec<_> = package::pc_files(site, case.subject()?)
        .into_iter()
        .filter_map(version)
        .map(|(version, file)| (file, version))
        .collect();
    judge(case, &copies, "PKG_CONFIG_PATH")
}

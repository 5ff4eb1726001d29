//! Compares each command of the bad log with the good log's command that makes the same thing.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::commands::{Command, Commands};
use super::noise::Folders;
use super::{Difference, Kind, Side, Standing};
use crate::finding::{Cause, Finding};
use crate::text::base_name;

/// Different pairs of command lines that are compared, the latest first.
const MOST_PAIRS: usize = 2000;
/// Commands among which the one most like another is sought.
const MOST_RIVALS: usize = 32;
/// Changed flags of one name that are matched up by their paths.
const MOST_PAIRED: usize = 300;

type Placed<'c> = (&'c Command, u64);

/// The good log's commands of one role.
#[derive(Default)]
struct Role<'c> {
    commands: Vec<Placed<'c>>,
    /// How many of them have each flag.
    uses: HashMap<&'c str, usize>,
}

/// Also gives the last line of the good log whose command the bad one got to.
pub(super) fn compare(good: &Commands, bad: &Commands, folders: &Folders) -> (Vec<Difference>, u64) {
    let mut units: HashMap<&str, Vec<Placed>> = HashMap::new();
    let mut roles: HashMap<&str, Role> = HashMap::new();
    let mut distinct = HashSet::new();
    for (command, line) in good.iter() {
        units.entry(&command.unit).or_default().push((command, line));
        if distinct.insert((&command.role, command.flags.as_ptr())) {
            let role = roles.entry(&command.role).or_default();
            role.commands.push((command, line));
            command.flags.iter().for_each(|flag| *role.uses.entry(flag).or_default() += 1);
        }
    }

    let mut latest_first: Vec<Placed> = bad.iter().collect();
    latest_first.sort_by_key(|(_, line)| std::cmp::Reverse(*line));
    let (mut differences, mut reached, mut done) = (BTreeMap::new(), 0, HashSet::new());
    for (command, line) in latest_first {
        let (twins, role) = (units.get(command.unit.as_str()), roles.get(command.role.as_str()));
        reached = reached.max(twins.map_or(0, |twins| twins[0].1));
        let pair = (twins.map(|twins| twins[0].0.flags.as_ptr()), command.flags.as_ptr(), &command.compiler);
        if done.len() == MOST_PAIRS || !done.insert(pair) {
            continue;
        }
        let rivals = twins.or(role.map(|role| &role.commands)).into_iter().flatten().take(MOST_RIVALS);
        let changes = |rival: Option<Placed>| {
            changes(rival, (command, line), role.filter(|_| twins.is_none()), folders)
        };
        let fewest = rivals.map(|rival| changes(Some(*rival))).min_by_key(Vec::len);
        for difference in fewest.unwrap_or_else(|| changes(None)) {
            differences.entry((difference.name.clone(), difference.standing)).or_insert(difference);
        }
    }
    (differences.into_values().collect(), reached)
}

/// The flag that the failure itself speaks of, for builds that echo no commands.
pub(super) fn implied(failure: &Finding, logs: [&Commands; 2], folders: &Folders) -> Option<Difference> {
    let lines = || [&failure.location].into_iter().chain(&failure.knock_on);
    let flag = match failure.cause {
        Cause::UnsupportedFlag => {
            failure.subject.as_deref().filter(|subject| subject.starts_with(['-', '/']))?
        }
        Cause::WarningAsError if lines().any(|line| line.text.contains("-Werror")) => "-Werror",
        Cause::WarningAsError if lines().any(|line| line.text.contains("C2220")) => "/WX",
        _ => return None,
    };
    let is_echoed = logs
        .iter()
        .flat_map(|log| log.iter())
        .any(|(command, _)| command.flags.iter().any(|one| one.contains(flag)));
    let side = Side { value: flag.to_owned(), line: failure.location.line? };
    (!is_echoed)
        .then(|| Difference::new(Kind::Flag, &name(flag), [None, Some(side)], Standing::OneSided, folders))
}

/// With `role`, `good` is only the likest of those commands, so a flag counts where they all agree.
fn changes(
    good: Option<Placed>,
    (bad, bad_line): Placed,
    role: Option<&Role>,
    folders: &Folders,
) -> Vec<Difference> {
    let (good_flags, good_line) = good.map_or((&[][..], 0), |(good, line)| (&*good.flags, line));
    let mut groups: BTreeMap<String, [Vec<&str>; 2]> = BTreeMap::new();
    for (side, (own, other)) in [(good_flags, &*bad.flags), (&bad.flags, good_flags)].into_iter().enumerate()
    {
        let other: HashSet<&String> = other.iter().collect();
        for flag in own.iter().filter(|flag| !other.contains(flag)) {
            groups.entry(name(flag)).or_default()[side].push(flag);
        }
    }

    let mut differences = Vec::new();
    let mut report = |kind, name: &str, values: [String; 2], standing| {
        let side = |value: String, line| (!value.is_empty()).then_some(Side { value, line });
        let [good, bad] = values;
        differences.push(Difference::new(
            kind,
            name,
            [side(good, good_line), side(bad, bad_line)],
            standing,
            folders,
        ));
    };
    for (name, [mut lost, mut gained]) in groups {
        let mut moved = [Vec::new(), Vec::new()];
        for wanted in [None, Some(Standing::PerhapsMoved)] {
            lost.retain(|old| {
                let same = gained.iter().take(MOST_PAIRED).position(|new| folders.differ(old, new) == wanted);
                let Some(new) = same.map(|at| gained.remove(at)) else { return true };
                if wanted.is_some() {
                    moved[0].push(*old);
                    moved[1].push(new);
                }
                false
            });
        }
        if let Some(role) = role {
            lost.retain(|flag| role.uses.get(flag) == Some(&role.commands.len()));
            gained.retain(|flag| !role.uses.contains_key(flag));
        }
        let is_like_for_like = good.is_some() && (role.is_none() || !lost.is_empty() && !gained.is_empty());
        let standing = if is_like_for_like { Standing::Confirmed } else { Standing::OneSided };
        for (flags, standing) in [([lost, gained], standing), (moved, Standing::PerhapsMoved)] {
            if flags.iter().any(|flags| !flags.is_empty()) {
                report(Kind::Flag, &name, flags.map(|flags| flags.join(" ")), standing);
            }
        }
    }
    if let Some((old, new)) = good.and_then(|(good, _)| good.compiler.as_ref()).zip(bad.compiler.as_ref())
        && let Some(standing) = folders.differ(old, new)
    {
        let standing = if role.is_some() && bad.role == "link" { Standing::OneSided } else { standing };
        report(Kind::Tool, "compiler", [old.clone(), new.clone()], standing);
    }
    differences
}

/// What two settings of one option have in common: `-std`, `-O`, `-I`, `-DNAME`, `-fpic` for `-fno-pic`.
fn name(flag: &str) -> String {
    let family = pattern!(concat!(
        r"^([-/][IOLF]|-i(?:system|quote|dirafter|sysroot)|/W|-g|/MD|/MT|-Wl,-rpath)(?:[\d\s=,:./\\]|[a-z]{0,4}$|[A-Za-z]:|$)",
        r"|^([-/][IL])[^I]|^(-Werror=.*|-Wno-error=.*|-C [\w-]+|--cfg .*)|^(/[\w-]+):|^(-[^= /\\]*[^= /\\,:])",
    ));
    match family.extract(flag) {
        Some("/MD" | "/MT") => "/MD or /MT".to_owned(),
        Some(name) => name.replacen("-fno-", "-f", 1).replacen("-mno-", "-m", 1),
        None => base_name(flag).to_owned(),
    }
}

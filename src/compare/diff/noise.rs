//! What differs between any two runs: times, hashes, temporary names and the build's folder.

use std::collections::BTreeSet;

use super::Standing;
use crate::text::{Pattern, starts_with_any};

const MOST_FOLDERS: usize = 500;
const LONGEST_PATH: usize = 500;
/// Past this many words in a value, only equal ones are matched up.
const MOST_PAIRED: usize = 200;

/// `text` with `*` for each time, hash and temporary name.
pub(super) fn scrub(text: &str) -> String {
    let temporary = pattern!(concat!(
        r"(pip-[a-z-]+-|build-env-|\.mesonpy-|[/\\]\.?tmp[.-]?|cmTC_|TryCompile-|[/\\]rustc|cargo-install|_h_env_)",
        r"\w{5,}|(/var/folders/)[\w+-]+/[\w+-]+|(/nix/store/)\w{32}|(/DerivedData/)[\w.-]+|(/tmp/cc)\w{6}\b",
        r"|\w{8}-\w{4}-\w{4}-\w{4}-[[:xdigit:]]{12}|\d{4}-\d\d-\d\d(?:[T _]\d\d:?\d\d[\d:.]*Z?)?|\d\d:\d\d:\d\d",
        r"|\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:\d\d? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +\d+",
    ));
    let text = temporary.replace_all(text, "${1}${2}${3}${4}${5}*");
    let mut scrubbed = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        scrubbed.extend(if is_hash(word) { ["*", &piece[word.len()..]] } else { [piece, ""] });
    }
    scrubbed
}

/// A hash, as `git describe` writes it too, or a date or time in digits alone.
fn is_hash(word: &str) -> bool {
    let word = word.strip_prefix('g').unwrap_or(word);
    let digits = || word.bytes().filter(u8::is_ascii_digit).count();
    word.len() >= 7
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (word.len() >= 10
            || (1..word.len()).contains(&digits())
            || word.len() == 8 && word.starts_with("20"))
}

/// Names of variables and macros that tell one run from another, or hold a secret.
pub(super) fn is_volatile(name: &str) -> bool {
    let is_feature = pattern!(r"(?i)(?:^|_|-D|--)(?:have|has|use|enable|with)[_-]").is_match(name);
    !is_feature &&
    pattern!(concat!(
        r"(?i)(?:^|_|^-D)(?:date|time|timestamp|epoch|sha|sha1|hash|commit|revision|rev|branch|ref|id|pid|uuid|jobs",
        r"|num_threads|token|secret|password|pass|key|credentials?|auth|pwd|oldpwd|hostname|user|username|logname|seed",
        r"|build_(?:number|num|host|tag|url)|parallel_level)$|token|secret|passw",
    ))
    .is_match(name)
}

/// The folders that one log worked in, each between slashes.
#[derive(Default)]
pub(super) struct Workplaces {
    folders: BTreeSet<String>,
    has_drive: bool,
}

impl Workplaces {
    pub(super) fn add(&mut self, folder: &str) {
        if self.folders.len() < MOST_FOLDERS && folder.len() < LONGEST_PATH {
            self.has_drive |= folder.get(1..2) == Some(":");
            let folder = portable(&scrub(folder));
            if folder.starts_with('/') {
                self.folders.insert(format!("{}/", folder.trim_end_matches('/')));
            }
        }
    }

    /// The system whose way of naming folders this is, where that is plain.
    pub(super) fn system(&self) -> Option<&'static str> {
        match (self.has_drive, self.has("/Users"), self.has("/home")) {
            (true, ..) => Some("Windows"),
            (false, true, false) => Some("macOS"),
            (false, false, true) => Some("Linux or BSD"),
            _ => None,
        }
    }

    /// Whether the build worked in or below this folder.
    fn has(&self, folder: &str) -> bool {
        let inner = format!("/{}/", folder.trim_start_matches(['.', '/']));
        let holds = |known: &String| {
            if folder.starts_with('/') { known.starts_with(&inner) } else { known.contains(&inner) }
        };
        self.folders.iter().any(holds)
    }
}

/// The good log's folders and the bad one's.
pub(super) struct Folders<'a>(pub(super) [&'a Workplaces; 2]);

impl Folders<'_> {
    /// `None` where two values differ in nothing but the build's folder.
    pub(super) fn differ(&self, good: &str, bad: &str) -> Option<Standing> {
        if good == bad {
            return None;
        }
        let (good, bad) = (portable(good), portable(bad));
        let [good, bad] = [&good, &bad].map(|value| words(value).collect::<Vec<_>>());
        if good.len() != bad.len() {
            return Some(Standing::Confirmed);
        }
        good.iter().zip(bad).filter_map(|(good, bad)| self.paths_differ(good, bad)).min()
    }

    /// The words of each value that the other lacks.
    pub(super) fn changed_words(&self, good: &str, bad: &str) -> [Vec<String>; 2] {
        let [good, bad] = [good, bad].map(|value| parts().extract_all(value).collect::<Vec<_>>());
        let is_short = good.len().max(bad.len()) <= MOST_PAIRED;
        let same = |good: &str, bad: &str| {
            good == bad || is_short && good.contains(['/', '\\']) && self.differ(good, bad).is_none()
        };
        let lost = good.iter().filter(|word| !bad.iter().any(|other| same(word, other)));
        let gained = bad.iter().filter(|word| !good.iter().any(|other| same(other, word)));
        [lost.map(|word| word.to_string()).collect(), gained.map(|word| word.to_string()).collect()]
    }

    /// Two paths are one place if what is left without their common end is a folder of each build.
    fn paths_differ(&self, good: &str, bad: &str) -> Option<Standing> {
        if good == bad {
            return None;
        }
        let option = |word| pattern!(r"^(-[a-zA-Z]|-i[a-z]+)").extract(word).unwrap_or_default();
        let Some((good, bad)) = good.strip_prefix(option(good)).zip(bad.strip_prefix(option(good))) else {
            return Some(Standing::Confirmed);
        };
        if !good.contains('/') || !bad.contains('/') {
            return Some(Standing::Confirmed);
        }
        let common = good.rsplit('/').zip(bad.rsplit('/')).take_while(|(good, bad)| good == bad);
        let end: usize = common.map(|(part, _)| part.len() + 1).sum();
        let heads = [good, bad].map(|path| &path[..path.len().saturating_sub(end)]);

        let is_home = |head| pattern!(r"^(?:/home/[^/]+|/Users/[^/]+|/root)$").is_match(head);
        let is_own =
            |side: usize| !heads[side].is_empty() && self.0[side].has(heads[side]) || is_home(heads[side]);
        let could_be_own = |side: usize| {
            let is_installed =
                starts_with_any(heads[side], &["/usr", "/opt", "/lib", "/Library", "/App", "/Program"]);
            let is_release = pattern!(r"[-_@/]v?\d+\.\d[^/]*$").is_match(heads[side]);
            let parent = heads[side].rsplit_once('/').map_or("", |(parent, _)| parent);
            let is_in_workplace =
                parent.matches('/').count() > 1 && !is_home(parent) && self.0[side].has(parent);
            heads[side].starts_with('/') && !is_installed && !is_release && !is_in_workplace
        };
        match [0, 1].map(|side| (is_own(side), could_be_own(side))) {
            [(true, _), (true, _)] => None,
            [(true, _) | (_, true), (true, _) | (_, true)] => Some(Standing::PerhapsMoved),
            _ => Some(Standing::Confirmed),
        }
    }
}

/// A flag, or one path of a list.
fn parts() -> &'static Pattern {
    pattern!(r#"((?:[-/][IL])?[A-Za-z]:[/\\][^\s;:"']*|[^\s;:"']+(?::[^\s;:"'/][^\s;:"']*)*)"#)
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split([' ', ':', ';', ',', '=', '"', '\'', '(', ')']).filter(|word| !word.is_empty())
}

/// With forward slashes, no drive letters, and MSVC's `/I` as `-I`.
fn portable(text: &str) -> String {
    let text = text.replace("\\\\", "/").replace('\\', "/");
    let text = pattern!(r"(^| )/(?:external:)?I").replace_all(&text, "${1}-I");
    pattern!(r#"(^|[\s;:=,"'(]|-[IL])[A-Za-z]:/"#).replace_all(&text, "${1}/").into_owned()
}

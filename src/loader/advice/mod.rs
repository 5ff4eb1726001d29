//! Turns faults into findings: who asked, what was tried, and what cures it.

mod copies;
mod library;
mod name;
mod symbol;

pub(crate) use copies::{Places, split};
pub(crate) use library::{bundler, library};
pub(crate) use name::Name;
pub(crate) use symbol::{readable, symbols};

use super::Object;
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind};
use crate::text::listing;

pub(super) const STALE_CACHE: &str =
    "`ld.so.conf` names that folder, but the loader reads only the cache, which is out of date";

pub(super) const PROTECTED_VARIABLES: &str = "System Integrity Protection deletes `DYLD_*` variables whenever \
    `/bin/sh`, `/usr/bin/env` or another system program starts, so they never reach what a script or `make` runs.";

/// A file that no loader takes. `text` completes the sentence "the file …".
pub(crate) fn unfit(name: &str, cause: Cause, text: &str) -> Finding {
    cure(Finding::verified(cause, "unfit-file", name, format!("`{name}` {text}")), name, text)
}

fn cure(finding: Finding, name: &str, problem: &str) -> Finding {
    let (kind, summary, command) = match finding.cause {
        Cause::CorruptBinary if problem.contains("Git LFS") => {
            (FixKind::Other, "fetch the real file".into(), Some("git lfs pull".into()))
        }
        Cause::CorruptBinary => (FixKind::Other, format!("build or download `{name}` again"), None),
        Cause::ArchMismatch => {
            (FixKind::Install, format!("use a build of `{name}` for this architecture and platform"), None)
        }
        Cause::RuntimeTooOld => {
            (FixKind::Version, format!("use a build of `{name}` that fits its users and this system"), None)
        }
        Cause::LoadRefused if problem.contains("twice") => {
            (FixKind::Flag, format!("link `{name}` with that entry only once"), None)
        }
        _ => (FixKind::Other, format!("link `{name}` again"), None),
    };
    finding.fix(kind, summary, command)
}

/// `wanted` is the file and the symbol whose lookup meets the damage, if any does.
pub(crate) fn corrupt_trie(library: &Object, wanted: Option<(&str, &str)>) -> Finding {
    let (name, image) = (library.name(), &library.image);
    // Only the first few are shown, and there may be a million to demangle.
    let lost = image.macho.trie.iter().flat_map(|trie| &trie.lost).enumerate();
    let lost =
        listing(lost.map(|(index, name)| if index < 8 { readable(name, image) } else { String::new() }));
    let summary = match wanted {
        Some((asker, symbol)) => format!(
            "`{name}` has a corrupt export trie, in which `{asker}` cannot find `{}`",
            readable(symbol, image)
        ),
        None if lost.is_some() => format!(
            "`{name}` has a corrupt export trie: it cannot be linked against, and dyld misses some of its symbols"
        ),
        None => format!("`{name}` loads, but cannot be linked against: its export trie is corrupt"),
    };
    let writer = image.macho.ld64.filter(|version| *version < Version(857, 0, 0));
    let fault = writer.map(|version| match version.0 {
        819.. => "that linker (Xcode 14.0 to 14.2) corrupts the trie when a library re-exports a name of 125 bytes or more".to_owned(),
        _ => "that linker corrupts the trie when a library re-exports a name of 125 bytes or more under an alias".to_owned(),
    });
    let damage = image.macho.trie.as_ref().and_then(|trie| trie.damage.as_ref());
    let linker = if writer.is_some() { "with the linker of Xcode 14.3 or later" } else { "from its objects" };
    let mut finding = Finding::verified(Cause::CorruptBinary, "export-trie", name, summary)
        .because("The trie is the index of exported names. dyld reads only the way to each name that it wants; a linker reads all of it, and stops with \"malformed trie\".")
        .notes(damage.map(|damage| format!("the damage: {}", damage.to_lowercase())))
.notes(lost.map(|names| format!("it loads by itself, but a file that uses {names} does not")))
        .notes(image.made_by.as_ref().map(|linker| format!("it was written by {linker}{}", fault.map(|fault| format!("; {fault}")).unwrap_or_default())))
        .fix(FixKind::Version, format!("link `{name}` again {linker}, and remove it from any build cache"), None);
    finding.wont_help.push("a newer linker for the next link only, which rejects this file too".into());
    finding
}

//! Dynamic loaders, directly or as Python, Node, Ruby, R, Java and Julia relay them.

use super::{Event, Kind, Transcript};
use crate::text::{contains_any, starts_with_any};

const SIGNS: &[&str] = &[
    "dlopen(",
    "dlopen failed",
    "error while loading shared libraries",
    "Error loading shared library",
    "Error relocating",
    "symbol lookup error",
    "DLL load failed",
    "UnsatisfiedLinkError",
    "unable to load shared object",
    "could not load library",
    "cannot open shared object",
    "Library not loaded",
    "Symbol not found",
];

pub(super) fn read(transcript: &Transcript, index: usize) -> Option<Event> {
    let text = transcript[index].text.as_str();
    let is_relayed = contains_any(text, &["ImportError: ", "OSError: ", "LoadError"])
        && contains_any(text, &[".so: ", ".so."]);
    if !is_relayed
        && !contains_any(text, SIGNS)
        && !starts_with_any(text, &["dyld: ", "dyld[", "ld.so.1: ", "ld-elf.so"])
    {
        return None;
    }
    let library = pattern!(r"([\w.+-]+\.(?:so(?:\.\d+)*|dylib|dll|node|pyd|bundle))\b")
        .extract_all(text)
        .find(|name| !starts_with_any(name, &["ld.so", "ld-"]));
    let asker = transcript.after(index).take(2).find_map(|line| line.text.strip_prefix("Referenced from: "));
    // From macOS 13 on, the image's UUID precedes its path.
    let asker = asker.map(|asker| asker.split_once("> ").map_or(asker, |(_, path)| path));
    Some(Event::new(Kind::LoaderError, text).with("subject", library).with("user", asker))
}

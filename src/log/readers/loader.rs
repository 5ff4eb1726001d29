//! Dynamic loaders, directly or as Python, Node, Ruby, R, Java and Julia relay them.

use super::{Event, Kind, Line, Transcript};
use crate::text::starts_with_any;

fn has_sign(line: &Line) -> bool {
    has!(
        line,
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
    )
}

pub(super) fn read(transcript: &Transcript, index: usize) -> Option<Event> {
    let line = &transcript[index];
    let text = line.text.as_str();
    let is_relayed = has!(line, "ImportError: ", "OSError: ", "LoadError") && has!(line, ".so: ", ".so.");
    if !is_relayed
        && !has_sign(line)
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
    Some(Event::whole(Kind::LoaderError).with("subject", library).with("user", asker))
}

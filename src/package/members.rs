//! Reads an archive in place and lays it over a machine.
//!
//! Each binary is inflated, described and dropped. The bytes held at one time are those of the
//! largest file met, plus a fixed allowance that the smaller files share.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Condvar, Mutex};

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use super::layout;
use crate::binary::{self, Defect, Description};
use crate::input::archive::{self, Container, Member};
use crate::machine::{LONGEST_TEXT, Machine, Node, path};

const SHARED_BYTES: u64 = 48 << 20;
const LARGEST_MEMBER: u64 = 4 << 30;
/// For all the metadata that is kept of one archive.
const TEXT_BYTES: u64 = 64 << 20;
const LONGEST_PATH: usize = 1024;
const DEEPEST: usize = 64;

pub(super) struct Contents {
    pub(super) descriptions: FxHashMap<String, Description>,
    /// The binaries and the links to them, sorted.
    pub(super) paths: Vec<String>,
    pub(super) left_out: Vec<String>,
    pub(super) outcome: io::Result<()>,
}

enum Content {
    Binary(Description),
    Text(String),
    Symlink(String),
    HardLink(String),
    TooLarge,
    Other,
}

pub(super) fn lay(
    machine: &mut Machine,
    file: &Path,
    container: Container,
    top: &str,
    progress: &ProgressBar,
) -> Contents {
    let room = Room::default();
    let (members, outcome) = archive::walk(file, container, |name, member| {
        progress.inc_length(1);
        let content = match member {
            Member::File(reader, size) => read(name, reader, size, &room).unwrap_or_else(|error| {
                Content::Binary(Err(Defect::Malformed(format!("cannot be read from the archive ({error})"))))
            }),
            Member::Symlink(target) => Content::Symlink(target),
            Member::HardLink(target) => Content::HardLink(target),
        };
        progress.inc(1);
        (crate::text::shorten(name, LONGEST_PATH), content)
    });

    let mut contents =
        Contents { descriptions: FxHashMap::default(), paths: Vec::new(), left_out: Vec::new(), outcome };
    for (name, content) in members {
        let Some(place) = place_of(&name, top) else {
            contents.left_out.push(format!(
                "the member `{name}` climbs out of the archive or lies too deep, and was left out"
            ));
            continue;
        };
        let (node, text, description) = match content {
            Content::Binary(description) => (Node::File, None, Some(description)),
            Content::Text(text) => (Node::File, Some(text), None),
            Content::Symlink(target) => (Node::Link(target), None, None),
            Content::HardLink(target) => {
                let original = place_of(&target, top).and_then(|place| machine.resolve(&place).ok());
                (Node::File, None, original.and_then(|(real, _)| contents.descriptions.get(&real).cloned()))
            }
            Content::TooLarge => {
                contents.left_out.push(format!(
                    "the member `{name}` has more than {} GiB, and was left out",
                    LARGEST_MEMBER >> 30
                ));
                continue;
            }
            Content::Other => (Node::File, None, None),
        };
        let is_listed = description.is_some() || layout::is_named_as_binary(&name);
        let real = machine.lay(&place, node, text);
        if is_listed && !path::ancestors(&real).any(layout::is_never_loaded_from) {
            contents.paths.push(real.clone());
        }
        contents.descriptions.extend(description.map(|description| (real, description)));
    }
    contents.paths.sort();
    contents.paths.dedup();
    contents
}

/// Where a member is installed; `None` if its name climbs or has too many parts.
fn place_of(name: &str, top: &str) -> Option<String> {
    let mut parts: Vec<&str> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    // A wheel may keep a part of its modules here, and installers merge the two.
    if matches!(parts[..], [data, "platlib" | "purelib", ..] if data.ends_with(".data")) {
        parts.drain(..2);
    }
    (!parts.contains(&"..") && parts.len() <= DEEPEST).then(|| path::join(top, &parts.join("/")))
}

fn read(name: &str, reader: &mut dyn Read, size: u64, room: &Room) -> io::Result<Content> {
    let mut data = Vec::new();
    reader.take(binary::HEAD as u64).read_to_end(&mut data)?;
    if binary::format_of(&data).is_none() {
        return Ok(if layout::is_metadata(name) && room.admits_text(size.min(LONGEST_TEXT)) {
            reader.take(size.min(LONGEST_TEXT)).read_to_end(&mut data)?;
            Content::Text(String::from_utf8_lossy(&data).into())
        } else if layout::is_named_as_binary(name) {
            Content::Binary(binary::describe(&data))
        } else {
            Content::Other
        });
    }
    if size > LARGEST_MEMBER {
        return Ok(Content::TooLarge);
    }
    room.holding(size, move || {
        data.try_reserve_exact(size as usize)?;
        reader.take(size).read_to_end(&mut data)?;
        Ok(Content::Binary(binary::describe(&data)))
    })
}

#[derive(Default)]
struct Room {
    used: Mutex<Used>,
    freed: Condvar,
}

#[derive(Default)]
struct Used {
    bytes: u64,
    largest: u64,
    text: u64,
}

impl Room {
    const SOUND: &str = "nothing panics under this lock";

    /// Waits until `size` more bytes fit, and keeps them for `work`.
    fn holding<T>(&self, size: u64, work: impl FnOnce() -> T) -> T {
        let mut used = self.used.lock().expect(Self::SOUND);
        used.largest = used.largest.max(size);
        let is_full = |used: &mut Used| used.bytes + size > used.largest + SHARED_BYTES;
        self.freed.wait_while(used, is_full).expect(Self::SOUND).bytes += size;
        let result = work();
        self.used.lock().expect(Self::SOUND).bytes -= size;
        self.freed.notify_all();
        result
    }

    fn admits_text(&self, size: u64) -> bool {
        let mut used = self.used.lock().expect(Self::SOUND);
        used.text += size;
        used.text <= TEXT_BYTES
    }
}

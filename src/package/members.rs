//! Reads an archive in place and lays it over a machine.
//!
//! Each binary is inflated, described and dropped. The bytes held at one time are those of the
//! largest file met, plus a fixed allowance that the smaller files share. A huge one goes to a temporary
//! file without a name, of which only the tables are then read.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::{Condvar, Mutex};

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use super::layout;
use crate::binary::{self, Defect, Description};
use crate::input::Limit;
use crate::input::archive::{self, Container, Member};
use crate::machine::{self, LONGEST_TEXT, Machine, Node, path};

const SHARED_BYTES: u64 = 48 << 20;
const LARGEST_IN_MEMORY: u64 = 256 << 20;
const LARGEST_MEMBER: u64 = 4 << 30;
/// For all the metadata that is kept of one archive.
const TEXT_BYTES: u64 = 64 << 20;
const LONGEST_PATH: usize = 1024;
const DEEPEST: usize = 64;
/// Of the members that are left out.
const MOST_NAMED: usize = 10;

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
    /// The text completes "the member …".
    LeftOut(String),
    Archive,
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
            Member::File(reader, size) => {
                read(name, reader, size, &room).unwrap_or_else(|error| unread(&error, size))
            }
            Member::Symlink(target) => Content::Symlink(target),
            Member::HardLink(target) => Content::HardLink(target),
        };
        progress.inc(1);
        (crate::text::shorten(name, LONGEST_PATH), content)
    });

    let mut contents =
        Contents { descriptions: FxHashMap::default(), paths: Vec::new(), left_out: Vec::new(), outcome };
    // A verdict on a part would blame the package for what was not read.
    if let Some(limit) = contents.outcome.as_ref().err().and_then(Limit::of) {
        return Contents { left_out: vec![limit.to_string()], outcome: Ok(()), ..contents };
    }
    let is_package = layout::is_named_as_package(&file.to_string_lossy())
        || members.iter().any(|(_, content)| matches!(content, Content::Text(_)));
    let mut inner_archive = None;
    for (name, content) in members {
        let (place, content) = match place_of(&name, top) {
            Ok(place) => (place, content),
            Err(reason) => (String::new(), Content::LeftOut(reason)),
        };
        let (node, text, description) = match content {
            Content::Binary(description) => (Node::File, None, Some(description)),
            Content::Text(text) => (Node::File, Some(text), None),
            Content::Symlink(target) => (Node::Link(target), None, None),
            Content::HardLink(target) => {
                let original = place_of(&target, top).ok().and_then(|place| machine.resolve(&place).ok());
                (Node::File, None, original.and_then(|(real, _)| contents.descriptions.get(&real).cloned()))
            }
            Content::LeftOut(reason) => {
                contents.left_out.push(format!("the member `{name}` {reason}, and was left out"));
                continue;
            }
            Content::Archive => {
                inner_archive.get_or_insert_with(|| name.clone());
                (Node::File, None, None)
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
    // Packages hold archives as data. One that holds nothing else was named for what is in them.
    let is_wrapper = contents.paths.is_empty() && !is_package;
    contents.left_out.extend(inner_archive.filter(|_| is_wrapper).map(|name| {
        format!("the member `{name}` is past the limit on archive nesting (`check` opens no archive inside another); unpack this one first")
    }));
    if contents.left_out.len() > MOST_NAMED + 1 {
        let surplus = contents.left_out.drain(MOST_NAMED..).count();
        contents.left_out.push(format!("{surplus} more members were left out"));
    }
    contents.paths.sort();
    contents.paths.dedup();
    contents
}

/// Where a member is installed, or why it has no place.
fn place_of(name: &str, top: &str) -> Result<String, String> {
    let mut parts: Vec<&str> = name.split('/').filter(|part| !["", "."].contains(part)).collect();
    // A wheel may keep a part of its modules here, and installers merge the two.
    if matches!(parts[..], [data, "platlib" | "purelib", ..] if data.ends_with(".data")) {
        parts.drain(..2);
    }
    if parts.contains(&"..") {
        Err("climbs out of the archive".into())
    } else if parts.len() > DEEPEST {
        Err(format!("is past the limit on a path's depth ({DEEPEST} folders)"))
    } else {
        Ok(path::join(top, &parts.join("/")))
    }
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
        } else if archive::is_archive(name, &data) {
            Content::Archive
        } else {
            Content::Other
        });
    }
    if size > LARGEST_MEMBER {
        return Ok(Content::LeftOut(format!(
            "is past the limit on a member's size ({} GiB)",
            LARGEST_MEMBER >> 30
        )));
    }
    room.holding(size, move || {
        // Without a temporary folder, as in a read-only container, memory has to do.
        if size > LARGEST_IN_MEMORY
            && let Ok(mut copy) = tempfile::tempfile()
        {
            io::copy(&mut BufReader::with_capacity(1 << 20, data.chain(reader).take(size)), &mut copy)?;
            return Ok(Content::Binary(binary::describe(&machine::map(&copy)?)));
        }
        data.try_reserve_exact(size as usize)?;
        reader.take(size).read_to_end(&mut data)?;
        Ok(Content::Binary(binary::describe(&data)))
    })
}

/// A lack of room on this machine is no fault of the member's.
fn unread(error: &io::Error, size: u64) -> Content {
    if error.kind() == io::ErrorKind::OutOfMemory || error.raw_os_error().is_some() {
        Content::LeftOut(format!("of {} MiB cannot be unpacked here ({error})", size >> 20))
    } else {
        Content::Binary(Err(Defect::Malformed(format!("cannot be read from the archive ({error})"))))
    }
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

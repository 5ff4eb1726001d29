//! Walks the members of zip files, tarballs, and conda, Debian and RPM packages, without unpacking
//! them: nothing is written, so no member's name can do harm.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use object::read::archive::ArchiveFile;
use zip::ZipArchive;

use super::unpack;

const MOST_MEMBERS: usize = 1_000_000;
/// For a member's name, link and attributes.
const LONGEST_HEADER: u64 = 1 << 16;
const FILE_TYPE: u32 = 0o170_000;
const SYMLINK: u32 = 0o120_000;
const PLAIN_FILE: u32 = 0o100_000;

/// The folder in which a Debian package's control files appear, as they do before it is built.
pub(crate) const DEBIAN_CONTROL: &str = "DEBIAN/";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Zip,
    Tar,
    Deb,
    Rpm,
}

pub(crate) enum Member<'a> {
    /// With the size that the archive claims.
    File(&'a mut dyn Read, u64),
    Symlink(String),
    /// To the member of this name.
    HardLink(String),
}

pub(crate) fn recognise(path: &Path) -> io::Result<Option<Container>> {
    let mut head = Vec::new();
    File::open(path)?.take(14).read_to_end(&mut head)?;
    Ok(match head[..] {
        [b'P', b'K', 3, 4, ..] => Some(Container::Zip),
        [0xed, 0xab, 0xee, 0xdb, ..] => Some(Container::Rpm),
        _ if head == b"!<arch>\ndebian" => Some(Container::Deb),
        _ => unpack(File::open(path)?)
            .ok()
            .filter(|(head, _)| head.get(257..262) == Some(b"ustar"))
            .map(|_| Container::Tar),
    })
}

/// What `visit` makes of each member, in the archive's order, and the damage that ended the walk.
pub(crate) fn walk<T: Send>(
    path: &Path,
    container: Container,
    visit: impl Fn(&str, Member) -> T + Sync,
) -> (Vec<T>, io::Result<()>) {
    let mut results = Vec::new();
    let mut keep = |name: &str, member: Member| {
        results.push(visit(name, member));
        if results.len() > MOST_MEMBERS { Err(too_many()) } else { Ok(()) }
    };
    let outcome = File::open(path).and_then(|file| match container {
        Container::Tar => tarball(file, "", &mut keep).map(|()| Vec::new()),
        Container::Deb => deb(&file, &mut keep).map(|()| Vec::new()),
        Container::Rpm => rpm(BufReader::new(file), &mut keep).map(|()| Vec::new()),
        Container::Zip => {
            let mut archive = ZipArchive::new(BufReader::new(file))?;
            let is_part = |name: &String| {
                name.ends_with(".tar.zst") && (name.starts_with("pkg-") || name.starts_with("info-"))
            };
            let names = (0..archive.len())
                .filter_map(|index| Some(archive.name_for_index(index)?.ok()?.into_owned()));
            let conda_parts: Vec<String> = names.filter(is_part).collect();
            if conda_parts.is_empty() {
                return zip(path, archive.len(), &visit);
            }
            conda_parts
                .iter()
                .try_for_each(|part| tarball(archive.by_name(part)?, "", &mut keep))
                .map(|()| Vec::new())
        }
    });
    let outcome = outcome.map(|in_parallel| results.extend(in_parallel));
    (results, outcome)
}

type Keep<'a> = &'a mut dyn FnMut(&str, Member) -> io::Result<()>;

fn too_many() -> io::Error {
    io::Error::other(format!("it has more than {MOST_MEMBERS} members"))
}

/// Each thread opens the archive for itself, and takes the next member that is left.
fn zip<T: Send>(
    path: &Path,
    length: usize,
    visit: &(impl Fn(&str, Member) -> T + Sync),
) -> io::Result<Vec<T>> {
    if length > MOST_MEMBERS {
        return Err(too_many());
    }
    let next = AtomicUsize::new(0);
    let shares = rayon::broadcast(|_| -> io::Result<Vec<(usize, T)>> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let mut results = Vec::new();
        for index in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|index| *index < length)
        {
            let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
            let result = match archive.by_index(index) {
                Ok(member) if member.is_dir() => continue,
                Ok(member) if member.unix_mode().is_some_and(|mode| mode & FILE_TYPE == SYMLINK) => {
                    visit(&name, Member::Symlink(link_target(member).unwrap_or_default()))
                }
                Ok(mut member) => {
                    let size = member.size();
                    visit(&name, Member::File(&mut member, size))
                }
                Err(error) => visit(&name, Member::File(&mut Unreadable(error.to_string()), 0)),
            };
            results.push((index, result));
        }
        Ok(results)
    });
    let mut results: Vec<_> =
        shares.into_iter().collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

struct Unreadable(String);

impl Read for Unreadable {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(self.0.clone()))
    }
}

fn link_target(content: impl Read) -> io::Result<String> {
    io::read_to_string(content.take(LONGEST_HEADER))
}

/// A reader with an allowance that its owner renews. The readers of tar and cpio hold a member's
/// name in memory, however long it claims to be.
struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let left = self
            .1
            .get()
            .checked_sub(length as u64)
            .ok_or_else(|| io::Error::other("a member's header is too long"))?;
        self.1.set(left);
        Ok(length)
    }
}

fn tarball(source: impl Read, prefix: &str, keep: Keep) -> io::Result<()> {
    let allowance = Cell::new(LONGEST_HEADER);
    let mut archive = tar::Archive::new(Metered(unpack(source)?.1, &allowance));
    for member in archive.entries()? {
        let mut member = member?;
        allowance.set(u64::MAX);
        let name = format!("{prefix}{}", String::from_utf8_lossy(&member.path_bytes()));
        let target = String::from_utf8_lossy(&member.link_name_bytes().unwrap_or_default()).into_owned();
        let (kind, size) = (member.header().entry_type(), member.size());
        match kind {
            tar::EntryType::Regular | tar::EntryType::Continuous => {
                keep(&name, Member::File(&mut member, size))?
            }
            tar::EntryType::Symlink => keep(&name, Member::Symlink(target))?,
            tar::EntryType::Link => keep(&name, Member::HardLink(format!("{prefix}{target}")))?,
            // Its holes may claim any size, and the walk skips what is really there.
            tar::EntryType::GNUSparse => continue,
            _ => {}
        }
        io::copy(&mut member, &mut io::sink())?;
        allowance.set(LONGEST_HEADER);
    }
    Ok(())
}

fn deb(mut file: &File, keep: Keep) -> io::Result<()> {
    let cache = object::ReadCache::new(file);
    for part in ArchiveFile::parse(&cache).map_err(io::Error::other)?.members() {
        let part = part.map_err(io::Error::other)?;
        let prefix = match part.name() {
            name if name.starts_with(b"control.tar") => DEBIAN_CONTROL,
            name if name.starts_with(b"data.tar") => "",
            _ => continue,
        };
        let (offset, size) = part.file_range();
        file.seek(SeekFrom::Start(offset))?;
        tarball(file.take(size), prefix, keep)?;
        if prefix.is_empty() {
            return Ok(());
        }
    }
    Err(io::Error::other("it has no data part"))
}

/// ```text
/// package  lead of 96 bytes, signature header padded to 8, main header, compressed cpio
/// header   8 bytes of magic, u32 count of 16-byte entries, u32 size of their data
/// ```
fn rpm(mut file: BufReader<File>, keep: Keep) -> io::Result<()> {
    file.seek(SeekFrom::Start(96))?;
    for alignment in [8, 1] {
        let mut words = [[0; 4]; 4];
        file.read_exact(words.as_flattened_mut())?;
        let [_, _, count, size] = words.map(|word| u64::from(u32::from_be_bytes(word)));
        file.seek_relative((count * 16 + size).next_multiple_of(alignment) as i64)?;
    }
    let allowance = Cell::new(LONGEST_HEADER);
    let mut payload = Metered(unpack(file)?.1, &allowance);
    // Of several names for one file, only the last has the content.
    let mut waiting: HashMap<u32, Vec<String>> = HashMap::new();
    for _ in 0..MOST_MEMBERS {
        let mut member = cpio::NewcReader::new(payload)?;
        allowance.set(u64::MAX);
        let entry = member.entry().clone();
        match entry.mode() & FILE_TYPE {
            _ if entry.is_trailer() => return Ok(()),
            SYMLINK => keep(entry.name(), Member::Symlink(link_target(&mut member)?))?,
            PLAIN_FILE if entry.nlink() > 1 && entry.file_size() == 0 => {
                waiting.entry(entry.ino()).or_default().push(entry.name().into())
            }
            PLAIN_FILE => {
                keep(entry.name(), Member::File(&mut member, entry.file_size().into()))?;
                for name in waiting.remove(&entry.ino()).unwrap_or_default() {
                    keep(&name, Member::HardLink(entry.name().into()))?;
                }
            }
            _ => {}
        }
        payload = member.finish()?;
        allowance.set(LONGEST_HEADER);
    }
    Err(too_many())
}

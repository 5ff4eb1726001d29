//! The archives that can only be read from start to end: tarballs, and Debian and RPM packages.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use object::read::archive::ArchiveFile;

use super::{DEBIAN_CONTROL, FILE_TYPE, LONGEST_HEADER, Member, PLAIN_FILE, SYMLINK, Walk, link_target};
use crate::input::compression::unpack;
use crate::input::limit::Counted;

type Keep<'a> = &'a mut dyn FnMut(&str, Member) -> io::Result<()>;

impl Walk {
    /// `source` decompressed, under an allowance that the caller renews. The readers of tar and cpio
    /// hold a member's name in memory, however long it claims to be.
    fn rationed<'a>(
        &self,
        source: impl Read + 'a,
        allowance: &'a Cell<u64>,
    ) -> io::Result<Box<dyn Read + 'a>> {
        Ok(Box::new(Counted(unpack(source, &self.meter)?.1, |bytes: &[u8]| {
            let left = allowance.get().checked_sub(bytes.len() as u64);
            left.map(|left| allowance.set(left))
                .ok_or_else(|| io::Error::other("a member's header is too long"))
        })))
    }

    pub(super) fn tarball(&self, source: impl Read, prefix: &str, keep: Keep) -> io::Result<()> {
        let allowance = Cell::new(LONGEST_HEADER);
        let mut archive = tar::Archive::new(self.rationed(source, &allowance)?);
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
                tar::EntryType::GNUSparse => {
                    self.meter.count_member(0)?;
                    allowance.set(member.header().entry_size()?.saturating_add(LONGEST_HEADER));
                    continue;
                }
                _ => self.meter.count_member(0)?,
            }
            io::copy(&mut member, &mut io::sink())?;
            allowance.set(LONGEST_HEADER);
        }
        Ok(())
    }

    pub(super) fn deb(&self, mut file: &File, keep: Keep) -> io::Result<()> {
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
            self.tarball(self.counted(file.take(size)), prefix, keep)?;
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
    pub(super) fn rpm(&self, mut file: &File, keep: Keep) -> io::Result<()> {
        file.seek(SeekFrom::Start(96))?;
        for alignment in [8, 1] {
            let mut words = [[0; 4]; 4];
            file.read_exact(words.as_flattened_mut())?;
            let [_, _, count, size] = words.map(|word| u64::from(u32::from_be_bytes(word)));
            file.seek_relative((count * 16 + size).next_multiple_of(alignment) as i64)?;
        }
        let allowance = Cell::new(LONGEST_HEADER);
        let mut payload = self.rationed(self.counted(file), &allowance)?;
        // Of several names for one file, only the last has the content.
        let mut waiting: HashMap<u32, Vec<String>> = HashMap::new();
        loop {
            let mut member = cpio::NewcReader::new(payload)?;
            allowance.set(u64::MAX);
            let entry = member.entry().clone();
            match entry.mode() & FILE_TYPE {
                _ if entry.is_trailer() => return Ok(()),
                SYMLINK => keep(entry.name(), Member::Symlink(link_target(&mut member)?))?,
                PLAIN_FILE if entry.nlink() > 1 && entry.file_size() == 0 => {
                    self.meter.count_member(entry.name().len())?;
                    waiting.entry(entry.ino()).or_default().push(entry.name().into())
                }
                PLAIN_FILE => {
                    keep(entry.name(), Member::File(&mut member, entry.file_size().into()))?;
                    for name in waiting.remove(&entry.ino()).unwrap_or_default() {
                        keep(&name, Member::HardLink(entry.name().into()))?;
                    }
                }
                _ => self.meter.count_member(0)?,
            }
            payload = member.finish()?;
            allowance.set(LONGEST_HEADER);
        }
    }
}

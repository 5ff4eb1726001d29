//! Zip files, whose members are read on all cores, and conda's packages, which are tarballs in one.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Mutex;

use rayon::prelude::*;
use zip::ZipArchive;

use super::{FILE_TYPE, Member, SYMLINK, VisitMember, Walk, link_target};
use crate::input::limit::{DEFLATE_RATIO, Limit, MOST_MEMBERS};

impl Walk {
    pub(super) fn zip<T: Send>(
        &self,
        file: &File,
        visit: VisitMember<T>,
        results: &mut Vec<T>,
    ) -> io::Result<()> {
        let length = file.metadata()?.len();
        if claimed_members(file, length)? > MOST_MEMBERS {
            return Err(self.meter.refuse(Limit::Members));
        }
        let shared = Mutex::new((BufReader::new(file), length));
        let mut archive = ZipArchive::new(Place { shared: &shared, length, at: 0, walk: self })?;

        // Members that share their bytes could have a small file read any number of times.
        let entries = (0..archive.len()).filter_map(|index| archive.by_index_data(index).ok());
        if entries.map(|entry| u128::from(entry.compressed_size())).sum::<u128>() > length.into() {
            return Err(io::Error::other("its members overlap, or claim more bytes than it has"));
        }

        let is_conda_part = |name: &String| {
            name.ends_with(".tar.zst") && (name.starts_with("pkg-") || name.starts_with("info-"))
        };
        let parts: Vec<String> =
            archive.file_names().flatten().map(Into::into).filter(is_conda_part).collect();
        if !parts.is_empty() {
            let mut keep =
                |name: &str, member: Member| self.visit(name, member, visit).map(|one| results.push(one));
            return parts.iter().try_for_each(|part| {
                self.tarball(self.meter.unpacked(archive.by_name(part)?, DEFLATE_RATIO), "", &mut keep)
            });
        }

        // One member can be most of the work, so no thread takes a run of them.
        let indices = (0..archive.len()).into_par_iter().with_max_len(1);
        let visited = indices.map_with(archive, |archive, index| self.zip_member(archive, index, visit));
        results.par_extend(visited.flatten_iter());
        Ok(())
    }

    /// `None` for a folder, and once a limit is passed, which the meter remembers.
    fn zip_member<T>(
        &self,
        archive: &mut ZipArchive<Place>,
        index: usize,
        visit: VisitMember<T>,
    ) -> Option<T> {
        self.meter.check().ok()?;
        let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        let visit = |member: Member| self.visit(&name, member, visit).ok();
        match archive.by_index(index) {
            Ok(member) if member.is_dir() => None,
            Ok(member) if member.unix_mode().is_some_and(|mode| mode & FILE_TYPE == SYMLINK) => {
                visit(Member::Symlink(link_target(member).unwrap_or_default()))
            }
            Ok(member) => {
                let size = member.size();
                visit(Member::File(&mut self.meter.unpacked(member, DEFLATE_RATIO), size))
            }
            Err(error) => visit(Member::File(&mut Unreadable(error.to_string()), 0)),
        }
    }
}

/// The count in the zip64 end record, or 0 without one. `ZipArchive` would hold every entry in memory
/// before it could be asked.
fn claimed_members(mut file: &File, length: u64) -> io::Result<u64> {
    /// The end records and the longest comment.
    const TAIL: u64 = 66 << 10;
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL)))?;
    file.read_to_end(&mut tail)?;
    // Its mark and its usual size.
    let record = memchr::memmem::rfind(&tail, b"PK\x06\x06\x2c\0\0\0\0\0\0\0");
    Ok(record.and_then(|at| tail.get(at + 32..)?.first_chunk()).map_or(0, |count| u64::from_le_bytes(*count)))
}

/// One reader's place in a file that several read, so that all threads share one list of members.
#[derive(Clone)]
struct Place<'a> {
    /// The file, and where it stands.
    shared: &'a Mutex<(BufReader<&'a File>, u64)>,
    length: u64,
    at: u64,
    walk: &'a Walk,
}

impl Read for Place<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, at) = &mut *self.shared.lock().expect("nothing panics under this lock");
        if *at != self.at {
            file.seek_relative(self.at as i64 - *at as i64)?;
            *at = self.at;
        }
        let length = file.read(buffer)?;
        self.at += length as u64;
        *at = self.at;
        if self.walk.depth == 0 {
            self.walk.meter.count_packed(length);
        }
        Ok(length)
    }
}

impl Seek for Place<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(step) => self.length.checked_add_signed(step),
            SeekFrom::Current(step) => self.at.checked_add_signed(step),
        };
        self.at = at.filter(|at| *at <= self.length).ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.at)
    }
}

struct Unreadable(String);

impl Read for Unreadable {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(self.0.clone()))
    }
}

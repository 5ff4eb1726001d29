//! Walks the members of zip files, tarballs, and conda, Debian and RPM packages, without unpacking
//! them: nothing is written under a member's name, so no name can do harm.

mod stream;
mod zip;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use super::compression::unpack;
use super::limit::{DEEPEST, Limit, Meter};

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

impl Container {
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0xed, 0xab, 0xee, 0xdb, ..] => Some(Self::Rpm),
            _ if head.starts_with(b"!<arch>\ndebian") => Some(Self::Deb),
            _ => (head.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }
    }
}

/// Whether a member with this name and these first bytes is an archive itself.
pub(crate) fn is_archive(name: &str, head: &[u8]) -> bool {
    Container::of(head).is_some() || pattern!(r"\.(?:tar\.(?:gz|xz|bz2|zst)|tgz)$").is_match(name)
}

pub(crate) fn recognise(path: &Path) -> io::Result<Option<Container>> {
    let mut head = Vec::new();
    File::open(path)?.take(14).read_to_end(&mut head)?;
    if let Some(container) = Container::of(&head) {
        return Ok(Some(container));
    }
    match unpack(File::open(path)?, &Arc::default()) {
        Ok((head, _)) => Ok(Container::of(&head).filter(|container| *container == Container::Tar)),
        Err(error) if Limit::of(&error).is_some() => Err(error),
        Err(_) => Ok(None),
    }
}

/// What was made of each member, in the archive's order, and the damage or [`Limit`] that ended the walk.
type Walked<T> = (Vec<T>, io::Result<()>);

/// Gives each member to `visit`, on all cores if the archive is a zip file.
pub(crate) fn walk<T: Send>(
    path: &Path,
    container: Container,
    visit: impl Fn(&str, Member) -> T + Sync,
) -> Walked<T> {
    match File::open(path) {
        Ok(file) => Walk::default().members(&file, container, &visit),
        Err(error) => (Vec::new(), Err(error)),
    }
}

/// Like [`walk`], for the plain files alone, decompressed, and with those of the archives inside.
/// One of those that is damaged comes as an error under its own name.
pub(crate) fn files<T: Send>(
    path: &Path,
    container: Container,
    visit: impl Fn(&str, io::Result<&mut dyn Read>) -> T + Sync,
) -> Walked<T> {
    match File::open(path) {
        Ok(file) => Walk::default().files(&file, container, "", &visit),
        Err(error) => (Vec::new(), Err(error)),
    }
}

type VisitMember<'a, T> = &'a (dyn Fn(&str, Member) -> T + Sync);
type VisitFile<'a, T> = &'a (dyn Fn(&str, io::Result<&mut dyn Read>) -> T + Sync);

#[derive(Default)]
struct Walk {
    /// Shared with the archives inside, or each could unpack to the limit anew.
    meter: Arc<Meter>,
    /// How many archives lie around this one.
    depth: usize,
}

impl Walk {
    fn members<T: Send>(&self, file: &File, container: Container, visit: VisitMember<T>) -> Walked<T> {
        let mut results = Vec::new();
        let mut keep =
            |name: &str, member: Member| self.visit(name, member, visit).map(|one| results.push(one));
        let outcome = match container {
            Container::Tar => self.tarball(self.counted(file), "", &mut keep),
            Container::Deb => self.deb(file, &mut keep),
            Container::Rpm => self.rpm(file, &mut keep),
            Container::Zip => self.zip(file, visit, &mut results),
        };
        // The last member's visitor may have been the only one to see a refusal.
        (results, self.meter.check().and(outcome))
    }

    fn visit<T>(&self, name: &str, member: Member, visit: VisitMember<T>) -> io::Result<T> {
        let target = match &member {
            Member::File(..) => "",
            Member::Symlink(target) | Member::HardLink(target) => target,
        };
        self.meter.count_member(name.len() + target.len())?;
        Ok(visit(name, member))
    }

    /// A part of this archive's file. Only the outermost counts towards the packed size.
    fn counted<'a>(&self, part: impl Read + 'a) -> Box<dyn Read + 'a> {
        if self.depth == 0 { Box::new(self.meter.packed(part)) } else { Box::new(part) }
    }

    fn files<T: Send>(
        &self,
        file: &File,
        container: Container,
        folder: &str,
        visit: VisitFile<T>,
    ) -> Walked<T> {
        let (results, outcome) = self.members(file, container, &|name, member| {
            let Member::File(content, _) = member else { return Vec::new() };
            let name = format!("{folder}{name}");
            let (mut results, outcome) =
                self.file(&name, content, visit).unwrap_or_else(|error| (Vec::new(), Err(error)));
            // A limit that ends the whole walk is told once, as its outcome.
            let damage = outcome.err().filter(|_| self.meter.check().is_ok());
            results.extend(damage.map(|error| visit(&name, Err(error))));
            results
        });
        (results.into_iter().flatten().collect(), outcome)
    }

    fn file<T: Send>(&self, name: &str, content: impl Read, visit: VisitFile<T>) -> io::Result<Walked<T>> {
        let (head, mut content) = unpack(content, &self.meter)?;
        let Some(container) = Container::of(&head) else {
            return Ok((vec![visit(name, Ok(&mut content))], Ok(())));
        };
        let inner = Self { meter: self.meter.clone(), depth: self.depth + 1 };
        if inner.depth == DEEPEST {
            return Err(self.meter.refuse(Limit::Archives));
        }
        // A zip file is read from its end, so it needs a file.
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut content, &mut copy)?;
        copy.rewind()?;
        Ok(inner.files(&copy, container, &format!("{name}/"), visit))
    }
}

fn link_target(content: impl Read) -> io::Result<String> {
    io::read_to_string(content.take(LONGEST_HEADER))
}

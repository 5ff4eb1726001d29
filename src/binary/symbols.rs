//! The symbols that an image uses and defines.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use super::{Result, malformed};

/// Where the loader is told to look for a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// In every loaded image: all of ELF, and Mach-O's flat namespace.
    Anywhere,
    /// In the entry of `Image::needs` with this index.
    Need(usize),
    Program,
    /// Mach-O's weak definitions, such as `operator new`, which the image or the system supplies.
    Coalesced,
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// `#7` for a DLL's ordinal 7.
    pub(crate) name: String,
    pub(crate) source: Source,
    /// An index into `Elf::version_needs`.
    pub(crate) version: Option<usize>,
    pub(crate) is_weak: bool,
    /// Bound at its first call, unless the loader is told to bind at once.
    pub(crate) is_lazy: bool,
    /// A variable that an ELF program copies, so that the program's own definition does not count.
    pub(crate) is_copy: bool,
}

impl Import {
    pub(super) fn new(name: String, source: Source) -> Self {
        Self { name, source, version: None, is_weak: false, is_lazy: false, is_copy: false }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Export {
    /// An ELF version index; 0 and 1 stand for none.
    pub(crate) version: u16,
    /// `name@version`, as against the default `name@@version`.
    pub(crate) is_hidden: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Exports {
    names: String,
    entries: Vec<(Range<usize>, Export)>,
    /// Hash and entry, sorted. Most images are never searched, so it is made on first use.
    index: OnceLock<Vec<(u32, u32)>>,
}

impl Exports {
    pub(super) fn add(&mut self, name: &str, export: Export) {
        let start = self.names.len();
        self.names.push_str(name);
        self.entries.push((start..self.names.len(), export));
    }

    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|(name, _)| &self.names[name.clone()])
    }

    /// Every definition of `name`, one for each version.
    pub(crate) fn find(&self, name: &str) -> impl Iterator<Item = Export> {
        let hash = |name: &str| rustc_hash::FxBuildHasher.hash_one(name) as u32;
        let index = self.index.get_or_init(|| {
            let mut index: Vec<_> = self.names().map(hash).zip(0..).collect();
            index.sort_unstable();
            index
        });
        let wanted = hash(name);
        index[index.partition_point(|(hash, _)| *hash < wanted)..]
            .iter()
            .take_while(move |(hash, _)| *hash == wanted)
            .map(|(_, entry)| &self.entries[*entry as usize])
            .filter(move |(at, _)| self.names[at.clone()] == *name)
            .map(|(_, export)| *export)
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.find(name).next().is_some()
    }
}

/// Limits the names taken from one file. Entries may share a string, so a small file could
/// otherwise describe gigabytes.
pub(super) struct Allowance(usize);

impl Allowance {
    /// What an entry costs apart from its name.
    const ENTRY: usize = 16;

    pub(super) fn for_file(data: &[u8]) -> Self {
        Self(data.len().saturating_mul(8).saturating_add(1 << 20))
    }

    pub(super) fn take<'a>(&mut self, name: &'a [u8]) -> Result<Cow<'a, str>> {
        let left = self.0.checked_sub(name.len() + Self::ENTRY);
        self.0 = left.ok_or_else(|| malformed("lists more names than a file of its size can hold"))?;
        Ok(crate::text::decode(name))
    }
}

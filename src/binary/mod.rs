//! One description of ELF, Mach-O, PE, static archives, `.tbd` stubs and CUDA fat binaries: what
//! each needs, provides and targets, and which tool made it.
//!
//! A description owns its data, so the file's bytes can be dropped once it is made. Readers take
//! what the loader takes (program headers, not section headers), and bound every walk by the size
//! of the file.

mod cuda;
mod elf;
mod linkable;
mod macho;
mod pe;
mod signature;
mod symbols;
mod tbd;
mod trie;
mod version;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

pub(crate) use elf::{Elf, VersionNeed};
pub(crate) use macho::MachO;
pub(crate) use pe::Pe;
pub(crate) use symbols::{Export, Exports, Import, Source};
pub(crate) use tbd::stub_format;
pub(crate) use trie::Lookup;
pub(crate) use version::Version;

/// How many bytes [`format_of`] wants to see.
pub(crate) const HEAD: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Format {
    #[default]
    Elf,
    MachO,
    Pe,
    Archive,
    Tbd,
    Fatbin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Kind {
    Program,
    Library,
    /// A Mach-O bundle, which can be opened but not linked against.
    Bundle,
    /// An object file, a static archive or a stub.
    LinkInput,
    /// Debug information, a core dump, a driver or code for a GPU.
    #[default]
    Other,
}

impl Kind {
    pub(crate) fn is_loadable(self) -> bool {
        matches!(self, Self::Program | Self::Library | Self::Bundle)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Need {
    pub(crate) name: String,
    /// A weak library, a delay-loaded DLL or an ELF auxiliary filter: loading goes on without it.
    pub(crate) is_optional: bool,
    pub(crate) is_reexported: bool,
    pub(crate) compatibility: Version,
}

/// The part of a file that is meant for one architecture. Of `elf`, `macho` and `pe`, only that of
/// its own format is filled in.
#[derive(Debug, Default)]
pub(crate) struct Image {
    pub(crate) format: Format,
    pub(crate) kind: Kind,
    pub(crate) arch: String,
    /// The soname or install name.
    pub(crate) name: Option<String>,
    pub(crate) needs: Vec<Need>,
    pub(crate) imports: Vec<Import>,
    pub(crate) exports: Exports,
    /// The oldest glibc, Apple system or Windows that it is built for.
    pub(crate) minimum_system: Option<Version>,
    pub(crate) made_by: Option<String>,
    /// `sm_80` for machine code, `compute_80` for PTX.
    pub(crate) gpus: Vec<String>,
    /// Equal for copies of one build.
    pub(crate) identity: u64,
    /// One of the architectures in a static archive that has no slices to keep them apart.
    pub(crate) is_from_thin_archive: bool,
    pub(crate) elf: Elf,
    pub(crate) macho: MachO,
    pub(crate) pe: Pe,
}

impl Image {
    pub(crate) fn lookup(&self, name: &str) -> Lookup {
        match &self.macho.trie {
            Some(trie) => trie.find(name),
            None if self.exports.contains(name) => Lookup::Defined,
            None => Lookup::Absent,
        }
    }

    pub(crate) fn exported_names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let in_trie = self.macho.trie.iter().flat_map(|trie| trie.names().map(Cow::Owned));
        self.exports.names().map(Cow::Borrowed).chain(in_trie)
    }
}

/// Why a file has no description. The text completes the sentence "the file …".
#[derive(Clone, Debug)]
pub(crate) enum Defect {
    /// It starts as a binary does, and then breaks the format.
    Malformed(String),
    /// What stands in for a binary after a failed download or checkout.
    Impostor(&'static str),
    NoBinary(&'static str),
    Unreadable,
}

impl Defect {
    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Malformed(text) => text,
            Self::Impostor(text) | Self::NoBinary(text) => text,
            Self::Unreadable => "cannot be read",
        }
    }
}

impl From<object::Error> for Defect {
    fn from(error: object::Error) -> Self {
        Self::Malformed(format!("is cut short or damaged ({error})"))
    }
}

type Result<T> = std::result::Result<T, Defect>;

/// A file's images, of which there is at least one.
pub(crate) type Description = Result<Vec<Arc<Image>>>;

/// The format that a file's first bytes announce.
pub(crate) fn format_of(head: &[u8]) -> Option<Format> {
    match head {
        [0x7f, b'E', b'L', b'F', ..] => Some(Format::Elf),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => Some(Format::MachO),
        // A Java class has the same magic, and then a version from 45 up.
        [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, ..45, ..] => Some(Format::MachO),
        [b'M', b'Z', ..] if head[..head.len().min(64)].contains(&0) => Some(Format::Pe),
        [0x50, 0xed, 0x55, 0xba, ..] => Some(Format::Fatbin),
        _ if head.starts_with(b"!<arch>\n") && !head[8..].starts_with(b"debian-") => Some(Format::Archive),
        _ => tbd::is_stub(head).then_some(Format::Tbd),
    }
}

pub(crate) fn describe(data: &[u8]) -> Description {
    let head = &data[..data.len().min(HEAD)];
    let images = match format_of(head).ok_or_else(|| stranger(head))? {
        Format::Elf => vec![elf::read(data)?],
        Format::MachO => macho::read(data)?,
        Format::Pe => vec![pe::read(data)?],
        Format::Archive => linkable::archive(data)?
            .into_iter()
            .map(|image| Image { is_from_thin_archive: true, ..image })
            .collect(),
        Format::Tbd => tbd::read(data)?,
        Format::Fatbin => {
            let gpus = cuda::targets(data);
            if gpus.is_empty() {
                return Err(malformed("is a CUDA fat binary with no whole entry"));
            }
            vec![Image { format: Format::Fatbin, arch: "cuda".into(), gpus, ..Image::default() }]
        }
    };
    if images.is_empty() {
        return Err(malformed("names no architecture"));
    }
    Ok(images.into_iter().map(Arc::new).collect())
}

fn stranger(head: &[u8]) -> Defect {
    let text = String::from_utf8_lossy(head).trim_start().to_ascii_lowercase();
    if head.is_empty() {
        Defect::Impostor("is empty")
    } else if text.starts_with("version https://git-lfs") {
        Defect::Impostor("is a Git LFS pointer, not the binary that it stands for")
    } else if text.starts_with("<!doctype html") || text.starts_with("<html") {
        Defect::Impostor("is an HTML page, as a failed download leaves")
    } else if crate::text::starts_with_any(&text, &["/* gnu ld script", "input", "group", "output_format"]) {
        Defect::NoBinary("is a linker script, which only the linker can read")
    } else if head.iter().any(|byte| *byte < 7) {
        Defect::NoBinary("is in no known binary format")
    } else {
        Defect::NoBinary("is text, not a binary")
    }
}

/// "x86_64 and arm64".
pub(crate) fn archs(images: &[Arc<Image>]) -> String {
    images.iter().map(|image| image.arch.as_str()).collect::<Vec<_>>().join(" and ")
}

/// Whether two names, each in any system's spelling, mean one architecture.
pub(crate) fn same_arch(one: &str, other: &str) -> bool {
    fn plain(arch: &str) -> &str {
        match arch {
            "aarch64" | "arm64e" => "arm64",
            "amd64" | "x64" | "x86-64" | "x86_64h" => "x86_64",
            "x86" | "i686" | "win32" => "i386",
            "armv6l" | "armv7l" | "armhf" => "arm",
            _ => arch,
        }
    }
    plain(one) == plain(other)
}

fn malformed(text: impl Into<String>) -> Defect {
    Defect::Malformed(text.into())
}

/// The bytes that a header says the file holds.
fn promised(data: &[u8], offset: u64, size: u64) -> Result<&[u8]> {
    range(data, offset, size).ok_or_else(|| {
        let needed = offset.saturating_add(size);
        malformed(format!("is cut short: it has {} bytes, and its segments need {needed}", data.len()))
    })
}

/// From the linker's own identifier or, for want of one, from the size and the first megabyte.
fn identity(build_id: Option<&[u8]>, data: &[u8]) -> u64 {
    let unnamed = (data.len(), &data[..data.len().min(1 << 20)]);
    rustc_hash::FxBuildHasher.hash_one(build_id.map_or(unnamed, |id| (0, id)))
}

fn range(data: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    data.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

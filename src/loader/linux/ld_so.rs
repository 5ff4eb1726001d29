//! What one glibc is set up to do: the folders and version compiled into its `ld.so`, and the
//! files in `/etc` that it reads.

use rustc_hash::FxHashMap;

use crate::binary::Version;
use crate::machine::{Machine, Processor, path};

const CACHE_MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const CACHE_HEADER: usize = 48;
const CACHE_ENTRY: usize = 24;

#[derive(Default)]
pub(super) struct Glibc {
    pub(super) version: Option<Version>,
    pub(super) default_folders: Vec<String>,
    /// `$LIB`.
    pub(super) lib: String,
    /// `$PLATFORM`.
    pub(super) platform: String,
    /// What is tried in each folder before the folder itself, best first.
    pub(super) subfolders: Vec<String>,
    /// The paths that `ld.so.cache` gives for a name, for all architectures.
    pub(super) cache: FxHashMap<String, Vec<String>>,
    /// The content of `/etc/ld.so.preload`.
    pub(super) preloads: String,
}

impl Glibc {
    /// Without an `interpreter`, only a root's usual folders are known.
    pub(super) fn read(machine: &Machine, interpreter: Option<&str>, arch: &str) -> Self {
        let processor = Processor::running(arch);
        let mut glibc = Self {
            lib: "lib".into(),
            platform: processor.platform.unwrap_or(arch).into(),
            ..Self::default()
        };
        let content = interpreter.and_then(|path| machine.read(path).ok());
        let strings = || {
            content.iter().flat_map(|content| content.split(|byte| *byte == 0)).filter(|text| text.len() > 4)
        };
        let paths = || strings().filter(|text| text[0] == b'/').filter_map(|text| str::from_utf8(text).ok());

        let is_folder = |path: &&str| path.ends_with('/') && path.contains("/lib");
        glibc.default_folders =
            paths().filter(is_folder).take(16).map(|folder| folder.trim_end_matches('/').into()).collect();
        if let Some(first) = glibc.default_folders.first() {
            glibc.lib = first.find("/lib").map_or("lib", |at| &first[at + 1..]).into();
        } else if interpreter.is_some() || !machine.is_host() {
            glibc.default_folders = usual_folders(machine, arch);
        }
        glibc.version = content.as_ref().and_then(|content| {
            let banner = &content[memchr::memmem::find(content, b"release version ")? + 16..];
            let length = banner.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
            str::from_utf8(&banner[..length]).ok()?.trim_end_matches('.').parse().ok()
        });

        if glibc.version.is_none_or(|version| version >= Version(2, 33, 0)) {
            glibc.subfolders.extend(processor.levels.iter().map(|level| format!("glibc-hwcaps/{level}")));
        }
        if glibc.version.is_some_and(|version| version < Version(2, 37, 0)) {
            // Every choice among these parts, in the order of counting down in binary.
            let parts = ["tls", &glibc.platform, arch];
            let chosen = |bits: usize| {
                (0..3).filter(|at| bits & 4 >> at != 0).map(|at| parts[at]).collect::<Vec<_>>().join("/")
            };
            glibc.subfolders.extend((1..8).rev().map(chosen));
        }
        if interpreter.is_some() {
            let cache = paths().find(|path| path.ends_with("/ld.so.cache")).unwrap_or("/etc/ld.so.cache");
            glibc.cache = machine.read(cache).ok().and_then(|cache| read_cache(&cache)).unwrap_or_default();
            glibc.preloads = machine.read_text("/etc/ld.so.preload").unwrap_or_default();
        }
        glibc
    }
}

/// Where distributions keep the libraries of an architecture.
fn usual_folders(machine: &Machine, arch: &str) -> Vec<String> {
    let mut folders = Vec::new();
    for base in ["/lib", "/usr/lib"] {
        let listing = machine.list(base);
        let triplets = listing.keys().filter(|name| name.starts_with(arch) && name.contains("-linux-gnu"));
        folders.extend(triplets.map(|name| path::join(base, name)));
        folders.extend([format!("{base}64"), base.into()]);
    }
    folders
}

/// ```text
/// header  magic, u32 count at 20; in old files it follows a table in the format of 1.7
/// entry   u32 name at 4 and u32 path at 8, as offsets from the header
/// ```
pub(crate) fn read_cache(file: &[u8]) -> Option<FxHashMap<String, Vec<String>>> {
    const LONGEST_PATH: usize = 4096;
    let cache = &file[memchr::memmem::find(file, CACHE_MAGIC)?..];
    let is_big_endian = *cache.get(28)? == 3;
    let number = |bytes: &[u8], at: usize| {
        let bytes = *bytes.get(at..)?.first_chunk()?;
        Some(if is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) } as usize)
    };
    let string = |offset: usize| {
        let text = std::ffi::CStr::from_bytes_until_nul(cache.get(offset..)?).ok()?.to_str().ok()?;
        (text.len() < LONGEST_PATH).then(|| text.to_owned())
    };
    let mut paths: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for entry in cache.get(CACHE_HEADER..)?.chunks_exact(CACHE_ENTRY).take(number(cache, 20)?.min(1 << 16)) {
        paths.entry(string(number(entry, 4)?)?).or_default().push(string(number(entry, 8)?)?);
    }
    Some(paths)
}

/// The folders that `ldconfig` would put into the cache.
pub(crate) fn configured_folders(machine: &Machine) -> Vec<String> {
    let listing = machine.list("/etc/ld.so.conf.d");
    let parts =
        listing.keys().filter(|name| name.ends_with(".conf")).map(|name| format!("/etc/ld.so.conf.d/{name}"));
    let texts: Vec<String> =
        parts.chain(["/etc/ld.so.conf".into()]).filter_map(|file| machine.read_text(&file)).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split('#').next());
    lines.map(str::trim).filter(|line| line.starts_with('/')).map(Into::into).collect()
}

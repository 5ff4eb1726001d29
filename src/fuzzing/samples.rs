//! Writes the smallest sound file of each format that needs some names and defines others, so that
//! the properties can be tested with no cross compiler at hand.

use std::io::{Cursor, Write};

/// What a library says of itself.
#[derive(Clone, Debug)]
pub(super) struct Library {
    pub(super) needs: Vec<String>,
    /// Sorted, and none the start of another.
    pub(super) exports: Vec<String>,
}

fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|value| (*value as u32).to_le_bytes()).collect()
}

fn longs(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|value| (*value as u64).to_le_bytes()).collect()
}

/// Appends `bytes` at the next multiple of 8, and returns where they start.
fn put(file: &mut Vec<u8>, bytes: &[u8]) -> usize {
    file.resize(file.len().next_multiple_of(8), 0);
    file.extend(bytes);
    file.len() - bytes.len()
}

fn put_names(file: &mut Vec<u8>, names: &[String]) -> Vec<usize> {
    names.iter().map(|name| put(file, format!("{name}\0").as_bytes())).collect()
}

fn set(file: &mut [u8], at: usize, bytes: &[u8]) {
    file[at..at + bytes.len()].copy_from_slice(bytes);
}

impl Library {
    /// One segment at address 0, which is also the string table.
    pub(super) fn elf(&self) -> Vec<u8> {
        let mut file = vec![0; 64 + 2 * 56];
        let (needs, exports) = (put_names(&mut file, &self.needs), put_names(&mut file, &self.exports));
        let strings = file.len();
        let symbols = put(&mut file, &[0; 24]);
        file.extend(exports.iter().flat_map(|name| words(&[*name, 0x1_0012, 0, 0, 0, 0])));
        let hash =
            put(&mut file, &words(&[&[1, exports.len() + 1][..], &vec![0; exports.len() + 2]].concat()));
        let needed = needs.iter().flat_map(|name| [1, *name]);
        let entries =
            longs(&needed.chain([4, hash, 5, 0, 6, symbols, 10, strings, 0, 0]).collect::<Vec<_>>());
        let (dynamic, end) = (put(&mut file, &entries), file.len());
        let header = [
            words(&[
                0x464c_457f,
                0x1_0102,
                0,
                0,
                0x3e_0003,
                1,
                0,
                0,
                64,
                0,
                0,
                0,
                0,
                0x38_0040,
                0x40_0002,
                0,
            ]),
            words(&[1, 6]),
            longs(&[0, 0, 0, end, end, 4096]),
            words(&[2, 6]),
            longs(&[dynamic, dynamic, dynamic, entries.len(), entries.len(), 8]),
        ];
        set(&mut file, 0, &header.concat());
        file
    }

    /// For arm64 and unsigned: room for more commands, a little code, and a trie of one level.
    pub(super) fn macho(&self) -> Vec<u8> {
        const CODE: usize = 1024;
        const LINKEDIT: usize = CODE + 8;
        let root = 2 + self.exports.iter().map(|name| name.len() + 3).sum::<usize>();
        let mut trie = vec![0, self.exports.len() as u8];
        for (name, leaf) in self.exports.iter().zip((root..).step_by(4)) {
            trie.extend(name.bytes().chain([0, leaf as u8 | 0x80, (leaf >> 7) as u8]));
        }
        trie.extend([2, 0, 1, 0].repeat(self.exports.len()));

        let name = |name: &str| format!("{name:\0<16}").into_bytes();
        let segment = |title, at, size, sections| {
            [
                words(&[0x19, 72 + 80 * sections]),
                name(title),
                longs(&[at, size, at, size]),
                words(&[5, 5, sections, 0]),
            ]
            .concat()
        };
        let section =
            [name("__text"), name("__TEXT"), longs(&[CODE, 8]), words(&[CODE, 0, 0, 0, 0, 0, 0, 0])];
        let mut commands = vec![
            [segment("__TEXT", 0, LINKEDIT, 1), section.concat()].concat(),
            segment("__LINKEDIT", LINKEDIT, trie.len(), 0),
            words(&[0x8000_0033, 16, LINKEDIT, trie.len()]),
        ];
        let dylib = |need| [words(&[0xc, 56, 24, 0, 0, 0]), format!("{need:\0<32}").into_bytes()].concat();
        commands.extend(self.needs.iter().map(dylib));
        let mut file =
            words(&[0xfeed_facf, 0x100_000c, 0, 6, commands.len(), commands.concat().len(), 0x80, 0]);
        file.extend(commands.concat());
        file.resize(LINKEDIT, 0);
        [file, trie].concat()
    }

    /// One section, whose addresses are its offsets.
    pub(super) fn pe(&self) -> Vec<u8> {
        const SECTION: usize = 384;
        let mut file = vec![0; SECTION];
        let needs = put_names(&mut file, &self.needs);
        let by_ordinal = put(&mut file, &words(&[7, 1 << 31, 0, 0]));
        let descriptors = needs.iter().flat_map(|name| [by_ordinal, 0, 0, *name, by_ordinal]).chain([0; 5]);
        let imports = put(&mut file, &words(&descriptors.collect::<Vec<_>>()));
        let exports = put(&mut file, &[0; 40]);
        let (names, count) = (put_names(&mut file, &self.exports), self.exports.len());
        let addresses = put(&mut file, &words(&vec![SECTION; count]));
        let names = put(&mut file, &words(&names));
        let indices = put(&mut file, &(0..count as u16).flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        set(&mut file, exports + 16, &words(&[1, count, count, addresses, names, indices]));
        let end = file.len();
        set(&mut file, 0, b"MZ");
        set(&mut file, 60, &words(&[64, 0x4550, 0x1_8664, 0, 0, 0, 0x2002_00f0, 0x20b]));
        set(&mut file, 156, &[3]);
        set(&mut file, 196, &words(&[16, exports, end - exports, imports, exports - imports]));
        set(&mut file, 336, &words(&[end - SECTION, SECTION, end - SECTION, SECTION]));
        file
    }

    pub(super) fn tbd(&self) -> Vec<u8> {
        let Self { needs, exports } = self;
        let group = format!("archs: [ arm64 ]\n    re-exports: {needs:?}\n    symbols: {exports:?}");
        format!("--- !tapi-tbd-v3\narchs: [ arm64 ]\ninstall-name: /a\nexports:\n  - {group}\n...\n").into()
    }

    /// A static archive of its ELF and its Mach-O form.
    pub(super) fn ar(&self) -> Vec<u8> {
        let member = |mut content: Vec<u8>| {
            content.resize(content.len().next_multiple_of(2), 0);
            [format!("{:48}{:<10}`\n", "a.o/", content.len()).into(), content].concat()
        };
        [b"!<arch>\n".into(), member(self.elf()), member(self.macho())].concat()
    }
}

/// One CUDA fat binary for each GPU, with machine code.
pub(super) fn fatbin(gpus: &[usize]) -> Vec<u8> {
    let one =
        |gpu: &usize| words(&[0xba55_ed50, 0x10_0001, 56, 0, 2, 48, 8, 0, 0, 0, 0, *gpu, 0, 0, 0, 0, 0, 0]);
    gpus.iter().flat_map(one).collect()
}

/// An `ld.so.cache` that has each name in `/lib`.
pub(super) fn cache(names: &[String]) -> Vec<u8> {
    let mut file = [&b"glibc-ld.so.cache1.1"[..], &words(&[names.len()])].concat();
    file.resize(48 + 24 * names.len(), 0);
    let paths: Vec<_> = names.iter().map(|name| format!("/lib/{name}")).collect();
    for (index, path) in put_names(&mut file, &paths).into_iter().enumerate() {
        set(&mut file, 52 + 24 * index, &words(&[path + "/lib/".len(), path]));
    }
    file
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(super) fn tar(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(super) fn zip(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

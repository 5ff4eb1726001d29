//! Object files and static archives, which the linker reads and no loader does.

use std::collections::{BTreeMap, BTreeSet};

use object::read::archive::ArchiveFile;
use object::{Architecture, FileKind, Object, ObjectSymbol};

use super::symbols::Allowance;
use super::{Export, Format, Image, Import, Kind, Result, Source, elf, macho, malformed};

/// Adds an object file's symbols to what its header gave.
pub(super) fn object(data: &[u8], mut image: Image) -> Result<Image> {
    let mut allowance = Allowance::for_file(data);
    for symbol in object::File::parse(data)?.symbols().filter(|symbol| symbol.is_global()) {
        let name = allowance.take(symbol.name_bytes()?)?;
        if symbol.is_undefined() {
            image.imports.push(Import::new(name.into(), Source::Anywhere));
        } else {
            image.exports.add(&name, Export::default());
        }
    }
    Ok(Image { kind: Kind::LinkInput, ..image })
}

/// One image for each architecture among the members. Members that are no machine code, such as
/// bitcode or metadata, are passed over.
pub(super) fn archive(data: &[u8]) -> Result<Vec<Image>> {
    let empty = |arch: &str| Image {
        format: Format::Archive,
        kind: Kind::LinkInput,
        arch: arch.into(),
        ..Image::default()
    };
    let mut images: BTreeMap<String, (Image, BTreeSet<String>)> = BTreeMap::new();
    let mut allowance = Allowance::for_file(data);
    for member in ArchiveFile::parse(data)?.members() {
        let member = member?;
        let name = allowance.take(member.name())?;
        let described = member.data(data).map_err(Into::into).and_then(read_member).map_err(|defect| {
            malformed(format!("has a member `{}` that {}", crate::text::shorten(&name, 100), defect.text()))
        })?;
        let Some(part) = described else { continue };
        let (whole, wanted) =
            images.entry(part.arch.clone()).or_insert_with(|| (empty(&part.arch), BTreeSet::new()));
        part.exports.names().for_each(|name| whole.exports.add(name, Export::default()));
        wanted.extend(part.imports.into_iter().map(|import| import.name));
        whole.made_by = whole.made_by.take().or(part.made_by);
        whole.minimum_system = whole.minimum_system.max(part.minimum_system);
        whole.gpus.extend(part.gpus);
    }
    let finish = |(mut whole, wanted): (Image, BTreeSet<String>)| {
        let outside = wanted.into_iter().filter(|name| !whole.exports.contains(name));
        whole.imports = outside.map(|name| Import::new(name, Source::Anywhere)).collect();
        let mut seen = BTreeSet::new();
        whole.gpus.retain(|gpu| seen.insert(gpu.clone()));
        whole
    };
    Ok(if images.is_empty() { vec![empty("unknown")] } else { images.into_values().map(finish).collect() })
}

fn read_member(data: &[u8]) -> Result<Option<Image>> {
    Ok(Some(match FileKind::parse(data) {
        Ok(FileKind::Elf32 | FileKind::Elf64) => elf::read(data)?,
        Ok(FileKind::MachO32 | FileKind::MachO64) => macho::thin(data)?,
        Ok(FileKind::Coff | FileKind::CoffBig) => {
            let arch = match object::File::parse(data)?.architecture() {
                Architecture::I386 => "i386",
                Architecture::X86_64 => "x86_64",
                Architecture::Aarch64 => "arm64",
                _ => return Ok(None),
            };
            object(data, Image { arch: arch.into(), ..Image::default() })?
        }
        _ => return Ok(None),
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn members_cannot_share_one_huge_name() {
        let header = |name: &str, size: usize| format!("{name:48}{size:<10}`\n");
        let names = header("//", 100_002) + &"n".repeat(100_000) + "/\n";
        let archive = |members| format!("!<arch>\n{names}{}", header("/0", 0).repeat(members));
        assert!(super::archive(archive(2).as_bytes()).is_ok());
        assert!(super::archive(archive(1000).as_bytes()).unwrap_err().text().contains("more names"));
    }
}

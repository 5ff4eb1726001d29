//! Reads Mach-O, thin or fat: its header and its load commands.

mod imports;

use object::read::macho::{
    FatArch, LoadCommandData, LoadCommandVariant, MachHeader, MachOFatFile, Section, Segment,
};
use object::{Endianness, macho};
use rustc_hash::FxHashMap;

use super::signature::Signature;
use super::symbols::Allowance;
use super::trie::Trie;
use super::{Format, Image, Kind, Need, Result, Source, Version};
use super::{cuda, identity, linkable, promised};

#[derive(Debug, Default)]
pub(crate) struct MachO {
    pub(crate) rpaths: Vec<String>,
    /// More than one for a library that serves both macOS and Mac Catalyst.
    pub(crate) platforms: Vec<&'static str>,
    pub(crate) sdk: Option<Version>,
    pub(crate) compatibility: Version,
    /// Without one, `Image::exports` has the names.
    pub(crate) trie: Option<Trie>,
    pub(crate) signature: Option<Signature>,
    /// The version of Apple's linker, if that wrote it.
    pub(crate) ld64: Option<Version>,
    pub(crate) has_chained_fixups: bool,
    /// Linked with `-flat_namespace`.
    pub(crate) is_flat: bool,
    /// It has the `__RESTRICT` segment, for which dyld ignores its variables.
    pub(crate) is_restricted: bool,
    /// No code, data or library: the linker ignored every input for this architecture.
    pub(crate) is_empty: bool,
}

pub(super) fn read(data: &[u8]) -> Result<Vec<Image>> {
    match data {
        [0xca, _, _, 0xbe, ..] => fat::<macho::FatArch32>(data),
        [0xca, ..] => fat::<macho::FatArch64>(data),
        _ => Ok(vec![thin(data)?]),
    }
}

fn fat<Arch: FatArch>(data: &[u8]) -> Result<Vec<Image>> {
    let mut images = Vec::new();
    for slice in MachOFatFile::<Arch>::parse(data)?.arches() {
        let (offset, size) = slice.file_range();
        let slice = promised(data, offset, size)?;
        images.extend(if slice.starts_with(b"!<arch>") {
            linkable::archive(slice)?
        } else {
            vec![thin(slice)?]
        });
    }
    Ok(images)
}

pub(super) fn thin(data: &[u8]) -> Result<Image> {
    match data {
        [0xce, ..] | [_, _, _, 0xce, ..] => Reader::<macho::MachHeader32<Endianness>>::read(data),
        _ => Reader::<macho::MachHeader64<Endianness>>::read(data),
    }
}

fn arch(cpu: macho::CpuType, subtype: u32) -> String {
    let name = match (cpu, subtype & 0xff) {
        (macho::CPU_TYPE_X86_64, 8) => "x86_64h",
        (macho::CPU_TYPE_X86_64, _) => "x86_64",
        (macho::CPU_TYPE_X86, _) => "i386",
        (macho::CPU_TYPE_ARM64, 2) => "arm64e",
        (macho::CPU_TYPE_ARM64, _) => "arm64",
        (macho::CPU_TYPE_ARM64_32, _) => "arm64_32",
        (macho::CPU_TYPE_ARM, _) => "arm",
        (macho::CPU_TYPE_POWERPC, _) => "ppc",
        (macho::CPU_TYPE_POWERPC64, _) => "ppc64",
        _ => return format!("cpu{}", cpu.0),
    };
    name.to_owned()
}

fn platform(number: u32) -> &'static str {
    const NAMES: [&str; 12] = [
        "macOS",
        "iOS",
        "tvOS",
        "watchOS",
        "bridgeOS",
        "Mac Catalyst",
        "the iOS simulator",
        "the tvOS simulator",
        "the watchOS simulator",
        "DriverKit",
        "visionOS",
        "the visionOS simulator",
    ];
    NAMES.get((number as usize).wrapping_sub(1)).unwrap_or(&"an unknown platform")
}

struct Reader<'a, H: MachHeader> {
    data: &'a [u8],
    endian: H::Endian,
    image: Image,
    allowance: Allowance,
    /// Where each import lies in `image.imports`; one symbol is bound at many addresses.
    seen: FxHashMap<(&'a [u8], Source), usize>,
    has_content: bool,
}

impl<'a, H: MachHeader<Endian = Endianness>> Reader<'a, H> {
    fn read(data: &'a [u8]) -> Result<Image> {
        let header = H::parse(data, 0)?;
        let endian = header.endian()?;
        let kind = match header.filetype(endian) {
            macho::MH_EXECUTE => Kind::Program,
            macho::MH_DYLIB => Kind::Library,
            macho::MH_BUNDLE => Kind::Bundle,
            macho::MH_OBJECT | macho::MH_DYLIB_STUB => Kind::LinkInput,
            _ => Kind::Other,
        };
        let arch = arch(header.cputype(endian), header.cpusubtype(endian).0);
        let mut image = Image { format: Format::MachO, kind, arch, ..Image::default() };
        if kind == Kind::Other {
            return Ok(image);
        }
        image.identity = identity(header.uuid(endian, data, 0)?.as_ref().map(|uuid| &uuid[..]), data);
        image.macho.is_flat = header.flags(endian).0 & macho::MH_TWOLEVEL.0 == 0;
        let allowance = Allowance::for_file(data);
        let mut reader =
            Self { data, endian, image, allowance, seen: FxHashMap::default(), has_content: false };

        let commands: Vec<_> = header.load_commands(endian, data, 0)?.collect::<object::Result<_>>()?;
        commands.iter().try_for_each(|command| reader.read_command(*command))?;
        if kind == Kind::LinkInput {
            return linkable::object(data, reader.image);
        }
        let is_modern = |command: &LoadCommandData<_>| {
            [macho::LC_DYLD_INFO, macho::LC_DYLD_INFO_ONLY, macho::LC_DYLD_CHAINED_FIXUPS]
                .contains(&command.cmd())
        };
        match commands.iter().find(|command| is_modern(command)) {
            Some(command) => reader.read_binds(*command)?,
            None => reader.read_symbol_table(&commands)?,
        }
        reader.find_lost_exports(&commands)?;
        let Self { mut image, has_content, .. } = reader;
        image.macho.is_empty = !has_content && !image.needs.iter().any(|need| need.is_reexported);
        Ok(image)
    }

    fn read_command(&mut self, command: LoadCommandData<'a, Endianness>) -> Result<()> {
        let (endian, data) = (self.endian, self.data);
        if let Some((segment, sections)) = H::Segment::from_command(command)? {
            return self.read_segment(segment, sections);
        }
        let mut string =
            |at| Ok::<_, super::Defect>(self.allowance.take(command.string(endian, at)?)?.into_owned());
        let image = &mut self.image;
        match command.variant()? {
            LoadCommandVariant::Dylib(library) => {
                let flags = command.dylib_use_flags(endian, library)?.unwrap_or_default().0;
                image.needs.push(Need {
                    name: string(library.dylib.name)?,
                    is_optional: command.cmd() == macho::LC_LOAD_WEAK_DYLIB
                        || flags & macho::DYLIB_USE_WEAK_LINK.0 != 0,
                    is_reexported: command.cmd() == macho::LC_REEXPORT_DYLIB
                        || flags & macho::DYLIB_USE_REEXPORT.0 != 0,
                    compatibility: Version::unpack(library.dylib.compatibility_version.get(endian).0),
                });
            }
            LoadCommandVariant::IdDylib(library) => {
                image.name = Some(string(library.dylib.name)?);
                image.macho.compatibility =
                    Version::unpack(library.dylib.compatibility_version.get(endian).0);
            }
            LoadCommandVariant::Rpath(rpath) => image.macho.rpaths.push(string(rpath.path)?),
            LoadCommandVariant::VersionMin(minimum) => {
                let number = match command.cmd() {
                    macho::LC_VERSION_MIN_MACOSX => 1,
                    macho::LC_VERSION_MIN_IPHONEOS => 2,
                    macho::LC_VERSION_MIN_TVOS => 3,
                    _ => 4,
                };
                image.macho.platforms.push(platform(number));
                image.minimum_system = Some(Version::unpack(minimum.version.get(endian).0));
                image.macho.sdk = Some(Version::unpack(minimum.sdk.get(endian).0));
            }
            LoadCommandVariant::BuildVersion(build, tools) => {
                image.macho.platforms.push(platform(build.platform.get(endian).0));
                image.minimum_system.get_or_insert(Version::unpack(build.minos.get(endian).0));
                image.macho.sdk.get_or_insert(Version::unpack(build.sdk.get(endian).0));
                for tool in build.tools(endian, tools)? {
                    let version = Version::unpack(tool.version.get(endian).0);
                    let name = match tool.tool.get(endian) {
                        macho::TOOL_LD => "ld64",
                        macho::Tool(4) => "lld",
                        _ => continue,
                    };
                    image.macho.ld64 = (name == "ld64").then_some(version);
                    image.made_by = Some(format!("{name} {version}"));
                }
            }
            LoadCommandVariant::DyldInfo(info) if image.macho.trie.is_none() => {
                image.macho.trie = Some(Trie::new(info.export_data(endian, data)?));
            }
            LoadCommandVariant::LinkeditData(blob) => match command.cmd() {
                macho::LC_DYLD_EXPORTS_TRIE if image.macho.trie.is_none() => {
                    image.macho.trie = Some(Trie::new(blob.data(endian, data)?));
                }
                macho::LC_CODE_SIGNATURE if image.macho.signature.is_none() => {
                    let verify = image.arch.starts_with("arm64");
                    image.macho.signature = Some(Signature::read(blob.data(endian, data)?, data, verify));
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn read_segment(&mut self, segment: &H::Segment, sections: &'a [u8]) -> Result<()> {
        let (offset, size) = segment.file_range(self.endian);
        let content = promised(self.data, offset, size)?;
        self.image.macho.is_restricted |= segment.name() == b"__RESTRICT";
        if segment.name() == b"__NV_CUDA" && self.image.gpus.is_empty() {
            self.image.gpus = cuda::targets(content);
        }
        let sections = segment.sections(self.endian, sections)?;
        self.has_content |= sections.iter().any(|section| section.size(self.endian).into() > 0);
        Ok(())
    }
}

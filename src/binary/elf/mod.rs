//! Reads ELF as the loader does, through `PT_DYNAMIC`. Section headers may be missing or cut off,
//! and give only the compiler's name and the GPU code.

mod dynamic;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{Endianness, elf};

use super::symbols::Allowance;
use super::{Image, Kind, Result, cuda, identity, linkable, malformed, promised};

const PAGE: u64 = 4096;

#[derive(Debug, Default)]
pub(crate) struct Elf {
    pub(crate) interpreter: Option<String>,
    pub(crate) rpath: Option<String>,
    pub(crate) runpath: Option<String>,
    pub(crate) version_needs: Vec<VersionNeed>,
    /// Index and name of each version that it defines, apart from its own soname.
    pub(crate) versions: Vec<(u16, String)>,
    pub(crate) has_version_table: bool,
    pub(crate) binds_now: bool,
    /// `-z nodefaultlib`.
    pub(crate) shuns_default_folders: bool,
    /// `-z nodlopen`.
    pub(crate) refuses_dlopen: bool,
    pub(crate) needs_executable_stack: bool,
    /// A segment's offset and address differ within a page, so it cannot be mapped.
    pub(crate) is_misaligned: bool,

    /// The size of its thread-local block, if it uses the initial-exec model.
    pub(crate) static_tls: u64,
    /// The system that it is marked for, if that is not Linux.
    pub(crate) other_system: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct VersionNeed {
    pub(crate) library: String,
    pub(crate) name: String,
    pub(crate) is_weak: bool,
    index: u16,
}

pub(super) fn read(data: &[u8]) -> Result<Image> {
    match data.get(4) {
        Some(1) => read_as::<elf::FileHeader32<Endianness>>(data),
        _ => read_as::<elf::FileHeader64<Endianness>>(data),
    }
}

fn read_as<H: FileHeader<Endian = Endianness>>(data: &[u8]) -> Result<Image> {
    let header = H::parse(data)?;
    let endian = header.endian()?;
    let machine = header.e_machine(endian);
    let mut image = Image { arch: arch(machine, header.is_class_64(), endian), ..Image::default() };
    read_sections(header, endian, data, &mut image);
    let file_type = header.e_type(endian);
    if file_type == elf::ET_REL {
        return linkable::object(data, image);
    }
    let is_for_device = [elf::EM_CUDA, elf::EM_AMDGPU, elf::EM_BPF, elf::EM_NONE].contains(&machine);
    if ![elf::ET_EXEC, elf::ET_DYN].contains(&file_type) || is_for_device {
        return Ok(image);
    }

    let segments = header.program_headers(endian, data)?;
    let of_type = |wanted| segments.iter().filter(move |segment| segment.p_type(endian) == wanted);
    let dynamic = of_type(elf::PT_DYNAMIC).next();
    // Separate debug information keeps the program headers and drops their content.
    if dynamic.is_some_and(|segment| segment.file_range(endian).1 == 0) {
        return Ok(image);
    }
    for segment in of_type(elf::PT_LOAD) {
        let (offset, size) = segment.file_range(endian);
        if size > 0 {
            promised(data, offset, size)?;
        }
        image.elf.is_misaligned |= offset % PAGE != segment.p_vaddr(endian).into() % PAGE;
    }
    if of_type(elf::PT_LOAD).next().is_none() {
        return Err(malformed("has no segment to load"));
    }

    let mut build_id = None;
    for mut notes in of_type(elf::PT_NOTE).take(16).filter_map(|note| note.notes(endian, data).ok()?) {
        while let Ok(Some(note)) = notes.next() {
            match note.name() {
                b"GNU" if note.n_type(endian) == elf::NT_GNU_BUILD_ID => build_id = Some(note.desc()),
                b"Android" => image.elf.other_system = Some("Android"),
                b"FreeBSD" | b"NetBSD" | b"OpenBSD" => image.elf.other_system = Some("BSD"),
                _ => {}
            }
        }
    }
    image.identity = identity(build_id, data);
    if let Some(segment) = of_type(elf::PT_INTERP).next() {
        image.elf.interpreter =
            segment.interpreter(endian, data)?.map(|path| String::from_utf8_lossy(path).into());
    }
    image.elf.needs_executable_stack =
        of_type(elf::PT_GNU_STACK).any(|stack| stack.p_flags(endian).0 & elf::PF_X.0 != 0);
    image.kind = if file_type == elf::ET_EXEC { Kind::Program } else { Kind::Library };

    if let Some(segment) = dynamic {
        let entries = segment.dynamic(endian, data)?.unwrap_or_default();
        if dynamic::read(
            header,
            endian,
            data,
            of_type(elf::PT_LOAD).take(256).collect(),
            entries,
            &mut image,
        )? {
            image.elf.static_tls =
                of_type(elf::PT_TLS).next().map_or(0, |block| block.p_memsz(endian).into());
        }
    }
    Ok(image)
}

fn read_sections<H: FileHeader>(header: &H, endian: H::Endian, data: &[u8], image: &mut Image) {
    let Ok(sections) = header.sections(endian, data) else { return };
    let mut allowance = Allowance::for_file(data);
    let name = |section| Some((allowance.take(sections.section_name(endian, section).ok()?).ok()?, section));
    let named: Vec<_> = sections.iter().map_while(name).collect();
    let content = |name: &str| named.iter().find(|(own, _)| own == name)?.1.data(endian, data).ok();
    image.gpus =
        content(".nv_fatbin").or_else(|| content("__nv_relfatbin")).map(cuda::targets).unwrap_or_default();
    let comments = content(".comment").unwrap_or_default().split(|byte| *byte == 0);
    let tools: Vec<_> =
        comments.filter(|tool| !tool.is_empty()).take(4).map(String::from_utf8_lossy).collect();
    image.made_by = (!tools.is_empty()).then(|| crate::text::shorten(&tools.join("; "), 200));
}

fn arch(machine: elf::Machine, is_64: bool, endian: Endianness) -> String {
    let name = match (machine, is_64, endian == Endianness::Little) {
        (elf::EM_X86_64, true, _) => "x86_64",
        (elf::EM_X86_64, false, _) => "x32",
        (elf::EM_386, ..) => "i386",
        (elf::EM_AARCH64, true, true) => "aarch64",
        (elf::EM_ARM, _, true) => "arm",
        (elf::EM_PPC64, _, true) => "ppc64le",
        (elf::EM_PPC64, ..) => "ppc64",
        (elf::EM_PPC, ..) => "ppc",
        (elf::EM_S390, true, _) => "s390x",
        (elf::EM_RISCV, true, _) => "riscv64",
        (elf::EM_LOONGARCH, true, _) => "loongarch64",
        (elf::EM_MIPS, true, true) => "mips64el",
        (elf::EM_MIPS, false, true) => "mipsel",
        (elf::EM_CUDA, ..) => "cuda",
        (elf::EM_AMDGPU, ..) => "amdgpu",
        (.., is_little) => {
            return format!(
                "machine{}-{}{}",
                machine.0,
                if is_64 { 64 } else { 32 },
                if is_little { "le" } else { "be" }
            );
        }
    };
    name.to_owned()
}

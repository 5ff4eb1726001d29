//! Reads a Windows program or DLL.

use object::read::Bytes;
use object::read::pe::{
    self as reader, ExportTarget, ImageNtHeaders, ImageOptionalHeader, ImageThunkData, PeFile,
};
use object::{LittleEndian as LE, pe};
use rustc_hash::FxHashMap;

use super::symbols::Allowance;
use super::{Defect, Export, Format, Image, Import, Kind, Need, Result, Source, Version};
use super::{cuda, identity, malformed, promised, range};

/// Sections in which an address is sought; linkers write a few dozen at most.
const MOST_SECTIONS: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Pe {
    /// The exports that another DLL defines, with that DLL and the name there.
    pub(crate) forwards: FxHashMap<String, (String, String)>,
    /// Exported under a number, whether or not under a name too.
    pub(crate) ordinals: Vec<u16>,
}

pub(super) fn read(data: &[u8]) -> Result<Image> {
    let header = pe::ImageDosHeader::parse(data)?.nt_headers_offset();
    if range(data, header.into(), 4).is_some_and(|magic| magic != b"PE\0\0") {
        return Err(Defect::NoBinary("is a DOS or 16-bit Windows file"));
    }
    match reader::optional_header_magic(data)? {
        pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC => read_as::<pe::ImageNtHeaders32>(data),
        _ => read_as::<pe::ImageNtHeaders64>(data),
    }
}

fn read_as<H: ImageNtHeaders>(data: &[u8]) -> Result<Image> {
    let file = PeFile::<H>::parse(data)?;
    let (header, optional) = (file.nt_headers().file_header(), file.nt_headers().optional_header());
    let arch = match header.machine.get(LE) {
        pe::IMAGE_FILE_MACHINE_AMD64 => "x86_64".into(),
        pe::IMAGE_FILE_MACHINE_I386 => "i386".into(),
        pe::IMAGE_FILE_MACHINE_ARM64 => "arm64".into(),
        pe::IMAGE_FILE_MACHINE_ARMNT => "arm".into(),
        other => format!("machine{:x}", other.0),
    };
    let is_windowed_or_console =
        [pe::IMAGE_SUBSYSTEM_WINDOWS_GUI, pe::IMAGE_SUBSYSTEM_WINDOWS_CUI].contains(&optional.subsystem());
    let kind = match header.characteristics.get(LE).0 & pe::IMAGE_FILE_DLL.0 {
        _ if !is_windowed_or_console => Kind::Other,
        0 => Kind::Program,
        _ => Kind::Library,
    };
    let linker = if file.rich_header_info().is_some() { "Microsoft's linker" } else { "a linker of version" };
    let mut image = Image {
        format: Format::Pe,
        kind,
        arch,
        minimum_system: Some(Version(
            optional.major_subsystem_version().into(),
            optional.minor_subsystem_version().into(),
            0,
        )),
        made_by: Some(format!(
            "{linker} {}.{}",
            optional.major_linker_version(),
            optional.minor_linker_version()
        )),
        identity: identity(None, data),
        ..Image::default()
    };
    for section in file.section_table().iter() {
        let (offset, size) = section.pe_file_range();
        let content = if size == 0 { &[] } else { promised(data, offset.into(), size.into())? };
        if section.name == *b".nv_fatb" && image.gpus.is_empty() {
            image.gpus = cuda::targets(content);
        }
    }
    let mut allowance = Allowance::for_file(data);
    read_imports(&file, &mut image, &mut allowance)?;
    read_exports(&file, &mut image, &mut allowance)?;
    Ok(image)
}

/// From an address to the end of its section. Tools that rename a DLL put the new name into any
/// section, where the readers of `object`, which expect one section for all, do not look.
fn at<'a, H: ImageNtHeaders>(file: &PeFile<'a, H>, address: u32) -> Result<Bytes<'a>> {
    let within = |section: &pe::ImageSectionHeader| {
        let offset = address.checked_sub(section.virtual_address.get(LE))?;
        let size = section.size_of_raw_data.get(LE).checked_sub(offset).filter(|size| *size > 0)?;
        file.data()
            .get(section.pointer_to_raw_data.get(LE) as usize + offset as usize..)
            .map(|rest| &rest[..rest.len().min(size as usize)])
    };
    let content = file.section_table().iter().take(MOST_SECTIONS).find_map(within);
    content.map(Bytes).ok_or_else(outside)
}

fn outside() -> Defect {
    malformed("has an import or export table outside its sections")
}

fn string<'a, H: ImageNtHeaders>(file: &PeFile<'a, H>, address: u32) -> Result<&'a [u8]> {
    at(file, address)?.read_string().map_err(|()| outside())
}

fn read_imports<H: ImageNtHeaders>(
    file: &PeFile<H>,
    image: &mut Image,
    allowance: &mut Allowance,
) -> Result<()> {
    let mut add = |name: u32, thunks: u32, is_delayed| -> Result<()> {
        let (source, mut thunks) = (Source::Need(image.needs.len()), at(file, thunks)?);
        let name = allowance.take(string(file, name)?)?.into();
        image.needs.push(Need { name, is_optional: is_delayed, ..Need::default() });
        while let Some(thunk) = thunks.read::<H::ImageThunkData>().ok().filter(|thunk| thunk.raw() != 0) {
            let name = match thunk.is_ordinal() {
                true => allowance.take(format!("#{}", thunk.ordinal()).as_bytes())?.into(),
                // A hint of two bytes comes before the name.
                false => allowance.take(string(file, thunk.address() + 2)?)?.into(),
            };
            image.imports.push(Import { is_lazy: is_delayed, ..Import::new(name, source) });
        }
        Ok(())
    };
    let table = |entry| {
        file.data_directory(entry).map_or(Ok(Bytes(&[])), |table| at(file, table.virtual_address.get(LE)))
    };

    let mut libraries = table(pe::IMAGE_DIRECTORY_ENTRY_IMPORT)?;
    while let Some(library) =
        libraries.read::<pe::ImageImportDescriptor>().ok().filter(|library| library.name.get(LE) != 0)
    {
        let names = Some(library.original_first_thunk.get(LE)).filter(|address| *address != 0);
        add(library.name.get(LE), names.unwrap_or(library.first_thunk.get(LE)), false)?;
    }
    // The loader never reads this table, so a form that cannot be read here is no defect.
    let mut libraries = table(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT).unwrap_or_default();
    while let Ok(library) = libraries.read::<pe::ImageDelayloadDescriptor>()
        && !library.is_null()
        && add(library.dll_name_rva.get(LE), library.import_name_table_rva.get(LE), true).is_ok()
    {}
    Ok(())
}

fn read_exports<H: ImageNtHeaders>(
    file: &PeFile<H>,
    image: &mut Image,
    allowance: &mut Allowance,
) -> Result<()> {
    let Some(table) = file.export_table()? else { return Ok(()) };
    let mut add_forward = |name: &str, address, allowance: &mut Allowance| -> Result<()> {
        let (library, symbol) = match table.target_from_address(address)? {
            ExportTarget::Address(_) => return Ok(()),
            ExportTarget::ForwardByName(library, symbol) => (library, allowance.take(symbol)?.into()),
            ExportTarget::ForwardByOrdinal(library, number) => (library, format!("#{}", number.0)),
        };
        image.pe.forwards.insert(name.into(), (allowance.take(library)?.into(), symbol));
        Ok(())
    };
    for (_, ordinal, address) in table.address_iter().filter(|(.., address)| *address != 0) {
        image.pe.ordinals.push(ordinal.0);
        if table.is_forward(address) {
            add_forward(&format!("#{}", ordinal.0), address, allowance)?;
        }
    }
    for (pointer, index) in table.name_iter() {
        let name = allowance.take(string(file, pointer)?)?;
        image.exports.add(&name, Export::default());
        add_forward(&name, table.address_by_index(index)?, allowance)?;
    }
    Ok(())
}

//! Reads a Windows program or DLL.

use object::read::pe::{
    self as reader, ExportTarget, ImageNtHeaders, ImageOptionalHeader, ImportThunkList, PeFile,
};
use object::{LittleEndian as LE, pe};
use rustc_hash::FxHashMap;

use super::symbols::Allowance;
use super::{Defect, Export, Format, Image, Import, Kind, Need, Result, Source, Version};
use super::{cuda, cut_short, identity, range};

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
        let (offset, size) = (u64::from(offset), u64::from(size));
        let content = range(data, offset, size).or((size == 0).then_some(&[]));
        let content = content.ok_or_else(|| cut_short(data, offset + size))?;
        if section.name == *b".nv_fatb" && image.gpus.is_empty() {
            image.gpus = cuda::targets(content);
        }
    }
    let mut allowance = Allowance::for_file(data);
    read_imports(&file, &mut image, &mut allowance)?;
    read_exports(&file, &mut image, &mut allowance)?;
    Ok(image)
}

fn read_imports<'a, H: ImageNtHeaders>(
    file: &PeFile<'a, H>,
    image: &mut Image,
    allowance: &mut Allowance,
) -> Result<()> {
    type Decode<'f, 'a, H> =
        &'f dyn Fn(<H as ImageNtHeaders>::ImageThunkData) -> object::Result<reader::Import<'a>>;
    let mut add =
        |name: &[u8], mut thunks: ImportThunkList, decode: Decode<'_, 'a, H>, is_delayed| -> Result<()> {
            let source = Source::Need(image.needs.len());
            image.needs.push(Need {
                name: allowance.take(name)?.into(),
                is_optional: is_delayed,
                ..Need::default()
            });
            while let Some(thunk) = thunks.next::<H>()? {
                let name = match decode(thunk)? {
                    reader::Import::Ordinal(number) => {
                        allowance.take(format!("#{number}").as_bytes())?.into()
                    }
                    reader::Import::Name(_, name) => allowance.take(name)?.into(),
                };
                image.imports.push(Import { is_lazy: is_delayed, ..Import::new(name, source) });
            }
            Ok(())
        };
    if let Some(table) = file.import_table()? {
        for library in table.descriptors()? {
            let library = library?;
            let names = Some(library.original_first_thunk.get(LE)).filter(|address| *address != 0);
            let thunks = table.thunks(names.unwrap_or(library.first_thunk.get(LE)))?;
            add(table.name(library.name.get(LE))?, thunks, &|thunk| table.import::<H>(thunk), false)?;
        }
    }
    // The loader never reads this table, so a form that cannot be read here is no defect.
    if let Ok(Some(table)) = file.delay_load_import_table() {
        for library in table.descriptors().into_iter().flatten().map_while(|library| library.ok()) {
            let name = table.name(library.dll_name_rva.get(LE));
            let (Ok(name), Ok(thunks)) = (name, table.thunks(library.import_name_table_rva.get(LE))) else {
                break;
            };
            if add(name, thunks, &|thunk| table.import::<H>(thunk), true).is_err() {
                break;
            }
        }
    }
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
        // Names may lie outside the export directory, where the table's own reader does not reach.
        let name = file.section_table().pe_data_at(file.data(), pointer).unwrap_or_default();
        let name = allowance.take(&name[..memchr::memchr(0, name).unwrap_or(name.len())])?;
        image.exports.add(&name, Export::default());
        add_forward(&name, table.address_by_index(index)?, allowance)?;
    }
    Ok(())
}

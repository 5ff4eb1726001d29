//! The tables to which `PT_DYNAMIC` leads: libraries, versions, relocations and symbols.

use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable, ProgramHeader, Rel, Rela, Sym};
use object::{Endianness, Pod, ReadRef, elf};

use super::VersionNeed;
use crate::binary::symbols::Allowance;
use crate::binary::{Export, Image, Import, Kind, Need, Result, Source, Version, malformed};

/// Returns whether the image reaches its own thread-local block by the initial-exec model.
pub(super) fn read<H: FileHeader<Endian = Endianness>>(
    header: &H,
    endian: Endianness,
    data: &[u8],
    loads: Vec<&H::ProgramHeader>,
    entries: &[H::Dyn],
    image: &mut Image,
) -> Result<bool> {
    let end = entries.iter().position(|entry| entry.d_tag(endian) == elf::DT_NULL);
    let entries = &entries[..end.unwrap_or(entries.len())];
    let allowance = Allowance::for_file(data);
    let mut dynamic = Dynamic { header, endian, data, loads, entries, strings: &[], allowance };
    dynamic.strings = dynamic.table(elf::DT_STRTAB)?;
    dynamic.read_entries(image)?;
    dynamic.read_versions(image)?;
    dynamic.read_symbols(image)
}

/// How relocations use a symbol; a stronger use replaces a weaker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Lazy,
    Eager,
    InitialExec,
    Copy,
}

fn use_of(machine: elf::Machine, relocation: u32, otherwise: Use) -> Use {
    match (machine, relocation) {
        (_, 0) => Use::None,
        (elf::EM_X86_64 | elf::EM_386, 5)
        | (elf::EM_AARCH64, 1024)
        | (elf::EM_ARM, 20)
        | (elf::EM_PPC | elf::EM_PPC64, 19)
        | (elf::EM_S390, 9)
        | (elf::EM_RISCV | elf::EM_LOONGARCH, 4) => Use::Copy,
        (elf::EM_X86_64, 18) | (elf::EM_386, 14 | 37) | (elf::EM_AARCH64, 1030) => Use::InitialExec,
        _ => otherwise,
    }
}

struct Dynamic<'a, H: FileHeader> {
    header: &'a H,
    endian: Endianness,
    data: &'a [u8],
    loads: Vec<&'a H::ProgramHeader>,
    entries: &'a [H::Dyn],
    strings: &'a [u8],
    allowance: Allowance,
}

impl<'a, H: FileHeader<Endian = Endianness>> Dynamic<'a, H> {
    fn value(&self, tag: elf::DynamicTag) -> Option<u64> {
        let entry = self.entries.iter().rfind(|entry| entry.d_tag(self.endian) == tag)?;
        Some(entry.d_val(self.endian).into())
    }

    /// From the address in `tag` to the end of its segment; empty without the tag.
    fn table(&self, tag: elf::DynamicTag) -> Result<&'a [u8]> {
        let Some(address) = self.value(tag) else { return Ok(&[]) };
        let within = |segment: &&H::ProgramHeader| {
            let offset = usize::try_from(address.checked_sub(segment.p_vaddr(self.endian).into())?).ok()?;
            segment.data(self.endian, self.data).ok()?.get(offset..).filter(|rest| !rest.is_empty())
        };
        self.loads
            .iter()
            .find_map(within)
            .ok_or_else(|| malformed("has a dynamic table outside its segments"))
    }

    fn relocations<T: Pod>(&self, tag: elf::DynamicTag, size: elf::DynamicTag) -> Result<&'a [T]> {
        match self.value(size).unwrap_or(0) as usize / size_of::<T>() {
            0 => Ok(&[]),
            count => array(self.table(tag)?, count),
        }
    }

    fn string(&mut self, offset: u64) -> Result<std::borrow::Cow<'a, str>> {
        let name = self.strings.read_bytes_at_until(offset..self.strings.len() as u64, 0);
        self.allowance.take(name.map_err(|()| malformed("has a name outside its string table"))?)
    }

    fn read_entries(&mut self, image: &mut Image) -> Result<()> {
        for entry in self.entries {
            let (tag, value) = (entry.d_tag(self.endian), entry.d_val(self.endian).into());
            match tag {
                elf::DT_NEEDED | elf::DT_FILTER | elf::DT_AUXILIARY => {
                    let name = self.string(value)?.into();
                    image.needs.push(Need { name, is_optional: tag == elf::DT_AUXILIARY, ..Need::default() });
                }
                elf::DT_SONAME => image.name = Some(self.string(value)?.into()),
                elf::DT_RPATH => image.elf.rpath = Some(self.string(value)?.into()),
                elf::DT_RUNPATH => image.elf.runpath = Some(self.string(value)?.into()),
                _ => {}
            }
        }
        let has = |tag| self.value(tag).is_some();
        let flag = |flag: elf::DynamicFlags1| self.value(elf::DT_FLAGS_1).unwrap_or(0) & flag.0 != 0;
        // Linkers before 2015 do not mark a PIE, but only a program gets the debugger's slot.
        if flag(elf::DF_1_PIE)
            || image.elf.interpreter.is_some() && has(elf::DT_DEBUG) && image.name.is_none()
        {
            image.kind = Kind::Program;
        }
        let binds_now = self.value(elf::DT_FLAGS).unwrap_or(0) & elf::DF_BIND_NOW.0 != 0;
        image.elf.binds_now = binds_now || flag(elf::DF_1_NOW) || has(elf::DT_BIND_NOW);
        image.elf.shuns_default_folders = flag(elf::DF_1_NODEFLIB);
        image.elf.refuses_dlopen = flag(elf::DF_1_NOOPEN);
        image.elf.has_version_table = has(elf::DT_VERSYM);

        Ok(())
    }

    fn read_versions(&mut self, image: &mut Image) -> Result<()> {
        let endian = self.endian;
        let needs = self.table(elf::DT_VERNEED)?;
        for (at, need) in chain(needs, 0, |need: &elf::Verneed<_>| need.vn_next.get(endian))? {
            let first = at + u64::from(need.vn_aux.get(endian));
            for (_, version) in chain(needs, first, |version: &elf::Vernaux<_>| version.vna_next.get(endian))?
            {
                image.elf.version_needs.push(VersionNeed {
                    library: self.string(need.vn_file.get(endian).into())?.into(),
                    name: self.string(version.vna_name.get(endian).into())?.into(),
                    is_weak: version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 != 0,
                    index: version.vna_other.get(endian).0 & 0x7fff,
                });
            }
        }
        let glibc = image.elf.version_needs.iter().filter_map(|need| Version::of_symbol(&need.name, "GLIBC"));
        image.minimum_system = glibc.max();

        let definitions = self.table(elf::DT_VERDEF)?;
        for (at, version) in chain(definitions, 0, |version: &elf::Verdef<_>| version.vd_next.get(endian))? {
            let name: &elf::Verdaux<_> = record(definitions, at + u64::from(version.vd_aux.get(endian)))?;
            if version.vd_flags.get(endian).0 & elf::VER_FLG_BASE.0 == 0 {
                let name = self.string(name.vda_name.get(endian).into())?.into();
                image.elf.versions.push((version.vd_ndx.get(endian).0, name));
            }
        }
        if image.elf.versions.len().max(image.elf.version_needs.len()) > 0x7fff {
            return Err(malformed("has more symbol versions than can be numbered"));
        }
        Ok(())
    }

    /// Calls `visit` with each relocation's symbol and its use.
    fn visit_relocations(&self, mut visit: impl FnMut(usize, Use)) -> Result<()> {
        let (endian, machine) = (self.endian, self.header.e_machine(self.endian));
        let is_mips64el = self.header.is_mips64el(endian);
        let plt_has_addends = self.value(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
        for (tag, size, has_addends, usual) in [
            (elf::DT_RELA, elf::DT_RELASZ, true, Use::Eager),
            (elf::DT_REL, elf::DT_RELSZ, false, Use::Eager),
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, plt_has_addends, Use::Lazy),
        ] {
            let mut note = |symbol: u32, kind: elf::RelocationType| {
                visit(symbol as usize, use_of(machine, kind.0, usual))
            };
            if has_addends {
                // The relative ones come first, are most of the table, and name no symbol.
                let relative = self.value(elf::DT_RELACOUNT).filter(|_| usual == Use::Eager).unwrap_or(0);
                for entry in self.relocations::<H::Rela>(tag, size)?.iter().skip(relative as usize) {
                    note(entry.r_sym(endian, is_mips64el), entry.r_type(endian, is_mips64el));
                }
            } else {
                for entry in self.relocations::<H::Rel>(tag, size)? {
                    note(entry.r_sym(endian), entry.r_type(endian));
                }
            }
        }
        Ok(())
    }

    fn read_symbols(&mut self, image: &mut Image) -> Result<bool> {
        let endian = self.endian;
        let table = self.table(elf::DT_SYMTAB)?;
        let hashed = match (self.table(elf::DT_GNU_HASH)?, self.table(elf::DT_HASH)?) {
            ([], []) => 0,
            ([], hash) => HashTable::<H>::parse(endian, hash)?.symbol_table_length(),
            (hash, _) => GnuHashTable::<H>::parse(endian, hash)?.symbol_table_length(endian).unwrap_or(0),
        };
        // Nothing states the table's length: it covers what is hashed and what is relocated.
        let room = table.len() / size_of::<H::Sym>();
        let mut uses = vec![Use::None; (hashed as usize).min(room + 1)];
        self.visit_relocations(|symbol, how| {
            let symbol = symbol.min(room);
            uses.resize(uses.len().max(symbol + 1), Use::None);
            uses[symbol] = uses[symbol].max(how);
        })?;
        let symbols: &[H::Sym] = array(table, uses.len())?;
        let versions: &[elf::Versym<Endianness>] =
            array(self.table(elf::DT_VERSYM)?, if image.elf.has_version_table { uses.len() } else { 0 })?;
        let needs: rustc_hash::FxHashMap<_, _> =
            image.elf.version_needs.iter().map(|need| need.index).zip(0..).collect();
        // MIPS binds through its GOT, without relocations.
        let binds_all = self.header.e_machine(endian) == elf::EM_MIPS;

        let mut has_static_tls = uses.first() == Some(&Use::InitialExec);
        for (index, (symbol, how)) in symbols.iter().zip(uses).enumerate().skip(1) {
            let is_defined = !symbol.is_undefined(endian);
            has_static_tls |= is_defined && how == Use::InitialExec;
            if symbol.st_bind() == elf::STB_LOCAL {
                continue;
            }
            let name = self.string(symbol.st_name(endian).into())?;
            let version = versions.get(index).map_or(0, |version| version.0.get(endian).0);
            if is_defined && [elf::STV_DEFAULT, elf::STV_PROTECTED].contains(&symbol.st_visibility()) {
                image.exports.add(&name, Export { version: version & 0x7fff, is_hidden: version > 0x7fff });
            }
            if how == Use::Copy || !is_defined && (how != Use::None || binds_all) {
                image.imports.push(Import {
                    version: needs.get(&(version & 0x7fff)).copied(),
                    is_weak: symbol.st_bind() == elf::STB_WEAK,
                    is_lazy: how == Use::Lazy,
                    is_copy: how == Use::Copy,
                    ..Import::new(name.into(), Source::Anywhere)
                });
            }
        }
        Ok(has_static_tls)
    }
}

fn array<T: Pod>(table: &[u8], count: usize) -> Result<&[T]> {
    table.read_slice_at(0, count).map_err(|()| malformed("has a dynamic table that runs past its segment"))
}

fn record<T: Pod>(table: &[u8], at: u64) -> Result<&T> {
    table.read_at(at).map_err(|()| malformed("has a symbol version outside its segment"))
}

/// The records of a list in which each gives the distance to the next, with their offsets.
fn chain<T: Pod>(table: &[u8], mut at: u64, distance: impl Fn(&T) -> u32) -> Result<Vec<(u64, &T)>> {
    let mut records = Vec::new();
    while !table.is_empty() && records.len() <= 0x7fff {
        let record = record(table, at)?;
        records.push((at, record));
        match distance(record) {
            0 => break,
            step => at += u64::from(step),
        }
    }
    Ok(records)
}

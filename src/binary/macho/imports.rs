//! Imports come from what dyld reads: chained fixups, bind opcodes or, in files older than both, the
//! symbol table. That table also shows which exports a damaged trie has lost.

use object::read::macho::{BindOperation, BindOperationIterator, LoadCommandData, MachHeader, Nlist};
use object::{Endianness, macho};

use super::Reader;
use crate::binary::{Export, Import, Lookup, Result, Source, malformed};

impl<'a, H: MachHeader<Endian = Endianness>> Reader<'a, H> {
    pub(super) fn read_binds(&mut self, command: LoadCommandData<'a, Endianness>) -> Result<()> {
        let (endian, data) = (self.endian, self.data);
        if let Some(info) = command.dyld_info()? {
            self.read_opcodes(info.bind_operations(endian, data)?, false)?;
            self.read_opcodes(info.lazy_bind_operations(endian, data)?, true)?;
        } else if let Some(fixups) = command.dyld_chained_fixups()? {
            self.image.macho.has_chained_fixups = true;
            for import in fixups.chained_fixups(endian, data)?.imports(endian)? {
                let import = import?;
                self.add_import(import.name, import.dylib.0.into(), import.weak_import, false)?;
            }
        }
        Ok(())
    }

    fn read_opcodes(&mut self, operations: BindOperationIterator<'a>, is_lazy: bool) -> Result<()> {
        let (mut library, mut symbol, mut is_new) = (0, None, false);
        for operation in operations {
            match operation?.1 {
                // The lazy table has one of these after each entry.
                BindOperation::Done if !is_lazy => break,
                BindOperation::SetDylibOrdinal { ordinal } => (library, is_new) = (ordinal as i64, true),
                BindOperation::SetDylibSpecial { ordinal } => (library, is_new) = (ordinal.0.into(), true),
                BindOperation::SetSymbol { flags, name } => {
                    (symbol, is_new) =
                        (Some((name, flags.0 & macho::BIND_SYMBOL_FLAGS_WEAK_IMPORT.0 != 0)), true);
                }
                BindOperation::DoBind
                | BindOperation::DoBindAddAddr { .. }
                | BindOperation::DoBindAddAddrScaled { .. }
                | BindOperation::DoBindTimesSkipping { .. } => {
                    if let Some((name, is_weak)) = symbol.filter(|_| std::mem::take(&mut is_new)) {
                        self.add_import(name, library, is_weak, is_lazy)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn read_symbol_table(&mut self, commands: &[LoadCommandData<'a, Endianness>]) -> Result<()> {
        let endian = self.endian;
        for (name, symbol) in self.external_symbols(commands)? {
            let description = symbol.n_desc(endian).0;
            if symbol.is_undefined() {
                let library = match description >> 8 {
                    _ if self.image.macho.is_flat => -2,
                    special @ 0xfe.. => i64::from(special) - 0x100,
                    ordinal => ordinal.into(),
                };
                self.add_import(name, library, description & macho::N_WEAK_REF.0 != 0, description & 1 != 0)?;
            } else {
                self.image.exports.add(&String::from_utf8_lossy(name), Export::default());
            }
        }
        Ok(())
    }

    pub(super) fn find_lost_exports(&mut self, commands: &[LoadCommandData<'a, Endianness>]) -> Result<()> {
        if self.image.macho.trie.as_ref().is_none_or(|trie| trie.damage.is_none()) {
            return Ok(());
        }
        let symbols = self.external_symbols(commands)?;
        if let Some(trie) = &mut self.image.macho.trie {
            let defined = symbols
                .iter()
                .filter(|(_, symbol)| !symbol.is_undefined())
                .map(|(name, _)| String::from_utf8_lossy(name));
            trie.lost = defined
                .filter(|name| matches!(trie.find(name), Lookup::Absent | Lookup::Malformed))
                .map(Into::into)
                .collect();
        }
        Ok(())
    }

    fn external_symbols(
        &mut self,
        commands: &[LoadCommandData<'a, Endianness>],
    ) -> Result<Vec<(&'a [u8], &'a H::Nlist)>> {
        let Some(table) = commands.iter().find_map(|command| command.symtab().ok()?) else {
            return Ok(Vec::new());
        };
        let table = table.symbols::<H, _>(self.endian, self.data)?;
        let named = |symbol: &'a H::Nlist| {
            let name = symbol.name(self.endian, table.strings())?;
            self.allowance.take(name).map(|_| (name, symbol))
        };
        table
            .iter()
            .filter(|symbol| !symbol.is_stab() && symbol.n_type().0 & macho::N_EXT.0 != 0)
            .map(named)
            .collect()
    }

    fn add_import(&mut self, name: &'a [u8], library: i64, is_weak: bool, is_lazy: bool) -> Result<()> {
        let text = self.allowance.take(name)?;
        let source = match library {
            0 => return Ok(()),
            -1 => Source::Program,
            -2 => Source::Anywhere,
            -3 => Source::Coalesced,
            1.. if library as usize <= self.image.needs.len() => Source::Need(library as usize - 1),
            _ => {
                return Err(malformed(format!(
                    "binds a symbol to library {library}, which it does not name"
                )));
            }
        };
        let imports = &mut self.image.imports;
        let index = *self.seen.entry((name, source)).or_insert_with(|| {
            imports.push(Import { is_weak, is_lazy, ..Import::new(text.into(), source) });
            imports.len() - 1
        });
        imports[index].is_weak &= is_weak;
        imports[index].is_lazy &= is_lazy;
        Ok(())
    }
}

//! Works out a library's exports from its symbol table, which says all that the trie does.
//!
//! ```text
//! symbol  u32 name, u8 type, u8 section, u16 description, address
//! export  uleb flags, then uleb offset from the header, or uleb library and the name there
//! ```

use std::collections::BTreeMap;

use object::macho;
use rustc_hash::FxHashMap;

use super::super::fields::{length, part, string};
use super::super::{Result, damaged, refuse};
use super::slice::Slice;
use super::trie::push_uleb;
use crate::binary::Image;

/// Each name with its encoded export.
pub(super) type Exports = BTreeMap<Vec<u8>, Vec<u8>>;

struct Symbol<'a> {
    name: &'a [u8],
    kind: macho::SymbolType,
    section: usize,
    description: u16,
    value: u64,
}

pub(super) fn read(slice: &Slice, image: &Image) -> Result<Exports> {
    let form = slice.form;
    let command = slice.find(macho::LC_SYMTAB).ok_or(refuse(STRIPPED))?;
    let [table, count, strings, size] = form.record(&slice.commands[command].bytes, 8, [4; 4])?;
    let strings = part(&slice.bytes, strings, size)?;
    let mut symbols = Vec::new();
    // Symbols may share a name's bytes, so a small file could describe gigabytes.
    let mut allowance = 8 * length(&slice.bytes);
    let mut name_at = |at| {
        let name = string(strings, at)?;
        allowance = allowance.checked_sub(length(name)).ok_or_else(damaged)?;
        Ok(name)
    };
    for entry in part(&slice.bytes, table, count * (8 + form.word))?.chunks_exact(8 + form.word as usize) {
        let [name, kind, section, description] = form.record(entry, 0, [4, 1, 1, 2])?;
        if kind as u8 & (macho::N_STAB | macho::N_PEXT.0 | macho::N_EXT.0) == macho::N_EXT.0 {
            symbols.push(Symbol {
                name: name_at(name)?,
                kind: macho::SymbolType(kind as u8 & macho::N_TYPE),
                section: section as usize,
                description: description as u16,
                value: form.bits(entry, 8, form.word)?,
            });
        }
    }

    let base = slice.segment("__TEXT")?.address;
    let sections: Vec<_> = slice.segments()?.into_iter().flat_map(|segment| segment.sections).collect();
    let undefined = symbols.iter().filter(|symbol| symbol.kind == macho::N_UNDF);
    let imports: FxHashMap<&[u8], u16> = undefined.map(|symbol| (symbol.name, symbol.description)).collect();
    let mut exports = Exports::new();
    for symbol in &symbols {
        let has = |flag: macho::SymbolDesc| symbol.description & flag.0 != 0;
        let unknown = |what| {
            refuse(format!(
                "has a symbol table that does not say {what} `{}`",
                String::from_utf8_lossy(symbol.name)
            ))
        };
        let weak = |is_weak| if is_weak { macho::EXPORT_SYMBOL_FLAGS_WEAK_DEFINITION.0 } else { 0 };
        let (flags, value, original) = match symbol.kind {
            macho::N_SECT if has(macho::N_SYMBOL_RESOLVER) => return Err(unknown("which stub serves")),
            macho::N_SECT => {
                let section = sections.get(symbol.section.wrapping_sub(1)).ok_or_else(damaged)?;
                let is_per_thread = section.kind == macho::S_THREAD_LOCAL_VARIABLES.0;
                let kind =
                    if is_per_thread { macho::EXPORT_SYMBOL_FLAGS_KIND_THREAD_LOCAL.0.into() } else { 0 };
                let offset = symbol.value.checked_sub(base).ok_or_else(damaged)?;
                (kind | weak(has(macho::N_WEAK_DEF)), offset | u64::from(has(macho::N_ARM_THUMB_DEF)), None)
            }
            macho::N_ABS => (macho::EXPORT_SYMBOL_FLAGS_KIND_ABSOLUTE.0.into(), symbol.value, None),
            macho::N_INDR => {
                let original = name_at(symbol.value)?;
                let import = imports.get(original).copied().unwrap_or(0);
                let library = match (import >> 8) as u8 {
                    // The flat namespace and the main program, which ld64 writes as -2 and -1.
                    special @ 0xfe.. => i64::from(special.cast_signed()).cast_unsigned(),
                    ordinal if (1..=image.needs.len()).contains(&ordinal.into()) => ordinal.into(),
                    _ => return Err(unknown("which library has")),
                };
                let is_renamed = original != symbol.name;
                let flags = macho::EXPORT_SYMBOL_FLAGS_REEXPORT.0
                    | weak(!is_renamed && import & macho::N_REF_TO_WEAK.0 != 0);
                (flags, library, Some(if is_renamed { original } else { &[] }))
            }
            _ => continue,
        };
        let mut export = Vec::new();
        push_uleb(&mut export, flags);
        push_uleb(&mut export, value);
        export.extend(original.into_iter().flat_map(|name| name.iter().chain(&[0])));
        exports.insert(symbol.name.to_vec(), export);
    }

    // The damage may have garbled the last names that can be read, but not most of them.
    let (kept, lost): (Vec<_>, Vec<_>) =
        image.exported_names().partition(|name| exports.contains_key(name.as_bytes()));
    if exports.is_empty() || lost.len() > kept.len().max(exports.len()) {
        return Err(refuse(STRIPPED));
    }
    Ok(exports)
}

const STRIPPED: &str = "has been stripped of the symbols from which its export trie could be rebuilt";

//! Edits what an ELF file tells the loader: in place where the new text fits, and otherwise in a
//! segment that is appended.

mod append;
mod tables;

use object::elf;

use super::fields::{length, overwrite, part, refill, string};
use super::{Edit, Result, damaged, refuse, terminated};
use crate::binary::Image;
use append::Block;
use tables::{Span, Tables};

/// The entries whose value is a place in the string table.
const NAMES: [elf::DynamicTag; 9] = [
    elf::DT_NEEDED,
    elf::DT_SONAME,
    elf::DT_RPATH,
    elf::DT_RUNPATH,
    elf::DT_FILTER,
    elf::DT_AUXILIARY,
    elf::DT_AUDIT,
    elf::DT_DEPAUDIT,
    elf::DT_CONFIG,
];

struct File {
    bytes: Vec<u8>,
    tables: Tables,
    /// The dynamic table, without the entry that ends it.
    entries: Vec<(elf::DynamicTag, u64)>,
    entries_at: Span,
    strings: Vec<u8>,
    strings_at: Span,
    /// What has outgrown its place.
    blocks: Vec<Block>,
}

pub(super) fn apply(bytes: &[u8], edits: &[Edit]) -> Result<Vec<u8>> {
    let mut file = File::read(bytes)?;
    for edit in edits {
        match edit {
            Edit::SetRunPath { list, is_inherited } => file.set_run_path(list, *is_inherited)?,
            Edit::Rename { old, new } => file.rename(old, new)?,
            Edit::AddNeeded(name) => {
                let name = file.add_string(name, None)?;
                file.entries.push((elf::DT_NEEDED, name));
            }
            Edit::SetInterpreter(path) => file.set_interpreter(path)?,
            Edit::ClearExecutableStack => {
                let stacks = file.tables.segments.iter_mut().filter(|own| own.kind == elf::PT_GNU_STACK);
                stacks.for_each(|stack| stack.flags &= !u64::from(elf::PF_X.0));
            }
            _ => return Err(refuse("is ELF, and the edit is for Mach-O")),
        }
    }
    file.write()
}

pub(super) fn shows(image: &Image, edit: &Edit) -> bool {
    let (elf, needs) = (&image.elf, |name: &String| image.needs.iter().any(|need| need.name == *name));
    match edit {
        Edit::SetRunPath { list, is_inherited } => {
            elf.runpath.is_none() == *is_inherited
                && elf.runpath.as_ref().or(elf.rpath.as_ref()) == Some(list)
        }
        Edit::Rename { old, new } => old == new || !needs(old),
        Edit::AddNeeded(name) => needs(name),
        Edit::SetInterpreter(path) => elf.interpreter.as_ref() == Some(path),
        Edit::ClearExecutableStack => !elf.needs_executable_stack,
        _ => false,
    }
}

impl File {
    fn read(bytes: &[u8]) -> Result<Self> {
        let tables = Tables::read(bytes)?;
        let (form, word) = (tables.form, tables.form.word);
        let entries_at = tables.of_kind(elf::PT_DYNAMIC).next().ok_or(refuse("is linked statically"))?.span;
        let mut entries = Vec::new();
        for entry in part(bytes, entries_at.offset, entries_at.size)?.chunks_exact(2 * word as usize) {
            match elf::DynamicTag(form.get(entry, 0, word)? as i64) {
                elf::DT_NULL => break,
                tag => entries.push((tag, form.bits(entry, word, word)?)),
            }
        }
        let value = |wanted| entries.iter().rfind(|(tag, _)| *tag == wanted).ok_or_else(damaged);
        let strings_at =
            Span { offset: tables.offset_of(value(elf::DT_STRTAB)?.1)?, size: value(elf::DT_STRSZ)?.1 };
        let strings = part(bytes, strings_at.offset, strings_at.size)?.to_vec();
        // An entry of MIPS holds a distance from itself.
        if form.get(bytes, 18, 2)? == u64::from(elf::EM_MIPS.0) && value(elf::DT_MIPS_RLD_MAP_REL).is_ok() {
            return Err(refuse("is a MIPS program, whose dynamic table cannot be rearranged"));
        }
        Ok(Self {
            bytes: bytes.to_vec(),
            tables,
            entries,
            entries_at,
            strings,
            strings_at,
            blocks: Vec::new(),
        })
    }

    fn set_run_path(&mut self, list: &str, is_inherited: bool) -> Result<()> {
        // A `DT_RUNPATH` overrides a `DT_RPATH` beside it, so that one has served nothing.
        let find = |wanted| self.entries.iter().rposition(|(tag, _)| *tag == wanted);
        let place = find(elf::DT_RUNPATH).or(find(elf::DT_RPATH));
        let old = place.map(|place| self.entries[place].1);
        let is_run_path = |tag: &elf::DynamicTag| [elf::DT_RPATH, elf::DT_RUNPATH].contains(tag);
        let first = self.entries.iter().position(|(tag, _)| is_run_path(tag)).unwrap_or(self.entries.len());
        self.entries.retain(|(tag, _)| !is_run_path(tag));
        let list = self.add_string(list, old)?;
        self.entries.insert(first, (if is_inherited { elf::DT_RPATH } else { elf::DT_RUNPATH }, list));
        Ok(())
    }

    /// The list of needed versions names the library too, and the loader dies if the two differ.
    fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let (form, new) = (self.tables.form, self.add_string(new, None)?);
        let is_old = |at| string(&self.strings, at).is_ok_and(|name| name == old.as_bytes());
        for (_, name) in self.entries.iter_mut().filter(|(tag, name)| *tag == elf::DT_NEEDED && is_old(*name))
        {
            *name = new;
        }
        let versions = self.entries.iter().rfind(|(tag, _)| *tag == elf::DT_VERNEED);
        let mut next = versions.map(|(_, address)| self.tables.offset_of(*address)).transpose()?;
        while let Some(at) = next {
            let [_, library, _, distance] = form.record(&self.bytes, at, [4; 4])?;
            if is_old(library) {
                form.put(&mut self.bytes, at + 4, 4, new)?;
            }
            next = (distance > 0).then_some(at + distance);
        }
        Ok(())
    }

    fn set_interpreter(&mut self, path: &str) -> Result<()> {
        let old = self.tables.of_kind(elf::PT_INTERP).next().ok_or(refuse("names no loader"))?.span;
        let content = terminated(path)?;
        self.blocks.retain(|block| block.old != old);
        if length(&content) <= old.size {
            return refill(&mut self.bytes, old.offset, old.size, &content);
        }
        self.blocks.push(Block { old, content });
        Ok(())
    }

    /// Where `text` lies in the string table: where it already does, in the place of the string
    /// `spare`, or at the end.
    fn add_string(&mut self, text: &str, spare: Option<u64>) -> Result<u64> {
        let text = terminated(text)?;
        if let Some(at) = memchr::memmem::find(&self.strings, &text) {
            return Ok(at as u64);
        }
        if let Some(offset) = spare {
            let place = Span { offset, size: length(string(&self.strings, offset)?) + 1 };
            if length(&text) <= place.size && !self.may_be_shared(place) {
                refill(&mut self.strings, offset, place.size, &text)?;
                return Ok(offset);
            }
        }
        self.strings.extend(&text);
        Ok(length(&self.strings) - length(&text))
    }

    /// Linkers store a name that is the tail of another only once: the symbol `lib` may be the end
    /// of `/opt/lib`. Every word of the version tables is taken for a name, which errs on the safe side.
    fn may_be_shared(&self, place: Span) -> bool {
        let form = self.tables.form;
        let is_inside = |at: u64| (place.offset..place.end()).contains(&at);
        let points_inside = |section: &tables::Section| {
            let step = match section.kind {
                elf::SHT_DYNSYM => 8 + 2 * form.word,
                elf::SHT_GNU_VERDEF | elf::SHT_GNU_VERNEED => 4,
                _ => return false,
            };
            let records = part(&self.bytes, section.span.offset, section.span.size).unwrap_or_default();
            records.chunks(step as usize).any(|record| form.get(record, 0, 4).is_ok_and(is_inside))
        };
        let is_tail = place.offset == 0 || self.strings[place.offset as usize - 1] != 0;
        is_tail
            || !self.tables.sections.iter().any(|section| section.kind == elf::SHT_DYNSYM)
            || self.tables.sections.iter().any(points_inside)
            || self.entries.iter().any(|(tag, at)| NAMES.contains(tag) && is_inside(*at))
    }

    fn encode_entries(&self) -> Result<Vec<u8>> {
        let (form, end) = (self.tables.form, (elf::DT_NULL, 0));
        let encode =
            |(tag, value): &(elf::DynamicTag, u64)| form.encode([form.word; 2], [tag.0 as u64, *value]);
        Ok(self.entries.iter().chain([&end]).map(encode).collect::<Result<Vec<_>>>()?.concat())
    }

    fn write(mut self) -> Result<Vec<u8>> {
        let size = length(&self.strings);
        if size > self.strings_at.size {
            self.entries.iter_mut().filter(|(tag, _)| *tag == elf::DT_STRSZ).for_each(|entry| entry.1 = size);
            self.blocks.push(Block { old: self.strings_at, content: std::mem::take(&mut self.strings) });
        } else {
            overwrite(&mut self.bytes, self.strings_at.offset, &self.strings)?;
        }
        let entries = self.encode_entries()?;
        if length(&entries) > self.entries_at.size {
            self.blocks.push(Block { old: self.entries_at, content: entries });
        }
        if !self.blocks.is_empty() {
            self.append_segment()?;
        }
        let entries = self.encode_entries()?;
        refill(&mut self.bytes, self.entries_at.offset, self.entries_at.size, &entries)?;
        overwrite(&mut self.bytes, self.tables.segments_at.offset, &self.tables.encode_segments()?)?;
        Ok(self.bytes)
    }
}

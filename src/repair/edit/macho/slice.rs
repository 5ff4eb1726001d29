//! One architecture's image, with its load commands apart from the rest.
//!
//! The commands can grow only into the padding before the first section: code refers to the header
//! by distance, so nothing can be pushed aside. `__LINKEDIT` comes last, and can grow.

use object::macho::{self, LoadCommandType};

use super::super::fields::{Form, length, overwrite, pad, part, refill, string};
use super::super::{Result, damaged, refuse, terminated};

const PAGE: u64 = 1 << 14;
/// Every table in `__LINKEDIT` keeps its alignment when it moves by a multiple of this.
pub(super) const ALIGNMENT: u64 = 16;

const LIBRARIES: [LoadCommandType; 5] = [
    macho::LC_LOAD_DYLIB,
    macho::LC_LOAD_WEAK_DYLIB,
    macho::LC_REEXPORT_DYLIB,
    macho::LC_LAZY_LOAD_DYLIB,
    macho::LC_LOAD_UPWARD_DYLIB,
];

#[derive(Clone, PartialEq)]
pub(super) struct Command {
    pub(super) kind: LoadCommandType,
    /// With its kind and size.
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Segment {
    /// Its index among the commands.
    command: usize,
    name: Vec<u8>,
    pub(super) address: u64,
    memory_size: u64,
    pub(super) offset: u64,
    pub(super) size: u64,
    pub(super) sections: Vec<Section>,
}

pub(super) struct Section {
    offset: u64,
    size: u64,
    pub(super) kind: u8,
}

pub(super) struct Slice {
    pub(super) form: Form,
    pub(super) bytes: Vec<u8>,
    pub(super) commands: Vec<Command>,
}

impl Slice {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let is_wide = matches!(bytes, [0xcf, ..] | [_, _, _, 0xcf, ..]);
        let form = Form { is_big_endian: bytes.starts_with(&[0xfe]), word: if is_wide { 8 } else { 4 } };
        let [count, size] = form.record(bytes, 16, [4; 2])?;
        let (all, mut at, mut commands) = (part(bytes, 24 + form.word, size)?, 0, Vec::new());
        for _ in 0..count {
            let [kind, size] = form.record(all, at, [4; 2])?;
            commands
                .push(Command { kind: LoadCommandType(kind as u32), bytes: part(all, at, size)?.to_vec() });
            at += Some(size).filter(|size| *size >= 8).ok_or_else(damaged)?;
        }
        Ok(Self { form, bytes: bytes.to_vec(), commands })
    }

    pub(super) fn find(&self, kind: LoadCommandType) -> Option<usize> {
        self.commands.iter().position(|command| command.kind == kind)
    }

    pub(super) fn segments(&self) -> Result<Vec<Segment>> {
        let (form, word, mut segments) = (self.form, self.form.word, Vec::new());
        let kind = if word == 8 { macho::LC_SEGMENT_64 } else { macho::LC_SEGMENT };
        for (command, Command { bytes, .. }) in
            self.commands.iter().enumerate().filter(|(_, own)| own.kind == kind)
        {
            let [address, memory_size, offset, size, _, _, count] =
                form.record(bytes, 24, [word, word, word, word, 4, 4, 4])?;
            let section = |index: u64| {
                let at = 40 + 4 * word + index * (56 + 3 * word);
                let [_, size, offset, _, _, _, flags] =
                    form.record(bytes, at + 32, [word, word, 4, 4, 4, 4, 4])?;
                Ok(Section { offset, size, kind: flags as u8 })
            };
            let name = part(bytes, 8, 16)?.iter().copied().take_while(|byte| *byte != 0).collect();
            let sections = (0..count).map(section).collect::<Result<_>>()?;
            segments.push(Segment { command, name, address, memory_size, offset, size, sections });
        }
        Ok(segments)
    }

    pub(super) fn segment(&self, name: &str) -> Result<Segment> {
        self.segments()?.into_iter().find(|segment| segment.name == name.as_bytes()).ok_or_else(damaged)
    }

    pub(super) fn add_run_path(&mut self, entry: &str) -> Result<()> {
        let command = self.with_text(macho::LC_RPATH, &self.form.encode([4; 3], [0, 0, 12])?, entry)?;
        let is_there = |own: &Command| own.kind == macho::LC_RPATH && own.text(self.form) == entry.as_bytes();
        if !self.commands.iter().any(is_there) {
            self.commands.push(command);
        }
        Ok(())
    }

    pub(super) fn keep_run_paths(&mut self, mut is_kept: impl FnMut(&[u8]) -> bool) {
        self.commands.retain(|own| own.kind != macho::LC_RPATH || is_kept(own.text(self.form)));
    }

    pub(super) fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        for index in 0..self.commands.len() {
            let command = &self.commands[index];
            if LIBRARIES.contains(&command.kind) && command.text(self.form) == old.as_bytes() {
                let fixed = part(&command.bytes, 0, self.form.get(&command.bytes, 8, 4)?)?;
                self.commands[index] = self.with_text(command.kind, fixed, new)?;
            }
        }
        Ok(())
    }

    /// A command of the fields in `fixed`, whose first two are filled in here, and then `text`.
    fn with_text(&self, kind: LoadCommandType, fixed: &[u8], text: &str) -> Result<Command> {
        let mut bytes = [fixed, &terminated(text)?].concat();
        pad(&mut bytes, self.form.word);
        let start = self.form.encode([4; 2], [kind.0.into(), length(&bytes)])?;
        overwrite(&mut bytes, 0, &start)?;
        Ok(Command { kind, bytes })
    }

    /// Apple's tools want the tables of `__LINKEDIT` in order and without gaps. So a shorter trie
    /// is padded, and a longer one pushes on what follows it.
    pub(super) fn set_trie(&mut self, trie: &[u8]) -> Result<()> {
        let form = self.form;
        let place = self.commands.iter().enumerate().find_map(|(index, command)| match command.kind {
            macho::LC_DYLD_INFO | macho::LC_DYLD_INFO_ONLY => Some((index, 40)),
            macho::LC_DYLD_EXPORTS_TRIE => Some((index, 8)),
            _ => None,
        });
        let (index, field) = place.ok_or_else(damaged)?;
        let [offset, size] = form.record(&self.commands[index].bytes, field, [4; 2])?;
        let (tables, end) = (self.segment("__LINKEDIT")?, offset + size);
        if offset < tables.offset || end > (tables.offset + tables.size).min(length(&self.bytes)) {
            return Err(damaged());
        }
        let growth = length(trie).saturating_sub(size).next_multiple_of(ALIGNMENT);
        if growth > 0 {
            self.bytes.splice(end as usize..end as usize, vec![0; growth as usize]);
            for command in &mut self.commands {
                for &field in offset_fields(command.kind) {
                    let at = form.get(&command.bytes, field, 4)?;
                    form.put(&mut command.bytes, field, 4, if at >= end { at + growth } else { at })?;
                }
            }
            form.put(&mut self.commands[index].bytes, field + 4, 4, size + growth)?;
            self.end_tables_at(tables.offset + tables.size + growth)?;
        }
        refill(&mut self.bytes, offset, size + growth, trie)
    }

    pub(super) fn end_tables_at(&mut self, end: u64) -> Result<()> {
        let (tables, word) = (self.segment("__LINKEDIT")?, self.form.word);
        let size = end.checked_sub(tables.offset).ok_or_else(damaged)?;
        let memory_size =
            if size > tables.memory_size { size.next_multiple_of(PAGE) } else { tables.memory_size };
        let fields = self.form.encode([word; 3], [memory_size, tables.offset, size])?;
        overwrite(&mut self.commands[tables.command].bytes, 24 + word, &fields)
    }

    pub(super) fn write(mut self) -> Result<Vec<u8>> {
        let (form, start) = (self.form, 24 + self.form.word);
        let segments = self.segments()?;
        let sections =
            segments.iter().flat_map(|segment| &segment.sections).map(|own| (own.offset, own.size));
        let contents = sections.chain(segments.iter().map(|own| (own.offset, own.size)));
        let first =
            contents.filter(|(offset, size)| *offset > 0 && *size > 0).map(|(offset, _)| offset).min();
        let room = first.unwrap_or(length(&self.bytes)).saturating_sub(start);

        let commands: Vec<u8> = self.commands.iter().flat_map(|command| &command.bytes).copied().collect();
        let (old, new) = (form.get(&self.bytes, 20, 4)?, length(&commands));
        if new > room {
            return Err(refuse(format!(
                "has no room in its header: the edit needs {} more bytes, and {} are free. Link it again with \
                 `-Wl,-headerpad_max_install_names`",
                new.saturating_sub(old),
                room.saturating_sub(old)
            )));
        }
        refill(&mut self.bytes, start, old.clamp(new, room), &commands)?;
        overwrite(&mut self.bytes, 16, &form.encode([4; 2], [self.commands.len() as u64, new])?)?;
        Ok(self.bytes)
    }
}

impl Command {
    /// The name in a command that has one.
    fn text(&self, form: Form) -> &[u8] {
        form.get(&self.bytes, 8, 4).and_then(|at| string(&self.bytes, at)).unwrap_or_default()
    }
}

/// Where a command holds offsets into `__LINKEDIT`.
fn offset_fields(kind: LoadCommandType) -> &'static [u64] {
    match kind {
        macho::LC_SYMTAB => &[8, 16],
        macho::LC_DYSYMTAB => &[32, 40, 48, 56, 64, 72],
        macho::LC_DYLD_INFO | macho::LC_DYLD_INFO_ONLY => &[8, 16, 24, 32, 40],
        macho::LC_CODE_SIGNATURE
        | macho::LC_SEGMENT_SPLIT_INFO
        | macho::LC_FUNCTION_STARTS
        | macho::LC_DATA_IN_CODE
        | macho::LC_DYLIB_CODE_SIGN_DRS
        | macho::LC_LINKER_OPTIMIZATION_HINT
        | macho::LC_DYLD_EXPORTS_TRIE
        | macho::LC_DYLD_CHAINED_FIXUPS
        | macho::LC_ATOM_INFO
        | macho::LC_FUNCTION_VARIANTS
        | macho::LC_FUNCTION_VARIANT_FIXUPS
        | macho::LC_TWOLEVEL_HINTS => &[8],
        _ => &[],
    }
}

//! Appends a segment for the tables that have outgrown their places.
//!
//! ```text
//! before  header, program headers, .interp, notes, …, .dynstr, …, section headers, payload
//! after   header, program headers + 1, …, [.dynstr, .interp, notes], section headers, payload
//! ```
//!
//! `strip` lays a file out anew from its section headers, and always puts the program headers
//! first. So those stay there and grow over what follows them, which moves along; and every byte of
//! the new segment has a section. Only where that cannot be done do the program headers move.

use object::elf;

use super::super::fields::{length, pad, part};
use super::super::{Result, damaged, refuse};
use super::File;
use super::tables::{Section, Segment, Span};

const PAGE: u64 = 4096;
/// The largest page of any Linux.
const LARGEST_PAGE: u64 = 1 << 16;
/// A block keeps its offset modulo this, and so the alignment of all that is in it.
const ALIGNMENT: u64 = 32;
const MOST_PADDING: u64 = 1 << 28;

/// The tables that only the dynamic table points to, and the entries that do so.
const TABLES: [(elf::SectionType, elf::DynamicTag); 7] = [
    (elf::SHT_STRTAB, elf::DT_STRTAB),
    (elf::SHT_DYNSYM, elf::DT_SYMTAB),
    (elf::SHT_HASH, elf::DT_HASH),
    (elf::SHT_GNU_HASH, elf::DT_GNU_HASH),
    (elf::SHT_GNU_VERSYM, elf::DT_VERSYM),
    (elf::SHT_GNU_VERDEF, elf::DT_VERDEF),
    (elf::SHT_GNU_VERNEED, elf::DT_VERNEED),
];
const MOVABLE: [elf::ProgramType; 4] = [elf::PT_INTERP, elf::PT_NOTE, elf::PT_GNU_PROPERTY, elf::PT_DYNAMIC];

/// New content for a part of the file.
pub(super) struct Block {
    pub(super) old: Span,
    pub(super) content: Vec<u8>,
}

impl File {
    pub(super) fn append_segment(&mut self) -> Result<()> {
        let is_writable = self.blocks.iter().any(|block| block.old == self.entries_at);
        let obstacles = self.obstacles();
        for &old in obstacles.iter().flatten() {
            if !self.blocks.iter().any(|block| block.old.meets(old)) {
                self.blocks.push(Block { old, content: part(&self.bytes, old.offset, old.size)?.to_vec() });
            }
        }
        let payload = self.split_off_payload();
        let mut segment = self.start_segment(obstacles.is_none())?;
        let address_of = |offset: u64| segment.address + offset - segment.span.offset;

        let mut headers = self.tables.segments_at;
        headers.size += self.tables.segment_size();
        if obstacles.is_none() {
            headers.offset = segment.span.offset;
            self.bytes.resize(headers.end() as usize, 0);
        }
        for own in self.tables.segments.iter_mut().filter(|own| own.kind == elf::PT_PHDR) {
            own.place(headers, if obstacles.is_none() { segment.address } else { own.address });
        }
        self.tables.segments_at = headers;
        for Block { old, content } in std::mem::take(&mut self.blocks) {
            let gap = old.offset.wrapping_sub(length(&self.bytes)) % ALIGNMENT;
            let new = Span { offset: length(&self.bytes) + gap, size: length(&content) };
            self.bytes.resize(new.offset as usize, 0);
            self.bytes.extend(content);
            self.redirect(old, new, address_of(new.offset));
        }

        segment
            .place(Span { size: length(&self.bytes) - segment.span.offset, ..segment.span }, segment.address);
        // The loader writes into the dynamic table.
        segment.flags |= u64::from(if is_writable { elf::PF_W.0 } else { 0 });
        let last =
            self.tables.segments.iter().rposition(|own| own.kind == elf::PT_LOAD).ok_or_else(damaged)?;
        self.tables.segments.insert(last + 1, segment);
        pad(&mut self.bytes, self.tables.form.word);
        self.tables.sections_at.offset = length(&self.bytes);
        self.bytes.extend(self.tables.encode_sections()?);
        self.bytes.extend(payload);
        self.tables.point_header(&mut self.bytes)
    }

    /// What must move for the program headers to grow by one; `None` if it cannot, or is unknown.
    fn obstacles(&self) -> Option<Vec<Span>> {
        let (tables, headers) = (&self.tables, self.tables.segments_at);
        let wanted = Span { offset: headers.end(), size: tables.segment_size() };
        let is_mapped =
            tables.of_kind(elf::PT_LOAD).any(|load| load.span.holds(headers) && load.span.holds(wanted));
        if tables.sections.is_empty() || !is_mapped {
            return None;
        }
        let in_the_way =
            tables.sections.iter().filter(|own| own.content().is_some_and(|span| span.meets(wanted)));
        let with_its_segment = |section: &Section| {
            let holders = tables
                .segments
                .iter()
                .filter(|own| MOVABLE.contains(&own.kind) && own.span.holds(section.span));
            let is_table =
                section.kind == elf::SHT_NOTE || TABLES.iter().any(|(kind, _)| *kind == section.kind);
            let holder = holders.map(|own| own.span).max_by_key(|span| span.size);
            holder.or(is_table.then_some(section.span)).filter(|_| section.kind != elf::SHT_DYNAMIC)
        };
        in_the_way.take(16).map(with_its_segment).collect()
    }

    /// Takes off the section headers, if they come last, and returns what follows the ELF file
    /// proper. A self-extracting program looks for that at its end.
    fn split_off_payload(&mut self) -> Vec<u8> {
        let tables = &self.tables;
        if tables.sections.is_empty() {
            return Vec::new();
        }
        let spans = tables
            .sections
            .iter()
            .filter_map(Section::content)
            .chain(tables.segments.iter().map(|own| own.span));
        let end =
            spans.chain([tables.segments_at]).map(Span::end).max().unwrap_or(0).min(length(&self.bytes));
        let payload = self.bytes.split_off(end.max(tables.sections_at.end()) as usize);
        self.bytes.truncate(end.max(tables.sections_at.offset) as usize);
        payload
    }

    /// An empty segment at the end of the file, and above all others in memory.
    fn start_segment(&mut self, holds_headers: bool) -> Result<Segment> {
        let loads = || self.tables.of_kind(elf::PT_LOAD);
        let alignment = loads().map(|load| load.alignment).fold(PAGE, u64::max);
        let top =
            loads().map(|load| load.address + load.memory_size).fold(0, u64::max).next_multiple_of(alignment);
        // glibc looks for the program headers in the first segment whose pages hold their offset.
        let step = if holds_headers { alignment.min(LARGEST_PAGE) } else { ALIGNMENT };
        let mut offset = length(&self.bytes).next_multiple_of(step);
        let mut address = top + offset % alignment;
        if holds_headers && self.tables.of_kind(elf::PT_INTERP).next().is_some() {
            // Linux before 5.18 takes their address to be the first segment's plus their offset.
            let base = loads().next().and_then(|first| first.address.checked_sub(first.span.offset));
            let base = base.filter(|base| *base <= top).ok_or_else(damaged)?;
            offset = offset.max(top - base);
            address = base + offset;
        }
        if offset - length(&self.bytes) > MOST_PADDING {
            return Err(refuse(
                "has no room for another program header, and too much memory to put one behind it",
            ));
        }
        self.bytes.resize(offset as usize, 0);
        let (kind, flags, span) = (elf::PT_LOAD, elf::PF_R.0.into(), Span { offset, size: 0 });
        Ok(Segment { kind, flags, span, address, physical: address, memory_size: 0, alignment })
    }

    /// Makes all that describes a part of `old` describe that part of `new`, which lies at `address`.
    fn redirect(&mut self, old: Span, new: Span, address: u64) {
        let moved = |span: Span| {
            let distance = span.offset - old.offset;
            let size = if span == old { new.size } else { span.size };
            (Span { offset: new.offset + distance, size }, address + distance)
        };
        for (tag, value) in &mut self.entries {
            let target = self.tables.offset_of(*value).map(|offset| Span { offset, size: 0 });
            if let Some(target) =
                target.ok().filter(|at| old.holds(*at) && TABLES.iter().any(|(_, own)| own == tag))
            {
                *value = moved(target).1;
            }
        }
        for segment in
            self.tables.segments.iter_mut().filter(|own| MOVABLE.contains(&own.kind) && old.holds(own.span))
        {
            let (span, address) = moved(segment.span);
            segment.place(span, address);
        }
        let mut added = Vec::new();
        for section in
            self.tables.sections.iter_mut().filter(|own| own.content().is_some_and(|span| old.holds(span)))
        {
            let mut copy = *section;
            (copy.span, copy.address) = moved(section.span);
            if section.kind == elf::SHT_DYNAMIC {
                // The old table stays as plain data, `dynamic`: code may point at it, and `strip`
                // would drop a segment that has lost its only section.
                (section.name, section.kind, section.link) = (section.name + 1, elf::SHT_PROGBITS, 0);
                added.push(copy);
            } else {
                *section = copy;
            }
        }
        self.tables.sections.extend(added);
        if old == self.entries_at {
            self.entries_at = new;
        }
    }
}

impl Segment {
    fn place(&mut self, span: Span, address: u64) {
        (self.span, self.memory_size, self.address, self.physical) = (span, span.size, address, address);
    }
}

//! ELF's program and section headers, decoded for both classes.

use object::elf;

use super::super::fields::{Form, length};
use super::super::{Result, damaged, refuse};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub(super) offset: u64,
    pub(super) size: u64,
}

impl Span {
    pub(super) fn end(self) -> u64 {
        self.offset + self.size
    }

    pub(super) fn holds(self, other: Self) -> bool {
        self.offset <= other.offset && other.offset < self.end() && other.end() <= self.end()
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.offset.max(other.offset) < self.end().min(other.end())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) kind: elf::ProgramType,
    pub(super) flags: u64,
    pub(super) span: Span,
    pub(super) address: u64,
    pub(super) physical: u64,
    pub(super) memory_size: u64,
    pub(super) alignment: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Section {
    pub(super) name: u64,
    pub(super) kind: elf::SectionType,
    flags: u64,
    pub(super) address: u64,
    pub(super) span: Span,
    pub(super) link: u64,
    info: u64,
    alignment: u64,
    entry_size: u64,
}

impl Section {
    /// What it takes up in the file.
    pub(super) fn content(&self) -> Option<Span> {
        (![elf::SHT_NULL, elf::SHT_NOBITS].contains(&self.kind)).then_some(self.span)
    }
}

pub(super) struct Tables {
    pub(super) form: Form,
    pub(super) segments: Vec<Segment>,
    pub(super) segments_at: Span,
    /// None if their table is stripped or cut off.
    pub(super) sections: Vec<Section>,
    pub(super) sections_at: Span,
}

impl Tables {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let word = if bytes.get(4) == Some(&1) { 4 } else { 8 };
        let form = Form { is_big_endian: bytes.get(5) == Some(&2), word };
        let [segments_at, sections_at, _, _, segment_size, segments, section_size, sections] =
            form.record(bytes, 24 + word, [word, word, 4, 2, 2, 2, 2, 2])?;
        let mut tables = Self {
            form,
            segments: Vec::new(),
            segments_at: Span { offset: segments_at, size: segments * segment_size },
            sections: Vec::new(),
            sections_at: Span { offset: sections_at, size: sections * section_size },
        };
        if segment_size != tables.segment_size() {
            return Err(damaged());
        }
        if sections_at > 0 && !(1..0xfe00).contains(&sections) || segments >= 0xff00 {
            return Err(refuse("has too many sections or segments to edit"));
        }
        for index in 0..segments {
            tables.segments.push(read_segment(form, bytes, segments_at + index * segment_size)?);
        }
        let widths = section_widths(word);
        if sections_at == 0
            || tables.sections_at.end() > length(bytes)
            || section_size != widths.iter().sum::<u64>()
        {
            return Ok(tables);
        }
        for index in 0..sections {
            let [name, kind, flags, address, offset, size, link, info, alignment, entry_size] =
                form.record(bytes, sections_at + index * section_size, widths)?;
            let (kind, span) = (elf::SectionType(kind as u32), Span { offset, size });
            tables.sections.push(Section {
                name,
                kind,
                flags,
                address,
                span,
                link,
                info,
                alignment,
                entry_size,
            });
        }
        Ok(tables)
    }

    pub(super) fn segment_size(&self) -> u64 {
        8 + 6 * self.form.word
    }

    pub(super) fn of_kind(&self, kind: elf::ProgramType) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(move |segment| segment.kind == kind)
    }

    /// Where in the file the loader finds `address`.
    pub(super) fn offset_of(&self, address: u64) -> Result<u64> {
        let within = |load: &Segment| {
            let distance = address.checked_sub(load.address).filter(|distance| *distance < load.span.size)?;
            Some(load.span.offset + distance)
        };
        self.of_kind(elf::PT_LOAD).find_map(within).ok_or_else(damaged)
    }

    pub(super) fn encode_segments(&self) -> Result<Vec<u8>> {
        let encode = |segment: &Segment| {
            let Segment { kind, flags, span, address, physical, memory_size, alignment } = *segment;
            let (kind, Span { offset, size }) = (kind.0.into(), span);
            match self.form.word {
                4 => self
                    .form
                    .encode([4; 8], [kind, offset, address, physical, size, memory_size, flags, alignment]),
                _ => self.form.encode(
                    WIDE_SEGMENT,
                    [kind, flags, offset, address, physical, size, memory_size, alignment],
                ),
            }
        };
        Ok(self.segments.iter().map(encode).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn encode_sections(&self) -> Result<Vec<u8>> {
        let encode = |section: &Section| {
            let Section { name, kind, flags, address, span, link, info, alignment, entry_size } = *section;
            let values = [
                name,
                kind.0.into(),
                flags,
                address,
                span.offset,
                span.size,
                link,
                info,
                alignment,
                entry_size,
            ];
            self.form.encode(section_widths(self.form.word), values)
        };
        Ok(self.sections.iter().map(encode).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Makes the file header say where the two tables now lie.
    pub(super) fn point_header(&self, bytes: &mut [u8]) -> Result<()> {
        let (form, word) = (self.form, self.form.word);
        form.put(bytes, 24 + word, word, self.segments_at.offset)?;
        form.put(bytes, 32 + 3 * word, 2, self.segments.len() as u64)?;
        form.put(bytes, 36 + 3 * word, 2, self.sections.len() as u64)?;
        if self.sections.is_empty() {
            form.put(bytes, 38 + 3 * word, 2, 0)?;
        }
        form.put(
            bytes,
            24 + 2 * word,
            word,
            if self.sections.is_empty() { 0 } else { self.sections_at.offset },
        )
    }
}

const WIDE_SEGMENT: [u64; 8] = [4, 4, 8, 8, 8, 8, 8, 8];

fn section_widths(word: u64) -> [u64; 10] {
    [4, 4, word, word, word, word, 4, 4, word, word]
}

fn read_segment(form: Form, bytes: &[u8], at: u64) -> Result<Segment> {
    let mut values = form.record(bytes, at, if form.word == 4 { [4; 8] } else { WIDE_SEGMENT })?;
    if form.word == 4 {
        // The narrow form has its flags next to last.
        values[1..7].rotate_right(1);
    }
    let [kind, flags, offset, address, physical, size, memory_size, alignment] = values;
    let (kind, span) = (elf::ProgramType(kind as u32), Span { offset, size });
    Ok(Segment { kind, flags, span, address, physical, memory_size, alignment })
}

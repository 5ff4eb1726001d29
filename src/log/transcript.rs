//! The lines that were kept, peeled and in order, with ways to look around each.

use std::ops::Deref;

use super::form::{self, Form};
use super::normalise::normalise;
use super::pages::Page;
use super::peel::{self, Wrapper};
use super::{Level, Sketch, readers, rejoin};
use crate::text::decode;

/// How far to look for a line's neighbours among other jobs' output.
const HORIZON: usize = 300;

#[derive(Debug, Default)]
pub(crate) struct Line {
    /// Counted from 1 in the whole input.
    pub(crate) number: u64,
    /// Peeled and trimmed.
    pub(crate) text: String,
    /// Covers every part of `text`.
    pub(crate) sketch: Sketch,
    pub(crate) form: Form,
    /// What a wrapper or an enclosing block called it.
    pub(crate) level: Option<Level>,
    pub(crate) stream: u64,
    /// Lines before this one were not kept.
    pub(crate) after_gap: bool,
    pub(crate) indent: usize,
    /// Whether a wrapper's prefix was taken off.
    pub(super) prefixed: bool,
    /// Characters that it took on the terminal, prefixes included.
    pub(super) width: usize,
    /// Whether it ended in a space.
    pub(super) padded: bool,
    pub(super) wrapper: Option<Wrapper>,
    /// Where in `text` each line that was joined to this one starts, and its number.
    pub(super) joins: Vec<(usize, u64)>,
}

impl Line {
    pub(super) fn new(number: u64, raw: &str) -> Self {
        let normal = normalise(raw);
        let peeled = peel::peel(&normal);
        let unindented = peeled.text.trim_start();
        let text = unindented.trim_end();
        Self {
            number,
            text: text.to_owned(),
            sketch: Sketch::of(text),
            level: peeled.level,
            stream: peeled.stream,
            indent: peeled.text.len() - unindented.len(),
            prefixed: normal.len() != peeled.text.len() && normal.trim().len() != text.len(),
            width: if normal.is_ascii() { normal.len() } else { normal.chars().count() },
            padded: normal.ends_with(' '),
            wrapper: peeled.wrapper,
            ..Self::default()
        }
    }

    /// The number of the input line that holds this offset of `text`.
    pub(crate) fn number_at(&self, offset: usize) -> u64 {
        self.joins.iter().rfind(|(start, _)| *start <= offset).map_or(self.number, |(_, number)| *number)
    }

    pub(crate) fn is_joined(&self) -> bool {
        !self.joins.is_empty()
    }

    pub(crate) fn shares_stream(&self, other: &Line) -> bool {
        self.stream == other.stream || self.stream == 0 || other.stream == 0
    }
}

pub(crate) struct Transcript(Vec<Line>);

impl Transcript {
    pub(super) fn new(pages: &[Page]) -> Self {
        let mut lines: Vec<Line> = Vec::with_capacity(pages.iter().map(|page| page.lines as usize).sum());
        for page in pages {
            let text = decode(&page.text);
            let has_returns = memchr::memchr(b'\r', &page.text).is_some();
            for (number, mut shown) in (page.first_line..).zip(split_lines(&text)) {
                let after_gap = lines.last().is_some_and(|last| last.number + 1 < number);
                let line = |raw| Line { after_gap, ..Line::new(number, raw) };
                shown = shown.trim_end_matches('\r');
                if has_returns && let Some((overwritten, last)) = shown.rsplit_once('\r') {
                    // A redrawn line is progress, unless a message was caught in it.
                    lines.extend(
                        overwritten.split('\r').filter(|part| readers::may_report_trouble(part)).map(line),
                    );
                    shown = last;
                }
                lines.push(line(shown));
            }
        }
        let mut lines = rejoin::rejoin(lines);
        form::classify(&mut lines);
        Self(lines)
    }

    /// The lines with text that follow in the same job, nearest first.
    pub(crate) fn after(&self, index: usize) -> impl Iterator<Item = &Line> {
        let following = self.0[index + 1..].iter().take(HORIZON).take_while(|line| !line.after_gap);
        following.filter(move |line| !line.text.is_empty() && line.shares_stream(&self.0[index]))
    }

    /// The lines with text that precede in the same job, nearest first.
    pub(crate) fn before(&self, index: usize) -> impl Iterator<Item = &Line> {
        let pairs = self.0[..=index].windows(2).rev().take(HORIZON).take_while(|pair| !pair[1].after_gap);
        let preceding = pairs.map(|pair| &pair[0]);
        preceding.filter(move |line| !line.text.is_empty() && line.shares_stream(&self.0[index]))
    }

    /// A line with its neighbours, in order.
    pub(crate) fn around(&self, index: usize, before: usize, after: usize) -> Vec<&Line> {
        let mut lines = Vec::with_capacity(before + 1 + after);
        lines.extend(self.before(index).take(before));
        lines.reverse();
        lines.push(&self.0[index]);
        lines.extend(self.after(index).take(after));
        lines
    }

    /// The text of [`Self::around`], joined by `separator`.
    pub(crate) fn passage(&self, index: usize, before: usize, after: usize, separator: &str) -> String {
        self.around(index, before, after)
            .iter()
            .map(|line| line.text.as_str())
            .collect::<Vec<_>>()
            .join(separator)
    }
}

/// The same as `split_terminator('\n')`, which is several times slower.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

impl Deref for Transcript {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.0
    }
}

//! The lines that were kept, peeled and in order, with ways to look around each.

use std::ops::Deref;

use super::form::{self, Form};
use super::pages::Page;
use super::peel::{self, Wrapper};
use super::{Level, readers, rejoin};
use crate::text::decode;

/// How far to look for a line's neighbours among other jobs' output.
const HORIZON: usize = 300;

#[derive(Debug, Default)]
pub(crate) struct Line {
    /// Counted from 1 in the whole input.
    pub(crate) number: u64,
    /// Peeled and trimmed.
    pub(crate) text: String,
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
    fn new(number: u64, raw: &str) -> Self {
        let normal = peel::normalise(raw);
        let peeled = peel::peel(&normal);
        Self {
            number,
            text: peeled.text.trim().to_owned(),
            level: peeled.level,
            stream: peeled.stream,
            indent: peeled.text.len() - peeled.text.trim_start().len(),
            prefixed: normal.trim().len() != peeled.text.trim().len(),
            width: normal.chars().count(),
            padded: normal.ends_with(' '),
            wrapper: peeled.wrapper,
            ..Self::default()
        }
    }

    /// The number of the input line that holds this offset of `text`.
    pub(crate) fn number_at(&self, offset: usize) -> u64 {
        self.joins.iter().rfind(|(start, _)| *start <= offset).map_or(self.number, |(_, number)| *number)
    }

    pub(crate) fn shares_stream(&self, other: &Line) -> bool {
        self.stream == other.stream || self.stream == 0 || other.stream == 0
    }
}

pub(crate) struct Transcript(Vec<Line>);

impl Transcript {
    pub(super) fn new(pages: &[Page]) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        for page in pages {
            let text = decode(&page.text);
            for (number, raw) in (page.first_line..).zip(text.split_terminator('\n')) {
                let raw = raw.trim_end_matches('\r');
                let (overwritten, shown) = raw.rsplit_once('\r').unwrap_or(("", raw));
                let after_gap = lines.last().is_some_and(|last| last.number + 1 < number);
                // A redrawn line is progress, unless a message was caught in it.
                let caught = overwritten.split('\r').filter(|part| readers::may_report_trouble(part));
                lines.extend(caught.chain([shown]).map(|part| Line { after_gap, ..Line::new(number, part) }));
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
        let mut lines: Vec<&Line> = self.before(index).take(before).collect();
        lines.reverse();
        lines.push(&self.0[index]);
        lines.extend(self.after(index).take(after));
        lines
    }

    /// The text of [`Self::around`], a line each.
    pub(crate) fn passage(&self, index: usize, before: usize, after: usize) -> String {
        self.around(index, before, after).iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
    }
}

impl Deref for Transcript {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.0
    }
}

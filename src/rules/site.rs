//! The parts of a log that rules look at around one line.

use std::cell::{OnceCell, RefCell};

use super::lookup::ApiHistory;
use crate::log::{Line, Sketch, Transcript};

/// Lines of the log, as one text.
pub(super) struct Passage {
    pub(super) text: String,
    pub(super) sketch: Sketch,
}

impl Passage {
    pub(super) fn new<'l>(lines: impl IntoIterator<Item = &'l Line> + Clone) -> Self {
        let texts: Vec<&str> = lines.clone().into_iter().map(|line| line.text.as_str()).collect();
        Self { text: texts.join("\n"), sketch: Sketch::union(lines.into_iter().map(|line| line.sketch)) }
    }

    pub(super) fn around(transcript: &Transcript, line: usize, before: usize, after: usize) -> Self {
        Self::new(transcript.around(line, before, after).iter().copied())
    }
}

/// A line, with the passages that rules look at, each made when first needed.
#[derive(Default)]
pub(super) struct Site {
    pub(super) line: usize,
    /// What a `pattern` sees, and where in that the line starts.
    pub(super) onwards: OnceCell<Passage>,
    pub(super) start: usize,
    pub(super) near: OnceCell<Passage>,
    pub(super) is_reflowed: bool,
    pub(super) history: RefCell<ApiHistory>,
}

impl Site {
    pub(super) fn new(line: usize) -> Self {
        Self { line, ..Self::default() }
    }

    /// The line run together with its neighbours. Flutter, PowerShell, MATLAB and mail programs
    /// break a message between any two words, and leave no sign of it.
    pub(super) fn reflowed(line: usize, transcript: &Transcript) -> Self {
        let start = transcript.before(line).next().map_or(0, |previous| previous.text.len() + 1);
        let text = transcript.passage(line, 1, 2, " ");
        Self {
            onwards: Passage { sketch: Sketch::of(&text), text }.into(),
            start,
            is_reflowed: true,
            ..Self::new(line)
        }
    }
}

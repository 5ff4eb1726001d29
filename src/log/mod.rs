//! Bytes to events.
//!
//! The log streams through once, in [`pages`]. One literal search picks out the lines that could
//! matter, and the [`sieve`] keeps the pages around them, within a fixed budget. What is kept is
//! then [`peel`]ed, [`rejoin`]ed and sorted by [`form`] into a [`Transcript`], in which the
//! [`readers`] can look backwards and forwards from any line.

#[macro_use]
mod sketch;

mod context;
mod form;
mod literals;
mod normalise;
mod pages;
mod peel;
mod readers;
mod rejoin;
mod rows;
mod sieve;
mod tap;
mod transcript;
mod versions;

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};

pub(crate) use context::{Context, Platform, Tool};
pub(crate) use form::Form;
pub(crate) use literals::SHORTEST_LITERAL;
pub(crate) use readers::{Event, Kind, Level};
pub(crate) use rows::Rows;
pub(crate) use sketch::Sketch;
pub(crate) use tap::Tap;
pub(crate) use transcript::{Line, Transcript};
pub(crate) use versions::tool_versions;

use literals::Literals;

/// Further lines to look out for, beyond those that the readers know.
pub(crate) trait Watch: Sync {
    fn literals(&self) -> Vec<&str>;

    /// Whether this peeled line, which holds the literal with this index, is worth keeping.
    fn confirms(&self, literal: usize, line: &Line) -> bool;
}

/// A line that a reader understood, or that holds a watched literal.
pub(crate) struct Candidate {
    /// An index into the transcript.
    pub(crate) line: usize,
    pub(crate) event: Option<Event>,
    /// Indices into [`Watch::literals`].
    pub(crate) literals: Vec<usize>,
}

pub(crate) struct Log {
    pub(crate) transcript: Arc<Transcript>,
    pub(crate) candidates: Vec<Candidate>,
    /// Worked out when first asked for: a remedy needs it, and a signature seldom does.
    pub(crate) context: LazyLock<Context, Box<dyn FnOnce() -> Context + Send>>,
    pub(crate) coverage: Coverage,
}

/// How much of the input the transcript stands for.
#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) lines: u64,
    pub(crate) overlong_lines: u64,
    /// There were more distinct errors than the budget holds.
    pub(crate) overflowed: bool,
    pub(crate) ends_mid_line: bool,
    /// Why reading stopped before the end.
    pub(crate) error: Option<io::Error>,
}

/// Reads logs, one after another, with one literal search.
pub(crate) struct Reader<'w> {
    watch: &'w dyn Watch,
    literals: Literals<'w>,
}

impl<'w> Reader<'w> {
    pub(crate) fn new(watch: &'w dyn Watch) -> Self {
        Self { watch, literals: Literals::new(readers::LITERALS, &watch.literals()) }
    }

    pub(crate) fn read(&self, text: impl Read) -> Log {
        let (pages, coverage) = sieve::sift(text, &self.literals, self.watch);
        let transcript = Arc::new(Transcript::new(&pages));
        let candidates = (0..transcript.len()).filter_map(|line| self.candidate(&transcript, line)).collect();
        let shared = Arc::clone(&transcript);
        Log {
            context: LazyLock::new(Box::new(move || Context::of(&shared))),
            transcript,
            candidates,
            coverage,
        }
    }

    fn candidate(&self, transcript: &Transcript, line: usize) -> Option<Candidate> {
        if !matches!(transcript[line].form, Form::Message | Form::Prose) {
            return None;
        }
        let event = readers::read(transcript, line);
        let literals = self.literals.watched_in(&transcript[line].text);
        (event.is_some() || !literals.is_empty()).then_some(Candidate { line, event, literals })
    }
}

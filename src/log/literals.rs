//! The one literal search that decides which lines anything else looks at.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Longer literals are cut to this: the search stays small, and patterns confirm each hit anyway.
const LONGEST: usize = 18;

pub(super) struct Literals {
    /// The readers' literals, then the watched ones.
    all: Vec<Vec<u8>>,
    readers: usize,
    quick_to_build: AhoCorasick,
    quick_to_run: OnceLock<AhoCorasick>,
}

pub(super) struct Hit {
    pub(super) end: usize,
    /// The index among the watched literals; `None` for a reader's.
    pub(super) watched: Option<usize>,
}

impl Literals {
    pub(super) fn new(readers: &[&str], watched: &[&str]) -> Self {
        let cut = |literal: &&str| literal.bytes().take(LONGEST).collect();
        let all: Vec<Vec<u8>> = readers.iter().chain(watched).map(cut).collect();
        let quick_to_build = build(&all, AhoCorasickKind::NoncontiguousNFA);
        Self { all, readers: readers.len(), quick_to_build, quick_to_run: OnceLock::new() }
    }

    /// Switches to a search with the same results that repays its set-up on a long log.
    pub(super) fn prepare_for_more(&self) {
        self.quick_to_run.get_or_init(|| build(&self.all, AhoCorasickKind::DFA));
    }

    /// Every hit, in the order of their ends.
    pub(super) fn hits(&self, text: &[u8]) -> impl Iterator<Item = Hit> {
        let search = self.quick_to_run.get().unwrap_or(&self.quick_to_build);
        let hits = search.find_overlapping_iter(text);
        hits.map(|hit| Hit { end: hit.end(), watched: hit.pattern().as_usize().checked_sub(self.readers) })
    }

    pub(super) fn watched_in(&self, line: &str) -> Vec<usize> {
        let mut found: Vec<usize> = self.hits(line.as_bytes()).filter_map(|hit| hit.watched).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn build(literals: &[Vec<u8>], kind: AhoCorasickKind) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(kind)).ascii_case_insensitive(true).prefilter(false).dense_depth(1);
    builder.build(literals).expect("short literals fit in an automaton")
}

//! The one literal search that decides which lines anything else looks at.
//!
//! This is where a long log's time goes. An automaton waits for memory at every byte, so a page is
//! cut into overlapping lanes that advance together and wait at the same time.

use std::sync::OnceLock;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::{self, DFA};
use aho_corasick::nfa::noncontiguous::NFA;

/// Longer literals are cut to this: the search stays small, and patterns confirm each hit anyway.
const LONGEST: usize = 18;
const LANES: usize = 6;

pub(super) struct Literals {
    /// How many of the literals, at the front, are the readers'.
    readers: usize,
    quick_to_build: NFA,
    quick_to_run: OnceLock<Option<DFA>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hit {
    pub(super) end: usize,
    /// The index among the watched literals; `None` for a reader's.
    pub(super) watched: Option<usize>,
}

impl Literals {
    pub(super) fn new(readers: &[&str], watched: &[&str]) -> Self {
        let all =
            readers.iter().chain(watched).map(|literal| &literal.as_bytes()[..literal.len().min(LONGEST)]);
        let search = NFA::builder().ascii_case_insensitive(true).prefilter(false).dense_depth(1).build(all);
        let quick_to_build = search.expect("short literals fit in an automaton");
        Self { readers: readers.len(), quick_to_build, quick_to_run: OnceLock::new() }
    }

    /// Switches to a search with the same results that repays its set-up on a long log.
    pub(super) fn prepare_for_more(&self) {
        self.quick_to_run
            .get_or_init(|| dfa::Builder::new().build_from_noncontiguous(&self.quick_to_build).ok());
    }

    /// Every hit in a page, in the order of their ends.
    pub(super) fn hits(&self, page: &[u8]) -> Vec<Hit> {
        self.search::<LANES>(page)
    }

    pub(super) fn watched_in(&self, line: &str) -> Vec<usize> {
        let mut found: Vec<usize> =
            self.search::<1>(line.as_bytes()).iter().filter_map(|hit| hit.watched).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    fn search<const N: usize>(&self, text: &[u8]) -> Vec<Hit> {
        match self.quick_to_run.get() {
            Some(Some(dfa)) => self.run::<N>(dfa, text),
            _ => self.run::<N>(&self.quick_to_build, text),
        }
    }

    fn run<const N: usize>(&self, automaton: &impl Automaton, text: &[u8]) -> Vec<Hit> {
        // Neighbouring lanes overlap by a literal's length, so no hit falls between two.
        let length = text.len().min(text.len() / N + LONGEST + 1);
        let starts: [usize; N] = std::array::from_fn(|lane| lane * (text.len() - length) / (N - 1).max(1));
        let lanes = starts.map(|start| &text[start..start + length]);
        let mut states = [automaton.start_state(Anchored::No).expect("the search is unanchored"); N];
        let mut ends = Vec::new();
        for at in 0..length {
            for ((state, lane), start) in states.iter_mut().zip(lanes).zip(starts) {
                *state = automaton.next_state(Anchored::No, *state, lane[at]);
                if automaton.is_match(*state) {
                    ends.push((start + at + 1, *state));
                }
            }
        }

        let hits_at = |(end, state)| {
            let literals =
                (0..automaton.match_len(state)).map(move |index| automaton.match_pattern(state, index));
            literals.map(move |literal| Hit { end, watched: literal.as_usize().checked_sub(self.readers) })
        };
        let mut hits: Vec<Hit> = ends.into_iter().flat_map(hits_at).collect();
        hits.sort_unstable();
        hits.dedup();
        hits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_find_a_literal_wherever_it_lies_among_the_lanes() {
        let literal = "Eighteen bytes ...";
        let literals = Literals::new(&["error"], &[literal]);
        for _ in ["before", "after"] {
            for length in [0, 7, 200, 1001] {
                for start in 0..=length {
                    let page = format!(
                        "{}{}{}",
                        "x".repeat(start),
                        literal.to_uppercase(),
                        "x".repeat(length - start)
                    );
                    assert_eq!(
                        literals.hits(page.as_bytes()),
                        [Hit { end: start + LONGEST, watched: Some(0) }]
                    );
                }
            }
            literals.prepare_for_more();
        }
    }
}

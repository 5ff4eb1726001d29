//! Picks the rows of a table that could match a line, by one search for all their literals.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub(crate) struct Rows {
    search: AhoCorasick,
    /// The row of each literal.
    rows: Vec<usize>,
}

impl Rows {
    pub(crate) fn new<'a>(table: impl Iterator<Item = &'a [&'a str]>) -> Self {
        let numbered =
            table.enumerate().flat_map(|(row, literals)| literals.iter().map(move |one| (row, *one)));
        let (rows, literals): (Vec<usize>, Vec<&str>) = numbered.unzip();
        let search = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(literals);
        Self { search: search.expect("short literals fit in an automaton"), rows }
    }

    /// In the table's order.
    pub(crate) fn matching(&self, line: &str) -> Vec<usize> {
        let mut rows: Vec<usize> =
            self.search.find_overlapping_iter(line).map(|hit| self.rows[hit.pattern()]).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

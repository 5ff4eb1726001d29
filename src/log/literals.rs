//! The one literal search that decides which lines anything else looks at.
//!
//! For thousands of literals, an Aho-Corasick automaton takes longer to build than a short log takes
//! to explain, and outgrows the processor's cache on a long one. So this search hashes a few bytes at
//! a time into a small bit set, and compares whole literals only where a bit is set.
//!
//! A literal is filed under `STRIDE` consecutive windows of `WIDTH` bytes. Wherever it lies, one of
//! them starts at a multiple of `STRIDE`, so only those places need a look.

/// Shorter literals would stop the search at nearly every line.
pub(crate) const SHORTEST_LITERAL: usize = 3;
/// Bytes that are padded without an allocation.
const SMALL_TEXT: usize = 256;
const HASH_BITS: u32 = 19;
/// Bits of a window's hash that choose its chain.
const CHAIN_BITS: u32 = 14;

pub(super) struct Literals<'a> {
    /// The readers' literals, then the watched ones.
    all: Vec<&'a [u8]>,
    readers: usize,
    short: Filter<4, 2>,
    long: Filter<8, 4>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hit {
    pub(super) end: usize,
    /// The index among the watched literals; `None` for a reader's.
    pub(super) watched: Option<usize>,
}

impl<'a> Literals<'a> {
    pub(super) fn new(readers: &[&'a str], watched: &[&'a str]) -> Self {
        let all: Vec<&[u8]> = readers.iter().chain(watched).map(|literal| literal.as_bytes()).collect();
        let (mut short, mut long) = (Filter::new(), Filter::new());
        for (index, literal) in all.iter().enumerate() {
            if long.has_room_for(literal) {
                long.insert(index, literal)
            } else {
                short.insert(index, literal)
            }
        }
        Self { all, readers: readers.len(), short, long }
    }

    /// Every hit, in any ASCII letter case, in the order of their ends.
    pub(super) fn hits(&self, text: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.search(text, 0, |index, end| hits.push(Hit { end, watched: index.checked_sub(self.readers) }));
        hits.sort_unstable();
        hits
    }

    pub(super) fn watched_in(&self, line: &str) -> Vec<usize> {
        let mut found = Vec::new();
        self.search(line.as_bytes(), self.readers, |index, _| found.push(index - self.readers));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Reports the index and the end of each hit among the literals from `first` on.
    fn search(&self, text: &[u8], first: usize, mut report: impl FnMut(usize, usize)) {
        let mut compare = |index: usize, start: usize| {
            let literal = self.all[index];
            let end = start + literal.len();
            if index >= first && text.get(start..end).is_some_and(|part| part.eq_ignore_ascii_case(literal)) {
                report(index, end);
            }
        };
        // A window may overhang the text by a byte at each end, and is read as a whole word.
        let (mut small, large);
        let padded = if text.len() + 8 <= SMALL_TEXT {
            small = [0; SMALL_TEXT];
            small[1..=text.len()].copy_from_slice(text);
            &small[..text.len() + 8]
        } else {
            large = [&[0], text, &[0; 7]].concat();
            &large
        };
        self.short.scan(padded, &mut compare);
        self.long.scan(padded, &mut compare);
    }
}

struct Filter<const WIDTH: usize, const STRIDE: usize> {
    bits: Box<[u64; 1 << (HASH_BITS - 6)]>,
    /// The latest of the entries in each chain, counted from 1.
    chains: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    window: u64,
    literal: u32,
    /// Where the window starts in the literal, counted from 1 as in the padded text.
    place: u32,
    earlier: u32,
}

impl<const WIDTH: usize, const STRIDE: usize> Filter<WIDTH, STRIDE> {
    const SPAN: usize = WIDTH + STRIDE - 1;

    fn new() -> Self {
        Self { bits: Box::new([0; _]), chains: vec![0; 1 << CHAIN_BITS], entries: Vec::new() }
    }

    fn has_room_for(&self, literal: &[u8]) -> bool {
        literal.len() >= Self::SPAN
    }

    fn insert(&mut self, index: usize, literal: &[u8]) {
        if self.has_room_for(literal) {
            // Logs are full of the words in our literals, but seldom have two of them in a row.
            let rarity = |first: &usize| {
                let shared = &literal[first + STRIDE - 1..first + WIDTH];
                let breaks = shared.iter().filter(|byte| !byte.is_ascii_lowercase()).count();
                (shared[1..shared.len() - 1].contains(&b' '), breaks)
            };
            let first = (0..=literal.len() - Self::SPAN).max_by_key(rarity).unwrap_or(0);
            return (first..first + STRIDE)
                .for_each(|start| self.file(&literal[start..start + WIDTH], index, start + 1));
        }
        // A window overhangs so short a literal, and is filed with each byte that could stand there.
        let any_byte = || (0..=u8::MAX).filter(|byte| byte & 0x20 != 0);
        any_byte().for_each(|byte| self.file(&[&[byte], &literal[..WIDTH - 1]].concat(), index, 0));
        match literal.get(..WIDTH) {
            Some(window) => self.file(window, index, 1),
            None => any_byte().for_each(|byte| self.file(&[literal, &[byte]].concat(), index, 1)),
        }
    }

    fn file(&mut self, bytes: &[u8], literal: usize, place: usize) {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(bytes);
        let (window, bit) = Self::hash(word);
        self.bits[bit / 64] |= 1 << (bit % 64);
        let chain = &mut self.chains[bit >> (HASH_BITS - CHAIN_BITS)];
        self.entries.push(Entry { window, literal: literal as u32, place: place as u32, earlier: *chain });
        *chain = self.entries.len() as u32;
    }

    /// Calls `compare` with each literal that may be there, and where in the text it would start.
    fn scan(&self, padded: &[u8], compare: &mut impl FnMut(usize, usize)) {
        let bits = &*self.bits;
        let mut look = |word: &[u8], at: usize| {
            let (window, bit) = Self::hash(word.try_into().unwrap_or_default());
            if bits[bit / 64] & (1 << (bit % 64)) != 0 {
                self.follow_chain(window, bit, at, compare);
            }
        };
        // Blocks of a fixed size unroll, with one bounds check each.
        let mut at = 0;
        while let Some(block) = padded.get(at..at + 24) {
            (0..16 / STRIDE).for_each(|step| look(&block[step * STRIDE..][..8], at + step * STRIDE));
            at += 16;
        }
        while let Some(word) = padded.get(at..at + 8) {
            look(word, at);
            at += STRIDE;
        }
    }

    #[cold]
    fn follow_chain(&self, window: u64, bit: usize, at: usize, compare: &mut impl FnMut(usize, usize)) {
        let mut next = self.chains[bit >> (HASH_BITS - CHAIN_BITS)] as usize;
        while let Some(entry) = next.checked_sub(1).map(|index| &self.entries[index]) {
            if let Some(start) = at.checked_sub(entry.place as usize).filter(|_| entry.window == window) {
                compare(entry.literal as usize, start);
            }
            next = entry.earlier as usize;
        }
    }

    /// The first `WIDTH` bytes with their letter case folded, and their bit.
    fn hash(word: [u8; 8]) -> (u64, usize) {
        let window = (u64::from_le_bytes(word) | 0x2020_2020_2020_2020) & (u64::MAX >> (64 - 8 * WIDTH));
        (window, (window.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_exactly_what_aho_corasick_finds() {
        let text = "ld: cannot find -lz: No such file; FAILED at 错误 [x] {x} aaaaaaaaaaaaaaaa cannot Find"
            .as_bytes();
        let source = String::from_utf8_lossy(text).to_uppercase();
        let literals: Vec<&str> = (SHORTEST_LITERAL..20)
            .flat_map(|length| (0..source.len()).map(move |start| start..start + length))
            .filter_map(|range| source.get(range))
            .collect();
        let ours = Literals::new(&[], &literals);
        let peer =
            aho_corasick::AhoCorasick::builder().ascii_case_insensitive(true).build(&literals).unwrap();
        for cut in 0..text.len() {
            for part in [&text[..cut], &text[cut..]] {
                let hit = |hit: aho_corasick::Match| Hit {
                    end: hit.end(),
                    watched: Some(hit.pattern().as_usize()),
                };
                let mut wanted: Vec<Hit> = peer.find_overlapping_iter(part).map(hit).collect();
                wanted.sort_unstable();
                wanted.dedup();
                assert_eq!(ours.hits(part), wanted);
            }
        }
    }
}

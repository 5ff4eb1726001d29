//! A few bits that rule out, at once, most of the words that a text does not hold.
//!
//! Readers and rules ask each line for dozens of words, and nearly every answer is no. A [`Sketch`]
//! has a bit for each pair of neighbouring bytes, with letter case folded. A text holds a word only
//! if its sketch has all of the word's bits, so a sketch saves searches and never changes an answer.

use std::ops::Range;

/// Whether a `Line` holds any of these literals, exactly.
macro_rules! has {
    ($line:expr, $($word:literal),+ $(,)?) => {
        ($($line.sketch.covers(&const { $crate::log::Sketch::of($word) }) && $line.text.contains($word))||+)
    };
}

const BITS: usize = 512;
const LANES: usize = BITS / 64;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sketch([u64; LANES]);

impl Sketch {
    pub(crate) const fn of(text: &str) -> Self {
        // A byte for each bit can be stored without being read first.
        let mut marks = [0; BITS];
        let mut rest = text.as_bytes();
        while let [first, second, ..] = *rest {
            let pair = u16::from_le_bytes([first, second]) | 0x2020;
            marks[(pair as u32).wrapping_mul(0x9e37_79b1) as usize >> (32 - BITS.ilog2())] = 1;
            rest = rest.split_at(1).1;
        }
        let (words, _) = marks.as_chunks();
        let (mut bits, mut index) = ([0; _], 0);
        while index < words.len() {
            bits[index % LANES] |= u64::from_le_bytes(words[index]) << (index / LANES);
            index += 1;
        }
        Self(bits)
    }

    pub(super) const fn of_each<const N: usize>(words: [&str; N]) -> [Self; N] {
        let mut sketches = [Self([0; _]); N];
        let mut index = 0;
        while index < N {
            sketches[index] = Self::of(words[index]);
            index += 1;
        }
        sketches
    }

    /// Stands for lines without the breaks between them.
    pub(crate) fn union(sketches: impl IntoIterator<Item = Self>) -> Self {
        let add = |all: Self, one: Self| Self(std::array::from_fn(|at| all.0[at] | one.0[at]));
        sketches.into_iter().fold(Self::default(), add)
    }

    /// Whether this text may hold the word that `word` stands for, in some letter case.
    #[inline(always)]
    pub(crate) fn covers(&self, word: &Self) -> bool {
        let has =
            |lanes: Range<usize>| lanes.fold(0, |missing, at| missing | (word.0[at] & !self.0[at])) == 0;
        has(0..LANES / 2) && has(LANES / 2..LANES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "ld: cannot find -lz: No such file; FAILED at 错误 [x] {x}";

    #[test]
    fn no_part_of_a_text_is_ruled_out() {
        let sketch = Sketch::of(TEXT);
        for range in (0..TEXT.len()).flat_map(|start| (start..=TEXT.len()).map(move |end| start..end)) {
            let Some(part) = TEXT.get(range) else { continue };
            assert!(sketch.covers(&Sketch::of(&part.to_ascii_uppercase())), "{part}");
        }
    }

    #[test]
    fn other_words_are() {
        for word in ["undefined", "error", "warning", "dlopen"] {
            assert!(!Sketch::of(TEXT).covers(&Sketch::of(word)), "{word}");
        }
    }
}

//! The limits at which an input is refused, which `docs/limits.md` states, and the meter that holds
//! one input to its unpacked size.
//!
//! Size alone cannot tell a bomb from a log of several gigabytes, and reading up to a size above all
//! real ones would take minutes. So past a free amount, an input may grow only in proportion to the
//! part of it that has been read.

use std::fmt;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// What any input may unpack to.
const FREE_BYTES: u64 = 1_200_000_000;
/// A shorter line counts as this long, since it takes as long to read.
const SHORTEST_LINE: u64 = 60;
/// Real logs shrink 10 to 50 times under deflate, and a run of one byte 150 to 1,000 times.
pub(super) const DEFLATE_RATIO: u64 = 100;
/// For xz, zstd and bzip2, under which such a run shrinks 6,000 times or more.
pub(super) const STRONG_RATIO: u64 = 1000;
/// Of compressions inside one another, and of archives.
pub(super) const DEEPEST: usize = 4;
pub(super) const MOST_MEMBERS: u64 = 1_000_000;
/// For the names and link targets of one input's members together.
const NAME_BYTES: u64 = 128 << 20;
/// What a decompressor may remember, which is what zstd's own allows. `xz -9` needs half.
pub(super) const WINDOW_BYTES: u64 = 128 << 20;
/// For a file that is parsed in memory, such as a rule file.
pub(super) const WHOLE_TEXT_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    UnpackedSize { ratio: u64 },
    Compressions,
    Archives,
    Members,
    Names,
    Window,
    WholeText,
}

impl Limit {
    /// The limit that an error stands for, if it is not one of damage or of the system.
    pub(crate) fn of(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "it is past the limit on ")?;
        match self {
            Self::UnpackedSize { ratio } => write!(
                out,
                "unpacked size (over {} MB or {} million lines, and over {ratio} times its packed size); if you \
                 trust it, unpack it first",
                FREE_BYTES / 1_000_000,
                FREE_BYTES / SHORTEST_LINE / 1_000_000
            ),
            Self::Compressions => write!(out, "nesting ({DEEPEST} compressions inside one another)"),
            Self::Archives => write!(out, "archive nesting ({DEEPEST} archives inside one another)"),
            Self::Members => write!(out, "archive entries ({MOST_MEMBERS})"),
            Self::Names => write!(out, "the names of archive entries ({} MiB in all)", NAME_BYTES >> 20),
            Self::WholeText => write!(out, "the size of such a file ({} MiB)", WHOLE_TEXT_BYTES >> 20),
            Self::Window => write!(
                out,
                "a decompressor's window ({} MiB); if you trust it, unpack it first",
                WINDOW_BYTES >> 20
            ),
        }
    }
}

impl std::error::Error for Limit {}

impl From<Limit> for io::Error {
    fn from(limit: Limit) -> Self {
        Self::other(limit)
    }
}

/// What one input has come to, with everything that is nested in it.
#[derive(Default)]
pub(super) struct Meter {
    packed: AtomicU64,
    unpacked: AtomicU64,
    /// That of the strongest compression met.
    ratio: AtomicU64,
    members: AtomicU64,
    names: AtomicU64,
    /// The first that was passed, which ends the reading of the whole input.
    passed: OnceLock<Limit>,
}

impl Meter {
    /// `source`, which is the input itself, with its bytes counted.
    pub(super) fn packed<R: Read>(self: &Arc<Self>, source: R) -> impl Read + use<R> {
        let meter = self.clone();
        Counted(source, move |bytes: &[u8]| {
            meter.count_packed(bytes.len());
            Ok(())
        })
    }

    pub(super) fn count_packed(&self, length: usize) {
        self.packed.fetch_add(length as u64, Relaxed);
    }

    /// `decompressor`, which fails once the input has grown too much.
    pub(super) fn unpacked<R: Read>(self: &Arc<Self>, decompressor: R, ratio: u64) -> impl Read + use<R> {
        self.ratio.fetch_max(ratio, Relaxed);
        let meter = self.clone();
        Counted(decompressor, move |bytes: &[u8]| {
            let count = |end| memchr::memchr_iter(end, bytes).count() as u64;
            let lines = count(b'\n').max(count(b'\r'));
            meter.unpacked.fetch_add((lines * SHORTEST_LINE).max(bytes.len() as u64), Relaxed);
            meter.check()
        })
    }

    /// Counts a member whose name and link target have so many bytes.
    pub(super) fn count_member(&self, name_bytes: usize) -> io::Result<()> {
        self.members.fetch_add(1, Relaxed);
        self.names.fetch_add(name_bytes as u64, Relaxed);
        self.check()
    }

    pub(super) fn refuse(&self, limit: Limit) -> io::Error {
        (*self.passed.get_or_init(|| limit)).into()
    }

    pub(super) fn check(&self) -> io::Result<()> {
        let ratio = self.ratio.load(Relaxed);
        let allowed = FREE_BYTES.max(self.packed.load(Relaxed).saturating_mul(ratio));
        let limit = match self.passed.get() {
            Some(limit) => *limit,
            None if self.unpacked.load(Relaxed) > allowed => Limit::UnpackedSize { ratio },
            None if self.members.load(Relaxed) > MOST_MEMBERS => Limit::Members,
            None if self.names.load(Relaxed) > NAME_BYTES => Limit::Names,
            None => return Ok(()),
        };
        Err(self.refuse(limit))
    }
}

/// A reader, and a function that sees what each read gave and may fail it.
pub(super) struct Counted<R, F>(pub(super) R, pub(super) F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        (self.1)(&buffer[..length]).map(|()| length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limit that `bytes` pass, after `packed` bytes have already grown to `unpacked`.
    fn passed(packed: u64, unpacked: u64, bytes: &[u8]) -> Option<Limit> {
        let meter = Arc::new(Meter { packed: packed.into(), unpacked: unpacked.into(), ..Meter::default() });
        Limit::of(&io::copy(&mut meter.unpacked(bytes, DEFLATE_RATIO), &mut io::sink()).err()?)
    }

    #[test]
    fn past_the_free_amount_an_input_grows_only_in_proportion() {
        let refusal = Some(Limit::UnpackedSize { ratio: DEFLATE_RATIO });
        assert_eq!(passed(1, FREE_BYTES - 100, &[0; 100]), None);
        assert_eq!(passed(1, FREE_BYTES - 100, &[0; 101]), refusal);
        assert_eq!(passed(1, FREE_BYTES - 100, b"\n\n"), refusal);
        assert_eq!(passed(1 << 30, 99 << 30, &[0; 101]), None);
        assert_eq!(passed(1 << 30, 100 << 30, &[0]), refusal);
    }
}

//! Unwraps a reader by its content: compression first, then an archive's members or the text's encoding.

pub(crate) mod archive;
mod compression;
mod limit;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use limit::Limit;

use limit::{Meter, WHOLE_TEXT_BYTES};

/// What reports call standard input.
pub(crate) const PIPED: &str = "<stdin>";

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What reports call the input at `path`.
pub(crate) fn name(path: &Path) -> Cow<'_, str> {
    if is_stdin(path) { PIPED.into() } else { path.to_string_lossy() }
}

/// Where a file that is no log shows what it is.
const NOT_LOGS: &[(usize, &[u8], &str)] = &[
    (0, b"\x7fELF", "an ELF binary"),
    (0, b"\xcf\xfa\xed\xfe", "a Mach-O binary"),
    (0, b"\xca\xfe\xba\xbe", "a Mach-O binary or Java class"),
    (0, b"MZ\x90\0", "a Windows binary"),
    (0, b"!<arch>\n", "an `ar` archive"),
    (0, b"\x89PNG", "a picture"),
    (0, b"\xff\xd8\xff", "a picture"),
    (0, b"%PDF-", "a PDF document"),
    (0, b"PK\x03\x04", "a zip archive"),
    (257, b"ustar", "a tar archive"),
];

/// The text of a log as a stream of bytes, UTF-8 where a byte-order mark named its encoding.
pub(crate) fn text<'a>(source: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let meter = Arc::new(Meter::default());
    let (head, mut whole) = compression::unpack(meter.packed(source), &meter)?;
    let shows = |at: usize, magic: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    if let Some((.., what)) = NOT_LOGS.iter().find(|(at, magic, _)| shows(*at, magic)) {
        return Err(io::Error::other(format!("it is {what}, not a log")));
    }
    // A log may start with a dump of binary data, so a place further on has to be noise too.
    let mut start = Vec::new();
    if !shows(0, b"\xff\xfe") && !shows(0, b"\xfe\xff") && is_noise(&head) {
        whole.by_ref().take(1 << 20).read_to_end(&mut start)?;
        if is_noise(&start[start.len() - head.len()..]) {
            return Err(io::Error::other("it is binary data, not a log"));
        }
    }
    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(start).chain(whole)))
}

/// Text in any 8-bit encoding uses few of the control characters, and a few hundred random bytes over half.
fn is_noise(bytes: &[u8]) -> bool {
    let seen = bytes.iter().filter(|byte| **byte < 32).fold(0_u32, |seen, byte| seen | 1 << byte);
    seen.count_ones() >= 13 && bytes.iter().filter(|byte| !byte.is_ascii()).count() > bytes.len() / 8
}

/// All of a short file that people write, such as one of rules.
pub(crate) fn whole_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    text(File::open(path)?)?.take(WHOLE_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > WHOLE_TEXT_BYTES {
        return Err(Limit::WholeText.into());
    }
    io::read_to_string(&bytes[..])
}

/// Whether a stream that starts so can be shown on a terminal as it is.
pub(crate) fn is_plain(head: &[u8]) -> bool {
    !matches!(head, [0x1f | 0xfd | 0xfe | 0xff, ..] | [b'B', b'Z', b'h', ..] | [0x28, 0xb5, ..])
        && !head.contains(&0)
}

//! Unwraps a reader by its content: compression first, then an archive's members or the text's encoding.

pub(crate) mod archive;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// How many compressions may lie inside one another.
const NESTING: usize = 4;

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
    (0, b"PK\x03\x04", "a zip archive (unpack it first)"),
    (257, b"ustar", "a tar archive (unpack it first)"),
];

/// The text of a log as a stream of bytes, UTF-8 where a byte-order mark named its encoding.
pub(crate) fn text<'a>(source: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let (head, whole) = unpack(source)?;
    let shows = |at: usize, magic: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
    if let Some((.., what)) = NOT_LOGS.iter().find(|(at, magic, _)| shows(*at, magic)) {
        return Err(io::Error::other(format!("it is {what}, not a log")));
    }
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole))
}

/// The first bytes of what lies under any compression, and a reader of all of it.
fn unpack<'a>(source: impl Read + 'a) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut reader: Box<dyn Read + 'a> = Box::new(source);
    for _ in 0..=NESTING {
        let mut head = Vec::new();
        reader.by_ref().take(262).read_to_end(&mut head)?;
        let whole = Cursor::new(head.clone()).chain(reader);
        reader = match head[..] {
            [0x1f, 0x8b, ..] => Box::new(Packed("gzip", flate2::read::MultiGzDecoder::new(whole))),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                Box::new(Packed("xz", lzma_rust2::XzReader::new(BufReader::new(whole), true)))
            }
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
                Box::new(Packed("bzip2", bzip2::read::MultiBzDecoder::new(whole)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(Packed(
                "zstd",
                ZstdFrames { source: BufReader::new(whole), frame: FrameDecoder::new() },
            )),
            _ => return Ok((head, whole)),
        };
    }
    Err(io::Error::other(format!("it is compressed more than {NESTING} times over")))
}

/// A decompressor and its format's name. Its own errors speak of blocks and frames; these speak of the file.
struct Packed<R>(&'static str, R);

impl<R: Read> Read for Packed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(format!("its {} data is cut off or damaged", self.0)),
        })
    }
}

/// Reads every frame of a zstd stream; `ruzstd`'s own reader stops after the first.
struct ZstdFrames<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, one_block).map_err(io::Error::other)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.source) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length,
                        ..
                    })) => {
                        io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                    }
                    other => other.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(buffer)
    }
}

/// Whether a stream that starts so can be shown on a terminal as it is.
pub(crate) fn is_plain(head: &[u8]) -> bool {
    !matches!(head, [0x1f | 0xfd | 0xfe | 0xff, ..] | [b'B', b'Z', b'h', ..] | [0x28, 0xb5, ..])
        && !head.contains(&0)
}

//! Takes off gzip, xz, bzip2 and zstd, which are known by their content.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::limit::{DEEPEST, DEFLATE_RATIO, Limit, Meter, STRONG_RATIO, WINDOW_BYTES};

/// As far as a tarball's mark.
const HEAD: u64 = 262;

/// The first bytes of what lies under any compression, and a reader of all of it.
pub(super) fn unpack<'a>(
    source: impl Read + 'a,
    meter: &Arc<Meter>,
) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut reader: Box<dyn Read + 'a> = Box::new(source);
    for _ in 0..=DEEPEST {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD).read_to_end(&mut head)?;
        let whole = Cursor::new(head.clone()).chain(reader);
        let (format, ratio, decoder): (_, _, Box<dyn Read>) = match head[..] {
            [0x1f, 0x8b, ..] => ("gzip", DEFLATE_RATIO, Box::new(flate2::read::MultiGzDecoder::new(whole))),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                // The decoder's tables come on top of its window.
                let kibibytes = (WINDOW_BYTES >> 10) as u32 + 1024;
                let decoder = lzma_rust2::XzReader::new_mem_limit(BufReader::new(whole), true, kibibytes);
                ("xz", STRONG_RATIO, Box::new(decoder))
            }
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
                ("bzip2", STRONG_RATIO, Box::new(bzip2::read::MultiBzDecoder::new(whole)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let mut frame = FrameDecoder::new();
                frame.set_max_window_size(WINDOW_BYTES);
                ("zstd", STRONG_RATIO, Box::new(ZstdFrames { source: BufReader::new(whole), frame }))
            }
            _ => return Ok((head, Box::new(whole))),
        };
        reader = Box::new(meter.unpacked(Packed { format, decoder, meter: meter.clone() }, ratio));
    }
    Err(Limit::Compressions.into())
}

/// A decompressor whose errors speak of the file, where its own speak of blocks and frames.
struct Packed<R> {
    format: &'static str,
    decoder: R,
    meter: Arc<Meter>,
}

impl<R: Read> Read for Packed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).or_else(|error| {
            // A decoder may have reworded the refusal of a layer around it.
            self.meter.check()?;
            Err(match error.kind() {
                _ if error.raw_os_error().is_some() || Limit::of(&error).is_some() => error,
                io::ErrorKind::OutOfMemory => Limit::Window.into(),
                _ => io::Error::other(format!("its {} data is cut off or damaged", self.format)),
            })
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
                    Err(FrameDecoderError::WindowSizeTooBig { .. }) => return Err(Limit::Window.into()),
                    other => other.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(buffer)
    }
}

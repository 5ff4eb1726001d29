//! A temporary file for each output stream, which is read as it grows. Windows cannot wait on a
//! pipe with a time limit, and a daemon that keeps a file open blocks nothing.

use std::fs::File;
use std::io::{self, Read};
use std::process::{Child, Command};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::{Echo, Log};
use crate::process::interrupt;

pub(super) struct Wiring {
    channels: [(NamedTempFile, Echo); 2],
}

impl Wiring {
    pub(super) fn start(mut command: Command, is_shown: bool) -> io::Result<(Child, Self)> {
        let open =
            |echo| io::Result::Ok((NamedTempFile::new()?, if is_shown { echo } else { Echo::Nowhere }));
        let channels = [open(Echo::Stdout)?, open(Echo::Stderr)?];
        let end = |index: usize| File::options().append(true).open(channels[index].0.path());
        // The console sends Ctrl-C to the command too.
        interrupt::defer_interruption();
        Ok((command.stdout(end(0)?).stderr(end(1)?).spawn()?, Self { channels }))
    }

    pub(super) fn is_open(&self) -> bool {
        true
    }

    /// Copies the output that has come, or else waits for `wait`. Returns its length.
    pub(super) fn copy(&mut self, wait: Duration, buffer: &mut [u8], log: &mut Log) -> usize {
        let mut copied = 0;
        for (index, (source, echo)) in self.channels.iter_mut().enumerate() {
            let length = source.read(buffer).unwrap_or(0);
            log.add(index, &buffer[..length]);
            copied += length;
            // The log is worth having without a reader.
            let _ = echo.write(&buffer[..length]);
        }
        if copied == 0 {
            std::thread::sleep(wait);
        }
        copied
    }

    pub(super) fn pass_signals(&mut self, _: &Child) {}

    /// Whether we were told to stop.
    pub(super) fn finish(self) -> bool {
        interrupt::is_interrupted()
    }
}

//! Runs a build in full view, and keeps a copy of its output.
//!
//! Only the build's output passes through us. It keeps our standard input, process group and
//! controlling terminal, so prompts, Ctrl-C, Ctrl-Z and background jobs work as they do without us.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod terminal;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod wiring;

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use super::{Ending, interrupt};
use wiring::Wiring;

/// How often the caller may look at the running build.
const TICK: Duration = Duration::from_millis(50);
/// How long output is awaited after the command has ended, for a `tee` that it started.
const GRACE: Duration = Duration::from_millis(100);
/// No pipe or terminal holds more, so anything beyond was written after the command ended.
const MOST_BUFFERED: usize = 1 << 20;
const CHUNK: usize = 64 << 10;

pub(crate) struct Watched {
    child: Child,
    wiring: Wiring,
}

pub(crate) struct Finished {
    pub(crate) ending: Ending,
    /// We were told to stop, and the command was told too.
    pub(crate) was_interrupted: bool,
    /// Why the log is incomplete.
    pub(crate) log_error: Option<io::Error>,
}

/// Which of our own streams a channel is copied to.
#[derive(Clone, Copy)]
enum Echo {
    Stdout,
    Stderr,
    Nowhere,
}

impl Echo {
    fn write(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(bytes),
            Self::Nowhere => Ok(()),
        }
    }
}

/// Writes whole lines, so that one stream does not cut into a line of the other.
struct Log {
    file: File,
    unfinished: [Vec<u8>; 2],
    error: Option<io::Error>,
}

impl Log {
    fn add(&mut self, channel: usize, bytes: &[u8]) {
        let held = &mut self.unfinished[channel];
        held.extend_from_slice(bytes);
        let whole = memchr::memrchr(b'\n', held).map_or(0, |end| end + 1);
        let ready = if held.len() > CHUNK { held.len() } else { whole };
        self.write(channel, ready);
    }

    /// A full disk ends the log, never the build.
    fn write(&mut self, channel: usize, length: usize) {
        if self.error.is_none() {
            self.error = self.file.write_all(&self.unfinished[channel][..length]).err();
        }
        self.unfinished[channel].drain(..length);
    }

    fn close(mut self) -> Option<io::Error> {
        if self.unfinished.iter().all(|rest| !rest.is_empty()) {
            self.unfinished[0].push(b'\n');
        }
        (0..2).for_each(|channel| self.write(channel, self.unfinished[channel].len()));
        self.error
    }
}

impl Watched {
    pub(crate) fn start(command: Command, is_shown: bool) -> io::Result<Self> {
        let (child, wiring) = Wiring::start(command, is_shown)?;
        Ok(Self { child, wiring })
    }

    /// Copies the output until the command ends, and calls `look` with its process id now and then.
    pub(crate) fn follow(mut self, file: File, mut look: impl FnMut(u32)) -> io::Result<Finished> {
        let mut log = Log { file, unfinished: Default::default(), error: None };
        let mut buffer = vec![0; CHUNK];
        let mut next_look = Instant::now() + TICK / 5;
        let status = loop {
            // With its output closed the command is about to end, most likely.
            let wait = if self.wiring.is_open() { TICK } else { TICK / 10 };
            self.wiring.copy(wait, &mut buffer, &mut log);
            if let Some(status) = self.child.try_wait()? {
                break status;
            }
            self.wiring.pass_signals(&self.child);
            if Instant::now() >= next_look {
                look(self.child.id());
                next_look = Instant::now() + TICK;
            }
        };

        let (deadline, mut late) = (Instant::now() + GRACE, 0);
        while self.wiring.is_open() && late <= MOST_BUFFERED {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.wiring.copy(left, &mut buffer, &mut log) {
                0 if left.is_zero() => break,
                copied => late += copied,
            }
        }
        let was_interrupted = self.wiring.finish();
        interrupt::defer_interruption();
        Ok(Finished { ending: status.into(), was_interrupted, log_error: log.close() })
    }
}

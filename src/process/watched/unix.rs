//! A pipe or a pseudo-terminal for each output stream, as our own stream is a terminal or not.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::signals::Signals;
use super::terminal::Terminal;
use super::{Echo, Log};

struct Channel {
    source: File,
    echo: Echo,
    terminal: Option<Terminal>,
}

pub(super) struct Wiring {
    channels: [Option<Channel>; 2],
    signals: Signals,
}

impl Channel {
    /// The channel that stands in for our stream `own`, and the end that the command gets.
    fn open(own: BorrowedFd, echo: Echo) -> io::Result<(Self, OwnedFd)> {
        if own.is_terminal() && !matches!(echo, Echo::Nowhere) {
            let (terminal, source, end) = Terminal::like(own)?;
            return Ok((Self { source, echo, terminal: Some(terminal) }, end));
        }
        let (source, end) = io::pipe()?;
        Ok((Self { source: OwnedFd::from(source).into(), echo, terminal: None }, end.into()))
    }
}

/// After `2>&1`, or on one terminal, one channel keeps the two streams in order.
fn is_one_place(one: BorrowedFd, other: BorrowedFd) -> bool {
    let place = |stream| rustix::fs::fstat(stream).map(|file| (file.st_dev, file.st_ino)).ok();
    place(one) == place(other)
}

impl Wiring {
    pub(super) fn start(mut command: Command, is_shown: bool) -> io::Result<(Child, Self)> {
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let (first, end) =
            Channel::open(stdout.as_fd(), if is_shown { Echo::Stdout } else { Echo::Nowhere })?;
        let (second, other_end) = if is_shown && !is_one_place(stdout.as_fd(), stderr.as_fd()) {
            Channel::open(stderr.as_fd(), Echo::Stderr).map(|(channel, end)| (Some(channel), end))?
        } else {
            (None, end.try_clone()?)
        };
        let child = command.stdout(end).stderr(other_end).spawn()?;
        // Only now, so that the command inherits what `nohup` made us ignore.
        Ok((child, Self { channels: [Some(first), second], signals: Signals::catch()? }))
    }

    pub(super) fn is_open(&self) -> bool {
        self.channels.iter().any(Option::is_some)
    }

    /// Waits at most `wait` for output, and copies what has come. Returns its length.
    pub(super) fn copy(&mut self, wait: Duration, buffer: &mut [u8], log: &mut Log) -> usize {
        let mut sources: Vec<PollFd> = self
            .channels
            .iter()
            .flatten()
            .map(|channel| PollFd::new(&channel.source, PollFlags::IN))
            .collect();
        // A signal ends the wait early, with nothing ready.
        let _ = poll(&mut sources, wait.try_into().ok().as_ref());
        let ready: Vec<bool> = sources.iter().map(|source| !source.revents().is_empty()).collect();

        let mut copied = 0;
        let open = self.channels.iter_mut().enumerate().filter(|(_, slot)| slot.is_some());
        for ((index, slot), is_ready) in open.zip(ready) {
            let Some(channel) = slot else { continue };
            if let Some(terminal) = &mut channel.terminal {
                terminal.follow_modes(&channel.source);
            }
            if !is_ready {
                continue;
            }
            // A pseudo-terminal reports its end as an error.
            let length = channel.source.read(buffer).unwrap_or(0);
            log.add(index, &buffer[..length]);
            copied += length;
            let echoed = channel.echo.write(&buffer[..length]);
            // When our reader goes away, as `head` does, so does the command's.
            if length == 0 || echoed.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
                *slot = None;
            }
        }
        copied
    }

    pub(super) fn pass_signals(&mut self, child: &Child) {
        self.signals.pass(child, || {
            for channel in self.channels.iter().flatten() {
                channel.terminal.iter().for_each(|terminal| terminal.copy_size(&channel.source));
            }
        });
    }

    /// Whether we were told to stop.
    pub(super) fn finish(self) -> bool {
        // A daemon that still holds the output would die of its next write if nothing read it.
        for Channel { source, .. } in self.channels.into_iter().flatten() {
            let mut drain = Command::new("cat");
            let _ = drain.stdin(source).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
        }
        self.signals.was_told_to_stop()
    }
}

//! A pseudo-terminal that stands in for the user's, so that a build keeps its colour and progress.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, Termios, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize,
};

pub(super) struct Terminal {
    real: OwnedFd,
    original: Termios,
    /// The stand-in's modes when they were last looked at.
    modes: LocalModes,
}

impl Terminal {
    /// The stand-in for `real`, the end that we read and the end that the command writes.
    pub(super) fn like(real: BorrowedFd) -> io::Result<(Self, File, OwnedFd)> {
        let (ours, theirs) = pty_process::blocking::open().map_err(io::Error::other)?;
        let original = tcgetattr(real)?;
        let mut settings = original.clone();
        // The real terminal turns line ends into CRLF, and the log does without.
        settings.output_modes.remove(OutputModes::OPOST);
        tcsetattr(&theirs, OptionalActions::Now, &settings)?;
        let terminal = Self { real: real.try_clone_to_owned()?, modes: original.local_modes, original };
        let ours = File::from(OwnedFd::from(ours));
        terminal.copy_size(&ours);
        Ok((terminal, ours, theirs.as_fd().try_clone_to_owned()?))
    }

    pub(super) fn copy_size(&self, stand_in: &File) {
        // A terminal that has hung up has no size, and no reader either.
        let _ = tcgetwinsize(&self.real).and_then(|size| tcsetwinsize(stand_in, size));
    }

    /// Curses sets its modes on standard output and reads its keys from standard input, which is
    /// the real terminal.
    pub(super) fn follow_modes(&mut self, stand_in: &File) {
        if let Some(mut settings) = tcgetattr(stand_in).ok().filter(|now| now.local_modes != self.modes) {
            self.modes = settings.local_modes;
            settings.output_modes = self.original.output_modes;
            let _ = tcsetattr(&self.real, OptionalActions::Now, &settings);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.modes != self.original.local_modes {
            let _ = tcsetattr(&self.real, OptionalActions::Now, &self.original);
        }
    }
}

//! Starts programs: a probe or a trial out of sight and with a time limit, or a build in full view.

mod interrupt;
mod limited;
mod watched;

use std::process::ExitStatus;

pub(crate) use interrupt::{defer_interruption, end_by, is_interrupted, obey_interruption};
pub(crate) use limited::{capture, logged};
pub(crate) use watched::Watched;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has signals"))]
    Signalled(i32),
    /// We ended it, at its limit.
    TimedOut,
    /// We ended it, because we were told to stop.
    Interrupted,
}

impl Ending {
    pub(crate) fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signalled(signal);
        }
        Self::Exited(status.code().unwrap_or(1))
    }
}

//! Passes our signals on to the build, except those that the terminal has sent to it too.

use std::io::{self, IsTerminal};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::signal::{SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::process::interrupt::STOPS;

/// Linux's `si_code` for a signal that no process sent.
const FROM_KERNEL: i32 = 0x80;

pub(super) struct Signals {
    caught: SignalsInfo<WithRawSiginfo>,
    was_told_to_stop: bool,
}

fn is_stop(number: i32) -> bool {
    number == SIGQUIT || STOPS.contains(&number)
}

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        let caught = SignalsInfo::new(STOPS.iter().chain(&[SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH]))?;
        Ok(Self { caught, was_told_to_stop: false })
    }

    pub(super) fn pass(&mut self, child: &Child, resize: impl Fn()) {
        for info in self.caught.pending() {
            let number = info.si_signo;
            self.was_told_to_stop |= is_stop(number);
            if number == SIGWINCH {
                resize();
            }
            let is_typed = [SIGINT, SIGQUIT].contains(&number)
                && if cfg!(target_os = "linux") {
                    info.si_code == FROM_KERNEL
                } else {
                    io::stdin().is_terminal()
                };
            if let Some(signal) = Signal::from_named_raw(number).filter(|_| !is_typed) {
                // The child is not reaped yet, so its id is still its own.
                let _ = kill_process(Pid::from_child(child), signal);
            }
        }
    }

    pub(super) fn was_told_to_stop(mut self) -> bool {
        self.was_told_to_stop || self.caught.pending().any(|info| is_stop(info.si_signo))
    }
}

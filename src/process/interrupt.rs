//! Ctrl-C and its like, put off until our children are ended and our temporary files removed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::signal;

/// The signals that ask a program to stop.
pub(super) const STOPS: &[i32] = &[
    signal::SIGINT,
    signal::SIGTERM,
    #[cfg(unix)]
    signal::SIGHUP,
];

static RECEIVED: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// From now on a signal to stop is only noted, for [`is_interrupted`] and [`obey_interruption`].
pub(crate) fn defer_interruption() {
    RECEIVED.get_or_init(|| {
        let received = Arc::new(AtomicUsize::new(0));
        for &number in STOPS {
            // Without a handler the signal ends us at once, which is only less tidy.
            let _ = signal_hook::flag::register_usize(number, received.clone(), number as usize);
        }
        received
    });
}

fn received() -> Option<i32> {
    let number = RECEIVED.get()?.load(Ordering::Relaxed);
    (number != 0).then_some(number as i32)
}

pub(crate) fn is_interrupted() -> bool {
    received().is_some()
}

/// Ends this process by the signal that was put off, if any, so that the shell sees it.
pub(crate) fn obey_interruption() {
    received().into_iter().for_each(end_by);
}

/// Ends this process by `signal`, if that is one that asks a program to stop.
pub(crate) fn end_by(signal: i32) {
    if STOPS.contains(&signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

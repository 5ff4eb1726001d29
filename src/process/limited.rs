//! Runs a program out of sight, with a time limit.
//!
//! Output goes to files, not pipes, so a daemon that keeps it open delays nothing. The program leads
//! its own process group, which is ended as a whole when the time is up.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Ending, interrupt};

/// A probe that prints more than this is as good as hung.
const MOST_OUTPUT: u64 = 16 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub(crate) struct Captured {
    pub(crate) ending: Ending,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Runs `command` with no input. The error is that it could not be started.
pub(crate) fn capture(command: &mut Command, limit: Duration) -> io::Result<Captured> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let is_flooded = |file: &File| file.metadata().is_ok_and(|file| file.len() > MOST_OUTPUT);
    let ending = supervise(command, |time| time > limit || is_flooded(&stdout) || is_flooded(&stderr))?;
    let text = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
        io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Captured { ending, stdout: text(stdout)?, stderr: text(stderr)? })
}

/// Runs `command` with no input, and both of its streams in `log`.
pub(crate) fn logged(command: &mut Command, log: &File, limit: Duration) -> io::Result<Ending> {
    supervise(command.stdout(log.try_clone()?).stderr(log.try_clone()?), |time| time > limit)
}

fn supervise(command: &mut Command, is_overdue: impl Fn(Duration) -> bool) -> io::Result<Ending> {
    interrupt::defer_interruption();
    if interrupt::is_interrupted() {
        return Ok(Ending::Interrupted);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.stdin(Stdio::null()).spawn()?;
    let start = Instant::now();
    let ending = loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.into());
        } else if interrupt::is_interrupted() {
            break Ending::Interrupted;
        } else if is_overdue(start.elapsed()) {
            break Ending::TimedOut;
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), LONGEST_PAUSE));
    };
    end_group(&mut child)?;
    Ok(ending)
}

fn end_group(child: &mut Child) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        // The leader may have left its group, so it is also killed by itself.
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    child.kill()?;
    child.wait().map(drop)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Captured {
        capture(Command::new("sh").args(["-c", script]), limit).unwrap()
    }

    #[test]
    fn both_streams_and_the_status_are_kept() {
        let ran = shell("echo out; echo err >&2; exit 3", Duration::MAX);
        assert_eq!((ran.ending, &*ran.stdout, &*ran.stderr), (Ending::Exited(3), "out\n", "err\n"));
    }

    #[test]
    fn a_hang_a_flood_and_a_crash_are_told_apart_from_an_exit() {
        assert_eq!(shell("sleep 600", Duration::from_millis(50)).ending, Ending::TimedOut);
        assert_eq!(shell("yes", Duration::MAX).ending, Ending::TimedOut);
        assert_eq!(shell("kill -9 $$", Duration::MAX).ending, Ending::Signalled(9));
    }
}

//! Times programs in turns, so that the machine's load falls on all alike.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const LEAST_TIME: Duration = Duration::from_secs(3);

/// The number of rounds, and each command's median time in milliseconds.
pub(crate) fn race<const N: usize>(
    mut commands: [&mut Command; N],
    least_runs: usize,
) -> Result<(usize, [f64; N]), String> {
    let mut times = [const { Vec::new() }; N];
    let start = Instant::now();
    while times[0].len() < least_runs || start.elapsed() < LEAST_TIME {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.push(time(command)?);
        }
    }
    Ok((times[0].len(), times.map(median_milliseconds)))
}

fn time(command: &mut Command) -> Result<Duration, String> {
    let start = Instant::now();
    match command.stdin(Stdio::null()).output() {
        Ok(output) if matches!(output.status.code(), Some(0 | 1)) => Ok(start.elapsed()),
        Ok(output) => {
            Err(format!("{:?} failed: {}", command.get_program(), String::from_utf8_lossy(&output.stderr)))
        }
        Err(error) => Err(format!("cannot run {:?}: {error}", command.get_program())),
    }
}

fn median_milliseconds(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

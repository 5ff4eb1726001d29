//! Explains a log, and checks any binaries named after it.
//!
//! ```sh
//! cargo run --example explain -- examples/build.log /bin/sh
//! ```

use std::fs::File;

fn main() -> std::io::Result<()> {
    let mut paths = std::env::args().skip(1);
    let log = paths.next().unwrap_or("examples/build.log".into());
    for finding in buildwhy::explain(&log, File::open(&log)?)?.findings() {
        println!("{} ({}): {}", finding.cause(), finding.certainty(), finding.summary());
        if let Some((remedy, command)) = finding.fixes().next() {
            println!("  {remedy}: {}", command.unwrap_or_default());
        }
    }
    paths.try_for_each(|binary| buildwhy::check(binary).map(|report| print!("{report}")))
}

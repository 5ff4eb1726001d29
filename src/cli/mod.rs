//! The command line: arguments, one file for each command, and no logic.

mod check;
mod explain;
mod output;
mod rules;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::finding::Report;
use crate::report::printable;
use crate::rules::RuleSet;

/// Tells you why a native build, link or load failed, and what to do about it.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 nothing wrong was found, 1 an error was found, 2 buildwhy could not do its job."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explain: explain::Explain,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Say why a build failed, from its log (the default)
    Explain(explain::Explain),
    /// Say whether a binary, folder, wheel or package will load, and if not, why
    Check(check::Check),
    /// List, show or test the rules
    Rules(rules::Rules),
}

#[derive(Args)]
struct Common {
    /// The form of the report
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
    /// Write the report to FILE instead of standard output
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add the rules in a TOML file, or in a folder of them; repeatable
    #[arg(long, global = true, value_name = "PATH")]
    rules: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// A brief to hand on, with home folders and credentials masked
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Sound = 0,
    ErrorFound = 1,
    Unable = 2,
}

impl Status {
    fn of(report: &Report) -> Self {
        if report.has_error() { Self::ErrorFound } else { Self::Sound }
    }
}

/// Runs the `buildwhy` program with this process's arguments, and returns its exit status.
pub fn main() -> ExitCode {
    let Arguments { command, explain, common } = Arguments::parse();
    let outcome =
        RuleSet::load(&common.rules).map_err(|error| error.to_string()).and_then(|rules| match command {
            Some(_) if !explain.logs.is_empty() => Err("name the logs after the command".to_owned()),
            Some(Command::Explain(explain)) => explain.run(&common, &rules),
            Some(Command::Check(check)) => check.run(&common),
            Some(Command::Rules(command)) => command.run(&common, &rules),
            None => explain.run(&common, &rules),
        });
    let status = outcome.unwrap_or_else(|reason| {
        complain(&reason);
        Status::Unable
    });
    ExitCode::from(status as u8)
}

fn complain(reason: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "buildwhy: {}", printable(reason));
}

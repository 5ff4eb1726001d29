//! `buildwhy explain`.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Common, Format, Status, complain, output, slips};
use crate::build::{self, Build};
use crate::diagnose::Explainer;
use crate::finding::Report;
use crate::input;
use crate::report;
use crate::rules::RuleSet;
use crate::verify::Scene;

#[derive(Args, Default, PartialEq)]
pub(super) struct Explain {
    /// Logs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The log comes from this machine and this folder: test its findings against them
    #[arg(long)]
    here: bool,
    /// Test the findings against the system in DIR, such as an unpacked image; nothing is run there
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl Explain {
    pub(super) fn run(mut self, common: &Common, rules: &RuleSet) -> Result<Status, String> {
        if self.logs.is_empty() {
            if !has_input()
                && let Some(build) = Build::last()?
            {
                let outcome = build.examine(rules)?;
                output::write(common, &super::run::render(common, &outcome, true))?;
                return Ok(Status::of(&outcome.report));
            }
            if io::stdin().is_terminal() {
                return Err("no log to explain, and no run in this folder: use `buildwhy run -- make` or `buildwhy build.log`, or see `--help`".into());
            }
            self.logs.push("-".into());
        }
        output::spare(common, &self.logs)?;

        if let Some(Err(error)) = self.root.as_ref().map(fs::read_dir) {
            return Err(format!("cannot read {}: {error}", self.root.unwrap_or_default().display()));
        }
        let explainer = Explainer::new(rules);
        let scene = (self.here || self.root.is_some()).then(|| Scene {
            root: self.root.clone(),
            is_here: self.here,
            run: None,
        });
        let explain = |name: &str, path: &Path| match &scene {
            None => explainer.explain(name, open(path)?),
            Some(scene) if path.is_file() => build::explain_here(rules, scene, name, path),
            // Verification reads the log again.
            Some(scene) => {
                let mut copy = tempfile::NamedTempFile::new()?;
                io::copy(&mut open(path)?, &mut copy)?;
                build::explain_here(rules, scene, name, copy.path())
            }
        };
        let mut report = Report::default();
        let mut status = Status::Sound;
        for path in &self.logs {
            let name = input::name(path);
            if report.logs.iter().any(|log| log.file == name) {
                continue;
            }
            let problem = match explain(&name, path) {
                Ok(one) => {
                    let stop = one.logs.iter().find(|log| log.incomplete).and_then(|log| log.notes.first());
                    let problem = stop.map(|why| format!("the report covers only a part of {name}: {why}"));
                    report.add(one);
                    problem
                }

                Err(error) => {
                    let hint = slips::as_log(path).map(|hint| format!("; {hint}")).unwrap_or_default();
                    Some(format!("cannot read {name}: {error}{hint}"))
                }
            };
            if let Some(problem) = problem {
                complain(&problem);
                status = Status::Unable;
            }
        }

        if !report.logs.is_empty() {
            let render = match common.format {
                Format::Json => report::json,
                Format::Markdown => report::markdown,
                _ => report::text,
            };
            output::write(common, &output::render(common, &report, || render(&report)))?;
        }
        Ok(status.max(Status::of(&report)))
    }
}

/// Whether standard input is a pipe or a file, not a terminal or `/dev/null`.
fn has_input() -> bool {
    #[cfg(unix)]
    if fs::metadata("/dev/stdin")
        .is_ok_and(|input| std::os::unix::fs::FileTypeExt::is_char_device(&input.file_type()))
    {
        return false;
    }
    !io::stdin().is_terminal()
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if !input::is_stdin(path) {
        return Ok(Box::new(File::open(path)?));
    }
    let is_redirected_file = fs::metadata("/dev/stdin").is_ok_and(|input| input.is_file());
    let is_watched = io::stderr().is_terminal() && !io::stdin().is_terminal() && !is_redirected_file;
    Ok(if is_watched { Box::new(Echo { is_text: None }) } else { Box::new(io::stdin()) })
}

/// Standard input, copied to standard error so that a piped build can still be watched.
struct Echo {
    /// Judged by the first bytes: a compressed or UTF-16 log would garble the terminal.
    is_text: Option<bool>,
}

impl Read for Echo {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = io::stdin().read(buffer)?;
        let bytes = &buffer[..length];
        if *self.is_text.get_or_insert_with(|| input::is_plain(bytes)) {
            // A closed terminal is no reason to stop reading.
            let _ = io::stderr().write_all(bytes);
        }
        Ok(length)
    }
}

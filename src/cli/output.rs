//! Writes a report to standard output or, all or nothing, to a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::{Common, Format, complain};
use crate::file;
use crate::finding::Report;
use crate::report;

/// Refuses an `--output` that would replace one of `inputs`.
pub(super) fn spare(common: &Common, inputs: &[PathBuf]) -> Result<(), String> {
    let Some(Ok(target)) = common.output.as_ref().map(fs::canonicalize) else { return Ok(()) };
    match inputs.iter().find(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        Some(input) => Err(format!("`--output` would overwrite the input {}", input.display())),
        None => Ok(()),
    }
}

/// Does `work` under a progress bar, which shows only on a terminal.
pub(super) fn with_progress<T>(verb: &'static str, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is valid");
    let progress = ProgressBar::new(0).with_style(style).with_message(verb);
    let outcome = work(&progress);
    progress.finish_and_clear();
    outcome
}

/// `report` in a format that is the same for every command, or else as `own` renders it.
pub(super) fn render(common: &Common, report: &Report, own: impl FnOnce() -> String) -> String {
    let checkout = || {
        let named =
            ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].iter().find_map(std::env::var_os).map(PathBuf::from);
        named.or_else(|| std::env::current_dir().ok()).unwrap_or_default().display().to_string()
    };
    match common.format {
        Format::Sarif => report::sarif(report, &checkout()),
        Format::Github => {
            if let Some(path) =
                std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| !report.findings.is_empty())
            {
                let summary = fs::File::options().create(true).append(true).open(&path);
                if let Err(error) =
                    summary.and_then(|mut file| writeln!(file, "{}", report::markdown(report)))
                {
                    complain(&format!("cannot write the job summary {}: {error}", path.display()));
                }
            }
            report::github(report, &checkout())
        }
        _ => own(),
    }
}

/// Fails now, not after a long build, if the report will have nowhere to go.
pub(super) fn probe(common: &Common) -> Result<(), String> {
    let Some(path) = common.output.as_deref().filter(|path| !path.exists() && *path != Path::new("-")) else {
        return Ok(());
    };
    let folder = std::path::absolute(path).map(|path| path.with_file_name("."));
    folder
        .and_then(tempfile::tempfile_in)
        .map(drop)
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// Like [`write`], where a build owns standard output.
pub(super) fn write_beside(common: &Common, report: &str) -> Result<(), String> {
    if common.output.is_some() {
        return write(common, report);
    }
    // With standard error closed there is nobody left to tell.
    let _ = anstream::stderr().write_all(report.as_bytes());
    Ok(())
}

pub(super) fn write(common: &Common, report: &str) -> Result<(), String> {
    match common.output.as_deref().filter(|path| *path != Path::new("-")) {
        Some(path) => {
            let plain = anstream::adapter::strip_str(report).to_string();
            file::replace(path, plain.as_bytes())
                .map_err(|error| format!("cannot write {}: {error}", path.display()))
        }
        None => match stdout(common.format).write_all(report.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the report: {error}"))
            }
            _ => Ok(()),
        },
    }
}

/// Only text has colour to strip, and a search for it in megabytes of JSON takes its time.
fn stdout(format: Format) -> Box<dyn Write> {
    if format == Format::Text { Box::new(anstream::stdout()) } else { Box::new(io::stdout()) }
}

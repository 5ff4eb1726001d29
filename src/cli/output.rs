//! Writes a report to standard output or, all or nothing, to a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Common;
use crate::file;

/// The one of `inputs` that the report would replace.
pub(super) fn overwritten<'a>(common: &Common, inputs: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let target = fs::canonicalize(common.output.as_ref()?).ok()?;
    inputs.iter().find(|input| fs::canonicalize(input).is_ok_and(|input| input == target))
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
        None => match anstream::stdout().write_all(report.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write the report: {error}"))
            }
            _ => Ok(()),
        },
    }
}

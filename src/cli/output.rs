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

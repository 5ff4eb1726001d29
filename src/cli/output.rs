//! Writes a report to standard output or, all or nothing, to a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Common;

/// The one of `inputs` that the report would replace.
pub(super) fn overwritten<'a>(common: &Common, inputs: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let target = fs::canonicalize(common.output.as_ref()?).ok()?;
    inputs.iter().find(|input| fs::canonicalize(input).is_ok_and(|input| input == target))
}

pub(super) fn write(common: &Common, report: &str) -> Result<(), String> {
    match common.output.as_deref().filter(|path| *path != Path::new("-")) {
        Some(path) => {
            let plain = anstream::adapter::strip_str(report).to_string();
            replace(path, plain.as_bytes())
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

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, content);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(content)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}

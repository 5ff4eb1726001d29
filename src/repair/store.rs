//! Puts the repaired files in place.
//!
//! Every new file and every backup is first written under a temporary name, flushed and read back.
//! Only then does each take its name, by one rename. So an original is whole whenever the program
//! dies, a full disk changes nothing, and other hard links keep the old content.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::plan::{Change, Changes};
use super::{edit, wheel};
use crate::package::{OWN_MARK, Problem};
use crate::process;

/// Tells a file that has changed from one that has not; nobody is trying to deceive it.
pub(super) fn digest(bytes: &[u8]) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(bytes)
}

/// Enters the backup of each file that it has replaced in `backups`.
pub(super) fn replace_all(
    files: &BTreeMap<PathBuf, Changes>,
    may_break_signatures: bool,
    backups: &mut BTreeMap<PathBuf, PathBuf>,
) -> Result<(), Problem> {
    process::defer_interruption();
    // A limit on the size of files is then an error like a full disk, and does not end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    );

    let mut staged = Vec::new();
    for (file, changes) in files {
        let both = repaired(file, changes, may_break_signatures).and_then(|new| Ok((new, copy(file)?)));
        let (new, old) = both
            .map_err(|error| format!("cannot repair {}, and nothing was changed: {error}", file.display()))?;
        staged.push((file, new.into_temp_path(), old.into_temp_path()));
        if process::is_interrupted() {
            return Err("interrupted, and nothing was changed".into());
        }
    }
    for (file, new, old) in staged {
        let failed = |error: io::Error| format!("cannot replace {}: {error}", file.display());
        let backup = backup_name(file);
        old.persist_noclobber(&backup).map_err(|error| failed(error.error))?;
        new.persist(file).map_err(|error| {
            // The original is still in its place, so its copy is only litter.
            let _ = fs::remove_file(&backup);
            failed(error.error)
        })?;
        backups.insert(file.clone(), backup);
    }
    Ok(())
}

/// One that is not taken. `ldconfig` would prefer a library's backup to the library, unless it is hidden.
fn backup_name(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let dot = if pattern!(r"^(?:lib|ld-).*\.so").is_match(&name) { "." } else { "" };
    let numbered = |number| {
        let number = if number > 1 { format!("-{number}") } else { String::new() };
        file.with_file_name(format!("{dot}{name}{OWN_MARK}backup{number}"))
    };
    (1_u64..).map(numbered).find(|path| path.symlink_metadata().is_err()).expect("the numbers do not run out")
}

fn repaired(file: &Path, changes: &Changes, may_break_signatures: bool) -> io::Result<NamedTempFile> {
    let edit = |change: &Change, bytes: &[u8]| {
        let edited = edit::apply(bytes, &change.edits, may_break_signatures);
        edited.map(|edited| edited.bytes).map_err(|refusal| io::Error::other(format!("it {}", refusal.0)))
    };
    let members: BTreeMap<&str, &Change> =
        changes.values().filter_map(|change| Some((change.member.as_deref()?, &**change))).collect();
    let new = stage(file, |mut out| match changes.get(file) {
        Some(change) => out.write_all(&edit(change, &fs::read(file)?)?),
        None => wheel::rewrite(
            file,
            &members.keys().copied().collect::<Vec<_>>(),
            |name, bytes| edit(members[name], bytes),
            out,
        ),
    })?;
    for change in changes.values() {
        let written = match &change.member {
            Some(member) => wheel::content(&mut wheel::open(new.path())?, member)?,
            None => fs::read(new.path())?,
        };
        if digest(&written) != change.digest {
            return Err(io::Error::other(
                "the result is not the one that was checked; is something else writing it?",
            ));
        }
    }
    Ok(new)
}

fn copy(file: &Path) -> io::Result<NamedTempFile> {
    let mut original = File::open(file)?;
    stage(file, |mut out| {
        io::copy(&mut original, &mut out)?;
        out.set_modified(original.metadata()?.modified()?)
    })
}

/// A file beside `model`, with its owner, mode and attributes, that vanishes unless it is given a name.
fn stage(model: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let folder = model.parent().unwrap_or(model);
    let staged = tempfile::Builder::new().prefix(OWN_MARK).tempfile_in(folder)?;
    let (model, file) = (File::open(model)?, staged.as_file());
    fill(file)?;
    // Writing and a change of owner each clear the set-id bits and the capabilities.
    #[cfg(unix)]
    imitate(&model, file)?;
    file.set_permissions(model.metadata()?.permissions())?;
    file.sync_all()?;
    Ok(staged)
}

/// Copies the owner and the extended attributes, which hold access lists, capabilities and labels.
#[cfg(unix)]
fn imitate(model: &File, file: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    use std::os::unix::fs::{MetadataExt, fchown};
    /// Linux allows no more for an attribute, or for the list of their names.
    const LONGEST: usize = 1 << 16;

    let failed =
        |what: &str, error: io::Error| io::Error::other(format!("its {what} cannot be kept ({error})"));
    let owner = model.metadata()?;
    fchown(file, Some(owner.uid()), Some(owner.gid())).map_err(|error| failed("owner", error))?;
    let value = |file: &File, name: &[u8]| {
        let mut value = vec![0; LONGEST];
        fgetxattr(file, name, &mut value).map(|length| value[..length].to_vec())
    };
    let mut names = vec![0; LONGEST];
    // A file system that has no attributes refuses to list them.
    let length = flistxattr(model, &mut names).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let wanted = value(model, name)?;
        if value(file, name).as_ref() != Ok(&wanted) {
            let what = format!("attribute `{}`", String::from_utf8_lossy(name));
            fsetxattr(file, name, &wanted, XattrFlags::empty())
                .map_err(|error| failed(&what, error.into()))?;
        }
    }
    Ok(())
}

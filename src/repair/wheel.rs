//! Reads a wheel's members, and writes the wheel anew with some of them replaced. Every other
//! member is copied as it is packed.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use base64::Engine;
use sha2::{Digest, Sha256};
use zip::{ZipArchive, ZipWriter};

use crate::machine::{PACKAGE, path};

type Archive = ZipArchive<BufReader<File>>;

pub(super) fn open(wheel: &Path) -> io::Result<Archive> {
    let archive = ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    if archive.has_duplicate_names() {
        return Err(io::Error::other("the wheel has two members of one name"));
    }
    Ok(archive)
}

fn names(archive: &Archive) -> io::Result<Vec<String>> {
    archive.file_names().map(|name| Ok(name?.into_owned())).collect()
}

pub(super) fn content(archive: &mut Archive, name: &str) -> io::Result<Vec<u8>> {
    let (member, mut bytes) = (archive.by_name(name)?, Vec::new());
    let size = member.size();
    member.take(size + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The name and content of the member that is installed at `real`.
pub(super) fn read(wheel: &Path, real: &str) -> io::Result<(String, Vec<u8>)> {
    let mut archive = open(wheel)?;
    let is_it = |name: &String| {
        let installed = pattern!(r"^(?:\./|[^/]+\.data/(?:platlib|purelib)/)").replace_all(name, "");
        path::within(real, PACKAGE) == Some(&installed)
    };
    let name = names(&archive)?.into_iter().rfind(is_it).ok_or(io::ErrorKind::NotFound)?;
    content(&mut archive, &name).map(|bytes| (name, bytes))
}

/// `edit` gives the new content of each member in `edited`. `RECORD` comes last, with their new hashes.
pub(super) fn rewrite(
    wheel: &Path,
    edited: &[&str],
    edit: impl Fn(&str, &[u8]) -> io::Result<Vec<u8>>,
    out: &File,
) -> io::Result<()> {
    let mut archive = open(wheel)?;
    let mut writer = ZipWriter::new(BufWriter::new(out)).set_auto_large_file();
    writer.set_raw_comment(archive.comment().into())?;
    let is_record = |name: &str| pattern!(r"^[^/]+\.dist-info/RECORD$").is_match(name);
    let mut members: Vec<(usize, String)> = names(&archive)?.into_iter().enumerate().collect();
    members.sort_by_key(|(_, name)| is_record(name));

    let mut entries = Vec::new();
    for (index, name) in members {
        let new = if edited.contains(&name.as_str()) {
            let new = edit(&name, &content(&mut archive, &name)?)?;
            let hash = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(Sha256::digest(&new));
            entries.push((name.clone(), format!("sha256={hash},{}", new.len())));
            new
        } else if is_record(&name) {
            record(&io::read_to_string(&content(&mut archive, &name)?[..])?, &entries).into_bytes()
        } else {
            writer.raw_copy_file(archive.by_index_raw(index)?)?;
            continue;
        };
        writer.start_file(name, archive.by_index_raw(index)?.options())?;
        writer.write_all(&new)?;
    }
    writer.finish()?.flush()
}

/// `RECORD` is CSV: path, hash, size. Only the path can be quoted, and other lines stay as they are.
fn record(old: &str, entries: &[(String, String)]) -> String {
    let renew = |line: &str| {
        let row = line.trim_end_matches(['\r', '\n']);
        let path = row.rsplitn(3, ',').nth(2)?;
        let name = path
            .strip_prefix('"')
            .and_then(|path| path.strip_suffix('"'))
            .unwrap_or(path)
            .replace("\"\"", "\"");
        let (_, entry) = entries.iter().find(|(own, _)| *own == name)?;
        Some(format!("{path},{entry}{}", &line[row.len()..]))
    };
    old.split_inclusive('\n').map(|line| renew(line).unwrap_or_else(|| line.into())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_record_keeps_its_quotes_and_line_ends() {
        let entries = [("a,b.so".to_owned(), "sha256=new,2".to_owned())];
        let record = super::record("\"a,b.so\",sha256=old,1\r\nb.so,sha256=old,1\r\nRECORD,,", &entries);
        assert_eq!(record, "\"a,b.so\",sha256=new,2\r\nb.so,sha256=old,1\r\nRECORD,,");
    }
}

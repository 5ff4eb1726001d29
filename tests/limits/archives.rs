//! Archives that are too large, too deep or too many, or whose names lead elsewhere.

use std::io::Write;

use crate::common::SAMPLE;
use crate::files::bomb;
use crate::samples::{gzip, tar, zip};
use crate::{capped, every_command, library, with};

const ARCHIVE_READERS: &[&str] = &["check", "triage"];

/// The header of a tarball's member, with a name that `tar` itself would not write.
fn header(name: &str, kind: tar::EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_bomb_in_a_tarball() {
    let start = gzip(&header("zeros.log", tar::EntryType::Regular, 8 << 30));
    every_command(
        &with("a.tgz", [start, bomb(b"\0")].concat()),
        "a.tgz",
        ARCHIVE_READERS,
        "limit on unpacked size",
    );
}

/// A zip file of so many members, each an ELF library with `mebibytes` of zeros behind it.
fn padded_libraries(count: usize, mebibytes: usize) -> Vec<u8> {
    let mut one = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    one.start_file("lib0.so", zip::write::SimpleFileOptions::default()).unwrap();
    one.write_all(&library(&[]).elf()).unwrap();
    (0..mebibytes).for_each(|_| one.write_all(&vec![0; 1 << 20]).unwrap());
    let mut one = one.finish_into_readable().unwrap();
    let mut all = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    (0..count)
        .for_each(|n| all.raw_copy_file_rename(one.by_index(0).unwrap(), format!("lib{n}.so")).unwrap());
    all.finish().unwrap().into_inner()
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_bomb_of_many_binaries_in_a_wheel() {
    every_command(
        &with("a.whl", padded_libraries(300, 32)),
        "a.whl",
        &["check", "fix"],
        "limit on unpacked size",
    );
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_binary_that_memory_cannot_hold_is_not_called_damaged() {
    let outcome = capped(&with("a.whl", padded_libraries(1, 1000)), "check a.whl");
    assert!(
        outcome.status == 2 && outcome.stderr.contains("1000 MiB cannot be unpacked"),
        "{}",
        outcome.stderr
    );
    assert_eq!(capped(&with("a.whl", padded_libraries(2, 300)), "check a.whl").status, 0);
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn bombs_in_an_archive_share_one_limit() {
    let small = bomb(b"a").split_at(bomb(b"a").len() / 40).0.to_vec();
    let members: Vec<_> = (0..40).map(|n| (format!("{n}.log.gz"), small.clone())).collect();
    let outcome = capped(&with("logs.zip", zip(&members)), "triage logs.zip");
    assert!(outcome.status == 2 && outcome.stderr.contains("limit on unpacked size"), "{}", outcome.stderr);
}

#[test]
fn members_that_share_their_bytes() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("0.log", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(SAMPLE.as_bytes()).unwrap();
    (1..100).for_each(|n| archive.shallow_copy_file("0.log", &format!("{n}.log")).unwrap());
    let lab = with("a.zip", archive.finish().unwrap().into_inner());
    assert!(capped(&lab, "check a.zip").stdout.contains("overlap"));
    every_command(&lab, "a.zip", &["triage"], "overlap");
}

#[test]
fn archives_inside_one_another() {
    let nest = |depth: usize| {
        (0..depth).fold(SAMPLE.as_bytes().to_vec(), |inner, level| {
            let name = if level == 0 { "build.log" } else { "inner" };
            [zip, tar][level % 2](&[(name.into(), inner)])
        })
    };
    assert!(capped(&with("four", nest(4)), "triage four").stdout.contains("missing-header"));
    every_command(&with("fifty", nest(50)), "fifty", ARCHIVE_READERS, "limit on archive nesting");
}

#[test]
fn a_package_may_hold_an_archive_as_data() {
    let data = ("p/data.zip".to_owned(), zip(&[("a".into(), Vec::new())]));
    assert_eq!(capped(&with("p-1-py3-none-any.whl", zip(&[data])), "check *.whl").status, 0);
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn too_many_entries() {
    let thousand = gzip(&header("folder/", tar::EntryType::Directory, 0).repeat(1001));
    every_command(
        &with("a.tgz", thousand.repeat(1000)),
        "a.tgz",
        ARCHIVE_READERS,
        "limit on archive entries",
    );

    let count = 1_000_001_u64.to_le_bytes();
    let end = [&b"PK\x06\x06\x2c\0\0\0\0\0\0\0"[..], &[0; 12], &count, &count, &[0; 16]].concat();
    let lab = with("a.zip", [zip(&[("a".into(), Vec::new())]), end].concat());
    every_command(&lab, "a.zip", ARCHIVE_READERS, "limit on archive entries");
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn too_much_in_the_names_of_entries() {
    let long = gzip(&tar(&[("n".repeat(60_000), Vec::new())])[..60_416 + 1024]);
    every_command(&with("a.tgz", long.repeat(3000)), "a.tgz", ARCHIVE_READERS, "names of archive entries");
}

#[test]
fn a_path_that_climbs_out() {
    let names = ["../out.so", "../../../home/out.so", "a/../../out.log", "..\\out.so"];
    let content = |name: &str| if name.ends_with(".so") { library(&[]).elf() } else { SAMPLE.into() };
    let as_tar = names.map(|name| {
        let mut member =
            [header(name, tar::EntryType::Regular, content(name).len() as u64), content(name)].concat();
        member.resize(member.len().next_multiple_of(512), 0);
        member
    });
    for archive in [as_tar.concat(), zip(&names.map(|name| (name.to_owned(), content(name))))] {
        every_command(&with("a.whl", archive), "a.whl", &["check", "fix"], "`../out.so` climbs out");
    }
}

#[test]
fn links_in_a_loop_inside_an_archive() {
    let lab = with("tree/libuser.so", library(&["$ORIGIN/a.so"]).elf());
    lab.sh("cd work/in/tree; ln -s b.so a.so; ln -s a.so b.so; ln -s . here; tar cf ../a.tar .");
    every_command(&lab, "a.tar", &[], "");
    assert!(capped(&lab, "check a.tar").stdout.contains("library-not-loaded"));
}

//! Single files and folders.

use std::io::Write;

use crate::common::SAMPLE;
use crate::samples::gzip;
use crate::{capped, dice, every_command, library, with};

const LOG_READERS: &[&str] = &["explain", "diff", "triage"];

#[test]
fn an_empty_file() {
    every_command(&with("empty", ""), "empty", &["explain", "diff"], "empty");
}

#[test]
fn random_bytes() {
    let mut below = dice();
    let noise: Vec<u8> = (0..1 << 20).map(|_| below(256) as u8).collect();
    every_command(&with("noise", &noise), "noise", &["explain", "diff", "check", "fix"], "binary");
    let log = [&noise[..5000], b"\n", SAMPLE.as_bytes()].concat();
    assert!(capped(&with("build.log", log), "explain build.log").stdout.contains("missing-header"));
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn one_line_of_200_megabytes() {
    let lab = with("line.log", "error: ".repeat(200_000_000 / 7));
    every_command(&lab, "line.log", &["check", "fix"], "is text");
    assert!(capped(&lab, "explain line.log").stdout.contains("1 overlong line"));
    assert!(capped(&lab, "rules --rules line.log").stderr.contains("limit on the size of such a file"));
}

#[test]
fn a_cut_off_gzip() {
    let whole = gzip(SAMPLE.repeat(50).as_bytes());
    every_command(&with("cut.gz", &whole[..whole.len() / 2]), "cut.gz", &["explain", "diff"], "cut off");
}

/// 10 GB of `unit`, as many gzip streams.
pub(crate) fn bomb(unit: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&unit.repeat((4 << 20) / unit.len())).unwrap();
    encoder.finish().unwrap().repeat(2560)
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_compression_bomb() {
    every_command(&with("zeros.gz", bomb(b"\0")), "zeros.gz", LOG_READERS, "limit on unpacked size");
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_bomb_of_short_lines_after_an_error_is_refused_and_the_error_reported() {
    let outcome =
        capped(&with("lines.gz", [gzip(SAMPLE.as_bytes()), bomb(b"y\n")].concat()), "explain lines.gz");
    assert!(outcome.status == 2 && outcome.stderr.contains("20 million lines"), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("missing-header"));
}

#[test]
#[ignore = "needs --release, or many minutes"]
fn a_log_that_shrinks_as_real_ones_do_may_be_of_any_size() {
    let mut below = dice();
    let lines: String = (0..4000).map(|_| format!("{}\n{}", below(1 << 30), "\n".repeat(9))).collect();
    // 24 million lines, in which each byte of the file stands for 100 or fewer.
    let noise: String = (0..20_000).map(|_| char::from(b'0' + below(64) as u8)).collect();
    let part = gzip(format!("{noise}{lines}").as_bytes());
    let outcome =
        capped(&with("long.gz", [part.repeat(600), gzip(SAMPLE.as_bytes())].concat()), "explain long.gz");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (1, ""));
}

#[test]
fn compressions_inside_one_another() {
    let nest = |depth| (0..depth).fold(SAMPLE.as_bytes().to_vec(), |inner, _| gzip(&inner));
    assert_eq!(capped(&with("four.gz", nest(4)), "explain four.gz").status, 1);
    every_command(
        &with("five.gz", nest(5)),
        "five.gz",
        &["explain", "diff", "triage", "check"],
        "limit on nesting",
    );
}

#[test]
fn a_decompressor_is_not_given_whatever_memory_it_asks_for() {
    let zstd = b"\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00x".to_vec();
    let checked = |bytes: &[u8]| {
        let mut sum = flate2::Crc::new();
        sum.update(bytes);
        [bytes, &sum.sum().to_le_bytes()].concat()
    };
    let xz = [b"\xfd7zXZ\0".to_vec(), checked(&[0, 1]), checked(&[2, 0, 0x21, 1, 38, 0, 0, 0])].concat();
    for content in [zstd, xz] {
        every_command(&with("window", content), "window", &["explain", "check"], "decompressor's window");
    }
}

#[test]
fn symbolic_links_in_a_loop() {
    let lab = with("all/build.log", SAMPLE);
    lab.write("work/in/all/libgood.so", library(&[]).elf());
    lab.sh("cd work/in/all; ln -s b.so a.so; ln -s a.so b.so; ln -s c.log c.log; ln -s . here; ln -s .. up");
    every_command(&lab, "all/a.so", &["explain", "diff", "check", "fix"], "symbolic links");
    the_rest_of_the_folder_is_read(&lab);
}

#[test]
fn a_pipe_in_a_folder() {
    let lab = with("all/build.log", SAMPLE);
    lab.write("work/in/all/libgood.so", library(&[]).elf());
    lab.sh("cd work/in/all; mkfifo pipe.log libpipe.so pipe.whl pipe.toml; ln -s pipe.log link.log");
    the_rest_of_the_folder_is_read(&lab);
    assert!(capped(&lab, "explain --rules all all/build.log").stderr.contains("no `.toml` file"));
    for command in ["check", "fix", "which"] {
        capped(&lab, &format!("{command} all/libpipe.so"));
    }
}

fn the_rest_of_the_folder_is_read(lab: &crate::Lab) {
    every_command(lab, "all", &["explain"], "all");
    assert!(capped(lab, "check all --format json").stdout.contains("libgood.so"));
    assert!(capped(lab, "triage all").stdout.contains("missing-header"));
}

//! A log gives the same answer however it was saved, and bad input is named as such.

mod common;

use std::io::Write;

use common::{SAMPLE, findings, first, outline, report, run};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

type Compressor = fn(&[u8]) -> Vec<u8>;

const COMPRESSORS: [Compressor; 4] = [gzip, xz, bzip2, zstd];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(bytes).collect()
}

#[test]
fn text_as_people_save_it_gives_the_clean_answer() {
    let each_line = |before: &str, after: &str| {
        SAMPLE.lines().map(|line| format!("{before}{line}{after}\n")).collect::<String>()
    };
    let variants: [(&str, Vec<u8>); 9] = [
        ("CRLF", SAMPLE.replace('\n', "\r\n").into()),
        ("doubled CR", SAMPLE.replace('\n', "\r\r\n").into()),
        ("byte-order mark", format!("\u{feff}{SAMPLE}").into()),
        ("UTF-16LE", utf16(&SAMPLE.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(SAMPLE, u16::to_be_bytes)),
        ("colour", SAMPLE.replace("error", "\x1b[01;31m\x1b[Kerr\x1b[mor\x1b[K").into()),
        ("redrawn", each_line(" 10%\r 99%\r\x1b[K", "").into()),
        ("padded", each_line("", "   ").into()),
        ("stray bytes", [b"\x80\xfe\0caf\xe9 ", SAMPLE.as_bytes(), b"\0\0\xff"].concat()),
    ];
    let clean = findings(SAMPLE);
    assert_eq!(outline(SAMPLE), ["error missing-header 17"]);
    for (name, log) in variants {
        assert_eq!(findings(log), clean, "{name}");
    }
}

#[test]
fn every_stream_of_a_compressed_log_is_read() {
    let (head, tail) = SAMPLE.as_bytes().split_at(200);
    let clean = findings(SAMPLE);
    for compress in COMPRESSORS {
        assert_eq!(findings([compress(head), compress(tail)].concat()), clean);
    }
    assert_eq!(findings(gzip(&utf16(SAMPLE, u16::to_le_bytes))), clean);
}

#[test]
fn a_cut_off_archive_is_said_to_be_so() {
    for compress in COMPRESSORS {
        let whole = compress(SAMPLE.as_bytes());
        let outcome = run(&[], &whole[..whole.len() / 2]);
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains("cut off"), "{}", outcome.stderr);
    }
}

#[test]
fn what_precedes_the_cut_is_still_explained() {
    let filler: String = (0..3000).map(|n| format!("line {}\n", n * 7919)).collect();
    let whole = gzip(format!("{SAMPLE}{filler}").as_bytes());
    let report = report(&whole[..whole.len() - 100]);
    assert_eq!(report["findings"][0]["cause"], "missing-header");
    assert_eq!(report["logs"][0]["complete"], false);
}

#[test]
fn a_log_that_stops_mid_build_is_not_called_sound() {
    assert_eq!(
        outline("[1/90] Building C object a.o\n[2/90] Building C object b.o\n"),
        ["warning unknown 2"]
    );
    assert!(outline("[89/90] Building C object a.o\n[90/90] Linking C executable a\n").is_empty());
}

#[test]
fn input_that_is_no_log_is_refused_with_the_reason() {
    let cases: [(&[&str], &[u8], &str); 6] = [
        (&[], b"", "it is empty"),
        (&[], b" \r\n\n", "it is empty"),
        (&[], &gzip(b""), "it is empty"),
        (&[], b"\x7fELF\x02\x01\x01", "an ELF binary"),
        (&["no-such.log"], b"", "cannot read no-such.log"),
        (&["src"], b"", "cannot read src"),
    ];
    for (arguments, input, reason) in cases {
        let outcome = run(arguments, input);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        assert!(outcome.stderr.contains(reason), "{}", outcome.stderr);
    }
}

#[test]
fn an_unreadable_log_does_not_hide_the_others() {
    let outcome = run(&["no-such.log", "examples/build.log"], "");
    assert_eq!(outcome.status, 2);
    assert!(outcome.stdout.contains("missing-header"));
}

#[test]
fn an_error_at_the_end_of_a_huge_line_is_found() {
    let log = format!("{} a.c:1:1: fatal error: zlib.h: No such file or directory\n", "x".repeat(3 << 20));
    assert_eq!(first(log)["subject"], "zlib.h");
}

#[test]
fn an_error_deep_in_a_long_log_keeps_its_line_number() {
    let chatter =
        "cc -O2 -Werror=format -c error.c\na.c:1:1: warning: unused variable 'failed'\n".repeat(20_000);
    let log =
        format!("{chatter}b.c:4:1: error: expected ';' before 'int'\n{chatter}make: *** [all] Error 2\n");
    assert_eq!(outline(log), ["error source-error 40001"]);
}

#[test]
fn arbitrary_bytes_never_crash_the_program() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut next = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let pieces: Vec<&str> = SAMPLE
        .split_inclusive([' ', ':'])
        .chain(["\n", "\r", "é", "[", "#", "```", "> ", "\t", "\x1b"])
        .collect();
    let soup: String = (0..30_000).map(|_| pieces[next(pieces.len())]).collect();
    for format in ["text", "json", "markdown"] {
        assert_eq!(run(&["--format", format], &soup).status, 1);
    }
    let noise: Vec<u8> = (0..50_000).map(|_| next(256) as u8).collect();
    assert!(run(&[], noise).status <= 2);
}

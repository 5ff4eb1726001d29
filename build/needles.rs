//! Finds words of which every match of a pattern must hold one, and whether a match can span lines.
//!
//! Looking for them is far cheaper than compiling the pattern, and rules out most patterns for most lines.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// The words, in any letter case; none if the pattern needs none, or is faulty.
pub(crate) fn of(pattern: &str) -> Vec<String> {
    let needles = parse(pattern).and_then(|hir| required(&hir)).unwrap_or_default();
    needles.into_iter().map(String::from_utf8).collect::<Result<_, _>>().unwrap_or_default()
}

/// Whether what the pattern matches in a line is independent of the lines after it.
pub(crate) fn stays_in_line(pattern: &str) -> bool {
    parse(pattern).is_some_and(|hir| !leaves_line(&hir))
}

fn parse(pattern: &str) -> Option<Hir> {
    ParserBuilder::new().unicode(false).utf8(false).multi_line(true).build().parse(pattern).ok()
}

fn leaves_line(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&b'\n'))
        }
        HirKind::Class(Class::Unicode(_)) | HirKind::Look(Look::End) => true,
        kind => kind.subs().iter().any(leaves_line),
    }
}

fn required(hir: &Hir) -> Option<Vec<Vec<u8>>> {
    match hir.kind() {
        HirKind::Capture(capture) => required(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required(&repetition.sub),
        HirKind::Alternation(branches) => {
            Some(branches.iter().map(required).collect::<Option<Vec<_>>>()?.concat())
        }
        HirKind::Concat(parts) => {
            let runs = parts.chunk_by(|a, b| exact(a).is_some() && exact(b).is_some());
            let of_run = |run: &[Hir]| match run {
                [part] => required(part),
                _ => Some(vec![run.iter().filter_map(exact).flatten().collect()]),
            };
            runs.filter_map(of_run).max_by_key(|needles| needles.iter().map(Vec::len).min())
        }
        _ => Some(vec![exact(hir)?]),
    }
}

/// The only text that this part matches, letter case aside.
fn exact(hir: &Hir) -> Option<Vec<u8>> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(literal.0.to_vec()),
        HirKind::Class(Class::Bytes(class)) => {
            let mut bytes = class.iter().flat_map(|range| range.start()..=range.end());
            let first = bytes.next()?;
            bytes.all(|byte| byte.eq_ignore_ascii_case(&first)).then(|| vec![first])
        }
        _ => None,
    }
}

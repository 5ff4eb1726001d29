//! Finds words of which every match of a pattern must hold one.
//!
//! Looking for them is far cheaper than compiling the pattern, and rules out most patterns for most lines.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The words, in any letter case; none if the pattern needs none, or is faulty.
pub(crate) fn of(pattern: &str) -> Vec<String> {
    let parsed = ParserBuilder::new().unicode(false).utf8(false).multi_line(true).build().parse(pattern);
    let needles = parsed.ok().and_then(|hir| required(&hir)).unwrap_or_default();
    needles.into_iter().map(String::from_utf8).collect::<Result<_, _>>().unwrap_or_default()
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

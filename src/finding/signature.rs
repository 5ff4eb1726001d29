//! A short name for a failure that is the same in another folder, run or machine.

use std::hash::Hasher;

use super::Cause;
use crate::text::base_name;

pub(crate) fn signature(cause: Cause, subject: Option<&str>, detail: Option<&str>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for part in
        [cause.into(), normalise(cause, subject.unwrap_or_default()).as_str(), detail.unwrap_or_default()]
    {
        hasher.write(part.as_bytes());
        hasher.write_u8(0);
    }
    format!("{:016x}", hasher.finish())
}

/// Drops what differs between tools and machines for one thing. A change here changes signatures that
/// users have kept, so it shares no pattern with the wording of reports.
fn normalise(cause: Cause, subject: &str) -> String {
    let absolute = subject.starts_with(['/', '.', '@', '~']) || subject.get(1..2) == Some(":");
    let name = match cause {
        Cause::MissingHeader if !absolute => subject,
        Cause::MissingLibrary => pattern!(r"^(?:-l:?|lib)?(.+?)(?:\.(?:lib|a|so|dylib))?$")
            .extract(base_name(subject))
            .unwrap_or(subject),
        Cause::UndefinedSymbol | Cause::DuplicateSymbol | Cause::SymbolNotFound => subject
            .trim_start_matches("__imp_")
            .trim_start_matches('_')
            .split(['@', '('])
            .next()
            .unwrap_or(subject),
        Cause::Network | Cause::TestFailure => subject,
        _ => base_name(subject),
    };
    name.replace('\\', "/").to_ascii_lowercase()
}

/// The form of a line that nothing explains, without its paths and numbers.
pub(crate) fn shape(line: &str) -> String {
    let without_paths = pattern!(r#"[^\s'"`(]*[/\\][^\s'"`):]*"#).replace_all(line, "<path>");
    let shape = pattern!(r"\b(?:0x)?[0-9a-f]*[0-9][0-9a-f]*\b|[0-9]+").replace_all(&without_paths, "<n>");
    crate::text::shorten(&shape, 160)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_library_has_one_signature_however_the_linker_names_it() {
        let of = |name| signature(Cause::MissingLibrary, Some(name), None);
        assert_eq!(of("-lssl"), of("ssl"));
        assert_eq!(of("-lssl"), of("C:\\deps\\ssl.lib"));
        assert_ne!(of("-lssl"), of("-lcrypto"));
    }

    #[test]
    fn headers_keep_their_folder() {
        let of = |name| signature(Cause::MissingHeader, Some(name), None);
        assert_eq!(of("sys\\time.h"), of("sys/time.h"));
        assert_ne!(of("sys/time.h"), of("time.h"));
    }

    #[test]
    fn a_shape_ignores_paths_and_numbers() {
        assert_eq!(shape("gen: /tmp/a1/x.idl: bad node 17"), shape("gen: /home/b/x.idl: bad node 4"));
    }
}

//! Masks home folders and credentials in text that is about to be shared.

use std::sync::LazyLock;

use crate::text::Pattern;

/// A pattern, and what replaces it.
type Mask = (fn() -> &'static Pattern, &'static str);

#[rustfmt::skip]
const MASKS: &[Mask] = &[
    (|| pattern!(r"(?i)(://)[^/\s@]+@"), "${1}***@"),
    (|| pattern!(r#"(?i)\b((?:authorization|cookie|private-token|x-api-key)["']?: *(?:(?:bearer|basic|token) +)?|bearer +)[^\s'"`]+"#), "${1}***"),
    (
        || pattern!(r#"(?i)((?:token|secret|passw(?:or)?d|passphrase|[_-]pass|pwd|(?:api|access|private|secret)[_-]?key(?:_id)?|_key|_auth|credentials?|signature|[?&]sig|[?&]key)(?:=|["']?: +["']?|["']:))(?:"[^"]*"|'[^']*'|[^\s&'"`]+)"#),
        "${1}***",
    ),
    (|| pattern!(r"(?i)( --(?:password|token|api-key|secret) +| (?:-u|--user) +[\w.@-]+:)[^\s`]+"), "${1}***"),
    (
        || pattern!(r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|pypi-Ag|npm_|hf_|sk-|AKIA|ASIA|AIza|eyJ)[A-Za-z0-9][\w.-]{15,}"),
        "***",
    ),
    (|| pattern!(r"(/t/)[\w-]{20,}"), "${1}***"),
    (|| pattern!(r#"(?i)[a-z]:[/\\]+(?:Users|Documents and Settings)[/\\]+(?:[^/\\:'"`]{1,40}([/\\])|[^/\\\s:'"`]+)"#), "~${1}"),
    (|| pattern!(r#"(?:/var|/mnt/[a-z])?/(?:home|Users)/[^/\s:'"`]+|/root\b"#), "~"),
    (|| pattern!(r"(_bazel_|pytest-of-)[\w.-]+"), "${1}user"),
    (|| pattern!(r"(^|[\s\[])[\w.-]+@[\w.-]+([: ][^$#%]{0,80}[$#%] )"), "${1}user@host${2}"),
];

/// This user's own home folder, wherever it is.
static HOME: LazyLock<Option<Pattern>> = LazyLock::new(|| {
    let home = dirs::home_dir().filter(|home| home.components().count() > 2)?;
    Pattern::new(&format!(r"{}\b", regex::escape(home.to_str()?.trim_end_matches('/')))).ok()
});

pub(super) fn mask(text: &str) -> String {
    let text = HOME.as_ref().map_or(text.into(), |home| home.replace_all(text, "~"));
    MASKS
        .iter()
        .fold(text.into_owned(), |text, (pattern, with)| pattern().replace_all(&text, with).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn home_folders_lose_their_owner() {
        assert_eq!(mask("-I/home/ana/include '/Users/bo.b/x'"), "-I~/include '~/x'");
        assert_eq!(mask(r"C:\Users\Ana Li\src\a.c"), r"~\src\a.c");
        assert_eq!(mask("ana@laptop:~/src$ make"), "user@host:~/src$ make");
    }

    #[test]
    fn credentials_are_masked() {
        for (text, masked) in [
            ("https://ana:hunter2@example.org/x", "https://***@example.org/x"),
            ("-H 'Authorization: Bearer abc.def'", "-H 'Authorization: Bearer ***'"),
            ("API_TOKEN=\"a b\" make", "API_TOKEN=*** make"),
            ("get /x?access_key=abc&v=1", "get /x?access_key=***&v=1"),
            ("curl -u ana:hunter2 x", "curl -u ana:*** x"),
            ("using ghp_0123456789abcdefghij", "using ***"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn ordinary_messages_are_left_alone() {
        let text = "a.c:1:2: error: expected ';' before '}' token";
        assert_eq!(mask(text), text);
    }
}

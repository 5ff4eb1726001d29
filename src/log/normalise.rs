//! Undoes what a locale, a terminal or a web page did to the characters of a line.

use std::borrow::Cow;

/// Makes quotes and spaces plain, and drops colour codes that were saved as text.
pub(super) fn normalise(line: &str) -> Cow<'_, str> {
    let mut line = Cow::Borrowed(line);
    if !line.is_ascii() {
        let plain = |c| match c {
            '‘' | '’' | '‚' | '»' | '«' => Some('\''),
            '“' | '”' | '„' => Some('"'),
            '\u{a0}' | '\u{202f}' => Some(' '),
            '：' => Some(':'),
            '\u{80}'..='\u{9f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => None,
            '\u{feff}' => None,
            other => Some(other),
        };
        let mut plainer = String::with_capacity(line.len());
        let mut rest = &*line;
        while let Some(at) = rest.bytes().position(|byte| !byte.is_ascii()) {
            let mut characters = rest[at..].chars();
            plainer.push_str(&rest[..at]);
            plainer.extend(characters.next().and_then(plain));
            rest = characters.as_str();
        }
        plainer.push_str(rest);
        line = Cow::Owned(plainer);
    }
    let code_follows = |at: usize| {
        let mut rest =
            line.as_bytes()[at + 1..].iter().skip_while(|byte| byte.is_ascii_digit() || **byte == b';');
        rest.next() == Some(&b'm') && rest.next() != Some(&b']')
    };
    if memchr::memchr_iter(b'[', line.as_bytes()).any(code_follows) {
        let colour = pattern!(
            r"(?:\^\[|␛|�|←|\\(?:e|033|x1[bB]|u001[bB]))\[[0-9;]*[mK]|\[[0-9][0-9;]*m(?:\[K)?|\[m\[K"
        );
        line = Cow::Owned(colour.replace_all(&line, "").into_owned());
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_that_was_saved_as_text_is_dropped() {
        assert_eq!(normalise("^[[31mFAIL^[[0m: ‘x’ [0;1m[m]"), "FAIL: 'x' [m]");
    }
}

//! Parses one word of a shell script: quotes, variables and substitutions.

use super::syntax::{List, Parser};

const OPERATORS: &[&str] = &[":-", ":=", ":+", ":?", "##", "%%", "//", "-", "=", "+", "?", "#", "%", "/"];

pub(super) type Word = Vec<Part>;

pub(super) enum Part {
    Text(String),
    Quoted(Word),
    /// `${name OPERATOR operand}`; an array's name keeps its index.
    Variable {
        name: String,
        operator: &'static str,
        operand: Word,
    },
    Output(List),
    /// Arithmetic, an array, or a rarer expansion.
    Unknown,
}

impl Parser<'_> {
    /// Empty where an operator or the end of the line comes first.
    pub(super) fn word(&mut self) -> Option<Word> {
        let mut word = self.parts(" \t\n;&|()<>", false)?;
        if matches!(word.last(), Some(Part::Text(text)) if text.ends_with('=')) && self.rest.starts_with('(')
        {
            self.skip_brackets()?;
            word.push(Part::Unknown);
        }
        Some(word)
    }

    fn parts(&mut self, ends: &str, is_quoted: bool) -> Option<Word> {
        let mut word = Vec::new();
        loop {
            let is_special = |c: char| "\\$`\"".contains(c) || c == '\'' && !is_quoted;
            let text = self.take_while(|c| !is_special(c) && !ends.contains(c));
            if !text.is_empty() {
                word.push(Part::Text(text.into()));
            } else if self.rest.is_empty() || self.rest.starts_with(|c| ends.contains(c)) {
                return Some(word);
            } else if !self.take("\\\n") {
                word.push(self.nested(|parser| parser.special(is_quoted))?);
            }
        }
    }

    fn special(&mut self, is_quoted: bool) -> Option<Part> {
        let literal = |text: &str| Part::Quoted(vec![Part::Text(text.into())]);
        match self.advance(1) {
            "'" => Some(literal(self.take_while(|c| c != '\''))).filter(|_| self.take("'")),
            "\"" => self.parts("\"", true).filter(|_| self.take("\"")).map(Part::Quoted),
            "`" => {
                let text = self.take_while(|c| c != '`');
                self.take("`").then(|| self.aside(text).map_or(Part::Unknown, Part::Output))
            }
            "\\" => match self.rest.chars().next()? {
                c if is_quoted && !"\\$`\"".contains(c) => Some(literal("\\")),
                c => Some(literal(self.advance(c.len_utf8()))),
            },
            _ => self.dollar(is_quoted),
        }
    }

    fn dollar(&mut self, is_quoted: bool) -> Option<Part> {
        if self.rest.starts_with("((") {
            return self.skip_brackets().map(|()| Part::Unknown);
        } else if self.take("(") {
            return self.list().filter(|_| self.take(")")).map(Part::Output);
        }
        let is_braced = self.take("{");
        let mut name = match self.rest.chars().next() {
            Some(c) if "@*#?$!-".contains(c) || c.is_ascii_digit() && !is_braced => self.advance(1),
            _ => self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'),
        }
        .to_owned();
        if !is_braced {
            let plain = |name| Part::Variable { name, operator: "", operand: Vec::new() };
            return Some(if name.is_empty() { Part::Text("$".into()) } else { plain(name) });
        }
        if self.rest.starts_with('[') {
            name += self.take_while(|c| c != ']');
            self.take("]");
        }
        let operator = OPERATORS.iter().copied().find(|operator| self.take(operator)).unwrap_or_default();
        let operand = self.parts("}", is_quoted).filter(|_| self.take("}"))?;
        let is_understood = !operator.is_empty() || operand.is_empty();
        Some(if is_understood { Part::Variable { name, operator, operand } } else { Part::Unknown })
    }

    /// From an opening round bracket to its partner.
    pub(super) fn skip_brackets(&mut self) -> Option<()> {
        let mut depth = 0;
        let end = self.rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        })?;
        self.advance(end + 1);
        Some(())
    }
}

//! Parses the commands of a POSIX or Bash script. Redirections and here-documents are dropped.

use std::rc::Rc;

use super::words::{Part, Word};

const DEEPEST: usize = 48;
const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(super) type List = Vec<Command>;

pub(super) enum Command {
    Simple {
        line: usize,
        words: Vec<Word>,
    },
    If {
        condition: List,
        then: List,
        otherwise: List,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, List)>,
    },
    /// Without items it goes over the arguments.
    For {
        name: String,
        items: Option<Vec<Word>>,
        body: List,
    },
    While {
        condition: List,
        goes_on_if: bool,
        body: List,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    Group(List),
    Subshell(List),
    /// Each further command runs if the status so far is its flag: true for `&&`, false for `||`.
    Sequence(Box<Command>, Vec<(bool, Command)>),
    Not(Box<Command>),
    Pipe(List),
    Arithmetic,
}

pub(super) struct Parser<'t> {
    pub(super) rest: &'t str,
    line: usize,
    depth: usize,
    /// The end marks of the here-documents that start after this line.
    documents: Vec<String>,
}

/// The error is the line that is not understood.
pub(super) fn parse(text: &str) -> Result<List, usize> {
    let mut parser = Parser { rest: text, line: 1, depth: 0, documents: Vec::new() };
    parser.list().filter(|_| parser.rest.is_empty()).ok_or(parser.line)
}

impl<'t> Parser<'t> {
    pub(super) fn advance(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    pub(super) fn take(&mut self, text: &str) -> bool {
        self.rest.starts_with(text) && !self.advance(text.len()).is_empty()
    }

    pub(super) fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        self.advance(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth < DEEPEST { parse(self) } else { None };
        self.depth -= 1;
        parsed
    }

    /// Parses text that was just passed over, such as that between backquotes, at this depth.
    pub(super) fn aside(&self, text: &str) -> Option<List> {
        let line = self.line - text.matches('\n').count();
        Parser { rest: text, line, documents: Vec::new(), ..*self }.list()
    }

    fn blanks(&mut self) {
        while !self.take_while(|c| c == ' ' || c == '\t').is_empty() || self.take("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    pub(super) fn newlines(&mut self) {
        self.blanks();
        while self.take("\n") {
            for mark in std::mem::take(&mut self.documents) {
                while !self.rest.is_empty() && self.take_while(|c| c != '\n').trim() != mark {
                    self.take("\n");
                }
            }
            self.blanks();
        }
    }

    fn sees(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword);
        after.is_some_and(|after| after.is_empty() || after.starts_with(|c| " \t\n;&|()<>".contains(c)))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.sees(keyword) && self.take(keyword)
    }

    fn list_until(&mut self, keyword: &str) -> Option<List> {
        self.list().filter(|_| self.keyword(keyword))
    }

    pub(super) fn list(&mut self) -> Option<List> {
        let mut list = Vec::new();
        loop {
            self.newlines();
            if self.rest.is_empty()
                || self.rest.starts_with([')', ';'])
                || CLOSERS.iter().any(|word| self.sees(word))
            {
                return Some(list);
            }
            list.push(self.nested(Self::sequence)?);
            if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") && !self.take(";") {
                self.take("&");
            }
        }
    }

    fn sequence(&mut self) -> Option<Command> {
        let (first, mut others) = (self.pipe()?, Vec::new());
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| self.take(operator)) {
            self.newlines();
            others.push((operator == "&&", self.pipe()?));
        }
        Some(if others.is_empty() { first } else { Command::Sequence(first.into(), others) })
    }

    fn pipe(&mut self) -> Option<Command> {
        let is_negated = self.keyword("!");
        let mut parts = vec![self.command()?];
        while !self.rest.starts_with("||") && (self.take("|&") || self.take("|")) {
            self.newlines();
            parts.push(self.command()?);
        }
        let command = if parts.len() == 1 { parts.pop()? } else { Command::Pipe(parts) };
        Some(if is_negated { Command::Not(command.into()) } else { command })
    }

    fn command(&mut self) -> Option<Command> {
        let command = if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("for") {
            self.iteration()?
        } else if let Some(word) = ["while", "until"].into_iter().find(|word| self.keyword(word)) {
            Command::While {
                condition: self.list_until("do")?,
                goes_on_if: word == "while",
                body: self.list_until("done")?,
            }
        } else if self.keyword("{") {
            Command::Group(self.list_until("}")?)
        } else if self.rest.starts_with("((") {
            self.skip_brackets()?;
            Command::Arithmetic
        } else if self.take("(") {
            Command::Subshell(self.list().filter(|_| self.take(")"))?)
        } else if self.sees("[[") {
            self.extended_test()?
        } else {
            return self.simple();
        };
        self.words()?.is_empty().then_some(command)
    }

    fn conditional(&mut self) -> Option<Command> {
        let (condition, then) = (self.list_until("then")?, self.list()?);
        let otherwise = if self.keyword("elif") {
            vec![self.nested(Self::conditional)?]
        } else {
            self.keyword("else");
            self.list_until("fi")?
        };
        Some(Command::If { condition, then, otherwise })
    }

    fn case(&mut self) -> Option<Command> {
        self.blanks();
        let (subject, mut arms) = (self.word()?, Vec::new());
        self.newlines();
        self.keyword("in").then_some(())?;
        loop {
            self.newlines();
            if self.keyword("esac") {
                return Some(Command::Case { subject, arms });
            }
            self.take("(");
            let mut patterns = self.words()?;
            while self.take("|") {
                patterns.extend(self.words()?);
            }
            self.take(")").then_some(())?;
            arms.push((patterns, self.list()?));
            self.take_while(|c| c == ';' || c == '&');
        }
    }

    fn iteration(&mut self) -> Option<Command> {
        self.blanks();
        if self.rest.starts_with("((") {
            self.skip_brackets()?;
        }
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_').into();
        self.newlines();
        let items = if self.keyword("in") { Some(self.words()?) } else { None };
        self.take(";");
        self.list_until("do")?;
        Some(Command::For { name, items, body: self.list_until("done")? })
    }

    /// Between `[[` and `]]` operators are plain words, and no word is split.
    fn extended_test(&mut self) -> Option<Command> {
        let (line, mut words) = (self.line, Vec::new());
        loop {
            self.newlines();
            let is_last = self.sees("]]");
            words.push(match self.take_while(|c| "&|()<>".contains(c)) {
                "" => self.word().filter(|word| !word.is_empty())?,
                operator => vec![Part::Text(operator.into())],
            });
            if is_last {
                return Some(Command::Simple { line, words });
            }
        }
    }

    fn simple(&mut self) -> Option<Command> {
        let is_declared = self.keyword("function");
        let (line, length, words) = (self.line, self.rest.len(), self.words()?);
        let first = match words.first().map(Vec::as_slice) {
            Some([Part::Text(text)]) => text.clone(),
            _ => String::new(),
        };
        let has_brackets = self.take("(");
        if !has_brackets && !is_declared {
            return (self.rest.len() < length).then_some(Command::Simple { line, words });
        }
        self.blanks();
        (!has_brackets || self.take(")")).then_some(())?;
        self.newlines();
        // `function name {` has had its brace read as a word.
        let body =
            if words.len() > 1 { Command::Group(self.list_until("}")?) } else { self.nested(Self::command)? };
        Some(Command::Function { name: first, body: body.into() })
    }

    /// The words up to the next operator.
    fn words(&mut self) -> Option<Vec<Word>> {
        let mut words = Vec::new();
        loop {
            self.blanks();
            let after_descriptor = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
            if self.rest.starts_with("<(") || self.rest.starts_with(">(") {
                self.advance(1);
                self.skip_brackets()?;
            } else if after_descriptor.starts_with(['<', '>']) || self.rest.starts_with("&>") {
                self.redirection()?;
            } else {
                match self.word()? {
                    word if word.is_empty() => return Some(words),
                    word => words.push(word),
                }
            }
        }
    }

    fn redirection(&mut self) -> Option<()> {
        self.take_while(|c| c.is_ascii_digit());
        let is_document = self.take_while(|c| "<>&|".contains(c)) == "<<";
        self.take("-");
        self.blanks();
        let start = self.rest;
        self.word()?;
        if is_document {
            self.documents.push(start[..start.len() - self.rest.len()].replace(['\'', '"', '\\'], ""));
        }
        Some(())
    }
}

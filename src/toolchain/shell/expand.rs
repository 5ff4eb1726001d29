//! Turns the words of a script into fields, as far as their values can be told.

use super::evaluate::{Reader, State};
use super::words::{Part, Word};
use crate::text::Pattern;

/// No path or flag is longer, and a script that doubles a value in a loop must end.
const LONGEST_VALUE: usize = 1 << 15;
/// Trimming tries each place to cut.
const LONGEST_TRIMMED: usize = 1 << 10;
const MOST_FIELDS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Field {
    Known(String),
    Unknown,
    /// The arguments of whoever called the wrapper.
    Passed,
}

impl Field {
    pub(super) fn known(&self) -> Option<&str> {
        if let Self::Known(text) = self { Some(text) } else { None }
    }
}

impl From<Option<String>> for Field {
    fn from(value: Option<String>) -> Self {
        value.map_or(Self::Unknown, Self::Known)
    }
}

impl Reader<'_> {
    pub(super) fn fields(&mut self, state: &mut State, words: &[Word]) -> Vec<Field> {
        words.iter().flat_map(|word| self.split(state, word)).take(MOST_FIELDS).collect()
    }

    fn split(&mut self, state: &mut State, word: &Word) -> Vec<Field> {
        match list_in(word) {
            Some("@" | "*") => return state.arguments.clone(),
            Some(_) => return vec![Field::Passed],
            None => {}
        }
        let is_split = word.iter().any(|part| matches!(part, Part::Variable { .. } | Part::Output(_)))
            && !word.iter().any(|part| matches!(part, Part::Quoted(_)));
        match self.text(state, word) {
            Some(text) if is_split => {
                text.split_whitespace().map(|field| Field::Known(field.into())).collect()
            }
            text => vec![text.into()],
        }
    }

    pub(super) fn text(&mut self, state: &mut State, word: &[Part]) -> Option<String> {
        let parts = word.iter().enumerate().map(|(index, part)| match part {
            Part::Text(text) if index == 0 && text.starts_with("~/") => {
                Some(self.variable(state, "HOME")? + &text[1..])
            }
            Part::Text(text) => Some(text.clone()),
            Part::Quoted(word) => self.text(state, word),
            Part::Variable { name, operator, operand } => self.parameter(state, name, operator, operand),
            Part::Output(list) => self.output(state, list),
            Part::Unknown => None,
        });
        parts.collect::<Option<String>>().filter(|text| text.len() < LONGEST_VALUE)
    }

    /// Empty for a variable that is not set.
    pub(super) fn variable(&self, state: &State, name: &str) -> Option<String> {
        match (name, name.parse::<usize>()) {
            ("0" | "BASH_SOURCE" | "BASH_SOURCE[0", _) => Some(self.script.clone()),
            ("PWD", _) => state.folder.clone(),
            (_, Ok(position)) => {
                let known: Option<Vec<&str>> =
                    state.arguments.iter().take(position).map(Field::known).collect();
                Some(known?.get(position.checked_sub(1)?).copied().unwrap_or_default().into())
            }
            _ if state.variables.contains_key(name) => state.variables[name].clone(),
            ("RANDOM" | "OSTYPE" | "HOSTTYPE" | "UID" | "EUID", _) => None,
            _ if state.has_lost_track || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => None,
            _ => Some(self.site.var(name).unwrap_or_default().into()),
        }
    }

    fn parameter(&mut self, state: &mut State, name: &str, operator: &str, operand: &Word) -> Option<String> {
        let value = self.variable(state, name)?;
        let cuts = || value.char_indices().map(|(at, _)| at).chain([value.len()]);
        match operator.trim_start_matches(':') {
            "#" | "##" | "%" | "%%" if value.len() > LONGEST_TRIMMED => None,
            "-" if value.is_empty() => self.text(state, operand),
            "=" if value.is_empty() => {
                let default = self.text(state, operand);
                state.variables.insert(name.into(), default.clone());
                default
            }
            "+" if !value.is_empty() => self.text(state, operand),
            "#" | "##" => {
                let glob = glob(&self.text(state, operand)?)?;
                let mut fits = cuts().filter(|at| glob.is_match(&value[..*at]));
                let cut = if operator == "#" { fits.next() } else { fits.next_back() };
                Some(value[cut.unwrap_or(0)..].into())
            }
            "%" | "%%" => {
                let glob = glob(&self.text(state, operand)?)?;
                let mut fits = cuts().filter(|at| glob.is_match(&value[*at..]));
                let cut = if operator == "%%" { fits.next() } else { fits.next_back() };
                Some(value[..cut.unwrap_or(value.len())].into())
            }
            "/" | "//" => {
                let operand =
                    self.text(state, operand).filter(|text| !text.contains(['*', '?', '[', '#', '%']))?;
                let (old, new) =
                    operand.split_once('/').filter(|(old, new)| !old.is_empty() && !new.contains('/'))?;
                Some(value.replacen(old, new, if operator == "/" { 1 } else { MOST_FIELDS }))
            }
            _ => Some(value),
        }
    }
}

/// The name of the list that a word such as `"$@"`, `${1+"$@"}` or `"${array[@]}"` stands for.
fn list_in(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Quoted(inner)] | [Part::Variable { operator: "+" | ":+", operand: inner, .. }] => {
            list_in(inner)
        }
        [Part::Variable { name, .. }] if name.ends_with(['@', '*']) => Some(name),
        _ => None,
    }
}

/// A shell pattern as a regular expression for a whole text.
pub(super) fn glob(pattern: &str) -> Option<Pattern> {
    let translate = |c: char| match c {
        '*' => ".*".into(),
        '?' => ".".into(),
        '[' | ']' | '-' => c.to_string(),
        _ => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    let body: String = pattern.chars().map(translate).collect();
    Pattern::new(&format!(r"(?s)\A{}\z", body.replace("[!", "[^"))).ok()
}

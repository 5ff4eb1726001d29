//! A rule's literals and patterns, with the quick tests that spare most searches and most compiling.

use std::sync::OnceLock;

use serde::Deserialize;

use crate::log::Sketch;
use crate::text::{Pattern, contains_any, contains_word};

/// A literal that is looked for in any letter case.
#[derive(Debug)]
pub(super) struct Word {
    pub(super) text: String,
    sketch: Sketch,
}

impl Word {
    pub(super) fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { sketch: sketch_of_lines(&text), text }
    }

    pub(super) fn is_in(&self, text: &str, sketch: &Sketch) -> bool {
        sketch.covers(&self.sketch) && contains_word(text, &self.text)
    }
}

fn sketch_of_lines(text: &str) -> Sketch {
    Sketch::union(text.split('\n').map(Sketch::of))
}

/// The words that one way of matching a pattern needs, each with whether its letter case is fixed.
#[derive(Debug, Deserialize)]
#[serde(from = "Vec<(String, bool)>")]
struct Way {
    words: Vec<(String, bool)>,
    /// Of all the words together.
    sketch: Sketch,
}

impl From<Vec<(String, bool)>> for Way {
    fn from(words: Vec<(String, bool)>) -> Self {
        Self { sketch: Sketch::union(words.iter().map(|(word, _)| sketch_of_lines(word))), words }
    }
}

impl Way {
    fn is_open(&self, text: &str, sketch: &Sketch) -> bool {
        let holds = |(word, has_case): &(String, bool)| {
            if *has_case { text.contains(word) } else { contains_word(text, word) }
        };
        sketch.covers(&self.sketch) && self.words.iter().all(holds)
    }
}

/// A pattern that is compiled when a text first could match it.
#[derive(Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct LazyPattern {
    pub(crate) source: String,
    /// Every match goes one of these ways. Empty where that is not known.
    needles: Vec<Way>,
    /// It never needs to see a line break. `^` then marks only the start, where a search can give up.
    pub(super) one_line: bool,
    /// Without named groups, whether it matches may be all that is asked, which is quicker than where.
    pub(super) has_names: bool,
    compiled: OnceLock<Result<Pattern, regex::Error>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string")]
enum Written {
    ByUser(String),
    BuiltIn {
        source: String,
        needles: Vec<Way>,
        #[serde(default)]
        one_line: bool,
    },
}

impl From<Written> for LazyPattern {
    fn from(written: Written) -> Self {
        let (source, needles, one_line) = match written {
            Written::ByUser(source) => (source, Vec::new(), false),
            Written::BuiltIn { source, needles, one_line } => (source, needles, one_line),
        };
        Self {
            has_names: contains_any(&source, &["(?<", "(?P<"]),
            source,
            needles,
            one_line,
            compiled: OnceLock::new(),
        }
    }
}

impl LazyPattern {
    pub(super) fn compiled(&self) -> Result<&Pattern, &regex::Error> {
        let flags = if self.one_line { "(?-m)" } else { "" };
        self.compiled.get_or_init(|| Pattern::new(&format!("{flags}{}", self.source))).as_ref()
    }

    /// The pattern, unless it is plain without compiling it that `text` cannot match.
    pub(super) fn for_text(&self, text: &str, sketch: &Sketch) -> Option<&Pattern> {
        let may_match = self.needles.is_empty() || self.needles.iter().any(|way| way.is_open(text, sketch));
        may_match.then(|| self.compiled().ok())?
    }

    pub(super) fn is_match(&self, text: &str, sketch: &Sketch) -> bool {
        self.for_text(text, sketch).is_some_and(|pattern| pattern.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn the_words_of_a_pattern_rule_out_no_example_that_it_matches() {
        let rules = RuleSet::load(&[]).unwrap();
        let all = || rules.entries().iter().map(|entry| entry.rule());
        let texts = all().flat_map(|rule| &rule.example).map(|text| (text, sketch_of_lines(text)));
        let (texts, mut matches) = (texts.collect::<Vec<_>>(), 0);
        for (_, pattern) in all().flat_map(|rule| rule.patterns()) {
            for (text, sketch) in texts.iter().filter(|(text, _)| pattern.compiled().unwrap().is_match(text))
            {
                assert!(pattern.for_text(text, sketch).is_some(), "{} in {text}", pattern.source);
                matches += 1;
            }
        }
        assert!(matches > texts.len());
    }
}

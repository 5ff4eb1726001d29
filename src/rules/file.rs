//! Reads users' rule files, and says where one is faulty.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::Deserialize;
use toml::Spanned;

use super::pattern::Word;
use super::rule::FORMAT;
use super::{Entry, Fault, Rule};
use crate::input;

#[derive(Debug)]
pub(crate) struct RuleError {
    file: String,
    line: Option<usize>,
    reason: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}: {}", self.file, self.reason),
            None => write!(out, "cannot read rules from {}: {}", self.file, self.reason),
        }
    }
}

pub(super) struct RuleFile {
    name: String,
    text: String,
}

/// Each named file, and the `.toml` files in each named folder.
pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<RuleFile>, RuleError> {
    let unreadable = |path: &Path, error: io::Error| RuleError {
        file: path.display().to_string(),
        line: None,
        reason: error.to_string(),
    };
    let mut files = Vec::new();
    for path in paths {
        for path in expand(path).map_err(|error| unreadable(path, error))? {
            let text = input::whole_text(&path);
            files.push(RuleFile {
                name: path.display().to_string(),
                text: text.map_err(|error| unreadable(&path, error))?,
            });
        }
    }
    Ok(files)
}

fn expand(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml") && path.is_file());
    paths.sort();
    if paths.is_empty() { Err(io::Error::other("the folder holds no `.toml` file")) } else { Ok(paths) }
}

impl RuleFile {
    pub(super) fn entries(&self) -> Result<Vec<Entry>, RuleError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<Spanned<i64>>,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Body {
            #[serde(rename = "format")]
            _format: i64,
            #[serde(default)]
            rule: Vec<Spanned<Rule>>,
        }

        // The version comes first: a later format's keys would only make a confusing error.
        match self.parse::<Header>()?.format {
            None => return Err(self.at(0, format!("a rule file starts with `format = {FORMAT}`"))),
            Some(format) if *format.get_ref() != FORMAT => {
                let reason = format!("this buildwhy reads rule format {FORMAT}, not {}", format.get_ref());
                return Err(self.at(format.span().start, reason));
            }
            Some(_) => {}
        }
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let entry = |rule: Spanned<Rule>| {
            let line = Some(1 + breaks.partition_point(|at| *at < rule.span().start));
            let rule = rule.into_inner();
            let (id, literals, refines) =
                (rule.id.clone(), rule.literal.iter().map(Word::new).collect(), rule.refines.clone());
            Entry {
                id,
                file: self.name.clone(),
                line,
                literals,
                refines,
                json: "",
                rule: Box::new(rule).into(),
            }
        };
        Ok(self.parse::<Body>()?.rule.into_iter().map(entry).collect())
    }

    /// Places a fault at the line of its key, or else at the start of its rule.
    pub(super) fn error(&self, entry: &Entry, fault: &Fault) -> RuleError {
        let start = entry.line.unwrap_or(1);
        let lines =
            (1..).zip(self.text.lines()).skip(start).take_while(|(_, line)| line.trim() != "[[rule]]");
        let mut keyed =
            lines.filter(|(_, line)| line.split('=').next().is_some_and(|key| key.trim() == fault.key));
        let line = keyed.next().map_or(start, |(number, _)| number);
        RuleError {
            file: self.name.clone(),
            line: Some(line),
            reason: format!("rule `{}`: {}", entry.id, fault.reason),
        }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, RuleError> {
        toml::from_str(&self.text)
            .map_err(|error| self.at(error.span().map_or(0, |span| span.start), error.message().into()))
    }

    fn at(&self, offset: usize, reason: String) -> RuleError {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        RuleError { file: self.name.clone(), line: Some(line), reason }
    }
}

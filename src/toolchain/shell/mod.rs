//! Works out which program a shell wrapper hands its arguments to, by reading it. Nothing is run.
//!
//! The wrapper's arguments are unknown, so a condition is true, false or unknown, and both sides of an
//! unknown one are read. The answer is a program only if every side that runs one runs the same.

mod builtins;
mod evaluate;
mod expand;
mod syntax;
mod words;

use std::collections::BTreeMap;

use super::Site;
use crate::text::listing;

pub(super) const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "ksh", "zsh"];

/// A program about to be started: its name, the arguments that wrappers put before the caller's own,
/// and the variables that they changed. `None` is a value that cannot be told.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    pub(super) variables: BTreeMap<String, Option<String>>,
}

impl Call {
    pub(super) fn var<'a>(&'a self, site: &'a Site, name: &str) -> Option<&'a str> {
        let value = self.variables.get(name).map_or_else(|| site.var(name), Option::as_deref);
        value.filter(|value| !value.is_empty())
    }

    pub(super) fn search_path(&self, site: &Site) -> Vec<String> {
        self.var(site, "PATH").map(|list| site.split(list)).unwrap_or_default()
    }
}

pub(crate) enum Handover {
    To {
        call: Call,
        line: usize,
    },
    /// The script does its work itself.
    Nowhere,
    /// Why it cannot be told.
    Unknown(String),
}

/// `path` is the script as it was started, which is its `$0`.
pub(crate) fn follow(site: &Site, path: &str, text: &str, call: &Call) -> Handover {
    let script = match syntax::parse(text) {
        Ok(script) => script,
        Err(line) => return Handover::Unknown(format!("the shell syntax at line {line} is not understood")),
    };
    let Some(mut starts) = evaluate::starts(site, path, &script, call) else {
        return Handover::Unknown("it is too long to work through".into());
    };
    if let Some(start) = starts.iter().find(|start| start.call.is_none()) {
        return Handover::Unknown(format!(
            "line {} runs a program that is known only when the script runs",
            start.line
        ));
    }
    let mut programs: Vec<String> =
        starts.iter().filter_map(|start| Some(start.call.clone()?.program)).collect();
    programs.sort();
    programs.dedup();
    match starts.pop() {
        Some(evaluate::Start { call: Some(call), line }) if programs.len() == 1 => {
            Handover::To { call, line }
        }
        Some(_) => Handover::Unknown(format!(
            "it chooses among {} by something that is known only when it runs",
            listing(programs).unwrap_or_default()
        )),
        None => Handover::Nowhere,
    }
}

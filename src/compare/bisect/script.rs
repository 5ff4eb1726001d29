//! Puts a version into the user's command, as data.
//!
//! No shell of ours is involved, but COMMAND may start one, as in `sh -c 'make V={}'`, which may
//! start another. No quoting holds through an unknown number of shells. So an ordinary version, which
//! means nothing to any shell, goes anywhere, and any other only where it cannot be part of a script.

use crate::text::base_name;

const PLACEHOLDER: &str = "{}";

/// Programs that make a script of their arguments.
const JOINERS: &[&str] = &["cmd", "eval", "parallel", "powershell", "pwsh", "ssh", "watch", "wsl"];

pub(super) fn require_placeholder(command: &[String]) -> Result<(), String> {
    if command.iter().any(|word| word.contains(PLACEHOLDER)) {
        return Ok(());
    }
    Err("COMMAND has no `{}` to stand for the version, so every trial would be the same".into())
}

pub(super) fn names_program(command: &[String]) -> bool {
    command.first().is_some_and(|program| program.contains(PLACEHOLDER))
}

/// `None` where the version could be read as code.
pub(super) fn fill(command: &[String], version: &str) -> Option<Vec<String>> {
    let is_ordinary = pattern!(r"\A[\w.+/@-][\w.+/@:!~-]*\z").is_match(version);
    (is_ordinary || !has_script(command))
        .then(|| command.iter().map(|word| word.replace(PLACEHOLDER, version)).collect())
}

fn has_script(command: &[String]) -> bool {
    let joins = |word: &String| JOINERS.contains(&base_name(word).to_lowercase().trim_end_matches(".exe"));
    let takes_script = pattern!(r"\A(?:-[a-zA-Z]*[ceS]|--(?:command|eval|run))(?:=|\z)");
    command.iter().enumerate().filter(|(_, word)| word.contains(PLACEHOLDER)).any(|(at, word)| {
        let is_bare = pattern!(r"\A[\w.+/\\@:=,-]*\z").is_match(&word.replace(PLACEHOLDER, ""));
        !is_bare
            || command[at.saturating_sub(1)..=at].iter().any(|word| takes_script.is_match(word))
            || command[..at].iter().any(joins)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(command: &str, version: &str) -> Option<String> {
        fill(&shlex::split(command).unwrap(), version).map(|words| words.join("|"))
    }

    #[test]
    fn ordinary_versions_go_into_scripts() {
        for version in ["3.12.4", "1!2.0rc1+cu121", "1:2.3~beta-1", "release/v2"] {
            assert_eq!(filled("sh -c 'make V={}'", version), Some(format!("sh|-c|make V={version}")));
        }
    }

    #[test]
    fn other_versions_go_only_into_arguments() {
        for version in ["1; id", "$(id)", "1\nid", "*", "~", "a'b"] {
            for script in ["sh -c 'make V={}'", "bash -ec {}", "ssh host make V={}", "nix-shell --run=v{}"] {
                assert_eq!(filled(script, version), None, "{script}");
            }
            assert_eq!(filled("pip install x=={}", version), Some(format!("pip|install|x=={version}")));
            assert_eq!(
                filled("sh -c 'ls \"$1\"' sh {}", version),
                Some(format!("sh|-c|ls \"$1\"|sh|{version}"))
            );
        }
    }
}

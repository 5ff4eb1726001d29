//! The environment variables that a line sets or lists.

use super::commands::split;
use super::facts::{Facts, Showing};
use super::{Kind, noise};

pub(super) const VARIABLES: Showing = Showing::Listed("variables");

/// Words after which assignments follow, in a shell, a Dockerfile or a recipe.
const SETTERS: &[&str] =
    &["export", "env", "set", "SET", "declare", "-x", "ENV", "ARG", "setenv", "make", "gmake"];

pub(super) fn see(number: u64, line: &str, is_typed: bool, facts: &mut Facts) {
    if is_typed {
        facts.expect(VARIABLES);
    }
    let Some((before, after)) = line.split_once('=') else { return };
    let (name, value) = (before.trim_end().trim_start_matches("$env:"), after.trim_start());
    let opening = line.split(' ').next().unwrap_or_default();
    if is_name(name) && (!is_typed || line.starts_with("$env:")) {
        // The `cc` crate prints each variable that it reads, as Rust does an `Option`.
        let optional = value.strip_prefix("Some(").and_then(|value| value.strip_suffix(')'));
        let showing = if optional.is_some() || value == "None" { Showing::Partial("cc") } else { VARIABLES };
        let value = optional.unwrap_or(if value == "None" { "" } else { value });
        let value = value.trim_end_matches([';', '\\', ' ']).trim_matches(['"', '\'']);
        add(number, name, value, showing, facts);
    } else if is_typed || SETTERS.contains(&opening) {
        for word in split(line) {
            if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) {
                add(number, name, value, VARIABLES, facts);
            }
        }
    }
}

fn is_name(word: &str) -> bool {
    pattern!(r"^(?:[A-Z][A-Z\d_]+(?:_[\w-]+)?|Path|npm_config_\w+|(?:https?|no)_proxy)$").is_match(word)
}

pub(super) fn add(number: u64, name: &str, value: &str, showing: Showing, facts: &mut Facts) {
    let of_the_run = pattern!(concat!(
        r"^(?:GITHUB|RUNNER|ACTIONS|CI|GITLAB|TRAVIS|CIRCLE|BUILDKITE|JENKINS|HUDSON|JOB|AGENT|SYSTEM|APPVEYOR|SSH|XDG",
        r"|TERM|TMUX|SLURM|CARGO_(?:PKG|MANIFEST|MAKEFLAGS|TARGET_(?:TMP)?DIR)|RUN|NODE_(?:NAME|LABELS)|EXECUTOR)(?:_|$)",
        r"|^(?:HOME|USERPROFILE|WORKSPACE|OUT_DIR|TMP|TEMP|TMPDIR|SHLVL|COLUMNS|LINES|MAKELEVEL|MFLAGS|MAKEFLAGS|RANDOM",
        r"|COMPUTERNAME|CPU_COUNT|NPROC|JOURNAL_STREAM|SYSTEMD_EXEC_PID|BUILD_DISPLAY_NAME|LS_COLORS|INIT_CWD)$",
    ));
    if !of_the_run.is_match(name) && !noise::is_volatile(name) {
        let value = pattern!(r"(://)[^/\s@]+@").replace_all(value, "${1}***@");
        facts.add(Kind::Environment, name, &noise::scrub(value.trim()), showing, number);
    }
}

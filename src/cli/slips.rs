//! The command that someone meant, who typed another.

use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

use super::{Arguments, Format};
use crate::input::{self, archive};
use crate::text::shell_word;
use crate::toolchain::{Site, inherited_environment};

/// For arguments that start with a word which is no command and no file, and would be taken for a log.
pub(super) fn in_arguments(arguments: &[OsString]) -> Option<String> {
    let words: Vec<&str> = arguments.iter().skip(1).map(|word| word.to_str()).collect::<Option<_>>()?;
    let words = words.strip_prefix(&["--"]).unwrap_or(&words);
    let first = words
        .first()
        .filter(|word| pattern!(r"\A\w[\w+-]*\z").is_match(word) && !Path::new(word).exists())?;
    let program = Arguments::command();
    let commands = || program.get_subcommands().map(|command| command.get_name()).chain(["help"]);
    if commands().any(|command| command == *first) {
        return None;
    }
    if Site::new(None, inherited_environment(), &[]).ok()?.find(first).is_some() {
        let build: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        return Some(format!(
            "`{first}` is a program, not a log; to run a build: buildwhy run -- {}",
            build.join(" ")
        ));
    }
    let meant =
        commands().find(|command| strsim::damerau_levenshtein(command, first) <= command.len() / 3)?;
    Some(format!("there is no command or log `{first}`; did you mean `buildwhy {meant}`?"))
}

/// What to add to the refusal of `path` as a log.
pub(super) fn as_log(path: &Path) -> Option<String> {
    if input::is_stdin(path) {
        return Some("to pipe a build, include its standard error: `make 2>&1 | buildwhy`".into());
    }
    let name = path.to_string_lossy();
    let [check, triage] =
        ["check", "triage"].map(|command| format!("`buildwhy {command} {}`", shell_word(&name)));
    // A pipe must not be opened again.
    let is_archive = || path.is_file() && archive::recognise(path).is_ok_and(|container| container.is_some());
    if path.is_file() && crate::package::is_for_check(path) {
        Some(format!("{check} says whether it loads"))
    } else {
        (path.is_dir() || is_archive())
            .then(|| format!("{triage} reads the logs in it, and {check} the binaries"))
    }
}

/// For a build that was given as one word, which only a shell could run.
pub(super) fn in_build(words: &[OsString]) -> Option<String> {
    let [script] = words else { return None };
    let script = script.to_str().filter(|script| script.contains(' ') && !Path::new(script).exists())?;
    Some(format!(
        "no shell reads the command; leave its quotes off, or use: buildwhy run -- sh -c {}",
        shell_word(script)
    ))
}

/// For an `--output` whose extension names another of the `formats` than the text that it will get.
pub(super) fn in_output(output: &Path, formats: &[Format]) -> Option<String> {
    let format = match output.extension()?.to_str()? {
        "json" => Format::Json,
        "html" => Format::Html,
        "sarif" => Format::Sarif,
        "md" => Format::Markdown,
        _ => return None,
    };
    formats
        .contains(&format)
        .then(|| format!("{} gets plain text; add `--format {format}` if you meant that", output.display()))
}

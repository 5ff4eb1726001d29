//! The user's command as a list of plain steps, so that a remedy can give it back with a change.

use crate::text::{base_name, shell_word};

/// The words of each step. A script that is more than steps joined by `&&` stays one `sh -c` step.
#[derive(Clone, Debug, Default)]
pub(super) struct Steps(pub(super) Vec<Vec<String>>);

/// `NAME=VALUE`.
pub(crate) fn setting(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| pattern!(r"^[A-Za-z_]\w*$").is_match(name))
}

/// The place of a step's program, after `env` and the variables that it sets.
fn start(step: &[String]) -> usize {
    let is_launcher =
        |word: &str| ["env", "nice", "time", "sudo", "exec", "ccache"].contains(&base_name(word));
    step.iter().take_while(|word| is_launcher(word) || setting(word).is_some()).count()
}

/// The name of a step's program; `pip` for `python -m pip`.
pub(super) fn program(step: &[String]) -> &str {
    match &step[start(step)..] {
        [python, option, module, ..] if base_name(python).starts_with("python") && option == "-m" => module,
        [program, ..] => base_name(program),
        [] => "",
    }
}

impl Steps {
    pub(super) fn of(command: &[String]) -> Self {
        let plain = match command {
            [shell, option, script]
                if ["sh", "bash", "dash", "zsh"].contains(&base_name(shell)) && option.ends_with('c') =>
            {
                shlex::split(script)
                    .filter(|_| !script.replace("&&", "").contains(|c| "$`|&;<>()*?~\n".contains(c)))
            }
            _ => None,
        };
        match plain {
            Some(words) => Self(words.split(|word| word == "&&").map(<[String]>::to_vec).collect()),
            None => Self(Some(command.to_vec()).filter(|step| !step.is_empty()).into_iter().collect()),
        }
    }

    /// Every word, those within a script too.
    pub(super) fn words(&self) -> Vec<String> {
        let within = |word: &String| match shlex::split(word) {
            Some(inner) if setting(word).is_none() || word.contains([';', '&']) => {
                inner.iter().map(|word| word.trim_matches([';', '(', ')']).to_owned()).collect()
            }
            _ => vec![word.clone()],
        };
        self.0.iter().flatten().flat_map(within).collect()
    }

    /// The folders that the command names for the build to work in.
    pub(super) fn entered(&self) -> Vec<String> {
        let words = self.words();
        let pairs =
            words.windows(2).filter(|pair| ["cd", "-C", "-S", "-B", "--build"].contains(&pair[0].as_str()));
        pairs.map(|pair| pair[1].clone()).collect()
    }

    /// Each step's program, as it was written.
    pub(super) fn programs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| step.get(start(step))).map(String::as_str)
    }

    pub(super) fn position(&self, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        self.0.iter().rposition(|step| is_wanted(program(step)))
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.0.iter().flatten().any(|word| word.contains(text))
    }

    /// To be pasted; `None` for no steps.
    pub(super) fn text(&self) -> Option<String> {
        let quoted = |word: &String| match setting(word) {
            Some((name, value)) if !value.is_empty() => format!("{name}={}", shell_word(value)),
            _ if word.is_empty() => "''".to_owned(),
            _ => shell_word(word).into_owned(),
        };
        let steps: Vec<String> =
            self.0.iter().map(|step| step.iter().map(quoted).collect::<Vec<_>>().join(" ")).collect();
        let text = Some(steps.join(" && ")).filter(|text| !text.is_empty())?;
        Some(if self.position(|program| program == "cd").is_some() { format!("({text})") } else { text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> Steps {
        Steps::of(&["sh", "-c", text].map(String::from))
    }

    #[test]
    fn a_plain_script_becomes_steps_and_comes_back_the_same() {
        let steps = script("CFLAGS='-O2 -g' ./configure && make -j2");
        assert_eq!(steps.position(|program| program == "make"), Some(1));
        assert_eq!(steps.text().unwrap(), "CFLAGS='-O2 -g' ./configure && make -j2");
    }

    #[test]
    fn a_script_that_expands_anything_is_left_whole() {
        let steps = script("ulimit -v 9; CC=tcc make $GOAL");
        assert_eq!(steps.0.len(), 1);
        assert!(steps.words().contains(&"CC=tcc".to_owned()));
    }
}

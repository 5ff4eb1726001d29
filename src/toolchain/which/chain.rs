//! The steps from a name to a program: links, scripts and shims.

use super::shims::{self, Shim};
use crate::log::Platform;
use crate::machine::{Node, path};
use crate::text::{base_name, shell_word};
use crate::toolchain::Site;
use crate::toolchain::shell::{self, Call, Handover, SHELLS};

const MOST_STEPS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Symlink,
    Script,
    Shim,
    Program,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// As the examined system writes it.
    pub(crate) path: String,
    pub(crate) kind: Kind,
    /// Why the next step is what it is.
    pub(crate) note: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum End {
    Reached,
    /// Why the last step cannot be followed.
    Unknown(String),
    /// Why the last step leads to nothing that runs. It completes a sentence about that step.
    Broken(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Chain {
    /// At least one.
    pub(crate) steps: Vec<Step>,
    pub(crate) end: End,
    /// Where the name was found.
    pub(crate) first: String,
    /// The last step's file.
    pub(crate) real: String,
    /// That file under the name it is started by, which some programs act on.
    entry: String,
}

impl Chain {
    /// `None` if nothing has that name. `arguments` matter to launchers such as `ccache`.
    pub(crate) fn of(site: &Site, name: &str, arguments: &[String]) -> Option<Self> {
        let first = site.find(name).or_else(|| unusable(site, name))?;
        let mut chain =
            Self { steps: Vec::new(), end: End::Reached, real: first.clone(), entry: first.clone(), first };
        let mut call =
            Call { program: chain.first.clone(), arguments: arguments.to_vec(), ..Call::default() };
        let mut seen = Vec::new();
        chain.end = loop {
            let visit = (call.program.clone(), call.variables.clone());
            if seen.iter().filter(|own| **own == visit).count()
                > usize::from(shims::is_launcher(&call.program))
            {
                break End::Broken(format!("leads back to `{}`, without end", site.spell(&call.program)));
            }
            seen.push(visit);
            call = match chain.pass(site, &call) {
                Ok(next) => next,
                Err(end) => break end,
            };
            match site.copies(&call.program, &call.search_path(site)).into_iter().next() {
                Some(program) => call.program = program,
                None => break End::Broken(format!("runs `{}`, which is not there", call.program)),
            }
        };
        Some(chain)
    }

    /// The path to start the real program by.
    pub(crate) fn runnable(&self) -> Option<&str> {
        (self.end == End::Reached).then_some(&self.entry)
    }

    pub(crate) fn is_scripted(&self) -> bool {
        self.steps.iter().any(|step| step.kind == Kind::Script)
    }

    fn push(&mut self, site: &Site, kind: Kind, note: Option<String>) {
        self.steps.push(Step { path: site.spell(&self.real), kind, note });
    }

    /// Adds the steps up to the file that `call` starts, and returns what that starts in turn.
    fn pass(&mut self, site: &Site, call: &Call) -> Result<Call, End> {
        (self.entry, self.real) = (call.program.clone(), call.program.clone());
        self.pass_links(site)?;
        if !site.is_program(&self.real) {
            self.push(site, Kind::Program, None);
            let is_folder = site.is_folder(&self.real);
            return Err(End::Broken(
                if is_folder { "is a folder" } else { "has no permission to run" }.into(),
            ));
        }
        if let Some(Shim { note, next }) = shims::recognise(site, &self.real, call) {
            self.push(site, Kind::Shim, Some(note));
            return next.map_err(End::Broken);
        }
        let is_batch = pattern!(r"(?i)\.(?:bat|cmd)$").is_match(&self.real);
        if is_batch || site.machine.read(&self.real).is_ok_and(|content| is_script(&content)) {
            self.push(site, Kind::Script, None);
            return if is_batch {
                Err(End::Unknown("it is a batch file".into()))
            } else {
                self.pass_script(site, call)
            };
        }
        let note = site
            .conda_prefix(&self.real)
            .map(|prefix| format!("in the conda environment {}", site.spell(&prefix)));
        self.push(site, Kind::Program, note);
        Err(End::Reached)
    }

    fn pass_links(&mut self, site: &Site) -> Result<(), End> {
        let mut seen = Vec::new();
        while let Some(target) = site.machine.link_target(&self.real) {
            let note = path::parent(&self.real)
                .ends_with("/alternatives")
                .then(|| "set by `update-alternatives`".into());
            self.push(site, Kind::Symlink, note);
            let folder = site.real(path::parent(&self.real)).unwrap_or_default();
            seen.push(path::join(&folder, base_name(&self.real)));
            let next = path::join(&folder, &target);
            let folder = site.real(path::parent(&next)).filter(|_| next.contains("./"));
            let next = folder.map_or(next.clone(), |folder| path::join(&folder, base_name(&next)));
            if seen.contains(&next) || self.steps.len() >= MOST_STEPS {
                return Err(End::Broken("is part of a loop of links".into()));
            } else if !site.machine.exists(&next) && site.machine.link_target(&next).is_none() {
                return Err(End::Broken(format!("points to `{}`, which is not there", site.spell(&next))));
            }
            self.real = next;
        }
        Ok(())
    }

    fn pass_script(&mut self, site: &Site, call: &Call) -> Result<Call, End> {
        let text = site.machine.read_text(&self.real).unwrap_or_default();
        let first_line = text.strip_prefix("#!").and_then(|rest| rest.split('\n').next()).unwrap_or("sh");
        if first_line.ends_with('\r') && site.platform != Platform::Windows {
            return Err(End::Broken("has Windows line ends, so its interpreter is not found".into()));
        }
        let mut words =
            first_line.split_whitespace().filter(|word| base_name(word) != "env" && !word.starts_with('-'));
        let interpreter = words.next().unwrap_or("sh");
        if site.machine.is_host()
            && text.starts_with("#!")
            && site.copies(interpreter, &call.search_path(site)).is_empty()
        {
            return Err(End::Broken(format!("needs the interpreter `{interpreter}`, which is not there")));
        }
        let (note, outcome) = if !SHELLS.contains(&base_name(interpreter)) {
            (format!("run by `{interpreter}`; only shell scripts are followed further"), Err(End::Reached))
        } else if self.steps.len() >= MOST_STEPS {
            return Err(End::Unknown("the chain is too long".into()));
        } else {
            match shell::follow(site, &self.entry, &text, call) {
                Handover::To { call, line } => {
                    let words: Vec<_> = [&call.program]
                        .into_iter()
                        .chain(&call.arguments)
                        .map(|word| shell_word(word))
                        .collect();
                    (format!("line {line} runs `{}`", words.join(" ")), Ok(call))
                }
                Handover::Nowhere => ("hands its arguments to no other program".into(), Err(End::Reached)),
                Handover::Unknown(reason) => return Err(End::Unknown(reason)),
            }
        };
        if let Some(step) = self.steps.last_mut() {
            step.note = Some(note);
        }
        outcome
    }
}

/// A shell also runs a file of commands that has no `#!` line.
fn is_script(content: &[u8]) -> bool {
    let head = &content[..content.len().min(crate::binary::HEAD)];
    head.starts_with(b"#!")
        || !head.contains(&0) && pattern!(r#"^\s*exec |"\$@""#).is_match(&crate::text::decode(head))
}

/// What bears the name and cannot run: a link to nothing, or a file without permission.
fn unusable(site: &Site, name: &str) -> Option<String> {
    let places = match name.contains('/') {
        true => vec![site.locate(name)],
        false => site.folders("PATH").iter().map(|folder| path::join(folder, name)).collect(),
    };
    places.into_iter().find(|place| match site.machine.resolve(place) {
        Ok((_, node)) => node == Node::File,
        Err(_) => site.machine.link_target(place).is_some(),
    })
}

//! What one simple command of a wrapper does: assignments, tests, the few utilities that wrappers find
//! their own folder with, and the start of another program.

use super::evaluate::{Flow, Reader, Start, State, Status, any};
use super::expand::{Field, glob};
use super::words::{Part, Word};
use super::{Call, SHELLS, syntax};
use crate::log::Platform;
use crate::machine::{Node, path};
use crate::text::base_name;

/// These may be given the caller's arguments, and are never the wrapped program.
const BYSTANDERS: &[&str] = &["printf", "logger", "grep", "sed", "expr", "trap", "getopt", "ulimit", "umask"];
const DECLARATIONS: &[&str] = &["export", "local", "readonly", "declare", "typeset"];

fn literal(word: &Word) -> &str {
    if let Some(Part::Text(text)) = word.first() { text } else { "" }
}

fn assigned_name(text: &str) -> Option<&str> {
    pattern!(r"\A([A-Za-z_]\w*)\+?=").extract(text)
}

impl Reader<'_> {
    pub(super) fn simple(&mut self, state: &mut State, line: usize, words: &[Word]) -> Status {
        let settings = words.iter().take_while(|word| assigned_name(literal(word)).is_some()).count();
        let (settings, words) = words.split_at(settings);
        let name = words.first().map(literal).unwrap_or_default();
        if words.is_empty() || DECLARATIONS.contains(&name) {
            for word in settings.iter().chain(words.iter().skip(1)) {
                self.assign(state, word, name == "export");
            }
            let runs_nothing = !settings.iter().flatten().any(|part| matches!(part, Part::Output(_)));
            return (runs_nothing && !settings.is_empty()).then_some(true);
        }
        let fields = match name {
            "[[" => words.iter().map(|word| self.text(state, word).into()).collect(),
            _ => self.fields(state, words),
        };
        let mut own = state.clone();
        settings.iter().for_each(|word| self.assign(&mut own, word, true));
        let (program, arguments) = fields.split_first()?;
        state.printed = None;
        match program.known().and_then(|name| self.builtin(state, name, arguments)) {
            Some(status) => status,
            None => self.start(state, own, line, &fields),
        }
    }

    fn assign(&mut self, state: &mut State, word: &Word, is_exported: bool) {
        let name = assigned_name(literal(word));
        if is_exported {
            state.exported.insert(name.unwrap_or(literal(word)).into());
        }
        let Some(name) = name else { return };
        let value = self.text(state, word).and_then(|text| match text[name.len()..].split_once('=')? {
            ("+", more) => Some(self.variable(state, name)? + more),
            (_, value) if value.starts_with("~/") => Some(self.variable(state, "HOME")? + &value[1..]),
            (_, value) => Some(value.into()),
        });
        state.variables.insert(name.into(), value);
    }

    /// `None` for a command that starts a program.
    fn builtin(&mut self, state: &mut State, name: &str, arguments: &[Field]) -> Option<Status> {
        let is_option = |field: &&Field| field.known().is_some_and(|text| text.starts_with('-'));
        let has = |option: &str| arguments.iter().any(|field| field.known() == Some(option));
        let operands: Vec<Option<&str>> =
            arguments.iter().filter(|field| !is_option(field)).map(Field::known).collect();
        let operand = operands.first().copied().flatten();
        let place = operand.and_then(|operand| self.place(state, operand));

        if let Some(body) = self.functions.get(name).cloned() {
            let outer = std::mem::replace(&mut state.arguments, arguments.to_vec());
            let status = self.command(state, &body);
            state.arguments = outer;
            return Some(returned(state, status));
        }
        state.printed = match base_name(name) {
            "true" | ":" | "false" => return Some(Some(name != "false")),
            "test" => return Some(self.test(state, arguments)),
            "[" | "[[" => return Some(self.test(state, arguments.split_last()?.1)),
            "." | "source" => return Some(self.source(state, place)),
            "command" if !has("-v") => return None,
            "command" | "which" | "type" | "hash" => {
                let Some((name, list)) = operand.zip(self.variable(state, "PATH")) else { return Some(None) };
                let found = self.site.copies(name, &self.site.split(&list)).into_iter().next();
                state.printed = Some(found.clone().unwrap_or_default());
                return Some(Some(found.is_some()));
            }
            "xcrun" if has("-f") || has("--find") || has("-find") => {
                let developer = self.variable(state, "DEVELOPER_DIR").filter(|folder| !folder.is_empty());
                let developer = crate::toolchain::xcode::developer_folder(self.site, developer.as_deref());
                let tool = operands.last().copied().flatten();
                developer
                    .zip(tool)
                    .and_then(|((folder, _), tool)| crate::toolchain::xcode::tool(self.site, &folder, tool))
            }
            "echo" => {
                arguments.iter().map(Field::known).collect::<Option<Vec<_>>>().map(|words| words.join(" "))
            }
            "pwd" => state.folder.as_ref().and_then(|folder| self.site.real(folder)),
            "dirname" => operand.map(|path| if path.contains('/') { path::parent(path) } else { "." }.into()),
            "basename" if operands.len() == 1 => operand.map(|path| base_name(path).into()),
            "readlink" if arguments.len() == 1 => place.and_then(|link| self.site.machine.link_target(&link)),
            "readlink" | "realpath" => place.and_then(|place| self.site.real(&place)),
            "uname" if arguments.is_empty() || has("-s") => match self.site.platform {
                Platform::Linux => Some("Linux".into()),
                Platform::Macos => Some("Darwin".into()),
                _ => None,
            },
            "cd" => {
                state.folder = place.clone();
                return Some(place.map(|folder| self.site.is_folder(&folder)));
            }
            name if BYSTANDERS.contains(&name) => None,
            name => {
                return self.control(state, name, arguments).then_some(Some(true).filter(|_| name != "read"));
            }
        };
        Some(state.printed.is_some().then_some(true))
    }

    /// Whether `name` is one of the commands that only change the shell's own state.
    fn control(&mut self, state: &mut State, name: &str, arguments: &[Field]) -> bool {
        let names = || arguments.iter().filter_map(Field::known).map(str::to_owned);
        match name {
            "exit" => {
                self.starts.append(&mut state.ran);
                state.flow = Flow::Ended;
            }
            "return" => state.flow = Flow::Return,
            "break" => state.flow = Flow::Break,
            "continue" => state.flow = Flow::Continue,
            "unset" => state.variables.extend(names().map(|name| (name, Some(String::new())))),
            "read" => state.variables.extend(names().map(|name| (name, None))),
            "shift" if arguments.is_empty() && state.arguments.len() > 1 => drop(state.arguments.remove(0)),
            "shift" => state.arguments = vec![Field::Passed],
            "set" if names().next().is_some_and(|first| first == "--") => {
                state.arguments = arguments[1..].to_vec()
            }
            "set" => {}
            "eval" if !arguments.contains(&Field::Passed) => lose_track(state),
            _ => return false,
        }
        true
    }

    fn source(&mut self, state: &mut State, file: Option<String>) -> Status {
        let text = file.and_then(|file| self.site.machine.read_text(&file));
        let Some(script) = text.and_then(|text| syntax::parse(&text).ok()) else {
            lose_track(state);
            return None;
        };
        let status = self.list(state, &script);
        returned(state, status)
    }

    /// `own` is `state` with the assignments that stand before the command.
    fn start(&mut self, state: &mut State, mut own: State, line: usize, mut fields: &[Field]) -> Status {
        let mut is_final = false;
        while let Some(word) = fields.first().and_then(Field::known) {
            let setting = assigned_name(word).zip(word.split_once('='));
            let skipped = match base_name(word) {
                _ if setting.is_some() => 1,
                "-a" | "-u" | "-n" => 2,
                "exec" | "env" | "command" | "nice" | "nohup" | "time" | "arch" => 1,
                _ if word.starts_with('-') => 1,
                shell if SHELLS.contains(&shell) && self.is_runnable(state, fields.get(1)) => 1,
                _ => break,
            };
            if let Some((name, (_, value))) = setting {
                own.exported.insert(name.into());
                own.variables.insert(name.into(), Some(value.into()));
            }
            is_final |= word == "exec";
            fields = fields.get(skipped..).unwrap_or_default();
        }
        let (program, arguments) = fields.split_first()?;
        let program = program.known().filter(|program| *program != "eval").and_then(|program| {
            if program.contains('/') {
                self.place(&own, program)
            } else {
                self.variable(&own, "PATH").map(|_| program.into())
            }
        });
        own.variables.retain(|name, _| own.exported.contains(name) || self.site.var(name).is_some());
        let call = program.map(|program| Call {
            program,
            arguments: arguments.iter().map_while(Field::known).map(Into::into).collect(),
            variables: own.variables,
        });
        if is_final {
            // A program that gets nothing from the caller is part of the script's own work.
            let is_wrapped = fields.iter().any(|field| field.known().is_none());
            self.starts.extend(is_wrapped.then_some(Start { call, line }));
            (state.ran, state.flow) = (Vec::new(), Flow::Ended);
        } else if fields.contains(&Field::Passed) {
            state.ran = vec![Start { call, line }];
        }
        None
    }

    fn is_runnable(&self, state: &State, file: Option<&Field>) -> bool {
        let file = file.and_then(Field::known).filter(|file| file.contains('/'));
        file.and_then(|file| self.place(state, file)).is_some_and(|file| self.site.is_program(&file))
    }

    fn place(&self, state: &State, file: &str) -> Option<String> {
        let folder = if file.starts_with('/') { "/" } else { state.folder.as_ref()? };
        Some(self.site.locate(&path::join(folder, file)))
    }

    fn test(&self, state: &State, fields: &[Field]) -> Status {
        let is = |operators: [&'static str; 2]| {
            move |field: &Field| field.known().is_some_and(|text| operators.contains(&text))
        };
        let alternatives = fields.split(is(["||", "-o"])).map(|terms| {
            let failures =
                terms.split(is(["&&", "-a"])).map(|term| self.term(state, term).map(|holds| !holds));
            any(failures).map(|fails| !fails)
        });
        any(alternatives).filter(|_| !fields.iter().any(is(["(", ")"])))
    }

    fn term(&self, state: &State, fields: &[Field]) -> Status {
        let words: Vec<&str> = fields.iter().map(Field::known).collect::<Option<_>>()?;
        let place = |file: &str| if file.is_empty() { Some("/\0".into()) } else { self.place(state, file) };
        let node = |file| Some(self.site.machine.resolve(&place(file)?).ok().map(|(_, node)| node));
        let is_same = |text, pattern: &str| {
            Some(text == pattern || pattern.contains('*') && glob(pattern)?.is_match(text))
        };
        match words[..] {
            ["!", ..] => self.term(state, &fields[1..]).map(|holds| !holds),
            ["-x", file] => place(file).map(|file| self.site.is_program(&file) || self.site.is_folder(&file)),
            ["-e" | "-r", file] => Some(node(file)?.is_some()),
            ["-f" | "-s", file] => Some(node(file)? == Some(Node::File)),
            ["-d", file] => Some(node(file)? == Some(Node::Folder)),
            ["-L" | "-h", file] => Some(self.site.machine.link_target(&place(file)?).is_some()),
            ["-z", text] => Some(text.is_empty()),
            ["-n", text] | [text] => Some(!text.is_empty()),
            [text, "=" | "==" | "-eq", pattern] => is_same(text, pattern),
            [text, "!=" | "-ne", pattern] => is_same(text, pattern).map(|is_same| !is_same),
            [] => Some(false),
            _ => None,
        }
    }
}

/// The status of a function or of a sourced file that has just ended.
fn returned(state: &mut State, status: Status) -> Status {
    if state.flow == Flow::Return {
        state.flow = Flow::Onwards;
    }
    // `return`'s own number is not followed.
    status.filter(|is_success| !is_success)
}

fn lose_track(state: &mut State) {
    state.variables.values_mut().for_each(|value| *value = None);
    state.has_lost_track = true;
}

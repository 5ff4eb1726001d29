//! Programs that stand in for another: compiler caches, Apple's `xcrun`, and the wrappers of Nix and
//! conda. Each is followed by reading what it would read.

use super::managers;
use crate::log::Platform;
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::shell::Call;
use crate::toolchain::version::{stem, text_from};
use crate::toolchain::{Site, xcode};

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache"];
const APPLE_TOOLS: &[&str] = &["cc", "c++", "gcc", "g++", "clang", "clang++", "ld", "as", "ar", "make"];

pub(super) struct Shim {
    pub(super) note: String,
    /// The error completes a sentence about the shim.
    pub(super) next: Result<Call, String>,
}

impl Shim {
    pub(super) fn to(
        note: impl Into<String>,
        call: &Call,
        program: Result<String, String>,
        arguments: &[String],
    ) -> Self {
        let next = program.map(|program| Call {
            program,
            arguments: arguments.into(),
            variables: call.variables.clone(),
        });
        Self { note: note.into(), next }
    }
}

/// Whether one chain may pass this program more than once.
pub(super) fn is_launcher(program: &str) -> bool {
    let name = stem(program);
    LAUNCHERS.contains(&name.as_str()) || name == "xcrun"
}

/// `file` is what the links from `call`'s program end at.
pub(super) fn recognise(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    [launcher, xcrun, apple_stub, managers::pyenv, managers::rustup, nix, conda, pixi]
        .iter()
        .find_map(|recognise| recognise(site, file, call))
}

/// The first copy of `name` that is not `file` under another name.
pub(super) fn next_copy(site: &Site, name: &str, folders: &[String], file: &str) -> Option<String> {
    site.copies(name, folders).into_iter().find(|copy| site.real(copy) != site.real(file))
}

fn launcher(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let tool = Some(stem(file)).filter(|tool| LAUNCHERS.contains(&tool.as_str()))?;
    let (name, arguments) = match call.arguments.split_first() {
        _ if stem(&call.program) != tool => (base_name(&call.program), &call.arguments[..]),
        Some((name, arguments)) if !name.starts_with('-') => (name.as_str(), arguments),
        _ => return None,
    };
    let setting = |name| call.var(site, name).filter(|_| tool == "ccache");
    let name = setting("CCACHE_COMPILER").or(setting("CCACHE_CC")).unwrap_or(name);
    let folders = setting("CCACHE_PATH").map_or_else(|| call.search_path(site), |list| site.split(list));
    let program = next_copy(site, name, &folders, file).ok_or(format!("finds no `{name}` to run"));
    Some(Shim::to(format!("{tool} runs the real `{name}`"), call, program, arguments))
}

fn xcrun(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let takes_value = |word: &String| ["sdk", "toolchain"].contains(&word.trim_start_matches('-'));
    let words = Some(&call.arguments).filter(|_| base_name(file) == "xcrun")?;
    let at = (0..words.len())
        .find(|&at| !words[at].starts_with('-') && (at == 0 || !takes_value(&words[at - 1])))?;
    let shim = developer_tool(site, call, &words[at], &words[at + 1..]);
    if shim.next.is_ok() && call.var(site, "TOOLCHAINS").is_none() && at == 0 {
        return Some(shim);
    }
    let question: Vec<&str> = words[..at].iter().map(String::as_str).chain(["-f", &words[at]]).collect();
    let answer = site
        .ask(file, &question)
        .and_then(|ran| site.find(ran.answer().filter(|path| path.starts_with('/'))?));
    match answer {
        Some(program) => {
            Some(Shim::to(format!("`xcrun -f {}` names it", words[at]), call, Ok(program), &words[at + 1..]))
        }
        // Another system's stand-in for `xcrun` may be a script that can be read.
        None if shim.next.is_err() && site.platform != Platform::Macos => None,
        None => Some(shim),
    }
}

/// The compilers and linker in a Mac's `/usr/bin` only call `xcrun`.
fn apple_stub(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let name = base_name(file);
    let has = |text| text_from(site, file, text).is_some();
    let is_tool_itself = || has("PROJECT:ld") || has("clang version") || has("exec ");
    // Where the file does not show what it is, the developer folder must not say otherwise.
    let is_likely = || {
        let developer = xcode::developer_folder(site, call.var(site, "DEVELOPER_DIR"));
        developer.is_none_or(|(folder, _)| {
            xcode::tool(site, &folder, name).is_some() || !xcode::has_tools(site, &folder)
        })
    };
    let is_stub = site.platform == Platform::Macos
        && path::parent(file) == "/usr/bin"
        && !["xcrun", "xcode-select"].contains(&name)
        && (has("libxcselect") || APPLE_TOOLS.contains(&name) && !is_tool_itself() && is_likely());
    is_stub.then(|| developer_tool(site, call, name, &call.arguments))
}

fn developer_tool(site: &Site, call: &Call, name: &str, arguments: &[String]) -> Shim {
    let Some((folder, chooser)) = xcode::developer_folder(site, call.var(site, "DEVELOPER_DIR")) else {
        let absent = Err("finds neither Xcode nor the Command Line Tools".into());
        return Shim::to("looks in the developer folder", call, absent, arguments);
    };
    let program = xcode::tool(site, &folder, name).ok_or_else(|| match site.is_folder(&folder) {
        true => format!("finds no `{name}` in `{folder}`"),
        false => format!("looks in `{folder}`, which {chooser} names and which is not there"),
    });
    Shim::to(format!("takes `{name}` from the developer folder ({chooser})"), call, program, arguments)
}

/// Nix's compiler wrappers record what they wrap, and `wrapProgram` keeps it under a hidden name.
fn nix(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let (folder, name) = (path::parent(file), base_name(file));
    let recorded = |record: &&str| {
        let original = site.machine.read_text(&format!("{}/nix-support/{record}", path::parent(folder)))?;
        let folder = format!("{}/bin/", original.trim());
        let named = text_from(site, file, &folder).and_then(|rest| site.find(rest.split([' ', '"']).next()?));
        site.find(&(folder + name)).or(named)
    };
    let hidden = || site.find(&format!("{folder}/.{name}-wrapped"));
    let program = ["orig-cc", "orig-bintools"].iter().find_map(recorded).or_else(hidden)?;
    Some(Shim::to("a Nix wrapper, which adds flags and variables", call, Ok(program), &call.arguments))
}

/// `conda run -n NAME PROGRAM` and its like.
fn conda(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let is_conda = ["conda", "mamba", "micromamba"].contains(&stem(file).as_str());
    let mut words = call.arguments.split_first().filter(|(first, _)| is_conda && *first == "run")?.1;
    let mut prefix = call.var(site, "CONDA_PREFIX").map(|prefix| site.locate(prefix));
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        words = rest;
        if ["-p", "--prefix", "-n", "--name"].contains(&option.as_str()) {
            let value;
            (value, words) = rest.split_first()?;
            prefix = if option.contains("-p") {
                Some(site.locate(value))
            } else {
                named_environment(site, file, call, value)
            };
        }
    }
    let (name, arguments) = words.split_first()?;
    let prefix = prefix?;
    let program = site.find(&format!("{prefix}/bin/{name}")).unwrap_or(name.clone());
    Some(Shim::to(
        format!("runs `{name}` in the conda environment {}", site.spell(&prefix)),
        call,
        Ok(program),
        arguments,
    ))
}

fn named_environment(site: &Site, conda: &str, call: &Call, name: &str) -> Option<String> {
    let home = call.var(site, "HOME").map(|home| format!("{home}/.conda"));
    let bases =
        [call.var(site, "MAMBA_ROOT_PREFIX"), Some(path::parent(path::parent(conda))), home.as_deref()];
    let place = |base: &str| if name == "base" { base.into() } else { format!("{base}/envs/{name}") };
    bases.into_iter().flatten().map(place).find(|prefix| site.is_folder(prefix))
}

/// The trampolines that `pixi global` makes for the programs of its conda environments.
fn pixi(site: &Site, file: &str, call: &Call) -> Option<Shim> {
    let text = site.machine.read_text(&format!(
        "{}/trampoline_configuration/{}.json",
        path::parent(file),
        stem(file)
    ))?;
    let program = serde_json::from_str::<serde_json::Value>(&text).ok()?["exe"].as_str()?.to_owned();
    Some(Shim::to("pixi's trampoline into a conda environment", call, Ok(program), &call.arguments))
}

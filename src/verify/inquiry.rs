//! The machine as one build saw it: its variables, its folders and its files.
//!
//! Nothing is searched until a check asks, and every search stops at one shared deadline.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::invocation::{self, Invocation};
use super::prefixes::{self, Prefix};
use super::project::Project;
use super::steps::{self, Steps};
use super::trail::Trail;
use super::{Scene, python};
use crate::finding::Finding;
use crate::machine::{Node, path};
use crate::package::Options;
use crate::rules::RuleSet;
use crate::text::{contains_any, starts_with_any};
use crate::toolchain;

const SEARCH_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Inquiry<'a> {
    pub(crate) scene: &'a Scene,
    /// Its variables include those that the command itself sets.
    system: toolchain::Site,
    pub(super) rules: &'a RuleSet,
    pub(super) trail: Trail,
    pub(super) steps: Steps,
    /// The steps that run a compiler.
    pub(super) typed: Vec<Invocation>,
    /// The build's working folders that still exist, ours first.
    pub(super) worked_in: Vec<String>,
    /// When the log ended.
    ended: SystemTime,
    deadline: Instant,
    project: OnceCell<Project>,
    prefixes: OnceCell<Vec<Prefix>>,
    python: OnceCell<Vec<String>>,
    pub(super) package_includes: OnceCell<Vec<String>>,
    pub(super) compiler: OnceCell<Option<super::toolbox::Defaults>>,
    /// What `doctor` finds wrong with the compilers.
    pub(super) compiler_errors: OnceCell<Vec<Finding>>,
    pub(super) check_options: OnceCell<Options>,
}

impl std::ops::Deref for Inquiry<'_> {
    type Target = toolchain::Site;

    fn deref(&self) -> &Self::Target {
        &self.system
    }
}

impl<'a> Inquiry<'a> {
    /// `marks` are the lines of `log` that have findings.
    pub(crate) fn new(
        scene: &'a Scene,
        rules: &'a RuleSet,
        log: &Path,
        marks: &[u64],
    ) -> std::io::Result<Self> {
        let file = std::fs::File::open(log)?;
        let ended = file.metadata()?.modified()?;
        let trail = Trail::read(file, marks);
        let steps = Steps::of(scene.run.as_ref().map_or(&[], |run| &run.command));

        let mut env = if scene.root.is_some() { BTreeMap::new() } else { toolchain::inherited_environment() };
        for (name, value) in steps.words().iter().filter_map(|word| steps::setting(word)) {
            let expand = |value: String, own: &str| {
                value.replace(&format!("${own}"), env.get(own).map_or("", String::as_str))
            };
            let value = [name, "PWD", "HOME"].into_iter().fold(value.to_owned(), expand);
            env.insert(name.into(), value);
        }
        let system = toolchain::Site::new(scene.root.as_deref(), env, &[])?;

        let mut worked_in = Vec::new();
        let seen = scene.sightings().into_iter().flat_map(|seen| seen.folders.iter().rev());
        let entered = steps.entered();
        let others = entered.iter().chain(trail.folders.iter().rev()).chain(seen);
        let named = scene.is_here.then_some(".").into_iter().chain(others.map(String::as_str));
        for folder in named {
            if let Ok((real, Node::Folder)) = system.machine.resolve(folder)
                && !worked_in.contains(&real)
            {
                worked_in.push(real);
            }
        }
        let typed = steps.0.iter().filter_map(|step| Invocation::among(step, None)).collect();
        let deadline = Instant::now() + SEARCH_TIME;
        Ok(Self {
            scene,
            system,
            rules,
            trail,
            steps,
            typed,
            worked_in,
            ended,
            deadline,
            project: OnceCell::new(),
            prefixes: OnceCell::new(),
            python: OnceCell::new(),
            package_includes: OnceCell::new(),
            compiler: OnceCell::new(),
            compiler_errors: OnceCell::new(),
            check_options: OnceCell::new(),
        })
    }

    pub(crate) fn has_time(&self) -> bool {
        Instant::now() < self.deadline && !crate::process::is_interrupted()
    }

    pub(super) fn project(&self) -> &Project {
        self.project.get_or_init(|| Project::survey(self))
    }

    pub(super) fn prefixes(&self) -> &[Prefix] {
        self.prefixes.get_or_init(|| prefixes::survey(self))
    }

    /// The `site-packages` folders of the Python that the build used.
    pub(crate) fn python_folders(&self) -> &[String] {
        self.python.get_or_init(|| python::folders(self))
    }

    /// The values of an option such as `-I` in variables such as `CFLAGS`.
    pub(super) fn flagged(&self, variables: &[&str], option: &str) -> Vec<String> {
        let words: Vec<String> =
            variables.iter().filter_map(|name| shlex::split(self.var(name)?)).flatten().collect();
        invocation::values(&words, option).map(|folder| self.locate(folder)).collect()
    }

    /// Where a path that the log names lies now.
    pub(super) fn seek(&self, written: &str) -> Option<String> {
        let mut places =
            self.worked_in.iter().map(|folder| path::join(folder, written)).chain([self.locate(written)]);
        let found = places.find(|place| self.machine.exists(place));
        let rest = format!("/{}", written.trim_start_matches(['.', '/']));
        let found = found.or_else(|| {
            self.project().ending_with(&rest).next().filter(|_| !written.starts_with('/')).cloned()
        })?;
        Some(self.tidy(&found))
    }

    /// Like [`Self::seek`], for a word of a command.
    pub(super) fn seek_for(&self, command: &Invocation, written: &str) -> Option<String> {
        self.seek_beside(command, written).or_else(|| self.seek(written))
    }

    /// Like [`Self::seek_for`], without a search of the project.
    pub(super) fn seek_beside(&self, command: &Invocation, written: &str) -> Option<String> {
        let folder = command.folder.as_deref().unwrap_or(".");
        Some(self.tidy(&self.locate(&path::join(folder, written)))).filter(|place| self.machine.exists(place))
    }

    /// Every compile and link that is known: typed, logged or seen.
    pub(super) fn commands(&self) -> impl Iterator<Item = &Invocation> {
        let seen = self.scene.sightings().into_iter().flat_map(|seen| &seen.commands);
        self.typed.iter().chain(self.trail.commands()).chain(seen)
    }

    pub(super) fn was_written_by_run(&self, file: &str) -> bool {
        let written = std::fs::metadata(self.machine.host_path(file)).and_then(|file| file.modified());
        self.scene.run.as_ref().zip(written.ok()).is_some_and(|(run, written)| written >= run.started)
    }

    /// `path` without `..`, and with its links otherwise as they are.
    pub(super) fn tidy(&self, path: &str) -> String {
        self.locate(&self.spell(path))
    }

    pub(super) fn show(&self, path: &str) -> String {
        self.machine.show_tidy(path)
    }

    pub(crate) fn metadata(&self, path: &str) -> Option<std::fs::Metadata> {
        std::fs::metadata(self.machine.host_path(&self.machine.resolve(path).ok()?.0)).ok()
    }

    /// Whether a file came or changed after the build, so that the build cannot have seen it.
    pub(super) fn is_newer_than_log(&self, path: &str) -> bool {
        // A package manager gives a file the date of its package, and only its folder tells.
        let times = |path| {
            self.metadata(path).into_iter().flat_map(|file| [file.modified(), file.created()]).flatten()
        };
        self.scene.root.is_none() && times(path).any(|time| time > self.ended + Duration::from_millis(20))
    }

    /// Whether `path` lies where package managers unpack a build, and delete it afterwards.
    pub(super) fn is_temporary(&self, path: &str) -> bool {
        let is_in_tmpdir = self.var("TMPDIR").is_some_and(|folder| path::within(path, folder).is_some());
        is_in_tmpdir
            || starts_with_any(path, &["/tmp/", "/var/tmp/", "/var/folders/", "/private/", "/dev/shm/"])
            || contains_any(
                path,
                &["/pip-", "/builds-v", "/.mesonpy-", "/node_modules/", "/.tmp", "/Temp/", "/TryCompile-"],
            )
    }

    /// Whether some of the build's sources are gone, so that what they held cannot be known.
    pub(super) fn has_lost_sources(&self) -> bool {
        let seen = self.scene.sightings().into_iter().flat_map(|seen| &seen.folders);
        self.trail.shows_isolation && !self.project().has(&["pyproject.toml", "setup.py"])
            || seen.chain(&self.trail.folders).any(|folder| {
                self.is_temporary(folder) && !folder.contains("/CMakeFiles/") && !self.machine.exists(folder)
            })
    }
}

//! Runs a tool of this host to learn something: with a time limit, with the site's variables, and in
//! a temporary folder that also takes the tool's own temporary files. Under a root nothing runs.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::Site;
use super::site::Environment;
use crate::log::Platform;
use crate::machine::resources;
use crate::process::{self, Ending};
use crate::text::shell_word;

/// The variables that list folders for compilers, linkers and loaders.
pub(super) const SEARCH_PATHS: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "LD_LIBRARY_PATH",
    "LD_RUN_PATH",
    "DYLD_LIBRARY_PATH",
];

/// Messages in English, and no trace left in a cache.
const SETTINGS: &[(&str, &str)] = &[
    ("LC_ALL", "C"),
    ("VSLANG", "1033"),
    ("CCACHE_READONLY", "1"),
    ("CCACHE_NOSTATS", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("RUSTUP_AUTO_INSTALL", "0"),
];

#[derive(Clone, Debug)]
pub(crate) struct Ran {
    /// As a shell would take it.
    pub(crate) command: String,
    /// The error is why it could not be started.
    pub(crate) ending: Result<Ending, String>,
    pub(crate) stdout: String,
    /// Both streams, without the temporary folder's name.
    pub(crate) text: String,
    pub(crate) limit: Duration,
}

impl Ran {
    pub(crate) fn is_success(&self) -> bool {
        self.ending == Ok(Ending::Exited(0))
    }

    /// Its first line of output, if it succeeded.
    pub(crate) fn answer(&self) -> Option<&str> {
        self.stdout.lines().map(str::trim).find(|line| !line.is_empty()).filter(|_| self.is_success())
    }
}

pub(crate) struct Scratch<'s> {
    site: &'s Site,
    folder: tempfile::TempDir,
    pub(super) env: Environment,
    pub(super) limit: Duration,
}

impl Site {
    /// `None` under a root, or with nowhere to write.
    pub(crate) fn scratch(&self) -> Option<Scratch<'_>> {
        let place = self.temporary.get_or_init(|| self.choose_temporary()).as_ref()?;
        let folder = tempfile::Builder::new().prefix("buildwhy-").tempdir_in(place).ok()?;
        let mut env = self.env.clone();
        if self.platform != Platform::Windows {
            for name in
                SEARCH_PATHS.iter().chain(&["PATH", "PYTHONPATH"]).filter(|name| self.var(name).is_some())
            {
                env.insert((*name).into(), self.folders(name).join(":"));
            }
        }
        env.extend(SETTINGS.iter().map(|(name, value)| ((*name).into(), (*value).into())));
        env.extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), folder.path().display().to_string())));
        Some(Scratch { site: self, folder, env, limit: self.limit })
    }

    /// Runs a program that has only to print something.
    pub(crate) fn ask(&self, program: &str, arguments: &[&str]) -> Option<Ran> {
        let mut scratch = self.scratch()?;
        scratch.limit /= 2;
        Some(scratch.run(program, arguments))
    }

    /// The temporary folder of a build on this host.
    pub(super) fn build_temporary(&self) -> PathBuf {
        match self.var("TMPDIR") {
            Some(folder) => self.machine.host_path(&self.locate(folder)),
            None if cfg!(unix) => "/tmp".into(),
            None => std::env::temp_dir(),
        }
    }

    /// A broken temporary folder is one finding, and no reason for every probe to fail.
    fn choose_temporary(&self) -> Option<PathBuf> {
        if !self.machine.is_host() {
            return None;
        }
        let mut places = vec![self.build_temporary(), "/tmp".into(), "/var/tmp".into()];
        places.retain(|place| try_writing(place).is_ok());
        let place = places
            .into_iter()
            .min_by_key(|place| resources::disk(place).is_some_and(|disk| disk.is_noexec))?;
        if try_writing(&std::env::temp_dir()).is_err() {
            // `process` keeps a program's output in the default folder.
            let _ = tempfile::env::override_temp_dir(&place);
        }
        Some(place)
    }
}

pub(super) fn try_writing(folder: &Path) -> io::Result<()> {
    io::Write::write_all(&mut tempfile::tempfile_in(folder)?, &[0; 1 << 16])
}

impl Scratch<'_> {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Option<()> {
        fs::write(self.path(name), text).ok()
    }

    /// `program` is a path of the site, or `./NAME` for a file in the folder.
    pub(crate) fn run(&self, program: &str, arguments: &[impl AsRef<str>]) -> Ran {
        let arguments = || arguments.iter().map(AsRef::as_ref);
        let file = program
            .strip_prefix("./")
            .map_or_else(|| self.site.machine.host_path(program), |name| self.path(name));
        let mut command = Command::new(file);
        command.args(arguments()).current_dir(self.folder.path()).env_clear().envs(&self.env);
        let (ending, stdout, stderr) = match process::capture(&mut command, self.limit) {
            Ok(captured) => (Ok(captured.ending), captured.stdout, captured.stderr),
            Err(error) => (Err(error.to_string()), String::new(), String::new()),
        };
        Ran {
            command: [program].into_iter().chain(arguments()).map(shell_word).collect::<Vec<_>>().join(" "),
            text: format!("{stderr}{stdout}").replace(&self.path("").display().to_string(), ""),
            limit: self.limit,
            ending,
            stdout,
        }
    }
}

//! `buildwhy check`.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::accept::Gate;
use super::system::variable;
use super::{Common, Format, Status, complain, output};
use crate::binary::Version;
use crate::finding::Report;
use crate::loader::Target;
use crate::package::{self, Options};
use crate::report;
use crate::toolchain::inherited_environment;

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    subjects: Subjects,
    /// Draw each file's libraries, with where and how they are found
    #[arg(long)]
    tree: bool,
    #[command(flatten)]
    gate: Gate,
}

/// What to judge, and in which process.
#[derive(Args)]
pub(super) struct Subjects {
    /// Binaries, folders, wheels, conda, Debian or RPM packages, tarballs, app bundles or environments
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Judge the system in DIR instead of this one
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Set a variable for the simulated loader; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The architecture of the process
    #[arg(long, value_name = "A")]
    arch: Option<String>,
    /// The version of macOS, Windows or glibc to judge for
    #[arg(long, value_name = "V")]
    os_version: Option<Version>,
    /// The program that opens the file as a plug-in
    #[arg(long, value_name = "PROGRAM")]
    loaded_by: Option<PathBuf>,
    /// Another place to look for what is missing, for the remedy only; repeatable
    #[arg(long, value_name = "DIR")]
    search: Vec<PathBuf>,
}

impl Subjects {
    /// Does `work` on them, under a progress bar.
    pub(super) fn submit<T>(
        self,
        common: &Common,
        work: impl FnOnce(&[PathBuf], &Options, &ProgressBar) -> Result<T, String>,
    ) -> Result<T, String> {
        output::spare(common, &self.paths)?;
        let inherited_env = inherited_environment().into_iter().collect();
        let target = Target { arch: self.arch, os_version: self.os_version, env: self.env, inherited_env };
        let options = Options { root: self.root, target, loaded_by: self.loaded_by, search: self.search };
        output::with_progress("checking", |progress| work(&self.paths, &options, progress))
    }
}

/// Names the problems, and writes the report unless they left nothing to report.
pub(super) fn conclude(
    common: &Common,
    report: &Report,
    problems: &[String],
    text: &str,
) -> Result<Status, String> {
    problems.iter().for_each(|problem| complain(problem));
    if problems.is_empty() || !report.findings.is_empty() || report.files.iter().flatten().next().is_some() {
        output::write(common, &output::render(common, report, || text.into()))?;
    }
    Ok(if problems.is_empty() { Status::of(report) } else { Status::Unable })
}

impl Check {
    pub(super) fn run(self, common: &Common) -> Result<Status, String> {
        let accept = self.gate.open()?;
        let (mut report, problems) = self.subjects.submit(common, package::check)?;
        accept(&mut report)?;
        let text = match common.format {
            Format::Json => report::json(&report),
            Format::Markdown => report::markdown(&report),
            _ => report::binaries(&report, self.tree),
        };
        conclude(common, &report, &problems, &text)
    }
}

//! Runs a build and keeps its log, with the logs that it would delete; then explains a failure and
//! tests it on the machine, or checks what a success made.

mod store;
mod watch;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use store::Slot;
use watch::Watch;

use crate::diagnose::Explainer;
use crate::finding::{Cause, Certainty, Finding, FixKind, Location, LogSummary, Report, Severity};
use crate::process::{Ending, Watched};
use crate::rules::RuleSet;
use crate::text::base_name;
use crate::verify::{self, Inquiry, Run, Scene};

/// A shell's status for a command that is not there.
pub(crate) const NOT_FOUND: i32 = 127;

/// A build that has ended.
pub(crate) struct Build {
    slot: Slot,
    scene: Scene,
    /// The signal by which the user ended it.
    pub(crate) interruption: Option<i32>,
    /// Why its log or its record is not whole.
    pub(crate) problem: Option<String>,
}

/// What became of a build.
pub(crate) struct Outcome<'a> {
    pub(crate) run: &'a Run,
    pub(crate) log: String,
    pub(crate) report: Report,
    /// The command exited with 0 although its log has an error.
    pub(crate) survived: Option<Finding>,
}

impl Build {
    pub(crate) fn run(words: &[OsString], is_shown: bool) -> Result<Self, String> {
        let cannot_keep = |error: io::Error| format!("cannot keep the build's log: {error}");
        let libraries =
            Slot::last().ok().flatten().and_then(|last| last.load().ok()).map(|last| last.libraries);
        let slot = Slot::new().map_err(cannot_keep)?;
        let mut log = File::create(slot.log()).map_err(cannot_keep)?;
        let started = log.metadata().and_then(|log| log.modified()).map_err(cannot_keep)?;

        // As in a shell, `NAME=VALUE` before the program sets a variable for it.
        let settings: Vec<_> =
            words[..words.len() - 1].iter().map_while(|word| verify::setting(word.to_str()?)).collect();
        let (program, arguments) = (&words[settings.len()], &words[settings.len() + 1..]);
        let mut command = Command::new(program);
        command.args(arguments).envs(settings);
        let mut watch = Watch::new();
        let (status, interruption, mut problem) = match Watched::start(command, is_shown) {
            Ok(build) => {
                let finished = build
                    .follow(log, |id| watch.look(id))
                    .map_err(|error| format!("lost the build: {error}"))?;
                let (status, signal) = match finished.ending {
                    Ending::Signalled(signal) => (128 + signal, Some(signal)),
                    Ending::Exited(status) => (status, None),
                    Ending::TimedOut | Ending::Interrupted => (1, None),
                };
                let interruption = (finished.was_interrupted && status != 0).then_some(signal.unwrap_or(0));
                (status, interruption, finished.log_error.map(cannot_keep))
            }
            // As a shell would say it.
            Err(error) => {
                let (status, reason) = match error.kind() {
                    io::ErrorKind::NotFound => (NOT_FOUND, "command not found".to_owned()),
                    _ => (126, error.to_string().split(" (os error").next().unwrap_or_default().to_owned()),
                };
                let written = writeln!(log, "sh: {}: {reason}", program.display());
                (status, None, written.err().map(cannot_keep))
            }
        };

        let (mut sightings, held) = watch.finish();
        let held = held.into_iter().zip(1..).filter(|_| status != 0);
        sightings.logs =
            held.filter_map(|((path, file), number)| slot.keep(number, path, file).ok()).collect();
        let command = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let run = Run { command, status, started, sightings, libraries: libraries.unwrap_or_default() };
        problem = problem.or(slot.save(&run).err().map(cannot_keep));
        // Another run may be removing the same folders.
        let _ = store::prune();
        Ok(Self { slot, scene: Scene { root: None, is_here: true, run: Some(run) }, interruption, problem })
    }

    /// This folder's last run.
    pub(crate) fn last() -> Result<Option<Self>, String> {
        let slot = Slot::last().map_err(|error| format!("cannot find the last run: {error}"))?;
        let load = |slot: Slot| {
            let scene = Scene { root: None, is_here: true, run: Some(slot.load()?) };
            Ok(Self { slot, scene, interruption: None, problem: None })
        };
        slot.map(load).transpose()
    }

    fn record(&self) -> &Run {
        self.scene.run.as_ref().expect("a build's scene has its run")
    }

    pub(crate) fn status(&self) -> i32 {
        self.record().status
    }

    pub(crate) fn log(&self) -> String {
        self.slot.log().display().to_string()
    }

    pub(crate) fn examine(&self, rules: &RuleSet) -> Result<Outcome<'_>, String> {
        let (run, log, path) = (self.record(), self.log(), self.slot.log());
        let unreadable = |error: io::Error| format!("cannot read {log}: {error}");
        let source = File::open(&path).map_err(unreadable)?;
        // A build may print nothing, or nothing that is text.
        let mut report = match Explainer::new(rules).explain(&log, source) {
            Err(error) if error.raw_os_error().is_some() => return Err(unreadable(error)),
            explained => explained.unwrap_or_else(|_| silent(&log)),
        };
        let mut survived = None;
        if run.status == 0 {
            survived = report
                .findings
                .iter()
                .find(|finding| {
                    finding.severity == Severity::Error && finding.certainty != Certainty::Possible
                })
                .cloned();
            // Only an input that a linker passed over can ruin what a green build made.
            report.findings.retain(|finding| {
                matches!(finding.cause, Cause::SdkMismatch | Cause::ArchMismatch | Cause::CorruptBinary)
            });
        } else if !report.has_error() {
            report.findings.insert(0, unexplained(run, &log));
        }

        let site = Inquiry::new(&self.scene, rules, &path, &verify::marks(&report)).map_err(unreadable)?;
        verify::verify(&mut report, &site);
        if run.status == 0 {
            let products = verify::check_products(&site)?;
            report.findings.retain(|finding| finding.certainty == Certainty::Verified);
            // Of a plug-in, `check` alone cannot say that a symbol is lost; with an ignored input it is.
            let is_harmed = |finding: &Finding| {
                finding.severity == Severity::Error || finding.cause == Cause::SymbolNotFound
            };
            if !products.findings.iter().any(is_harmed) {
                report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
            }
            self.remember_libraries(&products);
            report.add(products);
        }
        Ok(Outcome { run, log, report, survived })
    }

    /// A later build may link against these without making them again.
    fn remember_libraries(&self, products: &Report) {
        let made = products
            .files
            .iter()
            .flatten()
            .filter(|file| file.kind == Some("library") && !file.path.contains("-packages/"));
        if let Some(mut run) = self
            .slot
            .load()
            .ok()
            .filter(|_| made.clone().any(|file| !self.record().libraries.contains(&file.path)))
        {
            run.libraries.extend(made.map(|file| file.path.clone()));
            // Without this the next run has only the build files to go by.
            let _ = self.slot.save(&run);
        }
    }
}

fn silent(log: &str) -> Report {
    let summary =
        LogSummary { file: log.into(), lines: 0, versions: Vec::new(), notes: Vec::new(), incomplete: false };
    Report { logs: vec![summary], ..Report::default() }
}

/// A failed build is never reported as sound.
fn unexplained(run: &Run, log: &str) -> Finding {
    let program =
        run.command.iter().find(|word| verify::setting(word).is_none()).map_or("", |word| base_name(word));
    let was_starved = run.status == 128 + 9 && run.sightings.oom_kills.is_some_and(|kills| kills > 0);
    let (cause, certainty, summary, remedy) = match run.status {
        _ if was_starved => (
            Cause::OutOfMemory,
            Certainty::Verified,
            format!("the kernel killed `{program}` for lack of memory"),
            "build with fewer jobs, or give the job more memory",
        ),
        status @ 129..160 => (
            Cause::Unknown,
            Certainty::Possible,
            format!("`{program}` was ended by signal {}, and its output does not say why", status - 128),
            "look in the system's log for what ended it",
        ),
        status => (
            Cause::Unknown,
            Certainty::Possible,
            format!("`{program}` exited with status {status}, and its output does not say why"),
            "run it again with its verbose option, such as `-v` or `V=1`",
        ),
    };
    let finding =
        Finding::verified(cause, "silent-failure", program, summary).fix(FixKind::Other, remedy, None);
    Finding { certainty, location: Location::of_file(log.into()), ..finding }
}

/// Explains a log that was made without us, and tests its findings on the machine.
pub(crate) fn explain_here(rules: &RuleSet, scene: &Scene, name: &str, log: &Path) -> io::Result<Report> {
    let mut report = Explainer::new(rules).explain(name, File::open(log)?)?;
    let site = Inquiry::new(scene, rules, log, &verify::marks(&report))?;
    verify::verify(&mut report, &site);
    Ok(report)
}

//! The verdict on a package: the report for its user, and each fault with the simulation that met
//! it, for whoever would mend it.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::excuses::Ruling;
use super::judge::File;
use super::{Options, Origin, Package, Problem, gather, inspect, layout};
use crate::binary::{Defect, Format};
use crate::finding::{Cause, CheckedFile, Finding, FixKind, Report, Severity};
use crate::loader::{Fault, Flaw, Load, Object};
use crate::text::{base_name, shell_word};

#[derive(Default)]
pub(crate) struct Diagnosis {
    pub(crate) report: Report,
    /// Errors first. A fault that several entry points meet stands once for each.
    pub(crate) ailments: Vec<Ailment>,
    pub(crate) problems: Vec<Problem>,
}

/// A finding, located at the entry point that meets it.
#[derive(Clone)]
pub(crate) struct Ailment {
    pub(crate) finding: Finding,
    /// `None` where no edit can help.
    pub(crate) site: Option<Site>,
}

/// The object `at` of a simulation, and what is amiss with it.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) load: Arc<Load>,
    pub(crate) at: usize,
    pub(crate) flaw: Flaw,
}

impl From<Finding> for Ailment {
    fn from(finding: Finding) -> Self {
        Self { finding, site: None }
    }
}

impl Site {
    pub(super) fn alone(object: Object, flaw: Flaw) -> Self {
        Self { load: Arc::new(Load { objects: vec![object], ..Load::default() }), at: 0, flaw }
    }

    pub(crate) fn object(&self) -> &Object {
        &self.load.objects[self.at]
    }
}

impl Diagnosis {
    pub(super) fn new(mut ailments: Vec<Ailment>, files: Vec<CheckedFile>) -> Self {
        ailments.sort_by_key(|ailment| ailment.finding.severity);
        let findings = merge(ailments.iter().map(|ailment| ailment.finding.clone()));
        Self {
            report: Report { findings, files: Some(files), ..Report::default() },
            ailments,
            problems: Vec::new(),
        }
    }
}

impl Package<'_> {
    pub(crate) fn diagnose(&self) -> Diagnosis {
        let parts = match &self.origin {
            Origin::Files(files) => files
                .par_iter()
                .map(|file| {
                    let (path, real, shown) = (file.path.clone(), file.real.clone(), file.shown.clone());
                    self.judge(&[File { path, description: self.session.describe(&real), real, shown }])
                })
                .collect(),
            Origin::Archive { damage: Some(damage), .. } => {
                vec![Diagnosis::new(vec![(**damage).clone().into()], Vec::new()), self.judge_all()]
            }
            _ => vec![self.judge_all()],
        };
        let mut whole = Diagnosis::default();
        for part in parts {
            whole.report.add(part.report);
            whole.ailments.extend(part.ailments);
            whole.problems.extend(part.problems);
        }
        whole.ailments.sort_by_key(|ailment| ailment.finding.severity);
        whole
    }

    /// Judges the binaries among `paths`.
    fn judge_all(&self) -> Diagnosis {
        let machine = &self.session.machine;
        self.progress.inc_length(self.paths.len() as u64);
        let describe = |path: &String| {
            self.progress.inc(1);
            let real = machine.resolve(path).ok().filter(|(real, _)| real == path)?.0;
            let description = self.session.describe(&real);
            let is_wanted = match &description {
                Ok(images) => !inspect::is_by_product(&images[0]),
                Err(Defect::Malformed(_) | Defect::Unreadable) => true,
                Err(Defect::Impostor(_)) => layout::is_named_as_binary(path),
                Err(Defect::NoBinary(_)) => false,
            };
            is_wanted.then(|| File { path: path.clone(), shown: machine.show(path), real, description })
        };
        let (unreadable, files): (Vec<File>, Vec<File>) = self
            .paths
            .par_iter()
            .filter_map(describe)
            .partition(|file| matches!(file.description, Err(Defect::Unreadable)));
        let mut diagnosis = self.judge(&files);
        diagnosis
            .problems
            .extend(unreadable.iter().map(|file| gather::cannot_map(machine, &file.real, &file.shown)));
        diagnosis
    }

    /// Where a library was passed over for a flaw of its own, that is the place to mend.
    pub(super) fn site(&self, load: &Arc<Load>, ruling: &Ruling) -> Option<Site> {
        let asker = &load.objects[ruling.at].image;
        let flaw = ruling.flaw.clone().filter(|_| asker.format != Format::Pe)?;
        let passed_over = load.faults.iter().find_map(|fault| match (fault, &flaw) {
            (Fault::Library { failure, .. }, Flaw::Library(lost)) if failure.name == lost.name => {
                failure.flawed_candidate(&self.session, asker)
            }
            _ => None,
        });
        Some(match passed_over {
            Some((candidate, flaw)) => Site::alone(candidate, flaw),
            None => Site { load: load.clone(), at: ruling.at, flaw },
        })
    }

    /// The report of `check`, which names `fix` wherever that has an edit to try.
    pub(super) fn report(&self, options: &Options) -> (Report, Vec<Problem>) {
        let Diagnosis { mut report, ailments, problems } = self.diagnose();
        if self.is_archive() && self.wheel().is_none() {
            return (report, problems);
        }
        let sites = ailments.iter().rev().filter_map(|own| Some((&own.finding.summary, own.site.as_ref()?)));
        let sites: FxHashMap<&String, &Site> = sites.collect();
        report.findings.par_iter_mut().for_each(|finding| {
            if sites.get(&finding.summary).is_some_and(|site| self.is_promising(site)) {
                let named = self.named(&finding.location.file);
                let summary = "or let `buildwhy fix` work out the edit and test it; `--apply` makes it";
                *finding = finding.clone().fix(FixKind::Edit, summary, Some(fix_command(options, &named)));
            }
        });
        (report, problems)
    }
}

fn fix_command(options: &Options, path: &str) -> String {
    let paths = [
        ("--root", options.root.as_slice()),
        ("--loaded-by", options.loaded_by.as_slice()),
        ("--search", &options.search),
    ];
    let paths = paths
        .into_iter()
        .flat_map(|(flag, paths)| paths.iter().map(move |path| (flag, path.display().to_string())));
    let target = &options.target;
    let flags = paths
        .chain(target.env.iter().map(|(name, value)| ("--env", format!("{name}={value}"))))
        .chain(target.arch.iter().map(|arch| ("--arch", arch.clone())))
        .chain(target.os_version.iter().map(|version| ("--os-version", version.to_string())));
    let flags: String = flags.map(|(flag, value)| format!(" {flag} {}", shell_word(&value))).collect();
    format!("buildwhy fix {}{flags}", shell_word(path))
}

/// One finding for each fault, however many entry points meet it; the others become its knock-on effects.
fn merge(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut merged: Vec<Finding> = Vec::new();
    let mut places = FxHashMap::default();
    for finding in findings {
        // A library or a version is one fault whoever asks for it; anything else belongs to the file that it names.
        let is_shared =
            [Cause::LibraryNotLoaded, Cause::RuntimeTooOld, Cause::GpuDriver].contains(&finding.cause);
        let what = match &finding.subject {
            Some(subject) if is_shared => base_name(subject).to_ascii_lowercase(),
            _ if finding.rule == "unfit-file" => finding.location.file.clone(),
            _ => finding.summary.clone(),
        };
        let place = *places
            .entry((finding.severity == Severity::Error, finding.rule.clone(), what))
            .or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                let last = first.knock_on.last().unwrap_or(&first.location);
                if last.file != finding.location.file {
                    first.knock_on.push(finding.location);
                }
            }
            None => merged.push(finding),
        }
    }
    merged
}

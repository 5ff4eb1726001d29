//! Loads a package from its entry points, and gives each of its files a verdict.
//!
//! An entry point is a program, a host's module, or a library that nothing in the package names.
//! Any other library is judged where it is loaded, since it may rely on its user's run path.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagnosis::{Ailment, Diagnosis, Site};
use super::excuses::{Neighbours, Ruling};
use super::layout::Layout;
use super::{Package, clashes, inspect};
use crate::binary::{Description, Format, Image, Kind};
use crate::finding::{Cause, CheckedFile, Finding, Library, Location};
use crate::loader::{DEEPEST, Flaw, Load, Object, Outcome, advice, hosts};
use crate::text::base_name;

pub(super) struct File {
    pub(super) path: String,
    pub(super) real: String,
    pub(super) shown: String,
    pub(super) description: Description,
}

/// One image to be judged.
struct Unit<'a> {
    file: &'a File,
    object: Object,
}

/// An entry point's simulation, with what its faults mean.
struct Trial<'a> {
    unit: &'a Unit<'a>,
    load: &'a Arc<Load>,
    rulings: Vec<Ruling>,
}

/// Tells one image of one file from all others.
fn key(object: &Object) -> (&str, usize) {
    (&object.real, Arc::as_ptr(&object.image).addr())
}

fn at(file: &File, mut finding: Finding, site: Option<Site>) -> Ailment {
    finding.location = Location::of_file(file.shown.clone());
    Ailment { finding, site }
}

impl File {
    fn object(&self, image: &Arc<Image>) -> Object {
        Object::new(self.path.clone(), self.real.clone(), image.clone())
    }
}

impl Package<'_> {
    pub(super) fn judge(&self, files: &[File]) -> Diagnosis {
        let (mut findings, mut checked) = (Vec::new(), Vec::new());
        let units: Vec<Unit> =
            files.iter().flat_map(|file| self.units(file, &mut findings, &mut checked)).collect();
        let Some(loads) = self.load_entry_points(&units) else {
            let named = self.named(&files[0].shown);
            let limit =
                format!("the limit on graph depth ({DEEPEST} libraries, each loaded by the one before)");
            return Diagnosis {
                problems: vec![format!("{named}: it is past {limit}")],
                ..Diagnosis::default()
            };
        };
        let trials = self.try_all(&units, &loads);

        let mut appearances: FxHashMap<_, Vec<(&Trial, usize)>> = FxHashMap::default();
        for trial in &trials {
            let reported = trial.rulings.iter().filter(|ruling| ruling.is_reported);
            findings
                .extend(reported.map(|ruling| {
                    at(trial.unit.file, ruling.finding.clone(), self.site(trial.load, ruling))
                }));
            for (index, object) in trial.load.objects.iter().enumerate() {
                appearances.entry(key(object)).or_default().push((trial, index));
            }
        }
        checked.par_extend(units.par_iter().map(|unit| {
            let facts = inspect::facts(&unit.file.shown, &unit.object.image);
            // Its own trial if it has one, and otherwise the one in which it fares best.
            let rank = |(trial, index): &&(&Trial, usize)| {
                (
                    *index != trial.load.top,
                    [Some(true), None].iter().position(|loads| *loads == trial.verdict(*index)).unwrap_or(2),
                )
            };
            match appearances.get(&key(&unit.object)).and_then(|all| all.iter().min_by_key(rank)) {
                Some((trial, index)) => CheckedFile {
                    loads: trial.verdict(*index),
                    loaded_by: (*index != trial.load.top).then(|| trial.unit.file.shown.clone()),
                    libraries: self.libraries(trial.load, *index),
                    ..facts
                },
                None => facts,
            }
        }));
        checked.sort_by(|one, other| one.path.cmp(&other.path));

        findings.extend(self.unlinkable(&units, &findings));
        findings.extend(self.broken_promises(&units));
        if !matches!(self.layout, Layout::Root) {
            let loads: Vec<&Load> = trials.iter().map(|trial| &**trial.load).collect();
            findings.extend(clashes::find(&self.session.machine, &loads).into_iter().map(Ailment::from));
        }
        Diagnosis::new(findings, checked)
    }

    /// The images of `file` that are to be judged. One that has none gets its verdict here.
    fn units<'f>(
        &self,
        file: &'f File,
        findings: &mut Vec<Ailment>,
        checked: &mut Vec<CheckedFile>,
    ) -> Vec<Unit<'f>> {
        let name = base_name(&file.path);
        let (finding, facts) = match &file.description {
            Ok(images) => {
                let oddities = inspect::oddities(name, images).into_iter();
                findings.extend(oddities.map(|(finding, empty)| {
                    at(file, finding, empty.map(|image| Site::alone(file.object(image), Flaw::Empty)))
                }));
                match self.choose(name, images) {
                    Ok(chosen) => {
                        return chosen
                            .into_iter()
                            .map(|image| Unit { file, object: file.object(image) })
                            .collect();
                    }
                    Err(finding) => (*finding, inspect::facts(&file.shown, &images[0])),
                }
            }
            Err(defect) => {
                let finding = advice::unfit(name, Cause::CorruptBinary, defect.text());
                // Test suites keep damaged binaries on purpose.
                let is_sample =
                    !matches!(self.layout, Layout::Loose | Layout::Folder) && file.path.contains("/test");
                (
                    if is_sample { finding.warning() } else { finding },
                    CheckedFile { path: file.shown.clone(), ..CheckedFile::default() },
                )
            }
        };
        findings.push(at(file, finding, None));
        checked.push(CheckedFile { loads: Some(false), ..facts });
        Vec::new()
    }

    /// `None` if one has too deep a graph.
    fn load_entry_points<'u>(&self, units: &'u [Unit<'u>]) -> Option<Vec<(&'u Unit<'u>, Arc<Load>)>> {
        let needs = units.iter().flat_map(|unit| &unit.object.image.needs);
        let named: FxHashSet<String> = needs.map(|need| base_name(&need.name).to_ascii_lowercase()).collect();
        let is_entry = |unit: &&Unit| {
            let (name, image) = (unit.object.name(), &unit.object.image);
            let is_named = |name: &str| named.contains(&base_name(name).to_ascii_lowercase());
            image.kind == Kind::Program
                || !is_named(name) && !image.name.as_deref().is_some_and(is_named)
                || hosts::of_module(name, image).is_some()
        };
        let load_each = |units: Vec<&'u Unit<'u>>| -> Option<Vec<(&'u Unit<'u>, Arc<Load>)>> {
            self.progress.inc_length(units.len() as u64);
            let loads = units.into_par_iter().map(|unit| {
                let load = self.session.load(&self.request(unit.object.clone()));
                (!load.is_too_deep).then(|| (unit, Arc::new(load)))
            });
            loads.inspect(|_| self.progress.inc(1)).collect()
        };
        let (entries, others): (Vec<_>, Vec<_>) =
            units.iter().filter(|unit| unit.object.image.kind.is_loadable()).partition(is_entry);
        let mut loads = load_each(entries)?;
        let reached: FxHashSet<_> = loads.iter().flat_map(|(_, load)| &load.objects).map(key).collect();
        let unreached = others.into_iter().filter(|unit| !reached.contains(&key(&unit.object))).collect();
        loads.extend(load_each(unreached)?);
        Some(loads)
    }

    fn try_all<'t>(&self, units: &'t [Unit], loads: &'t [(&'t Unit, Arc<Load>)]) -> Vec<Trial<'t>> {
        let libraries =
            loads.iter().flat_map(|(_, load)| load.objects.iter().filter(|object| object.parent.is_some()));
        let neighbours = Neighbours {
            images: units
                .iter()
                .map(|unit| &unit.object)
                .filter(|object| object.image.kind.is_loadable() && units.len() > 1)
                .collect(),
            loaded: libraries.map(|library| library.real.as_str()).collect(),
        };
        let mut counts: BTreeMap<(Format, &str), usize> = BTreeMap::new();
        for image in units.iter().map(|unit| &unit.object.image) {
            *counts.entry((image.format, &image.arch)).or_default() += 1;
        }
        let commonest = counts.values().max().copied().unwrap_or(0);

        let trial = |(unit, load): &'t (&Unit, Arc<Load>)| {
            let mut rulings: Vec<Ruling> =
                load.faults.iter().filter_map(|fault| self.rule_on(load, fault, &neighbours)).collect();
            // Installers and debuggers carry helpers for other systems, which are not meant to load here.
            let image = &unit.object.image;
            if !matches!(self.layout, Layout::Loose | Layout::Folder)
                && counts[&(image.format, image.arch.as_str())] * 2 < commonest
            {
                rulings.iter_mut().for_each(|ruling| ruling.is_reported = ruling.loads == Some(false));
                for ruling in rulings.iter_mut().filter(|ruling| ruling.is_reported) {
                    ruling.finding = ruling
                        .finding
                        .clone()
                        .warning()
                        .because("It is built for another system than the rest of the package.");
                    ruling.loads = None;
                }
            }
            Trial { unit, load, rulings }
        };
        loads.par_iter().map(trial).collect()
    }

    /// The closure of one object, each library once.
    fn libraries(&self, load: &Load, top: usize) -> Vec<Library> {
        let mut libraries: Vec<Library> = Vec::new();
        let mut places = FxHashMap::from_iter([(top, None)]);
        let mut unloaded = FxHashSet::default();
        for asker in load.closure(top) {
            for link in &load.objects[asker].links {
                let (path, found) = match &link.outcome {
                    Outcome::Loaded(index) if places.contains_key(index) => continue,
                    Outcome::Loaded(index) => {
                        places.insert(*index, Some(libraries.len()));
                        (Some(&load.objects[*index].path), load.objects[*index].how_found())
                    }
                    _ if !unloaded.insert(&link.name) => continue,
                    Outcome::Deferred(path) => (Some(path), "delay-load"),
                    Outcome::Assumed => (None, "assumed"),
                    Outcome::Absent => (None, "absent"),
                    Outcome::Missing => (None, "missing"),
                };
                let path = path.map(|path| self.session.machine.show_tidy(path));
                libraries.push(Library { name: link.name.clone(), path, found, asker: places[&asker] });
            }
        }
        libraries
    }

    /// The libraries with a corrupt export trie that no lookup has met.
    fn unlinkable(&self, units: &[Unit], known: &[Ailment]) -> Vec<Ailment> {
        let is_unlinkable = |unit: &&Unit| {
            let is_reported = |Ailment { finding, .. }: &Ailment| {
                finding.rule == "export-trie" && finding.subject.as_deref() == Some(unit.object.name())
            };
            let image = &unit.object.image;
            image.macho.trie.as_ref().is_some_and(|trie| {
                trie.damage.is_some() && (image.kind == Kind::Library || !trie.lost.is_empty())
            }) && !known.iter().any(is_reported)
        };
        units
            .iter()
            .filter(is_unlinkable)
            .map(|unit| {
                at(
                    unit.file,
                    advice::corrupt_trie(&unit.object, None),
                    Some(Site::alone(unit.object.clone(), Flaw::Trie)),
                )
            })
            .collect()
    }

    /// The file that needs the newest system comes first, and so speaks for all.
    fn broken_promises(&self, units: &[Unit]) -> Vec<Ailment> {
        let Layout::Wheel(wheel) = &self.layout else { return Vec::new() };
        let broken = |unit: &Unit| {
            let (needed, finding) = wheel.broken_promise(unit.object.name(), &unit.object.image)?;
            Some((needed, at(unit.file, finding, None)))
        };
        let mut all: Vec<_> =
            units.iter().filter(|unit| unit.object.image.kind.is_loadable()).filter_map(broken).collect();
        all.sort_by_key(|(needed, _)| std::cmp::Reverse(*needed));
        all.into_iter().map(|(_, finding)| finding).collect()
    }
}

impl Trial<'_> {
    /// Whether the object `index` loads here. The entry point answers for its program too.
    fn verdict(&self, index: usize) -> Option<bool> {
        let closure = if self.rulings.is_empty() { Vec::new() } else { self.load.closure(index) };
        let verdicts = self
            .rulings
            .iter()
            .filter(|ruling| index == self.load.top || closure.contains(&ruling.at))
            .map(|ruling| ruling.loads);
        let verdicts: Vec<_> = verdicts.chain(self.load.is_uncertain.then_some(None)).collect();
        [Some(false), None].into_iter().find(|worse| verdicts.contains(worse)).unwrap_or(Some(true))
    }
}

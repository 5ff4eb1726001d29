//! The files on this machine that could supply what a binary lacks. Whether one really does is for
//! a simulation to say.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Package, Site, layout};
use crate::binary::{Format, Image, Lookup};
use crate::knowledge::symbols;
use crate::loader::{Flaw, Load, Lost, Object, Outcome, systems};
use crate::machine::path;
use crate::text::base_name;

/// Copies of one library that are compared, and that are offered.
const MOST_COMPARED: usize = 32;
const MOST_OFFERED: usize = 4;
/// Libraries that are opened to see whether they go by another name.
const MOST_OPENED: usize = 500;

/// `copy` for the library `name` of the object `asker`.
pub(crate) struct Offer {
    pub(crate) asker: usize,
    pub(crate) name: String,
    pub(crate) copy: Object,
    pub(crate) want: Want,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Want {
    /// The search does not get as far as the copy.
    Unreached,
    /// The search ends on another file.
    Shadowed,
    /// The asker does not name the library.
    Unnamed,
}

impl Package<'_> {
    /// Whether `fix` would have an edit to try, as far as that is cheap to tell.
    pub(super) fn is_promising(&self, site: &Site) -> bool {
        match site.flaw {
            Flaw::Library(_) | Flaw::Symbols(_) | Flaw::Outdated => !self.namesakes(site).is_empty(),
            _ => true,
        }
    }

    /// Likeliest first.
    pub(crate) fn offers(&self, site: &Site) -> Vec<Offer> {
        match (self.namesakes(site), &site.flaw) {
            (none, Flaw::Library(lost)) if none.is_empty() => {
                let offers = self.instead_of(site, lost, self.renamed(site, &lost.name));
                // Among different builds that all claim the name, any choice would be a guess.
                let is_one_build =
                    offers.iter().all(|own| own.copy.image.identity == offers[0].copy.image.identity);
                if is_one_build { offers } else { none }
            }
            (offers, _) => offers,
        }
    }

    fn namesakes(&self, site: &Site) -> Vec<Offer> {
        let (load, places) = (&*site.load, self.places());
        match &site.flaw {
            Flaw::Library(lost) => {
                let others = places.copies(&self.session, load, site.at, &lost.name);
                self.instead_of(site, lost, lost.copy.iter().cloned().chain(others))
            }
            Flaw::Outdated => {
                let loaded = &site.object().image.elf.versions;
                let is_newer = |(_, name): &(u16, String)| loaded.iter().all(|(_, own)| own != name);
                let offers = self.rivals(load, site.at).into_iter();
                offers.filter(|offer| offer.copy.image.elf.versions.iter().any(is_newer)).collect()
            }
            Flaw::Symbols(names) => {
                let rivals = site.object().libraries().flat_map(|library| self.rivals(load, library));
                let offers = rivals.chain(self.unnamed(site, &names[0]));
                offers.filter(|offer| defines(&offer.copy.image, &names[0])).collect()
            }
            _ => Vec::new(),
        }
    }

    fn instead_of(&self, site: &Site, lost: &Lost, copies: impl Iterator<Item = String>) -> Vec<Offer> {
        let want = if lost.is_blocked { Want::Shadowed } else { Want::Unreached };
        let is_new = |copy: &String| {
            self.session.machine.resolve(copy).is_ok_and(|(real, _)| !lost.refused.contains(&real))
        };
        self.choose_among(&site.load, site.at, &lost.name, want, copies.filter(is_new))
    }

    /// Other copies of a loaded library. The C library must stay with its loader.
    fn rivals(&self, load: &Load, library: usize) -> Vec<Offer> {
        let (loaded, places) = (&load.objects[library], self.places());
        let Some(asker) = loaded.parent.filter(|_| !systems::is_part_of_libc(loaded.name())) else {
            return Vec::new();
        };
        let links = load.objects[asker].links.iter().filter(|link| link.outcome == Outcome::Loaded(library));
        let offer = |name| {
            self.choose_among(
                load,
                asker,
                name,
                Want::Shadowed,
                places.copies(&self.session, load, asker, name),
            )
        };
        links.take(1).flat_map(|link| offer(&link.name)).collect()
    }

    /// The well-known library that defines `symbol`, if it lies beside the C library.
    fn unnamed(&self, site: &Site, symbol: &str) -> Vec<Offer> {
        let libc = site.load.objects.iter().find(|object| object.name() == "libc.so.6");
        let Some((origin, libc)) = symbols::origin(symbol).zip(libc) else { return Vec::new() };
        let (folder, start) = (path::parent(&libc.path), format!("lib{}.so.", origin.library));
        let listing = self.session.machine.list(folder);
        let offer = |name: &String| {
            let copy = self.session.open_library(&path::join(folder, name), &site.object().image).ok()?;
            let is_soname = copy.image.name.as_ref() == Some(name);
            is_soname.then(|| Offer { asker: site.at, name: name.clone(), copy, want: Want::Unnamed })
        };
        listing.keys().rev().filter(|name| name.starts_with(&start)).filter_map(offer).collect()
    }

    /// The files that are the library `name` by their own account: its link is missing, or a wheel
    /// has it under a name with a hash in it.
    fn renamed(&self, site: &Site, name: &str) -> impl Iterator<Item = String> {
        let (session, places) = (&self.session, self.places());
        let mut seen = HashSet::new();
        let folders =
            places.folders(session, &site.load, site.at).filter(|folder| seen.insert(folder.clone()));
        let around = folders.flat_map(|folder| {
            session.machine.list(&folder).keys().map(|own| path::join(&folder, own)).collect::<Vec<_>>()
        });
        let mut files: Vec<String> = self
            .paths
            .iter()
            .cloned()
            .chain(around)
            .filter(|file| layout::is_named_as_binary(file))
            .collect();
        let stem = systems::stem(name);
        files.sort_by_key(|file| !base_name(file).starts_with(&stem));
        files.into_iter().take(MOST_OPENED).filter(move |file| {
            let own =
                session.open_library(file, &site.object().image).ok().and_then(|own| own.image.name.clone());
            own.is_some_and(|own| {
                pattern!(r"-[0-9a-f]{8}\.").replace_all(base_name(&own), ".") == base_name(name)
            })
        })
    }

    /// First come the copies that have most of the asker's symbols.
    fn choose_among(
        &self,
        load: &Load,
        asker: usize,
        name: &str,
        want: Want,
        copies: impl Iterator<Item = String>,
    ) -> Vec<Offer> {
        // What lies around is a stub, or belongs to another driver than the one that will be running.
        if systems::is_from_gpu_driver(name) {
            return Vec::new();
        }
        let image = &load.objects[asker].image;
        let mut seen: HashSet<String> = match want {
            Want::Shadowed => load.objects.iter().map(|object| object.real.clone()).collect(),
            _ => HashSet::new(),
        };
        let opened = copies
            .filter(|copy| self.may_rely_on(copy))
            .filter_map(|copy| self.session.open_library(&copy, image).ok());
        let fit = opened.filter(|copy| copy.image.format != Format::Tbd && seen.insert(copy.real.clone()));
        let mut copies: Vec<Object> = fit.take(MOST_COMPARED).collect();
        if copies.len() > 1 {
            copies.sort_by_cached_key(|copy| {
                Reverse(image.imports.iter().filter(|import| defines(&copy.image, &import.name)).count())
            });
        }
        copies
            .into_iter()
            .take(MOST_OFFERED)
            .map(|copy| Offer { asker, name: name.into(), copy, want })
            .collect()
    }

    /// An archive goes to other machines, so it counts on this one's files only where the user says
    /// so. A wheel's `.data` folder is installed elsewhere than its modules.
    fn may_rely_on(&self, copy: &str) -> bool {
        !self.is_archive()
            || self.session.machine.is_packaged(copy) && !layout::is_installed_apart(copy)
            || self.search.iter().any(|folder| path::within(copy, folder).is_some())
    }
}

fn defines(library: &Image, symbol: &str) -> bool {
    matches!(library.lookup(symbol), Lookup::Defined | Lookup::Forwarded(..))
}

//! The outcome of a simulation: the objects that were loaded, what joins them, and the faults.

use std::sync::Arc;

use super::search::{Failure, Route};
use crate::binary::Image;
use crate::finding::Finding;
use crate::text::base_name;

/// After this many faults a simulation stops: more would tell nothing, and each costs a search.
const MOST_FAULTS: usize = 100;
/// Libraries in a row, each loaded by the one before. Every search goes back along that row.
pub(crate) const DEEPEST: usize = 256;

#[derive(Clone)]
pub(crate) struct Object {
    /// As it was opened, which decides `$ORIGIN`.
    pub(crate) path: String,
    pub(crate) real: String,
    pub(crate) image: Arc<Image>,
    /// The object that first asked for it.
    pub(crate) parent: Option<usize>,
    /// One for each entry of `image.needs`, in order; any further ones have no entry.
    pub(crate) links: Vec<Link>,
    /// The names under which a later request finds it loaded.
    pub(super) names: Vec<String>,
    pub(super) route: Route,
}

#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) name: String,
    pub(crate) outcome: Outcome,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Outcome {
    Loaded(usize),
    /// A delay-loaded DLL that lies at this path.
    Deferred(String),
    /// It belongs to a system or a host program whose files are not at hand.
    Assumed,
    /// Not found, and optional.
    Absent,
    Missing,
}

pub(crate) enum Fault {
    /// No fit file for a library.
    Library { asker: usize, failure: Failure },
    /// Imports that nothing defines, as indices into the object's own.
    Symbols { asker: usize, imports: Vec<usize> },
    /// A fault whose meaning depends on nothing around it. `culprit` is the object to blame.
    Settled { culprit: usize, finding: Box<Finding>, flaw: Option<Flaw> },
}

/// What is amiss with one object, where an edit might mend it.
#[derive(Clone)]
pub(crate) enum Flaw {
    Library(Lost),
    /// It uses these symbols, and nothing defines them.
    Symbols(Vec<String>),
    /// It is a library that lacks a version that its user needs.
    Outdated,
    /// Its loader is missing, and the system has this one.
    Interpreter(String),
    ExecutableStack,
    Signature,
    Trie,
    RepeatedRunPath,
    /// It is a slice with nothing in it.
    Empty,
}

/// A library that an object asks for and does not get.
#[derive(Clone, Default)]
pub(crate) struct Lost {
    /// As the object spells it.
    pub(crate) name: String,
    /// The likeliest fit copy.
    pub(crate) copy: Option<String>,
    /// The resolved paths of the files that the loader would not take for it.
    pub(crate) refused: Vec<String>,
    /// The search ends early, so a folder at the end of a list would not be reached.
    pub(crate) is_blocked: bool,
}

#[derive(Default)]
pub(crate) struct Load {
    pub(crate) objects: Vec<Object>,
    /// The object that was to be loaded.
    pub(crate) top: usize,
    /// `None` if that is a library, and the program that opens it is unknown.
    pub(crate) program: Option<usize>,
    pub(crate) faults: Vec<Fault>,
    /// The simulation could not settle whether the file loads.
    pub(crate) is_uncertain: bool,
    /// It was given up at [`DEEPEST`].
    pub(crate) is_too_deep: bool,
}

impl Object {
    pub(crate) fn new(path: String, real: String, image: Arc<Image>) -> Self {
        Self { path, real, image, parent: None, links: Vec::new(), names: Vec::new(), route: Route::Path }
    }

    pub(crate) fn name(&self) -> &str {
        base_name(&self.path)
    }

    pub(crate) fn how_found(&self) -> &'static str {
        self.route.into()
    }

    pub(crate) fn libraries(&self) -> impl Iterator<Item = usize> {
        self.links.iter().filter_map(|link| match link.outcome {
            Outcome::Loaded(index) => Some(index),
            _ => None,
        })
    }
}

impl Load {
    /// Adds `object` unless its file is loaded already, and returns its index.
    pub(super) fn add(&mut self, object: Object, parent: Option<usize>) -> usize {
        self.objects.iter().position(|known| known.real == object.real).unwrap_or_else(|| {
            self.is_too_deep |= parent.is_some_and(|parent| self.chain(parent).count() > DEEPEST);
            self.objects.push(Object { parent, ..object });
            self.objects.len() - 1
        })
    }

    /// Like [`Self::add`], for an object that later requests find under `name`.
    pub(super) fn add_as(&mut self, name: &str, object: Object, parent: Option<usize>) -> usize {
        let index = self.add(object, parent);
        self.objects[index].names.push(name.into());
        index
    }

    pub(super) fn link(&mut self, asker: usize, name: &str, outcome: Outcome) {
        self.objects[asker].links.push(Link { name: name.into(), outcome });
    }

    /// Records a search that failed, and returns the outcome for the link.
    pub(super) fn miss(&mut self, asker: usize, failure: Failure) -> Outcome {
        let is_known = |fault: &Fault| matches!(fault, Fault::Library { failure: known, .. } if known.name == failure.name);
        if !self.faults.iter().any(is_known) {
            self.faults.push(Fault::Library { asker, failure });
        }
        Outcome::Missing
    }

    pub(super) fn settle(&mut self, culprit: usize, finding: Finding) {
        self.blame(culprit, finding, None);
    }

    pub(super) fn blame(&mut self, culprit: usize, finding: Finding, flaw: Option<Flaw>) {
        if !self.is_hopeless() {
            self.faults.push(Fault::Settled { culprit, finding: Box::new(finding), flaw });
        }
    }

    pub(super) fn is_hopeless(&self) -> bool {
        self.faults.len() >= MOST_FAULTS || self.is_too_deep
    }

    /// With a library missing, missing symbols only follow from that.
    pub(super) fn has_every_library(&self) -> bool {
        !self.is_hopeless() && !self.has_link(&Outcome::Missing)
    }

    pub(crate) fn has_link(&self, outcome: &Outcome) -> bool {
        self.objects.iter().flat_map(|object| &object.links).any(|link| link.outcome == *outcome)
    }

    /// `index`, the object that loaded it, and so on up to the program.
    pub(crate) fn chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.objects[*index].parent)
    }

    /// `index` and all that it needs, level by level.
    pub(crate) fn closure(&self, index: usize) -> Vec<usize> {
        let mut is_seen = vec![false; self.objects.len()];
        is_seen[index] = true;
        let (mut order, mut next) = (vec![index], 0);
        while let Some(&asker) = order.get(next) {
            order.extend(
                self.objects[asker]
                    .libraries()
                    .filter(|library| !std::mem::replace(&mut is_seen[*library], true)),
            );
            next += 1;
        }
        order
    }
}

//! Binds symbols: a two-level import in its own library and what that re-exports, a flat one in
//! every image.

use super::Process;
use crate::binary::{Import, Lookup, Source};
use crate::knowledge::symbols;
use crate::loader::hosts::c_name;
use crate::loader::load::Link;
use crate::loader::{Fault, Flaw, Outcome, advice};
use crate::text::starts_with_any;

/// The C and C++ runtimes and Apple's own calls, which every process has loaded.
const ALWAYS_LOADED: &[&str] = &[
    "_ZNSt",
    "_ZNKSt",
    "_ZSt",
    "_Zn",
    "_Zd",
    "_Unwind_",
    "__",
    "_NS",
    "_tlv_",
    "_dispatch_",
    "dispatch_",
    "mach_",
    "objc_",
    "os_",
    "pthread_",
    "dyld_",
    "_dyld_",
    "sysctl",
    "kqueue",
    "kevent",
];

enum Binding {
    Bound,
    Unbound,
    /// The way to the name in this object's trie is broken.
    Corrupt(usize),
}

impl Process<'_> {
    pub(super) fn bind(&mut self, asker: usize) {
        let image = self.load.objects[asker].image.clone();
        let mut imports = Vec::new();
        for (index, import) in image.imports.iter().enumerate() {
            match self.binding(asker, import) {
                Binding::Unbound if !import.is_weak => imports.push(index),
                Binding::Corrupt(library) => {
                    let wanted = (self.load.objects[asker].name(), import.name.as_str());
                    let finding = advice::corrupt_trie(&self.load.objects[library], Some(wanted));
                    return self.load.blame(library, finding, Some(Flaw::Trie));
                }
                _ => {}
            }
        }
        if !imports.is_empty() {
            self.load.faults.push(Fault::Symbols { asker, imports });
        }
    }

    fn binding(&self, asker: usize, import: &Import) -> Binding {
        let object = &self.load.objects[asker];
        let name = import.name.as_str();
        match import.source {
            Source::Need(need) => self.through(asker, need, name, &mut Vec::new()),
            Source::Program => self
                .load
                .program
                .map_or(Binding::Unbound, |program| self.within(program, name, &mut Vec::new())),
            Source::Coalesced => Binding::Bound,
            Source::Anywhere => {
                let own = |index: usize| self.load.objects[index].image.lookup(name);
                if (0..self.load.objects.len())
                    .any(|index| matches!(own(index), Lookup::Defined | Lookup::Forwarded(..)))
                {
                    return Binding::Bound;
                }
                if let Some(index) =
                    (0..self.load.objects.len()).find(|index| own(*index) == Lookup::Malformed)
                {
                    return Binding::Corrupt(index);
                }
                // The linker looks a symbol up dynamically only if no library on its command line has it.
                // So an unseen library can hold it only if it is another image's, or the whole file is flat.
                let is_unseen = |link: &Link| {
                    link.outcome == Outcome::Assumed
                        && !starts_with_any(
                            &link.name,
                            &["/usr/lib/libSystem.", "/usr/lib/libc++", "/usr/lib/libobjc."],
                        )
                        && (object.image.macho.is_flat
                            || object.links.iter().all(|own| own.name != link.name))
                };
                let may_be_unseen = self.load.objects.iter().flat_map(|object| &object.links).any(is_unseen);
                if may_be_unseen || is_always_loaded(c_name(name, &object.image)) {
                    Binding::Bound
                } else {
                    Binding::Unbound
                }
            }
        }
    }

    fn through(&self, asker: usize, need: usize, name: &str, visited: &mut Vec<usize>) -> Binding {
        match self.load.objects[asker].links.get(need).map(|link| &link.outcome) {
            Some(Outcome::Loaded(library)) => self.within(*library, name, visited),
            Some(_) => Binding::Bound,
            None => Binding::Unbound,
        }
    }

    fn within(&self, library: usize, name: &str, visited: &mut Vec<usize>) -> Binding {
        if visited.contains(&library) {
            return Binding::Unbound;
        }
        visited.push(library);
        match self.load.objects[library].image.lookup(name) {
            Lookup::Defined => Binding::Bound,
            Lookup::Malformed => Binding::Corrupt(library),
            Lookup::Forwarded(need, name) => self.through(library, need, &name, visited),
            Lookup::Absent => {
                let needs = self.load.objects[library].image.needs.iter().enumerate();
                let mut bindings = needs
                    .filter(|(_, need)| need.is_reexported)
                    .map(|(need, _)| self.through(library, need, name, visited));
                bindings.find(|binding| !matches!(binding, Binding::Unbound)).unwrap_or(Binding::Unbound)
            }
        }
    }
}

fn is_always_loaded(name: &str) -> bool {
    let is_standard_type = pattern!(r"^_ZT[ISTV](?:N?St|N10__cxxabiv1|P?K?[a-z]$)").is_match(name);
    let origin = symbols::origin(name.split('$').next().unwrap_or(name));
    is_standard_type
        || starts_with_any(name, ALWAYS_LOADED)
        || origin.is_some_and(|origin| ["c", "m"].contains(&origin.library))
}

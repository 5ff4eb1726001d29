//! Looks for a fit copy of a library that the loader did not find. This informs the remedy, never
//! the verdict.

use std::collections::VecDeque;

use crate::binary::{Format, Image, Kind};
use crate::loader::{Failure, Load, Object, Session, dyld};
use crate::machine::{Machine, Node, Processor, path};
use crate::text::base_name;

/// Depth and number of the folders that are opened below one starting point.
const NEARBY: (usize, usize) = (4, 200);
const NAMED: (usize, usize) = (12, 20_000);

const USUAL: &[&str] = &[
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/cuda/lib64",
    "/usr/local/cuda/lib",
    "/opt/homebrew/lib",
    "/opt/local/lib",
    "/Library/Frameworks",
];

#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    /// The binaries of the package being checked.
    pub(crate) package: &'a [String],
    /// The folders of `--search`.
    pub(crate) named: &'a [String],
}

/// The part of a library's name that is looked for in a folder.
pub(super) fn leaf(name: &str) -> &str {
    dyld::framework_part(name).unwrap_or(base_name(name))
}

impl Places<'_> {
    pub(crate) fn in_package(&self, session: &Session, name: &str, asker: &Image) -> Option<String> {
        let name = base_name(name);
        let mut namesakes = self.package.iter().filter(|path| base_name(path).eq_ignore_ascii_case(name));
        namesakes.find(|path| session.open_library(path, asker).is_ok()).cloned()
    }

    /// The copy that the user is told of.
    pub(crate) fn best(
        &self,
        session: &Session,
        load: &Load,
        asker: usize,
        failure: &Failure,
    ) -> Option<String> {
        let overlooked = failure.out_of_reach.as_ref().map(|(path, _)| path.clone());
        overlooked.or_else(|| {
            let refused = failure.refused(&session.machine);
            let is_new =
                |copy: &String| session.machine.resolve(copy).is_ok_and(|(real, _)| !refused.contains(&real));
            self.copies(session, load, asker, &failure.name).find(is_new)
        })
    }

    /// The fit files called `name`, likeliest first. One may come twice.
    pub(crate) fn copies<'s>(
        &'s self,
        session: &'s Session,
        load: &'s Load,
        asker: usize,
        name: &'s str,
    ) -> impl Iterator<Item = String> + 's {
        let image = &load.objects[asker].image;
        let packaged =
            self.package.iter().filter(|path| base_name(path).eq_ignore_ascii_case(base_name(name)));
        let around = self.folders(session, load, asker).map(|folder| path::join(&folder, leaf(name)));
        let levels = Processor::running(&image.arch).levels;
        let suits_processor = move |path: &String| {
            !path.contains("/glibc-hwcaps/") || levels.contains(&base_name(path::parent(path)))
        };
        packaged
            .cloned()
            .chain(around)
            .filter(suits_processor)
            .filter(|path| session.open_library(path, image).is_ok())
    }

    /// Those of `--search`, those around the asker and the file that is being loaded, and the usual ones.
    pub(crate) fn folders<'s>(
        &'s self,
        session: &'s Session,
        load: &'s Load,
        asker: usize,
    ) -> impl Iterator<Item = String> + 's {
        let mut nearby = Vec::new();
        for beside in [asker, load.top].map(|index| path::parent(&load.objects[index].real)) {
            let above = Some(path::parent(beside)).filter(|above| !is_scratch(above));
            nearby.extend(
                [beside]
                    .into_iter()
                    .chain(above)
                    .filter(|top| *top != "/" && !nearby.contains(top))
                    .collect::<Vec<_>>(),
            );
        }
        let named = self.named.iter().map(|top| (top.as_str(), NAMED));
        let tops = named.chain(nearby.into_iter().map(|top| (top, NEARBY)));
        let active = session
            .variable("CONDA_PREFIX", &load.objects[asker].image)
            .map(|prefix| path::join(prefix, "lib"));
        tops.flat_map(|(top, limits)| folders_below(&session.machine, top, limits))
            .chain(active)
            .chain(USUAL.iter().map(ToString::to_string))
    }

    /// The run path by which `owner` reaches the resolved `folder`: relative if the two will move together.
    pub(crate) fn run_path(&self, machine: &Machine, owner: &Object, folder: &str) -> String {
        let is_elf = owner.image.format == Format::Elf;
        // The `$ORIGIN` of a library is the folder in which it was opened, even if that holds only a link.
        let opened = machine
            .resolve(path::parent(&owner.path))
            .ok()
            .filter(|_| is_elf && owner.image.kind != Kind::Program);
        let origin = opened.as_ref().map_or(path::parent(&owner.real), |(origin, _)| origin);
        let steps = path::steps(origin, folder);
        let climbs = steps.matches("/..").count();
        let shared = (0..climbs).fold(origin, |below, _| path::parent(below));

        let is_one_package = self.package.binary_search(&owner.real).is_ok()
            && self.package.iter().any(|file| path::within(file, folder).is_some());
        let is_one_tree = climbs == 0 || climbs <= 2 && !is_scratch(shared) && !holds_strangers(shared);
        let is_relative = !machine.is_packaged(&owner.real) && is_one_tree || is_one_package;
        // A set-id program may not use the token.
        match machine.spell(folder).filter(|_| !is_relative || machine.is_set_id(&owner.real)) {
            Some(absolute) => absolute.into(),
            None => format!("{}{steps}", if is_elf { "$ORIGIN" } else { "@loader_path" }),
        }
    }
}

/// The resolved folder that a search list must hold for `name` to lead to `copy`, and the rest of
/// the path. If that is not the end of `name`, the name must change too.
pub(crate) fn split<'a>(machine: &Machine, name: &'a str, copy: &'a str) -> (String, &'a str) {
    let ends = name.strip_prefix("@rpath/").into_iter().chain([leaf(name)]);
    let (folder, rest) = ends
        .filter_map(|end| Some((copy.strip_suffix(end).filter(|folder| folder.ends_with('/'))?, end)))
        .next()
        .unwrap_or((path::parent(copy), base_name(copy)));
    (machine.resolve(folder).map_or_else(|_| folder.into(), |(real, _)| real), rest)
}

/// Anyone may write there, so what lies in a folder beside one's own is not to be trusted.
fn is_scratch(folder: &str) -> bool {
    ["/tmp", "/var/tmp", "/private/tmp", "/dev/shm"].contains(&folder)
}

/// The folders in it belong to different projects.
fn holds_strangers(folder: &str) -> bool {
    pattern!(r"^/(?:usr|opt|root|mnt|Applications|(?:home|Users)(?:/[^/]+)?)?$").is_match(folder)
}

/// Nearest first. Links are not followed.
fn folders_below<'a>(
    machine: &'a Machine,
    top: &str,
    (deepest, most): (usize, usize),
) -> impl Iterator<Item = String> + 'a {
    let mut pending = VecDeque::from([(top.to_owned(), 0)]);
    let next = move || {
        let (folder, depth) = pending.pop_front()?;
        if depth < deepest && pending.len() < most {
            let listing = machine.list(&folder);
            let inner = listing
                .iter()
                .filter(|(name, node)| **node == Node::Folder && *name != "stubs" && *name != ".git");
            pending.extend(inner.map(|(name, _)| (path::join(&folder, name), depth + 1)));
        }
        Some(folder)
    };
    std::iter::from_fn(next).take(most)
}

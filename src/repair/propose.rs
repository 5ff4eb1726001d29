//! The edits that might mend a flaw, best first: to the user's own files before anyone else's, and
//! to a file that changes anyway before a further one.

use super::edit::Edit;
use super::plan::Changes;
use crate::binary::{Format, Image};
use crate::finding::Cause;
use crate::loader::{Flaw, Lost, Object, advice, systems};
use crate::package::{self, Ailment, Offer, Package, Site, Want};
use crate::text::{base_name, starts_with_any};

/// Ways to reach one end by editing one file, the least intrusive first.
pub(super) struct Proposal {
    pub(super) file: Object,
    pub(super) variants: Vec<Vec<Edit>>,
}

impl Proposal {
    fn single(file: &Object, edit: Edit) -> Self {
        Self { file: file.clone(), variants: vec![vec![edit]] }
    }
}

pub(super) fn proposals(package: &Package, site: &Site, changes: &Changes) -> Vec<Proposal> {
    let file = site.object();
    let edit = match &site.flaw {
        Flaw::Interpreter(path) => Edit::SetInterpreter(path.clone()),
        Flaw::ExecutableStack => Edit::ClearExecutableStack,
        Flaw::Signature => Edit::Sign(base_name(&file.real).into()),
        Flaw::Trie => Edit::RebuildTrie,
        Flaw::RepeatedRunPath => Edit::RemoveRepeatedRunPaths,
        Flaw::Empty => Edit::DropSlice(file.image.arch.clone()),
        Flaw::Library(_) | Flaw::Symbols(_) | Flaw::Outdated => {
            let route = |offer: &Offer| {
                let mut all = ways_to(package, site, offer);
                all.sort_by_key(|own| {
                    !changes.contains_key(&package.session.machine.host_path(&own.file.real))
                });
                all
            };
            let mut all: Vec<Proposal> = package.offers(site).iter().flat_map(route).collect();
            all.sort_by_key(|own| !package.owns(&own.file.real));
            return all;
        }
    };
    vec![Proposal::single(file, edit)]
}

fn ways_to(package: &Package, site: &Site, Offer { asker, name, copy, want }: &Offer) -> Vec<Proposal> {
    let (machine, load) = (&package.session.machine, &site.load);
    let (folder, rest) = advice::split(machine, name, &copy.path);
    let entry = |owner: &Object| package.places().run_path(machine, owner, &folder);
    let rename =
        |new: String| Proposal::single(&load.objects[*asker], Edit::Rename { old: name.clone(), new });
    // Whoever loads the asker can lead the way for it, but is edited only if it is the user's.
    let users = load.chain(*asker).skip(1).map(|user| &load.objects[user]);
    let users: Vec<&Object> = users.filter(|user| package.owns(&user.real)).collect();
    let owners = [&load.objects[*asker]].into_iter().chain(users.iter().copied());
    let owners = owners.filter(|owner| !package::is_installed_apart(&owner.real));

    if copy.image.format == Format::MachO {
        let direct = rename(format!("{}/{rest}", entry(&load.objects[*asker])));
        return match want {
            _ if name.strip_prefix("@rpath/") != Some(rest) => vec![direct],
            Want::Shadowed => {
                let removals = |owner: &Object| {
                    owner
                        .image
                        .macho
                        .rpaths
                        .iter()
                        .map(|own| vec![Edit::RemoveRunPath(own.clone())])
                        .collect()
                };
                owners
                    .map(|owner| Proposal { file: owner.clone(), variants: removals(owner) })
                    .chain([direct])
                    .collect()
            }
            _ => owners.map(|owner| Proposal::single(owner, Edit::AddRunPath(entry(owner)))).collect(),
        };
    }
    if *want == Want::Unnamed {
        return owners.map(|owner| Proposal::single(owner, Edit::AddNeeded(name.clone()))).collect();
    }
    if name != rest {
        // If the new name is not found either, that is the next finding to cure.
        return vec![rename(rest.into())];
    }
    let paths = |owner: &Object| run_paths(&owner.image, &entry(owner), *want == Want::Shadowed);
    let inherited = owners.map(|owner| Proposal {
        file: owner.clone(),
        variants: paths(owner).into_iter().map(|path| vec![path]).collect(),
    });
    // An asker with a `DT_RUNPATH` inherits nothing, but takes a library that its user has loaded.
    let preloaded = users.iter().copied().map(|user| {
        let with_path = paths(user).into_iter().map(|path| vec![Edit::AddNeeded(name.clone()), path]);
        Proposal {
            file: user.clone(),
            variants: [vec![Edit::AddNeeded(name.clone())]].into_iter().chain(with_path).collect(),
        }
    });
    let is_foreign = !package.owns(&load.objects[*asker].real);
    inherited.chain(preloaded.filter(|_| is_foreign)).collect()
}

/// The run paths that hold `entry`. No entry is lost, apart from those for which musl ignores the whole list.
fn run_paths(image: &Image, entry: &str, must_lead: bool) -> Vec<Edit> {
    let (elf, was_inherited) = (&image.elf, image.elf.runpath.is_none() && image.elf.rpath.is_some());
    let old = elf.runpath.as_ref().or(elf.rpath.as_ref()).filter(|list| !list.is_empty());
    let old: Vec<&str> = old.into_iter().flat_map(|list| list.split(':')).collect();
    let with_entry = |old: &[&str]| match old.iter().copied().filter(|own| *own != entry).collect::<Vec<_>>()
    {
        others if must_lead => [&[entry], &others[..]].concat().join(":"),
        others if others.len() < old.len() => old.join(":"),
        others => [&others[..], &[entry]].concat().join(":"),
    };
    let has_other_token =
        |own: &str| own.split('$').skip(1).any(|token| !starts_with_any(token, &["ORIGIN", "{ORIGIN}"]));
    let plain: Vec<&str> = old.iter().copied().filter(|own| !has_other_token(own)).collect();

    let mut edits = Vec::new();
    for (list, is_inherited) in [
        (with_entry(&old), was_inherited),
        (old.join(":"), true),
        (with_entry(&old), true),
        (with_entry(&plain), was_inherited),
    ] {
        let is_change = !list.is_empty() && (list != old.join(":") || is_inherited != was_inherited);
        edits.extend(
            Some(Edit::SetRunPath { list, is_inherited }).filter(|edit| is_change && !edits.contains(edit)),
        );
    }
    edits
}

/// Why `file` is not to be edited, if it is not.
pub(super) fn permit(package: &Package, file: &Object) -> Result<(), String> {
    let machine = &package.session.machine;
    let is_systems = pattern!(r"^/(?:usr/)?(?:lib\w*|s?bin)/|^/System/|^/nix/store/").is_match(&file.real);
    let why = if package.is_archive() && package.wheel().is_none() {
        "lies in an archive that is no wheel. Unpack that, and name the folder"
    } else if package.is_archive() && !machine.is_packaged(&file.real) {
        "is no part of the wheel"
    } else if package::is_installed_apart(&file.real) {
        "is installed at no fixed distance from the wheel's libraries"
    } else if package::is_set_aside(&file.real) {
        "is a backup"
    } else if is_systems && !package.owns(&file.real) {
        "belongs to the system, and is edited only if it is named too"
    } else {
        return Ok(());
    };
    Err(format!("`{}` {why}", machine.show(&file.real)))
}

/// Why an error stays that no edit made any difference to.
pub(super) fn why_none(package: &Package, Ailment { finding, site }: &Ailment) -> String {
    let has_offers = site.as_ref().is_some_and(|site| !package.offers(site).is_empty());
    let reason = match (site.as_ref().map(|site| &site.flaw), finding.cause) {
        _ if has_offers => "there is another copy, but no run path or name leads the loader to it",
        (Some(Flaw::Library(Lost { name, .. })), _) if systems::is_from_gpu_driver(name) => {
            "only the driver's own copy of this library will do"
        }
        (Some(Flaw::Library(Lost { name, .. })), _) => {
            let place = if package.is_archive() { "in the archive" } else { "nearby" };
            return format!(
                "an edit can only lead the loader to a library that exists, and no fit `{}` lies {place}. `--search DIR` looks further",
                base_name(name)
            );
        }
        (_, Cause::SymbolNotFound) => {
            "no library at hand defines what is missing, and an edit cannot add code"
        }
        (_, Cause::RuntimeTooOld) => "the code needs a newer library or system than any at hand",
        (_, Cause::ArchMismatch) => "an edit cannot add code for another architecture",
        (_, Cause::CorruptBinary) => "what is lost cannot be worked out from the rest of the file",
        (_, Cause::LibraryNotLoaded) => {
            "what it needs is not where the loader looks, and the file has no field that could lead elsewhere"
        }
        _ => "this follows from how the file was compiled or linked",
    };
    reason.into()
}

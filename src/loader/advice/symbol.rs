//! The finding for a file's missing symbols, with the near miss that explains one of them.

use super::Name;
use crate::binary::{Format, Image, Import, Kind, Lookup, Source};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::symbols::{demangle_any, origin};
use crate::loader::hosts::c_name;
use crate::loader::{Load, Object, Outcome, Session, systems};
use crate::text::{listing, shorten};

/// Missing symbols for which a near miss is sought; each costs a pass over its libraries' exports.
const MOST_SOUGHT: usize = 3;
/// Names of one library that are demangled in that pass.
const MOST_CANDIDATES: usize = 2000;

/// A symbol as its source code names it.
pub(crate) fn readable(symbol: &str, image: &Image) -> String {
    demangle_any(symbol).map_or_else(|| shorten(c_name(symbol, image), 200), |name| shorten(&name, 200))
}

/// `imports` is not empty.
pub(crate) fn symbols(session: &Session, load: &Load, index: usize, imports: &[&Import]) -> Finding {
    let asker = &load.objects[index];
    let (who, image) = (asker.name(), &asker.image);
    let first = readable(&imports[0].name, image);
    let more = match imports.len() - 1 {
        0 => String::new(),
        1 => " and 1 more symbol".into(),
        more => format!(" and {more} more symbols"),
    };
    let expected = expected_in(load, asker, imports[0]);
    let lack = match expected {
        Some(library) => format!("which `{}` does not define", session.machine.show(&library.path)),
        None => "which nothing that is loaded defines".into(),
    };
    let summary = format!("`{who}` needs `{}`{more}, {lack}", shorten(&first, 80));
    let mut finding = Finding::verified(Cause::SymbolNotFound, "symbol-not-found", &imports[0].name, summary);

    let is_lazy = imports.iter().all(|import| import.is_lazy) && !image.elf.binds_now;
    let is_musl = load.objects.iter().any(|object| object.name().starts_with("ld-musl-"));
    if is_lazy && !is_musl && load.objects[load.top].image.kind == Kind::Program && load.faults.len() == 1 {
        finding = finding.because("The program starts, and dies at the first call of such a function.");
    }
    if imports.len() > 1 {
        finding.evidence.extend(
            listing(imports[1..].iter().map(|import| readable(&import.name, image)))
                .map(|names| format!("also missing: {names}")),
        );
    }
    if let Some((note, fix)) =
        imports.iter().take(MOST_SOUGHT).find_map(|import| near_miss(load, asker, import))
    {
        return finding.notes([note]).fix(FixKind::Edit, fix, None);
    }
    if expected.is_some() {
        return finding.fix(
            FixKind::Version,
            format!("use the version of the library that `{who}` was linked against, or link it again"),
            None,
        );
    }

    if image.format == Format::MachO && imports[0].source == Source::Anywhere {
        finding.evidence.push(
            "it is looked up in the flat namespace: `-undefined dynamic_lookup` let the link pass without it"
                .into(),
        );
        if image.needs.is_empty() {
            return finding
                .notes(["the file names no library, not even libSystem, so the linker ignored the SDK's stubs, as one older than the SDK does".into()])
                .fix(FixKind::Version, "take the linker and the SDK from the same Xcode, and look for \"ignoring file\" in the build's log", None);
        }
    }
    let library = origin(&imports[0].name).map(|origin| origin.library).filter(|library| *library != "c");
    let remedy = match library {
        Some(library) => format!("link `{who}` with `-l{library}`, after its objects"),
        None if image.format == Format::Elf => format!(
            "link `{who}` against the library that defines it; `-Wl,--no-undefined` shows this at the link"
        ),
        None => format!("link `{who}` against the library or framework that defines it"),
    };
    finding = finding.fix(FixKind::Flag, remedy, None);
    if load.program.is_none() {
        finding =
            finding.fix(FixKind::Other, "if it is a plug-in, name its program with `--loaded-by`", None);
    }
    finding
}

/// The library that the file names for `import`, if it names one.
fn expected_in<'a>(load: &'a Load, asker: &Object, import: &Import) -> Option<&'a Object> {
    let link = match import.source {
        Source::Need(need) => asker.links.get(need)?,
        _ => {
            let library = &asker.image.elf.version_needs[import.version?].library;
            asker.links.iter().find(|link| link.name == *library)?
        }
    };
    match link.outcome {
        Outcome::Loaded(index) => Some(&load.objects[index]),
        _ => None,
    }
}

/// A definition that was meant to be the one, as a note and a remedy.
fn near_miss(load: &Load, asker: &Object, import: &Import) -> Option<(String, String)> {
    let (who, wanted) = (asker.name(), Name::new(&import.name, &asker.image));
    let mut others = load.objects.iter().filter(|object| object.real != asker.real);
    if let Some(owner) = others.find(|object| object.image.lookup(&import.name) == Lookup::Defined) {
        let how = match import.source {
            Source::Anywhere => "under another symbol version",
            _ => "but only the library that it was linked to is searched",
        };
        return Some((
            format!("`{}` defines `{}`, {how}", owner.name(), wanted.shown),
            format!("link `{who}` again, against the libraries that it will meet"),
        ));
    }

    let word = wanted.path.rsplit("::").next().filter(|word| !word.is_empty())?.trim_start_matches('~');
    // The C library has so many short names that a likeness to one of them means nothing.
    let libraries = asker
        .libraries()
        .map(|index| &load.objects[index])
        .chain(load.program.map(|index| &load.objects[index]));
    let mut libraries =
        libraries.filter(|object| object.real != asker.real && !systems::is_part_of_libc(object.name()));
    let finder = memchr::memmem::Finder::new(word);
    let (owner, found) = libraries.find_map(|object| {
        let names = object.image.exported_names().filter(|name| finder.find(name.as_bytes()).is_some());
        let names = names.take(MOST_CANDIDATES).map(|name| Name::new(&name, &object.image));
        let nearest = names
            .filter(|name| name.path == wanted.path)
            .min_by_key(|name| name.is_mangled != wanted.is_mangled);
        nearest.map(|name| (object.name(), name))
    })?;
    let (difference, remedy) = wanted.difference(&found, who, owner)?;
    Some((format!("`{owner}` defines it {difference}: `{}`", found.shown), remedy))
}

//! A symbol that is defined twice: by which files, and whether it is a variable from a header.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::case::Case;
use super::definitions;
use super::inquiry::Inquiry;
use super::retry::{Flags, Retry};
use crate::finding::{Cause, Finding, FixKind};
use crate::loader::advice::Name;
use crate::text::{base_name, listing};

fn defines(site: &Inquiry, file: &str, wanted: &Name) -> Option<String> {
    let image = site.describe(file).ok()?.into_iter().next().filter(|image| !image.kind.is_loadable())?;
    let word = wanted.path.rsplit("::").next()?;
    let mut names =
        image.exported_names().filter(|name| name.contains(word)).map(|name| Name::new(&name, &image));
    names.find(|name| name.is_same(wanted)).map(|name| name.symbol)
}

/// Whether an object file gives the symbol room and no value, as `int x;` does.
fn is_tentative(site: &Inquiry, file: &str, symbol: &str) -> Option<bool> {
    let data = site.machine.read(file).ok()?;
    let object = object::File::parse(&*data).ok()?;
    let section = object.section_by_index(object.symbol_by_name(symbol)?.section_index()?).ok()?;
    Some(section.kind() == SectionKind::UninitializedData)
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, passage) = (case.site, case.passage(2, 4));
    let said = pattern!(r"multiple definition of [`'](.+?)'").extract(&passage).or(case.subject())?;
    let wanted =
        Name::from_message(said.strip_prefix('_').filter(|_| passage.contains("' in:")).unwrap_or(said));
    let named = pattern!(r"([^\s:;(']+\.[oa])\b").extract_all(&passage).filter_map(|file| site.seek(file));
    let linked = case.invocation(true).map(|command| definitions::inputs(site, &command)).unwrap_or_default();
    let linked: Vec<String> = linked.into_iter().map(|(_, file)| file).collect();
    let mut files: Vec<(String, String)> = Vec::new();
    for file in named.chain(linked.iter().cloned()).take_while(|_| site.has_time()) {
        if files.iter().all(|(known, _)| *known != file) && !site.is_newer_than_log(&file) {
            files.extend(defines(site, &file, &wanted).map(|symbol| (file, symbol)));
        }
    }
    if let [(file, _)] = &files[..]
        && linked.iter().filter(|own| *own == file).count() > 1
    {
        let finding =
            case.proved(Cause::DuplicateSymbol, format!("`{}` is on the link line twice", site.show(file)));
        return Some(finding.fix(FixKind::Edit, format!("list `{}` once", base_name(file)), None));
    }
    let owners = listing(files.iter().map(|(file, _)| site.show(file))).filter(|_| files.len() > 1);
    let header = in_header(site, &wanted);
    let is_common = match owners {
        Some(_) => {
            files.iter().filter(|(file, symbol)| is_tentative(site, file, symbol) == Some(false)).count() < 2
                && passage.contains("bss")
                    | files.iter().any(|(file, symbol)| is_tentative(site, file, symbol) == Some(true))
        }
        // The objects of a one-step build are gone, and only the header is left to ask.
        None => header.as_ref()?.1,
    } && !wanted.is_mangled;
    let summary = match (&owners, &header) {
        (_, Some((place, _))) => format!(
            "`{}` is defined in the header {place}, so each file that includes it has a copy",
            wanted.shown
        ),
        (owners, None) => format!("`{}` is defined in each of {}", wanted.shown, owners.as_ref()?),
    };
    let finding = case
        .proved(Cause::DuplicateSymbol, summary)
        .notes(owners.map(|owners| format!("{owners} each define it")));
    if is_common {
        let retry = Retry::new(site).cleaned();
        let by_removal = super::flag::source(site, "-fno-common")
            .and_then(|source| source.replaced(retry.clone(), site, "-fno-common", "-fcommon"));
        return Some(
            finding
                .because(
                    "It is a variable without a value. Compilers merged those until GCC 10 and Clang 11.",
                )
                .fix(
                    FixKind::Flag,
                    "compile everything again with `-fcommon`",
                    by_removal.unwrap_or_else(|| retry.flags(Flags::Compile(&["-fcommon".into()]))).text(),
                )
                .fix(
                    FixKind::Edit,
                    "for good, declare it `extern` in the header and define it in one source file",
                    None,
                ),
        );
    }
    let edit = if header.is_some() {
        "make it `static inline` there, or move its definition to one source file"
    } else {
        "keep one definition, or make the others `static`"
    };
    let first_wins = Retry::new(site).flags(Flags::Link(&["-Wl,--allow-multiple-definition".into()])).text();
    let finding = finding.fix(FixKind::Edit, edit, None);
    Some(if cfg!(target_os = "linux") {
        finding.fix(FixKind::Flag, "or, if the definitions are the same, let the first one win", first_wins)
    } else {
        finding
    })
}

/// The line of one of the project's headers that defines the name, and whether as a variable without a value.
fn in_header(site: &Inquiry, wanted: &Name) -> Option<(String, bool)> {
    let word = regex::escape(wanted.path.rsplit("::").next()?);
    let definition = crate::text::Pattern::new(&format!(
        r"^[A-Za-z_][\w *:<>]*[ *]{word}(?:\[[^\]]*\])?(?<end> *;| *=|\(.*\) *\{{)"
    ))
    .ok()?;
    let headers = site.project().files().filter(|file| file.ends_with(".h") || file.ends_with(".hpp"));
    headers.take_while(|_| site.has_time()).find_map(|file| {
        let text = site.machine.read_text(file)?;
        let lines = text.lines().zip(1..).filter(|(line, _)| {
            !crate::text::starts_with_any(line, &["extern", "static", "typedef", "inline"])
        });
        lines.into_iter().find_map(|(line, number)| {
            Some((
                format!("`{}:{number}`", site.show(file)),
                definition.captures(line)?.name("end")?.ends_with(';'),
            ))
        })
    })
}

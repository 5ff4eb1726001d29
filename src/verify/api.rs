//! A name that the compiler did not know: which copy of a dependency was included, and what it shadows.

use std::collections::HashSet;

use super::case::Case;
use super::header;
use super::inquiry::Inquiry;
use super::retry::{Flags, Retry};
use super::sort::Sort;
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::dependencies::owner_of_file;
use crate::machine::path;
use crate::text::{Pattern, base_name};

/// The headers of one copy that are read.
const MOST_HEADERS: usize = 400;
/// The includes of the failing file, and of the project's headers behind it, that are followed.
const MOST_INCLUDES: usize = 300;

/// One header of a dependency with all that it includes from the same folder.
struct Copy {
    folder: String,
    file: String,
    text: String,
}

fn includes(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r#"^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)"#).extract_all(text)
}

impl Copy {
    fn read(site: &Inquiry, folder: &str, name: &str) -> Option<Self> {
        let file = path::join(folder, name);
        let (mut text, mut pending, mut seen) = (String::new(), vec![site.real(&file)?], HashSet::new());
        // In a folder that all packages share, a header's own are those beside it or named like it.
        let kin = name.split(['/', '.', '_', '-']).next()?.get(..1)?;
        while let Some(next) = pending.pop().filter(|_| seen.len() < MOST_HEADERS && site.has_time()) {
            let Some(own) = seen.insert(next.clone()).then(|| site.machine.read_text(&next)).flatten() else {
                continue;
            };
            let is_own = |inner: &&str| {
                !folder.starts_with("/usr/")
                    || inner.starts_with(kin)
                    || path::parent(&next) != folder && !inner.contains('/')
            };
            let places = |inner| {
                [path::parent(&next), folder]
                    .into_iter()
                    .find_map(|place| site.real(&path::join(place, inner)))
            };
            pending.extend(includes(&own).filter(is_own).filter_map(places));
            text.push_str(&own);
        }
        Some(Self { folder: folder.into(), file, text })
    }

    fn version(&self) -> Option<String> {
        let whole =
            pattern!(r#"#[ \t]*define[ \t]+\w*VERSION(?:_STR\w*|_TEXT)?[ \t]+"[^"\d\n]*(\d+[._]\d[\w.-]*)"#)
                .extract(&self.text);
        whole
            .map(|version| version.replace('_', "."))
            .or_else(|| {
                let major = pattern!(r"#[ \t]*define[ \t]+(\w*MAJOR\w*)[ \t]+\(?\d").extract(&self.text)?;
                let number = |part: &str| {
                    Pattern::new(&format!(r"define[ \t]+{}[ \t]+\(?(\d+)", major.replace("MAJOR", part)))
                        .ok()?
                        .extract(&self.text)
                };
                let parts = [
                    number("MAJOR"),
                    number("MINOR"),
                    ["PATCH", "MICRO", "RELEASE"].into_iter().find_map(number),
                ];
                Some(parts.into_iter().flatten().collect::<Vec<_>>().join("."))
            })
            .or_else(|| {
                pattern!(r"#[ \t]*define[ \t]+\w*_VERSION[ \t]+(\d+)\b")
                    .extract(&self.text)
                    .map(str::to_owned)
            })
    }

    /// `` `/usr/include/lz4.h` (1.9.4)``.
    fn title(&self, site: &Inquiry) -> String {
        format!(
            "`{}`{}",
            site.show(&self.file),
            self.version().map(|version| format!(" (version {version})")).unwrap_or_default()
        )
    }
}

/// The name that was not declared.
fn unknown_name(case: &Case) -> Option<String> {
    let text = &case.finding.location.text;
    let name = pattern!(r"(?:no member named|declaration of function|undeclared (?:identifier|function)|unknown type name|no type named|no template named) '([\w:]+)'|'([\w:]+)' (?:undeclared|was not declared|is not a member|has not been declared|does not name a type|in namespace)").extract(text);
    // A macro that is not defined shows only as a syntax error, in a line that starts with it.
    let quoted = case.passage(0, 1);
    let name = name
        .or_else(|| pattern!(r"error: expected.*\n\d+ \| *([A-Z][A-Z0-9]*_[A-Z0-9_]+) ").extract(&quoted))?;
    name.rsplit("::").next().filter(|name| name.len() > 2).map(str::to_owned)
}

/// The headers that `source` asks for, also through the project's own.
fn asked_for(site: &Inquiry, source: &str, searched: &[String]) -> Vec<String> {
    let (mut names, mut pending) = (Vec::<String>::new(), vec![source.to_owned()]);
    while let Some(file) = pending.pop().filter(|_| names.len() < MOST_INCLUDES) {
        for name in includes(&site.machine.read_text(&file).unwrap_or_default()) {
            if !names.iter().any(|known| known == name) {
                let own = [path::parent(&file)]
                    .into_iter()
                    .chain(searched.iter().map(String::as_str))
                    .map(|folder| path::join(folder, name))
                    .find(|file| site.is_file(file));
                pending.extend(
                    own.filter(|file| {
                        site.worked_in.iter().any(|folder| path::within(file, folder).is_some())
                    }),
                );
                names.push(name.to_owned());
            }
        }
    }
    names
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let command = case.invocation(false);
    let searched = header::searched(site, command.as_ref());
    let by_table = case.finding.detail.as_ref().filter(|_| case.is(Sort::ApiChange));
    let name =
        unknown_name(case).or_else(|| by_table.filter(|name| pattern!(r"^\w+$").is_match(name)).cloned());
    let name = name.as_deref();
    let word = name.and_then(|name| Pattern::new(&format!(r"\b{}\b", regex::escape(name))).ok());
    let Some(source) = site.seek(case.source()?) else {
        return installed_copy(case, &searched, name?, &word?);
    };
    if site.is_newer_than_log(&source) {
        return None;
    }
    let has_name = |copy: &Copy| word.as_ref().is_some_and(|word| word.is_match(&copy.text));
    let passage = case.passage(12, 12);

    let mut only = None;
    for header in asked_for(site, &source, &searched).iter().take_while(|_| site.has_time()) {
        let mut folders: Vec<String> =
            [path::parent(&source).to_owned()].into_iter().chain(searched.iter().cloned()).collect();
        let on_path = folders.len();
        folders.extend(
            header::copies(site, header).into_iter().filter(|copy| !copy.is_aloof).map(|copy| copy.folder),
        );
        let mut seen = HashSet::new();
        let mut places: Vec<(usize, &String)> = folders
            .iter()
            .enumerate()
            .filter(|(_, folder)| {
                site.real(&path::join(folder, header)).is_some_and(|real| seen.insert(real))
            })
            .collect();
        // A quiet build hides its `-I` flags, and then the copy that lacks the name is the one that was read.
        let is_named = |folder: &str| passage.contains(&site.show(&path::join(folder, header)));
        let is_own = |folder: &str| {
            command.is_none()
                && site
                    .project()
                    .mention(site, |line| line.contains(&format!("-I{}", site.show(folder))))
                    .is_some()
        };
        places.sort_by_key(|(_, folder)| (!is_named(folder), !is_own(folder)));
        let Some(&(at, folder)) = places.first() else { continue };
        let is_dependency = case.finding.cause == Cause::DependencyVersion
            && owner_of_file(&path::join(folder, header)).is_some_and(|owner| Some(owner) == case.subject());
        if at >= on_path && !is_named(folder) && !is_own(folder) || places.len() == 1 && !is_dependency {
            continue;
        }
        let used = Copy::read(site, folder, header).filter(|copy| !site.is_newer_than_log(&copy.file))?;
        if has_name(&used) {
            continue;
        }
        let mut others = places[1..]
            .iter()
            .filter_map(|(at, folder)| Some((*at < on_path, Copy::read(site, folder, header)?)));
        if let Some((name, (is_shadowed, better))) = name.zip(others.find(|(_, copy)| has_name(copy))) {
            return Some(shadowed(case, name, header, &used, &better, is_shadowed));
        }
        only = only.or(is_dependency.then_some(used));
    }

    let by_table =
        name.zip(word.as_ref()).and_then(|(name, word)| installed_copy(case, &searched, name, word));
    by_table.or_else(|| Some(case.open(format!("the compile includes {}", only?.title(site)))))
}

/// Holds what the tables say of a name to the first copy of the dependency on the include path.
fn installed_copy(case: &Case, searched: &[String], name: &str, word: &Pattern) -> Option<Finding> {
    let (site, dependency) = (case.site, case.subject().filter(|_| case.is(Sort::ApiChange))?);
    let is_its = |file: &String| owner_of_file(file) == Some(dependency) && site.is_file(file);
    let headers_in = |folder: &String| {
        let entries = site.within(folder).into_iter();
        let below = entries.flat_map(|entry| match owner_of_file(&format!("{entry}/")) == Some(dependency) {
            true => [site.within(&entry), vec![entry]].concat(),
            false => vec![entry],
        });
        Some((folder.clone(), below.filter(is_its).collect::<Vec<_>>()))
            .filter(|(_, files)| !files.is_empty())
    };
    let (folder, files) =
        searched.iter().find_map(headers_in).filter(|(_, files)| files.len() < 10 * MOST_HEADERS)?;
    let read = |file: &String| {
        Some(Copy { folder: folder.clone(), file: file.clone(), text: site.machine.read_text(file)? })
    };
    let initials = dependency.to_lowercase().chars().take(2).collect::<String>();
    let mut with_version: Vec<&String> = files
        .iter()
        .filter(|file| pattern!(r"(?i)(?:version|ver|v|patchlevel)\.h\w*$").is_match(file))
        .collect();
    with_version.sort_by_key(|file| (!base_name(file).starts_with(&initials), file.len()));
    let version =
        with_version.into_iter().find_map(|file| read(file)?.version()).map(|version| format!(" {version}"));
    let seen = format!(
        "the include path leads to {dependency}{} in `{}`",
        version.unwrap_or_default(),
        site.show(&folder)
    );
    if files.iter().any(|file| {
        site.is_newer_than_log(file) || read(file).is_none_or(|header| word.is_match(&header.text))
    }) {
        return Some(case.open(seen));
    }
    Some(case.confirmed([format!("{seen}, whose headers have no `{name}`")]))
}

fn shadowed(case: &Case, name: &str, header: &str, used: &Copy, better: &Copy, is_on_path: bool) -> Finding {
    let site = case.site;
    let dependency =
        owner_of_file(&better.file).unwrap_or_else(|| header.split(['/', '.']).next().unwrap_or(header));
    let how = if is_on_path { "shadows" } else { "is included in place of" };
    let mut finding = case
        .proved(
            Cause::DependencyVersion,
            format!("{} lacks `{name}`, and {how} a copy that has it", used.title(site)),
        )
        .notes([format!("{} has `{name}`", better.title(site))]);
    (finding.subject, finding.detail) = (Some(dependency.into()), Some(name.into()));

    let spellings = [site.spell(&used.folder), site.show(&used.folder)];
    let in_list = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"]
        .into_iter()
        .find(|list| site.folders(list).contains(&used.folder));
    let flagged = spellings
        .iter()
        .map(|folder| format!("-I{folder}"))
        .find_map(|flag| Some((super::flag::source(site, &flag)?, flag)));
    let is_default = better.folder == "/usr/include";
    let new = if is_default { String::new() } else { format!("-I{}", site.spell(&better.folder)) };
    let retry = Retry::new(site);
    let retry = match (in_list, &flagged) {
        (Some(list), _) => {
            finding.evidence.push(format!("its folder comes from `{list}`"));
            let folders = site.folders(list).into_iter().filter(|folder| *folder != used.folder);
            let folders: Vec<String> = (!is_on_path)
                .then(|| better.folder.clone())
                .into_iter()
                .chain(folders)
                .map(|folder| site.spell(&folder))
                .collect();
            Some(retry.set(list, &folders.join(":")))
        }
        (None, Some((source, flag))) => {
            finding.evidence.push(source.note(site));
            source.replaced(retry, site, flag, &new)
        }
        // A compiler ignores `-I` for a folder of its own, so that cannot be put first.
        (None, None)
            if is_default
                || used.folder
                    == path::parent(&site.seek(case.source().unwrap_or_default()).unwrap_or_default()) =>
        {
            Some(retry.after(format!(
                "mv {0} {0}.old",
                crate::text::shell_word(
                    &site.show(&path::join(&used.folder, header.split('/').next().unwrap_or(header)))
                )
            )))
        }
        (None, None) => Some(retry.flags(Flags::Compile(std::slice::from_ref(&new)))),
    };
    let summary = format!(
        "build against the `{}` in `{}`, and keep the one in `{}` off the include path",
        base_name(header),
        site.show(&better.folder),
        site.show(&used.folder)
    );
    finding.fix(FixKind::Flag, summary, retry.and_then(|retry| retry.text()))
}

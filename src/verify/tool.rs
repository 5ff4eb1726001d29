//! A program that could not be started: is it absent, off `PATH`, or there under another name?

use super::case::Case;
use super::inquiry::Inquiry;
use super::retry::Retry;
use super::sort::Sort;
use super::{package, toolbox};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::packages;
use crate::machine::path;
use crate::text::{base_name, shell_word};

/// The variables that name a tool, and the usual name of that tool.
const VARIABLES: &[(&str, &str)] = &[
    ("CC", "cc"),
    ("CXX", "c++"),
    ("FC", "gfortran"),
    ("AR", "ar"),
    ("RANLIB", "ranlib"),
    ("LD", "ld"),
    ("AS", "as"),
    ("STRIP", "strip"),
    ("PKG_CONFIG", "pkg-config"),
    ("PYTHON", "python3"),
    ("MAKE", "make"),
    ("CMAKE", "cmake"),
    ("NVCC", "nvcc"),
    ("CUDACXX", "nvcc"),
    ("PROTOC", "protoc"),
    ("RUSTC", "rustc"),
    ("npm_config_python", "python3"),
];

/// The copies of a program in the project and in prefixes, on `PATH` or not.
pub(super) fn copies(site: &Inquiry, name: &str) -> Vec<(String, bool)> {
    let own = site
        .project()
        .ending_with(&format!("/{name}"))
        .filter(|file| site.is_program(file))
        .map(|file| (file.clone(), false));
    let prefixes =
        site.prefixes().iter().map(|prefix| (prefix.path.as_str(), prefix.is_aloof)).chain([("/usr", false)]);
    let others = prefixes.filter_map(|(prefix, is_aloof)| {
        Some((
            site.copies(name, &["bin", "sbin"].map(|folder| path::join(prefix, folder)))
                .into_iter()
                .next()?,
            is_aloof,
        ))
    });
    let mut copies: Vec<_> = own.chain(others).collect();
    copies.sort_by_key(|(_, is_aloof)| *is_aloof);
    copies
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let wanted = case.finding.leads.wanted.iter().find_map(|key| key.strip_prefix("tool:"));
    let is_program =
        |name: &&str| pattern!(r"^[\w./+-]+$").is_match(name) && !["compiler", "linker"].contains(name);
    let subject = case.subject().filter(is_program);
    let set_by = VARIABLES.iter().find_map(|(variable, usual)| {
        let program = site.var(variable)?.split(' ').next()?;
        let is_blamed = subject.map_or_else(
            || case.passage(12, 6).contains(program),
            |name| base_name(name) == base_name(program),
        );
        (is_blamed && site.find(program).is_none()).then_some((*variable, *usual, program))
    });
    if let Some((variable, usual, program)) = set_by {
        return Some(named_by_variable(case, variable, usual, program));
    }
    // A subject such as `Rust` or `BISON` is a name for people, and the key is the program's.
    let name = subject.filter(|name| {
        wanted.is_none_or(|wanted| base_name(name) == wanted && !name.starts_with(char::is_uppercase))
    });
    let name = name.map(str::to_owned).or(wanted.map(str::to_lowercase))?;
    let is_named =
        case.finding.location.text.contains(&name) || packages::common(&format!("tool:{name}")).is_some();
    if wanted.is_none() && !is_named {
        return None;
    }
    if let Some(file) = site.find(&name) {
        let seen = format!("`{}` is on `PATH`", site.show(&file));
        return bad_interpreter(case, &file).or_else(|| {
            site.is_newer_than_log(&file)
                .then(|| case.withdrawn(format!("{seen}; it came after the build"), true))
        });
    }
    if name.contains('/') {
        return super::place::check(case);
    }

    let copies = copies(site, &name);
    let reach = |finding: Finding, file: &str| {
        let folder = path::parent(file);
        finding.fix(
            FixKind::Environment,
            format!("add `{}` to `PATH`", site.show(folder)),
            Retry::new(site).prepend("PATH", folder).text(),
        )
    };
    let is_known = package::known(case).is_some();
    if let Some((file, _)) = copies.first().filter(|(_, is_aloof)| !is_aloof || !is_known) {
        let summary = format!("`{name}` is in `{}`, which is not on `PATH`", site.show(path::parent(file)));
        return Some(reach(
            case.proved(Cause::MissingTool, summary)
                .notes([format!("`{}` exists, and can be run", site.show(file))]),
            file,
        ));
    }
    // Another release of Automake cannot stand in by itself, and the rule knows what does.
    if case.is(Sort::AutomakeRerun) {
        return Some(case.confirmed([format!("`{name}` is in no folder on `PATH`")]));
    }
    if let Some(finding) = under_other_name(case, &name) {
        return Some(finding);
    }
    if !is_known && (site.has_lost_sources() || wanted.is_none()) {
        return None;
    }
    let finding = package::absent(case, format!("`{name}` is in no folder on `PATH`"), copies.is_empty());
    Some(copies.iter().take(1).fold(finding, |finding, (file, _)| reach(finding, file)))
}

fn named_by_variable(case: &Case, variable: &str, usual: &str, program: &str) -> Finding {
    let site = case.site;
    let mut finding = case.proved(
        Cause::MissingTool,
        format!("`{variable}` names `{program}`, which is not on this machine's `PATH`"),
    );
    finding.subject.get_or_insert_with(|| program.into());
    if program.contains('/') {
        finding.summary = format!("`{variable}` names `{program}`, which does not exist");
    }
    let off_path = copies(site, base_name(program))
        .into_iter()
        .find(|(_, is_aloof)| !is_aloof)
        .map(|(file, _)| site.spell(&file).to_owned());
    let is_cross = pattern!(r"^\w+-\w+-").is_match(base_name(program));
    let stand_in = || {
        [unversioned(base_name(program)), usual]
            .into_iter()
            .find(|name| !is_cross && site.find(name).is_some())
            .map(str::to_owned)
    };
    if let Some(other) = off_path.or_else(stand_in) {
        let value = site.var(variable).unwrap_or_default().replacen(program, &other, 1);
        finding = finding.notes([format!("`{other}` is here")]).fix(
            FixKind::Environment,
            format!("set `{variable}` to `{other}`"),
            Retry::new(site).set(variable, &value).afresh().text(),
        );
    }
    finding.fixes.extend(toolbox::install(site, &[format!("tool:{}", base_name(program))]));
    if finding.fixes.is_empty() {
        finding = finding.fix(FixKind::Install, format!("install `{program}`, or unset `{variable}`"), None);
    }
    finding
}

/// `gcc` for `gcc-9`, and `python` for `python3.11`.
fn unversioned(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').trim_end_matches('-')
}

/// `gcc-12` where the build asks for `gcc-9`, or `python3` for `python`.
fn under_other_name(case: &Case, name: &str) -> Option<Finding> {
    let site = case.site;
    let all = site.folders("PATH").into_iter().flat_map(|folder| site.within(&folder));
    let namesakes =
        all.filter(|file| unversioned(base_name(file)) == unversioned(name) && site.is_program(file));
    let file = namesakes
        .min_by_key(|file| base_name(file).len())
        .filter(|_| unversioned(name).len() > 2 && name != "python2")?;
    let other = base_name(&file);
    let mention = site
        .project()
        .mention(site, |line| line.split(|c: char| c.is_whitespace() || c == '=').any(|word| word == name));
    let variable = mention.as_ref().and_then(|line| pattern!(r"^(\w+)\s*[:?]?=").extract(&line.text));
    let by_variable = variable.and_then(|variable| Retry::new(site).for_make(variable, other));
    let by_link = || {
        let link = format!(
            "mkdir -p ~/.local/bin && ln -s {} ~/.local/bin/{} && export PATH=~/.local/bin:\"$PATH\"",
            shell_word(&site.spell(&file)),
            shell_word(name)
        );
        Retry::new(site).after(link)
    };
    let retry = Retry::new(site).replace(name, other).or(by_variable).unwrap_or_else(by_link);
    let mut finding = case
        .proved(
            Cause::MissingTool,
            format!("the build runs `{name}`, and this machine has `{other}` instead"),
        )
        .notes([format!("`{name}` is in no folder on `PATH`; `{}` is", site.show(&file))])
        .notes(mention.map(|line| line.note(site)))
        .fix(
            FixKind::Environment,
            format!("use `{other}` in its place, if that version will do"),
            retry.text(),
        );
    finding.fixes.extend(toolbox::install(site, &case.finding.leads.wanted));
    Some(finding)
}

/// A script is reported as not found when its interpreter is.
fn bad_interpreter(case: &Case, file: &str) -> Option<Finding> {
    let site = case.site;
    let text = site.machine.read_text(file)?;
    let line = text.strip_prefix("#!")?.split('\n').next()?;
    let shown = site.show(file);
    if line.ends_with('\r') {
        let retry = Retry::new(site).after(format!("sed -i.crlf 's/\\r$//' {}", shell_word(&shown)));
        let finding = case.proved(
            case.finding.cause,
            format!("`{shown}` has Windows line ends, which spoil its `#!` line"),
        );
        return Some(finding.fix(FixKind::Edit, "give it Unix line ends", retry.text()));
    }
    let interpreter = line.split_whitespace().next().filter(|interpreter| !site.is_file(interpreter))?;
    let finding = case.proved(
        Cause::MissingTool,
        format!("`{shown}` exists, but its interpreter `{interpreter}` does not"),
    );
    Some(finding.fix(FixKind::Edit, format!("install `{shown}` again, or correct its first line"), None))
}

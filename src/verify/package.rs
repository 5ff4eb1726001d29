//! A package that pkg-config, CMake, Meson or `configure` did not find.

use super::case::Case;
use super::inquiry::Inquiry;
use super::prefixes::{library_folders, prefix_of};
use super::retry::Retry;
use super::sort::{self, Sort};
use super::{header, library, module, pkg_config, toolbox};
use crate::finding::{Cause, Certainty, Finding, FixKind};
use crate::knowledge::packages::{self, Package};
use crate::machine::path;
use crate::text::base_name;

/// The package that the finding's rule asks for, where the tables know it.
pub(super) fn known(case: &Case) -> Option<Package> {
    packages::find(packages::best_key(&case.finding.leads.wanted)?)
}

/// Confirms that something is not installed, and installs it with this machine's package manager.
pub(super) fn absent(case: &Case, seen: String, is_nowhere: bool) -> Finding {
    let site = case.site;
    let project = if site.has_lost_sources() { "" } else { "the project or in " };
    let prefixes = is_nowhere.then(|| {
        format!("nor is it in {project}any of {} other prefixes and environments", site.prefixes().len())
    });
    let mut finding = case.confirmed([seen].into_iter().chain(prefixes));
    // "If it is installed" is settled now.
    finding.fixes.retain(|fix| !fix.summary.contains("if it is installed"));
    if finding.explanation.contains("is not installed") {
        finding.explanation.clear();
    }
    if let Some(install) = toolbox::install(site, &finding.leads.wanted) {
        // The log's own command may name the packages of further errors too.
        let own = finding.fixes.first().and_then(|fix| fix.command.as_ref());
        if !own.zip(install.command.as_ref()).is_some_and(|(own, new)| own.starts_with(new)) {
            finding.fixes.retain(|fix| fix.kind != FixKind::Install);
            finding.fixes.insert(0, install);
        }
    }
    finding
}

/// A file by which a package shows that it is installed.
struct Trace {
    file: String,
    is_searched: bool,
    is_aloof: bool,
}

fn by_pkg_config(site: &Inquiry, name: &str) -> Vec<Trace> {
    let wanted = format!("/{}.pc", name.to_lowercase());
    let is_wanted = |file: &String| file.to_lowercase().ends_with(&wanted) && site.is_file(file);
    let searched =
        pkg_config::searched(site).into_iter().flat_map(|folder| site.within(&folder)).filter(is_wanted);
    let own = site.project().files().filter(|file| is_wanted(file)).map(|file| (file.clone(), false));
    let prefixes =
        site.prefixes().iter().map(|prefix| (prefix.path.as_str(), prefix.is_aloof)).chain([("/usr", false)]);
    let others = prefixes.flat_map(|(prefix, is_aloof)| {
        pkg_config::folders(site, prefix)
            .into_iter()
            .flat_map(|folder| site.within(&folder))
            .filter(is_wanted)
            .map(move |file| (file, is_aloof))
    });
    let searched = searched.map(|file| Trace { file, is_searched: true, is_aloof: false });
    searched
        .chain(own.chain(others).map(|(file, is_aloof)| Trace { file, is_searched: false, is_aloof }))
        .collect()
}

/// Every `.pc` file of a package, in the order in which it would be met.
pub(super) fn pc_files(site: &Inquiry, name: &str) -> Vec<String> {
    by_pkg_config(site, name).into_iter().map(|trace| trace.file).collect()
}

fn by_cmake(site: &Inquiry, name: &str) -> Vec<Trace> {
    let name = name.to_lowercase();
    let is_wanted = |file: &String| {
        let own = base_name(file).to_lowercase();
        own == format!("{name}config.cmake") || own == format!("{name}-config.cmake")
    };
    let named = site.folders("CMAKE_PREFIX_PATH");
    let prefixes = [("/usr", false)]
        .into_iter()
        .chain(site.prefixes().iter().map(|prefix| (prefix.path.as_str(), prefix.is_aloof)));
    let mut traces = Vec::new();
    for (prefix, is_aloof) in prefixes {
        let parents = library_folders(site, prefix).into_iter().chain([path::join(prefix, "share")]);
        let folders = parents
            .flat_map(|parent| [site.within(&path::join(&parent, "cmake")), site.within(&parent)].concat());
        let folders = folders.filter(|folder| base_name(folder).to_lowercase().starts_with(&name));
        let files = folders
            .flat_map(|folder| [site.within(&path::join(&folder, "cmake")), site.within(&folder)].concat());
        let is_searched = ["/usr", "/usr/local"].contains(&prefix) || named.iter().any(|own| own == prefix);
        traces.extend(files.filter(is_wanted).map(|file| Trace { file, is_searched, is_aloof }));
    }
    let own = site.project().files().filter(|file| is_wanted(file) && !file.contains("/CMakeFiles/"));
    traces.extend(own.map(|file| Trace { file: file.clone(), is_searched: false, is_aloof: false }));
    traces
}

fn by_file(site: &Inquiry, key: &str) -> Vec<Trace> {
    let in_folders = |folders: Vec<String>, names: &[String]| {
        let files =
            folders.into_iter().flat_map(|folder| names.iter().map(move |name| path::join(&folder, name)));
        files
            .filter(|file| site.machine.exists(file))
            .map(|file| Trace { file, is_searched: true, is_aloof: false })
            .collect::<Vec<_>>()
    };
    let elsewhere = |file, is_aloof| Trace { file, is_searched: false, is_aloof };
    match key.split_once(':') {
        Some(("pc", name)) => by_pkg_config(site, name),
        Some(("cmake", name)) => by_cmake(site, name),
        Some(("header", name)) => {
            let mut traces = in_folders(header::searched(site, None), &[name.to_owned()]);
            traces.extend(
                header::copies(site, name)
                    .into_iter()
                    .map(|copy| elsewhere(path::join(&copy.folder, name), copy.is_aloof)),
            );
            traces
        }
        Some(("lib", name)) => {
            let names =
                [library::file_names(name, false), library::file_names(&name.to_lowercase(), false)].concat();
            let arch = toolbox::target_arch(site, None);
            let mut traces = in_folders(library::searched(site, None), &names);
            traces.extend(
                library::copies(site, &names).into_iter().map(|copy| elsewhere(copy.file, copy.is_aloof)),
            );
            traces.retain(|trace| library::fits(site, &trace.file, &arch));
            traces
        }
        _ => Vec::new(),
    }
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let (site, finding) = (case.site, case.finding);
    if let Some(finding) = module::check(case) {
        return Some(finding);
    }
    let is_file_key =
        |key: &&String| ["pc:", "cmake:", "header:", "lib:"].iter().any(|kind| key.starts_with(kind));
    let direct: Vec<&String> = finding.leads.wanted.iter().filter(is_file_key).collect();
    let package = known(case);
    if direct.is_empty() || finding.certainty == Certainty::Possible && package.is_none() {
        return None;
    }
    let name = case.subject().unwrap_or(direct[0].split_once(':')?.1);
    let own = by_file(site, direct[0]);
    let keys = direct[1..]
        .iter()
        .copied()
        .chain(package.iter().flat_map(|package| &package.provides).filter(is_file_key));
    let related: Vec<Trace> = keys.take(16).flat_map(|key| by_file(site, key)).collect();

    if let Some(trace) = own.iter().find(|trace| trace.is_searched) {
        let seen = format!("`{}` is where the build looks", site.show(&trace.file));
        return Some(if site.is_newer_than_log(&trace.file) {
            case.withdrawn(format!("{seen}; it came after the build"), true)
        } else {
            case.open(format!("{seen}, so it was found unfit, or a part of it is missing"))
        });
    }
    // A package's own description is needed where its tool asks for that, and a library alone is not.
    let needs_description = case.is(Sort::NoPcFile) || case.is(Sort::NoCmakeConfigFile);
    let usable = own.iter().chain(related.iter().filter(|_| !needs_description));
    let installed = related.iter().find(|trace| trace.is_searched);
    if let Some(trace) = usable
        .clone()
        .find(|trace| !trace.is_searched && !trace.is_aloof && (installed.is_none() || needs_description))
    {
        return Some(unsearched(case, name, &trace.file));
    }
    if let Some(trace) = installed.filter(|_| !needs_description) {
        return Some(case.open(format!(
            "`{}` is installed, so a part of the package is missing or unfit",
            site.show(&trace.file)
        )));
    }
    let aloof = usable.clone().find(|trace| trace.is_aloof);
    if package.is_none()
        && let Some(trace) = aloof
    {
        return Some(unsearched(case, name, &trace.file));
    }
    let seen = match direct[0].split_once(':')? {
        ("pc", own) if needs_description => {
            format!("there is no `{own}.pc` where pkg-config looks")
        }
        ("cmake", own) if needs_description => {
            format!("there is no `{own}Config.cmake` where CMake looks")
        }
        _ => format!("no header, library or package description of `{name}` is where the build looks"),
    };
    let mut finding = absent(case, seen, aloof.is_none());
    finding.fixes.extend(aloof.iter().flat_map(|trace| unsearched(case, name, &trace.file).fixes));
    Some(finding)
}

fn unsearched(case: &Case, name: &str, file: &str) -> Finding {
    let (site, folder) = (case.site, path::parent(file));
    let prefix = [folder].into_iter().chain(path::ancestors(folder)).take(5).map(prefix_of).find(|prefix| {
        *prefix != folder && file.starts_with(prefix) && site.is_folder(&path::join(prefix, "include"))
    });
    let retry = Retry::new(site);
    let is_cmake = sort::family(case.finding) == "cmake"
        || case.passage(30, 10).contains("CMake Error") && !case.is(Sort::NoPcFile);
    let (how, retry) = match prefix {
        Some(prefix) if is_cmake || file.ends_with(".cmake") => (
            format!("name `{}` in `CMAKE_PREFIX_PATH`", site.show(prefix)),
            retry.prepend("CMAKE_PREFIX_PATH", prefix),
        ),
        _ if file.ends_with(".pc") => (
            format!("add `{}` to `PKG_CONFIG_PATH`", site.show(folder)),
            retry.prepend("PKG_CONFIG_PATH", folder),
        ),
        _ if is_cmake => (
            format!("name `{}` in `CMAKE_PREFIX_PATH`", site.show(folder)),
            retry.prepend("CMAKE_PREFIX_PATH", folder),
        ),
        Some(prefix) => {
            let header = case
                .finding
                .leads
                .wanted
                .iter()
                .find_map(|key| file.strip_suffix(key.strip_prefix("header:")?));
            let folder = header
                .map_or_else(|| path::join(prefix, "include"), |folder| folder.trim_end_matches('/').into());
            let copy = header::Copy { folder, prefix: Some(prefix.into()), is_aloof: false };
            (
                format!("add the `include` and `lib` folders of `{}` to the search paths", site.show(prefix)),
                header::reach(site, &copy),
            )
        }
        None if pattern!(r"\.(?:so|a|dylib|lib|tbd)$").is_match(file) => {
            return library::unsearched(case, Cause::MissingPackage, name, file);
        }
        None => (format!("add `{}` to the include path", site.show(folder)), retry.prepend("CPATH", folder)),
    };
    case.proved(
        Cause::MissingPackage,
        format!(
            "`{name}` is installed in `{}`, where the build does not look",
            site.show(prefix.unwrap_or(folder))
        ),
    )
    .notes([format!("`{}` exists", site.show(file))])
    .fix(FixKind::Environment, how, retry.text())
}

//! Whether this machine can speak for a log at all.

use super::case::Case;
use super::inquiry::Inquiry;
use super::toolbox;
use crate::finding::LogSummary;
use crate::machine::path;
use crate::text::{base_name, contains_any, starts_with_any};

/// Programs that run a build among other files than ours.
const CONTAINERS: &[&str] = &[
    "docker",
    "docker-compose",
    "podman",
    "buildah",
    "nerdctl",
    "buildctl",
    "kubectl",
    "lxc",
    "incus",
    "apptainer",
    "singularity",
    "bwrap",
    "chroot",
    "schroot",
    "proot",
    "systemd-nspawn",
    "distrobox",
    "toolbox",
    "mock",
    "sbuild",
    "pbuilder",
    "nix",
    "nix-build",
    "flatpak-builder",
    "cibuildwheel",
    "cross",
    "ssh",
    "vagrant",
    "wsl",
    "srun",
];

/// The program through which the build left this machine's files.
pub(crate) fn container(site: &Inquiry) -> Option<String> {
    let seen = site.scene.sightings().into_iter().flat_map(|seen| &seen.programs).map(String::as_str);
    // Git starts `ssh` for a download, and words such as `cross` are also names of goals.
    let seen = seen.filter(|program| base_name(program) != "ssh");
    let words = site.steps.words();
    let in_script = words.iter().map(String::as_str).filter(|word| CONTAINERS[..6].contains(word));
    let mut programs = site.steps.programs().chain(seen).chain(in_script).map(base_name);
    let program = programs.find(|program| CONTAINERS.contains(program)).map(|program| format!("`{program}`"));
    program.or_else(|| site.trail.shows_container.then(|| "a container".into()))
}

/// Why nothing in the log can be tested here.
pub(super) fn elsewhere(site: &Inquiry, log: &LogSummary) -> Option<String> {
    if site.scene.root.is_some() {
        return None;
    }
    if let Some(container) = container(site) {
        return Some(format!(
            "the build ran through {container}, whose files are not this machine's; `buildwhy explain --root DIR` tests a log against an unpacked image"
        ));
    }
    let manager = log.versions.iter().find(|(name, _)| name == "package manager").map(|(_, manager)| manager);
    let is_foreign = |manager: &&String| {
        ["apt", "dnf", "pacman", "apk"].contains(&manager.as_str()) && !toolbox::uses_manager(site, manager)
    };
    let foreign = site.trail.places.iter().find(|place| is_from_another_machine(site, place));
    let sign = foreign.map(|place| format!("it names `{place}`"));
    // A build that we saw run is ours, even if it looks for what other machines have.
    let sign = sign.or_else(|| Some(format!("it shows a system that uses {}", manager.filter(is_foreign)?)));
    sign.filter(|_| !is_seen_building(site))
        .map(|sign| format!("the log seems to come from another machine, since {sign}"))
}

fn is_seen_building(site: &Inquiry) -> bool {
    let seen = site.scene.sightings().into_iter().flat_map(|seen| &seen.programs).map(String::as_str);
    site.steps.programs().chain(seen).any(|program| {
        super::invocation::is_compiler(program)
            || starts_with_any(
                base_name(program),
                &[
                    "make",
                    "gmake",
                    "cmake",
                    "meson",
                    "ninja",
                    "configure",
                    "pip",
                    "python",
                    "uv",
                    "cargo",
                    "npm",
                    "node",
                ],
            )
    })
}

/// A home, a CI runner's folder or a system's own folder that this machine does not have.
fn is_from_another_machine(site: &Inquiry, place: &str) -> bool {
    if place.ends_with('\\') {
        return !cfg!(windows);
    }
    let owner = [place]
        .into_iter()
        .chain(path::ancestors(place))
        .filter(|folder| folder.matches('/').count() == 2)
        .last();
    starts_with_any(
        place,
        &[
            "/home/",
            "/Users/",
            "/Applications/",
            "/Library/Developer",
            "/builds/",
            "/builddir/",
            "/github/",
            "/__w/",
            "/nix/store",
            "/private/var",
            "/var/folders",
        ],
    ) && owner.is_some_and(|owner| {
        !site.machine.exists(owner)
            && !site.env.values().any(|value| value.contains(owner))
            && site.project().mention(site, |line| line.contains(owner)).is_none()
    })
}

/// The log's platform, if it is not the examined system's.
pub(super) fn other_platform<'l>(site: &Inquiry, log: &'l LogSummary) -> Option<&'l str> {
    let (_, platform) = log.versions.iter().find(|(name, _)| name == "platform")?;
    (*platform != site.platform.to_string() && !is_seen_building(site)).then_some(platform)
}

/// Whether the finding's line names a file that is here, as that of a cross build would.
pub(super) fn names_a_file_here(case: &Case) -> bool {
    let mut named = pattern!(r"(?:@rpath/)?([\w./+-]+\.\w[\w/]*)").extract_all(&case.finding.location.text);
    named.any(|file| {
        case.site.seek(file).is_some_and(|file| case.site.is_file(&file) && !file.starts_with("/usr/bin/"))
    })
}

/// Why this finding cannot be tied to this folder: the source that it names is not here.
pub(super) fn unanchored(case: &Case) -> Option<String> {
    let site = case.site;
    let source = case.source().filter(|source| !source.ends_with(".o") && site.scene.root.is_none())?;
    let is_probe = contains_any(
        source,
        &[
            "conftest",
            "CheckIncludeFile",
            "CheckSymbolExists",
            "CheckFunctionExists",
            "testfile",
            "testC",
            "sanitycheck",
        ],
    );
    let was_deleted = site.has_lost_sources() && (!source.starts_with('/') || site.is_temporary(source));
    (!is_probe && !was_deleted && site.seek(source).is_none())
        .then(|| format!("`{source}` is not here, so the log may come from another folder or machine"))
}

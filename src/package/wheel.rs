//! What a wheel promises in its platform tag, and what it takes from other wheels.

use crate::binary::{Format, Image, Version, VersionNeed};
use crate::finding::{Cause, Finding, FixKind};
use crate::loader::{newer_symbols, systems};
use crate::machine::{Machine, path};

/// The newest `GLIBCXX_3.4.N` in every distribution from a glibc 2.M on, as (M, N).
const LIBSTDCXX: &[(u32, u32)] =
    &[(5, 8), (12, 13), (17, 19), (24, 22), (27, 24), (31, 28), (34, 29), (35, 30), (39, 33)];
/// The last glibc that the table covers.
const LAST_KNOWN: Version = Version(2, 41, 0);

pub(super) struct Wheel {
    /// Of several, the one that promises the oldest system.
    tag: Option<Tag>,
    /// The names of the distributions that are always installed with it.
    requirements: Vec<String>,
    /// Its `RECORD`, in which each line starts with a file's path.
    pub(super) manifest: String,
}

struct Tag {
    text: String,
    format: Format,
    /// The glibc or macOS that it names.
    system: Option<Version>,
    archs: Vec<String>,
}

impl Tag {
    fn parse(text: &str) -> Option<Self> {
        let (family, rest) = text.split_once('_').unwrap_or((text, ""));
        let versioned = || {
            let mut parts = rest.splitn(3, '_');
            Some((Version(parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, 0), parts.next()?))
        };
        let (format, system, arch) = match family {
            "manylinux" => versioned().map(|(glibc, arch)| (Format::Elf, Some(glibc), arch))?,
            "manylinux1" => (Format::Elf, Some(Version(2, 5, 0)), rest),
            "manylinux2010" => (Format::Elf, Some(Version(2, 12, 0)), rest),
            "manylinux2014" => (Format::Elf, Some(Version(2, 17, 0)), rest),
            "musllinux" => (Format::Elf, None, versioned()?.1),
            "linux" => (Format::Elf, None, rest),
            "macosx" => versioned().map(|(macos, arch)| (Format::MachO, Some(macos), arch))?,
            "win" => (Format::Pe, None, rest),
            "win32" => (Format::Pe, None, "i386"),
            _ => return None,
        };
        let archs = match arch {
            "universal2" => vec!["x86_64".into(), "arm64".into()],
            "intel" | "universal" | "fat" | "fat32" | "fat64" => vec!["x86_64".into()],
            _ => vec![arch.into()],
        };
        Some(Self { text: text.into(), format, system, archs })
    }
}

impl Wheel {
    /// `None` unless `top` holds exactly one distribution. Installers go by `file_name`, where there is one.
    pub(super) fn read(machine: &Machine, top: &str, file_name: &str) -> Option<Self> {
        let listing = machine.list(top);
        let [folder] = listing.keys().filter(|name| name.ends_with(".dist-info")).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let text =
            |name| machine.read_text(&path::join(top, &format!("{folder}/{name}"))).unwrap_or_default();
        let (declared, metadata) = (text("WHEEL"), text("METADATA"));

        let oldest = |names: Vec<&str>| {
            let tags = names
                .into_iter()
                .filter_map(|name| name.trim().rsplit('-').next())
                .flat_map(|platforms| platforms.split('.'));
            tags.filter_map(Tag::parse).min_by_key(|tag| (tag.system.is_none(), tag.system))
        };
        let tag = oldest(file_name.strip_suffix(".whl").into_iter().collect())
            .or_else(|| oldest(declared.lines().filter_map(|line| line.strip_prefix("Tag:")).collect()));
        let requirements = metadata
            .lines()
            .filter_map(|line| line.strip_prefix("Requires-Dist:"))
            .filter(|line| !line.contains("extra =="));
        let name = |line: &str| {
            line.trim()
                .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
                .next()
                .map(str::to_lowercase)
        };
        Some(Self { tag, requirements: requirements.filter_map(name).collect(), manifest: text("RECORD") })
    }

    /// The format and architectures that its modules must have.
    pub(super) fn platform(&self) -> Option<(Format, &[String])> {
        self.tag.as_ref().map(|tag| (tag.format, &tag.archs[..]))
    }

    /// The requirement whose name suggests that it brings `library`.
    pub(super) fn supplier(&self, library: &str) -> Option<&str> {
        let stem = systems::stem(library).to_lowercase();
        let stem = stem.trim_start_matches("lib");
        let stem = if stem.starts_with("c10") || stem == "shm" { "torch" } else { stem };
        // The repair tools put a hash into the name of each library that they bundle.
        let is_bundled = pattern!(r"-[0-9a-f]{8}").is_match(stem);
        let suggests = |name: &&String| {
            name.split(['-', '_'])
                .map(|word| word.trim_start_matches("lib"))
                .any(|word| word.len() > 2 && stem.starts_with(word))
        };
        self.requirements.iter().filter(|_| !is_bundled).find(suggests).map(String::as_str)
    }

    /// The warning for a file that needs a newer system than the tag names, with the version needed.
    pub(super) fn broken_promise(&self, name: &str, image: &Image) -> Option<(Version, Finding)> {
        let tag = self.tag.as_ref().filter(|tag| tag.format == image.format)?;
        // No Mac with arm64 is older than 11.
        let promised = tag.system?.max(if image.arch.starts_with("arm64") {
            Version(11, 0, 0)
        } else {
            Version::default()
        });
        let (system, needed, note) = if image.format == Format::MachO {
            ("macOS", image.minimum_system?, None)
        } else {
            let glibc_for = |need: &VersionNeed| match Version::of_symbol(&need.name, "GLIBCXX") {
                Some(Version(3, 4, patch)) if need.library == "libstdc++.so.6" && promised <= LAST_KNOWN => {
                    Some(
                        LIBSTDCXX
                            .iter()
                            .find(|(_, newest)| *newest >= patch)
                            .map_or(Version(2, LAST_KNOWN.1 + 1, 0), |(minor, _)| Version(2, *minor, 0)),
                    )
                }
                _ => Version::of_symbol(&need.name, "GLIBC"),
            };
            let needed = image
                .elf
                .version_needs
                .iter()
                .filter_map(glibc_for)
                .max()
                .filter(|needed| *needed > promised)?;
            ("a system with glibc", needed, newer_symbols(image, |need| glibc_for(need) > Some(promised)))
        };
        let summary =
            format!("the tag `{}` promises {system} {promised}, and `{name}` needs {needed}", tag.text);
        let remedy = match image.format {
            Format::MachO => {
                format!("build every bundled library with `MACOSX_DEPLOYMENT_TARGET={promised}`")
            }
            _ => "build in the manylinux image of that tag".into(),
        };
        let finding = Finding::verified(Cause::RuntimeTooOld, "wheel-tag", &tag.text, summary)
            .because("Installers go by the tag, so the wheel reaches systems on which it may not import.")
            .notes(note)
            .fix(FixKind::Version, remedy, None)
            .fix(FixKind::Edit, format!("or tag the wheel for {needed}"), None);
        (needed > promised).then(|| (needed, finding.warning()))
    }
}

//! What is wrong with one file, whatever loads it, and which of its images are to be judged.

use std::sync::Arc;

use super::Package;
use super::layout::Layout;
use crate::binary::{Format, Image, Kind, archs, same_arch};
use crate::finding::{Cause, CheckedFile, Finding, FixKind};
use crate::loader::{advice, hosts, slice_for};

/// Object files, debug information and the like, which are judged only when they are named.
pub(super) fn is_by_product(image: &Image) -> bool {
    !image.kind.is_loadable() && image.format != Format::Archive && image.gpus.is_empty()
}

pub(super) fn facts(path: &str, image: &Image) -> CheckedFile {
    let system = match image.format {
        Format::Elf => "glibc",
        Format::Pe => "Windows",
        _ => image.macho.platforms.first().copied().unwrap_or("version"),
    };
    CheckedFile {
        path: path.into(),
        format: Some(image.format.into()),
        kind: Some(image.kind.into()),
        arch: Some(image.arch.clone()),
        name: image.name.clone(),
        minimum_system: image.minimum_system.map(|version| format!("{system} {version}")),
        made_by: image.made_by.clone(),
        gpus: image.gpus.clone(),
        imports: image.imports.len(),
        exports: image.exports.names().len() + image.macho.trie.as_ref().map_or(0, |trie| trie.length),
        ..CheckedFile::default()
    }
}

/// The warnings that a file's images give when seen side by side, each with the slice if that is empty.
pub(super) fn oddities<'i>(name: &str, images: &'i [Arc<Image>]) -> Vec<(Finding, Option<&'i Arc<Image>>)> {
    let empty = images.iter().filter(|image| image.macho.is_empty).map(|image| {
        let finding = Finding::verified(Cause::ArchMismatch, "empty-slice", name, format!("the {} slice of `{name}` is empty", image.arch))
            .because("The link was asked for that architecture and the compile was not, so the linker ignored every object file.")
            .fix(FixKind::Flag, format!("drop `-arch {}` from the link, or add it to the compile", image.arch), None);
        (Finding { detail: Some(image.arch.clone()), ..finding.warning() }, Some(image).filter(|_| images.iter().any(|other| !other.macho.is_empty)))
    });
    let mixed = (images.len() > 1 && images.iter().all(|image| image.is_from_thin_archive)).then(|| {
        Finding::verified(
            Cause::ArchMismatch,
            "mixed-archive",
            name,
            format!("`{name}` has members for {}", archs(images)),
        )
        .fix(FixKind::Other, "delete it and its object files, and build again for one architecture", None)
        .warning()
    });
    empty.chain(mixed.map(|finding| (finding, None))).collect()
}

impl Package<'_> {
    /// The images to judge, or the finding that the file has none for the target.
    pub(super) fn choose<'i>(
        &self,
        name: &str,
        images: &'i [Arc<Image>],
    ) -> Result<Vec<&'i Arc<Image>>, Box<Finding>> {
        let platform = match &self.layout {
            Layout::Wheel(wheel) => wheel.platform(),
            _ => None,
        };
        let is_module = images.iter().any(|image| hosts::is_python_module(name, image));
        let host = self
            .loaded_by
            .as_ref()
            .and_then(|host| self.session.describe(&self.session.machine.resolve(host).ok()?.0).ok());
        let lacks = |wanted: &str| {
            let format: &str = images[0].format.into();
            Box::new(advice::unfit(
                name,
                Cause::ArchMismatch,
                &format!("is for {} ({format}), not {wanted}", archs(images)),
            ))
        };
        if let Some(host) =
            host.as_ref().filter(|_| matches!(self.layout, Layout::Loose) && images[0].kind != Kind::Program)
            && !host
                .iter()
                .any(|own| own.format == images[0].format && slice_for(images, &own.arch).is_some())
        {
            return Err(lacks(&format!("for its program, which is {}", archs(host))));
        }
        if platform.is_some_and(|(format, _)| is_module && format != images[0].format) {
            return Err(lacks("for the system in the wheel's tag"));
        }

        let asked = self.session.target.arch.as_slice();
        let wanted = if asked.is_empty() { platform.map_or(asked, |(_, archs)| archs) } else { asked };
        let is_bound = matches!(self.layout, Layout::Loose) || is_module && platform.is_some();
        let mut chosen = Vec::new();
        for arch in wanted {
            match slice_for(images, arch) {
                Some(image) if image.macho.is_empty && is_bound && images.len() > 1 => {
                    return Err(Box::new(advice::unfit(
                        name,
                        Cause::ArchMismatch,
                        &format!("has nothing in its {arch} slice"),
                    )));
                }
                Some(image) => chosen.push(image),
                None if is_bound => return Err(lacks(arch)),
                None => {}
            }
        }
        if chosen.is_empty() {
            let is_current = |image: &&Arc<Image>| {
                let is_obsolete = image.format == Format::MachO
                    && image.kind.is_loadable()
                    && ["i386", "ppc", "ppc64"].contains(&image.arch.as_str());
                let suits_host =
                    host.iter().all(|host| host.iter().any(|own| same_arch(&own.arch, &image.arch)));
                !image.macho.is_empty && !is_obsolete && suits_host
            };
            chosen.extend(images.iter().filter(is_current));
        }
        Ok(if chosen.is_empty() { images.iter().collect() } else { chosen })
    }
}

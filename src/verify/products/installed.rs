//! The Python packages that a build installed, known by the dates of their records.

use percent_encoding::percent_decode_str;

use super::{excused, lent, unfound};
use crate::finding::{Cause, Certainty, CheckedFile, Finding, FixKind, Severity};
use crate::machine::path;
use crate::text::base_name;
use crate::verify::inquiry::Inquiry;
use crate::verify::load;
use crate::verify::retry::Retry;

pub(super) struct Distribution {
    name: String,
    pub(super) binaries: Vec<String>,
    /// The folder of an editable install, which holds its binaries.
    pub(super) source: Option<String>,
    /// Its wheel was made for many machines, and may hold modules that only some can load.
    is_portable: bool,
    /// It came as a wheel that this run did not make, so no flag can change it.
    is_prebuilt: bool,
}

pub(super) fn distributions(site: &Inquiry) -> Vec<Distribution> {
    let seen = site.scene.sightings().into_iter().flat_map(|seen| &seen.programs).cloned();
    let is_installer = |word: String| {
        crate::text::starts_with_any(base_name(&word), &["pip", "uv", "python", "poetry", "pdm"])
    };
    if !site.steps.words().into_iter().chain(seen).any(is_installer) {
        return Vec::new();
    }
    let all = site
        .python_folders()
        .iter()
        .flat_map(|folder| site.within(folder))
        .filter(|folder| folder.ends_with(".dist-info"));
    let new = all.filter(|info| site.was_written_by_run(&path::join(info, "RECORD")));
    new.map(|info| read(site, &info)).collect()
}

fn read(site: &Inquiry, info: &str) -> Distribution {
    let text = |name| {
        site.machine
            .read(&path::join(info, name))
            .map(|data| crate::text::decode(&data).into_owned())
            .unwrap_or_default()
    };
    let record = text("RECORD");
    let files =
        record.lines().filter_map(|line| line.rsplitn(3, ',').last()).map(|file| file.trim_matches('"'));
    let binaries = files.filter(|file| pattern!(r"\.(?:so[.\d]*|dylib|pyd|dll)$").is_match(file));
    let origin: serde_json::Value = serde_json::from_str(&text("direct_url.json")).unwrap_or_default();
    let url = percent_decode_str(origin["url"].as_str().unwrap_or_default()).decode_utf8_lossy();
    let local = url.strip_prefix("file://");
    let is_portable = pattern!(r"^Tag: .*(?:many|musl)linux").is_match(&text("WHEEL"));
    Distribution {
        name: base_name(info).split('-').next().unwrap_or_default().into(),
        binaries: binaries
            .map(|file| site.tidy(&path::join(path::parent(info), file)))
            .filter(|file| site.is_file(file))
            .collect(),
        source: local.filter(|_| origin["dir_info"]["editable"] == true).map(str::to_owned),
        is_prebuilt: is_portable
            || url.ends_with(".whl") && !local.is_some_and(|wheel| site.was_written_by_run(wheel)),
        is_portable,
    }
}

/// What a finding means for an installed package.
pub(super) fn weigh(
    site: &Inquiry,
    finding: Finding,
    all: &[Distribution],
    verdicts: &[CheckedFile],
) -> Finding {
    let holds =
        |one: &Distribution, shown: &str| one.binaries.iter().any(|file| site.machine.show(file) == shown);
    let Some(owner) = all.iter().find(|one| holds(one, &finding.location.file)) else {
        return finding;
    };
    let is_working_module = |file: &CheckedFile| {
        file.loads == Some(true)
            && file.loaded_by.is_none()
            && !base_name(&file.path).starts_with("lib")
            && holds(owner, &file.path)
    };
    if owner.is_portable && finding.severity == Severity::Warning {
        return finding;
    }
    if owner.is_portable && verdicts.iter().any(is_working_module) {
        return excused(finding, "The rest of this prebuilt package loads, so this part may be optional.");
    }

    let retry = Retry::new(site).reinstalling(&owner.name);
    let file = site.locate(&finding.location.file);
    match (finding.cause, finding.subject.clone()) {
        (Cause::LibraryNotLoaded, Some(name)) if owner.is_prebuilt => match lent(site, &file, &name) {
            Some(why) => excused(finding, why),
            None if finding.severity == Severity::Error
                || load::copy_of(site, &name, Some(&file)).is_some() =>
            {
                Finding { severity: Severity::Error, certainty: Certainty::Verified, ..finding }
                    .because("The package came as a wheel, so the fault is in that wheel.")
            }
            None => finding,
        },
        (Cause::LibraryNotLoaded, Some(name)) => unfound(site, finding, &file, &name, retry),
        _ if owner.is_prebuilt || finding.severity != Severity::Error => finding,
        (Cause::SymbolNotFound, Some(symbol)) => super::unlinked(site, finding, &symbol, retry),
        _ => finding.fix(
            FixKind::Other,
            "then build it again, past the wheel cache, which would hand back the same binary",
            retry.text(),
        ),
    }
}

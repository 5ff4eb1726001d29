//! Settings that are left from another build: a cross compiler, a language standard, a moved build folder.

use super::case::Case;
use super::retry::Retry;
use super::{flag, input, toolbox};
use crate::binary::same_arch;
use crate::finding::{Cause, Finding, FixKind};
use crate::machine::path;
use crate::text::{contains_any, shell_word};

/// `CC` builds for another machine, and the rest of the build for this one.
pub(super) fn check_cross_compiler(case: &Case) -> Option<Finding> {
    let site = case.site;
    let (compiler, target) = (site.var("CC")?, toolbox::foreign_target(site, None)?);
    let arch = target.split('-').next().filter(|arch| !same_arch(arch, std::env::consts::ARCH))?;
    let is_its_work = |file: String| {
        let link = toolbox::target_arch(site, case.invocation(true).as_ref());
        !same_arch(&link, arch)
            && site
                .describe(&file)
                .is_ok_and(|images| images.iter().any(|image| same_arch(&image.arch, arch)))
    };
    let cannot_run = contains_any(&case.finding.location.text, &["conftest", "cannot run C", "sanitycheck"]);
    if !cannot_run && !input::culprit(case).is_some_and(is_its_work) {
        return None;
    }
    let natively = [("CC", "cc"), ("CXX", "c++")].into_iter().filter(|(name, _)| site.var(name).is_some());
    let natively =
        natively.fold(Retry::new(site).cleaned(), |retry, (name, program)| retry.set(name, program)).afresh();
    let crossing =
        Retry::new(site).arguments(|program| program == "configure", &[format!("--host={target}")]);
    let summary =
        format!("`CC` is a cross compiler for {target}, and the rest of the build is for this machine");
    let finding = case
        .proved(Cause::ArchMismatch, summary)
        .notes([format!("`{compiler}` says that it targets {target}")]);
    Some(finding.fix(FixKind::Environment, "to build for this machine, use its own compiler", natively.text()).fix(
        FixKind::Flag,
        format!("to build for {target}, tell the build system too (`--host`, `--target`, a toolchain or cross file)"),
        crossing.and_then(|retry| retry.text()),
    ))
}

/// The user's own `-std=` may be what the source does not fit. That is not proved.
pub(super) fn check_standard(case: &Case) -> Option<Finding> {
    let site = case.site;
    let is_c = case.source().is_some_and(|source| source.ends_with(".c"));
    let forced =
        pattern!(r"(?:^| )(-std=\S+)").extract(site.var(if is_c { "CFLAGS" } else { "CXXFLAGS" })?)?;
    let source = flag::source(site, forced)?;
    let without = source.replaced(Retry::new(site), site, forced, "").and_then(|retry| retry.text());
    let finding = case.open(format!("{} forces `{forced}` on the project", source.name(site)));
    Some(finding.first_fix(
        FixKind::Flag,
        format!("let the project choose its standard, without `{forced}`"),
        without,
    ))
}

pub(super) fn check_build_folder(case: &Case) -> Option<Finding> {
    let site = case.site;
    let moved =
        pattern!(r"directory (?<cache>.+CMakeCache\.txt) is different than the directory (?<old>.+) where");
    let said = moved.captures(&case.finding.location.text)?;
    let (cache, old) = (site.seek(said.name("cache")?)?, said.name("old")?);
    let folder = path::parent(&cache);
    let [cache, files] = ["CMakeCache.txt", "CMakeFiles"]
        .map(|name| shell_word(&site.show(&path::join(folder, name))).into_owned());
    let retry = Retry::new(site).after(format!("rm -r {cache} {files}"));
    let finding = case
        .proved(Cause::WrongPath, format!("`{}` was configured when it lay at `{old}`", site.show(folder)))
        .notes([format!("it has a cache, and is not the folder `{old}`")]);
    (site.real(old) != site.real(folder))
        .then(|| finding.fix(FixKind::Other, "configure it afresh", retry.text()))
}

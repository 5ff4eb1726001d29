//! The system, the variables that steer a build, and the build tools beside the compilers.

use super::{Patient, Sheet, advice, failure, side_by_side};
use crate::finding::Finding;
use crate::log::Platform;
use crate::toolchain::probe::SEARCH_PATHS;
use crate::toolchain::which::{End, Program};
use crate::toolchain::{Site, flags};

const VARIABLES: &str = "CC CXX FC CPPFLAGS CFLAGS CXXFLAGS FFLAGS FCFLAGS LDFLAGS LDLIBS LIBS SDKROOT DEVELOPER_DIR \
    MACOSX_DEPLOYMENT_TARGET CUDA_HOME CUDA_PATH CUDACXX CUDAHOSTCXX CUDAFLAGS NVCC_CCBIN NVCC_PREPEND_FLAGS \
    NVCC_APPEND_FLAGS CONDA_PREFIX VIRTUAL_ENV LD_PRELOAD PKG_CONFIG_PATH CMAKE_PREFIX_PATH";

/// Each tool's name, if it is listed even when nothing asks for it, and the variable that names it.
const TOOLS: &[(Option<&str>, &str)] = &[
    (Some("make"), "MAKE"),
    (Some("cmake"), "CMAKE"),
    (Some("ninja"), "NINJA"),
    (Some("pkg-config"), "PKG_CONFIG"),
    (None, "AR"),
    (None, "AS"),
    (None, "LD"),
    (None, "RANLIB"),
    (None, "CMAKE_C_COMPILER_LAUNCHER"),
    (None, "CMAKE_CXX_COMPILER_LAUNCHER"),
];

pub(super) fn system(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    let arch = site.machine.is_host().then_some(std::env::consts::ARCH);
    sheet.fact("system", release(site).unwrap_or(site.platform.to_string())).with("arch", arch);
    if !site.machine.is_host() {
        let folders: Vec<String> = site.folders("PATH").iter().map(|folder| site.spell(folder)).collect();
        sheet.fact("PATH", folders.join(if site.platform == Platform::Windows { ";" } else { ":" }));
    }
    for name in VARIABLES.split_whitespace().chain(SEARCH_PATHS.iter().copied()) {
        let Some(value) = site.var(name) else { continue };
        let folders = if name.ends_with("PATH") { site.folders(name) } else { Vec::new() };
        let absent = crate::text::listing(
            folders.iter().filter(|folder| !site.is_folder(folder)).map(|folder| site.spell(folder)),
        );
        sheet.fact(name, value).with("note", absent.map(|folders| format!("not there: {folders}")));
    }
}

fn release(site: &Site) -> Option<String> {
    if site.platform == Platform::Macos {
        let text = site.machine.read_text("/System/Library/CoreServices/SystemVersion.plist")?;
        return Some(format!(
            "macOS {}",
            pattern!(r"<key>ProductVersion</key>\s*<string>([^<]+)").extract(&text)?
        ));
    }
    pattern!(r#"^PRETTY_NAME="?([^"\n]+)"#)
        .extract(&site.machine.read_text("/etc/os-release")?)
        .map(Into::into)
}

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let sheets =
        side_by_side(TOOLS, |(name, variable)| Sheet::filled(|sheet| tool(patient, sheet, *name, variable)));
    sheets.into_iter().for_each(|own| sheet.append(own));

    let Some(python) = patient.python() else { return sheet.absent("python", "not found") };
    let summary = python.version.map_or("version unknown".into(), |version| format!("Python {version}"));
    sheet.fact("python", summary).at(&python.chain).with("version", python.version);
    let misbehaviour = python.asked.as_ref().and_then(|ran| advice::misbehaviour(&python.chain.first, ran));
    sheet.report(advice::broken("python", &python.chain).or(misbehaviour).map(|finding| finding.warning()));
}

fn tool(patient: &Patient, sheet: &mut Sheet, usual: Option<&str>, variable: &str) {
    let site = patient.site;
    let named = site
        .var(variable)
        .and_then(|value| site.find(value).or_else(|| flags::split(site, value)?.into_iter().next()));
    let (Some(program), name) = (named.as_deref().or(usual), usual.unwrap_or(variable)) else { return };
    // A version manager keeps a shim for a tool that only another of its versions has.
    let is_there = |found: &Program| named.is_some() || !matches!(found.chain.end, End::Broken(_));
    let Some(found) = Program::started(site, program).filter(is_there) else {
        sheet.absent(name, "not found");
        // `RANLIB=:` is the usual way to do without.
        return sheet.report(
            named.filter(|name| name != ":").map(|name| advice::not_found(site, &name, Some(variable))),
        );
    };
    sheet
        .fact(name, found.version.line.as_deref().unwrap_or("version unknown"))
        .at(&found.chain)
        .with("version", found.version.number());
    let unloadable = found.version.asked.as_ref().filter(|ran| !ran.is_success() && ran.text.contains(".so"));
    let unloadable = || {
        Some(failure::read(patient, &found.chain.first, unloadable?, &format!("`{program}` does not start")))
            .map(|finding| Finding { rule: format!("{}{}", failure::GENERAL, finding.rule), ..finding })
    };
    sheet.report(
        failure::trouble(site, &found)
            .or_else(unloadable)
            .map(|finding| advice::error_if(named.is_some(), finding)),
    );
}

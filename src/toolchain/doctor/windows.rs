//! Windows: the developer prompt, the SDK, the target against the host, and which `link.exe` runs.

use super::advice::{error_if, finding, placed};
use super::{Patient, Sheet};
use crate::binary::same_arch;
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::machine::path;
use crate::text::base_name;
use crate::toolchain::Site;
use crate::toolchain::compiler::{Compiler, Family, Language};
use crate::toolchain::version::{number, stem};

const PROGRAM_FOLDERS: [&str; 2] = ["C:/Program Files", "C:/Program Files (x86)"];

/// The folders such as `…/2022/Community/VC/Tools/MSVC/14.38.33130`, the newest first.
fn toolsets(site: &Site) -> Vec<String> {
    let below = |folders: Vec<String>, rest: &str| -> Vec<String> {
        folders.iter().flat_map(|folder| site.within(&site.locate(&format!("{folder}/{rest}")))).collect()
    };
    let editions = below(below(PROGRAM_FOLDERS.map(Into::into).into(), "Microsoft Visual Studio"), "");
    let mut toolsets = below(editions, "VC/Tools/MSVC");
    toolsets.sort_by_key(|toolset| std::cmp::Reverse(number(base_name(toolset))));
    toolsets
}

fn host_arch(site: &Site) -> Option<String> {
    let named =
        site.var("PROCESSOR_ARCHITEW6432").or(site.var("PROCESSOR_ARCHITECTURE")).map(str::to_lowercase);
    let by_folder = |folder: &str, arch: &str| site.is_folder(&site.locate(folder)).then(|| arch.to_owned());
    let arch = named
        .or_else(|| by_folder("C:/Program Files (Arm)", "arm64"))
        .or_else(|| by_folder(PROGRAM_FOLDERS[1], "x64"))?;
    Some(arch.replace("amd64", "x64"))
}

/// Adds the command that turns a prompt into a developer prompt for `arch`.
fn open_prompt(site: &Site, finding: Finding, arch: Option<&str>) -> Finding {
    let arch = arch.map(str::to_owned).or(host_arch(site)).unwrap_or("x64".into());
    let script = toolsets(site).first().and_then(|toolset| {
        let script = format!("{}/Auxiliary/Build/vcvarsall.bat", path::ancestors(toolset).nth(2)?);
        Some(format!("call \"{}\" {arch}", site.spell(&script).replace('/', "\\").replace(['"', '%'], "")))
    });
    finding.fix(
        FixKind::Environment,
        format!("build in the \"{arch} Native Tools Command Prompt\", or make this prompt one"),
        script,
    )
}

/// With Visual Studio installed, the missing prompt is the finding.
pub(super) fn no_compiler(site: &Site, finding: Finding) -> Option<Finding> {
    let command = "winget install Microsoft.VisualStudio.2022.BuildTools --override \"--passive --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended\"";
    let finding = finding
        .because("`PATH` has no `cl`, `gcc` or `clang`, and no Visual Studio has its C++ tools installed.");
    toolsets(site)
        .is_empty()
        .then(|| finding.fix(FixKind::Install, "install Microsoft's C++ Build Tools", Some(command.into())))
}

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    if site.platform != Platform::Windows {
        return;
    }
    let compiler = patient.compiler(Language::C);
    let (toolsets, cl) = (toolsets(site), compiler.filter(|own| stem(&own.chain.real) == "cl"));
    match toolsets.first() {
        Some(toolset) => {
            sheet
                .fact("visual studio", format!("MSVC {}", base_name(toolset)))
                .with("path", Some(site.spell(toolset)));
        }
        None => sheet.absent("visual studio", "not found"),
    }
    let is_prompt = site.var("VSCMD_VER").or(site.var("VCINSTALLDIR")).or(site.var("INCLUDE")).is_some();
    let is_other_compiler = compiler.is_some_and(|own| own.family != Family::Msvc);
    if cl.is_none() && (toolsets.is_empty() || is_other_compiler && !is_prompt) {
        return;
    }
    prompt(site, sheet, cl);
    sdk(site, sheet, cl);
    if let Some(cl) = cl {
        target(patient, sheet, cl);
    }
    linker(site, sheet, cl.is_some());
}

fn prompt(site: &Site, sheet: &mut Sheet, cl: Option<&Compiler>) {
    let unset = crate::text::listing(["INCLUDE", "LIB"].into_iter().filter(|name| site.var(name).is_none()));
    let (summary, reason) = match (cl, unset) {
        (Some(_), None) => {
            sheet.fact(
                "developer prompt",
                site.var("VSCMD_VER").map_or("active".into(), |own| format!("version {own}")),
            );
            return;
        }
        (Some(_), Some(unset)) => (
            format!("`cl` is on `PATH` without {unset}, so this is no developer prompt"),
            "It finds no header or library without them.",
        ),
        (None, _) => (
            "Visual Studio is installed, but this is no developer prompt".into(),
            "`cl` is not on `PATH`. Cargo, setuptools and MSBuild find it themselves; Ninja, NMake and makefiles do not.",
        ),
    };
    sheet.absent("developer prompt", "not active");
    let cause = if cl.is_some() { Cause::WrongPath } else { Cause::MissingTool };
    let finding = placed(finding(cause, "no-developer-prompt", "cl", summary), "PATH").because(reason);
    sheet.report([error_if(cl.is_some(), open_prompt(site, finding, None))]);
}

fn sdk(site: &Site, sheet: &mut Sheet, cl: Option<&Compiler>) {
    let has_header = |folder: &String| site.machine.find_any_case(folder, "windows.h").is_some();
    let kits = PROGRAM_FOLDERS
        .map(|folder| format!("{folder}/Windows Kits/10"))
        .into_iter()
        .chain(site.var("WindowsSdkDir").map(Into::into));
    let versions = kits.flat_map(|kit| site.within(&site.locate(&format!("{kit}/Include"))));
    let installed = versions.map(|version| site.locate(&format!("{version}/um"))).filter(has_header).max();
    let in_prompt = site.folders("INCLUDE").into_iter().find(has_header);
    let Some(folder) = in_prompt.as_ref().or(installed.as_ref()).map(|folder| path::parent(folder)) else {
        sheet.absent("windows sdk", "not found");
        let finding = finding(
            Cause::MissingHeader,
            "no-windows-sdk",
            "windows.h",
            "no Windows SDK is installed".into(),
        )
        .because("Without it `cl` has no `stdio.h` or `windows.h`, and the linker no `kernel32.lib`.")
        .fix(
            FixKind::Install,
            "add \"Windows 11 SDK\" under Individual components in the Visual Studio Installer",
            None,
        );
        return sheet.report([placed(finding, "Windows Kits")]);
    };
    sheet.fact("windows sdk", base_name(folder)).with("path", Some(site.spell(folder)));
    if cl.is_some() && in_prompt.is_none() && site.var("INCLUDE").is_some() {
        let summary =
            format!("`INCLUDE` leads to no Windows SDK, although {} is installed", base_name(folder));
        let finding = finding(Cause::WrongPath, "sdk-not-in-prompt", "INCLUDE", summary)
            .because("The prompt was set up for an SDK that is gone, or before this one came.");
        sheet.report([open_prompt(site, finding, None)]);
    }
}

fn target(patient: &Patient, sheet: &mut Sheet, cl: &Compiler) {
    let site = patient.site;
    let in_path = pattern!(r"(?i)/bin/Host\w+/(\w+)/").extract(&cl.chain.real).map(str::to_lowercase);
    let Some(own) = in_path.or(site.var("VSCMD_ARG_TGT_ARCH").map(str::to_lowercase)) else { return };
    let host = host_arch(site);
    sheet.fact("target", &own).with("host", host.as_ref().map(|host| format!("the host is {host}")));
    let mismatch =
        |summary| finding(Cause::ArchMismatch, "msvc-target", &site.spell(&cl.chain.first), summary);

    let libraries = site.folders("LIB").into_iter().map(|folder| base_name(&folder).to_lowercase());
    let libraries: Vec<String> =
        libraries.filter(|arch| ["x86", "x64", "arm", "arm64"].contains(&arch.as_str())).collect();
    let python =
        patient.python().and_then(|python| site.image(&python.chain.real)).map(|image| image.arch.clone());
    if let Some(other) = libraries.first().filter(|other| **other != own) {
        let finding = mismatch(format!("`cl` builds for {own}, and `LIB` has the libraries for {other}"))
            .because("Every link fails with LNK1112 or LNK4272.");
        sheet.report([open_prompt(site, finding, None)]);
    } else if let Some(host) =
        host.filter(|host| *host != own && !python.as_ref().is_some_and(|python| same_arch(python, &own)))
    {
        let finding = mismatch(format!("this prompt builds for {own}, and the machine is {host}"))
            .because("The plain \"Developer Command Prompt\" builds for x86. Unless you mean to cross-compile, the result will not fit this machine's libraries or Python.");
        sheet.report([open_prompt(site, finding, Some(&host)).warning()]);
    }
}

fn linker(site: &Site, sheet: &mut Sheet, is_in_prompt: bool) {
    let copies = site.copies("link", &site.folders("PATH"));
    let is_microsofts = |link: &&String| {
        ["cl.exe", "lib.exe"]
            .iter()
            .any(|name| site.machine.find_any_case(path::parent(link), name).is_some())
            || link.to_lowercase().contains("/vc/")
    };
    let Some(first) = copies.first() else { return };
    let shown = site.spell(first);
    sheet
        .fact("link.exe", if is_microsofts(&first) { "Microsoft's" } else { "not Microsoft's" })
        .with("path", Some(&shown));
    if is_microsofts(&first) {
        return;
    }
    let finding = finding(Cause::WrongPath, "link-is-not-microsofts", &shown, format!("the first `link.exe` on `PATH` is `{shown}`, not Microsoft's linker"))
        .because("Git, MSYS2 and Cygwin bring a `link` that makes hard links. A build that calls it fails with `link: extra operand`.");
    let finding = match copies.iter().find(is_microsofts) {
        Some(other) => {
            let folder = site.spell(path::parent(other)).replace('/', "\\").replace(['"', '%'], "");
            finding.fix(
                FixKind::Environment,
                "put Microsoft's first",
                Some(format!("set \"PATH={folder};%PATH%\"")),
            )
        }
        None => open_prompt(site, finding, None),
    };
    sheet.report([error_if(is_in_prompt, finding)]);
}

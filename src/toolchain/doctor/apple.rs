//! macOS: the developer folder, Rosetta and the two Homebrews, and the variables that the system strips.

use super::advice::{self, error_if, finding, placed};
use super::{Patient, Sheet, sdk};
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::text::{base_name, listing, shell_word};
use crate::toolchain::compiler::Language;
use crate::toolchain::{Site, xcode};

/// The rule that accounts for every broken tool in `/usr/bin`.
pub(super) const STALE_FOLDER: &str = "stale-developer-folder";
const ARM_BREW: &str = "/opt/homebrew";
const INTEL_BREW: &str = "/usr/local";

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    let is_mac = site.platform == Platform::Macos;
    developer_folder(site, sheet);
    let is_target = patient.compiler(Language::C).is_some_and(|compiler| compiler.targets_apple(site));
    if is_mac || is_target || site.var("SDKROOT").or(site.var("DEVELOPER_DIR")).is_some() {
        sdk::check(patient, sheet);
    }
    if is_mac {
        architectures(site, sheet);
        stripped_variables(site, sheet);
    }
}

fn developer_folder(site: &Site, sheet: &mut Sheet) {
    let Some((folder, chooser)) = xcode::developer_folder(site, site.var("DEVELOPER_DIR")) else { return };
    let record = site.machine.read_text(&format!("{folder}/../version.plist")).unwrap_or_default();
    let version = pattern!(r"<key>CFBundleShortVersionString</key>\s*<string>([^<]+)").extract(&record);
    let name = version.map_or(base_name(folder.trim_end_matches("/Contents/Developer")).into(), |version| {
        format!("Xcode {version}")
    });
    sheet
        .fact("developer folder", format!("{name}, chosen by {chooser}"))
        .with("path", Some(&folder))
        .with("version", version);
    if xcode::has_tools(site, &folder) {
        return;
    }
    let fault = if site.is_folder(&folder) { "has no compiler or linker" } else { "is not there" };
    let summary = format!("the developer folder `{folder}`, chosen by {chooser}, {fault}");
    let finding = finding(Cause::WrongPath, STALE_FOLDER, &folder, summary)
        .because("`cc`, `ld`, `make` and `git` in `/usr/bin` only pass on to that folder. It goes stale when Xcode is moved or macOS is upgraded.");
    let finding = match (chooser, xcode::installed(site).first()) {
        ("DEVELOPER_DIR", other) => finding.fix(
            FixKind::Environment,
            "correct or unset `DEVELOPER_DIR`",
            advice::set(site, chooser, other.map_or("", |other| other)),
        ),
        (_, Some(other)) => finding.fix(
            FixKind::Environment,
            "select the tools that are installed",
            Some(format!("sudo xcode-select --switch {}", shell_word(other))),
        ),
        (_, None) => finding.fix(
            FixKind::Install,
            "install the Command Line Tools",
            Some("sudo xcode-select --reset; xcode-select --install".into()),
        ),
    };
    sheet.report([error_if(site.platform == Platform::Macos, placed(finding, chooser))]);
}

fn answer(site: &Site, program: &str, arguments: &[&str]) -> Option<String> {
    site.ask(&site.find(program)?, arguments)?.answer().map(Into::into)
}

fn architectures(site: &Site, sheet: &mut Sheet) {
    let is_translated = answer(site, "sysctl", &["-n", "sysctl.proc_translated"]).as_deref() == Some("1");
    if is_translated {
        sheet.fact("rosetta", "this shell runs as x86_64 on Apple silicon");
        let finding =
            finding(Cause::ArchMismatch, "under-rosetta", "Rosetta", "this shell runs under Rosetta".into())
                .because(
                    "Compilers started from it build for x86_64, and cannot link against arm64 libraries.",
                )
                .fix(
                    FixKind::Environment,
                    "unless you mean to build for Intel, start a native shell",
                    Some("arch -arm64 zsh".into()),
                );
        sheet.report([finding.warning()]);
    }
    let has_brew = |prefix: &&str| {
        ["bin/brew", "Homebrew"].iter().any(|name| site.machine.exists(&format!("{prefix}/{name}")))
    };
    let brews: Vec<&str> = [ARM_BREW, INTEL_BREW].into_iter().filter(has_brew).collect();
    let has_rosetta = || {
        ["/Library/Apple/usr/share/rosetta", "/Library/Apple/usr/libexec/oah"]
            .iter()
            .any(|own| site.machine.exists(own))
    };
    if !brews.is_empty() {
        sheet.fact("homebrew", brews.join(" and "));
    }
    if brews.contains(&INTEL_BREW) && (brews.len() == 2 || is_translated || has_rosetta()) {
        sheet.report([intel_homebrew(site, brews.len() == 2)]);
    }
}

fn intel_homebrew(site: &Site, has_both: bool) -> Finding {
    let summary = match has_both {
        true => "there are two Homebrews: arm64 in `/opt/homebrew`, and x86_64 in `/usr/local`",
        false => "the Homebrew in `/usr/local` is for x86_64, and this Mac has Apple silicon",
    };
    let is_first = site.find("brew").is_some_and(|brew| brew.starts_with(INTEL_BREW));
    let finding = finding(Cause::ArchMismatch, "intel-homebrew", INTEL_BREW, summary.into())
        .because("Compilers and CMake search `/usr/local` by default, so an arm64 build can pick up its x86_64 libraries.")
        .notes((has_both && is_first).then(|| "the x86_64 one comes first on `PATH`".into()))
        .warning();
    if !has_both {
        return finding.fix(
            FixKind::Install,
            "install Homebrew again from a native shell, which puts it in `/opt/homebrew`",
            None,
        );
    }
    finding
        .fix(
            FixKind::Environment,
            "put the arm64 one first",
            Some("eval \"$(/opt/homebrew/bin/brew shellenv)\"".into()),
        )
        .fix(FixKind::Other, "and uninstall the other, unless you build for Intel", None)
}

fn stripped_variables(site: &Site, sheet: &mut Sheet) {
    let names: Vec<&String> =
        site.env.keys().filter(|name| name.starts_with("DYLD_") && site.var(name).is_some()).collect();
    let (Some(first), Some(all)) = (names.first(), listing(&names)) else { return };
    if answer(site, "csrutil", &["status"]).is_some_and(|status| status.contains("disabled")) {
        sheet.fact("dyld", format!("{all}: kept, since System Integrity Protection is off"));
        return;
    }
    sheet.fact("dyld", format!("{all}: set"));
    let folder = names
        .iter()
        .filter(|name| name.ends_with("LIBRARY_PATH"))
        .find_map(|name| site.folders(name).into_iter().next());
    let finding = finding(Cause::LibraryNotLoaded, "dyld-variables-stripped", first, format!("macOS will strip {all} on the way to the build"))
        .because("System Integrity Protection removes every `DYLD_` variable from `/bin/sh`, `/usr/bin/env` and `make`, and so from all that they start.")
        .fix(FixKind::Flag, "record a run path when linking instead", folder.and_then(|folder| advice::append("LDFLAGS", &format!("-Wl,-rpath,{folder}"))));
    sheet.report([finding.warning()]);
}

/// What only a running Mac can say, said here by scripts that answer as its tools do.
#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn rules_on_a_mac(translated: &str, protection: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, answer) in [
            ("sysctl", translated),
            ("csrutil", &format!("System Integrity Protection status: {protection}.")),
        ] {
            std::fs::write(folder.path().join(name), format!("#!/bin/sh\necho '{answer}'\n")).unwrap();
            std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let env = [("PATH", folder.path().to_str().unwrap()), ("DYLD_LIBRARY_PATH", "/usr/local/cuda/lib")];
        let mut site =
            Site::new(None, env.map(|(name, value)| (name.into(), value.into())).into(), &[]).unwrap();
        site.platform = Platform::Macos;
        let sheet = Sheet::filled(|sheet| {
            architectures(&site, sheet);
            stripped_variables(&site, sheet);
        });
        sheet
            .findings
            .into_iter()
            .map(|finding| finding.rule)
            .filter(|rule| rule != "intel-homebrew")
            .collect()
    }

    #[test]
    fn rosetta_and_protection_are_asked_of_the_system() {
        assert_eq!(rules_on_a_mac("1", "disabled"), ["under-rosetta"]);
        assert_eq!(rules_on_a_mac("0", "enabled"), ["dyld-variables-stripped"]);
    }
}

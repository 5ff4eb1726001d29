//! Apple's linker against the SDK: which SDK is in use, and whether the linker reads its stubs.

use super::advice::{self, finding, placed};
use super::build::{Build, Step};
use super::ld64::{cannot_read, faulty, ld64_version, other_linkers, tapi_version, use_linker};
use super::{Patient, Sheet, stage_of};
use crate::finding::{Cause, Finding, FixKind};
use crate::log::Platform;
use crate::machine::path;
use crate::text::{base_name, shell_word, shorten};
use crate::toolchain::compiler::{Compiler, Language, Stage};
use crate::toolchain::flags::{self, Flag};
use crate::toolchain::which::Program;
use crate::toolchain::{Site, xcode};

/// The SDK that a compiler is given, which need not exist, and what names it.
pub(super) fn in_use(site: &Site, flags: &[Flag]) -> Option<(String, &'static str)> {
    let in_flags = flags.iter().rev().find_map(|flag| {
        Some((site.locate(flag.value_of("-isysroot").or(flag.value_of("--sysroot"))?), flag.variable))
    });
    // `SDKROOT` may also be a name such as `macosx`, for `xcrun`.
    let is_path = |value: &&str| value.contains('/') || site.is_folder(&site.locate(value));
    let in_variable = || Some((site.locate(site.var("SDKROOT").filter(is_path)?), "SDKROOT"));
    in_flags.or_else(in_variable).or_else(|| {
        let (developer, chooser) = xcode::developer_folder(site, site.var("DEVELOPER_DIR"))?;
        Some((xcode::sdks(site, &developer).into_iter().next()?, chooser))
    })
}

fn system_stub(site: &Site, sdk: &str) -> Option<String> {
    ["libSystem.tbd", "libSystem.B.tbd"]
        .map(|name| format!("{sdk}/usr/lib/{name}"))
        .into_iter()
        .find(|stub| site.machine.exists(stub))
}

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    let compiler = patient.compiler(Language::C);
    let flags = compiler.map_or_else(
        || flags::of(site, &["CFLAGS"]),
        |own| [own.arguments.clone(), own.flags(site)].concat(),
    );
    let is_needed = site.platform == Platform::Macos || compiler.is_some_and(|own| own.targets_apple(site));
    let in_developer_folder =
        || xcode::tool(site, &xcode::developer_folder(site, site.var("DEVELOPER_DIR"))?.0, "ld");
    let linker =
        patient.stage(Stage::Linker).filter(|own| ld64_version(own).is_some() || is_needed).cloned().or_else(
            || {
                let names = site
                    .var("LD")
                    .map(str::to_owned)
                    .into_iter()
                    .chain(["ld".into()])
                    .chain(in_developer_folder());
                names.filter_map(|name| Program::started(site, &name)).find(|own| ld64_version(own).is_some())
            },
        );
    if let Some((linker, version)) = linker.as_ref().and_then(|linker| Some((linker, ld64_version(linker)?)))
    {
        sheet
            .fact("ld64", format!("ld64 {version}"))
            .at(&linker.chain)
            .with("version", Some(version))
            .with("tapi", tapi_version(site, linker));
        sheet.report(faulty(site, linker));
    }

    let Some((sdk, named_by)) =
        in_use(site, &flags).filter(|(_, named_by)| is_needed || *named_by == "SDKROOT")
    else {
        return;
    };
    let stub = system_stub(site, &sdk);
    let format = stub.as_ref().and_then(|stub| site.stub_format(stub));
    let settings = site.machine.read_text(&format!("{sdk}/SDKSettings.json")).unwrap_or_default();
    let version = pattern!(r#""Version" *: *"([\d.]+)"#).extract(&settings);
    sheet
        .fact("sdk", format!("{}, from {named_by}", base_name(&sdk)))
        .with("path", Some(site.spell(&sdk)))
        .with("version", version)
        .with("stubs", format.map(|format| format!("stubs of format v{format}")));

    let build = patient.build(Language::C).filter(|_| is_needed);
    if build.is_some_and(|build| build.is_sound) && site.is_folder(&sdk) {
        return;
    }
    let by_table = || {
        let (linker, stub, format) = (linker.as_ref()?, stub.as_ref()?, format?);
        cannot_read(site, linker, format).then(|| unreadable(patient, linker, stub, None))
    };
    let by_probe = || failure(patient, compiler?, build?);
    sheet.report(
        no_sdk(site, &sdk, named_by)
            .map(|finding| advice::error_if(is_needed, finding))
            .or_else(by_probe)
            .or_else(by_table),
    );
}

fn no_sdk(site: &Site, sdk: &str, named_by: &str) -> Option<Finding> {
    let fault = match site.is_folder(sdk) {
        false => "is not there",
        true if sdk == "/"
            || !site.entries(&format!("{sdk}/usr/lib"), |name| name.starts_with("libSystem.")).is_empty() =>
        {
            return None;
        }
        true => "has no `usr/lib/libSystem.tbd`",
    };
    let finding =
        finding(Cause::WrongPath, "no-such-sdk", sdk, format!("the SDK `{sdk}`, from `{named_by}`, {fault}"))
            .because("An update of Xcode or the Command Line Tools removes the SDKs that it replaces.");
    let other = other_sdks(site, sdk).into_iter().next();
    let finding = match (named_by, other) {
        ("SDKROOT", Some(other)) => {
            finding.fix(FixKind::Environment, "use one that is there", advice::set(site, "SDKROOT", &other))
        }
        (_, Some(other)) => {
            finding.fix(FixKind::Environment, format!("name `{other}` in `{named_by}`"), None)
        }
        (_, None) => finding.fix(
            FixKind::Environment,
            format!("name an SDK in `{named_by}`; on a Mac, this prints the default"),
            Some("xcrun --sdk macosx --show-sdk-path".into()),
        ),
    };
    Some(placed(finding, named_by))
}

/// The SDKs beside `sdk` and in every developer folder.
fn other_sdks(site: &Site, sdk: &str) -> Vec<String> {
    let mut others = xcode::sdks_in(site, path::parent(sdk));
    others.extend(site.entries(path::parent(sdk), |name| name.to_lowercase().contains("sdk")));
    others.extend(xcode::installed(site).iter().flat_map(|developer| xcode::sdks(site, developer)));
    others.retain(|other| site.real(other) != site.real(sdk) && system_stub(site, other).is_some());
    others
}

/// Why a probe for an Apple target failed, if the SDK is the reason.
pub(super) fn failure(patient: &Patient, compiler: &Compiler, build: &Build) -> Option<Finding> {
    let site = patient.site;
    if !compiler.targets_apple(site) {
        return None;
    }
    let flags: Vec<Flag> = build.recipe.flags().cloned().collect();
    let Some((sdk, named_by)) = in_use(site, &flags) else {
        let summary = format!("`{}` builds for an Apple system, and is given no SDK", compiler.name);
        let finding = finding(Cause::WrongPath, "no-sdk", "SDKROOT", summary);
        let finding =
            finding.fix(FixKind::Environment, "set `SDKROOT` to the absolute path of a macOS SDK", None);
        return (site.platform != Platform::Macos && !build.ran.text.contains("unknown argument"))
            .then_some(finding);
    };
    if let Some(finding) = no_sdk(site, &sdk, named_by) {
        return Some(finding);
    } else if named_by == "SDKROOT" && site.var("SDKROOT").is_some_and(|value| !value.starts_with('/')) {
        let finding = finding(
            Cause::WrongPath,
            "relative-sdkroot",
            "SDKROOT",
            "Clang ignores an `SDKROOT` that is not absolute".into(),
        );
        return Some(finding.fix(
            FixKind::Environment,
            "give the whole path",
            advice::set(site, "SDKROOT", &sdk),
        ));
    }
    let complaint = pattern!(
        r"ignoring file .*\.tbd.*(?:unsupported file format|unknown file type)|unsupported tapi file type|unexpected token: !tapi"
    );
    let line =
        build.ran.text.lines().find(|line| complaint.is_match(line)).filter(|_| build.step == Step::Link)?;
    let stub = pattern!(r"(?:ignoring file '?|')(/[^']*?\.tbd)")
        .extract(line)
        .map(str::to_owned)
        .or_else(|| system_stub(site, &sdk))?;
    site.stub_format(&stub)?;
    let linker = stage_of(site, compiler, Stage::Linker)?;
    let finding = unreadable(patient, &linker, &stub, Some((compiler, build)))
        .notes([format!("it says: {}", shorten(line, 200))]);
    Some(Finding { command: Some(build.ran.command.clone()), ..finding })
}

/// With a failed build at hand, a remedy is offered only after the probe has succeeded with it.
fn unreadable(
    patient: &Patient,
    linker: &Program,
    stub: &str,
    failed: Option<(&Compiler, &Build)>,
) -> Finding {
    let site = patient.site;
    let (format, real) = (site.stub_format(stub).unwrap_or_default(), site.spell(&linker.chain.real));
    let name = linker.version.line.as_deref().unwrap_or(base_name(&real));
    let summary = format!("the linker ({name}) is older than the SDK, and cannot read its v{format} stubs");
    let mut finding = placed(finding(Cause::SdkMismatch, "ld64-cannot-read-stubs", stub, summary), &real)
        .because("It either stops, or skips the system's libraries with a warning. Then the build can succeed, and its result fail to load.")
        .notes([format!("the stub is `{stub}`")])
        .notes(tapi_version(site, linker).map(|tapi| format!("the linker reads stubs with TAPI {tapi}")));

    let proof = if failed.is_some() { ", with which the probe succeeds" } else { "" };
    let works = |flag: String, by_table: bool| {
        failed.map_or(by_table, |(compiler, build)| {
            build.recipe.with_flag(flag).build(site, compiler).is_some_and(|build| build.is_sound)
        })
    };
    let linkers = other_linkers(site, linker);
    if let Some(other) = linkers
        .iter()
        .find(|other| works(format!("--ld-path={}", other.chain.real), !cannot_read(site, other, format)))
    {
        finding = use_linker(finding, other, proof);
    }
    let sdk = stub.split("/usr/lib/").next().and_then(|rest| rest.split("/System/").next()).unwrap_or(stub);
    let is_older = |other: &String| {
        let older =
            system_stub(site, other).and_then(|stub| site.stub_format(&stub)).filter(|own| *own < format);
        older.is_some_and(|own| !cannot_read(site, linker, own) && works(format!("-isysroot{other}"), true))
    };
    let older = other_sdks(site, sdk).into_iter().find(is_older);
    if let Some(older) = &older {
        let flags =
            patient.compiler(Language::C).map(|own| [own.arguments.clone(), own.flags(site)].concat());
        let named_by = in_use(site, &flags.unwrap_or_default()).map(|(_, named_by)| named_by);
        finding = match named_by.filter(|name| name.ends_with("FLAGS") || *name == "CC") {
            Some(variable) => finding.fix(
                FixKind::Flag,
                format!("name the older SDK `{older}` in `{variable}`{proof}"),
                None,
            ),
            None => finding.fix(
                FixKind::Environment,
                format!("use an older SDK{proof}"),
                advice::set(site, "SDKROOT", older),
            ),
        };
    }
    let update = site.conda_prefix(&real).map(|prefix| {
        let platform = if real.contains("arm64") { "osx-arm64" } else { "osx-64" };
        format!("conda install -p {} -c conda-forge 'ld64_{platform}>=954'", shell_word(&prefix))
    });
    let finding = finding.fix(
        FixKind::Version,
        "update the linker, to that of the SDK's own Xcode or a newer one",
        update,
    );
    match older {
        Some(_) => finding,
        None => finding.fix(FixKind::Environment, "or point `SDKROOT` at an SDK as old as the linker", None),
    }
}

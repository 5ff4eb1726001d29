//! Linux: the C and C++ runtimes against the compiler's, conda's linker and sysroot against the system's,
//! binutils against the compiler, and Python's headers.

use super::advice::{self, error_if, finding};
use super::build::{Build, Step};
use super::{Patient, Sheet, failure};
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::fact;
use crate::log::Platform;
use crate::machine::path;
use crate::text::{shell_word, starts_with_any};
use crate::toolchain::compiler::{Compiler, Family, Language, Stage};
use crate::toolchain::{Site, install};

const LIBSTDCXX: &str = "libstdc++.so.6";

/// A runtime library, and the newest symbol version that it defines.
struct Runtime {
    file: String,
    newest: Version,
}

impl Runtime {
    fn read(site: &Site, file: &str, family: &str) -> Option<Self> {
        let newest = site
            .image(file)?
            .elf
            .versions
            .iter()
            .filter_map(|(_, name)| Version::of_symbol(name, family))
            .max()?;
        Some(Self { file: site.spell(&site.locate(file)), newest })
    }
}

pub(super) fn check(patient: &Patient, sheet: &mut Sheet) {
    let site = patient.site;
    if site.platform != Platform::Linux {
        return;
    }
    let native = |language| {
        let compiler = patient.compiler(language)?;
        patient
            .build(language)
            .map_or(!site.machine.is_host(), |build| build.step == Step::Run)
            .then_some(compiler)
    };
    if let Some(glibc) = system_glibc(site) {
        sheet
            .fact("glibc", format!("glibc {}", glibc.newest))
            .with("path", Some(&glibc.file))
            .with("version", Some(glibc.newest));
        if let Some(compiler) = native(Language::C) {
            sheet.report(sysroot(site, compiler, patient.build(Language::C)));
        }
    }
    if let Some(compiler) = native(Language::Cxx) {
        let build = patient.build(Language::Cxx);
        if let Some(loaded) = loaded_libstdcxx(site, compiler, build) {
            sheet.fact("libstdc++", format!("GLIBCXX_{}", loaded.newest)).with("path", Some(&loaded.file));
            sheet.report(old_libstdcxx(site, compiler, build));
        }
    }
    if let Some(compiler) = native(Language::C) {
        binutils(patient, sheet, compiler);
    }
    python(patient, sheet, native(Language::C), native(Language::Cxx));
}

/// Why a probe that was built does not run, if a runtime is older than the compiler's.
pub(super) fn unloadable(patient: &Patient, compiler: &Compiler, build: &Build) -> Option<Finding> {
    let of_libc =
        || sysroot(patient.site, compiler, Some(build)).filter(|_| build.ran.text.contains("GLIBC_"));
    old_libstdcxx(patient.site, compiler, Some(build))
        .filter(|_| build.ran.text.contains("libstdc++"))
        .or_else(of_libc)
}

/// Adds the two ways to make the loader search `folder`.
pub(super) fn reach(finding: Finding, folder: &str) -> Finding {
    finding
        .fix(
            FixKind::Flag,
            format!("record `{folder}` in what you link"),
            advice::append("LDFLAGS", &format!("-Wl,-rpath,{folder}")),
        )
        .fix(
            FixKind::Environment,
            "or put it first on the loader's path",
            advice::prepend("LD_LIBRARY_PATH", folder),
        )
}

fn system_glibc(site: &Site) -> Option<Runtime> {
    Runtime::read(site, &site.library("libc.so.6")?.0, "GLIBC")
}

/// The copy of a library that the compiler links against.
fn linked(site: &Site, compiler: &Compiler, name: &str, family: &str) -> Option<Runtime> {
    let prefix = path::parent(path::parent(&compiler.chain.real));
    let mut folders = vec![format!("{prefix}/lib64"), format!("{prefix}/lib")];
    folders.extend(
        site.entries(prefix, |name| name.contains("-conda"))
            .iter()
            .map(|target| format!("{target}/sysroot/lib64")),
    );
    let files = match site.machine.is_host() {
        true => Vec::from_iter(
            compiler.query(site, &format!("-print-file-name={name}")).filter(|file| file.starts_with('/')),
        ),
        false => folders.iter().map(|folder| path::join(folder, name)).collect(),
    };
    files.iter().find_map(|file| Runtime::read(site, &site.real(file)?, family))
}

fn loaded_libstdcxx(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Runtime> {
    let file = match build {
        Some(build) => build.loads(LIBSTDCXX)?.into(),
        // Conda's compilers record their own folder as a run path.
        None if site.conda_prefix(&compiler.chain.real).is_some() => return None,
        None => site.library(LIBSTDCXX)?.0,
    };
    Runtime::read(site, &file, "GLIBCXX")
}

fn linked_libstdcxx(site: &Site, compiler: &Compiler) -> Option<Runtime> {
    linked(site, compiler, "libstdc++.so", "GLIBCXX").filter(|_| compiler.family != Family::Msvc)
}

fn older_than(loaded: &Runtime, linked: &Runtime, compiler: &Compiler, loader: &str) -> Option<Finding> {
    let age = |runtime: &Runtime| {
        let name = format!("GLIBCXX_{}", runtime.newest);
        fact("first_gcc", &name).map_or(name.clone(), |gcc| format!("{name}, as of GCC {gcc}"))
    };
    let summary =
        format!("the libstdc++ that {loader} is older than the one that `{}` links against", compiler.name);
    let finding = finding(Cause::RuntimeTooOld, "libstdcxx-older-than-compiler", &loaded.file, summary)
        .because(format!("C++ code that uses a newer part of the library links, and then fails to load for want of `GLIBCXX_{}`.", linked.newest))
        .notes([format!("`{}` ends at {}", loaded.file, age(loaded)), format!("`{}` ends at {}", linked.file, age(linked))]);
    (loaded.newest < linked.newest).then_some(finding)
}

fn old_libstdcxx(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Finding> {
    let (loaded, linked) = (loaded_libstdcxx(site, compiler, build)?, linked_libstdcxx(site, compiler)?);
    let finding = error_if(
        build.is_some_and(|build| !build.is_sound),
        older_than(&loaded, &linked, compiler, "programs load")?,
    );
    let folder = path::parent(&loaded.file);
    Some(if site.folders("LD_LIBRARY_PATH").iter().any(|own| site.real(own) == site.real(folder)) {
        let command = advice::remove_folder(site, "LD_LIBRARY_PATH", folder);
        finding.fix(FixKind::Environment, format!("take `{folder}` out of `LD_LIBRARY_PATH`"), command)
    } else {
        reach(finding, path::parent(&linked.file))
    })
}

/// The glibc that the compiler links against, where that is not the system's.
fn sysroot(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Finding> {
    let (own, system) = (linked(site, compiler, "libc.so.6", "GLIBC")?, system_glibc(site)?);
    let is_conda = site.conda_prefix(&own.file).is_some();
    let sysroot = if is_conda { "conda's sysroot" } else { "the compiler's sysroot" };
    if own.newest > system.newest {
        let summary = format!("{sysroot} has glibc {}, and this system only {}", own.newest, system.newest);
        let command =
            is_conda.then(|| format!("conda install -c conda-forge 'sysroot_linux-64<={}'", system.newest));
        let finding = finding(Cause::RuntimeTooOld, "sysroot-newer-than-system", &own.file, summary)
            .because("A program that calls a newer function links, and does not load here.")
            .fix(FixKind::Version, "use a sysroot that is no newer than the system", command);
        return Some(error_if(build.is_some_and(|build| !build.is_sound), finding));
    }
    let flags = compiler.flags(site);
    let mut folders = flags
        .iter()
        .filter_map(|flag| {
            Some((
                flag.variable,
                ["-L", "-I", "-isystem"].iter().find_map(|option| flag.value_of(option))?.to_owned(),
            ))
        })
        .chain(
            ["LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH"]
                .into_iter()
                .flat_map(|name| site.folders(name).into_iter().map(move |folder| (name, folder))),
        );
    let has_glibc = |folder: &str| {
        ["libc.so", "features.h"].iter().any(|name| site.machine.exists(&path::join(folder, name)))
    };
    let (variable, folder) =
        folders.find(|(_, folder)| starts_with_any(folder, &["/usr/", "/lib"]) && has_glibc(folder))?;
    let summary = format!(
        "`{variable}` shows the system's glibc {} to a compiler that has {} in {sysroot}",
        system.newest, own.newest
    );
    let finding = finding(Cause::SdkMismatch, "system-folder-in-sysroot", &folder, summary)
        .because("Headers, start files and libraries of two C libraries get mixed, which ends in undefined `GLIBC_` symbols.")
        .fix(FixKind::Environment, format!("take `{folder}` out of `{variable}`, and install the libraries beside the compiler"), None);
    (own.newest < system.newest).then(|| advice::placed(finding, variable).warning())
}

/// An assembler or linker from elsewhere than the compiler, which the probe has got away with.
fn binutils(patient: &Patient, sheet: &mut Sheet, compiler: &Compiler) {
    let site = patient.site;
    let prefix = path::parent(path::parent(&compiler.chain.real));
    for program in [Stage::Assembler, Stage::Linker].into_iter().filter_map(|stage| patient.stage(stage)) {
        let (own, line) =
            (site.spell(&program.chain.first), program.version.line.as_deref().unwrap_or_default());
        let conda = site
            .conda_prefix(&program.chain.real)
            .filter(|_| site.conda_prefix(&compiler.chain.real).is_none());
        // From these releases on, compilers write DWARF 5, which binutils read from 2.35.
        let first_with_dwarf_5 = if compiler.family == Family::Gcc { 11 } else { 14 };
        let is_too_old = starts_with_any(line, &["GNU ld", "GNU assembler"])
            && compiler.version().is_some_and(|version| version.0 >= first_with_dwarf_5)
            && program.version.number().is_some_and(|version| version < Version(2, 35, 0))
            && path::within(&program.chain.real, prefix).is_none();
        let finding = if is_too_old {
            let summary = format!(
                "`{own}` ({line}) is too old for {}",
                compiler.banner.line.as_ref().unwrap_or(&compiler.name)
            );
            finding(Cause::ToolVersion, "binutils-misfit", &own, summary)
                .because("The compiler writes DWARF 5 debug information, which binutils read from 2.35 on.")
        } else if let Some(conda) =
            conda.filter(|_| line.starts_with("GNU ld") || line.is_empty() && own.ends_with("ld"))
        {
            finding(Cause::SdkMismatch, "conda-linker-with-system-compiler", &own, format!("the system's `{}` links with conda's `{own}`", compiler.name))
                .because(format!("That linker looks for a library's own dependencies in the sysroot of `{conda}`, not in the system, so links against system libraries end in undefined references."))
        } else {
            continue;
        };
        let other = site
            .copies(crate::text::base_name(&own), &site.folders("PATH"))
            .into_iter()
            .find(|copy| site.real(copy) != site.real(&own));
        let finding = match other {
            Some(other) => finding.fix(
                FixKind::Environment,
                format!("have the compiler use `{other}`"),
                advice::prepend("COMPILER_PATH", path::parent(&other)),
            ),
            None => finding.fix(FixKind::Version, "take compiler and binutils from one source", None),
        };
        sheet.fact(format!("binutils {}", crate::text::base_name(&own)), line).at(&program.chain);
        sheet.report([finding.warning()]);
    }
}

fn python(patient: &Patient, sheet: &mut Sheet, c: Option<&Compiler>, cxx: Option<&Compiler>) {
    let site = patient.site;
    let Some((python, include)) =
        patient.python().and_then(|python| Some((python, python.include.as_ref()?)))
    else {
        return;
    };
    if site.machine.exists(&path::join(include, "Python.h")) {
        sheet.fact("Python.h", site.spell(include));
    } else {
        sheet.absent("Python.h", format!("not in {include}"));
        let mut finding = finding(
            Cause::MissingHeader,
            "no-python-headers",
            "Python.h",
            format!("`{}` has no `Python.h`", python.chain.first),
        )
        .because("No extension module can be built for this Python.");
        let versioned = python.version.map(|Version(major, minor, _)| format!("python{major}.{minor}-dev"));
        finding.fixes.extend(
            install(site, "header:python.h").filter(|_| include.starts_with("/usr/include")).map(
                |mut fix| {
                    let is_apt = |command: &String| command.contains("apt-get");
                    fix.command = fix.command.map(|command| {
                        versioned
                            .filter(|_| is_apt(&command))
                            .map_or(command.clone(), |name| command.replace("python3-dev", &name))
                    });
                    fix
                },
            ),
        );
        if finding.fixes.is_empty() {
            finding =
                finding.fix(FixKind::Install, "install this Python again, with its development files", None);
        }
        sheet.report([advice::placed(finding, include).warning()]);
    }

    let Some(prefix) = site.conda_prefix(&python.chain.real) else { return };
    let outside = |compiler: &&Compiler| site.conda_prefix(&compiler.chain.real).is_none();
    sheet.fact("conda", format!("Python is that of {prefix}"));
    let own_compilers = format!("conda install -p {} -c conda-forge", shell_word(&prefix));
    let runtime = Runtime::read(site, &format!("{prefix}/lib/{LIBSTDCXX}"), "GLIBCXX");
    let old = cxx
        .filter(outside)
        .and_then(|cxx| older_than(&runtime?, &linked_libstdcxx(site, cxx)?, cxx, "conda's Python loads"));
    sheet.report(old.map(|old| {
        old.warning().fix(FixKind::Version, "update it", Some(format!("{own_compilers} libstdcxx")))
    }));

    // Conda's Python has setuptools link extensions with `-B` for this folder.
    let linker = site.find(&format!("{prefix}/compiler_compat/ld"));
    let Some(((c, build), linker)) =
        c.filter(outside).zip(patient.build(Language::C).filter(|build| build.is_sound)).zip(linker)
    else {
        return;
    };
    let tried = build.recipe.with_flag(format!("-B{}/", path::parent(&linker))).build(site, c);
    if let Some(failed) = tried.filter(|build| !build.is_sound) {
        let summary = format!("conda's `{linker}` cannot link against this system's libraries");
        let finding = finding(Cause::SdkMismatch, "conda-compiler-compat", &linker, summary)
            .because("This Python makes `pip` and setuptools link every extension with it.")
            .notes(failure::read(patient, &linker, &failed.ran, "").evidence.pop())
            .fix(
                FixKind::Other,
                "move it aside, so that the system's linker is used",
                Some(format!("mv {0} {0}.off", shell_word(&linker))),
            )
            .fix(
                FixKind::Install,
                "or use conda's compilers",
                Some(format!("{own_compilers} c-compiler cxx-compiler")),
            );
        sheet.report([finding]);
    }
}

//! Linux: the C and C++ runtimes against the compiler's, conda's linker and sysroot against the system's,
//! binutils against the compiler, and Python's headers.

use super::advice::{self, finding};
use super::build::Step;
use super::runtimes::{
    LIBSTDCXX, Runtime, linked_libstdcxx, loaded_libstdcxx, old_libstdcxx, older_than, sysroot, system_glibc,
};
use super::{Patient, Sheet, binutils, failure};
use crate::binary::Version;
use crate::finding::{Cause, FixKind};
use crate::log::Platform;
use crate::machine::path;
use crate::text::shell_word;
use crate::toolchain::compiler::{Compiler, Language};
use crate::toolchain::install;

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
        binutils::check(patient, sheet, compiler);
    }
    python_headers(patient, sheet);
    conda_python(patient, sheet, native(Language::C), native(Language::Cxx));
}

fn python_headers(patient: &Patient, sheet: &mut Sheet) {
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
}

/// Conda's Python brings its own libstdc++ and linker to builds with the system's compilers.
fn conda_python(patient: &Patient, sheet: &mut Sheet, c: Option<&Compiler>, cxx: Option<&Compiler>) {
    let site = patient.site;
    let Some(prefix) = patient.python().and_then(|python| site.conda_prefix(&python.chain.real)) else {
        return;
    };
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

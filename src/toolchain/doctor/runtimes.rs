//! The glibc and libstdc++ that a program will load, against those that its compiler links it with.

use super::Patient;
use super::advice::{self, error_if, finding};
use super::build::Build;
use crate::binary::Version;
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::fact;
use crate::machine::path;
use crate::text::starts_with_any;
use crate::toolchain::Site;
use crate::toolchain::compiler::{Compiler, Family};

pub(super) const LIBSTDCXX: &str = "libstdc++.so.6";

/// A runtime library, and the newest symbol version that it defines.
pub(super) struct Runtime {
    pub(super) file: String,
    pub(super) newest: Version,
}

impl Runtime {
    pub(super) fn read(site: &Site, file: &str, family: &str) -> Option<Self> {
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

pub(super) fn system_glibc(site: &Site) -> Option<Runtime> {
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

pub(super) fn loaded_libstdcxx(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Runtime> {
    let file = match build {
        Some(build) => build.loads(LIBSTDCXX)?.into(),
        // Conda's compilers record their own folder as a run path.
        None if site.conda_prefix(&compiler.chain.real).is_some() => return None,
        None => site.library(LIBSTDCXX)?.0,
    };
    Runtime::read(site, &file, "GLIBCXX")
}

pub(super) fn linked_libstdcxx(site: &Site, compiler: &Compiler) -> Option<Runtime> {
    linked(site, compiler, "libstdc++.so", "GLIBCXX").filter(|_| compiler.family != Family::Msvc)
}

pub(super) fn older_than(
    loaded: &Runtime,
    linked: &Runtime,
    compiler: &Compiler,
    loader: &str,
) -> Option<Finding> {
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

pub(super) fn old_libstdcxx(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Finding> {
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
pub(super) fn sysroot(site: &Site, compiler: &Compiler, build: Option<&Build>) -> Option<Finding> {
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

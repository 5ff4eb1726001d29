//! What the machine's own tools say. Only a program that `CC`, `CXX`, `FC` or `PATH` leads to is asked.

use super::inquiry::Inquiry;
use super::invocation::Invocation;
use crate::binary::{Version, same_arch};
use crate::finding::Fix;
use crate::knowledge::packages;
use crate::machine::path;
use crate::text::{base_name, contains_any};
use crate::toolchain;
use crate::toolchain::compiler::{Compiler, Language, Stage};
use crate::toolchain::which::{Chain, Program};

/// The C compiler, and the folders that it searches unasked.
pub(super) struct Defaults {
    compiler: Compiler,
    includes: Vec<String>,
    libraries: Vec<String>,
}

fn defaults<'s>(site: &'s Inquiry) -> Option<&'s Defaults> {
    let find = || {
        let compiler = Compiler::find(site, Language::C).ok()?;
        // The list for C++, which comes last, holds that for C.
        let text =
            compiler.probe(site, "", &["-E", "-v", "-x", "c++", "-"]).map(|ran| ran.text).unwrap_or_default();
        let list = text.rsplit("#include <...>").next().unwrap_or_default();
        let includes = pattern!(r"^ (/\S+)$").extract_all(list).map(|folder| site.tidy(folder)).collect();
        let text =
            compiler.probe(site, "", &["-print-search-dirs"]).map(|ran| ran.stdout).unwrap_or_default();
        let folders = pattern!(r"^libraries: =?(.*)").extract(&text).unwrap_or_default().split(':');
        let libraries =
            folders.filter(|folder| !folder.is_empty()).filter_map(|folder| site.real(folder)).collect();
        Some(Defaults { compiler, includes, libraries })
    };
    site.compiler.get_or_init(find).as_ref()
}

/// The triple that a compile is for, where that is not the one of this machine's own compiler.
pub(super) fn foreign_target(site: &Inquiry, command: Option<&Invocation>) -> Option<String> {
    let triple =
        command.and_then(Invocation::triple).or_else(|| defaults(site)?.compiler.target.as_deref())?;
    let is_own = same_arch(triple.split('-').next()?, std::env::consts::ARCH)
        && triple.contains(if cfg!(target_os = "macos") { "apple" } else { std::env::consts::OS })
        && !triple.contains("-conda");
    (!is_own).then(|| triple.into())
}

pub(super) fn target_arch(site: &Inquiry, command: Option<&Invocation>) -> String {
    let narrowed = || {
        ["CFLAGS", "LDFLAGS", "CC"]
            .iter()
            .any(|name| site.var(name).is_some_and(|flags| flags.contains("-m32")))
            .then_some("i386")
    };
    // Cargo links with `cc` whatever `CC` says.
    let is_used = |own: &&Defaults| {
        let is_cargos = site.steps.position(|program| program == "cargo").is_some();
        command.map_or(!is_cargos, |command| base_name(&command.words[0]) == base_name(&own.compiler.name))
    };
    let of_compiler = || defaults(site).filter(is_used)?.compiler.target.as_deref()?.split('-').next();
    command
        .and_then(Invocation::arch)
        .or_else(narrowed)
        .or_else(of_compiler)
        .unwrap_or(std::env::consts::ARCH)
        .into()
}

/// The folders of one kind, `include` or `lib`, that a compile searches unasked. A compiler that only
/// the log names is not run, so its folders are taken from the usual layout.
fn own_folders(
    site: &Inquiry,
    command: Option<&Invocation>,
    kind: &str,
    of: fn(&Defaults) -> &Vec<String>,
) -> Vec<String> {
    let asked = defaults(site).filter(|own| !of(own).is_empty());
    let sysroot = command.and_then(|command| {
        command
            .values("--sysroot=")
            .chain(command.values("-isysroot"))
            .last()
            .and_then(|root| site.seek_for(command, root))
    });
    let is_other = |triple: &&str| {
        foreign_target(site, command).is_some()
            && asked.is_none_or(|own| own.compiler.target.as_deref() != Some(triple))
    };
    let mut folders = match (sysroot, command.and_then(Invocation::triple).filter(is_other)) {
        (Some(root), _) => vec![path::join(&root, &format!("usr/{kind}"))],
        (None, Some(triple)) => vec![format!("/usr/{triple}/{kind}"), format!("/usr/{kind}/{triple}")],
        (None, None) if command.is_some_and(|command| command.has("-m32")) && kind == "lib" => {
            vec!["/usr/lib32".into(), "/usr/lib/i386-linux-gnu".into()]
        }
        (None, None) if asked.is_some() && (kind == "include" || foreign_target(site, command).is_some()) => {
            asked.map(of).cloned().unwrap_or_default()
        }
        // The linker has folders of its own beside the compiler's.
        (None, None) => {
            let usual = [
                format!("/usr/local/{kind}"),
                format!("/usr/{kind}/{}-linux-gnu", std::env::consts::ARCH),
                format!("/usr/{kind}64"),
                format!("/usr/{kind}"),
            ];
            asked.into_iter().flat_map(|own| of(own).clone()).chain(usual).collect()
        }
    };
    let mut seen = std::collections::HashSet::new();
    folders.retain(|folder| site.real(folder).is_some_and(|real| seen.insert(real)));
    folders
}

pub(super) fn include_folders(site: &Inquiry, command: Option<&Invocation>) -> Vec<String> {
    own_folders(site, command, "include", |own| &own.includes)
}

pub(super) fn library_folders(site: &Inquiry, command: Option<&Invocation>) -> Vec<String> {
    own_folders(site, command, "lib", |own| &own.libraries)
}

/// The command that installs the first of `keys` that the tables know, on this machine.
pub(super) fn install(site: &Inquiry, keys: &[String]) -> Option<Fix> {
    let mut keys = packages::best_key(keys).into_iter().chain(keys.iter().map(String::as_str));
    keys.find_map(|key| toolchain::install(site, key))
}

/// Whether this machine has the system package manager of that name.
pub(super) fn uses_manager(site: &Inquiry, manager: &str) -> bool {
    ["/usr/bin", "/sbin"].iter().any(|folder| site.machine.exists(&path::join(folder, manager)))
}

/// What runs for a program on `PATH`, past any shim.
pub(super) fn real_program(site: &Inquiry, program: &str) -> String {
    let is_shim = contains_any(program, &["/shims/"]);
    Chain::of(site, program, &[]).filter(|_| is_shim).map_or_else(|| program.into(), |chain| chain.real)
}

pub(super) fn version(site: &Inquiry, program: &str) -> Option<Version> {
    Program::find(site, program)?.version.number()
}

/// A note on the linker that the C compiler starts, if that is Apple's.
pub(super) fn apple_linker(site: &Inquiry) -> Option<String> {
    let compiler = &defaults(site)?.compiler;
    let linker = Program::find(
        site,
        &compiler.targets_apple(site).then(|| compiler.program_for(site, Stage::Linker))???,
    )?;
    Some(format!("the linker is {}, at `{}`", linker.version.line?, site.spell(&linker.chain.real)))
}

pub(super) struct Refusal {
    /// Its name and version.
    pub(super) compiler: String,
    /// A variable, and the compiler to name in it.
    pub(super) accepted_by: Option<(&'static str, String)>,
}

/// `Some` if the compiler builds an empty program, and not with `flag`.
pub(super) fn refusal(site: &Inquiry, command: Option<&Invocation>, flag: &str) -> Option<Refusal> {
    const EMPTY: &str = "int main(void) { return 0; }\n";
    let is_cxx =
        command.map_or_else(|| flag.contains("++"), |command| base_name(&command.words[0]).contains("++"));
    let language = if is_cxx { Language::Cxx } else { Language::C };
    let builds =
        |compiler: &Compiler, flags: &[&str]| compiler.probe(site, EMPTY, flags).map(|ran| ran.is_success());
    let usual =
        || language.usual_names().iter().filter_map(|name| Compiler::named(site, language, None, name).ok());
    let is_the_builds =
        |compiler: &Compiler| command.is_some_and(|command| base_name(&command.words[0]) == compiler.name);
    let chosen = Compiler::find(site, language).ok().filter(|compiler| compiler.named_by.is_some());
    let compiler = chosen.or_else(|| usual().find(is_the_builds)).or_else(|| usual().next())?;
    (!builds(&compiler, &[flag])? && builds(&compiler, &[])?).then(|| Refusal {
        compiler: format!(
            "`{}`{}",
            compiler.name,
            compiler.version().map(|version| format!(" {version}")).unwrap_or_default()
        ),
        accepted_by: usual()
            .find(|other| builds(other, &[flag]) == Some(true))
            .map(|other| (language.variable(), other.name)),
    })
}

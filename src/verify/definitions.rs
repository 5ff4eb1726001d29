//! Which files a link reads, which files define a symbol, and the flags that link one of them.

use object::{Object, ObjectSymbol};

use super::inquiry::Inquiry;
use super::invocation::{Input, Invocation};
use super::{library, toolbox};
use crate::binary::{Image, Kind};
use crate::knowledge::symbols;
use crate::loader::advice::Name;
use crate::loader::slice_for;
use crate::machine::path;
use crate::text::{base_name, library_name};

/// The C++ names that are demangled in one file, in search of a match.
const MOST_CANDIDATES: usize = 2000;

/// A file that the link reads, and its place among the command's words.
pub(super) fn inputs(site: &Inquiry, command: &Invocation) -> Vec<(usize, String)> {
    let folders = library::searched(site, Some(command));
    let find = |input| match input {
        Input::File(file) => site.seek_for(command, file),
        Input::Library(name) => {
            let names = library::file_names(name, command.has("-static"));
            folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| path::join(folder, name)))
                .find(|file| site.is_file(file))
        }
    };
    command.inputs().filter_map(|(at, input)| Some((at, find(input)?))).collect()
}

pub(super) fn is_linkable(file: &str) -> bool {
    pattern!(r"\.(?:o|obj|a|so|dylib|tbd|lib)$").is_match(file)
}

/// What `image` defines under the same qualified name as `wanted`, the likest first.
pub(super) fn namesake(image: &Image, wanted: &Name) -> Option<Name> {
    let word = wanted
        .path
        .rsplit("::")
        .next()?
        .trim_start_matches('~')
        .split(['<', ' '])
        .next()
        .filter(|word| !word.is_empty())?;
    let finder = memchr::memmem::Finder::new(word);
    let names =
        image.exported_names().filter(|name| finder.find(name.as_bytes()).is_some()).take(MOST_CANDIDATES);
    names
        .map(|name| Name::new(&name, image))
        .filter(|name| name.path == wanted.path)
        .min_by_key(|name| !name.is_same(wanted))
}

/// The file behind a library, which for glibc's is named in a linker script.
pub(super) fn image_of(site: &Inquiry, file: &str, arch: &str) -> Option<std::sync::Arc<Image>> {
    let images = site.describe(file).ok().or_else(|| {
        let script = site.machine.read_text(file)?;
        site.describe(&path::join(
            path::parent(file),
            pattern!(r"(?:GROUP|INPUT) *\( *([^\s)]+)").extract(&script)?,
        ))
        .ok()
    })?;
    slice_for(&images, arch).filter(|image| image.kind != Kind::Program).cloned()
}

/// Whether `file` has a definition that it keeps to itself: `static`, or of hidden visibility.
pub(super) fn hides(site: &Inquiry, file: &str, wanted: &Name) -> Option<bool> {
    let (data, image) = (site.machine.read(file).ok()?, site.describe(file).ok()?.into_iter().next()?);
    let in_object = |data: &[u8]| {
        let Ok(object) = object::File::parse(data) else { return false };
        let word = wanted.path.rsplit("::").next().unwrap_or_default();
        let mut names =
            object.symbols().filter(|symbol| symbol.is_definition()).filter_map(|symbol| symbol.name().ok());
        names.any(|name| name.contains(word) && Name::new(name, &image).path == wanted.path)
    };
    Some(match object::read::archive::ArchiveFile::parse(&*data) {
        Ok(archive) => {
            archive.members().map_while(Result::ok).any(|member| member.data(&*data).is_ok_and(in_object))
        }
        Err(_) => in_object(&data),
    })
}

/// A library of the system or of a prefix that defines `symbol`.
pub(super) fn library_with(site: &Inquiry, symbol: &str) -> Option<String> {
    let (wanted, arch) = (Name::from_message(symbol), toolbox::target_arch(site, None));
    let defines = |file: &String| {
        image_of(site, file, &arch)
            .and_then(|image| namesake(&image, &wanted))
            .is_some_and(|name| name.is_same(&wanted))
    };
    outside_libraries(site, None, &wanted, None).into_iter().take_while(|_| site.has_time()).find(defines)
}

/// The libraries that could be linked, those that the tables or the linker suggest first.
pub(super) fn outside_libraries(
    site: &Inquiry,
    command: Option<&Invocation>,
    wanted: &Name,
    told: Option<&str>,
) -> Vec<String> {
    let likely = told
        .into_iter()
        .chain(symbols::origin(&wanted.symbol).map(|origin| origin.library))
        .chain(["m", "stdc++", "c++"]);
    let searched = library::searched(site, command);
    let named = likely
        .flat_map(|name| library::file_names(name, false))
        .flat_map(|name| searched.iter().map(move |folder| path::join(folder, &name)));
    let prefixes = site
        .prefixes()
        .iter()
        .filter(|prefix| !prefix.is_aloof)
        .map(|prefix| path::join(&prefix.path, "lib"));
    let all = searched.iter().cloned().chain(prefixes).flat_map(|folder| site.within(&folder));
    // A sanitizer's runtime and a preloaded allocator define other libraries' names.
    let is_stand_in = |file: &str| {
        pattern!(r"^lib(?:[atl]|hwa|ub)san|^libgp|^libmemusage|^libc_malloc").is_match(base_name(file))
    };
    let is_small = |file: &str| site.metadata(file).is_some_and(|file| file.len() < 32 << 20);
    let (shared, archives): (Vec<_>, Vec<_>) = all
        .filter(|file| {
            base_name(file).starts_with("lib")
                && is_linkable(file)
                && (wanted.symbol.contains("san_") || !is_stand_in(file))
                && is_small(file)
        })
        .partition(|file| !file.ends_with(".a"));
    named
        .filter(|file| site.is_file(file))
        .chain(shared)
        .chain(archives.into_iter().filter(|file| !file.starts_with("/usr/lib")))
        .collect()
}

/// The flags that link `file`: as they go after the objects, and as they work anywhere.
pub(super) fn flags_for(
    site: &Inquiry,
    command: Option<&Invocation>,
    file: &str,
    symbol: &str,
) -> (Vec<String>, Vec<String>) {
    let folder = path::parent(file);
    let is_searched = library::searched(site, command).iter().any(|own| site.real(own) == site.real(folder));
    let (is_shared, spelt) = (!file.ends_with(".a") && !file.ends_with(".o"), site.spell(folder));
    let last = match base_name(file).starts_with("lib") && (is_shared || is_searched) {
        true if is_searched => vec![format!("-l{}", library_name(file))],
        true => {
            vec![format!("-L{spelt}"), format!("-Wl,-rpath,{spelt}"), format!("-l{}", library_name(file))]
        }
        false => vec![site.spell(file)],
    };
    let guard = if is_shared { "-Wl,--no-as-needed".to_owned() } else { format!("-Wl,-u,{symbol}") };
    let guard = (cfg!(target_os = "linux") && !file.ends_with(".o")).then_some(guard);
    let anywhere = guard.into_iter().chain(last.clone()).collect();
    (last, anywhere)
}

//! Words the edits to one file: what each does, the command that does the same, and the link flag
//! that makes it needless.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Repair;
use super::edit::Edit;
use super::plan::Change;
use crate::binary::{Format, Image};
use crate::loader::advice;
use crate::text::{base_name, listing, shell_word};

pub(crate) struct Step {
    pub(crate) kind: &'static str,
    pub(crate) summary: String,
    /// For a wheel's member, to be run in the unpacked wheel.
    pub(crate) command: Option<String>,
    /// What to do at the next link; the flags stand in backticks.
    pub(crate) lasting_cure: String,
    pub(crate) link_flag: Option<String>,
}

pub(super) fn repair(change: &Change, backup: Option<&PathBuf>) -> Repair {
    let (image, file) = (&change.original.image, change.member.as_ref().unwrap_or(&change.shown));
    let is_resigned =
        image.macho.signature.is_some() && !matches!(change.edits[..], [Edit::DropSlice(_) | Edit::Sign(_)]);
    let is_outside = |entry: &str| {
        entry.starts_with('/')
            && !image
                .elf
                .runpath
                .iter()
                .chain(&image.elf.rpath)
                .any(|old| old.split(':').any(|own| own == entry))
    };
    let leaves_wheel = change.member.is_some()
        && change.edits.iter().any(|edit| match edit {
            Edit::SetRunPath { list: entries, .. }
            | Edit::AddRunPath(entries)
            | Edit::Rename { new: entries, .. } => entries.split(':').any(is_outside),
            _ => false,
        });
    let only_here = format!(
        "the wheel then counts on a folder of this machine; to ship it, bundle the library with `{}` instead",
        advice::bundler(image.format)
    );
    let notes = [
        (leaves_wheel, only_here.as_str()),
        (!change.is_own, "this file was not named, but no edit to those that were has the same effect"),
        (is_resigned, "it gets a new ad hoc signature"),
        (change.original.real.contains(".app/"), "if its bundle is signed, sign that again"),
        (
            change.edits.contains(&Edit::ClearExecutableStack),
            "code that really runs on the stack, as GCC's nested functions do, will crash",
        ),
    ];
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some()).unwrap_or_default();
    Repair {
        path: change.shown.clone(),
        cures: change.cures.clone(),
        steps: change.edits.iter().map(|edit| step(edit, image, &shell_word(file))).collect(),
        notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect(),
        backup: backup.map(|backup| backup.strip_prefix(&here).unwrap_or(backup).display().to_string()),
    }
}

/// `file` is quoted for the shell.
fn step(edit: &Edit, image: &Image, file: &str) -> Step {
    let command = |tool: &str, words: &[&str]| {
        let words: String = words.iter().map(|word| format!(" {}", shell_word(word))).collect();
        Some(format!("{tool}{words} {file}"))
    };
    let with = |kind, summary, command, flag: String| Step {
        kind,
        summary,
        command,
        lasting_cure: format!("link it with `{flag}`"),
        link_flag: Some(flag),
    };
    let without =
        |kind, summary, command, lasting_cure| Step { kind, summary, command, lasting_cure, link_flag: None };
    match edit {
        Edit::SetRunPath { list, is_inherited } => {
            let (tool, tags) =
                if *is_inherited { ("patchelf --force-rpath", "disable") } else { ("patchelf", "enable") };
            let flag = format!("-Wl,--{tags}-new-dtags,-rpath,{}", shell_word(list));
            with(
                "set-run-path",
                run_path_change(image, list, *is_inherited),
                command(tool, &["--set-rpath", list]),
                flag,
            )
        }
        Edit::Rename { old, new } => {
            let (tool, flag) = match image.format {
                Format::Elf => ("patchelf --replace-needed", format!("-Wl,-soname,{}", shell_word(new))),
                _ => ("install_name_tool -change", format!("-Wl,-install_name,{}", shell_word(new))),
            };
            let lasting_cure =
                format!("link `{}` with `{flag}`, and then this file against it", base_name(new));
            Step {
                lasting_cure,
                ..with(
                    "change-needed",
                    format!("ask for `{new}` instead of `{old}`"),
                    command(tool, &[old, new]),
                    flag,
                )
            }
        }
        Edit::AddNeeded(name) => {
            let flag = format!("-Wl,--no-as-needed -l:{}", shell_word(name));
            with(
                "add-needed",
                format!("ask for `{name}` too"),
                command("patchelf --add-needed", &[name]),
                flag,
            )
        }
        Edit::SetInterpreter(path) => {
            let flag = format!("-Wl,--dynamic-linker,{}", shell_word(path));
            with(
                "set-interpreter",
                format!("make `{path}` its loader"),
                command("patchelf --set-interpreter", &[path]),
                flag,
            )
        }
        Edit::ClearExecutableStack => {
            let summary = "withdraw its request for an executable stack".into();
            with(
                "clear-executable-stack",
                summary,
                command("patchelf --clear-execstack", &[]),
                "-Wl,-z,noexecstack".into(),
            )
        }
        Edit::AddRunPath(entry) => {
            let flag = format!("-Wl,-rpath,{}", shell_word(entry));
            with(
                "add-run-path",
                format!("add the run path `{entry}`"),
                command("install_name_tool -add_rpath", &[entry]),
                flag,
            )
        }
        Edit::RemoveRunPath(entry) => {
            let summary = format!("remove the run path `{entry}`, which leads to the wrong copy");
            let cure = format!("link it without `-Wl,-rpath,{}`", shell_word(entry));
            without("remove-run-path", summary, command("install_name_tool -delete_rpath", &[entry]), cure)
        }
        Edit::RemoveRepeatedRunPaths => {
            let mut seen = HashSet::new();
            let repeats: Vec<&String> =
                image.macho.rpaths.iter().filter(|entry| !seen.insert(*entry)).collect();
            let commands =
                repeats.iter().filter_map(|entry| command("install_name_tool -delete_rpath", &[entry]));
            let summary =
                format!("remove the repeats of the run path {}", listing(&repeats).unwrap_or_default());
            let cure = "pass each `-Wl,-rpath` to the link only once".into();
            without(
                "remove-repeated-run-paths",
                summary,
                Some(commands.collect::<Vec<_>>().join(" && ")),
                cure,
            )
        }
        Edit::DropSlice(arch) => {
            let command = command(&format!("lipo {file} -remove"), &[arch, "-output"]);
            without(
                "drop-slice",
                format!("drop the empty {arch} slice"),
                command,
                format!("link it without `-arch {arch}`"),
            )
        }
        Edit::RebuildTrie => {
            let summary = "rebuild the export trie from the symbol table".into();
            without("rebuild-trie", summary, None, "link it with the linker of Xcode 14.3 or later".into())
        }
        Edit::Sign(_) => with(
            "sign",
            "sign it ad hoc".into(),
            command("codesign --force --sign -", &[]),
            "-Wl,-adhoc_codesign".into(),
        ),
    }
}

fn run_path_change(image: &Image, new: &str, is_inherited: bool) -> String {
    let old = image.elf.runpath.as_deref().or(image.elf.rpath.as_deref()).unwrap_or_default();
    let only_in = |one: &str, other: &str| {
        listing(
            one.split(':').filter(|entry| !entry.is_empty() && !other.split(':').any(|own| own == *entry)),
        )
    };
    let is_led = !old.is_empty() && !new.starts_with(old);
    let becomes_inherited = is_inherited && (image.elf.rpath.is_none() || image.elf.runpath.is_some());
    let parts = [
        only_in(new, old).map(|added| {
            format!("add {added} to {} run path", if is_led { "the front of the" } else { "the" })
        }),
        only_in(old, new).map(|dropped| format!("drop {dropped}, for which musl ignores the whole run path")),
        becomes_inherited.then(|| {
            "make the run path an RPATH, which its libraries inherit and which outranks `LD_LIBRARY_PATH`"
                .into()
        }),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if parts.is_empty() { format!("reorder the run path to `{new}`") } else { parts.join(", and ") }
}

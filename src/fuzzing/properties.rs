//! Property tests with a fixed seed. A sound file gives back what was written into it, and a mangled
//! one keeps to what its fuzz target asserts. `PROPTEST_CASES` runs more of each.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::editors;
use super::samples::{self, Library, gzip, tar, zip};
use super::targets::{self, explain, saved};
use crate::binary::{Lookup, describe};
use crate::input::archive;
use crate::loader;
use crate::report;
use crate::toolchain::shell::Handover;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The repository's own short files of one kind.
fn fixtures(folder: &str, extension: &str) -> Vec<String> {
    let entries =
        walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.filter_map(|path| std::fs::read_to_string(path).ok()).filter(|text| text.len() < 12_000).collect()
}

static LOGS: LazyLock<Vec<String>> = LazyLock::new(|| fixtures("tests/cases", "log"));
static RULE_FILES: LazyLock<Vec<String>> = LazyLock::new(|| fixtures("rules", "toml"));

/// Runs of lines from several real logs, one after another.
fn log() -> impl Strategy<Value = String> {
    let run = (select(&LOGS[..]), any::<Index>(), 1..40_usize).prop_map(|(log, start, length)| {
        let lines: Vec<&str> = log.split(['\r', '\n']).collect();
        lines[start.index(lines.len())..]
            .iter()
            .take(length)
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    });
    vec(run, 1..4).prop_map(|runs| format!("make all\n{}", runs.concat()))
}

/// One rule of ours, as a user's file.
fn rule_file() -> impl Strategy<Value = Vec<u8>> {
    (select(&RULE_FILES[..]), any::<Index>()).prop_map(|(file, index)| {
        let rules: Vec<&str> = file.split("[[rule]]").skip(1).collect();
        format!("format = 1\n[[rule]]{}", index.get(&rules)).into()
    })
}

fn library() -> impl Strategy<Value = Library> {
    (btree_set("lib[a-z]{1,8}\\.so", 0..5), btree_set("_[a-zA-Z$]{0,12}[0-9]", 1..20)).prop_map(
        |(needs, exports)| Library { needs: Vec::from_iter(needs), exports: Vec::from_iter(exports) },
    )
}

/// A wrapper, and the program that it runs.
fn wrapper() -> impl Strategy<Value = (String, String)> {
    let forms = [
        r#"exec "DIR/NAME" "$@""#,
        "top='DIR'\nexec \"${top}/NAME\" -v \"$@\"",
        r#"real="DIR/NAME"; : ${REAL:=$real}; "$REAL" "$@"; exit $?"#,
        "case $1 in\n  -v) echo 1; exit ;;\n  *) exec 'DIR'/NAME \"$@\" ;;\nesac",
        "run() { exec \"DIR/NAME\" \"$@\"; }\nif [ -n \"$UNSET\" ]; then exit 1; fi\nrun \"$@\"",
        r#"exec "$(dirname "DIR/x")/NAME" "$@""#,
    ];
    (select(forms.to_vec()), "(/[a-z #;]{1,8}){1,3}", "x[a-z]{1,8}").prop_map(|(form, folder, name)| {
        (
            format!("#!/bin/sh\n{}\n", form.replace("DIR", &folder).replace("NAME", &name)),
            format!("{folder}/{name}"),
        )
    })
}

fn members() -> impl Strategy<Value = Vec<(String, Vec<u8>)>> {
    let content =
        prop_oneof!["( [a-z]{1,9}\n){0,200}".prop_map(Vec::from), library().prop_map(|own| own.elf())];
    btree_map("([a-z]{1,60}/){0,3}[a-z]{1,8}\\.so", content, 1..6).prop_map(Vec::from_iter)
}

fn packed(members: &[(String, Vec<u8>)], form: usize) -> Vec<u8> {
    [tar(members), gzip(&tar(members)), zip(members)][form].clone()
}

/// With a few bytes or whole numbers overwritten, and sometimes cut short.
fn mangled(sound: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let extreme =
        (select(&[0_u8, 0x7f, 0x80, 0xff][..]), 1..9_usize).prop_map(|(byte, width)| vec![byte; width]);
    let change = (any::<Index>(), prop_oneof![vec(any::<u8>(), 1), extreme]);
    (sound, vec(change, 0..5), prop::option::weighted(0.1, any::<Index>())).prop_map(
        |(mut file, changes, cut)| {
            // Padding is most of some formats, and changing it shows nothing.
            let in_use: Vec<usize> = (4..file.len()).filter(|at| file[at - 4..=*at] != [0; 5]).collect();
            for (place, bytes) in changes {
                file[*place.get(&in_use)..].iter_mut().zip(bytes).for_each(|(old, new)| *old = new);
            }
            file.truncate(cut.map_or(file.len(), |cut| cut.index(file.len())));
            file
        },
    )
}

/// Gives at most so many bytes at a time, as a pipe may.
struct Dribble<'a>(&'a [u8], usize);

impl Read for Dribble<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(buffer)
    }
}

fn answer(source: impl Read) -> String {
    report::json(&explain(source).unwrap())
}

/// The files that could be read whole, and whether that was all.
fn unpacked(data: &[u8]) -> (Vec<(String, Vec<u8>)>, bool) {
    let (_folder, path) = saved("archive", data);
    let Some(container) = archive::recognise(&path).unwrap() else { return (Vec::new(), false) };
    let (files, outcome) = archive::files(&path, container, |name, file| {
        let mut content = Vec::new();
        file.and_then(|file| file.read_to_end(&mut content)).ok().map(|_| (name.to_owned(), content))
    });
    let is_whole = outcome.is_ok() && files.iter().all(Option::is_some);
    (files.into_iter().flatten().collect(), is_whole)
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn a_log_has_one_answer_however_it_arrives(log in log(), step in 1..700_usize) {
        let plain = answer(log.as_bytes());
        let utf16: Vec<u8> = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        prop_assert_eq!(&answer(Dribble(log.as_bytes(), step)), &plain);
        prop_assert_eq!(&answer(Dribble(&gzip(&utf16), step)), &plain);
        prop_assert_eq!(&answer(log.replace('\n', "\r\n").as_bytes()), &plain);
    }

    #[test]
    fn a_mangled_log_is_reported_within_its_lines(log in mangled(log().prop_map(Vec::from))) {
        targets::named("log")(&log);
    }

    #[test]
    fn a_mangled_rule_file_is_refused_by_name_or_can_be_used(file in mangled(rule_file())) {
        targets::named("rules")(&file);
    }

    #[test]
    fn an_archive_inside_another_gives_back_its_files(
        members in members(),
        inner in 0..3_usize,
        outer in 0..3_usize,
    ) {
        let nest = packed(&[("inner".into(), packed(&members, inner))], outer);
        let expected = members.into_iter().map(|(name, content)| (format!("inner/{name}"), content)).collect();
        prop_assert_eq!(unpacked(&nest), (expected, true));
    }

    #[test]
    fn an_archive_cut_within_a_member_is_never_taken_for_whole(
        members in members(),
        form in 0..3_usize,
        cut: Index,
    ) {
        let whole = packed(&members, form);
        // A plain tarball that ends between two members is a sound one.
        let length = cut.index(whole.len() - [1024, 40, 1][form]) | 1;
        prop_assert!(!unpacked(&whole[..length]).1);
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn every_format_gives_back_its_needs_and_exports(library in library()) {
        for file in [library.elf(), library.macho(), library.pe(), library.tbd()] {
            let image = &describe(&file).unwrap()[0];
            prop_assert_eq!(&Vec::from_iter(image.needs.iter().map(|need| need.name.clone())), &library.needs);
            prop_assert_eq!(&Vec::from_iter(image.exported_names()), &library.exports);
            for name in &library.exports {
                prop_assert_eq!(image.lookup(name), Lookup::Defined);
                prop_assert_eq!(image.lookup(&format!("{name}_")), Lookup::Absent);
            }
        }
    }

    #[test]
    fn a_binary_that_is_cut_anywhere_has_a_defect(library in library(), cut: Index) {
        for file in [library.elf(), library.macho(), library.pe()] {
            prop_assert!(describe(&file[..cut.index(file.len())]).is_err());
        }
    }

    #[test]
    fn a_mangled_binary_is_described_or_has_a_defect(
        elf in mangled(library().prop_map(|own| own.elf())),
        macho in mangled(library().prop_map(|own| own.macho())),
        pe in mangled(library().prop_map(|own| own.pe())),
        tbd in mangled(library().prop_map(|own| own.tbd())),
        ar in mangled(library().prop_map(|own| own.ar())),
    ) {
        for (target, file) in [("elf", elf), ("macho", macho), ("pe", pe), ("tbd", tbd), ("ar", ar)] {
            targets::named(target)(&file);
        }
    }

    #[test]
    fn an_edit_is_made_and_nothing_else_changes(library in library(), choice: u8) {
        for file in [library.elf(), library.macho()] {
            prop_assert_eq!(editors::edit(&file, choice.into()), Some(()));
        }
    }

    #[test]
    fn a_mangled_binary_is_edited_or_refused(
        elf in mangled(library().prop_map(|own| own.elf())),
        macho in mangled(library().prop_map(|own| own.macho())),
    ) {
        targets::named("edit_elf")(&elf);
        targets::named("edit_macho")(&macho);
    }

    #[test]
    fn fat_binaries_name_each_gpu_once(
        gpus in vec(50..130_usize, 1..9),
        file in mangled(Just(samples::fatbin(&[80, 90]))),
    ) {
        let expected: Vec<_> = BTreeSet::from_iter(&gpus).iter().map(|gpu| format!("sm_{gpu}")).collect();
        prop_assert_eq!(&describe(&samples::fatbin(&gpus)).unwrap()[0].gpus, &expected);
        targets::named("fatbin")(&file);
    }

    #[test]
    fn the_loaders_cache_gives_back_its_paths(
        library in library(),
        file in mangled(library().prop_map(|own| samples::cache(&own.exports))),
    ) {
        let cache = loader::read_cache(&samples::cache(&library.needs)).unwrap();
        prop_assert_eq!(cache.len(), library.needs.len());
        for name in &library.needs {
            prop_assert_eq!(&cache[name], &[format!("/lib/{name}")]);
        }
        targets::named("cache")(&file);
    }

    #[test]
    fn a_wrapper_leads_to_its_program(
        (script, program) in wrapper(),
        file in mangled(wrapper().prop_map(|(script, _)| script.into())),
    ) {
        let Handover::To { call, .. } = targets::script(&script) else { panic!("{script}") };
        let (call, wanted) = (format!("{call:?}"), format!("program: {program:?}"));
        prop_assert!(call.contains(&wanted), "{}", call);
        targets::named("script")(&file);
    }

    #[test]
    fn a_mangled_package_is_checked_and_nothing_written(
        file in mangled((members(), 0..3_usize).prop_map(|(members, form)| packed(&members, form))),
    ) {
        targets::named("package")(&file);
    }
}

#[test]
fn what_once_failed_a_fuzz_target_passes_it() {
    let crashes = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/crashes");
    for entry in walkdir::WalkDir::new(crashes).min_depth(2) {
        let path = entry.unwrap().into_path();
        let target = path.parent().and_then(Path::file_name).unwrap().to_string_lossy();
        targets::named(&target)(&std::fs::read(&path).unwrap());
    }
}

//! An undefined symbol: which file has it, and why the linker did not take it from there.

use super::case::Case;
use super::definitions::{flags_for, hides, image_of, inputs, is_linkable, namesake, outside_libraries};
use super::invocation::{Input, Invocation};
use super::retry::{Flags, Retry};
use super::{library, toolbox};
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::symbols;
use crate::loader::advice::Name;
use crate::machine::path;
use crate::text::{base_name, library_name, shell_word};

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let text = &case.finding.location.text;
    let said = pattern!(
        r#"reference to (?:symbol )?[`'](.+?)'|undefined (?:hidden )?symbol: (.+)|^"(.+)", referenced"#
    )
    .extract(text);
    let is_apple = text.contains("referenced from");
    let symbol = said.or(case.subject())?.split('@').next()?;
    let wanted = Name::from_message(symbol.strip_prefix('_').filter(|_| is_apple).unwrap_or(symbol));
    if wanted.path == "main" {
        return None;
    }
    let command = case.invocation(true);
    let arch = toolbox::target_arch(site, command.as_ref());
    let inputs = command.as_ref().map(|command| inputs(site, command)).unwrap_or_default();
    let own: Vec<String> = site
        .project()
        .files()
        .filter(|file| is_linkable(file) && !file.contains("/CMakeFiles/3."))
        .cloned()
        .collect();
    let define = |file: &String| Some((file.clone(), namesake(&*image_of(site, file, &arch)?, &wanted)?));
    let linked: Vec<(usize, (String, Name))> =
        inputs.iter().filter_map(|(at, file)| Some((*at, define(file)?))).collect();

    if let Some((command, (at, (file, _)))) =
        command.as_ref().zip(linked.iter().find(|(_, (_, name))| name.is_same(&wanted)))
    {
        return Some(out_of_order(case, command, *at, file, &wanted));
    }
    if let Some(finding) = linked.iter().find_map(|(_, (file, name))| near_miss(case, file, name, &wanted)) {
        return Some(finding);
    }
    if let Some((_, file)) = inputs.iter().find(|(_, file)| hides(site, file, &wanted) == Some(true)) {
        return Some(hidden(case, file, &wanted));
    }

    let in_project: Vec<(String, Name)> =
        own.iter().take_while(|_| site.has_time()).filter_map(define).collect();
    let exact = in_project
        .iter()
        .filter(|(_, name)| name.is_same(&wanted))
        .min_by_key(|(file, _)| file.ends_with(".o"));
    if let Some((file, name)) = exact {
        return Some(not_linked(case, command.as_ref(), &inputs, file, name));
    }
    if let Some(finding) = in_project.iter().find_map(|(file, name)| near_miss(case, file, name, &wanted)) {
        return Some(finding);
    }
    if let Some(file) = own
        .iter()
        .take_while(|_| site.has_time())
        .find(|file| !file.ends_with(".o") && hides(site, file, &wanted) == Some(true))
    {
        return Some(hidden(case, file, &wanted));
    }
    let passage = case.passage(0, 2);
    let told = pattern!(r"/lib([\w+-]+)\.so[.\d]*: error adding symbols").extract(&passage);
    let outside = outside_libraries(site, command.as_ref(), &wanted, told);
    let (file, name) = outside
        .iter()
        .take_while(|_| site.has_time())
        .filter_map(define)
        .find(|(_, name)| name.is_same(&wanted))?;
    (library_name(&file) != "c").then(|| not_linked(case, command.as_ref(), &inputs, &file, &name))
}

fn out_of_order(case: &Case, command: &Invocation, at: usize, file: &str, wanted: &Name) -> Finding {
    let (site, word) = (case.site, &command.words[at]);
    if site.is_newer_than_log(file) {
        return case
            .withdrawn(format!("`{}` defines it, and has changed since the build", site.show(file)), true);
    }
    let is_user = |(place, input): &(usize, Input)| {
        *place > at && (matches!(input, Input::File(_)) || file.ends_with(".a"))
    };
    let Some((user, _)) = command.inputs().filter(is_user).last().filter(|_| !file.ends_with(".o")) else {
        return case.open(format!("`{}` defines it, and is on the link line", site.show(file)));
    };
    let symbol = site
        .describe(file)
        .ok()
        .and_then(|images| namesake(&images[0], wanted))
        .map_or(wanted.symbol.clone(), |name| name.symbol);
    // Every library before the last user has the same fault.
    let early = inputs(site, command)
        .into_iter()
        .filter(|(place, own)| *place < user && !own.ends_with(".o") && is_linkable(own));
    let early: Vec<(usize, String)> = early
        .filter(|(place, _)| {
            *place == at
                || command.inputs().any(|(later, input)| later > *place && matches!(input, Input::File(_)))
        })
        .collect();
    let flags = early.iter().map(|(_, own)| flags_for(site, Some(command), own, &symbol));
    let (last, anywhere): (Vec<_>, Vec<_>) = flags.unzip();
    let (last, anywhere) = (last.concat(), anywhere.concat());
    let words: Vec<String> = early.iter().map(|(place, _)| command.words[*place].clone()).collect();
    let retry = Retry::new(site);
    let without = words.iter().try_fold(retry.clone(), |retry, word| retry.replace(word, ""));
    let moved = without
        .filter(|_| !site.typed.is_empty())
        .and_then(|retry| retry.arguments(super::is_compiler, &words));
    let mention = site.project().mention(site, |line| line.contains(word.as_str()));
    case.proved(
        Cause::UndefinedSymbol,
        format!("`{word}` defines `{}`, but stands too early on the link line", wanted.shown),
    )
    .because("The linker takes from a library only what the files before it need.")
    .notes([format!("`{}` has the symbol, and comes before `{}`", site.show(file), command.words[user])])
    .notes(mention.map(|line| line.note(site)))
    .fix(
        FixKind::Flag,
        format!(
            "put `{}` after `{}`; in a makefile, libraries belong in `LDLIBS`, not `LDFLAGS`",
            words.join(" "),
            command.words[user]
        ),
        moved.unwrap_or_else(|| retry.flags(Flags::Libraries { last: &last, anywhere: &anywhere })).text(),
    )
}

fn not_linked(
    case: &Case,
    command: Option<&Invocation>,
    inputs: &[(usize, String)],
    file: &str,
    name: &Name,
) -> Finding {
    let (site, shown) = (case.site, case.site.show(file));
    let stem = library_name(file);
    if let Some((_, other)) =
        inputs.iter().find(|(_, other)| library_name(other) == stem && !other.ends_with(".o"))
    {
        let (other, spelt) = (site.show(other), [site.spell(file)]);
        return case
            .proved(
                Cause::DependencyVersion,
                format!(
                    "the link takes `{other}`, which lacks `{}`, and not `{shown}`, which has it",
                    name.shown
                ),
            )
            .because(
                "Of two copies of a library, the linker takes the one in the first folder that it searches.",
            )
            .fix(
                FixKind::Flag,
                format!("link against `{shown}`, or remove the other copy"),
                Retry::new(site)
                    .flags(Flags::Libraries {
                        last: &spelt,
                        anywhere: &flags_for(site, command, file, &name.symbol)
                            .1
                            .into_iter()
                            .take(1)
                            .chain(spelt.clone())
                            .collect::<Vec<_>>(),
                    })
                    .text(),
            );
    }
    let (mut last, mut anywhere) = flags_for(site, command, file, &name.symbol);
    // The same link may lack other well-known libraries too.
    let passage = case.passage(0, 40);
    let origins = pattern!(r"reference to [`'](\w+)'").extract_all(&passage).filter_map(symbols::origin);
    let searched = library::searched(site, command);
    for other in origins.map(|origin| origin.library).filter(|other| *other != "c") {
        let flag = format!("-l{other}");
        if !last.contains(&flag)
            && searched.iter().any(|folder| site.is_file(&path::join(folder, &format!("lib{other}.so"))))
        {
            anywhere.push(flag.clone());
            last.push(flag);
        }
    }
    let flags = last.iter().map(|flag| shell_word(flag)).collect::<Vec<_>>().join(" ");
    let state = if command.is_some() {
        "which is not on the link line"
    } else {
        "which the link leaves out or names too early"
    };
    let driver = if stem.ends_with("c++") { ", or link with the C++ compiler" } else { "" };
    case.proved(
        Cause::UndefinedSymbol,
        format!("`{}` is defined in `{}`, {state}", name.shown, base_name(file)),
    )
    .notes([format!("`{shown}` exports it")])
    .fix(
        FixKind::Flag,
        format!("add `{flags}` after the objects{driver}"),
        Retry::new(site).flags(Flags::Libraries { last: &last, anywhere: &anywhere }).text(),
    )
}

fn near_miss(case: &Case, file: &str, found: &Name, wanted: &Name) -> Option<Finding> {
    let (site, owner) = (case.site, case.site.show(file));
    let user = case.source().or(case.finding.leads.user.as_deref()).map_or("the caller", base_name);
    let (difference, remedy) = wanted.difference(found, user, &owner)?;
    let flag = pattern!(r"`(-D_GLIBCXX\S+)`").extract(&remedy).map(str::to_owned);
    let is_abi = flag.is_some() || difference.contains("C++ library");
    let cause = if is_abi {
        Cause::AbiMismatch
    } else if case.finding.cause == Cause::AbiMismatch {
        Cause::UndefinedSymbol
    } else {
        case.finding.cause
    };
    let finding = case
        .proved(cause, format!("`{owner}` defines `{}` {difference}", wanted.path))
        .notes([format!("it has `{}`", found.shown), format!("the link wants `{}`", wanted.shown)]);
    let Some(flag) = flag else { return Some(finding.fix(FixKind::Edit, remedy, None)) };
    let retry = Retry::new(site).cleaned().flags(Flags::Compile(&[flag]));
    Some(
        finding
            .fix(
                FixKind::Flag,
                format!("{remedy}, as every file that passes strings to that library"),
                retry.text(),
            )
            .fix(FixKind::Version, format!("or use a build of `{owner}` for the same ABI as the rest"), None),
    )
}

fn hidden(case: &Case, file: &str, wanted: &Name) -> Finding {
    let (site, owner) = (case.site, case.site.show(file));
    let finding = case.proved(
        Cause::UndefinedSymbol,
        format!("`{owner}` defines `{}`, but does not export it", wanted.shown),
    );
    let finding = finding.because("The symbol is local there: it is `static`, has hidden visibility, or is left out by a version script.");
    let flag = "-fvisibility=hidden";
    let finding = match super::flag::source(site, flag) {
        Some(source) => finding.notes([source.note(site)]).fix(
            FixKind::Flag,
            format!("build `{}` without `{flag}`", base_name(file)),
            source.replaced(Retry::new(site).cleaned(), site, flag, "").and_then(|retry| retry.text()),
        ),
        None => finding,
    };
    finding.fix(FixKind::Edit, "export it with `__attribute__((visibility(\"default\")))` and no `static`, or call the library's public interface", None)
}

//! Finds, by building again without them, the settings that a probe fails for.

use super::build::{Build, Recipe, Setting};
use crate::toolchain::Site;
use crate::toolchain::compiler::Compiler;

/// Past this many, suspects are blamed together.
const MOST_TRIALS: usize = 40;

pub(super) struct Blame {
    /// At least one.
    pub(super) guilty: Vec<Setting>,
    /// What is left, and builds.
    pub(super) cured: Recipe,
}

/// The arguments in `CC` make the compiler what it is, so they are suspect only if `in_command`.
pub(super) fn settings(site: &Site, compiler: &Compiler, failed: &Build, in_command: bool) -> Option<Blame> {
    let all = &failed.recipe.settings;
    let is_own = |setting: &Setting| setting.variable() == compiler.language.variable();
    let choose =
        |test: &dyn Fn(&Setting) -> bool| all.iter().filter(|own| test(own)).cloned().collect::<Vec<_>>();
    let is_named = |setting: &Setting| {
        let text = setting.text();
        (!is_own(setting) || in_command && text.starts_with('-') && !text.contains("target"))
            && text.split([',', '=', ' ', '\'']).any(|part| part.len() > 2 && failed.ran.text.contains(part))
    };
    let mut groups = vec![choose(&is_named)];
    for setting in all.iter().filter(|setting| !is_own(setting)) {
        groups.push(choose(&|own| own.variable() == setting.variable()));
    }
    groups.push(choose(&|own| !is_own(own)));
    groups.retain(|group| !group.is_empty());
    groups.dedup();

    let without = |removed: &[Setting]| Recipe {
        settings: choose(&|own| !removed.contains(own)),
        ..failed.recipe.clone()
    };
    let cures =
        |removed: &[Setting]| without(removed).build(site, compiler).is_some_and(|build| build.is_sound);
    let mut guilty = groups.into_iter().find(|group| cures(group))?;
    for suspect in guilty.clone().iter().take(MOST_TRIALS) {
        let others: Vec<Setting> = guilty.iter().filter(|own| *own != suspect).cloned().collect();
        if !others.is_empty() && cures(&others) {
            guilty = others;
        }
    }
    Some(Blame { cured: without(&guilty), guilty })
}

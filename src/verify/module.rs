//! A Python module that a build could not import: is it absent, or hidden by build isolation?

use super::case::Case;
use super::inquiry::Inquiry;
use super::retry::Retry;
use super::sort::Sort;
use crate::finding::{Cause, Finding, FixKind};
use crate::knowledge::fact;
use crate::machine::path;
use crate::text::{base_name, shell_word};

fn installed(site: &Inquiry, module: &str) -> Option<String> {
    let folders = site.python_folders().iter().cloned().chain(site.folders("PYTHONPATH"));
    let names = [module.to_owned(), format!("{module}.py")];
    folders
        .flat_map(|folder| names.clone().map(|name| path::join(&folder, &name)))
        .find(|file| site.machine.exists(file))
}

fn is_installer(program: &str) -> bool {
    program.starts_with("pip") || program == "uv"
}

/// The user's installer, up to and with its `install`, for the same environment.
fn installer(site: &Inquiry) -> String {
    let Some(step) = site.steps.position(is_installer).map(|at| &site.steps.0[at]) else {
        let python = site.steps.programs().find(|program| base_name(program).starts_with("python"));
        return format!("{} -m pip install", shell_word(python.unwrap_or("python3")));
    };
    let verb = step
        .iter()
        .position(|word| ["install", "wheel", "sync", "add", "build"].contains(&word.as_str()))
        .unwrap_or(step.len());
    let python =
        step.iter().skip(verb).skip_while(|word| !["--python", "-p"].contains(&word.as_str())).take(2);
    let is_bare_uv = super::steps::program(step) == "uv" && !step[..verb].iter().any(|word| word == "pip");
    let words = step[..verb]
        .iter()
        .map(String::as_str)
        .chain(is_bare_uv.then_some("pip"))
        .chain(["install"])
        .chain(python.map(String::as_str));
    words.map(shell_word).collect::<Vec<_>>().join(" ")
}

pub(super) fn check(case: &Case) -> Option<Finding> {
    let site = case.site;
    let name =
        pattern!(r"No module named '?([A-Za-z_]\w*)(?:[.'\s]|$)").extract(&case.finding.location.text)?;
    let is_whole = !case.subject()?.contains('.') || installed(site, name).is_none();

    let environment = site.python_folders().first().filter(|_| is_whole && case.is(Sort::NoModule))?;
    let distribution = fact("distribution", name).unwrap_or(name);
    let is_isolated = (case.trail.shows_isolation || case.is(Sort::NoModuleInIsolation))
        && !site.steps.mentions("--no-build-isolation")
        && site.var("PIP_NO_BUILD_ISOLATION") != Some("0");
    let found = installed(site, name);
    if !is_isolated && let Some(file) = &found {
        return Some(
            case.withdrawn(format!("`{}` is installed", site.show(file)), site.is_newer_than_log(file)),
        );
    }
    if found.is_none() && site.project().has(&[&format!("{name}.py")]) {
        return None;
    }

    // Without isolation nothing installs the backend.
    let backend = ["setuptools", "wheel"]
        .into_iter()
        .filter(|tool| is_isolated && *tool != name && installed(site, tool).is_none());
    let lacking: Vec<_> =
        found.is_none().then_some(distribution).into_iter().chain(backend).map(shell_word).collect();
    let mut retry = Retry::new(site);
    if !lacking.is_empty() {
        retry = retry.after(format!("{} {}", installer(site), lacking.join(" ")));
    }
    let without_isolation = || {
        let retry = retry.clone().arguments(is_installer, &["--no-build-isolation".into()]);
        retry
            .and_then(|retry| retry.text())
            .or_else(|| Some(format!("{} --no-build-isolation PACKAGE", installer(site))))
    };
    let declare = format!(
        "for good, the package should list `{distribution}` under `[build-system] requires` in `pyproject.toml`"
    );
    Some(match found {
        Some(file) => {
            let mut finding = case
                .proved(
                    Cause::MissingPackage,
                    format!("`{name}` is installed, but build isolation hides it from the build"),
                )
                .because("The package is built in a fresh environment that holds only what it declares.")
                .notes([format!("`{}` exists", site.show(&file))])
                .fix(FixKind::Flag, "build with `--no-build-isolation`", without_isolation())
                .fix(FixKind::Edit, declare, None);
            finding.wont_help = vec![format!("installing `{distribution}` again")];
            finding
        }
        None => {
            let finding = case
                .proved(Cause::MissingPackage, format!("the build imports `{name}`, which is not installed"))
                .notes([format!("it is not in `{}`", site.show(environment))]);
            if is_isolated {
                finding
                    .because(
                        "Installing it is not enough: an isolated build sees only what the package declares.",
                    )
                    .fix(
                        FixKind::Install,
                        "install it, and build with `--no-build-isolation`",
                        without_isolation(),
                    )
                    .fix(FixKind::Edit, declare, None)
            } else {
                finding.fix(FixKind::Install, "install it for this Python", retry.text())
            }
        }
    })
}

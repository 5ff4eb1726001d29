//! The findings that any program can give rise to, and the wording of commands in remedies.

use crate::finding::{Cause, Finding, FixKind, Location};
use crate::log::Platform;
use crate::process::Ending;
use crate::text::{base_name, shell_word, shorten};
use crate::toolchain::probe::Ran;
use crate::toolchain::version::{Banner, stem};
use crate::toolchain::which::{Chain, End};
use crate::toolchain::{Site, install};

/// A verified error, located at its subject.
pub(in crate::toolchain) fn finding(cause: Cause, rule: &str, subject: &str, summary: String) -> Finding {
    placed(Finding::verified(cause, rule, subject, summary), subject)
}

/// `place` is a file or a variable.
pub(super) fn placed(finding: Finding, place: &str) -> Finding {
    Finding {
        location: Location::of_file(place.into()),
        excerpt: Vec::new(),
        knock_on: Vec::new(),
        ..finding
    }
}

pub(super) fn error_if(is_error: bool, finding: Finding) -> Finding {
    if is_error { finding } else { finding.warning() }
}

/// The command that gives a variable a value, or unsets it for an empty one.
pub(super) fn set(site: &Site, name: &str, value: &str) -> Option<String> {
    Some(match site.platform {
        Platform::Windows => format!("set \"{name}={}\"", value.replace('"', "")),
        _ if value.is_empty() => format!("unset {name}"),
        _ => format!("export {name}={}", shell_word(value)),
    })
}

/// The command that puts `folder` first in a search path.
pub(super) fn prepend(name: &str, folder: &str) -> Option<String> {
    let rest = if name == "PATH" { ":$PATH".into() } else { format!("${{{name}:+:${name}}}") };
    export_around(name, "", folder, &rest)
}

/// The command that adds a flag to a variable.
pub(super) fn append(name: &str, flag: &str) -> Option<String> {
    export_around(name, &format!("${name} "), flag, "")
}

/// The shell expands `before` and `after`, and takes `text` as it is.
fn export_around(name: &str, before: &str, text: &str, after: &str) -> Option<String> {
    Some(match shell_word(text) {
        word if word == text => format!("export {name}=\"{before}{word}{after}\""),
        quoted => format!("export {name}=\"{before}\"{quoted}\"{after}\""),
    })
}

/// The command that takes `folder` out of a search path.
pub(super) fn remove_folder(site: &Site, name: &str, folder: &str) -> Option<String> {
    let others = site.var(name)?.split(':').filter(|own| site.real(&site.locate(own)) != site.real(folder));
    set(site, name, &others.collect::<Vec<_>>().join(":"))
}

pub(in crate::toolchain) fn not_found(site: &Site, name: &str, variable: Option<&str>) -> Finding {
    let absence = if name.contains(['/', '\\']) { "is not there" } else { "is not on `PATH`" };
    let summary = match variable {
        Some(variable) => format!("`{variable}` names `{name}`, which {absence}"),
        None => format!("`{name}` {absence}"),
    };
    let mut finding =
        placed(finding(Cause::MissingTool, "no-such-program", name, summary), variable.unwrap_or("PATH"));
    let family = pattern!(r"-\d[\d.]*$").replace_all(base_name(name), "");
    let is_kin = |own: &str| pattern!(r"-\d[\d.]*$").replace_all(own, "") == family;
    let mut kin: Vec<String> =
        site.folders("PATH").iter().flat_map(|folder| site.entries(folder, is_kin)).collect();
    kin.retain(|program| site.is_program(program));
    let names: std::collections::BTreeSet<&str> = kin.iter().map(|program| base_name(program)).collect();
    finding.evidence.extend(crate::text::listing(&names).map(|names| format!("`PATH` has {names}")));
    finding
        .fixes
        .extend(install(site, &format!("tool:{}", stem(name))).filter(|_| !names.contains(base_name(name))));
    match variable {
        Some(variable) => {
            let other = names.first().copied().unwrap_or_default();
            finding.fix(
                FixKind::Environment,
                format!("set `{variable}` to a program that exists, or unset it"),
                set(site, variable, other),
            )
        }
        None => finding.fix(FixKind::Environment, "if it is installed, add its folder to `PATH`", None),
    }
}

/// What is wrong with a program before it is given any work. An answer from it outranks its chain.
pub(in crate::toolchain) fn unusable(name: &str, chain: &Chain, version: &Banner) -> Option<Finding> {
    match &version.asked {
        Some(ran) if ran.is_success() => None,
        asked => broken(name, chain).or_else(|| misbehaviour(name, asked.as_ref()?)),
    }
}

/// A chain that ends at nothing that runs.
pub(in crate::toolchain) fn broken(name: &str, chain: &Chain) -> Option<Finding> {
    let (End::Broken(reason), Some(last)) = (&chain.end, chain.steps.last()) else { return None };
    let last = &last.path;
    let summary = format!("`{name}` cannot run: `{last}` {reason}");
    let finding = |cause| placed(finding(cause, "broken-chain", name, summary), last);
    Some(if reason.contains("permission") {
        finding(Cause::Permission).fix(
            FixKind::Other,
            "let it run",
            Some(format!("chmod +x {}", shell_word(last))),
        )
    } else if reason.contains("line ends") {
        let command = format!("perl -pi -e 's/\\r$//' {}", shell_word(last));
        finding(Cause::ScriptError).fix(FixKind::Edit, "give it Unix line ends", Some(command))
    } else if last.starts_with("/usr/bin/")
        && crate::text::contains_any(reason, &["Xcode", "Developer", "xcode-select"])
    {
        let command = Some("sudo xcode-select --reset; xcode-select --install".into());
        finding(Cause::MissingTool).fix(
            FixKind::Install,
            "select or install Apple's developer tools",
            command,
        )
    } else {
        let remedy = format!("install what `{last}` leads to, or point it at a program that exists");
        finding(Cause::MissingTool).fix(FixKind::Other, remedy, None)
    })
}

/// A tool that hung, crashed or could not be started.
pub(in crate::toolchain) fn misbehaviour(tool: &str, ran: &Ran) -> Option<Finding> {
    let again = Some(ran.command.clone()).filter(|command| !command.contains(" probe."));
    let finding = match &ran.ending {
        Ok(Ending::TimedOut) => {
            let summary = format!("`{tool}` did not finish within {}", humantime::format_duration(ran.limit));
            finding(Cause::Timeout, "tool-hangs", tool, summary)
                .because("A build would stop at it. A wrapper that calls itself, a licence or cache server that does not answer, and a stalled network folder all look like this.")
                .fix(FixKind::Other, "run it by hand, and see what it waits for", again)
                .fix(FixKind::Flag, "if this machine is merely slow, give `doctor` a longer `--timeout`", None)
        }
        // Shells report a child's signal as 128 more.
        Ok(Ending::Signalled(signal) | Ending::Exited(signal @ 132..=139)) => {
            let name = signal_hook::low_level::signal_name(signal % 128).unwrap_or("a signal");
            let cause = if name == "SIGILL" { Cause::CpuFeature } else { Cause::ToolCrash };
            finding(cause, "tool-crashes", tool, format!("`{tool}` crashes with {name}"))
                .because("It is damaged, built for another processor, or given another's libraries by `LD_LIBRARY_PATH` or `LD_PRELOAD`.")
                .fix(FixKind::Install, "install it again, or use another copy", None)
        }
        Err(error) => finding(
            Cause::LoadRefused,
            "tool-does-not-start",
            tool,
            format!("`{tool}` cannot be started: {error}"),
        )
        .fix(
            FixKind::Other,
            "see whether it is built for this system",
            Some(format!("buildwhy check {}", shell_word(tool))),
        ),
        Ok(_) => return None,
    };
    Some(finding.notes([format!("the command was `{}`", shorten(&ran.command, 300))]))
}

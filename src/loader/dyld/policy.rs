//! What macOS refuses in a sound file, which depends on the release.

use super::Process;
use crate::binary::{Format, Image, Kind, Need, Version};
use crate::finding::{Cause, Certainty, Finding, FixKind};
use crate::loader::{Flaw, Object};
use crate::text::{shell_word, starts_with_any};

impl Process<'_> {
    /// Why dyld passes over `image`, when asked for by `need`.
    pub(super) fn objection(&self, image: &Image, need: Option<&Need>) -> Option<(Cause, String)> {
        let (macho, process) = (&image.macho, &self.load.objects[0].image.macho.platforms);
        let is_catalyst = process.contains(&"Mac Catalyst");
        if let (Some(own), Some(wanted)) = (macho.platforms.first(), process.first())
            && !macho.platforms.iter().any(|own| process.contains(own) || is_catalyst && *own == "macOS")
        {
            return Some((Cause::ArchMismatch, format!("is for {own}, not {wanted}")));
        }
        if need.is_some() && image.kind != Kind::Library {
            return Some((Cause::LoadRefused, "is a bundle or a program, not a dylib".into()));
        }
        if !is_for_macos(image) {
            return None;
        }
        let macos = self.macos;
        if macho.has_chained_fixups && macos < Version(10, 15, 0) {
            return Some((
                Cause::RuntimeTooOld,
                format!("has chained fixups (load command 0x80000034), which macOS {macos} cannot read"),
            ));
        }
        if image.arch == "i386" && self.session.target.os_version >= Some(Version(10, 15, 0)) {
            return Some((Cause::ArchMismatch, "is 32-bit, which macOS has not run since 10.15".into()));
        }
        let is_compared = macos < Version(10, 14, 0)
            || macos < Version(12, 0, 0) && image.minimum_system < Some(Version(10, 14, 0));
        if let Some(need) = need.filter(|need| is_compared && macho.compatibility < need.compatibility) {
            let text = format!(
                "has compatibility version {}, and {} is needed",
                macho.compatibility, need.compatibility
            );
            return Some((Cause::RuntimeTooOld, text));
        }

        // An SDK of 0 wraps round to the far future, and so gets every strict rule.
        let is_strict = |from: Version| match macho.sdk {
            _ if macos < Version(15, 4, 0) || macos < Version(26, 0, 0) && image.kind == Kind::Program => {
                false
            }
            Some(Version(0, ..)) => true,
            sdk => sdk >= Some(if macos < Version(26, 0, 0) { from } else { Version(26, 0, 0) }),
        };
        let rpath = repeated(macho.rpaths.iter()).filter(|_| is_strict(Version(15, 4, 0)));
        let library =
            repeated(image.needs.iter().map(|need| &need.name)).filter(|_| is_strict(Version(15, 0, 0)));
        let text = rpath
            .map(|rpath| format!("has the LC_RPATH `{rpath}` twice"))
            .or(library.map(|name| format!("names `{name}` twice")))?;
        Some((Cause::LoadRefused, format!("{text}, which macOS {macos} refuses")))
    }

    /// Why `program` runs without the `DYLD_*` variables, if it does.
    pub(super) fn restriction(&self, program: &Object) -> Option<String> {
        let macho = &program.image.macho;
        let is_protected = starts_with_any(
            &program.real,
            &["/bin/", "/sbin/", "/System/", "/usr/bin/", "/usr/sbin/", "/usr/libexec/"],
        );
        let is_hardened = macho
            .signature
            .as_ref()
            .is_some_and(|own| own.is_hardened && !own.allows("allow-dyld-environment-variables"));
        let why = if is_protected && self.macos >= Version(10, 11, 0) {
            "is under System Integrity Protection"
        } else if is_hardened && self.macos >= Version(10, 14, 0) {
            "has the hardened runtime"
        } else if macho.is_restricted || self.session.machine.is_set_id(&program.real) {
            "is restricted"
        } else {
            return None;
        };
        Some(format!("`{}` {why}, so dyld deletes the `DYLD_*` variables", program.name()))
    }

    /// What goes wrong only after dyld has chosen the file.
    pub(super) fn check_policy(&mut self, index: usize) {
        let object = &self.load.objects[index];
        let (name, image) = (object.name(), &object.image);
        if image.format != Format::MachO || !is_for_macos(image) {
            return;
        }
        let signature = image.macho.signature.as_ref();
        let program = self.load.program.map(|program| &self.load.objects[program]);
        let validator = program.filter(|program| {
            let theirs = program.image.macho.signature.as_ref();
            theirs.is_some_and(|theirs| {
                theirs.is_hardened
                    && !theirs.allows("disable-library-validation")
                    && signature.is_none_or(|own| own.team != theirs.team)
            })
        });

        let finding = if image.arch.starts_with("arm64")
            && signature.is_none_or(|signature| signature.is_stale)
        {
            let problem =
                if signature.is_some() { "was changed after it was signed" } else { "has no code signature" };
            let command =
                format!("codesign --force --sign - {}", shell_word(&self.session.machine.show(&object.path)));
            let finding =
                Finding::verified(Cause::LoadRefused, "code-signature", name, format!("`{name}` {problem}"))
                    .because("On arm64 the kernel kills a process that runs code without a valid signature.")
                    .fix(
                        FixKind::Edit,
                        "sign it after the last edit; an ad hoc signature will do",
                        Some(command),
                    );
            return self.load.blame(index, finding, Some(Flaw::Signature));
        } else if let Some(program) =
            validator.filter(|_| !starts_with_any(&object.real, &["/usr/lib/", "/System/"]))
        {
            let summary = format!("`{name}` is not signed by the team that signed `{}`", program.name());
            let finding = Finding::verified(Cause::LoadRefused, "library-validation", name, summary)
                .because("A program with the hardened runtime accepts only Apple's libraries and its own team's.")
                .fix(FixKind::Edit, "sign both alike, or give the program the entitlement `com.apple.security.cs.disable-library-validation`", None);
            Finding { certainty: Certainty::Likely, ..finding.warning() }
        } else if let Some(minimum) =
            image.minimum_system.filter(|minimum| self.macos != super::NEWEST && *minimum > self.macos)
        {
            Finding::verified(
                Cause::RuntimeTooOld,
                "minimum-macos",
                name,
                format!("`{name}` is built for macOS {minimum}, and the target is {}", self.macos),
            )
            .because(
                "dyld does not compare the two, but the file may use symbols that the older system lacks.",
            )
            .fix(
                FixKind::Environment,
                "build it for the older system",
                Some(format!("export MACOSX_DEPLOYMENT_TARGET={}", self.macos)),
            )
            .warning()
        } else {
            return;
        };
        self.load.settle(index, finding);
    }
}

/// What an edit could do about an objection to `image`.
pub(crate) fn flaw_behind(cause: Cause, image: &Image) -> Option<Flaw> {
    (cause == Cause::LoadRefused && repeated(image.macho.rpaths.iter()).is_some())
        .then_some(Flaw::RepeatedRunPath)
}

fn is_for_macos(image: &Image) -> bool {
    image.macho.platforms.first().is_none_or(|platform| *platform == "macOS")
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = std::collections::HashSet::new();
    names.find(|name| !seen.insert(*name))
}

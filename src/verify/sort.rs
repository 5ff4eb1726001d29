//! The rules that checks treat apart from others of the same cause.
//!
//! They are named here and nowhere else, so that renaming one fails a test instead of switching a check off.

use crate::finding::Finding;

#[derive(Clone, Copy, strum::VariantArray)]
pub(super) enum Sort {
    /// The API tables know the name, which is the finding's detail.
    ApiChange,
    ArchiveWithoutIndex,
    AutomakeRerun,
    /// It says no more than that a configure step failed.
    ConfigureFailed,
    DriverInsufficient,
    FileSizeLimit,
    /// Of the machine's memory, not a GPU's or a limit on processes.
    MemoryRanOut,
    /// The tool wants a `.pc` file.
    NoPcFile,
    NoCmakeConfigFile,
    NoDevice,
    /// A module that `pip install` can supply.
    NoModule,
    NoModuleInIsolation,
    /// No refinement has more to say than that it is not found.
    PlainAbsence,
    StaticLink,
    StubDriver,
}

impl Sort {
    fn rules(self) -> &'static [&'static str] {
        match self {
            Self::ApiChange => &["api-added", "api-changed", "api-removed"],
            Self::ArchiveWithoutIndex => &["elf-archive-without-index", "ld64-archive-index"],
            Self::AutomakeRerun => &["automake-rerun"],
            Self::ConfigureFailed => &[
                "cmake-broken-compiler",
                "configure-broken-compiler",
                "configure-cannot-run",
                "meson-broken-compiler",
                "mkmf-no-compiler",
                "vcpkg-no-compiler",
                "vcpkg-system-package",
            ],
            Self::DriverInsufficient => &["cuda-driver-insufficient"],
            Self::FileSizeLimit => &["disk-file-size-limit"],
            Self::MemoryRanOut => &[
                "memory-assembly-cut-off",
                "memory-daemon-vanished",
                "memory-exhausted",
                "memory-exit-137",
                "memory-java-heap",
                "memory-node-heap",
                "memory-process-killed",
            ],
            Self::NoPcFile => {
                &["pkg-config-cmake-probe", "pkg-config-crate", "pkg-config-failed", "pkg-config-no-package"]
            }
            Self::NoCmakeConfigFile => &["cmake-no-config-file"],
            Self::NoDevice => &["cuda-no-device"],
            Self::NoModule => {
                &["python-no-module", "python-no-module-in-isolation", "python-no-pkg-resources"]
            }
            Self::NoModuleInIsolation => &["python-no-module-in-isolation"],
            Self::PlainAbsence => &["missing-header", "missing-library"],
            Self::StaticLink => {
                &["elf-static-libc-missing", "elf-static-library-missing", "elf-static-link-of-shared"]
            }
            Self::StubDriver => &["cuda-stub-driver"],
        }
    }

    pub(super) fn covers(self, finding: &Finding) -> bool {
        self.rules().contains(&finding.rule.as_str())
    }
}

/// The tool or system that a finding's rule is about, with which the ids of its rules start.
pub(super) fn family(finding: &Finding) -> &str {
    finding.rule.split('-').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    #[test]
    fn every_rule_that_is_named_exists() {
        let rules = crate::rules::RuleSet::load(&[]).unwrap();
        for id in super::Sort::VARIANTS.iter().flat_map(|sort| sort.rules()) {
            assert!(rules.get(id).is_some(), "{id}");
        }
    }
}

//! The kinds of failure. Their names are public interface: add to them, never rename.

use serde::{Deserialize, Serialize};

/// What kind of remedy a failure needs. `docs/causes.md` defines each.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Deserialize,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Cause {
    MissingTool,
    MissingHeader,
    MissingLibrary,
    MissingPackage,
    WrongPath,
    ToolVersion,
    DependencyVersion,
    SdkMismatch,
    UnsupportedFlag,
    LanguageStandard,
    ArchMismatch,
    AbiMismatch,
    CpuFeature,
    WarningAsError,
    SourceError,
    ToolCrash,
    UndefinedSymbol,
    DuplicateSymbol,
    Relocation,
    CorruptBinary,
    LibraryNotLoaded,
    SymbolNotFound,
    RuntimeTooOld,
    LoadRefused,
    GpuDriver,
    GpuArch,
    CudaHostCompiler,
    CudaVersion,
    OutOfMemory,
    DiskFull,
    Network,
    Permission,
    Timeout,
    DependencyResolution,
    ChecksumMismatch,
    PatchFailed,
    ScriptError,
    Packaging,
    TestFailure,
    Unknown,
}

impl Cause {
    /// The failure shows when a finished binary is loaded or used.
    pub(crate) fn is_at_run_time(self) -> bool {
        use Cause::*;
        matches!(
            self,
            LibraryNotLoaded
                | SymbolNotFound
                | RuntimeTooOld
                | LoadRefused
                | GpuDriver
                | GpuArch
                | CudaVersion
        )
    }
}

//! The kinds of failure. Their names are public interface: add to them, never rename.

use serde::{Deserialize, Serialize};

/// What kind of remedy a failure needs. `docs/causes.md` is made from these comments.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Deserialize,
    Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Cause {
    /// The build runs a program that is not installed or not on `PATH`.
    MissingTool,
    /// The compiler cannot find a header or Fortran module.
    MissingHeader,
    /// The linker cannot find a library or framework.
    MissingLibrary,
    /// pkg-config, CMake, Meson, `configure` or a build script's import finds no such dependency.
    MissingPackage,
    /// A folder or file is not where the build assumes it to be.
    WrongPath,
    /// A compiler, interpreter or build tool is too old or too new.
    ToolVersion,
    /// A dependency is there, in a version that the project does not fit.
    DependencyVersion,
    /// The SDK or the system's files are in a form that this linker or compiler cannot read.
    SdkMismatch,
    /// A tool was given an option that it does not have.
    UnsupportedFlag,
    /// The source needs another `-std=`, or laxer defaults than this compiler's.
    LanguageStandard,
    /// Files made for different processors or platforms were combined.
    ArchMismatch,
    /// Files for one processor disagree on a binary interface, such as the C++ runtime's, NumPy's or Node's.
    AbiMismatch,
    /// The code uses instructions that the target, the assembler or the processor lacks.
    CpuFeature,
    /// A flag such as `-Werror` turned a warning into an error.
    WarningAsError,
    /// The project's own source is wrong, with no sign of an outside cause.
    SourceError,
    /// A compiler, assembler or linker crashed.
    ToolCrash,
    /// A link finds no definition of a symbol.
    UndefinedSymbol,
    /// A link finds two.
    DuplicateSymbol,
    /// Code is not position independent, or an address does not fit its field.
    Relocation,
    /// A file is damaged, cut short, or something else under a binary's name.
    CorruptBinary,
    /// At run time, a library is not found.
    LibraryNotLoaded,
    /// At run time, the libraries are found and a symbol is not.
    SymbolNotFound,
    /// A binary needs a newer system, C library or C++ library.
    RuntimeTooOld,
    /// The system will not load a sound file, for its signature, its stack or its mount.
    LoadRefused,
    /// The GPU's driver is missing, too old, or out of step with its kernel module.
    GpuDriver,
    /// The toolkit cannot compile for this GPU, or the binary has no code for it.
    GpuArch,
    /// nvcc does not work with this host compiler or C library.
    CudaHostCompiler,
    /// Two parts of CUDA, or CUDA and a framework, are of different versions.
    CudaVersion,
    /// A step failed or was killed for lack of memory.
    OutOfMemory,
    /// Space, inodes or a quota ran out.
    DiskFull,
    /// Something could not be downloaded.
    Network,
    /// Access to a file, folder or service was denied.
    Permission,
    /// A time limit or a cancellation ended the job.
    Timeout,
    /// A package manager finds no set of packages that meets the request.
    DependencyResolution,
    /// A download has another hash or signature than expected.
    ChecksumMismatch,
    /// A patch does not fit the source.
    PatchFailed,
    /// The build's own script or makefile is faulty.
    ScriptError,
    /// The build worked, and making the package from it did not.
    Packaging,
    /// The build worked, and a test failed.
    TestFailure,
    /// The failing line is known, and its reason is not.
    Unknown,
}

impl Cause {
    pub(crate) fn meaning(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).unwrap_or_default()
    }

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

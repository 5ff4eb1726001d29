//! What `check` produces: a verdict on each file, beside its findings.

/// One image of a binary. A fat file has one for each architecture that was judged.
#[derive(Debug, Default)]
pub(crate) struct CheckedFile {
    pub(crate) path: String,
    /// `None` for a file too damaged to tell.
    pub(crate) format: Option<&'static str>,
    pub(crate) kind: Option<&'static str>,
    pub(crate) arch: Option<String>,
    /// `None` where that cannot be told, or where the file is not meant to be loaded.
    pub(crate) loads: Option<bool>,
    /// The entry point of its package through which it was judged.
    pub(crate) loaded_by: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) minimum_system: Option<String>,
    pub(crate) made_by: Option<String>,
    pub(crate) gpus: Vec<String>,
    pub(crate) imports: usize,
    pub(crate) exports: usize,
    /// The whole closure, each library once, level by level.
    pub(crate) libraries: Vec<Library>,
}

#[derive(Debug)]
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) path: Option<String>,
    /// How it was found, or `assumed`, `absent` or `missing`.
    pub(crate) found: &'static str,
    /// The entry that first asks for it; `None` for the file itself.
    pub(crate) asker: Option<usize>,
}

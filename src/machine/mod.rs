//! The only door to the examined system's files: this host, a root folder, or a package laid over
//! either.
//!
//! Symbolic links are followed here and never by the host's kernel, so an absolute link inside a
//! root stays inside it. Only plain files are opened: a pipe or a device would block.

mod memo;
mod overlay;
pub(crate) mod path;
mod processor;
pub(crate) mod resources;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;

pub(crate) use memo::Memo;
pub(crate) use processor::Processor;

use overlay::Overlay;

/// Where the host's own files appear when a root is examined, for the files named on the command line.
const HOST: &str = "/<host>";
/// Where a package appears that has no fixed place.
pub(crate) const PACKAGE: &str = "/<package>";
/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;
/// Text that is read whole, such as a loader's configuration, is no longer than this.
pub(crate) const LONGEST_TEXT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    File,
    Folder,
    Link(String),
    /// A pipe, a socket or a device.
    Special,
}

/// Why a path leads nowhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Miss {
    Absent,
    Dangling,
    Loop,
    Denied,
}

type Listing = Arc<BTreeMap<String, Node>>;

#[derive(Default)]
pub(crate) struct Machine {
    /// Resolved, in the form of [`path`].
    root: Option<String>,
    /// The host's working folder, in that form too.
    here: String,
    overlay: Overlay,
    nodes: Memo<String, Result<Node, Miss>>,
    listings: Memo<String, Listing>,
}

impl Machine {
    pub(crate) fn new(root: Option<&Path>) -> io::Result<Self> {
        let root = root
            .map(|root| fs::read_dir(root).and_then(|_| portable(&fs::canonicalize(root)?)))
            .transpose()?;
        let here = portable(&fs::canonicalize(".")?)?;
        Ok(Self { root: root.filter(|root| root != "/"), here, ..Self::default() })
    }

    pub(crate) fn is_host(&self) -> bool {
        self.root.is_none()
    }

    pub(crate) fn working_folder(&self) -> String {
        self.inside(&self.here)
    }

    /// Where a path of the host appears. Its last part is kept as it is, link or not.
    pub(crate) fn enter(&self, host: &Path) -> io::Result<String> {
        let whole = std::path::absolute(host)?;
        let resolved = match (whole.parent(), whole.file_name()) {
            (Some(folder), Some(name)) if !whole.is_dir() => fs::canonicalize(folder)?.join(name),
            _ => fs::canonicalize(whole)?,
        };
        Ok(self.inside(&portable(&resolved)?))
    }

    fn inside(&self, host: &str) -> String {
        match &self.root {
            Some(root) => {
                path::within(host, root).map_or_else(|| format!("{HOST}{host}"), |rest| format!("/{rest}"))
            }
            None => host.to_owned(),
        }
    }

    fn outside(&self, inner: &str) -> String {
        match (&self.root, path::within(inner, HOST)) {
            (Some(_), Some(rest)) => format!("/{rest}"),
            (Some(root), None) => format!("{root}{inner}"),
            (None, _) => inner.to_owned(),
        }
    }

    /// The file of the host behind a resolved path.
    pub(crate) fn host_path(&self, real: &str) -> PathBuf {
        native(&self.outside(real)).into()
    }

    /// A path as its user can find it: on the host, short if it lies in the working folder, or
    /// after the name of its package.
    pub(crate) fn show(&self, inner: &str) -> String {
        if let Some(rest) = path::within(inner, PACKAGE)
            .or_else(|| self.is_packaged(inner).then(|| inner.trim_start_matches('/')))
        {
            return path::join(&self.overlay.label, rest.trim_start_matches('/'));
        }
        let host = self.outside(inner);
        match path::within(&host, &self.here).filter(|_| self.here != "/") {
            Some("") => ".".into(),
            Some(rest) => rest.trim_start_matches('/').into(),
            None => native(&host),
        }
    }

    /// Like [`Self::show`], without `.` and `..` as far as the folders exist to say what those mean.
    pub(crate) fn show_tidy(&self, inner: &str) -> String {
        let last_step = ["/../", "/./"]
            .iter()
            .filter_map(|step| Some(format!("{inner}/").rfind(step)? + step.len() - 1))
            .max();
        let tidy = last_step.and_then(|end| {
            Some(self.resolve(&inner[..end]).ok()?.0.trim_end_matches('/').to_owned() + &inner[end..])
        });
        self.show(tidy.as_deref().unwrap_or(inner))
    }

    /// A path as the examined system itself would write it, unless it is in a package with no fixed place.
    pub(crate) fn spell<'a>(&self, inner: &'a str) -> Option<&'a str> {
        path::within(inner, PACKAGE).is_none().then(|| inner.strip_prefix(HOST).unwrap_or(inner))
    }

    /// The path without links, and what lies there.
    pub(crate) fn resolve(&self, path: &str) -> Result<(String, Node), Miss> {
        let mut real = if path.starts_with('/') {
            String::new()
        } else {
            self.working_folder().trim_end_matches('/').into()
        };
        let (mut rest, mut at) = (path.to_owned(), 0);
        let (mut node, mut links, mut is_last_a_link) = (Node::Folder, 0, false);
        while at < rest.len() {
            let end = rest[at..].find('/').map_or(rest.len(), |length| at + length);
            let part = &rest[at..end];
            at = end + 1;
            match part {
                _ if node != Node::Folder => return Err(Miss::Absent),
                "" | "." => continue,
                ".." if real == HOST => continue,
                ".." => {
                    real.truncate(real.rfind('/').unwrap_or(0));
                    continue;
                }
                _ => {}
            }
            let folder = real.len();
            real.extend(["/", part]);
            match self.node(&real) {
                Err(Miss::Absent) if is_last_a_link => return Err(Miss::Dangling),
                Ok(Node::Link(_)) if links == MOST_LINKS => return Err(Miss::Loop),
                Ok(Node::Link(target)) => {
                    let top = if path::within(&real, HOST).is_some() { HOST.len() } else { 0 };
                    real.truncate(if target.starts_with('/') { top } else { folder });
                    is_last_a_link |= end == rest.len();
                    (rest, at, links) = (target + &rest[end..], 0, links + 1);
                }
                other => node = other?,
            }
        }
        Ok((if real.is_empty() { "/".into() } else { real }, node))
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.resolve(path).is_ok()
    }

    fn node(&self, real: &str) -> Result<Node, Miss> {
        if let Some(node) = self.packaged(real) {
            return Ok(node.clone());
        }
        self.nodes.get(real, || {
            let path = self.host_path(real);
            match fs::symlink_metadata(&path) {
                Ok(metadata) => Ok(node_of(&path, metadata.file_type())),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(Miss::Denied),
                Err(_) => Err(Miss::Absent),
            }
        })
    }

    /// What a folder holds, by name; nothing if it cannot be read.
    pub(crate) fn list(&self, folder: &str) -> Listing {
        self.try_list(folder).unwrap_or_default()
    }

    pub(crate) fn try_list(&self, folder: &str) -> Option<Listing> {
        let (real, Node::Folder) = self.resolve(folder).ok()? else { return None };
        let packaged = self.overlay.folders.get(&real);
        let mut entries = fs::read_dir(self.host_path(&real)).ok().map(Iterator::flatten);
        if entries.is_none() && packaged.is_none() {
            return None;
        }
        Some(self.listings.get(&real, || {
            let describe = |entry: fs::DirEntry| {
                Some((
                    entry.file_name().to_string_lossy().into(),
                    node_of(&entry.path(), entry.file_type().ok()?),
                ))
            };
            let on_disk = entries.take().into_iter().flatten().filter_map(describe);
            Arc::new(on_disk.chain(packaged.cloned().into_iter().flatten()).collect())
        }))
    }

    /// The entry of `folder` that has `name` in any letter case, as Windows finds it.
    pub(crate) fn find_any_case(&self, folder: &str, name: &str) -> Option<String> {
        let exact = path::join(folder, name);
        if self.exists(&exact) {
            return Some(exact);
        }
        self.list(folder).keys().find(|own| own.eq_ignore_ascii_case(name)).map(|own| path::join(folder, own))
    }

    fn open(&self, path: &str) -> io::Result<File> {
        let Ok((real, Node::File)) = self.resolve(path) else { return Err(io::ErrorKind::NotFound.into()) };
        File::open(self.host_path(&real))
    }

    /// The content of a plain file that is not in a package.
    pub(crate) fn read(&self, path: &str) -> io::Result<Mmap> {
        map(&self.open(path)?)
    }

    pub(crate) fn read_text(&self, path: &str) -> Option<String> {
        let packaged = self.overlay.texts.get(&self.resolve(path).ok()?.0).cloned();
        packaged.or_else(|| {
            // Read, not mapped: the files in `/proc` and `/sys` have no size.
            let mut content = Vec::new();
            self.open(path).ok()?.take(LONGEST_TEXT).read_to_end(&mut content).ok()?;
            Some(String::from_utf8_lossy(&content).into())
        })
    }

    /// Whether a program runs as its file's owner or group.
    pub(crate) fn is_set_id(&self, real: &str) -> bool {
        !self.is_packaged(real) && self.mode(real).is_some_and(|mode| mode & 0o6000 != 0)
    }

    /// Whether a plain file may be run, as far as the host keeps such permissions.
    pub(crate) fn is_executable(&self, real: &str) -> bool {
        self.mode(real).is_none_or(|mode| mode & 0o111 != 0)
    }

    fn mode(&self, real: &str) -> Option<u32> {
        #[cfg(unix)]
        let mode = |metadata: fs::Metadata| Some(std::os::unix::fs::MetadataExt::mode(&metadata));
        #[cfg(not(unix))]
        let mode = |_| None;
        fs::metadata(self.host_path(real)).ok().and_then(mode)
    }

    /// What the link at `path` holds, if a link lies there.
    pub(crate) fn link_target(&self, path: &str) -> Option<String> {
        let folder = self.resolve(path::parent(path)).ok()?.0;
        match self.node(&path::join(&folder, path.rsplit('/').next()?)) {
            Ok(Node::Link(target)) => Some(target),
            _ => None,
        }
    }

    /// Where a path of the host lies in the root, if it does.
    pub(crate) fn within_root(&self, host: &str) -> Option<String> {
        path::within(host, self.root.as_ref()?).map(|rest| format!("/{rest}"))
    }
}

pub(crate) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is read-only, and is dropped as soon as the file is described. As with
    // any linker or loader, another process that cuts the file meanwhile can end this one.
    #[allow(unsafe_code)]
    unsafe {
        Mmap::map(file)
    }
}

fn node_of(path: &Path, kind: fs::FileType) -> Node {
    if kind.is_symlink() {
        fs::read_link(path).and_then(|target| portable(&target)).map_or(Node::Special, Node::Link)
    } else if kind.is_dir() {
        Node::Folder
    } else if kind.is_file() {
        Node::File
    } else {
        Node::Special
    }
}

/// A path of the host in the form of [`path`]; `C:\x` becomes `/C:/x`.
fn portable(host: &Path) -> io::Result<String> {
    let text = host.to_str().ok_or_else(|| io::Error::other("its path is not UTF-8"))?;
    if !cfg!(windows) {
        return Ok(text.into());
    }
    let text = text.trim_start_matches(r"\\?\").replace('\\', "/");
    Ok(if host.is_absolute() { format!("/{text}") } else { text })
}

fn native(path: &str) -> String {
    match path.strip_prefix('/').filter(|_| cfg!(windows)) {
        Some(drive) if drive.ends_with(':') => format!("{drive}/"),
        Some(rest) => rest.into(),
        None => path.into(),
    }
}

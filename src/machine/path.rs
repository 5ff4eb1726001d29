//! Paths in the examined system: absolute, with `/` between their parts on every host.
//!
//! Nothing here removes `..`, whose meaning depends on symbolic links.

pub(crate) fn join(folder: &str, rest: &str) -> String {
    if rest.starts_with('/') { rest.to_owned() } else { format!("{}/{rest}", folder.trim_end_matches('/')) }
}

pub(crate) fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some(("", _)) | None => "/",
        Some((folder, _)) => folder,
    }
}

/// The folders above `path`, nearest first, without the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at]).filter(|folder| !folder.is_empty())
}

/// The rest of `path`, if it lies in `folder`.
pub(crate) fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder.trim_end_matches('/'))? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// The way from one resolved folder to another, to be appended to a token such as `$ORIGIN`.
pub(crate) fn steps(from: &str, to: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty());
    let shared = parts(from).zip(parts(to)).take_while(|(one, other)| one == other).count();
    let climbs = parts(from).skip(shared).map(|_| "..");
    climbs.chain(parts(to).skip(shared)).flat_map(|part| ["/", part]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_climb_only_as_far_as_they_must() {
        assert_eq!(steps("/opt/app/bin", "/opt/app/lib/x"), "/../lib/x");
        assert_eq!(steps("/opt/app", "/opt/app"), "");
    }

    #[test]
    fn a_longer_name_is_not_within() {
        assert_eq!(within("/usr/lib64/a", "/usr/lib"), None);
        assert_eq!(within("/usr/lib/a", "/"), Some("usr/lib/a"));
    }
}

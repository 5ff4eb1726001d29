//! The releases in which dependencies added, removed or changed a name.

use serde::Deserialize;

use super::Table;

static WRITTEN: Table = table!("api-changes");
static GENERATED: Table = table!("generated-api-changes");

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Change {
    pub(crate) dependency: String,
    pub(crate) added: Option<String>,
    pub(crate) removed: Option<String>,
    pub(crate) changed: Option<String>,
    /// The last version with the old form.
    pub(crate) last: Option<String>,
    /// Completes the sentence "use …".
    pub(crate) instead: Option<String>,
}

/// The history of `name`, `Type::member`, `header:path` or `opaque:Type`.
pub(crate) fn change(key: &str) -> Option<Change> {
    WRITTEN.row(key).or_else(|| {
        // That a library's newest release dropped a header is less likely than that it is not installed.
        if key.starts_with("header:") && super::packages::common(key).is_some() {
            return None;
        }
        let mut fields =
            GENERATED.get(key)?.split('\t').map(|field| (!field.is_empty()).then(|| field.to_owned()));
        let mut next = || fields.next().flatten();
        Some(Change {
            dependency: next()?,
            added: next(),
            removed: next(),
            last: next(),
            ..Change::default()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_member_has_its_last_version() {
        let change = change("asio::io_service").unwrap();
        assert_eq!((change.dependency.as_str(), change.last.as_deref()), ("Boost", Some("1.86")));
    }

    #[test]
    fn every_written_row_parses() {
        for row in WRITTEN.values.lines() {
            serde_json::from_str::<Change>(row).unwrap();
        }
    }
}

//! Typed access to the tables in `data/`.
//!
//! The build script compiles each table into an index that is searched where it lies in the program, so
//! a table costs nothing until a key is asked for.

/// The table that the build script wrote under this name.
macro_rules! table {
    ($name:literal) => {
        $crate::knowledge::Table {
            index: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".index")),
            values: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".values")),
        }
    };
}

pub(crate) mod api;
pub(crate) mod dependencies;
pub(crate) mod packages;
pub(crate) mod symbols;

static FACTS: Table = table!("facts");

struct Table {
    index: &'static [u8],
    values: &'static str,
}

impl Table {
    fn get(&self, key: &str) -> Option<&'static str> {
        let offset = fst::Map::new(self.index).ok()?.get(key)?;
        self.values.get(usize::try_from(offset).ok()?..)?.lines().next()
    }

    /// The row of a table that was written as TOML.
    fn row<T: serde::de::DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?).ok()
    }
}

/// What `table` in `data/facts.toml` says of `key`.
pub(crate) fn fact(table: &str, key: &str) -> Option<&'static str> {
    FACTS.get(&format!("{table}:{key}"))
}

pub(crate) fn is_fact_table(name: &str) -> bool {
    FACTS.get(name).is_some()
}

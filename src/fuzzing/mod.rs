//! What must hold of our parsers whatever bytes they are given. Each function in [`targets`] takes one
//! input as far as a command would, and panics if a property fails.
//!
//! libFuzzer drives them from `fuzz/`, and seeded property tests under `cargo test`. An ordinary
//! build has none of this.

mod editors;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod samples;
mod targets;

/// Gives `data` to the target `name`, which `fuzz/Cargo.toml` lists.
#[cfg(fuzzing)]
pub fn fuzz(name: &str, data: &[u8]) {
    targets::named(name)(data);
}

//! Seeded property tests.

#[test]
fn every_target_takes_an_empty_input() {
    for name in ["log", "elf", "macho", "pe", "ar", "fatbin", "tbd", "package", "rules"] {
        super::targets::named(name)(&[]);
    }
}

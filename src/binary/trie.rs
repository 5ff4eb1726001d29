//! Mach-O's export trie, kept in its packed form and searched as dyld searches it.
//!
//! ```text
//! node  uleb size, `size` bytes of export, u8 count, `count` × (label, NUL, uleb offset of child)
//! ```
//!
//! dyld reads only the edges that lead to the name it wants, while a linker reads them all. So one
//! trie can serve the loader and fail the next link.

use object::endian::{BigEndian, U32};
use object::macho::{self, LinkeditDataCommand};
use object::read::Bytes;
use object::read::macho::ExportsTrieIterator;

/// dyld gives up on a path of more nodes.
const DEEPEST: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Trie {
    data: Vec<u8>,
    /// How many names a linker reads from it.
    pub(crate) length: usize,
    /// What stops a linker.
    pub(crate) damage: Option<String>,
    /// The names in the symbol table that the damage hides from dyld too.
    pub(crate) lost: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Lookup {
    Defined,
    /// Defined by the entry of `Image::needs` with this index, under this name.
    Forwarded(usize, String),
    Absent,
    Malformed,
}

impl Trie {
    pub(super) fn new(data: &[u8]) -> Self {
        let mut trie = Self { data: data.to_vec(), ..Self::default() };
        // Names share their prefixes, but not so well that a real trie comes near this.
        let mut room = data.len().saturating_mul(1024);
        for export in walk(data).into_iter().flatten() {
            match export.map(|export| room.checked_sub(export.name().len())) {
                Ok(Some(left)) => (room, trie.length) = (left, trie.length + 1),
                Ok(None) => trie.damage = Some("its names are impossibly long".into()),
                Err(error) => trie.damage = Some(error.to_string()),
            }
            if trie.damage.is_some() {
                break;
            }
        }
        trie
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        let exports = walk(&self.data).into_iter().flatten().take(self.length).flatten();
        exports.map(|export| String::from_utf8_lossy(export.name()).into())
    }

    pub(crate) fn find(&self, name: &str) -> Lookup {
        if self.data.is_empty() { Lookup::Absent } else { self.descend(name).unwrap_or(Lookup::Malformed) }
    }

    fn descend(&self, name: &str) -> Result<Lookup, ()> {
        let (mut rest, mut offset) = (name.as_bytes(), 0);
        'nodes: for _ in 0..DEEPEST {
            let mut node = Bytes(self.data.get(offset..).ok_or(())?);
            let size = node.read_uleb128()? as usize;
            let mut export = node.read_bytes(size)?;
            if rest.is_empty() && size > 0 {
                if export.read_uleb128()? & macho::EXPORT_SYMBOL_FLAGS_REEXPORT.0 == 0 {
                    return Ok(Lookup::Defined);
                }
                let need = (export.read_uleb128()? as usize).checked_sub(1).ok_or(())?;
                let renamed = String::from_utf8_lossy(export.read_string()?);
                return Ok(Lookup::Forwarded(
                    need,
                    if renamed.is_empty() { name.into() } else { renamed.into() },
                ));
            }
            for _ in 0..*node.read::<u8>()? {
                let (label, child) = (node.read_string()?, node.read_uleb128()?);
                if let Some(after) = rest.strip_prefix(label) {
                    (rest, offset) = (after, Some(child as usize).filter(|child| *child != 0).ok_or(())?);
                    continue 'nodes;
                }
            }
            return Ok(Lookup::Absent);
        }
        Err(())
    }
}

/// `object` reaches its reader only through a load command.
fn walk(data: &[u8]) -> Option<ExportsTrieIterator<'_>> {
    let whole = LinkeditDataCommand {
        cmd: U32::new(BigEndian, macho::LC_DYLD_EXPORTS_TRIE),
        cmdsize: U32::new(BigEndian, 16),
        dataoff: U32::new(BigEndian, 0),
        datasize: U32::new(BigEndian, u32::try_from(data.len()).ok()?),
    };
    whole.exports_trie(BigEndian, data).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root with the edges `_a` and `_b`, then one leaf at offset 10 and one at 14.
    fn with_second_child_at(offset: u8) -> Trie {
        Trie::new(&[0, 2, b'_', b'a', 0, 10, b'_', b'b', 0, offset, 2, 0, 1, 0, 2, 0, 2, 0])
    }

    #[test]
    fn a_sound_trie_gives_its_names() {
        let trie = with_second_child_at(14);
        assert_eq!(trie.names().collect::<Vec<_>>(), ["_a", "_b"]);
        assert_eq!(
            (trie.find("_b"), trie.find("_c"), trie.damage.is_some()),
            (Lookup::Defined, Lookup::Absent, false)
        );
    }

    #[test]
    fn a_bad_edge_stops_the_linker_and_only_its_own_lookup() {
        for offset in [0, 99] {
            let trie = with_second_child_at(offset);
            assert_eq!((trie.find("_a"), trie.find("_b")), (Lookup::Defined, Lookup::Malformed));
            assert!(trie.damage.is_some());
        }
    }

    #[test]
    fn a_cycle_ends() {
        // The node at 4 has an empty edge to itself.
        let trie = Trie::new(&[0, 1, 0, 4, 0, 1, 0, 4]);
        assert_eq!(trie.find("_a"), Lookup::Malformed);
        assert!(trie.damage.is_some());
    }
}

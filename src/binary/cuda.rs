//! Lists the GPUs that CUDA fat binaries hold code for. NVIDIA does not document the layout:
//!
//! ```text
//! header  u32 0xBA55ED50, u16 version, u16 header size, u64 size of the entries
//! entry   u16 kind at 0, u32 header size at 4, u64 payload size at 8, u32 GPU at 28, u64 flags at 40
//! ```

use std::collections::BTreeSet;

use super::range;

const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const PTX: u64 = 1;
const MACHINE_CODE: u64 = 2;
/// Code such as `sm_90a`, which runs on that GPU and no later one.
const SPECIFIC: u64 = 0x10_0000;

/// `section` holds one fat binary for each source file, with padding between them.
pub(super) fn targets(mut section: &[u8]) -> Vec<String> {
    let mut found = BTreeSet::new();
    while let Some(start) = memchr::memmem::find(section, &MAGIC) {
        let Some((mut entries, rest)) = split(&section[start..], (6, 2)) else { break };
        while let Some((_, next)) = split(entries, (4, 4)) {
            let kind = number(entries, 0, 2).filter(|kind| [PTX, MACHINE_CODE].contains(kind));
            if let (Some(kind), Some(gpu), Some(flags)) =
                (kind, number(entries, 28, 4), number(entries, 40, 8))
            {
                found.insert((kind == PTX, gpu, flags & SPECIFIC != 0));
            }
            entries = next;
        }
        section = rest;
    }
    let name = |(is_ptx, gpu, is_specific)| {
        format!("{}_{gpu}{}", if is_ptx { "compute" } else { "sm" }, if is_specific { "a" } else { "" })
    };
    found.into_iter().map(name).collect()
}

/// The payload of a record and what follows it, given the place and width of its header's size.
fn split(record: &[u8], (at, width): (u64, u64)) -> Option<(&[u8], &[u8])> {
    let header = number(record, at, width).filter(|size| *size >= 16)?;
    let payload = range(record, header, number(record, 8, 8)?)?;
    Some((payload, &record[header as usize + payload.len()..]))
}

fn number(data: &[u8], at: u64, width: u64) -> Option<u64> {
    Some(range(data, at, width)?.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

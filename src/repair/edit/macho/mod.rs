//! Edits Mach-O, thin or fat. An edit goes to every slice that it concerns, and any other slice
//! keeps its bytes.
//!
//! ```text
//! fat  magic, u32 count, count × (u32 cpu, u32 subtype, offset, size, u32 log2 of alignment)
//! ```

mod exports;
mod signature;
mod slice;
mod trie;

use std::sync::Arc;

use super::fields::{Form, length, pad, part};
use super::{Edit, Result, damaged, refuse};
use crate::binary::{self, Image};
use slice::Slice;

/// The most that `lipo` allows, as a power of two.
const LARGEST_ALIGNMENT: u64 = 15;

pub(super) fn apply(bytes: &[u8], edits: &[Edit], may_break_signature: bool) -> Result<Vec<u8>> {
    let word = match bytes {
        [0xca, _, _, 0xbe, ..] => 4,
        [0xca, ..] => 8,
        _ => return thin(bytes, &*describe(bytes)?, edits, may_break_signature),
    };
    // The wide form has four more bytes that are not used.
    let (form, widths) = (Form::NETWORK, [4, 4, word, word, 4, word - 4]);
    let (entry_size, count) = (widths.iter().sum::<u64>(), form.get(bytes, 4, 4)?);
    let mut slices = Vec::new();
    for index in 0..count {
        let entry @ [_, _, offset, size, alignment, _] =
            form.record(bytes, 8 + index * entry_size, widths)?;
        let slice = part(bytes, offset, size)?;
        if alignment > LARGEST_ALIGNMENT {
            return Err(damaged());
        }
        let image = describe(slice)?;
        if !edits.contains(&Edit::DropSlice(image.arch.clone())) {
            slices.push((entry, thin(slice, &image, edits, may_break_signature)?));
        }
    }
    if slices.is_empty() {
        return Err(refuse("would have no slice left"));
    }

    let mut header = [&bytes[..4], &form.encode([4], [slices.len() as u64])?].concat();
    let mut whole = vec![0; 8 + slices.len() * entry_size as usize];
    for ([cpu, subtype, _, _, alignment, unused], slice) in slices {
        pad(&mut whole, 1 << alignment);
        header
            .extend(form.encode(widths, [cpu, subtype, length(&whole), length(&slice), alignment, unused])?);
        whole.extend(slice);
    }
    whole[..header.len()].copy_from_slice(&header);
    Ok(whole)
}

fn describe(slice: &[u8]) -> Result<Arc<Image>> {
    let images = binary::describe(slice).map_err(|defect| refuse(defect.text()))?;
    let is_thin = !slice.starts_with(&[0xca]) && images[0].format == binary::Format::MachO;
    let image = images.into_iter().next().filter(|image| is_thin && image.kind.is_loadable());
    image.ok_or(refuse("is no program, library or bundle"))
}

fn thin(bytes: &[u8], image: &Image, edits: &[Edit], may_break_signature: bool) -> Result<Vec<u8>> {
    let mut slice = Slice::read(bytes)?;
    let before = slice.commands.clone();
    let (mut has_new_trie, mut identifier) = (false, None);
    for edit in edits {
        match edit {
            Edit::AddRunPath(entry) if !image.needs.is_empty() => slice.add_run_path(entry)?,
            Edit::RemoveRunPath(entry) => slice.keep_run_paths(|own| own != entry.as_bytes()),
            Edit::RemoveRepeatedRunPaths => {
                let mut seen = std::collections::HashSet::new();
                slice.keep_run_paths(|own| seen.insert(own.to_vec()));
            }
            Edit::Rename { old, new } => slice.rename(old, new)?,
            Edit::RebuildTrie if image.macho.trie.as_ref().is_some_and(|trie| trie.damage.is_some()) => {
                slice.set_trie(&trie::encode(&exports::read(&slice, image)?))?;
                has_new_trie = true;
            }
            Edit::Sign(name) if image.arch.starts_with("arm64") => identifier = Some(name.as_str()),
            Edit::DropSlice(arch) if *arch == image.arch => return Err(refuse("has no other slice")),
            Edit::AddRunPath(_) | Edit::RebuildTrie | Edit::Sign(_) | Edit::DropSlice(_) => {}
            _ => return Err(refuse("is Mach-O, and the edit is for ELF")),
        }
    }
    if slice.commands == before && !has_new_trie && identifier.is_none() {
        Ok(slice.bytes)
    } else if identifier.is_some() || image.macho.signature.is_some() {
        signature::renew(slice, identifier.unwrap_or("unnamed"), may_break_signature)
    } else {
        slice.write()
    }
}

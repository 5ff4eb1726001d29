//! Signs a slice ad hoc: a SHA-256 of each page, and no certificate.
//!
//! ```text
//! signature  magic, length, count, count × (slot, offset), the blobs
//! directory  header, identifier, the hashes of the slots -n to -1, the hashes of the pages
//! ```
//!
//! An ad hoc signature keeps its identifier, flags and entitlements. Of a certified one only the
//! identifier is kept, as under `codesign --force`: macOS kills a program that claims its former
//! entitlements without the certificate.

use object::read::macho::{CodeDirectory, CodeSignature};
use object::{BigEndian, macho};
use sha2::{Digest, Sha256};

use super::super::fields::{Form, length, overwrite, pad, part};
use super::super::{Result, damaged, refuse};
use super::slice::{ALIGNMENT, Command, Slice};

const PAGE_SHIFT: u64 = 12;
const HASH: u64 = 32;
/// The versions of the directory that brought the executable segment, and the hardened runtime.
const PLAIN: u64 = 0x20400;
const WITH_RUNTIME: u64 = 0x20500;
const RUNTIME_FIELD: u64 = 88;
/// Slots up to this one are hashed in the directory.
const LAST_SPECIAL: u32 = 16;

/// What passes from the old signature to the new.
#[derive(Default)]
struct Legacy {
    is_certified: bool,
    team: Option<String>,
    identifier: Option<Vec<u8>>,
    flags: u32,
    segment_flags: u64,
    runtime: Option<u64>,
    /// The hashes of what is not code, from slot -1 down.
    special: Vec<Vec<u8>>,
    /// All but the directories, with their slots.
    blobs: Vec<(u32, Vec<u8>)>,
}

pub(super) fn renew(mut slice: Slice, identifier: &str, may_break: bool) -> Result<Vec<u8>> {
    let (form, tables) = (slice.form, slice.segment("__LINKEDIT")?);
    let index = slice.find(macho::LC_CODE_SIGNATURE);
    let [start, size] = match index {
        Some(index) => form.record(&slice.commands[index].bytes, 8, [4; 2])?,
        None => [tables.offset + tables.size, 0],
    };
    // One that cannot be read vouches for nothing.
    let mut legacy = Legacy::read(part(&slice.bytes, start, size)?).unwrap_or_default();
    if legacy.is_certified {
        if !may_break {
            let team = legacy.team.map(|team| format!(" of team {team}")).unwrap_or_default();
            return Err(refuse(format!(
                "is signed with a certificate{team}, and any edit breaks that signature. `--break-signature` \
                 replaces it with an ad hoc one"
            )));
        }
        legacy = Legacy { identifier: legacy.identifier, ..Legacy::default() };
    }
    if start < tables.offset || slice.bytes[(start + size) as usize..].iter().any(|byte| *byte != 0) {
        return Err(refuse("has data behind the place of its signature"));
    }
    slice.bytes.truncate(start as usize);
    pad(&mut slice.bytes, ALIGNMENT);

    let limit = length(&slice.bytes);
    let (mut signature, hashes) = legacy.lay_out(&slice, identifier)?;
    let kind = macho::LC_CODE_SIGNATURE;
    let command =
        Command { kind, bytes: form.encode([4; 4], [kind.0.into(), 16, limit, length(&signature)])? };
    match index {
        Some(index) => slice.commands[index] = command,
        None => slice.commands.push(command),
    }
    slice.end_tables_at(limit + length(&signature))?;
    let mut bytes = slice.write()?;
    let pages: Vec<u8> = bytes.chunks(1 << PAGE_SHIFT).flat_map(Sha256::digest).collect();
    overwrite(&mut signature, hashes, &pages)?;
    bytes.extend(signature);
    Ok(bytes)
}

impl Legacy {
    fn read(signature: &[u8]) -> object::Result<Self> {
        let mut legacy = Self::default();
        for blob in CodeSignature::parse(signature)?.blobs().take(2 * LAST_SPECIAL as usize) {
            let blob = blob?;
            match blob.code_directory()? {
                Some(directory) => legacy.read_directory(&directory, blob.data())?,
                None if blob.slot() == macho::CSSLOT_CODEDIRECTORY => {}
                None => legacy.blobs.push((blob.slot().0, blob.data().to_vec())),
            }
            legacy.is_certified |= blob.slot() == macho::CSSLOT_SIGNATURESLOT && !blob.contents().is_empty();
        }
        for (slot, blob) in legacy.blobs.iter().filter(|(slot, _)| *slot <= LAST_SPECIAL) {
            legacy.special.resize(legacy.special.len().max(*slot as usize), vec![0; HASH as usize]);
            legacy.special[*slot as usize - 1] = Sha256::digest(blob).to_vec();
        }
        Ok(legacy)
    }

    fn read_directory(&mut self, directory: &CodeDirectory, bytes: &[u8]) -> object::Result<()> {
        let header = directory.header();
        self.flags = header.flags.get(BigEndian).0;
        self.is_certified |= self.flags & macho::CS_ADHOC.0 == 0;
        self.team = directory.team_id()?.map(|team| String::from_utf8_lossy(team).into());
        self.identifier = Some(directory.ident()?.to_vec());
        self.segment_flags =
            directory.exec_seg().map_or(0, |segment| segment.exec_seg_flags.get(BigEndian).0);
        let has_runtime = u64::from(directory.version().0) >= WITH_RUNTIME;
        self.runtime = Form::NETWORK.get(bytes, RUNTIME_FIELD, 4).ok().filter(|_| has_runtime);
        if header.hash_type == macho::CS_HASHTYPE_SHA256 && u64::from(header.hash_size) == HASH {
            // Some stand for files of the bundle, which are not at hand.
            let slots = 1..=header.n_special_slots.get(BigEndian).min(LAST_SPECIAL);
            let hashes = slots.map(|slot| directory.special_hash(macho::CsSlot(slot)).map(<[u8]>::to_vec));
            self.special = hashes.collect::<object::Result<_>>()?;
        }
        Ok(())
    }

    /// The signature with its page hashes left blank, and where those go.
    fn lay_out(&self, slice: &Slice, identifier: &str) -> Result<(Vec<u8>, u64)> {
        let (directory, hashes) = self.directory(slice, identifier)?;
        let blobs = [(macho::CSSLOT_CODEDIRECTORY.0, directory)];
        let blobs: Vec<_> = blobs.iter().chain(&self.blobs).collect();
        let (form, count) = (Form::NETWORK, blobs.len() as u64);
        let first = 12 + 8 * count;
        let (mut index, mut content) = (Vec::new(), Vec::new());
        for (slot, blob) in blobs {
            index.extend(form.encode([4; 2], [(*slot).into(), first + length(&content)])?);
            content.extend(blob);
        }
        let header =
            form.encode([4; 3], [macho::CSMAGIC_EMBEDDED_SIGNATURE.into(), first + length(&content), count])?;
        let mut signature = [header, index, content].concat();
        pad(&mut signature, ALIGNMENT);
        Ok((signature, first + hashes))
    }

    fn directory(&self, slice: &Slice, identifier: &str) -> Result<(Vec<u8>, u64)> {
        let (form, limit, code) = (Form::NETWORK, length(&slice.bytes), slice.segment("__TEXT")?);
        let is_program = slice.form.get(&slice.bytes, 12, 4)? == u64::from(macho::MH_EXECUTE.0);
        let runtime =
            self.runtime.map(|runtime| form.encode([4; 2], [runtime, 0])).transpose()?.unwrap_or_default();
        let name = [self.identifier.as_deref().unwrap_or(identifier.as_bytes()), &[0]].concat();
        let special: Vec<u8> = self.special.iter().rev().flatten().copied().collect();

        let version = if runtime.is_empty() { PLAIN } else { WITH_RUNTIME };
        let (name_at, pages) = (RUNTIME_FIELD + length(&runtime), limit.div_ceil(1 << PAGE_SHIFT));
        let hashes = name_at + length(&name) + length(&special);
        let (magic, size) = (macho::CSMAGIC_CODEDIRECTORY.into(), hashes + pages * HASH);
        let flags = (self.flags | macho::CS_ADHOC.0).into();
        let mut directory = [
            form.encode(
                [4; 9],
                [magic, size, version, flags, hashes, name_at, length(&special) / HASH, pages, limit],
            )?,
            form.encode([1; 4], [HASH, macho::CS_HASHTYPE_SHA256.0.into(), 0, PAGE_SHIFT])?,
            // No scattered pages, no team, and no limit beyond 4 GiB.
            vec![0; 24],
            form.encode([8; 3], [code.offset, code.size, self.segment_flags | u64::from(is_program)])?,
            runtime,
            name,
            special,
        ]
        .concat();
        directory.resize(size.try_into().map_err(|_| damaged())?, 0);
        Ok((directory, hashes))
    }
}

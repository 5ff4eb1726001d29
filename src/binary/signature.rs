//! A Mach-O code signature. Its page hashes are verified; its certificate is not.

use object::macho;
use object::read::macho::{CodeDirectory, CodeSignature};
use sha2::{Digest, Sha256};

/// The hardened runtime.
const RUNTIME: u32 = 0x1_0000;

#[derive(Debug, Default)]
pub(crate) struct Signature {
    /// The file differs from what was signed. Looked for only where the system insists on it.
    pub(crate) is_stale: bool,
    pub(crate) is_hardened: bool,
    pub(crate) team: Option<String>,
    entitlements: String,
}

impl Signature {
    pub(super) fn read(blob: &[u8], image: &[u8], verify: bool) -> Self {
        Self::parse(blob, image, verify).unwrap_or(Self { is_stale: true, ..Self::default() })
    }

    fn parse(blob: &[u8], image: &[u8], mut verify: bool) -> object::Result<Self> {
        let mut signature = Self::default();
        for blob in CodeSignature::parse(blob)?.blobs().take(16) {
            let blob = blob?;
            if blob.slot() == macho::CSSLOT_ENTITLEMENTS {
                signature.entitlements =
                    String::from_utf8_lossy(blob.contents()).split_whitespace().collect();
            }
            let Some(directory) = blob.code_directory()? else { continue };
            signature.is_hardened |= directory.header().flags.get(object::BigEndian).0 & RUNTIME != 0;
            signature.team = directory.team_id()?.map(|team| String::from_utf8_lossy(team).into());
            if verify && directory.header().hash_type == macho::CS_HASHTYPE_SHA256 {
                signature.is_stale = !pages_match(&directory, image);
                verify = false;
            }
        }
        Ok(signature)
    }

    /// Whether it has the entitlement `com.apple.security.cs.NAME`.
    pub(crate) fn allows(&self, name: &str) -> bool {
        self.entitlements.contains(&format!("com.apple.security.cs.{name}</key><true"))
    }
}

fn pages_match(directory: &CodeDirectory, image: &[u8]) -> bool {
    let Some(signed) = super::range(image, 0, directory.code_limit()) else { return false };
    let page = match directory.header().page_size {
        shift @ 1..32 => 1 << shift,
        _ => usize::MAX,
    };
    let matches =
        |(page, slot)| directory.code_hash(slot).is_ok_and(|hash| *hash == Sha256::digest(page)[..]);
    signed.chunks(page).zip(0..).all(matches)
}

//! The version of a system, an SDK or a library.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u32, pub(crate) u32, pub(crate) u32);

impl Version {
    /// From Mach-O's `xxxx.yy.zz` nibbles.
    pub(super) fn unpack(packed: u32) -> Self {
        Self(packed >> 16, packed >> 8 & 0xff, packed & 0xff)
    }

    /// The number in a symbol version of `family`: 2.34 in `GLIBC_2.34`.
    pub(crate) fn of_symbol(version: &str, family: &str) -> Option<Self> {
        version.strip_prefix(family)?.strip_prefix('_')?.parse().ok()
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(3, '.');
        let mut next = || parts.next().map_or(Ok(0), str::parse).or(Err("a version looks like 14 or 2.28"));
        Ok(Self(next()?, next()?, next()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self(major, minor, 0) => write!(out, "{major}.{minor}"),
            Self(major, minor, patch) => write!(out, "{major}.{minor}.{patch}"),
        }
    }
}

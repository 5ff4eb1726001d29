//! Reads and writes the numbers in a header, for either word size and byte order. Every access is
//! checked against the data.

use std::ffi::CStr;

use super::{Result, damaged, refuse};

/// No offset, address or size of a program comes near this, and sums of a few cannot overflow.
const LARGEST: u64 = 1 << 56;

#[derive(Clone, Copy)]
pub(super) struct Form {
    pub(super) is_big_endian: bool,
    /// The bytes in an address.
    pub(super) word: u64,
}

impl Form {
    /// That of a fat header and of a code signature, on every architecture.
    pub(super) const NETWORK: Self = Self { is_big_endian: true, word: 4 };

    /// Any bits at all. What is to be calculated with is read by [`Self::get`].
    pub(super) fn bits(self, data: &[u8], at: u64, width: u64) -> Result<u64> {
        let (bytes, push) = (part(data, at, width)?.iter(), |value, byte: &u8| value << 8 | u64::from(*byte));
        Ok(if self.is_big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    }

    pub(super) fn get(self, data: &[u8], at: u64, width: u64) -> Result<u64> {
        Some(self.bits(data, at, width)?).filter(|value| *value < LARGEST).ok_or_else(damaged)
    }

    /// Fields that follow one another.
    pub(super) fn record<const N: usize>(
        self,
        data: &[u8],
        mut at: u64,
        widths: [u64; N],
    ) -> Result<[u64; N]> {
        let mut values = [0; N];
        for (value, width) in values.iter_mut().zip(widths) {
            *value = self.get(data, at, width)?;
            at += width;
        }
        Ok(values)
    }

    pub(super) fn encode<const N: usize>(self, widths: [u64; N], values: [u64; N]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (width, value) in widths.into_iter().zip(values) {
            if width < 8 && value >> (8 * width) != 0 {
                return Err(refuse("would outgrow its format"));
            }
            let places = (0..width).map(|place| if self.is_big_endian { width - 1 - place } else { place });
            bytes.extend(places.map(|place| (value >> (8 * place)) as u8));
        }
        Ok(bytes)
    }

    pub(super) fn put(self, data: &mut [u8], at: u64, width: u64, value: u64) -> Result<()> {
        overwrite(data, at, &self.encode([width], [value])?)
    }
}

fn span(at: u64, size: u64) -> Option<std::ops::Range<usize>> {
    Some(at.try_into().ok()?..at.checked_add(size)?.try_into().ok()?)
}

pub(super) fn part(data: &[u8], at: u64, size: u64) -> Result<&[u8]> {
    span(at, size).and_then(|span| data.get(span)).ok_or_else(damaged)
}

pub(super) fn part_mut(data: &mut [u8], at: u64, size: u64) -> Result<&mut [u8]> {
    span(at, size).and_then(|span| data.get_mut(span)).ok_or_else(damaged)
}

pub(super) fn overwrite(data: &mut [u8], at: u64, new: &[u8]) -> Result<()> {
    part_mut(data, at, length(new))?.copy_from_slice(new);
    Ok(())
}

/// Writes `new` over the `size` bytes at `at`, which are at least as many, and clears the rest of them.
pub(super) fn refill(data: &mut [u8], at: u64, size: u64, new: &[u8]) -> Result<()> {
    let place = part_mut(data, at, size)?;
    place.fill(0);
    overwrite(place, 0, new)
}

/// The C string at `at`, without its NUL.
pub(super) fn string(data: &[u8], at: u64) -> Result<&[u8]> {
    let rest = part(data, at, length(data).saturating_sub(at))?;
    CStr::from_bytes_until_nul(rest).map(CStr::to_bytes).map_err(|_| damaged())
}

pub(super) fn length(data: &[u8]) -> u64 {
    data.len() as u64
}

pub(super) fn pad(data: &mut Vec<u8>, alignment: u64) {
    data.resize(length(data).next_multiple_of(alignment) as usize, 0);
}

//! The envelope of everything that upright saves: compiled shaders and pipeline caches.
//!
//! It is four magic bytes, a `u32` version, the payload's `u64` length and its `u64` checksum, all
//! little-endian, and then the payload.

use crate::{Result, bail, ensure};

/// Wraps `payload` so that [`unseal`] notices truncation and damage.
pub fn seal(magic: [u8; 4], version: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u64).to_le_bytes();
    [&magic[..], &version.to_le_bytes(), &length, &checksum(payload).to_le_bytes(), payload]
        .concat()
}

/// The version that sealed bytes claim to have.
pub fn version(bytes: &[u8]) -> Option<u32> {
    bytes.get(4..)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// The payload of what [`seal`] made with this magic and version.
///
/// Anything else is an error of the kind `Invalid`.
pub fn unseal(magic: [u8; 4], version: u32, bytes: &[u8]) -> Result<&[u8]> {
    ensure!(bytes.starts_with(&magic), Invalid, "the bytes are another kind of data");
    let Some((header, payload)) = bytes.split_at_checked(24) else {
        bail!(Invalid, "the data is cut short");
    };
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
    let (found, length, actual) = (number(&header[4..8]), number(&header[8..16]), payload.len());
    ensure!(found == version.into(), Invalid, "the data has format version {found}, not {version}");
    ensure!(length == actual as u64, Invalid, "the data holds {actual} bytes instead of {length}");
    ensure!(number(&header[16..]) == checksum(payload), Invalid, "the data is damaged");
    Ok(payload)
}

/// 64-bit FNV-1a.
fn checksum(bytes: &[u8]) -> u64 {
    let step = |sum: u64, &byte: &u8| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sealed_bytes_open() {
        let sealed = seal(*b"TEST", 3, b"payload");
        assert_eq!(unseal(*b"TEST", 3, &sealed).unwrap(), b"payload");
        let message = unseal(*b"TEST", 4, &sealed).unwrap_err().to_string();
        assert_eq!(message, "the data has format version 3, not 4");
        assert!(unseal(*b"TEST", 3, &[&sealed[..], &[0]].concat()).is_err());
        for at in 0..sealed.len() {
            assert!(unseal(*b"TEST", 3, &sealed[..at]).is_err());
            let mut damaged = sealed.clone();
            damaged[at] ^= 0x10;
            assert!(unseal(*b"TEST", 3, &damaged).is_err());
        }
    }
}

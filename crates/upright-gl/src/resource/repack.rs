//! Texels as `glReadPixels` gives them, made exact again.
//!
//! ES promises to read only four wide channels, and blue-first formats are stored red first.

use crate::convert;
use upright_core::{Format, Scalar};

/// How texels of a format are read.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub format: Format,
    /// Whether the driver reads the format's own channels and type.
    pub exact: bool,
}

impl Layout {
    /// The format and type to read with, and their bytes per texel.
    pub fn transfer(self) -> ([u32; 2], u32) {
        let Self { format, exact } = self;
        let own @ [_, number] = convert::texel(format).transfer;
        match (number, format.scalar()) {
            _ if exact => (own, format.block_bytes()),
            (_, Scalar::Uint) => ([glow::RGBA_INTEGER, glow::UNSIGNED_INT], 16),
            (_, Scalar::Sint) => ([glow::RGBA_INTEGER, glow::INT], 16),
            (glow::UNSIGNED_SHORT | glow::SHORT, _) => ([glow::RGBA, number], 8),
            (glow::UNSIGNED_BYTE | glow::BYTE | glow::UNSIGNED_INT_2_10_10_10_REV, _) => {
                ([glow::RGBA, number], 4)
            }
            _ => ([glow::RGBA, glow::FLOAT], 16),
        }
    }

    /// Appends texels that were read so, in the format itself.
    pub fn pack(self, read: &[u8], packed: &mut Vec<u8>) {
        let (start, bytes) = (packed.len(), self.format.block_bytes() as usize);
        match self.transfer().1 as usize {
            _ if self.exact => packed.extend_from_slice(read),
            16 => narrow(self.format, read, packed),
            wide => read.chunks_exact(wide).for_each(|it| packed.extend_from_slice(&it[..bytes])),
        }
        if convert::is_bgra(self.format) {
            swap_red_and_blue(&mut packed[start..]);
        }
    }
}

pub(crate) fn swap_red_and_blue(texels: &mut [u8]) {
    texels.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| texel.swap(0, 2));
}

/// Appends texels of four 32-bit channels in `format`.
fn narrow(format: Format, wide: &[u8], packed: &mut Vec<u8>) {
    let (bytes, channels) = (format.block_bytes() as usize, format.channels() as usize);
    for texel in wide.as_chunks::<4>().0.chunks_exact(4) {
        let channel = |i: usize| u32::from_ne_bytes(texel[i]);
        let word = match format {
            Format::Rg11B10F => {
                Some(small(channel(0), 6) | small(channel(1), 6) << 11 | small(channel(2), 5) << 22)
            }
            Format::Rgb10A2Uint => Some((0..4).fold(0, |word, i| word | channel(i) << (10 * i))),
            _ => None,
        };
        if let Some(word) = word {
            packed.extend_from_slice(&word.to_ne_bytes());
            continue;
        }
        for value in (0..channels).map(channel) {
            match (bytes / channels, format.scalar()) {
                (1, _) => packed.push(value as u8),
                (2, Scalar::Float) => {
                    let half = value >> 16 & 0x8000 | small(value, 10);
                    packed.extend_from_slice(&(half as u16).to_ne_bytes());
                }
                (2, _) => packed.extend_from_slice(&(value as u16).to_ne_bytes()),
                _ => packed.extend_from_slice(&value.to_ne_bytes()),
            }
        }
    }
}

/// The magnitude of an `f32` as a float with a 5-bit exponent. The value came from such a float,
/// so there is nothing to round.
fn small(bits: u32, mantissa_bits: u32) -> u32 {
    let (exponent, mantissa) = (bits >> 23 & 0xFF, bits & 0x7F_FFFF);
    let (dropped, infinity) = (23 - mantissa_bits, 31 << mantissa_bits);
    match exponent {
        0xFF if mantissa != 0 => infinity | (mantissa >> dropped).max(1),
        143.. => infinity,
        113.. => (exponent - 112) << mantissa_bits | mantissa >> dropped,
        _ => (mantissa | 1 << 23).checked_shr(dropped + 113 - exponent).unwrap_or(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn narrowed(format: Format, wide: &[u32]) -> Vec<u8> {
        let mut packed = Vec::new();
        Layout { format, exact: false }.pack(bytemuck::cast_slice(wide), &mut packed);
        packed
    }

    #[test]
    fn every_finite_small_float_comes_back() {
        for mantissa_bits in [5, 6, 10] {
            for code in 0..31_u32 << mantissa_bits {
                let (exponent, one) = ((code >> mantissa_bits) as i32, 1 << mantissa_bits);
                let fraction = (code % one) as f32 / one as f32;
                let value = match exponent {
                    0 => fraction * 2_f32.powi(-14),
                    _ => (1.0 + fraction) * 2_f32.powi(exponent - 15),
                };
                assert_eq!(small(value.to_bits(), mantissa_bits), code);
            }
        }
        assert_eq!(small(f32::INFINITY.to_bits(), 10), 0x7C00);
        assert_eq!(small(f32::NAN.to_bits(), 10), 0x7E00);
    }

    #[test]
    fn texels_lose_the_channels_and_bits_that_they_never_had() {
        let floats = [1.0_f32, -2.0, 0.5, 1.0].map(f32::to_bits);
        assert_eq!(narrowed(Format::Rg16F, &floats), bytemuck::bytes_of(&[0x3C00_u16, 0xC000]));
        assert_eq!(narrowed(Format::R32F, &floats), 1_f32.to_ne_bytes());
        assert_eq!(narrowed(Format::Rg8Sint, &[-5_i32 as u32, 7, 0, 1]), [251, 7]);
        assert_eq!(narrowed(Format::Rg8, &[u32::from_ne_bytes([1, 2, 0, 255])]), [1, 2]);
        assert_eq!(narrowed(Format::Bgra8, &[u32::from_ne_bytes([1, 2, 3, 4])]), [3, 2, 1, 4]);
        assert_eq!(narrowed(Format::Rg16Snorm, &[0x8001_1234, 7]), 0x8001_1234_u32.to_ne_bytes());
        assert_eq!(narrowed(Format::Rgb10A2Uint, &[1, 2, 3, 2]), 0x8030_0801_u32.to_ne_bytes());
        let floats = [1.0_f32, 2.0, 0.5, 1.0].map(f32::to_bits);
        let packed: u32 = 15 << 6 | 16 << 17 | 14 << 27;
        assert_eq!(narrowed(Format::Rg11B10F, &floats), packed.to_ne_bytes());
    }
}

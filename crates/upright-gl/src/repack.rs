//! ES promises to read pixels only as four wide channels. This makes them exact again.

use upright_core::{Format, Scalar};

/// The format and type that every ES driver reads this format as, and their bytes per texel.
pub(crate) fn guaranteed(format: Format) -> ([u32; 2], u32) {
    use Format::*;
    match (format, format.scalar()) {
        (R8 | Rg8 | Rgba8 | Rgba8Srgb, _) => ([glow::RGBA, glow::UNSIGNED_BYTE], 4),
        (Rgb10A2, _) => ([glow::RGBA, glow::UNSIGNED_INT_2_10_10_10_REV], 4),
        (_, Scalar::Float) => ([glow::RGBA, glow::FLOAT], 16),
        (_, Scalar::Uint) => ([glow::RGBA_INTEGER, glow::UNSIGNED_INT], 16),
        (_, Scalar::Sint) => ([glow::RGBA_INTEGER, glow::INT], 16),
    }
}

/// Appends texels that were read as [`guaranteed`] says, in `format` itself.
pub(crate) fn narrow(format: Format, wide: &[u8], packed: &mut Vec<u8>) {
    let (bytes, channels) = (format.block_bytes() as usize, format.channels() as usize);
    if guaranteed(format).1 == 4 {
        return wide.chunks_exact(4).for_each(|texel| packed.extend_from_slice(&texel[..bytes]));
    }
    for texel in wide.as_chunks::<4>().0.chunks_exact(4) {
        let channel = |i: usize| u32::from_ne_bytes(texel[i]);
        if format == Format::Rg11B10F {
            let [red, green, blue] =
                [(0, 6), (1, 6), (2, 5)].map(|(i, bits)| small(channel(i), bits));
            packed.extend_from_slice(&(red | green << 11 | blue << 22).to_ne_bytes());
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
        narrow(format, bytemuck::cast_slice(wide), &mut packed);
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
        let floats = [1.0_f32, 2.0, 0.5, 1.0].map(f32::to_bits);
        let packed: u32 = 15 << 6 | 16 << 17 | 14 << 27;
        assert_eq!(narrowed(Format::Rg11B10F, &floats), packed.to_ne_bytes());
    }
}

//! Clear values.

use upright_core::{Format, Number, Result, Scalar, ensure};

/// A clear colour: what a fragment shader would output. It is linear for sRGB formats, and whole
/// numbers for integer ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Color {
    /// Red.
    pub r: f64,
    /// Green.
    pub g: f64,
    /// Blue.
    pub b: f64,
    /// Alpha.
    pub a: f64,
}

impl Color {
    /// Zero in every channel.
    pub const TRANSPARENT: Self = Self::rgba(0.0, 0.0, 0.0, 0.0);
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0.0, 0.0, 0.0);
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);
    /// Opaque red.
    pub const RED: Self = Self::rgb(1.0, 0.0, 0.0);
    /// Opaque green.
    pub const GREEN: Self = Self::rgb(0.0, 1.0, 0.0);
    /// Opaque blue.
    pub const BLUE: Self = Self::rgb(0.0, 0.0, 1.0);

    /// A colour with an alpha of 1.
    pub const fn rgb(r: f64, g: f64, b: f64) -> Self {
        Self::rgba(r, g, b, 1.0)
    }

    /// A colour.
    pub const fn rgba(r: f64, g: f64, b: f64, a: f64) -> Self {
        Self { r, g, b, a }
    }

    /// The channels to clear a format with, if it can hold them.
    pub(crate) fn checked(self, format: Format) -> Result<[f64; 4]> {
        let mut channels = [self.r, self.g, self.b, self.a];
        let count = format.channels() as usize;
        channels[count..].fill(0.0);
        for (index, (value, name)) in
            channels.iter().zip(["red", "green", "blue", "alpha"]).enumerate()
        {
            let bits = match format {
                Format::Rgb10A2Uint => [10, 10, 10, 2][index],
                _ if format.is_integer() => format.block_bytes() * 8 / format.channels(),
                _ => 1,
            };
            let (low, high) = match format.scalar() {
                Scalar::Uint => (0, (1i64 << bits) - 1),
                _ => (-(1i64 << (bits - 1)), (1i64 << (bits - 1)) - 1),
            };
            ensure!(!value.is_nan(), Invalid, "the clear colour's {name} is not a number");
            ensure!(
                !format.is_integer()
                    || (value.fract() == 0.0 && (low as f64..=high as f64).contains(value)),
                Invalid,
                "{format:?} cannot hold the clear colour's {name} of {}; give a whole number from \
                 {low} to {high}",
                Number(*value)
            );
        }
        if format == Format::Rgb8 {
            channels[3] = 1.0;
        }
        Ok(channels)
    }
}

impl<T: Into<f64>> From<[T; 4]> for Color {
    fn from(channels: [T; 4]) -> Self {
        let [r, g, b, a] = channels.map(Into::into);
        Self { r, g, b, a }
    }
}

pub(crate) fn check_depth(depth: f32) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&depth),
        Invalid,
        "the clear depth {} is outside 0..=1",
        Number(depth.into())
    );
    Ok(())
}

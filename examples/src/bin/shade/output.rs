//! Pixels as a file.

use std::path::Path;
use upright::{Format, Pixels};
use upright_examples::{Result, picture};

/// A `.png` or `.raw` file.
pub struct Output<'a>(pub &'a Path);

impl<'a> Output<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        if !["png", "raw"].iter().any(|extension| picture::has_extension(path, extension)) {
            return Err(format!("--out cannot be {path:?}; end it in .png or .raw").into());
        }
        Ok(Self(path))
    }

    pub fn write(&self, pixels: Pixels) -> Result {
        if picture::has_extension(self.0, "raw") {
            return picture::save(self.0, pixels.bytes());
        }
        let size = [pixels.width(), pixels.height()];
        let is_grey = pixels.format().channels() == 1;
        let channels = if is_grey { png::ColorType::Grayscale } else { png::ColorType::Rgba };
        picture::save(self.0, &picture::png(size, channels, &upright_bytes(pixels))?)
    }
}

/// A byte for each channel, top row first. Floats are clamped to 0..=1 and integers to 255.
pub fn upright_bytes(pixels: Pixels) -> Vec<u8> {
    let (pixels, byte) = (pixels.upright(), |value: f32| (value * 255.0).round() as u8);
    match pixels.format() {
        Format::Rgba16F => pixels.to_vec().into_iter().map(widen).map(byte).collect(),
        Format::Rgba32F => pixels.to_vec().into_iter().map(byte).collect(),
        Format::R32Uint => pixels.to_vec().into_iter().map(|n: u32| n.min(255) as u8).collect(),
        _ => pixels.into_bytes(),
    }
}

/// A 16-bit float's value.
fn widen(half: u16) -> f32 {
    let (sign, magnitude) = (u32::from(half & 0x8000) << 16, u32::from(half & 0x7fff));
    let special = if magnitude >= 0x7c00 { 0x7f80_0000 } else { 0 };
    // The factor makes up for the two formats' different exponent biases.
    f32::from_bits(sign | special | magnitude << 13) * 2f32.powi(112)
}

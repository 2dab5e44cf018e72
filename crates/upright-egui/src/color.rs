//! What the numbers in a texture mean.

use upright::{ColorSpace, Format};

/// Whether shaders read and write this format as linear light. The others hold colour as it is
/// displayed, which is how egui keeps it.
pub(crate) fn holds_linear_light(format: Format) -> bool {
    use Format::*;
    format.color_space() == ColorSpace::Srgb
        || matches!(format, R16F | Rg16F | Rgba16F | R32F | Rg32F | Rgba32F)
        || matches!(format, Rg11B10F | Rgb9E5 | Bc6h | Bc6hSigned)
}

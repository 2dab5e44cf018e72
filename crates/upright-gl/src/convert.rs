//! upright's vocabulary in GL's enums. Nothing here calls GL or depends on the context.

use glow::*;
use upright_core::{
    Blend, BlendFactor, BlendOp, BorderColor, ColorMask, Compare, Encoding, Format, ImageDesc,
    IndexFormat, StencilOp, TextureKind, Topology, VertexFormat, Wrap,
};

/// A format as GL names it.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub sized: u32,
    /// The format and type of its pixels in memory; `NONE` for depth and compressed formats.
    pub transfer: [u32; 2],
}

/// ES and WebGL2 have no blue-first formats, so those are stored as RGBA; see [`is_bgra`].
pub(crate) fn texel(format: Format) -> Texel {
    let [sized, channels, number] = match format {
        Format::R8 => [R8, RED, UNSIGNED_BYTE],
        Format::R16F => [R16F, RED, HALF_FLOAT],
        Format::R32F => [R32F, RED, FLOAT],
        Format::R8Uint => [R8UI, RED_INTEGER, UNSIGNED_BYTE],
        Format::R8Sint => [R8I, RED_INTEGER, BYTE],
        Format::R16Uint => [R16UI, RED_INTEGER, UNSIGNED_SHORT],
        Format::R16Sint => [R16I, RED_INTEGER, SHORT],
        Format::R32Uint => [R32UI, RED_INTEGER, UNSIGNED_INT],
        Format::R32Sint => [R32I, RED_INTEGER, INT],
        Format::Rg8 => [RG8, RG, UNSIGNED_BYTE],
        Format::Rg16F => [RG16F, RG, HALF_FLOAT],
        Format::Rg32F => [RG32F, RG, FLOAT],
        Format::Rg8Uint => [RG8UI, RG_INTEGER, UNSIGNED_BYTE],
        Format::Rg8Sint => [RG8I, RG_INTEGER, BYTE],
        Format::Rg16Uint => [RG16UI, RG_INTEGER, UNSIGNED_SHORT],
        Format::Rg16Sint => [RG16I, RG_INTEGER, SHORT],
        Format::Rg32Uint => [RG32UI, RG_INTEGER, UNSIGNED_INT],
        Format::Rg32Sint => [RG32I, RG_INTEGER, INT],
        Format::Rgba8 | Format::Rgb8 | Format::Bgra8 => [RGBA8, RGBA, UNSIGNED_BYTE],
        Format::Rgba16F => [RGBA16F, RGBA, HALF_FLOAT],
        Format::Rgba32F => [RGBA32F, RGBA, FLOAT],
        Format::Rgba8Uint => [RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE],
        Format::Rgba8Sint => [RGBA8I, RGBA_INTEGER, BYTE],
        Format::Rgba16Uint => [RGBA16UI, RGBA_INTEGER, UNSIGNED_SHORT],
        Format::Rgba16Sint => [RGBA16I, RGBA_INTEGER, SHORT],
        Format::Rgba32Uint => [RGBA32UI, RGBA_INTEGER, UNSIGNED_INT],
        Format::Rgba32Sint => [RGBA32I, RGBA_INTEGER, INT],
        Format::Rgba8Srgb | Format::Bgra8Srgb => [SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE],
        Format::Rgb10A2 => [RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV],
        Format::Rg11B10F => [R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV],
        Format::R8Snorm => [R8_SNORM, RED, BYTE],
        Format::Rg8Snorm => [RG8_SNORM, RG, BYTE],
        Format::Rgba8Snorm => [RGBA8_SNORM, RGBA, BYTE],
        Format::R16 => [R16, RED, UNSIGNED_SHORT],
        Format::Rg16 => [RG16, RG, UNSIGNED_SHORT],
        Format::Rgba16 => [RGBA16, RGBA, UNSIGNED_SHORT],
        Format::R16Snorm => [R16_SNORM, RED, SHORT],
        Format::Rg16Snorm => [RG16_SNORM, RG, SHORT],
        Format::Rgba16Snorm => [RGBA16_SNORM, RGBA, SHORT],
        Format::Rgb10A2Uint => [RGB10_A2UI, RGBA_INTEGER, UNSIGNED_INT_2_10_10_10_REV],
        Format::Rgb9E5 => [RGB9_E5, RGB, UNSIGNED_INT_5_9_9_9_REV],
        Format::Depth32FStencil => [DEPTH32F_STENCIL8, NONE, NONE],
        Format::Depth16 => [DEPTH_COMPONENT16, NONE, NONE],
        Format::Depth32F => [DEPTH_COMPONENT32F, NONE, NONE],
        Format::DepthStencil => [DEPTH24_STENCIL8, NONE, NONE],
        Format::Bc1 => [COMPRESSED_RGBA_S3TC_DXT1_EXT, NONE, NONE],
        Format::Bc1Srgb => [COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, NONE, NONE],
        Format::Bc2 => [COMPRESSED_RGBA_S3TC_DXT3_EXT, NONE, NONE],
        Format::Bc2Srgb => [COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT, NONE, NONE],
        Format::Bc3 => [COMPRESSED_RGBA_S3TC_DXT5_EXT, NONE, NONE],
        Format::Bc3Srgb => [COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT, NONE, NONE],
        Format::Bc4 => [COMPRESSED_RED_RGTC1, NONE, NONE],
        Format::Bc5 => [COMPRESSED_RG_RGTC2, NONE, NONE],
        Format::Bc6h => [COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, NONE, NONE],
        Format::Bc7 => [COMPRESSED_RGBA_BPTC_UNORM, NONE, NONE],
        Format::Bc7Srgb => [COMPRESSED_SRGB_ALPHA_BPTC_UNORM, NONE, NONE],
        Format::Etc2Rgb8 => [COMPRESSED_RGB8_ETC2, NONE, NONE],
        Format::Etc2Rgb8Srgb => [COMPRESSED_SRGB8_ETC2, NONE, NONE],
        Format::Etc2Rgba8 => [COMPRESSED_RGBA8_ETC2_EAC, NONE, NONE],
        Format::Etc2Rgba8Srgb => [COMPRESSED_SRGB8_ALPHA8_ETC2_EAC, NONE, NONE],
        Format::Bc4Snorm => [COMPRESSED_SIGNED_RED_RGTC1, NONE, NONE],
        Format::Bc5Snorm => [COMPRESSED_SIGNED_RG_RGTC2, NONE, NONE],
        Format::Bc6hSigned => [COMPRESSED_RGB_BPTC_SIGNED_FLOAT, NONE, NONE],
        Format::Etc2Rgb8A1 => [COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2, NONE, NONE],
        Format::Etc2Rgb8A1Srgb => [COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2, NONE, NONE],
        Format::EacR11 => [COMPRESSED_R11_EAC, NONE, NONE],
        Format::EacR11Snorm => [COMPRESSED_SIGNED_R11_EAC, NONE, NONE],
        Format::EacRg11 => [COMPRESSED_RG11_EAC, NONE, NONE],
        Format::EacRg11Snorm => [COMPRESSED_SIGNED_RG11_EAC, NONE, NONE],
        // GL numbers the block sizes in the same order, in one run for each colour space.
        astc => {
            let index = astc.astc_index().expect("every other format has its row");
            let first = [COMPRESSED_RGBA_ASTC_4x4_KHR, COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR];
            [first[index % 2] + index as u32 / 2, NONE, NONE]
        }
    };
    Texel { sized, transfer: [channels, number] }
}

/// Whether red and blue change places in bytes on their way into and out of a texture.
pub(crate) fn is_bgra(format: Format) -> bool {
    matches!(format, Format::Bgra8 | Format::Bgra8Srgb)
}

/// Whether it is one of the uncompressed, signed and normalised formats.
pub(crate) fn is_snorm(format: Format) -> bool {
    !format.is_integer() && matches!(texel(format).transfer[1], BYTE | SHORT)
}

/// The type of an attribute's numbers, and whether they are normalised.
pub(crate) fn vertex_type(format: VertexFormat) -> (u32, bool) {
    let by_width = |[one, two, four]: [u32; 3]| match format.bytes() / format.components() {
        1 => one,
        2 => two,
        _ => four,
    };
    let number = match format.encoding() {
        _ if format == VertexFormat::Unorm10x3A2 => UNSIGNED_INT_2_10_10_10_REV,
        Encoding::Float => by_width([NONE, HALF_FLOAT, FLOAT]),
        Encoding::Unorm | Encoding::Uint => by_width([UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT]),
        Encoding::Snorm | Encoding::Sint => by_width([BYTE, SHORT, INT]),
    };
    (number, matches!(format.encoding(), Encoding::Unorm | Encoding::Snorm))
}

pub(crate) fn texture_target(desc: &ImageDesc) -> u32 {
    match desc.kind {
        _ if desc.samples > 1 => TEXTURE_2D_MULTISAMPLE,
        TextureKind::D2 => TEXTURE_2D,
        TextureKind::Array => TEXTURE_2D_ARRAY,
        TextureKind::Cube => TEXTURE_CUBE_MAP,
        TextureKind::D3 => TEXTURE_3D,
        TextureKind::CubeArray => TEXTURE_CUBE_MAP_ARRAY,
    }
}

/// Whether GL addresses such a texture by three coordinates.
pub(crate) fn is_layered(target: u32) -> bool {
    matches!(target, TEXTURE_2D_ARRAY | TEXTURE_3D | TEXTURE_CUBE_MAP_ARRAY)
}

/// The target by which two-dimensional calls reach a texture, or one face of a cube.
pub(crate) fn face_target(target: u32, face: u32) -> u32 {
    if target == TEXTURE_CUBE_MAP { TEXTURE_CUBE_MAP_POSITIVE_X + face } else { target }
}

/// The bits of a blit that moves all that a format stores.
pub(crate) fn buffer_bits(format: Format) -> u32 {
    match format {
        _ if format.has_stencil() => DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT,
        _ if format.is_depth() => DEPTH_BUFFER_BIT,
        _ => COLOR_BUFFER_BIT,
    }
}

pub(crate) fn index_type(format: IndexFormat) -> u32 {
    match format {
        IndexFormat::U16 => UNSIGNED_SHORT,
        IndexFormat::U32 => UNSIGNED_INT,
    }
}

pub(crate) fn topology(topology: Topology) -> u32 {
    match topology {
        Topology::Points => POINTS,
        Topology::Lines => LINES,
        Topology::LineStrip => LINE_STRIP,
        Topology::Triangles => TRIANGLES,
        Topology::TriangleStrip => TRIANGLE_STRIP,
    }
}

pub(crate) fn compare(compare: Compare) -> u32 {
    match compare {
        Compare::Never => NEVER,
        Compare::Less => LESS,
        Compare::Equal => EQUAL,
        Compare::LessEqual => LEQUAL,
        Compare::Greater => GREATER,
        Compare::NotEqual => NOTEQUAL,
        Compare::GreaterEqual => GEQUAL,
        Compare::Always => ALWAYS,
    }
}

pub(crate) fn stencil_op(op: StencilOp) -> u32 {
    match op {
        StencilOp::Keep => KEEP,
        StencilOp::Zero => ZERO,
        StencilOp::Replace => REPLACE,
        StencilOp::IncrementClamp => INCR,
        StencilOp::DecrementClamp => DECR,
        StencilOp::Invert => INVERT,
        StencilOp::IncrementWrap => INCR_WRAP,
        StencilOp::DecrementWrap => DECR_WRAP,
    }
}

fn blend_factor(factor: BlendFactor) -> u32 {
    match factor {
        BlendFactor::Zero => ZERO,
        BlendFactor::One => ONE,
        BlendFactor::Src => SRC_COLOR,
        BlendFactor::OneMinusSrc => ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => DST_COLOR,
        BlendFactor::OneMinusDst => ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => ONE_MINUS_DST_ALPHA,
        BlendFactor::Constant => CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::SrcAlphaSaturated => SRC_ALPHA_SATURATE,
        BlendFactor::Src1 => SRC1_COLOR,
        BlendFactor::OneMinusSrc1 => ONE_MINUS_SRC1_COLOR,
        BlendFactor::Src1Alpha => SRC1_ALPHA,
        BlendFactor::OneMinusSrc1Alpha => ONE_MINUS_SRC1_ALPHA,
    }
}

fn blend_op(op: BlendOp) -> u32 {
    match op {
        BlendOp::Add => FUNC_ADD,
        BlendOp::Subtract => FUNC_SUBTRACT,
        BlendOp::ReverseSubtract => FUNC_REVERSE_SUBTRACT,
        BlendOp::Min => MIN,
        BlendOp::Max => MAX,
    }
}

pub(crate) fn wrap(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Clamp => CLAMP_TO_EDGE,
        Wrap::Repeat => REPEAT,
        Wrap::Mirror => MIRRORED_REPEAT,
        Wrap::Border => CLAMP_TO_BORDER,
    }
}

pub(crate) fn border_color(color: BorderColor) -> [f32; 4] {
    match color {
        BorderColor::Transparent => [0.0; 4],
        BorderColor::Black => [0.0, 0.0, 0.0, 1.0],
        BorderColor::White => [1.0; 4],
    }
}

/// A blend's factors and operations, in the order that GL takes them.
pub(crate) fn blend(Blend { color, alpha }: Blend) -> ([u32; 4], [u32; 2]) {
    let factors = [color.src, color.dst, alpha.src, alpha.dst].map(blend_factor);
    (factors, [color.op, alpha.op].map(blend_op))
}

pub(crate) fn color_mask(mask: ColorMask) -> [bool; 4] {
    [ColorMask::R, ColorMask::G, ColorMask::B, ColorMask::A].map(|bit| mask.contains(bit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_a_name_and_astc_is_in_gls_order() {
        assert!(Format::ALL.iter().all(|&format| texel(format).sized != NONE));
        assert_eq!(texel(Format::Astc8x6).sized, COMPRESSED_RGBA_ASTC_8x6_KHR);
        assert_eq!(texel(Format::Astc12x12Srgb).sized, COMPRESSED_SRGB8_ALPHA8_ASTC_12x12_KHR);
    }
}

//! upright's vocabulary in GL's enums.

use glow::*;
use upright_core::{
    BlendFactor, BlendOp, Compare, Format, IndexFormat, StencilOp, TextureKind, Topology,
    VertexFormat, Wrap,
};

/// A format as GL names it.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub sized: u32,
    /// The format and type of its pixels in memory; `NONE` for depth and compressed formats.
    pub transfer: [u32; 2],
}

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
        Format::Rgba8 | Format::Rgb8 => [RGBA8, RGBA, UNSIGNED_BYTE],
        Format::Rgba16F => [RGBA16F, RGBA, HALF_FLOAT],
        Format::Rgba32F => [RGBA32F, RGBA, FLOAT],
        Format::Rgba8Uint => [RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE],
        Format::Rgba8Sint => [RGBA8I, RGBA_INTEGER, BYTE],
        Format::Rgba16Uint => [RGBA16UI, RGBA_INTEGER, UNSIGNED_SHORT],
        Format::Rgba16Sint => [RGBA16I, RGBA_INTEGER, SHORT],
        Format::Rgba32Uint => [RGBA32UI, RGBA_INTEGER, UNSIGNED_INT],
        Format::Rgba32Sint => [RGBA32I, RGBA_INTEGER, INT],
        Format::Rgba8Srgb => [SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE],
        Format::Rgb10A2 => [RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV],
        Format::Rg11B10F => [R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV],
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
        _ => unreachable!("it is reported absent"),
    };
    Texel { sized, transfer: [channels, number] }
}

/// The type of an attribute's numbers, and whether they are normalised.
pub(crate) fn vertex_type(format: VertexFormat) -> (u32, bool) {
    use VertexFormat::*;
    match format {
        Float | Float2 | Float3 | Float4 => (FLOAT, false),
        Uint | Uint2 | Uint3 | Uint4 => (UNSIGNED_INT, false),
        Sint | Sint2 | Sint3 | Sint4 => (INT, false),
        Half2 | Half4 => (HALF_FLOAT, false),
        Unorm8x4 => (UNSIGNED_BYTE, true),
        Snorm8x4 => (BYTE, true),
        Uint8x4 => (UNSIGNED_BYTE, false),
        Unorm16x2 | Unorm16x4 => (UNSIGNED_SHORT, true),
        Snorm16x2 | Snorm16x4 => (SHORT, true),
        Uint16x2 | Uint16x4 => (UNSIGNED_SHORT, false),
        _ => unreachable!("it is reported absent"),
    }
}

pub(crate) fn texture_target(kind: TextureKind) -> u32 {
    match kind {
        TextureKind::D2 => TEXTURE_2D,
        TextureKind::Array => TEXTURE_2D_ARRAY,
        TextureKind::Cube => TEXTURE_CUBE_MAP,
        TextureKind::D3 => TEXTURE_3D,
        TextureKind::CubeArray => TEXTURE_CUBE_MAP_ARRAY,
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

pub(crate) fn blend_factor(factor: BlendFactor) -> u32 {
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
        _ => unreachable!("it is reported absent"),
    }
}

pub(crate) fn blend_op(op: BlendOp) -> u32 {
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

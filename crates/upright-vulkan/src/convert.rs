//! upright's vocabulary in Vulkan's: pure tables that every layer may use.

use ash::vk;
use upright_core::command::ClearColor;
use upright_core::shader::Stage;
use upright_core::{
    BlendFactor, BlendOp, BorderColor, ColorMask, Compare, Cull, DepthResolveMode, Filter, Format,
    FrontFace, IndexFormat, Rect, StencilOp, TextureKind, Topology, VertexFormat, Wrap,
};

/// The first choice; `Formats::raw` has the one that the device really uses.
pub(crate) fn format(value: Format) -> vk::Format {
    match value {
        Format::R8 => vk::Format::R8_UNORM,
        Format::R16F => vk::Format::R16_SFLOAT,
        Format::R32F => vk::Format::R32_SFLOAT,
        Format::R8Uint => vk::Format::R8_UINT,
        Format::R8Sint => vk::Format::R8_SINT,
        Format::R16Uint => vk::Format::R16_UINT,
        Format::R16Sint => vk::Format::R16_SINT,
        Format::R32Uint => vk::Format::R32_UINT,
        Format::R32Sint => vk::Format::R32_SINT,
        Format::Rg8 => vk::Format::R8G8_UNORM,
        Format::Rg16F => vk::Format::R16G16_SFLOAT,
        Format::Rg32F => vk::Format::R32G32_SFLOAT,
        Format::Rg8Uint => vk::Format::R8G8_UINT,
        Format::Rg8Sint => vk::Format::R8G8_SINT,
        Format::Rg16Uint => vk::Format::R16G16_UINT,
        Format::Rg16Sint => vk::Format::R16G16_SINT,
        Format::Rg32Uint => vk::Format::R32G32_UINT,
        Format::Rg32Sint => vk::Format::R32G32_SINT,
        Format::Rgba8 | Format::Rgb8 => vk::Format::R8G8B8A8_UNORM,
        Format::Rgba16F => vk::Format::R16G16B16A16_SFLOAT,
        Format::Rgba32F => vk::Format::R32G32B32A32_SFLOAT,
        Format::Rgba8Uint => vk::Format::R8G8B8A8_UINT,
        Format::Rgba8Sint => vk::Format::R8G8B8A8_SINT,
        Format::Rgba16Uint => vk::Format::R16G16B16A16_UINT,
        Format::Rgba16Sint => vk::Format::R16G16B16A16_SINT,
        Format::Rgba32Uint => vk::Format::R32G32B32A32_UINT,
        Format::Rgba32Sint => vk::Format::R32G32B32A32_SINT,
        Format::Rgba8Srgb => vk::Format::R8G8B8A8_SRGB,
        Format::Rgb10A2 => vk::Format::A2B10G10R10_UNORM_PACK32,
        Format::Rg11B10F => vk::Format::B10G11R11_UFLOAT_PACK32,
        Format::R8Snorm => vk::Format::R8_SNORM,
        Format::Rg8Snorm => vk::Format::R8G8_SNORM,
        Format::Rgba8Snorm => vk::Format::R8G8B8A8_SNORM,
        Format::R16 => vk::Format::R16_UNORM,
        Format::Rg16 => vk::Format::R16G16_UNORM,
        Format::Rgba16 => vk::Format::R16G16B16A16_UNORM,
        Format::R16Snorm => vk::Format::R16_SNORM,
        Format::Rg16Snorm => vk::Format::R16G16_SNORM,
        Format::Rgba16Snorm => vk::Format::R16G16B16A16_SNORM,
        Format::Bgra8 => vk::Format::B8G8R8A8_UNORM,
        Format::Bgra8Srgb => vk::Format::B8G8R8A8_SRGB,
        Format::Rgb10A2Uint => vk::Format::A2B10G10R10_UINT_PACK32,
        Format::Rgb9E5 => vk::Format::E5B9G9R9_UFLOAT_PACK32,
        Format::Depth16 => vk::Format::D16_UNORM,
        Format::Depth32F => vk::Format::D32_SFLOAT,
        Format::DepthStencil => vk::Format::D24_UNORM_S8_UINT,
        Format::Depth32FStencil => vk::Format::D32_SFLOAT_S8_UINT,
        Format::Bc1 => vk::Format::BC1_RGBA_UNORM_BLOCK,
        Format::Bc1Srgb => vk::Format::BC1_RGBA_SRGB_BLOCK,
        Format::Bc2 => vk::Format::BC2_UNORM_BLOCK,
        Format::Bc2Srgb => vk::Format::BC2_SRGB_BLOCK,
        Format::Bc3 => vk::Format::BC3_UNORM_BLOCK,
        Format::Bc3Srgb => vk::Format::BC3_SRGB_BLOCK,
        Format::Bc4 => vk::Format::BC4_UNORM_BLOCK,
        Format::Bc5 => vk::Format::BC5_UNORM_BLOCK,
        Format::Bc6h => vk::Format::BC6H_UFLOAT_BLOCK,
        Format::Bc7 => vk::Format::BC7_UNORM_BLOCK,
        Format::Bc7Srgb => vk::Format::BC7_SRGB_BLOCK,
        Format::Etc2Rgb8 => vk::Format::ETC2_R8G8B8_UNORM_BLOCK,
        Format::Etc2Rgb8Srgb => vk::Format::ETC2_R8G8B8_SRGB_BLOCK,
        Format::Etc2Rgba8 => vk::Format::ETC2_R8G8B8A8_UNORM_BLOCK,
        Format::Etc2Rgba8Srgb => vk::Format::ETC2_R8G8B8A8_SRGB_BLOCK,
        Format::Bc4Snorm => vk::Format::BC4_SNORM_BLOCK,
        Format::Bc5Snorm => vk::Format::BC5_SNORM_BLOCK,
        Format::Bc6hSigned => vk::Format::BC6H_SFLOAT_BLOCK,
        Format::Etc2Rgb8A1 => vk::Format::ETC2_R8G8B8A1_UNORM_BLOCK,
        Format::Etc2Rgb8A1Srgb => vk::Format::ETC2_R8G8B8A1_SRGB_BLOCK,
        Format::EacR11 => vk::Format::EAC_R11_UNORM_BLOCK,
        Format::EacR11Snorm => vk::Format::EAC_R11_SNORM_BLOCK,
        Format::EacRg11 => vk::Format::EAC_R11G11_UNORM_BLOCK,
        Format::EacRg11Snorm => vk::Format::EAC_R11G11_SNORM_BLOCK,
        // Vulkan lists them in the same order.
        astc => {
            let index = astc.astc_index().expect("all other formats are listed");
            vk::Format::from_raw(vk::Format::ASTC_4X4_UNORM_BLOCK.as_raw() + index as i32)
        }
    }
}

pub(crate) fn vertex_format(value: VertexFormat) -> vk::Format {
    match value {
        VertexFormat::Float => vk::Format::R32_SFLOAT,
        VertexFormat::Float2 => vk::Format::R32G32_SFLOAT,
        VertexFormat::Float3 => vk::Format::R32G32B32_SFLOAT,
        VertexFormat::Float4 => vk::Format::R32G32B32A32_SFLOAT,
        VertexFormat::Uint => vk::Format::R32_UINT,
        VertexFormat::Uint2 => vk::Format::R32G32_UINT,
        VertexFormat::Uint3 => vk::Format::R32G32B32_UINT,
        VertexFormat::Uint4 => vk::Format::R32G32B32A32_UINT,
        VertexFormat::Sint => vk::Format::R32_SINT,
        VertexFormat::Sint2 => vk::Format::R32G32_SINT,
        VertexFormat::Sint3 => vk::Format::R32G32B32_SINT,
        VertexFormat::Sint4 => vk::Format::R32G32B32A32_SINT,
        VertexFormat::Half => vk::Format::R16_SFLOAT,
        VertexFormat::Half2 => vk::Format::R16G16_SFLOAT,
        VertexFormat::Half4 => vk::Format::R16G16B16A16_SFLOAT,
        VertexFormat::Unorm8 => vk::Format::R8_UNORM,
        VertexFormat::Unorm8x2 => vk::Format::R8G8_UNORM,
        VertexFormat::Unorm8x4 => vk::Format::R8G8B8A8_UNORM,
        VertexFormat::Snorm8 => vk::Format::R8_SNORM,
        VertexFormat::Snorm8x2 => vk::Format::R8G8_SNORM,
        VertexFormat::Snorm8x4 => vk::Format::R8G8B8A8_SNORM,
        VertexFormat::Uint8 => vk::Format::R8_UINT,
        VertexFormat::Uint8x2 => vk::Format::R8G8_UINT,
        VertexFormat::Uint8x4 => vk::Format::R8G8B8A8_UINT,
        VertexFormat::Sint8 => vk::Format::R8_SINT,
        VertexFormat::Sint8x2 => vk::Format::R8G8_SINT,
        VertexFormat::Sint8x4 => vk::Format::R8G8B8A8_SINT,
        VertexFormat::Unorm16 => vk::Format::R16_UNORM,
        VertexFormat::Unorm16x2 => vk::Format::R16G16_UNORM,
        VertexFormat::Unorm16x4 => vk::Format::R16G16B16A16_UNORM,
        VertexFormat::Snorm16 => vk::Format::R16_SNORM,
        VertexFormat::Snorm16x2 => vk::Format::R16G16_SNORM,
        VertexFormat::Snorm16x4 => vk::Format::R16G16B16A16_SNORM,
        VertexFormat::Uint16 => vk::Format::R16_UINT,
        VertexFormat::Uint16x2 => vk::Format::R16G16_UINT,
        VertexFormat::Uint16x4 => vk::Format::R16G16B16A16_UINT,
        VertexFormat::Sint16 => vk::Format::R16_SINT,
        VertexFormat::Sint16x2 => vk::Format::R16G16_SINT,
        VertexFormat::Sint16x4 => vk::Format::R16G16B16A16_SINT,
        VertexFormat::Unorm10x3A2 => vk::Format::A2B10G10R10_UNORM_PACK32,
        VertexFormat::Unorm8x4Bgra => vk::Format::B8G8R8A8_UNORM,
    }
}

pub(crate) fn index_type(value: IndexFormat) -> vk::IndexType {
    match value {
        IndexFormat::U16 => vk::IndexType::UINT16,
        IndexFormat::U32 => vk::IndexType::UINT32,
    }
}

pub(crate) fn view_type(value: TextureKind) -> vk::ImageViewType {
    match value {
        TextureKind::D2 => vk::ImageViewType::TYPE_2D,
        TextureKind::Array => vk::ImageViewType::TYPE_2D_ARRAY,
        TextureKind::Cube => vk::ImageViewType::CUBE,
        TextureKind::D3 => vk::ImageViewType::TYPE_3D,
        TextureKind::CubeArray => vk::ImageViewType::CUBE_ARRAY,
    }
}

pub(crate) fn stage(value: Stage) -> vk::ShaderStageFlags {
    match value {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
    }
}

pub(crate) fn topology(value: Topology) -> vk::PrimitiveTopology {
    match value {
        Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
    }
}

pub(crate) fn color_mask(mask: ColorMask) -> vk::ColorComponentFlags {
    vk::ColorComponentFlags::from_raw(mask.bits().into())
}

pub(crate) fn front_face(value: FrontFace) -> vk::FrontFace {
    match value {
        FrontFace::Ccw => vk::FrontFace::COUNTER_CLOCKWISE,
        FrontFace::Cw => vk::FrontFace::CLOCKWISE,
    }
}

pub(crate) fn cull(value: Cull) -> vk::CullModeFlags {
    match value {
        Cull::None => vk::CullModeFlags::NONE,
        Cull::Front => vk::CullModeFlags::FRONT,
        Cull::Back => vk::CullModeFlags::BACK,
    }
}

pub(crate) fn compare(value: Compare) -> vk::CompareOp {
    match value {
        Compare::Never => vk::CompareOp::NEVER,
        Compare::Less => vk::CompareOp::LESS,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Always => vk::CompareOp::ALWAYS,
    }
}

pub(crate) fn stencil_op(value: StencilOp) -> vk::StencilOp {
    match value {
        StencilOp::Keep => vk::StencilOp::KEEP,
        StencilOp::Zero => vk::StencilOp::ZERO,
        StencilOp::Replace => vk::StencilOp::REPLACE,
        StencilOp::IncrementClamp => vk::StencilOp::INCREMENT_AND_CLAMP,
        StencilOp::DecrementClamp => vk::StencilOp::DECREMENT_AND_CLAMP,
        StencilOp::Invert => vk::StencilOp::INVERT,
        StencilOp::IncrementWrap => vk::StencilOp::INCREMENT_AND_WRAP,
        StencilOp::DecrementWrap => vk::StencilOp::DECREMENT_AND_WRAP,
    }
}

pub(crate) fn blend_factor(value: BlendFactor) -> vk::BlendFactor {
    match value {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::Src => vk::BlendFactor::SRC_COLOR,
        BlendFactor::OneMinusSrc => vk::BlendFactor::ONE_MINUS_SRC_COLOR,
        BlendFactor::SrcAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Dst => vk::BlendFactor::DST_COLOR,
        BlendFactor::OneMinusDst => vk::BlendFactor::ONE_MINUS_DST_COLOR,
        BlendFactor::DstAlpha => vk::BlendFactor::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => vk::BlendFactor::ONE_MINUS_DST_ALPHA,
        BlendFactor::Constant => vk::BlendFactor::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
        BlendFactor::SrcAlphaSaturated => vk::BlendFactor::SRC_ALPHA_SATURATE,
        BlendFactor::Src1 => vk::BlendFactor::SRC1_COLOR,
        BlendFactor::OneMinusSrc1 => vk::BlendFactor::ONE_MINUS_SRC1_COLOR,
        BlendFactor::Src1Alpha => vk::BlendFactor::SRC1_ALPHA,
        BlendFactor::OneMinusSrc1Alpha => vk::BlendFactor::ONE_MINUS_SRC1_ALPHA,
    }
}

pub(crate) fn blend_op(value: BlendOp) -> vk::BlendOp {
    match value {
        BlendOp::Add => vk::BlendOp::ADD,
        BlendOp::Subtract => vk::BlendOp::SUBTRACT,
        BlendOp::ReverseSubtract => vk::BlendOp::REVERSE_SUBTRACT,
        BlendOp::Min => vk::BlendOp::MIN,
        BlendOp::Max => vk::BlendOp::MAX,
    }
}

pub(crate) fn filter(value: Filter) -> vk::Filter {
    match value {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    }
}

pub(crate) fn mipmap_mode(value: Filter) -> vk::SamplerMipmapMode {
    match value {
        Filter::Nearest => vk::SamplerMipmapMode::NEAREST,
        Filter::Linear => vk::SamplerMipmapMode::LINEAR,
    }
}

pub(crate) fn address_mode(value: Wrap) -> vk::SamplerAddressMode {
    match value {
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
    }
}

pub(crate) fn border_color(value: BorderColor) -> vk::BorderColor {
    match value {
        BorderColor::Transparent => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        BorderColor::Black => vk::BorderColor::FLOAT_OPAQUE_BLACK,
        BorderColor::White => vk::BorderColor::FLOAT_OPAQUE_WHITE,
    }
}

pub(crate) fn resolve_mode(value: DepthResolveMode) -> vk::ResolveModeFlags {
    match value {
        DepthResolveMode::Min => vk::ResolveModeFlags::MIN,
        DepthResolveMode::Max => vk::ResolveModeFlags::MAX,
        DepthResolveMode::Sample0 => vk::ResolveModeFlags::SAMPLE_ZERO,
    }
}

#[inline]
pub(crate) fn clear_color(value: ClearColor) -> vk::ClearValue {
    let color = match value {
        ClearColor::Float(float32) => vk::ClearColorValue { float32 },
        ClearColor::Uint(uint32) => vk::ClearColorValue { uint32 },
        ClearColor::Sint(int32) => vk::ClearColorValue { int32 },
    };
    vk::ClearValue { color }
}

#[inline]
pub(crate) fn clear_depth_stencil(depth: f32, stencil: u8) -> vk::ClearValue {
    vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: stencil.into() } }
}

#[inline]
pub(crate) fn rect(Rect { x, y, width, height }: Rect) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
}

pub(crate) fn offset([x, y, z]: [u32; 3]) -> vk::Offset3D {
    vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 }
}

pub(crate) fn extent([width, height]: [u32; 2], depth: u32) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

/// Vulkan's clip y points down, so the backend's own row order takes a negative height.
pub(crate) fn viewport(rect: Rect, flipped: bool, [lowest, highest]: [f32; 2]) -> vk::Viewport {
    let (width, height) = (rect.width as f32, rect.height as f32);
    // One that starts beyond the device's bounds is moved to their edge: still off the target.
    let place = |start: i32, length: f32| (start as f32).min(highest - length).max(lowest);
    let (x, top) = (place(rect.x, width), place(rect.y, height));
    let (y, height) = if flipped { (top, height) } else { (top + height, -height) };
    vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(rect: Rect, flipped: bool) -> [f32; 4] {
        let it = viewport(rect, flipped, [-8192.0, 8191.0]);
        [it.x, it.y, it.width, it.height]
    }

    #[test]
    fn a_viewport_covers_the_same_rows_either_way_up() {
        assert_eq!(placed(Rect::new(5, 1, 2, 3), false), [5.0, 4.0, 2.0, -3.0]);
        assert_eq!(placed(Rect::new(5, 1, 2, 3), true), [5.0, 1.0, 2.0, 3.0]);
    }

    #[test]
    fn a_far_viewport_stays_within_the_devices_bounds() {
        let far = Rect::new(i32::MAX, i32::MIN, 100, 100);
        assert_eq!(placed(far, true), [8091.0, -8192.0, 100.0, 100.0]);
    }
}

//! Portable mode: what nearly every WebGL2 device has, for developing on the desktop what must run
//! in a browser.
//!
//! Everything here is a list of what is allowed, so a new capability or format is off until it is
//! listed. The device must have it too.

use upright_core::Format::*;
use upright_core::{Capability, Caps, Format, FormatCaps, Limits, Result, ensure};

/// What WebGL2 has, or upright emulates there, without an extension.
const CORE: &[Capability] = &[Capability::StencilResolve, Capability::DrawParameters];

const CAPABILITY_EXTENSIONS: &[(&str, Capability)] = &[
    ("EXT_clip_control", Capability::PreciseDepth),
    ("EXT_depth_clamp", Capability::DepthClamp),
    ("EXT_disjoint_timer_query_webgl2", Capability::Timing),
    ("EXT_texture_filter_anisotropic", Capability::Anisotropy),
    ("OES_draw_buffers_indexed", Capability::IndependentBlend),
    ("OES_sample_variables", Capability::SampleShading),
    ("WEBGL_blend_func_extended", Capability::DualSourceBlending),
    ("WEBGL_clip_cull_distance", Capability::ClipDistances),
    ("WEBGL_polygon_mode", Capability::Wireframe),
    ("WEBGL_provoking_vertex", Capability::FirstVertexFlat),
];

const SAMPLE: u8 = 1;
const FILTER: u8 = 2;
const RENDER: u8 = 4;
const BLEND: u8 = 8;
const ALL: u8 = SAMPLE | FILTER | RENDER | BLEND;

const HALVES: &[Format] = &[R16F, Rg16F, Rgba16F];
const FLOATS: &[Format] = &[R32F, Rg32F, Rgba32F];
const SNORM8: &[Format] = &[R8Snorm, Rg8Snorm, Rgba8Snorm];

/// The uses that some formats have in WebGL2 itself.
const CORE_FORMATS: &[(&[Format], u8)] = &[
    (&[R8, Rg8, Rgb8, Rgba8, Rgba8Srgb, Bgra8, Bgra8Srgb, Rgb10A2], ALL),
    (&[Depth16, Depth32F, DepthStencil, Depth32FStencil], SAMPLE | FILTER | RENDER),
    (&[R8Uint, R8Sint, R16Uint, R16Sint, R32Uint, R32Sint, Rgb10A2Uint], SAMPLE | RENDER),
    (&[Rg8Uint, Rg8Sint, Rg16Uint, Rg16Sint, Rg32Uint, Rg32Sint], SAMPLE | RENDER),
    (&[Rgba8Uint, Rgba8Sint, Rgba16Uint, Rgba16Sint, Rgba32Uint, Rgba32Sint], SAMPLE | RENDER),
    (&[Rg11B10F, Rgb9E5], SAMPLE | FILTER),
    (HALVES, SAMPLE | FILTER),
    (SNORM8, SAMPLE | FILTER),
    (FLOATS, SAMPLE),
];

const FORMAT_EXTENSIONS: &[(&str, &[Format], u8)] = &[
    ("EXT_color_buffer_float", &[R16F, Rg16F, Rgba16F, Rg11B10F], RENDER | BLEND),
    ("EXT_color_buffer_float", FLOATS, RENDER),
    ("EXT_color_buffer_half_float", HALVES, RENDER | BLEND),
    ("EXT_float_blend", FLOATS, BLEND),
    ("EXT_render_snorm", SNORM8, RENDER | BLEND),
    ("EXT_texture_compression_bptc", &[Bc6h, Bc6hSigned, Bc7, Bc7Srgb], SAMPLE | FILTER),
    ("EXT_texture_compression_rgtc", &[Bc4, Bc4Snorm, Bc5, Bc5Snorm], SAMPLE | FILTER),
    ("EXT_texture_norm16", &[R16, Rg16, Rgba16], ALL),
    ("EXT_texture_norm16", &[R16Snorm, Rg16Snorm, Rgba16Snorm], SAMPLE | FILTER),
    ("OES_texture_float_linear", FLOATS, FILTER),
    ("WEBGL_compressed_texture_astc", Format::ALL.split_at(Astc4x4 as usize).1, SAMPLE | FILTER),
    ("WEBGL_compressed_texture_etc", &[Etc2Rgb8, Etc2Rgb8A1, Etc2Rgba8], SAMPLE | FILTER),
    (
        "WEBGL_compressed_texture_etc",
        &[Etc2Rgb8Srgb, Etc2Rgb8A1Srgb, Etc2Rgba8Srgb],
        SAMPLE | FILTER,
    ),
    (
        "WEBGL_compressed_texture_etc",
        &[EacR11, EacR11Snorm, EacRg11, EacRg11Snorm],
        SAMPLE | FILTER,
    ),
    ("WEBGL_compressed_texture_s3tc", &[Bc1, Bc2, Bc3], SAMPLE | FILTER),
    ("WEBGL_compressed_texture_s3tc_srgb", &[Bc1Srgb, Bc2Srgb, Bc3Srgb], SAMPLE | FILTER),
    ("WEBGL_render_shared_exponent", &[Rgb9E5], RENDER | BLEND),
];

/// Cuts a device's capabilities down to WebGL2 with these extensions.
pub(crate) fn restrict(caps: &mut Caps, extensions: &[String]) -> Result<()> {
    let mut known: Vec<_> = CAPABILITY_EXTENSIONS.iter().map(|row| row.0).collect();
    known.extend(FORMAT_EXTENSIONS.iter().map(|row| row.0));
    known.dedup();
    for name in extensions {
        ensure!(
            known.contains(&name.as_str()),
            Invalid,
            "portable mode knows no extension \"{name}\"; it knows {}",
            known.join(", ")
        );
    }
    let is_asked = |name: &str| extensions.iter().any(|asked| asked == name);
    (caps.capabilities, caps.native.withheld) = caps.capabilities.iter().partition(|&capability| {
        CORE.contains(capability)
            || CAPABILITY_EXTENSIONS.iter().any(|(name, it)| it == capability && is_asked(name))
    });
    for (format, can) in Format::ALL.iter().zip(&mut caps.formats) {
        let asked =
            FORMAT_EXTENSIONS.iter().filter(|row| is_asked(row.0)).map(|row| (row.1, row.2));
        let rows = CORE_FORMATS.iter().copied().chain(asked).filter(|row| row.0.contains(format));
        *can = restrict_format(*format, *can, rows.fold(0, |uses, row| uses | row.1));
    }
    caps.limits = restrict_limits(caps.limits);
    if !caps.has(Capability::Anisotropy) {
        caps.limits.anisotropy = 1;
    }
    Ok(())
}

fn restrict_format(format: Format, own: FormatCaps, uses: u8) -> FormatCaps {
    let renderable = own.renderable && uses & RENDER != 0;
    // Multisampling is optional for 32-bit floats, and absent for integers.
    let counts = if format.is_integer() || FLOATS.contains(&format) { 1 } else { 1 | 4 };
    FormatCaps {
        sampleable: own.sampleable && uses & SAMPLE != 0,
        filterable: own.filterable && uses & FILTER != 0,
        renderable,
        blendable: own.blendable && renderable && uses & BLEND != 0,
        storage: false,
        copy_source: own.copy_source && renderable,
        sample_counts: if renderable { own.sample_counts & counts } else { 0 },
    }
}

fn restrict_limits(own: Limits) -> Limits {
    Limits {
        texture_size: own.texture_size.min(4096),
        cube_size: own.cube_size.min(4096),
        volume_size: own.volume_size.min(2048),
        array_layers: own.array_layers.min(256),
        color_buffers: own.color_buffers.min(4),
        buffer_bytes: own.buffer_bytes.min(1 << 28),
        uniform_block_bytes: own.uniform_block_bytes.min(16384),
        binding_alignment: own.binding_alignment.max(256),
        textures: own.textures.min(16),
        uniform_buffers: own.uniform_buffers.min(12),
        vertex_attributes: own.vertex_attributes.min(16),
        vertex_stride: own.vertex_stride.min(255),
        varyings: own.varyings.min(15),
        anisotropy: own.anisotropy.min(16),
        views: own.views.min(6),
        storage_buffers: 0,
        storage_textures: 0,
        storage_block_bytes: 0,
        workgroups: 0,
        workgroup_size: [0; 3],
        workgroup_invocations: 0,
        workgroup_bytes: 0,
    }
}

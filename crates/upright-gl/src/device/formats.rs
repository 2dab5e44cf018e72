//! What the context can do with each format.

use super::api::Api;
use super::features::NATIVE;
use crate::convert;
use upright_core::Format::{self, *};
use upright_core::{ColorSpace, FormatCaps};

pub(crate) fn query(api: &Api, format: Format, resolves_encoded_srgb: bool) -> FormatCaps {
    let features = api.features;
    if format.is_compressed() {
        let sampleable = has_compression(api, format);
        let copy_source = sampleable && api.extensions.has_copy_image() && has_aliases(api, format);
        return FormatCaps {
            sampleable,
            filterable: sampleable,
            copy_source,
            ..Default::default()
        };
    }
    let offered = |extension| features.desktop() || api.has(extension);
    let norm16 = matches!(format, R16 | Rg16 | Rgba16 | R16Snorm | Rg16Snorm | Rgba16Snorm);
    if norm16 && !offered("EXT_texture_norm16") {
        return FormatCaps::default();
    }
    let counts = |target| {
        let counts = api.extensions.sample_counts(&api.gl, target, convert::texel(format).sized);
        let counts = counts.into_iter().map(i32::cast_unsigned);
        counts.filter(|count| count.is_power_of_two() && *count <= 32).fold(1, |all, it| all | it)
    };
    let float_targets = || features.since(32, 0) || api.has("EXT_color_buffer_float");
    let full_float = matches!(format, R32F | Rg32F | Rgba32F);
    let renderable = match format {
        R16F | Rg16F | Rgba16F => float_targets() || api.has("EXT_color_buffer_half_float"),
        R32F | Rg32F | Rgba32F | Rg11B10F => float_targets(),
        Rgb9E5 => false,
        // Mesa's ES (22.3) reads negative texels as zero, so there they are read from a copy.
        _ if convert::is_snorm(format) => {
            features.desktop()
                || api.has("EXT_render_snorm") && (!NATIVE || api.extensions.has_copy_image())
        }
        _ => true,
    };
    let sample_counts = match renderable {
        false => 0,
        // Either kind of storage may be asked for.
        true if features.es31() => {
            counts(glow::RENDERBUFFER) & counts(glow::TEXTURE_2D_MULTISAMPLE)
        }
        true if format.is_integer() => 1,
        // No shader can load the samples to average them in linear light.
        true if resolves_encoded_srgb && format.color_space() == ColorSpace::Srgb => 1,
        true => counts(glow::RENDERBUFFER),
    };
    let color = !format.is_depth();
    FormatCaps {
        sampleable: true,
        renderable,
        filterable: !format.is_integer() && (!full_float || offered("OES_texture_float_linear")),
        blendable: renderable
            && color
            && !format.is_integer()
            && (!full_float || offered("EXT_float_blend")),
        storage: features.es31()
            && color
            && format != Rgb9E5
            && format.color_space() == ColorSpace::Linear
            && (is_core_image_format(format) || offered("NV_image_formats")),
        copy_source: color && (renderable || api.extensions.has_copy_image()),
        sample_counts,
    }
}

/// Whether every ES 3.1 shader can declare a storage texture of this linear colour format.
fn is_core_image_format(format: Format) -> bool {
    match format.channels() {
        1 => format.block_bytes() == 4,
        4 => !matches!(format, Rgb10A2 | Rgb10A2Uint | Rgba16 | Rgba16Snorm),
        _ => false,
    }
}

fn is_etc(format: Format) -> bool {
    let names = glow::COMPRESSED_R11_EAC..=glow::COMPRESSED_SRGB8_ALPHA8_ETC2_EAC;
    names.contains(&convert::texel(format).sized)
}

/// Whether views and copies may take its bytes for another format's. Desktop GL allows that for
/// neither ETC2 nor ASTC.
pub(crate) fn has_aliases(api: &Api, format: Format) -> bool {
    !(api.features.desktop() && (is_etc(format) || format.astc_index().is_some()))
}

fn has_compression(api: &Api, format: Format) -> bool {
    let desktop = api.features.desktop();
    let s3tc =
        if NATIVE { "EXT_texture_compression_s3tc" } else { "WEBGL_compressed_texture_s3tc" };
    match format {
        Bc1 | Bc2 | Bc3 => api.has(s3tc),
        Bc1Srgb | Bc2Srgb | Bc3Srgb if NATIVE => {
            let srgb = ["EXT_texture_compression_s3tc_srgb", "EXT_texture_sRGB", "NV_sRGB_formats"];
            api.has(s3tc) && (desktop || srgb.iter().any(|name| api.has(name)))
        }
        Bc1Srgb | Bc2Srgb | Bc3Srgb => api.has("WEBGL_compressed_texture_s3tc_srgb"),
        Bc4 | Bc5 | Bc4Snorm | Bc5Snorm => desktop || api.has("EXT_texture_compression_rgtc"),
        Bc6h | Bc6hSigned | Bc7 | Bc7Srgb if desktop => {
            api.features.since(0, 42) || api.has("ARB_texture_compression_bptc")
        }
        Bc6h | Bc6hSigned | Bc7 | Bc7Srgb => api.has("EXT_texture_compression_bptc"),
        _ if is_etc(format) && NATIVE => {
            api.features.since(30, 43) || api.has("ARB_ES3_compatibility")
        }
        _ if is_etc(format) => api.has("WEBGL_compressed_texture_etc"),
        _ if NATIVE => api.has("KHR_texture_compression_astc_ldr"),
        _ => api.has("WEBGL_compressed_texture_astc"),
    }
}

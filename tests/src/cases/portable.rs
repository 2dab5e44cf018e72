//! Portable mode allows what nearly every WebGL2 device has, and the extensions that are named.

use crate::kit::*;
use Capability::*;

cases![only_what_every_browser_has_is_allowed, each_extension_allows_its_own_features_alone];

/// This backend's device, whatever limits the run has put on the case's own.
fn plain(cx: &Context) -> DeviceBuilder {
    Device::builder().backend(cx.caps().backend).debug(false)
}

async fn only_what_every_browser_has_is_allowed(cx: &mut Context) -> Outcome {
    let device = &plain(cx).portable(true).build()?;
    let (caps, limits) = (device.caps(), device.caps().limits);
    let allowed = Vec::from_iter(Capability::ALL.iter().filter(|wanted| caps.has(**wanted)));
    // Neither needs an extension.
    assert!(
        allowed.iter().all(|has| [StencilResolve, DrawParameters].contains(has)),
        "{allowed:?}"
    );
    assert_eq!([limits.texture_size, limits.color_buffers], [4096, 4]);
    assert!(
        limits.cube_size <= 4096 && limits.textures <= 16 && limits.anisotropy <= 1,
        "{limits:?}"
    );
    assert_eq!([limits.storage_buffers, limits.storage_textures, limits.workgroups], [0; 3]);

    for &format in Format::ALL {
        let (can, name) = (caps.format(format), format!("{format:?}"));
        let is_float = name.ends_with('F') && !format.is_depth();
        let is_norm16 = name.trim_end_matches("Snorm").ends_with("16") && !format.is_depth();
        let never_drawn = is_float || name.ends_with("Snorm") || format == Format::Rgb9E5;
        assert!(!can.storage && can.sample_counts < 8, "{name}: {can:?}");
        assert!(!(can.sampleable && (format.is_compressed() || is_norm16)), "{name}");
        assert!(!(can.renderable && never_drawn), "{name}");
        assert!(!(can.filterable && is_float && name.ends_with("32F")), "{name}");
        assert!(!format.is_integer() || can.sample_counts == 1, "{name}");
    }

    expect_error(Texture::sized(4097, 1).build(device), ErrorKind::Size, &["4096"])?;
    let five = (0..5).map(|_| Texture::sized(1, 1).build(device)).collect::<Result<Vec<_>>>()?;
    expect_error(
        RenderTarget::builder().color_buffers(&five).build(device),
        ErrorKind::Limit,
        &["4"],
    )?;
    let half = RenderTarget::sized(1, 1).format(Format::Rgba16F).build(device);
    expect_error(half, ErrorKind::Format, &["Rgba16F"])?;
    let unknown = plain(cx).portable_extensions(&["EXT_colour_buffer_float"]).build();
    expect_error(unknown, ErrorKind::Invalid, &["EXT_colour_buffer_float"])
}

type Feature = fn(&Caps) -> bool;

/// Extensions, each with one thing that it allows.
const EXTENSIONS: [(&str, Feature); 20] = [
    ("EXT_color_buffer_float", |caps| caps.format(Format::R32F).renderable),
    ("OES_texture_float_linear", |caps| caps.format(Format::Rgba32F).filterable),
    ("EXT_texture_filter_anisotropic", |caps| caps.has(Anisotropy)),
    ("EXT_clip_control", |caps| caps.has(PreciseDepth)),
    ("EXT_disjoint_timer_query_webgl2", |caps| caps.has(Timing)),
    ("OES_draw_buffers_indexed", |caps| caps.has(IndependentBlend)),
    ("WEBGL_provoking_vertex", |caps| caps.has(FirstVertexFlat)),
    ("EXT_depth_clamp", |caps| caps.has(DepthClamp)),
    ("WEBGL_polygon_mode", |caps| caps.has(Wireframe)),
    ("WEBGL_blend_func_extended", |caps| caps.has(DualSourceBlending)),
    ("WEBGL_clip_cull_distance", |caps| caps.has(ClipDistances)),
    ("EXT_texture_norm16", |caps| caps.format(Format::Rg16).sampleable),
    ("EXT_render_snorm", |caps| caps.format(Format::Rgba8Snorm).renderable),
    ("WEBGL_render_shared_exponent", |caps| caps.format(Format::Rgb9E5).renderable),
    ("WEBGL_compressed_texture_s3tc", |caps| caps.format(Format::Bc3).sampleable),
    ("WEBGL_compressed_texture_s3tc_srgb", |caps| caps.format(Format::Bc1Srgb).sampleable),
    ("EXT_texture_compression_rgtc", |caps| caps.format(Format::Bc5Snorm).sampleable),
    ("EXT_texture_compression_bptc", |caps| caps.format(Format::Bc7Srgb).sampleable),
    ("WEBGL_compressed_texture_etc", |caps| caps.format(Format::EacR11).sampleable),
    ("WEBGL_compressed_texture_astc", |caps| caps.format(Format::Astc6x5).sampleable),
];

/// Each device names the extensions whose number has one bit set. Any two differ in some bit.
async fn each_extension_allows_its_own_features_alone(cx: &mut Context) -> Outcome {
    let own = plain(cx).build()?.caps().clone();
    for bit in 0..5 {
        let is_named = |index: usize| (index + 1) >> bit & 1 == 1;
        let names = (0..EXTENSIONS.len()).filter(|at| is_named(*at)).map(|at| EXTENSIONS[at].0);
        let device = plain(cx).portable_extensions(&Vec::from_iter(names)).build()?;
        for (index, (name, has)) in EXTENSIONS.into_iter().enumerate() {
            assert_eq!(has(device.caps()), is_named(index) && has(&own), "{name}, bit {bit}");
        }
        assert!(!device.caps().has(Compute) && !device.caps().format(Format::R32F).blendable);
    }
    let half = plain(cx).portable_extensions(&["EXT_color_buffer_half_float"]).build()?;
    let renderable =
        [Format::Rgba16F, Format::Rgba32F].map(|format| half.caps().format(format).renderable);
    assert_eq!(renderable, [own.format(Format::Rgba16F).renderable, false]);
    Ok(())
}

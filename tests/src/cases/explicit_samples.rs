//! Multisampled textures: resolve buffers, and samples loaded one by one.

use super::hidden_samples::three_outputs;
use crate::kit::*;

cases![
    multisampled_textures_set_the_targets_samples,
    resolve_buffers_may_leave_gaps,
    a_resolve_buffer_must_match_its_source,
    resolve_buffers_obey_the_pass_and_not_auto_resolve,
    stored_samples_load_one_by_one,
    a_multisampled_texture_reads_back_resolved,
];

/// A 4x texture; the case skips where there are none.
pub fn multisampled(cx: &Context, format: Format, [width, height]: [u32; 2]) -> Outcome<Texture> {
    cx.require(
        Capability::MultisampledTextures,
        Texture::sized(width, height).format(format).samples(4).build(cx),
    )
}

async fn multisampled_textures_set_the_targets_samples(cx: &mut Context) -> Outcome {
    let color = multisampled(cx, Format::Rgba8, [4, 4])?;
    let around = || RenderTarget::builder().color_buffer(&color);
    assert_eq!(around().build(cx)?.samples(), 4);
    assert_eq!(
        around().samples(4).depth_texture(true).build(cx)?.depth_buffer().map(Texture::samples),
        Some(4)
    );
    expect_error(around().samples(1).build(cx), ErrorKind::Samples, &["conflict"])?;
    expect_error(around().mip_level(1).build(cx), ErrorKind::OutOfRange, &["level"])?;
    let depth = Texture::sized(4, 4).format(Format::Depth32F).name("flat").build(cx)?;
    expect_error(around().depth_buffer(&depth).build(cx), ErrorKind::Samples, &["flat"])?;
    expect_error(
        Texture::sized(4, 4).samples(4).mipmaps().build(cx),
        ErrorKind::Samples,
        &["one level"],
    )?;
    expect_error(color.write(cx, &[RED; 16]), ErrorKind::Samples, &["draw into"])
}

async fn resolve_buffers_may_leave_gaps(cx: &mut Context) -> Outcome {
    let formats = [Format::Rgba8, Format::Rg8, Format::R8];
    let colors = formats
        .iter()
        .map(|format| multisampled(cx, *format, [4, 4]))
        .collect::<Outcome<Vec<_>>>()?;
    let resolves = formats.map(|format| Texture::sized(4, 4).format(format).build(cx).unwrap());
    resolves[1].write(cx, &[[7u8, 9]; 16])?;
    let options = RenderTarget::builder().color_buffers(&colors);
    let target =
        options.resolve_buffer(0, &resolves[0]).resolve_buffer(2, &resolves[2]).build(cx)?;
    assert_eq!((target.resolve_buffer(1), target.resolve_buffer(2)), (None, Some(&resolves[2])));
    let pipeline = three_outputs(cx)?;
    clearing(&target, BLUE)?.render(cx, |draw| {
        draw.uniforms(&1.0f32);
        draw.quad(&pipeline);
    })?;
    cx.read(&resolves[0]).await?.expect_all(RED)?;
    cx.read(&resolves[1]).await?.expect_all([7u8, 9])?;
    cx.read(&resolves[2]).await?.expect_all(64u8)?;
    // Samples that were not resolved are stored, and those that were are not.
    cx.read(&colors[1]).await?.expect_all([0u8, 255])?;
    expect_error(cx.read(&colors[0]).await, ErrorKind::Discarded, &[])
}

async fn a_resolve_buffer_must_match_its_source(cx: &mut Context) -> Outcome {
    let (color, other) =
        (multisampled(cx, Format::Rgba8, [4, 4])?, multisampled(cx, Format::Rgba8, [4, 4])?);
    let plain = |width, format| Texture::sized(width, 4).format(format).name("wrong").build(cx);
    let pair = |color, index, resolve: &Texture| {
        RenderTarget::builder().color_buffer(color).resolve_buffer(index, resolve).build(cx)
    };
    let fitting = plain(4, Format::Rgba8)?;
    expect_error(pair(&color, 0, &plain(5, Format::Rgba8)?), ErrorKind::Size, &["wrong", "5x4"])?;
    expect_error(
        pair(&color, 0, &plain(4, Format::Rgba8Srgb)?),
        ErrorKind::Format,
        &["wrong", "Rgba8Srgb"],
    )?;
    expect_error(pair(&color, 0, &other), ErrorKind::Samples, &["one sample"])?;
    expect_error(pair(&color, 1, &fitting), ErrorKind::OutOfRange, &["1"])?;
    expect_error(
        pair(&fitting, 0, &plain(4, Format::Rgba8)?),
        ErrorKind::Samples,
        &["multisampled"],
    )?;
    let floats = multisampled(cx, Format::R32F, [4, 4])?;
    expect_error(pair(&floats, 0, &plain(4, Format::R32F)?), ErrorKind::Format, &["custom resolve"])
}

async fn resolve_buffers_obey_the_pass_and_not_auto_resolve(cx: &mut Context) -> Outcome {
    let (color, depth) =
        (multisampled(cx, Format::Rgba8, [2, 2])?, multisampled(cx, Format::Depth32F, [2, 2])?);
    let (colors, depths) =
        (Texture::sized(2, 2).build(cx)?, Texture::sized(2, 2).format(Format::R32F).build(cx)?);
    let options = RenderTarget::builder().color_buffer(&color).resolve_buffer(0, &colors);
    let target =
        options.depth_buffer(&depth).depth_resolve_buffer(&depths).auto_resolve(false).build(cx)?;
    let rounds = [
        (true, true, RED, 0.25, RED, 0.25f32),
        (false, true, GREEN, 0.5, RED, 0.5),
        (true, false, BLUE, 0.75, BLUE, 0.5),
    ];
    for (resolve_color, resolve_depth, ink, z, expected, expected_z) in rounds {
        let mut pass = clearing(&target, ink)?;
        pass.set_clear_depth(z)?;
        pass.set_resolve_color(resolve_color);
        pass.set_resolve_depth(resolve_depth);
        pass.render(cx, |_| {})?;
        cx.read(&colors).await?.expect_all(expected)?;
        cx.read(&depths).await?.expect_all(expected_z)?;
    }
    Ok(())
}

/// Samples 0 and 2 of the standard pattern lie in a pixel's left half.
async fn stored_samples_load_one_by_one(cx: &mut Context) -> Outcome {
    let kinds = [(Format::R32F, "f32"), (Format::R16Uint, "u32"), (Format::R8Sint, "i32")];
    let depth = multisampled(cx, Format::Depth32F, [1, 1])?;
    let output = RenderTarget::sized(2, 1).format(Format::Rgba32F).build(cx)?;
    let supported: Vec<_> = kinds
        .into_iter()
        .filter(|(format, _)| cx.caps().format(*format).sample_counts & 4 != 0)
        .collect();
    assert!(!supported.is_empty());
    for (format, scalar) in supported {
        let color = multisampled(cx, format, [1, 1])?;
        let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth).build(cx)?;
        let left_half = shader(&format!(
            "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
                return vec4f(array(vec2f(0, -9), vec2f(0, 9), vec2f(-9, 0))[i], 0.25, 1);
            }}
            @fragment fn value() -> @location(0) {scalar} {{ return {scalar}(100); }}"
        ))?;
        let left_half =
            Pipeline::builder(&left_half).depth(Depth::write(Compare::Less)).build(cx)?;
        let spread = cx.quad(&format!(
            "@group(0) @binding(0) var color: texture_multisampled_2d<{scalar}>;
            @group(0) @binding(1) var depth: texture_depth_multisampled_2d;
            @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                var samples: vec4f;
                for (var i = 0; i < 4; i++) {{
                    samples[i] = select(textureLoad(depth, vec2(0), i), f32(textureLoad(color, vec2(0), i).r), at.x < 1);
                }}
                return samples;
            }}"
        ))?;
        clearing(&target, [7.0, 0.0, 0.0, 0.0])?.render(cx, |_| {})?;
        let mut pass = RenderPass::new(&target);
        pass.set_clear_depth(1.0)?;
        pass.render(cx, |draw| draw.quad(&left_half))?;
        RenderPass::new(&output).render(cx, |draw| {
            draw.set(0, 0, &color);
            draw.set(0, 1, &depth);
            draw.quad(&spread);
        })?;
        let expected = [[100.0f32, 7.0, 100.0, 7.0], [0.25, 1.0, 0.25, 1.0]];
        cx.read(&output).await?.expect(&expected).map_err(|stop| stop.during(scalar))?;
    }
    Ok(())
}

async fn a_multisampled_texture_reads_back_resolved(cx: &mut Context) -> Outcome {
    let color = multisampled(cx, Format::Rgba8, [2, 1])?;
    cx.read(&color).await?.expect_all(ZERO)?;
    let (target, paint) =
        (RenderTarget::builder().color_buffer(&color).build(cx)?, Paint::new(cx, [2, 1])?);
    clearing(&target, BLACK)?
        .render(cx, |draw| paint.fill(draw, [0.0, 0.0, 1.5, 1.0], GREEN, 0.5))?;
    cx.read(&target).await?.expect_near(&[GREEN, [0, 128, 0, 255]], 1.0)
}

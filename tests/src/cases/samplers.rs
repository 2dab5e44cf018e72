//! Filters, wrapping, levels of detail and comparisons.

use crate::kit::*;

cases![
    a_border_has_its_colour,
    a_border_of_depth_is_compared,
    borders_that_cannot_apply_are_refused,
    each_axis_wraps_on_its_own,
    filters_and_the_range_of_detail_choose_the_texels,
    anisotropy_keeps_a_slanted_view_sharp,
    cubes_filter_across_their_edges,
    depth_is_sampled_fetched_and_compared,
    every_comparison_takes_the_reference_first,
    filtering_what_cannot_be_filtered_is_refused,
    bad_samplers_are_refused,
];

/// A depth texture cleared to one value.
fn cleared_depth(cx: &mut Context, format: Format, depth: f32) -> Result<Texture> {
    let target = RenderTarget::depth_only(2, 2).depth_format(format).name("shadow").build(cx)?;
    let mut pass = RenderPass::new(&target);
    pass.set_clear_depth(depth)?;
    pass.render(cx, |_| {})?;
    Ok(target.depth_buffer().unwrap().clone())
}

async fn each_axis_wraps_on_its_own(cx: &mut Context) -> Outcome {
    let indices = tabulate([4, 16], |x, y| [x, y % 4, y / 4, 0].map(|index| index as u8));
    let volume = Texture::sized(4, 4).volume(4).data(&indices).build(cx)?;
    let probe = Probe::new(cx, "3d<f32>", "textureSample(image, filtering, at.xyz) * 255.0")?;
    let mut axes = [(Wrap::Clamp, [3., 0.]), (Wrap::Repeat, [1., 2.]), (Wrap::Mirror, [2., 1.])];
    for _ in 0..3 {
        let [u, v, w] = axes;
        let sampler = Sampler::nearest().wrap_each(u.0, v.0, w.0).build(cx)?;
        let expected = [0, 1].map(|point| [u.1[point], v.1[point], w.1[point], 0.0_f32]);
        let seen = probe.at(cx, &volume, &sampler, &[[1.375; 4], [-0.375; 4]]).await?;
        seen.expect_near(&expected, 0.1).round(axes)?;
        axes.rotate_left(1);
    }
    Ok(())
}

async fn filters_and_the_range_of_detail_choose_the_texels(cx: &mut Context) -> Outcome {
    use Filter::{Linear, Nearest};
    let levels = [0_u8, 40, 0, 0, 100, 140, 240];
    let chain = Texture::sized(4, 1).format(Format::R8).mipmaps().data(&levels).build(cx)?;
    let sample = "textureSampleLevel(image, filtering, at.xy, at.w).r * 255.0";
    let (probe, plain) = (Probe::new(cx, "2d<f32>", sample)?, Sampler::nearest);
    // A quarter of the way from texel 0 to 1 of level 0, and of level 1, and from level 1 to 2.
    let points = [[0.1875, 0.5, 0.0, 0.0], [0.375, 0.5, 0.0, 1.0], [0.25, 0.5, 0.0, 1.25]];
    for (options, expected) in [
        (plain(), [0.0_f32, 100.0, 100.0]),
        (plain().filters(Linear, Nearest, Nearest), [10.0, 100.0, 100.0]),
        (plain().filters(Nearest, Linear, Nearest), [0.0, 110.0, 100.0]),
        (plain().filters(Nearest, Nearest, Linear), [0.0, 100.0, 135.0]),
        (plain().lod(2.0..=f32::INFINITY), [240.0; 3]),
        (Sampler::linear().lod(0.0..=0.0), [10.0, 40.0, 20.0]),
    ] {
        let sampler = options.clone().build(cx)?;
        let seen = probe.at(cx, &chain, &sampler, &points).await?;
        seen.expect_near(&expected.map(|value| [value; 4]), 1.5).round(options)?;
    }
    Ok(())
}

/// The footprint is 8 texels by 1: level 3 without anisotropy, and level 0 or 1 with it.
async fn anisotropy_keeps_a_slanted_view_sharp(cx: &mut Context) -> Outcome {
    let sharp = Sampler::linear().anisotropy(u32::MAX).build(cx);
    let (sharp, plain) = (cx.require(Capability::Anisotropy, sharp)?, Sampler::linear().build(cx)?);
    let levels = [vec![255_u8; 32 * 32 + 16 * 16], vec![0; 64 + 16 + 4 + 1]].concat();
    let chain = Texture::sized(32, 32).format(Format::R8).mipmaps().data(&levels).build(cx)?;
    for (sampler, expected) in [(&plain, 0_u8), (&sharp, 255)] {
        let drawn = shade(cx, RenderTarget::sized(4, 32).format(Format::R8), BLIT, |draw| {
            draw.set(0, 0, &chain);
            draw.set(0, 1, sampler);
        });
        drawn.await?.expect_all_near(expected, 2.0)?;
    }
    Ok(())
}

async fn cubes_filter_across_their_edges(cx: &mut Context) -> Outcome {
    let faces = grid("RRRR .... .... .... GGGG ....");
    let (cube, linear) =
        (Texture::sized(2, 2).cube().data(&faces).build(cx)?, Sampler::linear().build(cx)?);
    let probe = Probe::new(cx, "cube<f32>", "textureSampleLevel(image, filtering, at.xyz, 0.0)")?;
    let seen = probe.at(cx, &cube, &linear, &[[1.0, 0.0, 0.999, 0.0]]).await?;
    seen.expect_near(&[[0.5_f32, 0.5, 0.0, 1.0]], 0.02)
}

async fn depth_is_sampled_fetched_and_compared(cx: &mut Context) -> Outcome {
    let source = "
        @group(0) @binding(0) var plain: texture_depth_2d;
        @group(0) @binding(1) var nearest: sampler;
        @group(0) @binding(2) var shadow: texture_depth_2d;
        @group(0) @binding(3) var test: sampler_comparison;
        @fragment fn f(@location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(
                textureSample(plain, nearest, uv),
                textureLoad(plain, vec2(1, 0), 0),
                textureSampleCompare(shadow, test, uv, 0.2),
                textureSampleCompareLevel(shadow, test, uv, 0.3),
            );
        }";
    let nearest = Sampler::nearest().build(cx)?;
    let test = Sampler::linear().compare(Compare::LessEqual).build(cx)?;
    for format in [Format::Depth32F, Format::Depth16, Format::DepthStencil] {
        let (first, second) = (cleared_depth(cx, format, 0.25)?, cleared_depth(cx, format, 0.25)?);
        for shadow in [&second, &first] {
            let drawn = shade(cx, RenderTarget::sized(2, 2), source, |draw| {
                draw.set(0, 0, &first);
                draw.set(0, 1, &nearest);
                draw.set(0, 2, shadow);
                draw.set(0, 3, &test);
            });
            drawn.await?.expect_all_near([64_u8, 64, 255, 0], 1.0).round(format)?;
        }
    }
    Ok(())
}

async fn every_comparison_takes_the_reference_first(cx: &mut Context) -> Outcome {
    let shape = Texture::sized(2, 2).format(Format::Depth32F);
    let (cube, array) = (shape.clone().cube().build(cx)?, shape.array(2).build(cx)?);
    let over = |texture| RenderTarget::builder().depth_buffer(texture);
    for target in [over(&cube).face(CubeFace::NegX).build(cx)?, over(&array).layer(1).build(cx)?] {
        let mut pass = RenderPass::new(&target);
        pass.set_clear_depth(0.5)?;
        pass.render(cx, |_| {})?;
    }
    let flat = cleared_depth(cx, Format::Depth32F, 0.5)?;
    for (texture, kind, coordinates) in [
        (&flat, "depth_2d", "vec2(0.5)"),
        (&cube, "depth_cube", "vec3f(-1, 0, 0)"),
        (&array, "depth_2d_array", "vec2(0.5), 1"),
    ] {
        let sample = format!("textureSampleCompareLevel(image, filtering, {coordinates}, at.x)");
        let (probe, references) =
            (Probe::new(cx, kind, &sample)?, [[0.25; 4], [0.5; 4], [0.75; 4]]);
        let comparisons = if *texture == flat { &COMPARISONS[..] } else { &COMPARISONS[1..2] };
        for (compare, passes) in comparisons {
            let sampler = Sampler::nearest().compare(*compare).build(cx)?;
            let seen = probe.at(cx, texture, &sampler, &references).await?;
            seen.expect(&passes.map(|pass| [f32::from(pass); 4])).round((kind, compare))?;
        }
    }
    Ok(())
}

async fn filtering_what_cannot_be_filtered_is_refused(cx: &mut Context) -> Outcome {
    use Filter::{Linear, Nearest};
    let (target, mut blit) = (RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    let depth = cleared_depth(cx, Format::Depth16, 1.0)?;
    let float = Texture::sized(1, 1).format(Format::R32F).data(&[1.0_f32]).build(cx)?;
    for [mag, min, mip] in
        [[Linear, Nearest, Nearest], [Nearest, Linear, Nearest], [Nearest, Nearest, Linear]]
    {
        blit.sampler = Sampler::nearest().filters(mag, min, mip).build(cx)?;
        let drawn = picture(cx, &target, |draw| blit.draw(draw, &depth)).await;
        expect_error(drawn, ErrorKind::Binding, &["shadow", "Depth16", "nearest"])?;
        let drawn = picture(cx, &target, |draw| blit.draw(draw, &float)).await;
        match cx.caps().format(Format::R32F).filterable {
            true => drawn?.expect(&[RED])?,
            false => expect_error(drawn, ErrorKind::Binding, &["R32F"])?,
        }
    }
    // The sampler changes alone, in another group than the texture, after a draw that was right.
    let apart = cx.quad(&BLIT.replace("@group(0) @binding(1)", "@group(1) @binding(0)"))?;
    let image = Bindings::group(0).set(0, &depth).build(cx)?;
    let group = |options: SamplerBuilder| Bindings::group(1).set(0, &options.build(cx)?).build(cx);
    let (nearest, linear) = (group(Sampler::nearest())?, group(Sampler::linear())?);
    let drawn = picture(cx, &target, |draw| {
        draw.bind(&image);
        for sampler in [&nearest, &linear] {
            draw.bind(sampler);
            draw.quad(&apart);
        }
    });
    expect_error(drawn.await, ErrorKind::Binding, &["shadow"])
}

async fn bad_samplers_are_refused(cx: &mut Context) -> Outcome {
    for (options, word) in [
        (Sampler::linear().lod(-1.0..=2.0), "-1"),
        (Sampler::linear().lod(3.5..=2.0), "3.5"),
        (Sampler::linear().lod(0.0..=f32::NAN), "NaN"),
        (Sampler::linear().anisotropy(0), "anisotropy"),
    ] {
        expect_error(options.build(cx), ErrorKind::Invalid, &[word])?;
    }
    Ok(())
}

/// Left of a texel, on it, above it, and on its right edge.
const AROUND: [[f32; 4]; 4] = [[-1., 0.5, 0., 0.], [0.5; 4], [0.5, -1., 0., 0.], [1., 0.5, 0., 0.]];

async fn a_border_has_its_colour(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(1, 1).data(&[RED]).build(cx)?;
    let probe = Probe::new(cx, "2d<f32>", "textureSample(image, filtering, at.xy)")?;
    for (border, ink, edge) in [
        (BorderColor::Transparent, ZERO, [0.5, 0.0, 0.0, 0.5]),
        (BorderColor::Black, BLACK, [0.5, 0.0, 0.0, 1.0]),
        (BorderColor::White, WHITE, [1.0, 0.5, 0.5, 1.0]),
    ] {
        let all_round = Sampler::linear().border(border);
        let sides = all_round.clone().wrap_each(Wrap::Border, Wrap::Clamp, Wrap::Clamp);
        for (options, above) in [(all_round, ink), (sides, RED)] {
            let sampler = cx.require(Capability::BorderColors, options.build(cx))?;
            let expected = [ink.floats(), RED.floats(), above.floats(), edge];
            probe
                .at(cx, &texture, &sampler, &AROUND)
                .await?
                .expect_near(&expected, 0.01)
                .round(border)?;
        }
    }
    Ok(())
}

async fn a_border_of_depth_is_compared(cx: &mut Context) -> Outcome {
    let shadows = RenderTarget::depth_only(1, 1).build(cx)?;
    let mut pass = RenderPass::new(&shadows);
    pass.set_clear_depth(0.25)?;
    pass.render(cx, |_| {})?;
    let lit = Sampler::nearest().border(BorderColor::White).compare(Compare::Less).build(cx);
    let lit = cx.require(Capability::BorderColors, lit)?;
    let probe = Probe::new(cx, "depth_2d", "textureSampleCompare(image, filtering, at.xy, 0.5)")?;
    probe.at(cx, &shadows, &lit, &AROUND[..3]).await?.expect(&[WHITE, ZERO, WHITE].map(Ink::floats))
}

async fn borders_that_cannot_apply_are_refused(cx: &mut Context) -> Outcome {
    let options = Sampler::nearest().border(BorderColor::White);
    let sampler = cx.require(Capability::BorderColors, options.clone().build(cx))?;
    expect_error(options.wrap(Wrap::Repeat).build(cx), ErrorKind::Invalid, &["border"])?;
    let ids = Texture::sized(1, 1).format(Format::R8Uint).build(cx)?;
    let probe = Probe::new(cx, "2d<u32>", "textureGather(0, image, filtering, at.xy)")?;
    expect_error(probe.at(cx, &ids, &sampler, &AROUND).await, ErrorKind::Binding, &["border"])
}

//! Multisampling over single-sampled textures.

use crate::kit::*;

cases![
    samples_are_averaged_into_the_texture,
    a_sample_count_becomes_a_supported_one,
    every_colour_buffer_is_resolved_in_every_frame,
    the_last_scissor_does_not_clip_the_resolve,
    without_auto_resolve_the_texture_waits_for_resolve,
    a_resolve_refreshes_mipmaps,
    a_later_clear_of_the_samples_does_not_reach_their_resolve,
    resolving_one_sample_changes_nothing,
    a_pass_without_clears_or_draws_resolves_and_discards,
    discarded_samples_cannot_be_resolved,
    colour_that_cannot_be_averaged_is_refused,
    depth_and_stencil_reach_the_depth_buffer,
    depth_and_stencil_load_from_their_texture,
];

async fn samples_are_averaged_into_the_texture(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [3, 2])?;
    for (format, half) in [(Format::Rgba8, 128), (Format::Rgba8Srgb, 188)] {
        let target = RenderTarget::sized(3, 2).format(format).samples(4).build(cx)?;
        clearing(&target, BLACK)?
            .render(cx, |draw| paint.fill(draw, [0.0, 0.0, 1.5, 1.0], RED, 0.5))?;
        cx.read(&target)
            .await?
            .expect_near(&[RED, [half, 0, 0, 255], BLACK, BLACK, BLACK, BLACK], 1.0)?;
    }
    Ok(())
}

/// Its discard is the only thing that the pass does to its attachment.
async fn a_pass_without_clears_or_draws_resolves_and_discards(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [2, 2])?;
    let target = RenderTarget::sized(2, 2).depth(false).samples(4).build(cx)?;
    let mut unresolved = clearing(&target, BLACK)?;
    unresolved.set_resolve_color(false);
    unresolved.render(cx, |draw| paint.quadrants(draw))?;
    RenderPass::new(&target).render(cx, |_| {})?;
    cx.read(&target).await?.expect(&grid("RG BW"))
}

async fn a_sample_count_becomes_a_supported_one(cx: &mut Context) -> Outcome {
    for depth in [None, Some(Format::Depth16), Some(Format::DepthStencil), Some(Format::Depth32F)] {
        let counts = |format| cx.caps().format(format).sample_counts;
        let supported = counts(Format::Rgba8) & depth.map_or(u32::MAX, counts);
        let supported: Vec<u32> =
            (0..7).map(|power| 1 << power).filter(|count| supported & count != 0).collect();
        for asked in [0, 1, 2, 3, 4, 64] {
            let options = RenderTarget::sized(16, 16).samples(asked).depth(depth.is_some());
            let built = options.depth_format(depth.unwrap_or(Format::Depth32F)).build(cx);
            if asked == 0 || asked == 3 {
                expect_error(built, ErrorKind::Samples, &[&asked.to_string()])?;
                continue;
            }
            let target = built?;
            let expected = supported.iter().find(|count| **count >= asked).or(supported.last());
            assert_eq!(Some(&target.samples()), expected);
            assert_eq!(target.samples() > 1, asked > 1);
            clearing(&target, RED)?.render(cx, |_| {})?;
            cx.read(&target).await?.expect_all(RED)?;
        }
    }
    Ok(())
}

/// A pipeline for `Rgba8`, `Rg8` and `R8` colour buffers: red, (0, 255) and 64, times a uniform.
pub fn three_outputs(cx: &Context) -> Result<Pipeline> {
    cx.quad(
        "var<immediate> scale: f32;
        struct Out { @location(0) a: vec4f, @location(1) b: vec2f, @location(2) c: f32 }
        @fragment fn main() -> Out {
            return Out(vec4f(scale, 0, 0, 1), vec2f(0, scale), 64.0 / 255.0 * scale);
        }",
    )
}

async fn every_colour_buffer_is_resolved_in_every_frame(cx: &mut Context) -> Outcome {
    let textures = [Format::Rgba8, Format::Rg8, Format::R8]
        .map(|format| Texture::sized(4, 4).format(format).build(cx).unwrap());
    let target = RenderTarget::builder().color_buffers(&textures).samples(4).build(cx)?;
    let pipeline = three_outputs(cx)?;
    for (scale, full, quarter) in [(1.0f32, 255u8, 64u8), (0.2, 51, 13)] {
        clearing(&target, BLUE)?.render(cx, |draw| {
            draw.uniforms(&scale);
            draw.quad(&pipeline);
        })?;
        cx.read(&textures[0]).await?.expect_all([full, 0, 0, 255])?;
        cx.read(&textures[1]).await?.expect_all([0, full])?;
        cx.read(&textures[2]).await?.expect_all(quarter)?;
    }
    Ok(())
}

async fn the_last_scissor_does_not_clip_the_resolve(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(8, 8).data(&[BLUE; 64]).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&texture).samples(4).build(cx)?;
    let paint = Paint::new(cx, [8, 8])?;
    clearing(&target, RED)?.render(cx, |draw| {
        draw.scissor(Rect::new(0, 0, 2, 2));
        paint.cover(draw, GREEN, 0.5);
    })?;
    cx.read(&texture)
        .await?
        .expect(&tabulate([8, 8], |x, y| if x < 2 && y < 2 { GREEN } else { RED }))
}

async fn without_auto_resolve_the_texture_waits_for_resolve(cx: &mut Context) -> Outcome {
    let color = Texture::sized(2, 1).data(&[BLUE; 2]).build(cx)?;
    let options = RenderTarget::builder().color_buffer(&color).depth_texture(true);
    let target = options.samples(4).auto_resolve(false).build(cx)?;
    let depth = target.depth_buffer().unwrap();
    let paint = Paint::with(cx, [2, 1], |p| p.depth(Depth::write(Compare::Less)))?;
    clearing(&target, BLACK)?
        .render(cx, |draw| paint.fill(draw, [0.0, 0.0, 0.5, 1.0], RED, 0.25))?;
    // A second render finds each sample as the first left it.
    RenderPass::new(&target).render(cx, |draw| paint.cover(draw, GREEN, 0.5))?;
    cx.read(&color).await?.expect_all(BLUE)?;
    cx.read(depth).await?.expect_all(0.0f32)?;

    let mut frame = cx.frame();
    target.resolve_aspects(&mut frame, Aspects::COLOR);
    let (colors, untouched) = (frame.read(&color), frame.read(depth));
    target.resolve(&mut frame);
    let depths = frame.read(depth);
    frame.submit()?;
    colors.await?.expect_near(&[[128, 128, 0, 255], GREEN], 1.0)?;
    untouched.await?.expect_all(0.0f32)?;
    let depths = depths.await?.to_vec::<f32>();
    assert!(
        depths[0] == 0.25
            || target.depth_resolve_mode().is_none() && depths[0] <= 0.5 && depths[0] >= 0.25,
        "{depths:?}"
    );
    assert_eq!(depths[1], 0.5);

    target.set_auto_resolve(true);
    clearing(&target, WHITE)?.render(cx, |_| {})?;
    cx.read(&color).await?.expect_all(WHITE)
}

async fn a_later_clear_of_the_samples_does_not_reach_their_resolve(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [2, 2])?;
    let target = RenderTarget::sized(2, 2).depth(false).samples(4).auto_resolve(false).build(cx)?;
    let mut frame = cx.frame();
    for ink in [RED, GREEN] {
        frame.run(&clearing(&target, BLACK)?, |draw| paint.cover(draw, ink, 0.5));
        target.resolve(&mut frame);
    }
    frame.run(&clearing(&target, BLUE)?, |_| {});
    frame.submit()?;
    cx.read(&target).await?.expect_all(GREEN)
}

async fn a_resolve_refreshes_mipmaps(cx: &mut Context) -> Outcome {
    let target =
        RenderTarget::sized(2, 2).mipmaps(true).samples(4).auto_resolve(false).build(cx)?;
    let paint = Paint::new(cx, [2, 2])?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&target), |draw| paint.quadrants(draw));
    let before = frame.read(target.color(0).level(1));
    target.resolve(&mut frame);
    let after = frame.read(target.color(0).level(1));
    frame.submit()?;
    before.await?.expect_all(ZERO)?;
    after.await?.expect_all_near([128u8, 128, 128, 255], 1.0)
}

async fn resolving_one_sample_changes_nothing(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).depth_texture(true).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&target, GREEN)?, |_| {});
    target.resolve(&mut frame);
    frame.submit()?;
    assert_eq!(cx.counters().resolves, 0);
    cx.read(&target).await?.expect_all(GREEN)
}

async fn discarded_samples_cannot_be_resolved(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).samples(4).name("edges").build(cx)?;
    clearing(&target, GREEN)?.render(cx, |_| {})?;
    let mut frame = cx.frame();
    target.resolve(&mut frame);
    expect_error(frame.submit(), ErrorKind::Discarded, &["edges", "resolved"])?;
    cx.read(&target).await?.expect_all(GREEN)
}

async fn colour_that_cannot_be_averaged_is_refused(cx: &mut Context) -> Outcome {
    for format in [Format::R32F, Format::R8Uint, Format::Rgba16Sint] {
        let built = RenderTarget::sized(2, 2).format(format).samples(4).build(cx);
        match cx.caps().format(format).sample_counts {
            1 => expect_error(built, ErrorKind::Samples, &["cannot be multisampled"])?,
            _ => expect_error(built, ErrorKind::Format, &["custom resolve"])?,
        }
    }
    Ok(())
}

/// Paints green where the stencil is `reference` and the depth is over 0.5.
fn probe(cx: &mut Context, target: &RenderTarget, reference: u8) -> Outcome<Readback> {
    let state = |p: PipelineBuilder| {
        p.stencil(Stencil::new(Compare::Equal, StencilOp::Keep)).depth(Depth::test(Compare::Less))
    };
    let paint = Paint::with(cx, [3, 2], state)?;
    let mut pass = clearing(target, BLACK)?;
    pass.set_store_stencil(true);
    pass.render(cx, |draw| {
        draw.stencil_reference(reference);
        paint.cover(draw, GREEN, 0.5);
    })?;
    Ok(cx.read(target))
}

/// Stencil 0xB6 in the top row and the bottom left, and depth 0.25 at the top right.
fn mark(cx: &mut Context, target: &RenderTarget) -> Outcome {
    let state = |p: PipelineBuilder| {
        p.stencil(Stencil::new(Compare::Always, StencilOp::Replace))
            .depth(Depth::write(Compare::Always))
    };
    let paint = Paint::with(cx, [3, 2], state)?;
    let mut pass = clearing(target, BLACK)?;
    pass.set_clear_depth(1.0)?;
    pass.set_clear_stencil(0x49);
    pass.set_store_stencil(true);
    Ok(pass.render(cx, |draw| {
        draw.stencil_reference(0xB6);
        paint.fill(draw, [0, 0, 2, 1], RED, 0.75);
        paint.fill(draw, [0, 1, 1, 1], RED, 0.75);
        paint.fill(draw, [2, 0, 1, 1], RED, 0.25);
    })?)
}

fn sharing_depth(cx: &Context) -> Result<[RenderTarget; 2]> {
    let depth = Texture::sized(3, 2).format(Format::DepthStencil).build(cx)?;
    let with_samples =
        |samples| RenderTarget::sized(3, 2).depth_buffer(&depth).samples(samples).build(cx);
    Ok([with_samples(1)?, with_samples(4)?])
}

async fn depth_and_stencil_reach_the_depth_buffer(cx: &mut Context) -> Outcome {
    let [plain, multisampled] = sharing_depth(cx)?;
    mark(cx, &multisampled)?;
    cx.read(plain.depth_buffer().unwrap())
        .await?
        .expect_near(&[0.75f32, 0.75, 0.25, 0.75, 1.0, 1.0], 1e-6)?;
    probe(cx, &plain, 0xB6)?.await?.expect(&grid("GG. G.."))?;
    probe(cx, &plain, 0x49)?.await?.expect(&grid("... .GG"))
}

async fn depth_and_stencil_load_from_their_texture(cx: &mut Context) -> Outcome {
    let [plain, multisampled] = sharing_depth(cx)?;
    mark(cx, &plain)?;
    probe(cx, &multisampled, 0xB6)?.await?.expect(&grid("GG. G.."))?;
    probe(cx, &multisampled, 0x49)?.await?.expect(&grid("... .GG"))
}

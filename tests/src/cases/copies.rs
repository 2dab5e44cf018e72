//! Copies between targets.

use super::explicit_samples::multisampled;
use crate::kit::*;

cases![
    a_copy_keeps_the_picture_between_any_origins,
    a_copy_ignores_the_last_scissor_and_masks,
    a_depth_copy_leaves_stencil_alone,
    a_copy_of_unlike_targets_is_refused,
    colour_is_copied_index_by_index,
    a_texture_on_both_sides_is_refused_at_any_index,
    a_copy_honours_face_layer_and_level,
    equal_row_orders_copy_bit_for_bit,
    hidden_samples_give_and_take_their_textures,
    equal_sample_counts_copy_every_sample,
    hidden_depth_samples_are_copied_one_by_one,
];

const ORIGINS: [Origin; 3] = [Origin::Top, Origin::Bottom, Origin::Native];

fn tested(cx: &Device, size: [u32; 2]) -> Result<Paint> {
    Paint::with(cx, size, |p| p.depth(Depth::write(Compare::Less)))
}

async fn a_copy_keeps_the_picture_between_any_origins(cx: &mut Context) -> Outcome {
    let paint = tested(cx, [2, 3])?;
    let formats = [Format::Depth32F, Format::Depth16, Format::DepthStencil];
    for (from, to) in (0..3).flat_map(|from| (0..3).map(move |to| (from, to))) {
        let make = |origin| {
            RenderTarget::sized(2, 3)
                .origin(ORIGINS[origin])
                .depth_format(formats[(from + to) % 3])
                .build(cx)
        };
        let (source, target) = (make(from)?, make(to)?);
        let mut frame = cx.frame();
        frame.run(&clearing(&source, BLUE)?, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
        target.copy(&mut frame, &source, Aspects::all());
        let (colors, depths) = (frame.read(&target), frame.read_depth(&target));
        frame.submit()?;
        let at = if target.row_order() == RowOrder::TopFirst { (0, 0) } else { (0, 2) };
        let during = |stop: Stop| stop.during(format!("{:?} to {:?}", ORIGINS[from], ORIGINS[to]));
        colors
            .await?
            .expect(&tabulate([2, 3], |x, y| if (x, y) == at { RED } else { BLUE }))
            .map_err(during)?;
        depths
            .await?
            .expect_near(&tabulate([2, 3], |x, y| if (x, y) == at { 0.25f32 } else { 1.0 }), 1e-4)
            .map_err(during)?;
    }
    Ok(())
}

async fn a_copy_ignores_the_last_scissor_and_masks(cx: &mut Context) -> Outcome {
    let masked = Paint::with(cx, [4, 4], |p| p.color_mask(ColorMask::empty()))?;
    let paint = tested(cx, [4, 4])?;
    let (source, target) =
        (RenderTarget::sized(4, 4).build(cx)?, RenderTarget::sized(4, 4).build(cx)?);
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&source), |draw| {
        paint.quadrants(draw);
        draw.scissor(Rect::new(1, 1, 1, 1));
        masked.cover(draw, BLACK, 0.0);
    });
    target.copy(&mut frame, &source, Aspects::all());
    let (colors, depths) = (frame.read(&target), frame.read_depth(&target));
    frame.submit()?;
    colors.await?.expect(&quadrants([4, 4]))?;
    depths.await?.expect_all(0.5f32)
}

async fn a_depth_copy_leaves_stencil_alone(cx: &mut Context) -> Outcome {
    let make = |origin| RenderTarget::sized(2, 1).stencil(true).origin(origin).build(cx);
    let (source, targets) = (make(Origin::Top)?, [make(Origin::Top)?, make(Origin::Bottom)?]);
    let state = |p: PipelineBuilder| {
        p.stencil(Stencil::new(Compare::Equal, StencilOp::Keep)).depth(Depth::test(Compare::Less))
    };
    let (probe, paint) = (Paint::with(cx, [2, 1], state)?, tested(cx, [2, 1])?);
    for target in &targets {
        let (mut first, mut second) = (clearing(&source, RED)?, clearing(target, BLACK)?);
        first.set_clear_stencil(3);
        second.set_clear_stencil(9);
        second.set_clear_depth(0.0)?;
        let mut frame = cx.frame();
        frame.run(&first, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
        frame.run(&second, |_| {});
        target.copy(&mut frame, &source, Aspects::DEPTH);
        frame.run(&RenderPass::new(target), |draw| {
            draw.stencil_reference(9);
            probe.cover(draw, GREEN, 0.5);
        });
        frame.submit()?;
        cx.read(target).await?.expect(&grid(".G"))?;
    }
    Ok(())
}

async fn a_copy_of_unlike_targets_is_refused(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).name("goal").build(cx)?;
    clearing(&target, GREEN)?.render(cx, |_| {})?;
    let textures = [Texture::sized(2, 2).build(cx)?, Texture::sized(2, 2).build(cx)?];
    let (like, around) = (|| RenderTarget::sized(2, 2), RenderTarget::builder);
    let refusals = [
        (RenderTarget::sized(3, 2), Aspects::COLOR, ErrorKind::Size),
        (like().format(Format::Rgba8Srgb), Aspects::COLOR, ErrorKind::Format),
        (like().depth_format(Format::Depth16), Aspects::all(), ErrorKind::Format),
        (around().color_buffers(&textures), Aspects::COLOR, ErrorKind::Invalid),
        (RenderTarget::depth_only(2, 2), Aspects::COLOR, ErrorKind::Invalid),
        (like().depth(false), Aspects::all(), ErrorKind::Invalid),
        (like(), Aspects::empty(), ErrorKind::Invalid),
        (
            around().color_buffer(target.color_texture().unwrap()),
            Aspects::COLOR,
            ErrorKind::Feedback,
        ),
        (like().samples(4), Aspects::DEPTH, ErrorKind::Samples),
    ];
    for (index, (source, aspects, kind)) in refusals.into_iter().enumerate() {
        let source = source.build(cx)?;
        let mut frame = cx.frame();
        target.copy(&mut frame, &source, aspects);
        expect_error(frame.submit(), kind, &["goal"]).map_err(|stop| stop.during(index))?;
    }
    cx.read(&target).await?.expect_all(GREEN)
}

async fn colour_is_copied_index_by_index(cx: &mut Context) -> Outcome {
    let make = || {
        let textures = [Format::Rgba8, Format::R32Uint]
            .map(|format| Texture::sized(2, 1).format(format).build(cx).unwrap());
        RenderTarget::builder().color_buffers(&textures).build(cx)
    };
    let (source, target) = (make()?, make()?);
    source.color(0).write(cx, &[RED, BLUE])?;
    source.color(1).write(cx, &[u32::MAX, 5])?;
    let mut frame = cx.frame();
    target.copy(&mut frame, &source, Aspects::COLOR);
    frame.submit()?;
    cx.read(target.color(0)).await?.expect(&[RED, BLUE])?;
    cx.read(target.color(1)).await?.expect(&[u32::MAX, 5])
}

async fn a_copy_honours_face_layer_and_level(cx: &mut Context) -> Outcome {
    let (cube, array) = (
        Texture::sized(4, 4).cube().mipmaps().build(cx)?,
        Texture::sized(2, 2).array(3).mipmaps().build(cx)?,
    );
    cube.face(CubeFace::NegY).level(1).write(cx, &quadrants([2, 2]))?;
    let face =
        RenderTarget::builder().color_buffer(&cube).face(CubeFace::NegY).mip_level(1).build(cx)?;
    let layer = |layer| RenderTarget::builder().color_buffer(&array).layer(layer);
    let (last, first) =
        (layer(2).build(cx)?, layer(0).origin(Origin::Bottom).mip_level(0).build(cx)?);
    let mut frame = cx.frame();
    last.copy(&mut frame, &face, Aspects::COLOR);
    first.copy(&mut frame, &last, Aspects::COLOR);
    frame.submit()?;
    for (layer, picture, lowest) in
        [(0, "BW RG", ZERO), (1, "00 00", ZERO), (2, "RG BW", [128, 128, 128, 255])]
    {
        cx.read(array.layer(layer)).await?.expect(&grid(picture))?;
        cx.read(array.layer(layer).level(1)).await?.expect_all_near(lowest, 1.0)?;
    }
    Ok(())
}

async fn equal_row_orders_copy_bit_for_bit(cx: &mut Context) -> Outcome {
    let bytes: Vec<u8> = (0..=255).collect();
    let floats = [-0.0f32, f32::MAX, f32::MIN_POSITIVE, f32::INFINITY].repeat(16);
    for (format, data) in [
        (Format::Rgba8Srgb, &bytes[..]),
        (Format::Rgb10A2, &bytes),
        (Format::R32Sint, &bytes),
        (Format::R32F, bytemuck::cast_slice(&floats)),
    ] {
        let make = || RenderTarget::sized(8, 8).format(format).build(cx);
        let (source, target) = (make()?, make()?);
        source.color(0).write(cx, data)?;
        let mut frame = cx.frame();
        target.copy(&mut frame, &source, Aspects::COLOR);
        frame.submit()?;
        assert_eq!(cx.read(&target).await?.bytes(), data, "{format:?}");
    }
    Ok(())
}

async fn hidden_samples_give_and_take_their_textures(cx: &mut Context) -> Outcome {
    let make =
        |origin| RenderTarget::sized(2, 2).samples(4).depth_texture(true).origin(origin).build(cx);
    let (source, target, paint) = (make(Origin::Top)?, make(Origin::Bottom)?, tested(cx, [2, 2])?);
    let mut frame = cx.frame();
    frame.run(&clearing(&target, WHITE)?, |draw| paint.cover(draw, WHITE, 0.0));
    frame.run(&clearing(&source, BLUE)?, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
    target.copy(&mut frame, &source, Aspects::all());
    // The target's samples are now older than its textures, so this draws over the copy.
    frame.run(&RenderPass::new(&target), |draw| paint.fill(draw, [0, 0, 2, 1], GREEN, 0.5));
    frame.submit()?;
    cx.read(&target).await?.upright().expect(&grid("RG BB"))
}

/// Draws at a depth between the two of a half-covered pixel: only sample-exact depth blends evenly.
async fn expect_split_pixel(
    cx: &mut Context,
    [source, target]: [RenderTarget; 2],
    aspects: Aspects,
) -> Outcome {
    let paint = tested(cx, [1, 2])?;
    let mut frame = cx.frame();
    let mut first = clearing(&source, BLUE)?;
    first.set_clear_depth(1.0)?;
    frame.run(&first, |draw| paint.fill(draw, [0.0, 0.0, 0.5, 1.0], RED, 0.25));
    frame.run(&clearing(&target, BLACK)?, |_| {});
    target.copy(&mut frame, &source, aspects);
    frame.run(&RenderPass::new(&target), |draw| paint.cover(draw, GREEN, 0.5));
    let submitted = frame.submit();
    cx.require(Capability::MultisampledCopy, submitted)?;
    let red = if aspects.contains(Aspects::COLOR) { 128 } else { 0 };
    cx.read(&target).await?.upright().expect_near(&[[red, 128, 0, 255], GREEN], 1.0)
}

async fn equal_sample_counts_copy_every_sample(cx: &mut Context) -> Outcome {
    for origin in [Origin::Top, Origin::Bottom] {
        let make = |origin| {
            let color = multisampled(cx, Format::Rgba8, [1, 2])?;
            Outcome::Ok(
                RenderTarget::builder()
                    .color_buffer(&color)
                    .depth_texture(true)
                    .origin(origin)
                    .build(cx)?,
            )
        };
        let pair = [make(Origin::Top)?, make(origin)?];
        expect_split_pixel(cx, pair, Aspects::all()).await?;
    }
    Ok(())
}

async fn hidden_depth_samples_are_copied_one_by_one(cx: &mut Context) -> Outcome {
    let make = || RenderTarget::sized(1, 2).samples(4).stencil(true).build(cx);
    let pair = [make()?, make()?];
    expect_split_pixel(cx, pair, Aspects::DEPTH).await
}

async fn a_texture_on_both_sides_is_refused_at_any_index(cx: &mut Context) -> Outcome {
    let [a, b] =
        [RED, BLUE].map(|texel| Texture::sized(1, 1).data(&[texel]).name("both").build(cx));
    let (a, b) = (a?, b?);
    let around =
        |textures: [&Texture; 2]| RenderTarget::builder().color_buffers(textures).build(cx);
    let (source, swapped) = (around([&a, &b])?, around([&b, &a])?);
    let mut frame = cx.frame();
    swapped.copy(&mut frame, &source, Aspects::COLOR);
    expect_error(frame.submit(), ErrorKind::Feedback, &["both"])?;
    cx.read(&b).await?.expect_all(BLUE)
}

//! Hidden samples belong to their texture, so targets that share a texture share them.
//!
//! Most cases paint the left half of a pixel white over a colour, and then black through another
//! target. That leaves half the colour. A target that starts from the resolved texture instead
//! keeps a quarter of the white.

use crate::kit::*;

cases![
    a_depth_prepass_agrees_with_the_main_pass_on_every_sample,
    any_number_of_targets_share_colour_samples,
    stencil_samples_are_shared,
    each_face_layer_and_level_has_samples_of_its_own,
    one_target_resolves_what_another_drew,
    only_targets_of_one_row_order_share,
    discarded_or_outdated_samples_load_from_the_texture,
    samples_outlive_a_sharer_that_is_dropped_or_destroyed,
    frame_local_targets_share_with_any_other,
    samples_follow_a_resized_texture,
    shared_samples_count_once,
    transient_samples_stay_with_their_target,
    stencil_ends_with_the_frame_unless_it_is_stored,
    stencil_that_is_resolved_on_demand_ends_with_the_frame,
];

const HALF_RED: Rgba = [128, 0, 0, 255];

fn over(texture: &Texture) -> RenderTargetBuilder<'_> {
    RenderTarget::builder().color_buffer(texture).samples(4)
}

fn left_half(paint: &Paint, ink: Rgba) -> impl Fn(&mut Draw<'_>) {
    move |draw| paint.fill(draw, [0.0, 0.0, 0.5, 1.0], ink, 0.5)
}

/// Clears to red, and keeps the samples past the frame.
fn keeping(target: &RenderTarget) -> Result<RenderPass> {
    let mut pass = clearing(target, RED)?;
    pass.set_store_color(true);
    Ok(pass)
}

/// Fills a picture with the depth 0.375 + x / 8 in clip space, and tests it by `depth`.
fn slope(cx: &Context, depth: Depth) -> Result<Figure> {
    let corners = strip([-1.0, -1.0, 2.0, 2.0]).map(|[x, y]| [x, y, 0.375 + x / 8.0, 1.0]);
    Figure::new(cx, Figure::white(Topology::TriangleStrip)?.depth(depth), &corners)
}

async fn a_depth_prepass_agrees_with_the_main_pass_on_every_sample(cx: &mut Context) -> Outcome {
    let first = slope(cx, Depth::write(Compare::Less))?;
    for (compare, format, origin, is_one_frame) in [
        (Compare::Equal, Format::Depth32F, Origin::Top, true),
        (Compare::LessEqual, Format::Depth32F, Origin::Top, true),
        (Compare::Equal, Format::Depth32F, Origin::Top, false),
        (Compare::Equal, Format::DepthStencil, Origin::Bottom, true),
    ] {
        let depth = Texture::sized(4, 1).format(format).build(cx)?;
        let color = Texture::sized(4, 1).format(Format::R8).build(cx)?;
        let options = RenderTarget::builder().depth_buffer(&depth).samples(4).origin(origin);
        let (alone, both) = (options.clone().build(cx)?, options.color_buffer(&color).build(cx)?);
        let (mut prepass, second) = (RenderPass::new(&alone), slope(cx, Depth::test(compare))?);
        prepass.set_clear_depth(1.0)?;
        prepass.set_store_depth(!is_one_frame);
        let mut frame = cx.frame();
        frame.run(&prepass, |draw| first.draw(draw));
        if !is_one_frame {
            frame.submit()?;
            frame = cx.frame();
        }
        frame.run(&clearing(&both, BLACK)?, |draw| second.draw(draw));
        frame.submit()?;
        cx.read(&color).await?.expect_all(255_u8).round((compare, format, is_one_frame))?;
    }
    Ok(())
}

async fn any_number_of_targets_share_colour_samples(cx: &mut Context) -> Outcome {
    let (shared, other) = (Texture::sized(1, 1).build(cx)?, Texture::sized(1, 1).build(cx)?);
    let paint = Paint::new(cx, [1, 1])?;
    let as_second = over(&other).color_buffer(&shared).build(cx)?;
    let (first, last) = (over(&shared).build(cx)?, over(&shared).depth(false).build(cx)?);
    let mut frame = cx.frame();
    frame.run(&clearing(&first, RED)?, left_half(&paint, WHITE));
    frame.run(&RenderPass::new(&as_second), left_half(&paint, GREEN));
    let midway = frame.read(&shared);
    // One that is built after the samples were drawn finds them too.
    let late = over(&shared).stencil(true).build(&frame)?;
    frame.run(&RenderPass::new(&late), left_half(&paint, BLUE));
    frame.run(&RenderPass::new(&last), left_half(&paint, BLACK));
    frame.submit()?;
    midway.await?.expect_near(&[[255_u8, 128, 128, 255]], 1.0)?;
    cx.read(&shared).await?.expect_near(&[HALF_RED], 1.0)?;
    cx.read(&other).await?.expect_near(&[[0_u8, 128, 0, 128]], 1.0)
}

async fn stencil_samples_are_shared(cx: &mut Context) -> Outcome {
    let with = |compare, op| Paint::with(cx, [1, 1], |p| p.stencil(Stencil::new(compare, op)));
    let mark = with(Compare::Always, StencilOp::IncrementClamp)?;
    let unmarked = with(Compare::Equal, StencilOp::Keep)?;
    let depth = Texture::sized(1, 1).format(Format::DepthStencil).build(cx)?;
    let alone = RenderTarget::builder().depth_buffer(&depth).samples(4).build(cx)?;
    let both = RenderTarget::sized(1, 1).depth_buffer(&depth).samples(4).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&alone), |draw| mark.fill(draw, [0.0, 0.0, 0.25, 1.0], RED, 0.5));
    frame.run(&clearing(&both, BLACK)?, |draw| unmarked.cover(draw, WHITE, 0.5));
    frame.submit()?;
    cx.read(&both).await?.expect_near(&[gray(191)], 1.0)
}

async fn each_face_layer_and_level_has_samples_of_its_own(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [1, 1])?;
    let cube = Texture::sized(1, 1).cube().build(cx)?;
    let array = Texture::sized(1, 2).array(2).levels(2).build(cx)?;
    let places = [
        (over(&cube).face(CubeFace::PosX), RED),
        (over(&cube).face(CubeFace::NegZ), GREEN),
        (over(&array).layer(0).mip_level(0), BLUE),
        (over(&array).layer(1).mip_level(0), YELLOW),
        (over(&array).layer(1).mip_level(1), CYAN),
    ];
    let (mut frame, mut pairs) = (cx.frame(), Vec::new());
    for (options, ink) in places {
        let (first, second) = (options.clone().build(&frame)?, options.build(&frame)?);
        frame.run(&clearing(&first, ink)?, left_half(&paint, WHITE));
        pairs.push((first, second, ink));
    }
    for (_, second, _) in &pairs {
        frame.run(&RenderPass::new(second), left_half(&paint, BLACK));
    }
    frame.submit()?;
    for (first, _, ink @ [red, green, blue, _]) in pairs {
        let half = [red / 2, green / 2, blue / 2, 255];
        cx.read(&first).await?.expect_all_near(half, 1.0).round(ink)?;
    }
    Ok(())
}

async fn one_target_resolves_what_another_drew(cx: &mut Context) -> Outcome {
    let (texture, paint) = (Texture::sized(1, 1).data(&[BLUE]).build(cx)?, Paint::new(cx, [1, 1])?);
    let (waiting, other) =
        (over(&texture).auto_resolve(false).build(cx)?, over(&texture).build(cx)?);
    clearing(&waiting, RED)?.render(cx, left_half(&paint, BLACK))?;
    cx.read(&texture).await?.expect(&[BLUE])?;
    let mut frame = cx.frame();
    other.resolve(&mut frame);
    frame.submit()?;
    cx.read(&texture).await?.expect_near(&[HALF_RED], 1.0)
}

async fn only_targets_of_one_row_order_share(cx: &mut Context) -> Outcome {
    let (texture, paint) = (Texture::sized(1, 1).build(cx)?, Paint::new(cx, [1, 1])?);
    let with = |origin| over(&texture).origin(origin).auto_resolve(false).build(cx);
    let [top, bottom, native] = [with(Origin::Top)?, with(Origin::Bottom)?, with(Origin::Native)?];
    let (alike, unlike) =
        if top.row_order() == native.row_order() { (top, bottom) } else { (bottom, top) };
    let mut frame = cx.frame();
    frame.run(&clearing(&alike, RED)?, left_half(&paint, WHITE));
    frame.run(&clearing(&unlike, GREEN)?, |_| {});
    frame.run(&RenderPass::new(&native), left_half(&paint, BLACK));
    native.resolve(&mut frame);
    frame.submit()?;
    cx.read(&texture).await?.expect_near(&[HALF_RED], 1.0)
}

async fn discarded_or_outdated_samples_load_from_the_texture(cx: &mut Context) -> Outcome {
    let (texture, paint) = (Texture::sized(1, 1).build(cx)?, Paint::new(cx, [1, 1])?);
    let (first, second) = (over(&texture).build(cx)?, over(&texture).build(cx)?);
    clearing(&first, RED)?.render(cx, left_half(&paint, WHITE))?;
    RenderPass::new(&second).render(cx, left_half(&paint, BLACK))?;
    cx.read(&texture).await?.expect_near(&[[128_u8, 64, 64, 255]], 1.0)?;

    let plain = over(&texture).samples(1).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&keeping(&first)?, left_half(&paint, WHITE));
    frame.run(&clearing(&plain, GREEN)?, |_| {});
    frame.run(&RenderPass::new(&second), left_half(&paint, BLACK));
    frame.submit()?;
    cx.read(&texture).await?.expect_near(&[[0_u8, 128, 0, 255]], 1.0)
}

async fn samples_outlive_a_sharer_that_is_dropped_or_destroyed(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [1, 1])?;
    for (destroys, is_one_frame) in [(false, true), (false, false), (true, true), (true, false)] {
        let texture = Texture::sized(1, 1).build(cx)?;
        let (first, second) = (over(&texture).build(cx)?, over(&texture).build(cx)?);
        let mut frame = cx.frame();
        frame.run(&keeping(&first)?, left_half(&paint, WHITE));
        let _destroyed = destroys.then(move || {
            first.destroy();
            first
        });
        if !is_one_frame {
            frame.submit()?;
            cx.read(&texture).await?;
            cx.trim()?;
            frame = cx.frame();
        }
        frame.run(&RenderPass::new(&second), left_half(&paint, BLACK));
        frame.submit()?;
        cx.read(&texture).await?.expect_near(&[HALF_RED], 1.0).round((destroys, is_one_frame))?;
    }
    Ok(())
}

async fn frame_local_targets_share_with_any_other(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [1, 1])?;
    for are_local in [[true, true], [true, false], [false, true]] {
        let texture = Texture::sized(1, 1).build(cx)?;
        let mut frame = cx.frame();
        let make = |frame: &mut Frame<'_>, is_local| match is_local {
            true => frame.local(over(&texture)),
            false => over(&texture).build(frame),
        };
        let first = make(&mut frame, are_local[0])?;
        frame.run(&clearing(&first, RED)?, left_half(&paint, WHITE));
        let second = make(&mut frame, are_local[1])?;
        let mut pass = RenderPass::new(&second);
        pass.set_store_color(true);
        frame.run(&pass, left_half(&paint, BLACK));
        frame.submit()?;
        cx.read(&texture).await?.expect_near(&[HALF_RED], 1.0).round(are_local)?;

        // The samples stay with the one that outlives the frame.
        for survivor in [first, second].iter().filter(|target| !target.is_destroyed()) {
            RenderPass::new(survivor).render(cx, left_half(&paint, BLUE))?;
            let pixels = cx.read(&texture).await?;
            pixels.expect_near(&[[128_u8, 0, 128, 255]], 1.0).round(are_local)?;
        }
    }

    let (output, blit) = (RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    let mut frame = cx.frame();
    let maker = frame.local(RenderTarget::sized(1, 1).samples(4))?;
    let borrower = frame.local(over(maker.color_texture().unwrap()))?;
    frame.run(&clearing(&maker, RED)?, left_half(&paint, WHITE));
    frame.run(&RenderPass::new(&borrower), left_half(&paint, BLACK));
    frame.run(&RenderPass::new(&output), |draw| blit.draw(draw, &maker));
    frame.submit()?;
    cx.read(&output).await?.expect_near(&[HALF_RED], 1.0)
}

async fn samples_follow_a_resized_texture(cx: &mut Context) -> Outcome {
    let (texture, paint) = (Texture::sized(1, 1).build(cx)?, Paint::new(cx, [1, 1])?);
    let with = |origin| over(&texture).depth(false).origin(origin).build(cx);
    let (first, second, turned) = (with(Origin::Top)?, with(Origin::Top)?, with(Origin::Bottom)?);
    let mut frame = cx.frame();
    frame.run(&keeping(&first)?, left_half(&paint, WHITE));
    frame.run(&RenderPass::new(&second), left_half(&paint, BLACK));
    let before = frame.read(&texture);
    first.resize(&frame, 1, 3)?;
    frame.run(&RenderPass::new(&second), |_| {});
    let emptied = frame.read(&texture);
    frame.run(&keeping(&first)?, left_half(&paint, WHITE));
    // It has that size already, so this drops nothing.
    second.resize(&frame, 1, 3)?;
    frame.run(&RenderPass::new(&second), left_half(&paint, BLACK));
    frame.submit()?;
    before.await?.expect_near(&[HALF_RED], 1.0)?;
    emptied.await?.expect(&[ZERO; 3])?;
    cx.read(&texture).await?.expect_near(&[HALF_RED; 3], 1.0)?;

    let late = over(&texture).origin(Origin::Bottom).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&late, RED)?, left_half(&paint, WHITE));
    frame.run(&RenderPass::new(&turned), left_half(&paint, BLACK));
    frame.submit()?;
    cx.read(&texture).await?.expect_near(&[HALF_RED; 3], 1.0)
}

async fn shared_samples_count_once(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(2, 1).build(cx)?;
    let bare = cx.texture_memory_bytes();
    let with = |origin| over(&texture).depth(false).origin(origin).build(cx);
    let (first, second) = (with(Origin::Top)?, with(Origin::Top)?);
    assert_eq!([first.byte_length(), second.byte_length()], [8 + 32; 2]);
    assert_eq!(cx.texture_memory_bytes() - bare, 32);
    let turned = with(Origin::Bottom)?;
    assert_eq!(cx.texture_memory_bytes() - bare, 64);
    drop(turned);
    first.destroy();
    assert_eq!([second.byte_length(), cx.texture_memory_bytes() - bare], [8 + 32, 32]);
    drop(second);
    assert_eq!(cx.texture_memory_bytes(), bare);
    Ok(())
}

async fn transient_samples_stay_with_their_target(cx: &mut Context) -> Outcome {
    let (texture, paint) = (Texture::sized(1, 1).build(cx)?, Paint::new(cx, [1, 1])?);
    let transient = over(&texture).transient_color(true).build(cx)?;
    let ordinary = over(&texture).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&keeping(&ordinary)?, |_| {});
    frame.run(&clearing(&transient, RED)?, left_half(&paint, WHITE));
    frame.run(&RenderPass::new(&ordinary), left_half(&paint, BLACK));
    frame.submit()?;
    cx.read(&texture).await?.expect_near(&[[128_u8, 64, 64, 255]], 1.0)
}

/// Paints white where the stencil is 0, and raises it there.
fn once(cx: &Context) -> Result<Paint> {
    Paint::with(cx, [1, 1], |p| p.stencil(Stencil::new(Compare::Equal, StencilOp::IncrementClamp)))
}

async fn stencil_ends_with_the_frame_unless_it_is_stored(cx: &mut Context) -> Outcome {
    let paint = once(cx)?;
    for (samples, is_texture) in [(1, false), (1, true), (4, false), (4, true)] {
        let target = RenderTarget::sized(1, 1).samples(samples).stencil(true);
        let target = target.depth_texture(is_texture).build(cx)?;
        // For each frame: its passes, whether they store stencil, and the last one's colour.
        for (index, (passes, stores, expected)) in [
            (1, false, WHITE),
            (1, false, WHITE),
            (2, false, BLACK),
            (1, true, WHITE),
            (1, true, BLACK),
            (1, false, BLACK),
            (1, false, WHITE),
        ]
        .into_iter()
        .enumerate()
        {
            let (mut frame, mut pass) = (cx.frame(), clearing(&target, BLACK)?);
            if stores {
                pass.set_store_stencil(true);
            }
            (0..passes).for_each(|_| frame.run(&pass, |draw| paint.cover(draw, WHITE, 0.5)));
            frame.submit()?;
            cx.read(&target).await?.expect(&[expected]).round((samples, is_texture, index))?;
        }
    }
    Ok(())
}

async fn stencil_that_is_resolved_on_demand_ends_with_the_frame(cx: &mut Context) -> Outcome {
    let (paint, depth) = (once(cx)?, Texture::sized(1, 1).format(Format::DepthStencil).build(cx)?);
    let options = RenderTarget::sized(1, 1).depth_buffer(&depth);
    let plain = options.clone().build(cx)?;
    let waiting = options.samples(4).auto_resolve(false).build(cx)?;
    let cover = |draw: &mut Draw<'_>| paint.cover(draw, WHITE, 0.5);
    for (stores, is_one_frame, expected) in
        [(false, true, BLACK), (false, false, WHITE), (true, false, BLACK)]
    {
        let (mut frame, mut pass) = (cx.frame(), RenderPass::new(&waiting));
        pass.set_clear_stencil(0);
        pass.set_store_stencil(stores);
        frame.run(&pass, cover);
        waiting.resolve(&mut frame);
        if !is_one_frame {
            frame.submit()?;
            frame = cx.frame();
        }
        frame.run(&clearing(&plain, BLACK)?, cover);
        frame.submit()?;
        cx.read(&plain).await?.expect(&[expected]).round((stores, is_one_frame))?;
    }
    Ok(())
}

//! Copying attachments out of the middle of a recorded frame.

use crate::kit::*;

cases![
    a_capture_shows_its_pass_and_changes_no_pixel,
    each_view_and_colour_space_is_captured_as_it_was_drawn,
    stencil_is_captured_and_lives_on,
    a_refused_capture_leaves_the_frame_whole,
];

fn depths(pixels: Pixels) -> Vec<f32> {
    pixels.upright().to_vec()
}

async fn a_capture_shows_its_pass_and_changes_no_pixel(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |it| it.depth(Depth::write(Compare::Less)))?;
    for (origin, samples) in ORIGINS.into_iter().flat_map(|origin| [(origin, 1), (origin, 4)]) {
        let target = RenderTarget::sized(2, 2).origin(origin).samples(samples).build(cx)?;
        let mut frame = cx.frame();
        let unread = frame.local(RenderTarget::sized(1, 1))?;
        frame.run(&RenderPass::new(&unread), |_| {});
        frame.run(&clearing(&target, BLUE)?, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
        // It passes the depth test only where the first pass has not drawn.
        frame.run(&RenderPass::new(&target), |draw| paint.fill(draw, [0, 0, 2, 1], GREEN, 0.5));
        let after = frame.read(&target);
        assert_eq!(frame.plan()?.physical_passes().count(), 1);

        let captures = [frame.capture(0, 0)?, frame.capture(0, 1)?, frame.capture(1, 1)?];
        let [color, first_depth, last_depth] = captures.map(|capture| frame.read(&capture));
        frame.submit()?;
        let round = (origin, samples);
        color.await?.upright().expect(&grid("RB BB")).round(round)?;
        compare(2, &depths(first_depth.await?), &[0.25, 1.0, 1.0, 1.0], 0.0).round(round)?;
        compare(2, &depths(last_depth.await?), &[0.25, 0.5, 1.0, 1.0], 0.0).round(round)?;
        after.await?.upright().expect(&grid("RG BB")).round(round)?;
    }
    Ok(())
}

async fn each_view_and_colour_space_is_captured_as_it_was_drawn(cx: &mut Context) -> Outcome {
    let by_view = cx.quad(
        "@fragment fn f(@builtin(view_index) view: u32) -> @location(0) u32 { return 7u + view; }",
    )?;
    let layers = Texture::sized(1, 1).format(Format::R32Uint).array(3).build(cx)?;
    let views = RenderTarget::builder().color_buffer(&layers).views(1..3).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&views), |draw| draw.quad(&by_view));
    // Each view has a colour and a depth.
    let captures = [frame.capture(0, 0)?, frame.capture(0, 2)?];
    let [first, second] = captures.map(|capture| frame.read(&capture));
    frame.submit()?;
    first.await?.expect(&[7_u32])?;
    second.await?.expect(&[8_u32])?;

    if cx.caps().has(Capability::ColorSpaceViews) {
        let texture = Texture::sized(1, 1).color_space_views().build(cx)?;
        let texture = texture.in_color_space(ColorSpace::Srgb)?;
        for samples in [1, 4] {
            let target =
                RenderTarget::builder().color_buffer(&texture).samples(samples).build(cx)?;
            let mut frame = cx.frame();
            frame.run(&clearing(&target, [0.5, 0.0, 1.0, 1.0])?, |_| {});
            let capture = frame.capture(0, 0)?;
            assert_eq!(capture.format(), Some(Format::Rgba8Srgb));
            let pixels = frame.read(&capture);
            frame.submit()?;
            pixels.await?.expect_near(&[[188_u8, 0, 255, 255]], 1.0).round(samples)?;
        }
    }
    Ok(())
}

async fn stencil_is_captured_and_lives_on(cx: &mut Context) -> Outcome {
    let paint = |compare, op| Paint::with(cx, [2, 2], |it| it.stencil(Stencil::new(compare, op)));
    let (mark, test) =
        (paint(Compare::Always, StencilOp::Replace)?, paint(Compare::Equal, StencilOp::Keep)?);
    let counts = if cx.caps().has(Capability::StencilResolve) { &[1, 4][..] } else { &[1] };
    for (origin, &samples) in
        ORIGINS.into_iter().flat_map(|origin| counts.iter().map(move |it| (origin, it)))
    {
        let target =
            RenderTarget::sized(2, 2).stencil(true).origin(origin).samples(samples).build(cx)?;
        let (pass, mut frame) = (RenderPass::new(&target), cx.frame());
        frame.run(&clearing(&target, BLUE)?, |_| {});
        frame.run(&pass, |draw| {
            for (x, reference) in [(0, 0xA5), (1, 0x5A)] {
                draw.stencil_reference(reference);
                mark.fill(draw, [x, 0, 1, 1], RED, 0.5);
            }
        });
        frame.run(&pass, |draw| {
            draw.stencil_reference(0x5A);
            test.cover(draw, GREEN, 0.5);
        });
        let sources = [frame.capture(0, 2)?, frame.capture(1, 2)?, target.clone()];
        let [untouched, marked, picture] = sources.map(|source| frame.read(&source));
        frame.submit()?;
        untouched.await?.expect_all(0_u8).round((origin, samples))?;
        marked.await?.upright().expect(&[0xA5_u8, 0x5A, 0, 0]).round((origin, samples))?;
        picture.await?.upright().expect(&grid("RG BB")).round((origin, samples))?;
    }
    Ok(())
}

async fn a_refused_capture_leaves_the_frame_whole(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).samples(4).transient_color(true).transient_depth(true);
    let (target, paint) = (target.build(cx)?, Paint::new(cx, [2, 2])?);
    let mut frame = cx.frame();
    frame.run(&clearing(&target, BLUE)?, |_| {});
    frame.run(&RenderPass::new(&target), |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.5));
    let plan = frame.plan()?;
    expect_error(frame.capture(2, 0), ErrorKind::OutOfRange, &["0..2, not 2"])?;
    expect_error(frame.capture(1, 2), ErrorKind::OutOfRange, &["0..2, not 2"])?;
    expect_error(frame.capture(0, 0), ErrorKind::Transient, &["transient"])?;
    expect_error(frame.capture(1, 1), ErrorKind::Transient, &["transient"])?;
    assert_eq!(frame.plan()?, plan);
    // Transient samples are resolved when their physical pass ends.
    let resolved = frame.capture(1, 0)?;
    let pictures = [frame.read(&resolved), frame.read(&target)];
    frame.submit()?;
    for picture in pictures {
        picture.await?.expect(&grid("RB BB"))?;
    }
    Ok(())
}

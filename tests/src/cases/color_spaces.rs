//! One texture's bytes, seen as sRGB and as linear.

use crate::kit::*;

cases![
    each_view_decodes_the_same_bytes_its_own_way,
    each_view_encodes_what_is_drawn_its_own_way,
    a_view_follows_and_outlives_its_texture,
    views_that_cannot_be_made_are_refused,
];

/// A texture of this format as a linear and as an sRGB handle.
fn views(cx: &Context, options: TextureBuilder<'_>) -> Outcome<[Texture; 2]> {
    let texture = options.color_space_views().name("albedo").build(cx);
    let texture = cx.require(Capability::ColorSpaceViews, texture)?;
    Ok([texture.in_color_space(ColorSpace::Linear)?, texture.in_color_space(ColorSpace::Srgb)?])
}

async fn each_view_decodes_the_same_bytes_its_own_way(cx: &mut Context) -> Outcome {
    let (blit, target) = (Blit::new(cx)?, RenderTarget::sized(2, 1).build(cx)?);
    for format in [Format::Rgba8, Format::Rgba8Srgb] {
        let [linear, srgb] = views(cx, Texture::sized(1, 1).format(format).data(&[gray(188)]))?;
        assert_eq!([linear.format(), srgb.format()], [Format::Rgba8, Format::Rgba8Srgb]);
        let drawn = picture(cx, &target, |draw| {
            for (x, view) in [(0, &linear), (1, &srgb)] {
                draw.viewport(Rect::new(x, 0, 1, 1));
                blit.draw(draw, view);
            }
        });
        drawn.await?.expect_near(&[gray(188), gray(128)], 1.0).round(format)?;
        for view in [&linear, &srgb] {
            let read = cx.read(view).await?;
            assert_eq!((read.format(), read.bytes()), (view.format(), &gray(188)[..]));
        }
    }
    Ok(())
}

async fn each_view_encodes_what_is_drawn_its_own_way(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [4, 1], |p| p.blend(Blend::ALPHA))?;
    for (format, samples) in
        [(Format::Rgba8, 1), (Format::Rgba8Srgb, 1), (Format::Rgba8, 4), (Format::Rgba8Srgb, 4)]
    {
        let [linear, srgb] = views(cx, Texture::sized(4, 1).format(format))?;
        let over = |view| RenderTarget::builder().color_buffer(view).samples(samples).build(cx);
        let (onto_linear, onto_srgb) = (over(&linear)?, over(&srgb)?);
        assert_eq!(onto_srgb.color_space(), ColorSpace::Srgb);
        let mut frame = cx.frame();
        frame.run(&clearing(&onto_srgb, [0.5, 0.5, 0.5, 1.0])?, |draw| {
            paint.fill(draw, [1, 0, 1, 1], [0.0, 0.0, 0.0, 0.5], 0.5);
        });
        frame.run(&RenderPass::new(&onto_linear), |draw| {
            paint.fill(draw, [2, 0, 1, 1], [0.0, 0.0, 0.0, 0.5], 0.5);
            paint.fill(draw, [3, 0, 1, 1], [0.5, 0.5, 0.5, 1.0], 0.5);
        });
        frame.submit()?;
        let expected = [188, 137, 94, 128].map(gray);
        cx.read(&srgb).await?.expect_near(&expected, 1.0).round((format, samples))?;

        // Samples are averaged as the view has them. Mipmaps belong to the texture, whatever view
        // was drawn into.
        let own_half = if format == Format::Rgba8 { 128 } else { 188 };
        for (index, half) in [(0, 128), (1, 188)] {
            let view = &views(cx, Texture::sized(2, 1).format(format).mipmaps())?[index];
            let target = RenderTarget::builder().color_buffer(view).samples(samples).build(cx)?;
            let width = if samples == 1 { 2.0 } else { 1.0 };
            let drawn = picture(cx, &target, |draw| {
                paint.fill(draw, [0.0, 0.0, width, 1.0], WHITE, 0.5);
                paint.fill(draw, [2.0, 0.0, 2.0 - width, 1.0], WHITE, 0.5);
            });
            let drawn = drawn.await?;
            if samples > 1 {
                drawn.expect_all_near(gray(half), 1.0).round((format, index))?;
            }
            let small = cx.read(view.level(1)).await?;
            small
                .expect_near(&[gray(if samples > 1 { half } else { own_half })], 1.0)
                .round((format, samples, index))?;
        }
    }
    Ok(())
}

async fn a_view_follows_and_outlives_its_texture(cx: &mut Context) -> Outcome {
    let ([linear, srgb], blit) = (views(cx, Texture::sized(1, 1))?, Blit::new(cx)?);
    assert_eq!(cx.texture_memory_bytes(), 4);
    let target = RenderTarget::builder().color_buffer(&linear).depth(false).build(cx)?;
    let looped = picture(cx, &target, |draw| blit.draw(draw, &srgb)).await;
    expect_error(looped, ErrorKind::Feedback, &["albedo"])?;
    let twice = RenderTarget::builder().color_buffers([&linear, &srgb]).build(cx);
    expect_error(twice, ErrorKind::Invalid, &["albedo"])?;

    let (list, output) =
        (DrawList::record(|draw| blit.draw(draw, &srgb)), RenderTarget::sized(1, 1));
    let output = output.build(cx)?;
    picture(cx, &output, |draw| draw.list(&list)).await?.expect(&[ZERO])?;
    target.resize(cx, 2, 1)?;
    clearing(&target, gray(188))?.render(cx, |_| {})?;
    drop((target, linear));
    cx.trim()?;
    assert_eq!(srgb.width(), 2);
    picture(cx, &output, |draw| draw.list(&list)).await?.expect_near(&[gray(128)], 1.0)
}

async fn views_that_cannot_be_made_are_refused(cx: &mut Context) -> Outcome {
    let sized = || Texture::sized(1, 1).name("albedo");
    expect_error(
        sized().build(cx)?.in_color_space(ColorSpace::Srgb),
        ErrorKind::Invalid,
        &["albedo"],
    )?;
    views(cx, sized())?;
    for (options, needs, kind) in [
        (sized().format(Format::R8), Capability::ColorSpaceViews, ErrorKind::Format),
        (sized().samples(4), Capability::MultisampledTextures, ErrorKind::Samples),
        (sized().storage(), Capability::Compute, ErrorKind::Invalid),
    ] {
        if cx.caps().has(needs) {
            expect_error(options.color_space_views().build(cx), kind, &["albedo"])?;
        }
    }
    Ok(())
}

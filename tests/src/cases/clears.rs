//! How a pass starts and ends: clears, loads and stores.

use crate::kit::*;

cases![
    attachments_load_unless_cleared,
    what_was_never_drawn_starts_as_zero_and_far,
    a_second_multisampled_pass_draws_over_the_first,
    write_masks_do_not_block_the_next_clear,
    each_color_buffer_has_its_own_clear,
    a_clear_that_cannot_be_stored_is_refused,
    clears_within_a_pass_fill_the_viewport,
    internal_depth_and_stencil_are_kept_only_on_request,
    discarded_contents_cannot_be_used,
];

/// Shows with green where the stencil has the reference's value.
fn stencil_probe(cx: &Context, size: [u32; 2]) -> Result<Paint> {
    Paint::with(cx, size, |p| p.stencil(Stencil::new(Compare::Equal, StencilOp::Keep)))
}

async fn attachments_load_unless_cleared(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(3, 1).depth_texture(true).build(cx)?;
    let paint = Paint::with(cx, [3, 1], |p| p.depth(Depth::write(Compare::Less)))?;
    let mut pass = clearing(&target, BLUE)?;
    pass.set_clear_depth(0.75)?;
    pass.render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25))?;
    pass.set_clear_color(None)?;
    pass.set_clear_depth(None)?;
    pass.render(cx, |draw| paint.fill(draw, [0, 0, 2, 1], GREEN, 0.5))?;
    cx.read(&target).await?.expect(&grid("RGB"))?;
    cx.read(target.depth_buffer().unwrap()).await?.expect(&[0.25_f32, 0.5, 0.75])
}

async fn what_was_never_drawn_starts_as_zero_and_far(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 1], |p| {
        p.stencil(Stencil::new(Compare::Equal, StencilOp::Keep)).depth(Depth::test(Compare::Less))
    })?;
    for samples in [1, 4] {
        let target = RenderTarget::sized(2, 1).stencil(true).samples(samples).build(cx)?;
        RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], GREEN, 0.999))?;
        cx.read(&target).await?.expect(&grid("G0")).round(samples)?;
    }
    Ok(())
}

async fn a_second_multisampled_pass_draws_over_the_first(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [2, 2])?;
    for (origin, store) in ORIGINS.into_iter().flat_map(|origin| [(origin, false), (origin, true)])
    {
        let target = RenderTarget::sized(2, 2).samples(4).origin(origin).build(cx)?;
        let mut pass = RenderPass::new(&target);
        pass.set_store_color(store);
        pass.render(cx, |draw| paint.quadrants(draw))?;
        pass.render(cx, |draw| paint.fill(draw, [1, 0, 1, 1], CYAN, 0.5))?;
        cx.read(&target).await?.upright().expect(&grid("RC BW")).round((origin, store))?;

        // The texture is now newer than any samples that were kept.
        target.color_texture().unwrap().write(cx, &grid("YB YB"))?;
        pass.render(cx, |draw| paint.fill(draw, [0, 1, 1, 1], RED, 0.5))?;
        cx.read(&target).await?.upright().expect(&grid("YB RB")).round((origin, store))?;
    }
    Ok(())
}

async fn write_masks_do_not_block_the_next_clear(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 4).stencil(true).depth_texture(true).build(cx)?;
    let locked = Stencil { write_mask: 0, ..Stencil::new(Compare::Always, StencilOp::Replace) };
    let masked = Paint::with(cx, [4, 4], |p| p.color_mask(ColorMask::empty()).stencil(locked))?;
    let mut frame = cx.frame();
    for (ink, depth, stencil) in [(RED, 0.25, 0xFF), (GREEN, 0.75, 0x0F)] {
        let mut pass = clearing(&target, ink)?;
        pass.set_clear_depth(depth)?;
        pass.set_clear_stencil(stencil);
        pass.set_store_stencil(true);
        frame.run(&pass, |draw| {
            draw.scissor(Rect::new(1, 1, 2, 1));
            masked.cover(draw, BLUE, 0.5);
        });
    }
    frame.submit()?;
    cx.read(&target).await?.expect_all(GREEN)?;
    cx.read(target.depth_buffer().unwrap()).await?.expect_all_near(0.75_f32, 1e-6)?;
    let probe = stencil_probe(cx, [4, 4])?;
    let matches = picture(cx, &target, |draw| {
        draw.stencil_reference(0x0F);
        probe.cover(draw, GREEN, 0.5);
    });
    matches.await?.expect_all(GREEN)
}

async fn each_color_buffer_has_its_own_clear(cx: &mut Context) -> Outcome {
    let of = |format| Texture::sized(2, 2).format(format);
    let (float, loaded) =
        (of(Format::Rgba8).build(cx)?, of(Format::Rgba8).data(&[BLUE; 4]).build(cx)?);
    let (unsigned, signed) = (of(Format::R32Uint).build(cx)?, of(Format::R32Sint).build(cx)?);
    let target = RenderTarget::builder().color_buffers([&float, &unsigned, &signed, &loaded]);
    let target = target.depth(false).build(cx)?;
    let mut pass = clearing(&target, RED)?;
    pass.set_clear_color_at(1, Color::from([u32::MAX, 0, 0, 0]))?;
    pass.set_clear_color_at(2, Color::from([-5, 0, 0, 0]))?;
    pass.set_clear_color_at(3, None)?;
    pass.set_clear_depth(0.5)?;
    pass.set_clear_stencil(1);
    pass.set_store_depth(true);
    for refused in [
        pass.set_clear_color_at(4, Color::RED),
        pass.set_store_color_at(4, false),
        pass.set_resolve_color_at(4, false),
        pass.set_generate_mipmaps_at(4, false),
    ] {
        expect_error(refused, ErrorKind::OutOfRange, &["RenderPass", "not 4"])?;
    }
    expect_error(
        pass.set_clear_color(Color::rgb(0.5, 0.0, 0.0)),
        ErrorKind::Invalid,
        &["R32Uint"],
    )?;
    pass.render(cx, |_| {})?;
    cx.read(&float).await?.expect_all(RED)?;
    cx.read(&unsigned).await?.expect_all(u32::MAX)?;
    cx.read(&signed).await?.expect_all(-5_i32)?;
    cx.read(&loaded).await?.expect_all(BLUE)
}

async fn a_clear_that_cannot_be_stored_is_refused(cx: &mut Context) -> Outcome {
    for (format, red, shown) in [
        (Format::R8Uint, 256.0, "256"),
        (Format::R8Uint, -1.0, "-1"),
        (Format::R8Sint, 128.0, "128"),
        (Format::R16Sint, -32769.0, "-32769"),
        (Format::R32Uint, 4_294_967_296.0, "4294967296"),
        (Format::R32Sint, 0.5, "0.5"),
        (Format::Rgba8, f64::NAN, "not a number"),
    ] {
        let (target, color) =
            (RenderTarget::sized(1, 1).format(format).build(cx)?, [red, 0., 0., 0.]);
        let mut pass = RenderPass::new(&target);
        pass.set_name("ids");
        expect_error(
            pass.set_clear_color(Color::from(color)),
            ErrorKind::Invalid,
            &["ids", shown],
        )?;
        let within = pass.render(cx, |draw| draw.clear_color(color.into()));
        expect_error(within, ErrorKind::Invalid, &["ids", shown])?;
    }
    let target = RenderTarget::sized(1, 1).build(cx)?;
    for (depth, shown) in [(-0.5, "-0.5"), (1.25, "1.25"), (f32::NAN, "NaN")] {
        let mut pass = RenderPass::new(&target);
        expect_error(pass.set_clear_depth(depth), ErrorKind::Invalid, &["depth", shown])?;
        expect_error(
            pass.render(cx, |draw| draw.clear_depth(depth)),
            ErrorKind::Invalid,
            &[shown],
        )?;
    }
    clearing(&target, [2.0, -1.0, f32::INFINITY, 1.0])?.render(cx, |_| {})?;
    cx.read(&target).await?.expect(&[[255_u8, 0, 255, 255]])
}

async fn clears_within_a_pass_fill_the_viewport(cx: &mut Context) -> Outcome {
    let masked = Paint::with(cx, [1, 1], |p| p.color_mask(ColorMask::empty()))?;
    let behind = Paint::with(cx, [1, 1], |p| p.depth(Depth::test(Compare::Greater)))?;
    let probe = stencil_probe(cx, [1, 1])?;
    for origin in [Origin::Top, Origin::Native] {
        let target = RenderTarget::sized(3, 2).stencil(true).origin(origin).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            draw.scissor(Rect::new(1, 1, 1, 1));
            masked.cover(draw, WHITE, 0.5);
            draw.viewport(Rect::new(-1, 0, 2, 1));
            draw.clear_color(Color::RED);
            draw.viewport(Rect::new(1, 0, 1, 1));
            draw.clear_depth(0.25);
            draw.viewport(Rect::new(2, 1, 1, 1));
            draw.clear_stencil(9);
            draw.viewport(None);
            masked.cover(draw, WHITE, 0.5);
            draw.scissor(None);
            behind.cover(draw, BLUE, 0.5);
            draw.stencil_reference(9);
            probe.cover(draw, GREEN, 0.5);
        });
        drawn.await?.upright().expect(&grid("RB. ..G")).round(origin)?;
    }
    Ok(())
}

async fn internal_depth_and_stencil_are_kept_only_on_request(cx: &mut Context) -> Outcome {
    let behind = Paint::with(cx, [2, 1], |p| p.depth(Depth::test(Compare::Greater)))?;
    let probe = stencil_probe(cx, [2, 1])?;
    for (samples, is_texture, depth, stencil, kept) in [
        (1, false, None, None, ".."),
        (4, false, None, None, ".."),
        (1, true, None, None, "B."),
        (1, false, Some(true), None, "B."),
        (1, false, None, Some(true), ".G"),
        (4, false, Some(true), Some(true), "BG"),
        (1, true, Some(false), Some(true), ".G"),
    ] {
        let target = RenderTarget::sized(2, 1).stencil(true).depth_texture(is_texture);
        let target = target.samples(samples).build(cx)?;
        let mut pass = RenderPass::new(&target);
        pass.set_clear_depth(0.25)?;
        pass.set_clear_stencil(9);
        depth.inspect(|&store| pass.set_store_depth(store));
        stencil.inspect(|&store| pass.set_store_stencil(store));
        pass.render(cx, |_| {})?;
        let drawn = picture(cx, &target, |draw| {
            behind.fill(draw, [0, 0, 1, 1], BLUE, 0.5);
            draw.stencil_reference(9);
            probe.fill(draw, [1, 0, 1, 1], GREEN, 0.5);
        });
        drawn.await?.expect(&grid(kept)).round((samples, is_texture, depth, stencil))?;
    }
    Ok(())
}

async fn discarded_contents_cannot_be_used(cx: &mut Context) -> Outcome {
    let (blit, paint) = (Blit::new(cx)?, Paint::new(cx, [2, 1])?);
    let scratch = RenderTarget::sized(2, 1).name("scratch").build(cx)?;
    let view = RenderTarget::sized(2, 1).samples(4).build(cx)?;
    let mut discarding = clearing(&scratch, RED)?;
    discarding.set_store_color(false);
    discarding.render(cx, |_| {})?;
    let read = cx.read(&scratch).await.map(drop);
    let sampled = picture(cx, &view, |draw| blit.draw(draw, &scratch)).await.map(drop);
    let mut frame = cx.frame();
    view.copy(&mut frame, &scratch, Aspects::COLOR);
    for refused in [read, sampled, frame.submit()] {
        expect_error(refused, ErrorKind::Discarded, &["scratch"])?;
    }
    RenderPass::new(&scratch).render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], GREEN, 0.5))?;
    cx.read(&scratch).await?.expect(&grid("G0"))?;

    discarding.init(&view);
    discarding.set_clear_color(Color::BLUE)?;
    discarding.set_store_color(false);
    discarding.render(cx, |_| {})?;
    cx.read(&view).await?.expect_all(BLUE)
}

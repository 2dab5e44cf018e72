//! Resizing a target by hand.

use crate::kit::*;

cases![
    a_resize_replaces_every_attachment,
    bindings_follow_a_resize_within_a_frame,
    a_bad_resize_changes_nothing,
    a_target_whose_shared_texture_was_resized_is_refused,
];

async fn a_resize_replaces_every_attachment(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    for samples in [1, 4] {
        let layers = Texture::sized(2, 2).array(2).mipmaps().build(cx)?;
        let second = Texture::sized(2, 2).array(2).format(Format::R8).build(cx)?;
        let target = RenderTarget::builder().color_buffers([&layers, &second]).layer(1);
        let target = target.depth_texture(true).samples(samples).build(cx)?;
        let (pass, depth) = (RenderPass::new(&target), target.depth_buffer().unwrap().clone());
        pass.render(cx, |draw| paint.cover(draw, CYAN, 0.25))?;
        let version = target.version();
        target.resize(cx, 2, 2)?;
        assert_eq!(target.version(), version);
        cx.read(&target).await?.expect(&[CYAN; 4])?;

        target.resize(cx, 8, 4)?;
        assert_eq!((target.width(), target.height(), layers.level_count()), (8, 4, 4));
        for texture in [&layers, &second, &depth] {
            assert_eq!((texture.width(), texture.height()), (8, 4));
        }
        cx.read(&target).await?.expect(&[ZERO; 32]).round(samples)?;
        pass.render(cx, |draw| paint.quadrants(draw))?;
        cx.read(&target).await?.expect(&quadrants([8, 4])).round(samples)?;
        cx.read(layers.layer(1).level(1)).await?.expect(&quadrants([4, 2])).round(samples)?;
        cx.read(&depth).await?.expect(&[0.5_f32; 32]).round(samples)?;
    }
    Ok(())
}

async fn bindings_follow_a_resize_within_a_frame(cx: &mut Context) -> Outcome {
    let (paint, blit) = (Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    let (source, view) =
        (RenderTarget::sized(1, 1).build(cx)?, RenderTarget::sized(2, 2).build(cx)?);
    let bindings = Bindings::group(0).set(0, &source).set(1, &blit.sampler).build(cx)?;
    let show = |frame: &mut Frame<'_>| {
        frame.run(&RenderPass::new(&view), |draw| {
            draw.bind(&bindings);
            draw.quad(&blit.pipeline);
        });
        frame.read(&view)
    };
    let mut frame = cx.frame();
    frame.run(&clearing(&source, CYAN)?, |_| {});
    let (old, old_seen) = (frame.read(&source), show(&mut frame));
    source.resize(&frame, 4, 2)?;
    let empty_seen = show(&mut frame);
    frame.run(&RenderPass::new(&source), |draw| paint.quadrants(draw));
    let (new, new_seen) = (frame.read(&source), show(&mut frame));
    frame.submit()?;
    old.await?.expect(&[CYAN])?;
    old_seen.await?.expect_all(CYAN)?;
    empty_seen.await?.expect_all(ZERO)?;
    new.await?.expect(&quadrants([4, 2]))?;
    new_seen.await?.expect(&grid("RG BW"))
}

async fn a_bad_resize_changes_nothing(cx: &mut Context) -> Outcome {
    let cube = Texture::sized(4, 4).cube().levels(2).build(cx)?;
    let over = RenderTarget::builder().color_buffer(&cube).name("sky");
    let (face, lower) = (over.clone().build(cx)?, over.mip_level(1).build(cx)?);
    clearing(&face, GREEN)?.render(cx, |_| {})?;
    let (version, too_long) = (face.version(), cx.caps().limits.cube_size + 1);
    for (target, [width, height], kind, word) in [
        (&face, [0, 0], ErrorKind::Size, "0x0"),
        (&face, [too_long; 2], ErrorKind::Size, &too_long.to_string()),
        (&face, [4, 8], ErrorKind::Size, "square"),
        (&lower, [8, 8], ErrorKind::Invalid, "level 1"),
    ] {
        expect_error(target.resize(cx, width, height), kind, &["sky", word])?;
    }
    assert_eq!(face.version(), version);
    cx.read(&face).await?.expect(&[GREEN; 16])
}

async fn a_target_whose_shared_texture_was_resized_is_refused(cx: &mut Context) -> Outcome {
    let depth = Texture::sized(2, 2).format(Format::Depth32F).build(cx)?;
    let sharing = RenderTarget::sized(2, 2).depth_buffer(&depth);
    let (first, second) = (sharing.clone().build(cx)?, sharing.name("overlay").build(cx)?);
    first.resize(cx, 4, 3)?;
    expect_error(picture(cx, &second, |_| {}).await, ErrorKind::Size, &["overlay", "2x2", "4x3"])?;

    let paint = Paint::with(cx, [4, 3], |p| p.depth(Depth::write(Compare::Less)))?;
    RenderPass::new(&first).render(cx, |draw| paint.fill(draw, [0, 0, 3, 1], RED, 0.25))?;
    second.resize(cx, 4, 3)?;
    let drawn = picture(cx, &second, |draw| paint.cover(draw, GREEN, 0.5)).await?;
    drawn.expect(&grid("...G GGGG GGGG"))
}

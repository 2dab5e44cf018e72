//! Reading textures and buffers back.

use crate::kit::*;

cases![
    rows_are_tightly_packed_at_any_width,
    a_region_gives_its_stored_rows,
    a_region_outside_the_texture_is_refused,
    a_ticket_gives_its_result_once_and_never_blocks,
    buffers_read_back_as_they_were_written,
];

async fn rows_are_tightly_packed_at_any_width(cx: &mut Context) -> Outcome {
    for format in [Format::R8, Format::Rg8, Format::Rgb8, Format::Rgba8, Format::R16Uint] {
        for width in [1, 3, 63, 64, 65] {
            let bytes = tabulate([width * format.block_bytes(), 2], |x, y| (x + y * 101) as u8);
            let texture = Texture::sized(width, 2).format(format).data(&bytes).build(cx)?;
            assert_eq!(cx.read(&texture).await?.bytes(), bytes, "{format:?} x {width}");
        }
    }
    Ok(())
}

async fn a_region_gives_its_stored_rows(cx: &mut Context) -> Outcome {
    let (nine, region) = ([1_u8, 2, 3, 4, 5, 6, 7, 8, 9], Rect::new(1, 0, 2, 2));
    let texture = Texture::sized(3, 3).format(Format::R8).data(&nine).build(cx)?;
    cx.read(&texture).await?.expect(&nine)?;
    cx.read(texture.rect(region)).await?.expect(&[2_u8, 3, 5, 6])?;

    let paint = Paint::with(cx, [3, 3], |p| p.depth(Depth::write(Compare::Less)))?;
    for format in [Format::Depth16, Format::Depth32F, Format::DepthStencil] {
        for (origin, texel) in [(Origin::Top, 3), (Origin::Bottom, 1)] {
            let layers = |format| Texture::sized(6, 6).array(2).levels(2).format(format).build(cx);
            let (color, depth) = (layers(Format::Rgba8)?, layers(format)?);
            let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth);
            let target = target.layer(1).mip_level(1).origin(origin).build(cx)?;
            RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [2, 1, 1, 1], RED, 0.2))?;
            // The middle row is the second of the first region and the first of the second.
            let region = Rect::new(1, i32::from(origin == Origin::Bottom), 2, 2);
            let (mut colors, mut depths) = ([ZERO; 4], [1.0_f32; 4]);
            (colors[texel], depths[texel]) = (RED, 0.2);
            cx.read(target.rect(region)).await?.expect(&colors).round(origin)?;
            let read = cx.read(depth.level(1).layer(1).rect(region)).await?;
            read.expect_near(&depths, 2e-5).round((format, origin))?;
        }
    }
    Ok(())
}

async fn a_region_outside_the_texture_is_refused(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(3, 3).array(2).levels(2).name("atlas").build(cx)?;
    for part in [
        texture.rect(Rect::new(2, 2, 2, 2)),
        texture.rect(Rect::new(-1, 0, 2, 2)),
        texture.rect(Rect::new(1, 1, u32::MAX, 1)),
        texture.rect(Rect::new(1, 1, 0, 1)),
        texture.level(1).rect(Rect::new(0, 0, 2, 1)),
        texture.level(2),
        texture.level(u32::MAX),
        texture.layer(2),
    ] {
        expect_error(cx.read(part.clone()).await, ErrorKind::OutOfRange, &["atlas"]).round(part)?;
    }
    expect_error(cx.read(texture.face(CubeFace::PosX)).await, ErrorKind::Invalid, &["atlas"])
}

async fn a_ticket_gives_its_result_once_and_never_blocks(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&target, RED)?, |_| {});
    let (mut early, too_early) = (frame.read(&target), frame.read(&target));
    drop(frame.read(&target));
    assert!(early.poll().is_none());
    expect_error(too_early.await, ErrorKind::NotSubmitted, &["submitted"])?;
    frame.run(&clearing(&target, GREEN)?, |_| {});
    let late = frame.read(&target);
    frame.submit()?;
    late.await?.expect(&[GREEN])?;
    early.poll().expect("it came before the one that has arrived")?.expect(&[RED])?;
    expect_error(early.poll().unwrap(), ErrorKind::Invalid, &["already"])
}

async fn buffers_read_back_as_they_were_written(cx: &mut Context) -> Outcome {
    for usage in [BufferUsage::VERTEX, BufferUsage::INDEX, BufferUsage::UNIFORM] {
        let buffer = Buffer::zeroed(usage, 7).name("odd").build(cx)?;
        let mut frame = cx.frame();
        let before = frame.read_buffer(&buffer);
        buffer.write(&frame, 1, &[1_u8, 2, 3])?;
        buffer.write(&frame, 6, &[4_u8])?;
        expect_error(buffer.write(&frame, 6, &[5_u16]), ErrorKind::OutOfRange, &["odd", "7"])?;
        expect_error(buffer.write(&frame, u32::MAX, &[5_u16]), ErrorKind::OutOfRange, &["odd"])?;
        let after = frame.read_buffer(&buffer);
        frame.submit()?;
        assert_eq!([before.await?, after.await?], [[0; 7], [0, 1, 2, 3, 0, 0, 4]], "{usage:?}");
    }
    Ok(())
}

//! Viewports and scissors.

use crate::kit::*;

cases![
    scissors_count_from_the_level_that_is_drawn,
    scissors_are_clipped_to_the_target,
    viewports_place_and_confine_the_picture,
    each_pass_starts_in_the_default_state,
    a_viewport_beyond_the_limit_is_refused,
];

/// Red in these stored rows and columns, on black.
fn red_in(size: [u32; 2], [x, y, width, height]: [u32; 4]) -> Vec<Rgba> {
    let inside = |column, row| (x..x + width).contains(&column) && (y..y + height).contains(&row);
    tabulate(size, |x, y| if inside(x, y) { RED } else { BLACK })
}

/// The rows in the order in which rectangles count them.
fn as_counted(target: &RenderTarget, pixels: Pixels) -> Pixels {
    if target.origin() == Origin::Bottom { pixels } else { pixels.upright() }
}

async fn scissors_count_from_the_level_that_is_drawn(cx: &mut Context) -> Outcome {
    let (paint, mut targets) = (Paint::new(cx, [1, 1])?, vec![(cx.back_buffer(), [64, 64])]);
    for origin in ORIGINS {
        let texture = Texture::sized(8, 16).levels(2).build(cx)?;
        let over = RenderTarget::builder().color_buffer(&texture).origin(origin);
        targets.push((over.clone().mip_level(0).build(cx)?, [8, 16]));
        targets.push((over.mip_level(1).build(cx)?, [4, 8]));
    }
    for (target, size) in targets {
        let drawn = picture(cx, &target, |draw| {
            draw.scissor(Rect::new(1, 2, 3, 4));
            paint.cover(draw, RED, 0.5);
        });
        let drawn = as_counted(&target, drawn.await?);
        drawn.expect(&red_in(size, [1, 2, 3, 4])).round((target.origin(), size))?;
    }
    Ok(())
}

async fn scissors_are_clipped_to_the_target(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [1, 1])?;
    for origin in ORIGINS {
        let target = RenderTarget::sized(8, 16).origin(origin).build(cx)?;
        for (scissor, kept) in [
            (Rect::new(6, 14, 10, 10), [6, 14, 2, 2]),
            (Rect::new(-2, -3, 5, 4), [0, 0, 3, 1]),
            (Rect::new(1, 2, u32::MAX, u32::MAX), [1, 2, 7, 14]),
            (Rect::new(i32::MIN, i32::MIN, u32::MAX, u32::MAX), [0, 0, 8, 16]),
            (Rect::new(1, 2, 0, 4), [0; 4]),
            (Rect::new(8, 0, 4, 4), [0; 4]),
            (Rect::new(0, i32::MAX, 4, u32::MAX), [0; 4]),
        ] {
            let drawn = picture(cx, &target, |draw| {
                draw.scissor(scissor);
                paint.cover(draw, RED, 0.5);
            });
            let drawn = as_counted(&target, drawn.await?);
            drawn.expect(&red_in([8, 16], kept)).round((origin, scissor))?;
        }
    }
    Ok(())
}

async fn viewports_place_and_confine_the_picture(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [2, 2])?;
    for origin in ORIGINS {
        let target = RenderTarget::sized(8, 8).origin(origin).build(cx)?;
        for (viewport, scissor, kept) in [
            (Rect::new(5, 1, 2, 3), None, [5, 1, 2, 3]),
            (Rect::new(5, 1, 2, 3), Some(Rect::new(6, 0, 2, 2)), [6, 1, 1, 1]),
            (Rect::new(-3, 6, 5, 9), None, [0, 6, 2, 2]),
            (Rect::new(2, 2, 0, 3), None, [0; 4]),
            (Rect::new(i32::MAX, i32::MIN, 8, 8), None, [0; 4]),
        ] {
            let drawn = picture(cx, &target, |draw| {
                draw.viewport(viewport);
                draw.scissor(scissor);
                paint.fill(draw, [-2, -2, 6, 6], RED, 0.5);
            });
            let drawn = as_counted(&target, drawn.await?);
            drawn.expect(&red_in([8, 8], kept)).round((origin, viewport, scissor))?;
        }
        target.resize(cx, 4, 4)?;
        let drawn = picture(cx, &target, |draw| {
            draw.viewport(Rect::new(1, -1, 4, 4));
            paint.quadrants(draw);
        });
        let rows =
            if origin == Origin::Bottom { ".... .RRG .RRG .BBW" } else { ".RRG .BBW .BBW ...." };
        drawn.await?.upright().expect(&grid(rows)).round(origin)?;
    }
    Ok(())
}

async fn each_pass_starts_in_the_default_state(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 4).stencil(true).build(cx)?;
    let paint = Paint::with(cx, [4, 4], |p| {
        p.stencil(Stencil::new(Compare::Equal, StencilOp::Keep))
            .blend(Blend::sum(BlendFactor::OneMinusConstant, BlendFactor::Zero))
    })?;
    for (merged, physical_passes) in [(true, 1), (false, 2)] {
        let mut frame = cx.frame();
        frame.run(&clearing(&target, BLACK)?, |draw| {
            draw.viewport(Rect::new(1, 1, 2, 1));
            draw.scissor(Rect::new(2, 1, 1, 1));
            draw.stencil_reference(7);
            draw.blend_constant(Color::WHITE);
            paint.cover(draw, CYAN, 0.5);
        });
        let second = if merged { RenderPass::new(&target) } else { clearing(&target, BLACK)? };
        frame.run(&second, |draw| paint.quadrants(draw));
        let drawn = frame.read(&target);
        frame.submit()?;
        assert_eq!(cx.counters().physical_passes, physical_passes);
        drawn.await?.expect(&quadrants([4, 4])).round(merged)?;
    }
    let drawn = picture(cx, &target, |draw| {
        draw.viewport(Rect::new(1, 1, 2, 1));
        draw.stencil_reference(7);
        paint.cover(draw, CYAN, 0.5);
        draw.reset();
        paint.quadrants(draw);
    });
    drawn.await?.expect(&quadrants([4, 4]))
}

async fn a_viewport_beyond_the_limit_is_refused(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(2, 2).build(cx)?, Paint::new(cx, [2, 2])?);
    let most = cx.caps().limits.texture_size;
    for viewport in [Rect::new(0, 0, most + 1, 1), Rect::new(0, -9, 1, u32::MAX)] {
        let drawn = picture(cx, &target, |draw| draw.viewport(viewport)).await;
        expect_error(drawn, ErrorKind::OutOfRange, &["viewport", &most.to_string()])?;
    }
    let drawn = picture(cx, &target, |draw| {
        draw.viewport(Rect::new(1 - most as i32 / 2, 0, most, 2));
        paint.quadrants(draw);
    });
    drawn.await?.expect(&grid("RG BW"))
}

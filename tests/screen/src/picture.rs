//! What shows is what was drawn: upright, and in the right colours.

use crate::kit::*;
use crate::pane::Pane;
use crate::screen::{Screen, rect_on};

cases![
    images_stay_upright_through_any_number_of_passes,
    one_pipeline_culls_alike_on_and_off_screen,
    scissors_count_from_the_top_left,
    one_scissor_holds_in_every_frame,
    blending_happens_in_linear_light_unless_asked_otherwise,
    the_picture_is_opaque,
    every_byte_reaches_the_screen_unchanged,
    samples_resolve_upright_and_past_the_last_scissor,
];

const COPY: &str = "
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;
@fragment fn copy(@location(0) uv: vec2f) -> @location(0) vec4f {
    return textureSample(source, nearest, uv);
}";

async fn images_stay_upright_through_any_number_of_passes(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 6])?;
    for (is_drawn, passes) in [false, true].into_iter().flat_map(|d| (0..4).map(move |n| (d, n))) {
        screen.expect_frame(BLACK, |_, _| {}, &[BLACK; 48]).await?;
        let cx = &mut screen.cx;
        let (copy, nearest) = (cx.quad(COPY)?, Sampler::nearest().build(cx)?);
        let mut source = Texture::sized(2, 2).build(cx)?;
        if is_drawn {
            let target = RenderTarget::builder().color_buffer(&source).build(cx)?;
            let paint = Paint::new(cx, [2, 2])?;
            RenderPass::new(&target).render(cx, |draw| paint.quadrants(draw))?;
        } else {
            source.write(cx, &grid("RG BW"))?;
        }

        let targets = (0..passes).map(|_| RenderTarget::sized(2, 2).build(cx));
        let targets = targets.chain([Ok(cx.back_buffer())]).collect::<Result<Vec<_>>>()?;
        let mut frame = cx.frame();
        for target in &targets {
            frame.run(&RenderPass::new(target), |draw| {
                draw.set(0, 0, &source);
                draw.set(0, 1, &nearest);
                draw.quad(&copy);
            });
            source = target.color_texture().expect("it has colour").clone();
        }
        frame.submit()?;
        let shown = screen.expect_shown(&quadrants([8, 6])).await;
        shown.map_err(|stop| stop.during(format!("drawn: {is_drawn}, {passes} passes")))?;
    }
    Ok(())
}

async fn one_pipeline_culls_alike_on_and_off_screen(cx: &mut Context) -> Outcome {
    let facing = shader(
        "@fragment fn facing(@builtin(front_facing) front: bool) -> @location(0) vec4f {
            return select(vec4f(1.0, 0.0, 0.0, 1.0), vec4f(0.0, 1.0, 0.0, 1.0), front);
        }",
    )?;
    let mut screen = Screen::open(cx, [4, 4])?;
    for (cull, right_half) in [(Cull::Back, BLACK), (Cull::None, RED)] {
        let cx = &mut screen.cx;
        let paint = Paint::with(cx, [4, 4], |pipeline| pipeline.fragment(&facing).cull(cull))?;
        let texture = || RenderTarget::sized(4, 4).build(cx);
        let targets = [texture()?, cx.back_buffer(), texture()?];
        let mut frame = cx.frame();
        for target in &targets {
            frame.run(&clearing(target, BLACK)?, |draw| {
                paint.fill(draw, [0, 0, 2, 4], WHITE, 0.5);
                paint.fill(draw, [4, 0, -2, 4], WHITE, 0.5);
            });
        }
        let pictures = targets.each_ref().map(|target| frame.read(target));
        frame.submit()?;

        let expected = rect_on([4, 4], [0, 0, 2, 4], GREEN, right_half);
        for picture in pictures {
            picture.await?.expect(&expected)?;
        }
        screen.expect_shown(&expected).await?;
    }
    Ok(())
}

async fn scissors_count_from_the_top_left(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [64, 64])?;
    for (scissor, red) in [
        (Rect::new(1, 2, 3, 4), [1, 2, 3, 4]),
        (Rect::new(62, 61, 10, 10), [62, 61, 2, 3]),
        (Rect::new(1, 2, 0, 4), [0; 4]),
    ] {
        let record = |paint: &Paint, draw: &mut Draw<'_>| {
            draw.scissor(scissor);
            paint.cover(draw, RED, 0.5);
        };
        screen.expect_frame(BLACK, record, &rect_on([64, 64], red, RED, BLACK)).await?;
    }
    Ok(())
}

async fn one_scissor_holds_in_every_frame(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [3, 2])?;
    for _ in 0..2 {
        let record = |paint: &Paint, draw: &mut Draw<'_>| {
            draw.scissor(Rect::new(1, 0, 1, 1));
            paint.cover(draw, RED, 0.5);
        };
        screen.expect_frame(BLACK, record, &[BLACK, RED, BLACK, BLACK, BLACK, BLACK]).await?;
    }
    Ok(())
}

async fn blending_happens_in_linear_light_unless_asked_otherwise(cx: &mut Context) -> Outcome {
    for (color_space, grey) in [(ColorSpace::Srgb, 188), (ColorSpace::Linear, 128)] {
        let options = BackBufferOptions { color_space, ..Default::default() };
        let mut screen = Screen::on(cx, Pane::open(0, [4, 4])?, [4, 4], options)?;
        let veil = Paint::with(&screen.cx, [4, 4], |pipeline| pipeline.blend(Blend::ALPHA))?;
        let picture = screen.present(BLACK, |paint, draw| {
            veil.cover(draw, [1.0, 1.0, 1.0, 0.5], 0.5);
            paint.fill(draw, [0, 0, 1, 1], RED, 0.5);
        });
        let picture = picture.await?;
        picture.expect_near(&rect_on([4, 4], [0, 0, 1, 1], RED, [grey, grey, grey, 255]), 1.0)?;
        screen.expect_shown(&picture.to_vec()).await?;
    }
    Ok(())
}

async fn every_byte_reaches_the_screen_unchanged(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [16, 16])?;
    let texels: Vec<Rgba> = (0..=255).map(|byte: u8| [byte, !byte, byte ^ 0x55, 255]).collect();
    let cx = &mut screen.cx;
    let texture = Texture::sized(16, 16).format(Format::Rgba8Srgb).data(&texels).build(cx)?;
    let (source, back_buffer) =
        (RenderTarget::builder().color_buffer(&texture).build(cx)?, cx.back_buffer());
    let mut frame = cx.frame();
    back_buffer.copy(&mut frame, &source, Aspects::COLOR);
    frame.submit()?;
    screen.expect_shown(&texels).await
}

async fn the_picture_is_opaque(cx: &mut Context) -> Outcome {
    expect_opaque(&mut Screen::open(cx, [4, 4])?).await
}

pub async fn expect_opaque(screen: &mut Screen) -> Outcome {
    screen.present([0_u8, 255, 0, 0], |_, _| {}).await?;
    screen.expect_shown(&tabulate(screen.size, |_, _| GREEN)).await
}

async fn samples_resolve_upright_and_past_the_last_scissor(cx: &mut Context) -> Outcome {
    expect_resolves(&mut multisampled(cx, Pane::open(0, [8, 8])?)?).await
}

pub fn multisampled(cx: &Context, pane: Pane) -> Outcome<Screen> {
    Screen::on(cx, pane, [8, 8], BackBufferOptions { samples: 4, ..Default::default() })
}

pub async fn expect_resolves(screen: &mut Screen) -> Outcome {
    assert_eq!(screen.cx.back_buffer().samples(), 4);
    let top_half = |paint: &Paint, draw: &mut Draw<'_>| paint.fill(draw, [0, 0, 8, 4], RED, 0.5);
    screen.expect_frame(BLUE, top_half, &rect_on([8, 8], [0, 0, 8, 4], RED, BLUE)).await?;

    let corner = |paint: &Paint, draw: &mut Draw<'_>| {
        draw.scissor(Rect::new(0, 0, 2, 2));
        paint.cover(draw, GREEN, 0.5);
    };
    screen.expect_frame(RED, corner, &rect_on([8, 8], [0, 0, 2, 2], GREEN, RED)).await?;

    let edge =
        screen.present(BLACK, |paint, draw| paint.fill(draw, [0.0, 0.0, 0.5, 8.0], WHITE, 0.5));
    let edge = edge.await?;
    edge.expect_near(&rect_on([8, 8], [0, 0, 1, 8], [188, 188, 188, 255], BLACK), 1.0)?;
    screen.expect_shown(&edge.to_vec()).await
}

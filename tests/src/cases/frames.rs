//! The order of a frame's work, failed frames, and the back buffer without a window.

use crate::kit::*;

cases![
    a_draw_sees_exactly_the_writes_before_it,
    a_failed_or_dropped_frame_keeps_only_uploads_and_resizes,
    resources_may_be_dropped_while_a_frame_uses_them,
    resources_may_come_and_go_between_two_frames_in_flight,
    the_back_buffer_is_srgb_and_discarded_when_shown,
    a_back_buffer_without_area_skips_its_passes,
    a_back_buffer_without_area_samples_as_zero,
];

const PRODUCT: &str = "
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var<uniform> tint: vec4f;
struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
@vertex fn corner(@builtin(vertex_index) i: u32, @location(0) color: vec4f) -> Out {
    return Out(vec4f(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0, 1), color);
}
@fragment fn gather(in: Out) -> @location(0) vec4f {
    return vec4f(textureLoad(image, vec2(0), 0).r, tint.g, in.color.b, 1);
}";

/// Takes red from a texture, green from a uniform buffer and blue from a vertex buffer.
struct Sources {
    pipeline: Pipeline,
    image: Texture,
    tint: Buffer,
    colors: Buffer,
    bindings: Bindings,
}

impl Sources {
    fn new(device: &Device, value: u8) -> Result<Self> {
        let pipeline = Pipeline::builder(&shader(PRODUCT)?).instances(&[VertexFormat::Unorm8x4]);
        let image = Texture::sized(1, 1).data(&[value; 4]).build(device)?;
        let tint = Buffer::uniform(&[value; 4].floats()).build(device)?;
        let colors = Buffer::vertices(&[value; 4]).build(device)?;
        let bindings = Bindings::group(0).set(0, &image).set(1, &tint).build(device)?;
        Ok(Self { pipeline: pipeline.build(device)?, image, tint, colors, bindings })
    }

    fn write(&self, device: &Device, value: u8) -> Result<()> {
        self.image.write(device, &[value; 4])?;
        self.tint.write(device, 0, &[value; 4].floats())?;
        self.colors.write(device, 0, &[value; 4])
    }

    fn draw(&self, draw: &mut Draw<'_>, x: u8) {
        draw.viewport(Rect::new(x.into(), 0, 1, 1));
        draw.bind(&self.bindings);
        draw.vertex_buffer(0, &self.colors);
        draw.quad(&self.pipeline);
    }
}

fn grays<const N: usize>(values: [u8; N]) -> [Rgba; N] {
    values.map(|value| [value, value, value, 255])
}

async fn a_draw_sees_exactly_the_writes_before_it(cx: &mut Context) -> Outcome {
    let (sources, target) = (Sources::new(cx, 10)?, RenderTarget::sized(6, 1).build(cx)?);
    let pass = RenderPass::new(&target);
    for first in [0, 3] {
        let mut frame = cx.frame();
        for x in first..first + 3 {
            frame.run(&pass, |draw| sources.draw(draw, x));
            sources.write(&frame, if x == 2 { 99 } else { 20 + 10 * x })?;
        }
        frame.submit()?;
        sources.write(cx, 40)?;
    }
    cx.read(&target).await?.expect(&grays([10, 20, 30, 40, 50, 60]))
}

async fn a_failed_or_dropped_frame_keeps_only_uploads_and_resizes(cx: &mut Context) -> Outcome {
    for fails in [true, false] {
        let (sources, target) = (Sources::new(cx, 10)?, RenderTarget::sized(2, 1).build(cx)?);
        let (resized, mut pass) = (RenderTarget::sized(1, 1).build(cx)?, RenderPass::new(&target));
        let untouched = RenderTarget::sized(1, 1).mipmaps(true).build(cx)?;
        pass.render(cx, |draw| sources.draw(draw, 0))?;

        let mut frame = cx.frame();
        frame.run(&clearing(&target, RED)?, |draw| sources.draw(draw, 1));
        frame.run(&clearing(&untouched, RED)?, |_| {});
        let before = frame.read(&target);
        sources.write(&frame, 20)?;
        resized.resize(&frame, 3, 1)?;
        frame.run(&clearing(&resized, RED)?, |_| {});
        if fails {
            pass.set_name("first");
            frame.run(&pass, |draw| {
                draw.draw(0..3);
                draw.clear_depth(2.0);
            });
            pass.set_name("second");
            frame.run(&pass, |draw| draw.clear_depth(2.0));
            let after = frame.read(&target);
            expect_error(frame.submit(), ErrorKind::MissingBinding, &["first", "pipeline"])?;
            assert!(after.await.is_err() && before.await.is_err());
        } else {
            drop(frame);
            expect_error(before.await, ErrorKind::NotSubmitted, &[])?;
        }
        cx.read(&target).await?.expect(&[grays([10])[0], ZERO]).round(fails)?;
        cx.read(&untouched).await?.expect(&[ZERO]).round(fails)?;
        cx.read(&resized).await?.expect(&[ZERO; 3]).round(fails)?;
        pass.render(cx, |draw| sources.draw(draw, 1))?;
        cx.read(&target).await?.expect(&grays([10, 20])).round(fails)?;
    }
    Ok(())
}

async fn resources_may_be_dropped_while_a_frame_uses_them(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 1).build(cx)?;
    for first in [0, 2] {
        let mut frame = cx.frame();
        for x in first..first + 2 {
            let sources = Sources::new(&frame, 10 + x)?;
            frame.run(&RenderPass::new(&target), move |draw| sources.draw(draw, x));
        }
        frame.submit()?;
    }
    let picture = cx.read(&target);
    drop(target);
    picture.await?.expect(&grays([10, 11, 12, 13]))
}

async fn the_back_buffer_is_srgb_and_discarded_when_shown(cx: &mut Context) -> Outcome {
    let (screen, paint) = (cx.back_buffer(), Paint::new(cx, [2, 1])?);
    screen.resize(cx, 2, 1)?;
    assert_eq!((screen.color_space(), screen.origin()), (ColorSpace::Srgb, Origin::Top));
    let gray = picture(cx, &screen, |draw| paint.cover(draw, [0.5, 0.5, 0.5, 1.0], 0.5)).await?;
    gray.expect_all_near([188_u8, 188, 188, 255], 1.0)?;
    expect_error(cx.read(&screen).await, ErrorKind::Discarded, &["back buffer"])?;

    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&screen), |draw| paint.fill(draw, [1, 0, 1, 1], RED, 0.5));
    let fresh = frame.read(&screen);
    frame.submit()?;
    fresh.await?.expect(&grid("0R"))
}

async fn a_back_buffer_without_area_skips_its_passes(cx: &mut Context) -> Outcome {
    let (screen, scene) = (cx.back_buffer(), RenderTarget::sized(1, 1).build(cx)?);
    let (paint, blit) = (Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    let (mut first, mut shown, mut last) = (RenderPass::new(&scene), 0, None);
    first.set_resize_source(ResizeSource::BackBuffer);
    for [width, height] in [[64, 64], [0, 0], [64, 0], [0, 64], [80, 48]] {
        screen.resize(cx, width, height)?;
        assert_eq!(screen.is_visible(), width * height > 0);
        for _ in 0..10 {
            let mut frame = cx.frame();
            first.frame_update(&frame)?;
            frame.run(&first, |draw| paint.quadrants(draw));
            frame.run(&RenderPass::new(&screen), |draw| {
                shown += 1;
                blit.draw(draw, &scene);
            });
            last = Some(frame.read(&screen));
            frame.submit()?;
        }
    }
    assert_eq!((shown, scene.width(), scene.height()), (20, 80, 48));
    last.unwrap().await?.expect(&quadrants([80, 48]))
}

/// A backend may set new objects up in its next submission, though no step names them.
async fn resources_may_come_and_go_between_two_frames_in_flight(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(512, 512).build(cx)?, Paint::new(cx, [1, 1])?);
    let slow_frame = |device: &mut Device| {
        let mut frame = device.frame();
        frame.run(&RenderPass::new(&target), |draw| {
            (0..20).for_each(|_| paint.cover(draw, RED, 0.5))
        });
        let corner = frame.read(target.rect(Rect::new(0, 0, 1, 1)));
        frame.submit().map(|()| corner)
    };
    for is_buffer in [false, true] {
        let first = slow_frame(cx)?;
        match is_buffer {
            true => drop(Buffer::uniform(&[1_u32; 4]).build(cx)?),
            false => drop(Texture::sized(2, 2).build(cx)?),
        }
        // This notices the drop.
        cx.memory_report();
        let second = slow_frame(cx)?;
        first.await?.expect_all(RED)?;
        second.await?.expect_all(RED)?;
        assert_eq!(cx.diagnostics().take_messages(), [""; 0], "a buffer: {is_buffer}");
    }
    Ok(())
}

async fn a_back_buffer_without_area_samples_as_zero(cx: &mut Context) -> Outcome {
    let (screen, copy, blit) =
        (cx.back_buffer(), RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    for (side, expected) in [(2, RED), (0, ZERO), (0, ZERO), (2, RED)] {
        screen.resize(cx, side, side)?;
        let mut frame = cx.frame();
        frame.run(&clearing(&screen, RED)?, |_| {});
        frame.run(&RenderPass::new(&copy), |draw| blit.draw(draw, &screen));
        frame.submit()?;
        cx.read(&copy).await?.expect_all(expected).round(side)?;
    }
    Ok(())
}

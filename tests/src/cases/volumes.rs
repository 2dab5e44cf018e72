//! Drawing into the slices of a volume, reading them, and a volume's mipmaps.

use crate::kit::*;

cases![
    cleared_slices_are_loaded_by_a_shader,
    a_slice_is_drawn_like_any_target,
    a_slice_keeps_or_zeroes_the_others,
    a_volumes_mipmaps_average_along_its_depth,
    slices_that_are_missing_or_sampled_are_refused,
];

fn slice(volume: &Texture, z: u32) -> RenderTargetBuilder<'_> {
    RenderTarget::builder().color_buffer(volume).layer(z)
}

fn loads(cx: &Context) -> Result<Probe> {
    Probe::new(cx, "3d<f32>", "textureLoad(image, vec3i(at.xyz), i32(at.w))")
}

async fn cleared_slices_are_loaded_by_a_shader(cx: &mut Context) -> Outcome {
    let volume = Texture::sized(1, 1).volume(2).build(cx)?;
    for (z, ink) in [(0, RED), (1, BLUE)] {
        let target = slice(&volume, z).build(cx)?;
        clearing(&target, ink)?.render(cx, |_| {})?;
    }
    let (nearest, points) = (Sampler::nearest().build(cx)?, [[0.0; 4], [0.0, 0.0, 1.0, 0.0]]);
    loads(cx)?.at(cx, &volume, &nearest, &points).await?.expect(&[RED, BLUE].map(Ink::floats))
}

async fn a_slice_is_drawn_like_any_target(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    for (origin, samples) in
        [(Origin::Top, 1), (Origin::Bottom, 1), (Origin::Top, 4), (Origin::Bottom, 4)]
    {
        let volume = Texture::sized(4, 4).volume(6).levels(2).data(&[CYAN; 96 + 12]).build(cx)?;
        let target = slice(&volume, 1).mip_level(1).origin(origin).samples(samples).build(cx)?;
        assert_eq!((target.width(), target.layer()), (2, 1));
        // The first pass loads the upload, and the second what the first drew.
        RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [0, 0, 1, 2], RED, 0.5))?;
        RenderPass::new(&target).render(cx, |draw| {
            paint.fill(draw, [0, 0, 1, 1], GREEN, 0.5);
            paint.fill(draw, [0, 0, 2, 1], BLUE, 0.75);
        })?;
        let (round, small) = ((origin, samples), || volume.level(1));
        cx.read(&target).await?.upright().expect(&grid("GB RC")).round(round)?;
        let row = i32::from(origin == Origin::Bottom);
        cx.read(small().layer(1).rect(Rect::new(1, row, 1, 1)))
            .await?
            .expect(&[BLUE])
            .round(round)?;
        for untouched in [small().layer(0), small().layer(2), volume.layer(1), volume.layer(5)] {
            cx.read(untouched).await?.expect_all(CYAN).round(round)?;
        }

        let flat = RenderTarget::sized(2, 2).build(cx)?;
        let other = slice(&volume, 2).mip_level(1).build(cx)?;
        let mut frame = cx.frame();
        flat.copy(&mut frame, &target, Aspects::COLOR);
        other.copy(&mut frame, &flat, Aspects::COLOR);
        frame.submit()?;
        cx.read(small().layer(2)).await?.expect(&grid("GB RC")).round(round)?;
    }
    Ok(())
}

async fn a_slice_keeps_or_zeroes_the_others(cx: &mut Context) -> Outcome {
    let volume = Texture::sized(1, 1).volume(4).name("fog").build(cx)?;
    let (second, third) = (slice(&volume, 1).build(cx)?, slice(&volume, 2).build(cx)?);
    let mut frame = cx.frame();
    frame.run(&clearing(&second, RED)?, |_| {});
    volume.layer(3).write(&frame, &[GREEN])?;
    frame.run(&clearing(&third, BLUE)?, |_| {});
    frame.submit()?;
    let (nearest, probe) = (Sampler::nearest().build(cx)?, loads(cx)?);
    let points = tabulate([4, 1], |z, _| [0.0, 0.0, z as f32, 0.0]);
    probe
        .at(cx, &volume, &nearest, &points)
        .await?
        .expect(&[ZERO, RED, BLUE, GREEN].map(Ink::floats))?;

    let mut unstored = clearing(&third, WHITE)?;
    unstored.set_store_color(false);
    unstored.render(cx, |_| {})?;
    expect_error(cx.read(volume.layer(2)).await, ErrorKind::Discarded, &["fog"])?;
    cx.read(volume.layer(1)).await?.expect(&[RED])
}

async fn a_volumes_mipmaps_average_along_its_depth(cx: &mut Context) -> Outcome {
    let sized = |depth| Texture::sized(2, 1).format(Format::R8).volume(depth).mipmaps();
    let volume = sized(4).data(&[0_u8, 20, 40, 60, 100, 100, 200, 200]).build(cx)?;
    let expect = async |cx: &mut Context, volume: &Texture, expected: &[(u32, u32, u8)]| {
        for &(level, z, value) in expected {
            let read = cx.read(volume.level(level).layer(z)).await?;
            read.expect_near(&[value], 1.0).round((level, z))?;
        }
        Outcome::Ok(())
    };
    expect(cx, &volume, &[(1, 0, 30), (1, 1, 150), (2, 0, 90)]).await.round("data")?;

    let last = slice(&volume, 3).build(cx)?;
    clearing(&last, BLACK)?.render(cx, |_| {})?;
    expect(cx, &volume, &[(1, 0, 30), (1, 1, 50), (2, 0, 40)]).await.round("a pass")?;

    volume.layer(0).write(cx, &[250_u8; 2])?;
    volume.generate_mipmaps(cx)?;
    expect(cx, &volume, &[(1, 0, 150), (1, 1, 50), (2, 0, 100)]).await.round("on demand")?;

    // Each of two slices covers two and a half of five.
    let odd = sized(5).data(&[0_u8, 0, 50, 50, 200, 200, 100, 100, 250, 250]).build(cx)?;
    expect(cx, &odd, &[(1, 0, 60), (1, 1, 180), (2, 0, 120)]).await.round("odd")
}

async fn slices_that_are_missing_or_sampled_are_refused(cx: &mut Context) -> Outcome {
    let volume = Texture::sized(2, 2).volume(4).levels(2).name("fog").build(cx)?;
    for (options, kind) in [
        (slice(&volume, 4), ErrorKind::OutOfRange),
        (slice(&volume, 2).mip_level(1), ErrorKind::OutOfRange),
        (slice(&volume, 0).face(CubeFace::NegX), ErrorKind::Invalid),
    ] {
        expect_error(options.name("haze").build(cx), kind, &["haze"])?;
    }
    expect_error(cx.read(volume.level(1).layer(2)).await, ErrorKind::OutOfRange, &["fog"])?;

    let looped = cx.quad(
        "@group(0) @binding(0) var fog: texture_3d<f32>;
        @fragment fn f() -> @location(0) vec4f { return textureLoad(fog, vec3(0), 0); }",
    )?;
    let target = slice(&volume, 3).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.set(0, 0, &volume);
        draw.quad(&looped);
    });
    expect_error(drawn.await, ErrorKind::Feedback, &["fog"])
}

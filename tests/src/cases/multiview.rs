//! One pass that draws into several layers or faces.

use crate::kit::*;

cases![
    each_view_draws_into_its_own_layer,
    an_ordinary_target_has_one_view_with_index_zero,
    six_views_fill_a_cube_and_its_mipmaps,
    six_views_fill_one_cube_of_an_array,
    cascades_of_depth_are_drawn_in_one_pass,
    clears_lists_and_state_reach_every_view,
    each_view_loads_its_own_layer,
    a_target_of_one_layer_shares_the_samples_of_its_view,
    copies_resolves_and_resizes_cover_every_view,
    views_that_do_not_fit_their_textures_are_refused,
];

/// In view v, fills quadrant v % 4 with colour v of `RGBYCW`, at depth (v + 1) / 8.
const BY_VIEW: &str = "
@vertex fn v(@builtin(vertex_index) i: u32, @builtin(view_index) view: u32) -> @builtin(position) vec4f {
    let at = vec2f(vec2(view & 1u, (view >> 1u) & 1u) + vec2(i >> 1u, i & 1u));
    return vec4f(at.x - 1.0, 1.0 - at.y, f32(view + 1u) / 8.0, 1);
}
@fragment fn f(@builtin(view_index) view: u32) -> @location(0) vec4f {
    let bits = array(1u, 2u, 4u, 3u, 6u, 7u)[view];
    return vec4f(vec3f((vec3(bits) >> vec3(0u, 1u, 2u)) & vec3(1u)), 1);
}";

fn by_view(cx: &Context) -> Result<impl Fn(&mut Draw<'_>) + use<>> {
    let options = Pipeline::builder(&shader(BY_VIEW)?).topology(Topology::TriangleStrip);
    let pipeline = options.depth(Depth::write(Compare::Less)).cull(Cull::Back).build(cx)?;
    Ok(move |draw: &mut Draw<'_>| {
        draw.pipeline(&pipeline);
        draw.draw(0..4);
    })
}

fn over(texture: &Texture) -> RenderTargetBuilder<'_> {
    RenderTarget::builder().color_buffer(texture)
}

async fn expect_layers(cx: &mut Context, texture: &Texture, layers: &[&str]) -> Outcome {
    for (layer, expected) in (0..).zip(layers) {
        cx.read(texture.layer(layer)).await?.upright().expect(&grid(expected)).round(layer)?;
    }
    Ok(())
}

async fn each_view_draws_into_its_own_layer(cx: &mut Context) -> Outcome {
    let (by_view, behind) =
        (by_view(cx)?, Paint::with(cx, [2, 2], |p| p.depth(Depth::test(Compare::Less)))?);
    for (origin, samples) in ORIGINS.into_iter().flat_map(|origin| [(origin, 1), (origin, 4)]) {
        let layers = Texture::sized(2, 2).array(5).data(&[CYAN; 20]).build(cx)?;
        let target = over(&layers).views(1..4).origin(origin).samples(samples).build(cx)?;
        assert_eq!(target.views(), 3);
        let first = picture(cx, &target, |draw| {
            by_view(draw);
            // Each view has depth of its own, and only the last view's quadrant is behind this.
            behind.cover(draw, WHITE, 0.3);
        });
        first.await?.upright().expect(&grid("RW WW")).round((origin, samples))?;
        let expected = ["CC CC", "RW WW", "WG WW", "WW WW", "CC CC"];
        expect_layers(cx, &layers, &expected).await.round((origin, samples))?;
        cx.read(target.color(0).layer(2)).await?.upright().expect(&grid("WG WW"))?;
    }
    Ok(())
}

async fn an_ordinary_target_has_one_view_with_index_zero(cx: &mut Context) -> Outcome {
    let (by_view, layers) = (by_view(cx)?, Texture::sized(2, 2).array(3).build(cx)?);
    let several = over(&layers).views(0..2).build(cx)?;
    for options in [RenderTarget::sized(2, 2), over(&layers).layer(2), over(&layers).views(2..3)] {
        let target = options.build(cx)?;
        assert_eq!(target.views(), 1);
        picture(cx, &several, &by_view).await?;
        picture(cx, &target, &by_view).await?.expect(&grid("R. .."))?;
    }
    Ok(())
}

const FACES: [&str; 6] = ["R. ..", ".G ..", ".. B.", ".. .Y", "C. ..", ".W .."];

async fn six_views_fill_a_cube_and_its_mipmaps(cx: &mut Context) -> Outcome {
    let (by_view, cube) = (by_view(cx)?, Texture::sized(2, 2).cube().mipmaps().build(cx)?);
    let target = over(&cube).views(0..6).build(cx)?;
    clearing(&target, BLACK)?.render(cx, &by_view)?;
    for ((face, expected), ink) in CubeFace::ALL.into_iter().zip(FACES).zip(grid("RGBYCW")) {
        cx.read(cube.face(face)).await?.expect(&grid(expected)).round(face)?;
        let quarter = [ink[0] / 4, ink[1] / 4, ink[2] / 4, 255];
        cx.read(cube.face(face).level(1)).await?.expect_near(&[quarter], 1.0).round(face)?;
    }
    Ok(())
}

async fn six_views_fill_one_cube_of_an_array(cx: &mut Context) -> Outcome {
    let cubes = Texture::sized(2, 2).cube().array(2).build(cx);
    let (cubes, by_view) = (cx.require(Capability::CubeArrays, cubes)?, by_view(cx)?);
    let target = over(&cubes).views(6..12).build(cx)?;
    clearing(&target, BLACK)?.render(cx, &by_view)?;
    for (face, expected) in CubeFace::ALL.into_iter().zip(FACES) {
        cx.read(cubes.layer(0).face(face)).await?.expect_all(ZERO).round(face)?;
        cx.read(cubes.layer(1).face(face)).await?.expect(&grid(expected)).round(face)?;
    }
    Ok(())
}

async fn cascades_of_depth_are_drawn_in_one_pass(cx: &mut Context) -> Outcome {
    let by_view = by_view(cx)?;
    for samples in [1, 4] {
        let cascades =
            Texture::sized(4, 4).format(Format::Depth32F).array(4).levels(2).build(cx)?;
        let target = RenderTarget::builder().depth_buffer(&cascades).views(0..4).mip_level(1);
        let target = target.samples(samples).build(cx)?;
        RenderPass::new(&target).render(cx, &by_view)?;
        for view in 0..4 {
            let mut expected = [1.0_f32; 4];
            expected[view as usize] = (view + 1) as f32 / 8.0;
            cx.read(cascades.level(1).layer(view))
                .await?
                .expect(&expected)
                .round((samples, view))?;
        }
    }
    Ok(())
}

/// Where views are drawn one after the other, the second must not inherit the first one's state.
async fn clears_lists_and_state_reach_every_view(cx: &mut Context) -> Outcome {
    let (by_view, paint) = (by_view(cx)?, Paint::new(cx, [2, 2])?);
    let (layers, list) = (Texture::sized(2, 2).array(2).build(cx)?, DrawList::record(&by_view));
    let target = over(&layers).views(0..2).build(cx)?;
    for _ in 0..2 {
        let mut frame = cx.frame();
        frame.run(&RenderPass::new(&target), |draw| {
            paint.cover(draw, BLUE, 0.5);
            draw.list(&list);
        });
        frame.run(&RenderPass::new(&target), |draw| {
            draw.viewport(Rect::new(0, 1, 2, 1));
            draw.clear_color(Color::WHITE);
            draw.scissor(Rect::new(1, 0, 1, 2));
            paint.cover(draw, YELLOW, 0.5);
        });
        frame.submit()?;
        expect_layers(cx, &layers, &["RB WY", "BG WY"]).await?;
    }
    Ok(())
}

async fn each_view_loads_its_own_layer(cx: &mut Context) -> Outcome {
    let by_view = by_view(cx)?;
    for samples in [1, 4] {
        let layers = Texture::sized(2, 2).array(3).name("eyes").build(cx)?;
        let depth = Texture::sized(2, 2).array(3).format(Format::Depth32F).build(cx)?;
        // Layer 0 has nothing, layer 1 an upload, and layer 2 colour with depth in front of all.
        layers.layer(1).write(cx, &grid("WW WY"))?;
        let last = over(&layers).depth_buffer(&depth).layer(2).build(cx)?;
        let mut pass = clearing(&last, CYAN)?;
        pass.set_clear_depth(0.0)?;
        pass.render(cx, |_| {})?;

        let target = over(&layers).depth_buffer(&depth).views(0..3).samples(samples).build(cx)?;
        RenderPass::new(&target).render(cx, &by_view)?;
        expect_layers(cx, &layers, &["R0 00", "WG WY", "CC CC"]).await.round(samples)?;
    }
    Ok(())
}

async fn a_target_of_one_layer_shares_the_samples_of_its_view(cx: &mut Context) -> Outcome {
    let (layers, paint) = (Texture::sized(1, 1).array(3).build(cx)?, Paint::new(cx, [1, 1])?);
    let both = over(&layers).views(0..2).samples(4).build(cx)?;
    let second = over(&layers).layer(1).samples(4).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&both, RED)?, |draw| paint.fill(draw, [0.0, 0.0, 0.5, 1.0], WHITE, 0.5));
    frame.run(&RenderPass::new(&second), |draw| paint.fill(draw, [0.0, 0.0, 0.5, 1.0], BLACK, 0.5));
    frame.run(&RenderPass::new(&both), |draw| paint.fill(draw, [0.0, 0.0, 0.25, 1.0], BLUE, 0.5));
    frame.submit()?;
    cx.read(layers.layer(0)).await?.expect_near(&[[191_u8, 64, 128, 255]], 1.0)?;
    cx.read(layers.layer(1)).await?.expect_near(&[[128_u8, 0, 64, 255]], 1.0)?;
    expect_error(over(&layers).views(1..3).samples(4).build(cx), ErrorKind::Invalid, &[])
}

async fn copies_resolves_and_resizes_cover_every_view(cx: &mut Context) -> Outcome {
    let (by_view, array) = (by_view(cx)?, || Texture::sized(1, 1).array(3).build(cx));
    let (from, to) = (array()?, array()?);
    let source = over(&from).views(0..2).samples(4).auto_resolve(false).build(cx)?;
    let copy = over(&to).views(1..3).origin(Origin::Bottom).build(cx)?;
    source.resize(cx, 2, 2)?;
    copy.resize(cx, 2, 2)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&source, BLACK)?, &by_view);
    source.resolve(&mut frame);
    copy.copy(&mut frame, &source, Aspects::COLOR);
    frame.submit()?;
    expect_layers(cx, &to, &["00 00", FACES[0], FACES[1]]).await?;

    let single = over(&to).layer(0).build(cx)?;
    let mut frame = cx.frame();
    single.copy(&mut frame, &source, Aspects::COLOR);
    expect_error(frame.submit(), ErrorKind::Invalid, &["views"])
}

async fn views_that_do_not_fit_their_textures_are_refused(cx: &mut Context) -> Outcome {
    use ErrorKind::{Feedback, Invalid, Limit, OutOfRange};
    let (sized, most) = (|| Texture::sized(1, 1), cx.caps().limits.views);
    let (array, cube) = (sized().array(2).name("eyes").build(cx)?, sized().cube().build(cx)?);
    let (flat, volume) = (sized().build(cx)?, sized().volume(2).build(cx)?);
    let (depth, long) =
        (sized().format(Format::Depth16).build(cx)?, sized().array(most + 1).build(cx)?);
    let backwards = std::ops::Range { start: 2, end: 1 };
    for (index, (options, kinds)) in [
        (over(&array).views(1..3), &[OutOfRange][..]),
        (over(&cube).views(2..7), &[OutOfRange]),
        (over(&array).views(u32::MAX - 1..u32::MAX), &[OutOfRange]),
        (over(&array).views(1..1), &[Invalid, OutOfRange, Limit]),
        (over(&array).views(backwards), &[Invalid, OutOfRange, Limit]),
        (over(&flat).views(0..2), &[Invalid, OutOfRange]),
        (over(&array).depth_buffer(&depth).views(0..2), &[Invalid, OutOfRange]),
        (over(&array).views(0..2).layer(0), &[Invalid]),
        (over(&cube).face(CubeFace::PosX).views(0..2), &[Invalid]),
        (over(&volume).views(0..2), &[Invalid]),
        (RenderTarget::sized(1, 1).views(0..2), &[Invalid]),
        (over(&long).views(0..most + 1), &[Limit]),
    ]
    .into_iter()
    .enumerate()
    {
        let built = options.name("stereo").build(cx);
        let kind = built.as_ref().err().map(Error::kind).filter(|kind| kinds.contains(kind));
        expect_error(built, kind.unwrap_or(kinds[0]), &["stereo"]).round(index)?;
    }
    assert!(most >= 6, "a cube needs six views, and there are {most}");

    let (target, blit) = (over(&array).views(0..2).build(cx)?, Blit::new(cx)?);
    let looped = picture(cx, &target, |draw| blit.draw(draw, array.layer(1))).await;
    let lacks = ErrorKind::Unsupported(Capability::SampleOtherLayer);
    let is_lacking = looped.as_ref().is_err_and(|error| error.kind() == lacks);
    expect_error(looped, if is_lacking { lacks } else { Feedback }, &[])
}

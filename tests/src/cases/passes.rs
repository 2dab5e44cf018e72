//! A pass and its target, and what it may sample.

use crate::kit::*;

cases![
    init_resets_every_setting,
    a_pass_does_not_keep_its_target_alive,
    a_pass_moves_only_between_targets_of_one_kind,
    a_leftover_binding_makes_no_false_loop,
    sampling_an_attachment_is_refused,
    other_levels_of_an_attachment_can_be_sampled,
    other_layers_of_an_attachment_can_be_sampled,
    a_standalone_render_does_not_resize,
    a_quad_ignores_depth_and_stencil_and_does_not_blend,
];

const ADD_TEN: &str = "
@group(0) @binding(0) var last: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;
@fragment fn add(@location(0) uv: vec2f) -> @location(0) f32 {
    return textureSample(last, nearest, uv).r + 10.0 / 255.0;
}";

async fn init_resets_every_setting(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(2, 2).mipmaps().data(&[BLUE; 4]).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&texture).depth_texture(true).samples(4);
    let (target, paint) = (target.build(cx)?, Paint::new(cx, [2, 2])?);
    let mut pass = clearing(&target, RED)?;
    pass.set_clear_depth(0.5)?;
    pass.set_store_color(false);
    pass.set_resolve_color(false);
    pass.set_resolve_depth(false);
    pass.set_generate_mipmaps(false);
    pass.set_resize_source(ResizeSource::BackBuffer);
    pass.init(&target);
    pass.frame_update(cx)?;
    pass.render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], CYAN, 0.5))?;
    cx.read(&target).await?.expect(&grid("CB BB"))?;
    cx.read(texture.level(1)).await?.expect_near(&[[0_u8, 64, 255, 255]], 1.0)?;
    cx.read(target.depth_buffer().unwrap()).await?.expect_all(1.0_f32)
}

async fn a_pass_does_not_keep_its_target_alive(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let mut pass = RenderPass::new(&target);
    assert_eq!((pass.name(), pass.render_target()), ("RenderPass", Some(target.clone())));
    drop(target);
    assert_eq!((cx.live_render_target_count(), pass.render_target()), (0, None));
    expect_error(pass.render(cx, |_| {}), ErrorKind::Destroyed, &["\"RenderPass\""])?;
    pass.set_name("shadows");
    expect_error(pass.render(cx, |_| {}), ErrorKind::Destroyed, &["\"shadows\""])
}

async fn a_pass_moves_only_between_targets_of_one_kind(cx: &mut Context) -> Outcome {
    let sized = || RenderTarget::sized(2, 2);
    let first = sized().build(cx)?;
    let mut pass = clearing(&first, RED)?;
    for (options, kind) in [
        (sized().format(Format::Rgba8Srgb), ErrorKind::Format),
        (sized().depth(false), ErrorKind::Format),
        (sized().stencil(true), ErrorKind::Format),
        (sized().samples(4), ErrorKind::Samples),
    ] {
        let other = options.name("other").build(cx)?;
        expect_error(pass.set_render_target(&other), kind, &["RenderPass", "other"])?;
        assert_eq!(pass.render_target().as_ref(), Some(&first));
    }
    let second = RenderTarget::sized(1, 2).origin(Origin::Bottom).build(cx)?;
    let paint = Paint::new(cx, [1, 2])?;
    pass.set_render_target(&second)?;
    pass.render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], GREEN, 0.5))?;
    cx.read(&second).await?.expect(&grid("R G"))?;
    cx.read(&first).await?.expect_all(ZERO)
}

async fn a_leftover_binding_makes_no_false_loop(cx: &mut Context) -> Outcome {
    let make = |name| RenderTarget::sized(2, 2).format(Format::R8).name(name).build(cx);
    let (pair, nearest) = ([make("ping")?, make("pong")?], Sampler::nearest().build(cx)?);
    let (add, mut pass) = (cx.quad(ADD_TEN)?, RenderPass::new(&pair[0]));
    pass.set_name("add");
    let from = |source| {
        let (nearest, add) = (&nearest, &add);
        move |draw: &mut Draw<'_>| {
            draw.set(0, 0, source);
            draw.set(0, 1, nearest);
            draw.quad(add);
        }
    };
    let mut frame = cx.frame();
    for step in 0..10 {
        pass.set_render_target(&pair[1 - step % 2])?;
        frame.run(&pass, from(&pair[step % 2]));
    }
    frame.submit()?;
    let looped = pass.render(cx, from(&pair[0]));
    expect_error(looped, ErrorKind::Feedback, &["\"add\"", "\"ping\"", "level 0"])?;
    let unset = pass.render(cx, |draw| {
        draw.set(0, 0, &pair[1]);
        draw.quad(&add);
    });
    expect_error(unset, ErrorKind::MissingBinding, &["\"add\"", "nearest", "binding 1"])?;
    cx.read(&pair[0]).await?.expect_all(100_u8)?;

    // Bound, but not read by the pipeline that draws.
    let paint = Paint::new(cx, [2, 2])?;
    let drawn = picture(cx, &pair[0], |draw| {
        from(&pair[1])(draw);
        draw.set(0, 0, &pair[0]);
        paint.fill(draw, [0, 0, 1, 1], RED, 0.5);
    });
    drawn.await?.expect(&[255_u8, 100, 100, 100])
}

async fn sampling_an_attachment_is_refused(cx: &mut Context) -> Outcome {
    let masked = Pipeline::quad(&shader(BLIT)?).color_mask(ColorMask::empty()).build(cx)?;
    let nearest = Sampler::nearest().build(cx)?;
    for samples in [1, 4] {
        let color = Texture::sized(4, 4).mipmaps().name("color").build(cx)?;
        let depth = Texture::sized(4, 4).format(Format::Depth32F).name("depth").build(cx)?;
        // Made while no target has the texture.
        let early = Bindings::group(0).set(0, &color).set(1, &nearest).build(cx)?;
        let bound = |draw: &mut Draw<'_>| {
            draw.bind(&early);
            draw.quad(&masked);
        };
        let (list, elsewhere) =
            (DrawList::record(bound), RenderTarget::sized(4, 4).samples(samples));
        let elsewhere = elsewhere.build(cx)?;
        RenderPass::new(&elsewhere).render(cx, bound)?;
        RenderPass::new(&elsewhere).render(cx, |draw| draw.list(&list))?;

        let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth);
        let target = target.samples(samples).build(cx)?;
        let pass = RenderPass::new(&target);
        expect_error(pass.render(cx, bound), ErrorKind::Feedback, &["color"])?;
        expect_error(pass.render(cx, |draw| draw.list(&list)), ErrorKind::Feedback, &["color"])?;
        for (part, name) in [(color.levels(0..2), "\"color\""), (depth.level(0), "\"depth\"")] {
            let looped = pass.render(cx, |draw| {
                draw.set(0, 0, part);
                draw.set(0, 1, &nearest);
                draw.quad(&masked);
            });
            expect_error(looped, ErrorKind::Feedback, &[name]).round(samples)?;
        }
    }
    Ok(())
}

async fn other_levels_of_an_attachment_can_be_sampled(cx: &mut Context) -> Outcome {
    let chain = Texture::sized(8, 8).levels(3).name("chain").build(cx)?;
    let level = |level| RenderTarget::builder().color_buffer(&chain).mip_level(level).build(cx);
    let levels = [level(0)?, level(1)?, level(2)?];
    let (paint, blit) = (Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&levels[0]), |draw| paint.quadrants(draw));
    frame.run(&RenderPass::new(&levels[1]), |draw| blit.draw(draw, &levels[0]));
    frame.run(&RenderPass::new(&levels[2]), |draw| {
        blit.draw(draw, chain.levels(0..2));
        paint.fill(draw, [0, 0, 1, 1], CYAN, 0.5);
    });
    frame.run(&RenderPass::new(&levels[1]), |draw| blit.draw(draw, chain.level(2)));
    frame.run(&clearing(&levels[0], BLACK)?, |draw| blit.draw(draw, chain.levels(1..3)));
    frame.submit()?;
    cx.read(chain.level(1)).await?.expect(&grid("CCGG CCGG BBWW BBWW"))?;
    cx.read(chain.rect(Rect::new(3, 3, 2, 2))).await?.expect(&grid("CG BW"))?;

    let two = cx.quad(
        "@group(0) @binding(0) var a: texture_2d<f32>; @group(1) @binding(0) var b: texture_2d<f32>;
        @fragment fn f() -> @location(0) vec4f {
            return textureLoad(a, vec2(0), 0) + textureLoad(b, vec2(0), 0);
        }",
    )?;
    let two_ranges = RenderPass::new(&levels[2]).render(cx, |draw| {
        draw.set(0, 0, chain.level(0));
        draw.set(1, 0, chain.level(1));
        draw.quad(&two);
    });
    expect_error(two_ranges, ErrorKind::Binding, &["chain", "0..1", "1..2"])
}

async fn other_layers_of_an_attachment_can_be_sampled(cx: &mut Context) -> Outcome {
    let array = Texture::sized(2, 1).array(2).data(&grid("RG BW")).build(cx)?;
    let cube = Texture::sized(1, 1).cube().data(&grid("RGBYCW")).build(cx)?;
    let (over, blit) = (|texture| RenderTarget::builder().color_buffer(texture), Blit::new(cx)?);
    for (target, source, expected) in [
        (over(&array).layer(0).build(cx)?, array.layer(1), "BW"),
        (over(&cube).face(CubeFace::NegZ).build(cx)?, cube.face(CubeFace::NegY), "Y"),
    ] {
        let drawn = picture(cx, &target, |draw| blit.draw(draw, source)).await;
        cx.require(Capability::SampleOtherLayer, drawn)?.expect(&grid(expected))?;
        let own = picture(cx, &target, |draw| match target.face() {
            CubeFace::NegZ => blit.draw(draw, cube.face(CubeFace::NegZ)),
            _ => blit.draw(draw, array.layer(0)),
        });
        expect_error(own.await, ErrorKind::Feedback, &[])?;
    }
    Ok(())
}

async fn a_standalone_render_does_not_resize(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 1).build(cx)?;
    let mut pass = clearing(&target, RED)?;
    pass.set_resize_source(ResizeSource::BackBuffer);
    pass.render(cx, |_| {})?;
    cx.read(&target).await?.expect(&[RED; 2])
}

async fn a_quad_ignores_depth_and_stencil_and_does_not_blend(cx: &mut Context) -> Outcome {
    let uv = cx.quad(
        "@fragment fn f(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(uv, 0, 0); }",
    )?;
    for origin in [Origin::Top, Origin::Native] {
        let target = RenderTarget::sized(3, 3).stencil(true).depth_texture(true).origin(origin);
        let target = target.build(cx)?;
        let mut pass = clearing(&target, BLUE)?;
        pass.set_clear_depth(0.25)?;
        pass.set_clear_stencil(3);
        pass.render(cx, |draw| {
            draw.viewport(Rect::new(1, 0, 2, 2));
            draw.quad(&uv);
        })?;
        let expected = tabulate([3, 3], |x, y| match (x, y) {
            (0, _) | (_, 2) => BLUE,
            _ => [[64, 191][x as usize - 1], [64, 191][y as usize], 0, 0],
        });
        cx.read(&target).await?.upright().expect_near(&expected, 1.0).round(origin)?;
        cx.read(target.depth_buffer().unwrap()).await?.expect_all_near(0.25_f32, 1e-6)?;
    }
    Ok(())
}

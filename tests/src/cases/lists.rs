//! Draw lists.

use crate::kit::*;

cases![
    a_list_is_reused_across_frames_and_kinds_of_target,
    a_list_sees_later_writes_and_owns_its_resources,
    a_list_follows_the_resizes_of_what_it_samples,
    a_resize_encodes_only_the_lists_that_use_its_texture,
    lists_and_plain_draws_keep_their_own_state,
    lists_and_plain_draws_share_a_merged_pass,
    a_list_keeps_large_uniforms_and_buffers,
    a_list_sees_unwritten_and_discarded_textures_as_a_pass_does,
    errors_in_a_list_fail_each_frame_that_runs_it,
    a_list_survives_the_failure_of_its_first_frame,
];

const _: fn() -> Box<dyn Send + Sync> = || Box::new(DrawList::record(|_| {}));

async fn run(cx: &mut Context, target: &RenderTarget, list: &DrawList) -> Result<Pixels> {
    picture(cx, target, |draw| draw.list(list)).await
}

async fn a_list_is_reused_across_frames_and_kinds_of_target(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.cull(Cull::Back))?;
    let list = DrawList::record(|draw| {
        paint.quadrants(draw);
        draw.scissor(Rect::new(0, 0, 1, 1));
        paint.cover(draw, CYAN, 0.5);
    });
    let sized = || RenderTarget::sized(4, 4);
    let kinds = ORIGINS.map(|origin| sized().origin(origin));
    let kinds =
        kinds.into_iter().chain([sized().samples(4), sized().depth(false), sized().stencil(true)]);
    let mut targets = kinds.map(|options| options.build(cx)).collect::<Result<Vec<_>>>()?;
    targets.push(cx.back_buffer());
    for size in [[4, 4], [4, 4], [2, 6], [4, 4]] {
        let (mut frame, mut pictures) = (cx.frame(), Vec::new());
        for target in &targets {
            target.resize(&frame, size[0], size[1])?;
            frame.run(&clearing(target, BLACK)?, |draw| draw.list(&list));
            pictures.push(frame.read(target));
        }
        frame.submit()?;
        assert_eq!(cx.counters().draws, 5 * 7);
        for (index, picture) in pictures.into_iter().enumerate() {
            let mut expected = quadrants(size);
            let row = if targets[index].origin() == Origin::Bottom { size[1] - 1 } else { 0 };
            expected[(row * size[0]) as usize] = CYAN;
            picture.await?.upright().expect(&expected).round((size, index))?;
        }
    }
    Ok(())
}

async fn a_list_sees_later_writes_and_owns_its_resources(cx: &mut Context) -> Outcome {
    let sum = cx.quad(
        "@group(0) @binding(0) var image: texture_2d<f32>; @group(1) @binding(0) var<uniform> ink: vec4f;
        @fragment fn f() -> @location(0) vec4f { return textureLoad(image, vec2(0), 0) + ink; }",
    )?;
    let (image, ink) =
        (Texture::sized(1, 1).build(cx)?, Buffer::uniform(&BLUE.floats()).build(cx)?);
    let (bindings, target) =
        (Bindings::group(1).set(0, &ink).build(cx)?, RenderTarget::sized(1, 1).build(cx)?);
    let list = DrawList::record(|draw| {
        draw.bind(&bindings);
        draw.pipeline(&sum);
        draw.set(0, 0, &image);
        draw.draw(0..3);
    });
    image.write(cx, &[GREEN])?;
    drop((bindings, sum, image));
    run(cx, &target, &list).await?.expect(&[CYAN])?;
    let mut frame = cx.frame();
    let mut pictures = Vec::new();
    for next in [RED, BLACK] {
        frame.run(&RenderPass::new(&target), |draw| draw.list(&list));
        pictures.push(frame.read(&target));
        ink.write(&frame, 0, &next.floats())?;
    }
    frame.submit()?;
    for (picture, expected) in pictures.into_iter().zip([CYAN, YELLOW]) {
        picture.await?.expect(&[expected])?;
    }
    drop(ink);
    for _ in 0..=limits::CACHE_FRAMES {
        picture(cx, &target, |_| {}).await?;
    }
    run(cx, &target, &list).await?.expect(&[GREEN])?;
    cx.trim()?;
    picture(cx, &target, move |draw| draw.list(&list)).await?.expect(&[GREEN])
}

async fn a_list_follows_the_resizes_of_what_it_samples(cx: &mut Context) -> Outcome {
    let (blit, paint) = (Blit::new(cx)?, Paint::new(cx, [2, 2])?);
    for made_ahead in [false, true] {
        let texture = Texture::sized(1, 1).data(&[CYAN]).build(cx)?;
        let view = RenderTarget::sized(2, 2).build(cx)?;
        let bindings = Bindings::group(0).set(0, &texture).set(1, &blit.sampler).build(cx)?;
        let list = DrawList::record(|draw| match made_ahead {
            false => blit.draw(draw, &texture),
            true => {
                draw.bind(&bindings);
                draw.quad(&blit.pipeline);
            }
        });
        run(cx, &view, &list).await?.expect_all(CYAN)?;
        let source = RenderTarget::builder().color_buffer(&texture).build(cx)?;
        let (mut frame, mut pictures) = (cx.frame(), Vec::new());
        for side in [1, 2, 1, 4] {
            source.resize(&frame, side, side)?;
            frame.run(&clearing(&source, BLACK)?, |draw| match side {
                1 => paint.cover(draw, YELLOW, 0.5),
                _ => paint.quadrants(draw),
            });
            frame.run(&RenderPass::new(&view), |draw| draw.list(&list));
            pictures.push(frame.read(&view));
        }
        frame.submit()?;
        for (picture, rows) in pictures.into_iter().zip(["YY YY", "RG BW"].repeat(2)) {
            picture.await?.expect(&grid(rows)).round(made_ahead)?;
        }
        // Two resizes in a row may bring back the image's old place in a table.
        for side in [3, 5, 7] {
            source.resize(cx, side, side)?;
            picture(cx, &view, |_| {}).await?;
        }
        run(cx, &view, &list).await?.expect_all(ZERO).round(made_ahead)?;
    }
    Ok(())
}

async fn a_resize_encodes_only_the_lists_that_use_its_texture(cx: &mut Context) -> Outcome {
    let (blit, view) = (Blit::new(cx)?, RenderTarget::sized(5, 1).build(cx)?);
    let sources =
        (0..4).map(|_| RenderTarget::sized(1, 1).build(cx)).collect::<Result<Vec<_>>>()?;
    let list_of = |(x, source): (i32, usize)| {
        DrawList::record(|draw| {
            draw.viewport(Rect::new(x, 0, 1, 1));
            blit.draw(draw, &sources[source]);
        })
    };
    let lists = Vec::from_iter((0..).zip([0, 1, 1, 2, 2]).map(list_of));
    for (resized, side, ink, encoded, expected) in [
        (0, 1, RED, 5, "R0000"),
        (2, 1, WHITE, 0, "R00WW"),
        (1, 2, GREEN, 2, "RGGWW"),
        (3, 2, CYAN, 0, "RGGWW"),
        (0, 3, BLUE, 1, "BGGWW"),
    ] {
        let mut frame = cx.frame();
        sources[resized].resize(&frame, side, side)?;
        frame.run(&clearing(&sources[resized], ink)?, |_| {});
        frame.run(&RenderPass::new(&view), |draw| lists.iter().for_each(|list| draw.list(list)));
        let drawn = frame.read(&view);
        frame.submit()?;
        assert_eq!(cx.counters().encoded_lists, encoded, "{expected}");
        drawn.await?.expect(&grid(expected))?;
    }
    Ok(())
}

async fn lists_and_plain_draws_keep_their_own_state(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [4, 2], |p| {
        p.stencil(Stencil::new(Compare::GreaterEqual, StencilOp::Keep))
            .blend(Blend::sum(BlendFactor::OneMinusConstant, BlendFactor::Zero))
    })?;
    let (blit, blue) = (Blit::new(cx)?, Texture::sized(1, 1).data(&[BLUE]).build(cx)?);
    let white = Texture::sized(1, 1).data(&[WHITE]).build(cx)?;
    let list = DrawList::record(|draw| {
        // In the default state, the first is red and the second fails the stencil test.
        paint.fill(draw, [0, 0, 1, 1], RED, 0.5);
        paint.fill(draw, [0, 1, 1, 1], RED, 0.5);
        draw.viewport(Rect::new(1, 0, 1, 1));
        draw.scissor(Rect::new(1, 0, 1, 1));
        draw.blend_constant(Color::WHITE);
        draw.stencil_reference(1);
        blit.draw(draw, &white);
    });
    let target = RenderTarget::sized(4, 2).stencil(true).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.viewport(Rect::new(0, 1, 4, 1));
        draw.clear_stencil(5);
        blit.draw(draw, &blue);
        draw.viewport(Rect::new(1, 1, 2, 1));
        draw.scissor(Rect::new(2, 0, 2, 2));
        draw.stencil_reference(5);
        draw.blend_constant(Color::rgba(1.0, 0.0, 1.0, 0.0));
        paint.fill(draw, [0, 0, 4, 2], WHITE, 0.5);
        draw.clear_color(Color::BLACK);
        draw.list(&list);
        draw.draw(0..6);
        draw.viewport(Rect::new(3, 0, 1, 1));
        draw.quad(&blit.pipeline);
    });
    drawn.await?.expect(&grid("RW.B B.GB"))
}

async fn lists_and_plain_draws_share_a_merged_pass(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [8, 1], |p| p.depth(Depth::write(Compare::LessEqual)))?;
    let from = |draw: &mut Draw<'_>, x, ink| paint.fill(draw, [x, 0, 8, 1], ink, 0.5);
    let (green, empty) = (DrawList::record(|draw| from(draw, 1, GREEN)), DrawList::record(|_| {}));
    let cleared = DrawList::record(|draw| {
        draw.viewport(Rect::new(4, 0, 4, 1));
        draw.clear_color(Color::WHITE);
        draw.viewport(Rect::new(7, 0, 1, 1));
        draw.clear_depth(0.0);
    });
    for samples in [1, 4] {
        let target = RenderTarget::sized(8, 1).samples(samples).build(cx)?;
        let (mut frame, pass) = (cx.frame(), RenderPass::new(&target));
        frame.run(&pass, |draw| from(draw, 0, RED));
        frame.run(&pass, |draw| {
            draw.list(&green);
            draw.list(&empty);
            draw.list(&green);
            from(draw, 2, BLUE);
        });
        frame.run(&pass, |draw| from(draw, 3, YELLOW));
        frame.run(&pass, |draw| draw.list(&cleared));
        frame.run(&pass, |_| {});
        frame.run(&pass, |draw| from(draw, 5, CYAN));
        let drawn = frame.read(&target);
        frame.submit()?;
        assert_eq!((cx.counters().physical_passes, cx.counters().draws), (1, 6));
        drawn.await?.expect(&grid("RGBYWCCW")).round(samples)?;
    }
    Ok(())
}

async fn a_list_keeps_large_uniforms_and_buffers(cx: &mut Context) -> Outcome {
    let source = shader(
        "struct Inks { all: array<vec4f, 64> } var<immediate> inks: Inks;
        @vertex fn v(@location(0) x: f32) -> @builtin(position) vec4f {
            return vec4f((x + 0.5) / 128.0 - 1.0, 0, 0, 1);
        }
        @fragment fn f() -> @location(0) f32 { return inks.all[63].w; }",
    )?;
    let points = Pipeline::builder(&source).vertices(&[VertexFormat::Float]);
    let points = points.topology(Topology::Points).build(cx)?;
    let columns = tabulate([256, 1], |x, _| x as f32);
    let mesh = Mesh::new(cx, &columns, &tabulate([256, 1], |x, _| 255 - x as u16))?;
    let ramp = |draw: &mut Draw<'_>, indices: std::ops::Range<u32>| {
        draw.pipeline(&points);
        draw.vertex_buffer(0, &mesh.vertices);
        draw.index_buffer(&mesh.indices);
        for index in indices {
            draw.uniforms(&[index as f32; 256]);
            draw.draw_indexed(index..index + 1);
        }
    };
    let list = DrawList::record(|draw| ramp(draw, 50..200));
    let target = RenderTarget::sized(256, 1).format(Format::R32F).build(cx)?;
    for frame in 0..4 {
        let drawn = picture(cx, &target, |draw| {
            ramp(draw, 0..50 + frame);
            draw.list(&list);
            ramp(draw, 200..256);
        });
        drawn.await?.expect(&tabulate([256, 1], |x, _| 255.0 - x as f32)).round(frame)?;
    }
    Ok(())
}

async fn a_list_sees_unwritten_and_discarded_textures_as_a_pass_does(cx: &mut Context) -> Outcome {
    let source = RenderTarget::sized(1, 1).name("source").build(cx)?;
    let (view, blit) = (RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    let list = DrawList::record(|draw| blit.draw(draw, &source));
    run(cx, &view, &list).await?.expect(&[ZERO])?;

    let mut unstored = clearing(&source, RED)?;
    unstored.set_store_color(false);
    let mut frame = cx.frame();
    frame.run(&unstored, |_| {});
    frame.run(&RenderPass::new(&view), |draw| draw.list(&list));
    frame.submit()?;
    cx.read(&view).await?.expect(&[RED])?;

    unstored.render(cx, |_| {})?;
    expect_error(run(cx, &view, &list).await, ErrorKind::Discarded, &["source"])?;
    source.destroy();
    expect_error(run(cx, &view, &list).await, ErrorKind::Destroyed, &["source"])
}

async fn errors_in_a_list_fail_each_frame_that_runs_it(cx: &mut Context) -> Outcome {
    let (target, blit) = (RenderTarget::sized(1, 1).build(cx)?, Blit::new(cx)?);
    let (paint, inner) = (Paint::new(cx, [1, 1])?, DrawList::record(|_| {}));
    let texture = Texture::sized(1, 1).build(cx)?;
    let table: [(Calls<'_>, _, _); 5] = [
        (&|draw| draw.draw(0..3), ErrorKind::MissingBinding, "pipeline"),
        (&|draw| draw.quad(&blit.pipeline), ErrorKind::MissingBinding, "\"image\""),
        (&|draw| draw.list(&inner), ErrorKind::Invalid, "another list"),
        (&|draw| draw.uniform_bytes(&[0; 2000]), ErrorKind::Limit, "2000"),
        (&|draw| draw.set(0, 0, target.color(3)), ErrorKind::OutOfRange, "buffer 3"),
    ];
    for (record, kind, word) in table {
        let list = DrawList::record(record);
        for _ in 0..2 {
            // What the pass has set is no help to the list.
            let drawn = picture(cx, &target, |draw| {
                blit.draw(draw, &texture);
                draw.list(&list);
            });
            expect_error(drawn.await, kind, &["RenderPass", "draw list", word])?;
        }
    }
    let red = DrawList::record(|draw| paint.cover(draw, RED, 0.5));
    let ids = RenderTarget::sized(1, 1).format(Format::R8Uint).build(cx)?;
    expect_error(run(cx, &ids, &red).await, ErrorKind::Shader, &["draw list", "R8Uint"])?;
    run(cx, &target, &red).await?.expect(&[RED])?;

    let mut frame = cx.frame();
    let local = frame.local(RenderTarget::sized(1, 1).name("scratch"))?;
    let list = DrawList::record(|draw| blit.draw(draw, &local));
    frame.run(&RenderPass::new(&target), |draw| draw.list(&list));
    expect_error(frame.submit(), ErrorKind::Invalid, &["scratch", "frame-local"])
}

async fn a_list_survives_the_failure_of_its_first_frame(cx: &mut Context) -> Outcome {
    let sum = cx.quad(
        "struct Inks { all: array<vec4f, 32> } var<immediate> inks: Inks;
        @group(0) @binding(0) var image: texture_2d<f32>;
        @fragment fn f() -> @location(0) vec4f { return textureLoad(image, vec2(0), 0) + inks.all[31]; }",
    )?;
    let (target, unwritten) =
        (RenderTarget::sized(1, 1).build(cx)?, Texture::sized(1, 1).build(cx)?);
    let list = DrawList::record(|draw| {
        draw.set(0, 0, &unwritten);
        draw.uniforms(&[GREEN.floats(); 32]);
        draw.quad(&sum);
    });
    cx.frame().run(&RenderPass::new(&target), |draw| draw.list(&list));
    cx.read(&target).await?.expect(&[ZERO])?;
    run(cx, &target, &list).await?.expect(&[GREEN])
}

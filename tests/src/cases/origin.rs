//! Which way is up: row order, clip space, winding and the fragment position.

use crate::kit::*;

cases![
    chains_of_sampling_passes_stay_upright,
    every_attachment_and_level_is_stored_in_the_row_order,
    loading_the_other_row_order_is_refused,
    a_bottom_target_samples_like_clip_space,
    winding_is_judged_in_the_picture,
    two_sided_stencil_ignores_the_origin,
    the_fragment_position_counts_stored_rows,
    a_point_without_a_size_covers_its_pixel,
    clip_depth_runs_from_zero_to_one,
    reversed_depth_is_as_precise_as_the_device_says,
];

/// Rows given top first, as a target stores them.
fn stored<T: Copy>(target: &RenderTarget, width: usize, rows: &[T]) -> Vec<T> {
    match target.row_order() {
        RowOrder::TopFirst => rows.to_vec(),
        RowOrder::BottomFirst => rows.rchunks(width).flatten().copied().collect(),
    }
}

/// Two flips cancel, so odd and even lengths both matter.
async fn chains_of_sampling_passes_stay_upright(cx: &mut Context) -> Outcome {
    let (paint, blit, expected) = (Paint::new(cx, [2, 2])?, Blit::new(cx)?, grid("RG BW"));
    let uploaded = Texture::sized(2, 2).data(&expected).build(cx)?;
    let (drawn, screen) = (RenderTarget::sized(2, 2).build(cx)?, cx.back_buffer());
    screen.resize(cx, 2, 2)?;
    RenderPass::new(&drawn).render(cx, |draw| paint.quadrants(draw))?;
    for (how, first) in [("uploaded", TexturePart::from(&uploaded)), ("drawn", (&drawn).into())] {
        for length in 0..4 {
            let links = (0..length).map(|_| RenderTarget::sized(2, 2).build(cx));
            let links = links.collect::<Result<Vec<_>>>()?;
            let (mut frame, mut source) = (cx.frame(), first.clone());
            let mut pictures = vec![frame.read(first.clone())];
            for target in links.iter().chain([&screen]) {
                frame.run(&RenderPass::new(target), |draw| blit.draw(draw, source));
                pictures.push(frame.read(target));
                source = target.into();
            }
            frame.submit()?;
            for picture in pictures {
                picture.await?.expect(&expected).round((how, length))?;
            }
        }
    }
    Ok(())
}

async fn every_attachment_and_level_is_stored_in_the_row_order(cx: &mut Context) -> Outcome {
    let source = "
        struct Out { @location(0) top: vec4f, @location(1) corner: vec4f }
        @vertex fn upper_half(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4f(select(-1.0, 9.0, i == 1u), select(0.0, 9.0, i == 2u), 0.25, 1.0);
        }
        @fragment fn both(@builtin(position) at: vec4f) -> Out {
            return Out(vec4f(1, 0, 0, 1), vec4f(0, f32(at.x < 2.0), f32(at.x > 2.0), 1));
        }";
    let pipeline = Pipeline::builder(&shader(source)?).depth(Depth::write(Compare::Less));
    let pipeline = pipeline.build(cx)?;
    let native = [RowOrder::TopFirst, RowOrder::BottomFirst];
    let native = native[usize::from(cx.caps().backend == Backend::Gl)];
    for (origin, order) in
        ORIGINS.into_iter().zip([RowOrder::TopFirst, RowOrder::BottomFirst, native])
    {
        for samples in [1, 4] {
            let chain = || Texture::sized(4, 4).mipmaps().build(cx);
            let (colors, round) = ([chain()?, chain()?], (origin, samples));
            let target = RenderTarget::builder().color_buffers(&colors).depth_texture(true);
            let target = target.origin(origin).samples(samples).build(cx)?;
            assert_eq!((target.origin(), target.row_order()), (origin, order));
            let first = picture(cx, &target, |draw| draw.quad(&pipeline)).await?;
            assert_eq!(first.row_order(), order);
            let upright = grid("RRRR RRRR .... ....");
            first.expect(&stored(&target, 4, &upright)).round(round)?;
            first.upright().expect(&upright).round(round)?;
            let small = cx.read(colors[1].level(1)).await?;
            assert_eq!(small.row_order(), order);
            small.expect(&stored(&target, 2, &grid("GB .."))).round(round)?;
            let depths = tabulate([4, 4], |_, y| if y < 2 { 0.25_f32 } else { 1.0 });
            let depth = cx.read(target.depth_buffer().unwrap()).await?;
            depth.expect(&stored(&target, 4, &depths)).round(round)?;
        }
    }
    Ok(())
}

async fn loading_the_other_row_order_is_refused(cx: &mut Context) -> Outcome {
    let (paint, canvas) = (Paint::new(cx, [2, 2])?, Texture::sized(2, 2).name("canvas").build(cx)?);
    let over = |origin| RenderTarget::builder().color_buffer(&canvas).origin(origin).build(cx);
    let (top, bottom) = (over(Origin::Top)?, over(Origin::Bottom)?);
    for (first, second, rows) in [(&top, &bottom, "RG BW"), (&bottom, &top, "BW RG")] {
        clearing(first, BLACK)?.render(cx, |draw| paint.quadrants(draw))?;
        let loaded = RenderPass::new(second).render(cx, |draw| paint.cover(draw, CYAN, 0.5));
        expect_error(loaded, ErrorKind::RowOrder, &["canvas"])?;
        cx.read(&canvas).await?.expect(&grid(rows))?;
    }
    Ok(())
}

async fn a_bottom_target_samples_like_clip_space(cx: &mut Context) -> Outcome {
    let bottom = RenderTarget::sized(2, 2).origin(Origin::Bottom).build(cx)?;
    let paint = Paint::new(cx, [2, 2])?;
    RenderPass::new(&bottom).render(cx, |draw| paint.quadrants(draw))?;
    let probe = Probe::new(cx, "2d<f32>", "textureSample(image, filtering, at.xy / 2.0 + 0.5)")?;
    let clip = [[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]].map(|[x, y]| [x, y, 0.0, 0.0]);
    let nearest = Sampler::nearest().build(cx)?;
    probe
        .at(cx, &bottom, &nearest, &clip)
        .await?
        .expect(&[RED, GREEN, BLUE, WHITE].map(Ink::floats))
}

/// One pipeline serves every kind of target, within a frame.
async fn winding_is_judged_in_the_picture(cx: &mut Context) -> Outcome {
    let facing = shader(
        "@fragment fn facing(@builtin(front_facing) front: bool) -> @location(0) vec4f {
            return vec4f(f32(!front), f32(front), 0, 1);
        }",
    )?;
    let [top, bottom, native] = ORIGINS.map(|o| RenderTarget::sized(4, 4).origin(o).build(cx));
    let (top, bottom, native, screen) = (top?, bottom?, native?, cx.back_buffer());
    screen.resize(cx, 4, 4)?;
    for (cull, front, row) in [
        (Cull::None, FrontFace::Ccw, "GGRR"),
        (Cull::Back, FrontFace::Ccw, "GG.."),
        (Cull::Front, FrontFace::Ccw, "..RR"),
        (Cull::Back, FrontFace::Cw, "..GG"),
    ] {
        let paint = Paint::with(cx, [4, 4], |p| p.fragment(&facing).cull(cull).front_face(front))?;
        let (mut frame, mut pictures) = (cx.frame(), Vec::new());
        for target in [&top, &screen, &bottom, &native, &top] {
            frame.run(&clearing(target, BLACK)?, |draw| {
                paint.fill(draw, [0, 0, 2, 4], WHITE, 0.5);
                paint.fill(draw, [4, 0, -2, 4], WHITE, 0.5);
            });
            pictures.push(frame.read(target));
        }
        frame.submit()?;
        for (index, picture) in pictures.into_iter().enumerate() {
            picture.await?.expect(&grid(row).repeat(4)).round((cull, front, index))?;
        }
    }
    Ok(())
}

async fn two_sided_stencil_ignores_the_origin(cx: &mut Context) -> Outcome {
    let mut sides = Stencil::new(Compare::Always, StencilOp::IncrementWrap);
    sides.back.pass = StencilOp::DecrementWrap;
    let count = Paint::with(cx, [3, 1], |p| p.stencil(sides))?;
    let equal = Stencil::new(Compare::Equal, StencilOp::Keep);
    let show = Paint::with(cx, [3, 1], |p| p.stencil(equal))?;
    for origin in ORIGINS {
        let target = RenderTarget::sized(3, 1).stencil(true).origin(origin).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            count.fill(draw, [0, 0, 1, 1], BLACK, 0.5);
            count.fill(draw, [2, 0, -1, 1], BLACK, 0.5);
            for (value, ink) in [(1, GREEN), (255, RED), (0, BLUE)] {
                draw.stencil_reference(value);
                show.cover(draw, ink, 0.5);
            }
        });
        drawn.await?.expect(&grid("GRB")).round(origin)?;
    }
    Ok(())
}

async fn the_fragment_position_counts_stored_rows(cx: &mut Context) -> Outcome {
    let wgsl = "
        @fragment fn f(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(at.xy, dpdy(at.y), dpdy(uv.y));
        }";
    let glsl = "#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(gl_FragCoord.xy, dFdy(gl_FragCoord.y), dFdy(uv.y)); }";
    for source in [shader(wgsl)?, shader_file("position.frag", glsl)?] {
        let quad = Pipeline::quad(&source).build(cx)?;
        for origin in ORIGINS {
            let target = RenderTarget::sized(2, 4).format(Format::Rgba32F).origin(origin);
            let target = target.build(cx)?;
            let step = if target.row_order() == RowOrder::TopFirst { 0.25 } else { -0.25 };
            let expected = tabulate([2, 4], |x, y| [x as f32 + 0.5, y as f32 + 0.5, 1.0, step]);
            let drawn = picture(cx, &target, |draw| draw.quad(&quad)).await?;
            drawn.expect_near(&expected, 1e-4).round((&source, origin))?;
        }
    }
    let first_row = cx.quad(
        "@fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return vec4f(f32(at.y == 0.5), 0, 0, 1);
        }",
    )?;
    let screen = cx.back_buffer();
    screen.resize(cx, 1, 3)?;
    picture(cx, &screen, |draw| draw.quad(&first_row)).await?.expect(&grid("R . ."))
}

async fn a_point_without_a_size_covers_its_pixel(cx: &mut Context) -> Outcome {
    let source = "
        @vertex fn point() -> @builtin(position) vec4f { return vec4f(-0.25, 0.75, 0.5, 1); }
        @fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
    let points = Pipeline::builder(&shader(source)?).topology(Topology::Points).build(cx)?;
    for origin in ORIGINS {
        let target = RenderTarget::sized(4, 4).origin(origin).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&points);
            draw.draw(0..1);
        });
        drawn.await?.upright().expect(&grid(".R.. .... .... ....")).round(origin)?;
    }
    Ok(())
}

async fn clip_depth_runs_from_zero_to_one(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [5, 1], |p| p.depth(Depth::write(Compare::Always)))?;
    for origin in ORIGINS {
        let target = RenderTarget::sized(5, 1).depth_texture(true).origin(origin).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            for (x, depth) in (0..).zip([0.25, -0.25, 0.0, 0.875, 1.25]) {
                paint.fill(draw, [x, 0, 1, 1], RED, depth);
            }
        });
        drawn.await?.expect(&grid("R.RR.")).round(origin)?;
        let depth = cx.read(target.depth_buffer().unwrap()).await?;
        depth.expect(&[0.25_f32, 1.0, 0.0, 0.875, 1.0]).round(origin)?;
    }
    Ok(())
}

/// In `f32`, 2z - 1 turns both depths into -1.
async fn reversed_depth_is_as_precise_as_the_device_says(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [1, 1], |p| p.depth(Depth::write(Compare::Greater)))?;
    let target = RenderTarget::sized(1, 1).depth_texture(true).build(cx)?;
    let (mut pass, near) = (clearing(&target, BLACK)?, 1.0 / (1 << 29) as f32);
    pass.set_clear_depth(0.0)?;
    pass.render(cx, |draw| {
        paint.cover(draw, RED, near / 2.0);
        paint.cover(draw, GREEN, near);
    })?;
    let color = cx.read(&target).await?.to_vec::<Rgba>();
    let depth = cx.read(target.depth_buffer().unwrap()).await?.to_vec::<f32>();
    let precise = cx.caps().has(Capability::PreciseDepth);
    assert_eq!((color[0], depth[0]) == (GREEN, near), precise, "{color:?} at {depth:?}");
    Ok(())
}

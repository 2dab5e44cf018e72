//! What people do with render targets.

use crate::kit::*;

cases![
    a_float_texture_is_drawn_and_then_sampled,
    a_scene_is_the_same_on_a_texture_and_on_the_back_buffer,
    split_screen_views_do_not_bleed,
    a_filtered_view_is_inset_in_the_same_frame,
    a_mesh_shows_this_frames_picture_of_another_pass,
    the_id_under_a_pixel_arrives_in_a_later_frame,
    releasing_everything_leaves_nothing_behind,
];

/// Sloping edges, culling and depth, in a 16x16 viewport. No edge meets a pixel's centre.
struct Scene(Pipeline);

impl Scene {
    fn new(device: &Device) -> Result<Self> {
        let source = "
            struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
            @vertex fn corner(@builtin(vertex_index) i: u32, @builtin(instance_index) n: u32) -> Out {
                var corners = array(
                    vec2f(0, 0), vec2f(0, 12.5), vec2f(12.5, 0),
                    vec2f(2, 0), vec2f(2, 19.5), vec2f(21.5, 0),
                    vec2f(0, 0), vec2f(40, 0), vec2f(0, 40),
                );
                let at = (corners[n * 3u + i] - 8.0) / vec2f(8, -8);
                let color = vec3f(vec3(n) == vec3(0u, 1u, 2u));
                return Out(vec4f(at, f32((n + 1u) % 3u) / 4.0, 1), vec4f(color, 1));
            }
            @fragment fn color(in: Out) -> @location(0) vec4f { return in.color; }";
        let options = Pipeline::builder(&shader(source)?).depth(Depth::write(Compare::Less));
        options.cull(Cull::Back).build(device).map(Self)
    }

    fn draw(&self, draw: &mut Draw<'_>) {
        draw.pipeline(&self.0);
        draw.draw_instanced(0..3, 3);
    }

    fn texel(x: u32, y: u32) -> Rgba {
        match x + y {
            ..12 => RED,
            12..21 if x >= 2 => GREEN,
            _ => BLACK,
        }
    }
}

async fn a_float_texture_is_drawn_and_then_sampled(cx: &mut Context) -> Outcome {
    let (paint, blit) = (Paint::new(cx, [2, 1])?, Blit::new(cx)?);
    let float = RenderTarget::sized(2, 1).format(Format::Rgba32F);
    let (first, second) = (float.clone().build(cx)?, float.build(cx)?);
    let bright = [1.0e30, -3.5, 1.0 + f32::EPSILON, 1.0e-30];
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&first), |draw| paint.fill(draw, [1, 0, 1, 1], bright, 0.5));
    frame.run(&RenderPass::new(&second), |draw| blit.draw(draw, &first));
    frame.submit()?;
    cx.read(&second).await?.expect(&[[0.0; 4], bright])
}

async fn a_scene_is_the_same_on_a_texture_and_on_the_back_buffer(cx: &mut Context) -> Outcome {
    let (scene, screen) = (Scene::new(cx)?, cx.back_buffer());
    screen.resize(cx, 16, 16)?;
    for origin in ORIGINS {
        let texture = RenderTarget::sized(16, 16).origin(origin).build(cx)?;
        let mut frame = cx.frame();
        frame.run(&clearing(&texture, BLACK)?, |draw| {
            scene.draw(draw);
            draw.viewport(Rect::new(9, 9, 1, 1));
            draw.scissor(Rect::new(0, 0, 1, 1));
            scene.draw(draw);
        });
        frame.run(&clearing(&screen, BLACK)?, |draw| scene.draw(draw));
        let (offscreen, screenshot) = (frame.read(&texture), frame.read(&screen));
        frame.submit()?;
        offscreen.await?.upright().expect(&tabulate([16, 16], Scene::texel)).round(origin)?;
        screenshot.await?.expect(&tabulate([16, 16], Scene::texel))?;
    }
    Ok(())
}

async fn split_screen_views_do_not_bleed(cx: &mut Context) -> Outcome {
    let (screen, paint, mut blit) = (cx.back_buffer(), Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    blit.sampler = Sampler::linear().build(cx)?;
    screen.resize(cx, 4, 3)?;
    let player = || RenderTarget::sized(2, 2).samples(4).build(cx);
    let (players, mut frame) = ([player()?, player()?], cx.frame());
    frame.run(&RenderPass::new(&players[0]), |draw| paint.quadrants(draw));
    frame.run(&clearing(&players[1], CYAN)?, |draw| paint.fill(draw, [0, 1, 1, 1], YELLOW, 0.5));
    frame.run(&clearing(&screen, BLACK)?, |draw| {
        for (index, player) in (0..).zip(&players) {
            draw.viewport(Rect::new(2 * index, index, 2, 2));
            blit.draw(draw, player);
        }
    });
    let shown = frame.read(&screen);
    frame.submit()?;
    shown.await?.expect(&grid("RG.. BWCC ..YC"))
}

async fn a_filtered_view_is_inset_in_the_same_frame(cx: &mut Context) -> Outcome {
    let (scene, mut blit) = (Scene::new(cx)?, Blit::new(cx)?);
    blit.sampler = Sampler::linear().build(cx)?;
    let (main, inset) = (
        RenderTarget::sized(16, 16).build(cx)?,
        RenderTarget::sized(16, 16).mipmaps(true).build(cx)?,
    );
    let mut frame = cx.frame();
    frame.run(&clearing(&inset, BLACK)?, |draw| scene.draw(draw));
    frame.run(&clearing(&main, BLACK)?, |draw| {
        scene.draw(draw);
        draw.viewport(Rect::new(11, 1, 4, 4));
        blit.draw(draw, &inset);
    });
    frame.submit()?;
    let expected = tabulate([16, 16], |x, y| match (x, y) {
        (11..15, 1..5) => {
            let block = tabulate([4, 4], |i, j| Scene::texel((x - 11) * 4 + i, (y - 1) * 4 + j));
            [0, 1, 2, 3].map(|at| (block.iter().map(|t| u32::from(t[at])).sum::<u32>() / 16) as u8)
        }
        _ => Scene::texel(x, y),
    });
    cx.read(&main).await?.expect_near(&expected, 2.0)
}

async fn a_mesh_shows_this_frames_picture_of_another_pass(cx: &mut Context) -> Outcome {
    let corners = shader(
        "struct Out { @builtin(position) at: vec4f, @location(0) uv: vec2f }
        @vertex fn corner(@location(0) at: vec2f, @location(1) uv: vec2f) -> Out {
            return Out(vec4f(at, 0, 1), uv);
        }",
    )?;
    let textured = Pipeline::builder(&corners).fragment(&shader(BLIT)?);
    let textured = textured.vertices(&[VertexFormat::Float2; 2]).build(cx)?;
    // The right half, mirrored.
    let vertices = [[0.0_f32, 1., 1., 0.], [1., 1., 0., 0.], [0., -1., 1., 1.], [1., -1., 0., 1.]];
    let (mirror, paint) =
        (Mesh::new(cx, &vertices, &[0_u32, 2, 1, 1, 2, 3])?, Paint::new(cx, [2, 2])?);
    let (reflection, room) =
        (RenderTarget::sized(2, 2).build(cx)?, RenderTarget::sized(4, 2).build(cx)?);
    let nearest = Sampler::nearest().build(cx)?;
    let material = Bindings::group(0).set(0, &reflection).set(1, &nearest).build(cx)?;
    let mut pictures = Vec::new();
    for ([x, y], rows) in [([0, 0], "...R ...."), ([1, 1], ".... ..R."), ([1, 0], "..R. ....")] {
        let mut frame = cx.frame();
        frame.run(&clearing(&reflection, BLACK)?, |draw| paint.fill(draw, [x, y, 1, 1], RED, 0.5));
        frame.run(&clearing(&room, BLACK)?, |draw| {
            draw.pipeline(&textured);
            draw.bind(&material);
            draw.mesh(&mirror);
        });
        pictures.push((frame.read(&room), rows));
        frame.submit()?;
    }
    for (picture, rows) in pictures {
        picture.await?.expect(&grid(rows))?;
    }
    Ok(())
}

async fn the_id_under_a_pixel_arrives_in_a_later_frame(cx: &mut Context) -> Outcome {
    let ids = RenderTarget::sized(8, 8).format(Format::R32Uint).build(cx)?;
    let object =
        cx.quad("var<immediate> id: u32; @fragment fn f() -> @location(0) u32 { return id; }")?;
    let (pass, mut picks) = (clearing(&ids, ZERO)?, Vec::new());
    for row in 0..8 {
        let mut frame = cx.frame();
        frame.run(&pass, |draw| {
            draw.viewport(Rect::new(4, row, 3, 2));
            draw.uniforms(&(u32::MAX - row as u32));
            draw.quad(&object);
        });
        picks.push(frame.read(ids.rect(Rect::new(5, 2, 1, 1))));
        frame.submit()?;
    }
    for (pick, id) in picks.into_iter().zip([0, u32::MAX - 1, u32::MAX - 2, 0, 0, 0, 0, 0]) {
        pick.await?.expect(&[id])?;
    }
    Ok(())
}

async fn use_one_of_everything(cx: &mut Context) -> Outcome {
    let (scene, blit) = (Scene::new(cx)?, Blit::new(cx)?);
    let smooth =
        RenderTarget::sized(8, 8).samples(4).mipmaps(true).depth_texture(true).build(cx)?;
    let (view, mesh) = (RenderTarget::sized(1, 1).build(cx)?, Mesh::new(cx, &[0_u32], &[0_u16])?);
    let bindings =
        Bindings::group(0).set(0, smooth.color(0).level(1)).set(1, &blit.sampler).build(cx)?;
    let list = DrawList::record(|draw| {
        draw.bind(&bindings);
        draw.pipeline(&blit.pipeline);
        draw.mesh(&mesh);
    });
    smooth.resize(cx, 16, 16)?;
    RenderPass::new(&smooth).render(cx, |draw| scene.draw(draw))?;
    picture(cx, &view, |draw| {
        draw.list(&list);
        blit.draw(draw, smooth.depth_buffer().unwrap());
    })
    .await?;
    Ok(())
}

/// The first round makes what the device keeps for itself.
async fn releasing_everything_leaves_nothing_behind(cx: &mut Context) -> Outcome {
    let (keeper, mut rounds) = (RenderTarget::sized(1, 1).depth(false).build(cx)?, Vec::new());
    for _ in 0..3 {
        use_one_of_everything(cx).await?;
        for _ in 0..2 {
            cx.trim()?;
            picture(cx, &keeper, |_| {}).await?;
        }
        assert_eq!((cx.live_render_target_count(), cx.texture_memory_bytes()), (1, 4));
        cx.trim()?;
        rounds.push(cx.memory_report().driver.objects);
    }
    assert_eq!([&rounds[1], &rounds[2]], [&rounds[0]; 2]);
    Ok(())
}

//! A pass samples the depth that it only tests.

use crate::kit::*;

cases![
    soft_particles_fade_by_the_depth_that_they_test,
    a_multisampled_depth_texture_is_tested_and_loaded,
    each_read_sees_the_depth_of_its_moment,
    stencil_is_written_while_depth_is_sampled,
    a_pass_that_changes_depth_cannot_sample_it,
];

/// A quad at depth 0.5 that shows how far behind it the scene is, where it is in front.
fn particle(kind: &str) -> Result<PipelineBuilder> {
    let source = format!(
        "@group(0) @binding(0) var scene: texture_depth_{kind};
        @vertex fn v(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return vec4f(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0.5, 1);
        }}
        @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            return vec4f(vec3(abs(textureLoad(scene, vec2i(at.xy), 0) - 0.5)), 1);
        }}"
    );
    Ok(Pipeline::builder(&shader(&source)?).depth(Depth::test(Compare::Less)))
}

fn fade(particle: &Pipeline, target: &RenderTarget) -> impl Fn(&mut Draw<'_>) {
    move |draw| {
        draw.set(0, 0, target.depth_buffer().unwrap());
        draw.quad(particle);
    }
}

fn ground(cx: &Context) -> Result<Paint> {
    Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Always)))
}

/// Depths of 0.25 and 0.75 over a row of 1.
fn scene(ground: &Paint) -> impl Fn(&mut Draw<'_>) {
    |draw| {
        ground.cover(draw, BLACK, 1.0);
        ground.fill(draw, [0, 0, 1, 1], BLACK, 0.25);
        ground.fill(draw, [1, 0, 1, 1], BLACK, 0.75);
    }
}

const FADED: [Rgba; 4] = [BLACK, gray(64), gray(128), gray(128)];

async fn soft_particles_fade_by_the_depth_that_they_test(cx: &mut Context) -> Outcome {
    let (particle, ground) = (particle("2d")?.build(cx)?, ground(cx)?);
    for format in [Format::Depth32F, Format::Depth16, Format::DepthStencil] {
        let options = RenderTarget::sized(2, 2).depth_format(format).depth_texture(true);
        for target in &Sweep::of(cx, options)?.targets {
            let (pass, list) = (RenderPass::new(target), DrawList::record(fade(&particle, target)));
            let mut frame = cx.frame();
            frame.run(&pass, scene(&ground));
            frame.run(&pass, fade(&particle, target));
            let same_frame = frame.read(target);
            frame.submit()?;
            let later = picture(cx, target, |draw| draw.list(&list)).await?;
            for drawn in [same_frame.await?, later] {
                drawn.upright().expect_near(&FADED, 1.0).round((format, kind_of(target)))?;
            }
        }
    }
    Ok(())
}

async fn a_multisampled_depth_texture_is_tested_and_loaded(cx: &mut Context) -> Outcome {
    let samples = |format| Texture::sized(2, 2).format(format).samples(4).build(cx);
    let depth = cx.require(Capability::MultisampledTextures, samples(Format::Depth32F))?;
    let color = samples(Format::Rgba8)?;
    let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth).build(cx)?;
    let (particle, ground) = (particle("multisampled_2d")?.build(cx)?, ground(cx)?);
    let (mut frame, pass) = (cx.frame(), RenderPass::new(&target));
    frame.run(&pass, scene(&ground));
    frame.run(&pass, fade(&particle, &target));
    frame.submit()?;
    cx.read(&target).await?.expect_near(&FADED, 1.0)
}

async fn each_read_sees_the_depth_of_its_moment(cx: &mut Context) -> Outcome {
    let (particle, ground) = (particle("2d")?.blend(Blend::ADD).build(cx)?, ground(cx)?);
    for samples in [1, 4] {
        let target = RenderTarget::sized(2, 2).depth_texture(true).samples(samples).build(cx)?;
        let deepen =
            Paint::with(cx, [2, 2], |p| p.no_fragment().depth(Depth::write(Compare::Always)))?;
        let (mut frame, pass) = (cx.frame(), RenderPass::new(&target));
        frame.run(&pass, scene(&ground));
        frame.run(&pass, fade(&particle, &target));
        frame.run(&pass, |draw| deepen.fill(draw, [0, 0, 2, 1], BLACK, 0.875));
        frame.run(&pass, |draw| {
            draw.scissor(Rect::new(0, 0, 2, 1));
            fade(&particle, &target)(draw);
        });
        frame.submit()?;
        cx.read(&target).await?.expect_near(&[96, 160, 128, 128].map(gray), 1.0).round(samples)?;
        let depth = cx.read(target.depth_buffer().unwrap()).await?;
        depth.expect(&[0.875_f32, 0.875, 1.0, 1.0]).round(samples)?;
    }
    Ok(())
}

async fn stencil_is_written_while_depth_is_sampled(cx: &mut Context) -> Outcome {
    let mark = Stencil::new(Compare::Always, StencilOp::IncrementClamp);
    let (particle, ground) = (particle("2d")?.stencil(mark).build(cx)?, ground(cx)?);
    let unmarked = Stencil::new(Compare::Equal, StencilOp::Keep);
    let unmarked = Paint::with(cx, [2, 2], |p| p.stencil(unmarked))?;
    for samples in [1, 4] {
        let target = RenderTarget::sized(2, 2).stencil(true).depth_texture(true);
        let target = target.samples(samples).build(cx)?;
        let (mut frame, mut pass) = (cx.frame(), RenderPass::new(&target));
        frame.run(&pass, scene(&ground));
        pass.set_clear_stencil(0);
        frame.run(&pass, fade(&particle, &target));
        let faded = frame.read(&target);
        frame.run(&clearing(&target, BLACK)?, |draw| unmarked.cover(draw, RED, 0.5));
        frame.submit()?;
        faded.await?.expect_near(&FADED, 1.0).round(samples)?;
        cx.read(&target).await?.expect(&grid("R. ..")).round(samples)?;
    }
    Ok(())
}

async fn a_pass_that_changes_depth_cannot_sample_it(cx: &mut Context) -> Outcome {
    let writing = particle("2d")?.depth(Depth::write(Compare::Less)).build(cx)?;
    let (particle, ground) = (particle("2d")?.build(cx)?, ground(cx)?);
    for samples in [1, 4] {
        let target = RenderTarget::sized(2, 2).depth_texture(true).samples(samples);
        let target = target.name("world").build(cx)?;
        let (mut pass, fade) = (RenderPass::new(&target), fade(&particle, &target));
        pass.render(cx, scene(&ground))?;
        let (reads, writes) = (DrawList::record(&fade), DrawList::record(scene(&ground)));
        let table: [[Calls<'_>; 2]; 7] = [
            [&fade, &scene(&ground)],
            [&scene(&ground), &fade],
            [&fade, &|draw| draw.quad(&writing)],
            [&fade, &|draw| draw.clear_depth(1.0)],
            [&fade, &|draw| draw.list(&writes)],
            [&|draw| draw.list(&reads), &scene(&ground)],
            [&|draw| draw.list(&writes), &|draw| draw.list(&reads)],
        ];
        for (index, calls) in table.into_iter().enumerate() {
            let drawn = pass.render(cx, |draw| calls.iter().for_each(|call| call(draw)));
            expect_error(drawn, ErrorKind::Feedback, &["world"]).round((samples, index))?;
        }
        pass.set_clear_depth(1.0)?;
        expect_error(pass.render(cx, &fade), ErrorKind::Feedback, &["world"]).round(samples)?;
        picture(cx, &target, &fade).await?.expect_near(&FADED, 1.0).round(samples)?;
    }
    Ok(())
}

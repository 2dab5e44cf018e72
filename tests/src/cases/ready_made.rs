//! The shader-quad, forward and grab passes.

use crate::kit::*;

cases![
    a_quad_pass_keeps_its_inputs_uniforms_and_viewport,
    a_forward_pass_runs_its_enabled_steps_each_in_its_viewport,
    a_colour_grab_follows_its_source_and_has_mipmaps,
    a_pass_samples_the_grab_of_its_own_target,
    a_depth_grab_gives_r32f,
    a_depth_grab_sees_depth_that_was_copied_in,
    a_grab_refuses_what_it_cannot_hold,
];

const TINT: &str = "
@group(0) @binding(0) var image: texture_2d<f32>;
var<immediate> tint: vec4f;
@fragment fn tinted(@location(0) uv: vec2f) -> @location(0) vec4f {
    return textureLoad(image, vec2u(uv * vec2f(textureDimensions(image))), 0) * tint;
}";

fn tinting<'a>(cx: &Context, image: impl Into<Resource<'a>>, tint: Rgba) -> Result<QuadPass> {
    let mut quad = QuadPass::new(&cx.quad(TINT)?);
    quad.set_uniforms(&tint.floats());
    quad.set(0, 0, image).map(|()| quad)
}

fn painting(cx: &Context, target: &RenderTarget) -> Result<Node> {
    let paint = Paint::new(cx, [2, 2])?;
    Ok(Node::draw(RenderPass::new(target), move |draw, ()| paint.quadrants(draw)))
}

async fn a_quad_pass_keeps_its_inputs_uniforms_and_viewport(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 3).build(cx)?;
    let image = Texture::sized(2, 2).data(&grid("RG BW")).build(cx)?;
    let mut node = Node::on(&target, tinting(cx, &image, YELLOW)?)?;
    drop(image);
    node.pass_mut::<QuadPass>()?.viewport = Some(Rect::new(1, 0, 2, 2));
    node.render(cx, &mut ())?;
    cx.read(&target).await?.expect(&grid("0RG0 0.Y0 0000"))?;

    let quad = node.pass_mut::<QuadPass>()?;
    quad.set(0, 0, &Texture::sized(1, 1).data(&[WHITE]).build(cx)?)?;
    quad.set_uniforms(&CYAN.floats());
    quad.viewport = None;
    node.render(cx, &mut ())?;
    cx.read(&target).await?.expect_all(CYAN)
}

async fn a_forward_pass_runs_its_enabled_steps_each_in_its_viewport(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 2).stencil(true).samples(4).build(cx)?;
    let mut forward = ForwardPass::<Paint>::new();
    forward.add(|draw, paint| {
        paint.cover(draw, RED, 0.25);
        draw.scissor(Rect::new(0, 0, 0, 0));
    });
    forward.add(|draw, paint| paint.cover(draw, WHITE, 0.0)).enabled = false;
    let inset = forward.add(|draw, paint| paint.fill(draw, [0, 0, 2, 2], GREEN, 0.5));
    inset.viewport = Some(Rect::new(2, 0, 2, 1));
    (inset.clear_color, inset.clear_depth) = (Some(Color::BLUE), Some(1.0));
    forward.add(|draw, paint| paint.fill(draw, [0, 0, 4, 2], YELLOW, 0.75));
    let mut paint = Paint::with(cx, [4, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    let mut node = Node::on(&target, forward)?;
    node.render(cx, &mut paint)?;
    assert_eq!(cx.counters().physical_passes, 1);
    cx.read(&target).await?.expect(&grid("RRGY RRRR"))?;

    node.pass_mut::<ForwardPass<Paint>>()?.steps[3].enabled = false;
    node.render(cx, &mut paint)?;
    cx.read(&target).await?.expect(&grid("RRGB RRRR"))
}

async fn a_colour_grab_follows_its_source_and_has_mipmaps(cx: &mut Context) -> Outcome {
    let mut sources = vec![cx.back_buffer()];
    for (origin, samples) in ORIGINS.into_iter().zip([4, 1, 1]) {
        sources.push(RenderTarget::sized(1, 1).origin(origin).samples(samples).build(cx)?);
    }
    for source in sources {
        let grab = GrabPass::color(cx, &source)?;
        let snapshot = grab.texture().clone();
        let wipe = Node::draw(clearing(&source, BLACK)?, |_, ()| {});
        let mut graph = FrameGraph { passes: vec![painting(cx, &source)?, Node::new(grab), wipe] };
        for side in [2, 4] {
            source.resize(cx, side, side)?;
            graph.render(cx, &mut ())?;
            let picture = cx.read(&snapshot).await?;
            assert_eq!(picture.row_order(), source.row_order());
            picture.upright().expect(&quadrants([side; 2])).round((&source, side))?;
            let half = if source.color_space() == ColorSpace::Srgb { 188 } else { 128 };
            let smallest = cx.read(snapshot.level(side.ilog2())).await?;
            smallest.expect_near(&[[half, half, half, 255_u8]], 1.0).round((&source, side))?;
        }
    }
    Ok(())
}

async fn a_pass_samples_the_grab_of_its_own_target(cx: &mut Context) -> Outcome {
    let (target, mut graph) = (RenderTarget::sized(2, 2).samples(4).build(cx)?, FrameGraph::new());
    let grab = GrabPass::color(cx, &target)?;
    let glass = tinting(cx, grab.texture(), CYAN)?;
    graph.passes = vec![painting(cx, &target)?, Node::new(grab), Node::on(&target, glass)?];
    // This resize comes after the grab's update.
    let larger = Texture::sized(4, 2).build(cx)?;
    graph.passes[2].settings()?.set_resize_source(ResizeSource::Texture(&larger));
    graph.render(cx, &mut ())?;
    cx.read(&target).await?.expect(&grid("..GG BBCC"))
}

async fn a_depth_grab_gives_r32f(cx: &mut Context) -> Outcome {
    let mut paint = Paint::with(cx, [3, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    let formats = [Format::Depth16, Format::Depth32F, Format::DepthStencil];
    for (index, (format, origin)) in formats.into_iter().zip(ORIGINS).cycle().take(6).enumerate() {
        let samples = if index < 3 { 1 } else { 4 };
        let source = RenderTarget::sized(3, 2).depth_format(format).origin(origin).samples(samples);
        let source = source.depth_texture(format == Format::Depth32F).build(cx)?;
        let grab = GrabPass::depth(cx, &source)?;
        let (snapshot, mut pass) = (grab.texture().clone(), RenderPass::new(&source));
        pass.set_clear_depth(0.75)?;
        let width = if samples > 1 && source.depth_resolve_mode().is_some() { 1.5 } else { 2.0 };
        let near = move |draw: &mut Draw<'_>, paint: &mut Paint| {
            paint.fill(draw, [0.0, 0.0, width, 1.0], RED, 0.25);
        };
        let mut graph = FrameGraph { passes: vec![Node::draw(pass, near), Node::new(grab)] };
        for (mode, on_edge) in [(DepthResolveMode::Min, 0.25), (DepthResolveMode::Max, 0.75)] {
            source.set_depth_resolve_mode(mode);
            graph.render(cx, &mut paint)?;
            let expected =
                [0.25_f32, if width == 1.5 { on_edge } else { 0.25 }, 0.75, 0.75, 0.75, 0.75];
            let depths = cx.read(&snapshot).await?.upright();
            assert_eq!(depths.format(), Format::R32F);
            depths.expect_near(&expected, 2e-5).round((format, samples, mode))?;
        }
    }
    Ok(())
}

async fn a_depth_grab_sees_depth_that_was_copied_in(cx: &mut Context) -> Outcome {
    let source = RenderTarget::sized(2, 2).samples(4).depth_texture(true).build(cx)?;
    let other = RenderTarget::depth_only(2, 2).build(cx)?;
    let grab = GrabPass::depth(cx, &source)?;
    let (snapshot, mut frame) = (grab.texture().clone(), cx.frame());
    for (target, depth) in [(&source, 0.25), (&other, 0.5)] {
        let mut pass = RenderPass::new(target);
        pass.set_clear_depth(depth)?;
        frame.run(&pass, |_| {});
    }
    source.copy(&mut frame, &other, Aspects::DEPTH);
    FrameGraph { passes: vec![Node::new(grab)] }.record(&mut frame, &mut ());
    frame.submit()?;
    cx.read(&snapshot).await?.expect_all(0.5_f32)
}

async fn a_grab_refuses_what_it_cannot_hold(cx: &mut Context) -> Outcome {
    let flat = RenderTarget::sized(2, 2).depth(false).name("flat").build(cx)?;
    let shadow = RenderTarget::depth_only(2, 2).name("shadow").build(cx)?;
    expect_error(GrabPass::depth(cx, &flat), ErrorKind::Invalid, &["flat", "no depth"])?;
    expect_error(GrabPass::color(cx, &shadow), ErrorKind::Invalid, &["shadow", "no colour"])?;
    expect_error(
        Node::<()>::on(&flat, GrabPass::color(cx, &flat)?),
        ErrorKind::Invalid,
        &["Node::new"],
    )?;

    let mut grab = GrabPass::color(cx, &flat)?;
    let red = RenderTarget::sized(2, 2).format(Format::R8).build(cx)?;
    expect_error(grab.set_source(&red), ErrorKind::Format, &["R8", "Rgba8"])?;
    drop(flat);
    let mut graph = FrameGraph { passes: vec![Node::new(grab)] };
    expect_error(graph.render(cx, &mut ()), ErrorKind::Destroyed, &["ColorGrab"])?;
    graph.passes[0].execute_enabled = false;
    graph.render(cx, &mut ())?;

    let transient = RenderTarget::sized(2, 2).transient_depth(true).build(cx)?;
    let grab = Node::new(GrabPass::depth(cx, &transient)?);
    let mut graph = FrameGraph { passes: vec![painting(cx, &transient)?, grab] };
    expect_error(graph.render(cx, &mut ()), ErrorKind::Transient, &["transient"])
}

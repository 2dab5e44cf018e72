//! Which sample of depth a resolve or copy keeps.

use super::explicit_samples::multisampled;
use crate::kit::*;
use DepthResolveMode::{Max, Min, Sample0};

cases![
    each_mode_governs_the_next_resolve,
    each_mode_governs_a_copy_into_colour,
    each_mode_governs_a_depth_resolve_buffer,
    a_depth_resolve_buffer_keeps_mipmaps_as_colour_does,
    a_depth_resolve_buffer_must_match_its_source,
    resolved_depth_is_sampled_by_the_next_pass,
];

/// Depth 1, and 0.25 over pixel 0, the left half of pixel 1 and the right half of pixel 2.
fn draw_edges(frame: &mut Frame<'_>, target: &RenderTarget) -> Outcome {
    let paint = Paint::with(frame, [4, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    let mut pass = clearing(target, BLACK)?;
    pass.set_clear_depth(1.0)?;
    frame.run(&pass, |draw| {
        paint.fill(draw, [0.0, 0.0, 1.5, 1.0], RED, 0.25);
        paint.fill(draw, [2.5, 0.0, 0.5, 1.0], RED, 0.25);
    });
    Ok(())
}

/// Sample 0 of the standard pattern lies in a pixel's left half. Without a mode, any value
/// between the samples will do.
#[track_caller]
fn expect_edges(depths: Pixels, mode: Option<DepthResolveMode>) -> Outcome {
    let (edges, leeway) = match mode {
        Some(Min) => ([0.25f32, 0.25], 0.0),
        Some(Max) => ([1.0, 1.0], 0.0),
        Some(Sample0) => ([0.25, 1.0], 0.0),
        None => ([0.625; 2], 0.375),
    };
    let mut depths = depths.upright().to_vec::<f32>();
    compare(2, &depths.drain(1..3).collect::<Vec<_>>(), &edges, leeway + 1e-4)
        .map_err(|stop| stop.during(format!("{mode:?}")))?;
    compare(6, &depths, &[0.25, 1.0, 1.0, 1.0, 1.0, 1.0], 1e-4)
}

async fn each_mode_governs_the_next_resolve(cx: &mut Context) -> Outcome {
    let obeyed = cx.caps().has(Capability::DepthResolveModes);
    for format in [Format::Depth32F, Format::Depth16, Format::DepthStencil] {
        for auto_resolve in [true, false] {
            let options = RenderTarget::sized(4, 2).depth_format(format).depth_texture(true);
            let target = options.samples(4).auto_resolve(auto_resolve).build(cx)?;
            assert_eq!(target.depth_resolve_mode(), obeyed.then_some(Min));
            for mode in [Min, Max, Sample0] {
                target.set_depth_resolve_mode(mode);
                assert_eq!(target.depth_resolve_mode(), obeyed.then_some(mode));
                let mut frame = cx.frame();
                draw_edges(&mut frame, &target)?;
                if !auto_resolve {
                    target.resolve(&mut frame);
                }
                frame.submit()?;
                let depths = cx.read(target.depth_buffer().unwrap()).await?;
                expect_edges(depths, target.depth_resolve_mode())
                    .map_err(|stop| stop.during(format!("{format:?}, {auto_resolve}")))?;
            }
        }
    }
    Ok(())
}

async fn each_mode_governs_a_copy_into_colour(cx: &mut Context) -> Outcome {
    for (mode, origin, stencil) in
        [(Min, Origin::Top, false), (Max, Origin::Bottom, true), (Sample0, Origin::Native, false)]
    {
        let source = RenderTarget::sized(4, 2)
            .samples(4)
            .stencil(stencil)
            .depth_resolve_mode(mode)
            .build(cx)?;
        let depths = RenderTarget::sized(4, 2).format(Format::R32F).origin(origin).build(cx)?;
        let mut frame = cx.frame();
        draw_edges(&mut frame, &source)?;
        depths.copy(&mut frame, &source, Aspects::DEPTH);
        let (copied, read) = (frame.read(&depths), frame.read_depth(&source));
        frame.submit()?;
        expect_edges(copied.await?, source.depth_resolve_mode())?;
        expect_edges(read.await?, source.depth_resolve_mode())?;
    }
    Ok(())
}

async fn each_mode_governs_a_depth_resolve_buffer(cx: &mut Context) -> Outcome {
    for (mode, format) in
        [(Min, Format::Depth32F), (Max, Format::DepthStencil), (Sample0, Format::Depth16)]
    {
        let (depth, resolved) = (
            multisampled(cx, format, [4, 2])?,
            Texture::sized(4, 2).format(Format::R32F).build(cx)?,
        );
        let target = RenderTarget::builder()
            .depth_buffer(&depth)
            .depth_resolve_buffer(&resolved)
            .depth_resolve_mode(mode)
            .build(cx)?;
        let mut frame = cx.frame();
        draw_edges(&mut frame, &target)?;
        frame.submit()?;
        expect_edges(cx.read(&resolved).await?, Some(mode))?;
    }
    Ok(())
}

async fn a_depth_resolve_buffer_must_match_its_source(cx: &mut Context) -> Outcome {
    let plain = |width, format| Texture::sized(width, 2).format(format).name("wrong").build(cx);
    let pair = |depth: &Texture, resolve: &Texture| {
        RenderTarget::builder().depth_buffer(depth).depth_resolve_buffer(resolve).build(cx)
    };
    let fitting = plain(2, Format::R32F)?;
    expect_error(
        pair(&plain(2, Format::Depth32F)?, &fitting),
        ErrorKind::Samples,
        &["multisampled"],
    )?;
    expect_error(
        RenderTarget::sized(2, 2).samples(4).depth_resolve_buffer(&fitting).build(cx),
        ErrorKind::Samples,
        &["multisampled"],
    )?;
    let depth = multisampled(cx, Format::Depth32F, [2, 2])?;
    expect_error(pair(&depth, &plain(2, Format::R16F)?), ErrorKind::Format, &["wrong", "R32F"])?;
    expect_error(pair(&depth, &plain(3, Format::R32F)?), ErrorKind::Size, &["wrong", "3x2"])?;
    expect_error(
        pair(&depth, &multisampled(cx, Format::R32F, [2, 2])?),
        ErrorKind::Samples,
        &["one sample"],
    )
}

async fn resolved_depth_is_sampled_by_the_next_pass(cx: &mut Context) -> Outcome {
    let scene = RenderTarget::sized(4, 2).samples(4).depth_texture(true).build(cx)?;
    let output = RenderTarget::sized(4, 2).format(Format::R32F).build(cx)?;
    let show = cx.quad(
        "@group(0) @binding(0) var depth: texture_depth_2d;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) f32 {
            return textureLoad(depth, vec2i(at.xy), 0);
        }",
    )?;
    let mut frame = cx.frame();
    draw_edges(&mut frame, &scene)?;
    frame.run(&RenderPass::new(&output), |draw| {
        draw.set(0, 0, scene.depth_buffer().unwrap());
        draw.quad(&show);
    });
    frame.submit()?;
    expect_edges(cx.read(&output).await?, scene.depth_resolve_mode())
}

async fn a_depth_resolve_buffer_keeps_mipmaps_as_colour_does(cx: &mut Context) -> Outcome {
    let depth = multisampled(cx, Format::Depth32F, [2, 2])?;
    let resolved = Texture::sized(2, 2).format(Format::R32F).mipmaps().build(cx)?;
    let target =
        RenderTarget::builder().depth_buffer(&depth).depth_resolve_buffer(&resolved).build(cx)?;
    let mut pass = RenderPass::new(&target);
    let mut frame = cx.frame();
    for (depth, generate) in [(0.25, true), (0.75, false)] {
        pass.set_clear_depth(depth)?;
        pass.set_generate_mipmaps(generate);
        frame.run(&pass, |_| {});
    }
    frame.submit()?;
    cx.read(&resolved).await?.expect_all(0.75_f32)?;
    cx.read(resolved.level(1)).await?.expect_all(0.25_f32)
}

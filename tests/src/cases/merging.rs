//! Passes that share a physical pass, and what is stored, resolved and mipmapped for later work.

use crate::kit::*;
use upright::plan::{Split, Stored, Use};

cases![
    eight_layers_are_one_physical_pass_with_one_resolve,
    whatever_separates_two_passes_changes_no_pixel,
    a_merged_run_loads_as_its_first_pass_and_stores_as_its_last,
    later_work_has_an_attachment_stored_for_this_frame_only,
    depth_shared_by_two_targets_is_stored_for_the_second,
    a_read_sees_a_draw_that_follows_a_sampling_pass,
    six_faces_build_one_mipmap_chain,
    samples_on_a_lower_level_see_the_mipmaps_that_were_put_off,
];

async fn eight_layers_are_one_physical_pass_with_one_resolve(cx: &mut Context) -> Outcome {
    let colors = grid("RGBYCWRG");
    let screen = BackBufferOptions { samples: 4, ..BackBufferOptions::default() };
    let cx = &mut cx.another(|builder| builder.size(8, 1).back_buffer(screen))?;
    let mut paint = Paint::with(cx, [8, 1], |p| p.depth(Depth::write(Compare::Less)))?;
    for target in [RenderTarget::sized(8, 1).samples(4).build(cx)?, cx.back_buffer()] {
        let mut graph = FrameGraph::new();
        for (layer, color) in (0..8_u8).zip(colors.clone()) {
            // Each is wider and further away than the last.
            graph.add(Node::draw(RenderPass::new(&target), move |draw, paint: &mut Paint| {
                paint.fill(draw, [0, 0, layer + 1, 1], color, f32::from(layer) / 8.0);
            }));
        }
        graph.passes[0].settings()?.set_clear_color(Color::BLACK)?;
        let mut frame = cx.frame();
        graph.record(&mut frame, &mut paint);
        let (picture, plan) = (frame.read(&target), frame.plan()?);
        frame.submit()?;
        let Counters { passes, physical_passes, resolves, draws, .. } = cx.counters();
        assert_eq!((passes, physical_passes, resolves, draws), (8, 1, 1, 8));
        assert_eq!((plan.loaded_bytes(), plan.stored_bytes()), (0, 0));
        picture.await?.expect(&colors)?;
    }
    Ok(())
}

/// What a test may put between two passes.
struct Props {
    paint: Paint,
    target: RenderTarget,
    other: RenderTarget,
    buffer: Buffer,
}

struct Between(fn(&mut Frame<'_>, &Props) -> Result<()>);

/// It draws nothing, so that its `before` comes between the passes around it.
impl FramePass<Props> for Between {
    fn before(&mut self, frame: &mut Frame<'_>, props: &mut Props) -> Result<()> {
        (self.0)(frame, props)
    }
}

type Change = fn(&mut Vec<Node<Props>>, &Props) -> Result<()>;

fn between(nodes: &mut Vec<Node<Props>>, props: &Props, work: Between) -> Result<()> {
    Node::on(&props.target, work).map(|node| nodes.insert(1, node))
}

#[rustfmt::skip]
const SEPARATIONS: &[(Option<Split>, Change)] = &[
    (None, |_, _| Ok(())),
    (None, |nodes, props| between(nodes, props, Between(|_, _| Ok(())))),
    (None, |nodes, _| { nodes.insert(1, Node::new(())); nodes[1].set_enabled(false); Ok(()) }),
    (None, |nodes, _| { nodes[1].before_passes.push(Node::new(())); nodes[1].before_passes[0].set_enabled(false); Ok(()) }),
    (None, |nodes, _| { nodes[0].on_before = Some(Box::new(|_, _| Ok(()))); Ok(()) }),
    (None, |nodes, _| { nodes[0].settings()?.set_resolve_color(false); Ok(()) }),
    (Some(Split::Hook), |nodes, _| { nodes[0].on_after = Some(Box::new(|_, _| Ok(()))); Ok(()) }),
    (Some(Split::Hook), |nodes, _| { nodes[1].on_before = Some(Box::new(|_, _| Ok(()))); Ok(()) }),
    (Some(Split::ChildPass), |nodes, _| { let first = nodes.remove(0); nodes[0].before_passes.push(first); Ok(()) }),
    (Some(Split::ChildPass), |nodes, _| { let second = nodes.remove(1); nodes[0].after_passes.push(second); Ok(()) }),
    (Some(Split::Pass), |nodes, _| { nodes.insert(1, Node::new(())); Ok(()) }),
    (Some(Split::Clears), |nodes, _| { nodes[1].settings()?.set_clear_stencil(0); Ok(()) }),
    (Some(Split::MipmapsOff), |nodes, _| { nodes[1].settings()?.set_generate_mipmaps(false); Ok(()) }),
    (Some(Split::OtherTarget), |nodes, props| Node::on(&props.other, ()).map(|node| nodes.insert(1, node))),
    (Some(Split::Copy), |nodes, props| between(nodes, props, Between(|frame, props| { props.other.copy(frame, &props.target, Aspects::COLOR); Ok(()) }))),
    (Some(Split::Resolve), |nodes, props| between(nodes, props, Between(|frame, props| { props.target.resolve(frame); Ok(()) }))),
    (Some(Split::Readback), |nodes, props| between(nodes, props, Between(|frame, props| { _ = frame.read(&props.other); Ok(()) }))),
    (Some(Split::Upload), |nodes, props| between(nodes, props, Between(|frame, props| props.buffer.write(frame, 0, &[1_u8])))),
    (Some(Split::Resize), |nodes, props| between(nodes, props, Between(|frame, props| props.other.resize(frame, 1, 1)))),
    (Some(Split::DepthResolveMode), |nodes, props| between(nodes, props, Between(|_, props| { props.target.set_depth_resolve_mode(DepthResolveMode::Max); Ok(()) }))),
];

/// The second pass needs the first's samples and depth, which neither stores.
async fn whatever_separates_two_passes_changes_no_pixel(cx: &mut Context) -> Outcome {
    for (round, (split, change)) in SEPARATIONS.iter().enumerate() {
        let mut props = Props {
            paint: Paint::with(cx, [3, 1], |p| p.depth(Depth::write(Compare::Less)))?,
            target: RenderTarget::sized(3, 1).samples(4).stencil(true).mipmaps(true).build(cx)?,
            other: RenderTarget::sized(3, 1).build(cx)?,
            buffer: Buffer::uniform(&[0_u32; 4]).build(cx)?,
        };
        let layer = |width: f32, color: Rgba, depth| {
            Node::draw(RenderPass::new(&props.target), move |draw, props: &mut Props| {
                props.paint.fill(draw, [0.0, 0.0, width, 1.0], color, depth);
            })
        };
        let mut passes = vec![layer(1.5, RED, 0.25), layer(3.0, GREEN, 0.5)];
        change(&mut passes, &props)?;
        let mut frame = cx.frame();
        FrameGraph { passes }.record(&mut frame, &mut props);
        let plan = frame.plan()?;
        frame.submit()?;
        assert_eq!(
            plan.physical_passes().last().and_then(|last| last.split),
            *split,
            "{round}: {plan}"
        );
        cx.read(&props.target)
            .await?
            .expect_near(&[RED, [128, 128, 0, 255], GREEN], 1.0)
            .round(round)?;
    }
    Ok(())
}

async fn a_merged_run_loads_as_its_first_pass_and_stores_as_its_last(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(2, 1).build(cx)?, Paint::new(cx, [2, 1])?);
    for last_stores in [true, false] {
        let (mut first, mut last) = (clearing(&target, RED)?, RenderPass::new(&target));
        first.set_store_color(!last_stores);
        last.set_store_color(last_stores);
        let mut frame = cx.frame();
        frame.run(&first, |_| {});
        frame.run(&last, |draw| paint.fill(draw, [1, 0, 1, 1], GREEN, 0.5));
        frame.submit()?;
        assert_eq!(cx.counters().physical_passes, 1);
        match cx.read(&target).await {
            picture if last_stores => picture?.expect(&grid("RG"))?,
            picture => expect_error(picture, ErrorKind::Discarded, &[])?,
        }
    }
    Ok(())
}

async fn later_work_has_an_attachment_stored_for_this_frame_only(cx: &mut Context) -> Outcome {
    let (source, output) =
        (RenderTarget::sized(2, 2).build(cx)?, RenderTarget::sized(2, 2).build(cx)?);
    let (paint, blit, mut pass) =
        (Paint::new(cx, [2, 2])?, Blit::new(cx)?, RenderPass::new(&source));
    pass.set_store_color(false);
    for how in [Some(Use::Sample), Some(Use::Copy), Some(Use::Read), None] {
        let mut frame = cx.frame();
        frame.run(&pass, |draw| paint.quadrants(draw));
        match how {
            Some(Use::Sample) => {
                frame.run(&RenderPass::new(&output), |draw| blit.draw(draw, &source))
            }
            Some(Use::Copy) => output.copy(&mut frame, &source, Aspects::COLOR),
            _ => {}
        }
        let picture = frame.read(if how == Some(Use::Read) { &source } else { &output });
        let plan = frame.plan()?;
        frame.submit()?;
        let stored = Vec::from_iter(plan.steps[0].attachments.iter().map(|drawn| drawn.stored));
        assert_eq!(
            stored,
            [how.map_or(Stored::No, |how| Stored::Needed { how, step: 1 }), Stored::No]
        );
        picture.await?.expect(&quadrants([2, 2])).round(how)?;
        expect_error(cx.read(&source).await, ErrorKind::Discarded, &[])?;
        clearing(&output, BLACK)?.render(cx, |draw| {
            if how == Some(Use::Read) {
                paint.quadrants(draw)
            }
        })?;
    }
    Ok(())
}

async fn depth_shared_by_two_targets_is_stored_for_the_second(cx: &mut Context) -> Outcome {
    let depth = Texture::sized(3, 1).format(Format::DepthStencil).build(cx)?;
    let prepass = RenderTarget::builder().depth_buffer(&depth).build(cx)?;
    let main = RenderTarget::sized(3, 1).depth_buffer(&depth).build(cx)?;
    let state = |compare, op| {
        Paint::with(cx, [3, 1], |p| {
            p.depth(Depth::write(Compare::Less)).stencil(Stencil::new(compare, op))
        })
    };
    let (mark, test) =
        (state(Compare::Always, StencilOp::Replace)?, state(Compare::Equal, StencilOp::Keep)?);
    let mut first = RenderPass::new(&prepass);
    first.set_store_depth(false);
    let mut frame = cx.frame();
    frame.run(&first, |draw| {
        mark.fill(draw, [0, 0, 1, 1], RED, 0.25);
        draw.stencil_reference(7);
        mark.fill(draw, [1, 0, 1, 1], RED, 0.75);
    });
    frame.run(&clearing(&main, BLACK)?, |draw| test.cover(draw, GREEN, 0.5));
    frame.submit()?;
    cx.read(&main).await?.expect(&grid("..G"))
}

/// The first pass is large, so that it is still running when the read is asked for.
async fn a_read_sees_a_draw_that_follows_a_sampling_pass(cx: &mut Context) -> Outcome {
    let flat = |side| RenderTarget::sized(side, side).depth(false).build(cx);
    let (large, source, copy, blit) = (flat(512)?, flat(1)?, flat(1)?, Blit::new(cx)?);
    for (round, color) in grid("RGBYCW").into_iter().enumerate() {
        let (mut frame, copies) = (cx.frame(), round % 2 == 1);
        frame.run(&RenderPass::new(&large), |draw| blit.draw(draw, &source));
        frame.run(&clearing(&source, color)?, |_| {});
        frame.run(&clearing(&copy, BLACK)?, |_| {});
        if copies {
            copy.copy(&mut frame, &source, Aspects::COLOR);
        }
        let picture = frame.read(if copies { &copy } else { &source });
        frame.submit()?;
        picture.await?.expect_all(color).round(round)?;
    }
    Ok(())
}

async fn six_faces_build_one_mipmap_chain(cx: &mut Context) -> Outcome {
    let (cube, colors) = (Texture::sized(4, 4).cube().mipmaps().build(cx)?, grid("RGBYCW"));
    let mut frame = cx.frame();
    for (face, color) in CubeFace::ALL.into_iter().zip(&colors) {
        let target = RenderTarget::builder().color_buffer(&cube).face(face).build(&frame)?;
        frame.run(&clearing(&target, *color)?, |_| {});
    }
    frame.submit()?;
    assert_eq!(cx.counters().mipmap_chains, 1);
    for (face, color) in CubeFace::ALL.into_iter().zip(colors) {
        cx.read(cube.face(face).level(2)).await?.expect_all(color).round(face)?;
    }
    Ok(())
}

async fn samples_on_a_lower_level_see_the_mipmaps_that_were_put_off(cx: &mut Context) -> Outcome {
    let (top, paint) =
        (RenderTarget::sized(4, 2).mipmaps(true).build(cx)?, Paint::new(cx, [2, 1])?);
    let lower = RenderTarget::builder().color_buffers(top.color_texture()).mip_level(1);
    let lower = lower.samples(4).auto_resolve(false).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&top, RED)?, |_| {});
    frame.run(&RenderPass::new(&lower), |draw| paint.fill(draw, [1, 0, 1, 1], GREEN, 0.5));
    lower.resolve(&mut frame);
    let drawn_over = frame.read(&lower);
    frame.run(&clearing(&top, BLUE)?, |_| {});
    lower.resolve(&mut frame);
    frame.submit()?;
    drawn_over.await?.expect(&grid("RG"))?;
    cx.read(&lower).await?.expect(&grid("BB"))
}

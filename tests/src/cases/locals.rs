//! Frame-local targets and their pool.

use crate::kit::*;

cases![
    twelve_effects_hold_two_textures,
    unread_passes_are_dropped_with_those_that_feed_them,
    a_dropped_pass_is_still_checked,
    a_recycled_target_shows_no_old_memory,
    a_thousand_sizes_leave_nothing_in_the_pool,
    a_local_target_ends_with_its_frame,
    a_pass_object_gives_its_children_local_targets,
];

/// The clamp keeps such passes from joining on the tile, where each would need an image.
const ADD_TEN: &str = "
@group(0) @binding(0) var last: texture_2d<f32>;
@fragment fn add(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(last, min(vec2u(at.xy), textureDimensions(last) - 1), 0) + 10.0 / 255.0;
}";

fn flat(width: u32, height: u32) -> RenderTargetBuilder<'static> {
    RenderTarget::sized(width, height).depth(false)
}

fn pooled(device: &Device) -> usize {
    device.memory_report().entries.iter().filter(|entry| entry.role == "pooled").count()
}

fn add_ten(frame: &mut Frame<'_>, add: &Pipeline, from: &Texture, to: &RenderTarget, name: &str) {
    let mut pass = RenderPass::new(to);
    pass.set_name(name);
    frame.run(&pass, |draw| {
        draw.set(0, 0, from);
        draw.quad(add);
    });
}

fn color(target: &RenderTarget) -> Texture {
    target.color_texture().expect("a sized target").clone()
}

async fn twelve_effects_hold_two_textures(cx: &mut Context) -> Outcome {
    let (add, ramp) = (cx.quad(ADD_TEN)?, |from: u8| [0, 1, 2, 3].map(|n| [from + n; 4]));
    let input = Texture::sized(2, 2).data(&ramp(0)).build(cx)?;
    for (optimize, textures) in [(true, 2), (true, 2), (false, 12)] {
        cx.diagnostics().set_optimize(optimize);
        let (mut frame, mut last) = (cx.frame(), input.clone());
        for _ in 0..12 {
            let next = frame.local(flat(2, 2))?;
            add_ten(&mut frame, &add, &last, &next, "effect");
            last = color(&next);
        }
        let picture = frame.read(&last);
        frame.submit()?;
        picture.await?.expect(&ramp(120))?;
        assert_eq!(pooled(cx), textures);
    }
    assert_eq!((cx.live_render_target_count(), cx.texture_memory_bytes()), (0, 16));
    Ok(())
}

async fn unread_passes_are_dropped_with_those_that_feed_them(cx: &mut Context) -> Outcome {
    let (add, input, output) =
        (cx.quad(ADD_TEN)?, Texture::sized(1, 1).build(cx)?, flat(1, 1).build(cx)?);
    let mut frame = cx.frame();
    let [a, b, c] = [frame.local(flat(1, 1))?, frame.local(flat(1, 1))?, frame.local(flat(1, 1))?];
    add_ten(&mut frame, &add, &input, &a, "overwritten");
    frame.run(&clearing(&a, [5_u8; 4])?, |_| {});
    add_ten(&mut frame, &add, &input, &b, "feeds the unread");
    add_ten(&mut frame, &add, &color(&b), &c, "unread");
    add_ten(&mut frame, &add, &color(&a), &output, "shown");
    add_ten(&mut frame, &add, &input, &a, "too late");
    assert_eq!(frame.plan()?.dropped, ["overwritten", "feeds the unread", "unread", "too late"]);
    frame.submit()?;
    let Counters { passes, dropped_passes, draws, .. } = cx.counters();
    assert_eq!((passes, dropped_passes, draws, pooled(cx)), (2, 4, 1, 1));
    cx.read(&output).await?.expect_all([15_u8; 4])
}

async fn a_dropped_pass_is_still_checked(cx: &mut Context) -> Outcome {
    let (add, source) = (cx.quad(ADD_TEN)?, flat(1, 1).name("gone").build(cx)?);
    let mut discards = clearing(&source, RED)?;
    discards.set_store_color(false);
    discards.render(cx, |_| {})?;
    let mut frame = cx.frame();
    let unread = frame.local(flat(1, 1))?;
    add_ten(&mut frame, &add, &color(&source), &unread, "unread");
    expect_error(frame.submit(), ErrorKind::Discarded, &["unread", "gone"])
}

async fn a_recycled_target_shows_no_old_memory(cx: &mut Context) -> Outcome {
    let (blit, output) = (Blit::new(cx)?, flat(64, 64).build(cx)?);
    let local = || RenderTarget::sized(64, 64).mipmaps(true).samples(4);
    for way in ["read", "sample", "load"] {
        let mut frame = cx.frame();
        let old = frame.local(local())?;
        frame.run(&clearing(&old, [255_u8, 0, 255, 255])?, |_| {});
        let magenta = frame.read(color(&old).level(6));
        let new = frame.local(local())?;
        let (texture, mut pictures) = (color(&new), Vec::new());
        if way == "load" {
            frame.run(&RenderPass::new(&new), |_| {});
        }
        for level in 0..7 {
            if way == "sample" {
                frame.run(&RenderPass::new(&output), |draw| blit.draw(draw, texture.level(level)));
            }
            pictures.push(frame.read(if way == "sample" {
                output.color(0)
            } else {
                texture.level(level)
            }));
        }
        frame.submit()?;
        assert_eq!(pooled(cx), 3, "one texture, its samples and its depth");
        magenta.await?.expect_all([255_u8, 0, 255, 255])?;
        for picture in pictures {
            picture.await?.expect_all(ZERO).round(way)?;
        }
    }
    Ok(())
}

async fn a_thousand_sizes_leave_nothing_in_the_pool(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_poison(false);
    let render = async |cx: &mut Context, [width, height]: [u32; 2]| -> Outcome {
        let mut frame = cx.frame();
        let target = frame.local(RenderTarget::sized(width, height).samples(4))?;
        frame.run(&clearing(&target, RED)?, |_| {});
        let corner = frame.read(target.rect(Rect::new(0, 0, 1, 1)));
        frame.submit()?;
        corner.await?.expect_all(RED)
    };
    let settled = async |cx: &mut Context| -> Outcome<_> {
        for _ in 0..2 * limits::CACHE_FRAMES {
            render(cx, [256, 256]).await?;
        }
        let DriverUsage { objects, allocated_bytes, .. } = cx.memory_report().driver;
        Ok((pooled(cx), objects, allocated_bytes))
    };
    let at_first = settled(cx).await?;
    for index in 0..1000 {
        render(cx, [1 + index % 40, 1 + index / 40]).await?;
        assert!(pooled(cx) <= 3 * (limits::POOL_FRAMES as usize + 1));
    }
    assert_eq!(settled(cx).await?, at_first);
    Ok(())
}

async fn a_local_target_ends_with_its_frame(cx: &mut Context) -> Outcome {
    let (add, output) = (cx.quad(ADD_TEN)?, flat(1, 1).build(cx)?);
    let mut frame = cx.frame();
    let submitted = frame.local(flat(1, 1).name("brief"))?;
    expect_error(submitted.resize(&frame, 2, 2), ErrorKind::Invalid, &["frame-local"])?;
    expect_error(color(&submitted).write(&frame, &[RED]), ErrorKind::Invalid, &["frame-local"])?;
    frame.submit()?;
    let dropped = cx.frame().local(flat(1, 1).name("brief"))?;

    let (mut node, mut standalone) = (Node::<Vec<RenderTarget>>::new(()), Vec::new());
    node.on_after =
        Some(Box::new(|frame, made| frame.local(flat(1, 1).name("brief")).map(|t| made.push(t))));
    node.render(cx, &mut standalone)?;
    for ended in standalone.into_iter().chain([submitted, dropped]) {
        assert!(ended.is_destroyed());
        expect_error(RenderPass::new(&ended).render(cx, |_| {}), ErrorKind::Destroyed, &[])?;
        let mut frame = cx.frame();
        // A new local must not be mistaken for it.
        let new = frame.local(flat(1, 1))?;
        frame.run(&clearing(&new, RED)?, |_| {});
        add_ten(&mut frame, &add, &color(&ended), &output, "late");
        expect_error(frame.submit(), ErrorKind::Destroyed, &["brief", "earlier frame"])?;
    }
    Ok(())
}

/// Runs its children in a chain, from its input into its output.
struct Chain {
    input: Texture,
    output: RenderTarget,
}

impl FramePass for Chain {
    fn frame_update(
        &mut self,
        setup: &mut Setup,
        frame: &mut Frame<'_>,
        (): &mut (),
    ) -> Result<()> {
        let (mut last, count) = (self.input.clone(), setup.before_passes.len());
        for (index, child) in setup.before_passes.iter_mut().enumerate() {
            let next =
                if index + 1 == count { self.output.clone() } else { frame.local(flat(1, 1))? };
            child.set_render_target(&next)?;
            child.pass_mut::<QuadPass>()?.set(0, 0, &last)?;
            last = color(&next);
        }
        Ok(())
    }
}

async fn a_pass_object_gives_its_children_local_targets(cx: &mut Context) -> Outcome {
    let (input, output) = (Texture::sized(1, 1).build(cx)?, flat(1, 1).build(cx)?);
    let (add, mut graph) = (QuadPass::new(&cx.quad(ADD_TEN)?), FrameGraph::new());
    graph.add(Node::new(Chain { input, output: output.clone() }));
    for count in 1..=6_u8 {
        graph.passes[0].before_passes.push(Node::new(add.clone()));
        graph.render(cx, &mut ())?;
        cx.read(&output).await?.expect_all([10 * count; 4])?;
    }
    assert_eq!(pooled(cx), 2);
    Ok(())
}

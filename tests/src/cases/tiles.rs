//! Passes that read earlier ones at their own pixel, which a tiling GPU runs as one, and quads
//! that cover all that a pass would load. No pixel may show either.

use crate::kit::*;

cases![
    a_deferred_frame_is_lit_from_its_own_pixels,
    resolved_samples_are_read_at_their_own_pixel,
    a_chain_goes_back_and_forth_between_two_targets,
    a_later_pass_of_a_chain_loads_blends_and_tests,
    reads_that_cannot_stay_on_the_tile_are_still_right,
    a_local_that_stayed_on_the_tile_is_drawn_again_and_sampled,
    an_opaque_quad_hides_what_was_there,
    a_quad_that_may_leave_a_sample_keeps_what_was_there,
];

/// A quad that gives `color`, an expression of `own(a)` and so on for these textures.
fn reader(textures: &[(&str, &str)], color: &str) -> Result<PipelineBuilder> {
    let declare = |(binding, (name, kind)): (usize, &(&str, &str))| {
        format!("@group(0) @binding({binding}) var {name}: texture_{kind};\n")
    };
    let declarations: String = textures.iter().enumerate().map(declare).collect();
    let color = textures.iter().fold(color.to_owned(), |color, (name, _)| {
        color.replace(&format!("own({name})"), &format!("textureLoad({name}, vec2i(at.xy), 0)"))
    });
    Ok(Pipeline::quad(&shader(&format!(
        "{declarations} @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            return {color};
        }}"
    ))?))
}

/// Turns red into green, green into blue and blue into red.
fn turner() -> Result<PipelineBuilder> {
    reader(&[("a", "2d<f32>")], "own(a).brga")
}

fn from<'a>(quad: &'a Pipeline, source: &'a RenderTarget) -> impl Fn(&mut Draw<'_>) {
    move |draw| {
        draw.set(0, 0, source);
        draw.quad(quad);
    }
}

fn flat() -> RenderTargetBuilder<'static> {
    RenderTarget::sized(2, 2).depth(false)
}

/// Submits a frame in which so many passes join the one before them, where the device can.
#[track_caller]
fn submit_joining(mut frame: Frame<'_>, passes: usize) -> Outcome {
    let plan = frame.plan()?;
    let expected = if frame.caps().has(Capability::TileReads) { passes } else { 0 };
    if plan.steps.iter().filter(|step| step.on_tile).count() != expected {
        return Err(Stop::fail(format_args!("expected {expected} steps on the tile in\n{plan}")));
    }
    Ok(frame.submit()?)
}

async fn a_deferred_frame_is_lit_from_its_own_pixels(cx: &mut Context) -> Outcome {
    let surfaces = shader(
        "struct Out { @location(0) albedo: vec4f, @location(1) material: u32 }
        @fragment fn f(@builtin(position) at: vec4f) -> Out {
            return Out(vec4f(1, 0.2, 0, 1), u32(at.z * 8.0));
        }",
    )?;
    let state = |p: PipelineBuilder| p.fragment(&surfaces).depth(Depth::write(Compare::Less));
    let surfaces = Paint::with(cx, [2, 2], state)?;
    let inputs = [("a", "2d<f32>"), ("m", "2d<u32>"), ("z", "depth_2d")];
    let light = reader(&inputs, "own(a) * f32(own(m).x) + vec4f(0, 0, own(z), 0)")?.build(cx)?;
    let tone = reader(&[("a", "2d<f32>")], "vec4f(own(a).rgb / 5.0, 1)")?.build(cx)?;
    for (origin, is_kept) in
        ORIGINS.into_iter().flat_map(|origin| [(origin, true), (origin, false)])
    {
        let (output, mut frame) = (flat().origin(origin).build(cx)?, cx.frame());
        let mut make = |options: RenderTargetBuilder<'_>| match is_kept {
            true => options.origin(origin).build(&frame),
            false => frame.local(options.origin(origin)),
        };
        let (albedo, materials) = (make(flat())?, make(flat().format(Format::R8Uint))?);
        let colors = [&albedo, &materials].map(|target| target.color_texture().unwrap());
        let gbuffer = make(RenderTarget::builder().color_buffers(colors).depth_texture(true))?;
        let lit = make(flat().format(Format::Rgba16F))?;
        frame.run(&clearing(&gbuffer, ZERO)?, |draw| {
            surfaces.fill(draw, [0, 0, 2, 1], WHITE, 0.5);
            surfaces.fill(draw, [0, 0, 1, 2], WHITE, 0.25);
        });
        frame.run(&RenderPass::new(&lit), |draw| {
            draw.set(0, 0, colors[0]);
            draw.set(0, 1, colors[1]);
            draw.set(0, 2, gbuffer.depth_buffer().unwrap());
            draw.quad(&light);
        });
        frame.run(&RenderPass::new(&output), from(&tone, &lit));
        submit_joining(frame, 2).round((origin, is_kept))?;

        let (near, far, sky) = ([102, 20, 13, 255], [204, 41, 26, 255], [0, 0, 51, 255_u8]);
        let drawn = cx.read(&output).await?.upright();
        drawn.expect_near(&[near, far, near, sky], 1.0).round((origin, is_kept))?;
        if is_kept {
            cx.read(&materials).await?.upright().expect(&[2_u8, 4, 2, 0]).round(origin)?;
            let depth = cx.read(gbuffer.depth_buffer().unwrap()).await?.upright();
            depth.expect(&[0.25_f32, 0.5, 0.25, 1.0]).round(origin)?;
        }
    }
    Ok(())
}

async fn resolved_samples_are_read_at_their_own_pixel(cx: &mut Context) -> Outcome {
    let (paint, turn) = (Paint::new(cx, [2, 2])?, turner()?.build(cx)?);
    for (is_kept, output_samples) in [(true, 1), (false, 1), (false, 4)] {
        let (output, mut frame) = (flat().samples(output_samples).build(cx)?, cx.frame());
        let options = RenderTarget::sized(2, 2).samples(4);
        let scene = if is_kept { options.build(&frame)? } else { frame.local(options)? };
        frame
            .run(&clearing(&scene, BLUE)?, |draw| paint.fill(draw, [0.0, 0.0, 1.5, 1.0], RED, 0.5));
        frame.run(&RenderPass::new(&output), from(&turn, &scene));
        match output_samples {
            1 => submit_joining(frame, 1).round(is_kept)?,
            _ => frame.submit()?,
        }
        let expected = [GREEN, [128, 128, 0, 255], RED, RED];
        cx.read(&output).await?.expect_near(&expected, 1.0).round((is_kept, output_samples))?;
        if is_kept {
            cx.read(&scene).await?.expect_near(&[RED, [128, 0, 128, 255], BLUE, BLUE], 1.0)?;
        }
    }
    Ok(())
}

async fn a_chain_goes_back_and_forth_between_two_targets(cx: &mut Context) -> Outcome {
    let (paint, turn) = (Paint::new(cx, [2, 2])?, turner()?.build(cx)?);
    let turned = ["RG BW", "GB RW", "BR GW"];
    for passes in [1, 2, 3, 20] {
        let pair = [flat().build(cx)?, flat().build(cx)?];
        let lists = [0, 1].map(|source| DrawList::record(from(&turn, &pair[source])));
        let mut frame = cx.frame();
        frame.run(&RenderPass::new(&pair[0]), |draw| paint.quadrants(draw));
        for pass in 0..passes {
            frame.run(&RenderPass::new(&pair[1 - pass % 2]), |draw| match pass % 3 {
                1 => draw.list(&lists[pass % 2]),
                _ => from(&turn, &pair[pass % 2])(draw),
            });
        }
        frame.submit()?;
        for last in [passes - 1, passes] {
            cx.read(&pair[last % 2])
                .await?
                .expect(&grid(turned[last % 3]))
                .round((passes, last))?;
        }
    }
    Ok(())
}

async fn a_later_pass_of_a_chain_loads_blends_and_tests(cx: &mut Context) -> Outcome {
    let paint = Paint::with(cx, [2, 2], |p| p.depth(Depth::write(Compare::Less)))?;
    let add = turner()?.blend(Blend::ADD).build(cx)?;
    let depth = Texture::sized(2, 2).format(Format::Depth32F).build(cx)?;
    let color = Texture::sized(2, 2).data(&[BLUE; 4]).build(cx)?;
    let output = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth).build(cx)?;
    let mut frame = cx.frame();
    let scene = frame.local(RenderTarget::sized(2, 2).depth_buffer(&depth))?;
    frame.run(&clearing(&scene, BLACK)?, |draw| paint.fill(draw, [0, 0, 2, 1], RED, 0.25));
    frame.run(&RenderPass::new(&output), |draw| {
        from(&add, &scene)(draw);
        paint.fill(draw, [1, 0, 1, 2], YELLOW, 0.5);
        draw.viewport(Rect::new(0, 1, 1, 1));
        draw.clear_color(Color::WHITE);
    });
    frame.submit()?;
    cx.read(&color).await?.expect(&grid("CC WY"))?;
    cx.read(&depth).await?.expect(&[0.25_f32, 0.25, 1.0, 0.5])
}

async fn reads_that_cannot_stay_on_the_tile_are_still_right(cx: &mut Context) -> Outcome {
    let (paint, turn, blit) = (Paint::new(cx, [2, 2])?, turner()?.build(cx)?, Blit::new(cx)?);
    let one = |color| reader(&[("a", "2d<f32>")], color)?.build(cx);
    let mirror = one("textureLoad(a, vec2(1 - i32(at.x), i32(at.y)), 0)")?;
    let swapped = one("textureLoad(a, vec2i(at.yx), 0)")?;
    let both = one("max(own(a), textureLoad(a, vec2i(0), 0))")?;
    let five = ["a", "b", "c", "d", "e"].map(|name| (name, "2d<f32>"));
    let five = reader(&five, "own(a) * own(b) * own(c) * own(d) * own(e)")?.build(cx)?;
    type Read<'a> = &'a dyn Fn(&mut Draw<'_>, &RenderTarget);
    let own: Read<'_> = &|draw, scene| from(&turn, scene)(draw);
    let table: [(RenderTargetBuilder<'_>, Read<'_>, &str); 9] = [
        (flat(), &|draw, scene| from(&mirror, scene)(draw), "GR WB"),
        (flat(), &|draw, scene| from(&swapped, scene)(draw), "RB GW"),
        (flat(), &|draw, scene| from(&both, scene)(draw), "RY MW"),
        (flat().origin(Origin::Bottom), own, "GB RW"),
        (RenderTarget::sized(1, 2), own, "G R"),
        (RenderTarget::sized(3, 2), own, "GB0 RW0"),
        (flat(), &|draw, scene| drop(draw.occlusion_query(|draw| own(draw, scene))), "GB RW"),
        (
            flat(),
            &|draw, scene| {
                own(draw, scene);

                draw.scissor(Rect::new(0, 0, 2, 1));
                blit.draw(draw, scene);
            },
            "RG RW",
        ),
        (
            flat(),
            &|draw, scene| {
                (0..5).for_each(|binding| draw.set(0, binding, scene));
                draw.quad(&five);
            },
            "RG BW",
        ),
    ];
    for (index, (options, read, expected)) in table.into_iter().enumerate() {
        let (output, mut frame) = (options.build(cx)?, cx.frame());
        let scene = frame.local(flat())?;
        frame.run(&RenderPass::new(&scene), |draw| paint.quadrants(draw));
        frame.run(&RenderPass::new(&output), |draw| read(draw, &scene));
        submit_joining(frame, 0).round(index)?;
        cx.read(&output).await?.expect(&grid(expected)).round(index)?;
    }

    // What a pass outside the chain needs is stored.
    let (outputs, mut frame) = ([flat().build(cx)?, flat().build(cx)?], cx.frame());
    let scene = frame.local(flat())?;
    frame.run(&RenderPass::new(&scene), |draw| paint.quadrants(draw));
    frame.run(&RenderPass::new(&outputs[0]), from(&turn, &scene));
    frame.run(&RenderPass::new(&outputs[1]), from(&mirror, &scene));
    submit_joining(frame, 1)?;
    cx.read(&outputs[0]).await?.expect(&grid("GB RW"))?;
    cx.read(&outputs[1]).await?.expect(&grid("GR WB"))
}

async fn a_local_that_stayed_on_the_tile_is_drawn_again_and_sampled(cx: &mut Context) -> Outcome {
    let (paint, turn, blit) = (Paint::new(cx, [2, 2])?, turner()?.build(cx)?, Blit::new(cx)?);
    let (outputs, mut frame) = ([flat().build(cx)?, flat().build(cx)?], cx.frame());
    let scene = frame.local(flat())?;
    let mut pass = clearing(&scene, RED)?;
    pass.set_store_color(false);
    frame.run(&pass, |_| {});
    frame.run(&RenderPass::new(&outputs[0]), from(&turn, &scene));
    frame.run(&pass, |draw| paint.quadrants(draw));
    frame.run(&RenderPass::new(&outputs[1]), |draw| blit.draw(draw, &scene));
    frame.submit()?;
    cx.read(&outputs[0]).await?.expect_all(GREEN)?;
    cx.read(&outputs[1]).await?.expect(&grid("RG BW"))
}

/// A target whose colour buffers each hold two blue pixels.
fn over_blue(cx: &Context, samples: u32, buffers: usize) -> Result<RenderTarget> {
    let textures = (0..buffers).map(|_| Texture::sized(2, 1).data(&[BLUE; 2]).build(cx));
    let textures = textures.collect::<Result<Vec<_>>>()?;
    RenderTarget::builder().color_buffers(&textures).stencil(true).samples(samples).build(cx)
}

async fn an_opaque_quad_hides_what_was_there(cx: &mut Context) -> Outcome {
    let (red, paint) = (reader(&[], "vec4f(1, 0, 0, 1)")?.build(cx)?, Paint::new(cx, [2, 1])?);
    for samples in [1, 4] {
        let (target, mut bytes) = (over_blue(cx, samples, 1)?, Vec::new());
        let calls: [Calls<'_>; 2] = [&|draw| paint.cover(draw, RED, 0.5), &|draw| draw.quad(&red)];
        for first in calls {
            let mut frame = cx.frame();
            frame.run(&RenderPass::new(&target), |draw| {
                first(draw);
                paint.fill(draw, [1, 0, 1, 1], GREEN, 0.5);
            });
            bytes.push(frame.plan()?.steps.iter().map(|step| step.bytes).sum::<u64>());
            frame.submit()?;
            cx.read(&target).await?.expect(&grid("RG")).round(samples)?;
        }
        // Both store the two texels, and only the first has to load them.
        assert!(bytes[0] >= 16 && bytes[1] == 8, "{samples} samples: {bytes:?}");
    }
    Ok(())
}

async fn a_quad_that_may_leave_a_sample_keeps_what_was_there(cx: &mut Context) -> Outcome {
    let red = || reader(&[], "vec4f(1, 0, 0, 1)");
    let holed = "@fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {
        if at.x > 1.0 { discard; }
        return vec4f(1, 0, 0, 1);
    }";
    let (left, nothing): (Rect, Calls<'_>) = (Rect::new(0, 0, 1, 1), &|_| {});
    let table: [(PipelineBuilder, Calls<'_>, &str); 9] = [
        (red()?, &|draw| draw.scissor(left), "RB"),
        (red()?, &|draw| draw.viewport(left), "RB"),
        (Pipeline::quad(&shader(holed)?), nothing, "RB"),
        (red()?.blend(Blend::ADD), nothing, "MM"),
        (red()?.color_mask(ColorMask::R), nothing, "MM"),
        (red()?.depth(Depth::test(Compare::Never)), nothing, "BB"),
        (red()?.stencil(Stencil::new(Compare::NotEqual, StencilOp::Keep)), nothing, "BB"),
        (red()?.cull(Cull::Front), nothing, "BB"),
        (reader(&[], "vec4f(1, 0, 0, 0)")?.alpha_to_coverage(true), nothing, "BB"),
    ];
    for (index, (options, before, expected)) in table.into_iter().enumerate() {
        let quad = options.build(cx)?;
        for samples in if index == 8 { &[4][..] } else { &[1, 4] } {
            let target = over_blue(cx, *samples, 1)?;
            RenderPass::new(&target).render(cx, |draw| {
                before(draw);
                draw.quad(&quad);
            })?;
            cx.read(&target).await?.expect(&grid(expected)).round((index, samples))?;
        }
    }

    // It writes only the first colour buffer; and too few of its vertices draw nothing.
    let (quad, target) = (red()?.build(cx)?, over_blue(cx, 1, 2)?);
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&quad);
        draw.draw(0..2);
        draw.draw_instanced(0..3, 0);
    })?;
    cx.read(target.color(0)).await?.expect(&grid("BB"))?;
    RenderPass::new(&target).render(cx, |draw| draw.quad(&quad))?;
    cx.read(target.color(0)).await?.expect(&grid("RR"))?;
    cx.read(target.color(1)).await?.expect(&grid("BB"))
}

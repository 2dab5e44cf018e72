//! Blending, write masks, and the depth and stencil tests.

use crate::kit::*;

cases![
    every_blend_factor_and_operation,
    masks_protect_their_channels,
    color_buffers_blend_and_mask_independently,
    unwritten_color_buffers_are_untouched,
    an_output_of_the_wrong_type_is_refused,
    every_depth_and_stencil_comparison,
    depth_is_written_only_when_asked,
    a_pipeline_without_depth_is_refused_where_there_is_nothing_else,
    depth_bias_moves_by_steps_and_slope,
    every_stencil_operation,
    stencil_masks_and_outcomes_are_separate,
];

const TWO_OUTPUTS: &str = "
struct Out { @location(0) first: vec4f, @location(2) third: vec4f }
@fragment fn f() -> Out { return Out(vec4f(0, 1, 0, 0), vec4f(0, 1, 0, 0)); }";

fn three_buffers(cx: &Context) -> Result<RenderTarget> {
    let red = || Texture::sized(1, 1).data(&[RED]).build(cx);
    RenderTarget::builder().color_buffers(&[red()?, red()?, red()?]).build(cx)
}

async fn expect_buffers(cx: &mut Context, target: &RenderTarget, expected: [Rgba; 3]) -> Outcome {
    for (index, expected) in expected.into_iter().enumerate() {
        cx.read(target.color(index)).await?.expect(&[expected]).round(index)?;
    }
    Ok(())
}

async fn every_blend_factor_and_operation(cx: &mut Context) -> Outcome {
    use {BlendFactor::*, BlendOp::*};
    let (new, old, constant) = ([0.8, 0.2, 0.6, 0.4], [0.2, 0.6, 0.4, 0.8], [0.1, 0.5, 0.9, 0.3]);
    let weight = |factor, channel: usize| -> f32 {
        match factor {
            Zero => 0.0,
            One => 1.0,
            Src => new[channel],
            OneMinusSrc => 1.0 - new[channel],
            SrcAlpha => new[3],
            OneMinusSrcAlpha => 1.0 - new[3],
            Dst => old[channel],
            OneMinusDst => 1.0 - old[channel],
            DstAlpha => old[3],
            OneMinusDstAlpha => 1.0 - old[3],
            Constant => constant[channel],
            OneMinusConstant => 1.0 - constant[channel],
            SrcAlphaSaturated if channel == 3 => 1.0,
            SrcAlphaSaturated => new[3].min(1.0 - old[3]),
            _ => unreachable!("{factor:?} needs a second output"),
        }
    };
    let equations = [
        (Src, OneMinusDst, Add),
        (OneMinusSrc, Dst, Add),
        (SrcAlpha, OneMinusSrcAlpha, Add),
        (DstAlpha, OneMinusDstAlpha, Subtract),
        (Constant, OneMinusConstant, Add),
        (OneMinusDstAlpha, One, ReverseSubtract),
        (OneMinusConstant, Zero, Add),
        (Zero, Src, Min),
        (Dst, Zero, Max),
        (SrcAlphaSaturated, Zero, Add),
    ]
    .map(|(src, dst, op)| BlendEquation { src, dst, op });
    let target = RenderTarget::sized(1, 1).build(cx)?;
    for (index, color) in equations.into_iter().enumerate() {
        let blend = Blend { color, alpha: equations[(index + 1) % equations.len()] };
        let paint = Paint::with(cx, [1, 1], |p| p.blend(blend))?;
        clearing(&target, old)?.render(cx, |draw| {
            draw.blend_constant(constant.color());
            paint.cover(draw, new, 0.5);
        })?;
        let expected = [0, 1, 2, 3].map(|at| {
            let BlendEquation { src, dst, op } = if at == 3 { blend.alpha } else { color };
            let (from_new, from_old) = (new[at] * weight(src, at), old[at] * weight(dst, at));
            let mixed = match op {
                Add => from_new + from_old,
                Subtract => from_new - from_old,
                ReverseSubtract => from_old - from_new,
                Min => new[at].min(old[at]),
                Max => new[at].max(old[at]),
            };
            (mixed * 255.0).round() as u8
        });
        cx.read(&target).await?.expect_near(&[expected], 1.0).round(blend)?;
    }
    let refused = picture(cx, &target, |draw| draw.blend_constant(Color::rgb(0.0, 1.5, 0.0)));
    expect_error(refused.await, ErrorKind::Invalid, &["blend constant", "1.5"])
}

async fn masks_protect_their_channels(cx: &mut Context) -> Outcome {
    let masks = [ColorMask::R, ColorMask::G | ColorMask::A, ColorMask::B, ColorMask::all()];
    let paints = masks.map(|mask| Paint::with(cx, [4, 1], |p| p.color_mask(mask)));
    let paints = paints.into_iter().collect::<Result<Vec<_>>>()?;
    let target = RenderTarget::sized(4, 1).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        (0..).zip(&paints).for_each(|(x, paint)| paint.fill(draw, [x, 0, 1, 1], WHITE, 0.5));
    })?;
    cx.read(&target).await?.expect(&[[255, 0, 0, 0], GREEN, [0, 0, 255, 0], WHITE])
}

async fn color_buffers_blend_and_mask_independently(cx: &mut Context) -> Outcome {
    let (target, quad) = (three_buffers(cx)?, Pipeline::quad(&shader(TWO_OUTPUTS)?));
    let past = quad.clone().color_at(8, None, ColorMask::R).build(cx);
    expect_error(past, ErrorKind::OutOfRange, &["index 8"])?;
    let quad = quad.color_at(0, Blend::ADD, ColorMask::all()).color_at(2, None, !ColorMask::A);
    let quad = quad.build(cx)?;
    let drawn = RenderPass::new(&target).render(cx, |draw| draw.quad(&quad));
    cx.require(Capability::IndependentBlend, drawn)?;
    expect_buffers(cx, &target, [YELLOW, RED, GREEN]).await
}

async fn unwritten_color_buffers_are_untouched(cx: &mut Context) -> Outcome {
    let (target, paint) = (three_buffers(cx)?, Paint::new(cx, [1, 1])?);
    let two = Pipeline::quad(&shader(TWO_OUTPUTS)?).blend(Blend::ADD).build(cx)?;
    let depth_alone = Paint::with(cx, [1, 1], |p| p.no_fragment())?;
    let mut pass = RenderPass::new(&target);
    pass.render(cx, |draw| {
        draw.quad(&two);
        paint.cover(draw, BLUE, 0.5);
        depth_alone.cover(draw, WHITE, 0.5);
    })?;
    expect_buffers(cx, &target, [BLUE, RED, YELLOW]).await?;
    pass.render(cx, |draw| {
        paint.cover(draw, BLUE, 0.5);
        draw.clear_color(Color::BLACK);
        paint.cover(draw, BLUE, 0.5);
    })?;
    expect_buffers(cx, &target, [BLUE, BLACK, BLACK]).await?;
    pass.set_clear_color_at(1, Color::WHITE)?;
    pass.render(cx, |draw| draw.quad(&two))?;
    expect_buffers(cx, &target, [CYAN, WHITE, GREEN]).await?;

    // An output with no buffer goes nowhere, and one of integers is not blended.
    let single = RenderTarget::sized(1, 1).build(cx)?;
    picture(cx, &single, |draw| draw.quad(&two)).await?.expect(&[GREEN])?;
    let seven = shader("@fragment fn f() -> @location(0) u32 { return 7u; }")?;
    let seven = Pipeline::quad(&seven).blend(Blend::ALPHA).build(cx)?;
    let ids = RenderTarget::sized(1, 1).format(Format::R8Uint).build(cx)?;
    picture(cx, &ids, |draw| (0..2).for_each(|_| draw.quad(&seven))).await?.expect(&[7_u8])
}

async fn an_output_of_the_wrong_type_is_refused(cx: &mut Context) -> Outcome {
    for (output, format) in [
        ("vec4f", Format::Rgba8Uint),
        ("vec4u", Format::Rgba8),
        ("i32", Format::R32Uint),
        ("vec3f", Format::Rgba8),
    ] {
        let source = format!("@fragment fn f() -> @location(0) {output} {{ return {output}(); }}");
        let drawn = shade(cx, RenderTarget::sized(1, 1).format(format), &source, |_| {}).await;
        expect_error(drawn, ErrorKind::Shader, &["output 0", &format!("{format:?}")])?;
    }
    Ok(())
}

async fn every_depth_and_stencil_comparison(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(3, 2).stencil(true).build(cx)?;
    let ground = Paint::with(cx, [3, 2], |p| p.depth(Depth::write(Compare::Always)))?;
    for (compare, passes) in COMPARISONS {
        let by_depth = Paint::with(cx, [3, 2], |p| p.depth(Depth::test(compare)))?;
        let by_stencil =
            Paint::with(cx, [3, 2], |p| p.stencil(Stencil::new(compare, StencilOp::Keep)))?;
        let drawn = picture(cx, &target, |draw| {
            ground.cover(draw, BLACK, 0.5);
            draw.clear_stencil(2);
            for x in 0..3 {
                by_depth.fill(draw, [x, 0, 1, 1], GREEN, 0.25 * f32::from(x + 1));
                draw.stencil_reference(x + 1);
                by_stencil.fill(draw, [x, 1, 1, 1], GREEN, 0.5);
            }
        });
        let row = passes.map(|passes| if passes { GREEN } else { BLACK });
        drawn.await?.expect(&row.repeat(2)).round(compare)?;
    }
    Ok(())
}

async fn depth_is_written_only_when_asked(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(5, 1).depth_texture(true).build(cx)?;
    let states = [Depth::write(Compare::Always), Depth::OFF, Depth::test(Compare::Less)];
    let paints = states.map(|depth| Paint::with(cx, [5, 1], |p| p.depth(depth)));
    let paints = paints.into_iter().collect::<Result<Vec<_>>>()?;
    let own_depth = shader(
        "@fragment fn f(@location(0) uv: vec2f) -> @builtin(frag_depth) f32 {
            if uv.x < 0.8 { discard; }
            return 0.125;
        }",
    )?;
    let own_depth = Pipeline::quad(&own_depth).depth(states[0]).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        (0..).zip(&paints).for_each(|(x, paint)| paint.fill(draw, [x, 0, 1, 1], RED, 0.25));
        draw.quad(&own_depth);
    });
    drawn.await?.expect(&grid("RRR.."))?;
    cx.read(target.depth_buffer().unwrap()).await?.expect(&[0.25_f32, 1.0, 1.0, 1.0, 0.125])
}

async fn depth_bias_moves_by_steps_and_slope(cx: &mut Context) -> Outcome {
    let ramp = shader(
        "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            let at = vec2f(f32(i & 1u), f32(i >> 1u));
            return vec4f(at * 2.0 - 1.0, 0.75 - at.y / 2.0, 1);
        }",
    )?;
    let ramp = Pipeline::builder(&ramp).topology(Topology::TriangleStrip);
    let ramp = ramp.depth(Depth::write(Compare::Always));
    expect_error(ramp.clone().depth_bias(0.0, f32::NAN).build(cx), ErrorKind::Invalid, &["NaN"])?;
    // The slope is 1/8 a pixel. A step of 16-bit depth is 1 or 2 of its units, as the driver likes.
    for (steps, slope, shift, tolerance) in [
        (0.0, 1.0, 0.125, 1e-3),
        (0.0, -2.0, -0.25, 1e-3),
        (1024.0, 0.0, 0.0235, 0.008),
        (0.0, 0.0, 0.0, 1e-4),
    ] {
        let pipeline = ramp.clone().depth_bias(steps, slope).build(cx)?;
        for origin in [Origin::Top, Origin::Bottom] {
            let target = RenderTarget::depth_only(1, 4).depth_format(Format::Depth16);
            let target = target.origin(origin).build(cx)?;
            let drawn = picture(cx, &target, |draw| {
                draw.pipeline(&pipeline);
                draw.draw(0..4);
            });
            let expected = tabulate([1, 4], |_, y| 0.3125 + 0.125 * y as f32 + shift);
            drawn
                .await?
                .upright()
                .expect_near(&expected, tolerance)
                .round((steps, slope, origin))?;
        }
    }
    Ok(())
}

/// Green in the column for each value that the stencil has there.
fn show_stencil(draw: &mut Draw<'_>, equal: &Paint, values: &[u8]) {
    for (x, value) in (0..).zip(values) {
        draw.stencil_reference(*value);
        equal.fill(draw, [x, 0, 1, 1], GREEN, 0.5);
    }
}

async fn every_stencil_operation(cx: &mut Context) -> Outcome {
    use StencilOp::*;
    let target = RenderTarget::sized(3, 1).stencil(true).build(cx)?;
    let with = |compare, op| Paint::with(cx, [3, 1], |p| p.stencil(Stencil::new(compare, op)));
    let (set, equal) = (with(Compare::Always, Replace)?, with(Compare::Equal, Keep)?);
    for (op, expected) in [
        (Keep, [0, 6, 255]),
        (Zero, [0; 3]),
        (Replace, [200; 3]),
        (IncrementClamp, [1, 7, 255]),
        (DecrementClamp, [0, 5, 254]),
        (Invert, [255, 249, 0]),
        (IncrementWrap, [1, 7, 0]),
        (DecrementWrap, [255, 5, 254]),
    ] {
        let change = Paint::with(cx, [3, 1], |p| p.stencil(Stencil::new(Compare::Always, op)))?;
        let drawn = picture(cx, &target, |draw| {
            show_stencil(draw, &set, &[0, 6, 255]);
            draw.stencil_reference(200);
            change.cover(draw, RED, 0.5);
            show_stencil(draw, &equal, &expected);
        });
        drawn.await?.expect_all(GREEN).round(op)?;
    }
    Ok(())
}

async fn stencil_masks_and_outcomes_are_separate(cx: &mut Context) -> Outcome {
    let (compare, pass) = (Compare::Equal, StencilOp::Replace);
    let face = StencilFace { compare, fail: StencilOp::Invert, depth_fail: StencilOp::Zero, pass };
    let masked = Stencil { front: face, back: face, read_mask: 0x0F, write_mask: 0x3C };
    let masked = Paint::with(cx, [3, 1], |p| p.stencil(masked).depth(Depth::test(Compare::Less)))?;
    let equal = Paint::with(cx, [3, 1], |p| p.stencil(Stencil::new(compare, StencilOp::Keep)))?;
    let target = RenderTarget::sized(3, 1).stencil(true).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.clear_stencil(0x95);
        draw.clear_depth(0.5);
        for (x, reference, depth) in [(0, 0x65, 0.25), (1, 0x65, 0.75), (2, 0x96, 0.25)] {
            draw.stencil_reference(reference);
            masked.fill(draw, [x, 0, 1, 1], RED, depth);
        }
        show_stencil(draw, &equal, &[0xA5, 0x81, 0xA9]);
    });
    drawn.await?.expect_all(GREEN)
}

async fn a_pipeline_without_depth_is_refused_where_there_is_nothing_else(
    cx: &mut Context,
) -> Outcome {
    let shadows = RenderTarget::depth_only(1, 1).build(cx)?;
    let caster = Paint::with(cx, [1, 1], |p| p.no_fragment())?;
    let drawn = RenderPass::new(&shadows).render(cx, |draw| caster.cover(draw, WHITE, 0.5));
    expect_error(drawn, ErrorKind::Invalid, &["Depth::write"])
}

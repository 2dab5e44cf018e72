//! What the shader compiler rewrites gives the same, right numbers on every backend.

use super::explicit_samples::multisampled;
use crate::kit::*;

cases![
    bit_functions_match_the_cpu,
    packing_functions_match_the_cpu,
    unusual_wgsl_layouts_read_the_right_words,
    glsl_blocks_follow_std140_and_std430,
    indices_and_loads_out_of_range_are_contained,
    awkward_integers_have_one_result,
    nested_loops_and_switches_keep_each_pixel_apart,
    a_loop_that_ends_at_its_bottom_keeps_each_pixels_last_turn,
    arrays_of_arrays_keep_their_order,
    levels_are_counted_in_what_is_bound,
    samples_are_counted_and_missing_ones_are_zero,
    gathers_wrap_and_keep_their_order,
    combined_samplers_keep_their_own_state,
    a_constant_layer_is_the_nearest_one,
    glsl_globals_and_logic_run_in_order,
    compute_starts_from_zero_and_writes_only_in_range,
];

/// Runs a fragment shader over one row of `Rgba32Uint`, as wide as what is expected.
pub async fn expect_row(
    cx: &mut Context,
    shader: Shader,
    expected: &[[u32; 4]],
    bind: impl FnOnce(&mut Draw<'_>),
) -> Outcome {
    let pipeline = Pipeline::quad(&shader).build(cx)?;
    expect_drawn(cx, pipeline, expected, bind).await
}

/// The same for a pipeline of quads.
pub async fn expect_drawn(
    cx: &mut Context,
    pipeline: Pipeline,
    expected: &[[u32; 4]],
    bind: impl FnOnce(&mut Draw<'_>),
) -> Outcome {
    let target =
        RenderTarget::sized(expected.len() as u32, 1).format(Format::Rgba32Uint).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&pipeline);
        bind(draw);
        draw.quad(&pipeline);
    })?;
    cx.read(&target).await?.expect(expected)
}

/// A WGSL shader whose body sees the pixel's column as `x`.
pub fn wgsl(globals: &str, body: &str) -> Result<Shader> {
    shader(&format!(
        "{globals} @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4u {{ let x = u32(at.x); {body} }}"
    ))
}

/// The same in GLSL, writing `o`.
pub fn glsl(globals: &str, body: &str) -> Result<Shader> {
    let main = format!(
        "layout(location = 0) out uvec4 o; void main() {{ int x = int(gl_FragCoord.x); {body} }}"
    );
    shader_file("case.frag", &format!("#version 450\n{globals}\n{main}"))
}

/// Each word holds its own index.
fn counting<const N: usize>() -> [u32; N] {
    std::array::from_fn(|index| index as u32)
}

async fn bit_functions_match_the_cpu(cx: &mut Context) -> Outcome {
    let inputs = [0u32, 1, 0x8000_0000, u32::MAX, 0x01ff_ffff, 0xfedc_ba90, 0x0012_3400, 77];
    let highest = |v: u32| 31u32.wrapping_sub(v.leading_zeros());
    let signed_highest = |v: u32| highest(if (v as i32) < 0 { !v } else { v });
    type OnCpu<'a> = &'a dyn Fn(u32) -> [u32; 4];
    let rows: [(&str, OnCpu); 3] = [
        ("countOneBits(v), countLeadingZeros(v), countTrailingZeros(v), reverseBits(v)", &|v| {
            [v.count_ones(), v.leading_zeros(), v.trailing_zeros(), v.reverse_bits()]
        }),
        (
            "firstLeadingBit(v), u32(firstLeadingBit(i32(v))), u32(extractBits(i32(v), 20, 8)), insertBits(v, 5u, 28, 4)",
            &|v| {
                [
                    highest(v),
                    signed_highest(v),
                    ((v << 4) as i32 >> 24) as u32,
                    v & 0x0fff_ffff | 5 << 28,
                ]
            },
        ),
        ("abs(v), 100u / v, u32(i32(v) % 7), 2u * pack4xU8(vec4(v, 1, 0, 0))", &|v| {
            [v, 100 / v.max(1), (v as i32 % 7) as u32, 2 * (v & 255 | 256)]
        }),
    ];
    for (code, on_cpu) in rows {
        let shader = wgsl(
            "var<immediate> all: array<u32, 8>;",
            &format!("let v = all[x]; return vec4({code});"),
        )?;
        let row = expect_row(cx, shader, &inputs.map(on_cpu), |draw| draw.uniforms(&inputs)).await;
        row.map_err(|stop| stop.during(code))?;
    }
    Ok(())
}

async fn packing_functions_match_the_cpu(cx: &mut Context) -> Outcome {
    let body = "
        let split = frexp(-6.0 * v.z);
        return array(
            vec4(pack4x8unorm(v), pack4x8snorm(v), pack2x16unorm(v.yz), pack2x16snorm(v.xy)),
            vec4(pack2x16float(v.xw), bitcast<vec2u>(unpack2x16float(u32(v.z) * 0x3555c100u)), u32(v.x)),
            vec4(bitcast<u32>(split.fract), u32(split.exp), u32(ldexp(v.w, split.exp)), u32(-unpack4x8snorm(u32(v.w) * 64u).x)),
        )[x];";
    let expected = [
        [0xffff_3300, 0x7f7f_1981, 0xffff_3333, 0x1999_8001],
        [0x4000_bc00, (-2.5f32).to_bits(), (1365.0f32 / 4096.0).to_bits(), 0],
        [(-0.75f32).to_bits(), 3, 16, 1],
    ];
    let shader = wgsl("var<immediate> v: vec4f;", body)?;
    expect_row(cx, shader, &expected, |draw| draw.uniforms(&[-1.0f32, 0.2, 1.0, 2.0])).await
}

async fn unusual_wgsl_layouts_read_the_right_words(cx: &mut Context) -> Outcome {
    let buffer = Buffer::uniform(&counting::<64>()).build(cx)?;
    // Under 128 bytes per-draw uniforms are push constants on every Vulkan device; over 256, on none.
    for (space, words) in
        [("@group(0) @binding(0) var<uniform>", 32), ("var<immediate>", 32), ("var<immediate>", 96)]
    {
        let globals = format!(
            "struct Inner {{ a: u32, @align(16) b: vec2u }}
            struct Odd {{ tight: array<u32, 3>, @size(8) padded: u32, inner: array<Inner, 2>, @size({}) last: vec3u }}
            {space} odd: Odd;",
            4 * words - 96
        );
        let shader = wgsl(
            &globals,
            "return vec4(odd.tight[x + 1], odd.padded, odd.inner[x].b[x], odd.last.z);",
        )?;
        let row = expect_row(cx, shader, &[[1, 3, 12, 26], [2, 3, 21, 26]], |draw| {
            if space.contains("uniform") {
                draw.set(0, 0, &buffer);
            } else {
                draw.uniform_bytes(bytemuck::cast_slice(&counting::<96>()[..words]));
            }
        });
        row.await.map_err(|stop| stop.during(format!("{space}, {words} words")))?;
    }
    Ok(())
}

async fn glsl_blocks_follow_std140_and_std430(cx: &mut Context) -> Outcome {
    let globals = "
        struct Small { float f; };
        layout(binding = 0) uniform Block { bool off; Small small; bool on; float spread[2]; layout(row_major) mat2x3 m; };
        layout(push_constant) uniform Draw { layout(offset = 8) float tight[2]; mat2 turn; };";
    let body = "o = x < 2 ? uvec4(small.f, spread[x], m[x].z, m[1][x]) : uvec4(off, on, tight[x - 2], turn[x - 2].y);";
    let floats = counting::<32>().map(|index| index as f32);
    let buffer = Buffer::uniform(&floats).build(cx)?;
    let expected = [[4, 12, 28, 21], [4, 16, 29, 25], [0, 1, 2, 5], [0, 1, 3, 7]];
    expect_row(cx, glsl(globals, body)?, &expected, |draw| {
        draw.set(0, 0, &buffer);
        draw.uniform_bytes(bytemuck::cast_slice(&floats[..8]));
    })
    .await
}

/// 2x2, holding 1 and 2 over 3 and 4.
pub fn four_texels(device: &Device) -> Result<Texture> {
    Texture::sized(2, 2).format(Format::R32Uint).data(&[1u32, 2, 3, 4]).build(device)
}

async fn indices_and_loads_out_of_range_are_contained(cx: &mut Context) -> Outcome {
    let globals = "@group(0) @binding(0) var t: texture_2d<u32>; struct U { some: array<u32, 3>, after: u32 } var<immediate> u: U;";
    let body = "
        let i = array(1, 3, -1, 1000000)[x];
        var local = array(7u, 8u, 9u);
        local[i] = 0u;
        return vec4(u.some[i], local[0] + local[1] + local[2], textureLoad(t, vec2(i, 1), 0).r, textureLoad(t, vec2(0), i - 1).r);";
    let texture = four_texels(cx)?;
    let outside = [2, 24, 0, 0];
    expect_row(cx, wgsl(globals, body)?, &[[1, 16, 4, 1], outside, outside, outside], |draw| {
        draw.set(0, 0, &texture);
        draw.uniforms(&counting::<4>());
    })
    .await
}

async fn awkward_integers_have_one_result(cx: &mut Context) -> Outcome {
    let body = "
        let a = pairs[x].x; let b = pairs[x].y;
        return vec4u(vec4(a / b, a % b, (vec2(a) / vec2(b, 1)).x, a << u32(b)));";
    let pairs = [[i32::MIN, -1], [-7, 2], [7, 0], [3, 33]];
    let expected = [[i32::MIN, 0, i32::MIN, 0], [-3, -1, -3, -28], [7, 0, 7, 7], [0, 3, 0, 6]];
    let shader = wgsl("var<immediate> pairs: array<vec2i, 4>;", body)?;
    expect_row(cx, shader, bytemuck::cast_slice(&expected), |draw| draw.uniforms(&pairs)).await
}

async fn nested_loops_and_switches_keep_each_pixel_apart(cx: &mut Context) -> Outcome {
    let body = "
        var digits = vec4u();
        for (var i = 1u; i < 5; i++) {
            switch i % 2 {
                case 1 { switch (i + x) % 3 { case 0 { continue; } default { digits.y += i; } } digits.y *= 10; }
                default {}
            }
            digits.x = 10 * digits.x + i;
        }
        for (var outer = 0u; outer < 2; outer++) {
            var i = 0u;
            loop {
                let next = i + 1;
                if i == 1 { continue; }
                digits.z = 10 * digits.z + next;
                continuing { i = next; digits.w++; break if i > x + outer; }
            }
        }
        return digits;";
    let expected = [[124, 10, 11, 3], [1234, 130, 113, 5], [234, 30, 13134, 7]];
    expect_row(cx, wgsl("", body)?, &expected, |_| {}).await
}

async fn a_loop_that_ends_at_its_bottom_keeps_each_pixels_last_turn(cx: &mut Context) -> Outcome {
    let body = "
        var last = vec4u(1, 2, 3, 4);
        var i = 0u;
        loop {
            last = last.yzwx * 10 + i;
            continuing { i++; break if i > x; }
        }
        return last;";
    let expected = [[20, 30, 40, 10], [301, 401, 101, 201], [4012, 1012, 2012, 3012]];
    expect_row(cx, wgsl("", body)?, &expected, |_| {}).await
}

async fn arrays_of_arrays_keep_their_order(cx: &mut Context) -> Outcome {
    let globals = "
        @group(0) @binding(0) var<uniform> rows: array<array<vec4u, 3>, 2>;
        const DIGITS = array(array(1u, 2u, 3u), array(4u, 5u, 6u));
        fn swapped(all: array<array<u32, 3>, 2>) -> array<array<u32, 3>, 2> { return array(all[1], all[0]); }";
    let body = "
        var grid = swapped(DIGITS);
        grid[x][2] = 9;
        let row = grid[1];
        return vec4(rows[x][2 - x].y, grid[x][x], grid[0][2], row[2]);";
    let buffer = Buffer::uniform(&counting::<24>()).build(cx)?;
    let expected = [[9, 4, 9, 3], [17, 2, 6, 9]];
    expect_row(cx, wgsl(globals, body)?, &expected, |draw| draw.set(0, 0, &buffer)).await
}

async fn levels_are_counted_in_what_is_bound(cx: &mut Context) -> Outcome {
    let chain = |levels| -> Result<Texture> {
        let texture = Texture::sized(8, 4).format(Format::R32Uint).levels(levels).build(cx)?;
        for (level, texels) in (0..levels).zip([32, 8, 2, 1]) {
            texture.level(level).write(cx, &vec![level + 1; texels])?;
        }
        Ok(texture)
    };
    let (whole, partial) = (chain(4)?, chain(2)?);
    let shader = wgsl(
        "@group(0) @binding(0) var t: texture_2d<u32>;",
        "return vec4(textureNumLevels(t), textureDimensions(t, 1), textureLoad(t, vec2(0), 2).r);",
    )?;
    let pipeline = Pipeline::quad(&shader).build(cx)?;
    let target = RenderTarget::sized(4, 1).format(Format::Rgba32Uint).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        let parts = [whole.levels(0..4), partial.levels(0..2), whole.levels(0..3), whole.level(1)];
        for (x, part) in (0..).zip(parts) {
            draw.viewport(Rect::new(x, 0, 1, 1));
            draw.pipeline(&pipeline);
            draw.set(0, 0, part);
            draw.quad(&pipeline);
        }
    })?;
    cx.read(&target).await?.expect(&[[4u32, 4, 2, 3], [2, 4, 2, 0], [3, 4, 2, 3], [1, 2, 1, 0]])
}

async fn samples_are_counted_and_missing_ones_are_zero(cx: &mut Context) -> Outcome {
    let color = multisampled(cx, Format::Rgba8, [3, 2])?;
    let depth = multisampled(cx, Format::Depth32F, [3, 2])?;
    let target = RenderTarget::builder().color_buffer(&color).depth_buffer(&depth).build(cx)?;
    let mut pass = clearing(&target, RED)?;
    pass.set_clear_depth(0.25)?;
    pass.render(cx, |_| {})?;
    let shader = wgsl(
        "@group(0) @binding(0) var color: texture_multisampled_2d<f32>;
        @group(0) @binding(1) var depth: texture_depth_multisampled_2d;",
        "let sample = array(0, 3, 4, -1)[x];
        let loaded = vec2(textureLoad(color, vec2(2, 1), sample).r, 8 * textureLoad(depth, vec2(2, 1), sample));
        return vec4(10 * textureNumSamples(color) + textureNumSamples(depth), textureDimensions(depth).x, vec2u(loaded));",
    )?;
    let (there, missing) = ([44, 3, 1, 2], [44, 3, 0, 0]);
    expect_row(cx, shader, &[there, there, missing, missing], |draw| {
        draw.set(0, 0, &color);
        draw.set(0, 1, &depth);
    })
    .await
}

async fn gathers_wrap_and_keep_their_order(cx: &mut Context) -> Outcome {
    let globals =
        "@group(0) @binding(0) var t: texture_2d<u32>; @group(0) @binding(1) var s: sampler;";
    let body = "return array(textureGather(0, t, s, vec2(0.5)), textureGather(0, t, s, vec2(0.5), vec2(1, 0)))[x];";
    let (texture, sampler) = (four_texels(cx)?, Sampler::nearest().wrap(Wrap::Repeat).build(cx)?);
    expect_row(cx, wgsl(globals, body)?, &[[3, 4, 2, 1], [4, 3, 1, 2]], |draw| {
        draw.set(0, 0, &texture);
        draw.set(0, 1, &sampler);
    })
    .await
}

async fn combined_samplers_keep_their_own_state(cx: &mut Context) -> Outcome {
    let globals = "
        layout(binding = 0) uniform usampler2D repeated;
        layout(binding = 1) uniform usampler2D clamped;
        layout(set = 1, binding = 0) uniform usampler2DArray layers;
        uint beyond(usampler2D s) { return texture(s, vec2(1.25, 0.75)).r; }";
    let body = "o = uvec4(beyond(repeated), beyond(clamped), texture(layers, vec3(0, 0, x + 0.75)).r, \
        texelFetchOffset(clamped, ivec2(x), 0, ivec2(1, 0)).r);";
    let texture = four_texels(cx)?;
    let layers =
        Texture::sized(1, 1).format(Format::R32Uint).array(2).data(&[5u32, 6]).build(cx)?;
    let repeat = Sampler::nearest().wrap(Wrap::Repeat).build(cx)?;
    let clamp = Sampler::nearest().wrap(Wrap::Clamp).build(cx)?;
    expect_row(cx, glsl(globals, body)?, &[[3, 4, 6, 2]], |draw| {
        draw.set(0, 0, (&texture, &repeat));
        draw.set(0, 1, (&texture, &clamp));
        draw.set(1, 0, (&layers, &clamp));
    })
    .await
}

async fn glsl_globals_and_logic_run_in_order(cx: &mut Context) -> Outcome {
    let globals = "
        layout(push_constant) uniform Draw { uint seed; };
        uint doubled = 2 * seed, calls = 0;
        bool counted(bool value) { calls++; return value; }";
    let body = "bool any_holds = x == 1 && counted(false) || x == 2 || counted(x == 0); \
        o = uvec4(doubled, calls, uvec2(any_holds));";
    let expected = [[42, 1, 1, 1], [42, 2, 0, 0], [42, 0, 1, 1]];
    expect_row(cx, glsl(globals, body)?, &expected, |draw| draw.uniforms(&21u32)).await
}

async fn compute_starts_from_zero_and_writes_only_in_range(cx: &mut Context) -> Outcome {
    let source = "
        struct Item { @size(8) value: u32 }
        @group(0) @binding(0) var<storage, read_write> items: array<Item>;
        var<workgroup> total: atomic<u32>;
        @compute @workgroup_size(8) fn f(@builtin(local_invocation_index) i: u32) {
            atomicAdd(&total, 1u);
            workgroupBarrier();
            items[i].value = 100u * atomicLoad(&total) + 10u * arrayLength(&items) + i;
        }";
    let pipeline = ComputePipeline::builder(&shader(source)?).build(cx);
    let pipeline = cx.require(Capability::Compute, pipeline)?;
    let buffer = Buffer::storage(&counting::<6>()).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("twice", |compute| {
        compute.pipeline(&pipeline);
        compute.set(0, 0, &buffer);
        compute.dispatch(1, 1, 1);
        compute.dispatch(1, 1, 1);
    });
    let bytes = frame.read_buffer(&buffer);
    frame.submit()?;
    let words = Vec::from_iter(bytes.await?.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    compare(6, &words, &[830, 1, 831, 3, 832, 5], 0.0)
}

async fn a_constant_layer_is_the_nearest_one(cx: &mut Context) -> Outcome {
    let globals = "
        layout(binding = 0) uniform usampler2DArray layers;
        const vec3 AT = vec3(0.5, 0.5, 1.6);";
    let body = "o = uvec4(texture(layers, vec3(0, 0, 0.75)).r, textureLod(layers, AT, 0).r, \
        textureGather(layers, AT).r, texture(layers, ivec3(0, 0, texture(layers, AT / 4).r - 4)).r);";
    let layers =
        Texture::sized(1, 1).format(Format::R32Uint).array(3).data(&[5u32, 6, 7]).build(cx)?;
    let nearest = Sampler::nearest().build(cx)?;
    expect_row(cx, glsl(globals, body)?, &[[6, 7, 7, 6]], |draw| {
        draw.set(0, 0, (&layers, &nearest))
    })
    .await
}

//! The corners of GLSL where a compiler is apt to make another program.
//!
//! Each shader runs over a row of pixels, and sees its column as `x`, which no compiler can fold.

use super::translation::{expect_row, four_texels, glsl, wgsl};
use crate::kit::*;

cases![
    indices_and_arguments_are_evaluated_once,
    loops_and_switches_go_where_they_should,
    arrays_and_structs_keep_their_shape,
    constants_are_worked_out,
    specialisation_constants_have_their_defaults,
    integers_wrap_and_carry,
    floats_keep_their_special_values,
    the_preprocessor_is_whole,
    unread_inputs_need_no_outputs,
    packed_varyings_and_blocks_arrive,
    wgsl_constants_may_call_any_built_in,
    atomics_sit_among_plain_members,
    specialisation_constants_follow_the_pipeline,
    subpass_inputs_are_read_at_their_own_pixel,
    levels_of_detail_are_asked_for_and_clamped,
];

async fn expect(cx: &mut Context, globals: &str, body: &str, expected: &[[u32; 4]]) -> Outcome {
    let row = expect_row(cx, glsl(globals, body)?, expected, |_| {}).await;
    row.map_err(|stop| stop.during(body))
}

async fn indices_and_arguments_are_evaluated_once(cx: &mut Context) -> Outcome {
    let body = "uint a[4] = uint[](1, 2, 3, 4); int i = x; a[i++] *= 5; a[i++]--; \
        o = uvec4(a[0], a[1], a[2], i);";
    expect(cx, "", body, &[[5, 1, 3, 2], [1, 10, 2, 3]]).await?;

    let globals = "
        void give(out uint to, uint value) { to = value; }
        uint both(inout uint a, inout uint b) { a = 50; uint seen = b; b = 50; return seen; }";
    let body = "uvec3 v = uvec3(7); int i = x; give(v[++i], 9); uint seen = both(v.x, v.x); \
        o = uvec4(v.x + seen, v.yz, i);";
    expect(cx, globals, body, &[[57, 9, 7, 1], [57, 7, 9, 2]]).await?;

    let globals = "uint log = 0; bool step(uint n, bool is) { log = 10 * log + n; return is; }";
    let body = "int power = 99; uint carry = 5;
        bool any = step(1, x == 0) || step(2, x == 1) && step(3, true) || frexp(8.0, power) > 0;
        uint sum = x == 1 ? uaddCarry(~0u, 2, carry) : 0;
        o = uvec4(log, power, carry, sum + uint(any));";
    expect(cx, globals, body, &[[1, 99, 5, 1], [123, 99, 1, 2], [12, 4, 5, 1]]).await
}

async fn loops_and_switches_go_where_they_should(cx: &mut Context) -> Outcome {
    let globals = "
        float first_power_over(int n) { for (int p = 1;; p *= 2) if (p > n) return p; }
        uint falls(int n) {
            uint r = 0;
            switch (n) {
                case 3: r += 1;
                default: r += 10;
                case 0: case 5: r += 100; if (n == 0) break;
                case 1: r += 1000;
            }
            return r;
        }";
    let body = "uint turns = 0, sum = 0;
        do { if (++turns < 9) continue; sum = 999; } while (turns <= x && turns < 3);
        for (int i = 0; i < 4; i++) {
            switch (i - x) { case 0: case 1: switch (i - x) { case 0: continue; } break; default: sum += 10; }
            sum += 1;
        }
        o = uvec4(turns, sum, first_power_over(3 * x), falls(x));";
    let expected = [[1, 23, 1, 100], [2, 23, 4, 1000], [3, 23, 8, 1110], [3, 33, 16, 1111]];
    expect(cx, globals, body, &expected).await?;

    // Neighbouring pixels leave these loops at different turns, by conditions that branch.
    let body = "uint outer = 0, tests = 0, inner = 0;
        do {
            uint turn = 0;
            do { if (turn == x) continue; inner++; } while (++turn < 3 && (tests++ + x) % 3 > 0);
        } while (++outer < 3 && (tests++ + x) % 2 > 0);
        o = uvec4(outer, tests, inner, 0);";
    expect(cx, "", body, &[[2, 5, 1, 0], [2, 6, 4, 0], [1, 3, 2, 0], [1, 2, 1, 0]]).await
}

async fn arrays_and_structs_keep_their_shape(cx: &mut Context) -> Outcome {
    let body = "uint wide[2][4], few[1], more[5]; const int N = 2; uint[N] tall[3];
        for (int i = 0; i < 8; i++) wide[i / 4][i % 4] = i;
        tall[2] = uint[](wide[1][3], wide[x][2]); more[4] = 40; few[0] = 1;
        o = uvec4(tall[2][x], more[4 * x] + few[0], 10 * wide.length() + wide[0].length(), tall[2][1]);";
    expect(cx, "", body, &[[7, 1, 24, 2], [6, 41, 24, 6]]).await?;

    let globals =
        "struct Joint { mat2 turn; float weights[2]; }; struct Limb { Joint j; int id; };";
    let body = "Limb a = Limb(Joint(mat2(vec4(1, 2, 3, 4)), float[](5, 6)), 7), b = a;
        b.j.turn[1].y += x; b.j.weights[0] += x / 2;
        Limb chosen = x == 1 ? b : a;
        o = uvec4(a == b, a.j.weights != b.j.weights, (chosen.j.turn * vec2(1, 10)).y, float(x).xx.y);";
    expect(cx, globals, body, &[[1, 0, 42, 0], [0, 0, 52, 1], [0, 1, 42, 2]]).await
}

async fn constants_are_worked_out(cx: &mut Context) -> Outcome {
    let globals = "
        const uvec2 STEPS[] = { uvec2(1, 2), uvec2(30, 40) };
        const uint PICKED = STEPS[1].y > 35 ? STEPS[1].x : 0;
        const float EASED = 100 * smoothstep(0, 4, mix(1, 5, 0.25));
        const int SIGN = 3 << 30;";
    let body = "o = uvec4(PICKED + STEPS[x].y, EASED, SIGN | x, gl_MaxDrawBuffers > 0);";
    expect(cx, globals, body, &[[32, 50, 0xc000_0000, 1], [70, 50, 0xc000_0001, 1]]).await?;

    // What would be undefined is allowed where it does not run.
    let body = "uvec2 v = uvec2(x, 1); o = uvec4(3); \
        if (x > 5) o = uvec4(v / uvec2(x, 0), x % 0, x << 40);";
    expect(cx, "", body, &[[3; 4]]).await
}

async fn specialisation_constants_have_their_defaults(cx: &mut Context) -> Outcome {
    let globals = "
        layout(constant_id = 4) const int RINGS = 2;
        layout(constant_id = 9) const bool SOFT = true;
        layout(constant_id = 1) const float GAIN = 2.5;
        const int TAPS = 3 * RINGS - 1, ODD = SOFT ? RINGS | 1 : 8;
        const ivec2 BOTH = ivec2(TAPS, -RINGS).yx;";
    let body = "int taps[TAPS], odd[ODD];
        for (int i = 0; i < taps.length(); i++) taps[i] = i * i;
        odd[RINGS] = RINGS >= 2 && SOFT ? 7 : 0;
        o = uvec4(taps[4 - x], odd[2 * x] + odd.length(), BOTH[x] + 10, 2 * GAIN);";
    expect(cx, globals, body, &[[16, 3, 8, 5], [9, 10, 15, 5]]).await
}

async fn integers_wrap_and_carry(cx: &mut Context) -> Outcome {
    let inputs = [[0u32, 0], [u32::MAX, 2], [0x8000_0000, 0x8000_0000], [0x1234_5678, 0xfedc_ba98]];
    let globals = "layout(push_constant) uniform P { uvec2 inputs[4]; };";
    type OnCpu = fn(u32, u32) -> [u32; 4];
    let rows: [(&str, OnCpu); 3] = [
        ("o.x = uaddCarry(a, b, o.y); o.z = usubBorrow(a, b, o.w);", |a, b| {
            let (sum, difference) = (a.overflowing_add(b), a.overflowing_sub(b));
            [sum.0, sum.1.into(), difference.0, difference.1.into()]
        }),
        (
            "ivec2 high, low; umulExtended(a, b, o.x, o.y); \
             imulExtended(ivec2(a), ivec2(b), high, low); o.zw = uvec2(high.x, low.y);",
            |a, b| {
                let (unsigned, signed) =
                    (u64::from(a) * u64::from(b), i64::from(a as i32) * i64::from(b as i32));
                [(unsigned >> 32) as u32, unsigned as u32, (signed >> 32) as u32, signed as u32]
            },
        ),
        ("o = uvec4(-a, uvec2(a, b) % 7, int(b) >> 4);", |a, b| {
            [a.wrapping_neg(), a % 7, b % 7, (b as i32 >> 4) as u32]
        }),
    ];
    for (code, on_cpu) in rows {
        let shader = glsl(globals, &format!("uint a = inputs[x].x, b = inputs[x].y; {code}"))?;
        let expected = inputs.map(|[a, b]| on_cpu(a, b));
        let row = expect_row(cx, shader, &expected, |draw| draw.uniforms(&inputs)).await;
        row.map_err(|stop| stop.during(code))?;
    }
    Ok(())
}

async fn floats_keep_their_special_values(cx: &mut Context) -> Outcome {
    let globals = "const vec2 RANGE = vec2(-1.0 / 0.0, 1.0 / 0.0);";
    let body = "float whole, v = x - 2.5;
        o.x = uint(clamp(7.0 + x, RANGE.x, RANGE.y)); o.y = floatBitsToUint(RANGE[x]);
        o.z = uint(10 * mod(v, 2.0)); o.w = uint(-10 * modf(v, whole) - 100 * whole);";
    expect(cx, globals, body, &[[7, 0xff80_0000, 15, 205], [8, 0x7f80_0000, 5, 105]]).await?;

    let body = "float v = 4 * x - 2; mat2 m = outerProduct(vec2(1, 2), vec2(3, x)) + mat2(1);
        o = uvec4(round(vec4(normalize(v) + 2, reflect(v, 1.0) + 5, m[0].y, 8 * inverse(m)[1].y)));";
    expect(cx, "", body, &[[1, 7, 6, 8], [3, 3, 6, 5]]).await
}

async fn the_preprocessor_is_whole(cx: &mut Context) -> Outcome {
    let globals = r#"
        #pragma parameter GLOW "The lamp's glow" 0.5 0.0 1.0
        #if __VERSION__ < 400
        #error "it's too old"
        #endif
        #define JOIN(a, b) a ## b
        #define TWICE(name) JOIN(twice_, name)
        uint twice_it(int n) { return 2 * \
            n; }
        layout(binding = 0) uniform sampler2DArray unused;
        float textureLod(float at, int level) { return at + level; }"#;
    let body = "o = JOIN(uvec, 4)(TWICE(it)(x), __LINE__, __VERSION__, textureLod(3.0, x));";
    expect(cx, globals, body, &[[0, 13, 450, 3], [2, 13, 450, 4]]).await
}

async fn unread_inputs_need_no_outputs(cx: &mut Context) -> Outcome {
    let globals = "
        layout(location = 0) in Block { vec2 uv; flat ivec3 never; };
        layout(location = 5) in mat3 basis;
        vec3 uncalled() { return basis[0]; }";
    expect(cx, globals, "o = uvec4(8.5 * uv, 0, 0);", &[[2, 4, 0, 0], [6, 4, 0, 0]]).await
}

async fn packed_varyings_and_blocks_arrive(cx: &mut Context) -> Outcome {
    let varyings = |way: &str| {
        format!(
            "#version 450
            struct Pair {{ float first; vec2 rest[2]; }};
            layout(location = 0) {way} Block {{ flat uint id; layout(location = 4) Pair pair; }} block;
            layout(location = 1, component = 2) {way} vec2 high;
            layout(location = 1) {way} float low;"
        )
    };
    let vertex = varyings("out")
        + "void main() {
            block.id = 1; block.pair = Pair(2, vec2[](vec2(3, 4), vec2(5, 6)));
            high = vec2(7, 8); low = 9;
            gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0, 1);
        }";
    let fragment = varyings("in")
        + "layout(location = 0) out uvec4 o;
        void main() {
            vec2 rest = block.pair.rest[1];
            o = uvec4(0.5 + vec4(block.id, 100 * block.pair.first + 10 * rest.x + rest.y, 10 * high.x + high.y, low));
        }";
    let [vertex, fragment] = [shader_file("a.vert", &vertex)?, shader_file("a.frag", &fragment)?];
    let pipeline = Pipeline::builder(&vertex).fragment(&fragment).build(cx)?;
    let target = RenderTarget::sized(1, 1).format(Format::Rgba32Uint).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.draw(0..3);
    });
    drawn.await?.expect(&[[1_u32, 256, 78, 9]])
}

async fn wgsl_constants_may_call_any_built_in(cx: &mut Context) -> Outcome {
    let globals = "
        const END = 8.0;
        const BLEND = mix(vec2(0.0, 4.0), vec2(END), 0.25);
        const LATER: f32 = BLEND.y * smoothstep(0.0, END, 4.0) * 2.0;
        const BITS = bitcast<u32>(1.0f);";
    let body = "const AREA = determinant(mat2x2f(2, 0, 0, 3));
        return vec4(u32(BLEND[x]), u32(LATER), BITS + x, u32(AREA + mix(1.0, 3.0, 0.5)));";
    let expected = [[2, 5, 0x3f80_0000, 8], [5, 5, 0x3f80_0001, 8]];
    expect_row(cx, wgsl(globals, body)?, &expected, |_| {}).await
}

async fn atomics_sit_among_plain_members(cx: &mut Context) -> Outcome {
    let source = "#version 450
        layout(local_size_x = 4) in;
        struct Bin { int most; uint plain; };
        layout(binding = 0) buffer Bins { uint winners; Bin bins[]; };
        shared uint owner;
        void main() {
            int i = int(gl_LocalInvocationIndex);
            atomicMax(bins[i % 2].most, i - 1);
            if (atomicCompSwap(owner, 0, i + 1) == 0) atomicAdd(winners, 1);
            memoryBarrierBuffer();
            barrier();
            if (i == 0) bins[2] = bins[1];
        }";
    let pipeline = ComputePipeline::builder(&shader_file("bins.comp", source)?).build(cx);
    let pipeline = cx.require(Capability::Compute, pipeline)?;
    let buffer = Buffer::storage(&[10, -5, 20, -5, 30, 0, 0_i32]).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("bins", |compute| {
        compute.pipeline(&pipeline);
        compute.set(0, 0, &buffer);
        compute.dispatch(1, 1, 1);
    });
    let bytes = frame.read_buffer(&buffer);
    frame.submit()?;
    let words = Vec::from_iter(bytes.await?.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    compare(7, &words, &[11, 1, 20, 2, 30, 2, 30], 0.0)
}

async fn specialisation_constants_follow_the_pipeline(cx: &mut Context) -> Outcome {
    let globals = "
        layout(constant_id = 7) const int RINGS = 3;
        layout(constant_id = 2) const int FIXED = 2;
        const int TAPS = 2 * RINGS + 1;";
    let body = "uint taps[TAPS], other[FIXED | 1]; o = uvec4(0, TAPS, RINGS > 2, other.length() + other[x]);
        for (int i = 0; i < taps.length(); i++) taps[i] = i + x;
        for (int i = 0; i < TAPS; i++) o.x += taps[i];";
    let (shader, target) =
        (glsl(globals, body)?, RenderTarget::sized(1, 1).format(Format::Rgba32Uint).build(cx)?);
    for (key, rings, expected) in [("RINGS", 1, [3_u32, 3, 0, 3]), ("7", 3, [21, 7, 1, 3])] {
        let quad = Pipeline::quad(&shader).constant(key, rings).build(cx)?;
        picture(cx, &target, |draw| draw.quad(&quad)).await?.expect(&[expected]).round(key)?;
    }
    let fixed = Pipeline::quad(&shader).constant("FIXED", 8).build(cx);
    expect_error(fixed, ErrorKind::Shader, &["FIXED"])?;
    assert!(
        Pipeline::quad(&shader).constant("RINGS", 4).build(cx).is_err(),
        "the array has no room"
    );
    Ok(())
}

async fn subpass_inputs_are_read_at_their_own_pixel(cx: &mut Context) -> Outcome {
    let source = "#version 450
        layout(input_attachment_index = 0, binding = 0) uniform usubpassInput ids;
        layout(input_attachment_index = 1, set = 1, binding = 3) uniform subpassInput colors;
        layout(location = 0) out uvec4 o;
        uint read(usubpassInput from) { return subpassLoad(from).r; }
        void main() { o = uvec4(read(ids), subpassLoad(colors).rgb + 0.5); }";
    let quad = Pipeline::quad(&shader_file("inputs.frag", source)?).build(cx)?;
    let (ids, colors) = (four_texels(cx)?, Texture::sized(2, 2).data(&grid("RG BW")).build(cx)?);
    let target =
        RenderTarget::sized(2, 2).format(Format::Rgba32Uint).origin(Origin::Top).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.set(0, 0, &ids);
        draw.set(1, 3, &colors);
        draw.quad(&quad);
    });
    drawn.await?.expect(&[[1_u32, 1, 0, 0], [2, 0, 1, 0], [3, 0, 0, 1], [4, 1, 1, 1]])
}

async fn levels_of_detail_are_asked_for_and_clamped(cx: &mut Context) -> Outcome {
    let globals = "
        #extension GL_ARB_sparse_texture2 : require
        #extension GL_ARB_sparse_texture_clamp : require
        layout(binding = 0) uniform sampler2D image;";
    // A pixel spans one texel of level 0. Level 1 is the mean of black and white.
    let body = "vec2 uv = gl_FragCoord.xy / 2; vec4 texel;
        bool is_there = sparseTexelsResidentARB(sparseTextureARB(image, uv, texel));
        o = uvec4(0.5 + vec4(
            is_there ? 2 * texel.r : 9, 2 * textureClampARB(image, uv, 1.0).r, textureQueryLod(image, 8 * uv)));";
    let image = Texture::sized(2, 2).data(&[BLACK, WHITE, WHITE, BLACK]).mipmaps().build(cx)?;
    let nearest = Sampler::nearest().build(cx)?;
    expect_row(cx, glsl(globals, body)?, &[[0, 1, 1, 3], [2, 1, 1, 3]], |draw| {
        draw.set(0, 0, (&image, &nearest))
    })
    .await
}

//! Per-draw uniforms and uniform buffers.

use crate::kit::*;

cases![
    long_runs_of_draws_each_see_their_own_groups_buffers_and_uniforms,
    small_blocks_take_their_exact_bytes,
    padding_is_needed_only_between_members,
    doubles_are_refused_even_where_their_bytes_fit,
    each_draw_has_its_own_uniforms_at_every_size,
    uniforms_stay_set_across_pipelines,
    two_row_matrices_follow_their_language,
    ranges_of_one_buffer_are_bound_apart,
    shader_indices_out_of_range_read_no_other_memory,
];

/// The same block as per-draw uniforms and as a buffer.
const STORAGE: [&str; 2] = ["var<immediate>", "@group(0) @binding(0) var<uniform>"];

/// Gives the bytes both ways.
fn give(draw: &mut Draw<'_>, buffer: &Buffer, values: &[f32]) {
    draw.uniform_bytes(bytemuck::cast_slice(values));
    draw.set(0, 0, buffer);
}

fn buffer_of(cx: &Context, values: &[f32]) -> Result<Buffer> {
    let buffer = Buffer::zeroed(BufferUsage::UNIFORM, size_of_val(values) as u32).build(cx)?;
    buffer.write(cx, 0, values).map(|()| buffer)
}

async fn small_blocks_take_their_exact_bytes(cx: &mut Context) -> Outcome {
    let row = RenderTarget::sized(2, 1).format(Format::R8).build(cx)?;
    let (left, right) = (buffer_of(cx, &[0.2])?, buffer_of(cx, &[0.8])?);
    let values = [0.2, 0.4, 0.6, 0.8];
    let (whole, short) = (buffer_of(cx, &values)?, buffer_of(cx, &values[..2])?);
    for var in STORAGE {
        let one = cx.quad(&format!(
            "struct One {{ value: f32 }} {var} one: One;
            @fragment fn f() -> @location(0) f32 {{ return one.value; }}"
        ))?;
        let drawn = picture(cx, &row, |draw| {
            for (x, buffer, value) in [(0, &left, 0.2), (1, &right, 0.8)] {
                draw.viewport(Rect::new(x, 0, 1, 1));
                give(draw, buffer, &[value]);
                draw.quad(&one);
            }
        });
        drawn.await?.expect(&[51_u8, 204]).round(var)?;

        let packed = format!(
            "struct Tint {{ rgb: vec3f, alpha: f32 }} {var} tint: Tint;
            @fragment fn f() -> @location(0) vec4f {{ return vec4f(tint.rgb, tint.alpha); }}"
        );
        let texel = || RenderTarget::sized(1, 1);
        let drawn = shade(cx, texel(), &packed, |draw| give(draw, &whole, &values)).await?;
        drawn.expect(&[[51_u8, 102, 153, 204]]).round(var)?;
        let cut = shade(cx, texel(), &packed, |draw| give(draw, &short, &values[..2])).await;
        expect_error(cut, ErrorKind::Binding, &["8 bytes", "16 are needed"])?;
        expect_error(shade(cx, texel(), &packed, |_| {}).await, ErrorKind::MissingBinding, &[])?;
    }
    let too_many = picture(cx, &row, |draw| draw.uniform_bytes(&[0; 1025])).await;
    expect_error(too_many, ErrorKind::Limit, &["1025", "1024"])
}

async fn padding_is_needed_only_between_members(cx: &mut Context) -> Outcome {
    let values = [0.2, 0.0, 0.0, 0.0, 0.4, 0.6, 0.8];
    let (padded, packed) = (buffer_of(cx, &values)?, buffer_of(cx, &values[..4])?);
    let texel = || RenderTarget::sized(1, 1);
    for var in STORAGE {
        let source = format!(
            "struct Tint {{ alpha: f32, rgb: vec3f }} {var} tint: Tint;
            @fragment fn f() -> @location(0) vec4f {{ let t = tint; return vec4f(t.rgb, t.alpha); }}"
        );
        let drawn = shade(cx, texel(), &source, |draw| give(draw, &padded, &values)).await?;
        drawn.expect(&[[102_u8, 153, 204, 51]]).round(var)?;
        let cut = shade(cx, texel(), &source, |draw| give(draw, &packed, &values[..4])).await;
        expect_error(cut, ErrorKind::Binding, &["28 are needed", "\"rgb\" at 16..28"])?;
    }
    Ok(())
}

async fn doubles_are_refused_even_where_their_bytes_fit(cx: &mut Context) -> Outcome {
    let grey = cx.quad(
        "var<immediate> grey: f32; @fragment fn f() -> @location(0) vec4f { return vec4f(grey); }",
    )?;
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let mut quad = QuadPass::new(&grey);
    quad.set_uniforms(&0.5);
    let buffer = Buffer::uniform(&[0.5_f32; 35]).build(cx)?;
    for refused in [
        RenderPass::new(&target).render(cx, |draw| draw.uniforms(&0.5)),
        Node::on(&target, quad)?.render(cx, &mut ()),
        Buffer::uniform(&[0.5; 4]).build(cx).map(drop),
        Buffer::vertices(&[[0.5; 2]; 3]).build(cx).map(drop),
        buffer.write(cx, 0, &[0.5]),
    ] {
        expect_error(refused, ErrorKind::Invalid, &["f64", "f32"])?;
    }
    Ok(())
}

/// The first word places the point, and all are weighed into its colour.
async fn each_draw_has_its_own_uniforms_at_every_size(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(32, 32).format(Format::R32Uint).build(cx)?;
    for count in [1_u32, 2, 3, 4, 16, 31, 32, 33, 64, 65, 255, 256] {
        let members: String = (0..count).map(|n| format!("word{n}: u32,")).collect();
        let sum: String =
            (0..count).map(|n| format!("sum += block.word{n} * {}u;", n + 1)).collect();
        let source = shader(&format!(
            "struct Block {{ {members} }} var<immediate> block: Block;
            @vertex fn v() -> @builtin(position) vec4f {{
                let at = vec2f(vec2(block.word0 % 32u, block.word0 / 32u));
                return vec4f((at - 15.5) / vec2f(16, -16), 0, 1);
            }}
            @fragment fn f() -> @location(0) u32 {{ var sum = 0u; {sum} return sum; }}"
        ))?;
        let points = Pipeline::builder(&source).topology(Topology::Points).build(cx)?;
        let words = |pixel: u32| (0..count).map(move |n| pixel + n * (pixel % 7 + 1));
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&points);
            for pixel in 0..1024 {
                draw.uniform_bytes(bytemuck::cast_slice(&words(pixel).collect::<Vec<_>>()));
                draw.draw(0..1);
            }
        });
        let weighed = |pixel| words(pixel).zip(1..).map(|(word, weight)| word * weight).sum();
        drawn.await?.expect(&(0..1024).map(weighed).collect::<Vec<u32>>()).round(count * 4)?;
    }
    Ok(())
}

async fn uniforms_stay_set_across_pipelines(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(6, 1).build(cx)?;
    let white = cx.quad("@fragment fn f() -> @location(0) vec4f { return vec4f(1); }")?;
    for count in [2, 40] {
        let pick = |index| {
            cx.quad(&format!(
                "struct Inks {{ all: array<vec4f, {count}> }} var<immediate> inks: Inks;
                @fragment fn f() -> @location(0) vec4f {{ return inks.all[{index}]; }}"
            ))
        };
        let (first, last) = (pick(0)?, pick(count - 1)?);
        let drawn = picture(cx, &target, |draw| {
            for (x, quad) in (0..).zip([&first, &white, &last, &first, &last, &first]) {
                if x % 4 == 0 {
                    let mut inks = vec![if x == 0 { RED } else { BLUE }.floats(); count];
                    inks[count - 1] = if x == 0 { GREEN } else { CYAN }.floats();
                    draw.uniform_bytes(bytemuck::cast_slice(&inks));
                }
                draw.scissor(Rect::new(x, 0, 1, 1));
                draw.quad(quad);
            }
        });
        drawn.await?.expect(&grid("RWGRCB")).round(count)?;
    }
    Ok(())
}

async fn two_row_matrices_follow_their_language(cx: &mut Context) -> Outcome {
    let wgsl = |var: &str| {
        shader(&format!(
            "struct Block {{ m: mat3x2f, f: f32 }} {var} b: Block;
            @fragment fn f() -> @location(0) vec4f {{ return vec4f(b.m[1].x, b.m[2], b.f) / 255.0; }}"
        ))
    };
    let glsl = |layout: &str| {
        let source = format!(
            "#version 450
            layout({layout}) uniform Block {{ mat3x2 m; float f; }};
            layout(location = 0) out vec4 color;
            void main() {{ color = vec4(m[1].x, m[2], f) / 255.0; }}"
        );
        shader_file("matrix.frag", &source)
    };
    let tight: &[f32] = &[1., 2., 3., 4., 5., 6., 7., 0.];
    let padded: &[f32] = &[1., 2., 0., 0., 3., 4., 0., 0., 5., 6., 0., 0., 7., 0., 0., 0.];
    let target = RenderTarget::sized(1, 1).build(cx)?;
    for (source, values, offset) in [
        (wgsl(STORAGE[0])?, tight, 24),
        (wgsl(STORAGE[1])?, tight, 24),
        (glsl("push_constant")?, tight, 24),
        (glsl("std140, set = 0, binding = 0")?, padded, 48),
    ] {
        let block = source.uniforms().or(source.block(0, 0)).unwrap();
        assert_eq!((block.members[1].offset, block.size), (offset, size_of_val(values) as u32));
        let (quad, buffer) = (Pipeline::quad(&source).build(cx)?, buffer_of(cx, values)?);
        let drawn = picture(cx, &target, |draw| {
            give(draw, &buffer, values);
            draw.quad(&quad);
        });
        drawn.await?.expect(&[[3_u8, 5, 6, 7]]).round(block)?;
    }
    Ok(())
}

async fn ranges_of_one_buffer_are_bound_apart(cx: &mut Context) -> Outcome {
    let step = cx.caps().limits.binding_alignment.max(16);
    let inks = Buffer::zeroed(BufferUsage::UNIFORM, 2 * step + 16).name("inks").build(cx)?;
    for (index, ink) in (0..).zip([RED, GREEN, BLUE]) {
        inks.write(cx, index * step, &ink.floats())?;
    }
    let sum = cx.quad(
        "@group(0) @binding(0) var<uniform> a: vec4f; @group(3) @binding(7) var<uniform> b: vec4f;
        @fragment fn f() -> @location(0) vec4f { return a + b; }",
    )?;
    let ink = |index| inks.range(index * step..index * step + 16);
    let (green, target) =
        (Bindings::group(3).set(7, ink(1)).build(cx)?, RenderTarget::sized(3, 1).build(cx)?);
    let drawn = picture(cx, &target, |draw| {
        draw.bind(&green);
        for (x, first) in (0..).zip([(&inks).into(), ink(2), ink(1)]) {
            draw.viewport(Rect::new(x, 0, 1, 1));
            draw.set(0, 0, first);
            draw.quad(&sum);
        }
    });
    drawn.await?.expect(&grid("YCG"))?;
    for range in [4..20, step..step, 2 * step..2 * step + 20] {
        let refused = Bindings::group(0).set(0, inks.range(range)).build(cx);
        expect_error(refused, ErrorKind::OutOfRange, &["inks"])?;
    }
    Ok(())
}

/// Only what lies beyond the block, the array and the level is red.
async fn shader_indices_out_of_range_read_no_other_memory(cx: &mut Context) -> Outcome {
    let source = "
        struct Block { inks: array<vec4f, 2> }
        @group(0) @binding(0) var<uniform> block: Block;
        @group(0) @binding(1) var image: texture_2d<f32>;
        var<immediate> index: i32;
        @fragment fn f() -> @location(0) f32 {
            var own = array(0.0, 0.0, 0.0);
            own[index] = 0.0;
            let texels = textureLoad(image, vec2(index, 0), 0) + textureLoad(image, vec2(0), index);
            return block.inks[index].r + block.inks[1][index] + own[index] + texels.r;
        }";
    let beyond = buffer_of(cx, &[&[0.0; 8][..], &[1.0; 248]].concat())?;
    let levels = [&[0_u8; 16][..], &[255; 5]].concat();
    let image = Texture::sized(4, 4).format(Format::R8).mipmaps().data(&levels).build(cx)?;
    for index in [1, 2, 4, 40, -1, i32::MAX, i32::MIN] {
        let drawn = shade(cx, RenderTarget::sized(1, 1).format(Format::R8), source, |draw| {
            draw.set(0, 0, beyond.range(0..32));
            draw.set(0, 1, image.level(0));
            draw.uniforms(&index);
        });
        drawn.await?.expect(&[0_u8]).round(index)?;
    }
    Ok(())
}

/// Backends have fast paths for runs of similar draws, which these keep entering and leaving.
async fn long_runs_of_draws_each_see_their_own_groups_buffers_and_uniforms(
    cx: &mut Context,
) -> Outcome {
    let target = RenderTarget::sized(64, 16).format(Format::R32Uint).build(cx)?;
    let (mut groups, mut meshes) = ([Vec::new(), Vec::new()], Vec::new());
    for digit in 0..3_u32 {
        for (index, group) in (0..).zip(&mut groups) {
            let buffer = Buffer::uniform(&[digit; 4]).build(cx)?;
            group.push(Bindings::group(index).set(0, &buffer).build(cx)?);
        }
        meshes.push(Mesh::new(cx, &[9, 9, digit], &[2_u16])?);
    }
    // Which first group, second group and mesh a draw has.
    let choice = |at: u32| [at / 7 % 3, (at * at / 5) % 3, at / 2 % 3];
    for rows in [1, 4, 16] {
        let source = format!(
            "struct Rows {{ all: array<vec4u, {rows}> }} var<immediate> rows: Rows;
            @group(0) @binding(0) var<uniform> first: vec4u;
            @group(1) @binding(0) var<uniform> second: vec4u;
            struct Out {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) digit: u32 }}
            @vertex fn place(@location(0) digit: u32) -> Out {{
                let at = vec2f(vec2u(rows.all[0].x % 64u, rows.all[0].x / 64u)) + 0.5;
                return Out(vec4f(at.x / 32.0 - 1.0, 1.0 - at.y / 8.0, 0.5, 1.0), digit);
            }}
            @fragment fn sum(in: Out) -> @location(0) u32 {{
                return rows.all[{rows} - 1].w * 1000u + first.x * 100u + second.x * 10u + in.digit;
            }}"
        );
        let pipeline = Pipeline::builder(&shader(&source)?).vertices(&[VertexFormat::Uint]);
        let pipeline = pipeline.topology(Topology::Points).build(cx)?;
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&pipeline);
            for at in 0..1024 {
                let [first, second, mesh] = choice(at).map(|index| index as usize);
                draw.bind(&groups[0][first]);
                draw.bind(&groups[1][second]);
                draw.uniform_bytes(bytemuck::cast_slice(&vec![at; 4 * rows]));
                draw.mesh(&meshes[mesh]);
                if at % 11 == 0 {
                    draw.draw_instanced(2..3, 2);
                }
            }
        });
        let digits = |at| choice(at).iter().fold(at, |number, digit| number * 10 + digit);
        drawn.await?.expect(&Vec::from_iter((0..1024).map(digits))).round(rows)?;
    }
    Ok(())
}

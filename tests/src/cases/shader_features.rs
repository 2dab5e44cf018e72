//! Arrays of textures, a second source for blending, halves, and a draw's parameters.

use super::translation::{expect_drawn, expect_row, glsl, wgsl};
use crate::kit::*;

cases![
    each_pixel_picks_its_texture_and_sampler_from_short_arrays,
    a_texture_from_an_array_is_sampled_at_the_right_level,
    long_arrays_of_textures_are_indexed_freely,
    a_second_output_weighs_the_blend,
    halves_are_rounded_and_packed,
    a_vertex_shader_reads_its_draws_parameters,
    each_draw_of_an_indirect_call_has_its_own_parameters,
];

/// Each is two texels wide, and holds ten times its number, and one more.
fn numbered(device: &Device, count: u32) -> Result<Vec<Texture>> {
    let options = || Texture::sized(2, 1).format(Format::R32F);
    (1..=count)
        .map(|n| options().data(&[10.0 * n as f32, 10.0 * n as f32 + 1.0]).build(device))
        .collect()
}

async fn each_pixel_picks_its_texture_and_sampler_from_short_arrays(cx: &mut Context) -> Outcome {
    let textures = numbered(cx, 3)?;
    let samplers = [Wrap::Repeat, Wrap::Clamp].map(|wrap| Sampler::nearest().wrap(wrap).build(cx));
    let samplers = samplers.into_iter().collect::<Result<Vec<_>>>()?;
    let globals = "enable wgpu_binding_array;
        @group(0) @binding(0) var textures: binding_array<texture_2d<f32>, 3>;
        @group(0) @binding(1) var samplers: binding_array<sampler, 2>;
        fn right(t: texture_2d<f32>) -> f32 { return textureLoad(t, vec2(1, 0), 0).r; }";
    // An index past the end reads the last.
    let body = "return vec4u(vec4(
        textureSample(textures[x], samplers[x % 2], vec2(1.25, 0)).r, right(textures[2 - x]), right(textures[1]), 0));";
    let expected = [[10, 31, 21, 0], [21, 21, 21, 0], [30, 11, 21, 0], [31, 31, 21, 0]];
    expect_row(cx, wgsl(globals, body)?, &expected, |draw| {
        draw.set(0, 0, &textures[..]);
        draw.set(0, 1, &samplers[..]);
    })
    .await?;

    let shader = glsl(
        "layout(binding = 0) uniform sampler2D all[3];",
        "o = uvec4(texture(all[x], vec2(0.75)).r);",
    )?;
    let bind = |draw: &mut Draw<'_>| draw.set(0, 0, (&textures[..], &samplers[0]));
    expect_row(cx, shader, &[[11; 4], [21; 4], [31; 4]], bind).await
}

async fn a_texture_from_an_array_is_sampled_at_the_right_level(cx: &mut Context) -> Outcome {
    let mut textures = Vec::new();
    for tens in [10u8, 20] {
        let texture = Texture::sized(8, 8).format(Format::R8).levels(4).build(cx)?;
        for level in 0..4 {
            texture.level(level.into()).write(cx, &vec![tens + level; 64 >> (2 * level)])?;
        }
        textures.push(texture);
    }
    let globals = "enable wgpu_binding_array;
        @group(0) @binding(0) var textures: binding_array<texture_2d<f32>, 2>;
        @group(0) @binding(1) var s: sampler;";
    // Neighbours take different textures, and are two texels apart.
    let body = "let uv = at.xy / 4;
        let both = vec2(textureSample(textures[x % 2], s, uv).r, textureSampleBias(textures[x % 2], s, uv, 1).r);
        return vec4u(round(255 * both.xyxy));";
    let sampler = Sampler::nearest().build(cx)?;
    expect_row(cx, wgsl(globals, body)?, &[[11, 12, 11, 12], [21, 22, 21, 22]], |draw| {
        draw.set(0, 0, &textures[..]);
        draw.set(0, 1, &sampler);
    })
    .await
}

async fn long_arrays_of_textures_are_indexed_freely(cx: &mut Context) -> Outcome {
    let globals = "enable wgpu_binding_array;
        @group(0) @binding(0) var fixed: binding_array<texture_2d<f32>, 20>;
        @group(0) @binding(1) var open: binding_array<texture_2d<f32>>;
        @group(0) @binding(2) var s: sampler;";
    let body = "return vec4u(vec4(textureSample(fixed[9 * x], s, vec2(0.75)).r, textureLoad(open[2 * x], vec2(0), 0).r, 0, 0));";
    let pipeline = Pipeline::quad(&wgsl(globals, body)?).constant("open", 5).build(cx);
    let pipeline = cx.require(Capability::TextureArrays, pipeline)?;
    let (textures, sampler) = (numbered(cx, 20)?, Sampler::nearest().build(cx)?);
    let expected = [[11, 10, 0, 0], [101, 30, 0, 0], [191, 50, 0, 0], [201, 50, 0, 0]];
    expect_drawn(cx, pipeline, &expected, |draw| {
        draw.set(0, 0, &textures[..]);
        draw.set(0, 1, &textures[..5]);
        draw.set(0, 2, &sampler);
    })
    .await
}

async fn a_second_output_weighs_the_blend(cx: &mut Context) -> Outcome {
    let wgsl = shader(
        "enable dual_source_blending;
        struct Both { @location(0) @blend_src(1) weight: vec4f, @location(0) @blend_src(0) color: vec4f }
        @fragment fn f() -> Both { return Both(vec4(0.2, 0.4, 1, 0.6), vec4(1, 1, 0, 0)); }",
    )?;
    let glsl = shader_file(
        "case.frag",
        "#version 450
        layout(location = 0, index = 0) out vec4 color;
        layout(location = 0, index = 1) out vec4 weight;
        void main() { color = vec4(1, 1, 0, 0); weight = vec4(0.2, 0.4, 1, 0.6); }",
    )?;
    use BlendFactor::*;
    // Over opaque blue.
    for (shader, blend, expected) in [
        (&wgsl, Blend::sum(Src1, OneMinusSrc1), [51u8, 102, 0, 102]),
        (&glsl, Blend::sum(Src1Alpha, OneMinusSrc1Alpha), [153, 153, 102, 102]),
    ] {
        let pipeline = Pipeline::quad(shader).blend(blend).build(cx);
        let pipeline = cx.require(Capability::DualSourceBlending, pipeline)?;
        let target = RenderTarget::sized(1, 1).build(cx)?;
        clearing(&target, BLUE)?.render(cx, |draw| draw.quad(&pipeline))?;
        cx.read(&target).await?.expect_all_near(expected, 1.0)?;
    }
    Ok(())
}

async fn halves_are_rounded_and_packed(cx: &mut Context) -> Outcome {
    let kernel = shader(
        "enable f16;
        struct Halves { one: f16, some: array<f16, 3>, pair: vec2h, last: array<f16, 2> }
        override scale: f16 = 1;
        var<immediate> pushed: Halves;
        @group(0) @binding(0) var<uniform> bound: Halves;
        @group(0) @binding(1) var<storage, read_write> out: array<f16>;
        @compute @workgroup_size(2) fn f(@builtin(local_invocation_index) i: u32) {
            out[i] = pushed.some[i + 1] * scale;
            out[2 + i] = bound.pair[i] + bound.some[i];
            out[4 + i] = f16(2048.0 + f32(pushed.last[i]) - 6.75) * pushed.one;
        }",
    )?;
    let pipeline = ComputePipeline::builder(&kernel).constant("scale", 0.5).build(cx);
    if !cx.caps().has(Capability::Compute) {
        return cx.require(Capability::Compute, pipeline).map(drop);
    }
    let pipeline = cx.require(Capability::Float16, pipeline)?;
    let one_to_eight = [0x3c00u16, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600, 0x4700, 0x4800];
    let (bound, out) =
        (Buffer::uniform(&one_to_eight).build(cx)?, Buffer::storage(&[0u16; 6]).build(cx)?);
    let mut frame = cx.frame();
    frame.compute("halves", |compute| {
        compute.pipeline(&pipeline);
        compute.uniforms(&one_to_eight);
        compute.set(0, 0, &bound);
        compute.set(0, 1, &out);
        compute.dispatch(1, 1, 1);
    });
    let bytes = frame.read_buffer(&out);
    frame.submit()?;
    // 1.5, 2, 7 and 9; then 2048.25 and 2049.25, as halves go in steps of 2 from 2048.
    let got: Vec<u16> = bytemuck::pod_collect_to_vec(&bytes.await?);
    compare(4, &got[..5], &[0x3e00, 0x4000, 0x4700, 0x4880, 0x6800], 0.0)?;
    // Drivers may round either way.
    assert!(matches!(got[5], 0x6800 | 0x6801), "{got:x?}");
    Ok(())
}

/// Draws a point at the column that its instance names, in a row of four, with all that it is told.
fn parameters(cx: &Context) -> Outcome<(Pipeline, RenderTarget)> {
    let vertex = shader_file(
        "case.vert",
        "#version 460
        layout(location = 0) flat out ivec4 told;
        void main() {
            told = ivec4(gl_VertexIndex, gl_BaseVertex, gl_BaseInstance, gl_DrawID);
            gl_Position = vec4((gl_InstanceIndex + 0.5) / 2 - 1, 0, 0, 1);
        }",
    )?;
    let fragment = shader(
        "@fragment fn f(@location(0) @interpolate(flat, either) told: vec4i) -> @location(0) vec4i { return told; }",
    )?;
    let pipeline = Pipeline::builder(&vertex).fragment(&fragment).topology(Topology::Points);
    let pipeline = cx.require(Capability::DrawParameters, pipeline.build(cx))?;
    Ok((pipeline, RenderTarget::sized(4, 1).format(Format::Rgba32Sint).build(cx)?))
}

async fn a_vertex_shader_reads_its_draws_parameters(cx: &mut Context) -> Outcome {
    let (pipeline, target) = parameters(cx)?;
    let indices = Buffer::indices(&[9u16, 20]).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&pipeline);
        draw.index_buffer(&indices);
        draw.draw_range(5..6, 1..3);
        draw.draw_indexed_range(1..2, -7, 3..4);
        draw.draw_indexed(0..1);
    })?;
    cx.read(&target).await?.expect(&[[9, 0, 0, 0], [5, 5, 1, 0], [5, 5, 1, 0], [13, -7, 3, 0]])
}

async fn each_draw_of_an_indirect_call_has_its_own_parameters(cx: &mut Context) -> Outcome {
    let (pipeline, target) = parameters(cx)?;
    let indirect = |words: &[u32]| Buffer::storage(words).also(BufferUsage::INDIRECT).build(cx);
    let plain = cx.require(Capability::Compute, indirect(&[1, 1, 4, 0, 1, 1, 6, 1]))?;
    let indexed = indirect(&[1, 1, 0, 30, 2, 1, 1, 1, 40, 3])?;
    let indices = Buffer::indices(&[1u16, 2]).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&pipeline);
        draw.index_buffer(&indices);
        draw.draw_indirect_many(&plain, 0, 2);
        draw.draw_indexed_indirect_many(&indexed, 0, 2);
    })?;
    cx.read(&target).await?.expect(&[[4, 4, 0, 0], [6, 6, 1, 1], [31, 30, 2, 0], [42, 40, 3, 1]])
}

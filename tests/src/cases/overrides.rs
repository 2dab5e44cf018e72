//! Overrides and specialisation constants, set on the pipeline.

use super::translation::{expect_drawn, glsl, wgsl};
use crate::kit::*;

cases![
    overrides_take_their_defaults_or_the_pipelines_values,
    each_stage_takes_the_overrides_that_it_has,
    specialisation_constants_are_set_by_id_or_name,
    workgroups_and_their_memory_follow_overrides,
    wrong_overrides_are_refused,
];

const OVERRIDES: &str = "
    @id(7) override gain: f32 = 1.5;
    override enabled = true;
    override steps = -3;
    override doubled = u32(2 * gain);
    override required: u32;
    override unused: f32;
    var<private> start = doubled + 100;";

async fn overrides_take_their_defaults_or_the_pipelines_values(cx: &mut Context) -> Outcome {
    let body = "var sum = steps * 2; if enabled { sum += 20; } return vec4(u32(4 * gain), u32(sum), start, required);";
    let shader = wgsl(OVERRIDES, body)?;
    let options = || Pipeline::quad(&shader).constant("required", u32::MAX);
    // All are alive at once, so that one taken for another would show.
    let cases = [
        (options(), [6, 14, 103, u32::MAX]),
        (
            options().constant("gain", 4).constant("enabled", false).constant("steps", 5),
            [16, 10, 108, u32::MAX],
        ),
        (
            options().constant("7", 0.25).constant("doubled", 9).constant("unused", 1),
            [1, 14, 109, u32::MAX],
        ),
        (options().constant("required", 2), [6, 14, 103, 2]),
    ]
    .map(|(options, expected)| (options.build(cx), expected));
    for (pipeline, expected) in &cases {
        expect_drawn(cx, pipeline.clone()?, &[*expected], |_| {}).await?;
    }
    Ok(())
}

async fn each_stage_takes_the_overrides_that_it_has(cx: &mut Context) -> Outcome {
    let vertex = shader(
        "override column: f32; override both = 0u;
        struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) value: u32 }
        @vertex fn v() -> Out { return Out(vec4((column + 0.5) / 2 - 1, 0, 0, 1), both); }",
    )?;
    let fragment = shader(
        "override extra = 0u; override both = 0u;
        @fragment fn f(@location(0) @interpolate(flat) value: u32) -> @location(0) u32 { return 100 * value + 10 * both + extra; }",
    )?;
    let options = Pipeline::builder(&vertex).fragment(&fragment).topology(Topology::Points);
    let pipeline =
        options.constant("column", 2).constant("both", 3).constant("extra", 4).build(cx)?;
    let target = RenderTarget::sized(4, 1).format(Format::R32Uint).build(cx)?;
    RenderPass::new(&target).render(cx, |draw| {
        draw.pipeline(&pipeline);
        draw.draw(0..1);
    })?;
    cx.read(&target).await?.expect(&[0u32, 0, 334, 0])
}

async fn specialisation_constants_are_set_by_id_or_name(cx: &mut Context) -> Outcome {
    let globals = "
        layout(constant_id = 0) const int COUNT = 4;
        layout(constant_id = 5) const float SCALE = 2.0;
        layout(constant_id = 6) const bool FLIP = false;
        const int TWICE = 2 * COUNT + 1;
        layout(binding = 0) uniform Lights { uvec4 lights[COUNT]; };";
    let body = "uint sum = 0; for (int i = 0; i < COUNT; i++) sum += lights[i].x; \
        o = uvec4(sum, TWICE, 10 * SCALE, FLIP ? 1 : 2);";
    let shader = glsl(globals, body)?;
    let lights = Buffer::uniform(&[[1u32; 4], [20; 4], [300; 4], [4000; 4]]).build(cx)?;
    let options = || Pipeline::quad(&shader);
    for (options, expected) in [
        (options(), [4321, 9, 20, 2]),
        (options().constant("0", 2).constant("SCALE", 0.5).constant("6", true), [21, 5, 5, 1]),
    ] {
        let pipeline = options.build(cx)?;
        expect_drawn(cx, pipeline, &[expected], |draw| draw.set(0, 0, &lights)).await?;
    }
    expect_error(options().constant("COUNT", 5).build(cx), ErrorKind::Size, &["COUNT", "over 4"])
}

async fn workgroups_and_their_memory_follow_overrides(cx: &mut Context) -> Outcome {
    let wgsl = shader(
        "override side = 2u;
        var<workgroup> tile: array<u32, 2 * side + 1>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(side, 2) fn f(@builtin(local_invocation_index) i: u32) {
            tile[i + 1] = i + 1;
            workgroupBarrier();
            out[i] = 10 * tile[i + 100] + tile[i];
        }",
    )?;
    let glsl = shader_file(
        "case.comp",
        "#version 450
        layout(local_size_x_id = 3, local_size_y = 2) in;
        layout(binding = 0) buffer Out { uint words[]; };
        void main() { words[gl_LocalInvocationIndex] = 10 * gl_WorkGroupSize.x + gl_LocalInvocationID.y; }",
    )?;
    let options = ComputePipeline::builder;
    for (options, expected) in [
        (options(&wgsl), [40u32, 41, 42, 43, 0, 0, 0, 0]),
        (options(&wgsl).constant("side", 3), [60, 61, 62, 63, 64, 65, 0, 0]),
        (options(&glsl).constant("3", 3), [30, 30, 30, 31, 31, 31, 0, 0]),
    ] {
        let pipeline = cx.require(Capability::Compute, options.build(cx))?;
        let out = Buffer::storage(&[0u32; 8]).build(cx)?;
        let mut frame = cx.frame();
        frame.compute("once", |compute| {
            compute.pipeline(&pipeline);
            compute.set(0, 0, &out);
            compute.dispatch(1, 1, 1);
        });
        let bytes = frame.read_buffer(&out);
        frame.submit()?;
        compare(8, &bytemuck::pod_collect_to_vec(&bytes.await?), &expected, 0.0)?;
    }
    expect_error(options(&wgsl).constant("side", 0).build(cx), ErrorKind::Size, &["side"])?;
    expect_error(options(&wgsl).constant("side", 1 << 20).build(cx), ErrorKind::Limit, &["1048576"])
}

async fn wrong_overrides_are_refused(cx: &mut Context) -> Outcome {
    let shader = wgsl(OVERRIDES, "return vec4(required);")?;
    let with = |name, value: f64| Pipeline::quad(&shader).constant(name, value).build(cx);
    expect_error(
        Pipeline::quad(&shader).build(cx),
        ErrorKind::Shader,
        &["required", "no default"],
    )?;
    expect_error(with("requierd", 1.0), ErrorKind::Shader, &["requierd"])?;
    expect_error(with("required", -1.0), ErrorKind::Invalid, &["required", "u32"])?;
    expect_error(with("gain", f64::INFINITY), ErrorKind::Invalid, &["gain", "finite"])
}

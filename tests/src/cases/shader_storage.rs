//! Storage in shaders: its formats and shapes, its atomics, and writes from fragment shaders.

use crate::kit::*;

cases![
    every_storage_format_is_read_and_written_in_one_shader,
    storage_textures_of_each_shape_are_measured_and_bounded,
    fragments_write_storage_and_count_atomically,
    early_tests_keep_hidden_fragments_from_writing,
    atomics_on_texels_give_the_old_value,
];

/// Runs one workgroup. Binding 0 is the texture, and binding 1 a buffer of four words to give back.
async fn run(cx: &mut Context, pipeline: &ComputePipeline, texture: &Texture) -> Outcome<Vec<u32>> {
    let out = Buffer::storage(&[0u32; 4]).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("once", |compute| {
        compute.pipeline(pipeline);
        compute.set(0, 0, texture);
        compute.set(0, 1, &out);
        compute.dispatch(1, 1, 1);
    });
    let bytes = frame.read_buffer(&out);
    frame.submit()?;
    Ok(bytemuck::pod_collect_to_vec(&bytes.await?))
}

fn kernel(cx: &Context, texture: &str, body: &str) -> Result<ComputePipeline> {
    let source = format!(
        "@group(0) @binding(0) var t: texture_storage_{texture};
        @group(0) @binding(1) var<storage, read_write> out: vec4u;
        @compute @workgroup_size(1) fn f() {{ {body} }}"
    );
    ComputePipeline::builder(&shader(&source)?).build(cx)
}

async fn every_storage_format_is_read_and_written_in_one_shader(cx: &mut Context) -> Outcome {
    use Format::*;
    cx.require(Capability::Compute, Texture::sized(1, 1).storage().build(cx))?;
    #[rustfmt::skip]
    let formats = [
        (R8, "r8unorm"), (R8Snorm, "r8snorm"), (R8Uint, "r8uint"), (R8Sint, "r8sint"),
        (R16, "r16unorm"), (R16Snorm, "r16snorm"), (R16Uint, "r16uint"), (R16Sint, "r16sint"),
        (R16F, "r16float"), (R32Uint, "r32uint"), (R32Sint, "r32sint"), (R32F, "r32float"),
        (Rg8, "rg8unorm"), (Rg8Snorm, "rg8snorm"), (Rg8Uint, "rg8uint"), (Rg8Sint, "rg8sint"),
        (Rg16, "rg16unorm"), (Rg16Snorm, "rg16snorm"), (Rg16Uint, "rg16uint"), (Rg16Sint, "rg16sint"),
        (Rg16F, "rg16float"), (Rg32Uint, "rg32uint"), (Rg32Sint, "rg32sint"), (Rg32F, "rg32float"),
        (Rgba8, "rgba8unorm"), (Rgba8Snorm, "rgba8snorm"), (Rgba8Uint, "rgba8uint"), (Rgba8Sint, "rgba8sint"),
        (Rgba16, "rgba16unorm"), (Rgba16Snorm, "rgba16snorm"), (Rgba16Uint, "rgba16uint"),
        (Rgba16Sint, "rgba16sint"), (Rgba16F, "rgba16float"), (Rgba32Uint, "rgba32uint"),
        (Rgba32Sint, "rgba32sint"), (Rgba32F, "rgba32float"), (Bgra8, "bgra8unorm"),
        (Rgb10A2, "rgb10a2unorm"), (Rgb10A2Uint, "rgb10a2uint"), (Rg11B10F, "rg11b10ufloat"),
    ];
    let writable = Format::ALL.iter().filter(|format| cx.caps().format(**format).storage);
    let unnamed = writable.filter(|format| !formats.iter().any(|known| known.0 == **format));
    assert_eq!(unnamed.collect::<Vec<_>>(), [] as [&Format; 0], "no shader can name these");
    for (format, name) in formats {
        // It reads back what it has just stored. Floats hold thirds, which two bits can.
        let (value, scale) = match format.scalar() {
            Scalar::Float => ("vec4(1, 2, 3, 2) / 3.0", "3"),
            _ => ("vec4(1, 2, 3, 2)", "1"),
        };
        let body = format!(
            "textureStore(t, vec2(1, 0), {value});
            out = vec4u(round(vec4f(textureLoad(t, vec2(1 + out.x, 0))) * {scale}));"
        );
        let pipeline = kernel(cx, &format!("2d<{name}, read_write>"), &body);
        if !cx.caps().format(format).storage {
            expect_error(pipeline, ErrorKind::Format, &[&format!("{format:?}")])?;
            continue;
        }
        let texture = Texture::sized(2, 1).format(format).storage().build(cx)?;
        let (got, channels) = (run(cx, &pipeline?, &texture).await?, format.channels() as usize);
        compare(4, &got[..channels], &[1, 2, 3, 2][..channels], 0.0)
            .map_err(|stop| stop.during(name))?;
    }
    Ok(())
}

async fn storage_textures_of_each_shape_are_measured_and_bounded(cx: &mut Context) -> Outcome {
    let sized = |height| Texture::sized(3, height).format(Format::R32Uint).storage();
    // The shape, its texture, its size as four digits, its last texel, and one just outside it.
    let shapes = [
        ("1d", sized(1), "textureDimensions(t)", 3, "2", "3"),
        ("2d", sized(2), "dot(textureDimensions(t), vec2(1, 10))", 23, "vec2(2, 1)", "vec2(2, 2)"),
        (
            "2d_array",
            sized(2).array(4),
            "textureDimensions(t).y + 10 * textureNumLayers(t)",
            42,
            "vec2(2, 1), 3",
            "vec2(2, 1), 4",
        ),
        (
            "3d",
            sized(2).volume(4),
            "dot(textureDimensions(t), vec3(1, 10, 100))",
            423,
            "vec3(2, 1, 3)",
            "vec3(2, 1, 4)",
        ),
    ];
    for (shape, texture, measure, size, last, outside) in shapes {
        let body = format!(
            "textureStore(t, {last}, vec4(7)); textureStore(t, {outside}, vec4(9));
            out = vec4({measure}, textureLoad(t, {last}).r, textureLoad(t, {outside}).r, 0);"
        );
        let pipeline = kernel(cx, &format!("{shape}<r32uint, read_write>"), &body);
        let (pipeline, texture) = (cx.require(Capability::Compute, pipeline)?, texture.build(cx)?);
        let got = run(cx, &pipeline, &texture).await?;
        compare(4, &got, &[size, 7, 0, 0], 0.0).map_err(|stop| stop.during(shape))?;
    }
    Ok(())
}

fn writing(cx: &Context, options: PipelineBuilder) -> Outcome<Pipeline> {
    let pipeline = options.build(cx);
    if !cx.caps().has(Capability::StorageInDraws) {
        return cx.require(Capability::StorageInDraws, pipeline);
    }
    cx.require(Capability::FragmentStorageWrites, pipeline)
}

async fn fragments_write_storage_and_count_atomically(cx: &mut Context) -> Outcome {
    let shader = shader(
        "struct Tally { count: atomic<u32>, columns: array<atomic<u32>, 3> }
        @group(0) @binding(0) var<storage, read_write> tally: Tally;
        @group(0) @binding(1) var mirrored: texture_storage_2d<r32uint, write>;
        @fragment fn f(@builtin(position) at: vec4f) -> @location(0) vec4f {
            let pixel = vec2u(at.xy);
            // The derivative keeps helpers running, which must write nothing.
            if dpdx(at.x) < 0.5 || all(pixel == vec2(1, 1)) { discard; }
            atomicAdd(&tally.count, 1);
            atomicAdd(&tally.columns[pixel.x], pixel.y + 1);
            textureStore(mirrored, vec2(2 - pixel.x, pixel.y), vec4(10 * pixel.y + pixel.x + 1));
            return vec4(1);
        }",
    )?;
    let pipeline = writing(cx, Pipeline::quad(&shader))?;
    let tally = Buffer::storage(&[0u32; 4]).build(cx)?;
    let mirrored = Texture::sized(3, 3).format(Format::R32Uint).storage().build(cx)?;
    let target = RenderTarget::sized(3, 3).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&target), |draw| {
        draw.pipeline(&pipeline);
        draw.set(0, 0, &tally);
        draw.set(0, 1, &mirrored);
        draw.quad(&pipeline);
    });
    let (counts, texels) = (frame.read_buffer(&tally), frame.read(&mirrored));
    frame.submit()?;
    compare(4, &bytemuck::pod_collect_to_vec(&counts.await?), &[8u32, 6, 4, 6], 0.0)?;
    texels.await?.expect(&[3u32, 2, 1, 13, 0, 11, 23, 22, 21])
}

async fn early_tests_keep_hidden_fragments_from_writing(cx: &mut Context) -> Outcome {
    let shader = shader(
        "@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
        @fragment @early_depth_test(force) fn f() -> @location(0) vec4f { atomicAdd(&count, 1); return vec4(1); }",
    )?;
    // A quad lies at depth 0, so it passes only in the one pixel that is cleared to more.
    let pipeline = writing(cx, Pipeline::quad(&shader).depth(Depth::test(Compare::Less)))?;
    let count = Buffer::storage(&[0u32]).build(cx)?;
    let target = RenderTarget::sized(3, 2).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&RenderPass::new(&target), |draw| {
        draw.clear_depth(0.0);
        draw.viewport(Rect::new(1, 1, 1, 1));
        draw.clear_depth(0.5);
        draw.viewport(None);
        draw.pipeline(&pipeline);
        draw.set(0, 0, &count);
        draw.quad(&pipeline);
    });
    let count = frame.read_buffer(&count);
    frame.submit()?;
    assert_eq!(count.await?, 1u32.to_le_bytes());
    Ok(())
}

async fn atomics_on_texels_give_the_old_value(cx: &mut Context) -> Outcome {
    let texture = Texture::sized(2, 1).array(2).format(Format::R32Sint).storage();
    let texture = cx.require(Capability::Compute, texture.data(&[1, 2, 3, 4]).build(cx))?;
    let wgsl = kernel(
        cx,
        "2d_array<r32sint, atomic>",
        "textureAtomicAdd(t, vec2(1, 0), 1, 10); textureAtomicMin(t, vec2(0), 1, -5); out.x = 1;",
    );
    run(cx, &cx.require(Capability::TextureAtomics, wgsl)?, &texture).await?;
    let glsl = shader_file(
        "case.comp",
        "#version 450
        layout(binding = 0, r32i) uniform iimage2DArray t;
        layout(binding = 1) buffer Out { ivec4 old; };
        void main() {
            old.x = imageAtomicExchange(t, ivec3(1, 0, 1), 20);
            old.y = imageAtomicCompSwap(t, ivec3(1, 0, 1), 20, 30);
            old.z = imageAtomicCompSwap(t, ivec3(1, 0, 1), 20, 40) + imageAtomicOr(t, ivec3(1, 0, 1), 1);
            old.w = -imageAtomicMax(t, ivec3(0, 0, 1), 6);
        }",
    )?;
    let pipeline = ComputePipeline::builder(&glsl).build(cx)?;
    compare(4, &run(cx, &pipeline, &texture).await?, &[14, 20, 60, 5], 0.0)?;
    cx.read(texture.layer(0)).await?.expect(&[1, 2])?;
    cx.read(texture.layer(1)).await?.expect(&[6, 31])
}

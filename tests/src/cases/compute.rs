//! Dispatches, storage buffers and textures, and indirect calls.

use crate::kit::*;

cases![
    all_of_compute_is_one_capability,
    each_dispatch_sees_the_writes_before_it,
    a_storage_texture_passes_between_draws_and_dispatches,
    a_compute_pass_makes_vertices_and_indirect_arguments,
    a_draw_reads_what_a_dispatch_stored,
    indirect_draws_are_cut_down_to_their_buffers,
    indirect_dispatches_over_the_limit_do_not_run,
    stores_out_of_range_touch_no_other_memory,
    misuse_in_a_compute_pass_is_refused,
];

/// Each invocation turns its number n into 10n + digit.
const APPEND: &str = "
@group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
var<immediate> digit: u32;
@compute @workgroup_size(1) fn append(@builtin(global_invocation_id) id: vec3u) {
    numbers[id.x] = numbers[id.x] * 10u + digit;
}";

/// Mirrors a texture left to right.
const MIRROR: &str = "
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var mirrored: texture_storage_2d<rgba8unorm, write>;
@compute @workgroup_size(1) fn mirror(@builtin(global_invocation_id) id: vec3u) {
    textureStore(mirrored, id.xy, textureLoad(source, vec2(1u - id.x, id.y), 0));
}";

/// Adds a fifth of white to the pixel that each vertex names, on a 4x1 target.
const POINTS: &str = "
@vertex fn point(@location(0) x: u32) -> @builtin(position) vec4f {
    return vec4f((f32(x) + 0.5) / 2.0 - 1.0, 0.0, 0.5, 1.0);
}
@fragment fn count() -> @location(0) f32 { return 0.2; }";

fn kernel(cx: &Context, wgsl: &str) -> Outcome<ComputePipeline> {
    cx.require(Capability::Compute, ComputePipeline::builder(&shader(wgsl)?).build(cx))
}

fn indirect(cx: &Context, words: &[u32]) -> Outcome<Buffer> {
    cx.require(Capability::Compute, Buffer::storage(words).also(BufferUsage::INDIRECT).build(cx))
}

fn points(device: &Device) -> Result<(Pipeline, RenderTarget)> {
    let pipeline = Pipeline::builder(&shader(POINTS)?).vertices(&[VertexFormat::Uint]);
    let pipeline = pipeline.topology(Topology::Points).blend(Blend::ADD).build(device)?;
    Ok((pipeline, RenderTarget::sized(4, 1).format(Format::R8).build(device)?))
}

fn append(compute: &mut Compute<'_>, pipeline: &ComputePipeline, numbers: &Buffer, digit: u32) {
    compute.pipeline(pipeline);
    compute.set(0, 0, numbers);
    compute.uniforms(&digit);
}

async fn words(readback: Readback<Vec<u8>>) -> Result<Vec<u32>> {
    Ok(readback.await?.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
}

async fn all_of_compute_is_one_capability(cx: &mut Context) -> Outcome {
    let cx = &mut cx.another(|builder| builder.portable(true))?;
    let refused =
        |result: Result<()>| expect_error(result, ErrorKind::Unsupported(Capability::Compute), &[]);
    refused(ComputePipeline::builder(&shader(APPEND)?).build(cx).map(drop))?;
    refused(Buffer::storage(&[0_u32]).build(cx).map(drop))?;
    refused(Buffer::zeroed(BufferUsage::INDIRECT, 16).build(cx).map(drop))?;
    refused(Texture::sized(1, 1).storage().build(cx).map(drop))?;
    refused(Node::new(ComputePass::new(|_, ()| {})).render(cx, &mut ()))
}

async fn each_dispatch_sees_the_writes_before_it(cx: &mut Context) -> Outcome {
    let (pipeline, numbers) = (kernel(cx, APPEND)?, Buffer::storage(&[1_u32, 2, 3]).build(cx)?);
    let mut frame = cx.frame();
    frame.compute("twice", |compute| {
        append(compute, &pipeline, &numbers, 4);
        compute.dispatch(3, 1, 1);
        compute.dispatch(3, 0, 1);
        compute.uniforms(&5_u32);
        compute.dispatch(2, 1, 1);
    });
    let midway = frame.read_buffer(&numbers);
    numbers.write(&frame, 4, &[9_u32])?;
    frame.compute("again", |compute| {
        append(compute, &pipeline, &numbers, 6);
        compute.dispatch(3, 1, 1);
    });
    let last = frame.read_buffer(&numbers);
    frame.submit()?;
    assert_eq!(cx.counters().dispatches, 3);
    assert_eq!([words(midway).await?, words(last).await?], [[145, 245, 34], [1456, 96, 346]]);
    Ok(())
}

async fn a_storage_texture_passes_between_draws_and_dispatches(cx: &mut Context) -> Outcome {
    let (mirror, paint, blit) = (kernel(cx, MIRROR)?, Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    let [a, b] = [(); 2].map(|()| Texture::sized(2, 2).storage().build(cx));
    let (a, b, output) = (a?, b?, RenderTarget::sized(2, 2).build(cx)?);
    let on_b = RenderTarget::builder().color_buffer(&b).build(cx)?;
    let mut frame = cx.frame();
    let drawn = frame.local(RenderTarget::sized(2, 2).samples(4))?;
    frame.run(&RenderPass::new(&drawn), |draw| paint.quadrants(draw));
    frame.compute("mirror", |compute| {
        compute.pipeline(&mirror);
        for (from, to, rows) in [(drawn.color(0), &a, 2), (a.level(0), &b, 1)] {
            compute.set(0, 0, from);
            compute.set(0, 1, to);
            compute.dispatch(2, rows, 1);
        }
    });
    frame.run(&RenderPass::new(&on_b), |draw| paint.fill(draw, [1, 1, 1, 1], CYAN, 0.5));
    frame.run(&RenderPass::new(&output), |draw| blit.draw(draw, &a));
    frame.submit()?;
    cx.read(&output).await?.expect(&grid("GR WB"))?;
    cx.read(&b).await?.expect(&grid("RG 0C"))
}

async fn a_compute_pass_makes_vertices_and_indirect_arguments(cx: &mut Context) -> Outcome {
    let (pipeline, (dots, target)) = (kernel(cx, APPEND)?, points(cx)?);
    let vertices = Buffer::storage(&[0_u32; 4]).also(BufferUsage::VERTEX).build(cx)?;
    let shared = (vertices, indirect(cx, &[0; 4])?);
    let simulate =
        ComputePass::new(move |compute, (vertices, arguments): &mut (Buffer, Buffer)| {
            append(compute, &pipeline, vertices, 3);
            compute.dispatch(1, 1, 1);
            // Two vertices, twice.
            append(compute, &pipeline, arguments, 2);
            compute.dispatch(2, 1, 1);
        });
    let mut graph = FrameGraph { passes: vec![Node::new(simulate).named("simulate")] };
    graph.add(Node::draw(RenderPass::new(&target), move |draw, (vertices, arguments)| {
        draw.pipeline(&dots);
        draw.vertex_buffer(0, vertices);
        draw.draw_indirect(arguments, 0);
    }));
    let mut frame = cx.frame();
    graph.record(&mut frame, &mut { shared });
    assert_eq!(frame.plan()?.steps[0].passes, ["simulate"]);
    frame.submit()?;
    cx.read(&target).await?.expect(&[102_u8, 0, 0, 102])
}

async fn a_draw_reads_what_a_dispatch_stored(cx: &mut Context) -> Outcome {
    let show = "@group(0) @binding(0) var<storage> numbers: array<u32>;
        @fragment fn show(@builtin(position) at: vec4f) -> @location(0) u32 { return numbers[u32(at.x)]; }";
    let (pipeline, numbers) = (kernel(cx, APPEND)?, Buffer::storage(&[1_u32, 2]).build(cx)?);
    let show = cx.require(Capability::StorageInDraws, cx.quad(show))?;
    let target = RenderTarget::sized(2, 1).format(Format::R32Uint).build(cx)?;
    let (mut frame, mut pictures) = (cx.frame(), Vec::new());
    for digit in [7, 8] {
        frame.compute("append", |compute| {
            append(compute, &pipeline, &numbers, digit);
            compute.dispatch(2, 1, 1);
        });
        frame.run(&RenderPass::new(&target), |draw| {
            draw.set(0, 0, &numbers);
            draw.quad(&show);
        });
        pictures.push(frame.read(&target));
    }
    frame.submit()?;
    pictures.remove(0).await?.expect(&[17_u32, 27])?;
    pictures.remove(0).await?.expect(&[178_u32, 278])
}

async fn indirect_draws_are_cut_down_to_their_buffers(cx: &mut Context) -> Outcome {
    const MOST: u32 = u32::MAX;
    let (dots, target) = points(cx)?;
    let (vertices, indices) =
        (Buffer::vertices(&[1_u32, 2, 3]).build(cx)?, Buffer::indices(&[1_u16, 0]).build(cx)?);
    for (arguments, hits) in [
        (&[2, 1, 1, 0][..], [0, 0, 1, 1]),
        (&[MOST, 2, 0, 70_000], [0, 2, 2, 2]),
        // No instance has a higher index than this.
        (&[MOST, 2, 0, MOST], [0; 4]),
        (&[MOST, 1, MOST, 0], [0; 4]),
        (&[3, 0, 0, 0], [0; 4]),
        (&[1, 3, 0, 1, 0], [0, 0, 0, 3]),
        (&[MOST, 1, 1, 0, 70_000], [0, 1, 0, 0]),
        (&[2, 1, MOST, 0, 0], [0; 4]),
    ] {
        let buffer = indirect(cx, &[&[MOST], arguments].concat())?;
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&dots);
            draw.vertex_buffer(0, &vertices);
            draw.index_buffer(&indices);
            match arguments.len() {
                4 => draw.draw_indirect(&buffer, 4),
                _ => draw.draw_indexed_indirect(&buffer, 4),
            }
        });
        drawn.await?.expect(&hits.map(|hits: u8| hits * 51)).round(arguments)?;
    }
    Ok(())
}

async fn indirect_dispatches_over_the_limit_do_not_run(cx: &mut Context) -> Outcome {
    let (pipeline, numbers) = (kernel(cx, APPEND)?, Buffer::storage(&[0_u32; 3]).build(cx)?);
    let over = cx.caps().limits.workgroups + 1;
    let arguments = indirect(cx, &[2, 1, 1, over, 1, 1, 1, 1, u32::MAX, 3, 0, 1, 0, 0, 0])?;
    let mut frame = cx.frame();
    frame.compute("append", |compute| {
        for call in 0..4 {
            append(compute, &pipeline, &numbers, call + 1);
            compute.dispatch_indirect(&arguments, call * 12);
        }
    });
    arguments.write(&frame, 0, &[0_u32; 3])?;
    frame.compute("counted by a dispatch", |compute| {
        append(compute, &pipeline, &arguments, 1);
        compute.dispatch(3, 1, 1);
        append(compute, &pipeline, &numbers, 9);
        compute.dispatch_indirect(&arguments, 0);
    });
    let result = frame.read_buffer(&numbers);
    frame.submit()?;
    assert_eq!(words(result).await?, [19, 1, 0]);
    Ok(())
}

async fn stores_out_of_range_touch_no_other_memory(cx: &mut Context) -> Outcome {
    let pipeline = kernel(cx, APPEND)?;
    let start = cx.caps().limits.binding_alignment.max(16);
    let numbers = Buffer::zeroed(BufferUsage::STORAGE, start * 3).build(cx)?;
    let mut frame = cx.frame();
    frame.compute("too many", |compute| {
        append(compute, &pipeline, &numbers, 1);
        compute.set(0, 0, numbers.range(start..start + 8));
        compute.dispatch(start, 1, 1);
    });
    let result = frame.read_buffer(&numbers);
    frame.submit()?;
    let mut outside = words(result).await?;
    let inside: Vec<_> = outside.drain(start as usize / 4..start as usize / 4 + 2).collect();
    assert!(
        !inside.contains(&0) && outside.iter().all(|word| *word == 0),
        "{inside:?} {outside:?}"
    );
    Ok(())
}

async fn misuse_in_a_compute_pass_is_refused(cx: &mut Context) -> Outcome {
    let (mirror, arguments) = (kernel(cx, MIRROR)?, indirect(cx, &[1; 4])?);
    let (plain, storage) =
        (Texture::sized(2, 2).build(cx)?, Texture::sized(2, 2).storage().build(cx)?);
    let (uniform, over) =
        (Buffer::uniform(&[1_u32; 4]).build(cx)?, cx.caps().limits.workgroups + 1);
    type Misuse<'a> = &'a dyn Fn(&mut Compute<'_>);
    let misuses: [(ErrorKind, Misuse<'_>); 6] = [
        (ErrorKind::Feedback, &|compute| compute.set(0, 0, &storage)),
        (ErrorKind::Binding, &|compute| compute.set(0, 1, &plain)),
        (ErrorKind::Limit, &|compute| compute.dispatch(1, over, 1)),
        (ErrorKind::OutOfRange, &|compute| compute.dispatch_indirect(&arguments, 8)),
        (ErrorKind::OutOfRange, &|compute| compute.dispatch_indirect(&arguments, 2)),
        (ErrorKind::Binding, &|compute| compute.dispatch_indirect(&uniform, 0)),
    ];
    for (round, (kind, misuse)) in misuses.into_iter().enumerate() {
        let mut frame = cx.frame();
        frame.compute("careless", |compute| {
            compute.pipeline(&mirror);
            compute.set(0, 0, &plain);
            compute.set(0, 1, &storage);
            misuse(compute);
            compute.dispatch(2, 2, 1);
        });
        expect_error(frame.submit(), kind, &["careless"]).round(round)?;
    }
    cx.read(&storage).await?.expect_all(ZERO)
}

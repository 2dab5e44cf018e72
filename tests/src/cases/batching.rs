//! Batched draws and pooled meshes give the pixels of draws that are made one by one.

use crate::kit::*;

cases![
    each_draw_keeps_its_uniforms_material_and_mesh,
    overlapping_draws_keep_their_order_and_state,
    a_scissor_between_draws_keeps_their_mesh_and_material,
    large_uniforms_cross_every_boundary,
    long_runs_come_to_be_batched_unasked,
    a_pooled_mesh_follows_every_write,
    a_pooled_mesh_reads_none_of_its_neighbours,
    meshes_of_several_buffers_are_pooled_together,
    parts_of_large_buffers_are_pooled_whole,
    meshes_come_and_go_and_leave_nothing_behind,
    a_dropped_frame_asks_for_no_copy,
    vertex_and_instance_indices_read_as_ever,
    a_batched_prepass_and_a_plain_pass_agree_on_depth,
    a_list_is_batched_too,
    a_shader_of_the_first_version_is_batched,
];

const WIDTH: u32 = 64;

/// Puts a point on the pixel that its uniforms name, in a picture of so many rows. The vertex
/// shader gives `id`, and the fragment shader `result`.
fn points(rows: u32, uniforms: &str, inputs: &str, id: &str, result: &str) -> String {
    format!(
        "struct Uniforms {{ pixel: u32, value: u32, {uniforms} }} var<immediate> it: Uniforms;
        struct Out {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat, either) id: u32 }}
        @group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var taps: sampler;
        fn texel() -> u32 {{ return u32(textureSample(image, taps, vec2(1.25, 0.5)).r * 255 + 0.5); }}
        @vertex fn place({inputs}) -> Out {{
            let at = (vec2f(vec2u(it.pixel % {WIDTH}u, it.pixel / {WIDTH}u)) + 0.5) / vec2f({WIDTH}, {rows});
            return Out(vec4f(2 * at.x - 1, 1 - 2 * at.y, 0.5, 1), {id});
        }}
        @fragment fn sum(in: Out) -> @location(0) u32 {{ return {result}; }}"
    )
}

fn numbers(cx: &Context, rows: u32) -> Result<RenderTarget> {
    RenderTarget::sized(WIDTH, rows).format(Format::R32Uint).build(cx)
}

fn of_points(source: &str) -> Result<PipelineBuilder> {
    Ok(Pipeline::builder(&shader(source)?).topology(Topology::Points))
}

/// Shows the one attribute of each point, in one row.
fn attribute_shown(cx: &Context) -> Result<Pipeline> {
    let source = points(1, "", "@location(0) id: u32", "id", "in.id");
    of_points(&source)?.vertices(&[VertexFormat::Uint]).build(cx)
}

/// Draws a mesh for each pixel of a row, often enough for them to be pooled, and checks each time.
async fn expect_meshes(
    cx: &mut Context,
    pipeline: &Pipeline,
    meshes: &[Mesh],
    expected: &[u32],
) -> Outcome {
    let target = numbers(cx, 1)?;
    for frame in 0..3 {
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(pipeline);
            for (pixel, mesh) in (0_u32..).zip(meshes) {
                draw.uniforms(&[pixel, 0]);
                draw.mesh(mesh);
            }
        });
        drawn.await?.expect(expected).round(frame)?;
    }
    Ok(())
}

/// The draws that have been batched since the last call, and the driver calls that made them.
fn batched(cx: &Context) -> [u64; 2] {
    cx.diagnostics().take_batched()
}

async fn each_draw_keeps_its_uniforms_material_and_mesh(cx: &mut Context) -> Outcome {
    let result = "it.value * 100000 + texel() * 100 + in.id";
    let source = points(8, "", "@location(0) id: u32", "id", result);
    let pipeline = of_points(&source)?.vertices(&[VertexFormat::Uint]).build(cx)?;
    let samplers = [Wrap::Repeat, Wrap::Clamp].map(|wrap| Sampler::nearest().wrap(wrap).build(cx));
    let samplers = samplers.into_iter().collect::<Result<Vec<_>>>()?;
    // Material n shows n where it repeats, as even ones do, and n + 100 where it clamps.
    let (mut textures, mut materials, mut meshes) = (Vec::new(), Vec::new(), Vec::new());
    for n in 0..90_u8 {
        let texture = Texture::sized(2, 1).format(Format::R8).data(&[n, n + 100]).build(cx)?;
        let sampler = &samplers[usize::from(n % 2)];
        materials.push(Bindings::group(0).set(0, &texture).set(1, sampler).build(cx)?);
        textures.push(texture);
    }
    for n in 0..20_u32 {
        meshes.push(match n < 10 {
            true => Mesh::new(cx, &[99, n], &[0_u16, 1])?,
            false => Mesh::new(cx, &[99, 99, n], &[2_u32])?,
        });
    }
    let target = numbers(cx, 8)?;
    // How many draws have one material, how many one mesh, and whether they `set` the material.
    for round @ (per_material, per_mesh, sets) in [(1, 64, false), (16, 1, false), (1, 16, true)] {
        let choice = |at: u32| (at / per_material * 7 % 90, at / per_mesh * 20 / (512 / per_mesh));
        let value = |at| {
            let (material, mesh) = choice(at);
            (at + 1) * 100_000 + (material + material % 2 * 100) * 100 + mesh
        };
        for batching in [Batching::Off, Batching::Always, Batching::Always] {
            cx.diagnostics().set_batching(batching);
            let drawn = picture(cx, &target, |draw| {
                draw.pipeline(&pipeline);
                for at in 0..512 {
                    let (material, mesh) = choice(at);
                    if sets {
                        draw.set(0, 0, &textures[material as usize]);
                        draw.set(0, 1, &samplers[material as usize % 2]);
                    } else {
                        draw.bind(&materials[material as usize]);
                    }
                    draw.uniforms(&[at, at + 1]);
                    draw.mesh(&meshes[mesh as usize]);
                }
            });
            drawn.await?.expect(&Vec::from_iter((0..512).map(value))).round((round, batching))?;
            let draws = batched(cx)[0];
            // A tiling GPU does not batch what a fragment shader reads.
            let is_batched = batching != Batching::Off && !cx.caps().native.tiles;
            assert_eq!(draws, 512 * u64::from(is_batched), "{round:?}");
        }
    }
    Ok(())
}

async fn overlapping_draws_keep_their_order_and_state(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let source = "var<immediate> color: vec4f;
        struct Out { @builtin(position) at: vec4f, @location(0) color: vec4f }
        @vertex fn cover(@builtin(vertex_index) index: u32) -> Out {
            return Out(vec4f(f32(index % 3 & 1) * 4 - 1, f32(index % 3 & 2) * 2 - 1, 0, 1), color);
        }
        @fragment fn fill(in: Out) -> @location(0) vec4f { return in.color; }";
    let over = Pipeline::builder(&shader(source)?).blend(Blend::ALPHA).build(cx)?;
    let target = RenderTarget::sized(4, 1).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&over);
        // Half of red, green and blue in turn: as instances, as different draws, and with others between.
        for (column, firsts) in (0..).zip([[0, 0, 0], [0, 3, 6], [3, 3, 0], [0, 0, 0]]) {
            draw.viewport(Rect::new(column, 0, 1, 1));
            for (channel, first) in firsts.into_iter().enumerate() {
                let mut color = [0.0_f32, 0.0, 0.0, 0.5];
                color[channel] = 1.0;
                draw.uniforms(&color);
                draw.draw(first..first + 3);
                match (column, channel) {
                    (2, 1) => draw.draw_instanced(0..3, 2),
                    (3, 0) => draw.clear_color(Color::BLACK),
                    _ => {}
                }
            }
        }
    });
    let (halves, drawn) = ([32_u8, 64, 128, 255], drawn.await?.to_vec());
    assert_eq!(batched(cx)[0], 12);
    compare(4, &drawn, &[halves, halves, [8, 112, 128, 255], [0, 64, 128, 255]], 1.5)
}

async fn a_scissor_between_draws_keeps_their_mesh_and_material(cx: &mut Context) -> Outcome {
    let source = points(1, "", "@location(0) id: u32", "id", "texel() * 100 + in.id");
    let pipeline = of_points(&source)?.vertices(&[VertexFormat::Uint]).build(cx)?;
    let (target, meshes, sampler) =
        (numbers(cx, 1)?, meshes_of(cx, 0..8)?, Sampler::nearest().build(cx)?);
    let material = |n: u8| {
        let texture = Texture::sized(1, 1).format(Format::R8).data(&[n + 1]).build(cx)?;
        Bindings::group(0).set(0, &texture).set(1, &sampler).build(cx)
    };
    let materials = (0..3).map(material).collect::<Result<Vec<_>>>()?;
    // Every fifth point lies beside its scissor.
    let value = |at: u32| if at % 5 == 4 { 0 } else { (at % 3 + 1) * 100 + at / 8 };
    for batching in [Batching::Off, Batching::Always, Batching::Always] {
        cx.diagnostics().set_batching(batching);
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&pipeline);
            for at in 0..WIDTH {
                draw.scissor(Rect::new((at + at % 5 / 4) as i32, 0, 1, 1));
                draw.bind(&materials[at as usize % 3]);
                draw.uniforms(&[at, 0]);
                draw.mesh(&meshes[at as usize / 8]);
            }
        });
        drawn.await?.expect(&Vec::from_iter((0..WIDTH).map(value))).round(batching)?;
    }
    Ok(())
}

async fn large_uniforms_cross_every_boundary(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let id = "it.rest[it.rest[0].x % 63].w + it.value";
    let pipeline = of_points(&points(40, "rest: array<vec4u, 63>", "", id, "in.id"))?.build(cx)?;
    let target = numbers(cx, 40)?;
    // 2.6 MB in all. Some uniforms are never drawn with, and some twice.
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        for at in 0..2560_u32 {
            let mut words = [at; 256];
            words[4 * (1 + at as usize % 63) + 3] = 1000 * at;
            if at % 100 == 7 {
                draw.uniforms(&[0_u32; 256]);
            }
            draw.uniforms(&words);
            (0..1 + u32::from(at % 50 == 3)).for_each(|_| draw.draw(at / 9..at / 9 + 1));
        }
    });
    drawn.await?.expect(&Vec::from_iter((0..2560_u32).map(|at| 1001 * at)))?;
    let [draws, calls] = batched(cx);
    assert!(draws == 2612 && calls < 700, "{draws} draws in {calls} calls");
    Ok(())
}

async fn long_runs_come_to_be_batched_unasked(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Auto);
    let pipeline = of_points(&points(1, "", "", "it.value", "in.id"))?.build(cx)?;
    let target = numbers(cx, 1)?;
    for _ in 0..5000 {
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&pipeline);
            for pixel in 0..WIDTH {
                draw.uniforms(&[pixel, pixel * pixel]);
                draw.draw(0..1);
            }
        });
        drawn.await?.expect(&Vec::from_iter((0..WIDTH).map(|pixel| pixel * pixel)))?;
        match batched(cx) {
            [0, 0] => {}
            counts => return compare(2, &counts.map(|it| it as u32), &[WIDTH, 1], 0.0),
        }
    }
    Err(Stop::fail("no frame was batched"))
}

fn meshes_of(cx: &Context, values: impl Iterator<Item = u32>) -> Result<Vec<Mesh>> {
    values.map(|value| Mesh::new(cx, &[1000 + value, value], &[1_u16])).collect()
}

async fn a_pooled_mesh_follows_every_write(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let (pipeline, meshes) = (attribute_shown(cx)?, meshes_of(cx, 0..WIDTH)?);
    let mut expected = Vec::from_iter(0..WIDTH);
    expect_meshes(cx, &pipeline, &meshes, &expected).await?;

    meshes[1].vertices.write(cx, 4, &[71_u32])?;
    meshes[2].indices.write(cx, 0, &[0_u16])?;
    meshes[3].vertices.write(&cx.loader(), 4, &[73_u32])?;
    let target = numbers(cx, 1)?;
    let mut frame = cx.frame();
    frame.copy(&meshes[9].vertices, &meshes[4].vertices);
    frame.clear_buffer(&meshes[5].vertices);
    frame.copy(&meshes[2].indices, &meshes[6].indices);
    // A draw sees the writes before it, and none after.
    for pixel in [0_u32, 1] {
        frame.run(&RenderPass::new(&target), |draw| {
            draw.pipeline(&pipeline);
            draw.uniforms(&[pixel, 0]);
            draw.mesh(&meshes[7]);
        });
        meshes[7].vertices.write(&frame, 4, &[77_u32])?;
    }
    let both = frame.read(target.rect(Rect::new(0, 0, 2, 1)));
    frame.submit()?;
    both.await?.expect(&[7_u32, 77])?;
    let loader = cx.loader();
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.uniforms(&[0_u32, 0]);
        draw.mesh(&meshes[10]);
        meshes[8].vertices.write(&loader, 4, &[78_u32]).expect("it is in range");
        draw.mesh(&meshes[8]);
    });
    assert_eq!(drawn.await?.to_vec::<u32>()[0], 78);
    expected[1..9].copy_from_slice(&[71, 1002, 73, 9, 0, 1006, 77, 78]);
    expect_meshes(cx, &pipeline, &meshes, &expected).await
}

async fn a_pooled_mesh_reads_none_of_its_neighbours(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let (pipeline, meshes) = (attribute_shown(cx)?, meshes_of(cx, 1..=WIDTH)?);
    expect_meshes(cx, &pipeline, &meshes, &Vec::from_iter(1..=WIDTH)).await?;
    // Its index suits a longer mesh, with which it is pooled.
    let longer = Mesh::new(cx, &[5_u32; 8], &[7_u16])?;
    let target = numbers(cx, 1)?;
    for _ in 0..3 {
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&pipeline);
            draw.uniforms(&[0_u32, 0]);
            draw.mesh(&longer);
            draw.uniforms(&[1_u32, 0]);
            draw.vertex_buffer(0, &meshes[20].vertices);
            draw.draw_indexed(0..1);
            draw.uniforms(&[2_u32, 0]);
            draw.mesh(&meshes[20]);
            draw.uniforms(&[3_u32, 0]);
            draw.draw_indexed_range(0..1, 6, 0..1);
            draw.uniforms(&[4_u32, 0]);
            draw.draw_indexed_range(0..1, -1, 0..1);
            draw.uniforms(&[5_u32, 0]);
            draw.vertex_buffer_at(0, &meshes[30].vertices, 4);
            draw.draw(0..1);
        });
        let drawn = drawn.await?.to_vec::<u32>();
        assert_eq!([drawn[0], drawn[2], drawn[4], drawn[5]], [5, 21, 1021, 31]);
        // Robust access gives zero, or any of the buffer's own bytes.
        assert!([1, 3].iter().all(|&at| [0, 21, 1021].contains(&drawn[at])), "{drawn:?}");
    }
    Ok(())
}

async fn meshes_of_several_buffers_are_pooled_together(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let inputs = "@location(0) first: u32, @location(1) second: vec2u";
    let both = of_points(&points(1, "", inputs, "first * 1000 + second.y", "in.id"))?;
    let both = both.vertices(&[VertexFormat::Uint]).vertices(&[VertexFormat::Uint2]).build(cx)?;
    let (first_alone, target) = (attribute_shown(cx)?, numbers(cx, 1)?);
    let meshes = meshes_of(cx, 0..32)?;
    // Two meshes share each of these.
    let seconds = (0..16_u32).map(|n| Buffer::vertices(&[[9, 9], [9, 3 * n]]).build(cx));
    let seconds = seconds.collect::<Result<Vec<_>>>()?;
    for frame in 0..6 {
        let drawn = picture(cx, &target, |draw| {
            for (start, pipeline) in [(0_u32, &first_alone), (32, &both)] {
                draw.pipeline(pipeline);
                for (at, mesh) in (0..).zip(&meshes) {
                    draw.uniforms(&[start + at, 0]);
                    draw.vertex_buffer(0, &mesh.vertices);
                    draw.vertex_buffer(1, &seconds[at as usize / 2]);
                    draw.index_buffer(&mesh.indices);
                    if at % 8 == 5 { draw.draw(1..2) } else { draw.draw_indexed(0..1) }
                }
            }
        });
        let expected = (0..32_u32).chain((0..32).map(|at| at * 1000 + at / 2 * 3));
        drawn.await?.expect(&Vec::from_iter(expected)).round(frame)?;
    }
    Ok(())
}

async fn parts_of_large_buffers_are_pooled_whole(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let (pipeline, target) = (attribute_shown(cx)?, numbers(cx, 1)?);
    let page = |page: u32| {
        Mesh::new(cx, &Vec::from_iter((0..50_000).map(|at| 2 * at + page)), &[3_u32, 9])
    };
    let pages = [page(0)?, page(1)?];
    // The last draw's own index is inside its page, and the page's other index would not be.
    let base = |pixel: u32| if pixel == 63 { 49_995 } else { 700 * pixel };
    let mut calls = Vec::new();
    for frame in 0..3 {
        let drawn = picture(cx, &target, |draw| {
            draw.pipeline(&pipeline);
            for (pixel, page) in (0..WIDTH).zip(pages.iter().cycle()) {
                draw.uniforms(&[pixel, 0]);
                draw.vertex_buffer(0, &page.vertices);
                draw.index_buffer(&page.indices);
                draw.draw_indexed_range(0..1, base(pixel) as i32, 0..1);
            }
        });
        let expected = (0..WIDTH).map(|pixel| 2 * (base(pixel) + 3) + pixel % 2);
        drawn.await?.expect(&Vec::from_iter(expected)).round(frame)?;
        calls.push(batched(cx)[1]);
    }
    // Where there is a multi-draw, all but the last draw come to be one call.
    let has_multi_draw =
        cx.caps().backend == Backend::Vulkan || cx.caps().driver.starts_with("4.5");
    assert!(calls == [64, 2, 2] || !has_multi_draw && calls[2] == calls[0], "{calls:?}");
    Ok(())
}

async fn meshes_come_and_go_and_leave_nothing_behind(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let pipeline = attribute_shown(cx)?;
    let buffers = async |cx: &mut Context| -> Result<usize> {
        for _ in 0..2 {
            cx.frame().submit()?;
            let target = numbers(cx, 1)?;
            cx.read(&target).await?;
        }
        cx.trim()?;
        let objects = cx.memory_report().driver.objects;
        Ok(objects.iter().filter(|it| it.0.to_lowercase().contains("buffer")).map(|it| it.1).sum())
    };
    expect_meshes(cx, &pipeline, &meshes_of(cx, 0..WIDTH)?, &Vec::from_iter(0..WIDTH)).await?;
    let at_rest = buffers(cx).await?;
    let (mut meshes, mut values) = (meshes_of(cx, 0..WIDTH)?, Vec::from_iter(0..WIDTH));
    for round in 1..8 {
        for at in (round % 3..64).step_by(3) {
            values[at] += 100;
            meshes[at] = Mesh::new(cx, &vec![values[at]; 10 * round], &[10 * round as u32 - 1])?;
        }
        expect_meshes(cx, &pipeline, &meshes, &values).await.round(round)?;
    }
    drop(meshes);
    assert_eq!(buffers(cx).await?, at_rest);
    Ok(())
}

async fn a_dropped_frame_asks_for_no_copy(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let (pipeline, target) = (attribute_shown(cx)?, numbers(cx, 1)?);
    let meshes = |cx: &Context, add: u32| -> Result<Vec<_>> {
        (0..WIDTH).map(|value| Mesh::new(cx, &[value + add], &[0_u32])).collect()
    };
    let old = meshes(cx, 0)?;
    cx.read(&target).await?;
    cx.frame().run(&RenderPass::new(&target), |draw| {
        draw.pipeline(&pipeline);
        draw.uniforms(&[0_u32, 0]);
        old.iter().for_each(|mesh| draw.mesh(mesh));
    });
    // Their vertex buffers get the ids of the old index buffers.
    drop(old);
    let new = meshes(cx, 100)?;
    expect_meshes(cx, &pipeline, &new, &Vec::from_iter(100..100 + WIDTH)).await
}

async fn vertex_and_instance_indices_read_as_ever(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let meshes = meshes_of(cx, 0..WIDTH)?;
    expect_meshes(cx, &attribute_shown(cx)?, &meshes, &Vec::from_iter(0..WIDTH)).await?;
    for (built_in, index) in [("vertex_index", 1), ("instance_index", 0)] {
        let inputs = format!("@location(0) id: u32, @builtin({built_in}) index: u32");
        let pipeline = of_points(&points(1, "", &inputs, "id + 1000 * index", "in.id"))?;
        let pipeline = pipeline.vertices(&[VertexFormat::Uint]).build(cx)?;
        let expected = Vec::from_iter((0..WIDTH).map(|id| id + 1000 * index));
        expect_meshes(cx, &pipeline, &meshes, &expected).await.round(built_in)?;
    }
    Ok(())
}

async fn a_batched_prepass_and_a_plain_pass_agree_on_depth(cx: &mut Context) -> Outcome {
    let source = "struct Uniforms { camera: mat4x4f, model: mat4x4f } var<immediate> it: Uniforms;
        @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            let corner = vec2f(f32(index & 1), f32(index >> 1)) * 9.7 - 2.3;
            return it.camera * it.model * vec4f(corner, 0.31, 1);
        }
        @fragment fn white() -> @location(0) vec4f { return vec4f(1); }";
    let options = || Ok::<_, Error>(Pipeline::builder(&shader(source)?));
    let prepass = options()?.depth(Depth::write(Compare::Always)).color_mask(ColorMask::empty());
    let (prepass, main) =
        (prepass.build(cx)?, options()?.depth(Depth::test(Compare::Equal)).build(cx)?);
    let target = RenderTarget::sized(16, 4).depth_texture(true).build(cx)?;
    let matrix = |seed: i32| -> [f32; 16] {
        let noise = |at: usize| ((seed * 16 + at as i32) as f32).sin() * 0.013;
        std::array::from_fn(|at| f32::from(at % 5 == 0) + noise(at))
    };
    for (pipeline, batching) in [(&prepass, Batching::Always), (&main, Batching::Off)] {
        cx.diagnostics().set_batching(batching);
        RenderPass::new(&target).render(cx, |draw| {
            draw.pipeline(pipeline);
            for column in 0..16 {
                draw.scissor(Rect::new(column, 0, 1, 4));
                draw.uniforms(&[matrix(2 * column), matrix(2 * column + 1)]);
                draw.draw(0..3);
            }
        })?;
    }
    assert_eq!(batched(cx)[0], 16);
    cx.read(&target).await?.expect_all(WHITE)
}

async fn a_list_is_batched_too(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    let pipeline = of_points(&points(1, "", "", "it.value", "in.id"))?.build(cx)?;
    let part = |draw: &mut Draw<'_>, start: u32, add: u32| {
        draw.pipeline(&pipeline);
        for pixel in start..start + 16 {
            draw.uniforms(&[pixel, pixel + add]);
            draw.draw(0..1);
        }
    };
    let lists = [16, 32].map(|start| DrawList::record(|draw| part(draw, start, 500)));
    let target = numbers(cx, 1)?;
    for frame in 0..3 {
        let drawn = picture(cx, &target, |draw| {
            part(draw, 0, frame);
            lists.iter().for_each(|list| draw.list(list));
            part(draw, 48, frame);
        });
        let value = |pixel| pixel + if (16..48).contains(&pixel) { 500 } else { frame };
        drawn.await?.expect(&Vec::from_iter((0..WIDTH).map(value))).round(frame)?;
        // Vulkan encodes a list for good when it runs for the second time.
        let [draws, calls] = batched(cx);
        assert!(
            draws == 16 * calls && (draws == 64 || frame == 2 && draws == 32),
            "{draws}, {calls}"
        );
    }
    Ok(())
}

#[allow(unsafe_code)]
async fn a_shader_of_the_first_version_is_batched(cx: &mut Context) -> Outcome {
    cx.diagnostics().set_batching(Batching::Always);
    // SAFETY: the compiler made these bytes, and they are part of this program.
    let old = unsafe { Shader::from_compiled(include_bytes!("../../shaders/version-1.shader")) }?;
    let new = "struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) id: u32 }
        var<immediate> column: u32;
        @vertex fn place() -> Out { return Out(vec4f(f32(column) / 2 - 0.75, 0, 0, 1), 10); }";
    let pipeline = of_points(new)?.fragment(&old).fragment_entry("number").build(cx)?;
    let table = Texture::sized(4, 1).format(Format::R32Uint).data(&[1u32, 2, 3, 4]).build(cx)?;
    let target = RenderTarget::sized(4, 1).format(Format::R32Uint).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.pipeline(&pipeline);
        draw.set(0, 0, &table);
        for column in 0..4_u32 {
            draw.uniforms(&column);
            draw.draw(0..1);
        }
    });
    drawn.await?.expect(&[1_u32, 12, 23, 34])?;
    assert_eq!(batched(cx), if cx.caps().native.tiles { [0, 0] } else { [4, 1] });
    Ok(())
}

//! Binding resources, and what does not fit the shader.

use crate::kit::*;
use ErrorKind as Kind;

cases![
    groups_stay_bound_across_pipelines_and_single_changes,
    a_pipeline_samples_as_many_textures_as_the_limit_says,
    one_texture_is_read_through_two_samplers_and_by_both_stages,
    bindings_follow_a_texture_that_becomes_a_target,
    what_is_set_in_every_frame_follows_each_change,
    what_does_not_fit_the_shader_is_refused,
    another_devices_resources_are_refused,
];

fn texel(cx: &Context, ink: Rgba) -> Result<Texture> {
    Texture::sized(1, 1).data(&[ink]).build(cx)
}

/// Adds up the first texels of the textures at these groups and bindings.
fn sum_of(cx: &Context, slots: &[(u32, u32)]) -> Result<Pipeline> {
    let (mut declarations, mut sum) = (String::new(), String::new());
    for (group, binding) in slots {
        let name = format!("image_{group}_{binding}");
        declarations +=
            &format!("@group({group}) @binding({binding}) var {name}: texture_2d<f32>;");
        sum += &format!("+ textureLoad({name}, vec2(0), 0)");
    }
    cx.quad(&format!(
        "{declarations} @fragment fn f() -> @location(0) vec4f {{ return vec4f() {sum}; }}"
    ))
}

async fn groups_stay_bound_across_pipelines_and_single_changes(cx: &mut Context) -> Outcome {
    let (red, green, blue) = (texel(cx, RED)?, texel(cx, GREEN)?, texel(cx, BLUE)?);
    let pair = Bindings::group(0).set(0, &red).set(5, &green).build(cx)?;
    let (third, target) =
        (Bindings::group(2).set(1, &blue).build(cx)?, RenderTarget::sized(7, 1).build(cx)?);
    let (both, second) = (sum_of(cx, &[(0, 0), (0, 5)])?, sum_of(cx, &[(0, 5)])?);
    let (across, last) = (sum_of(cx, &[(0, 5), (2, 1)])?, sum_of(cx, &[(2, 1)])?);
    for frame in 0..2 {
        let drawn = picture(cx, &target, |draw| {
            draw.bind(&pair);
            draw.bind(&third);
            for (x, quad) in (0..).zip([&both, &last, &second, &across, &both, &across, &both]) {
                match x {
                    4 => draw.set(0, 0, &blue),
                    5 => draw.set(2, 1, &red),
                    6 => draw.bind(&pair),
                    _ => {}
                }
                draw.viewport(Rect::new(x, 0, 1, 1));
                draw.quad(quad);
            }
        });
        drawn.await?.expect(&grid("YBGCCYY")).round(frame)?;
    }
    Ok(())
}

async fn what_is_set_in_every_frame_follows_each_change(cx: &mut Context) -> Outcome {
    let quad = cx.quad(
        "@group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var taps: sampler;
        @group(0) @binding(2) var<uniform> added: vec4f;
        @fragment fn f() -> @location(0) vec4f {
            return textureSample(image, taps, vec2(1.25, 0.5)) + added;
        }",
    )?;
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let pair = |cx: &Context, inks: [Rgba; 2]| Texture::sized(2, 1).data(&inks).build(cx);
    let added = |cx: &Context, blue: f32| Buffer::uniform(&[0.0, 0.0, blue, 0.0]).build(cx);
    let (mut image, mut buffer) = (pair(cx, [RED, GREEN])?, added(cx, 0.0)?);
    let mut sampler = Sampler::nearest().build(cx)?;
    for (round, ink) in grid("GRMCBCM").into_iter().enumerate() {
        // What is made after a wait takes the id of what was dropped before it.
        match round {
            1 => {
                drop(sampler);
                cx.frame().submit()?;
                cx.read(&target).await?;
                sampler = Sampler::nearest().wrap(Wrap::Repeat).build(cx)?;
            }
            2 => {
                drop(buffer);
                cx.frame().submit()?;
                cx.read(&target).await?;
                buffer = added(cx, 1.0)?;
            }
            3 | 4 => {
                drop(image);
                cx.frame().submit()?;
                image = pair(cx, [if round == 3 { GREEN } else { BLACK }, RED])?;
            }
            5 => image.write(cx, &[GREEN, RED])?,
            6 => {
                let onto = RenderTarget::builder().color_buffer(&image).build(cx)?;
                clearing(&onto, RED)?.render(cx, |_| {})?;
            }
            _ => {}
        }
        // The first round outlasts the cache of groups.
        for _ in 0..if round == 0 { 20 } else { 2 } {
            let drawn = picture(cx, &target, |draw| {
                draw.set(0, 0, &image);
                draw.set(0, 1, &sampler);
                draw.set(0, 2, &buffer);
                draw.quad(&quad);
            });
            drawn.await?.expect(&[ink]).round(round)?;
        }
    }
    Ok(())
}

async fn a_pipeline_samples_as_many_textures_as_the_limit_says(cx: &mut Context) -> Outcome {
    let limit = cx.caps().limits.textures;
    // Only an array of textures reaches a higher limit.
    let most = limit.min(128);
    let slots: Vec<_> = (0..=most).map(|index| (index % 4, index / 4)).collect();
    let too_many = match limit > most {
        false => sum_of(cx, &slots),
        true => cx.quad(&format!(
            "enable wgpu_binding_array;
            @group(0) @binding(0) var all: binding_array<texture_2d<f32>, {}>;
            @fragment fn f() -> @location(0) vec4f {{ return textureLoad(all[0], vec2(0), 0); }}",
            limit + 1
        )),
    };
    assert!(most >= 16);
    expect_error(too_many, ErrorKind::Limit, &[])?;
    let (slots, target) = (&slots[..most as usize], RenderTarget::sized(1, 1).build(cx)?);
    let textures = (0..most).map(|index| texel(cx, [1, (index % 3 == 0).into(), 0, 255]));
    let (textures, sum) = (textures.collect::<Result<Vec<_>>>()?, sum_of(cx, slots)?);
    let drawn = picture(cx, &target, |draw| {
        for (&(group, binding), texture) in slots.iter().zip(&textures) {
            draw.set(group, binding, texture);
        }
        draw.quad(&sum);
    });
    drawn.await?.expect(&[[most as u8, most.div_ceil(3) as u8, 0, 255]])
}

async fn one_texture_is_read_through_two_samplers_and_by_both_stages(cx: &mut Context) -> Outcome {
    let source = "
        @group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var clamped: sampler;
        @group(1) @binding(0) var repeated: sampler;
        struct Out { @builtin(position) at: vec4f, @location(0) value: f32 }
        @vertex fn v(@builtin(vertex_index) i: u32) -> Out {
            let at = vec4f(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0, 1);
            return Out(at, textureSampleLevel(image, repeated, vec2(1.5), 0.0).r);
        }
        @fragment fn f(in: Out) -> @location(0) vec4f {
            let beyond = vec2(1.1);
            let both = vec2(textureSample(image, clamped, beyond).r, textureSample(image, repeated, beyond).r);
            return vec4f(both, in.value, 1);
        }";
    let pipeline = Pipeline::builder(&shader(source)?).build(cx)?;
    let image = Texture::sized(3, 1).format(Format::R8).data(&[10_u8, 20, 30]).build(cx)?;
    let (clamped, repeated) =
        (Sampler::nearest().build(cx)?, Sampler::nearest().wrap(Wrap::Repeat).build(cx)?);
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        draw.set(0, 0, &image);
        draw.set(0, 1, &clamped);
        draw.set(1, 0, &repeated);
        draw.quad(&pipeline);
    });
    drawn.await?.expect(&[[30_u8, 10, 20, 255]])
}

async fn bindings_follow_a_texture_that_becomes_a_target(cx: &mut Context) -> Outcome {
    let (texture, show) = (Texture::sized(1, 1).build(cx)?, sum_of(cx, &[(0, 0)])?);
    let (bindings, view) =
        (Bindings::group(0).set(0, &texture).build(cx)?, RenderTarget::sized(4, 1).build(cx)?);
    let show_at = |frame: &mut Frame<'_>, x| {
        frame.run(&RenderPass::new(&view), |draw| {
            draw.viewport(Rect::new(x, 0, 1, 1));
            draw.bind(&bindings);
            draw.quad(&show);
        });
    };
    let mut frame = cx.frame();
    show_at(&mut frame, 0);
    texture.write(&frame, &[RED])?;
    show_at(&mut frame, 1);
    let target = RenderTarget::builder().color_buffer(&texture).build(&frame)?;
    let mut unstored = clearing(&target, GREEN)?;
    unstored.set_store_color(false);
    frame.run(&unstored, |_| {});
    show_at(&mut frame, 2);
    target.resize(&frame, 2, 2)?;
    frame.run(&clearing(&target, BLUE)?, |_| {});
    drop((target, texture));
    show_at(&mut frame, 3);
    frame.submit()?;
    cx.read(&view).await?.expect(&grid("0RGB"))
}

async fn what_does_not_fit_the_shader_is_refused(cx: &mut Context) -> Outcome {
    let named = |name| Texture::sized(1, 1).name(name);
    let (cube, ids) =
        (named("cube").cube().build(cx)?, named("ids").format(Format::R8Uint).build(cx)?);
    let (flat, blit, buffer) =
        (named("flat").build(cx)?, Blit::new(cx)?, Buffer::uniform(&0).build(cx)?);
    let comparing = Sampler::nearest().compare(Compare::Less).build(cx)?;
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let table: [(_, _, Resource<'_>, _, &[_]); 10] = [
        (0, 0, (&cube).into(), Kind::Binding, &["blit", "\"image\"", "\"cube\""]),
        (0, 0, (&ids).into(), Kind::Binding, &["\"image\"", "\"ids\"", "R8Uint"]),
        (0, 0, (&buffer).into(), Kind::Binding, &["\"image\"", "buffer"]),
        (0, 0, (&comparing).into(), Kind::Binding, &["\"image\"", "sampler"]),
        (0, 1, (&flat).into(), Kind::Binding, &["\"filtering\"", "\"flat\""]),
        (0, 1, (&comparing).into(), Kind::Binding, &["\"filtering\"", "compare"]),
        (0, 0, flat.level(1).into(), Kind::OutOfRange, &["\"flat\""]),
        (0, 0, flat.rect(Rect::new(0, 0, 1, 1)).into(), Kind::Invalid, &["rectangle"]),
        (4, 0, (&flat).into(), Kind::OutOfRange, &["group 4"]),
        (0, u32::MAX, (&flat).into(), Kind::OutOfRange, &["binding 4294967295"]),
    ];
    for (group, binding, resource, kind, words) in table {
        let drawn = picture(cx, &target, |draw| {
            blit.draw(draw, &flat);
            draw.set(group, binding, resource);
            draw.draw(0..3);
        });
        expect_error(drawn.await, kind, words).round(words)?;
    }
    // Binding a group replaces all of it.
    let half = Bindings::group(0).set(0, &flat).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        blit.draw(draw, &flat);
        draw.bind(&half);
        draw.draw(0..3);
    });
    expect_error(drawn.await, Kind::MissingBinding, &["group 0, binding 1", "\"filtering\""])
}

async fn another_devices_resources_are_refused(cx: &mut Context) -> Outcome {
    let other = cx.another(|options| options)?;
    let (blit, texture) = (Blit::new(&other)?, texel(&other, RED)?);
    let mesh = Mesh::new(&other, &[0_u32], &[0_u16])?;
    let (bindings, theirs) =
        (Bindings::group(0).set(0, &texture).build(&other)?, other.back_buffer());
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let uses: [Calls<'_>; 7] = [
        &|draw| draw.pipeline(&blit.pipeline),
        &|draw| draw.bind(&bindings),
        &|draw| draw.set(0, 0, &texture),
        &|draw| draw.set(0, 0, &blit.sampler),
        &|draw| draw.set(0, 0, &mesh.vertices),
        &|draw| draw.vertex_buffer(0, &mesh.vertices),
        &|draw| draw.index_buffer(&mesh.indices),
    ];
    for (index, record) in uses.into_iter().enumerate() {
        expect_error(picture(cx, &target, record).await, Kind::WrongDevice, &[]).round(index)?;
        let list = DrawList::record(record);
        let listed = picture(cx, &target, |draw| draw.list(&list)).await;
        expect_error(listed, Kind::WrongDevice, &["draw list"]).round(index)?;
    }
    for refused in [
        RenderPass::new(&theirs).render(cx, |_| {}),
        theirs.resize(cx, 1, 1),
        texture.write(cx, &[RED]),
        mesh.vertices.write(cx, 0, &[1_u32]),
        blit.pipeline.prepare(cx, &target),
        cx.read(&texture).await.map(drop),
    ] {
        expect_error(refused, Kind::WrongDevice, &[])?;
    }
    Ok(())
}

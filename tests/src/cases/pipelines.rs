//! Sharing pipelines, building them early, and saving the driver's cache.

use crate::kit::*;
use upright_core::stored;

cases![
    equal_pipelines_are_shared_and_unequal_ones_are_not,
    pipelines_of_one_program_are_first_drawn_together_and_dropped_apart,
    a_prepared_pipeline_makes_nothing_at_its_first_draw,
    a_saved_cache_draws_alike_and_a_bad_one_is_ignored,
];

const WHITE_QUAD: &str = "@fragment fn f() -> @location(0) vec4f { return vec4f(1); }";

/// How many of the driver's pipelines and programs are alive.
pub fn built(device: &Device) -> usize {
    let objects = device.memory_report().driver.objects.into_iter();
    objects.filter(|(kind, _)| ["pipelines", "programs"].contains(kind)).map(|(_, n)| n).sum()
}

async fn equal_pipelines_are_shared_and_unequal_ones_are_not(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let options = || Result::<_>::Ok(Pipeline::quad(&Shader::compile("white.wgsl", WHITE_QUAD)?));
    let (before, first) = (built(cx), options()?.build(cx)?);
    first.prepare(cx, &target)?;
    let (one, second) = (built(cx), options()?.build(cx)?);
    second.prepare(cx, &target)?;
    assert!(before < one && built(cx) == one, "{before}, {one}, {}", built(cx));

    drop(first);
    let red = options()?.color_mask(ColorMask::R).build(cx)?;
    let culled = options()?.cull(Cull::Front).build(cx)?;
    let clockwise = options()?.cull(Cull::Front).front_face(FrontFace::Cw).build(cx)?;
    picture(cx, &target, |draw| draw.quad(&red)).await?.expect(&[RED])?;
    picture(cx, &target, |draw| draw.quad(&second)).await?.expect(&[WHITE])?;
    let one_way = picture(cx, &target, |draw| draw.quad(&culled)).await?;
    assert_ne!(picture(cx, &target, |draw| draw.quad(&clockwise)).await?, one_way);
    Ok(())
}

async fn pipelines_of_one_program_are_first_drawn_together_and_dropped_apart(
    cx: &mut Context,
) -> Outcome {
    let source = "override level = 0.0;
        @fragment fn f() -> @location(0) vec4f { return vec4f(vec3f(level / 255), 1); }";
    let (shader, target) = (shader(source)?, RenderTarget::sized(12, 1).build(cx)?);
    let programs = |device: &Device| {
        let objects = device.memory_report().driver.objects;
        objects
            .into_iter()
            .find(|(kind, _)| ["programs", "shader modules"].contains(kind))
            .map_or(0, |it| it.1)
    };
    let (mut all, mut counts) = (Vec::new(), Vec::new());
    for x in 0..12_u8 {
        let (level, channel) = (50 + x / 3 * 50, usize::from(x % 3));
        let mask = [ColorMask::R, ColorMask::G, ColorMask::B][channel];
        let pipeline =
            Pipeline::quad(&shader).constant("level", level).color_mask(mask).build(cx)?;
        let mut ink = BLACK;
        ink[channel] = level;
        all.push((x, pipeline, ink));
        counts.push(programs(cx));
    }
    assert!(counts[0] == counts[2] && counts[3] == counts[5], "{counts:?}");
    let record = |draw: &mut Draw<'_>, some: &[(u8, Pipeline, Rgba)]| {
        for (x, pipeline, _) in some {
            draw.viewport(Rect::new((*x).into(), 0, 1, 1));
            draw.quad(pipeline);
        }
    };
    // A frame that is dropped leaves its pipelines fit for the next.
    cx.frame().run(&RenderPass::new(&target), |draw| record(draw, &all[..2]));
    while !all.is_empty() {
        let (direct, listed) = all.split_at(all.len() / 2);
        let list = DrawList::record(|draw| record(draw, listed));
        let drawn = picture(cx, &target, |draw| {
            record(draw, direct);
            draw.list(&list);
        });
        let mut expected = [BLACK; 12];
        all.iter().for_each(|(x, _, ink)| expected[usize::from(*x)] = *ink);
        drawn.await?.expect(&expected).round(all.len())?;
        all = all.into_iter().skip(1).step_by(2).collect();
    }
    Ok(())
}

async fn a_prepared_pipeline_makes_nothing_at_its_first_draw(cx: &mut Context) -> Outcome {
    let white = Pipeline::quad(&shader(WHITE_QUAD)?).name("white").build(cx)?;
    let sized = || RenderTarget::sized(1, 1);
    for options in [sized(), sized().origin(Origin::Bottom), sized().samples(4).stencil(true)] {
        let (like, target) = (options.clone().build(cx)?, options.build(cx)?);
        picture(cx, &target, |_| {}).await?;
        white.prepare(cx, &like)?;
        let prepared = built(cx);
        picture(cx, &target, |draw| draw.quad(&white)).await?.expect(&[WHITE])?;
        assert_eq!(built(cx), prepared);
    }
    let ids = sized().format(Format::R8Uint).build(cx)?;
    expect_error(white.prepare(cx, &ids), ErrorKind::Shader, &["white", "R8Uint"])
}

/// Uses a texture, a sampler and uniforms, whose places a saved program must bring along.
async fn draw_scene(cx: &mut Context) -> Outcome<Vec<u8>> {
    let (paint, blit) = (Paint::new(cx, [2, 2])?, Blit::new(cx)?);
    let (target, texture) = (RenderTarget::sized(2, 2).build(cx)?, Texture::sized(2, 2));
    let texture = texture.data(&grid("RG BW")).build(cx)?;
    let drawn = picture(cx, &target, |draw| {
        blit.draw(draw, &texture);
        paint.fill(draw, [1, 0, 1, 1], CYAN, 0.5);
    });
    drawn.await?.expect(&grid("RC BW"))?;
    Ok(cx.pipeline_cache()?)
}

#[allow(unsafe_code)]
async fn a_saved_cache_draws_alike_and_a_bad_one_is_ignored(cx: &mut Context) -> Outcome {
    let saved = draw_scene(cx).await?;
    let changed = |at: usize| {
        let mut bytes = saved.clone();
        bytes[at] ^= 1;
        bytes
    };
    let (cut, newer, damaged) = (&saved[..saved.len() - 1], changed(5), changed(saved.len() - 1));
    // After the backend's byte, byte 8 is Vulkan's vendor and GL's binary format.
    let mut payload = stored::unseal(*b"UPPC", 1, &saved)?.to_vec();
    payload.iter_mut().skip(1 + 8).take(1).for_each(|byte| *byte ^= 1);
    let stale = stored::seal(*b"UPPC", 1, &payload);
    for (index, bytes) in [&saved[..], cut, &newer, &damaged, &[], &stale].into_iter().enumerate() {
        // SAFETY: each is this driver's own, fails its checksum, or names another driver.
        let mut again = cx.another(|options| unsafe { options.pipeline_cache(bytes) })?;
        draw_scene(&mut again).await.round(index)?;
    }
    Ok(())
}

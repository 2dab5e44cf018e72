//! Identity, versions, byte counts and the end of a target.

use crate::kit::*;

cases![
    ids_rise_and_are_never_reused,
    the_version_follows_resizes_and_destruction_alone,
    byte_length_sums_every_attachment,
    totals_follow_creation_resize_and_destruction,
    destroy_ends_only_what_the_target_made,
    a_drop_spares_textures_that_others_hold,
    a_destroyed_target_refuses_every_use,
    work_recorded_before_a_destroy_still_runs,
    a_pass_owns_neither_its_target_nor_its_shader,
    the_memory_report_names_each_image,
    a_thousand_resizes_leak_nothing,
    a_new_target_never_shows_old_memory,
];

const SHOW: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
    @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return textureLoad(source, vec2i(at.xy) % vec2i(textureDimensions(source)), 0);
    }";

fn totals(cx: &Context) -> (usize, u64) {
    (cx.live_render_target_count(), cx.texture_memory_bytes())
}

async fn ids_rise_and_are_never_reused(cx: &mut Context) -> Outcome {
    let other = cx.another(|options| options)?;
    let ids =
        [&*cx, &other, cx].map(|device| RenderTarget::sized(1, 1).build(device).unwrap().id());
    assert!(ids[0] < ids[1] && ids[1] < ids[2]);
    let numbers = ids
        .map(|id| id.to_string().strip_prefix("render-target-").unwrap().parse::<u64>().unwrap());
    assert!(numbers.is_sorted());
    Ok(())
}

async fn the_version_follows_resizes_and_destruction_alone(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).samples(4).build(cx)?;
    let first = target.version();
    let mut pass = clearing(&target, RED)?;
    pass.set_store_depth(true);
    pass.render(cx, |_| {})?;
    target.resize(cx, 2, 2)?;
    assert_eq!(target.version(), first);
    target.resize(cx, 3, 2)?;
    let second = target.version();
    target.destroy();
    assert!(first < second && second < target.version());
    Ok(())
}

async fn byte_length_sums_every_attachment(cx: &mut Context) -> Outcome {
    let sized = || RenderTarget::sized(10, 10);
    let with_stencil = sized().stencil(true).build(cx)?.byte_length();
    assert_eq!(with_stencil, if cx.caps().native.wide_depth_stencil { 1200 } else { 800 });
    let cube = Texture::sized(8, 8).cube().mipmaps().build(cx)?;
    let face = || RenderTarget::builder().color_buffer(&cube).depth(false);
    let expected = [
        (sized().depth(false), 400),
        (sized().depth_format(Format::Depth16), 600),
        (sized(), 800),
        (sized().format(Format::Rgb8).depth(false), 400),
        (sized().format(Format::Rgba16F).samples(4), 800 + 3200 + 1600),
        (sized().samples(4).depth_texture(true), 400 + 1600 + 400 + 1600),
        (RenderTarget::depth_only(10, 10), 400),
        (face().mip_level(1), 64),
        (face(), 256 + 64 + 16 + 4),
    ];
    for (index, (options, bytes)) in expected.into_iter().enumerate() {
        assert_eq!(options.build(cx)?.byte_length(), bytes, "row {index}");
    }
    if let Ok(color) = Texture::sized(10, 10).samples(4).build(cx) {
        let resolve = Texture::sized(10, 10).build(cx)?;
        let explicit =
            RenderTarget::builder().color_buffer(&color).resolve_buffer(0, &resolve).build(cx)?;
        assert_eq!(explicit.byte_length(), 1600 + 400 + 1600);
    }
    Ok(())
}

async fn totals_follow_creation_resize_and_destruction(cx: &mut Context) -> Outcome {
    assert_eq!(totals(cx), (0, 0));
    let other = cx.another(|options| options)?;
    let before = (live_render_target_count(), texture_memory_bytes());
    let _elsewhere = RenderTarget::sized(1, 1).build(&other)?;
    let shared = Texture::sized(4, 4).build(cx)?;
    let first = RenderTarget::builder().color_buffer(&shared).build(cx)?;
    let second = RenderTarget::builder().color_buffer(&shared).depth(false).build(cx)?;
    assert_eq!(totals(cx), (2, 64 + 64));
    assert_eq!(
        (live_render_target_count(), texture_memory_bytes()),
        (before.0 + 3, before.1 + 128 + 8)
    );
    first.resize(cx, 8, 4)?;
    assert_eq!(totals(cx), (2, 128 + 128));
    for _ in 0..2 {
        first.clone().destroy();
        assert_eq!((totals(cx), first.is_destroyed(), first.byte_length()), ((1, 128), true, 0));
    }
    drop((first, second));
    assert_eq!(totals(cx), (0, 128));
    drop(shared);
    assert_eq!(totals(cx), (0, 0));
    Ok(())
}

async fn destroy_ends_only_what_the_target_made(cx: &mut Context) -> Outcome {
    let color = Texture::sized(2, 2).build(cx)?;
    let target =
        RenderTarget::builder().color_buffer(&color).depth_texture(true).samples(4).build(cx)?;
    let depth = target.depth_buffer().unwrap().clone();
    clearing(&target, GREEN)?.render(cx, |_| {})?;
    target.destroy();
    assert!(depth.is_destroyed() && !color.is_destroyed());
    expect_error(cx.read(&depth).await, ErrorKind::Destroyed, &[])?;
    cx.read(&color).await?.expect_all(GREEN)?;
    // The other order: the texture's handle goes first.
    let again = RenderTarget::builder().color_buffer(&color).build(cx)?;
    drop(color);
    cx.read(&again).await?.expect_all(GREEN)
}

async fn a_drop_spares_textures_that_others_hold(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).build(cx)?;
    let color = target.color_texture().unwrap().clone();
    clearing(&target, BLUE)?.render(cx, |_| {})?;
    drop(target);
    cx.trim()?;
    assert_eq!(totals(cx), (0, 16));
    cx.read(&color).await?.expect_all(BLUE)
}

async fn a_destroyed_target_refuses_every_use(cx: &mut Context) -> Outcome {
    let (gone, alive) = (
        RenderTarget::sized(2, 2).samples(4).name("gone").build(cx)?,
        RenderTarget::sized(2, 2).build(cx)?,
    );
    let (show, bindings) = (cx.quad(SHOW)?, Bindings::group(0).set(0, &gone).build(cx)?);
    let list = DrawList::record(|draw| {
        draw.bind(&bindings);
        draw.quad(&show);
    });
    let (onto_gone, onto_alive) = (RenderPass::new(&gone), RenderPass::new(&alive));
    onto_alive.render(cx, |draw| draw.list(&list))?;
    gone.destroy();
    let uses: [&dyn Fn(&mut Frame<'_>); 9] = [
        &|frame| frame.run(&onto_gone, |_| {}),
        &|frame| frame.run(&onto_alive, |draw| draw.set(0, 0, &gone)),
        &|frame| frame.run(&onto_alive, |draw| draw.list(&list)),
        &|frame| {
            frame.run(&onto_alive, |draw| {
                draw.bind(&bindings);
                draw.quad(&show);
            })
        },
        &|frame| gone.copy(frame, &alive, Aspects::COLOR),
        &|frame| alive.copy(frame, &gone, Aspects::COLOR),
        &|frame| gone.resolve(frame),
        &|frame| drop(frame.read(&gone)),
        &|frame| drop(frame.read_depth(&gone)),
    ];
    for (index, record) in uses.into_iter().enumerate() {
        let mut frame = cx.frame();
        record(&mut frame);
        expect_error(frame.submit(), ErrorKind::Destroyed, &[])
            .map_err(|stop| stop.during(index))?;
    }
    expect_error(gone.resize(cx, 4, 4), ErrorKind::Destroyed, &["gone"])
}

async fn work_recorded_before_a_destroy_still_runs(cx: &mut Context) -> Outcome {
    let (source, output, show) = (
        RenderTarget::sized(2, 2).build(cx)?,
        RenderTarget::sized(2, 2).build(cx)?,
        cx.quad(SHOW)?,
    );
    let mut frame = cx.frame();
    frame.run(&clearing(&source, YELLOW)?, |_| {});
    frame.run(&RenderPass::new(&output), |draw| {
        draw.set(0, 0, &source);
        draw.quad(&show);
        source.destroy();
        drop(show);
    });
    let picture = frame.read(&output);
    drop((source, output));
    let _newcomer = Texture::sized(2, 2).data(&[RED; 4]).build(&frame)?;
    frame.submit()?;
    picture.await?.expect_all(YELLOW)
}

async fn a_pass_owns_neither_its_target_nor_its_shader(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).build(cx)?;
    drop(clearing(&target, RED)?);
    let pass = clearing(&target, GREEN)?;
    pass.render(cx, |_| {})?;
    cx.read(&target).await?.expect_all(GREEN)?;
    drop(target);
    assert_eq!((totals(cx), pass.render_target()), ((0, 0), None));
    expect_error(pass.render(cx, |_| {}), ErrorKind::Destroyed, &["keep that alive"])
}

async fn the_memory_report_names_each_image(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(64, 32).samples(4).name("scene").build(cx)?;
    clearing(&target, RED)?.render(cx, |_| {})?;
    let report = cx.memory_report();
    let entries: Vec<_> = report.entries.iter().filter(|entry| entry.name == "scene").collect();
    let summary: Vec<_> =
        entries.iter().map(|entry| (entry.role, entry.nominal_bytes, entry.memoryless)).collect();
    assert_eq!(
        summary,
        [
            ("hidden samples", 32768, true),
            ("hidden samples", 32768, true),
            ("texture", 8192, false)
        ]
    );
    let allocated = entries[2].allocated_bytes;
    assert_eq!(allocated.is_some(), cx.caps().backend == Backend::Vulkan);
    assert!(
        allocated.is_none_or(|bytes| bytes >= 8192 && Some(bytes) <= report.driver.allocated_bytes)
    );
    assert!(report.to_string().contains("\"scene\": texture, Rgba8 64x32 x1"), "{report}");
    Ok(())
}

async fn a_thousand_resizes_leak_nothing(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(256, 256).samples(4).depth_texture(true).build(cx)?;
    let pass = clearing(&target, RED)?;
    let held = |cx: &Context| {
        let kinds = ["image", "view", "framebuffer", "texture", "renderbuffer"];
        let is_counted = |name: &str| kinds.iter().any(|kind| name.to_lowercase().contains(kind));
        cx.memory_report()
            .driver
            .objects
            .iter()
            .filter(|(name, _)| is_counted(name))
            .map(|(_, count)| count)
            .sum::<usize>()
    };
    let rest = async |cx: &mut Context| {
        target.resize(cx, 256, 256)?;
        for _ in 0..=limits::CACHE_FRAMES {
            let mut frame = cx.frame();
            frame.run(&pass, |_| {});
            let done = frame.read(target.rect(Rect::new(255, 255, 1, 1)));
            frame.submit()?;
            done.await?.expect_all(RED)?;
        }
        cx.trim()?;
        Outcome::Ok((held(cx), cx.memory_report().driver.allocated_bytes, totals(cx)))
    };
    let (start, mut peak) = (rest(cx).await?, 0);
    assert!(start.0 >= 5, "{:?}", cx.memory_report().driver);
    for step in 0..1000 {
        target.resize(cx, 1 + step % 40, 1 + step / 40)?;
        let mut frame = cx.frame();
        frame.run(&pass, |_| {});
        let done = (step % 4 == 0).then(|| frame.read(target.rect(Rect::new(0, 0, 1, 1))));
        frame.submit()?;
        // A browser finishes nothing until the page yields.
        if let Some(done) = done {
            done.await?.expect_all(RED)?;
        }
        peak = peak.max(held(cx));
    }
    assert_eq!(rest(cx).await?, start);
    assert!(peak <= start.0 * 16, "{peak} objects at once, against {} at rest", start.0);
    Ok(())
}

async fn a_new_target_never_shows_old_memory(cx: &mut Context) -> Outcome {
    let (show, output) = (cx.quad(SHOW)?, RenderTarget::sized(4, 4).build(cx)?);
    let make =
        |cx: &Context| RenderTarget::sized(64, 64).mipmaps(true).depth_texture(true).build(cx);
    for poison in [true, false] {
        cx.diagnostics().set_poison(poison);
        let old = make(cx)?;
        clearing(&old, [1.0, 0.0, 1.0, 1.0])?.render(cx, |_| {})?;
        cx.read(&old).await?.expect_all([255u8, 0, 255, 255])?;
        drop(old);
        cx.trim()?;
        let (sampled, read, loaded) = (make(cx)?, make(cx)?, make(cx)?);
        RenderPass::new(&loaded).render(cx, |_| {})?;
        for level in 0..7 {
            clearing(&output, RED)?.render(cx, |draw| {
                draw.set(0, 0, sampled.color(0).level(level));
                draw.quad(&show);
            })?;
            for part in [output.color(0), read.color(0).level(level), loaded.color(0).level(level)]
            {
                cx.read(part).await?.expect_all(ZERO)?;
            }
        }
        cx.read(read.depth_buffer().unwrap()).await?.expect_all(0.0f32)?;
        cx.read(loaded.depth_buffer().unwrap()).await?.expect_all(1.0f32)?;

        let mut discarding = clearing(&output, [1.0, 0.0, 1.0, 1.0])?;
        discarding.set_store_color(false);
        discarding.render(cx, |_| {})?;
        expect_error(cx.read(&output).await, ErrorKind::Discarded, &[])?;
        RenderPass::new(&output).render(cx, |_| {})?;
        cx.read(&output).await?.expect_all(ZERO)?;
    }
    Ok(())
}

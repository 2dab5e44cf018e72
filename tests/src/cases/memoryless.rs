//! Attachments that never reach memory: asked for, and inferred.

use crate::kit::*;

cases![
    transient_attachments_give_the_same_pixels,
    the_transient_options_apply_only_to_what_is_hidden,
    keeping_a_transient_attachment_is_refused,
    transience_is_judged_after_merging,
    unkept_depth_is_memoryless_until_a_pass_needs_it,
];

fn transient(cx: &Context) -> Result<RenderTarget> {
    RenderTarget::sized(2, 1)
        .samples(4)
        .transient_color(true)
        .transient_depth(true)
        .name("fleeting")
        .build(cx)
}

fn tested(cx: &Context) -> Result<Paint> {
    Paint::with(cx, [2, 1], |p| p.depth(Depth::write(Compare::Less)))
}

async fn transient_attachments_give_the_same_pixels(cx: &mut Context) -> Outcome {
    let (target, paint) = (transient(cx)?, tested(cx)?);
    let lazy = cx.caps().has(Capability::Memoryless);
    assert_eq!((target.transient_color(), target.transient_depth()), (lazy, lazy));
    assert_eq!(target.byte_length(), if lazy { 8 } else { 8 + 32 + 32 });
    for _ in 0..2 {
        clearing(&target, BLACK)?.render(cx, |draw| {
            paint.fill(draw, [0.0, 0.0, 0.5, 1.0], RED, 0.25);
            paint.cover(draw, GREEN, 0.5);
        })?;
        cx.read(&target).await?.expect_near(&[[128, 128, 0, 255], GREEN], 1.0)?;
    }
    Ok(())
}

async fn the_transient_options_apply_only_to_what_is_hidden(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 1)
        .depth_texture(true)
        .transient_color(true)
        .transient_depth(true)
        .build(cx)?;
    assert!(!target.transient_color() && !target.transient_depth());
    let paint = tested(cx)?;
    RenderPass::new(&target).render(cx, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25))?;
    RenderPass::new(&target).render(cx, |draw| paint.cover(draw, GREEN, 0.5))?;
    cx.read(&target).await?.expect(&grid("RG"))
}

async fn keeping_a_transient_attachment_is_refused(cx: &mut Context) -> Outcome {
    let target = transient(cx)?;
    let refused =
        |result: Result<()>, done| expect_error(result, ErrorKind::Transient, &["fleeting", done]);
    refused(RenderPass::new(&target).render(cx, |_| {}), "without a clear")?;
    let stores: [fn(&mut RenderPass); 3] = [
        |pass| pass.set_store_color(true),
        |pass| pass.set_store_depth(true),
        |pass| pass.set_resolve_color(false),
    ];
    for store in stores {
        let mut pass = clearing(&target, RED)?;
        store(&mut pass);
        refused(pass.render(cx, |_| {}), "stored")?;
    }

    let depths = RenderTarget::sized(2, 1).format(Format::R32F).build(cx)?;
    let mut frame = cx.frame();
    frame.run(&clearing(&target, RED)?, |_| {});
    depths.copy(&mut frame, &target, Aspects::DEPTH);
    refused(frame.submit(), "copied")?;

    let mut frame = cx.frame();
    frame.run(&clearing(&target, RED)?, |_| {});
    target.resolve(&mut frame);
    refused(frame.submit(), "resolved")?;

    let resolving = RenderTarget::sized(2, 1)
        .samples(4)
        .depth_texture(true)
        .transient_depth(true)
        .name("fleeting")
        .build(cx)?;
    refused(RenderPass::new(&resolving).render(cx, |_| {}), "resolved")?;
    // None of those frames drew anything.
    cx.read(&target).await?.expect_all(ZERO)
}

async fn transience_is_judged_after_merging(cx: &mut Context) -> Outcome {
    let depth_alone = RenderTarget::sized(2, 1).transient_depth(true).name("fleeting").build(cx)?;
    let paint = tested(cx)?;
    for target in [transient(cx)?, depth_alone] {
        for separated in [false, true] {
            let mut frame = cx.frame();
            frame.run(&clearing(&target, BLACK)?, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
            let _between = separated.then(|| frame.read(&target));
            frame.run(&RenderPass::new(&target), |draw| paint.cover(draw, GREEN, 0.5));
            match separated {
                true => expect_error(frame.submit(), ErrorKind::Transient, &["fleeting"])?,
                false => frame.submit()?,
            }
            cx.read(&target).await?.expect(&grid("RG"))?;
        }
    }
    Ok(())
}

async fn unkept_depth_is_memoryless_until_a_pass_needs_it(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(2, 1).name("plain").build(cx)?, tested(cx)?);
    let is_memoryless = |cx: &Context| {
        let mut entries = cx.memory_report().entries.into_iter();
        entries
            .find(|entry| entry.name == "plain" && entry.role == "internal depth")
            .unwrap()
            .memoryless
    };
    for separated in [false, true] {
        let mut frame = cx.frame();
        frame.run(&clearing(&target, BLACK)?, |draw| paint.fill(draw, [0, 0, 1, 1], RED, 0.25));
        let _between = separated.then(|| frame.read(&target));
        frame.run(&RenderPass::new(&target), |draw| paint.cover(draw, GREEN, 0.5));
        frame.submit()?;
        cx.read(&target).await?.expect(&grid("RG"))?;
        assert_eq!(is_memoryless(cx), !separated);
        assert_eq!((target.byte_length(), target.transient_depth()), (16, false));
    }
    Ok(())
}

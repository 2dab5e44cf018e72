//! Queries of whether any sample passed.

use crate::kit::*;

cases![
    a_query_tells_whether_any_sample_passed,
    queries_keep_their_order_across_passes_and_frames,
    a_sample_in_any_view_counts,
    a_pass_with_a_query_is_never_dropped,
    a_query_fails_with_its_frame,
    a_query_in_a_query_or_a_list_is_refused,
];

fn tester(cx: &Context) -> Result<Paint> {
    let state = |p: PipelineBuilder| {
        p.depth(Depth::test(Compare::Less)).color_mask(ColorMask::empty()).cull(Cull::Back)
    };
    Paint::with(cx, [2, 2], state)
}

/// Clears depth to 0.5.
fn halfway(target: &RenderTarget) -> Result<RenderPass> {
    let mut pass = RenderPass::new(target);
    pass.set_clear_depth(0.5)?;
    Ok(pass)
}

async fn answers(queries: Vec<Readback<bool>>) -> Result<Vec<bool>> {
    let mut answers = Vec::new();
    for query in queries {
        answers.push(query.await?);
    }
    Ok(answers)
}

async fn a_query_tells_whether_any_sample_passed(cx: &mut Context) -> Outcome {
    let (paint, never) = (
        tester(cx)?,
        cx.quad("@fragment fn f() -> @location(0) vec4f { if true { discard; } return vec4f(); }")?,
    );
    let [near, far] = [0.25, 0.75].map(|z| DrawList::record(|draw| paint.cover(draw, RED, z)));
    for target in &Sweep::new(cx, [2, 2])?.targets {
        let table: [(Calls<'_>, bool); 12] = [
            (&|draw| paint.cover(draw, RED, 0.25), true),
            (&|draw| paint.cover(draw, RED, 0.75), false),
            (&|_| {}, false),
            (&|draw| draw.list(&near), true),
            (&|draw| draw.list(&far), false),
            (&|draw| paint.fill(draw, [2, 0, -2, 2], RED, 0.25), false),
            (&|draw| draw.quad(&never), false),
            (&|draw| paint.fill(draw, [0.0, 0.0, 0.25, 1.0], RED, 0.25), target.samples() > 1),
            (&|draw| [0.75, 0.25, 0.75].into_iter().for_each(|z| paint.cover(draw, RED, z)), true),
            (&|draw| [&far, &near, &far].into_iter().for_each(|list| draw.list(list)), true),
            (&|draw| draw.clear_color(Color::WHITE), false),
            (
                &|draw| {
                    draw.scissor(Rect::new(1, 0, 1, 2));
                    paint.fill(draw, [0, 0, 1, 2], RED, 0.25);
                },
                false,
            ),
        ];
        let mut queries = Vec::new();
        halfway(target)?.render(cx, |draw| {
            for (record, _) in table {
                // What is drawn between queries counts for none.
                paint.cover(draw, RED, 0.25);
                queries.push(draw.occlusion_query(|draw| record(draw)));
            }
        })?;
        let expected = table.map(|(_, passes)| passes);
        assert_eq!(answers(queries).await?, expected, "{:?}", kind_of(target));
    }
    Ok(())
}

async fn queries_keep_their_order_across_passes_and_frames(cx: &mut Context) -> Outcome {
    let (paint, target) = (tester(cx)?, RenderTarget::sized(2, 2).build(cx)?);
    let (mut queries, mut expected) = (Vec::new(), Vec::new());
    for count in [3, 150, 1, 40] {
        let mut frame = cx.frame();
        for pass in [halfway(&target)?, RenderPass::new(&target), halfway(&target)?] {
            frame.run(&pass, |draw| {
                for _ in 0..count {
                    let passes = expected.len().count_ones() % 2 == 0;
                    let depth = if passes { 0.25 } else { 0.75 };
                    drop(draw.occlusion_query(|draw| paint.cover(draw, RED, 1.0 - depth)));
                    queries.push(draw.occlusion_query(|draw| paint.cover(draw, RED, depth)));
                    expected.push(passes);
                }
            });
        }
        frame.submit()?;
    }
    assert_eq!(answers(queries).await?, expected);
    Ok(())
}

async fn a_sample_in_any_view_counts(cx: &mut Context) -> Outcome {
    let only = cx.quad(
        "var<immediate> shown: u32;
        @fragment fn f(@builtin(view_index) view: u32) -> @location(0) vec4f {
            if view != shown { discard; }
            return vec4f(1);
        }",
    )?;
    let layers = Texture::sized(1, 1).array(3).build(cx)?;
    let target = RenderTarget::builder().color_buffer(&layers).views(0..3).build(cx)?;
    let mut queries = Vec::new();
    RenderPass::new(&target).render(cx, |draw| {
        for shown in [3_u32, 0, 3, 1, 2, 3] {
            draw.uniforms(&shown);
            queries.push(draw.occlusion_query(|draw| draw.quad(&only)));
        }
    })?;
    assert_eq!(answers(queries).await?, [false, true, false, true, true, false]);
    Ok(())
}

async fn a_pass_with_a_query_is_never_dropped(cx: &mut Context) -> Outcome {
    let (paint, mut queries) = (tester(cx)?, Vec::new());
    let mut frame = cx.frame();
    let unread = frame.local(RenderTarget::sized(2, 2))?;
    // The query depends on this pass too.
    frame.run(&halfway(&unread)?, |_| {});
    frame.run(&clearing(&unread, BLACK)?, |draw| {
        queries
            .extend([0.25, 0.75].map(|z| draw.occlusion_query(|draw| paint.cover(draw, RED, z))));
    });
    frame.submit()?;
    assert_eq!(answers(queries).await?, [true, false]);
    Ok(())
}

async fn a_query_fails_with_its_frame(cx: &mut Context) -> Outcome {
    let (paint, target) = (tester(cx)?, RenderTarget::sized(2, 2).build(cx)?);
    let (pass, mut queries) = (halfway(&target)?, Vec::new());
    let mut ask = |draw: &mut Draw<'_>| {
        queries.push(draw.occlusion_query(|draw| paint.cover(draw, RED, 0.25)));
    };
    cx.frame().run(&pass, &mut ask);
    let failed = pass.render(cx, |draw| {
        ask(draw);
        draw.draw_indexed(0..3);
    });
    expect_error(failed, ErrorKind::MissingBinding, &[])?;
    pass.render(cx, &mut ask)?;
    assert!(queries.pop().unwrap().await?);
    for (query, kind) in
        queries.into_iter().zip([ErrorKind::NotSubmitted, ErrorKind::MissingBinding])
    {
        expect_error(query.await, kind, &[])?;
    }
    Ok(())
}

async fn a_query_in_a_query_or_a_list_is_refused(cx: &mut Context) -> Outcome {
    let (target, mut queries) = (RenderTarget::sized(1, 1).build(cx)?, Vec::new());
    let pass = RenderPass::new(&target);
    let nested = pass.render(cx, |draw| {
        let outer = draw.occlusion_query(|draw| queries.push(draw.occlusion_query(|_| {})));
        queries.push(outer);
    });
    expect_error(nested, ErrorKind::Invalid, &["quer"])?;
    let list = DrawList::record(|draw| queries.push(draw.occlusion_query(|_| {})));
    expect_error(pass.render(cx, |draw| draw.list(&list)), ErrorKind::Invalid, &["quer", "list"])?;
    for query in queries {
        assert!(query.await.is_err());
    }
    Ok(())
}

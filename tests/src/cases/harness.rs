//! That the suite sees what it claims to see. These cases are also the pattern for new ones.

use crate::kit::*;

cases![
    painted_rectangles_land_where_they_say,
    a_dropped_store_shows_under_poisoning,
    a_blocking_wait_gives_the_pixels,
];

async fn painted_rectangles_land_where_they_say(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(4, 3).build(cx)?;
    let paint = Paint::with(cx, [4, 3], |p| p.depth(Depth::write(Compare::Less)).cull(Cull::Back))?;

    let mut frame = cx.frame();
    frame.run(&clearing(&target, BLACK)?, |draw| {
        paint.fill(draw, [1, 0, 2, 2], RED, 0.25);
        paint.fill(draw, [0, 1, 3, 2], GREEN, 0.5);
        paint.fill(draw, [4, 0, -4, 3], BLUE, 0.0);
    });
    let picture = frame.read(&target);
    frame.submit()?;
    picture.await?.expect(&grid(".RR. GRR. GGG."))
}

/// Software drivers keep what a pass does not store, so only poison tells the two apart.
async fn a_dropped_store_shows_under_poisoning(cx: &mut Context) -> Outcome {
    let paint = Paint::new(cx, [4, 4])?;
    for drop_stores in [false, true] {
        cx.diagnostics().set_drop_stores(drop_stores);
        let target = RenderTarget::sized(4, 4).build(cx)?;
        RenderPass::new(&target).render(cx, |draw| paint.quadrants(draw))?;
        let check = cx.read(&target).await?.expect(&quadrants([4, 4]));
        assert_eq!(check.is_err(), drop_stores, "{check:?}");
    }
    Ok(())
}

async fn a_blocking_wait_gives_the_pixels(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).build(cx)?;
    clearing(&target, GREEN)?.render(cx, |_| {})?;
    let waited = cx.read(&target).wait();
    cx.require(Capability::BlockingWait, waited)?.expect_all(GREEN)
}

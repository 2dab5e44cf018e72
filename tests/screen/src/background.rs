//! Pipelines that are compiled in the background, for a window.

use crate::kit::*;
use crate::pane::{Pane, pause};
use crate::screen::Screen;
use std::time::Duration;

cases![a_pipeline_that_is_ready_draws_into_the_window_without_more_compiling];

async fn a_pipeline_that_is_ready_draws_into_the_window_without_more_compiling(
    cx: &mut Context,
) -> Outcome {
    const SIZE: [u32; 2] = [8, 6];
    let compiled = |cx: &Context| {
        let objects = cx.memory_report().driver.objects.into_iter();
        objects.filter(|it| ["pipelines", "programs"].contains(&it.0)).map(|it| it.1).sum::<usize>()
    };
    for samples in [1, 4] {
        let options = BackBufferOptions { samples, ..BackBufferOptions::default() };
        let mut screen = Screen::on(cx, Pane::open(0, SIZE)?, SIZE, options)?;
        let (window, cx) = (screen.cx.back_buffer(), &mut screen.cx);
        clearing(&window, BLACK)?.render(cx, |_| {})?;
        cx.frame().submit()?;
        let red =
            cx.quad("@fragment fn f() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }")?;
        while !red.is_ready(cx, &window)? {
            pause(Duration::from_millis(5)).await;
        }
        let (before, mut frame) = (compiled(cx), cx.frame());
        frame.run(&RenderPass::new(&window), |draw| draw.quad(&red));
        frame.submit()?;
        assert_eq!(compiled(cx), before, "{samples} samples");
        screen.expect_shown(&[RED; 48]).await?;
    }
    Ok(())
}

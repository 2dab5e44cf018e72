//! What happens to windows while a program runs.

use crate::kit::*;
use crate::pane::Pane;
use crate::screen::{Screen, expect_shown, rect_on};

cases![
    the_picture_is_upright_before_and_after_resizes,
    a_resize_that_is_not_yet_known_does_no_harm,
    an_empty_window_skips_frames_and_comes_back,
    vsync_changes_between_frames,
    a_dropped_frame_shows_nothing_and_holds_nothing,
    one_device_drives_two_windows,
    a_headless_device_takes_a_window_later,
    a_window_outlives_its_device,
];

async fn the_picture_is_upright_before_and_after_resizes(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [64, 48])?;
    screen.expect_quadrants().await?;
    for size in [[301, 170], [33, 21], [33, 90], [1, 1], [64, 48]] {
        screen.resize(size)?;
        screen.expect_quadrants().await.map_err(|stop| stop.during(format!("at {size:?}")))?;
    }
    Ok(())
}

async fn a_resize_that_is_not_yet_known_does_no_harm(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [40, 30])?;
    for size in [[60, 50], [20, 10]] {
        let pass = clearing(&screen.cx.back_buffer(), RED)?;
        let mut frame = screen.cx.frame();
        frame.run(&pass, |_| {});
        screen.pane.resize(size);
        frame.submit()?;
        screen.present(GREEN, |_, _| {}).await?.expect_all(GREEN)?;
        screen.resize(size)?;
        screen.expect_quadrants().await?;
    }
    Ok(())
}

async fn an_empty_window_skips_frames_and_comes_back(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [64, 64])?;
    let (back_buffer, follower) =
        (screen.cx.back_buffer(), RenderTarget::sized(1, 1).build(&screen.cx)?);
    let (mut off_screen, on_screen) = (clearing(&follower, BLUE)?, clearing(&back_buffer, RED)?);
    off_screen.set_resize_source(ResizeSource::BackBuffer);
    for size in [[64, 64], [0, 0], [64, 0], [0, 64], [80, 48]] {
        // No X11 window is ever empty; a minimised one on Windows reports these sizes.
        let is_empty = size.contains(&0);
        if is_empty {
            back_buffer.resize(&screen.cx, size[0], size[1])?
        } else {
            screen.resize(size)?
        }
        let (mut recorded, mut presented) = (0, 0);
        for _ in 0..10 {
            let mut frame = screen.cx.frame();
            off_screen.frame_update(&frame)?;
            frame.run(&off_screen, |_| {});
            frame.run(&on_screen, |_| recorded += 1);
            frame.submit()?;
            presented += screen.cx.counters().presents;
        }
        assert_eq!([recorded, presented], [if is_empty { 0 } else { 10 }; 2], "at {size:?}");
    }
    assert_eq!([follower.width(), follower.height()], [80, 48]);
    screen.cx.read(&follower).await?.expect_all(BLUE)?;
    screen.expect_quadrants().await
}

async fn vsync_changes_between_frames(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 8])?;
    for (row, vsync) in (0..).zip([false, false, true, true, false, true]) {
        screen.cx.set_vsync(&screen.cx.back_buffer(), vsync)?;
        let bar = |paint: &Paint, draw: &mut Draw<'_>| paint.fill(draw, [0, row, 5, 1], RED, 0.5);
        screen.expect_frame(BLUE, bar, &rect_on([8, 8], [0, row, 5, 1], RED, BLUE)).await?;
    }
    Ok(())
}

async fn a_dropped_frame_shows_nothing_and_holds_nothing(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 8])?;
    screen.expect_quadrants().await?;
    let pass = clearing(&screen.cx.back_buffer(), YELLOW)?;
    // More than any swapchain has images.
    for _ in 0..10 {
        screen.cx.frame().run(&pass, |_| {});
    }
    screen.cx.frame().submit()?;
    screen.expect_shown(&quadrants([8, 8])).await?;
    screen.expect_frame(CYAN, |_, _| {}, &[CYAN; 64]).await
}

/// Presents one frame with a corner of colour in each of these panes.
async fn expect_corners(cx: &mut Context, panes: &[(&Pane, &RenderTarget, Rgba)]) -> Outcome {
    let size = |target: &RenderTarget| [target.width(), target.height()];
    let mut frame = cx.frame();
    for &(_, target, ink) in panes {
        let paint = Paint::new(&frame, size(target))?;
        frame.run(&clearing(target, WHITE)?, |draw| paint.fill(draw, [0, 0, 3, 2], ink, 0.5));
    }
    frame.submit()?;
    for &(pane, target, ink) in panes {
        expect_shown(pane, size(target), &rect_on(size(target), [0, 0, 3, 2], ink, WHITE)).await?;
    }
    Ok(())
}

async fn one_device_drives_two_windows(cx: &mut Context) -> Outcome {
    let Screen { mut cx, pane: left, .. } = Screen::open(cx, [20, 10])?;
    let (first, right) = (cx.back_buffer(), Pane::open(100, [12, 30])?);
    let options = BackBufferOptions { samples: 4, ..Default::default() };
    let second = cx.add_window(right.window(), 12, 30, options)?;
    expect_corners(&mut cx, &[(&left, &first, RED), (&right, &second, GREEN)]).await?;

    right.resize([25, 7]);
    second.resize(&cx, 25, 7)?;
    expect_corners(&mut cx, &[(&right, &second, BLUE)]).await?;
    expect_shown(&left, [20, 10], &rect_on([20, 10], [0, 0, 3, 2], RED, WHITE)).await?;

    drop((second, right));
    expect_corners(&mut cx, &[(&left, &first, CYAN)]).await
}

async fn a_headless_device_takes_a_window_later(cx: &mut Context) -> Outcome {
    let pane = Pane::open(0, [9, 5])?;
    match cx.add_window(pane.window(), 9, 5, BackBufferOptions::default()) {
        Ok(target) => expect_corners(cx, &[(&pane, &target, RED)]).await,
        // A GL context belongs to one display, and a headless one to none.
        refused if cx.caps().backend == Backend::Gl && cfg!(not(target_arch = "wasm32")) => {
            expect_error(refused, ErrorKind::Surface, &["window"])
        }
        Err(error) => Err(error.into()),
    }
}

async fn a_window_outlives_its_device(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 8])?;
    screen.expect_frame(RED, |_, _| {}, &[RED; 64]).await?;
    drop(screen.cx);
    Screen::on(cx, screen.pane, [8, 8], BackBufferOptions::default())?.expect_quadrants().await
}

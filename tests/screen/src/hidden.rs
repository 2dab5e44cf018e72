//! Windows that nobody sees. A case whose `submit` blocks runs out of the suite's patience.

use crate::kit::*;
use crate::pane::{Pane, is_wayland};
use crate::screen::Screen;

cases![work_goes_on_while_a_window_is_hidden, a_window_that_stays_hidden_holds_nothing_up,];

/// Only a Wayland compositor lets on that a window is hidden.
async fn hide(screen: &mut Screen) -> Outcome {
    screen.expect_quadrants().await?;
    screen.pane.hide()?;
    if is_wayland() { screen.present_until_shown_is(false, RED).await } else { Ok(()) }
}

/// Runs more frames than any swapchain has images, and checks what each draws off screen.
async fn work(screen: &mut Screen) -> Outcome {
    let cx = &mut screen.cx;
    let (back_buffer, aside) = (cx.back_buffer(), RenderTarget::sized(1, 1).build(cx)?);
    for red in 0..8_u8 {
        let mut frame = cx.frame();
        frame.run(&clearing(&aside, [red, 0, 0, 255])?, |_| {});
        frame.run(&clearing(&back_buffer, YELLOW)?, |_| {});
        let picture = frame.read(&aside);
        frame.submit()?;
        picture.await?.expect_all([red, 0, 0, 255])?;
        assert!(!(is_wayland() && cx.was_shown(&back_buffer)?), "frame {red}");
    }
    Ok(())
}

async fn work_goes_on_while_a_window_is_hidden(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 6])?;
    let back_buffer = screen.cx.back_buffer();
    for (vsync, low_latency) in [(true, false), (true, true), (false, false)] {
        screen.cx.set_vsync(&back_buffer, vsync)?;
        screen.cx.set_low_latency(&back_buffer, low_latency)?;
        hide(&mut screen).await?;
        work(&mut screen).await?;
        screen.pane.show()?;
        screen.present_until_shown_is(true, GREEN).await?;
    }
    screen.expect_quadrants().await
}

async fn a_window_that_stays_hidden_holds_nothing_up(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 6])?;
    hide(&mut screen).await?;
    screen.resize([12, 4])?;
    work(&mut screen).await?;
    screen.present(BLACK, Paint::quadrants).await?.expect(&quadrants([12, 4]))?;

    let (hidden, pane) = (screen.cx.back_buffer(), Pane::open(40, [4, 4])?);
    let other = screen.cx.add_window(pane.window(), 4, 4, BackBufferOptions::default())?;
    for ink in [RED, GREEN, BLUE, CYAN, WHITE] {
        let mut frame = screen.cx.frame();
        frame.run(&clearing(&hidden, ink)?, |_| {});
        frame.run(&clearing(&other, ink)?, |_| {});
        frame.submit()?;
        crate::screen::expect_shown(&pane, [4, 4], &[ink; 16]).await?;
    }

    // A new device meets a window that is hidden from its first frame on.
    drop(screen.cx);
    let mut screen = Screen::on(cx, screen.pane, [12, 4], BackBufferOptions::default())?;
    if is_wayland() {
        screen.present_until_shown_is(false, RED).await?;
    }
    work(&mut screen).await
}

//! What only a canvas does.

use crate::kit::*;
use crate::pane::{Pane, called_back, pause};
use crate::picture::{expect_opaque, expect_resolves, multisampled};
use crate::screen::{Screen, expect_shown};
use std::time::Duration;

cases![
    a_context_of_the_pages_own_shows_the_same,
    an_adopted_context_draws_to_its_own_canvas,
    a_new_device_draws_after_a_lost_context,
    a_canvas_keeps_its_size_on_a_dense_screen,
];

/// Does something, and waits until the event that it causes has been handled.
async fn cause(pane: &Pane, event: &str, action: impl FnOnce()) {
    let fired = called_back(|listener| {
        _ = pane.canvas.add_event_listener_with_callback(event, listener);
    });
    action();
    fired.await;
    pause(Duration::ZERO).await;
}

async fn a_context_of_the_pages_own_shows_the_same(cx: &mut Context) -> Outcome {
    for (alpha, antialias) in [(false, false), (false, true), (true, false), (true, true)] {
        let attributes = format!(r#"{{"alpha": {alpha}, "antialias": {antialias}}}"#);
        let pane = Pane::open(0, [8, 8])?;
        pane.context(&attributes).expect("the browser has WebGL2");
        let mut screen = multisampled(cx, pane)?;
        expect_resolves(&mut screen).await.map_err(|stop| stop.during(&attributes))?;
        expect_opaque(&mut screen).await.map_err(|stop| stop.during(&attributes))?;
    }
    Ok(())
}

#[allow(unsafe_code, reason = "adopting a context is unsafe")]
async fn an_adopted_context_draws_to_its_own_canvas(_: &mut Context) -> Outcome {
    let (pane, size) = (Pane::open(0, [8, 6])?, [8, 6]);
    let raw = pane.context(r#"{"antialias": false}"#).expect("the browser has WebGL2");
    #[allow(clippy::arc_with_non_send_sync, reason = "hosts share their contexts so")]
    let host = std::sync::Arc::new(gl::glow::Context::from_webgl2_context(raw.clone()));
    // SAFETY: both are the one context, whose single-sampled canvas has this size.
    let (target, mut device) = unsafe {
        let device = Device::builder().debug(true).adopt_gl(host, &raw)?;
        let options = RenderTarget::sized(8, 6).samples(4);
        (options.wrap_gl_framebuffer(&device, None, Origin::Native)?, device)
    };
    let paint = Paint::new(&device, size)?;
    raw.enable(gl::glow::RASTERIZER_DISCARD);
    RenderPass::new(&target).render(&mut device, |draw| paint.quadrants(draw))?;
    assert_eq!(device.diagnostics().take_messages(), [""; 0]);
    expect_shown(&pane, size, &quadrants(size)).await
}

async fn a_new_device_draws_after_a_lost_context(cx: &mut Context) -> Outcome {
    let Screen { cx: mut old, pane, size } = Screen::open(cx, [4, 4])?;
    let extension = pane.loser().expect("the browser can lose contexts");
    let (target, paint) = (RenderTarget::sized(4, 4).build(&old)?, Paint::new(&old, size)?);
    let pass = RenderPass::new(&target);
    pass.render(&mut old, |draw| paint.cover(draw, RED, 0.5))?;
    let pending = old.read(&target);

    cause(&pane, "webglcontextlost", || extension.lose_context()).await;
    expect_error(pending.await, ErrorKind::DeviceLost, &[])?;
    expect_error(pass.render(&mut old, |_| {}), ErrorKind::DeviceLost, &[])?;
    let too_early = cx.another(|builder| builder.window(pane.window()));
    expect_error(too_early, ErrorKind::DeviceLost, &["webglcontextrestored"])?;

    cause(&pane, "webglcontextrestored", || extension.restore_context()).await;
    assert!(old.is_lost());
    expect_error(old.frame().submit(), ErrorKind::DeviceLost, &[])?;
    let mut screen = Screen::on(cx, pane, size, BackBufferOptions::default())?;
    expect_error(pass.render(&mut screen.cx, |_| {}), ErrorKind::WrongDevice, &[])?;
    screen.expect_quadrants().await?;
    drop((pass, target, paint, old));
    screen.expect_frame(BLACK, |paint, draw| paint.cover(draw, GREEN, 0.5), &[GREEN; 16]).await
}

/// The canvas has no size in CSS, and each frame asks for the pixels that it covers.
async fn a_canvas_keeps_its_size_on_a_dense_screen(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [8, 6])?;
    let canvas = screen.pane.canvas.clone();
    let shown = || [canvas.client_width(), canvas.client_height()].map(i32::cast_unsigned);
    for (density, pixels) in [(2, [16, 12]), (2, [16, 12]), (3, [24, 18]), (1, [8, 6])] {
        _ = js_sys::Reflect::set(&js_sys::global(), &"devicePixelRatio".into(), &density.into());
        screen.size = shown().map(|side| side * density);
        screen.cx.back_buffer().resize(&screen.cx, screen.size[0], screen.size[1])?;
        screen.present(BLACK, Paint::quadrants).await?;
        assert_eq!((shown(), [canvas.width(), canvas.height()]), ([8, 6], pixels));
    }
    screen.expect_quadrants().await
}

//! What only a canvas does.

use crate::kit::*;
use crate::pane::{Pane, called_back, pause};
use crate::picture::{expect_opaque, expect_resolves, multisampled};
use crate::screen::{Screen, expect_shown};
use std::time::Duration;
use wasm_bindgen::JsValue;

cases![
    a_context_of_the_pages_own_shows_the_same,
    an_adopted_context_draws_to_its_own_canvas,
    a_new_device_draws_after_a_lost_context,
    a_canvas_keeps_its_size_on_a_dense_screen,
    a_context_is_restored_after_its_device_was_dropped_at_once,
    a_hidden_page_shows_nothing,
    a_hidden_page_awaits_readbacks_without_its_slow_timers,
    a_context_without_alpha_cannot_be_transparent,
    a_link_that_is_under_way_is_not_waited_for,
];

/// Runs JavaScript, in which `it` is the argument.
fn script(body: &str, argument: &JsValue) -> JsValue {
    let function = js_sys::Function::new_with_args("it", body);
    function.call1(&JsValue::NULL, argument).expect("the script runs")
}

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
    let too_early = Device::windowed(pane.window(), 4, 4);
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

/// A frame loop meets the loss, and drops the device, before the browser has sent the event.
async fn a_context_is_restored_after_its_device_was_dropped_at_once(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [4, 4])?;
    screen.expect_frame(RED, |_, _| {}, &[RED; 16]).await?;
    let Screen { cx: mut old, pane, size } = screen;
    let extension = pane.loser().expect("the browser can lose contexts");
    let lost = called_back(|listener| {
        _ = pane.canvas.add_event_listener_with_callback("webglcontextlost", listener);
    });
    extension.lose_context();
    expect_error(old.frame().submit(), ErrorKind::DeviceLost, &[])?;
    drop(old);
    let event = lost.await;
    pause(Duration::ZERO).await;
    assert_eq!(script("return it.defaultPrevented", &event), true, "it would stay lost");
    cause(&pane, "webglcontextrestored", || extension.restore_context()).await;
    Screen::on(cx, pane, size, BackBufferOptions::default())?.expect_quadrants().await
}

async fn a_hidden_page_shows_nothing(cx: &mut Context) -> Outcome {
    let mut screen = Screen::open(cx, [4, 4])?;
    for is_hidden in [true, false] {
        let pose = "Object.defineProperty(document, 'hidden', { value: it, configurable: true })";
        script(pose, &is_hidden.into());
        let picture = screen.present(GREEN, |_, _| {}).await;
        script("delete document.hidden", &JsValue::NULL);
        picture?.expect_all(GREEN)?;
        assert_eq!(screen.cx.was_shown(&screen.cx.back_buffer())?, !is_hidden);
    }
    Ok(())
}

async fn a_hidden_page_awaits_readbacks_without_its_slow_timers(cx: &mut Context) -> Outcome {
    const HIDE: &str = "
        const [gl, { setTimeout }] = [WebGL2RenderingContext.prototype, window];
        const { getSyncParameter } = gl;
        Object.defineProperty(document, 'hidden', { value: true, configurable: true });
        window.setTimeout = (...all) => (it.timers++, it.isGpuBusy = false, setTimeout(...all));
        gl.getSyncParameter = function (...all) {
            return it.isGpuBusy ? this.UNSIGNALED : getSyncParameter.apply(this, all);
        };
        it.undo = () => {
            delete document.hidden;
            [window.setTimeout, gl.getSyncParameter] = [setTimeout, getSyncParameter];
        };";
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let page = js_sys::Object::new().into();
    let mut needs_a_timer = async |is_gpu_busy: bool| -> Outcome<bool> {
        script(&format!("it.timers = 0; it.isGpuBusy = {is_gpu_busy}"), &page);
        clearing(&target, GREEN)?.render(cx, |_| {})?;
        cx.read(&target).await?.expect(&[GREEN])?;
        Ok(script("return it.timers", &page).is_truthy())
    };
    script(HIDE, &page);
    let outcome = async {
        assert!(needs_a_timer(true).await?, "a long wait leaves the CPU alone");
        // On a busy machine, any one wait may be long.
        for _ in 0..20 {
            if !needs_a_timer(false).await? {
                return Ok(());
            }
        }
        Err(Stop::fail("each readback waited for a timer"))
    };
    let outcome = outcome.await;
    script("it.undo()", &page);
    outcome
}

async fn a_context_without_alpha_cannot_be_transparent(cx: &mut Context) -> Outcome {
    for attributes in [r#"{"alpha": false}"#, r#"{"premultipliedAlpha": false}"#] {
        let pane = Pane::open(0, [4, 4])?;
        pane.context(attributes).expect("the browser has WebGL2");
        let options = BackBufferOptions { transparent: true, ..Default::default() };
        expect_error(Screen::try_on(cx, pane, [4, 4], options), ErrorKind::Format, &["alpha"])?;
    }
    Ok(())
}

/// The context poses as one that links in parallel, and is done when it is told to be.
async fn a_link_that_is_under_way_is_not_waited_for(cx: &mut Context) -> Outcome {
    const POSE: &str = "
        const [name, gl] = ['KHR_parallel_shader_compile', WebGL2RenderingContext.prototype];
        const COMPLETION_STATUS = 0x91B1;
        it.getExtension = (asked) => asked == name ? {} : gl.getExtension.call(it, asked);
        it.getProgramParameter = (program, asked) =>
            asked == COMPLETION_STATUS ? !it.isLinking : gl.getProgramParameter.call(it, program, asked);
        for (const query of ['getProgramParameter', 'getShaderParameter', 'getProgramInfoLog',
            'getShaderInfoLog', 'getUniformLocation', 'getUniformBlockIndex']) {
            const answer = it[query];
            it[query] = (object, asked) => {
                it.waits += it.isLinking && asked != COMPLETION_STATUS;
                return answer.call(it, object, asked);
            };
        }";
    let pane = Pane::open(0, [4, 4])?;
    let raw = JsValue::from(pane.context("{}").expect("the browser has WebGL2"));
    script(POSE, &raw);
    let mut screen = Screen::on(cx, pane, [4, 4], BackBufferOptions::default())?;
    let (window, cx) = (screen.cx.back_buffer(), &mut screen.cx);
    script("it.isLinking = true; it.waits = 0", &raw);
    let red = cx.quad("@fragment fn f() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }")?;
    for _ in 0..3 {
        assert!(!red.is_ready(cx, &window)?);
    }
    assert_eq!(script("it.isLinking = false; return it.waits", &raw), 0);
    assert!(red.is_ready(cx, &window)?);
    screen.expect_frame(BLACK, |_, draw| draw.quad(&red), &[RED; 16]).await
}

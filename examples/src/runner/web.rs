//! The page's `<canvas id="upright">`.

use super::{Example, Launch, POINTS_PER_LINE, Player};
use crate::Result;
use std::{cell::RefCell, ffi::OsString, fmt::Display, rc::Rc};
use upright::{Canvas, Device, ErrorKind};
use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, MouseEvent, UrlSearchParams, WheelEvent};

pub fn arguments() -> Vec<OsString> {
    let query = web_sys::window().and_then(|window| window.location().search().ok());
    let query = query.and_then(|query| UrlSearchParams::new_with_str(&query).ok());
    let values = query.iter().flat_map(|query| query.get_all("arg"));
    values.filter_map(|value| value.as_string()).map(OsString::from).collect()
}

/// Prints a line on the terminal, or in the browser's console.
pub fn print(line: impl Display) {
    web_sys::console::log_1(&line.to_string().into());
}

/// Puts the error in the canvas's place, since few people have the console open.
pub fn report(error: impl Display) {
    let text = format!("error: {error}");
    web_sys::console::error_1(&text.as_str().into());
    let show = || {
        let note = web_sys::window()?.document()?.create_element("pre").ok()?;
        note.set_text_content(Some(&text));
        note.set_attribute("style", "margin: 2em; color: #f88; white-space: pre-wrap").ok()?;
        find_canvas()?.replace_with_with_node_1(&note).ok()
    };
    show();
}

fn find_canvas() -> Option<HtmlCanvasElement> {
    web_sys::window()?.document()?.get_element_by_id("upright")?.dyn_into().ok()
}

/// `None` while the canvas's context is lost.
type Shared = Rc<RefCell<Option<Player>>>;

impl Launch {
    /// Shows the example that `setup` makes on the page's canvas, from now on.
    pub fn show<E: Example>(
        &'static self,
        setup: impl Fn(&mut Device) -> Result<E> + 'static,
    ) -> Result {
        std::panic::set_hook(Box::new(|panic| report(panic)));
        if self.arguments.has("--out") || self.arguments.has("--size") {
            return Err("a page takes no --out or --size: the picture fills its canvas".into());
        }
        let canvas = find_canvas().ok_or(r#"the page has no <canvas id="upright">"#)?;
        let (shared, mut start) = (Shared::default(), None);
        follow_pointer(&canvas, shared.clone());
        each_frame(move |milliseconds| {
            let time = ((milliseconds - *start.get_or_insert(milliseconds)) / 1000.0) as f32;
            let [width, height] = device_pixels([canvas.client_width(), canvas.client_height()]);
            let builder =
                || Device::builder().window(Canvas::new(canvas.clone())).size(width, height);
            let running = shared.take().map_or_else(|| self.play(builder(), &setup), Ok);
            match running.and_then(|player| present(player, [width, height], time)) {
                // Each frame tries for a new device, until the browser has restored the context.
                Err(error) if is_loss(&*error) => Ok(()),
                outcome => outcome.map(|player| shared.replace(Some(player))).map(drop),
            }
        });
        Ok(())
    }
}

fn is_loss(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref().map(upright::Error::kind) == Some(ErrorKind::DeviceLost)
}

fn present(mut player: Player, [width, height]: [u32; 2], time: f32) -> Result<Player> {
    let screen = player.device.back_buffer();
    screen.resize(&player.device, width, height)?;
    player.input.scale = density() as f32;
    if screen.is_visible() {
        player.record(time)?.submit()?;
    }
    Ok(player)
}

fn density() -> f64 {
    web_sys::window().map_or(1.0, |window| window.device_pixel_ratio())
}

fn device_pixels(css: [i32; 2]) -> [u32; 2] {
    css.map(|length| (f64::from(length) * density()).round() as u32)
}

fn follow_pointer(canvas: &HtmlCanvasElement, shared: Shared) {
    let listener = Closure::<dyn FnMut(MouseEvent)>::new(move |event: MouseEvent| {
        let Some(Player { input, .. }) = &mut *shared.borrow_mut() else { return };
        let (kind, pixel) = (event.type_(), device_pixels([event.offset_x(), event.offset_y()]));
        input.pointer = (kind != "pointerleave").then_some(pixel);
        input.clicks += u32::from(kind == "pointerdown");
        input.pressed = event.buttons() & 1 == 1 && input.pointer.is_some();
        if let Some(wheel) = event.dyn_ref::<WheelEvent>() {
            let is_in_points = wheel.delta_mode() == WheelEvent::DOM_DELTA_PIXEL;
            input.wheel -=
                wheel.delta_y() as f32 / if is_in_points { POINTS_PER_LINE } else { 1.0 };
        }
    });
    let listener = listener.into_js_value();
    for kind in ["pointermove", "pointerdown", "pointerup", "pointerleave", "wheel"] {
        _ = canvas.add_event_listener_with_callback(kind, listener.unchecked_ref());
    }
}

/// Calls `frame` with the page's clock before each repaint, until it fails.
fn each_frame(mut frame: impl FnMut(f64) -> Result + 'static) {
    let callback = Closure::once_into_js(move |milliseconds: f64| {
        frame(milliseconds).map_or_else(report, |()| each_frame(frame));
    });
    let request =
        |window: web_sys::Window| window.request_animation_frame(callback.unchecked_ref());
    if !matches!(web_sys::window().map(request), Some(Ok(_))) {
        report("the browser refused an animation frame");
    }
}

//! The page's `<canvas id="upright">`.

use super::{Example, Launch, Player};
use crate::Result;
use std::{cell::RefCell, ffi::OsString, fmt::Display, rc::Rc};
use upright::{Canvas, Device};
use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, MouseEvent, UrlSearchParams};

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

impl Launch {
    /// Shows the example that `setup` makes on the page's canvas, from now on.
    pub fn show<E: Example>(&self, setup: impl FnOnce(&mut Device) -> Result<E>) -> Result {
        std::panic::set_hook(Box::new(|panic| report(panic)));
        if self.arguments.has("--out") || self.arguments.has("--size") {
            return Err("a page takes no --out or --size: the picture fills its canvas".into());
        }
        let canvas = find_canvas().ok_or(r#"the page has no <canvas id="upright">"#)?;
        let device = self.device(size(&canvas)).window(Canvas::new(canvas.clone()));
        let player = Rc::new(RefCell::new(self.play(device, setup)?));
        follow_pointer(&canvas, player.clone());
        request_frame(canvas, player, None);
        Ok(())
    }
}

fn device_pixels(css: [i32; 2]) -> [u32; 2] {
    let ratio = web_sys::window().map_or(1.0, |window| window.device_pixel_ratio());
    css.map(|length| (f64::from(length) * ratio).round() as u32)
}

fn size(canvas: &HtmlCanvasElement) -> [u32; 2] {
    device_pixels([canvas.client_width(), canvas.client_height()])
}

fn follow_pointer(canvas: &HtmlCanvasElement, player: Rc<RefCell<Player>>) {
    let listener = Closure::<dyn FnMut(MouseEvent)>::new(move |event: MouseEvent| {
        let (input, kind) = (&mut player.borrow_mut().input, event.type_());
        let pixel = device_pixels([event.offset_x(), event.offset_y()]);
        input.pointer = (kind != "pointerleave").then_some(pixel);
        input.clicks += u32::from(kind == "pointerdown");
    });
    let listener = listener.into_js_value();
    canvas.set_onpointermove(Some(listener.unchecked_ref()));
    canvas.set_onpointerdown(Some(listener.unchecked_ref()));
    canvas.set_onpointerleave(Some(listener.unchecked_ref()));
}

fn request_frame(canvas: HtmlCanvasElement, player: Rc<RefCell<Player>>, start: Option<f64>) {
    let callback = Closure::once_into_js(move |milliseconds: f64| {
        let start = start.unwrap_or(milliseconds);
        let time = ((milliseconds - start) / 1000.0) as f32;
        let result = player.borrow_mut().present(size(&canvas), time);
        result.map_or_else(report, |()| request_frame(canvas, player, Some(start)));
    });
    let request =
        |window: web_sys::Window| window.request_animation_frame(callback.unchecked_ref());
    if !matches!(web_sys::window().map(request), Some(Ok(_))) {
        report("the browser refused an animation frame");
    }
}

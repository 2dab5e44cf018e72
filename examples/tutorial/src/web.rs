//! Draws into the page's canvas, as window.rs draws into a window.

use std::{cell::Cell, rc::Rc};
use upright::{Canvas, Device, Frame, Result};
use wasm_bindgen::prelude::*;
use web_sys::{HtmlCanvasElement, MouseEvent};

type New<R> = fn(&Device) -> Result<R>;
type Draw<R> = fn(&mut R, &mut Frame, f32) -> Result<()>;

pub fn run<R: 'static>(new: New<R>, draw: Draw<R>) {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    let page = web_sys::window().expect("no page");
    let canvas = page.document().and_then(|document| document.get_element_by_id("upright"));
    let canvas: HtmlCanvasElement = canvas.expect("no canvas").unchecked_into();

    let pointer = Rc::new(Cell::new(0.5));
    let (moved, area) = (pointer.clone(), canvas.clone());
    let listener = Closure::<dyn Fn(MouseEvent)>::new(move |event: MouseEvent| {
        moved.set(event.offset_x() as f32 / area.client_width().max(1) as f32);
    });
    canvas.set_onpointermove(Some(listener.into_js_value().unchecked_ref()));

    let mut device = Device::windowed(Canvas::new(canvas.clone()), 1, 1).expect("no WebGL2");
    let mut renderer = new(&device).expect("no renderer");
    every_frame(move || {
        let pixels = |css: i32| (f64::from(css) * page.device_pixel_ratio()).round() as u32;
        let (width, height) = (pixels(canvas.client_width()), pixels(canvas.client_height()));
        device.back_buffer().resize(&device, width, height)?;

        let mut frame = device.frame();
        draw(&mut renderer, &mut frame, pointer.get())?;
        frame.submit()
    });
}

fn every_frame(mut work: impl FnMut() -> Result<()> + 'static) {
    let callback = Closure::once_into_js(move || match work() {
        Ok(()) => every_frame(work),
        Err(error) => panic!("{error}"),
    });
    let page = web_sys::window().expect("no page");
    page.request_animation_frame(callback.unchecked_ref()).expect("no animation frame");
}

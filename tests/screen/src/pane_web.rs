//! A canvas, and the browser's own picture of it.

use crate::kit::{Canvas, Outcome, Rgba, Stop, Window};
use crate::runner::tell_supervisor;
use js_sys::{Function, Promise, Reflect, Uint8Array};
use std::time::Duration;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext, WebglLoseContext};

/// The page's background.
pub const BACKDROP: Rgba = [32, 32, 32, 255];

pub fn is_wayland() -> bool {
    false
}

/// A canvas at the top of the page. It has no size in CSS, so it shows pixel for pixel.
pub struct Pane {
    pub canvas: HtmlCanvasElement,
    left: i16,
}

impl Pane {
    pub fn open(left: i16, size: [u32; 2]) -> Outcome<Self> {
        let document = page().document().expect("a page has a document");
        let canvas: HtmlCanvasElement = js(document.create_element("canvas"))?.unchecked_into();
        js(canvas.set_attribute("style", &format!("position: absolute; top: 0; left: {left}px")))?;
        js(document.body().expect("the page has a body").append_child(&canvas))?;
        let pane = Self { canvas, left };
        pane.resize(size);
        Ok(pane)
    }

    /// Any canvas can be.
    pub fn open_transparent(left: i16, size: [u32; 2]) -> Outcome<Self> {
        Self::open(left, size)
    }

    pub fn window(&self) -> impl Window + use<> {
        Canvas::new(self.canvas.clone())
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        self.canvas.set_width(width);
        self.canvas.set_height(height);
    }

    /// The canvas's WebGL2 context, which is made with these attributes if there is none yet.
    pub fn context(&self, attributes: &str) -> Option<WebGl2RenderingContext> {
        let attributes = js_sys::JSON::parse(attributes).ok()?;
        let context =
            self.canvas.get_context_with_context_options("webgl2", &attributes).ok()??;
        Some(context.unchecked_into())
    }

    /// What loses and restores that context.
    pub fn loser(&self) -> Option<WebglLoseContext> {
        Some(self.context("{}")?.get_extension("WEBGL_lose_context").ok()??.unchecked_into())
    }

    pub async fn screenshot(&self, [width, height]: [u32; 2]) -> Outcome<Vec<Rgba>> {
        let reply = called_back(|callback| {
            _ = Reflect::set(&page(), &"uprightReply".into(), callback);
            tell_supervisor(&format!("screenshot {} 0 {width} {height}", self.left));
        });
        Ok(reply.await.unchecked_into::<Uint8Array>().to_vec().as_chunks().0.to_vec())
    }
}

impl Drop for Pane {
    fn drop(&mut self) {
        self.canvas.remove();
        // A page has few contexts, and garbage collection frees them too late.
        _ = self.loser().map(|loser| loser.lose_context());
    }
}

pub async fn pause(duration: Duration) {
    let milliseconds = duration.as_millis() as i32;
    called_back(|callback| {
        _ = page().set_timeout_with_callback_and_timeout_and_arguments_0(callback, milliseconds);
    })
    .await;
}

/// Hands out a callback now. The future gives what that is first called with.
pub fn called_back<F: FnMut(&Function)>(mut start: F) -> impl Future<Output = JsValue> + use<F> {
    let called = JsFuture::from(Promise::new(&mut |resolve, _| start(&resolve)));
    async { called.await.unwrap_or_else(|thrown| thrown) }
}

#[track_caller]
fn js<T>(result: Result<T, JsValue>) -> Outcome<T> {
    match result {
        Ok(value) => Ok(value),
        Err(thrown) => Err(Stop::fail(format_args!("{thrown:?}"))),
    }
}

fn page() -> web_sys::Window {
    web_sys::window().expect("the cases run in a page")
}

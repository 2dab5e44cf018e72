//! What the benchmark needs of its page: a console, a clock, canvases and a count of GL calls.

use js_sys::{Array, Function, Object, Promise, Proxy, Reflect};
use std::cell::Cell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext as Gl};

#[wasm_bindgen]
extern "C" {
    /// Talks to the program that drives the browser.
    #[wasm_bindgen(js_name = upright)]
    pub fn say(text: &str);
    #[wasm_bindgen(js_namespace = console, js_name = log)]
    pub fn print(text: &str);
    /// In milliseconds.
    #[wasm_bindgen(js_namespace = performance)]
    pub fn now() -> f64;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(then: &Function, milliseconds: u32);
}

pub fn arguments() -> Option<Vec<String>> {
    let query = web_sys::window()?.location().search().ok()?;
    let all = web_sys::UrlSearchParams::new_with_str(&query).ok()?.get_all("arg");
    all.iter().map(|argument| argument.as_string()).collect()
}

pub fn new_canvas() -> Option<HtmlCanvasElement> {
    Some(web_sys::window()?.document()?.create_element("canvas").ok()?.unchecked_into())
}

/// The one that a library has made on it, or else a new one.
pub fn context(canvas: &HtmlCanvasElement) -> Option<Gl> {
    Some(canvas.get_context("webgl2").ok()??.unchecked_into())
}

/// Lets the browser's event loop turn.
pub async fn pause() {
    _ = JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve, 1))).await;
}

/// Waits until the GPU has finished.
pub async fn drain(gl: &Gl) {
    let Some(fence) = gl.fence_sync(Gl::SYNC_GPU_COMMANDS_COMPLETE, 0) else { return };
    gl.flush();
    while gl.get_sync_parameter(&fence, Gl::SYNC_STATUS) == Gl::UNSIGNALED {
        pause().await;
    }
    gl.delete_sync(Some(&fence));
}

thread_local! {
    /// All calls, and those that draw.
    static CALLS: Cell<[u32; 2]> = const { Cell::new([0; 2]) };
}

/// Counts the GL calls that `work` makes, and of those the draws. It slows them down.
pub fn count_calls<T>(gl: &Gl, work: impl FnOnce() -> T) -> Result<(T, [u32; 2]), JsValue> {
    type Trap = dyn Fn(Function, JsValue, Array) -> Result<JsValue, JsValue>;
    let handlers = [0, 1].map(|draws| {
        let trap = Closure::<Trap>::new(move |call: Function, this, arguments: Array| {
            CALLS.set([CALLS.get()[0] + 1, CALLS.get()[1] + draws]);
            call.apply(&this, &arguments)
        });
        let handler = Object::new();
        _ = Reflect::set(&handler, &"apply".into(), &trap.into_js_value());
        handler
    });
    let (extension, mut originals) = (gl.get_extension("WEBGL_multi_draw")?, Vec::new());
    for object in extension.iter().chain([&**gl]) {
        let class = Object::get_prototype_of(object);
        for key in Object::keys(&class) {
            // The class has getters too, which must not run.
            let value =
                Reflect::get(&Object::get_own_property_descriptor(&class, &key), &"value".into())?;
            if value.is_function() {
                let name = key.as_string().unwrap_or_default();
                let draws = ["drawArrays", "drawElements", "drawRange", "multiDraw"];
                let draws = draws.iter().any(|start| name.starts_with(start));
                Reflect::set(&class, &key, &Proxy::new(&value, &handlers[usize::from(draws)]))?;
                originals.push((class.clone(), key, value));
            }
        }
    }
    CALLS.set([0; 2]);
    let result = work();
    for (class, key, value) in originals {
        Reflect::set(&class, &key, &value)?;
    }
    Ok((result, CALLS.get()))
}

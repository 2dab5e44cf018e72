//! The parts of the browser that glow and web-sys do not cover, or cover at a greater size.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A canvas, on or off screen.
    #[derive(Clone, PartialEq)]
    pub type Canvas;
    #[wasm_bindgen(method, catch, js_name = getContext)]
    pub fn get_context(this: &Canvas, kind: &str, attributes: &JsValue)
    -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub fn width(this: &Canvas) -> u32;
    #[wasm_bindgen(method, getter)]
    pub fn height(this: &Canvas) -> u32;
    #[wasm_bindgen(method, setter)]
    pub fn set_width(this: &Canvas, width: u32);
    #[wasm_bindgen(method, setter)]
    pub fn set_height(this: &Canvas, height: u32);
    /// Its width on the page in CSS pixels; `None` off screen.
    #[wasm_bindgen(method, getter = clientWidth)]
    pub fn client_width(this: &Canvas) -> Option<f64>;
    #[wasm_bindgen(method, getter = clientHeight)]
    pub fn client_height(this: &Canvas) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    pub fn style(this: &Canvas) -> Style;
    #[wasm_bindgen(method, js_name = addEventListener)]
    pub fn add_listener(this: &Canvas, event: &str, listener: &JsValue);
    #[wasm_bindgen(method, js_name = addEventListener)]
    pub fn add_listener_with(this: &Canvas, event: &str, listener: &JsValue, options: &JsValue);
    #[wasm_bindgen(method, js_name = removeEventListener)]
    pub fn remove_listener(this: &Canvas, event: &str, listener: &JsValue);

    #[wasm_bindgen(catch, js_namespace = document, js_name = createElement)]
    pub fn create_element(tag: &str) -> Result<Canvas, JsValue>;

    /// A context of any kind.
    pub type AnyContext;
    #[wasm_bindgen(method, catch, js_name = getContextAttributes)]
    pub fn attributes(this: &AnyContext) -> Result<JsValue, JsValue>;

    pub type Style;
    #[wasm_bindgen(method, js_name = setProperty)]
    pub fn set_property(this: &Style, name: &str, value: &str);

    pub type OffscreenCanvas;
    #[wasm_bindgen(constructor, catch)]
    pub fn new(width: u32, height: u32) -> Result<OffscreenCanvas, JsValue>;

    pub type Event;
    #[wasm_bindgen(method, js_name = preventDefault)]
    pub fn prevent_default(this: &Event);

    /// A WebGL2 context, with a property of our own.
    pub type Marked;
    #[wasm_bindgen(method, getter)]
    pub fn canvas(this: &Marked) -> Canvas;
    #[wasm_bindgen(method, getter = uprightDevice)]
    pub fn device(this: &Marked) -> JsValue;
    #[wasm_bindgen(method, setter = uprightDevice)]
    pub fn set_device(this: &Marked, device: &JsValue);
    /// `None` in a browser that has only sRGB.
    #[wasm_bindgen(method, getter = drawingBufferColorSpace)]
    pub fn color_space(this: &Marked) -> Option<String>;
    #[wasm_bindgen(method, setter = drawingBufferColorSpace)]
    pub fn set_color_space(this: &Marked, name: &str);

    /// A 2D context.
    pub type Painter;
    #[wasm_bindgen(method, js_name = clearRect)]
    pub fn clear_rect(this: &Painter, x: u32, y: u32, width: u32, height: u32);
    #[wasm_bindgen(method, catch, js_name = drawImage)]
    pub fn draw_image(this: &Painter, from: &Canvas, x: i32, y: i32) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = putImageData)]
    pub fn put_image_data(this: &Painter, data: &ImageData, x: i32, y: i32) -> Result<(), JsValue>;

    pub type ImageData;
    #[wasm_bindgen(constructor, catch)]
    pub fn new(bytes: wasm_bindgen::Clamped<&[u8]>, width: u32) -> Result<ImageData, JsValue>;

    /// Any extension's object.
    pub type Extension;
    #[wasm_bindgen(method, js_name = clipControlEXT)]
    pub fn clip_control(this: &Extension, origin: u32, depth: u32);
    #[wasm_bindgen(method, js_name = provokingVertexWEBGL)]
    pub fn provoking_vertex(this: &Extension, convention: u32);
    #[wasm_bindgen(method, js_name = polygonModeWEBGL)]
    pub fn polygon_mode(this: &Extension, face: u32, mode: u32);
    #[wasm_bindgen(method, js_name = enableiOES)]
    pub fn enable(this: &Extension, capability: u32, index: u32);
    #[wasm_bindgen(method, js_name = disableiOES)]
    pub fn disable(this: &Extension, capability: u32, index: u32);
    #[wasm_bindgen(method, js_name = colorMaskiOES)]
    pub fn color_mask(
        this: &Extension,
        index: u32,
        red: bool,
        green: bool,
        blue: bool,
        alpha: bool,
    );
    #[wasm_bindgen(method, js_name = blendFuncSeparateiOES)]
    pub fn factors(
        this: &Extension,
        index: u32,
        src: u32,
        dst: u32,
        src_alpha: u32,
        dst_alpha: u32,
    );
    #[wasm_bindgen(method, js_name = blendEquationSeparateiOES)]
    pub fn operations(this: &Extension, index: u32, color: u32, alpha: u32);
    #[wasm_bindgen(method, js_name = framebufferTexture2DMultisampleEXT)]
    pub fn attach_with_samples(
        this: &Extension,
        framebuffer: u32,
        point: u32,
        target: u32,
        texture: &JsValue,
        level: u32,
        samples: u32,
    );
    #[wasm_bindgen(method, js_name = renderbufferStorageMultisampleEXT)]
    pub fn allocate_on_tile(
        this: &Extension,
        target: u32,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
    );
    #[wasm_bindgen(method, js_name = multiDrawArraysWEBGL)]
    pub fn multi_draw_arrays(
        this: &Extension,
        mode: u32,
        firsts: &[i32],
        firsts_from: u32,
        counts: &[i32],
        counts_from: u32,
        draws: u32,
    );
    #[wasm_bindgen(method, js_name = multiDrawElementsWEBGL)]
    #[allow(clippy::too_many_arguments, reason = "WebGL's own")]
    pub fn multi_draw_elements(
        this: &Extension,
        mode: u32,
        counts: &[i32],
        counts_from: u32,
        index_type: u32,
        offsets: &[i32],
        offsets_from: u32,
        draws: u32,
    );
    #[wasm_bindgen(method, js_name = loseContext)]
    pub fn lose_context(this: &Extension);

    pub type MessageChannel;
    #[wasm_bindgen(constructor)]
    pub fn new() -> MessageChannel;
    #[wasm_bindgen(method, getter)]
    pub fn port1(this: &MessageChannel) -> Port;
    #[wasm_bindgen(method, getter)]
    pub fn port2(this: &MessageChannel) -> Port;

    pub type Port;
    #[wasm_bindgen(method, js_name = postMessage)]
    pub fn post(this: &Port, message: &JsValue);
    #[wasm_bindgen(method, setter = onmessage)]
    pub fn set_listener(this: &Port, listener: &JsValue);
    #[wasm_bindgen(method)]
    pub fn close(this: &Port);

    /// In milliseconds.
    #[wasm_bindgen(js_namespace = performance)]
    pub fn now() -> f64;
    #[wasm_bindgen(js_name = setTimeout)]
    pub fn set_timeout(callback: &JsValue, milliseconds: u32);
}

/// An object with these properties.
pub fn object(properties: &[(&str, JsValue)]) -> JsValue {
    let object = js_sys::Object::new().into();
    for (name, value) in properties {
        _ = js_sys::Reflect::set(&object, &(*name).into(), value);
    }
    object
}

/// A property; `undefined` if there is none, or `of` is no object.
pub fn get(of: &JsValue, name: &str) -> JsValue {
    js_sys::Reflect::get(of, &name.into()).unwrap_or_default()
}

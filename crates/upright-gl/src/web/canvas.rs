//! Canvases as windows.

use super::{Context, all_false, js};
use crate::Gl;
use glow::HasContext;
use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, RawWindowHandle,
    WebCanvasWindowHandle, WindowHandle,
};
use std::{ptr::NonNull, rc::Rc};
use upright_core::backend::{ImageId, SurfaceId, Window};
use upright_core::step::Subimage;
use upright_core::{Result, bail};
use wasm_bindgen::{Clamped, prelude::*};
use web_sys::HtmlCanvasElement;

/// A canvas as a window, for pages that use no windowing crate.
#[derive(Clone, Debug)]
pub struct Canvas(HtmlCanvasElement);

impl Canvas {
    /// Wraps a canvas element.
    pub fn new(element: HtmlCanvasElement) -> Self {
        Self(element)
    }

    /// The element.
    pub fn element(&self) -> &HtmlCanvasElement {
        &self.0
    }
}

impl From<HtmlCanvasElement> for Canvas {
    fn from(element: HtmlCanvasElement) -> Self {
        Self(element)
    }
}

impl HasWindowHandle for Canvas {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let value: &JsValue = &self.0;
        let handle = WebCanvasWindowHandle::new(NonNull::from(value).cast());
        // SAFETY: the handle points at a canvas's `JsValue`, which it borrows from `self`.
        Ok(unsafe { WindowHandle::borrow_raw(handle.into()) })
    }
}

impl HasDisplayHandle for Canvas {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Ok(DisplayHandle::web())
    }
}

pub(super) fn of(window: &dyn Window) -> Result<js::Canvas> {
    let value = match window.window_handle().map(|handle| handle.as_raw()) {
        Ok(RawWindowHandle::WebCanvas(handle)) => handle.obj,
        Ok(RawWindowHandle::WebOffscreenCanvas(handle)) => handle.obj,
        _ => bail!(Surface, "the window's handle is not a canvas; wrap the element in a Canvas"),
    };
    // SAFETY: both kinds of handle point at a `JsValue` that lives as long as the window's borrow.
    Ok(unsafe { value.cast::<JsValue>().as_ref() }.clone().unchecked_into())
}

pub(crate) struct Surface {
    canvas: js::Canvas,
    /// A context draws to one canvas. Any other gets a copy, through its 2D context.
    painter: Option<js::Painter>,
    _window: Rc<dyn Window>,
}

/// Setting a size clears the canvas, even to the size that it has.
fn resize(canvas: &js::Canvas, [width, height]: [u32; 2]) {
    if [canvas.width(), canvas.height()] != [width, height] {
        canvas.set_width(width);
        canvas.set_height(height);
    }
}

impl Context {
    pub fn create_surface(&self, window: Rc<dyn Window>) -> Result<Surface> {
        let canvas = of(&*window)?;
        let mut painter = None;
        if canvas != self.canvas {
            let context = canvas.get_context("2d", &all_false(&["alpha"]));
            let Some(context) = context.ok().filter(JsValue::is_object) else {
                bail!(Surface, "the canvas has a WebGL context of its own; open the device with it")
            };
            painter = Some(context.unchecked_into());
        }
        Ok(Surface { canvas, painter, _window: window })
    }

    pub fn destroy_surface(&mut self, _: Surface) {}

    /// Returns the size that the surface has. The browser alone decides when to show it.
    pub fn fit(&self, surface: &mut Surface, wanted: [u32; 2], _vsync: bool) -> [u32; 2] {
        resize(&surface.canvas, wanted);
        match surface.painter {
            Some(_) => wanted,
            None => {
                [self.raw.drawing_buffer_width() as u32, self.raw.drawing_buffer_height() as u32]
            }
        }
    }
}

impl Gl {
    pub(crate) fn present(&mut self, id: SurfaceId, image: ImageId) -> Result<()> {
        let size = self.images[image.0].desc.size;
        let mut pixels = None;
        if self.context.hidden {
            resize(&self.context.canvas, size);
        }
        if self.context.hidden || self.surfaces[id.0].painter.is_none() {
            self.draw_to_window(image);
        } else {
            // The context's canvas is showing a picture of its own, so this one goes by the CPU.
            pixels = Some(self.read_opaque(image, size)?);
        }
        if let Some(painter) = &self.surfaces[id.0].painter {
            // A canvas that cannot take the picture is skipped.
            _ = match pixels {
                Some(pixels) => js::ImageData::new(Clamped(&pixels), size[0])
                    .and_then(|data| painter.put_image_data(&data, 0, 0)),
                None => painter.draw_image(&self.context.canvas, 0, 0),
            };
        }
        Ok(())
    }

    fn read_opaque(&mut self, image: ImageId, [width, height]: [u32; 2]) -> Result<Vec<u8>> {
        self.bind_for_reading(Subimage { image, level: 0, layer: 0 })?;
        let mut pixels = vec![0; width as usize * height as usize * 4];
        let (width, height) = (width as i32, height as i32);
        let into = glow::PixelPackData::Slice(Some(&mut pixels));
        // SAFETY: the slice has room for the rectangle, and WebGL checks that too.
        unsafe {
            self.api.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into)
        };
        pixels.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
        Ok(pixels)
    }
}

//! Canvases as windows. A context draws to its own canvas, and any other gets a copy.

use super::present::Presenter;
use crate::device::open::Device;
use crate::device::platform::Context;
use crate::device::platform::web::{context, js};
use crate::resource::memory;
use crate::resource::resources::{Resources, first_of};
use glow::HasContext;
use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WebCanvasWindowHandle,
    WindowHandle,
};
use std::{ptr::NonNull, rc::Rc};
use upright_core::backend::{ImageId, Pace, SurfaceDesc, Window};
use upright_core::{Result, WindowFormat, bail, ensure};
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

pub(crate) struct Surface {
    canvas: js::Canvas,
    /// The 2D context of a canvas that is not the device's own.
    painter: Option<js::Painter>,
    transparent: bool,
    pub window: Rc<dyn Window>,
}

/// Setting a size clears the canvas, even to the size that it has.
fn resize(canvas: &js::Canvas, [width, height]: [u32; 2]) {
    if [canvas.width(), canvas.height()] == [width, height] {
        return;
    }
    let shown = || canvas.client_width().zip(canvas.client_height());
    let before = shown();
    canvas.set_width(width);
    canvas.set_height(height);
    // A canvas with no CSS size is shown as large as its pixels count. Given the pixels that it
    // covers on a dense screen, it would grow by that density each time, so its size is pinned.
    let density = js::get(&js_sys::global(), "devicePixelRatio").as_f64().unwrap_or(1.0);
    let covers = |side: f64, pixels: u32| (side * density - f64::from(pixels)).abs() <= density;
    if let Some((old_width, old_height)) = before
        && density != 1.0
        && covers(old_width, width)
        && covers(old_height, height)
        && shown() != before
    {
        canvas.style().set_property("width", &format!("{}px", old_width as u32));
        canvas.style().set_property("height", &format!("{}px", old_height as u32));
    }
}

/// Whether a context's canvas shows what is behind it. It may be the page's, with any attributes.
fn blends(context: &JsValue) -> bool {
    let attributes = context.unchecked_ref::<js::AnyContext>().attributes().unwrap_or_default();
    ["alpha", "premultipliedAlpha"].iter().all(|name| js::get(&attributes, name) != false)
}

impl Surface {
    pub fn new(
        Device { context: owner, api, .. }: &Device,
        window: Rc<dyn Window>,
        desc: SurfaceDesc,
    ) -> Result<Self> {
        let (canvas, SurfaceDesc { format, transparent }) = (context::canvas_of(&*window)?, desc);
        let (is_own, marked) = (canvas == owner.canvas, owner.raw.unchecked_ref::<js::Marked>());
        let color_space =
            marked.color_space().filter(|_| is_own && !api.workarounds.ignores_color_space);
        let has = |format| {
            format == WindowFormat::Srgb8
                || format == WindowFormat::DisplayP3 && color_space.is_some()
        };
        if !has(format) {
            return Err(format.refusal(has));
        }
        let mut painter = None;
        if !is_own {
            let flat = canvas.get_context("2d", &js::object(&[("alpha", transparent.into())]));
            let Some(flat) = flat.ok().filter(JsValue::is_object) else {
                bail!(Surface, "the canvas has a WebGL context of its own; open the device with it")
            };
            painter = Some(flat);
        }
        ensure!(
            !transparent || blends(painter.as_ref().unwrap_or(&owner.raw)),
            Format,
            "the canvas cannot be transparent: its context was made without premultiplied alpha; \
             use a new canvas"
        );
        let wanted = if format == WindowFormat::DisplayP3 { "display-p3" } else { "srgb" };
        // Setting it clears the canvas.
        if color_space.is_some_and(|it| it != wanted) {
            marked.set_color_space(wanted);
        }
        Ok(Self { canvas, painter: painter.map(JsCast::unchecked_into), transparent, window })
    }

    pub fn destroy(self, _: &mut Context) {}

    /// Returns the size that the surface has. The browser alone decides when to show it.
    pub fn fit(&mut self, context: &Context, wanted: [u32; 2], _: Pace) -> [u32; 2] {
        resize(&self.canvas, wanted);
        let own = || [context.raw.drawing_buffer_width(), context.raw.drawing_buffer_height()];
        if self.painter.is_some() { wanted } else { own().map(i32::cast_unsigned) }
    }

    /// Tells whether the picture went to a page that is on screen.
    pub fn present(
        &self,
        device: &mut Device,
        resources: &mut Resources,
        presenter: &Presenter,
        image: ImageId,
        _: [u64; 2],
    ) -> Result<bool> {
        let (size, mut pixels) = (resources.images[image].desc.size, None);
        if device.context.hidden {
            resize(&device.context.canvas, size);
        }
        if device.context.hidden || self.painter.is_none() {
            presenter.draw(device, resources, image, self.transparent);
        } else {
            // The context's canvas is showing a picture of its own, so this one goes by the CPU.
            pixels = Some(read(device, resources, image, self.transparent)?);
        }
        let painted = self.painter.iter().try_for_each(|painter| match &pixels {
            Some(pixels) => js::ImageData::new(Clamped(pixels), size[0])
                .and_then(|data| painter.put_image_data(&data, 0, 0)),
            None => {
                painter.clear_rect(0, 0, size[0], size[1]);
                painter.draw_image(&device.context.canvas, 0, 0)
            }
        });
        Ok(painted.is_ok() && js::get(&js::get(&js_sys::global(), "document"), "hidden") != true)
    }
}

/// The pixels as a 2D context takes them, which is not premultiplied.
fn read(
    device: &mut Device,
    resources: &mut Resources,
    image: ImageId,
    transparent: bool,
) -> Result<Vec<u8>> {
    let framebuffer = resources.framebuffer(device, &[first_of(image)])?;
    resources.framebuffers[framebuffer].read_from(&device.api, &mut device.state, 0);
    let [width, height] = resources.images[image].desc.size.map(u32::cast_signed);
    let mut pixels = memory::zeroed(width as usize * height as usize * 4)?;
    let into = glow::PixelPackData::Slice(Some(&mut pixels));
    // SAFETY: the slice has room for the rectangle, and WebGL checks that too.
    unsafe {
        device.api.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into)
    };
    for [color @ .., alpha] in pixels.as_chunks_mut::<4>().0 {
        if !transparent {
            *alpha = u8::MAX;
        } else if let alpha @ 1..255 = u16::from(*alpha) {
            *color = color.map(|it| ((u16::from(it) * 255 + alpha / 2) / alpha).min(255) as u8);
        }
    }
    Ok(pixels)
}

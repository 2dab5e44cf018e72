//! A WebGL2 context, its canvas, and whether it has been lost or used by another device.

use super::extensions::{self, Loader};
use super::{js, wake::Wakes};
use raw_window_handle::RawWindowHandle;
use std::{cell::Cell, rc::Rc};
use upright_core::backend::{Options, Window};
use upright_core::{Power, Result, bail, ensure};
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;

const LOST: &str = "webglcontextlost";

pub struct Context {
    pub raw: WebGl2RenderingContext,
    pub canvas: js::Canvas,
    /// Whether the canvas is our own, and on no page.
    pub hidden: bool,
    pub wakes: Wakes,
    /// Set by the listener, so that a loss is seen even if the context has since been restored.
    lost: Rc<Cell<bool>>,
    listener: Closure<dyn Fn(js::Event)>,
}

/// The one GPU that the browser chooses.
pub struct Candidate {
    pub software: bool,
}

pub fn canvas_of(window: &dyn Window) -> Result<js::Canvas> {
    let value = match window.window_handle().map(|handle| handle.as_raw()) {
        Ok(RawWindowHandle::WebCanvas(handle)) => handle.obj,
        Ok(RawWindowHandle::WebOffscreenCanvas(handle)) => handle.obj,
        _ => bail!(Surface, "the window's handle is not a canvas; wrap the element in a Canvas"),
    };
    // SAFETY: both kinds of handle point at a `JsValue` that lives as long as the window's borrow.
    Ok(unsafe { value.cast::<JsValue>().as_ref() }.clone().unchecked_into())
}

impl Context {
    pub fn candidates(_: &Options) -> Result<Vec<Candidate>> {
        Ok(vec![Candidate { software: false }])
    }

    pub fn open(_: Candidate, options: &Options) -> Result<(Self, glow::Context)> {
        let canvas = match &options.window {
            Some(window) => Ok(canvas_of(&**window)?),
            // A worker has no document.
            None => js::create_element("canvas")
                .or_else(|_| js::OffscreenCanvas::new(1, 1).map(JsCast::unchecked_into)),
        };
        let power = if options.power == Power::Low { "low-power" } else { "high-performance" };
        // A canvas that has a context already returns that one, with its own attributes. Alpha stays
        // on, as some browsers are slow without it; an opaque picture is drawn with an alpha of 1.
        let attributes = js::object(&[
            ("antialias", false.into()),
            ("depth", false.into()),
            ("stencil", false.into()),
            ("powerPreference", power.into()),
        ]);
        let raw = canvas.and_then(|canvas| canvas.get_context("webgl2", &attributes));
        let Some(raw) = raw.ok().filter(JsValue::is_object) else {
            bail!(
                NoDevice,
                "the browser offers no WebGL2, or the canvas has another kind of context"
            )
        };
        let raw: WebGl2RenderingContext = raw.unchecked_into();
        ensure!(
            !raw.is_context_lost(),
            DeviceLost,
            "the canvas's WebGL2 context is lost; wait for its webglcontextrestored event"
        );
        let follows_a_device = !raw.unchecked_ref::<js::Marked>().device().is_undefined();
        let mut context = Self::hosted(&raw);
        // Firefox (153) shows a canvas that was lost before its first picture only after a resize.
        if follows_a_device {
            let width = context.canvas.width();
            [width ^ 1, width].into_iter().for_each(|it| context.canvas.set_width(it));
        }
        context.hidden = options.window.is_none();
        Ok((context, glow::Context::from_webgl2_context(raw)))
    }

    pub fn hosted(raw: Loader<'_>) -> Self {
        let (canvas, lost) =
            (raw.unchecked_ref::<js::Marked>().canvas(), Rc::new(Cell::new(false)));
        let flag = lost.clone();
        let listener = Closure::<dyn Fn(js::Event)>::new(move |event: js::Event| {
            flag.set(true);
            // Without this the browser never restores the context, for a new device to use.
            event.prevent_default();
        });
        canvas.add_listener(LOST, listener.as_ref());
        let wakes = Wakes::default();
        let context = Self { raw: raw.clone(), canvas, hidden: false, wakes, lost, listener };
        context.changed_hands();
        context
    }

    pub fn with_loader<T>(&self, work: impl FnOnce(Loader<'_>) -> T) -> T {
        work(&self.raw)
    }

    /// Whether the context can be used: there is no "current" on the web.
    pub fn make_current(&mut self) -> bool {
        !self.lost.get() && !self.raw.is_context_lost()
    }

    /// A page has no connection to keep open.
    pub fn keep_display_open(&mut self, _: &Rc<dyn Window>) {}

    /// Whether another device on the same canvas has used the context since this was last asked.
    pub fn changed_hands(&self) -> bool {
        let (marked, us) = (self.raw.unchecked_ref::<js::Marked>(), self.listener.as_ref());
        let changed = marked.device() != *us;
        if changed {
            marked.set_device(us);
        }
        changed
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.canvas.remove_listener(LOST, self.listener.as_ref());
        // A call can meet the loss before its event comes, and the event still needs its answer.
        if !self.hidden && !self.lost.get() && self.raw.is_context_lost() {
            let answer = Closure::once_into_js(|event: js::Event| event.prevent_default());
            self.canvas.add_listener_with(LOST, &answer, &js::object(&[("once", true.into())]));
        }
        // A page has few contexts, and the browser would take a live one's place before this.
        if self.hidden
            && let Some(extension) = extensions::enable(&self.raw, "WEBGL_lose_context")
        {
            extension.lose_context();
        }
    }
}

//! What EGL, WGL and CGL have in common: displays to try, and the surfaces of windows.

use glutin::config::Config;
use glutin::display::{Display, DisplayApiPreference, GetGlDisplay};
use glutin::prelude::*;
use glutin::surface::SurfaceAttributesBuilder;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::{num::NonZeroU32, rc::Rc};
use upright_core::backend::Window;
use upright_core::{Result, ensure, error};

pub type Attempt<T> = glutin::error::Result<T>;
pub type WindowSurface = glutin::surface::Surface<glutin::surface::WindowSurface>;

/// A display to try. It is opened only when its turn comes.
pub struct Candidate {
    pub open: Box<dyn FnOnce() -> Attempt<Display>>,
    /// Whether it is known to have no GPU.
    pub software: bool,
    /// The window that the context is made for, which keeps the display's connection open.
    pub window: Option<Rc<dyn Window>>,
}

impl Candidate {
    /// The display of a window, or else one whose handle has no pointer.
    pub fn new(
        display: RawDisplayHandle,
        api: DisplayApiPreference,
        window: Option<Rc<dyn Window>>,
    ) -> Self {
        // SAFETY: the handle has no pointer, or is that of a window that the context keeps alive.
        let open = Box::new(move || unsafe { Display::new(display, api) });
        Self { open, software: false, window }
    }
}

pub fn handles(window: &dyn Window) -> Result<(RawDisplayHandle, RawWindowHandle)> {
    let both = window.display_handle().and_then(|display| Ok((display, window.window_handle()?)));
    let (display, window) =
        both.map_err(|why| error!(Surface, "the window has no handle: {why}"))?;
    // glutin would panic.
    let incomplete =
        matches!(window.as_raw(), RawWindowHandle::Win32(it) if it.hinstance.is_none());
    ensure!(!incomplete, Surface, "the window's handle has no hinstance, which WGL needs");
    Ok((display.as_raw(), window.as_raw()))
}

pub fn surface(config: &Config, window: RawWindowHandle) -> Attempt<WindowSurface> {
    let attributes = SurfaceAttributesBuilder::<glutin::surface::WindowSurface>::new().build(
        window,
        NonZeroU32::MIN,
        NonZeroU32::MIN,
    );
    // SAFETY: the config is this display's, and the caller keeps the window for the surface's life.
    unsafe { config.display().create_window_surface(config, &attributes) }
}

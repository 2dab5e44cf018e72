//! Window surfaces.

use super::{Attempt, Context, Own, WindowSurface};
use crate::Gl;
use glutin::config::Config;
use glutin::display::GetGlDisplay;
use glutin::error::ErrorKind;
use glutin::prelude::*;
use glutin::surface::{AsRawSurface, SurfaceAttributesBuilder};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::{num::NonZeroU32, rc::Rc};
use upright_core::backend::{ImageId, SurfaceId, Window};
use upright_core::{Result, bail, ensure, error};

pub(crate) struct Surface {
    raw: WindowSurface,
    /// On Wayland a window is as large as what is drawn to it.
    sized_by_us: bool,
    wanted: [u32; 2],
    vsync: bool,
    /// What the driver was last told of `vsync`.
    swaps_wait: Option<bool>,
    /// Outlives `raw`.
    _window: Rc<dyn Window>,
}

pub(super) fn handles(window: &dyn Window) -> Result<(RawDisplayHandle, RawWindowHandle)> {
    let both = window.display_handle().and_then(|display| Ok((display, window.window_handle()?)));
    let (display, window) =
        both.map_err(|why| error!(Surface, "the window has no handle: {why}"))?;
    // glutin would panic.
    let incomplete =
        matches!(window.as_raw(), RawWindowHandle::Win32(it) if it.hinstance.is_none());
    ensure!(!incomplete, Surface, "the window's handle has no hinstance, which WGL needs");
    Ok((display.as_raw(), window.as_raw()))
}

pub(super) fn surface(config: &Config, window: RawWindowHandle) -> Attempt<WindowSurface> {
    let attributes = SurfaceAttributesBuilder::<glutin::surface::WindowSurface>::new().build(
        window,
        NonZeroU32::MIN,
        NonZeroU32::MIN,
    );
    // SAFETY: the config is this display's, and the caller keeps the window for the surface's life.
    unsafe { config.display().create_window_surface(config, &attributes) }
}

impl Context {
    pub fn create_surface(&self, window: Rc<dyn Window>) -> Result<Surface> {
        let Some(own) = &self.0 else {
            bail!(Surface, "the windows of an adopted context are the host's; wrap its framebuffer")
        };
        let (display, handle) = handles(&*window)?;
        let reachable = match &own.window {
            Some(first) => handles(&**first)?.0 == display,
            None => matches!(display, RawDisplayHandle::Android(_) | RawDisplayHandle::AppKit(_)),
        };
        ensure!(
            reachable,
            Surface,
            "GL shows only windows of the display that the device was opened for; open the device \
             with this window, or with another from the same event loop"
        );
        let raw = surface(&own.config, handle)
            .map_err(|why| error!(Surface, "GL cannot draw to the window: {why}"))?;
        let sized_by_us = matches!(handle, RawWindowHandle::Wayland(_));
        Ok(Surface {
            raw,
            sized_by_us,
            wanted: [0; 2],
            vsync: true,
            swaps_wait: None,
            _window: window,
        })
    }

    pub fn destroy_surface(&mut self, surface: Surface) {
        // A surface that is current would outlive its window.
        if let Some(own) = &mut self.0
            && own.attached == Some(surface.raw.raw_surface())
            && own.detach().is_err()
        {
            own.context.release();
        }
    }

    /// Returns the size that the surface has. `wanted` is not zero.
    pub fn fit(&self, surface: &mut Surface, wanted: [u32; 2], vsync: bool) -> [u32; 2] {
        surface.vsync = vsync;
        // Other windows' surfaces follow by themselves.
        if (surface.sized_by_us || cfg!(target_os = "macos"))
            && std::mem::replace(&mut surface.wanted, wanted) != wanted
            && let (Some(own), [Some(width), Some(height)]) = (&self.0, wanted.map(NonZeroU32::new))
        {
            own.context.resize(&surface.raw, [width, height]);
        }
        match (!surface.sized_by_us).then(|| (surface.raw.width(), surface.raw.height())) {
            Some((Some(width), Some(height))) => [width, height],
            _ => wanted,
        }
    }
}

impl Own {
    fn attach(&mut self, surface: &mut Surface) -> Attempt<()> {
        let raw = Some(surface.raw.raw_surface());
        if self.attached != raw {
            self.context.make_current(Some(&surface.raw))?;
            self.attached = raw;
            // On macOS the interval belongs to the context.
            surface.swaps_wait = None;
        }
        if surface.swaps_wait.replace(surface.vsync) != Some(surface.vsync) {
            self.context.set_vsync(&surface.raw, surface.vsync);
        }
        Ok(())
    }
}

impl Gl {
    pub(crate) fn present(&mut self, id: SurfaceId, image: ImageId) -> Result<()> {
        let Some(own) = &mut self.context.0 else { return Ok(()) };
        let mut shown = own.attach(&mut self.surfaces[id.0]);
        if shown.is_ok() {
            self.draw_to_window(image);
        }
        if let (Ok(()), Some(own)) = (&shown, &self.context.0) {
            shown = own.context.swap(&self.surfaces[id.0].raw);
        }
        match shown {
            Err(error) if error.error_kind() == ErrorKind::ContextLost => Err(self.api.lose()),
            // The window is skipped, but the failure may have left no context current.
            Err(_) => self.reach(),
            Ok(()) => Ok(()),
        }
    }
}

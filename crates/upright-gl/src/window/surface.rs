//! The surface of a native window: its size, and swapping a picture into it.

use super::present::Presenter;
use crate::device::open::Device;
use crate::device::platform::Context;
use crate::device::platform::native::display::{self, WindowSurface};
use crate::resource::resources::Resources;
use glow::HasContext;
use glutin::error::ErrorKind;
use glutin::prelude::*;
use raw_window_handle::RawWindowHandle;
use std::{num::NonZeroU32, rc::Rc};
use upright_core::backend::{ImageId, Pace, SurfaceDesc, Window};
use upright_core::{Result, bail};
use upright_wayland::Vsync;

pub(crate) struct Surface {
    raw: WindowSurface,
    /// On Wayland a window is as large as what is drawn to it.
    sized_by_us: bool,
    wanted: [u32; 2],
    transparent: bool,
    pace: Pace,
    vsync: Vsync,
    /// Outlives `raw`.
    pub window: Rc<dyn Window>,
}

impl Surface {
    pub fn new(
        Device { context, .. }: &Device,
        window: Rc<dyn Window>,
        desc: SurfaceDesc,
    ) -> Result<Self> {
        let Some(own) = &context.0 else {
            bail!(Surface, "the windows of an adopted context are the host's; wrap its framebuffer")
        };
        let raw = own.create_surface(&*window, desc)?;
        let sized_by_us = matches!(display::handles(&*window)?.1, RawWindowHandle::Wayland(_));
        let (pace, vsync) = (Pace { vsync: true, low_latency: false }, Vsync::new(&window));
        let transparent = desc.transparent;
        Ok(Self { raw, sized_by_us, wanted: [0; 2], transparent, pace, vsync, window })
    }

    pub fn destroy(self, context: &mut Context) {
        if let Some(own) = &mut context.0 {
            own.release(&self.raw);
        }
    }

    /// Returns the size that the surface has. `wanted` is not zero.
    pub fn fit(&mut self, context: &Context, wanted: [u32; 2], pace: Pace) -> [u32; 2] {
        self.pace = pace;
        // Other windows' surfaces follow by themselves.
        if (self.sized_by_us || cfg!(target_os = "macos"))
            && std::mem::replace(&mut self.wanted, wanted) != wanted
            && let (Some(own), [Some(width), Some(height)]) =
                (&context.0, wanted.map(NonZeroU32::new))
        {
            own.resize(&self.raw, [width, height]);
        }
        match (!self.sized_by_us).then(|| (self.raw.width(), self.raw.height())) {
            Some((Some(width), Some(height))) => [width, height],
            _ => wanted,
        }
    }

    /// Tells whether the picture went to a window that is on screen.
    pub fn present(
        &mut self,
        device: &mut Device,
        resources: &Resources,
        presenter: &Presenter,
        image: ImageId,
        serials: [u64; 2],
    ) -> Result<bool> {
        let Some(own) = &mut device.context.0 else { return Ok(false) };
        let driver_waits = self.vsync.is_left_to_driver(self.pace);
        let shown = own.attach(&self.raw, driver_waits).and_then(|()| {
            presenter.draw(device, resources, image, self.transparent);
            if self.pace.vsync && !driver_waits {
                // SAFETY: the context is current. The GPU is to work during the wait that follows.
                unsafe { device.api.gl.flush() };
            }
            let swap = || device.context.0.iter().try_for_each(|own| own.swap(&self.raw));
            let (swapped, is_seen) = self.vsync.present(self.pace, serials, swap);
            swapped.map(|()| is_seen)
        });
        match shown {
            Err(error) if error.error_kind() == ErrorKind::ContextLost => Err(device.api.lose()),
            // The window is skipped, but the failure may have left no context current.
            Err(error) => {
                log::warn!(target: "upright", "GL could not show a frame: {error}");
                device.make_current().map(|()| false)
            }
            Ok(is_seen) => Ok(is_seen),
        }
    }
}

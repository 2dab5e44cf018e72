//! Choosing and opening a backend.

use super::{BackBufferOptions, Device, State, Turn, portable};
use crate::Window;
use std::cell::RefCell;
use std::rc::Rc;
use upright_core::backend::{Driver, Options};
use upright_core::{Backend, Result, bail, error};

/// The options of a [`Device`].
#[must_use]
pub struct DeviceBuilder {
    options: Options,
    /// A pipeline cache, with the backend that made it.
    pub(super) pipeline_cache: Option<(Backend, Vec<u8>)>,
    backend: Option<Backend>,
    portable: bool,
    size: [u32; 2],
    back_buffer: BackBufferOptions,
}

impl Default for DeviceBuilder {
    fn default() -> Self {
        Self {
            options: Options::default(),
            pipeline_cache: None,
            backend: None,
            portable: false,
            size: [1280, 720],
            back_buffer: BackBufferOptions::default(),
        }
    }
}

impl DeviceBuilder {
    /// Uses this backend or fails. By default the environment variable `UPRIGHT_BACKEND`
    /// (`vulkan` or `gl`) decides; without it, a real GPU wins over software, and Vulkan over GL.
    pub fn backend(mut self, backend: impl Into<Option<Backend>>) -> Self {
        self.backend = backend.into();
        self
    }

    /// Shows the back buffer in this window, which the device keeps alive: pass an `Arc` or `Rc`.
    pub fn window(mut self, window: impl Window) -> Self {
        self.options.window = Some(Rc::new(window));
        self
    }

    /// The back buffer's size in pixels; 1280x720 by default.
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = [width, height];
        self
    }

    /// The back buffer's samples, depth, colour space and vsync.
    pub fn back_buffer(mut self, options: BackBufferOptions) -> Self {
        self.back_buffer = options;
        self
    }

    /// Names objects and passes for debuggers, and turns on the driver's validation where it is
    /// installed. upright's own checks are always on.
    pub fn debug(mut self, on: bool) -> Self {
        self.options.debug = on;
        self
    }

    /// Limits the device to WebGL2's capabilities, so that it refuses what a browser would.
    pub fn portable(mut self, on: bool) -> Self {
        self.portable = on;
        self
    }

    /// Opens the device.
    pub fn build(self) -> Result<Device> {
        self.finish(Self::open_chosen)
    }

    fn open_chosen(&self) -> Result<Box<dyn Driver>> {
        let from_environment = std::env::var_os("UPRIGHT_BACKEND").filter(|name| !name.is_empty());
        match (self.backend, from_environment) {
            (Some(backend), _) => self.open(backend),
            (None, Some(name)) => {
                let backend = name.to_string_lossy().parse::<Backend>();
                self.open(backend.map_err(|error| error.within("variable", "UPRIGHT_BACKEND"))?)
            }
            (None, None) => self.open_best(),
        }
    }

    fn open_best(&self) -> Result<Box<dyn Driver>> {
        match self.open(Backend::Vulkan) {
            Ok(vulkan) if !vulkan.caps().software => Ok(vulkan),
            Ok(vulkan) => {
                Ok(self.open(Backend::Gl).ok().filter(|gl| !gl.caps().software).unwrap_or(vulkan))
            }
            Err(vulkan) => self.open(Backend::Gl).map_err(|gl| {
                error!(NoDevice, "no backend works here. Vulkan: {vulkan}. GL: {gl}")
            }),
        }
    }

    /// The options for one backend.
    pub(crate) fn options_for(&self, backend: Backend) -> Options {
        let cache = self.pipeline_cache.as_ref().filter(|(owner, _)| *owner == backend);
        Options {
            pipeline_cache: cache.map(|(_, bytes)| bytes.clone()).unwrap_or_default(),
            ..self.options.clone()
        }
    }

    fn open(&self, backend: Backend) -> Result<Box<dyn Driver>> {
        match (backend, self.options_for(backend)) {
            #[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
            (Backend::Vulkan, options) => Ok(Box::new(upright_vulkan::open(&options)?)),
            #[cfg(feature = "gl")]
            (Backend::Gl, options) => Ok(Box::new(upright_gl::open(&options)?)),
            #[allow(unreachable_patterns, reason = "reached when a backend is left out")]
            _ => bail!(
                NoDevice,
                "this program was built without the {backend:?} backend; turn on its cargo feature"
            ),
        }
    }

    /// Makes a device of the driver that `open` gives.
    pub(crate) fn finish(
        self,
        open: impl FnOnce(&Self) -> Result<Box<dyn Driver>>,
    ) -> Result<Device> {
        let _turn = Turn::take();
        let driver = open(&self)?;
        let mut caps = driver.caps().clone();
        caps.limits.array_layers = caps.limits.array_layers.min(u16::MAX.into());
        if self.portable {
            portable::restrict_to_webgl2(&mut caps);
        }
        let caps = Rc::new(caps);
        let mut state = State::new(driver, caps.clone(), self.options.debug);
        let back_buffer = state.add_screen(self.options.window, self.size, self.back_buffer)?;
        Ok(Device { state: Rc::new(RefCell::new(state)), caps, back_buffer })
    }
}

//! Choosing and opening a backend.

use super::back_buffer::{self, BackBufferOptions};
use super::device::Device;
use crate::gpu::{Gpu, OpenLock, Shared, Switches, portable};
use crate::submit::Context;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use upright_core::backend::{Driver, Options, Window};
use upright_core::batch::Batching;
use upright_core::{Adapter, Backend, Caps, ErrorKind, Power, Result, bail, error};

impl Device {
    /// Opens the best GPU, with no display and an off-screen back buffer of 1280x720.
    ///
    /// # Errors
    /// `NoDevice` if no backend works here.
    pub fn headless() -> Result<Self> {
        Self::builder().build()
    }

    /// Opens the best GPU that can show this window, whose inside has this size in pixels.
    ///
    /// # Errors
    /// As for [`DeviceBuilder::build`].
    pub fn windowed(window: impl Window, width: u32, height: u32) -> Result<Self> {
        Self::builder().window(window).size(width, height).build()
    }

    /// The options of a device, at their defaults.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    /// Every GPU that a device can be opened on, once for each backend that reaches it.
    pub fn adapters() -> Vec<Adapter> {
        let _lock = OpenLock::take();
        [Backend::Vulkan, Backend::Gl].into_iter().flat_map(adapters_of).collect()
    }
}

fn adapters_of(backend: Backend) -> Vec<Adapter> {
    match backend {
        #[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
        Backend::Vulkan => upright_vulkan::adapters(),
        #[cfg(feature = "gl")]
        Backend::Gl => upright_gl::adapters(),
        #[allow(unreachable_patterns, reason = "reached when a backend is left out")]
        _ => Vec::new(),
    }
}

/// The options of a [`Device`].
///
/// ```
/// # use upright::*;
/// let device = Device::builder().power(Power::Low).size(640, 360).build()?;
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct DeviceBuilder {
    options: Options,
    /// A pipeline cache, with the backend that made it.
    pub(super) pipeline_cache: Option<(Backend, Vec<u8>)>,
    backend: Option<Backend>,
    /// Part of the name of the GPU to use.
    adapter: Option<(String, OpenNamed)>,
    /// In portable mode, the WebGL extensions that are allowed.
    portable: Option<(Vec<String>, Restrict)>,
    size: [u32; 2],
    back_buffer: BackBufferOptions,
}

// Each option brings its own code, so that a program which does not set it has none of that.
type OpenNamed = fn(&DeviceBuilder, &str, Option<Backend>) -> Result<Box<dyn Driver>>;
type Restrict = fn(&mut Caps, &[String]) -> Result<()>;

impl Default for DeviceBuilder {
    fn default() -> Self {
        Self {
            options: Options::default(),
            pipeline_cache: None,
            backend: None,
            adapter: None,
            portable: None,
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

    /// The back buffer's samples, depth, format, transparency and vsync.
    pub fn back_buffer(mut self, options: BackBufferOptions) -> Self {
        (self.back_buffer, self.options.surface) = (options, options.surface());
        self
    }

    /// Names objects and passes for debuggers, and turns on the driver's validation where it is
    /// installed. Its messages go to the `log` crate. upright's own checks are always on.
    pub fn debug(mut self, on: bool) -> Self {
        self.options.debug = on;
        self
    }

    /// Uses the GPU whose name holds this text, in any case; see [`Device::adapters`].
    pub fn adapter(mut self, name: &str) -> Self {
        self.adapter = Some((name.into(), Self::open_named));
        self
    }

    /// Which GPU is preferred where there are several; the fastest by default.
    pub fn power(mut self, power: Power) -> Self {
        self.options.power = power;
        self
    }

    /// Limits the device to what nearly every WebGL2 device has without an extension, so that it
    /// refuses what a browser would.
    pub fn portable(mut self, on: bool) -> Self {
        self.portable.take_if(|_| !on);
        if on { self.portable_extensions(&[]) } else { self }
    }

    /// Like [`portable`](Self::portable), with these WebGL extensions too, wherever the device has
    /// what they add: `&["EXT_color_buffer_float"]`.
    pub fn portable_extensions(mut self, names: &[&str]) -> Self {
        let (allowed, _) = self.portable.get_or_insert((Vec::new(), portable::restrict));
        allowed.extend(names.iter().map(|name| (*name).into()));
        self
    }

    /// Opens the device.
    ///
    /// # Errors
    /// `NoDevice` if no GPU fits the options, `Surface` if none can show the window, `Size` for
    /// a back buffer over the limit, `Format` for one that the window cannot show, and `Invalid` for an unknown backend or extension.
    pub fn build(self) -> Result<Device> {
        self.finish(Self::open_chosen)
    }

    fn open_chosen(&self) -> Result<Box<dyn Driver>> {
        let from_environment = std::env::var_os("UPRIGHT_BACKEND").filter(|name| !name.is_empty());
        let backend = match (self.backend, from_environment) {
            (None, Some(name)) => Some(
                name.to_string_lossy()
                    .parse::<Backend>()
                    .map_err(|error| error.within("variable", "UPRIGHT_BACKEND"))?,
            ),
            (backend, _) => backend,
        };
        match (&self.adapter, backend) {
            (Some((name, open)), _) => open(self, name, backend),
            (None, Some(backend)) => self.open(backend),
            (None, None) => self.open_best(),
        }
    }

    fn open_named(&self, name: &str, backend: Option<Backend>) -> Result<Box<dyn Driver>> {
        let adapters = backend.map_or_else(Device::adapters, adapters_of);
        let wanted = name.to_ascii_lowercase();
        let matching = adapters.iter().filter(|it| it.name.to_ascii_lowercase().contains(&wanted));
        let Some(best) =
            matching.min_by_key(|it| (it.name != name, self.options.power.rank(it.kind)))
        else {
            let names: Vec<_> = adapters.iter().map(|adapter| &adapter.name).collect();
            bail!(NoDevice, "no adapter has \"{name}\" in its name; there are {names:?}")
        };
        open(
            best.backend,
            Options { adapter: Some(best.name.clone()), ..self.options_for(best.backend) },
        )
    }

    fn open_best(&self) -> Result<Box<dyn Driver>> {
        match self.open(Backend::Vulkan) {
            Ok(vulkan) if !vulkan.caps().software => Ok(vulkan),
            Ok(vulkan) => {
                Ok(self.open(Backend::Gl).ok().filter(|gl| !gl.caps().software).unwrap_or(vulkan))
            }
            Err(vulkan) => self.open(Backend::Gl).map_err(|gl| match gl.kind() {
                // A canvas's context comes back, so the caller must know to try again.
                ErrorKind::DeviceLost => gl,
                _ => error!(NoDevice, "no backend works here. Vulkan: {vulkan}. GL: {gl}"),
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
        open(backend, self.options_for(backend))
    }

    /// Makes a device of the driver that `open` gives.
    pub(crate) fn finish(
        self,
        make: impl FnOnce(&Self) -> Result<Box<dyn Driver>>,
    ) -> Result<Device> {
        let _lock = OpenLock::take();
        let driver = make(&self)?;
        let mut caps = driver.caps().clone();
        caps.limits.array_layers = caps.limits.array_layers.min(u16::MAX.into());
        if let Some((extensions, restrict)) = &self.portable {
            restrict(&mut caps, extensions)?;
        }
        let shared = Shared::new(caps);
        let switches =
            Switches { markers: self.options.debug, batching: batching()?, ..Switches::default() };
        let mut context = Context::new(Gpu::new(driver, shared.clone(), switches));
        let back_buffer =
            back_buffer::add(&mut context, self.options.window, self.size, self.back_buffer)?;
        Ok(Device {
            context: Rc::new(RefCell::new(context)),
            shared,
            cover: Arc::default(),
            back_buffer,
        })
    }
}

fn batching() -> Result<Batching> {
    match std::env::var_os("UPRIGHT_BATCHING").unwrap_or_default().to_str() {
        Some("" | "auto") => Ok(Batching::Auto),
        Some("off") => Ok(Batching::Off),
        Some("always") => Ok(Batching::Always),
        _ => bail!(Invalid, "the variable UPRIGHT_BATCHING takes auto, off or always"),
    }
}

fn open(backend: Backend, options: Options) -> Result<Box<dyn Driver>> {
    match (backend, options) {
        #[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
        (Backend::Vulkan, options) => upright_vulkan::open(&options),
        #[cfg(feature = "gl")]
        (Backend::Gl, options) => upright_gl::open(&options),
        #[allow(unreachable_patterns, reason = "reached when a backend is left out")]
        _ => bail!(
            NoDevice,
            "this program was built without the {backend:?} backend; turn on its cargo feature"
        ),
    }
}

//! A native context, and which window's surface it is current with.
//!
//! Other devices and libraries make their contexts current too, so each use first asks the driver.

#[cfg(any(windows, target_os = "macos"))]
use super::desktop as system;
use super::display::{self, Attempt, Candidate, WindowSurface};
#[cfg(not(any(windows, target_os = "macos")))]
use super::egl as system;
use super::extensions::Loader;
use glutin::config::{Api, ColorBufferType, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, Robustness, Version};
use glutin::display::{Display, GetGlDisplay};
use glutin::prelude::*;
use glutin::surface::AsRawSurface;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::{ffi::CStr, num::NonZeroU32, rc::Rc};
use upright_core::backend::{Options, Window};
use upright_core::{Result, ensure, error};

/// `None` if the host owns the context, and keeps it current.
pub struct Context(pub Option<OwnContext>);

pub struct OwnContext {
    context: system::RawContext,
    config: Config,
    /// The surface that the context was last made current with, and whether its swaps wait.
    attached: Option<(glutin::surface::RawSurface, bool)>,
    /// The first window keeps the connection to the display open, so it goes last.
    window: Option<Rc<dyn Window>>,
}

/// The contexts to ask for, best first. Some drivers give just the version that is asked for.
fn wishes() -> impl Iterator<Item = (ContextApi, Robustness)> {
    let es = ContextApi::Gles(Some(Version::new(3, 0)));
    let desktop = [(4, 6), (4, 3), (3, 3)]
        .map(|(major, minor)| ContextApi::OpenGl(Some(Version::new(major, minor))));
    let apis = system::HAS_ES.then_some(es).into_iter().chain(desktop);
    let strengths = [
        Robustness::RobustLoseContextOnReset,
        Robustness::RobustNoResetNotification,
        Robustness::NotRobust,
    ];
    strengths.into_iter().flat_map(move |strength| apis.clone().map(move |api| (api, strength)))
}

impl Context {
    /// The displays that can show `options.window`, or else those that need none; software last.
    pub fn candidates(options: &Options) -> Result<Vec<Candidate>> {
        let Some(window) = &options.window else { return system::headless() };
        let (display, handle) = display::handles(&**window)?;
        Ok(vec![Candidate::new(display, system::preference(handle), Some(window.clone()))])
    }

    /// Makes a context current.
    pub fn open(candidate: Candidate, options: &Options) -> Result<(Self, glow::Context)> {
        let Candidate { open, window, .. } = candidate;
        let own = open().and_then(|display| OwnContext::new(display, window, options.debug));
        let own = own.map_err(|why| {
            error!(
                NoDevice,
                "no OpenGL ES 3.0 or OpenGL 3.3 context could be made ({why}); install a GL driver, \
                 such as Mesa with libEGL"
            )
        })?;
        let mut find = |name: &CStr| own.config.display().get_proc_address(name);
        // SAFETY: the context is current, and these are its display's functions.
        let gl = unsafe { glow::Context::from_loader_function_cstr(&mut find) };
        Ok((Self(Some(own)), gl))
    }

    pub fn hosted(_: Loader<'_>) -> Self {
        Self(None)
    }

    pub fn with_loader<T>(&self, work: impl FnOnce(Loader<'_>) -> T) -> T {
        work(&|name| {
            self.0
                .as_ref()
                .map_or(std::ptr::null(), |own| own.config.display().get_proc_address(name))
        })
    }

    /// Tells whether that worked.
    #[inline]
    pub fn make_current(&mut self) -> bool {
        self.0.as_mut().is_none_or(|own| own.context.is_current() || own.detach().is_ok())
    }

    /// Whether another device has drawn with this context. Natively each has its own.
    pub fn changed_hands(&self) -> bool {
        false
    }
}

impl OwnContext {
    fn new(display: Display, window: Option<Rc<dyn Window>>, debug: bool) -> Attempt<Self> {
        let handle = window.as_ref().and_then(|window| Some(window.window_handle().ok()?.as_raw()));
        let mut failure = glutin::error::ErrorKind::BadConfig.into();
        for wish in wishes() {
            let Some(config) = choose_config(&display, wish.0, handle) else { continue };
            match system::RawContext::new(&config, wish, debug, handle) {
                Ok(context) => {
                    context.make_current(None)?;
                    return Ok(Self { context, config, attached: None, window });
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// The caller keeps the window for the surface's life.
    pub fn create_surface(&self, window: &dyn Window) -> Result<WindowSurface> {
        let (display, handle) = display::handles(window)?;
        let reachable = match &self.window {
            Some(first) => display::handles(&**first)?.0 == display,
            None => matches!(display, RawDisplayHandle::Android(_) | RawDisplayHandle::AppKit(_)),
        };
        ensure!(
            reachable,
            Surface,
            "GL shows only windows of the display that the device was opened for; open the device \
             with this window, or with another from the same event loop"
        );
        display::surface(&self.config, handle)
            .map_err(|why| error!(Surface, "GL cannot draw to the window: {why}"))
    }

    /// Makes the context current with a surface.
    pub fn attach(&mut self, surface: &WindowSurface, vsync: bool) -> Attempt<()> {
        let raw = surface.raw_surface();
        if self.attached.is_none_or(|(attached, _)| attached != raw) {
            self.context.make_current(Some(surface))?;
        }
        // On macOS the interval belongs to the context, so it is set for each change of surface.
        if self.attached.replace((raw, vsync)) != Some((raw, vsync)) {
            self.context.set_vsync(surface, vsync);
        }
        Ok(())
    }

    /// Lets go of a surface, which would outlive its window if it stayed current.
    pub fn release(&mut self, surface: &WindowSurface) {
        if self.attached.is_some_and(|(attached, _)| attached == surface.raw_surface())
            && self.detach().is_err()
        {
            self.context.release();
        }
    }

    pub fn resize(&self, surface: &WindowSurface, size: [NonZeroU32; 2]) {
        self.context.resize(surface, size);
    }

    pub fn swap(&self, surface: &WindowSurface) -> Attempt<()> {
        self.context.swap(surface)
    }

    /// Makes the context current without any of its surfaces.
    fn detach(&mut self) -> Attempt<()> {
        self.attached = None;
        self.context.make_current(None)
    }
}

/// The plainest 8-bit config: windows only ever receive finished pictures.
fn choose_config(
    display: &Display,
    api: ContextApi,
    window: Option<RawWindowHandle>,
) -> Option<Config> {
    let template = ConfigTemplateBuilder::new()
        .with_api(if matches!(api, ContextApi::Gles(_)) { Api::GLES3 } else { Api::OPENGL })
        .with_alpha_size(0)
        .with_depth_size(0)
        .with_stencil_size(0);
    let template = match window {
        None => template.with_surface_type(ConfigSurfaceTypes::empty()),
        // glutin would match no config to a window that does not name its visual.
        Some(RawWindowHandle::Xcb(xcb)) if xcb.visual_id.is_none() => template,
        Some(window) => template.compatible_with_native_window(window),
    };
    let bytes = Some(ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
    // SAFETY: the window, if there is one, is alive.
    let configs = unsafe { display.find_configs(template.build()) }.ok()?;
    configs.min_by_key(|config| {
        let unusual = (!config.hardware_accelerated(), config.color_buffer_type() != bytes);
        (unusual, [config.num_samples(), config.alpha_size(), config.depth_size()])
    })
}

//! Contexts and windows through glutin: EGL, WGL or CGL.

mod extensions;
#[cfg_attr(any(windows, target_os = "macos"), path = "desktop.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "egl.rs")]
mod system;
mod window;

pub(crate) use extensions::Extensions;
pub(crate) use window::Surface;

use glutin::config::{Api, ColorBufferType, Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, Robustness, Version};
use glutin::display::{Display, DisplayApiPreference, GetGlDisplay};
use glutin::error::Result as Attempt;
use glutin::prelude::*;
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};
use std::ffi::{CStr, c_void};
use std::rc::Rc;
use upright_core::backend::{Options, Window};
use upright_core::{Result, error};

/// Finds the functions that glow does not load: the `get_proc_address` of the context's display.
pub type Loader<'a> = &'a dyn Fn(&CStr) -> *const c_void;

type WindowSurface = glutin::surface::Surface<glutin::surface::WindowSurface>;
/// Displays to try, best first. Each is opened only when its turn comes.
type Candidates = Box<dyn Iterator<Item = Attempt<Display>>>;

/// `None` if the host owns the context, and keeps it current.
pub(crate) struct Context(Option<Own>);

struct Own {
    context: system::RawContext,
    config: Config,
    /// The surface that the context was last made current with.
    attached: Option<glutin::surface::RawSurface>,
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

fn only(display: RawDisplayHandle, api: DisplayApiPreference) -> Candidates {
    // SAFETY: the handle has no pointer, or is that of a window that the context keeps alive.
    Box::new(std::iter::once(unsafe { Display::new(display, api) }))
}

impl Context {
    /// Makes a context current.
    pub fn open(options: &Options) -> Result<(Self, glow::Context)> {
        let mut failure = String::from("there is no GL device");
        let candidates = match options.window.as_deref().map(window::handles).transpose()? {
            Some((display, window)) => only(display, system::preference(window)),
            None => system::headless()?,
        };
        for display in candidates {
            match display.and_then(|display| Own::new(display, options)) {
                Ok(own) => {
                    let mut find = |name: &CStr| own.config.display().get_proc_address(name);
                    // SAFETY: the context is current, and these are its display's functions.
                    let gl = unsafe { glow::Context::from_loader_function_cstr(&mut find) };
                    return Ok((Self(Some(own)), gl));
                }
                Err(error) => failure = error.to_string(),
            }
        }
        Err(error!(
            NoDevice,
            "no OpenGL ES 3.0 or OpenGL 3.3 context could be made ({failure}); install a GL driver"
        ))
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

    /// Other devices and libraries make their contexts current too, so only the driver knows.
    #[inline]
    pub fn make_current(&mut self) -> bool {
        self.0.as_mut().is_none_or(|own| own.context.is_current() || own.detach().is_ok())
    }

    /// Whether another device has drawn with this context. Natively each has its own.
    pub fn changed_hands(&self) -> bool {
        false
    }
}

impl Own {
    fn new(display: Display, options: &Options) -> Attempt<Self> {
        let window = options.window.as_ref().and_then(|window| window.window_handle().ok());
        let window = window.map(|handle| handle.as_raw());
        let mut failure = glutin::error::ErrorKind::BadConfig.into();
        for wish in wishes() {
            let Some(config) = choose_config(&display, wish.0, window) else { continue };
            match system::RawContext::new(&config, wish, options.debug, window) {
                Ok(context) => {
                    context.make_current(None)?;
                    return Ok(Self {
                        context,
                        config,
                        attached: None,
                        window: options.window.clone(),
                    });
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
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

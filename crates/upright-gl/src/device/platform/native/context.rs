//! A native context, and which window's surface it is current with.
//!
//! Other devices and libraries make their contexts current too, so each use first asks the driver.

use super::config;
#[cfg(any(windows, target_os = "macos"))]
use super::desktop as system;
use super::display::{self, Attempt, Candidate, WindowSurface};
#[cfg(not(any(windows, target_os = "macos")))]
use super::egl as system;
use super::extensions::Loader;
use glutin::config::Config;
use glutin::context::{ContextApi, Robustness, Version};
use glutin::display::{Display, GetGlDisplay};
use glutin::prelude::*;
use glutin::surface::AsRawSurface;
use raw_window_handle::RawDisplayHandle;
use std::{ffi::CStr, num::NonZeroU32, rc::Rc};
use upright_core::backend::{Options, SurfaceDesc, Window};
use upright_core::{Result, ensure, error};

/// `None` if the host owns the context, and keeps it current.
pub struct Context(pub Option<OwnContext>);

pub struct OwnContext {
    context: system::RawContext,
    config: Config,
    api: ContextApi,
    /// The surface that the context was last made current with, and whether its swaps wait.
    attached: Option<(glutin::surface::RawSurface, bool)>,
    /// The display of the window that it was made for.
    display: Option<RawDisplayHandle>,
    /// A window that keeps the connection to that display open, where there is one. It goes last.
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
        // A WGL context holds on to the window that it was made for, so that is never the user's.
        let window = options.window.as_ref().filter(|_| !cfg!(windows));
        let Some(window) = window else { return system::headless() };
        let (display, handle) = display::handles(&**window)?;
        Ok(vec![Candidate::new(display, system::preference(handle), Some(window.clone()))])
    }

    /// Makes a context current.
    pub fn open(candidate: Candidate, options: &Options) -> Result<(Self, glow::Context)> {
        let Candidate { open, window, .. } = candidate;
        let own = open().and_then(|display| OwnContext::new(display, window, options));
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

    /// Has this window keep the display open, in place of the one that has so far. A surface has
    /// been made for it.
    pub fn keep_display_open(&mut self, window: &Rc<dyn Window>) {
        if let Some(own) = self.0.as_mut().filter(|own| own.display.is_some_and(is_connection)) {
            own.window = Some(window.clone());
        }
    }

    /// Whether another device has drawn with this context. Natively each has its own.
    pub fn changed_hands(&self) -> bool {
        false
    }
}

/// Whether a display closes with the last of its windows and event loops.
fn is_connection(display: RawDisplayHandle) -> bool {
    use RawDisplayHandle::{Android, AppKit, Windows};
    !matches!(display, Android(_) | AppKit(_) | Windows(_))
}

impl OwnContext {
    fn new(opened: Display, window: Option<Rc<dyn Window>>, options: &Options) -> Attempt<Self> {
        let (display, handle) = window.as_ref().and_then(|it| display::handles(&**it).ok()).unzip();
        let window = window.filter(|_| cfg!(windows) || display.is_some_and(is_connection));
        let mut failure = glutin::error::ErrorKind::BadConfig.into();
        for wish @ (api, _) in wishes() {
            // What the window lacks is refused when its surface is made.
            let choose = |desc| config::choose(&opened, api, handle, desc);
            let Some(config) = choose(options.surface).or_else(|| choose(Default::default()))
            else {
                continue;
            };
            match system::RawContext::new(&config, wish, options.debug, handle) {
                Ok(context) => {
                    context.make_current(None)?;
                    return Ok(Self { context, config, api, attached: None, display, window });
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// The caller keeps the window for the surface's life.
    pub fn create_surface(&self, window: &dyn Window, desc: SurfaceDesc) -> Result<WindowSurface> {
        let (display, handle) = display::handles(window)?;
        ensure!(
            self.display.map_or(!is_connection(display), |own| own == display),
            Surface,
            "GL shows only windows of the display that the device was opened for; open the device \
             with this window, or with another from the same event loop"
        );
        let choose = |desc| match self.context.takes_any_config() {
            true => config::choose(&self.config.display(), self.api, Some(handle), desc),
            false => config::suits(&self.config, desc).then(|| self.config.clone()),
        };
        let has = |format| choose(SurfaceDesc { format, transparent: false }).is_some();
        let config = choose(desc).ok_or_else(|| match has(desc.format) {
            true => error!(
                Format,
                "the window cannot be transparent through GL; make it transparent with its \
                 windowing crate, and open the device with it"
            ),
            false => desc.format.refusal(has),
        })?;
        display::surface(&config, handle)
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

//! EGL: Linux, the BSDs and Android.
//!
//! The context is made here and not by glutin, which asks for robust access in words that only
//! desktop GL contexts are bound to understand.
#![allow(irrefutable_let_patterns, reason = "another crate may turn on glutin's other APIs")]

use super::display::{Attempt, Candidate, WindowSurface};
use glutin::api::egl::{self, Egl, device::Device};
use glutin::config::{AsRawConfig, Config, RawConfig};
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Robustness};
use glutin::display::{
    AsRawDisplay, Display, DisplayApiPreference, GetDisplayExtensions, GetGlDisplay, RawDisplay,
};
use glutin::error::ErrorKind;
use glutin::prelude::*;
use glutin::surface::{
    AsRawSurface, PbufferSurface, RawSurface, Surface, SurfaceAttributesBuilder,
};
use raw_window_handle::{AndroidDisplayHandle, RawWindowHandle};
use std::sync::{Mutex, PoisonError};
use std::{cell::OnceCell, ffi::c_void, num::NonZeroU32, ptr::null};
use upright_core::Result;

pub const HAS_ES: bool = true;

pub fn preference(_: RawWindowHandle) -> DisplayApiPreference {
    DisplayApiPreference::Egl
}

/// EGL's devices, real GPUs first. Where it lists none, as on Android and ANGLE, its default display.
pub fn headless() -> Result<Vec<Candidate>> {
    let listed = Device::query_devices().ok().filter(|_| !cfg!(target_os = "android"));
    let mut devices: Vec<_> = listed.into_iter().flatten().map(Some).collect();
    if devices.is_empty() {
        devices.push(None);
    }
    let candidate = |device: Option<Device>| Candidate {
        software: device.iter().any(|it| it.extensions().contains("EGL_MESA_device_software")),
        open: Box::new(move || display_of(device.as_ref())),
        window: None,
    };
    let (mut software, mut candidates): (Vec<_>, Vec<_>) =
        devices.into_iter().map(candidate).partition(|it| it.software);
    candidates.append(&mut software);
    Ok(candidates)
}

/// A device's display, or the default one, stays open for good: drivers are slow to start, and some
/// fail to start again after many rounds.
fn display_of(device: Option<&Device>) -> Attempt<Display> {
    static OPEN: Mutex<Vec<(Option<usize>, Display)>> = Mutex::new(Vec::new());
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let key = device.map(|device| device.raw_device().addr());
    if let Some((_, display)) = open.iter().find(|(known, _)| *known == key) {
        return Ok(display.clone());
    }
    // SAFETY: no pointer is passed.
    let display = Display::Egl(unsafe {
        match device {
            Some(device) => egl::display::Display::with_device(device, None),
            // This is the one handle that glutin takes for the default display on any system.
            None => egl::display::Display::new(AndroidDisplayHandle::new().into()),
        }
    }?);
    open.push((key, display.clone()));
    Ok(display)
}

pub struct RawContext {
    egl: &'static Egl,
    display: *const c_void,
    context: *const c_void,
    /// What the context is current with while it shows no window, if that cannot be nothing.
    anchor: Option<Surface<PbufferSurface>>,
    takes_any_config: bool,
    /// glutin resizes a Wayland surface only when it is shown one of its own contexts.
    token: OnceCell<Option<PossiblyCurrentContext>>,
    /// Keeps the display open.
    config: Config,
}

/// EGL's name for the API, and the attributes of such a context.
fn attributes(api: ContextApi, robustness: Robustness, debug: bool) -> (u32, Vec<i32>) {
    const MAJOR: i32 = 0x3098;
    const MINOR: i32 = 0x30FB;
    const FLAGS: i32 = 0x30FC;
    const DEBUG_BIT: i32 = 1;
    const ROBUST_BIT: i32 = 4;
    const ROBUST_ACCESS_EXT: i32 = 0x30BF;
    const ON_RESET_EXT: i32 = 0x3138;
    const ON_RESET_KHR: i32 = 0x31BD;
    const LOSE_CONTEXT: i32 = 0x31BF;
    const NONE: i32 = 0x3038;
    const ES_API: u32 = 0x30A0;
    const DESKTOP_API: u32 = 0x30A2;
    let (name, mut list) = match api {
        ContextApi::OpenGl(Some(it)) => {
            (DESKTOP_API, vec![MAJOR, it.major.into(), MINOR, it.minor.into()])
        }
        _ => (ES_API, vec![MAJOR, 3]),
    };
    let mut flags = if debug { DEBUG_BIT } else { 0 };
    match (robustness, name) {
        (Robustness::NotRobust, _) => {}
        (_, ES_API) => list.extend([ROBUST_ACCESS_EXT, 1]),
        _ => flags |= ROBUST_BIT,
    }
    if robustness == Robustness::RobustLoseContextOnReset {
        list.extend([if name == ES_API { ON_RESET_EXT } else { ON_RESET_KHR }, LOSE_CONTEXT]);
    }
    if flags != 0 {
        list.extend([FLAGS, flags]);
    }
    list.push(NONE);
    (name, list)
}

fn raw(surface: &impl AsRawSurface) -> *const c_void {
    let RawSurface::Egl(raw) = surface.raw_surface() else { unreachable!("only EGL is opened") };
    raw
}

/// EGL's last error, unless its call succeeded.
fn check(egl: &Egl, succeeded: bool) -> Attempt<()> {
    const CONTEXT_LOST: i32 = 0x300E;
    // SAFETY: EGL is loaded, and the call takes nothing.
    match (!succeeded).then(|| unsafe { egl.GetError() }) {
        None => Ok(()),
        Some(CONTEXT_LOST) => Err(ErrorKind::ContextLost.into()),
        Some(_) => Err(ErrorKind::NotSupported("the driver refuses such a context").into()),
    }
}

impl RawContext {
    pub fn new(
        config: &Config,
        (api, robustness): (ContextApi, Robustness),
        debug: bool,
        window: Option<RawWindowHandle>,
    ) -> Attempt<Self> {
        let owner = config.display();
        let Display::Egl(inner) = &owner else { unreachable!("only EGL is opened") };
        let mut anchor = None;
        if !inner.extensions().contains("EGL_KHR_surfaceless_context") {
            let pixel = SurfaceAttributesBuilder::<PbufferSurface>::new();
            let pixel = pixel.build(NonZeroU32::MIN, NonZeroU32::MIN);
            // SAFETY: the config is this display's.
            anchor = Some(unsafe { owner.create_pbuffer_surface(config, &pixel) }?);
        }
        let (RawDisplay::Egl(display), RawConfig::Egl(chosen)) =
            (owner.raw_display(), config.raw_config())
        else {
            unreachable!("only EGL is opened")
        };
        let (egl, (api, attributes)) = (inner.egl(), attributes(api, robustness, debug));
        let takes_any_config =
            window.is_some() && inner.extensions().contains("EGL_KHR_no_config_context");
        let chosen = if takes_any_config { null() } else { chosen };
        // SAFETY: any config is the open display's, and the attributes end with `NONE`.
        let context = unsafe {
            check(egl, egl.BindAPI(api) != 0)?;
            egl.CreateContext(display, chosen, null(), attributes.as_ptr())
        };
        check(egl, !context.is_null())?;
        Ok(Self {
            egl,
            display,
            context,
            anchor,
            takes_any_config,
            token: OnceCell::new(),
            config: config.clone(),
        })
    }

    /// Whether its surfaces may have other configs than its own.
    pub fn takes_any_config(&self) -> bool {
        self.takes_any_config
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        // SAFETY: EGL is loaded, and the call takes nothing.
        unsafe { self.egl.GetCurrentContext() == self.context }
    }

    pub fn make_current(&self, window: Option<&WindowSurface>) -> Attempt<()> {
        let surface = window.map(raw).or(self.anchor.as_ref().map(raw)).unwrap_or(null());
        // SAFETY: the context and any surface are alive, and belong to the open display.
        let made = unsafe { self.egl.MakeCurrent(self.display, surface, surface, self.context) };
        check(self.egl, made != 0)
    }

    pub fn release(&self) {
        if self.is_current() {
            // SAFETY: the display is open.
            unsafe { self.egl.MakeCurrent(self.display, null(), null(), null()) };
        }
    }

    /// The window is the current one.
    pub fn set_vsync(&self, _: &WindowSurface, vsync: bool) {
        // SAFETY: the display is open.
        unsafe { self.egl.SwapInterval(self.display, vsync.into()) };
    }

    pub fn swap(&self, window: &WindowSurface) -> Attempt<()> {
        // SAFETY: the surface is alive, and belongs to the open display.
        check(self.egl, unsafe { self.egl.SwapBuffers(self.display, raw(window)) } != 0)
    }

    pub fn resize(&self, window: &WindowSurface, [width, height]: [NonZeroU32; 2]) {
        let token = self.token.get_or_init(|| {
            let any = ContextAttributesBuilder::new().build(None);
            // SAFETY: no window is named, and the config is this display's.
            let context = unsafe { self.config.display().create_context(&self.config, &any) };
            context.ok().map(NotCurrentGlContext::treat_as_possibly_current)
        });
        if let Some(token) = token {
            window.resize(token, width, height);
        }
    }
}

impl Drop for RawContext {
    fn drop(&mut self) {
        // A context is not freed while it is current.
        self.release();
        // SAFETY: the context was made on this display, which is still open.
        unsafe { self.egl.DestroyContext(self.display, self.context) };
    }
}

//! WGL on Windows and CGL on macOS, which have desktop GL alone.

use super::display::{self, Attempt, Candidate, WindowSurface};
use glutin::config::Config;
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Robustness};
use glutin::display::{DisplayApiPreference, GetGlDisplay};
use glutin::prelude::*;
use glutin::surface::SwapInterval;
use raw_window_handle::RawWindowHandle;
use std::num::NonZeroU32;
use upright_core::Result;

pub const HAS_ES: bool = false;

#[cfg(windows)]
pub fn preference(window: RawWindowHandle) -> DisplayApiPreference {
    DisplayApiPreference::Wgl(Some(window))
}

#[cfg(target_os = "macos")]
pub fn preference(_: RawWindowHandle) -> DisplayApiPreference {
    DisplayApiPreference::Cgl
}

#[cfg(windows)]
pub fn headless() -> Result<Vec<Candidate>> {
    let window = std::rc::Rc::new(super::hidden_window::HiddenWindow::new()?);
    let (display, handle) = display::handles(&*window)?;
    Ok(vec![Candidate::new(display, preference(handle), Some(window))])
}

#[cfg(target_os = "macos")]
pub fn headless() -> Result<Vec<Candidate>> {
    unsafe extern "C" {
        safe fn pthread_main_np() -> std::ffi::c_int;
    }
    // Elsewhere glutin waits for the main thread's event loop, which may never run.
    upright_core::ensure!(
        pthread_main_np() != 0,
        NoDevice,
        "on macOS, GL starts without a window only on the main thread"
    );
    let display = raw_window_handle::AppKitDisplayHandle::new().into();
    Ok(vec![Candidate::new(display, DisplayApiPreference::Cgl, None)])
}

pub struct RawContext {
    context: PossiblyCurrentContext,
    /// Few WGL drivers make a context current without a window, so it keeps the first one.
    anchor: Option<WindowSurface>,
}

impl RawContext {
    pub fn new(
        config: &Config,
        (api, robustness): (ContextApi, Robustness),
        debug: bool,
        window: Option<RawWindowHandle>,
    ) -> Attempt<Self> {
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(api)
            .with_robustness(robustness)
            .with_debug(debug)
            .build(window);
        // SAFETY: the window is alive, and is kept for as long as the context.
        let context = unsafe { config.display().create_context(config, &attributes) }?;
        let anchor = window.filter(|_| cfg!(windows));
        let anchor = anchor.map(|window| display::surface(config, window)).transpose()?;
        Ok(Self { context: context.treat_as_possibly_current(), anchor })
    }

    /// Whether its surfaces may have other configs than its own.
    pub fn takes_any_config(&self) -> bool {
        false
    }

    pub fn is_current(&self) -> bool {
        self.context.is_current()
    }

    pub fn make_current(&self, window: Option<&WindowSurface>) -> Attempt<()> {
        match (window.or(self.anchor.as_ref()), &self.context) {
            (Some(surface), context) => context.make_current(surface),
            #[cfg(windows)]
            (None, PossiblyCurrentContext::Wgl(context)) => context.make_current_surfaceless(),
            #[cfg(target_os = "macos")]
            (None, PossiblyCurrentContext::Cgl(context)) => context.make_current_surfaceless(),
            #[allow(unreachable_patterns, reason = "another crate may turn on glutin's EGL")]
            _ => unreachable!("EGL is never opened"),
        }
    }

    pub fn release(&self) {
        if self.is_current() {
            _ = self.context.make_not_current_in_place();
        }
    }

    /// The window is the current one.
    pub fn set_vsync(&self, window: &WindowSurface, vsync: bool) {
        let interval =
            if vsync { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        // A driver that has no say in it still shows the picture.
        _ = window.set_swap_interval(&self.context, interval);
    }

    pub fn swap(&self, window: &WindowSurface) -> Attempt<()> {
        window.swap_buffers(&self.context)
    }

    pub fn resize(&self, window: &WindowSurface, [width, height]: [NonZeroU32; 2]) {
        window.resize(&self.context, width, height);
    }
}

impl Drop for RawContext {
    fn drop(&mut self) {
        self.release();
    }
}

//! Contexts and window surfaces through glutin: EGL, WGL or CGL.

mod config;
pub mod context;
#[cfg(any(windows, target_os = "macos"))]
mod desktop;
pub mod display;
#[cfg(not(any(windows, target_os = "macos")))]
mod egl;
pub mod extensions;
#[cfg(windows)]
mod hidden_window;

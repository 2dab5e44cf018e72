//! Windows and canvases, and showing an image in one.

#[cfg(target_arch = "wasm32")]
pub mod canvas;
mod present;
#[cfg(not(target_arch = "wasm32"))]
mod surface;
pub mod windows;

//! Raw GL ES, call by call: only the calls that a frame needs. The browser's JavaScript peer uses
//! its assets.

mod assets;
#[cfg(not(target_arch = "wasm32"))]
mod egl;
#[cfg(not(target_arch = "wasm32"))]
mod player;
mod programs;

pub use assets::{Assets, Bound};
#[cfg(not(target_arch = "wasm32"))]
pub use egl::robust_context;
#[cfg(not(target_arch = "wasm32"))]
pub use player::RawGl;
pub use programs::has_shaders;

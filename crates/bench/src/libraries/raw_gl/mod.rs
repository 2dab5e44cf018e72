//! Raw GL ES and WebGL2, call by call: only the calls that a frame needs.

mod assets;
#[cfg(not(target_arch = "wasm32"))]
mod egl;
mod player;
mod programs;

#[cfg(not(target_arch = "wasm32"))]
pub use egl::robust_context;
pub use player::RawGl;

//! The libraries under test, each written in its own idiom.

#[cfg(all(feature = "peers", not(target_arch = "wasm32")))]
pub mod blade;
pub mod raw_gl;
#[cfg(not(target_arch = "wasm32"))]
pub mod raw_vulkan;
pub mod upright;
#[cfg(feature = "peers")]
pub mod wgpu;

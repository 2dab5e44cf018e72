//! Writes one entry point for each backend.

mod glsl;
mod spirv;

pub use glsl::glsl;
pub use spirv::spirv;

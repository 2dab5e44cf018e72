//! GLSL, as written for Vulkan, OpenGL or WebGL. glslang preprocesses it and compiles it to SPIR-V,
//! and the SPIR-V reader does the rest.

mod dialect;
mod expanded;
mod glslang;
mod includes;
mod macros;
mod parse;
mod placement;
mod structs;

pub use parse::parse;

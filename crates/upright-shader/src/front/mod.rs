//! From a shader's files to naga's IR.

#[cfg(all(feature = "glsl", not(target_family = "wasm")))]
mod glsl;
#[cfg(not(all(feature = "glsl", not(target_family = "wasm"))))]
#[path = "no_glsl.rs"]
mod glsl;
mod input;
mod language;
mod parsed;
pub mod scan;
mod spirv;
mod wgsl;

pub use input::{Input, Language};
pub use language::parse;
pub use parsed::{Attribute, Parsed};
pub use wgsl::is_library as is_wgsl_library;

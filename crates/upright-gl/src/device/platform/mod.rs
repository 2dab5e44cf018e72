//! What differs between a native program and a browser: making a context, and reaching the
//! functions of extensions. Both sides have the same types with the same methods.

#[cfg(not(target_arch = "wasm32"))]
pub mod native;
#[cfg(target_arch = "wasm32")]
pub mod web;

#[cfg(not(target_arch = "wasm32"))]
pub use native::{context::Context, extensions::Extensions, extensions::Loader};
#[cfg(target_arch = "wasm32")]
pub use web::{context::Context, extensions::Extensions, extensions::Loader};

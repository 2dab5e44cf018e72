//! The OpenGL ES 3, desktop OpenGL and WebGL2 backend of upright.
//!
//! Programs use the `upright` crate, which validates everything that reaches this one.
//!
//! Imports run one way: `driver` > `host` > `command` > `window` > `resource` > `device` >
//! `convert`. Every way into the backend first makes its context current (see `driver.rs`), and so
//! does the return from a raw step. "The context is current" in a safety comment rests on that.

mod command;
mod convert;
mod device;
mod driver;
mod host;
mod resource;
mod window;

pub use command::raw::RawPass;
pub use device::open::adapters;
pub use device::platform::Loader;
pub use driver::{Gl, open};
pub use glow;
#[cfg(target_arch = "wasm32")]
pub use window::canvas::Canvas;

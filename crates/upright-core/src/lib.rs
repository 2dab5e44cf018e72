//! The vocabulary, frame planner and backend contract of upright.
//!
//! Programs use the `upright` crate, which re-exports what they need from here. Nothing in this
//! crate talks to a GPU.
#![forbid(unsafe_code)]

pub mod backend;
mod caps;
pub mod command;
mod error;
mod format;
mod image;
mod origin;
pub mod plan;
pub mod shader;
mod shader_codec;
mod slab;
mod state;
pub mod step;
pub mod stored;

pub use caps::*;
pub use error::*;
pub use format::*;
pub use image::*;
pub use origin::*;
pub use slab::Slab;
pub use state::*;

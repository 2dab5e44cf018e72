//! The libraries under test, each written in its own idiom.

#[cfg(feature = "peers")]
mod blade;
mod contenders;
mod raw_gl;
mod raw_vulkan;
mod upright;
#[cfg(feature = "peers")]
mod wgpu;

pub use contenders::{CONTENDERS, Contender};

//! The vocabulary, frame planner and backend contract of upright.
//!
//! Programs use the `upright` crate, which re-exports what they need from here. Nothing in this
//! crate talks to a GPU.
#![forbid(unsafe_code)]

mod adapter;
pub mod backend;
pub mod batch;
mod caps;
pub mod command;
mod error;
mod format;
mod ids;
mod image;
mod map;
mod names;
mod number;
mod origin;
pub mod packed;
pub mod plan;
mod pool;
pub mod shader;
mod slab;
mod state;
pub mod step;
pub mod stored;
pub mod used;
mod vector;
mod vertex;
mod wake;
mod window;

pub use adapter::*;
pub use caps::*;
pub use error::*;
pub use format::*;
pub use image::*;
pub use map::{Map, Set};
pub use number::Number;
pub use origin::*;
pub use pool::{Pool, Trim};
pub use slab::{FreeList, Id, Slab, Table};
pub use state::*;
pub use vector::*;
pub use vertex::*;
pub use window::WindowFormat;

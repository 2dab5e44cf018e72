//! Rust structs for the blocks and vertex inputs of the shaders that a build script compiles.
//!
//! `gather` describes a shader's structs in the terms of `model`, from the layouts that the
//! backends read by, and `write` prints those of all shaders as one file. Nothing here fails a
//! build: what Rust cannot lay out is left out, with a note in its module's documentation.

mod comments;
mod gather;
mod model;
mod names;
mod write;

pub use gather::gather;
pub use model::Structs;
pub use write::write;

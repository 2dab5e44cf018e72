//! GL's objects, in tables by the ids of the backend contract.

pub mod batched_glsl;
pub mod bind_group;
pub mod buffer;
pub mod framebuffer;
pub mod glsl;
pub mod image;
pub mod indices;
mod kept_blocks;
pub mod memory;
pub mod pipeline;
pub mod pipeline_cache;
pub mod program;
pub mod readback;
pub mod repack;
pub mod resources;
pub mod sampler;
pub mod staging;

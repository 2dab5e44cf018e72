//! The objects that commands name, each kind in the file that owns it.

pub(crate) mod batch_source;
mod batched_spirv;
pub(crate) mod bind_group;
pub(crate) mod buffer;
pub(crate) mod compiler;
pub(crate) mod descriptor;
pub(crate) mod framebuffer;
pub(crate) mod image;
pub(crate) mod intermediate;
mod loop_limit;
pub(crate) mod mapped;
mod material;
pub(crate) mod pipeline;
pub(crate) mod pipeline_cache;
pub(crate) mod pipeline_state;
pub(crate) mod program;
pub(crate) mod readback;
pub(crate) mod render_pass;
pub(crate) mod resources;
pub(crate) mod ring;
pub(crate) mod sampler;
pub(crate) mod spirv;
mod stage;
pub(crate) mod staging;
pub(crate) mod subpass;
pub(crate) mod variant;
pub(crate) mod view_index;

//! What users call: the device, frames, passes and draws, the builders, and those methods of the
//! handles that take a `Device` or `Frame`.
//!
//! It checks options and forwards to the layers below. The only state that it owns is in the
//! builders and in `RenderPass`.

pub(crate) mod back_buffer;
pub(crate) mod bindings;
pub(crate) mod buffer;
mod capture;
pub(crate) mod compute;
pub(crate) mod device;
pub(crate) mod device_builder;
#[cfg(feature = "testing")]
pub(crate) mod diagnostics;
pub(crate) mod draw;
pub(crate) mod frame;
pub(crate) mod loader;
pub(crate) mod pipeline;
mod pipeline_cache;
pub(crate) mod readback;
pub(crate) mod render_pass;
pub(crate) mod reports;
pub(crate) mod sampler;
mod target;
mod target_assembly;
pub(crate) mod target_builder;
pub(crate) mod target_checks;
pub(crate) mod texture;
mod texture_upload;

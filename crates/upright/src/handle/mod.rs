//! The handles that users hold, as plain data: an id, what is fixed at creation, and a guard whose
//! drop tells the device.
//!
//! Nothing here reaches the device's tables or the driver, so all of it works on any thread. The
//! methods that take a `Device` or `Frame` are in `api`.

pub(crate) mod bindings;
pub(crate) mod buffer;
pub(crate) mod color;
pub(crate) mod constants;
pub(crate) mod job;
pub(crate) mod link;
pub(crate) mod list;
pub(crate) mod pipeline;
pub(crate) mod pipeline_key;
pub(crate) mod pixels;
#[cfg(feature = "image")]
mod pixels_image;
pub(crate) mod resource;
pub(crate) mod sampler;
pub(crate) mod shader;
pub(crate) mod target;
pub(crate) mod texture;
pub(crate) mod texture_part;

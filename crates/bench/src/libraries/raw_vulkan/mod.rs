//! Raw Vulkan: only the calls that a frame needs, with robust buffer access.
//!
//! Images stay in the general layout, which spares the driver its transitions. All buffers are
//! parts of one mapped buffer, and those that a frame refills have a part for each frame in flight.

mod assets;
mod device;
mod pipelines;
mod player;
mod recorder;

pub use device::RawVulkan;

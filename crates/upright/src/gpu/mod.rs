//! The lowest layer: the driver, its capabilities, submission serials, pacing, deferred deletion
//! and device loss. It knows driver objects only, and nothing of textures, targets or frames.

mod deletion;
mod device;
mod open_lock;
mod pacer;
pub(crate) mod portable;
mod shared;
mod switches;

pub(crate) use device::Gpu;
pub(crate) use open_lock::OpenLock;
pub(crate) use shared::*;
pub(crate) use switches::Switches;

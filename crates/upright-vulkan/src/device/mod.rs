//! The instance, the GPU and its memory: what all other layers stand on.

pub(crate) mod blocks;
pub(crate) mod caps;
pub(crate) mod debug;
pub(crate) mod dynamic_state;
pub(crate) mod error;
pub(crate) mod features;
pub(crate) mod formats;
pub(crate) mod gpu;
pub(crate) mod instance;
pub(crate) mod loader;
pub(crate) mod memory;
pub(crate) mod open;
pub(crate) mod physical;
pub(crate) mod platform;
pub(crate) mod workarounds;

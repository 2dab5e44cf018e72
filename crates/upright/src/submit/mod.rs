//! From a command buffer to the GPU and back: planning, lowering, presenting and delivering
//! results. [`Context`] is all that a device owns, and the order in which those things happen.

mod context;
mod delivery;
mod demand;
mod lower;
mod submitter;
pub(crate) mod windows;

pub(crate) use context::Context;
pub use delivery::PassTime;
pub use lower::Counters;

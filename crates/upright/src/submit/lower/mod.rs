//! From a schedule to the steps that a backend runs.
//!
//! Here images get their memory, per-frame bind groups are found, and whatever a driver has no
//! command for (mipmaps, most depth resolves, loading hidden samples) becomes passes with built-in
//! shaders. `lowering.rs` has the state; each other file lowers one kind of step with it.

mod copy;
mod counters;
mod fill;
mod indirect;
mod internals;
mod lowering;
mod mipmaps;
mod pass;
mod quad;
mod spans;
mod steps;
mod subresource;
mod transfer;

pub use counters::Counters;
pub(super) use internals::Internals;
pub(super) use steps::lower;

//! Recording: checks what a user asks for, and writes it into the command buffer as plain data.
//!
//! Nothing here reaches the GPU but to make an object or stage an upload. The functions take a
//! [`Recorder`], through which they look resources up.

mod binder;
pub(crate) mod buffer;
pub(crate) mod copy;
mod dirty;
mod dynamic_state;
pub(crate) mod encoder;
pub(crate) mod indirect;
pub(crate) mod jobs;
pub(crate) mod list;

mod names;
pub(crate) mod pass;
mod prefetch;
pub(crate) mod readback;
mod recorder;
pub(crate) mod resize;
mod shape;
mod tally;
pub(crate) mod ticket;
pub(crate) mod transfer;
mod vertex_state;

pub(crate) use recorder::Recorder;

//! Turns submissions into command buffers, and follows them until they have finished.

pub(crate) mod adapt;
pub(crate) mod barrier;
mod batch;
pub(crate) mod chain;
pub(crate) mod command_pool;
pub(crate) mod copy;
pub(crate) mod frame;
pub(crate) mod list;
pub(crate) mod on_screen;
mod overlap;
pub(crate) mod pass;
pub(crate) mod pass_workarounds;
pub(crate) mod probe;
pub(crate) mod query;
mod regions;
pub(crate) mod replay;
pub(crate) mod start;
pub(crate) mod steps;
pub(crate) mod submit;
pub(crate) mod timer;
pub(crate) mod upload;

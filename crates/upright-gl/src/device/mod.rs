//! The context: how it is made, what it offers, what state it is in and where its driver errs.

pub mod api;
pub mod caps;
pub mod debug;
pub mod defaults;
pub mod features;
pub mod formats;
pub mod link;
pub mod open;
pub mod platform;
pub mod probes;
pub mod state;
pub mod vertex_array;
pub mod workarounds;

//! Reads what pipelines are checked against from one entry point's IR.

mod entry_point;
mod loops;
mod needs;
mod own_pixel;
mod resources;

pub use entry_point::entry_point;
pub use needs::needs;
pub use resources::slot;

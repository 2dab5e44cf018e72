//! A workload as plain data, which every library plays in its own way.

mod ops;
mod resources;
mod whole;

pub use ops::*;
pub use resources::*;
pub use whole::*;

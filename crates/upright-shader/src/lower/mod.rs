//! From a parsed file to one checked, self-contained module per entry point.

mod bounds;
mod built_ins;
mod handles;
mod interface;
mod loops;
pub mod overrides;
mod sizes;
mod stages;
mod texels;
mod texture_arrays;
mod texture_kinds;
mod turns;
pub mod words;

pub use overrides::Words;
pub use stages::*;

//! From a parsed file to one checked, self-contained module per entry point.

mod bounds;
mod built_ins;
mod handles;
mod interface;
pub mod overrides;
mod sizes;
mod stages;
mod texels;
mod texture_arrays;
mod texture_kinds;
mod turns;
pub mod words;

pub use built_ins::lower as for_backend;
pub use overrides::Words;
pub use stages::*;

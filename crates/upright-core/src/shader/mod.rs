//! A compiled shader: code for each backend, and the interface that pipelines are checked against.

mod code;
mod codec;
mod interface;
mod module;
mod overrides;
mod specialize;
mod version_1;

pub use code::*;
pub use interface::*;
pub use module::*;
pub use overrides::*;
pub use specialize::{check_defaults, specialize};

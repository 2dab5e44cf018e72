//! WGSL, with the imports and conditions of WESL.

mod alignment;
mod constants;
mod edit;
#[cfg_attr(not(feature = "wesl"), path = "no_wesl.rs")]
mod imports;
mod parse;

pub use parse::{is_library, parse};

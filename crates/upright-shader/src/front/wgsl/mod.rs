//! WGSL, with the imports and conditions of WESL.

mod alignment;
mod constants;
mod edit;
mod imports;
mod parse;

pub use parse::{is_library, parse};

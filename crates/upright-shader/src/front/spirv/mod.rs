//! The SPIR-V reader, which all GLSL passes through too.
//!
//! It indexes the file, then translates what each entry point reaches into naga's IR. It checks
//! what it relies on and the type of every result, and leaves the rest to naga's validator.

mod arithmetic;
mod binary;
mod blocks;
mod body;
mod composites;
mod constants;
mod declarations;
mod defaults;
mod entry_point;
mod extended;
mod flow;
mod function;
mod interface;
mod lengths;
mod memory;
mod textures;
mod types;
mod usage;
mod variables;

pub use binary::{instructions, words};
pub use declarations::Declarations;
pub use entry_point::read_all;
#[cfg(all(feature = "glsl", not(target_family = "wasm")))]
pub use {
    declarations::{Variable, WHOLE},
    defaults::Defaults,
    types::Types,
};

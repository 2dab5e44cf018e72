//! Counting on GL.

mod pose;
mod setups;
mod shim;
mod tiler;

pub use setups::{CHILD, Setup, print_counts};

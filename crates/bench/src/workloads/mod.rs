//! What is timed. Every picture is exact: no pixel centre lies on an edge or between texels.

mod arena;
mod basic;
mod features;
mod pieces;
mod table;
mod town;
mod world;

pub use table::*;

//! The frame planner: recorded work in, physical passes out. It knows no GPU.
//!
//! The planner walks a [`Recording`] once, forwards. [`Contents`] says what every level and layer
//! holds. A pass that discards leaves a note there, and a later reader follows the note back to
//! turn that discard into a store, so nothing is ever searched for and planning is linear.

mod chains;
mod contents;
mod cull;
mod lifetimes;
mod merge;
mod planner;
mod recording;
pub mod report;
mod run;
mod schedule;
mod walk;

pub use contents::{Contents, Image, Role};

pub use recording::*;
pub use schedule::*;
pub use walk::{Options, is_only_drawn, plan};

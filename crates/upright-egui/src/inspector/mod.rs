//! The frame inspector.
//!
//! `report` reads a recorded frame's plan and times. `panel`, `steps` and `viewer` lay that out,
//! and note which picture is wanted. `pictures` captures attachments and draws them. `inspect`
//! owns all of these, and `overlay` is the egui context for programs that have none.

mod attachment;
mod inspect;
mod mapping;
mod overlay;
mod panel;
mod pictures;
mod report;
mod steps;
mod times;
mod viewer;

pub use inspect::Inspector;

//! The frame planner, with no GPU.

mod chains;
mod kit;
mod locals;
mod merging;
mod mipmaps;
mod report;
mod stores;

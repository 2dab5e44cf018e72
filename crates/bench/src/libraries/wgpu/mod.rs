//! wgpu, with its validation layers off and every view, group and bundle made ahead of time.

mod assets;
mod device;
mod pipelines;
mod player;
mod resources;

pub use device::{Style, Wgpu};

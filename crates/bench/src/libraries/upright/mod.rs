//! upright, through its public API, with all its checks on and its shaders compiled ahead of time.

mod assets;
mod crowd;
mod player;

pub use player::Upright;

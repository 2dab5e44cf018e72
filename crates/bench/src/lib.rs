//! Workloads as data, and the libraries that play them. The programs in `native/` and `browser/`
//! time them.

pub mod by_hand;
pub mod libraries;
pub mod player;
pub mod scene;
pub mod wgsl;
pub mod workloads;

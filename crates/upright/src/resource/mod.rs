//! The device's side of resources: the tables behind handles, image memory and its pool, bind
//! groups, pipelines and encoded draw lists.
//!
//! Each table owns its data and is given the GPU as an argument. [`Resources`] holds them all, and
//! does what spans several: acting on a dropped handle or a changed texture.

pub(crate) mod arenas;
pub(crate) mod bind_groups;
pub(crate) mod images;
pub(crate) mod layouts;
pub(crate) mod lists;
mod locals;
mod loose;
pub(crate) mod matching;
pub(crate) mod mesh_pool;
pub(crate) mod pipelines;
mod programs;
mod tables;
pub(crate) mod textures;
mod variant;

pub(crate) use tables::Resources;

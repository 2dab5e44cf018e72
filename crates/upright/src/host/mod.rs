//! Living inside another program: sharing its device, its images and ours.
//!
//! Each backend's file has its public, `unsafe` calls, and `common.rs` what both need.
#![cfg(any(feature = "gl", all(feature = "vulkan", not(target_arch = "wasm32"))))]

mod common;
#[cfg(feature = "gl")]
pub mod gl;
#[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
pub mod vulkan;

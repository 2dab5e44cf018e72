//! Submissions: their steps and commands, turned into GL calls.

mod bands;
pub mod batch;
mod bind;
pub mod blit;
pub mod chain;
pub mod clear;
pub mod copy;
pub mod draw;
pub mod fence;
pub mod list;
pub mod multi_draw;
mod pass;
pub mod query;
pub mod raw;
pub mod read;
pub mod replay;
pub mod submit;
pub mod timer;
pub mod upload;

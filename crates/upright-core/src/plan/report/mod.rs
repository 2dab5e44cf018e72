//! A schedule as plain data, for people and tests.

mod build;
mod data;
mod graphviz;
mod sizes;
mod summary;
mod text;
mod traffic;

pub use build::describe;
pub use data::*;

//! Checks how the modules of the published crates depend on each other, by reading their source.

mod check;
mod outline;
mod resolve;
mod tokens;

pub use check::run;

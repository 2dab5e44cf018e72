//! Writes one entry point as GLSL that is valid for ES, WebGL2 and desktop GL at once.
//!
//! naga's own writer targets one version and refuses much that GL can do in another way, so this
//! one works from the IR. What makes its text valid everywhere: every name is made up here, every
//! value that is read twice or depends on its moment gets a variable, and what old versions lack
//! is a polyfill.

mod expressions;
mod globals;
mod main;
mod math;
mod polyfills;
mod samplers;
mod scope;
mod shader;
mod statements;
mod textures;
mod types;

pub use shader::glsl;

//! Compiles WGSL, GLSL and SPIR-V for every backend of upright.
//!
//! Call [`build`] from a build script, so that the program ships no compiler, or [`compile`] at
//! run time. A [`Compiler`] does the same with defines, or with included files from anywhere.
//!
//! ```
//! let source = "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
//! let module = upright_shader::compile("red.wgsl", source.as_bytes())?;
//! assert_eq!(module.entry_points[0].name, "red");
//! # Ok::<(), upright_shader::Error>(())
//! ```
//!
//! GLSL needs the feature `glsl`, which is on by default and builds glslang with a C++ compiler.
#![deny(unsafe_code)]

mod back;
mod build_script;
mod compiler;
mod fault;
mod front;
mod ir;
mod layout;
mod limits;
mod lower;
mod reflect;
mod sources;
mod structs;
mod support;
mod translate;

pub use compiler::{Compiler, build, compile, compile_file};
pub use limits::{MAX_INCLUDE_DEPTH, MAX_NESTING, MAX_SOURCE_BYTES, MAX_TOTAL_BYTES};
pub use upright_core::shader::Module;
pub use upright_core::{Error, Result};

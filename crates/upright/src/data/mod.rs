//! The types of the fields of [generated structs](crate::include_structs), where Rust's own would
//! not lie as the shader's do.
//!
//! Each converts with `into()` from arrays, from [`mint`]'s types, and from those of any maths
//! crate that converts to `mint`'s, such as `glam` with its feature `mint`.
//!
//! | In the shader | In Rust |
//! |---|---|
//! | `f32`, `i32`, `u32`, and their atomics | the same |
//! | `f16` | its bits, as `u16` |
//! | GLSL's `bool` | `u32` |
//! | `vec3f` | `[f32; 3]` |
//! | `mat4x4f` | [`Matrix<4, 4>`](Matrix) |
//! | GLSL's `row_major` matrices | [`RowMajor`] |
//! | `array<T, 8>` | `[T; 8]` |
//! | any of these, with padding after it | [`Padded`] |

pub(crate) mod arguments;
mod macros;
mod matrix;
mod padded;

pub use matrix::{Matrix, RowMajor};
pub use padded::Padded;

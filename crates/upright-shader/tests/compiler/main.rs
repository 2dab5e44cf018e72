//! The compiler's output, judged by Khronos's tools and spirv-reflect, and its refusals.

mod features;
mod files;
mod limits;
mod malformed;
mod reflection;
mod refusals;
mod tools;
mod valid_output;

//! The compiler's output, judged by Khronos's tools and spirv-reflect, and its refusals.

mod build_script;
mod errors;
mod features;
mod files;
mod includes;
mod limits;
mod malformed;
mod opengl;
mod reflection;
mod refusals;
mod tile;
mod tools;
mod valid_output;

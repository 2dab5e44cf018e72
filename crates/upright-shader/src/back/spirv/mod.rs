//! SPIR-V 1.0 for Vulkan. naga writes it, and what naga cannot say is edited in afterwards.

mod edits;
mod instructions;
mod write;

pub use write::spirv;

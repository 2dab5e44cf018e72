//! upright's public API, watched and disturbed at the Vulkan entry points.

mod direct;
mod dispatches;
mod failures;
mod features;
mod floor;
mod host;
mod kit;
mod life;
mod memoryless;
mod passes;
mod reported;
mod reuse;
mod scene;
mod validation;
mod window;
mod workarounds;

//! What the examples share: a runner, a camera, shapes and a small scene.

mod camera;
mod geometry;
#[cfg(not(target_arch = "wasm32"))]
pub mod picture;
mod runner;
mod stage;
mod viewer;

/// The structs of the shaders, as the build script writes them.
pub mod shaders {
    upright::include_structs!();
}

pub use camera::Camera;
pub use geometry::{Geometry, Vertex};
pub use runner::{Arguments, Example, Flag, Input, Launch, Runner, print};
pub use stage::{Prop, Stage};
pub use viewer::Viewer;

use upright::{Color, RenderPass, RenderTarget};

/// The result of anything in an example.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A pass that first clears colour to zero and depth to the far plane.
pub fn clearing_pass(name: &str, target: &RenderTarget) -> RenderPass {
    RenderPass::new(target).named(name).clear_color(Color::TRANSPARENT).clear_depth(1.0)
}

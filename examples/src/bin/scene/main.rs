//! A whole renderer on a frame graph: a shadow map, a mirror floor, a multisampled HDR pass, bloom
//! and a tone map.

mod bloom;
mod demo;
#[cfg(not(target_arch = "wasm32"))]
mod model;
mod renderer;
mod temple;
mod world;

use std::process::ExitCode;
use upright_examples::Runner;

fn main() -> ExitCode {
    Runner::new("Shadows, a mirror floor, 4x HDR, bloom and a tone map on a frame graph")
        .flags(demo::FLAGS)
        .start(|launch| launch.show(|device| demo::setup(device, &launch.arguments)))
}

//! Runs a fragment shader over a render target, and shows or saves the result.

#[cfg(not(target_arch = "wasm32"))]
mod job;
#[cfg(not(target_arch = "wasm32"))]
mod output;
#[cfg(not(target_arch = "wasm32"))]
mod watch;

use std::process::ExitCode;
use upright_examples::{Flag, Launch, Result, Runner};

const FLAGS: &[Flag] = &[
    ("FILE", "The shader: .wgsl, .frag or .spv. Location 0 is uv, (0, 0) at the top left"),
    ("--out OUT", "Writes the upright picture (.png) or the stored rows (.raw), with no window"),
    ("--format FORMAT", "rgba8 (the default), rgba8-srgb, r8, rgba16f, rgba32f or r32uint"),
    ("--origin ORIGIN", "The edge that is stored first: top (the default), bottom or native"),
    ("--samples N", "Samples per pixel; 1 by default"),
    ("--mip N", "Takes this level of the generated mipmaps"),
    ("--watch", "Runs again when FILE or an include is saved; keeps the last good result"),
];

fn main() -> ExitCode {
    Runner::bare("Runs a fragment shader over a render target").flags(FLAGS).start(shade)
}

#[cfg(not(target_arch = "wasm32"))]
fn shade(launch: &Launch) -> Result {
    let job = job::Job::new(launch)?;
    let is_watching = launch.arguments.has("--watch");
    let Some(out) = launch.arguments.path("--out") else {
        return launch.show_window(|device| watch::Preview::new(device, job.clone(), is_watching));
    };
    let output = output::Output::new(out)?;
    let mut device = upright::Device::builder().backend(launch.backend).size(1, 1).build()?;
    if is_watching {
        watch::keep_writing(&mut device, &job, &output)
    } else {
        output.write(job.run(&mut device, &upright::ShaderCompiler::new())?)
    }
}

#[cfg(target_arch = "wasm32")]
fn shade(_: &Launch) -> Result {
    Err("shade reads a file, so it does not run in a browser".into())
}

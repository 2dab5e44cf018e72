//! Raw steps: a user's own GL calls in the middle of a submission, made as a host makes its own.

use crate::device::{defaults, open::Device};
use crate::resource::resources::Resources;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use upright_core::Result;
use upright_core::step::RawCommands;

/// What a raw step may use. It finds GL's default state, and may leave any.
#[derive(Debug)]
#[non_exhaustive]
pub struct RawPass {
    /// The context, which is current.
    pub gl: Arc<glow::Context>,
    /// The textures that the step declared, in order.
    pub textures: Vec<glow::Texture>,
    /// The buffers that the step declared, in order.
    pub buffers: Vec<glow::Buffer>,
}

/// Returns the panic of the user's calls, if there was one, with the context ready to go on.
pub(crate) fn run(
    device: &mut Device,
    resources: &mut Resources,
    commands: &RawCommands,
) -> Result<std::thread::Result<()>> {
    let Some(record) = commands.record.take() else { return Ok(Ok(())) };
    let lend = |&id| resources.images.lend(device, id).expect("users' textures are textures");
    let textures = commands.images.iter().map(lend).collect();
    let buffers = commands.buffers.iter().map(|&id| &resources.buffers[id]);
    let buffers = buffers.inspect(|buffer| buffer.forget_contents()).map(|it| it.raw).collect();
    let pass = RawPass { gl: device.api.gl.clone(), textures, buffers };
    resources.images.restore_hosts_levels(&device.api, &mut device.state);
    device.api.wait_for_draws();
    defaults::restore(&device.api, &mut device.state);
    let outcome = catch_unwind(AssertUnwindSafe(|| record(&pass)));
    // The calls may have used another device.
    device.make_current()?;
    device.context.changed_hands();
    device.set_up();
    Ok(outcome)
}

//! Records dispatches, and the draws whose arguments are in a buffer.

use super::buffer::IndirectCall;
use super::encoder::Encoder;
use super::jobs;
use super::pass::check_storage_feedback;
use crate::gpu::DeviceId;
use crate::handle::buffer::Buffer;
use crate::handle::list::CallSite;
use smol_str::SmolStr;
use upright_core::backend::BufferId;
use upright_core::command::Command;
use upright_core::plan::{Dispatch, Op, Split};
use upright_core::shader::DrawValue;
use upright_core::{BufferUsage, Capability, Result, ensure};

/// How many draws an indirect call makes. A `u32` converts to one.
#[derive(Clone, Copy, Debug)]
pub enum DrawCount<'a> {
    /// So many.
    Fixed(u32),
    /// As many as a `u32` in a buffer says when the pass runs.
    Buffer {
        /// A buffer with [`BufferUsage::INDIRECT`].
        buffer: &'a Buffer,
        /// Where the number is, in bytes; a multiple of 4.
        offset: u32,
        /// The most that are made. The arguments' buffer holds so many.
        most: u32,
    },
}

impl From<u32> for DrawCount<'_> {
    fn from(count: u32) -> Self {
        Self::Fixed(count)
    }
}

fn locate(device: DeviceId, buffer: &Buffer, offset: u32, words: u64) -> Result<(BufferId, u32)> {
    buffer.check_usage(device, BufferUsage::INDIRECT)?;
    buffer.check_range(offset, words * 4)?;
    ensure!(
        offset.is_multiple_of(4),
        OutOfRange,
        "indirect arguments start at a multiple of 4, not at {offset}"
    );
    Ok((buffer.id, offset))
}

pub(crate) fn draw(
    encoder: &mut Encoder<'_>,
    arguments: (&Buffer, u32),
    count: DrawCount<'_>,
    indexed: bool,
    site: CallSite,
) {
    if encoder.prepare(site) {
        let pushed = push_draws(encoder, arguments, count, indexed);
        encoder.attempt(pushed, site);
    }
}

fn push_draws(
    encoder: &mut Encoder<'_>,
    (buffer, offset): (&Buffer, u32),
    count: DrawCount<'_>,
    indexed: bool,
) -> Result<()> {
    encoder.vertices.check_indices(indexed)?;
    let (gpu, words) = (&encoder.recorder.gpu, if indexed { 5 } else { 4 });
    let (draws, count) = match count {
        DrawCount::Fixed(draws) => (draws, None),
        DrawCount::Buffer { buffer, offset, most } => {
            (most, Some(locate(gpu.shared.id, buffer, offset, 1)?))
        }
    };
    let arguments = locate(gpu.shared.id, buffer, offset, u64::from(draws) * u64::from(words))?;
    let Some(pipeline) = encoder.pipeline() else { return Ok(()) };
    if pipeline.reorders_indices {
        let what = "an indirect draw whose shader takes flat varyings from the first vertex, not from either,";
        gpu.caps().require(Capability::FirstVertexFlat, what)?;
    }
    let reads_draw_index =
        pipeline.info.key.stages[0].get().draw_values.contains(&DrawValue::DrawIndex);
    encoder.tally.count(draws.max(1), 1, draws)?;
    if draws == 0 {
        return Ok(());
    }
    let (most, most_instances) =
        (encoder.vertices.most_elements(indexed), encoder.vertices.most_instances);
    let commands = &mut encoder.recorder.commands;
    let command = commands.stream.position();
    // A call that takes up where the command before it ends joins that one.
    if let Some(last) = commands.indirect.last_mut()
        && (last.command + 1, last.words, last.count, count) == (command, words, None, None)
        && (last.arguments.0, last.arguments.1 + last.draws * words * 4) == arguments
        && !reads_draw_index
    {
        last.draws += draws;
        return Ok(());
    }
    commands.indirect.push(IndirectCall {
        command,
        arguments,
        count,
        draws,
        words,
        most,
        most_instances,
    });
    // Lowering points the command at the clamped arguments.
    encoder.push(Command::DrawIndirect(buffer.id, offset, draws));
    Ok(())
}

/// How many workgroups a dispatch runs.
pub(crate) enum Workgroups<'a> {
    Direct([u32; 3]),
    Indirect(&'a Buffer, u32),
}

/// Records a dispatch as an op, and a span, of its own.
pub(crate) fn dispatch(
    encoder: &mut Encoder<'_>,
    name: &SmolStr,
    workgroups: Workgroups<'_>,
    site: CallSite,
) {
    if encoder.prepare(site) {
        let pushed = push_dispatch(encoder, name, workgroups);
        encoder.attempt(pushed, site);
    }
}

fn push_dispatch(
    encoder: &mut Encoder<'_>,
    name: &SmolStr,
    workgroups: Workgroups<'_>,
) -> Result<()> {
    let (shared, mut runs) = (&encoder.recorder.gpu.shared, true);
    let most = shared.caps.limits.workgroups;
    match workgroups {
        Workgroups::Direct([x, y, z]) => {
            ensure!(
                x.max(y).max(z) <= most,
                Limit,
                "{x}x{y}x{z} workgroups are over this device's {most} per axis"
            );
            runs = x.min(y).min(z) > 0;
            encoder.push(Command::Dispatch([x, y, z]));
        }
        Workgroups::Indirect(buffer, offset) => {
            let arguments = locate(shared.id, buffer, offset, 3)?;
            let commands = &mut encoder.recorder.commands;
            let command = commands.stream.position();
            commands.indirect.push(IndirectCall {
                command,
                arguments,
                count: None,
                draws: 1,
                words: 3,
                most,
                most_instances: 0,
            });
            encoder.push(Command::DispatchIndirect(buffer.id, offset));
        }
    }
    let span = encoder.finish()?;
    encoder.start_span();
    jobs::catch_up(encoder.recorder)?;
    check_storage_feedback(encoder.recorder, &span.accesses, true)?;
    let dispatch = Dispatch {
        name: name.clone(),
        accesses: span.accesses,
        commands: span.commands,
        raw: None,
    };
    encoder.recorder.commands.push(if runs {
        Op::Dispatch(dispatch)
    } else {
        Op::Separate(Split::Pass)
    })?;
    encoder.tally.count(1, 1, 0)
}

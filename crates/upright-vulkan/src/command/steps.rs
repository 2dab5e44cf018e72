//! Walks a submission's steps, and hands each to the file that records its kind.
//!
//! A render pass orders itself against other passes, and a transfer starts with a barrier. Every
//! other step is fenced off here.

use crate::command::barrier::Scope;
use crate::command::copy::{self, Site};
use crate::command::pass::Recording;
use crate::command::query::QueryPool;
use crate::command::upload::{self, Uploads};
use crate::command::{command_pool, pass_workarounds, timer};
use crate::host::RawPass;
use crate::window::present::Acquired;
use ash::vk::ImageLayout;
use upright_core::step::{RawCommands, Step, Subimage};
use upright_core::{ImageDesc, Result};

/// The last step that ran shaders.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Render,
    /// It ended with a barrier to all that follows.
    Fenced,
}

/// Records all steps but presents, and ends the command buffer.
pub(crate) fn record(
    recording: &mut Recording<'_>,
    uploads: &mut Uploads,
    timestamps: &QueryPool,
    mut steps: &[Step],
) -> Result<()> {
    let (gpu, submission) = (recording.recorder.gpu, recording.submission);
    let (mut last, mut stamps, mut has_reads) = (Last::Nothing, 0, false);
    let mut marker = None;
    upload::initialize_fresh(&mut recording.recorder, recording.resources);
    while let Some(step) = steps.first() {
        let (recorder, resources) = (&mut recording.recorder, &*recording.resources);
        let mut taken = 1;
        match step {
            Step::Render(render) => {
                pass_workarounds::render(recording, render)?;
                last = Last::Render;
            }
            Step::Compute(span) => {
                fence_off(recording, &mut last, marker)?;
                let (stream, span) = (&submission.stream, submission.stream.span(span));
                recording.encoder.replay(gpu, recording.resources, recording.ring, stream, span)?;
                recording.recorder.full_barrier();
            }
            &Step::Raw(index) => {
                fence_off(recording, &mut last, marker)?;
                raw(recording, &submission.raw[index as usize]);
                recording.recorder.full_barrier();
            }
            Step::Upload(..) => taken = uploads.record(recorder, resources, steps),
            &Step::Copy { from, to, flip } => copy::subimage(recorder, resources, from, to, flip),
            &Step::CopyRegion(region) => copy::region(recorder, resources, region),
            &Step::ClearBuffer(id, offset, size) => {
                copy::clear_buffer(recorder, resources.buffers[id], offset, size);
            }
            &Step::ReadImage(from, rect, to) => {
                let (to, _) = resources.reads.destination(to);
                copy::read_image(recorder, &resources.images[from.image], from, rect, to);
                has_reads = true;
            }
            &Step::ReadBuffer(from, offset, to) => {
                let (to, size) = resources.reads.destination(to);
                copy::bytes(recorder, (resources.buffers[from], offset), (to, 0), size);
                has_reads = true;
            }
            Step::Begin(name) => {
                marker = Some(name.as_str());
                gpu.labels.iter().for_each(|it| it.begin_marker(recorder.commands, name));
                timer::stamp(gpu, recorder.commands, timestamps, &mut stamps);
            }
            Step::End => {
                marker = None;
                timer::stamp(gpu, recorder.commands, timestamps, &mut stamps);
                gpu.labels.iter().for_each(|it| it.end_marker(recorder.commands));
            }
            Step::Present(..) => unreachable!("presents come last"),
        }
        steps = &steps[taken..];
    }
    recording.recorder.end_transfers();
    if has_reads {
        recording.recorder.barrier(Scope::TRANSFER, Scope::HOST);
    }
    command_pool::end(gpu, recording.recorder.commands)
}

/// Orders a dispatch, or raw commands, after all earlier work.
fn fence_off(recording: &mut Recording<'_>, last: &mut Last, marker: Option<&str>) -> Result<()> {
    let Recording { recorder, encoder, pool, .. } = recording;
    if *last == Last::Render && recorder.gpu.workarounds.splits_before_compute {
        // Mesa 22.3 crashes on a marker that ends in another command buffer than it began in.
        let open = recorder.gpu.labels.as_ref().zip(marker);
        open.inspect(|(labels, _)| labels.end_marker(recorder.commands));
        command_pool::end(recorder.gpu, recorder.commands)?;
        recorder.commands = pool.begin_primary(recorder.gpu)?;
        open.inspect(|(labels, name)| labels.begin_marker(recorder.commands, name));
        encoder.forget(recorder.commands);
    }
    match std::mem::replace(last, Last::Fenced) {
        Last::Fenced => recorder.end_transfers(),
        Last::Nothing | Last::Render => recorder.full_barrier(),
    }
    Ok(())
}

/// If the user's closure panics, the queue still owns the frame, and discards it when next called.
fn raw(recording: &mut Recording<'_>, raw: &RawCommands) {
    let (command_buffer, resources) = (recording.recorder.commands, &*recording.resources);
    let pass = RawPass {
        command_buffer,
        images: raw.images.iter().map(|&id| resources.images[id].for_host()).collect(),
        buffers: raw.buffers.iter().map(|&id| resources.buffers[id]).collect(),
    };
    if let Some(record) = raw.record.take() {
        record(&pass);
    }
    recording.encoder.forget(command_buffer);
}

/// Records a command buffer that copies each back buffer into its swapchain's image.
pub(crate) fn record_presents(recording: &mut Recording<'_>, presents: &[Acquired]) -> Result<()> {
    let gpu = recording.recorder.gpu;
    recording.recorder.commands = recording.pool.begin_primary(gpu)?;
    let site = |recording: &Recording<'_>, image| {
        let top = Subimage { image, level: 0, layer: 0, reinterpreted: false };
        Site::whole(&recording.resources.images[image], top, 1)
    };
    for present in presents {
        let desc = recording.resources.images[present.back_buffer].desc;
        let mut from = site(recording, present.back_buffer);
        if let Some(format) = present.blits_from.filter(|&format| format != desc.format) {
            // The same bytes under the swapchain's encoding, so that the blit changes none.
            let image =
                pass_workarounds::intermediate(recording, &ImageDesc::plain(format, desc.size))?;
            let relabelled = site(recording, image);
            copy::texels(&mut recording.recorder, &from, &relabelled, false);
            from = relabelled;
        }
        // Given this as its resting layout, the image is moved only by the two lines here.
        let (recorder, to) = (
            &mut recording.recorder,
            from.in_image(present.image, ImageLayout::TRANSFER_DST_OPTIMAL),
        );
        recorder.transition(&to.part, [ImageLayout::UNDEFINED, to.part.rest]);
        match present.blits_from {
            Some(_) => copy::blit(recorder, &from, &to, false),
            None => copy::texels(recorder, &from, &to, false),
        }
        recorder.transition(&to.part, [to.part.rest, ImageLayout::PRESENT_SRC_KHR]);
        recorder.barrier(Scope::TRANSFER, Scope::NOTHING);
        recording.resources.intermediates.release(recording.serial);
    }
    recording.recorder.end_transfers();
    command_pool::end(gpu, recording.recorder.commands)
}

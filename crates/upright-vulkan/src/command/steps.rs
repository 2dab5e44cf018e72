//! Walks a submission's steps, and hands each to the file that records its kind.
//!
//! A render pass orders itself against other passes, and a transfer starts with a barrier. Every
//! other step is fenced off here.

use crate::command::barrier::Scope;
use crate::command::chain::{self, Chains, Link};
use crate::command::pass::Recording;
use crate::command::query::QueryPool;
use crate::command::upload::Uploads;
use crate::command::{command_pool, copy, on_screen, pass_workarounds, timer};
use crate::host::RawPass;
use crate::resource::pipeline_state::Variation;
use crate::window::present::Present;
use upright_core::Result;
use upright_core::step::{RawCommands, Step};

/// The last step that ran shaders.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Render,
    /// It ended with a barrier to all that follows.
    Fenced,
}

/// Scratch space, kept from one submission to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    uploads: Uploads,
    chains: Chains,
    links: Vec<Link>,
}

/// Records steps, none of which is a present, into the open command buffer. `stamps` counts the
/// timestamps that the submission has written, and `presents` are the windows to draw into.
pub(crate) fn record(
    recording: &mut Recording<'_>,
    scratch: &mut Scratch,
    (timestamps, stamps): (&QueryPool, &mut u32),
    presents: &[Present],
    mut steps: &[Step],
) -> Result<()> {
    let (gpu, submission) = (recording.recorder.gpu, recording.submission);
    let (mut last, mut has_reads, mut marker) = (Last::Nothing, false, None);
    while let Some(step) = steps.first() {
        let (recorder, resources) = (&mut recording.recorder, &*recording.resources);
        let mut taken = 1;
        match step {
            Step::Render(render) => {
                let colors = submission.colors(render);
                let is_plain = presents.is_empty()
                    && render.views.start == 0
                    && !steps.get(1).is_some_and(chain::is_joined)
                    && !pass_workarounds::may_apply(&gpu.workarounds, render, colors);
                match is_plain {
                    true => recording.pass(render, colors, None)?,
                    false => taken = record_adapted(recording, scratch, presents, steps)?,
                }
                last = Last::Render;
            }
            Step::Compute(span) => {
                fence_off(recording, &mut last, marker)?;
                let (stream, span) = (&submission.stream, submission.stream.span(span));
                recording.encoder.replay(gpu, recording.resources, recording.ring, stream, span)?;
                recording.recorder.full_barrier();
            }
            &Step::Raw(index) => {
                // Transfers since the last fence have not waited for every stage that they may use.
                if last == Last::Fenced {
                    last = Last::Nothing;
                }
                fence_off(recording, &mut last, marker)?;
                raw(recording, &submission.raw[index as usize]);
                recording.recorder.full_barrier();
            }
            Step::Upload(..) => taken = scratch.uploads.record(recorder, resources, steps),
            &Step::Copy { from, to, flip } => copy::subimage(recorder, resources, from, to, flip),
            &Step::CopyRegion(region) => copy::region(recorder, resources, region),
            &Step::ClearBuffer(id, offset, size) => {
                copy::clear_buffer(recorder, &resources.buffers, id, offset, size);
            }
            &Step::ReadImage(from, rect, to) => {
                let (to, _) = resources.reads.destination(to);
                copy::read_image(recorder, &resources.images[from.image], from, rect, to);
                has_reads = true;
            }
            &Step::ReadBuffer(from, offset, to) => {
                let (to, size) = resources.reads.destination(to);
                copy::bytes(
                    recorder,
                    (resources.buffers[from], offset),
                    (to, 0),
                    size,
                    resources.buffers.draw_stages(from),
                );
                has_reads = true;
            }
            Step::Begin(name) => {
                marker = Some(name.as_str());
                gpu.labels.iter().for_each(|it| it.begin_marker(recorder.commands, name));
                timer::stamp(gpu, recorder.commands, timestamps, stamps);
            }
            Step::End => {
                marker = None;
                timer::stamp(gpu, recorder.commands, timestamps, stamps);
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
    Ok(())
}

/// Records the render step or chain that `steps` starts with, where that needs other images or
/// pipelines than it names. Returns how many steps that is.
#[inline(never)]
fn record_adapted(
    recording: &mut Recording<'_>,
    Scratch { chains, links, .. }: &mut Scratch,
    presents: &[Present],
    steps: &[Step],
) -> Result<usize> {
    links.clear();
    links.extend(chain::renders(steps).map(|it| Link::new(recording.submission, it)));
    let (turn, reformats) = on_screen::redirect(recording, presents, links)?;
    if let [link] = &mut links[..] {
        let mut variation =
            Variation { turn, first_view: link.render.views.start, ..Variation::default() };
        if reformats {
            let (gpu, resources) = (recording.recorder.gpu, &mut *recording.resources);
            let drawn =
                link.colors.iter().map(|it| it.target).chain(link.render.depth.map(|it| it.target));
            let formats = drawn.map(|at| resources.images[at.image].format(at.reinterpreted));
            let samples = resources.images[link.colors[0].target.image].desc.samples;
            variation.pass = resources.render_passes.compatible(gpu, formats, samples, 1)?;
        }
        pass_workarounds::rewrite(
            recording,
            link,
            Some(&variation).filter(|it| **it != Variation::default()),
        )?;
    } else {
        chains.record(recording, links, turn)?;
    }
    recording.resources.intermediates.release(recording.serial);
    Ok(links.len())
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

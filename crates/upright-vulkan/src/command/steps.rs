//! Walks a submission's steps, and hands each to the file that records its kind.
//!
//! A render pass orders itself against other passes, and a transfer starts with a barrier. The
//! barriers around dispatches and raw commands are recorded here.

use crate::command::barrier::Scope;
use crate::command::chain::{self, Chains, Link};
use crate::command::pass::Recording;
use crate::command::query::QueryPool;
use crate::command::regions::Regions;
use crate::command::upload::Uploads;
use crate::command::{command_pool, copy, on_screen, pass_workarounds, timer};
use crate::host::RawPass;
use crate::resource::pipeline_state::Variation;
use crate::window::present::Present;
use ash::vk::PipelineStageFlags as Stages;
use upright_core::Result;
use upright_core::command::Command;
use upright_core::step::{RawCommands, Step};

/// Scratch space, kept from one submission to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    uploads: Uploads,
    regions: Regions,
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
    let (mut has_drawn, mut has_reads, mut marker) = (false, false, None);
    // The stages of drawing that dispatches have waited for since the last render step.
    let mut awaited = Stages::empty();
    // Those that must wait for the dispatches since the last other step.
    let mut waiting = Stages::empty();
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
                (has_drawn, awaited) = (true, Stages::empty());
            }
            Step::Compute(span) => {
                split_for_compute(recording, std::mem::take(&mut has_drawn), marker)?;
                waiting |= dispatch(recording, submission.stream.span(span), &mut awaited)?;
                let next = steps[1..].iter().find(|it| !matches!(it, Step::Begin(_) | Step::End));
                let later = match next {
                    // The next may take its counts from what this one wrote.
                    Some(Step::Compute(_)) if !waiting.contains(Stages::DRAW_INDIRECT) => {
                        Scope::DISPATCH
                    }
                    _ => Scope::later(std::mem::take(&mut waiting)),
                };
                recording.recorder.barrier(Scope::DISPATCH, later);
            }
            &Step::Raw(index) => {
                // They may both dispatch and draw.
                split_for_compute(recording, std::mem::replace(&mut has_drawn, true), marker)?;
                recording.recorder.full_barrier();
                raw(recording, &submission.raw[index as usize]);
                recording.recorder.full_barrier();
            }
            Step::Upload(..) => taken = scratch.uploads.record(recorder, resources, steps),
            &Step::Copy { from, to, flip } => copy::subimage(recorder, resources, from, to, flip),
            &Step::CopyRegion(region) => {
                taken = scratch.regions.record(recorder, resources, region, steps)
            }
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

/// Records a dispatch. Transfers and dispatches before it have ended with a barrier that covers it,
/// and so have draws that write buffers, so it waits only for other draws. Returns the stages of drawing
/// that can use what it binds.
fn dispatch(
    recording: &mut Recording<'_>,
    span: &[Command],
    awaited: &mut Stages,
) -> Result<Stages> {
    let Recording { recorder, encoder, resources, ring, submission, .. } = recording;
    let stages = span.iter().fold(Stages::empty(), |all, command| match *command {
        Command::Bind(_, group) => all | resources.bind_groups.draw_stages(group),
        _ => all,
    });
    recorder.end_transfers();
    if !awaited.contains(stages) {
        recorder.barrier(Scope::earlier(stages), Scope::DISPATCH);
        *awaited |= stages;
    }
    encoder.replay(recorder.gpu, resources, ring, &submission.stream, span)?;
    Ok(stages)
}

/// Starts a new command buffer, where the driver cannot dispatch in one that has drawn.
fn split_for_compute(
    recording: &mut Recording<'_>,
    has_drawn: bool,
    marker: Option<&str>,
) -> Result<()> {
    let Recording { recorder, encoder, pool, .. } = recording;
    if has_drawn && recorder.gpu.workarounds.splits_before_compute {
        // Mesa 22.3 crashes on a marker that ends in another command buffer than it began in.
        let open = recorder.gpu.labels.as_ref().zip(marker);
        open.inspect(|(labels, _)| labels.end_marker(recorder.commands));
        command_pool::end(recorder.gpu, recorder.commands)?;
        recorder.commands = pool.begin_primary(recorder.gpu)?;
        open.inspect(|(labels, name)| labels.begin_marker(recorder.commands, name));
        encoder.forget(recorder.commands);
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

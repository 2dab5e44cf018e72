//! The walk over a schedule.

use super::counters::Counters;
use super::internals::Internals;
use super::lowering::Lowering;
use super::{copy, fill, indirect, mipmaps, pass, spans, transfer};
use crate::command::Recorder;
use crate::command::ticket::Receiver;
use arrayvec::ArrayVec;
use std::cell::Cell;
use std::mem::take;
use upright_core::plan::{
    Dispatch, Op, Planned, Recording, Schedule, TransferKind, is_only_drawn, part_of,
};
use upright_core::step::{RawCommands, Step, Submission, Upload};
use upright_core::{Result, used};

/// Fills a submission, whose stream holds the recorded commands.
pub(crate) fn lower(
    recorder: &mut Recorder,
    internals: &mut Internals,
    recording: &Recording,
    schedule: &Schedule,
    submission: &mut Submission,
) -> Result<Counters> {
    let Recorder { gpu, resources, commands, .. } = recorder;
    submission.steps.clear();
    submission.colors.clear();
    submission.spans.clear();
    submission.inputs.clear();
    submission.timed = gpu.switches.timing;
    submission.batching = gpu.switches.batching;
    resources.meshes.copy_requested(gpu, &mut submission.steps);
    let mut entries = take(&mut internals.entries);
    let mut cx = Lowering {
        gpu,
        resources,
        commands,
        recording,
        schedule,
        submission,
        internals,
        counters: Counters::default(),
        next_bind: 0,
        next_indirect: 0,
        arguments: None,
        zeros: [None; 2],
        intermediates: ArrayVec::new(),
        entries: &mut entries,
    };
    let counters = all_steps(&mut cx).map(|()| cx.counters);
    cx.return_intermediates();
    if let Some((scratch, _)) = cx.arguments {
        cx.internals.give_back(scratch);
    }
    drop(cx);
    internals.entries = entries;
    counters
}

fn all_steps(cx: &mut Lowering<'_>) -> Result<()> {
    let (recording, schedule) = (cx.recording, cx.schedule);
    indirect::reserve(cx)?;
    let mut last_uses = schedule.last_uses.iter().rev().peekable();
    for (index, planned) in (0..).zip(&schedule.steps) {
        step(cx, planned)?;
        cx.return_intermediates();
        while let Some((_, local)) =
            last_uses.next_if(|(last, _)| *last == index && cx.gpu.switches.optimizes())
        {
            cx.resources.images.end_loan(*local);
        }
    }
    let dropped = recording
        .ops
        .iter()
        .zip(&schedule.dropped)
        .filter(|(op, dropped)| **dropped && matches!(op, Op::Pass(_)));
    cx.counters.dropped_passes = dropped.count() as u32;
    indirect::finish(cx)?;
    present(cx)
}

fn step(cx: &mut Lowering<'_>, planned: &Planned) -> Result<()> {
    let (ops, schedule) = (&cx.recording.ops, cx.schedule);
    match *planned {
        Planned::Run(run) => return pass::run(cx, &schedule.runs[run as usize..]),
        Planned::Op(op) => return plain_op(cx, &ops[op as usize]),
        Planned::Zero(part) => fill::zero(cx, part)?,
        Planned::Mipmaps(image, ref layers) => {
            used::MIPMAPS.require();
            cx.counters.mipmap_chains += 1;
            cx.begin_on("mipmaps of", image);
            mipmaps::build(cx, image, part_of(&schedule.layers, layers))?;
            cx.end();
        }
        Planned::Transfer(op, from, stencil) => {
            if !used::DEPTH_TEXTURES.get() {
                used::COPIES.require();
            }
            let Op::Transfer(asked) = &ops[op as usize] else {
                unreachable!("planned as a transfer")
            };
            let is_copy = asked.kind == TransferKind::Copy;
            *if is_copy { &mut cx.counters.copies } else { &mut cx.counters.resolves } += 1;
            cx.begin_on(if is_copy { "copy into" } else { "resolve into" }, asked.to.image);
            let (from, to) = (cx.subresource(from)?, cx.subresource(asked.to)?);
            transfer::transfer(cx, from, to, asked.flip, asked.depth_mode, stencil)?;
            cx.end();
        }
        Planned::Read(op, row_order) => {
            used::READBACKS.require();
            let Op::ReadImage(part, rect, mode, id) = ops[op as usize] else {
                unreachable!("planned as a read")
            };
            if let Receiver::Readback(_, pixels) =
                &mut cx.commands.reads[cx.counters.readbacks as usize].receiver
            {
                pixels.row_order = row_order;
            }
            cx.counters.readbacks += 1;
            let readable = transfer::readable(cx, part, mode)?;
            cx.push(Step::ReadImage(readable.at, rect, id));
        }
    }
    Ok(())
}

fn plain_op(cx: &mut Lowering<'_>, op: &Op) -> Result<()> {
    match *op {
        Op::Dispatch(ref asked) => {
            cx.begin(|_| asked.name.clone());
            dispatch(cx, asked)?;
            cx.end();
        }
        Op::CopyRegion(from, to) => {
            used::COPIES.require();
            cx.counters.copies += 1;
            copy::copy(cx, from, to)?;
        }
        Op::ClearBuffer(buffer, offset, bytes) => cx.push(Step::ClearBuffer(buffer, offset, bytes)),
        Op::WriteBuffer(buffer, offset, staged) => {
            cx.push(Step::Upload(Upload::Buffer(buffer, offset), staged))
        }
        Op::WriteImage(image, region, staged) => {
            let image = cx.image(image, true)?.0;
            cx.push(Step::Upload(Upload::Image(image, region), staged));
        }
        Op::ReadBuffer(buffer, offset, id) => {
            cx.counters.readbacks += 1;
            cx.push(Step::ReadBuffer(buffer, offset, id));
        }
        _ => {}
    }
    Ok(())
}

fn dispatch(cx: &mut Lowering<'_>, dispatch: &Dispatch) -> Result<()> {
    if let Some(index) = dispatch.raw {
        used::HOSTS.require();
        let call = &mut cx.commands.raw[index as usize];
        let (keys, buffers, record) =
            (take(&mut call.images), take(&mut call.buffers), call.record.take());
        let images =
            keys.into_iter().map(|key| Ok(cx.image(key, true)?.0)).collect::<Result<_>>()?;
        cx.push(Step::Raw(cx.submission.raw.len() as u32));
        cx.submission.raw.push(RawCommands { images, buffers, record: Cell::new(record) });
        return Ok(());
    }
    cx.counters.dispatches += 1;
    spans::bind(cx, [&dispatch.commands])?;
    spans::clamp(cx, &dispatch.commands)?;
    cx.push(Step::Compute(dispatch.commands.clone()));
    Ok(())
}

/// Presents come last, whatever was planned after them.
fn present(cx: &mut Lowering<'_>) -> Result<()> {
    let ops = &cx.recording.ops;
    let tail =
        ops.iter().rev().take_while(|op| matches!(op, Op::Present(..) | Op::Discard(_))).count();
    let shown = ops[ops.len() - tail..].iter().filter_map(|op| {
        if let Op::Present(image, surface) = op { Some((*image, *surface)) } else { None }
    });
    // Giving an image its memory may add steps.
    for (image, _) in shown.clone() {
        cx.image(image, true)?;
    }
    for (image, surface) in shown {
        let is_direct =
            cx.gpu.switches.optimizes() && is_only_drawn(cx.recording, cx.schedule, image);
        let image = cx.image(image, true)?.0;
        cx.counters.presents += 1;
        cx.push(Step::Present(surface, image, is_direct));
    }
    Ok(())
}

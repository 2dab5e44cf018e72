//! Indirect arguments are on the GPU, where no check of ours sees them, so a shader clamps them.
//!
//! It writes into one buffer for the whole frame: first a word that says whether a first instance
//! was refused, then for each dispatch a table of calls, and the arguments of those calls. One
//! dispatch serves all the calls of a physical pass that read the same buffers.

use super::internals::{Builtin, Writes};
use super::lowering::Lowering;
use super::quad;
use crate::builtin::File;
use crate::command::buffer::IndirectCall;
use crate::command::ticket::{PendingRead, Receiver};
use std::ops::Range;
use upright_core::backend::{BufferId, Entry};
use upright_core::command::Command;
use upright_core::step::{Step, Upload};
use upright_core::{Capability, Result, ensure};

/// Of a `Call` in indirect.wgsl.
const CALL_WORDS: u32 = 8;
const WORKGROUP: u32 = 128;
const NO_COUNT: u32 = u32::MAX;

pub(super) fn reserve(cx: &mut Lowering<'_>) -> Result<()> {
    let words: u32 =
        cx.commands.indirect.iter().map(|call| CALL_WORDS + call.draws * call.words).sum();
    if Capability::Compute.is_possible() && words > 0 {
        let most = cx.gpu.caps().limits.storage_block_bytes;
        ensure!(
            4 * (1 + words) <= most,
            Limit,
            "the frame's indirect calls take over this device's {most} bytes to check; split it"
        );
        let scratch = cx.internals.borrow_buffer(cx.gpu, 4 * (1 + words))?;
        cx.arguments = Some((scratch, 1));
        if checks_first_instance(cx) {
            cx.push(Step::ClearBuffer(scratch.0, 0, 4));
        }
    }
    Ok(())
}

fn checks_first_instance(cx: &Lowering<'_>) -> bool {
    Capability::Compute.is_possible()
        && !cx.gpu.caps().has(Capability::IndirectFirstInstance)
        && cx.commands.indirect.iter().any(|call| call.words > 3)
}

/// Asks whether a draw was left out, on a device where one could be.
pub(super) fn finish(cx: &mut Lowering<'_>) -> Result<()> {
    if let Some(((buffer, _), _)) = cx.arguments.filter(|_| checks_first_instance(cx)) {
        let id = cx.gpu.call(|driver| driver.create_read(4))?;
        cx.commands.reads.push(PendingRead { id, receiver: Receiver::FirstInstanceCheck });
        cx.push(Step::ReadBuffer(buffer, 0, id));
    }
    Ok(())
}

/// Clamps the arguments of the calls among these commands, and points the calls at the result.
pub(super) fn clamp(cx: &mut Lowering<'_>, commands: &Range<u32>) -> Result<()> {
    let mut all = std::mem::take(&mut cx.commands.indirect);
    let rest = &mut all[cx.next_indirect..];
    let [start, end] =
        [commands.start, commands.end].map(|at| rest.partition_point(|call| call.command < at));
    cx.next_indirect += end;
    let mut calls = &mut rest[start..end];
    calls.sort_unstable_by_key(|call| {
        (call.arguments.0, call.count.map(|count| count.0), call.arguments.1)
    });
    let mut result = Ok(());
    while result.is_ok() && !calls.is_empty() {
        let (length, windows) = batch(cx, calls);
        result = dispatch(cx, &calls[..length], windows);
        calls = &mut calls[length..];
    }
    cx.commands.indirect = all;
    result
}

/// The bytes of a buffer that are bound.
#[derive(Clone, Copy)]
struct Window {
    buffer: BufferId,
    start: u32,
    end: u32,
}

/// How many of the calls one dispatch can reach, and its windows on their arguments and counts.
fn batch(cx: &Lowering<'_>, calls: &[IndirectCall]) -> (usize, [Window; 2]) {
    let limits = &cx.gpu.caps().limits;
    let windows_of = |call: &IndirectCall| {
        let arguments = (call.arguments, 4 * call.draws * call.words);
        [arguments, call.count.map_or(arguments, |count| (count, 4))].map(
            |((buffer, offset), bytes)| Window {
                buffer,
                start: offset - offset % limits.binding_alignment.max(16),
                end: offset + bytes,
            },
        )
    };
    let mut windows = windows_of(&calls[0]);
    let joined = calls[1..].iter().take_while(|call| {
        let own = windows_of(call);
        let both = [0, 1].map(|i| Window {
            start: windows[i].start.min(own[i].start),
            end: windows[i].end.max(own[i].end),
            ..windows[i]
        });
        let fits = (0..2).all(|i| {
            own[i].buffer == both[i].buffer
                && both[i].end - both[i].start <= limits.storage_block_bytes
        });
        windows = if fits { both } else { windows };
        fits
    });
    (1 + joined.count(), windows)
}

fn dispatch(cx: &mut Lowering<'_>, calls: &[IndirectCall], windows: [Window; 2]) -> Result<()> {
    let Some(((clamped, size), table)) = cx.arguments else { return Ok(()) };
    let (mut destination, mut draws) = (table + CALL_WORDS * calls.len() as u32, 0);
    let bytes = &mut cx.commands.repacked;
    bytes.clear();
    for call in calls {
        let source = (call.arguments.1 - windows[0].start) / 4;
        let count = call.count.map_or(NO_COUNT, |(_, offset)| (offset - windows[1].start) / 4);
        let row =
            [draws, call.words, source, count, destination, call.most, call.most_instances, 0];
        bytes.extend_from_slice(bytemuck::cast_slice(&row));
        cx.submission.stream.commands[call.command as usize] = match call.words {
            3 => Command::DispatchIndirect(clamped, 4 * destination),
            4 => Command::DrawIndirect(clamped, 4 * destination, call.draws),
            _ => Command::DrawIndexedIndirect(clamped, 4 * destination, call.draws),
        };
        (destination, draws) = (destination + call.draws * call.words, draws + call.draws);
    }
    cx.arguments = Some(((clamped, size), destination));
    let upload = Upload::Buffer(clamped, 4 * table);
    let staged = cx.gpu.stage(&upload, bytes, false)?;
    cx.submission.steps.extend(staged.map(|staged| Step::Upload(upload, staged)));

    let [arguments, counts] =
        windows.map(|it| Entry::Buffer(it.buffer, it.start, it.end - it.start));
    let sources = [
        arguments,
        counts,
        Entry::Buffer(clamped, 0, size.min(cx.gpu.caps().limits.storage_block_bytes & !3)),
    ];
    let job = [
        table,
        calls.len() as u32,
        draws,
        cx.gpu.caps().has(Capability::IndirectFirstInstance).into(),
    ];
    let (first, builtin) = (
        cx.submission.stream.position(),
        Builtin::new(File::Indirect, "clamp_arguments", Writes::Color),
    );
    quad::call(
        cx,
        builtin,
        None,
        &sources,
        &job,
        Command::Dispatch([draws.div_ceil(WORKGROUP), 1, 1]),
    )?;
    cx.push(Step::Compute(first..cx.submission.stream.position()));
    Ok(())
}

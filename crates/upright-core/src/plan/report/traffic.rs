//! Estimates the memory traffic of each step on a tiling GPU, and says what would save it.
//!
//! Each level counts in full, once for each use. Caches and framebuffer compression only lower that.

use super::data::{Attachment, Plan, Saving, Step, StepKind, Stored};
use super::text::{image_name, part_name, plane_name};
use crate::plan::{Plane, Start, Use};
use std::fmt::Arguments;

pub(super) fn estimate(plan: &Plan, step: &Step) -> u64 {
    let mut sum = 0;
    each_move(plan, step, &mut |bytes, _| sum += bytes);
    sum
}

pub(super) fn reasons(plan: &Plan, step: &Step) -> Vec<(u64, String)> {
    let mut reasons = Vec::new();
    each_move(plan, step, &mut |bytes, why| {
        reasons.extend((bytes > 0).then(|| (bytes, why.to_string())))
    });
    reasons
}

fn each_move(plan: &Plan, step: &Step, add: &mut dyn FnMut(u64, Arguments<'_>)) {
    let (times, verb) = match step.kind {
        StepKind::Render => (1, "samples"),
        // A backend that draws straight into the window moves nothing more.
        StepKind::Present if step.on_tile => return,
        StepKind::Present => (2, "fills the window from"),
        _ => (1, "reads"),
    };
    for (&index, bytes) in step.reads.iter().zip(&step.read_bytes) {
        add(times * bytes, format_args!("{verb} {}", image_name(plan, index)));
    }
    for (&index, &bytes) in step.writes.iter().zip(&step.written_bytes) {
        add(bytes, format_args!("writes {}", image_name(plan, index)));
    }
    add(step.buffer_bytes, format_args!("moves to or from buffers"));
    for drawn in &step.attachments {
        let (plane, part) = (plane_name(drawn.plane), part_name(plan, drawn.part));
        add(loaded(plan, drawn), format_args!("loads {plane} {part}"));
        if drawn.stored != Stored::No {
            add(drawn.bytes, format_args!("stores {plane} {part}"));
        }
        if let Some(to) = drawn.resolve.filter(|_| !drawn.resolves_on_tile) {
            add(resolved_bytes(plan, drawn), format_args!("resolves into {}", part_name(plan, to)));
        }
    }
}

fn resolved_bytes(plan: &Plan, drawn: &Attachment) -> u64 {
    drawn.bytes / u64::from(plan.images[drawn.part.image].samples)
}

fn loaded(plan: &Plan, drawn: &Attachment) -> u64 {
    match drawn.start {
        Start::Load if !drawn.starts_on_tile => drawn.bytes,
        // A pass of its own reads the texture and stores the samples, which are then loaded.
        Start::LoadTexture => resolved_bytes(plan, drawn) + 2 * drawn.bytes,
        _ => 0,
    }
}

pub(super) fn savings(plan: &Plan, index: usize) -> Vec<Saving> {
    let (step, mut savings) = (&plan.steps[index], Vec::new());
    let sampler_of = |image| {
        (index + 1..plan.steps.len()).take(NEAR).find(|later| {
            plan.steps[*later].kind == StepKind::Render && plan.steps[*later].reads.contains(&image)
        })
    };
    // No pass reads another from the tile unless the two have one size.
    let could_join = |later: usize| size(plan, &plan.steps[later]) == size(plan, step);
    let on_tile = "a device with TileReads keeps it on the tile if it is frame-local and the next \
                   pass reads it only at the pixel's own position";
    for drawn in &step.attachments {
        let what = format!("{} {}", plane_name(drawn.plane), part_name(plan, drawn.part));
        let mut add =
            |bytes, advice| savings.extend((bytes > 0).then_some(Saving { bytes, advice }));
        add(
            loaded(plan, drawn),
            format!("{what} is loaded; clear it, or put this pass next to the one that drew it"),
        );
        let (image, resolve) =
            (drawn.part.image, drawn.resolve.filter(|_| !drawn.resolves_on_tile));
        match (drawn.stored, sampler_of(image)) {
            (Stored::No, _) => {}
            (Stored::Needed { how: Use::Sample, step }, _) | (Stored::ByPass, Some(step)) => {
                add(
                    if could_join(step) { 2 * drawn.bytes } else { 0 },
                    format!("{what} is stored because step {step} samples it; {on_tile}"),
                );
            }
            (Stored::Needed { how: Use::Load, step }, _) => {
                add(
                    drawn.bytes,
                    format!(
                        "{what} is stored because step {step} draws over it; put the two passes next to each other"
                    ),
                );
            }
            (Stored::ByPass, None) if drawn.plane != Plane::Color || plan.images[image].hidden => {
                add(
                    drawn.bytes,
                    format!(
                        "{what} is stored for later frames; turn its store off if they do not need it"
                    ),
                );
            }
            _ => {}
        }
        if let Some((part, step)) = resolve.and_then(|part| Some((part, sampler_of(part.image)?))) {
            let advice = format!(
                "{} is stored because step {step} samples it; {on_tile}",
                part_name(plan, part)
            );
            add(if could_join(step) { 2 * resolved_bytes(plan, drawn) } else { 0 }, advice);
        }
    }
    if step.kind == StepKind::Present && !step.on_tile {
        let advice = "the back buffer is copied to its window, as the frame also loads, samples, copies or reads it";
        savings.push(Saving { bytes: step.bytes, advice: advice.into() });
    }
    savings
}

/// `None` unless it is a physical pass.
fn size(plan: &Plan, step: &Step) -> Option<[u32; 2]> {
    let part = step.attachments.first()?.part;
    Some(plan.images[part.image].size.map(|side| (side >> part.level).max(1)))
}

/// How far ahead a reader is looked for, so that a report stays linear in its steps.
const NEAR: usize = 16;

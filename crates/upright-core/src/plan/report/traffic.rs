//! Estimates the memory traffic of each step on a tiling GPU, and says what would save it.
//!
//! Each image counts in full, once for each use. Caches and framebuffer compression only lower that.

use super::data::{Attachment, Plan, Saving, Step, StepKind, Stored};
use super::text::{part_name, plane_name};
use crate::plan::{Plane, Start, Use};

pub(super) fn estimate(plan: &Plan, step: &Step) -> u64 {
    let whole =
        |images: &[usize]| images.iter().map(|index| plan.images[*index].bytes).sum::<u64>();
    match step.kind {
        StepKind::Render => {
            step.attachments.iter().map(|drawn| moved(plan, drawn)).sum::<u64>()
                + whole(&step.reads)
        }
        // A backend that draws straight into the window moves nothing more.
        StepKind::Present if step.on_tile => 0,
        StepKind::Present => 2 * whole(&step.reads),
        _ => whole(&step.reads) + whole(&step.writes),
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

fn moved(plan: &Plan, drawn: &Attachment) -> u64 {
    let stored = if drawn.stored == Stored::No { 0 } else { drawn.bytes };
    let resolves = drawn.resolve.is_some() && !drawn.resolves_on_tile;
    loaded(plan, drawn) + stored + if resolves { resolved_bytes(plan, drawn) } else { 0 }
}

pub(super) fn savings(plan: &Plan, index: usize) -> Vec<Saving> {
    let (step, mut savings) = (&plan.steps[index], Vec::new());
    let sampler_of = |image| {
        (index + 1..plan.steps.len()).take(NEAR).find(|later| {
            plan.steps[*later].kind == StepKind::Render && plan.steps[*later].reads.contains(&image)
        })
    };
    let on_tile =
        "read it only at the pixel's own position, in the next pass, from a frame-local target";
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
                    2 * drawn.bytes,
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
            add(2 * resolved_bytes(plan, drawn), advice);
        }
    }
    if step.kind == StepKind::Present && !step.on_tile {
        let advice = "the back buffer is copied to its window, as the frame also loads, samples, copies or reads it";
        savings.push(Saving { bytes: step.bytes, advice: advice.into() });
    }
    savings
}

/// How far ahead a reader is looked for, so that a report stays linear in its steps.
const NEAR: usize = 16;

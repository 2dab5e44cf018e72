//! Keeps physical passes on the tile.
//!
//! A physical pass that reads the ones just before it only at its own pixel is *joined* to them, in
//! a chain that the GPU runs tile by tile. What nothing needs after the chain is never stored. This
//! runs on a finished schedule, and changes no load, clear or error of it.

use super::contents::{Contents, Role};
use super::recording::*;
use super::schedule::{Input, Planned, Run, Schedule, Start};
use crate::step::MAX_TILE_INPUTS;
use crate::{ColorSpace, TextureKind};
use std::ops::Range;

/// A tile holds every attachment of a chain at once, and shrinks as they grow.
const MOST_RUNS: usize = 4;

pub(super) fn join(
    recording: &Recording,
    contents: &Contents,
    schedule: &mut Schedule,
    resolves_srgb_apart: bool,
) {
    let chains = Chains { recording, contents, resolves_srgb_apart };
    let mut step = 0;
    while step < schedule.steps.len() {
        let first_step = step;
        step += 1;
        let Planned::Run(first) = schedule.steps[first_step] else { continue };
        let mut runs = first as usize..first as usize + 1;
        while runs.len() < MOST_RUNS
            && matches!(schedule.steps.get(step), Some(Planned::Run(_)))
            && chains.try_to_join(schedule, runs.clone())
        {
            (step, runs.end) = (step + 1, runs.end + 1);
        }
        if runs.len() > 1 {
            chains.drop_stores(schedule, runs, first_step as u32..step as u32);
        }
    }
}

struct Chains<'a> {
    recording: &'a Recording,
    contents: &'a Contents,
    resolves_srgb_apart: bool,
}

/// The slots of neighbouring runs.
fn slots_of(runs: &[Run]) -> Range<u32> {
    runs[0].slots.start..runs[runs.len() - 1].slots.end
}

fn attached(attachment: &Attachment) -> impl Iterator<Item = Part> + Clone {
    [Some(attachment.part), attachment.resolve].into_iter().flatten()
}

impl Chains<'_> {
    fn passes<'a>(
        &'a self,
        schedule: &'a Schedule,
        runs: &[Run],
    ) -> impl Iterator<Item = &'a Pass> + Clone + use<'a> {
        let members = runs[0].members.start..runs[runs.len() - 1].members.end;
        part_of(&schedule.members, &members).iter().map(|op| self.recording.pass(*op))
    }

    /// Gives the run after a chain its inputs, if it can join.
    fn try_to_join(&self, schedule: &mut Schedule, chain: Range<usize>) -> bool {
        let mut inputs = std::mem::take(&mut schedule.inputs);
        let first = inputs.len();
        let joins = self.find_inputs(schedule, chain.clone(), &mut inputs)
            && inputs.len() > first
            && self.suits(schedule, chain.clone());
        inputs.truncate(if joins { inputs.len() } else { first });
        schedule.runs[chain.end].inputs = first as u32..inputs.len() as u32;
        schedule.inputs = inputs;
        joins
    }

    /// Whether the next run reaches the chain's attachments only at its own pixel, and reads nothing
    /// else that way. Appends what it reads.
    fn find_inputs(
        &self,
        schedule: &Schedule,
        chain: Range<usize>,
        inputs: &mut Vec<Input>,
    ) -> bool {
        let (first, next) = (inputs.len(), &schedule.runs[chain.end..=chain.end]);
        let earlier = part_of(&schedule.slots, &slots_of(&schedule.runs[chain]))
            .iter()
            .flat_map(|slot| attached(&slot.attachment));
        for access in self
            .passes(schedule, next)
            .flat_map(|pass| part_of(&self.recording.accesses, &pass.accesses))
        {
            let Some(slot) = access.own_pixel else {
                if earlier.clone().any(|part| access.covers(part)) {
                    return false;
                }
                continue;
            };
            let part = Part {
                image: access.image,
                level: access.levels.start,
                layer: access.layers.start,
            };
            let input = Input { slot: slot.into(), part };
            match inputs[first..].iter().find(|known| known.slot == input.slot) {
                Some(known) if *known == input => {}
                None if inputs.len() - first < MAX_TILE_INPUTS
                    && earlier.clone().any(|attached| attached == part)
                    && !self.contents[part.image].desc.reinterpretable
                    && self.contents[part.image].role != Role::Foreign =>
                {
                    inputs.push(input)
                }
                _ => return false,
            }
        }
        true
    }

    /// Whether the chain and the next run can be one render pass of a driver.
    fn suits(&self, schedule: &Schedule, chain: Range<usize>) -> bool {
        let (earlier, all) =
            (&schedule.runs[chain.clone()], &schedule.runs[chain.start..=chain.end]);
        let first = self.recording.pass(schedule.members[all[0].members.start as usize]);
        let apart = Effects::WRITES_STORAGE
            | Effects::QUERIES
            | Effects::SAMPLES_DEPTH
            | Effects::LEAVES_TILE;
        let is_alike = |pass: &Pass| {
            (pass.size, pass.orientation.flipped, pass.views)
                == (first.size, first.orientation.flipped, 1)
                && !pass.effects.intersects(apart)
        };
        // A shader or a workaround may have to do these after the pass.
        let resolves_apart = |drawn: &Attachment| {
            let is_srgb =
                self.contents[drawn.part.image].desc.format.color_space() == ColorSpace::Srgb;
            drawn.resolve.is_some_and(|to| {
                drawn.plane != Plane::Color
                    || is_srgb && self.resolves_srgb_apart
                    || (self.contents[to.image].desc.kind, to.level) != (TextureKind::D2, 0)
            })
        };
        let slots = part_of(&schedule.slots, &slots_of(all));
        let (before, next) = slots.split_at(slots_of(earlier).len());
        let accesses = self
            .passes(schedule, earlier)
            .flat_map(|pass| part_of(&self.recording.accesses, &pass.accesses));
        let was_attached =
            |part| before.iter().flat_map(|slot| attached(&slot.attachment)).any(|it| it == part);
        let was_drawn = |part| before.iter().any(|slot| slot.attachment.part == part);
        let resolves = |run: &Run| {
            part_of(&schedule.slots, &run.slots)
                .iter()
                .flat_map(|slot| slot.attachment.resolve)
                .count()
        };
        self.passes(schedule, all).all(is_alike)
            && all.iter().all(|run| resolves(run) <= 1)
            && !slots.iter().any(|slot| resolves_apart(&slot.attachment))
            && next.iter().all(|slot| {
                let Attachment { part, resolve, .. } = slot.attachment;
                slot.start != Start::LoadTexture
                    && (!was_attached(part)
                        || was_drawn(part)
                            && slot.start == Start::Load
                            && !self.contents[part.image].desc.reinterpretable)
                    && !resolve.is_some_and(was_attached)
                    && !attached(&slot.attachment)
                        .any(|part| accesses.clone().any(|access| access.covers(part)))
            })
    }

    fn drop_stores(&self, schedule: &mut Schedule, runs: Range<usize>, steps: Range<u32>) {
        let Schedule { runs: all, slots, members, last_uses, .. } = schedule;
        let (range, last_op) =
            (slots_of(&all[runs.clone()]), members[all[runs.end - 1].members.end as usize - 1]);
        // Frame-local images cannot share memory inside a chain, so they all end with it.
        let [start, end] =
            [steps.end, steps.start].map(|at| last_uses.partition_point(|(step, _)| *step >= at));
        let ending = &mut last_uses[start..end];
        ending.iter_mut().for_each(|(step, _)| *step = steps.end - 1);
        let ends_here = |part: Part| ending.iter().any(|(_, image)| *image == part.image);

        let slots = &mut slots[range.start as usize..range.end as usize];
        for index in 0..slots.len() {
            let (slot, later) = slots[index..].split_first_mut().expect("it is in range");
            let Attachment { part, plane, resolve, store, .. } = slot.attachment;
            let next = later
                .iter_mut()
                .find(|it| (it.attachment.part, it.attachment.plane) == (part, plane));
            let goes_on = next.map(|next| next.starts_on_tile = true).is_some();
            slot.dies_on_tile = ends_here(part);
            slot.ends_on_tile =
                goes_on || slot.dies_on_tile || !store && slot.last_needed <= last_op;
            slot.resolves_on_tile = resolve.is_some_and(ends_here);
        }
    }
}

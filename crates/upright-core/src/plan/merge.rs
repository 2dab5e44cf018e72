//! Whether a pass can join the physical pass before it.

use super::recording::*;
use super::schedule::Schedule;

/// Why `pass` cannot join the schedule's last run, if it cannot.
#[inline(always)]
pub(super) fn obstacle(recording: &Recording, schedule: &Schedule, pass: &Pass) -> Option<Split> {
    let run = schedule.runs.last()?;
    let members = part_of(&schedule.members, &run.members);
    let first = recording.pass(members[0]);
    if first.target != pass.target {
        return Some(Split::OtherTarget);
    }
    let attachments = part_of(&recording.attachments, &pass.attachments);
    if attachments.iter().any(|attachment| attachment.clear.is_some()) {
        return Some(Split::Clears);
    }
    if first.depth_mode != pass.depth_mode {
        return Some(Split::DepthResolveMode);
    }
    if (first.effects | pass.effects).contains(Effects::WRITES_STORAGE) {
        return Some(Split::StorageWrites);
    }
    // Depth is read-only for the whole of a physical pass, or for none of it.
    if (first.effects ^ pass.effects).contains(Effects::SAMPLES_DEPTH) {
        return Some(Split::SamplesResult);
    }
    let accesses = |pass: &Pass| part_of(&recording.accesses, &pass.accesses).iter();
    for (slot, later) in part_of(&schedule.slots, &run.slots).iter().zip(attachments) {
        let wanted = &slot.attachment;
        let result = wanted.result();
        let samples_result = |access: &Access| {
            let lower_levels = access.image == result.image
                && access.levels.end > 1
                && access.layers.contains(&result.layer);
            access.covers(result) || (wanted.mipmaps && lower_levels)
        };
        let read_only =
            wanted.plane != Plane::Color && pass.effects.contains(Effects::SAMPLES_DEPTH);
        if !read_only && accesses(pass).any(samples_result) {
            return Some(Split::SamplesResult);
        }
        match (wanted.resolve, later.resolve) {
            (Some(_), None) => return Some(Split::ResolveOff),
            // The resolve texture would be attached while the earlier passes sample it.
            (None, Some(resolve)) => {
                let mut sampled = members.iter().flat_map(|op| accesses(recording.pass(*op)));
                if sampled.any(|access| access.covers(resolve)) {
                    return Some(Split::SamplesResult);
                }
            }
            _ => {}
        }
        if wanted.mipmaps && !later.mipmaps {
            return Some(Split::MipmapsOff);
        }
    }
    None
}

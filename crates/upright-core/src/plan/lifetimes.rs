//! When each frame-local image can give its memory to the next.

use super::contents::Contents;
use super::recording::*;
use super::schedule::{Planned, Schedule};

pub(super) fn find_last_uses(
    recording: &Recording,
    contents: &mut Contents,
    schedule: &mut Schedule,
) {
    let Schedule { steps, runs, members, last_uses, .. } = schedule;
    for (index, step) in steps.iter().enumerate().rev() {
        let mut used = |key: ImageKey| {
            let image = contents.image_mut(key);
            if image.local && !std::mem::replace(&mut image.marked, true) {
                last_uses.push((index as u32, key));
            }
        };
        match step {
            Planned::Run(run) => {
                for op in part_of(members, &runs[*run as usize].members) {
                    each_image(recording, &recording.ops[*op as usize], &mut used);
                }
            }
            Planned::Op(op) | Planned::Transfer(op, ..) | Planned::Read(op, _) => {
                each_image(recording, &recording.ops[*op as usize], &mut used);
            }
            Planned::Zero(Part { image, .. }) | Planned::Mipmaps(image, _) => used(*image),
        }
    }
    for (_, key) in last_uses {
        contents.image_mut(*key).marked = false;
    }
}

pub(super) fn clear_marks(recording: &Recording, contents: &mut Contents) {
    for op in &recording.ops {
        each_image(recording, op, &mut |key| contents.image_mut(key).marked = false);
    }
}

pub(super) fn each_image(recording: &Recording, op: &Op, visit: &mut impl FnMut(ImageKey)) {
    match op {
        Op::Pass(Pass { accesses, .. }) | Op::Dispatch(Dispatch { accesses, .. }) => {
            part_of(&recording.accesses, accesses).iter().for_each(|access| visit(access.image));
        }
        Op::Transfer(transfer) => {
            let parts = [Some(transfer.from), transfer.texture, Some(transfer.to)];
            parts.into_iter().flatten().for_each(|part| visit(part.image));
        }
        Op::CopyRegion(from, to) => {
            from.image().into_iter().chain(to.image()).for_each(&mut *visit)
        }
        Op::WriteImage(image, ..) | Op::ReadImage(Part { image, .. }, ..) => visit(*image),
        _ => {}
    }
    if let Op::Pass(pass) = op {
        for attachment in part_of(&recording.attachments, &pass.attachments) {
            let parts = [Some(attachment.part), attachment.texture, attachment.resolve];
            parts.into_iter().flatten().for_each(|part| visit(part.image));
        }
    }
}

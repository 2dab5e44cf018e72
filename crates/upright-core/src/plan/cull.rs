//! Drops work whose only outputs are frame-local and unread.

use super::contents::Contents;
use super::lifetimes;
use super::recording::*;

/// Walks backwards, with each frame-local image marked while later work needs what it holds.
pub(super) fn drop_unread(recording: &Recording, contents: &mut Contents, dropped: &mut Vec<bool>) {
    dropped.resize(recording.ops.len(), false);
    let mut walk = Walk { contents };
    for (op, dropped) in recording.ops.iter().zip(dropped).rev() {
        match op {
            Op::Pass(pass) => *dropped = !walk.pass(recording, pass),
            Op::Dispatch(dispatch) => walk.sample(part_of(&recording.accesses, &dispatch.accesses)),
            Op::Transfer(transfer) if walk.is_needed(transfer.to) => {
                // A hidden resolve may leave its texture as it is.
                if transfer.kind != TransferKind::ResolveHidden {
                    walk.overwrite(transfer.to);
                }
                walk.need(transfer.from.image);
                walk.need(transfer.texture.unwrap_or(transfer.from).image);
            }
            Op::Transfer(_) => *dropped = true,
            Op::ReadImage(Part { image, .. }, ..) | Op::CopyRegion(Place::Image(image, _), _) => {
                walk.need(*image)
            }
            _ => {}
        }
    }
    lifetimes::clear_marks(recording, contents);
}

struct Walk<'a> {
    contents: &'a mut Contents,
}

impl Walk<'_> {
    /// Whether the pass is needed.
    fn pass(&mut self, recording: &Recording, pass: &Pass) -> bool {
        let attachments = part_of(&recording.attachments, &pass.attachments);
        let outputs = || attachments.iter().flat_map(|drawn| [drawn.part, drawn.result()]);
        let has_other_outputs = pass.effects.intersects(Effects::WRITES_STORAGE | Effects::QUERIES);
        if !has_other_outputs && !outputs().any(|part| self.is_needed(part)) {
            return false;
        }
        for part in outputs() {
            self.overwrite(part);
        }
        for loaded in attachments.iter().filter(|attachment| attachment.clear.is_none()) {
            self.need(loaded.part.image);
            self.need(loaded.texture.unwrap_or(loaded.part).image);
        }
        self.sample(part_of(&recording.accesses, &pass.accesses));
        true
    }

    fn sample(&mut self, accesses: &[Access]) {
        for access in accesses {
            self.need(access.image);
        }
    }

    fn is_needed(&self, part: Part) -> bool {
        let image = &self.contents[part.image];
        !image.local || image.marked
    }

    fn need(&mut self, image: ImageKey) {
        self.contents.image_mut(image).marked = true;
    }

    /// One mark stands for a whole image, so only a write of all of it ends the need.
    fn overwrite(&mut self, part: Part) {
        let image = self.contents.image_mut(part.image);
        let desc = image.desc;
        image.marked &= desc.levels * desc.depth > 1 || desc.format.has_stencil();
    }
}

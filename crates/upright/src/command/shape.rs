//! What a pass draws into, as far as its draws care.

use super::recorder::Recorder;
use crate::gpu::SignatureId;
use std::ops::Range;
use upright_core::plan::{Access, Attachment, Contents, Effects, Plane, part_of};
use upright_core::{Orientation, Origin, Result, RowOrder, ensure};

#[derive(Clone)]
pub(crate) struct Shape {
    /// `None` in a compute pass.
    pub signature: Option<SignatureId>,
    pub size: [u32; 2],
    pub orientation: Orientation,
    /// Its part of the recording's attachments.
    pub attachments: Range<u32>,
}

impl Shape {
    pub fn of_dispatch() -> Self {
        let orientation = Orientation::new(Origin::Native, RowOrder::TopFirst);
        Self { signature: None, size: [1, 1], orientation, attachments: 0..0 }
    }

    /// Checks the recording's accesses from `first` on against the attachments. Only depth may be
    /// both, and whether the pass then leaves it alone is judged when the pass ends.
    #[inline(always)]
    pub fn check_feedback(&self, recorder: &Recorder, first: usize) -> Result<Effects> {
        let (recording, mut effects) = (&recorder.commands.recording, Effects::empty());
        for access in &recording.accesses[first..] {
            for attachment in part_of(&recording.attachments, &self.attachments) {
                if access.covers(attachment.part)
                    || attachment.resolve.is_some_and(|part| access.covers(part))
                {
                    check_read_only(&recorder.resources.images.contents, access, attachment)?;
                    effects = Effects::SAMPLES_DEPTH;
                }
            }
        }
        Ok(effects)
    }
}

#[inline(never)]
fn check_read_only(contents: &Contents, access: &Access, attachment: &Attachment) -> Result<()> {
    let part = if access.covers(attachment.part) { attachment.part } else { attachment.result() };
    ensure!(
        contents[part.image].plane() == Plane::Depth,
        Feedback,
        "it samples mip level {} of texture \"{}\" and also draws or resolves into it; bind other \
         levels, or draw into another target",
        part.level,
        contents[part.image].name
    );
    Ok(())
}

//! A host program's framebuffers, each mirrored by an image of ours.
//!
//! Such a framebuffer could take no depth buffer of ours and could not be sampled. So a submission
//! that uses its mirror copies the pixels in first, and out afterwards.

use crate::command::blit::{Area, blit};
use crate::device::open::Device;
use crate::resource::resources::{Resources, first_of};
use glow::HasContext;
use upright_core::backend::{Entry, ImageId};
use upright_core::step::{Load, RegionCopy, Step, Submission, Upload};
use upright_core::{Result, used};

struct Mirror {
    image: ImageId,
    /// `None` is the window's.
    framebuffer: Option<glow::Framebuffer>,
    /// Whether it is in a group, and so may be read without a step naming it.
    sampled: bool,
}

#[derive(Default)]
pub(crate) struct Mirrors(Vec<Mirror>);

/// What a step does to an image.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Reads,
    Changes,
    Replaces,
}

impl Mirrors {
    pub fn add(&mut self, image: ImageId, framebuffer: Option<glow::Framebuffer>) {
        self.0.push(Mirror { image, framebuffer, sampled: false });
    }

    pub fn remove(&mut self, image: ImageId) {
        self.0.retain(|mirror| mirror.image != image);
    }

    pub fn contains(&self, image: ImageId) -> bool {
        self.0.iter().any(|mirror| mirror.image == image)
    }

    /// Follows the making of a group.
    pub fn note_sampled(&mut self, entries: &[Entry]) {
        for mirror in &mut self.0 {
            used::HOSTS.require();
            let shows = |it: &Entry| matches!(it, Entry::Image(view) if view.image == mirror.image);
            mirror.sampled |= entries.iter().any(shows);
        }
    }

    /// Fills the mirrors whose old pixels a submission needs, or else empties those that it wrote.
    #[inline]
    pub fn sync(
        &self,
        device: &mut Device,
        resources: &mut Resources,
        submission: &Submission,
        fill: bool,
    ) -> Result<()> {
        for &Mirror { image, framebuffer, sampled } in &self.0 {
            used::HOSTS.require();
            let mut accesses =
                submission.steps.iter().filter_map(|it| access(submission, it, image));
            let due = match fill {
                true => sampled || accesses.next().is_some_and(|first| first != Access::Replaces),
                false => accesses.any(|access| access != Access::Reads),
            };
            if !due {
                continue;
            }
            let ours = resources.framebuffer(device, &[first_of(image)])?;
            let (Device { api, state, .. }, ours) = (&mut *device, &resources.framebuffers[ours]);
            let side = if fill {
                ours.draw_to(api, state, 1);
                state.read_framebuffer = None;
                glow::READ_FRAMEBUFFER
            } else {
                ours.read_from(api, state, 0);
                state.draw_framebuffer = None;
                glow::DRAW_FRAMEBUFFER
            };
            // SAFETY: the context is current, and the host vouched for the framebuffer.
            unsafe { api.gl.bind_framebuffer(side, framebuffer) };
            api.wait_for_draws();
            state.convert_srgb(api, false);
            blit(device, Area::whole(resources.images[image].desc.size), glow::COLOR_BUFFER_BIT);
        }
        Ok(())
    }
}

fn access(submission: &Submission, step: &Step, image: ImageId) -> Option<Access> {
    match *step {
        Step::Render(ref render) => submission.colors(render).iter().find_map(|color| {
            let how = if color.load == Load::Keep { Access::Changes } else { Access::Replaces };
            let resolved = color.resolve.is_some_and(|to| to.image == image);
            (color.target.image == image).then_some(how).or(resolved.then_some(Access::Replaces))
        }),
        Step::Upload(Upload::Image(to, _), _)
        | Step::CopyRegion(RegionCopy::BufferToImage(_, to, _) | RegionCopy::Image(_, (to, _)))
            if to == image =>
        {
            Some(Access::Changes)
        }
        Step::Raw(index) => {
            submission.raw[index as usize].images.contains(&image).then_some(Access::Changes)
        }
        Step::Copy { to, .. } if to.image == image => Some(Access::Replaces),
        Step::Copy { from, .. } | Step::ReadImage(from, ..) => {
            (from.image == image).then_some(Access::Reads)
        }
        Step::CopyRegion(RegionCopy::ImageToBuffer(from, ..) | RegionCopy::Image((from, _), _)) => {
            (from == image).then_some(Access::Reads)
        }
        _ => None,
    }
}

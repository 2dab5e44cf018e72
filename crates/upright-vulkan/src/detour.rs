//! Resolves that a driver would misplace. Each goes into a stand-in, and is copied from there.

use crate::Vulkan;
use crate::copy::{DESTINATION, SOURCE};
use crate::render_pass::PerAttachment;
use crate::replay::Encoder;
use crate::submit::Frame;
use upright_core::step::{Render, Subimage, Submission};
use upright_core::{ImageDesc, Result, TextureKind};

/// Which resolves a driver's render passes get wrong.
#[derive(Clone, Copy)]
pub(crate) enum Misplaced {
    /// Older lavapipe writes level 0 of layer 0, whatever the view says.
    BeyondFirstSubimage,
    /// SwiftShader writes a face with the wrong row pitch.
    InCubes,
}

impl Vulkan {
    #[cold]
    pub(crate) fn record_render_with_detours(
        &mut self,
        frame: &mut Frame,
        encoder: &mut Encoder,
        submission: &Submission,
        render: &Render,
    ) -> Result<()> {
        let mut colors: PerAttachment<_> = submission.colors(render).iter().copied().collect();
        let (mut render, mut copies) = (render.clone(), PerAttachment::new());
        let depth = render.depth.as_mut().and_then(|depth| depth.resolve.as_mut());
        let resolves = colors.iter_mut().filter_map(|color| color.resolve.as_mut());
        for resolve in resolves.chain(depth.map(|(resolve, _)| resolve)) {
            if self.is_misplaced(*resolve) {
                let to = std::mem::replace(resolve, self.stand_in(*resolve)?);
                copies.push([*resolve, to]);
            }
        }
        self.record_render(frame, encoder, submission, &render, &colors)?;
        for [from, to] in copies {
            self.begin_transfer(frame, &[(from, SOURCE), (to, DESTINATION)]);
            let sides = [from, to].map(|at| {
                let image = &self.images[at.image];
                (image.raw, self.layers_of(at).aspect_mask(image.all_aspects()))
            });
            self.copy(frame.commands, sides, render.size, false);
        }
        Ok(())
    }

    fn is_misplaced(&self, at: Subimage) -> bool {
        self.gpu.quirks.misplaced_resolves.is_some_and(|which| match which {
            Misplaced::BeyondFirstSubimage => (at.level, at.layer) != (0, 0),
            Misplaced::InCubes => self.images[at.image].desc.kind == TextureKind::Cube,
        })
    }

    /// One serves all layers of a level, and lives as long as their image.
    fn stand_in(&mut self, at: Subimage) -> Result<Subimage> {
        let target = &self.images[at.image];
        let desc = ImageDesc::plain(target.desc.format, target.desc.level_size(at.level.into()));
        let image = match target.stand_ins.iter().find(|&&id| self.images[id].desc == desc) {
            Some(&image) => image,
            None => {
                let image = self.new_image(&desc, "resolve stand-in")?;
                self.images[at.image].stand_ins.push(image);
                image
            }
        };
        Ok(Subimage { image, level: 0, layer: 0, reinterpreted: false })
    }
}

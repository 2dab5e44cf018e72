//! Back buffers: ordinary Top targets that are shown, and then discarded, when a frame ends.

use crate::command::buffer::FrameKind;
use crate::command::{Recorder, resize};
use crate::gpu::Gpu;
use crate::handle::target::{RenderTarget, WeakTarget};
use crate::handle::texture::Texture;
use upright_core::backend::{Object, SurfaceId};
use upright_core::plan::Op;
use upright_core::{Result, ensure, error};

pub(crate) struct BackBuffer {
    target: WeakTarget,
    /// `None` on a headless device.
    surface: Option<SurfaceId>,
    /// The size that the user asked for. The window may allow only another.
    requested: [u32; 2],
    pub vsync: bool,
    /// Whether a standalone render has drawn into it since it was last shown.
    unshown: bool,
}

#[derive(Default)]
pub(crate) struct Windows(Vec<BackBuffer>);

impl Windows {
    pub fn add(&mut self, target: &RenderTarget, surface: Option<SurfaceId>, vsync: bool) {
        let (target, requested) = (target.downgrade(), target.size());
        self.0.push(BackBuffer { target, surface, requested, vsync, unshown: false });
    }

    pub fn find(&mut self, gpu: &Gpu, target: &RenderTarget) -> Result<&mut BackBuffer> {
        target.check_usable(gpu.shared.id)?;
        let found = self.0.iter_mut().find(|known| known.target.is(target));
        found.ok_or_else(|| error!(Invalid, "target \"{}\" is not a back buffer", target.name()))
    }

    pub fn resize(
        &mut self,
        recorder: &mut Recorder,
        target: &RenderTarget,
        size: [u32; 2],
    ) -> Result<()> {
        self.find(&recorder.gpu, target)?.fit(recorder, target, size)
    }

    /// Follows the windows, which may have changed their size by themselves.
    pub fn fit_all(&mut self, recorder: &mut Recorder) -> Result<()> {
        for known in self.0.iter_mut().filter(|known| known.surface.is_some()) {
            if let Some(target) = known.target.upgrade() {
                known.fit(recorder, &target, known.requested)?;
            }
        }
        Ok(())
    }

    /// Ends a frame's ops with its presents.
    pub fn record_presents(&self, recorder: &mut Recorder) {
        let Recorder { commands, resources, .. } = recorder;
        if commands.open != Some(FrameKind::Frame) {
            return;
        }
        for known in
            self.0.iter().filter(|known| known.unshown || !commands.drawn_back_buffers.is_empty())
        {
            let is_due = |target: &RenderTarget| {
                target.is_visible()
                    && (known.unshown || commands.drawn_back_buffers.contains(&target.id()))
            };
            let Some(target) = known.target.upgrade().filter(is_due) else { continue };
            let image = |texture: &Texture| resources.textures.slots[texture.id()].image;
            let shown = target.color_texture().and_then(image).zip(known.surface);
            commands
                .recording
                .ops
                .extend(shown.map(|(image, surface)| Op::Present(image, surface)));
            commands.recording.ops.extend(target.textures().filter_map(image).map(Op::Discard));
        }
    }

    pub fn note_submitted(&mut self, recorder: &Recorder) {
        let Recorder { commands, resources, .. } = recorder;
        for known in &mut self.0 {
            // A render that kept no picture must not fail the frames that would show it.
            let has_picture = |target: RenderTarget| {
                let image = target.color_texture().and_then(|texture| recorder.image(texture).ok());
                (known.unshown || commands.drawn_back_buffers.contains(&target.id()))
                    && image.is_some_and(|image| resources.images.contents.is_readable(image))
            };
            known.unshown = commands.open == Some(FrameKind::Standalone)
                && known.target.upgrade().is_some_and(has_picture);
        }
    }

    /// Lets go of the windows whose back buffers are gone.
    pub fn close_unused(&mut self, gpu: &mut Gpu) {
        for closed in self.0.extract_if(.., |known| known.target.upgrade().is_none()) {
            closed.surface.into_iter().for_each(|surface| gpu.retire(Object::Surface(surface), 0));
        }
    }
}

impl BackBuffer {
    fn fit(
        &mut self,
        recorder: &mut Recorder,
        target: &RenderTarget,
        requested: [u32; 2],
    ) -> Result<()> {
        let (limit, [width, height]) = (recorder.gpu.caps().limits.texture_size, requested);
        ensure!(
            width.max(height) <= limit,
            Size,
            "a back buffer of {width}x{height} is over this device's limit of {limit}"
        );
        let size = match self.surface {
            Some(id) => {
                recorder.gpu.call(|driver| driver.fit_surface(id, requested, self.vsync))?
            }
            None => requested,
        };
        let visible = !size.contains(&0);
        if visible {
            resize::resize(recorder, target, size.map(|side| side.min(limit)))?;
        } else if let Some(texture) = target.color_texture() {
            // Its passes are skipped, but off-screen ones may go on sampling it.
            recorder.initialize(recorder.image(texture)?)?;
        }
        target.set_visible(visible);
        self.requested = requested;
        Ok(())
    }
}

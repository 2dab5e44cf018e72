//! Back buffers: ordinary Top targets that are shown, and then discarded, when a frame ends.

use crate::command::buffer::FrameKind;
use crate::command::{Recorder, resize};
use crate::gpu::Gpu;
use crate::handle::target::{RenderTarget, WeakTarget};
use crate::handle::texture::Texture;
use std::rc::Rc;
use std::time::{Duration, Instant};
use upright_core::backend::{Object, Pace, SurfaceDesc, SurfaceId, Window};
use upright_core::plan::Op;
use upright_core::{Capability, Result, ensure, error};

/// Hidden windows hold no frame up, so vsync would stop pacing the program. This stands in for it.
const UNSEEN_FRAME: Duration = Duration::from_micros(16_667);

pub(crate) struct BackBuffer {
    target: WeakTarget,
    desc: SurfaceDesc,
    /// `None` on a headless device, and while it is suspended.
    surface: Option<SurfaceId>,
    is_suspended: bool,
    /// The size that the user asked for. The window may allow only another.
    requested: [u32; 2],
    pub pace: Pace,
    /// Whether a standalone render has drawn into it since it was last shown.
    unshown: bool,
    /// By the last frame.
    pub was_shown: bool,
}

#[derive(Default)]
pub(crate) struct Windows {
    all: Vec<BackBuffer>,
    /// When the last frame ended that no window showed.
    last_unseen: Option<Instant>,
}

impl Windows {
    /// Takes a back buffer that has no window yet.
    pub fn add(&mut self, target: &RenderTarget, desc: SurfaceDesc, vsync: bool) {
        self.all.push(BackBuffer {
            target: target.downgrade(),
            desc,
            surface: None,
            is_suspended: false,
            requested: target.size(),
            pace: Pace { vsync, low_latency: false },
            unshown: false,
            was_shown: false,
        });
    }

    /// Gives a window to a back buffer that has none.
    pub fn connect(
        &mut self,
        recorder: &mut Recorder,
        target: &RenderTarget,
        window: Rc<dyn Window>,
        size: [u32; 2],
    ) -> Result<()> {
        let known = self.find(&recorder.gpu, target)?;
        let surface = recorder.gpu.call(|driver| driver.create_surface(window, known.desc))?;
        (known.surface, known.is_suspended) = (Some(surface), false);
        known.fit(recorder, target, size).inspect_err(|_| known.disconnect(&mut recorder.gpu))
    }

    /// No frame is open.
    pub fn suspend(&mut self, recorder: &mut Recorder, target: &RenderTarget) -> Result<()> {
        let known = self.find(&recorder.gpu, target)?;
        known.disconnect(&mut recorder.gpu);
        if recorder.gpu.is_lost() {
            target.set_visible(false);
            return Ok(());
        }
        known.fit(recorder, target, known.requested)
    }

    pub fn find(&mut self, gpu: &Gpu, target: &RenderTarget) -> Result<&mut BackBuffer> {
        target.check_usable(gpu.shared.id)?;
        let found = self.all.iter_mut().find(|known| known.target.is(target));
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
        for known in self.all.iter_mut().filter(|known| known.surface.is_some()) {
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
            self.all.iter().filter(|known| known.unshown || !commands.drawn_back_buffers.is_empty())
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
        for known in &mut self.all {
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

    /// Ends a frame that has presented so many back buffers, with the waits that they ask for.
    pub fn note_shown(&mut self, gpu: &mut Gpu, presents: u32) {
        for known in &mut self.all {
            let take = |id| gpu.call(|driver| Ok(driver.take_shown(id))) == Ok(true);
            known.was_shown = known.surface.is_some_and(take);
        }
        if presents == 0 || !gpu.driver().caps().has(Capability::BlockingWait) {
            return;
        }
        if self.all.iter().any(|it| it.was_shown && it.pace.low_latency) {
            // The work has been handed over, so only a loss matters, and that is remembered.
            _ = gpu.wait(gpu.submitted());
        }
        let mut windows = self.all.iter().filter(|it| it.surface.is_some());
        if windows.all(|it| it.pace.vsync && !it.was_shown) {
            if let Some(last) = self.last_unseen {
                std::thread::sleep(UNSEEN_FRAME.saturating_sub(last.elapsed()));
            }
            self.last_unseen = Some(Instant::now());
        }
    }

    /// Lets go of the windows whose back buffers are gone. No frame is open.
    pub fn close_unused(&mut self, gpu: &mut Gpu) {
        for mut closed in self.all.extract_if(.., |known| known.target.upgrade().is_none()) {
            closed.disconnect(gpu);
        }
    }
}

impl BackBuffer {
    /// Does not leave that to the deletion queue, since a window can have only one surface, and
    /// Android takes a window away as soon as the program has been told.
    fn disconnect(&mut self, gpu: &mut Gpu) {
        self.surface.take().into_iter().for_each(|surface| gpu.destroy(Object::Surface(surface)));
        (self.is_suspended, self.unshown) = (true, false);
    }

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
            Some(id) => recorder.gpu.call(|driver| driver.fit_surface(id, requested, self.pace))?,
            None if self.is_suspended => [0, 0],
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

//! The windows that one submission shows: acquires their images, and presents them once it has
//! started.
//!
//! A surface that gives no image is passed over. Only the loss of the device keeps the off-screen
//! work of the submission from running.

use crate::device::gpu::Gpu;
use crate::window::surface::Surfaces;
use crate::window::swapchain::Shape;
use ash::vk::{self, PipelineStageFlags as Stages};
use upright_core::backend::{ImageId, SurfaceId};
use upright_core::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Present {
    pub surface: SurfaceId,
    pub back_buffer: ImageId,
    pub shape: Shape,
    /// Whether the swapchain's image is drawn into in the back buffer's place, and not copied to.
    pub is_direct: bool,
    /// The swapchain's image, once it has been acquired.
    pub image: Option<ImageId>,
}

#[derive(Default)]
pub(crate) struct Presents {
    all: Vec<Present>,
    waits: Vec<vk::Semaphore>,
    stages: Vec<Stages>,
    signals: Vec<vk::Semaphore>,
    /// The serial up to which submissions had finished when the images were acquired.
    completed: u64,
}

impl Presents {
    pub fn clear(&mut self) {
        self.all.clear();
        self.waits.clear();
        self.stages.clear();
        self.signals.clear();
    }

    pub fn push(&mut self, present: Present) {
        self.all.push(present);
    }

    pub fn all(&self) -> &[Present] {
        &self.all
    }

    /// Acquires the images that are still missing, and tells whether none is now. `completed` is the
    /// serial up to which submissions have finished.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        surfaces: &mut Surfaces,
        completed: u64,
        may_block: bool,
    ) -> Result<bool> {
        self.completed = completed;
        for present in self.all.iter_mut().filter(|it| it.image.is_none()) {
            if let Some(image) = surfaces[present.surface].acquire(gpu, completed, may_block)? {
                present.image = Some(image.id);
                self.waits.push(image.available);
                self.stages.push(if present.is_direct {
                    Stages::COLOR_ATTACHMENT_OUTPUT
                } else {
                    Stages::TRANSFER
                });
                self.signals.push(image.drawn);
            }
        }
        Ok(self.waits.len() == self.all.len())
    }

    /// What the commands that write those images wait for and signal.
    pub fn semaphores(&self) -> vk::SubmitInfo<'_> {
        vk::SubmitInfo::default()
            .wait_semaphores(&self.waits)
            .wait_dst_stage_mask(&self.stages)
            .signal_semaphores(&self.signals)
    }

    /// Shows nothing after all, and has each window's next frame report why.
    pub fn fail(&mut self, surfaces: &mut Surfaces, error: &Error) {
        self.all.drain(..).for_each(|it| surfaces[it.surface].fail(error.clone()));
    }

    /// Presents what the submission of this serial, which has just started, draws.
    pub fn show(&mut self, gpu: &Gpu, surfaces: &mut Surfaces, serial: u64) -> Result<()> {
        let mut acquired = self.all.drain(..).filter(|it| it.image.is_some());
        acquired.try_for_each(|it| surfaces[it.surface].present(gpu, serial, self.completed))?;
        gpu.usable().map(drop)
    }
}

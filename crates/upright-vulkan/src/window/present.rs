//! Acquires swapchain images for a submission's present steps, and shows them once it has started.
//!
//! A surface that gives no image is passed over. Only the loss of the device keeps the off-screen
//! work of the submission from running.

use crate::device::gpu::Gpu;
use crate::resource::image::Images;
use crate::window::surface::Surfaces;
use ash::vk;
use upright_core::backend::{ImageId, SurfaceId};
use upright_core::step::Step;
use upright_core::{Format, Result};

/// A swapchain image that a back buffer is to be copied into.
pub(crate) struct Acquired {
    surface: SurfaceId,
    pub back_buffer: ImageId,
    pub image: vk::Image,
    /// The format that a blit must come from to change no byte; `None` if a copy does it.
    pub blits_from: Option<Format>,
}

/// The presents of the submission being made.
#[derive(Default)]
pub(crate) struct Presents {
    acquired: Vec<Acquired>,
    waits: Vec<vk::Semaphore>,
    stages: Vec<vk::PipelineStageFlags>,
    signals: Vec<vk::Semaphore>,
}

impl Presents {
    /// `completed` is the serial up to which submissions have finished.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        surfaces: &mut Surfaces,
        images: &Images,
        steps: &[Step],
        completed: u64,
    ) -> Result<()> {
        self.acquired.clear();
        self.waits.clear();
        self.signals.clear();
        for (index, step) in steps.iter().enumerate() {
            let &Step::Present(surface, back_buffer, _) = step else { continue };
            if steps[index + 1..]
                .iter()
                .any(|later| matches!(later, Step::Present(id, ..) if *id == surface))
            {
                continue;
            }
            if let Some(it) =
                surfaces[surface].acquire(gpu, images[back_buffer].desc.size, completed)?
            {
                self.acquired.push(Acquired {
                    surface,
                    back_buffer,
                    image: it.raw,
                    blits_from: it.blits_from,
                });
                self.waits.push(it.available);
                self.signals.push(it.drawn);
            }
        }
        self.stages.resize(self.waits.len(), vk::PipelineStageFlags::TRANSFER);
        Ok(())
    }

    pub fn images(&self) -> &[Acquired] {
        &self.acquired
    }

    /// What the copies into those images wait for and signal.
    pub fn semaphores(&self) -> vk::SubmitInfo<'_> {
        vk::SubmitInfo::default()
            .wait_semaphores(&self.waits)
            .wait_dst_stage_mask(&self.stages)
            .signal_semaphores(&self.signals)
    }

    /// Presents what the submission of this serial, which has just started, copies.
    pub fn show(&mut self, gpu: &Gpu, surfaces: &mut Surfaces, serial: u64) -> Result<()> {
        self.acquired.drain(..).try_for_each(|it| surfaces[it.surface].present(gpu, serial))
    }
}

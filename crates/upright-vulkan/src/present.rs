//! Acquiring swapchain images, copying back buffers into them, and showing them.

use crate::Vulkan;
use crate::barrier::{Scope, whole};
use crate::copy::{DESTINATION, SOURCE};
use crate::gpu::Gpu;
use crate::submit::Frame;
use crate::swapchain::{Surface, Swapchain};
use ash::vk::{self, ImageLayout};
use upright_core::backend::{ImageId, SurfaceId};
use upright_core::step::{Step, Subimage};
use upright_core::{Format, ImageDesc, Result};

/// A hidden window may never give an image back. Its frames are skipped after this long.
const ACQUIRE_NANOSECONDS: u64 = 1_000_000_000;

/// The presents of the submission being made.
#[derive(Default)]
pub(crate) struct Presents {
    ready: Vec<(SurfaceId, ImageId)>,
    waits: Vec<vk::Semaphore>,
    stages: Vec<vk::PipelineStageFlags>,
    signals: Vec<vk::Semaphore>,
}

impl Presents {
    pub fn semaphores(&self) -> vk::SubmitInfo<'_> {
        vk::SubmitInfo::default()
            .wait_semaphores(&self.waits)
            .wait_dst_stage_mask(&self.stages)
            .signal_semaphores(&self.signals)
    }
}

impl Swapchain {
    /// The format that a blit must come from to change no byte; `None` if a copy does it.
    fn blits_from(&self) -> Option<Format> {
        match self.format {
            vk::Format::B8G8R8A8_UNORM => Some(Format::Rgba8),
            vk::Format::B8G8R8A8_SRGB => Some(Format::Rgba8Srgb),
            _ => None,
        }
    }
}

impl Surface {
    fn ready(&self) -> &Swapchain {
        self.swapchain.as_ref().expect("only surfaces with a swapchain are presented")
    }

    /// Acts on the result of acquiring or presenting: whether that was suboptimal, or its error.
    fn note(&mut self, gpu: &Gpu, result: Result<bool, vk::Result>) -> Result<()> {
        match result {
            Ok(suboptimal) if !suboptimal || self.ready().rotated => return Ok(()),
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => return Ok(()),
            Ok(_) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => self.lost = true,
            Err(code) => self.failure = Some(gpu.failed(code, "show a frame")),
        }
        self.fitted = None;
        gpu.alive()
    }
}

impl Vulkan {
    /// Picks the surfaces that can be presented, and makes any image that their copies need.
    pub(crate) fn prepare_presents(&mut self, steps: &[Step]) -> Result<()> {
        self.presents.ready.clear();
        for step in steps.iter().rev() {
            let &Step::Present(id, image) = step else { continue };
            let (surface, desc) = (&self.surfaces[id.0], self.images[image].desc);
            let superseded = self.presents.ready.iter().any(|ready| ready.0 == id);
            if superseded || surface.fitted.is_none() || surface.ready().size != desc.size {
                continue;
            }
            let relabel = surface.ready().blits_from().filter(|&format| format != desc.format);
            if let (Some(format), None) = (relabel, surface.ready().relabelled) {
                let made = self.new_image(&ImageDesc::plain(format, desc.size), "present")?;
                self.swapchain_mut(id).relabelled = Some(made);
            }
            self.presents.ready.push((id, image));
        }
        Ok(())
    }

    fn swapchain_mut(&mut self, id: SurfaceId) -> &mut Swapchain {
        self.surfaces[id.0]
            .swapchain
            .as_mut()
            .expect("only surfaces with a swapchain are presented")
    }

    /// Acquires an image of each ready surface, drops those that give none, and tells whether any
    /// is left. Only the loss of the device keeps off-screen work from running.
    pub(crate) fn acquire(&mut self) -> Result<bool> {
        self.presents.waits.clear();
        self.presents.signals.clear();
        for index in 0..self.presents.ready.len() {
            let id = self.presents.ready[index].0;
            let &Swapchain { raw, arrivals: [arrival, ..], acquired, .. } =
                self.surfaces[id.0].ready();
            if acquired.is_none() {
                let (api, fence) = (self.gpu.swapchain_api(), vk::Fence::null());
                // SAFETY: the semaphore's last wait has finished, and no other image is held.
                let result =
                    unsafe { api.acquire_next_image(raw, ACQUIRE_NANOSECONDS, arrival, fence) };
                self.swapchain_mut(id).acquired = result.ok().map(|(image, _)| image);
                self.surfaces[id.0].note(&self.gpu, result.map(|(_, suboptimal)| suboptimal))?;
            }
            let swapchain = self.surfaces[id.0].ready();
            if let Some(image) = swapchain.acquired {
                self.presents.waits.push(arrival);
                self.presents.signals.push(swapchain.images[image as usize].1);
            }
        }
        let Presents { ready, stages, .. } = &mut self.presents;
        ready.retain(|(id, _)| self.surfaces[id.0].ready().acquired.is_some());
        stages.resize(ready.len(), vk::PipelineStageFlags::TRANSFER);
        Ok(!ready.is_empty())
    }

    pub(crate) fn record_presents(&self, frame: &mut Frame) {
        let top = |image| Subimage { image, level: 0, layer: 0, reinterpreted: false };
        let all = whole(vk::ImageAspectFlags::COLOR);
        for &(id, mut image) in &self.presents.ready {
            let swapchain = self.surfaces[id.0].ready();
            let Some(index) = swapchain.acquired else { continue };
            let shown = swapchain.images[index as usize].0;
            let blits_from = swapchain.blits_from();
            let relabel = blits_from != Some(self.images[image].desc.format);
            if let Some(relabelled) = swapchain.relabelled.filter(|_| relabel) {
                self.record_copy(frame, top(image), top(relabelled), false);
                image = relabelled;
            }
            frame.barrier.transition_range(shown, all, [ImageLayout::UNDEFINED, DESTINATION]);
            self.begin_transfer(frame, &[(top(image), SOURCE)]);
            let layers = self.layers_of(top(image));
            let sides = [(self.images[image].raw, layers), (shown, layers)];
            match blits_from {
                Some(_) => self.blit(frame.commands, sides, swapchain.size, false),
                None => self.copy(frame.commands, sides, swapchain.size, false),
            }
            frame.barrier.transition_range(shown, all, [DESTINATION, ImageLayout::PRESENT_SRC_KHR]);
            frame.barrier.record(&self.gpu, frame.commands, Scope::TRANSFER, Scope::NOTHING);
        }
        self.end_transfers(frame);
    }

    /// Presents what the submission that has just started copies.
    pub(crate) fn show_acquired(&mut self) -> Result<()> {
        while let Some((id, _)) = self.presents.ready.pop() {
            let swapchain = self.swapchain_mut(id);
            let Some(index) = swapchain.acquired.take() else { continue };
            swapchain.arrivals.rotate_left(1);
            let (swapchains, indices) = ([swapchain.raw], [index]);
            let waits = [swapchain.images[index as usize].1];
            let info = vk::PresentInfoKHR::default()
                .wait_semaphores(&waits)
                .swapchains(&swapchains)
                .image_indices(&indices);
            // SAFETY: the image is acquired, and a submission leaves it presentable and signals.
            let result = unsafe { self.gpu.swapchain_api().queue_present(self.gpu.queue, &info) };
            self.surfaces[id.0].note(&self.gpu, result)?;
        }
        Ok(())
    }
}

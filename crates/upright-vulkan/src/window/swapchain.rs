//! A swapchain, with the semaphores that order the work on its images.
//!
//! At most one image is acquired at a time. If the submission that was to fill it fails, it stays
//! acquired, and the next submission uses it.

use crate::device::gpu::Gpu;
use crate::resource::resources::Resources;
use crate::turn::Turn;
use crate::window::offers;
use ash::prelude::VkResult;
use ash::vk;
use std::collections::VecDeque;
use std::time::Duration;
use upright_core::backend::{HIDDEN_AFTER, ImageId, Pace, SurfaceDesc};
use upright_core::{ColorSpace, Format, ImageDesc, Result, ensure};

/// How long a hidden window is given to return an image. Some drivers look for one only if they
/// may wait.
const GLANCE: Duration = Duration::from_millis(1);
/// Enough to acquire with at the facade's pace. More are made if the GPU lags further.
const USUAL_SEMAPHORES: usize = 3;

/// What a swapchain is made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wish {
    pub size: [u32; 2],
    pub desc: SurfaceDesc,
    pub pace: Pace,
    pub color_space: ColorSpace,
    /// Whether upright turns the picture for a rotated screen, and not the compositor.
    pub turns: bool,
}

/// What its images are like.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub format: Format,
    /// Whether red and blue really lie the other way round. Only a blit may fill such images.
    pub is_swizzled: bool,
    /// The size of the picture, which is the images' before any turn.
    pub picture: [u32; 2],
    pub turn: Turn,
}

impl Shape {
    pub fn size(&self) -> [u32; 2] {
        self.turn.size(self.picture)
    }
}

/// An image that has been acquired.
pub(crate) struct SwapchainImage {
    pub id: ImageId,
    /// To wait for before writing it.
    pub available: vk::Semaphore,
    /// To signal afterwards.
    pub drawn: vk::Semaphore,
}

pub(crate) struct Swapchain {
    raw: vk::SwapchainKHR,
    pub shape: Shape,
    /// Each with the semaphore that its presentation waits on. Only acquiring that image again
    /// shows that the wait is over.
    images: Vec<(ImageId, vk::Semaphore)>,
    /// The semaphores that acquiring signals, oldest first, each with the serial of the submission
    /// that last waited on it.
    available: VecDeque<(vk::Semaphore, u64)>,
    /// An image that is ours, with a signal pending on the first of `available`.
    acquired: Option<u32>,
    /// The serial of the last submission that was presented.
    presented: u64,
    /// Whether the last wait for an image was in vain, as it is while some windows are hidden.
    is_starved: bool,
    /// The compositor rotates the picture, and so calls every present suboptimal.
    pub is_left_to_compositor: bool,
}

fn new_semaphore(gpu: &Gpu) -> Result<vk::Semaphore> {
    // SAFETY: the default description is valid.
    gpu.made(unsafe { gpu.device.create_semaphore(&Default::default(), None) }, "make a semaphore")
}

/// Waits for the submissions so far. Unlike a wait for the queue, it leaves presents out.
fn finish_submissions(gpu: &Gpu) -> Result<()> {
    // SAFETY: only this thread uses the queue, and the fence is destroyed once nothing waits on it.
    unsafe {
        let fence = gpu.made(gpu.device.create_fence(&Default::default(), None), "make a fence")?;
        let waited = (gpu.device.queue_submit(gpu.queue, &[], fence))
            .and_then(|()| gpu.device.wait_for_fences(&[fence], true, u64::MAX));
        if waited.is_err() {
            gpu.wait_idle();
        }
        gpu.destroy(fence);
        gpu.check(waited, "wait for the GPU")
    }
}

impl Swapchain {
    /// `old` is the surface's last one. It is retired, even if this fails.
    pub fn new(
        gpu: &Gpu,
        resources: &mut Resources,
        (surface, limits): (vk::SurfaceKHR, &vk::SurfaceCapabilitiesKHR),
        wish: Wish,
        old: Option<&Self>,
    ) -> Result<Self> {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST;
        ensure!(
            limits.supported_usage_flags.contains(usage),
            Surface,
            "this window takes no copies of pictures; use the gl backend"
        );
        let offer = offers::format(gpu, surface, wish.desc.format, wish.color_space)?;
        let is_swizzled = offer.raw.format != gpu.formats.raw(offer.format);
        let (transform, quarters) = offers::transform(limits, wish.turns && !is_swizzled);
        let turn = Turn::new(quarters, wish.size);
        let shape = Shape { format: offer.format, is_swizzled, picture: wish.size, turn };
        let mode = offers::mode(gpu, surface, wish.pace.vsync)?;
        let [width, height] = shape.size();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(offers::image_count(limits, mode, wish.pace.low_latency))
            .image_format(offer.raw.format)
            .image_color_space(offer.raw.color_space)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(transform)
            .composite_alpha(offers::alpha(limits, wish.desc.transparent)?)
            .present_mode(mode)
            .clipped(true)
            .old_swapchain(old.map(|it| it.raw).unwrap_or_default());
        // SAFETY: every value is one that the surface offers, and `old` is its current swapchain.
        let raw = unsafe { gpu.swapchain_api().create_swapchain(&info, None) };
        let mut new = Self {
            raw: gpu.made(raw, "make a swapchain")?,
            shape,
            images: Vec::new(),
            available: VecDeque::new(),
            acquired: None,
            presented: 0,
            is_starved: false,
            is_left_to_compositor: transform != limits.current_transform,
        };
        if let Err(error) = new.take_images(gpu, resources) {
            new.destroy(gpu, resources);
            return Err(error);
        }
        Ok(new)
    }

    fn take_images(&mut self, gpu: &Gpu, resources: &mut Resources) -> Result<()> {
        let desc = ImageDesc::plain(self.shape.format, self.shape.size());
        // SAFETY: the swapchain is alive.
        let images = unsafe { gpu.swapchain_api().get_swapchain_images(self.raw) };
        for image in gpu.check(images, "list a swapchain")? {
            let drawn = new_semaphore(gpu)?;
            let id = resources.images.wrap(gpu, image, &desc, vk::ImageLayout::PRESENT_SRC_KHR);
            self.images.push((id, drawn));
        }
        for _ in 0..USUAL_SEMAPHORES {
            self.available.push_back((new_semaphore(gpu)?, 0));
        }
        Ok(())
    }

    /// Acquires an image unless it has one, and gives the outcome: whether that was suboptimal.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        completed: u64,
        may_block: bool,
    ) -> Result<VkResult<bool>> {
        if self.acquired.is_some() {
            return Ok(Ok(false));
        }
        if self.available[0].1 > completed {
            self.available.push_front((new_semaphore(gpu)?, 0));
        }
        let (api, semaphore, fence) = (gpu.swapchain_api(), self.available[0].0, vk::Fence::null());
        let acquire = |timeout: Duration| {
            // SAFETY: the semaphore's last wait has finished, and no other image is held.
            unsafe { api.acquire_next_image(self.raw, timeout.as_nanos() as u64, semaphore, fence) }
        };
        let patience = if self.is_starved { GLANCE } else { HIDDEN_AFTER };
        let mut outcome = acquire(if may_block { patience } else { Duration::ZERO });
        // It may be the GPU that is slow, and then the frame must not be lost.
        if outcome == Err(vk::Result::TIMEOUT) && may_block && self.presented > completed {
            finish_submissions(gpu)?;
            outcome = acquire(patience);
        }
        self.is_starved = outcome.is_err() && (may_block || self.is_starved);
        self.acquired = outcome.ok().map(|(image, _)| image);
        // Intel's driver for Windows can name an image that is not there.
        Ok(outcome.and_then(|(_, suboptimal)| {
            self.acquired().map(|_| suboptimal).ok_or(vk::Result::ERROR_OUT_OF_DATE_KHR)
        }))
    }

    pub fn acquired(&self) -> Option<SwapchainImage> {
        let (id, drawn) = *self.images.get(self.acquired? as usize)?;
        Some(SwapchainImage { id, available: self.available[0].0, drawn })
    }

    /// Queues the acquired image, which the submission of this serial fills. The outcome is as for
    /// [`Swapchain::acquire`].
    pub fn present(&mut self, gpu: &Gpu, serial: u64) -> VkResult<bool> {
        let Some(index) = self.acquired.take() else { return Ok(false) };
        (self.available[0].1, self.presented) = (serial, serial);
        self.available.rotate_left(1);
        let (swapchains, indices, waits) = ([self.raw], [index], [self.images[index as usize].1]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image is acquired, and a submission leaves it presentable and signals.
        unsafe { gpu.swapchain_api().queue_present(gpu.queue, &info) }
    }

    /// Waits until nothing uses it, and destroys it.
    pub fn destroy(self, gpu: &Gpu, resources: &mut Resources) {
        if self.acquired.is_some() && gpu.usable().is_ok() {
            let waits = [self.available[0].0];
            let wait = vk::SubmitInfo::default()
                .wait_semaphores(&waits)
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER]);
            // SAFETY: the semaphore has a signal pending, which must end before it is destroyed.
            let waited = unsafe { gpu.device.queue_submit(gpu.queue, &[wait], vk::Fence::null()) };
            if let Err(error) = gpu.check(waited, "give up a window's image") {
                log::warn!(target: "upright", "{error}");
            }
        }
        gpu.wait_idle();
        self.images.iter().for_each(|&(id, _)| resources.destroy_image(gpu, id));
        // SAFETY: the queue is idle, so no submission or presentation uses them.
        unsafe {
            gpu.destroy(self.raw);
            self.images.into_iter().for_each(|(_, semaphore)| gpu.destroy(semaphore));
            self.available.into_iter().for_each(|(semaphore, _)| gpu.destroy(semaphore));
        }
    }
}

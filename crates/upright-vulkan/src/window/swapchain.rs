//! A swapchain, with the semaphores that order the copies into its images.
//!
//! At most one image is acquired at a time. If the submission that was to fill it fails, it stays
//! acquired, and the next submission uses it.

use crate::device::gpu::Gpu;
use ash::prelude::VkResult;
use ash::vk;
use std::collections::VecDeque;
use upright_core::{Format, Result, ensure};

/// In order of preference: the first two take a plain copy of the back buffer.
const FORMATS: [vk::Format; 4] = [
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::R8G8B8A8_SRGB,
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::B8G8R8A8_SRGB,
];
/// A hidden window may never give an image back. Its frames are skipped after this long.
const ACQUIRE_NANOSECONDS: u64 = 1_000_000_000;
/// Enough to acquire with at the facade's pace. More are made if the GPU lags further.
const USUAL_SEMAPHORES: usize = 3;

/// An image that has been acquired.
pub(crate) struct SwapchainImage {
    pub raw: vk::Image,
    /// The format that a blit must come from to change no byte; `None` if a copy does it.
    pub blits_from: Option<Format>,
    /// To wait for before writing it.
    pub available: vk::Semaphore,
    /// To signal afterwards.
    pub drawn: vk::Semaphore,
}

#[derive(Default)]
pub(crate) struct Swapchain {
    raw: vk::SwapchainKHR,
    format: vk::Format,
    pub size: [u32; 2],
    /// Each with the semaphore that its presentation waits on. Only acquiring that image again
    /// shows that the wait is over.
    images: Vec<(vk::Image, vk::Semaphore)>,
    /// The semaphores that acquiring signals, oldest first, each with the serial of the submission
    /// that last waited on it.
    available: VecDeque<(vk::Semaphore, u64)>,
    /// An image that is ours, with a signal pending on the first of `available`.
    acquired: Option<u32>,
    /// The compositor rotates the picture, and so calls every present suboptimal.
    pub rotated: bool,
}

fn new_semaphore(gpu: &Gpu) -> Result<vk::Semaphore> {
    // SAFETY: the default description is valid.
    gpu.made(unsafe { gpu.device.create_semaphore(&Default::default(), None) }, "make a semaphore")
}

impl Swapchain {
    /// The old one is destroyed, even if the new one cannot be made.
    pub fn new(
        gpu: &Gpu,
        surface: vk::SurfaceKHR,
        limits: &vk::SurfaceCapabilitiesKHR,
        (size, vsync): ([u32; 2], bool),
        old: Option<Self>,
    ) -> Result<Self> {
        let mut new = Self { size, ..Self::default() };
        let built = new.build(gpu, surface, limits, vsync, old.as_ref().map(|old| old.raw));
        if let Some(old) = old {
            old.destroy(gpu);
        }
        if let Err(error) = built {
            new.destroy(gpu);
            return Err(error);
        }
        Ok(new)
    }

    fn build(
        &mut self,
        gpu: &Gpu,
        surface: vk::SurfaceKHR,
        limits: &vk::SurfaceCapabilitiesKHR,
        vsync: bool,
        old: Option<vk::SwapchainKHR>,
    ) -> Result<()> {
        use vk::{
            CompositeAlphaFlagsKHR as Alpha, PresentModeKHR as Mode,
            SurfaceTransformFlagsKHR as Transform,
        };
        let api = &gpu.instance.surfaces;
        // SAFETY: the surface is alive, and the physical device supports it.
        let (formats, modes) = unsafe {
            let formats = api.get_physical_device_surface_formats(gpu.physical.raw, surface);
            (formats, api.get_physical_device_surface_present_modes(gpu.physical.raw, surface))
        };
        let formats = gpu.check(formats, "list the window's formats")?;
        let modes = gpu.check(modes, "list the window's present modes")?;
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        let offered =
            |&format: &vk::Format| formats.contains(&vk::SurfaceFormatKHR { format, color_space });
        self.format = FORMATS.into_iter().find(offered).unwrap_or_default();
        let usage = vk::ImageUsageFlags::TRANSFER_DST;
        ensure!(
            self.format != vk::Format::UNDEFINED && limits.supported_usage_flags.contains(usage),
            Surface,
            "this window takes no copies of 8-bit sRGB pictures; use the gl backend"
        );
        let unsynced =
            [Mode::MAILBOX, Mode::IMMEDIATE].into_iter().find(|it| !vsync && modes.contains(it));
        let alphas = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED, Alpha::POST_MULTIPLIED];
        let alpha = alphas.into_iter().find(|&it| limits.supported_composite_alpha.contains(it));
        let upright = limits.supported_transforms.contains(Transform::IDENTITY);
        let transform = if upright { Transform::IDENTITY } else { limits.current_transform };
        self.rotated = transform != limits.current_transform;
        let most_images =
            if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(limits.min_image_count.max(3).min(most_images))
            .image_format(self.format)
            .image_color_space(color_space)
            .image_extent(vk::Extent2D { width: self.size[0], height: self.size[1] })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(transform)
            .composite_alpha(alpha.unwrap_or(Alpha::OPAQUE))
            .present_mode(unsynced.unwrap_or(Mode::FIFO))
            .clipped(true)
            .old_swapchain(old.unwrap_or_default());
        let api = gpu.swapchain_api();
        // SAFETY: every value is one that the surface offers, and `old` is its current swapchain.
        self.raw = gpu.made(unsafe { api.create_swapchain(&info, None) }, "make a swapchain")?;
        // SAFETY: the swapchain was just made.
        for image in gpu.check(unsafe { api.get_swapchain_images(self.raw) }, "list a swapchain")? {
            self.images.push((image, new_semaphore(gpu)?));
        }
        for _ in 0..USUAL_SEMAPHORES {
            self.available.push_back((new_semaphore(gpu)?, 0));
        }
        Ok(())
    }

    /// Acquires an image unless it has one, and gives the outcome: whether that was suboptimal.
    pub fn acquire(&mut self, gpu: &Gpu, completed: u64) -> Result<VkResult<bool>> {
        if self.acquired.is_some() {
            return Ok(Ok(false));
        }
        if self.available[0].1 > completed {
            self.available.push_front((new_semaphore(gpu)?, 0));
        }
        let (api, semaphore, fence) = (gpu.swapchain_api(), self.available[0].0, vk::Fence::null());
        // SAFETY: the semaphore's last wait has finished, and no other image is held.
        let outcome =
            unsafe { api.acquire_next_image(self.raw, ACQUIRE_NANOSECONDS, semaphore, fence) };
        self.acquired = outcome.ok().map(|(image, _)| image);
        Ok(outcome.map(|(_, suboptimal)| suboptimal))
    }

    pub fn acquired(&self) -> Option<SwapchainImage> {
        let (raw, drawn) = self.images[self.acquired? as usize];
        let blits_from = match self.format {
            vk::Format::B8G8R8A8_UNORM => Some(Format::Rgba8),
            vk::Format::B8G8R8A8_SRGB => Some(Format::Rgba8Srgb),
            _ => None,
        };
        Some(SwapchainImage { raw, blits_from, available: self.available[0].0, drawn })
    }

    /// Queues the acquired image, which the submission of this serial fills. The outcome is as for
    /// [`Swapchain::acquire`].
    pub fn present(&mut self, gpu: &Gpu, serial: u64) -> VkResult<bool> {
        let Some(index) = self.acquired.take() else { return Ok(false) };
        self.available[0].1 = serial;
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
    pub fn destroy(self, gpu: &Gpu) {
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
        // SAFETY: the queue is idle, so no submission or presentation uses them.
        unsafe {
            gpu.destroy(self.raw);
            self.images.into_iter().for_each(|(_, semaphore)| gpu.destroy(semaphore));
            self.available.into_iter().for_each(|(semaphore, _)| gpu.destroy(semaphore));
        }
    }
}

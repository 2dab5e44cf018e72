//! A swapchain, with the semaphores that order the work on its images.
//!
//! At most one image is acquired at a time. If the submission that was to fill it fails, it stays
//! acquired, and the next submission uses it.

use crate::device::gpu::Gpu;
use crate::resource::resources::Resources;
use crate::turn::Turn;
use ash::prelude::VkResult;
use ash::vk::{
    self, CompositeAlphaFlagsKHR as Alpha, PresentModeKHR as Mode,
    SurfaceTransformFlagsKHR as Transform,
};
use std::collections::VecDeque;
use upright_core::backend::ImageId;
use upright_core::{ColorSpace, Format, ImageDesc, Result, error};

/// Of those in one colour space, the first is preferred: it is the back buffer's own.
const FORMATS: [Format; 4] = [Format::Rgba8, Format::Rgba8Srgb, Format::Bgra8, Format::Bgra8Srgb];
/// A hidden window may never give an image back. Its frames are skipped after this long.
const ACQUIRE_NANOSECONDS: u64 = 1_000_000_000;
/// Enough to acquire with at the facade's pace. More are made if the GPU lags further.
const USUAL_SEMAPHORES: usize = 3;

/// What a swapchain is made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wish {
    pub size: [u32; 2],
    pub vsync: bool,
    pub color_space: ColorSpace,
    /// Whether upright turns the picture for a rotated screen, and not the compositor.
    pub turns: bool,
}

/// What its images are like.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub format: Format,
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
    /// The compositor rotates the picture, and so calls every present suboptimal.
    pub is_left_to_compositor: bool,
}

fn choose_format(
    gpu: &Gpu,
    surface: vk::SurfaceKHR,
    color_space: ColorSpace,
) -> Result<Option<Format>> {
    // SAFETY: the surface is alive, and the physical device supports it.
    let offered = unsafe {
        gpu.instance.surfaces.get_physical_device_surface_formats(gpu.physical.raw, surface)
    };
    let offered = gpu.check(offered, "list the window's formats")?;
    let is_offered = |&format: &Format| {
        let (format, color_space) = (gpu.formats.raw(format), vk::ColorSpaceKHR::SRGB_NONLINEAR);
        offered.contains(&vk::SurfaceFormatKHR { format, color_space })
    };
    Ok(FORMATS.into_iter().filter(is_offered).min_by_key(|it| it.color_space() != color_space))
}

fn choose_mode(gpu: &Gpu, surface: vk::SurfaceKHR, vsync: bool) -> Result<Mode> {
    // SAFETY: the surface is alive, and the physical device supports it.
    let offered = unsafe {
        gpu.instance.surfaces.get_physical_device_surface_present_modes(gpu.physical.raw, surface)
    };
    let offered = gpu.check(offered, "list the window's present modes")?;
    let unsynced =
        [Mode::MAILBOX, Mode::IMMEDIATE].into_iter().find(|it| !vsync && offered.contains(it));
    Ok(unsynced.unwrap_or(Mode::FIFO))
}

/// The transform that the images are said to have, and the quarter turns that make it so.
fn choose_transform(limits: &vk::SurfaceCapabilitiesKHR, turns: bool) -> (Transform, u32) {
    let rotations =
        [Transform::IDENTITY, Transform::ROTATE_90, Transform::ROTATE_180, Transform::ROTATE_270];
    match rotations.iter().position(|it| *it == limits.current_transform) {
        Some(quarters) if turns => (limits.current_transform, quarters as u32),
        _ if limits.supported_transforms.contains(Transform::IDENTITY) => (Transform::IDENTITY, 0),
        _ => (limits.current_transform, 0),
    }
}

fn new_semaphore(gpu: &Gpu) -> Result<vk::Semaphore> {
    // SAFETY: the default description is valid.
    gpu.made(unsafe { gpu.device.create_semaphore(&Default::default(), None) }, "make a semaphore")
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
        let format = choose_format(gpu, surface, wish.color_space)?;
        let format =
            format.filter(|_| limits.supported_usage_flags.contains(usage)).ok_or_else(|| {
                error!(
                    Surface,
                    "this window takes no copies of 8-bit sRGB pictures; use the gl backend"
                )
            })?;
        let (transform, quarters) = choose_transform(limits, wish.turns);
        let shape = Shape { format, picture: wish.size, turn: Turn::new(quarters, wish.size) };
        let alphas = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED, Alpha::POST_MULTIPLIED];
        let alpha = alphas.into_iter().find(|&it| limits.supported_composite_alpha.contains(it));
        let most_images =
            if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let [width, height] = shape.size();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(limits.min_image_count.max(3).min(most_images))
            .image_format(gpu.formats.raw(format))
            .image_color_space(vk::ColorSpaceKHR::SRGB_NONLINEAR)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(transform)
            .composite_alpha(alpha.unwrap_or(Alpha::OPAQUE))
            .present_mode(choose_mode(gpu, surface, wish.vsync)?)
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
        let timeout = if may_block { ACQUIRE_NANOSECONDS } else { 0 };
        // SAFETY: the semaphore's last wait has finished, and no other image is held.
        let outcome = unsafe { api.acquire_next_image(self.raw, timeout, semaphore, fence) };
        self.acquired = outcome.ok().map(|(image, _)| image);
        Ok(outcome.map(|(_, suboptimal)| suboptimal))
    }

    pub fn acquired(&self) -> Option<SwapchainImage> {
        let (id, drawn) = self.images[self.acquired? as usize];
        Some(SwapchainImage { id, available: self.available[0].0, drawn })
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

//! A surface's swapchain, kept fitting its window.

use crate::gpu::Gpu;
use crate::submit::FRAMES;
use crate::{Vulkan, surface};
use ash::vk::{self, Handle};
use std::rc::Rc;
use upright_core::backend::{ImageId, SurfaceId, Window};
use upright_core::{Error, Result, ensure, error};

/// In order of preference: the first two take a plain copy of the back buffer.
const FORMATS: [vk::Format; 4] = [
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::R8G8B8A8_SRGB,
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::B8G8R8A8_SRGB,
];

#[derive(Default)]
pub(crate) struct Swapchain {
    pub raw: vk::SwapchainKHR,
    pub format: vk::Format,
    pub size: [u32; 2],
    /// Each with the semaphore that its presentation waits on. Only acquiring that image again
    /// shows that the wait is over.
    pub images: Vec<(vk::Image, vk::Semaphore)>,
    /// Signalled by acquiring, and used in turn. `FRAMES` submissions later a wait has finished.
    pub arrivals: [vk::Semaphore; FRAMES],
    /// An image that is ours, with a signal pending on the first of `arrivals`. It stays so when
    /// a submission fails.
    pub acquired: Option<u32>,
    /// Holds the back buffer's bytes under the encoding of `format`, so that a blit keeps them.
    pub relabelled: Option<ImageId>,
    /// The compositor rotates the picture, and so calls every present suboptimal.
    pub rotated: bool,
}

pub(crate) struct Surface {
    /// Null once it has been lost, until it is made again.
    raw: vk::SurfaceKHR,
    pub swapchain: Option<Swapchain>,
    /// The size and vsync that the swapchain was made for; `None` if it must be made again.
    pub fitted: Option<([u32; 2], bool)>,
    pub lost: bool,
    /// What went wrong after a submission had started, for the next frame to report.
    pub failure: Option<Error>,
    window: Rc<dyn Window>,
}

fn extent(limits: &vk::SurfaceCapabilitiesKHR, wanted: [u32; 2]) -> [u32; 2] {
    let [current, least, most] =
        [limits.current_extent, limits.min_image_extent, limits.max_image_extent]
            .map(|extent| [extent.width, extent.height]);
    let size = if current[0] == u32::MAX { wanted } else { current };
    [0, 1].map(|axis| if size[axis] == 0 { 0 } else { size[axis].max(least[axis]).min(most[axis]) })
}

fn new_semaphore(gpu: &Gpu) -> Result<vk::Semaphore> {
    // SAFETY: the default description is valid.
    gpu.made(unsafe { gpu.device.create_semaphore(&Default::default(), None) }, "make a semaphore")
}

impl Vulkan {
    fn connect(&self, window: &dyn Window) -> Result<vk::SurfaceKHR> {
        let gpu = &self.gpu;
        let raw = gpu.made(Ok(surface::create(&gpu.instance, window)?), "")?;
        if gpu.swapchains.is_some()
            && surface::is_supported(&gpu.instance, gpu.physical, gpu.family, raw)
        {
            return Ok(raw);
        }
        // SAFETY: it was just made.
        unsafe { gpu.destroy(raw) };
        let name = &self.caps.device_name;
        Err(error!(
            Surface,
            "GPU \"{name}\" cannot show this window; open a device with the window"
        ))
    }

    pub(crate) fn new_surface(&mut self, window: Rc<dyn Window>) -> Result<SurfaceId> {
        let raw = self.connect(&*window)?;
        let surface =
            Surface { raw, swapchain: None, fitted: None, lost: false, failure: None, window };
        Ok(SurfaceId(self.surfaces.insert(surface)))
    }

    pub(crate) fn destroy_surface(&mut self, id: SurfaceId) {
        self.disconnect(id);
        self.surfaces.remove(id.0);
    }

    fn disconnect(&mut self, id: SurfaceId) {
        let surface = &mut self.surfaces[id.0];
        let (raw, swapchain) = (std::mem::take(&mut surface.raw), surface.swapchain.take());
        self.destroy_swapchain(swapchain);
        // SAFETY: its swapchain is gone.
        unsafe { self.gpu.destroy(raw) };
    }

    fn destroy_swapchain(&mut self, swapchain: Option<Swapchain>) {
        let Some(swapchain) = swapchain else { return };
        let gpu = &self.gpu;
        if swapchain.acquired.is_some() && gpu.alive().is_ok() {
            let wait = vk::SubmitInfo::default()
                .wait_semaphores(&swapchain.arrivals[..1])
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER]);
            // SAFETY: the semaphore has a signal pending, which must end before it is destroyed.
            let _ = unsafe { gpu.device.queue_submit(gpu.queue, &[wait], vk::Fence::null()) };
        }
        gpu.wait_idle();
        // SAFETY: the queue is idle, so no submission or presentation uses them.
        unsafe {
            gpu.destroy(swapchain.raw);
            let semaphores = swapchain.images.iter().map(|image| image.1).chain(swapchain.arrivals);
            semaphores.for_each(|semaphore| gpu.destroy(semaphore));
        }
        if let Some(image) = swapchain.relabelled {
            self.destroy_image(image);
        }
    }

    pub(crate) fn fit(&mut self, id: SurfaceId, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        let surface = &mut self.surfaces[id.0];
        if let Some(failure) = surface.failure.take() {
            return Err(failure);
        }
        if wanted.contains(&0) {
            return Ok([0, 0]);
        }
        match &surface.swapchain {
            Some(swapchain) if surface.fitted == Some((wanted, vsync)) => Ok(swapchain.size),
            _ => self.refit(id, wanted, vsync),
        }
    }

    #[cold]
    fn refit(&mut self, id: SurfaceId, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        self.surfaces[id.0].fitted = None;
        if std::mem::take(&mut self.surfaces[id.0].lost) {
            self.disconnect(id);
        }
        if self.surfaces[id.0].raw.is_null() {
            self.surfaces[id.0].raw = self.connect(&*self.surfaces[id.0].window)?;
        }
        let (gpu, surface) = (&self.gpu, &mut self.surfaces[id.0]);
        // SAFETY: the surface is alive, and the physical device supports it.
        let limits = unsafe {
            gpu.instance
                .surfaces
                .get_physical_device_surface_capabilities(gpu.physical, surface.raw)
        };
        surface.lost = limits.is_err();
        let limits = gpu.check(limits, "measure the window")?;
        let size = extent(&limits, wanted);
        if size.contains(&0) {
            return Ok([0, 0]);
        }
        // The old one is retired even if the new one cannot be made.
        let old = surface.swapchain.take();
        let mut new = Swapchain { size, ..Swapchain::default() };
        let built = new.build(gpu, surface.raw, &limits, vsync, old.as_ref().map(|old| old.raw));
        self.destroy_swapchain(old);
        if let Err(error) = built {
            self.destroy_swapchain(Some(new));
            return Err(error);
        }
        let surface = &mut self.surfaces[id.0];
        (surface.swapchain, surface.fitted) = (Some(new), Some((wanted, vsync)));
        Ok(size)
    }
}

impl Swapchain {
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
            let formats = api.get_physical_device_surface_formats(gpu.physical, surface);
            (formats, api.get_physical_device_surface_present_modes(gpu.physical, surface))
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
        for arrival in &mut self.arrivals {
            *arrival = new_semaphore(gpu)?;
        }
        Ok(())
    }
}

//! Each window's surface, and the swapchain that is kept fitting it.
//!
//! Whatever goes wrong while acquiring or presenting only marks the swapchain as stale. The next
//! frame's `fit` makes it again, or reports the error, so a submission never fails halfway.

use crate::device::gpu::Gpu;
use crate::device::platform;
use crate::window::swapchain::{Swapchain, SwapchainImage};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::rc::Rc;
use upright_core::backend::{SurfaceId, Window};
use upright_core::{Error, Result, Slab, ensure};

pub(crate) type Surfaces = Slab<Surface, SurfaceId>;

pub(crate) struct Surface {
    /// Null once it has been lost, until it is made again.
    raw: vk::SurfaceKHR,
    swapchain: Option<Swapchain>,
    /// The size and vsync that the swapchain was made for; `None` if it must be made again.
    fitted: Option<([u32; 2], bool)>,
    lost: bool,
    /// What went wrong during a submission, for the next frame to report.
    failure: Option<Error>,
    window: Rc<dyn Window>,
}

fn connect(gpu: &Gpu, window: &dyn Window) -> Result<vk::SurfaceKHR> {
    let raw = gpu.made(Ok(platform::create_surface(&gpu.instance, window)?), "")?;
    let check = || {
        ensure!(
            gpu.swapchains.is_some()
                && platform::can_present(&gpu.instance, gpu.physical.raw, gpu.family, raw)?,
            Surface,
            "GPU \"{}\" cannot show this window; open a device with the window",
            gpu.physical.name()
        );
        Ok(raw)
    };
    // SAFETY: it was just made.
    check().inspect_err(|_| unsafe { gpu.destroy(raw) })
}

fn extent(limits: &vk::SurfaceCapabilitiesKHR, wanted: [u32; 2]) -> [u32; 2] {
    let [current, least, most] =
        [limits.current_extent, limits.min_image_extent, limits.max_image_extent]
            .map(|extent| [extent.width, extent.height]);
    let size = if current[0] == u32::MAX { wanted } else { current };
    [0, 1].map(|axis| if size[axis] == 0 { 0 } else { size[axis].max(least[axis]).min(most[axis]) })
}

impl Surface {
    pub fn new(gpu: &Gpu, window: Rc<dyn Window>) -> Result<Self> {
        let raw = connect(gpu, &*window)?;
        Ok(Self { raw, swapchain: None, fitted: None, lost: false, failure: None, window })
    }

    /// Destroys its Vulkan objects, and keeps the window.
    pub fn disconnect(&mut self, gpu: &Gpu) {
        if let Some(swapchain) = self.swapchain.take() {
            swapchain.destroy(gpu);
        }
        // SAFETY: its swapchain is gone.
        unsafe { gpu.destroy(std::mem::take(&mut self.raw)) };
    }

    /// Readies the swapchain, and returns the size that it really has.
    pub fn fit(&mut self, gpu: &Gpu, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if wanted.contains(&0) {
            return Ok([0, 0]);
        }
        match &self.swapchain {
            Some(swapchain) if self.fitted == Some((wanted, vsync)) => Ok(swapchain.size),
            _ => self.refit(gpu, wanted, vsync),
        }
    }

    #[cold]
    fn refit(&mut self, gpu: &Gpu, wanted: [u32; 2], vsync: bool) -> Result<[u32; 2]> {
        self.fitted = None;
        if std::mem::take(&mut self.lost) {
            self.disconnect(gpu);
        }
        if self.raw.is_null() {
            self.raw = connect(gpu, &*self.window)?;
        }
        let api = &gpu.instance.surfaces;
        // SAFETY: the surface is alive, and the physical device supports it.
        let limits =
            unsafe { api.get_physical_device_surface_capabilities(gpu.physical.raw, self.raw) };
        self.lost = limits.is_err();
        let limits = gpu.check(limits, "measure the window")?;
        let size = extent(&limits, wanted);
        if size.contains(&0) {
            return Ok([0, 0]);
        }
        let old = self.swapchain.take();
        self.swapchain = Some(Swapchain::new(gpu, self.raw, &limits, (size, vsync), old)?);
        self.fitted = Some((wanted, vsync));
        Ok(size)
    }

    /// An image of this size to copy into, if the window has one to give.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        completed: u64,
    ) -> Result<Option<SwapchainImage>> {
        let swapchain =
            self.swapchain.as_mut().filter(|it| self.fitted.is_some() && it.size == size);
        let Some(swapchain) = swapchain else { return Ok(None) };
        let outcome = swapchain.acquire(gpu, completed)?;
        let image = swapchain.acquired();
        self.note(gpu, outcome).map(|()| image)
    }

    /// Shows the acquired image, once the submission of this serial has drawn it.
    pub fn present(&mut self, gpu: &Gpu, serial: u64) -> Result<()> {
        let outcome = self.swapchain.as_mut().map_or(Ok(false), |it| it.present(gpu, serial));
        self.note(gpu, outcome)
    }

    /// Acts on the outcome of acquiring or presenting: whether that was suboptimal, or its error.
    fn note(&mut self, gpu: &Gpu, outcome: VkResult<bool>) -> Result<()> {
        match outcome {
            Ok(false) | Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => return Ok(()),
            Ok(true) if self.swapchain.as_ref().is_some_and(|it| it.rotated) => return Ok(()),
            Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => self.lost = true,
            Err(code) => self.failure = Some(gpu.failed(code, "show a frame")),
        }
        self.fitted = None;
        gpu.usable().map(drop)
    }
}

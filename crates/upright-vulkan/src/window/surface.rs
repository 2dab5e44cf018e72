//! Each window's surface, and the swapchain that is kept fitting it.
//!
//! Whatever goes wrong while acquiring or presenting only marks the swapchain as stale. The next
//! frame's `fit` makes it again, or reports the error, so a submission never fails halfway.

use crate::device::gpu::Gpu;
use crate::device::platform;
use crate::resource::resources::Resources;
use crate::window::offers;
use crate::window::swapchain::{Shape, Swapchain, SwapchainImage, Wish};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::rc::Rc;
use upright_core::backend::{Pace, SurfaceDesc, SurfaceId, Window};
use upright_core::{ColorSpace, Error, Format, Result, Slab, ensure};
use upright_wayland::Vsync;

/// After a frame that could not be drawn turned, the compositor turns the picture until so many in a
/// row could. Each change makes the swapchain again.
const TURNABLE_FRAMES: u32 = 60;

pub(crate) type Surfaces = Slab<Surface, SurfaceId>;

pub(crate) struct Surface {
    /// Null once it has been lost, until it is made again.
    raw: vk::SurfaceKHR,
    swapchain: Option<Swapchain>,
    /// With the size that was asked for.
    wish: Wish,
    /// Whether the swapchain was made for that, and still suits the window.
    is_fitted: bool,
    /// How many frames in a row could have been drawn turned.
    turnable_frames: u32,
    lost: bool,
    /// What went wrong during a submission, for the next frame to report.
    failure: Option<Error>,
    /// What was asked for. On Wayland the swapchain itself never has vsync.
    pace: Pace,
    vsync: Vsync,
    was_shown: bool,
    window: Rc<dyn Window>,
}

fn limits(gpu: &Gpu, raw: vk::SurfaceKHR) -> Result<vk::SurfaceCapabilitiesKHR> {
    let api = &gpu.instance.surfaces;
    // SAFETY: the surface is alive, and the physical device supports it.
    let limits = unsafe { api.get_physical_device_surface_capabilities(gpu.physical.raw, raw) };
    gpu.check(limits, "measure the window")
}

fn connect(gpu: &Gpu, window: &dyn Window, desc: SurfaceDesc) -> Result<vk::SurfaceKHR> {
    let raw = gpu.made(Ok(platform::create_surface(&gpu.instance, window)?), "")?;
    let check = || {
        ensure!(
            gpu.swapchains.is_some()
                && platform::can_present(&gpu.instance, gpu.physical.raw, gpu.family, raw)?,
            Surface,
            "GPU \"{}\" cannot show this window; open a device with the window",
            gpu.physical.name()
        );
        // A window without area gets no swapchain yet, and must be refused now all the same.
        offers::format(gpu, raw, desc.format, ColorSpace::Srgb)?;
        offers::alpha(&limits(gpu, raw)?, desc.transparent)?;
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
    pub fn new(gpu: &Gpu, window: Rc<dyn Window>, desc: SurfaceDesc) -> Result<Self> {
        let raw = connect(gpu, &*window, desc)?;
        let pace = Pace { vsync: true, low_latency: false };
        let wish = Wish { size: [0; 2], desc, pace, color_space: ColorSpace::Srgb, turns: true };
        Ok(Self {
            raw,
            swapchain: None,
            wish,
            is_fitted: false,
            turnable_frames: TURNABLE_FRAMES,
            lost: false,
            failure: None,
            pace,
            vsync: Vsync::new(&window),
            was_shown: false,
            window,
        })
    }

    /// Destroys its Vulkan objects, and keeps the window.
    pub fn disconnect(&mut self, gpu: &Gpu, resources: &mut Resources) {
        if let Some(swapchain) = self.swapchain.take() {
            // SwiftShader frees the images' shared memory even if the X server has yet to attach it,
            // which is an X error. Any question has the server catch up first.
            _ = limits(gpu, self.raw);
            swapchain.destroy(gpu, resources);
        }
        // SAFETY: its swapchain is gone.
        unsafe { gpu.destroy(std::mem::take(&mut self.raw)) };
    }

    /// Readies the swapchain, and returns the size that its picture really has.
    pub fn fit(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        size: [u32; 2],
        pace: Pace,
    ) -> Result<[u32; 2]> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if size.contains(&0) {
            return Ok([0, 0]);
        }
        self.pace = pace;
        let pace = Pace { vsync: self.vsync.is_left_to_driver(pace), ..pace };
        if !self.is_fitted || (size, pace) != (self.wish.size, self.wish.pace) {
            self.refit(gpu, resources, Wish { size, pace, ..self.wish })?;
        }
        Ok(self.fitted().map_or([0, 0], |it| it.shape.picture))
    }

    fn fitted(&self) -> Option<&Swapchain> {
        self.swapchain.as_ref().filter(|_| self.is_fitted)
    }

    #[cold]
    fn refit(&mut self, gpu: &Gpu, resources: &mut Resources, wish: Wish) -> Result<()> {
        (self.wish, self.is_fitted) = (wish, false);
        if std::mem::take(&mut self.lost) {
            self.disconnect(gpu, resources);
        }
        if self.raw.is_null() {
            self.raw = connect(gpu, &*self.window, wish.desc)?;
        }
        let limits = limits(gpu, self.raw).inspect_err(|_| self.lost = true)?;
        let size = extent(&limits, wish.size);
        if size.contains(&0) {
            return Ok(());
        }
        let old = self.swapchain.take();
        let new = Swapchain::new(
            gpu,
            resources,
            (self.raw, &limits),
            Wish { size, ..wish },
            old.as_ref(),
        );
        if let Some(old) = old {
            old.destroy(gpu, resources);
        }
        (self.swapchain, self.is_fitted) = (Some(new?), true);
        Ok(())
    }

    /// Refits during a submission, which only the loss of the device may stop.
    fn adjust(&mut self, gpu: &Gpu, resources: &mut Resources, wish: Wish) -> Result<()> {
        if let Err(error) = self.refit(gpu, resources, wish) {
            self.fail(error);
        }
        gpu.usable().map(drop)
    }

    /// What the swapchain's images are like, if it is ready.
    pub fn shape(&self) -> Option<Shape> {
        self.fitted().map(|it| it.shape)
    }

    /// Suits the swapchain to a back buffer's format and size, and to whether this frame can be drawn
    /// turned. Returns the shape of its images, unless the frame cannot be shown.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        (format, size): (Format, [u32; 2]),
        can_turn: impl FnOnce(&Resources) -> bool,
    ) -> Result<Option<Shape>> {
        let color_space = format.color_space();
        if self.is_fitted && color_space != self.wish.color_space {
            self.adjust(gpu, resources, Wish { color_space, ..self.wish })?;
        }
        if let Some(it) =
            self.fitted().filter(|it| it.is_left_to_compositor || it.shape.turn.quarters != 0)
        {
            // A turned picture must be drawn into the window, since no copy can turn it.
            let can = it.shape.format.color_space() == color_space && can_turn(resources);
            self.turnable_frames =
                if can { (self.turnable_frames + 1).min(TURNABLE_FRAMES) } else { 0 };
            let turns = self.turnable_frames == TURNABLE_FRAMES;
            if turns != self.wish.turns {
                self.adjust(gpu, resources, Wish { turns, ..self.wish })?;
            }
        }
        Ok(self.shape().filter(|shape| shape.picture == size))
    }

    /// An image to write, if the window has one to give.
    pub fn acquire(
        &mut self,
        gpu: &Gpu,
        completed: u64,
        may_block: bool,
    ) -> Result<Option<SwapchainImage>> {
        let Some(swapchain) = self.swapchain.as_mut().filter(|_| self.is_fitted) else {
            return Ok(None);
        };
        let outcome = swapchain.acquire(gpu, completed, may_block)?;
        let image = swapchain.acquired();
        self.note(gpu, outcome).map(|()| image)
    }

    /// Has the next frame report an error.
    pub fn fail(&mut self, error: Error) {
        self.failure = Some(error);
    }

    /// Shows the acquired image, once the submission of this serial has drawn it. `completed` is the
    /// serial up to which submissions have finished.
    pub fn present(&mut self, gpu: &Gpu, serial: u64, completed: u64) -> Result<()> {
        let Some(swapchain) = &mut self.swapchain else { return Ok(()) };
        let present = || swapchain.present(gpu, serial);
        let (outcome, is_seen) = self.vsync.present(self.pace, [serial, completed], present);
        self.was_shown = is_seen && outcome.is_ok();
        self.note(gpu, outcome)
    }

    pub fn take_shown(&mut self) -> bool {
        std::mem::take(&mut self.was_shown)
    }

    /// Acts on the outcome of acquiring or presenting: whether that was suboptimal, or its error.
    fn note(&mut self, gpu: &Gpu, outcome: VkResult<bool>) -> Result<()> {
        match outcome {
            Ok(false) | Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => return Ok(()),
            Ok(true) if self.swapchain.as_ref().is_some_and(|it| it.is_left_to_compositor) => {
                return Ok(());
            }
            Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {}
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => self.lost = true,
            Err(code) => self.failure = Some(gpu.failed(code, "show a frame")),
        }
        self.is_fitted = false;
        gpu.usable().map(drop)
    }
}

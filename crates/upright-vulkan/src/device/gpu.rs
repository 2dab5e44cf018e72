//! The logical device: what it was made with, its memory, its loss and the count of its objects.
//!
//! Every layer above takes a [`Gpu`] by reference. Each call that can fail goes through
//! [`Gpu::check`], which remembers a loss, and each object through [`Gpu::made`] and
//! [`Gpu::destroy`], which count it.

use crate::device::debug::Labels;
use crate::device::dynamic_state::DynamicState;
use crate::device::error::failure;
use crate::device::features::Features;
use crate::device::formats::Formats;
use crate::device::instance::Instance;
use crate::device::memory::{Heaps, Memory, Purpose};
use crate::device::physical::Physical;
use crate::device::workarounds::Workarounds;
use ash::prelude::VkResult;
use ash::vk::{self, Handle, ObjectType};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use upright_core::backend::DriverUsage;
use upright_core::{Error, Result};

/// The kinds of object that are counted.
const KINDS: [(ObjectType, &str); 18] = [
    (ObjectType::IMAGE, "images"),
    (ObjectType::IMAGE_VIEW, "image views"),
    (ObjectType::FRAMEBUFFER, "framebuffers"),
    (ObjectType::BUFFER, "buffers"),
    (ObjectType::SAMPLER, "samplers"),
    (ObjectType::RENDER_PASS, "render passes"),
    (ObjectType::SHADER_MODULE, "shader modules"),
    (ObjectType::PIPELINE, "pipelines"),
    (ObjectType::PIPELINE_LAYOUT, "pipeline layouts"),
    (ObjectType::PIPELINE_CACHE, "pipeline caches"),
    (ObjectType::DESCRIPTOR_SET_LAYOUT, "descriptor set layouts"),
    (ObjectType::DESCRIPTOR_POOL, "descriptor pools"),
    (ObjectType::COMMAND_POOL, "command pools"),
    (ObjectType::QUERY_POOL, "query pools"),
    (ObjectType::FENCE, "fences"),
    (ObjectType::SEMAPHORE, "semaphores"),
    (ObjectType::SWAPCHAIN_KHR, "swapchains"),
    (ObjectType::SURFACE_KHR, "surfaces"),
];

/// A logical device, and whether it is upright's to destroy.
pub(crate) struct Device {
    pub raw: ash::Device,
    pub owned: bool,
}

impl std::ops::Deref for Device {
    type Target = ash::Device;

    #[inline]
    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: `Vulkan` and `Heaps` are dropped first, and destroy all of its objects.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}

/// What all parts of the backend share. Fields drop in order: memory, device, instance.
pub(crate) struct Gpu {
    pub heaps: RefCell<Heaps>,
    pub device: Device,
    pub instance: Rc<Instance>,
    pub physical: Physical,
    pub queue: vk::Queue,
    pub family: u32,
    pub features: Features,
    pub formats: Formats,
    pub workarounds: Workarounds,
    pub dynamic_state: DynamicState,
    pub swapchains: Option<ash::khr::swapchain::Device>,
    pub labels: Option<Labels>,
    /// Present where depth can be resolved in a render pass.
    pub create_render_pass2: Option<vk::PFN_vkCreateRenderPass2>,
    /// Whether an image can be told which formats its views will have.
    pub has_format_lists: bool,
    /// Whether a render pass can end without touching an attachment that it only read.
    pub has_store_op_none: bool,
    /// Whether it draws tile by tile, which its having lazily allocated memory gives away.
    pub tiles: bool,
    pub health: Health,
}

/// Whether the device is lost, and how many objects it has.
#[derive(Default)]
pub(crate) struct Health {
    lost: Cell<bool>,
    alive: [Cell<usize>; KINDS.len()],
    created: Cell<u64>,
}

impl Gpu {
    pub fn draws_views_at_once(&self) -> bool {
        self.features.multiview && !self.workarounds.draws_views_apart
    }

    #[inline]
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.physical.properties.limits
    }

    /// Itself, unless the device is lost.
    #[inline]
    pub fn usable(&self) -> Result<&Self> {
        if self.health.lost.get() {
            Err(failure(vk::Result::ERROR_DEVICE_LOST, ""))
        } else {
            Ok(self)
        }
    }

    /// Types a call's error, and remembers a loss.
    #[inline]
    pub fn check<T>(&self, result: VkResult<T>, attempt: &str) -> Result<T> {
        result.map_err(|code| self.failed(code, attempt))
    }

    #[cold]
    #[inline(never)]
    pub fn failed(&self, code: vk::Result, attempt: &str) -> Error {
        if code == vk::Result::ERROR_DEVICE_LOST && !self.health.lost.replace(true) {
            // Work on a lost device counts as finished only once a wait has returned.
            self.wait_idle();
        }
        failure(code, attempt)
    }

    /// Waits for the queue before a destruction, which has no way to fail.
    pub fn wait_idle(&self) {
        // A wait that ran out of memory has not waited, so it gets a few more tries.
        for _ in 0..4 {
            // SAFETY: only this thread uses the queue during a call into the backend.
            match unsafe { self.device.queue_wait_idle(self.queue) } {
                Ok(()) => return,
                Err(vk::Result::ERROR_DEVICE_LOST) => return self.health.lost.set(true),
                Err(_) => {}
            }
        }
    }

    /// Checks a creation and counts its object.
    #[inline]
    pub fn made<T: Handle>(&self, result: VkResult<T>, attempt: &str) -> Result<T> {
        let handle = self.check(result, attempt)?;
        self.count_new(T::TYPE);
        Ok(handle)
    }

    /// Counts an object; kinds that live in a pool count only as created.
    fn count_new(&self, kind: ObjectType) {
        self.health.created.update(|count| count + 1);
        if let Some(alive) = self.counter(kind) {
            alive.update(|count| count + 1);
        }
    }

    fn counter(&self, kind: ObjectType) -> Option<&Cell<usize>> {
        KINDS.iter().position(|(known, _)| *known == kind).map(|index| &self.health.alive[index])
    }

    /// Destroys a counted object. A null handle is ignored.
    ///
    /// # Safety
    /// It came from [`Gpu::made`], no submission still uses it, and it is never used again.
    #[inline]
    pub unsafe fn destroy<T: Handle>(&self, handle: T) {
        // SAFETY: the caller's promise, and the kind is the handle's own.
        unsafe { self.destroy_raw(T::TYPE, handle.as_raw()) }
    }

    unsafe fn destroy_raw(&self, kind: ObjectType, raw: u64) {
        let Some(alive) = self.counter(kind).filter(|_| raw != 0) else { return };
        alive.update(|count| count - 1);
        let device = &self.device;
        macro_rules! destroy {
            ($($kind:ident => $owner:expr, $call:ident;)+) => {
                match kind {
                    $(ObjectType::$kind => $owner.$call(Handle::from_raw(raw), None),)+
                    _ => unreachable!("every counted kind can be destroyed"),
                }
            };
        }
        // SAFETY: the promise of `destroy`'s caller.
        unsafe {
            destroy! {
                IMAGE => device, destroy_image;
                IMAGE_VIEW => device, destroy_image_view;
                FRAMEBUFFER => device, destroy_framebuffer;
                BUFFER => device, destroy_buffer;
                SAMPLER => device, destroy_sampler;
                RENDER_PASS => device, destroy_render_pass;
                SHADER_MODULE => device, destroy_shader_module;
                PIPELINE => device, destroy_pipeline;
                PIPELINE_LAYOUT => device, destroy_pipeline_layout;
                PIPELINE_CACHE => device, destroy_pipeline_cache;
                DESCRIPTOR_SET_LAYOUT => device, destroy_descriptor_set_layout;
                DESCRIPTOR_POOL => device, destroy_descriptor_pool;
                COMMAND_POOL => device, destroy_command_pool;
                QUERY_POOL => device, destroy_query_pool;
                FENCE => device, destroy_fence;
                SEMAPHORE => device, destroy_semaphore;
                SWAPCHAIN_KHR => self.swapchain_api(), destroy_swapchain;
                SURFACE_KHR => self.instance.surfaces, destroy_surface;
            }
        }
    }

    pub fn swapchain_api(&self) -> &ash::khr::swapchain::Device {
        self.swapchains.as_ref().expect("surfaces are made only where there are swapchains")
    }

    /// Allocates and binds the memory of a new image or buffer, and destroys that on failure.
    ///
    /// # Safety
    /// `object` came from [`Gpu::made`], and nothing has used it.
    pub unsafe fn bind_memory<T: Handle>(
        &self,
        object: T,
        asked: vk::MemoryRequirements,
        purpose: Purpose,
        bind: impl FnOnce(vk::DeviceMemory, u64) -> VkResult<()>,
    ) -> Result<Memory> {
        let allocated = self.heaps.borrow_mut().allocate(asked, purpose);
        let (error, memory) = match allocated {
            Ok(memory) => match bind(memory.place.memory, memory.place.offset) {
                Ok(()) => return Ok(memory),
                Err(code) => (self.failed(code, "bind memory"), Some(memory)),
            },
            Err(error) => (error, None),
        };
        // SAFETY: the caller's promise.
        unsafe { self.destroy(object) };
        if let Some(memory) = memory {
            self.free(memory);
        }
        Err(error)
    }

    /// Frees memory whose image or buffer has been destroyed.
    pub fn free(&self, memory: Memory) {
        self.heaps.borrow_mut().free(memory);
    }

    /// Names an object for debuggers, with the option `debug`.
    #[inline]
    pub fn name<T: Handle>(&self, handle: T, name: &str) {
        if let Some(labels) = &self.labels {
            labels.name(handle, name);
        }
    }

    pub fn usage(&self) -> DriverUsage {
        let heaps = self.heaps.borrow();
        let counts = self.health.alive.iter().map(Cell::get);
        DriverUsage {
            objects: KINDS.iter().map(|(_, name)| *name).zip(counts).collect(),
            objects_created: self.health.created.get(),
            allocated_bytes: Some(heaps.allocated_bytes()),
            reserved_bytes: Some(heaps.reserved_bytes()),
        }
    }
}

//! The logical device: its errors, its loss, and the count of its objects.

use crate::instance::Instance;
use crate::memory::Heaps;
use ash::prelude::VkResult;
use ash::vk::{self, Handle, ObjectType};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use upright_core::backend::DriverUsage;
use upright_core::{Error, Result, error};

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
    pub physical: vk::PhysicalDevice,
    pub queue: vk::Queue,
    pub family: u32,
    pub limits: vk::PhysicalDeviceLimits,
    pub largest_allocation: u64,
    pub sample_shading: bool,
    pub quirks: crate::quirks::Quirks,
    pub swapchains: Option<ash::khr::swapchain::Device>,
    pub labels: Option<crate::debug::Labels>,
    /// Present where depth can be resolved in a render pass.
    pub create_render_pass2: Option<vk::PFN_vkCreateRenderPass2>,
    pub health: Health,
}

/// Whether the device is lost, and how many objects it has.
#[derive(Default)]
pub(crate) struct Health {
    lost: Cell<bool>,
    alive: [Cell<usize>; KINDS.len()],
    created: Cell<u64>,
}

/// The error for a call that returned `code` when asked to `attempt` something.
#[cold]
pub(crate) fn failure(code: vk::Result, attempt: &str) -> Error {
    use vk::Result as Code;
    match code {
        Code::ERROR_DEVICE_LOST => error!(DeviceLost, "the Vulkan device was lost; make a new one"),
        Code::ERROR_OUT_OF_HOST_MEMORY
        | Code::ERROR_OUT_OF_DEVICE_MEMORY
        | Code::ERROR_OUT_OF_POOL_MEMORY
        | Code::ERROR_TOO_MANY_OBJECTS
        | Code::ERROR_MEMORY_MAP_FAILED => error!(
            OutOfMemory,
            "Vulkan has no memory to {attempt} ({code:?}); free some resources or use smaller ones"
        ),
        Code::ERROR_SURFACE_LOST_KHR | Code::ERROR_NATIVE_WINDOW_IN_USE_KHR => error!(
            Surface,
            "Vulkan cannot {attempt} ({code:?}); the window must be open and drawn to by nothing \
             else"
        ),
        _ => error!(Driver, "the Vulkan driver refused to {attempt} ({code:?})"),
    }
}

impl Gpu {
    #[inline]
    pub fn alive(&self) -> Result<()> {
        if self.health.lost.get() {
            Err(failure(vk::Result::ERROR_DEVICE_LOST, ""))
        } else {
            Ok(())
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

    pub fn new_command_pool(&self, flags: vk::CommandPoolCreateFlags) -> Result<vk::CommandPool> {
        let info =
            vk::CommandPoolCreateInfo::default().flags(flags).queue_family_index(self.family);
        // SAFETY: the device has a queue of this family.
        self.made(unsafe { self.device.create_command_pool(&info, None) }, "make a command pool")
    }

    pub fn new_commands(
        &self,
        pool: vk::CommandPool,
        level: vk::CommandBufferLevel,
    ) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: the pool is this device's, and only this thread uses it.
        let result = unsafe { self.device.allocate_command_buffers(&info) };
        self.made(result.map(|buffers| buffers[0]), "make a command buffer")
    }

    /// Starts recording into a command buffer that is new, or whose pool has been reset.
    pub fn begin_commands(
        &self,
        commands: vk::CommandBuffer,
        info: &vk::CommandBufferBeginInfo<'_>,
    ) -> Result<()> {
        // SAFETY: it is in the initial state, and only this thread uses its pool.
        self.check(unsafe { self.device.begin_command_buffer(commands, info) }, "record commands")
    }

    pub fn end_commands(&self, commands: vk::CommandBuffer) -> Result<()> {
        // SAFETY: it is recording, and every pass and marker that it began has ended.
        self.check(unsafe { self.device.end_command_buffer(commands) }, "record commands")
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

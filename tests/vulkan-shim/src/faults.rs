//! Counting objects, and failing calls on purpose.

use crate::with;
use ash::vk::{self, Result as Code};

/// Handles and pointers that only pass through.
type Opaque = *const std::ffi::c_void;

/// A kind of call that can be made to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// One that makes another object than a pipeline, or needs memory. It runs out of memory.
    Allocation,
    /// One that makes a pipeline, likewise. These come from several threads, in no fixed order.
    Pipeline,
    /// A submit or a wait. It loses the device, as does every one after it.
    Queue,
}

/// A failure to come.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// Which calls count.
    pub site: Site,
    /// How many of them succeed first.
    pub after: usize,
}

fn strikes(site: Site, name: &'static str) -> bool {
    with(|shim| {
        let Some(fault) = shim.fault.as_mut().filter(|fault| fault.site == site) else {
            return false;
        };
        let now = fault.after == 0;
        fault.after = fault.after.saturating_sub(1);
        if now {
            (shim.fault, shim.failed) = (None, Some(name));
            shim.lost |= site == Site::Queue;
        }
        now
    })
}

fn needs_memory(name: &'static str, call: impl FnOnce() -> Code) -> Code {
    let site = if name == "Pipeline" { Site::Pipeline } else { Site::Allocation };
    if strikes(site, name) { Code::ERROR_OUT_OF_DEVICE_MEMORY } else { call() }
}

fn makes(kind: &'static str, call: impl FnOnce() -> Code) -> Code {
    let code = needs_memory(kind, call);
    if code == Code::SUCCESS {
        with(|shim| {
            *shim.alive.entry(kind).or_default() += 1;
            shim.created += 1;
        });
    }
    code
}

fn ends(kind: &'static str, handle: u64, call: impl FnOnce()) {
    call();
    with(|shim| {
        let alive = shim.alive.entry(kind).or_default();
        *alive -= usize::from(handle != 0);
        shim.alive.retain(|_, alive| *alive > 0);
    });
}

/// Such objects are freed with their pool, so they count only as made.
fn takes_from_pool(name: &'static str, call: impl FnOnce() -> Code) -> Code {
    with(|shim| shim.created += 1);
    needs_memory(name, call)
}

fn is_lost(name: &'static str) -> bool {
    strikes(Site::Queue, name) || with(|shim| shim.lost)
}

/// The real wait still happens: after a real loss, too, nothing runs once a wait has returned.
fn waits(name: &'static str, code: Code) -> Code {
    if is_lost(name) { Code::ERROR_DEVICE_LOST } else { code }
}

macro_rules! with_plain_objects {
    ($($kind:literal: $create:ident, $destroy:ident;)+ => $($others:tt)+) => {
        hooks! {
            next = crate::below::<0>;
            $(
                fn $create(parent: Opaque, info: Opaque, host: Opaque, out: Opaque) -> Code
                = |next| makes($kind, || next(parent, info, host, out));
                fn $destroy(parent: Opaque, handle: u64, host: Opaque)
                = |next| ends($kind, handle, || next(parent, handle, host));
            )+
            $($others)+
        }
    };
}

with_plain_objects! {
    "Buffer": vkCreateBuffer, vkDestroyBuffer;
    "CommandPool": vkCreateCommandPool, vkDestroyCommandPool;
    "DescriptorPool": vkCreateDescriptorPool, vkDestroyDescriptorPool;
    "DescriptorSetLayout": vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout;
    "Fence": vkCreateFence, vkDestroyFence;
    "Framebuffer": vkCreateFramebuffer, vkDestroyFramebuffer;
    "Image": vkCreateImage, vkDestroyImage;
    "ImageView": vkCreateImageView, vkDestroyImageView;
    "Memory": vkAllocateMemory, vkFreeMemory;
    "PipelineCache": vkCreatePipelineCache, vkDestroyPipelineCache;
    "PipelineLayout": vkCreatePipelineLayout, vkDestroyPipelineLayout;
    "QueryPool": vkCreateQueryPool, vkDestroyQueryPool;
    "RenderPass": vkCreateRenderPass, vkDestroyRenderPass;
    "Sampler": vkCreateSampler, vkDestroySampler;
    "Semaphore": vkCreateSemaphore, vkDestroySemaphore;
    "ShaderModule": vkCreateShaderModule, vkDestroyShaderModule;
    "Surface": vkCreateXcbSurfaceKHR, vkDestroySurfaceKHR;
    "Swapchain": vkCreateSwapchainKHR, vkDestroySwapchainKHR;
    =>
    fn vkCreateInstance(info: Opaque, host: Opaque, out: Opaque) -> Code
    = |next| makes("Instance", || next(info, host, out));
    fn vkDestroyInstance(instance: Opaque, host: Opaque)
    = |next| ends("Instance", instance.addr() as u64, || next(instance, host));
    fn vkCreateDevice(gpu: Opaque, info: Opaque, host: Opaque, out: Opaque) -> Code
    = |next| makes("Device", || next(gpu, info, host, out));
    fn vkDestroyDevice(device: Opaque, host: Opaque) = |next| {
        with(|shim| shim.lost = false);
        ends("Device", device.addr() as u64, || next(device, host))
    };
    fn vkCreateRenderPass2(device: Opaque, info: Opaque, host: Opaque, out: Opaque) -> Code
    = |next| makes("RenderPass", || next(device, info, host, out));
    fn vkCreateRenderPass2KHR(device: Opaque, info: Opaque, host: Opaque, out: Opaque) -> Code
    = |next| makes("RenderPass", || next(device, info, host, out));
    fn vkCreateGraphicsPipelines(
        device: Opaque, cache: u64, count: u32, infos: Opaque, host: Opaque, out: Opaque,
    ) -> Code = |next| makes("Pipeline", || next(device, cache, count, infos, host, out));
    fn vkCreateComputePipelines(
        device: Opaque, cache: u64, count: u32, infos: Opaque, host: Opaque, out: Opaque,
    ) -> Code = |next| makes("Pipeline", || next(device, cache, count, infos, host, out));
    fn vkDestroyPipeline(device: Opaque, handle: u64, host: Opaque)
    = |next| ends("Pipeline", handle, || next(device, handle, host));

    fn vkAllocateCommandBuffers(device: Opaque, info: Opaque, out: Opaque) -> Code
    = |next| takes_from_pool("CommandBuffer", || next(device, info, out));
    fn vkAllocateDescriptorSets(device: Opaque, info: Opaque, out: Opaque) -> Code
    = |next| takes_from_pool("DescriptorSet", || next(device, info, out));
    fn vkBindBufferMemory(device: Opaque, buffer: u64, memory: u64, offset: u64) -> Code
    = |next| needs_memory("BindBufferMemory", || next(device, buffer, memory, offset));
    fn vkBindImageMemory(device: Opaque, image: u64, memory: u64, offset: u64) -> Code
    = |next| needs_memory("BindImageMemory", || next(device, image, memory, offset));
    fn vkMapMemory(device: Opaque, memory: u64, at: u64, size: u64, flags: u32, out: Opaque) -> Code
    = |next| needs_memory("MapMemory", || next(device, memory, at, size, flags, out));
    fn vkResetFences(device: Opaque, count: u32, fences: Opaque) -> Code
    = |next| needs_memory("ResetFences", || next(device, count, fences));
    fn vkResetCommandPool(device: Opaque, pool: u64, flags: u32) -> Code
    = |next| needs_memory("ResetCommandPool", || next(device, pool, flags));
    fn vkBeginCommandBuffer(commands: Opaque, info: Opaque) -> Code
    = |next| needs_memory("BeginCommandBuffer", || next(commands, info));
    fn vkEndCommandBuffer(commands: Opaque) -> Code
    = |next| needs_memory("EndCommandBuffer", || next(commands));

    fn vkQueueSubmit(queue: Opaque, count: u32, batches: Opaque, fence: u64) -> Code = |next| {
        if is_lost("QueueSubmit") {
            return Code::ERROR_DEVICE_LOST;
        }
        needs_memory("QueueSubmit", || next(queue, count, batches, fence))
    };
    fn vkWaitForFences(device: Opaque, count: u32, fences: Opaque, all: u32, time: u64) -> Code
    = |next| waits("WaitForFences", next(device, count, fences, all, time));
    fn vkGetFenceStatus(device: Opaque, fence: u64) -> Code
    = |next| waits("GetFenceStatus", next(device, fence));
    fn vkQueueWaitIdle(queue: Opaque) -> Code = |next| waits("QueueWaitIdle", next(queue));
}

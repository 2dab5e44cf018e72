//! The record of a device's memory, images, render passes and commands.

use crate::{Allocator, slice, tiler, with};
use ash::vk::{self, Result as Code};
use std::collections::HashMap;
use std::ffi::c_char;

/// An image, as the driver was told of it.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// The handle, which the driver may use again.
    pub raw: vk::Image,
    /// The texel format.
    pub format: vk::Format,
    /// Width and height.
    pub size: [u32; 2],
    /// How many mip levels it has.
    pub levels: u32,
    /// How many layers it has.
    pub layers: u32,
    /// Samples per texel.
    pub samples: u32,
    /// What it is for.
    pub usage: vk::ImageUsageFlags,
    /// Whether its memory is of the lazily allocated type.
    pub lazy: bool,
}

/// One attachment of a render pass.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// What is attached.
    pub image: Image,
    /// How colour or depth starts.
    pub load: vk::AttachmentLoadOp,
    /// How colour or depth ends.
    pub store: vk::AttachmentStoreOp,
    /// How stencil starts.
    pub stencil_load: vk::AttachmentLoadOp,
    /// How stencil ends.
    pub stencil_store: vk::AttachmentStoreOp,
}

/// A render pass that was begun.
#[derive(Clone, Debug)]
pub struct Pass {
    /// In the order of its framebuffer.
    pub attachments: Vec<Attachment>,
    /// How many colour attachments it resolves.
    pub color_resolves: usize,
    /// How many draws were recorded into it, leaving out those of reused secondaries.
    pub draws: usize,
    /// How many colour slots it has, used or not.
    pub color_slots: usize,
    /// How many clear values it was given.
    pub clear_values: usize,
}

/// A command that tests look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// A render pass begins.
    BeginPass,
    /// A query begins.
    BeginQuery,
    /// A direct dispatch.
    Dispatch,
    /// So many indirect draws in one call.
    DrawIndirect(u32),
    /// A copy of these aspects between images.
    CopyImage(vk::ImageAspectFlags),
}

fn note(commands: vk::CommandBuffer, command: Command) {
    with(|shim| shim.commands.push((commands, command)));
}

type Ops = [(vk::AttachmentLoadOp, vk::AttachmentStoreOp); 2];

#[derive(Default)]
pub(crate) struct Objects {
    pub physical: vk::PhysicalDevice,
    pub queue_family: u32,
    lazy_memory: HashMap<vk::DeviceMemory, bool>,
    allocations: Vec<vk::DeviceMemory>,
    memory_sizes: HashMap<vk::DeviceMemory, u64>,
    views: HashMap<vk::ImageView, vk::Image>,
    framebuffers: HashMap<vk::Framebuffer, Vec<vk::ImageView>>,
    passes: HashMap<vk::RenderPass, (Vec<Ops>, usize, usize)>,
}

pub(crate) fn newest(images: &mut [Image], raw: vk::Image) -> &mut Image {
    images.iter_mut().rfind(|image| image.raw == raw).expect("an image that was made")
}

fn count_draw() {
    with(|shim| shim.passes.last_mut().expect("an open pass").draws += 1);
}

/// Records a render pass from either version of its description.
macro_rules! note_pass {
    ($info:expr, $code:expr, $out:expr) => {{
        let (code, info) = ($code, &*$info);
        let attachments = slice(info.p_attachments, info.attachment_count).iter();
        let ops = attachments
            .map(|it| [(it.load_op, it.store_op), (it.stencil_load_op, it.stencil_store_op)])
            .collect();
        let subpass = &*info.p_subpasses;
        let resolves = slice(subpass.p_resolve_attachments, subpass.color_attachment_count);
        let resolves = resolves.iter().filter(|it| it.attachment != vk::ATTACHMENT_UNUSED).count();
        let slots = subpass.color_attachment_count as usize;
        with(|shim| shim.objects.passes.insert(*$out, (ops, resolves, slots)));
        code
    }};
}

hooks! {
    next = crate::below::<2>;

    fn vkCreateInstance(info: *const vk::InstanceCreateInfo, host: Allocator, out: *mut vk::Instance)
    -> Code = |next| {
        let code = next(info, host, out);
        with(|shim| {
            shim.real.clear();
            shim.instance = if code == Code::SUCCESS { *out } else { vk::Instance::null() };
        });
        code
    };
    fn vkDestroyInstance(instance: vk::Instance, host: Allocator) = |next| {
        next(instance, host);
        with(|shim| {
            shim.real.clear();
            shim.instance = vk::Instance::null();
        });
    };
    fn vkCreateDevice(
        gpu: vk::PhysicalDevice, info: *const vk::DeviceCreateInfo, host: Allocator,
        out: *mut vk::Device,
    ) -> Code = |next| {
        let family = (*(*info).p_queue_create_infos).queue_family_index;
        with(|shim| (shim.objects.physical, shim.objects.queue_family) = (gpu, family));
        let mut chain = (*info).p_next.cast::<vk::BaseInStructure>();
        while let Some(link) = chain.as_ref() {
            if link.s_type == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 {
                with(|shim| shim.features = (*chain.cast::<vk::PhysicalDeviceFeatures2>()).features);
            }
            chain = link.p_next;
        }
        next(gpu, info, host, out)
    };
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction
    = |next| next(device, name).map(|real| crate::hook(name).unwrap_or(real));

    fn vkAllocateMemory(
        device: vk::Device, info: *const vk::MemoryAllocateInfo, host: Allocator,
        out: *mut vk::DeviceMemory,
    ) -> Code = |next| {
        let (lazy, size) = (tiler::is_lazy((*info).memory_type_index), (*info).allocation_size);
        let taken = with(|shim| shim.objects.memory_sizes.values().sum::<u64>());
        if with(|shim| shim.disguise.memory_bytes).is_some_and(|all| taken + size > all) {
            return Code::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        let code = next(device, info, host, out);
        with(|shim| shim.objects.lazy_memory.insert(*out, lazy));
        with(|shim| shim.objects.memory_sizes.insert(*out, size));
        with(|shim| shim.objects.allocations.push(*out));
        code
    };
    fn vkFreeMemory(device: vk::Device, memory: vk::DeviceMemory, host: Allocator) = |next| {
        with(|shim| shim.objects.memory_sizes.remove(&memory));
        next(device, memory, host)
    };
    fn vkGetDeviceMemoryCommitment(device: vk::Device, memory: vk::DeviceMemory, out: *mut u64)
    = |next| {
        assert!(with(|shim| shim.objects.lazy_memory[&memory]), "only lazy memory has a commitment");
        next(device, memory, out)
    };
    fn vkCreateImage(
        device: vk::Device, info: *const vk::ImageCreateInfo, host: Allocator, out: *mut vk::Image,
    ) -> Code = |next| {
        let code = next(device, info, host, out);
        let vk::ImageCreateInfo { format, extent, mip_levels: levels, array_layers: layers, samples, usage, .. } = *info;
        let (size, samples) = ([extent.width, extent.height], samples.as_raw());
        with(|shim| shim.images.push(Image { raw: *out, format, size, levels, layers, samples, usage, lazy: false }));
        code
    };
    fn vkBindImageMemory(device: vk::Device, image: vk::Image, memory: vk::DeviceMemory, at: u64)
    -> Code = |next| {
        with(|shim| {
            newest(&mut shim.images, image).lazy = shim.objects.lazy_memory[&memory];
            shim.image_allocations.extend(shim.objects.allocations.iter().rposition(|it| *it == memory));
        });
        next(device, image, memory, at)
    };

    fn vkCreateImageView(
        device: vk::Device, info: *const vk::ImageViewCreateInfo, host: Allocator,
        out: *mut vk::ImageView,
    ) -> Code = |next| {
        let code = next(device, info, host, out);
        with(|shim| shim.objects.views.insert(*out, (*info).image));
        code
    };
    fn vkCreateFramebuffer(
        device: vk::Device, info: *const vk::FramebufferCreateInfo, host: Allocator,
        out: *mut vk::Framebuffer,
    ) -> Code = |next| {
        let code = next(device, info, host, out);
        let views = slice((*info).p_attachments, (*info).attachment_count).to_vec();
        with(|shim| shim.objects.framebuffers.insert(*out, views));
        code
    };
    fn vkCreateRenderPass(
        device: vk::Device, info: *const vk::RenderPassCreateInfo, host: Allocator,
        out: *mut vk::RenderPass,
    ) -> Code = |next| note_pass!(info, next(device, info, host, out), out);
    fn vkCreateRenderPass2(
        device: vk::Device, info: *const vk::RenderPassCreateInfo2, host: Allocator,
        out: *mut vk::RenderPass,
    ) -> Code = |next| note_pass!(info, next(device, info, host, out), out);
    fn vkCreateRenderPass2KHR(
        device: vk::Device, info: *const vk::RenderPassCreateInfo2, host: Allocator,
        out: *mut vk::RenderPass,
    ) -> Code = |next| note_pass!(info, next(device, info, host, out), out);
    fn vkCmdBeginRenderPass(
        commands: vk::CommandBuffer, info: *const vk::RenderPassBeginInfo,
        contents: vk::SubpassContents,
    ) = |next| {
        note(commands, Command::BeginPass);
        with(|shim| {
            let (ops, color_resolves, color_slots) = shim.objects.passes[&(*info).render_pass].clone();
            let views = shim.objects.framebuffers[&(*info).framebuffer].iter();
            let attachments = views.zip(ops).map(|(view, [(load, store), (stencil_load, stencil_store)])| {
                let image = *newest(&mut shim.images, shim.objects.views[view]);
                Attachment { image, load, store, stencil_load, stencil_store }
            });
            let attachments = attachments.collect();
            let clear_values = (*info).clear_value_count as usize;
            shim.passes.push(Pass { attachments, color_resolves, draws: 0, color_slots, clear_values });
        });
        next(commands, info, contents)
    };
    fn vkBeginCommandBuffer(commands: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo)
    -> Code = |next| {
        let secondary = (*info).flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        with(|shim| shim.secondaries_begun += usize::from(secondary));
        next(commands, info)
    };
    fn vkCmdDraw(commands: vk::CommandBuffer, count: u32, instances: u32, first: u32, base: u32)
    = |next| {
        count_draw();
        next(commands, count, instances, first, base)
    };
    fn vkCmdDrawIndexed(
        commands: vk::CommandBuffer, count: u32, instances: u32, first: u32, offset: i32, base: u32,
    ) = |next| {
        count_draw();
        next(commands, count, instances, first, offset, base)
    };
    fn vkCmdResolveImage(
        commands: vk::CommandBuffer, from: vk::Image, from_layout: vk::ImageLayout, to: vk::Image,
        to_layout: vk::ImageLayout, count: u32, regions: *const vk::ImageResolve,
    ) = |next| {
        with(|shim| shim.resolve_commands += 1);
        next(commands, from, from_layout, to, to_layout, count, regions)
    };
    fn vkCmdBeginQuery(commands: vk::CommandBuffer, pool: vk::QueryPool, index: u32, flags: u32)
    = |next| {
        note(commands, Command::BeginQuery);
        next(commands, pool, index, flags)
    };
    fn vkCmdFillBuffer(commands: vk::CommandBuffer, to: vk::Buffer, at: u64, size: u64, word: u32)
    = |next| {
        with(|shim| shim.fills.push([at, size]));
        next(commands, to, at, size, word)
    };
    fn vkCreateCommandPool(
        device: vk::Device, info: *const vk::CommandPoolCreateInfo, host: Allocator,
        out: *mut vk::CommandPool,
    ) -> Code = |next| {
        with(|shim| shim.command_pools.push((*info).flags));
        next(device, info, host, out)
    };
    fn vkCmdDispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) = |next| {
        note(commands, Command::Dispatch);
        next(commands, x, y, z)
    };
    fn vkCmdDrawIndirect(commands: vk::CommandBuffer, from: vk::Buffer, at: u64, count: u32, stride: u32)
    = |next| {
        note(commands, Command::DrawIndirect(count));
        next(commands, from, at, count, stride)
    };
    fn vkCmdCopyImage(
        commands: vk::CommandBuffer, from: vk::Image, from_layout: vk::ImageLayout, to: vk::Image,
        to_layout: vk::ImageLayout, count: u32, regions: *const vk::ImageCopy,
    ) = |next| {
        note(commands, Command::CopyImage((*regions).src_subresource.aspect_mask));
        next(commands, from, from_layout, to, to_layout, count, regions)
    };
    fn vkCreateBuffer(
        device: vk::Device, info: *const vk::BufferCreateInfo, host: Allocator, out: *mut vk::Buffer,
    ) -> Code = |next| {
        with(|shim| shim.buffer_sizes.push((*info).size));
        next(device, info, host, out)
    };
        fn vkCreateShaderModule(
        device: vk::Device, info: *const vk::ShaderModuleCreateInfo, host: Allocator,
        out: *mut vk::ShaderModule,
    ) -> Code = |next| {
        const CAPABILITY_MULTI_VIEW: [u32; 2] = [2 << 16 | 17, 4439];
        let words = slice((*info).p_code, (*info).code_size as u32 / 4);
        let declares = words.windows(2).any(|pair| pair == CAPABILITY_MULTI_VIEW);
        with(|shim| shim.multiview_shaders += usize::from(declares));
        next(device, info, host, out)
    };
    fn vkCreateSampler(
        device: vk::Device, info: *const vk::SamplerCreateInfo, host: Allocator,
        out: *mut vk::Sampler,
    ) -> Code = |next| {
        with(|shim| shim.sampler_max_lods.push((*info).max_lod));
        next(device, info, host, out)
    };
}

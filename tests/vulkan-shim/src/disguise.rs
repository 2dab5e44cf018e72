//! Makes the real device look and act as the [`Disguise`](crate::Disguise) says.

use crate::{Allocator, list, slice, with};
use ash::vk::{self, Result as Code};
use std::ffi::c_char;

fn disguise(properties: &mut vk::PhysicalDeviceProperties) {
    let disguise = with(|shim| shim.disguise);
    if disguise.vulkan_1_1 {
        properties.api_version = vk::API_VERSION_1_1;
    }
    properties.vendor_id = disguise.vendor.unwrap_or(properties.vendor_id);
    properties.device_id = disguise.model.unwrap_or(properties.device_id);
    if disguise.least_limits {
        properties.limits.max_bound_descriptor_sets = 4;
        properties.limits.max_push_constants_size = 128;
    }
}

fn stored(format: vk::Format) -> vk::Format {
    let ignored = format == vk::Format::R8G8B8A8_SRGB && with(|shim| shim.disguise.ignores_srgb);
    if ignored { vk::Format::R8G8B8A8_UNORM } else { format }
}

hooks! {
    next = crate::below::<3>;

    fn vkGetPhysicalDeviceProperties(gpu: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties)
    = |next| {
        next(gpu, out);
        disguise(&mut *out);
    };
    fn vkGetPhysicalDeviceProperties2(
        gpu: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2,
    ) = |next| {
        next(gpu, out);
        disguise(&mut (*out).properties);
        let mut chain = (*out).p_next.cast::<vk::BaseOutStructure>();
        while let Some(link) = chain.as_ref() {
            let following = link.p_next;
            if link.s_type == vk::StructureType::PHYSICAL_DEVICE_DRIVER_PROPERTIES
                && let Some(driver) = with(|shim| shim.disguise.driver)
            {
                (*chain.cast::<vk::PhysicalDeviceDriverProperties>()).driver_id = driver;
            }
            chain = following;
        }
    };
    fn vkGetPhysicalDeviceFeatures2(gpu: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2)
    = |next| {
        next(gpu, out);
        if with(|shim| shim.disguise.single_indirect_draws) {
            (*out).features.multi_draw_indirect = vk::FALSE;
        }
    };
    fn vkEnumerateDeviceExtensionProperties(
        gpu: vk::PhysicalDevice, layer: *const c_char, count: *mut u32,
        out: *mut vk::ExtensionProperties,
    ) -> Code = |next| {
        let (mut all, mut found) = (vec![vk::ExtensionProperties::default(); 1024], 1024);
        assert_eq!(next(gpu, layer, &mut found, all.as_mut_ptr()), Code::SUCCESS);
        all.truncate(found as usize);
        let hidden = with(|shim| shim.disguise.hidden_extensions);
        all.retain(|it| !hidden.contains(&it.extension_name_as_c_str().unwrap_or_default()));
        list(&all, count, out)
    };

    fn vkCreateImage(
        device: vk::Device, info: *const vk::ImageCreateInfo, host: Allocator, out: *mut vk::Image,
    ) -> Code = |next| next(device, &(*info).format(stored((*info).format)), host, out);
    fn vkCreateImageView(
        device: vk::Device, info: *const vk::ImageViewCreateInfo, host: Allocator,
        out: *mut vk::ImageView,
    ) -> Code = |next| next(device, &(*info).format(stored((*info).format)), host, out);
    fn vkCreateRenderPass(
        device: vk::Device, info: *const vk::RenderPassCreateInfo, host: Allocator,
        out: *mut vk::RenderPass,
    ) -> Code = |next| {
        let attachments = slice((*info).p_attachments, (*info).attachment_count).iter();
        let attachments: Vec<_> = attachments.map(|it| it.format(stored(it.format))).collect();
        next(device, &(*info).attachments(&attachments), host, out)
    };
    fn vkCreateShaderModule(
        device: vk::Device, info: *const vk::ShaderModuleCreateInfo, host: Allocator,
        out: *mut vk::ShaderModule,
    ) -> Code = |next| {
        const CONSTANT: u32 = 4 << 16 | 43;
        let mut words = slice((*info).p_code, (*info).code_size as u32 / 4).to_vec();
        if let Some(highest) = with(|shim| shim.disguise.highest_constant) {
            for at in 3..words.len() {
                if [words[at - 3], words[at]] == [CONSTANT, u32::MAX] {
                    words[at] = highest;
                }
            }
        }
        next(device, &(*info).code(&words), host, out)
    };
    fn vkGetPipelineCacheData(device: vk::Device, cache: vk::PipelineCache, size: *mut usize, out: *mut u8)
    -> Code = |next| match next(device, cache, size, out) {
        Code::SUCCESS if !out.is_null() && with(|shim| shim.disguise.withholds_cache) => Code::INCOMPLETE,
        code => code,
    };
    fn vkCmdPipelineBarrier(
        commands: vk::CommandBuffer, before: vk::PipelineStageFlags, after: vk::PipelineStageFlags,
        flags: vk::DependencyFlags, memory_count: u32, memory: *const vk::MemoryBarrier,
        buffer_count: u32, buffers: *const vk::BufferMemoryBarrier, image_count: u32,
        images: *const vk::ImageMemoryBarrier,
    ) = |next| {
        with(|shim| shim.barriers.push([before, after]));
        // Layout transitions stay, so that the hazard is the only fault.
        let memory_count = if with(|shim| shim.disguise.weak_barriers) { 0 } else { memory_count };
        next(
            commands, before, after, flags, memory_count, memory, buffer_count, buffers,
            image_count, images,
        )
    };
}

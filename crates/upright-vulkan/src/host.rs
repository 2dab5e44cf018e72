//! The plain types through which a host program shares a device, its images and its commands.

use ash::vk;
use std::ffi::CStr;

/// The Vulkan objects under a device.
#[derive(Clone)]
pub struct Handles {
    /// The loader's functions.
    pub entry: ash::Entry,
    /// The instance.
    pub instance: ash::Instance,
    /// The GPU.
    pub physical_device: vk::PhysicalDevice,
    /// The logical device.
    pub device: ash::Device,
    /// The family of `queue`. It has graphics and compute.
    pub queue_family: u32,
    /// The one queue that upright submits to.
    pub queue: vk::Queue,
}

/// What a host made its instance and device with. upright uses nothing that is left out.
#[derive(Clone, Copy)]
pub struct Enabled<'a> {
    /// The instance's `apiVersion`; 1.1 or later.
    pub api_version: u32,
    /// The device's features, with `robustBufferAccess` and `independentBlend` among them.
    pub features: vk::PhysicalDeviceFeatures,
    /// The instance's and the device's extensions.
    pub extensions: &'a [&'static CStr],
}

/// The Vulkan image of a texture.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// The handle.
    pub raw: vk::Image,
    /// The format that it really has.
    pub format: vk::Format,
    /// The layout of all its levels and layers between submissions, and around raw commands.
    pub layout: vk::ImageLayout,
}

/// What raw commands are recorded with.
///
/// A barrier on all stages and all memory comes before them and after them. They end every render
/// pass, query and marker that they begin, and leave each image in the layout that it came in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawPass {
    /// A primary command buffer that is recording, outside any render pass.
    pub command_buffer: vk::CommandBuffer,
    /// The images of the textures that were declared, in order.
    pub images: Vec<Image>,
    /// The buffers that were declared, in order.
    pub buffers: Vec<vk::Buffer>,
}

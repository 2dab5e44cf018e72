//! Sharing a device and its images with a host program.

use crate::Vulkan;
use crate::gpu::Device;
use crate::image::Image;
use crate::instance::{Extensions, Instance};
use crate::open::{Opened, best_device, require};
use ash::vk;
use std::ffi::CStr;
use std::rc::Rc;
use upright_core::backend::{BufferId, ImageId, Options};
use upright_core::{ImageDesc, Result, ensure};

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

/// Like [`open`](crate::open), through other entry points than the system loader's.
///
/// # Safety
/// The entry's functions implement Vulkan, and stay callable until the device is dropped.
pub unsafe fn open_with(entry: ash::Entry, options: &Options) -> Result<Vulkan> {
    // SAFETY: the caller's promise.
    best_device(unsafe { Instance::new(entry, options) }?, options)
}

/// Draws with a host's device, and never destroys it.
///
/// # Safety
/// The handles belong together, were made as `enabled` says, and outlive the result. Nothing else
/// uses the queue during a call to the result, or while it is dropped.
pub unsafe fn adopt(handles: Handles, enabled: &Enabled<'_>, options: &Options) -> Result<Vulkan> {
    let Handles { entry, instance, physical_device: physical, device, queue_family, queue } =
        handles;
    // SAFETY: the caller promises that the physical device is the instance's.
    let (properties, families) = unsafe {
        let properties = instance.get_physical_device_properties(physical);
        (properties, instance.get_physical_device_queue_family_properties(physical))
    };
    let api_version = enabled.api_version.min(properties.api_version);
    require(api_version, &enabled.features)?;
    let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    ensure!(
        families.get(queue_family as usize).is_some_and(|it| it.queue_flags.contains(needed)),
        NoDevice,
        "queue family {queue_family} lacks graphics or compute; give a queue that has both"
    );
    let extensions = || Extensions(enabled.extensions.to_vec());
    let mut instance = Instance::borrowed(entry, instance, extensions());
    instance.collect_messages(options.debug)?;
    let opened = Opened {
        device: Device { raw: device, owned: false },
        instance: Rc::new(instance),
        physical,
        family: queue_family,
        queue,
        api_version,
        features: enabled.features,
        extensions: extensions(),
    };
    Vulkan::new(opened, options)
}

impl Vulkan {
    /// The objects under this device. They are valid until it is dropped.
    pub fn handles(&self) -> Handles {
        Handles {
            entry: self.gpu.instance.entry.clone(),
            instance: self.gpu.instance.raw.clone(),
            physical_device: self.gpu.physical,
            device: self.gpu.device.raw.clone(),
            queue_family: self.gpu.family,
            queue: self.gpu.queue,
        }
    }

    /// Gives an id to a host's image. Destroying the id leaves the image alone.
    ///
    /// # Safety
    /// The image is this device's, is as `desc` says, has the usage flags for all that is done
    /// with it, and outlives the id. Each submission finds all of it in `layout`, and leaves it so.
    pub unsafe fn wrap_image(
        &mut self,
        raw: vk::Image,
        desc: &ImageDesc,
        layout: vk::ImageLayout,
    ) -> ImageId {
        let image = Image::new(raw, None, desc, self.formats.raw(desc.format), layout);
        ImageId(self.images.all.insert(image))
    }

    /// An image's handle and format, and the layout that submissions leave it in.
    pub fn raw_image(&self, id: ImageId) -> (vk::Image, vk::Format, vk::ImageLayout) {
        let image = &self.images[id];
        (image.raw, image.format, image.rest)
    }

    /// A buffer's handle.
    pub fn raw_buffer(&self, id: BufferId) -> vk::Buffer {
        self.buffers[id]
    }
}

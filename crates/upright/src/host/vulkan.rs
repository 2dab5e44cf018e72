//! Sharing a Vulkan device and its images with a host program.
//!
//! upright and its host take turns on one queue. What the host submits between two frames runs
//! between them, and each side's work must be fenced off from the other's: the host starts and
//! ends its commands with a barrier on all stages and all memory, and leaves each shared image in
//! the layout that it found it in.
#![allow(unsafe_code)]

use crate::{Buffer, Device, DeviceBuilder, Texture, TextureBuilder};
use ash::vk;
use upright_core::{Backend, Result, ensure};
use upright_vulkan::Vulkan;

pub use upright_vulkan::{Enabled, Handles, ash};

/// The Vulkan image of a [`Texture`].
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// The handle.
    pub raw: vk::Image,
    /// The format that it really has.
    pub format: vk::Format,
    /// The layout of all its levels and layers between submissions.
    pub layout: vk::ImageLayout,
}

impl DeviceBuilder {
    /// Opens the best GPU through these entry points, in place of the system's Vulkan loader.
    ///
    /// # Safety
    /// The entry's functions implement Vulkan, and stay callable until the device is dropped.
    pub unsafe fn open_vulkan(self, entry: ash::Entry) -> Result<Device> {
        self.finish(|builder| {
            let options = builder.options_for(Backend::Vulkan);
            // SAFETY: the caller's promise.
            Ok(Box::new(unsafe { upright_vulkan::open_with(entry, &options) }?))
        })
    }

    /// Draws with a host's Vulkan device, which upright never destroys.
    ///
    /// # Safety
    /// The handles belong together, were made as `enabled` says, and outlive the [`Device`].
    /// Nothing else uses the queue during a call that takes the `Device`, one of its frames or one
    /// of its readbacks, or while these are dropped.
    pub unsafe fn adopt_vulkan(self, handles: Handles, enabled: &Enabled<'_>) -> Result<Device> {
        self.finish(|builder| {
            let options = builder.options_for(Backend::Vulkan);
            // SAFETY: the caller's promise.
            Ok(Box::new(unsafe { upright_vulkan::adopt(handles, enabled, &options) }?))
        })
    }
}

impl Device {
    /// The Vulkan objects under this device.
    ///
    /// # Safety
    /// The caller destroys none of them, destroys all that it makes with them before this device
    /// is dropped, and uses the queue only between calls to upright, as the
    /// [module](crate::vulkan) describes.
    pub unsafe fn vulkan_handles(&self) -> Result<Handles> {
        Ok(self.state().driver_as::<Vulkan>()?.handles())
    }
}

impl TextureBuilder<'_> {
    /// Makes a texture of a host's image, which keeps its contents and is never destroyed or
    /// resized. To draw into it, build a target on it with the [`Origin`](crate::Origin) that the
    /// host expects.
    ///
    /// `layout` is `GENERAL` for a storage texture, and that or `SHADER_READ_ONLY_OPTIMAL` for one
    /// that is sampled or has mipmaps. One that is only drawn into or copied can have any other.
    ///
    /// # Safety
    /// The image is this device's, has memory and optimal tiling, has the shape, format, levels
    /// and samples of this builder, and has the usage flags for all that is done with the texture.
    /// Each submission finds all of it in `layout`. It lives until the texture, and all that holds
    /// the texture, has been dropped and [`Device::wait_idle`] has returned.
    pub unsafe fn wrap_vulkan(
        self,
        device: &Device,
        image: vk::Image,
        layout: vk::ImageLayout,
    ) -> Result<Texture> {
        self.wrap(device, |state, desc| {
            ensure!(
                !matches!(layout, vk::ImageLayout::UNDEFINED | vk::ImageLayout::PREINITIALIZED),
                Invalid,
                "no image can be left in the layout {layout:?}; move it to GENERAL first"
            );
            // SAFETY: the caller's promise.
            Ok(unsafe { state.driver_as::<Vulkan>()?.wrap_image(image, desc, layout) })
        })
    }
}

impl Texture {
    /// Its Vulkan image, after submitting all uploads to it. What was never written is zero.
    ///
    /// # Safety
    /// The caller never destroys the image, and its work on the image has finished before the
    /// texture is dropped, resized or destroyed. See also the [module](crate::vulkan).
    pub unsafe fn vulkan_image(&self, device: &Device) -> Result<Image> {
        device.state().driver_as::<Vulkan>()?;
        let id = self.image_for_host(device)?;
        let (raw, format, layout) = device.state().driver_as::<Vulkan>()?.raw_image(id);
        Ok(Image { raw, format, layout })
    }
}

impl Buffer {
    /// Its Vulkan buffer, after submitting all uploads to it.
    ///
    /// # Safety
    /// The caller never destroys the buffer, and its work on the buffer has finished before this
    /// one is dropped. See also the [module](crate::vulkan).
    pub unsafe fn vulkan_buffer(&self, device: &Device) -> Result<vk::Buffer> {
        let state = &mut *device.state();
        let id = self.id_for_host(state)?;
        Ok(state.driver_as::<Vulkan>()?.raw_buffer(id))
    }
}

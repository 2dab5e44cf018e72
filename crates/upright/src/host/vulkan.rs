//! Sharing a Vulkan device and its images with a host program.
//!
//! upright and its host take turns on one queue. What the host submits between two frames runs
//! between them, and each side's work must be fenced off from the other's: the host starts and
//! ends its commands with a barrier on all stages and all memory, and leaves each shared image in
//! the layout that it found it in.
#![allow(unsafe_code)]

use super::common::{lend_buffer, lend_texture, record_raw, with_backend, wrap};
use crate::{Buffer, Device, DeviceBuilder, Frame, Resource, Texture, TextureBuilder};
use ash::vk;
use upright_core::{Backend, Result, ensure};
use upright_vulkan::Vulkan;

pub use upright_vulkan::{Enabled, Handles, Image, RawPass, ash};

impl DeviceBuilder {
    /// Opens the best GPU through these entry points, in place of the system's Vulkan loader.
    ///
    /// # Errors
    /// `NoDevice` if there is no GPU with Vulkan 1.1 and what upright needs of it.
    ///
    /// # Safety
    /// The entry's functions implement Vulkan, and stay callable until the device is dropped.
    pub unsafe fn open_vulkan(self, entry: ash::Entry) -> Result<Device> {
        self.finish(|builder| {
            let options = builder.options_for(Backend::Vulkan);
            // SAFETY: the caller's promise.
            unsafe { upright_vulkan::open_with(entry, &options) }
        })
    }

    /// Draws with a host's Vulkan device, which upright never destroys.
    ///
    /// # Errors
    /// `NoDevice` if there is no GPU with Vulkan 1.1 and what upright needs of it.
    ///
    /// # Safety
    /// The handles belong together, were made as `enabled` says, and outlive the [`Device`].
    /// Nothing else uses the queue during a call that takes the `Device`, one of its frames or one
    /// of its readbacks, or while these are dropped.
    pub unsafe fn adopt_vulkan(self, handles: Handles, enabled: &Enabled<'_>) -> Result<Device> {
        self.finish(|builder| {
            let options = builder.options_for(Backend::Vulkan);
            // SAFETY: the caller's promise.
            unsafe { upright_vulkan::adopt(handles, enabled, &options) }
        })
    }

    /// Like [`adopt_vulkan`](Self::adopt_vulkan), and also uses what the chain of features that the
    /// device was made with has turned on: multiview, 16-bit floats and more.
    ///
    /// # Errors
    /// `NoDevice` if there is no GPU with Vulkan 1.1 and what upright needs of it.
    ///
    /// # Safety
    /// As there, and `features` is the head of that chain.
    pub unsafe fn adopt_vulkan_with_features(
        self,
        handles: Handles,
        enabled: &Enabled<'_>,
        features: &vk::PhysicalDeviceFeatures2<'_>,
    ) -> Result<Device> {
        self.finish(|builder| {
            let options = builder.options_for(Backend::Vulkan);
            // SAFETY: the caller's promise.
            unsafe { upright_vulkan::adopt_with_features(handles, enabled, features, &options) }
        })
    }
}

impl Device {
    /// The Vulkan objects under this device.
    ///
    /// # Errors
    /// `Invalid` if the device is not on Vulkan, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller destroys none of them, destroys all that it makes with them before this device
    /// is dropped, and uses the queue only between calls to upright, as the
    /// [module](crate::vulkan) describes.
    pub unsafe fn vulkan_handles(&self) -> Result<Handles> {
        with_backend(self, |vulkan: &mut Vulkan| Ok(vulkan.handles()))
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
    /// # Errors
    /// `Invalid` if the device is not on Vulkan, or if this cannot be shared, as during a frame.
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
        wrap(&self, device, |vulkan: &mut Vulkan, desc| {
            ensure!(
                !matches!(layout, vk::ImageLayout::UNDEFINED | vk::ImageLayout::PREINITIALIZED),
                Invalid,
                "no image can be left in the layout {layout:?}; move it to GENERAL first"
            );
            // SAFETY: the caller's promise.
            Ok(unsafe { vulkan.wrap_image(image, desc, layout) })
        })
    }
}

impl Texture {
    /// Its Vulkan image, after submitting all uploads to it. What was never written is zero.
    ///
    /// # Errors
    /// `Invalid` if the device is not on Vulkan, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller never destroys the image, and its work on the image has finished before the
    /// texture is dropped, resized or destroyed. See also the [module](crate::vulkan).
    pub unsafe fn vulkan_image(&self, device: &Device) -> Result<Image> {
        lend_texture(self, device, |vulkan: &mut Vulkan, id| {
            let (raw, format, layout) = vulkan.raw_image(id);
            Ok(Image { raw, format, layout })
        })
    }
}

impl Buffer {
    /// Its Vulkan buffer, after submitting all uploads to it.
    ///
    /// # Errors
    /// `Invalid` if the device is not on Vulkan, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller never destroys the buffer, and its work on the buffer has finished before this
    /// one is dropped. See also the [module](crate::vulkan).
    pub unsafe fn vulkan_buffer(&self, device: &Device) -> Result<vk::Buffer> {
        lend_buffer(self, device, |vulkan: &mut Vulkan, id| Ok(vulkan.raw_buffer(id)))
    }
}

impl Frame<'_> {
    /// Records Vulkan calls of your own between two passes, as for an upscaler or for ray tracing.
    ///
    /// `calls` runs inside [`submit`](Self::submit), and sees all that was written before it. It is
    /// given the textures and buffers of `reads`, then those of `writes`. Its command
    /// buffer is outside any render pass.
    ///
    /// # Safety
    /// The commands are valid, use no object of upright's but those, write only those of `writes`,
    /// and leave each image in the layout that they found it in. The closure neither ends nor
    /// submits the command buffer. What else the commands use lives until the GPU has run them.
    pub unsafe fn raw_vulkan(
        &mut self,
        name: &str,
        reads: &[Resource<'_>],
        writes: &[Resource<'_>],
        calls: impl FnOnce(&RawPass) + 'static,
    ) {
        record_raw::<Vulkan, _>(self, name, [reads, writes], calls);
    }
}

//! Images, their views and the layouts that they rest in.

use crate::gpu::Gpu;
use crate::memory::{Memory, Purpose};
use crate::{Vulkan, convert};
use ash::prelude::VkResult;
use ash::vk::{self, ImageAspectFlags as Aspect, ImageLayout, ImageUsageFlags as Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::{Index, IndexMut};
use upright_core::backend::{ImageId, View};
use upright_core::{ImageDesc, ImageUsage, Result, Slab, TextureKind, ensure, error};

pub(crate) struct Image {
    pub raw: vk::Image,
    /// `None` for a host's image.
    pub memory: Option<Memory>,
    pub desc: ImageDesc,
    pub format: vk::Format,
    /// The layout of every subresource between steps.
    pub rest: ImageLayout,
    /// By what they show, and whether that includes stencil.
    views: FxHashMap<(View, bool), vk::ImageView>,
    /// The cached framebuffers that it is part of.
    pub framebuffers: FxHashSet<u32>,
    /// Images that resolves into this one pass through; see `detour`.
    pub stand_ins: Vec<ImageId>,
}

impl Image {
    pub fn new(
        raw: vk::Image,
        memory: Option<Memory>,
        desc: &ImageDesc,
        format: vk::Format,
        rest: ImageLayout,
    ) -> Self {
        let (views, framebuffers, stand_ins) = Default::default();
        Self { raw, memory, desc: *desc, format, rest, views, framebuffers, stand_ins }
    }

    /// What shaders and copies see: never stencil.
    pub fn main_aspect(&self) -> Aspect {
        if self.desc.format.is_depth() { Aspect::DEPTH } else { Aspect::COLOR }
    }

    pub fn all_aspects(&self) -> Aspect {
        if self.desc.format.has_stencil() {
            Aspect::DEPTH | Aspect::STENCIL
        } else {
            self.main_aspect()
        }
    }

    pub fn layers(&self, level: u32, first: u32, count: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers {
            aspect_mask: self.main_aspect(),
            mip_level: level,
            base_array_layer: first,
            layer_count: count,
        }
    }

    /// The cached view, for an attachment or else for shaders.
    pub fn view(&mut self, gpu: &Gpu, view: View, attached: bool) -> Result<vk::ImageView> {
        let key = (view, attached && self.desc.format.has_stencil());
        if let Some(&raw) = self.views.get(&key) {
            return Ok(raw);
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(convert::view_type(view.kind))
            .format(self.format)
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: if attached { self.all_aspects() } else { self.main_aspect() },
                base_mip_level: view.first_level.into(),
                level_count: view.levels.into(),
                base_array_layer: view.layer.into(),
                layer_count: if view.kind == TextureKind::D2 { 1 } else { self.desc.layers() },
            });
        // SAFETY: by the contract the view lies inside the image and suits its kind.
        let raw =
            gpu.made(unsafe { gpu.device.create_image_view(&info, None) }, "make an image view")?;
        self.views.insert(key, raw);
        Ok(raw)
    }
}

#[derive(Default)]
pub(crate) struct Images {
    pub all: Slab<Image>,
    /// Those that the next submission must first bring into their resting layout.
    pub fresh: FxHashSet<u32>,
}

impl Index<ImageId> for Images {
    type Output = Image;

    #[inline]
    fn index(&self, id: ImageId) -> &Image {
        &self.all[id.0]
    }
}

impl IndexMut<ImageId> for Images {
    #[inline]
    fn index_mut(&mut self, id: ImageId) -> &mut Image {
        &mut self.all[id.0]
    }
}

pub(crate) fn attachment_layout(depth: bool) -> ImageLayout {
    if depth {
        ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
    } else {
        ImageLayout::COLOR_ATTACHMENT_OPTIMAL
    }
}

pub(crate) fn create_info(
    desc: &ImageDesc,
    format: vk::Format,
    renderable: bool,
) -> vk::ImageCreateInfo<'static> {
    let volume = desc.kind == TextureKind::D3;
    let texture = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let mut usage = match desc.usage {
        ImageUsage::Texture => texture,
        ImageUsage::Storage => texture | Usage::STORAGE,
        ImageUsage::Transient => Usage::TRANSIENT_ATTACHMENT,
    };
    if renderable && !volume {
        let depth = desc.format.is_depth();
        usage |= if depth { Usage::DEPTH_STENCIL_ATTACHMENT } else { Usage::COLOR_ATTACHMENT };
    }
    let cube = desc.kind == TextureKind::Cube;
    vk::ImageCreateInfo::default()
        .flags(if cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
        .image_type(if volume { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
        .format(format)
        .extent(convert::extent(desc.size, if volume { desc.depth } else { 1 }))
        .mip_levels(desc.levels)
        .array_layers(desc.layers())
        .samples(vk::SampleCountFlags::from_raw(desc.samples))
        .usage(usage)
}

/// The limits of images like this one, if the device has any.
pub(crate) fn supported(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    info: &vk::ImageCreateInfo<'_>,
) -> VkResult<vk::ImageFormatProperties> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
    // SAFETY: the physical device is the instance's, and any combination may be asked about.
    unsafe {
        instance.get_physical_device_image_format_properties(
            physical, format, image_type, tiling, usage, flags,
        )
    }
}

impl Vulkan {
    /// Refuses the rare images that are within `Caps` and still beyond the device.
    fn check_image(&self, desc: &ImageDesc, info: &vk::ImageCreateInfo<'_>) -> Result<()> {
        let bytes = desc.bytes(self.caps.native.wide_depth_stencil);
        // Every device can allocate 1 GiB, and has plain images of the formats that it reports.
        if desc.kind == TextureKind::D2 && bytes <= 1 << 29 {
            return Ok(());
        }
        let ImageDesc { kind, format, .. } = desc;
        let limits = match supported(&self.gpu.instance.raw, self.gpu.physical, info) {
            Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Err(error!(
                Format,
                "this GPU has no {kind:?} textures of {format:?}; use another format"
            )),
            other => self.gpu.check(other, "describe an image"),
        }?;
        let most = limits.max_resource_size.min(self.gpu.largest_allocation);
        ensure!(
            bytes <= most,
            OutOfMemory,
            "it takes {bytes} bytes, and this GPU's images hold at most {most}; make it smaller"
        );
        Ok(())
    }

    pub(crate) fn new_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        let gpu = &self.gpu;
        let format = self.formats.raw(desc.format);
        let info = create_info(desc, format, self.caps.format(desc.format).renderable);
        self.check_image(desc, &info)?;
        // SAFETY: the description fits `Caps` by the contract, and the device by the check above.
        let raw = gpu.made(unsafe { gpu.device.create_image(&info, None) }, "make an image")?;
        let (purpose, rest) = match desc.usage {
            ImageUsage::Texture if !gpu.quirks.ignores_layouts => {
                (Purpose::Image, ImageLayout::SHADER_READ_ONLY_OPTIMAL)
            }
            ImageUsage::Texture | ImageUsage::Storage => (Purpose::Image, ImageLayout::GENERAL),
            ImageUsage::Transient => {
                (Purpose::Lazy(raw), attachment_layout(desc.format.is_depth()))
            }
        };
        // SAFETY: the image was just made, and nothing has used it.
        let memory = unsafe {
            gpu.back(
                raw,
                gpu.device.get_image_memory_requirements(raw),
                purpose,
                |memory, offset| gpu.device.bind_image_memory(raw, memory, offset),
            )
        }?;
        gpu.name(raw, name);
        let id = self.images.all.insert(Image::new(raw, Some(memory), desc, format, rest));
        // A transient image starts every pass from an undefined layout.
        if desc.usage != ImageUsage::Transient {
            self.images.fresh.insert(id);
        }
        Ok(ImageId(id))
    }

    pub(crate) fn destroy_image(&mut self, id: ImageId) {
        self.evict_framebuffers(id);
        self.images.fresh.remove(&id.0);
        let image = self.images.all.remove(id.0);
        for stand_in in image.stand_ins {
            self.destroy_image(stand_in);
        }
        for view in image.views.into_values() {
            // SAFETY: by the contract no submission uses the image, and its framebuffers are gone.
            unsafe { self.gpu.destroy(view) };
        }
        if let Some(memory) = image.memory {
            // SAFETY: as for its views.
            unsafe { self.gpu.destroy(image.raw) };
            self.gpu.free(memory);
        }
    }
}

//! Images, their views and the layouts that they rest in.
//!
//! An image's resting layout is the one that its descriptors name. It is chosen so that whatever
//! may happen while shaders read the image needs no other. A new image is brought into it by the
//! next submission.

use crate::convert;
use crate::device::formats::{TEXTURE_USAGE, attachment_usage, image_limits};
use crate::device::gpu::Gpu;
use crate::device::memory::{Memory, Purpose};
use crate::host;
use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageCreateFlags as Flags, ImageLayout,
    ImageUsageFlags as Usage,
};
use std::ops::{Index, IndexMut};
use upright_core::backend::{ImageId, View};
use upright_core::step::Subimage;
use upright_core::{
    Format, ImageDesc, ImageUsage, Map, Result, Set, Slab, TextureKind, bail, ensure,
};

/// All that tells one view of an image from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ViewKey {
    kind: TextureKind,
    aspects: Aspect,
    /// The first, and how many.
    levels: [u32; 2],
    layers: [u32; 2],
    /// For a view in the counterpart format, what it is for.
    reinterpreted: Option<Usage>,
}

pub(crate) struct Image {
    pub raw: vk::Image,
    /// `None` for a host's image.
    pub memory: Option<Memory>,
    pub desc: ImageDesc,
    format: vk::Format,
    /// The layout of every subresource between steps.
    pub rest: ImageLayout,
    views: Map<ViewKey, vk::ImageView>,
}

impl Image {
    pub fn is_volume(&self) -> bool {
        self.desc.kind == TextureKind::D3
    }

    /// What shaders and copies see: never stencil.
    pub fn main_aspect(&self) -> Aspect {
        if self.desc.format.is_depth() { Aspect::DEPTH } else { Aspect::COLOR }
    }

    pub fn all_aspects(&self) -> Aspect {
        match self.desc.format.has_stencil() {
            true => Aspect::DEPTH | Aspect::STENCIL,
            false => self.main_aspect(),
        }
    }

    /// Its own format, or else the counterpart.
    pub fn format(&self, reinterpreted: bool) -> Format {
        self.desc.format.counterpart().filter(|_| reinterpreted).unwrap_or(self.desc.format)
    }

    /// Whether it can be a depth attachment without leaving the layout that shaders read it in.
    pub fn can_be_tested_while_sampled(&self) -> bool {
        self.rest == ImageLayout::GENERAL || self.rest == read_only_depth_layout(self.desc.format)
    }

    pub fn for_host(&self) -> host::Image {
        host::Image { raw: self.raw, format: self.format, layout: self.rest }
    }

    pub fn shader_view(&mut self, gpu: &Gpu, view: View) -> Result<vk::ImageView> {
        let layers = if view.kind == TextureKind::D2 { 1 } else { self.desc.layers() };
        let key = ViewKey {
            kind: view.kind,
            aspects: self.main_aspect(),
            levels: [view.first_level.into(), view.levels.into()],
            layers: [view.layer.into(), layers],
            reinterpreted: view.reinterpreted.then_some(Usage::SAMPLED),
        };
        self.view(gpu, key)
    }

    /// A view of so many layers or slices, from the subimage's own on.
    pub fn attachment_view(
        &mut self,
        gpu: &Gpu,
        at: Subimage,
        layers: u32,
    ) -> Result<vk::ImageView> {
        ensure!(
            !self.is_volume() || gpu.features.can_attach_slices(),
            Format,
            "this GPU cannot draw into a volume; draw into a 2D texture and copy that"
        );
        let key = ViewKey {
            kind: if layers == 1 { TextureKind::D2 } else { TextureKind::Array },
            aspects: self.all_aspects(),
            levels: [at.level.into(), 1],
            layers: [at.layer.into(), layers],
            reinterpreted: at.reinterpreted.then_some(Usage::COLOR_ATTACHMENT),
        };
        self.view(gpu, key)
    }

    fn view(&mut self, gpu: &Gpu, key: ViewKey) -> Result<vk::ImageView> {
        if let Some(&raw) = self.views.get(&key) {
            return Ok(raw);
        }
        let mut info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(convert::view_type(key.kind))
            .format(gpu.formats.raw(self.format(key.reinterpreted.is_some())))
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: key.aspects,
                base_mip_level: key.levels[0],
                level_count: key.levels[1],
                base_array_layer: key.layers[0],
                layer_count: key.layers[1],
            });
        // The counterpart may not suit all that the image is for: sRGB is never storage.
        let mut narrowed;
        if let Some(usage) = key.reinterpreted {
            narrowed = vk::ImageViewUsageCreateInfo::default().usage(usage);
            info = info.push_next(&mut narrowed);
        }
        // SAFETY: by the contract the view lies inside the image and suits its kind.
        let raw = unsafe { gpu.device.create_image_view(&info, None) };
        let raw = gpu.made(raw, "make an image view")?;
        self.views.insert(key, raw);
        Ok(raw)
    }

    /// # Safety
    /// No submission uses it, and its framebuffers are gone.
    unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe {
            self.views.into_values().for_each(|view| gpu.destroy(view));
            if let Some(memory) = self.memory {
                gpu.destroy(self.raw);
                gpu.free(memory);
            }
        }
    }
}

/// Whether it lives only during a pass, and so needs no layout before one.
pub(crate) fn is_transient(desc: &ImageDesc) -> bool {
    matches!(desc.usage, ImageUsage::Transient | ImageUsage::Tile)
}

pub(crate) fn attachment_layout(format: Format) -> ImageLayout {
    match format.is_depth() {
        true => ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        false => ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
    }
}

/// In this layout a pass samples and tests depth, and may still write stencil.
fn read_only_depth_layout(format: Format) -> ImageLayout {
    match format.has_stencil() {
        true => ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        false => ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    }
}

fn resting_layout(gpu: &Gpu, desc: &ImageDesc, usage: Usage) -> ImageLayout {
    match desc.usage {
        ImageUsage::Transient | ImageUsage::Tile => attachment_layout(desc.format),
        ImageUsage::Storage => ImageLayout::GENERAL,
        _ if usage.contains(Usage::DEPTH_STENCIL_ATTACHMENT) => read_only_depth_layout(desc.format),
        // A volume's slices share one layout, and a pass may attach some while it samples others.
        _ if desc.kind == TextureKind::D3 => ImageLayout::GENERAL,
        _ if gpu.workarounds.prefers_general_layout => ImageLayout::GENERAL,
        _ => ImageLayout::SHADER_READ_ONLY_OPTIMAL,
    }
}

fn create_info(gpu: &Gpu, desc: &ImageDesc) -> vk::ImageCreateInfo<'static> {
    let volume = desc.kind == TextureKind::D3;
    let mut usage = match desc.usage {
        ImageUsage::Texture => TEXTURE_USAGE,
        ImageUsage::Storage => TEXTURE_USAGE | Usage::STORAGE,
        ImageUsage::Transient | ImageUsage::Tile => Usage::TRANSIENT_ATTACHMENT,
    };
    let attached =
        gpu.formats.caps(desc.format).renderable && (!volume || gpu.features.can_attach_slices());
    if attached {
        usage |= attachment_usage(desc.format);
        if gpu.tiles && desc.samples == 1 && !volume && desc.usage != ImageUsage::Transient {
            usage |= Usage::INPUT_ATTACHMENT;
        }
    }
    let mut flags = match desc.kind {
        TextureKind::Cube | TextureKind::CubeArray => Flags::CUBE_COMPATIBLE,
        TextureKind::D3 if attached => Flags::TYPE_2D_ARRAY_COMPATIBLE,
        _ => Flags::empty(),
    };
    if desc.reinterpretable {
        flags |= Flags::MUTABLE_FORMAT;
    }
    vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(if volume { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
        .format(gpu.formats.raw(desc.format))
        .extent(convert::extent(desc.size, if volume { desc.depth } else { 1 }))
        .mip_levels(desc.levels)
        .array_layers(desc.layers())
        .samples(vk::SampleCountFlags::from_raw(desc.samples))
        .usage(usage)
}

/// Refuses the rare images that are within `Caps` and still beyond the device.
fn check(gpu: &Gpu, desc: &ImageDesc, info: &vk::ImageCreateInfo<'_>) -> Result<()> {
    let [width, height] = desc.size;
    ensure!(
        !(gpu.workarounds.missizes_depth_levels && desc.format.is_depth() && desc.levels > 1)
            || width.is_power_of_two() && height.is_power_of_two(),
        Format,
        "this GPU's driver has no mip levels in depth of {width}x{height}; use powers of two, or one level"
    );
    let bytes = desc.bytes(gpu.formats.has_wide_depth_stencil());
    // Every device can allocate 1 GiB, and has plain images of the formats that it reports.
    if desc.kind == TextureKind::D2 && bytes <= 1 << 29 {
        return Ok(());
    }
    ensure!(
        desc.samples == 1 || desc.layers() == 1 || gpu.features.has_multisampled_arrays(),
        Samples,
        "this GPU has no multisampled arrays; use one sample, or a target for each layer"
    );
    let ImageDesc { kind, format, .. } = desc;
    let Some(limits) = image_limits(&gpu.instance.raw, &gpu.physical, info)? else {
        bail!(Format, "this GPU has no {kind:?} textures of {format:?}; use another format");
    };
    let most = limits.max_resource_size.min(gpu.physical.largest_allocation);
    ensure!(
        bytes <= most,
        OutOfMemory,
        "it takes {bytes} bytes, and this GPU's images hold at most {most}; make it smaller"
    );
    Ok(())
}

#[derive(Default)]
pub(crate) struct Images {
    all: Slab<Image, ImageId>,
    /// Those that no submission has brought into their resting layout yet.
    fresh: Set<ImageId>,
}

impl Index<ImageId> for Images {
    type Output = Image;

    #[inline]
    fn index(&self, id: ImageId) -> &Image {
        &self.all[id]
    }
}

impl IndexMut<ImageId> for Images {
    #[inline]
    fn index_mut(&mut self, id: ImageId) -> &mut Image {
        &mut self.all[id]
    }
}

impl Images {
    pub fn create(&mut self, gpu: &Gpu, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        let mut info = create_info(gpu, desc);
        check(gpu, desc, &info)?;
        // Without the list, a driver must expect any format, and stops compressing the image.
        let formats = [desc.format, desc.format.counterpart().unwrap_or(desc.format)];
        let formats = formats.map(|format| gpu.formats.raw(format));
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        if desc.reinterpretable && gpu.has_format_lists {
            info = info.push_next(&mut list);
        }
        // SAFETY: the description fits `Caps` by the contract, and the device by the check above.
        let raw = gpu.made(unsafe { gpu.device.create_image(&info, None) }, "make an image")?;
        let transient = is_transient(desc);
        let purpose = match desc.kind {
            kind if gpu.workarounds.isolates_images && kind != TextureKind::D3 => {
                Purpose::Isolated(raw)
            }
            _ if transient => Purpose::Lazy(raw),
            _ => Purpose::Image,
        };
        // SAFETY: the image was just made, and nothing has used it.
        let memory = unsafe {
            let asked = gpu.device.get_image_memory_requirements(raw);
            gpu.bind_memory(raw, asked, purpose, |memory, offset| {
                gpu.device.bind_image_memory(raw, memory, offset)
            })
        }?;
        gpu.name(raw, name);
        let id = self.wrap(gpu, raw, desc, resting_layout(gpu, desc, info.usage));
        self.all[id].memory = Some(memory);
        // A transient image starts every pass from an undefined layout.
        if !transient {
            self.fresh.insert(id);
        }
        Ok(id)
    }

    /// Gives an id to an image that is someone else's to destroy.
    pub fn wrap(
        &mut self,
        gpu: &Gpu,
        raw: vk::Image,
        desc: &ImageDesc,
        rest: ImageLayout,
    ) -> ImageId {
        let (format, views) = (gpu.formats.raw(desc.format), Map::default());
        self.all.insert(Image { raw, memory: None, desc: *desc, format, rest, views })
    }

    pub fn fresh(&self) -> impl ExactSizeIterator<Item = &Image> {
        self.fresh.iter().map(|&id| &self.all[id])
    }

    /// Notes that a submission which gives them their layouts has started.
    pub fn clear_fresh(&mut self) {
        self.fresh.clear();
        self.fresh.shrink_to(1024);
    }

    /// # Safety
    /// No submission uses it, and its framebuffers are gone.
    pub unsafe fn destroy(&mut self, gpu: &Gpu, id: ImageId) {
        self.fresh.remove(&id);
        // SAFETY: the caller's promise.
        unsafe { self.all.remove(id).destroy(gpu) };
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.all.drain().for_each(|image| unsafe { image.destroy(gpu) });
    }
}

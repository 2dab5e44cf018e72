//! What a physical device can do, in upright's terms.

use crate::open::Opened;
use crate::quirks::Quirks;
use crate::{convert, image};
use ash::vk::{self, FormatFeatureFlags as Feature};
use upright_core::{
    Backend, Capability, Caps, DepthResolveMode, Format, FormatCaps, ImageDesc, Limits,
    MAX_COLOR_BUFFERS, Native,
};

const SAMPLEABLE: Feature = Feature::from_raw(
    Feature::SAMPLED_IMAGE.as_raw()
        | Feature::TRANSFER_SRC.as_raw()
        | Feature::TRANSFER_DST.as_raw(),
);

/// What the backend itself needs to know about formats, in the order of [`Format::ALL`].
pub(crate) struct Formats(Vec<(vk::Format, Feature)>);

impl Formats {
    #[inline]
    pub fn raw(&self, format: Format) -> vk::Format {
        self.0[format as usize].0
    }

    pub fn can_blit(&self, format: Format) -> bool {
        self.0[format as usize].1.contains(Feature::BLIT_SRC | Feature::BLIT_DST)
    }
}

pub(crate) fn device_name(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) struct Survey<'a> {
    opened: &'a Opened,
    properties: vk::PhysicalDeviceProperties,
    pub quirks: Quirks,
    pub largest_allocation: u64,
    depth_resolve_modes: Vec<DepthResolveMode>,
    pub timestamp_bits: u32,
}

impl<'a> Survey<'a> {
    pub fn new(opened: &'a Opened, resolves_depth: bool) -> Self {
        let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut resolve = vk::PhysicalDeviceDepthStencilResolveProperties::default();
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut memory);
        if resolves_depth {
            query = query.push_next(&mut resolve);
        }
        let instance = &opened.instance.raw;
        // SAFETY: the device has Vulkan 1.1, and the extension of each structure in the chain.
        let families = unsafe {
            instance.get_physical_device_properties2(opened.physical, &mut query);
            instance.get_physical_device_queue_family_properties(opened.physical)
        };
        let properties = query.properties;
        // Stencil always resolves by sample 0, so any other mode must be allowed to differ from it.
        let native = |&mode: &DepthResolveMode| {
            resolve.supported_depth_resolve_modes.contains(convert::resolve_mode(mode))
                && (mode == DepthResolveMode::Sample0 || resolve.independent_resolve == vk::TRUE)
        };
        let modes = [DepthResolveMode::Min, DepthResolveMode::Max, DepthResolveMode::Sample0];
        Self {
            opened,
            properties,
            quirks: Quirks::of(&properties),
            largest_allocation: memory.max_memory_allocation_size,
            depth_resolve_modes: modes.into_iter().filter(native).collect(),
            timestamp_bits: families[opened.family as usize].timestamp_valid_bits,
        }
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.limits
    }

    pub fn caps(&self, lazy_memory: bool) -> (Caps, Formats) {
        let formats = Formats(Format::ALL.iter().map(|&format| self.choose(format)).collect());
        let lacks = |capability: &Capability| match capability {
            Capability::StencilResolve => self.depth_resolve_modes.is_empty(),
            Capability::Memoryless => !lazy_memory,
            Capability::Timing => self.timestamp_bits == 0,
            Capability::Anisotropy => self.opened.features.sampler_anisotropy == vk::FALSE,
            _ => *capability as usize > Capability::BlockingWait as usize,
        };
        let vk::PhysicalDeviceProperties { api_version, driver_version, .. } = self.properties;
        let caps = Caps {
            backend: Backend::Vulkan,
            device_name: device_name(&self.properties),
            driver: format!(
                "Vulkan {}.{}.{}, driver {driver_version:#x}{}",
                vk::api_version_major(api_version),
                vk::api_version_minor(api_version),
                vk::api_version_patch(api_version),
                if self.opened.instance.validated { ", with validation" } else { "" },
            ),
            software: self.properties.device_type == vk::PhysicalDeviceType::CPU,
            limits: self.portable_limits(),
            capabilities: Capability::ALL.iter().copied().filter(|it| !lacks(it)).collect(),
            formats: (Format::ALL.iter().zip(&formats.0))
                .map(|(&format, &(raw, features))| self.format_caps(format, raw, features))
                .collect(),
            native: Native {
                misreads_level_ranges: false,
                multiview: false,
                depth_resolve_modes: self.depth_resolve_modes.clone(),
                resolves_encoded_srgb: !self.quirks.resolves_in_linear_light,
                copies_stencil_with_depth: self.quirks.copies_stencil_with_depth,
                wide_depth_stencil: formats.raw(Format::DepthStencil)
                    == vk::Format::D32_SFLOAT_S8_UINT,
            },
        };
        (caps, formats)
    }

    fn choose(&self, format: Format) -> (vk::Format, Feature) {
        let with_features = |raw| {
            let instance = &self.opened.instance.raw;
            // SAFETY: the physical device is the instance's, and the format is of core Vulkan.
            let found = unsafe {
                instance.get_physical_device_format_properties(self.opened.physical, raw)
            };
            (raw, found.optimal_tiling_features)
        };
        let (raw, features) = with_features(convert::format(format));
        if format.has_stencil()
            && !features.contains(SAMPLEABLE | Feature::DEPTH_STENCIL_ATTACHMENT)
        {
            return with_features(vk::Format::D32_SFLOAT_S8_UINT);
        }
        (raw, features)
    }

    fn format_caps(&self, format: Format, raw: vk::Format, features: Feature) -> FormatCaps {
        if !features.contains(SAMPLEABLE) || format.astc_index().is_some() {
            return FormatCaps::default();
        }
        let attachment = Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT;
        let renderable = features.intersects(attachment) && !format.is_compressed();
        FormatCaps {
            sampleable: true,
            copy_source: true,
            renderable,
            // A comparison may be filtered whatever the format's features say.
            filterable: format.is_depth()
                || features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR),
            blendable: renderable && features.contains(Feature::COLOR_ATTACHMENT_BLEND),
            storage: features.contains(Feature::STORAGE_IMAGE) && !format.is_depth(),
            sample_counts: if renderable { self.sample_counts(format, raw) } else { 0 },
        }
    }

    fn sample_counts(&self, format: Format, raw: vk::Format) -> u32 {
        let limits = self.limits();
        let framebuffer = match format {
            Format::DepthStencil | Format::Depth32FStencil => {
                limits.framebuffer_depth_sample_counts & limits.framebuffer_stencil_sample_counts
            }
            Format::Depth16 | Format::Depth32F => limits.framebuffer_depth_sample_counts,
            _ if format.is_integer() => limits.sampled_image_integer_sample_counts,
            _ => limits.framebuffer_color_sample_counts,
        };
        let info = image::create_info(&ImageDesc::plain(format, [1, 1]), raw, true);
        let supported = image::supported(&self.opened.instance.raw, self.opened.physical, &info);
        // One word of sample mask covers 32 samples.
        supported.map_or(1, |image| (image.sample_counts & framebuffer).as_raw() & 63 | 1)
    }

    fn portable_limits(&self) -> Limits {
        let limits = self.limits();
        let least = |values: &[u32]| values.iter().copied().min().unwrap_or(0);
        let [viewport_width, viewport_height] = limits.max_viewport_dimensions;
        let attachable = least(&[
            limits.max_framebuffer_width,
            limits.max_framebuffer_height,
            viewport_width,
            viewport_height,
        ]);
        let anisotropic = self.opened.features.sampler_anisotropy == vk::TRUE;
        // The fixed bounds on bindings keep their sum, with the colour buffers, within the 128
        // resources that a stage is sure to have.
        Limits {
            views: 1,
            texture_size: limits.max_image_dimension2_d.min(attachable),
            cube_size: limits.max_image_dimension_cube.min(attachable),
            volume_size: limits.max_image_dimension3_d,
            array_layers: limits.max_image_array_layers.min(u16::MAX.into()),
            color_buffers: least(&[
                limits.max_color_attachments,
                limits.max_fragment_output_attachments,
                MAX_COLOR_BUFFERS as u32,
            ]),
            buffer_bytes: self.largest_allocation.min(1 << 31) as u32,
            uniform_block_bytes: limits.max_uniform_buffer_range,
            binding_alignment: (limits.min_uniform_buffer_offset_alignment)
                .max(limits.min_storage_buffer_offset_alignment)
                as u32,
            textures: least(&[
                limits.max_per_stage_descriptor_sampled_images,
                limits.max_per_stage_descriptor_samplers,
                limits.max_descriptor_set_sampled_images,
                limits.max_descriptor_set_samplers,
                64,
            ]),
            // One is kept for per-draw uniforms that do not fit in push constants.
            uniform_buffers: least(&[
                limits.max_per_stage_descriptor_uniform_buffers,
                limits.max_descriptor_set_uniform_buffers,
                24,
            ]) - 1,
            storage_buffers: least(&[
                limits.max_per_stage_descriptor_storage_buffers,
                limits.max_descriptor_set_storage_buffers,
                16,
            ]),
            storage_textures: least(&[
                limits.max_per_stage_descriptor_storage_images,
                limits.max_descriptor_set_storage_images,
                16,
            ]),
            storage_block_bytes: limits.max_storage_buffer_range,
            vertex_attributes: limits.max_vertex_input_attributes,
            vertex_stride: (limits.max_vertex_input_binding_stride)
                .min(limits.max_vertex_input_attribute_offset.saturating_add(1)),
            // The position and the point size take up to two locations' worth of components.
            varyings: (limits.max_vertex_output_components)
                .min(limits.max_fragment_input_components)
                / 4
                - 2,
            workgroups: least(&limits.max_compute_work_group_count),
            workgroup_size: limits.max_compute_work_group_size,
            workgroup_invocations: limits.max_compute_work_group_invocations,
            workgroup_bytes: limits.max_compute_shared_memory_size,
            anisotropy: if anisotropic { limits.max_sampler_anisotropy as u32 } else { 1 },
        }
    }
}

//! What a device can do, in upright's terms.
//!
//! A capability is reported only if its features were enabled, which on an adopted device may be
//! fewer than the GPU has.

use crate::device::gpu::Gpu;
use ash::vk;
use upright_core::{Backend, Capability, Caps, Format, Limits, MAX_COLOR_BUFFERS, Native};

/// `resolves_encoded_srgb` is what the probe found.
pub(crate) fn caps(gpu: &Gpu, resolves_encoded_srgb: bool) -> Caps {
    let vk::PhysicalDeviceProperties { api_version, driver_version, device_type, .. } =
        gpu.physical.properties;
    Caps {
        backend: Backend::Vulkan,
        device_name: gpu.physical.name(),
        driver: format!(
            "Vulkan {}.{}.{}, driver {driver_version:#x}{}",
            vk::api_version_major(api_version),
            vk::api_version_minor(api_version),
            vk::api_version_patch(api_version),
            if gpu.instance.validated { ", with validation" } else { "" },
        ),
        software: device_type == vk::PhysicalDeviceType::CPU,
        limits: limits(gpu),
        capabilities: Capability::ALL.iter().copied().filter(|&it| has(gpu, it)).collect(),
        formats: Format::ALL.iter().map(|&format| gpu.formats.caps(format)).collect(),
        native: Native {
            depth_resolve_modes: match gpu.create_render_pass2 {
                Some(_) if !gpu.workarounds.distrusts_depth_resolves => {
                    gpu.physical.depth_resolve_modes.clone()
                }
                _ => Vec::new(),
            },
            resolves_encoded_srgb,
            copies_stencil_with_depth: gpu.workarounds.copies_stencil_with_depth,
            wide_depth_stencil: gpu.formats.has_wide_depth_stencil(),
            misreads_level_ranges: gpu.workarounds.misreads_level_ranges,
            multiview: gpu.draws_views_at_once(),
            base_vertex: true,
            withheld: Vec::new(),
            tiles: gpu.tiles,
        },
    }
}

fn has(gpu: &Gpu, capability: Capability) -> bool {
    use Capability as Can;
    let (features, core) = (&gpu.features, &gpu.features.core);
    let on = |feature| feature == vk::TRUE;
    match capability {
        Can::MultisampledTextures
        | Can::MultisampledCopy
        | Can::DepthResolveModes
        | Can::Compute
        | Can::StorageInDraws
        | Can::PreciseDepth
        | Can::FirstVertexFlat
        | Can::SampleOtherLayer
        | Can::IndependentBlend
        | Can::BlockingWait
        | Can::ColorSpaceViews
        | Can::BorderColors
        | Can::TextureAtomics => true,
        Can::StencilResolve => gpu.create_render_pass2.is_some(),
        Can::Memoryless | Can::TileReads => gpu.tiles,
        Can::Timing => gpu.physical.timestamp_bits(gpu.family) > 0,
        Can::Anisotropy => on(core.sampler_anisotropy),
        Can::CubeArrays | Can::CubeArrayShadowLod => on(core.image_cube_array),
        Can::IndirectFirstInstance => on(core.draw_indirect_first_instance),
        Can::DepthClamp => on(core.depth_clamp),
        Can::Wireframe => on(core.fill_mode_non_solid),
        Can::DualSourceBlending => on(core.dual_src_blend),
        Can::ClipDistances => on(core.shader_clip_distance),
        Can::PrimitiveIndex => on(core.geometry_shader),
        Can::SampleShading => on(core.sample_rate_shading),
        Can::FragmentStorageWrites => on(core.fragment_stores_and_atomics),
        Can::TextureArrays => {
            on(core.shader_sampled_image_array_dynamic_indexing) && features.non_uniform_indexing
        }
        Can::Float16 => features.float16 && features.buffers_of_16_bits,
        Can::DrawParameters => features.draw_parameters,
        _ => false,
    }
}

/// How many samplers a pipeline may have.
pub(crate) fn most_samplers(limits: &vk::PhysicalDeviceLimits) -> u32 {
    limits.max_per_stage_descriptor_samplers.min(limits.max_descriptor_set_samplers)
}

fn limits(gpu: &Gpu) -> Limits {
    let limits = gpu.limits();
    let least = |values: &[u32]| values.iter().copied().min().unwrap_or(0);
    let [viewport_width, viewport_height] = limits.max_viewport_dimensions;
    let attachable = least(&[
        limits.max_framebuffer_width,
        limits.max_framebuffer_height,
        viewport_width,
        viewport_height,
    ]);
    let anisotropic = gpu.features.core.sampler_anisotropy == vk::TRUE;
    // The bounds on the other bindings, with the colour buffers, come to 64 of the resources of
    // a stage. Arrays of textures may take the rest, and share a few samplers.
    let most_textures = match has(gpu, Capability::TextureArrays) {
        true => limits.max_per_stage_resources.saturating_sub(64).clamp(64, 1 << 16),
        false => most_samplers(limits).min(64),
    };
    Limits {
        views: gpu.physical.most_views.min(32),
        texture_size: limits.max_image_dimension2_d.min(attachable),
        cube_size: limits.max_image_dimension_cube.min(attachable),
        volume_size: limits.max_image_dimension3_d,
        array_layers: limits.max_image_array_layers.min(u16::MAX.into()),
        color_buffers: least(&[
            limits.max_color_attachments,
            limits.max_fragment_output_attachments,
            MAX_COLOR_BUFFERS as u32,
        ]),
        buffer_bytes: gpu.physical.largest_allocation.min(1 << 31) as u32,
        uniform_block_bytes: limits.max_uniform_buffer_range,
        binding_alignment: (limits.min_uniform_buffer_offset_alignment)
            .max(limits.min_storage_buffer_offset_alignment) as u32,
        textures: least(&[
            limits.max_per_stage_descriptor_sampled_images,
            limits.max_descriptor_set_sampled_images,
            most_textures,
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
        varyings: (limits.max_vertex_output_components).min(limits.max_fragment_input_components)
            / 4
            - 2,
        workgroups: least(&limits.max_compute_work_group_count),
        workgroup_size: limits.max_compute_work_group_size,
        workgroup_invocations: limits.max_compute_work_group_invocations,
        workgroup_bytes: limits.max_compute_shared_memory_size,
        anisotropy: if anisotropic { limits.max_sampler_anisotropy as u32 } else { 1 },
    }
}

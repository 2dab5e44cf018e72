//! The capabilities and limits that the context offers users. Formats are in `formats.rs`.

use super::api::Api;
use super::features::{MAX_BUFFER_BYTES, MAX_UNITS, NATIVE};
use super::formats;
use glow::HasContext;
use upright_core::{
    Adapter, AdapterKind, Backend, Capability, Caps, Format, Limits, MAX_COLOR_BUFFERS, Native,
};

/// Each view is a pass of its own, so GL sets no limit. This is as many as most GPUs have on Vulkan.
const VIEWS: u32 = 16;

/// The smallest of these limits.
fn least(api: &Api, names: &[u32]) -> u32 {
    // SAFETY: the context is current, and each of these limits is one integer.
    let limit = |&name| unsafe { api.gl.get_parameter_i64(name) }.clamp(0, u32::MAX.into());
    names.iter().map(limit).min().unwrap_or(0) as u32
}

/// GL tells a GPU's kind only by its name.
pub(crate) fn adapter(name: String) -> Adapter {
    let among = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let kind = if among(&["llvmpipe", "softpipe", "SwiftShader", "Software", "Basic Render"]) {
        AdapterKind::Software
    } else if among(&["Tegra", "Mali", "Adreno", "PowerVR", "Apple", "Radeon Graphics"]) {
        AdapterKind::Integrated
    } else if among(&["NVIDIA", "GeForce", "Quadro", "Radeon RX", "Radeon Pro", "Arc(TM) A"]) {
        AdapterKind::Discrete
    } else if among(&["Intel"]) {
        AdapterKind::Integrated
    } else {
        AdapterKind::Other
    };
    Adapter::new(name, Backend::Gl, kind)
}

pub(crate) fn query(api: &Api, adapter: Adapter, resolves_encoded_srgb: bool) -> Caps {
    let (features, extensions, es31) = (api.features, &api.extensions, api.features.es31());
    let enough = |names: &[u32]| es31 && least(api, names) >= 4;
    let in_draws =
        [glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS, glow::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS];
    let storage_in_draws = enough(&in_draws);
    let fragment_writes = enough(&[in_draws[1], glow::MAX_FRAGMENT_IMAGE_UNIFORMS]);
    let mut limits = limits(api);
    if es31 {
        add_compute_limits(api, &mut limits);
    }
    if storage_in_draws {
        limits.storage_buffers = limits.storage_buffers.min(least(api, &in_draws));
    }
    if fragment_writes {
        limits.storage_buffers = limits.storage_buffers.min(least(api, &in_draws[1..]));
        let images = least(api, &[glow::MAX_FRAGMENT_IMAGE_UNIFORMS]);
        limits.storage_textures = limits.storage_textures.min(images);
    }
    // Desktop GL has these from the version on that their shaders need.
    let offered = |names: &[&str]| features.desktop() || names.iter().any(|name| api.has(name));
    let cube_arrays =
        es31 && offered(&["EXT_texture_cube_map_array", "OES_texture_cube_map_array"]);
    let per_sample = features.since(u32::MAX, 40)
        || api.has("OES_sample_variables") && api.has("OES_shader_multisample_interpolation");
    let clip_distances =
        ["EXT_clip_cull_distance", "ANGLE_clip_cull_distance", "WEBGL_clip_cull_distance"];
    let borders = ["EXT_texture_border_clamp", "OES_texture_border_clamp"];
    let capabilities = [
        (Capability::MultisampledTextures, es31),
        (Capability::MultisampledCopy, es31),
        (Capability::DepthResolveModes, es31),
        (Capability::StencilResolve, true),
        (Capability::Compute, es31),
        (Capability::StorageInDraws, storage_in_draws),
        (Capability::PreciseDepth, extensions.has_clip_control()),
        (Capability::FirstVertexFlat, extensions.has_provoking_vertex()),
        (Capability::Timing, extensions.has_timers()),
        (Capability::Anisotropy, limits.anisotropy > 1),
        (Capability::IndependentBlend, extensions.has_indexed_outputs()),
        (Capability::BlockingWait, NATIVE),
        (Capability::CubeArrays, cube_arrays),
        (Capability::ColorSpaceViews, es31 && extensions.has_texture_views()),
        (Capability::IndirectFirstInstance, es31 && features.base_instance),
        (Capability::DepthClamp, features.depth_clamp),
        (Capability::Wireframe, extensions.has_wireframe()),
        (
            Capability::DualSourceBlending,
            offered(&["EXT_blend_func_extended", "WEBGL_blend_func_extended"]),
        ),
        (Capability::ClipDistances, offered(&clip_distances)),
        (
            Capability::PrimitiveIndex,
            es31 && offered(&["EXT_geometry_shader", "OES_geometry_shader"]),
        ),
        (Capability::SampleShading, per_sample),
        (Capability::FragmentStorageWrites, fragment_writes),
        (Capability::BorderColors, features.since(32, 0) || offered(&borders)),
        (Capability::TileReads, features.fetches_color && extensions.has_indexed_outputs()),
        (Capability::DrawParameters, true),
        (Capability::TextureAtomics, es31 && offered(&["OES_shader_image_atomic"])),
        (Capability::CubeArrayShadowLod, cube_arrays && api.has("EXT_texture_shadow_lod")),
    ];
    let format = |format: &Format| formats::query(api, format.stored(), resolves_encoded_srgb);
    Caps {
        backend: Backend::Gl,
        software: adapter.kind == AdapterKind::Software,
        device_name: adapter.name,
        // SAFETY: the context is current.
        driver: unsafe { api.gl.get_parameter_string(glow::VERSION) },
        limits,
        capabilities: capabilities.iter().filter(|(_, has)| *has).map(|&(it, _)| it).collect(),
        formats: Format::ALL.iter().map(format).collect(),
        native: Native {
            resolves_encoded_srgb,
            misreads_level_ranges: api.workarounds.misreads_level_ranges,
            base_vertex: api.extensions.has_base_vertex(),
            tiles: api.features.implicit_resolves > 0,
            ..Native::default()
        },
    }
}

fn limits(api: &Api) -> Limits {
    let mut viewport = [0; 2];
    // SAFETY: the context is current, and this limit is two integers.
    unsafe { api.gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport) };
    let drawable =
        least(api, &[glow::MAX_RENDERBUFFER_SIZE]).min(viewport[0].min(viewport[1]) as u32);
    let units = |names: &[u32]| least(api, names).min(MAX_UNITS as u32);
    let anisotropic = api.has("EXT_texture_filter_anisotropic") || api.features.since(99, 46);
    Limits {
        texture_size: least(api, &[glow::MAX_TEXTURE_SIZE]).min(drawable),
        cube_size: least(api, &[glow::MAX_CUBE_MAP_TEXTURE_SIZE]).min(drawable),
        volume_size: least(api, &[glow::MAX_3D_TEXTURE_SIZE]),
        array_layers: least(api, &[glow::MAX_ARRAY_TEXTURE_LAYERS]).min(u16::MAX.into()),
        color_buffers: least(api, &[glow::MAX_DRAW_BUFFERS, glow::MAX_COLOR_ATTACHMENTS])
            .min(MAX_COLOR_BUFFERS as u32),
        buffer_bytes: MAX_BUFFER_BYTES,
        uniform_block_bytes: least(api, &[glow::MAX_UNIFORM_BLOCK_SIZE]).min(MAX_BUFFER_BYTES)
            & !15,
        binding_alignment: least(api, &[glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT]).max(16),
        textures: units(&[glow::MAX_TEXTURE_IMAGE_UNITS, glow::MAX_VERTEX_TEXTURE_IMAGE_UNITS]),
        uniform_buffers: units(&[
            glow::MAX_VERTEX_UNIFORM_BLOCKS,
            glow::MAX_FRAGMENT_UNIFORM_BLOCKS,
        ]),
        storage_buffers: 0,
        storage_textures: 0,
        storage_block_bytes: 0,
        vertex_attributes: units(&[glow::MAX_VERTEX_ATTRIBS]),
        vertex_stride: if NATIVE { 2048 } else { 252 },
        // The position takes one of the vertex shader's outputs.
        varyings: least(api, &[glow::MAX_VERTEX_OUTPUT_COMPONENTS])
            .saturating_sub(4)
            .min(least(api, &[glow::MAX_FRAGMENT_INPUT_COMPONENTS]))
            / 4,
        views: VIEWS,
        workgroups: 0,
        workgroup_size: [0; 3],
        workgroup_invocations: 0,
        workgroup_bytes: 0,
        anisotropy: if anisotropic { least(api, &[glow::MAX_TEXTURE_MAX_ANISOTROPY]) } else { 1 },
    }
}

fn add_compute_limits(api: &Api, limits: &mut Limits) {
    // SAFETY: the context is current and has compute shaders, whose limits have three axes.
    let axes =
        |name| [0, 1, 2].map(|i| unsafe { api.gl.get_parameter_indexed_i32(name, i) } as u32);
    let [x, y, z] = axes(glow::MAX_COMPUTE_WORK_GROUP_COUNT);
    let alignment = least(api, &[glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT]);
    *limits = Limits {
        binding_alignment: limits.binding_alignment.max(alignment),
        textures: limits.textures.min(least(api, &[glow::MAX_COMPUTE_TEXTURE_IMAGE_UNITS])),
        uniform_buffers: limits
            .uniform_buffers
            .min(least(api, &[glow::MAX_COMPUTE_UNIFORM_BLOCKS])),
        storage_buffers: least(
            api,
            &[glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS, glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS],
        ),
        storage_textures: least(api, &[glow::MAX_COMPUTE_IMAGE_UNIFORMS, glow::MAX_IMAGE_UNITS]),
        storage_block_bytes: least(api, &[glow::MAX_SHADER_STORAGE_BLOCK_SIZE])
            .min(MAX_BUFFER_BYTES),
        workgroups: x.min(y).min(z),
        workgroup_size: axes(glow::MAX_COMPUTE_WORK_GROUP_SIZE),
        workgroup_invocations: least(api, &[glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS]),
        workgroup_bytes: least(api, &[glow::MAX_COMPUTE_SHARED_MEMORY_SIZE]),
        ..*limits
    };
}

//! What the context offers.

use crate::{NATIVE, api::Api, convert, platform::Extensions};
use glow::HasContext;
use upright_core::{
    Backend, Capability, Caps, Format, FormatCaps, Limits, MAX_COLOR_BUFFERS, Native, Result,
    ensure,
};

/// The most texture units, uniform block bindings and vertex attributes that are used.
pub(crate) const MAX_UNITS: usize = 32;
/// Sizes and offsets reach GL as `i32`, and buffers are padded to 16 bytes.
pub(crate) const MAX_BUFFER_BYTES: u32 = (1 << 31) - 256;

/// The differences between contexts that change which calls are made.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    /// ES or WebGL rather than desktop GL.
    es: bool,
    /// Ten times the major version, plus the minor.
    version: u32,
    /// Indices out of range fetch no memory outside their buffers.
    robust: bool,
    pub invalidate: bool,
    /// Strips restart at the largest index without being told which that is.
    pub fixed_restart: bool,
    /// Objects and markers take names.
    pub names: bool,
    /// Linked programs can be saved.
    pub binaries: bool,
}

impl Features {
    pub fn of(gl: &glow::Context, extensions: &Extensions) -> Result<Self> {
        let es = gl.version().is_embedded;
        let version = gl.version().major * 10 + gl.version().minor;
        let has = |name| extensions.has(gl, name);
        let desktop = |core, name| NATIVE && !es && (version >= core || has(name));
        let enough = version >= if es { 30 } else { 33 }
            && (es
                || desktop(42, "ARB_texture_storage") && desktop(42, "ARB_internalformat_query"));
        ensure!(
            enough,
            NoDevice,
            "the GL driver offers version {}.{}; upright needs OpenGL ES 3.0, WebGL2, or OpenGL \
             3.3 with ARB_texture_storage and ARB_internalformat_query",
            version / 10,
            version % 10
        );
        // SAFETY: the context is current, and each name is asked only of one that knows it.
        let integer = |name| unsafe { gl.get_parameter_i32(name) } as u32;
        let robust = || {
            const CONTEXT_ROBUST_ACCESS: u32 = 0x90F3;
            if es {
                has("KHR_robust_buffer_access_behavior")
                    && (has("KHR_robustness") || has("EXT_robustness"))
                    && integer(CONTEXT_ROBUST_ACCESS) != 0
            } else {
                has("ARB_robust_buffer_access_behavior")
                    && integer(glow::CONTEXT_FLAGS) & glow::CONTEXT_FLAG_ROBUST_ACCESS_BIT != 0
            }
        };
        Ok(Self {
            es,
            version,
            // WebGL promises it, but Chromium over Vulkan fetches from neighbouring buffers.
            robust: NATIVE && robust(),
            invalidate: es || desktop(43, "ARB_invalidate_subdata"),
            fixed_restart: es || desktop(43, "ARB_ES3_compatibility"),
            names: NATIVE && has("KHR_debug"),
            binaries: NATIVE
                && (es || desktop(41, "ARB_get_program_binary"))
                && integer(glow::NUM_PROGRAM_BINARY_FORMATS) > 0,
        })
    }

    #[inline]
    pub fn desktop(self) -> bool {
        NATIVE && !self.es
    }

    /// Whether the context is at least this version of ES, or this one of desktop GL.
    #[inline]
    pub fn since(self, es: u32, desktop: u32) -> bool {
        NATIVE && self.version >= if self.es { es } else { desktop }
    }

    /// ES 3.1 or GL 4.3: multisampled textures, vertex bindings and compute shaders.
    #[inline]
    pub fn es31(self) -> bool {
        self.since(31, 43)
    }

    /// Whether index values have to be checked here.
    #[inline]
    pub fn checks_indices(self) -> bool {
        !(NATIVE && self.robust)
    }
}

impl Api {
    fn has(&self, extension: &str) -> bool {
        self.extensions.has(&self.gl, extension)
    }

    /// The smallest of these limits.
    fn least(&self, names: &[u32]) -> u32 {
        // SAFETY: the context is current, and each of these limits is one integer.
        let limit = |&name| unsafe { self.gl.get_parameter_i64(name) }.clamp(0, u32::MAX.into());
        names.iter().map(limit).min().unwrap_or(0) as u32
    }

    fn text(&self, name: u32) -> String {
        // SAFETY: the context is current, and the name is one of its strings.
        unsafe { self.gl.get_parameter_string(name) }
    }
}

pub(crate) fn query(api: &Api) -> Caps {
    const UNMASKED_RENDERER: u32 = 0x9246;
    const SOFTWARE: [&str; 5] = ["llvmpipe", "softpipe", "SwiftShader", "Software", "Basic Render"];
    let (features, extensions) = (api.features, &api.extensions);
    let masked = !NATIVE && api.has("WEBGL_debug_renderer_info");
    let device_name = api.text(if masked { UNMASKED_RENDERER } else { glow::RENDERER });
    // The indices of an indirect draw cannot be checked.
    let compute = features.es31() && !features.checks_indices();
    let draws = [glow::MAX_VERTEX_SHADER_STORAGE_BLOCKS, glow::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS];
    let storage_in_draws = compute && api.least(&draws) >= 4;
    let mut limits = limits(api);
    if compute {
        add_compute_limits(api, &mut limits);
    }
    if storage_in_draws {
        limits.storage_buffers = limits.storage_buffers.min(api.least(&draws));
    }
    let capabilities = [
        (Capability::MultisampledTextures, features.es31()),
        (Capability::MultisampledCopy, features.es31()),
        (Capability::DepthResolveModes, features.es31()),
        (Capability::StencilResolve, true),
        (Capability::Compute, compute),
        (Capability::StorageInDraws, storage_in_draws),
        (Capability::PreciseDepth, extensions.has_clip_control()),
        (Capability::FirstVertexFlat, extensions.has_provoking_vertex()),
        (Capability::Timing, extensions.has_timers()),
        (Capability::Anisotropy, limits.anisotropy > 1),
        (Capability::IndependentBlend, extensions.has_indexed_outputs()),
        (Capability::BlockingWait, NATIVE),
    ];
    Caps {
        backend: Backend::Gl,
        software: SOFTWARE.iter().any(|name| device_name.contains(name)),
        device_name,
        driver: api.text(glow::VERSION),
        limits,
        capabilities: capabilities.iter().filter(|(_, has)| *has).map(|&(it, _)| it).collect(),
        formats: Format::ALL.iter().map(|format| format_caps(api, format.stored())).collect(),
        native: Native::default(),
    }
}

fn limits(api: &Api) -> Limits {
    let mut viewport = [0; 2];
    // SAFETY: the context is current, and this limit is two integers.
    unsafe { api.gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport) };
    let drawable =
        api.least(&[glow::MAX_RENDERBUFFER_SIZE]).min(viewport[0].min(viewport[1]) as u32);
    let units = |names: &[u32]| api.least(names).min(MAX_UNITS as u32);
    let anisotropic = api.has("EXT_texture_filter_anisotropic") || api.features.since(99, 46);
    Limits {
        texture_size: api.least(&[glow::MAX_TEXTURE_SIZE]).min(drawable),
        cube_size: api.least(&[glow::MAX_CUBE_MAP_TEXTURE_SIZE]).min(drawable),
        volume_size: api.least(&[glow::MAX_3D_TEXTURE_SIZE]),
        array_layers: api.least(&[glow::MAX_ARRAY_TEXTURE_LAYERS]).min(u16::MAX.into()),
        color_buffers: api
            .least(&[glow::MAX_DRAW_BUFFERS, glow::MAX_COLOR_ATTACHMENTS])
            .min(MAX_COLOR_BUFFERS as u32),
        buffer_bytes: MAX_BUFFER_BYTES,
        uniform_block_bytes: api.least(&[glow::MAX_UNIFORM_BLOCK_SIZE]).min(MAX_BUFFER_BYTES) & !15,
        binding_alignment: api.least(&[glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT]).max(16),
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
        varyings: api
            .least(&[glow::MAX_VERTEX_OUTPUT_COMPONENTS])
            .saturating_sub(4)
            .min(api.least(&[glow::MAX_FRAGMENT_INPUT_COMPONENTS]))
            / 4,
        views: 1,
        workgroups: 0,
        workgroup_size: [0; 3],
        workgroup_invocations: 0,
        workgroup_bytes: 0,
        anisotropy: if anisotropic { api.least(&[glow::MAX_TEXTURE_MAX_ANISOTROPY]) } else { 1 },
    }
}

fn add_compute_limits(api: &Api, limits: &mut Limits) {
    // SAFETY: the context is current and has compute shaders, whose limits have three axes.
    let axes =
        |name| [0, 1, 2].map(|i| unsafe { api.gl.get_parameter_indexed_i32(name, i) } as u32);
    let [x, y, z] = axes(glow::MAX_COMPUTE_WORK_GROUP_COUNT);
    let alignment = api.least(&[glow::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT]);
    *limits = Limits {
        binding_alignment: limits.binding_alignment.max(alignment),
        textures: limits.textures.min(api.least(&[glow::MAX_COMPUTE_TEXTURE_IMAGE_UNITS])),
        uniform_buffers: limits.uniform_buffers.min(api.least(&[glow::MAX_COMPUTE_UNIFORM_BLOCKS])),
        storage_buffers: api.least(&[
            glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS,
            glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS,
        ]),
        storage_textures: api.least(&[glow::MAX_COMPUTE_IMAGE_UNIFORMS, glow::MAX_IMAGE_UNITS]),
        storage_block_bytes: api
            .least(&[glow::MAX_SHADER_STORAGE_BLOCK_SIZE])
            .min(MAX_BUFFER_BYTES),
        workgroups: x.min(y).min(z),
        workgroup_size: axes(glow::MAX_COMPUTE_WORK_GROUP_SIZE),
        workgroup_invocations: api.least(&[glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS]),
        workgroup_bytes: api.least(&[glow::MAX_COMPUTE_SHARED_MEMORY_SIZE]),
        ..*limits
    };
}

fn format_caps(api: &Api, format: Format) -> FormatCaps {
    use Format::*;
    let features = api.features;
    let place = format as usize;
    if (R8Snorm as usize..=Rgb9E5 as usize).contains(&place)
        || format == Depth32FStencil
        || place >= Bc4Snorm as usize
    {
        return FormatCaps::default();
    }
    if format.is_compressed() {
        let sampleable = has_compression(api, format);
        return FormatCaps { sampleable, filterable: sampleable, ..FormatCaps::default() };
    }
    let offered = |extension| features.desktop() || api.has(extension);
    let float_targets = || features.since(32, 0) || api.has("EXT_color_buffer_float");
    let full_float = matches!(format, R32F | Rg32F | Rgba32F);
    let renderable = match format {
        R16F | Rg16F | Rgba16F => float_targets() || api.has("EXT_color_buffer_half_float"),
        R32F | Rg32F | Rgba32F | Rg11B10F => float_targets(),
        _ => true,
    };
    let image_format = match format.channels() {
        1 => format.block_bytes() == 4 && !format.is_depth(),
        4 => !matches!(format, Rgba8Srgb | Rgb10A2),
        _ => false,
    };
    let counts =
        |target| api.extensions.sample_counts(&api.gl, target, convert::texel(format).sized);
    let sample_counts = match renderable {
        false => 0,
        // Either kind of storage may be asked for.
        true if features.es31() => {
            1 | counts(glow::RENDERBUFFER) & counts(glow::TEXTURE_2D_MULTISAMPLE)
        }
        true if format.is_integer() => 1,
        true => 1 | counts(glow::RENDERBUFFER),
    };
    FormatCaps {
        sampleable: true,
        renderable,
        filterable: !format.is_integer() && (!full_float || offered("OES_texture_float_linear")),
        blendable: renderable
            && !format.is_integer()
            && !format.is_depth()
            && (!full_float || offered("EXT_float_blend")),
        storage: image_format && features.es31() && !features.checks_indices(),
        copy_source: false,
        sample_counts,
    }
}

fn has_compression(api: &Api, format: Format) -> bool {
    use Format::*;
    let desktop = api.features.desktop();
    let s3tc =
        if NATIVE { "EXT_texture_compression_s3tc" } else { "WEBGL_compressed_texture_s3tc" };
    match format {
        Bc1 | Bc2 | Bc3 => api.has(s3tc),
        Bc1Srgb | Bc2Srgb | Bc3Srgb if NATIVE => {
            let srgb = ["EXT_texture_compression_s3tc_srgb", "EXT_texture_sRGB", "NV_sRGB_formats"];
            api.has(s3tc) && (desktop || srgb.iter().any(|name| api.has(name)))
        }
        Bc1Srgb | Bc2Srgb | Bc3Srgb => api.has("WEBGL_compressed_texture_s3tc_srgb"),
        Bc4 | Bc5 => desktop || api.has("EXT_texture_compression_rgtc"),
        Bc6h | Bc7 | Bc7Srgb if desktop => {
            api.features.since(0, 42) || api.has("ARB_texture_compression_bptc")
        }
        Bc6h | Bc7 | Bc7Srgb => api.has("EXT_texture_compression_bptc"),
        _ if NATIVE => api.features.since(30, 43) || api.has("ARB_ES3_compatibility"),
        _ => api.has("WEBGL_compressed_texture_etc"),
    }
}

/// The powers of two among a driver's sample counts, ORed together.
pub(crate) fn sample_mask(counts: &[i32]) -> u32 {
    let usable = |count: &u32| count.is_power_of_two() && *count <= 32;
    counts.iter().map(|&count| count as u32).filter(usable).fold(0, |all, count| all | count)
}

//! The differences between contexts that change which calls are made. What users may rely on is
//! in `caps.rs`.

use super::platform::Extensions;
use glow::HasContext;
use upright_core::{MAX_COLOR_BUFFERS, Result, ensure};

/// Guards calls that WebGL2 lacks, so that they are not even compiled for it.
pub(crate) const NATIVE: bool = cfg!(not(target_arch = "wasm32"));
/// The most texture units, uniform block bindings and vertex attributes that are used.
pub(crate) const MAX_UNITS: usize = 32;
/// Sizes and offsets reach GL as `i32`, and buffers are padded to 16 bytes.
pub(crate) const MAX_BUFFER_BYTES: u32 = (1 << 31) - 256;

#[derive(Clone, Copy)]
pub(crate) struct Features {
    /// ES or WebGL rather than desktop GL.
    es: bool,
    /// Ten times the major version, plus the minor.
    version: u32,
    /// Indices out of range fetch no memory outside their buffers.
    pub robust: bool,
    pub invalidate: bool,
    /// Strips restart at the largest index without being told which that is.
    pub fixed_restart: bool,
    pub depth_clamp: bool,
    /// A link can be asked whether it has finished.
    pub parallel_compile: bool,
    /// Indirect draws obey the first instance among their arguments.
    pub base_instance: bool,
    /// How many colours a framebuffer can resolve by itself as its tiles are stored.
    pub implicit_resolves: usize,
    /// Fragment shaders read their pixel's colours, and its depth, from the framebuffer.
    pub fetches_color: bool,
    pub fetches_depth: bool,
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
            robust: NATIVE && robust(),
            invalidate: es || desktop(43, "ARB_invalidate_subdata"),
            fixed_restart: es || desktop(43, "ARB_ES3_compatibility"),
            depth_clamp: !es || has("EXT_depth_clamp"),
            parallel_compile: has("KHR_parallel_shader_compile")
                || NATIVE && has("ARB_parallel_shader_compile"),
            base_instance: desktop(42, "ARB_base_instance") || NATIVE && has("EXT_base_instance"),
            implicit_resolves: match extensions.has_samples_on_tile() {
                // Each takes two places among a framebuffer's attachments.
                true if NATIVE && has("EXT_multisampled_render_to_texture2") => {
                    MAX_COLOR_BUFFERS / 2
                }
                has_one => has_one.into(),
            },
            fetches_color: NATIVE && es && has("EXT_shader_framebuffer_fetch"),
            fetches_depth: NATIVE && es && has("ARM_shader_framebuffer_fetch_depth_stencil"),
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

//! The functions that glow lacks, or loads only under a name that ES does not promise.

use super::Loader;
use crate::caps;
use crate::state::{Output, blend_arguments};
use glow::HasContext;
use std::ffi::{CString, c_void};

type Call1 = unsafe extern "system" fn(u32);
type Call2 = unsafe extern "system" fn(u32, u32);

/// Each is `Some` only if the context advertises it: a loader may return a stub for any name.
pub(crate) struct Extensions {
    clip_control: Option<Call2>,
    provoking_vertex: Option<Call1>,
    sample_mask: Option<Call2>,
    restart_index: Option<Call1>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
    query_result: Option<unsafe extern "system" fn(u32, u32, *mut u64)>,
    indexed: Option<Indexed>,
}

struct Indexed {
    enable: Call2,
    disable: Call2,
    color_mask: unsafe extern "system" fn(u32, u8, u8, u8, u8),
    factors: unsafe extern "system" fn(u32, u32, u32, u32, u32),
    operations: unsafe extern "system" fn(u32, u32, u32),
}

fn advertises(gl: &glow::Context, extension: &str) -> bool {
    gl.supported_extensions().contains(&format!("GL_{extension}"))
}

/// # Safety
/// `F` is the type of the function of that name.
unsafe fn find<F>(loader: Loader<'_>, name: &str, suffix: Option<&str>) -> Option<F> {
    let address = loader(&CString::new([name, suffix?].concat()).ok()?);
    // SAFETY: `F` is a function pointer, and the address is not null.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy::<*const c_void, F>(&address) })
}

impl Extensions {
    pub fn load(gl: &glow::Context, loader: Loader<'_>) -> Self {
        const NEVER: u32 = u32::MAX;
        let (es, version) =
            (gl.version().is_embedded, gl.version().major * 10 + gl.version().minor);
        // The suffix of a function that is core in these versions of ES and desktop GL, or else
        // comes with one of these extensions.
        let suffix = |[es_core, desktop_core]: [u32; 2], extensions: &[(&str, &'static str)]| {
            let core = version >= if es { es_core } else { desktop_core };
            let offered = extensions.iter().find(|(name, _)| advertises(gl, name));
            core.then_some("").or(offered.map(|&(_, suffix)| suffix))
        };
        let clip = suffix([NEVER, 45], &[("ARB_clip_control", ""), ("EXT_clip_control", "EXT")]);
        let provoking = suffix([NEVER, 32], &[("ANGLE_provoking_vertex", "ANGLE")]);
        let khr = if es { "KHR" } else { "" };
        let robustness =
            [("KHR_robustness", khr), ("EXT_robustness", "EXT"), ("ARB_robustness", "ARB")];
        let timers = suffix([NEVER, 33], &[("EXT_disjoint_timer_query", "EXT")]);
        let indexed = [("OES_draw_buffers_indexed", "OES"), ("EXT_draw_buffers_indexed", "EXT")];
        let indexed = suffix([32, 40], &indexed);
        // SAFETY: the fields have the types that the GL registry gives these functions.
        unsafe {
            let indexed = || {
                Some(Indexed {
                    enable: find(loader, "glEnablei", indexed)?,
                    disable: find(loader, "glDisablei", indexed)?,
                    color_mask: find(loader, "glColorMaski", indexed)?,
                    factors: find(loader, "glBlendFuncSeparatei", indexed)?,
                    operations: find(loader, "glBlendEquationSeparatei", indexed)?,
                })
            };
            Self {
                clip_control: find(loader, "glClipControl", clip),
                provoking_vertex: find(loader, "glProvokingVertex", provoking),
                sample_mask: find(loader, "glSampleMaski", suffix([31, 32], &[])),
                restart_index: find(loader, "glPrimitiveRestartIndex", suffix([NEVER, 31], &[])),
                reset_status: find(
                    loader,
                    "glGetGraphicsResetStatus",
                    suffix([32, 45], &robustness),
                ),
                query_result: find(loader, "glGetQueryObjectui64v", timers),
                indexed: indexed(),
            }
        }
    }

    /// Takes the name without its `GL_`.
    pub fn has(&self, gl: &glow::Context, extension: &str) -> bool {
        advertises(gl, extension)
    }

    pub fn has_clip_control(&self) -> bool {
        self.clip_control.is_some()
    }

    pub fn has_provoking_vertex(&self) -> bool {
        self.provoking_vertex.is_some()
    }

    pub fn has_timers(&self) -> bool {
        self.query_result.is_some()
    }

    pub fn has_indexed_outputs(&self) -> bool {
        self.indexed.is_some()
    }

    pub fn sample_counts(&self, gl: &glow::Context, target: u32, format: u32) -> u32 {
        let mut counts = [0; 32];
        // SAFETY: the context is current, and GL is told how many counts fit.
        unsafe { gl.get_internal_format_i32_slice(target, format, glow::SAMPLES, &mut counts) };
        caps::sample_mask(&counts)
    }

    /// Sets the range of clip depth and the vertex that gives flat varyings, where they can be.
    pub fn set_conventions(&self, depth: u32, vertex: u32) {
        // SAFETY: the context is current, and it advertises these.
        unsafe {
            self.clip_control.inspect(|call| call(glow::LOWER_LEFT, depth));
            self.provoking_vertex.inspect(|call| call(vertex));
        }
    }

    pub fn set_sample_mask(&self, mask: u32) {
        // SAFETY: the context is current, and it advertises this.
        self.sample_mask.inspect(|call| unsafe { call(0, mask) });
    }

    pub fn set_restart_index(&self, index: u32) {
        // SAFETY: the context is current, and it advertises this.
        self.restart_index.inspect(|call| unsafe { call(index) });
    }

    pub fn set_output(&self, index: u32, output: Output) {
        let Some(indexed) = &self.indexed else { return };
        let [red, green, blue, alpha] = output.channels().map(u8::from);
        // SAFETY: the context is current, and it advertises these.
        unsafe {
            (indexed.color_mask)(index, red, green, blue, alpha);
            let Some((factors, operations)) = output.blend.map(blend_arguments) else {
                return (indexed.disable)(glow::BLEND, index);
            };
            (indexed.enable)(glow::BLEND, index);
            (indexed.factors)(index, factors[0], factors[1], factors[2], factors[3]);
            (indexed.operations)(index, operations[0], operations[1]);
        }
    }

    pub fn was_reset(&self) -> bool {
        // SAFETY: the context is current, and it advertises this.
        self.reset_status.is_some_and(|call| unsafe { call() } != glow::NO_ERROR)
    }

    fn query(&self, query: glow::Query, name: u32) -> u64 {
        let mut value = 0;
        // SAFETY: the context is current and made the query; GL writes one number.
        self.query_result.inspect(|call| unsafe { call(query.0.get(), name, &mut value) });
        value
    }

    pub fn query_is_ready(&self, _: &glow::Context, query: glow::Query) -> bool {
        self.query(query, glow::QUERY_RESULT_AVAILABLE) != 0
    }

    pub fn query_result(&self, _: &glow::Context, query: glow::Query) -> u64 {
        self.query(query, glow::QUERY_RESULT)
    }
}

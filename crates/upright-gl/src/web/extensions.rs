//! The WebGL extensions that glow lacks, behind the same methods as their native kin.

use super::{Loader, js::Extension};
use crate::caps;
use crate::state::{Output, blend_arguments};
use glow::HasContext;
use wasm_bindgen::JsCast;
use web_sys::WebGl2RenderingContext;

pub(crate) struct Extensions {
    raw: WebGl2RenderingContext,
    clip_control: Option<Extension>,
    provoking_vertex: Option<Extension>,
    indexed: Option<Extension>,
}

/// An extension does nothing until it has been asked for.
pub(super) fn enable(raw: &WebGl2RenderingContext, name: &str) -> Option<Extension> {
    raw.get_extension(name).ok().flatten().map(JsCast::unchecked_into)
}

impl Extensions {
    pub fn load(_: &glow::Context, raw: Loader<'_>) -> Self {
        Self {
            raw: raw.clone(),
            clip_control: enable(raw, "EXT_clip_control"),
            provoking_vertex: enable(raw, "WEBGL_provoking_vertex"),
            indexed: enable(raw, "OES_draw_buffers_indexed"),
        }
    }

    pub fn has(&self, _: &glow::Context, extension: &str) -> bool {
        enable(&self.raw, extension).is_some()
    }

    pub fn has_clip_control(&self) -> bool {
        self.clip_control.is_some()
    }

    pub fn has_provoking_vertex(&self) -> bool {
        self.provoking_vertex.is_some()
    }

    pub fn has_timers(&self) -> bool {
        enable(&self.raw, "EXT_disjoint_timer_query_webgl2").is_some()
    }

    pub fn has_indexed_outputs(&self) -> bool {
        self.indexed.is_some()
    }

    /// glow's own call panics unless it is told how many counts there are, which WebGL never says.
    pub fn sample_counts(&self, _: &glow::Context, target: u32, format: u32) -> u32 {
        match self.raw.get_internalformat_parameter(target, format, glow::SAMPLES) {
            Ok(counts) if counts.is_object() => {
                caps::sample_mask(&counts.unchecked_into::<js_sys::Int32Array>().to_vec())
            }
            _ => 0,
        }
    }

    /// Sets the range of clip depth and the vertex that gives flat varyings, where they can be.
    pub fn set_conventions(&self, depth: u32, vertex: u32) {
        if let Some(extension) = &self.clip_control {
            extension.clip_control(glow::LOWER_LEFT, depth);
        }
        if let Some(extension) = &self.provoking_vertex {
            extension.provoking_vertex(vertex);
        }
    }

    /// Never needed: there are no multisampled textures.
    pub fn set_sample_mask(&self, _: u32) {}

    /// Never needed: the largest index always restarts.
    pub fn set_restart_index(&self, _: u32) {}

    pub fn set_output(&self, index: u32, output: Output) {
        let Some(indexed) = &self.indexed else { return };
        let [red, green, blue, alpha] = output.channels();
        indexed.color_mask(index, red, green, blue, alpha);
        let Some((factors, operations)) = output.blend.map(blend_arguments) else {
            return indexed.disable(glow::BLEND, index);
        };
        indexed.enable(glow::BLEND, index);
        indexed.factors(index, factors[0], factors[1], factors[2], factors[3]);
        indexed.operations(index, operations[0], operations[1]);
    }

    pub fn was_reset(&self) -> bool {
        self.raw.is_context_lost()
    }

    pub fn query_is_ready(&self, gl: &glow::Context, query: glow::Query) -> bool {
        // SAFETY: this context made the query.
        unsafe { gl.get_query_parameter_u32(query, glow::QUERY_RESULT_AVAILABLE) != 0 }
    }

    pub fn query_result(&self, gl: &glow::Context, query: glow::Query) -> u64 {
        // SAFETY: this context made the query.
        unsafe { gl.get_query_parameter_u64(query, glow::QUERY_RESULT) }
    }
}

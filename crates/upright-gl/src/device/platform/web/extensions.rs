//! The WebGL extensions that glow lacks, behind the same methods as their native kin.

use super::js::Extension;
use crate::convert;
use glow::HasContext;
use std::cell::Cell;
use upright_core::command::Item;
use upright_core::{Blend, ColorMask, IndexFormat};
use wasm_bindgen::JsCast;
use web_sys::WebGl2RenderingContext;

/// Gives the extensions that glow does not: the browser's own context.
pub type Loader<'a> = &'a WebGl2RenderingContext;

type Listener = Box<dyn Fn(u32, u32, &str)>;
type TexturePoint = (glow::Texture, u32, u32, [u32; 3]);

/// Chromium warns each page that asks for it, so it is asked for only to draw wireframes.
const POLYGON_MODE: &str = "WEBGL_polygon_mode";

thread_local! {
    /// Whether any device has, since devices may share a canvas.
    static DREW_WIREFRAME: Cell<bool> = const { Cell::new(false) };
}

pub struct Extensions {
    raw: WebGl2RenderingContext,
    clip_control: Option<Extension>,
    provoking_vertex: Option<Extension>,
    has_wireframe: bool,
    on_tile: Option<Extension>,
    indexed: Option<Extension>,
    draw_lists: Option<Extension>,
}

/// An extension does nothing until it has been asked for.
pub(super) fn enable(raw: &WebGl2RenderingContext, name: &str) -> Option<Extension> {
    raw.get_extension(name).ok().flatten().map(JsCast::unchecked_into)
}

impl Extensions {
    pub fn load(gl: &glow::Context, raw: Loader<'_>) -> Self {
        Self {
            raw: raw.clone(),
            clip_control: enable(raw, "EXT_clip_control"),
            provoking_vertex: enable(raw, "WEBGL_provoking_vertex"),
            has_wireframe: gl.supported_extensions().contains(POLYGON_MODE),
            on_tile: enable(raw, "WEBGL_multisampled_render_to_texture"),
            indexed: enable(raw, "OES_draw_buffers_indexed"),
            draw_lists: enable(raw, "WEBGL_multi_draw"),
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

    pub fn has_wireframe(&self) -> bool {
        self.has_wireframe
    }

    pub fn may_be_in_wireframe(&self) -> bool {
        self.has_wireframe && DREW_WIREFRAME.get()
    }

    pub fn has_timers(&self) -> bool {
        enable(&self.raw, "EXT_disjoint_timer_query_webgl2").is_some()
    }

    pub fn has_indexed_outputs(&self) -> bool {
        self.indexed.is_some()
    }

    /// glow's own call panics unless it is told how many counts there are, which WebGL never says.
    pub fn sample_counts(&self, _: &glow::Context, target: u32, format: u32) -> Vec<i32> {
        match self.raw.get_internalformat_parameter(target, format, glow::SAMPLES) {
            Ok(counts) if counts.is_object() => {
                counts.unchecked_into::<js_sys::Int32Array>().to_vec()
            }
            _ => Vec::new(),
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

    pub fn set_wireframe(&self, on: bool) {
        DREW_WIREFRAME.set(true);
        if let Some(extension) = enable(&self.raw, POLYGON_MODE) {
            extension.polygon_mode(glow::FRONT_AND_BACK, if on { glow::LINE } else { glow::FILL });
        }
    }

    pub fn set_output(&self, index: u32, blend: Option<Blend>, mask: ColorMask) {
        let Some(indexed) = &self.indexed else { return };
        let [red, green, blue, alpha] = convert::color_mask(mask);
        indexed.color_mask(index, red, green, blue, alpha);
        let Some((factors, operations)) = blend.map(convert::blend) else {
            return indexed.disable(glow::BLEND, index);
        };
        indexed.enable(glow::BLEND, index);
        indexed.factors(index, factors[0], factors[1], factors[2], factors[3]);
        indexed.operations(index, operations[0], operations[1]);
    }

    pub fn has_samples_on_tile(&self) -> bool {
        self.on_tile.is_some()
    }

    /// The texture is bound, which is how the browser's own object for it is found.
    pub fn attach_with_samples(&self, point: u32, _: glow::Texture, samples: u32) {
        if let (Some(extension), Ok(texture)) =
            (&self.on_tile, self.raw.get_parameter(glow::TEXTURE_BINDING_2D))
        {
            extension.attach_with_samples(
                glow::DRAW_FRAMEBUFFER,
                point,
                glow::TEXTURE_2D,
                &texture,
                0,
                samples,
            );
        }
    }

    pub fn allocate_on_tile(&self, samples: u32, format: u32, [width, height]: [u32; 2]) {
        if let Some(extension) = &self.on_tile {
            extension.allocate_on_tile(glow::RENDERBUFFER, samples, format, width, height);
        }
    }

    pub fn has_draw_lists(&self) -> bool {
        self.draw_lists.is_some()
    }

    /// Draws each of `counts` from its first vertex, or the byte offset of its first index.
    ///
    /// # Safety
    /// None; it is unsafe as its native kin is.
    pub unsafe fn draw_list(
        &self,
        mode: u32,
        index_type: Option<u32>,
        starts: &[i32],
        counts: &[i32],
    ) {
        let (Some(extension), draws) = (&self.draw_lists, counts.len() as u32) else { return };
        match index_type {
            Some(kind) => extension.multi_draw_elements(mode, counts, 0, kind, starts, 0, draws),
            None => extension.multi_draw_arrays(mode, starts, 0, counts, 0, draws),
        }
    }

    pub fn was_reset(&self) -> bool {
        self.raw.is_context_lost()
    }

    pub fn query_u32(&self, gl: &glow::Context, query: glow::Query, name: u32) -> u32 {
        // SAFETY: this context made the query.
        unsafe { gl.get_query_parameter_u32(query, name) }
    }

    pub fn timer_result(&self, gl: &glow::Context, query: glow::Query) -> u64 {
        // SAFETY: this context made the query.
        unsafe { gl.get_query_parameter_u64(query, glow::QUERY_RESULT) }
    }

    // WebGL2 has nothing like the rest. It says so, and their callers then take another way.

    pub fn has_base_vertex(&self) -> bool {
        false
    }

    pub fn has_multi_draw(&self) -> bool {
        false
    }

    pub fn has_first_instance(&self) -> bool {
        false
    }

    pub fn has_copy_image(&self) -> bool {
        false
    }

    pub fn has_texture_views(&self) -> bool {
        false
    }

    pub fn listen(&mut self, _: Listener) -> bool {
        false
    }

    pub fn set_sample_mask(&self, _: u32) {}

    pub fn set_restart_index(&self, _: u32) {}

    pub fn clamp_reads(&self, _: bool) {}

    pub unsafe fn draw_from_base_vertex(&self, _: [u32; 5], _: i32) {}

    pub unsafe fn multi_draw(&self, _: u32, _: Option<u32>, _: [u32; 3]) {}

    pub unsafe fn draw_from_instance(&self, _: u32, _: Option<IndexFormat>, _: &Item, _: [u32; 2]) {
    }

    pub fn copy_image(&self, _: TexturePoint, _: TexturePoint, _: [u32; 3]) {}

    pub fn view(&self, _: glow::Texture, _: (glow::Texture, u32), _: u32, _: [u32; 2]) {}

    pub fn push_marker(&self, _: &str) {}

    pub fn pop_marker(&self) {}
}

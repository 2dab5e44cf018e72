//! Taking a context over from whoever had it, and handing it back.

use super::{Output, State, switch};
use crate::{NATIVE, api::Api};
use glow::HasContext;
use upright_core::{Blend, BlendFactor, Compare, Stencil};

impl State {
    /// Puts a context that is in any state into the one that the rest of the backend assumes.
    pub fn take_over(&mut self, api: &Api, vertex_array: glow::VertexArray) {
        const UNPACK_FLIP_Y_WEBGL: u32 = 0x9240;
        const UNPACK_PREMULTIPLY_ALPHA_WEBGL: u32 = 0x9241;
        // The vertex array is ours alone, so what it holds is still known.
        let Self { vertex, borrowed, .. } = std::mem::take(self);
        *self = Self { vertex, borrowed, ..Self::default() };
        let (gl, features) = (&api.gl, api.features);
        let mut present = switch::SAMPLE_MASK - 1;
        if features.since(31, 0) {
            present |= switch::SAMPLE_MASK;
        }
        if NATIVE && features.fixed_restart {
            present |= switch::FIXED_RESTART;
        }
        if features.desktop() {
            present |= switch::RESTART | switch::SRGB;
        }
        self.switches = present;
        self.set_switches(api, present, 0);
        api.switch(glow::SAMPLE_COVERAGE, false);
        api.switch(glow::RASTERIZER_DISCARD, false);
        if features.since(32, 40) {
            api.switch(glow::SAMPLE_SHADING, false);
        }
        conventions(api, true);
        // SAFETY: the context is current, and each call is made only where it exists.
        unsafe {
            if features.desktop() {
                api.switch(glow::DEPTH_CLAMP, false);
                api.switch(glow::COLOR_LOGIC_OP, false);
                api.switch(glow::MULTISAMPLE, true);
                gl.polygon_mode(glow::FRONT_AND_BACK, glow::FILL);
                gl.depth_range_f64(0.0, 1.0);
            } else {
                gl.depth_range_f32(0.0, 1.0);
            }
            let zero = [
                glow::UNPACK_ROW_LENGTH,
                glow::UNPACK_IMAGE_HEIGHT,
                glow::UNPACK_SKIP_PIXELS,
                glow::UNPACK_SKIP_ROWS,
                glow::UNPACK_SKIP_IMAGES,
                glow::PACK_ROW_LENGTH,
                glow::PACK_SKIP_PIXELS,
                glow::PACK_SKIP_ROWS,
            ];
            let web: &[u32] =
                if NATIVE { &[] } else { &[UNPACK_FLIP_Y_WEBGL, UNPACK_PREMULTIPLY_ALPHA_WEBGL] };
            zero.iter().chain(web).for_each(|&name| gl.pixel_store_i32(name, 0));
            gl.line_width(1.0);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            gl.active_texture(glow::TEXTURE0);
            gl.bind_vertex_array(Some(vertex_array));
        }
    }

    /// Returns what was changed since `take_over` to GL's defaults, but for the viewport, the
    /// scissor box and the bindings of textures and indexed buffers.
    pub fn hand_back(&mut self, api: &Api) {
        self.set_switches(api, !0, 0);
        self.set_output(api, Output::PLAIN);
        self.set_blend(api, Blend::sum(BlendFactor::One, BlendFactor::Zero));
        self.set_blend_constant(api, [0.0; 4]);
        self.set_front_face(api, glow::CCW);
        self.set_cull_face(api, glow::BACK);
        self.set_depth_compare(api, Compare::Less);
        self.set_depth_write(api, true);
        self.set_depth_bias(api, [0.0; 2]);
        self.set_stencil(api, Stencil::default(), 0);
        if self.sample_mask.is_some() {
            self.set_sample_mask(api, !0);
        }
        self.activate(api, 0);
        conventions(api, false);
        // SAFETY: the context is current, and these calls only unbind.
        unsafe {
            for (unit, _) in (0..).zip(&self.samplers).filter(|(_, bound)| bound.is_some()) {
                api.gl.bind_sampler(unit, None);
            }
            api.gl.use_program(None);
            api.gl.bind_vertex_array(None);
            api.gl.bind_buffer(glow::ARRAY_BUFFER, None);
            api.gl.bind_framebuffer(glow::FRAMEBUFFER, None);
        }
    }
}

/// Chooses between upright's conventions and GL's own.
fn conventions(api: &Api, ours: bool) {
    let (depth, vertex) = match ours {
        true => (glow::ZERO_TO_ONE, glow::FIRST_VERTEX_CONVENTION),
        false => (glow::NEGATIVE_ONE_TO_ONE, glow::LAST_VERTEX_CONVENTION),
    };
    api.extensions.set_conventions(depth, vertex);
    api.switch(glow::DITHER, !ours);
    if api.features.desktop() {
        api.switch(glow::TEXTURE_CUBE_MAP_SEAMLESS, ours);
        api.switch(glow::PROGRAM_POINT_SIZE, ours);
    }
    for name in [glow::PACK_ALIGNMENT, glow::UNPACK_ALIGNMENT] {
        // SAFETY: the context is current.
        unsafe { api.gl.pixel_store_i32(name, if ours { 1 } else { 4 }) }
    }
}

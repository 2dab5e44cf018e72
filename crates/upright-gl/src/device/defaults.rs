//! Sets a context up for upright after anyone else has used it, and restores GL's defaults before
//! anyone else does: a host, a raw step, or another device on the same canvas.

use super::api::Api;
use super::features::NATIVE;
use super::state::{Output, State, switch};
use glow::HasContext;
use upright_core::{Blend, BlendFactor, Compare, Stencil};

/// Puts a context that is in any state into the one that the rest of the backend assumes.
pub(crate) fn set_up(api: &Api, state: &mut State, vertex_array: glow::VertexArray) {
    const UNPACK_FLIP_Y_WEBGL: u32 = 0x9240;
    const UNPACK_PREMULTIPLY_ALPHA_WEBGL: u32 = 0x9241;
    let (gl, features) = (&api.gl, api.features);
    // Clip distances are not among them: hosts promise to leave those off.
    let optional = [
        (switch::SAMPLE_MASK, features.since(31, 0)),
        (switch::FIXED_RESTART, NATIVE && features.fixed_restart),
        (switch::RESTART | switch::SRGB, features.desktop()),
        (switch::DEPTH_CLAMP, features.depth_clamp),
        (switch::WIREFRAME | switch::WIREFRAME_BIAS, api.extensions.may_be_in_wireframe()),
    ];
    let present = optional.iter().filter(|(_, has)| *has);
    let present = present.fold(switch::SAMPLE_MASK - 1, |all, (bits, _)| all | bits);
    state.forget_all(present);
    state.set_switches(api, present, 0);
    // Now, since a change may flush, which inside a pass would store its tiles.
    state.set_blend_constant(api, [0.0; 4]);
    api.switch(glow::SAMPLE_COVERAGE, false);
    api.switch(glow::RASTERIZER_DISCARD, false);
    if features.since(32, 40) {
        api.switch(glow::SAMPLE_SHADING, false);
    }
    conventions(api, true);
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
    // SAFETY: the context is current, and each call is made only where it exists.
    unsafe {
        if features.desktop() {
            api.switch(glow::COLOR_LOGIC_OP, false);
            api.switch(glow::MULTISAMPLE, true);
            gl.depth_range_f64(0.0, 1.0);
        } else {
            gl.depth_range_f32(0.0, 1.0);
        }
        zero.iter().chain(web).for_each(|&name| gl.pixel_store_i32(name, 0));
        gl.line_width(1.0);
        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
        gl.active_texture(glow::TEXTURE0);
        gl.bind_vertex_array(Some(vertex_array));
    }
}

/// Returns what was changed since `set_up` to GL's defaults, but for the viewport, the scissor box
/// and the bindings of textures and indexed buffers.
pub(crate) fn restore(api: &Api, state: &mut State) {
    state.set_switches(api, !0, 0);
    state.set_output(api, Output::PLAIN);
    state.set_blend(api, Blend::sum(BlendFactor::One, BlendFactor::Zero));
    state.set_blend_constant(api, [0.0; 4]);
    state.set_front_face(api, glow::CCW);
    state.set_cull_face(api, glow::BACK);
    state.set_depth_compare(api, Compare::Less);
    state.set_depth_write(api, true);
    state.set_depth_bias(api, [0.0; 2]);
    state.set_stencil(api, Stencil::default(), 0);
    state.set_sample_mask(api, !0);
    state.activate(api, 0);
    state.unbind_samplers(api);
    conventions(api, false);
    // SAFETY: the context is current, and these calls only unbind.
    unsafe {
        api.gl.use_program(None);
        api.gl.bind_vertex_array(None);
        api.gl.bind_buffer(glow::ARRAY_BUFFER, None);
        api.gl.bind_framebuffer(glow::FRAMEBUFFER, None);
    }
}

/// Chooses between upright's conventions and GL's own.
fn conventions(api: &Api, ours: bool) {
    let (depth, vertex) = match ours {
        true => (glow::ZERO_TO_ONE, glow::FIRST_VERTEX_CONVENTION),
        false => (glow::NEGATIVE_ONE_TO_ONE, glow::LAST_VERTEX_CONVENTION),
    };
    api.extensions.set_conventions(depth, vertex);
    if api.workarounds.jog_depth_range && api.extensions.has_clip_control() {
        // SAFETY: the context is current, and such a driver's is ES.
        [1.0, 0.0].into_iter().for_each(|near| unsafe { api.gl.depth_range_f32(near, 1.0) });
    }
    api.switch(glow::DITHER, !ours);
    if api.features.desktop() {
        api.switch(glow::TEXTURE_CUBE_MAP_SEAMLESS, ours);
        api.switch(glow::PROGRAM_POINT_SIZE, ours);
        api.extensions.clamp_reads(!ours);
    }
    for name in [glow::PACK_ALIGNMENT, glow::UNPACK_ALIGNMENT] {
        // SAFETY: the context is current.
        unsafe { api.gl.pixel_store_i32(name, if ours { 1 } else { 4 }) }
    }
}

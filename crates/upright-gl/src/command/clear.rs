//! Clears, for a pass's loads and for its clear commands.

use crate::device::{api::Api, state::State};
use crate::resource::framebuffer::Framebuffer;
use glow::HasContext;
use upright_core::ColorMask;
use upright_core::command::{ClearColor, ClearValue};

/// Clears within the scissor, whatever the masks.
#[inline]
pub(crate) fn clear(api: &Api, state: &mut State, framebuffer: &Framebuffer, value: ClearValue) {
    let gl = &api.gl;
    // SAFETY: the context is current, the bound framebuffer has the attachment, and each slice
    // has as many numbers as GL reads.
    unsafe {
        match value {
            ClearValue::Color(index, color) => {
                framebuffer.draw_to(api, state, framebuffer.colors);
                state.set_color_mask(api, ColorMask::all());
                // Intel's and AMD's desktop drivers are reported to encode a linear one's clear too.
                state.convert_srgb(api, framebuffer.srgb >> index & 1 != 0);
                match color {
                    ClearColor::Float(rgba) => gl.clear_buffer_f32_slice(glow::COLOR, index, &rgba),
                    ClearColor::Uint(rgba) => gl.clear_buffer_u32_slice(glow::COLOR, index, &rgba),
                    ClearColor::Sint(rgba) => gl.clear_buffer_i32_slice(glow::COLOR, index, &rgba),
                }
                state.convert_srgb(api, framebuffer.srgb != 0);
            }
            ClearValue::Depth(depth) => {
                state.set_depth_write(api, true);
                gl.clear_buffer_f32_slice(glow::DEPTH, 0, &[depth]);
            }
            ClearValue::Stencil(stencil) => {
                state.set_stencil_write(api, !0);
                gl.clear_buffer_i32_slice(glow::STENCIL, 0, &[stencil.into()]);
            }
        }
    }
}

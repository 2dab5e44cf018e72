//! Shows an image in a window.
//!
//! A blit would not do: it cannot write to an antialiased canvas, keeps alpha, and decodes sRGB.

use crate::state::Output;
use crate::{Gl, api::Api, program};
use glow::HasContext;
use std::rc::Rc;
use upright_core::backend::{ImageId, SurfaceId, Window};
use upright_core::{Format, Rect, Result};

const VERTEX: &str = "out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 2, (gl_VertexID & 1) * 2);
    gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
}";

const FRAGMENT: &str = "precision highp float;
uniform highp sampler2D picture;
uniform bool encode;
in vec2 uv;
out vec4 color;
void main() {
    vec3 c = textureLod(picture, uv, 0.0).rgb;
    if (encode) {
        vec3 curve = 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055;
        c = mix(curve, c * 12.92, lessThan(c, vec3(0.0031308)));
    }
    color = vec4(c, 1.0);
}";

pub(crate) struct Presenter {
    pub program: glow::Program,
    encode: Option<glow::UniformLocation>,
}

impl Presenter {
    fn new(api: &Api) -> Result<Self> {
        let text = |body| [program::version_line(api, 300), body].concat();
        let texts = [(glow::VERTEX_SHADER, text(VERTEX)), (glow::FRAGMENT_SHADER, text(FRAGMENT))];
        let program = program::link(api, &texts)?;
        // SAFETY: the context is current, and the program is linked.
        Ok(Self { program, encode: unsafe { api.gl.get_uniform_location(program, "encode") } })
    }
}

impl Gl {
    pub(crate) fn new_surface(&mut self, window: Rc<dyn Window>) -> Result<SurfaceId> {
        if self.presenter.is_none() {
            self.presenter = Some(Presenter::new(&self.api)?);
        }
        Ok(SurfaceId(self.surfaces.insert(self.context.create_surface(window)?)))
    }

    /// Fills the context's own framebuffer with an image whose top row is first.
    pub(crate) fn draw_to_window(&mut self, id: ImageId) {
        let Some(presenter) = &self.presenter else { return };
        let (api, state, image) = (&self.api, &mut self.state, &self.images[id.0]);
        let (texture, target) = image.texture();
        state.use_program(api, presenter.program);
        state.set_switches(api, !0, 0);
        state.set_output(api, Output::PLAIN);
        state.set_viewport(api, Rect::covering(image.desc.size));
        state.vertex.set_attributes(api, &[]);
        state.bind_texture(api, 0, target, texture);
        state.bind_sampler(api, 0, self.nearest);
        state.draw_framebuffer = None;
        let encode = image.desc.format == Format::Rgba8Srgb;
        // SAFETY: the context is current, the program is in use, and it reads no attribute.
        unsafe {
            api.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None);
            // A context that began without a surface may draw to no buffer.
            match api.features.desktop() {
                true => api.gl.draw_buffer(glow::BACK),
                false => api.gl.draw_buffers(&[glow::BACK]),
            }
            // Spares a tiling GPU from loading the last frame.
            api.gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0, 0.0, 0.0, 1.0]);
            api.gl.uniform_1_i32(presenter.encode.as_ref(), encode.into());
            api.gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}

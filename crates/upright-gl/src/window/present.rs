//! Draws a finished picture into the context's own framebuffer.
//!
//! A blit would not do: it cannot write to an antialiased canvas, keeps alpha, and decodes sRGB.

use crate::device::state::Output;
use crate::device::{api::Api, link, open::Device};
use crate::resource::resources::Resources;
use glow::HasContext;
use upright_core::backend::ImageId;
use upright_core::{ColorSpace, Rect, Result};

const VERTEX: &str = "out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 2, (gl_VertexID & 1) * 2);
    gl_Position = vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
}";

const FRAGMENT: &str = "precision highp float;
uniform highp sampler2D picture;
uniform bool encode;
uniform bool transparent;
in vec2 uv;
out vec4 color;
void main() {
    vec4 texel = textureLod(picture, uv, 0.0);
    vec3 c = texel.rgb;
    if (encode) {
        vec3 curve = 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055;
        c = mix(curve, c * 12.92, lessThan(c, vec3(0.0031308)));
    }
    color = vec4(c, transparent ? texel.a : 1.0);
}";

pub(crate) struct Presenter {
    pub program: glow::Program,
    encode: Option<glow::UniformLocation>,
    transparent: Option<glow::UniformLocation>,
}

impl Presenter {
    pub fn new(api: &Api) -> Result<Self> {
        let program = link::build(api, VERTEX, FRAGMENT)?;
        // SAFETY: the context is current, and the program is linked.
        let find = |name| unsafe { api.gl.get_uniform_location(program, name) };
        Ok(Self { program, encode: find("encode"), transparent: find("transparent") })
    }

    /// Fills the context's own framebuffer with an image whose top row is first.
    pub fn draw(
        &self,
        Device { api, state, .. }: &mut Device,
        resources: &Resources,
        id: ImageId,
        transparent: bool,
    ) {
        let image = &resources.images[id];
        state.forget_rectangles();
        state.use_program(api, self.program);
        state.set_switches(api, !0, 0);
        state.set_output(api, Output::PLAIN);
        state.set_viewport(api, Rect::covering(image.desc.size));
        state.vertex.set_attributes(api, &[]);
        state.bind_texture(api, 0, image.target, image.texture(0, false));
        state.bind_sampler(api, 0, resources.samplers.nearest);
        state.unbind_draw_framebuffer(api);
        let encode = image.desc.format.color_space() == ColorSpace::Srgb;
        // SAFETY: the context is current, the program is in use, and it reads no attribute.
        unsafe {
            // A context that began without a surface may draw to no buffer.
            match api.features.desktop() {
                true => api.gl.draw_buffer(glow::BACK),
                false => api.gl.draw_buffers(&[glow::BACK]),
            }
            // Spares a tiling GPU from loading the last frame.
            api.gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0, 0.0, 0.0, 1.0]);
            api.gl.uniform_1_i32(self.encode.as_ref(), encode.into());
            api.gl.uniform_1_i32(self.transparent.as_ref(), transparent.into());
            api.gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}

//! A copy of GL's state, so that only changes reach the driver.
//!
//! Whoever changes cached state goes through `State`, or marks that field unknown. `defaults.rs`
//! makes the copy true again after someone else has used the context.

use super::api::Api;
use super::features::MAX_UNITS;
use super::vertex_array::{VertexArray, change};
use crate::convert;
use glow::HasContext;
use upright_core::{Blend, ColorMask, Compare, Rect, Stencil};

/// One bit for each of `glEnable`'s capabilities that changes within a frame.
pub(crate) mod switch {
    pub const CULL: u32 = 1;
    pub const DEPTH: u32 = 1 << 1;
    pub const STENCIL: u32 = 1 << 2;
    pub const BIAS: u32 = 1 << 3;
    pub const ALPHA_TO_COVERAGE: u32 = 1 << 4;
    pub const SCISSOR: u32 = 1 << 5;
    pub const SAMPLE_MASK: u32 = 1 << 6;
    pub const FIXED_RESTART: u32 = 1 << 7;
    pub const RESTART: u32 = 1 << 8;
    /// Desktop GL only; ES always converts.
    pub const SRGB: u32 = 1 << 9;
    pub const DEPTH_CLAMP: u32 = 1 << 10;
    /// The polygon mode, which has a call of its own. In WebGL that makes the next one known.
    pub const WIREFRAME: u32 = 1 << 11;
    pub const WIREFRAME_BIAS: u32 = 1 << 12;

    /// The bits of the first so many clip distances.
    pub const fn clip_distances(count: u32) -> u32 {
        ((1 << count) - 1) << NAMES.len()
    }

    pub(super) const NAMES: [u32; 13] = [
        glow::CULL_FACE,
        glow::DEPTH_TEST,
        glow::STENCIL_TEST,
        glow::POLYGON_OFFSET_FILL,
        glow::SAMPLE_ALPHA_TO_COVERAGE,
        glow::SCISSOR_TEST,
        glow::SAMPLE_MASK,
        glow::PRIMITIVE_RESTART_FIXED_INDEX,
        glow::PRIMITIVE_RESTART,
        glow::FRAMEBUFFER_SRGB,
        glow::DEPTH_CLAMP,
        glow::POLYGON_MODE,
        glow::POLYGON_OFFSET_LINE,
    ];
}

/// How colour is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Output {
    pub blend: Option<Blend>,
    pub mask: ColorMask,
}

impl Output {
    pub const PLAIN: Self = Self { blend: None, mask: ColorMask::all() };
    pub const MASKED: Self = Self { blend: None, mask: ColorMask::empty() };
}

/// The state of the context. `None` is unknown, and differs from anything asked for.
#[derive(Default)]
pub(crate) struct State {
    switches: u32,
    program: Option<glow::Program>,
    front_face: Option<u32>,
    cull_face: Option<u32>,
    depth_compare: Option<Compare>,
    depth_write: Option<bool>,
    depth_bias: Option<[f32; 2]>,
    stencil: Option<(Stencil, u8)>,
    stencil_write: Option<u8>,
    sample_mask: Option<u32>,
    /// These three hold for all colour buffers alike.
    blending: Option<bool>,
    blend: Option<Blend>,
    color_mask: Option<ColorMask>,
    blend_constant: Option<[f32; 4]>,
    viewport: Option<Rect>,
    scissor: Option<Rect>,
    pub draw_framebuffer: Option<glow::Framebuffer>,
    pub read_framebuffer: Option<glow::Framebuffer>,
    /// Where buffer uploads go.
    write_buffer: Option<glow::Buffer>,
    active_unit: u32,
    textures: [Option<glow::Texture>; MAX_UNITS],
    samplers: [Option<glow::Sampler>; MAX_UNITS],
    uniform_buffers: [Option<(glow::Buffer, u32, u32)>; MAX_UNITS],
    storage_buffers: [Option<(glow::Buffer, u32, u32)>; MAX_UNITS],
    pub vertex: VertexArray,
}

/// Setters that make one call, if the value is new.
macro_rules! setters {
    ($($name:ident($field:ident: $type:ty) |$api:ident| $call:expr;)+) => {
        $(
            #[inline]
            pub fn $name(&mut self, $api: &Api, $field: $type) {
                if change(&mut self.$field, $field) {
                    // SAFETY: the context is current, and any name passed is one of its objects.
                    unsafe { $call }
                }
            }
        )+
    };
}

impl State {
    setters! {
        use_program(program: glow::Program) |api| api.gl.use_program(Some(program));
        set_front_face(front_face: u32) |api| api.gl.front_face(front_face);
        set_cull_face(cull_face: u32) |api| api.gl.cull_face(cull_face);
        set_depth_compare(depth_compare: Compare) |api| api.gl.depth_func(convert::compare(depth_compare));
        set_depth_write(depth_write: bool) |api| api.gl.depth_mask(depth_write);
        set_depth_bias(depth_bias: [f32; 2]) |api| api.gl.polygon_offset(depth_bias[1], depth_bias[0]);
        set_stencil_write(stencil_write: u8) |api| api.gl.stencil_mask(stencil_write.into());
        set_blend_constant(blend_constant: [f32; 4]) |api| {
            let [red, green, blue, alpha] = blend_constant;
            api.gl.blend_color(red, green, blue, alpha);
            if api.workarounds.flush_after_blend_constant {
                api.gl.flush();
            }
        };
        set_color_mask(color_mask: ColorMask) |api| {
            let [red, green, blue, alpha] = convert::color_mask(color_mask);
            api.gl.color_mask(red, green, blue, alpha)
        };
        set_blend(blend: Blend) |api| {
            let ([src, dst, src_alpha, dst_alpha], [op, op_alpha]) = convert::blend(blend);
            api.gl.blend_func_separate(src, dst, src_alpha, dst_alpha);
            api.gl.blend_equation_separate(op, op_alpha)
        };
        set_viewport(viewport: Rect) |api| {
            api.gl.viewport(viewport.x, viewport.y, viewport.width as i32, viewport.height as i32)
        };
        set_scissor_box(scissor: Rect) |api| {
            api.gl.scissor(scissor.x, scissor.y, scissor.width as i32, scissor.height as i32)
        };
        bind_draw_framebuffer(draw_framebuffer: glow::Framebuffer) |api| {
            api.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(draw_framebuffer))
        };
        bind_read_framebuffer(read_framebuffer: glow::Framebuffer) |api| {
            api.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(read_framebuffer))
        };
        bind_write_buffer(write_buffer: glow::Buffer) |api| {
            api.gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(write_buffer))
        };
    }

    /// Forgets all but the vertex array, which nobody else uses. `switches` may be on, and the
    /// caller activates texture unit 0.
    pub fn forget_all(&mut self, switches: u32) {
        *self = Self { switches, vertex: std::mem::take(&mut self.vertex), ..Self::default() };
    }

    /// Follows making the context current with a window. The first time, that sets both rectangles.
    pub fn forget_rectangles(&mut self) {
        (self.viewport, self.scissor) = (None, None);
    }

    /// Makes the switches in `which` as they are in `on`.
    #[inline]
    pub fn set_switches(&mut self, api: &Api, which: u32, on: u32) {
        let mut changed = (self.switches ^ on) & which;
        self.switches ^= changed;
        while changed != 0 {
            let bit = changed.trailing_zeros();
            let on = on >> bit & 1 != 0;
            match switch::NAMES.get(bit as usize) {
                Some(&glow::POLYGON_MODE) => api.extensions.set_wireframe(on),
                Some(&name) => api.switch(name, on),
                None => api.switch(glow::CLIP_DISTANCE0 + bit - switch::NAMES.len() as u32, on),
            }
            changed &= changed - 1;
        }
    }

    /// Whether sRGB attachments are encoded and decoded, where that is a choice.
    #[inline]
    pub fn convert_srgb(&mut self, api: &Api, convert: bool) {
        if api.features.desktop() {
            self.set_switches(api, switch::SRGB, if convert { switch::SRGB } else { 0 });
        }
    }

    #[inline]
    pub fn set_scissor(&mut self, api: &Api, scissor: Option<Rect>) {
        self.set_switches(api, switch::SCISSOR, scissor.map_or(0, |_| switch::SCISSOR));
        if let Some(rect) = scissor {
            self.set_scissor_box(api, rect);
        }
    }

    pub fn set_stencil(&mut self, api: &Api, stencil: Stencil, reference: u8) {
        self.set_stencil_write(api, stencil.write_mask);
        if !change(&mut self.stencil, (stencil, reference)) {
            return;
        }
        for (side, face) in [(glow::FRONT, stencil.front), (glow::BACK, stencil.back)] {
            let compare = convert::compare(face.compare);
            let [fail, depth_fail, pass] =
                [face.fail, face.depth_fail, face.pass].map(convert::stencil_op);
            // SAFETY: the context is current.
            unsafe {
                let mask = stencil.read_mask.into();
                api.gl.stencil_func_separate(side, compare, reference.into(), mask);
                api.gl.stencil_op_separate(side, fail, depth_fail, pass);
            }
        }
    }

    /// A mask that was never set is left alone by one of all samples: the call may not exist.
    pub fn set_sample_mask(&mut self, api: &Api, mask: u32) {
        if (mask != !0 || self.sample_mask.is_some()) && change(&mut self.sample_mask, mask) {
            api.extensions.set_sample_mask(mask);
        }
    }

    /// Writes every colour buffer alike.
    #[inline]
    pub fn set_output(&mut self, api: &Api, output: Output) {
        self.set_color_mask(api, output.mask);
        if change(&mut self.blending, output.blend.is_some()) {
            api.switch(glow::BLEND, output.blend.is_some());
        }
        if let Some(blend) = output.blend {
            self.set_blend(api, blend);
        }
    }

    /// Writes each colour buffer in its own way.
    pub fn set_outputs(&mut self, api: &Api, outputs: &[Output]) {
        (self.color_mask, self.blending, self.blend) = (None, None, None);
        for (index, &output) in (0..).zip(outputs) {
            api.extensions.set_output(index, output.blend, output.mask);
        }
    }

    #[inline]
    pub fn activate(&mut self, api: &Api, unit: u32) {
        if self.active_unit != unit {
            self.active_unit = unit;
            // SAFETY: the context is current.
            unsafe { api.gl.active_texture(glow::TEXTURE0 + unit) }
        }
    }

    #[inline]
    pub fn bind_texture(&mut self, api: &Api, unit: u32, target: u32, texture: glow::Texture) {
        if change(&mut self.textures[unit as usize % MAX_UNITS], texture) {
            self.activate(api, unit);
            // SAFETY: the context is current, and the texture is alive and of this target.
            unsafe { api.gl.bind_texture(target, Some(texture)) }
        }
    }

    /// Makes a texture the one that `glTex*` calls change. It takes the place of a unit's binding.
    pub fn edit_texture(&mut self, api: &Api, unit: u32, target: u32, texture: glow::Texture) {
        self.activate(api, unit);
        self.bind_texture(api, unit, target, texture);
    }

    #[inline]
    pub fn bind_sampler(&mut self, api: &Api, unit: u32, sampler: glow::Sampler) {
        if change(&mut self.samplers[unit as usize % MAX_UNITS], sampler) {
            // SAFETY: the context is current, and the sampler is alive.
            unsafe { api.gl.bind_sampler(unit, Some(sampler)) }
        }
    }

    pub fn unbind_samplers(&mut self, api: &Api) {
        for (unit, bound) in (0..).zip(&mut self.samplers) {
            if bound.take().is_some() {
                // SAFETY: the context is current.
                unsafe { api.gl.bind_sampler(unit, None) }
            }
        }
    }

    #[inline]
    pub fn bind_uniform_buffer(&mut self, api: &Api, index: u32, range: (glow::Buffer, u32, u32)) {
        if change(&mut self.uniform_buffers[index as usize % MAX_UNITS], range) {
            let (buffer, offset, size) = (Some(range.0), range.1 as i32, range.2 as i32);
            // SAFETY: the context is current, and the range lies in a live buffer.
            unsafe { api.gl.bind_buffer_range(glow::UNIFORM_BUFFER, index, buffer, offset, size) }
        }
    }

    #[inline]
    pub fn bind_storage_buffer(&mut self, api: &Api, index: u32, range: (glow::Buffer, u32, u32)) {
        if self.storage_buffers.get_mut(index as usize).is_none_or(|known| change(known, range)) {
            let (buffer, offset, size) = (Some(range.0), range.1 as i32, range.2 as i32);
            // SAFETY: the context is current and has storage blocks, and the range lies in a live buffer.
            unsafe {
                api.gl.bind_buffer_range(glow::SHADER_STORAGE_BUFFER, index, buffer, offset, size)
            }
        }
    }

    // Drivers reuse the names of deleted objects, so a remembered one must not outlive its object.

    pub fn delete_texture(&mut self, api: &Api, texture: glow::Texture) {
        forget(&mut self.textures, texture);
        api.delete_texture(texture);
    }

    pub fn delete_sampler(&mut self, api: &Api, sampler: glow::Sampler) {
        forget(&mut self.samplers, sampler);
        api.delete_sampler(sampler);
    }

    pub fn delete_framebuffer(&mut self, api: &Api, framebuffer: glow::Framebuffer) {
        self.draw_framebuffer.take_if(|bound| *bound == framebuffer);
        self.read_framebuffer.take_if(|bound| *bound == framebuffer);
        api.delete_framebuffer(framebuffer);
    }

    pub fn delete_buffer(&mut self, api: &Api, buffer: glow::Buffer) {
        self.write_buffer.take_if(|bound| *bound == buffer);
        for range in self.uniform_buffers.iter_mut().chain(&mut self.storage_buffers) {
            range.take_if(|range| range.0 == buffer);
        }
        self.vertex.forget(buffer);
        api.delete_buffer(buffer);
    }

    /// GL keeps a program alive while it is in use.
    pub fn delete_program(&mut self, api: &Api, program: glow::Program) {
        if self.program == Some(program) {
            self.use_no_program(api);
        }
        api.delete_program(program);
    }

    pub fn unbind_draw_framebuffer(&mut self, api: &Api) {
        self.draw_framebuffer = None;
        // SAFETY: the context is current.
        unsafe { api.gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, None) }
    }

    pub fn use_no_program(&mut self, api: &Api) {
        if self.program.take().is_some() && api.check_alive().is_ok() {
            // SAFETY: the context is current, as it is not lost.
            unsafe { api.gl.use_program(None) }
        }
    }
}

fn forget<T: PartialEq + Copy>(bindings: &mut [Option<T>], name: T) {
    bindings.iter_mut().filter(|bound| **bound == Some(name)).for_each(|bound| *bound = None);
}

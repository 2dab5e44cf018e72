//! What GL's state is, so that only changes reach the driver.

mod handover;

use crate::caps::MAX_UNITS;
use crate::vertex::VertexState;
use crate::{api::Api, convert};
use glow::HasContext;
use upright_core::backend::ImageId;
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

    pub(super) const NAMES: [u32; 10] = [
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

    pub fn channels(self) -> [bool; 4] {
        [ColorMask::R, ColorMask::G, ColorMask::B, ColorMask::A].map(|bit| self.mask.contains(bit))
    }
}

/// A blend's factors and operations, in the order that GL takes them.
pub(crate) fn blend_arguments(Blend { color, alpha }: Blend) -> ([u32; 4], [u32; 2]) {
    let factors = [color.src, color.dst, alpha.src, alpha.dst].map(convert::blend_factor);
    (factors, [color.op, alpha.op].map(convert::blend_op))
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
    pub vertex: VertexState,
    /// The textures that a host sees whose levels have been changed, to be put back.
    pub borrowed: Vec<ImageId>,
}

/// Stores `value` and tells whether that was a change.
#[inline(always)]
pub(crate) fn change<T: PartialEq>(known: &mut Option<T>, value: T) -> bool {
    let changed = known.as_ref() != Some(&value);
    if changed {
        *known = Some(value);
    }
    changed
}

/// Setters that make one call, if the value is new.
macro_rules! setters {
    ($($name:ident($field:ident: $type:ty) |$api:ident| $call:expr;)+) => {
        impl State {$(
            #[inline]
            pub fn $name(&mut self, $api: &Api, $field: $type) {
                if change(&mut self.$field, $field) {
                    // SAFETY: the context is current, and any name passed is one of its objects.
                    unsafe { $call }
                }
            }
        )+}
    };
}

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
        api.gl.blend_color(red, green, blue, alpha)
    };
    set_color_mask(color_mask: ColorMask) |api| {
        let [red, green, blue, alpha] = Output { blend: None, mask: color_mask }.channels();
        api.gl.color_mask(red, green, blue, alpha)
    };
    set_blend(blend: Blend) |api| {
        let ([src, dst, src_alpha, dst_alpha], [op, op_alpha]) = blend_arguments(blend);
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

impl State {
    /// Makes the switches in `which` as they are in `on`.
    #[inline]
    pub fn set_switches(&mut self, api: &Api, which: u32, on: u32) {
        let mut changed = (self.switches ^ on) & which;
        self.switches ^= changed;
        while changed != 0 {
            let bit = changed.trailing_zeros();
            api.switch(switch::NAMES[bit as usize], on >> bit & 1 != 0);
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

    pub fn set_sample_mask(&mut self, api: &Api, mask: u32) {
        if change(&mut self.sample_mask, mask) {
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
            api.extensions.set_output(index, output);
        }
    }

    #[inline]
    fn activate(&mut self, api: &Api, unit: u32) {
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

    #[inline]
    pub fn bind_uniform_buffer(&mut self, api: &Api, index: u32, range: (glow::Buffer, u32, u32)) {
        if change(&mut self.uniform_buffers[index as usize % MAX_UNITS], range) {
            let (buffer, offset, size) = (Some(range.0), range.1 as i32, range.2 as i32);
            // SAFETY: the context is current, and the range lies in a live buffer.
            unsafe { api.gl.bind_buffer_range(glow::UNIFORM_BUFFER, index, buffer, offset, size) }
        }
    }

    // Drivers reuse the names of deleted objects, so a remembered one must not outlive its object.

    pub fn forget_texture(&mut self, texture: glow::Texture) {
        forget(&mut self.textures, texture);
    }

    pub fn forget_sampler(&mut self, sampler: glow::Sampler) {
        forget(&mut self.samplers, sampler);
    }

    pub fn forget_framebuffer(&mut self, framebuffer: glow::Framebuffer) {
        self.draw_framebuffer.take_if(|bound| *bound == framebuffer);
        self.read_framebuffer.take_if(|bound| *bound == framebuffer);
    }

    pub fn forget_buffer(&mut self, buffer: glow::Buffer) {
        self.write_buffer.take_if(|bound| *bound == buffer);
        for range in &mut self.uniform_buffers {
            range.take_if(|range| range.0 == buffer);
        }
        self.vertex.forget(buffer);
    }

    /// NVIDIA checks the program in use at clears too, and reports its shadow samplers as
    /// undefined behaviour once their units hold other textures.
    pub fn release_program_if_watched(&mut self, api: &Api) {
        if let (Some(program), Some(_)) = (self.program, &api.messages) {
            self.release_program(api, program);
        }
    }

    /// GL keeps a program alive while it is in use.
    pub fn release_program(&mut self, api: &Api, program: glow::Program) {
        if self.program.take_if(|used| *used == program).is_some() && api.check_alive().is_ok() {
            // SAFETY: the context is current, as it is not lost.
            unsafe { api.gl.use_program(None) }
        }
    }
}

fn forget<T: PartialEq + Copy>(bindings: &mut [Option<T>], name: T) {
    bindings.iter_mut().filter(|bound| **bound == Some(name)).for_each(|bound| *bound = None);
}

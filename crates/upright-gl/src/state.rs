//! What GL's state is, so that only changes reach the driver.

use crate::caps::MAX_UNITS;
use crate::vertex::VertexState;
use crate::{NATIVE, api::Api, convert};
use glow::HasContext;
use upright_core::backend::ImageId;
use upright_core::{Blend, BlendFactor, ColorMask, Compare, Rect, Stencil};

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

    /// GL keeps a program alive while it is in use.
    pub fn release_program(&mut self, api: &Api, program: glow::Program) {
        if self.program.take_if(|used| *used == program).is_some() && api.check_alive().is_ok() {
            // SAFETY: the context is current, as it is not lost.
            unsafe { api.gl.use_program(None) }
        }
    }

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

fn forget<T: PartialEq + Copy>(bindings: &mut [Option<T>], name: T) {
    bindings.iter_mut().filter(|bound| **bound == Some(name)).for_each(|bound| *bound = None);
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

//! Tiny draws that measure what GL leaves to the driver.
//!
//! Each makes and deletes its own objects and waits for its pixels, so its answer is kept: a probe
//! runs at most once for a device.

use super::api::Api;
use super::link;
use super::state::{Output, State, switch};
use arrayvec::ArrayVec;
use glow::HasContext;
use std::sync::{Mutex, PoisonError};
use upright_core::{Compare, Rect, Result};

/// A rectangle of full height, from `span.x` to `span.y` in clip x, at clip depth `span.z`.
const VERTEX: &str = "uniform vec3 span;
void main() {
    gl_Position = vec4(span[gl_VertexID & 1], float(gl_VertexID & 2) - 1.0, span.z, 1.0);
}";
const FRAGMENT: &str = "out highp vec4 color;\nvoid main() { color = vec4(1.0); }";
const WIDTH: usize = 16;

/// A program and targets of one row, which go when it is dropped.
struct Probe<'a> {
    api: &'a Api,
    state: &'a mut State,
    program: glow::Program,
    framebuffers: ArrayVec<glow::Framebuffer, 2>,
    renderbuffers: ArrayVec<glow::Renderbuffer, 2>,
}

impl<'a> Probe<'a> {
    fn new(api: &'a Api, state: &'a mut State) -> Result<Self> {
        let program = link::build(api, VERTEX, FRAGMENT)?;
        state.use_program(api, program);
        state.set_switches(api, !0, 0);
        state.convert_srgb(api, true);
        state.set_output(api, Output::PLAIN);
        state.set_viewport(api, Rect::covering([WIDTH as u32, 1]));
        state.vertex.set_attributes(api, &[]);
        let (framebuffers, renderbuffers) = Default::default();
        Ok(Self { api, state, program, framebuffers, renderbuffers })
    }

    /// Starts to draw into a new framebuffer, cleared to zero, with these points and formats.
    fn target(&mut self, attachments: &[(u32, u32)], samples: i32) -> Result<glow::Framebuffer> {
        let (gl, framebuffer) = (&self.api.gl, self.api.create_framebuffer()?);
        self.framebuffers.push(framebuffer);
        self.state.bind_draw_framebuffer(self.api, framebuffer);
        for &(point, format) in attachments {
            let (renderbuffer, kind) = (self.api.create_renderbuffer()?, glow::RENDERBUFFER);
            self.renderbuffers.push(renderbuffer);
            // SAFETY: the context is current, and both objects were just made in it.
            unsafe {
                gl.bind_renderbuffer(kind, Some(renderbuffer));
                gl.renderbuffer_storage_multisample(kind, samples, format, WIDTH as i32, 1);
                gl.framebuffer_renderbuffer(
                    glow::DRAW_FRAMEBUFFER,
                    point,
                    kind,
                    Some(renderbuffer),
                );
            }
        }
        self.clear_color();
        Ok(framebuffer)
    }

    fn clear_color(&self) {
        // SAFETY: the context is current, and the colour has four numbers.
        unsafe { self.api.gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0; 4]) }
    }

    /// Draws white between two columns, which need not be whole.
    fn draw(&self, columns: [f32; 2], depth: f32) {
        let [left, right] = columns.map(|x| x * 2.0 / WIDTH as f32 - 1.0);
        let z = if self.api.extensions.has_clip_control() { depth } else { depth * 2.0 - 1.0 };
        let gl = &self.api.gl;
        // SAFETY: the context is current, and the program is in use and reads no attribute.
        unsafe {
            gl.uniform_3_f32(
                gl.get_uniform_location(self.program, "span").as_ref(),
                left,
                right,
                z,
            );
            gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4);
        }
    }

    fn read(&mut self, framebuffer: glow::Framebuffer) -> [[u8; 4]; WIDTH] {
        let mut pixels = [[0; 4]; WIDTH];
        self.state.bind_read_framebuffer(self.api, framebuffer);
        self.state.convert_srgb(self.api, false);
        let into = glow::PixelPackData::Slice(Some(pixels.as_flattened_mut()));
        // SAFETY: the context is current, and there is room for the row.
        unsafe {
            self.api.gl.read_pixels(0, 0, WIDTH as i32, 1, glow::RGBA, glow::UNSIGNED_BYTE, into)
        };
        pixels
    }
}

impl Drop for Probe<'_> {
    fn drop(&mut self) {
        self.framebuffers.drain(..).for_each(|it| self.state.delete_framebuffer(self.api, it));
        self.renderbuffers.drain(..).for_each(|it| self.api.delete_renderbuffer(it));
        self.state.delete_program(self.api, self.program);
    }
}

/// Whether a resolve averages sRGB without decoding it, as desktop GL may before 4.4. Every device
/// needs to know at once, so the process remembers the answer for each driver.
pub(crate) fn resolves_encoded_srgb(api: &Api, state: &mut State, driver: &str) -> Result<bool> {
    static KNOWN: Mutex<Vec<(String, bool)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, encoded)) = known.iter().find(|(name, _)| name == driver) {
        return Ok(encoded);
    }
    let (mut probe, color) = (Probe::new(api, state)?, glow::COLOR_ATTACHMENT0);
    let resolved = probe.target(&[(color, glow::SRGB8_ALPHA8)], 0)?;
    let samples = probe.target(&[(color, glow::SRGB8_ALPHA8)], 4)?;
    probe.draw([0.0, 0.5], 0.5);
    probe.state.bind_read_framebuffer(api, samples);
    probe.state.bind_draw_framebuffer(api, resolved);
    let (width, bits) = (WIDTH as i32, glow::COLOR_BUFFER_BIT);
    // SAFETY: the context is current, and both framebuffers are bound.
    unsafe { api.gl.blit_framebuffer(0, 0, width, 1, 0, 0, width, 1, bits, glow::NEAREST) };
    // Alpha is the share of samples that are white. Encoding it would make red far brighter.
    let [red, .., alpha] = probe.read(resolved)[0];
    let encoded = (1..u8::MAX).contains(&alpha) && red.abs_diff(alpha) < 16;
    api.check_reset()?;
    known.push((driver.to_owned(), encoded));
    Ok(encoded)
}

/// What to multiply the steps of a depth bias by, so that each moves a depth of 0.375 by `step` in
/// this sized format. NVIDIA (driver 580) moves float depth twice as far as Vulkan does, and Zink
/// (Mesa 22.3) moves 16-bit depth by four units.
pub(crate) fn depth_bias_scale(
    api: &Api,
    state: &mut State,
    format: u32,
    step: f32,
) -> Result<f32> {
    const DEPTH: f32 = 0.375;
    const STEPS: f32 = 1024.0;
    const LOWEST_POWER: f32 = -10.0;
    let mut probe = Probe::new(api, state)?;
    let attachments = [(glow::COLOR_ATTACHMENT0, glow::RGBA8), (glow::DEPTH_ATTACHMENT, format)];
    let framebuffer = probe.target(&attachments, 0)?;
    probe.state.set_switches(api, !0, switch::DEPTH | switch::BIAS);
    probe.state.set_depth_write(api, true);
    probe.state.set_depth_compare(api, Compare::Always);
    probe.state.set_depth_bias(api, [STEPS, 0.0]);
    probe.draw([0.0, WIDTH as f32], DEPTH);
    probe.clear_color();
    // Each column tests for a shift twice as large as the last, halfway between powers of two.
    probe.state.set_switches(api, switch::BIAS, 0);
    probe.state.set_depth_compare(api, Compare::Less);
    for column in (0..WIDTH).map(|column| column as f32) {
        let shift = STEPS * step * (LOWEST_POWER + column + 0.5).exp2();
        probe.draw([column, column + 1.0], DEPTH + shift);
    }
    let passed = probe.read(framebuffer).iter().filter(|pixel| pixel[0] != 0).count();
    api.check_reset()?;
    Ok(if (1..WIDTH).contains(&passed) { (-LOWEST_POWER - passed as f32).exp2() } else { 1.0 })
}

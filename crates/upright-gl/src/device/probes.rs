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

/// A rectangle of full height between two clip x, each with a clip depth. As a point, its middle.
const VERTEX: &str = "uniform vec4 ends;
void main() {
    vec2 end = (gl_VertexID & 1) == 0 ? ends.xy : ends.zw;
    float y = ends.x == ends.z ? 0.0 : float(gl_VertexID & 2) - 1.0;
    gl_Position = vec4(end.x, y, end.y, 1.0);
    gl_PointSize = 1.0;
}";
const WHITE: &str = "vec4(1.0)";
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
    /// `color` is the GLSL of what it draws.
    fn new(api: &'a Api, state: &'a mut State, color: &str) -> Result<Self> {
        let fragment = format!("out highp vec4 color;\nvoid main() {{ color = {color}; }}");
        let program = link::build(api, VERTEX, &fragment)?;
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
        if !attachments.is_empty() {
            self.clear_color();
        }
        Ok(framebuffer)
    }

    fn clear_color(&self) {
        // SAFETY: the context is current, and the colour has four numbers.
        unsafe { self.api.gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0; 4]) }
    }

    /// Draws between two columns, which need not be whole, each at a depth. Equal ones make a point.
    fn draw(&self, columns: [f32; 2], depths: [f32; 2]) {
        let [left, right] = columns.map(|x| x * 2.0 / WIDTH as f32 - 1.0);
        let is_native = self.api.extensions.has_clip_control();
        let [first, last] = depths.map(|depth| if is_native { depth } else { depth * 2.0 - 1.0 });
        let (mode, count) =
            if left == right { (glow::POINTS, 1) } else { (glow::TRIANGLE_STRIP, 4) };
        let gl = &self.api.gl;
        // SAFETY: the context is current, and the program is in use and reads no attribute.
        unsafe {
            let ends = gl.get_uniform_location(self.program, "ends");
            gl.uniform_4_f32(ends.as_ref(), left, first, right, last);
            gl.draw_arrays(mode, 0, count);
        }
    }

    /// The first pixel, resolved, of one draw into four samples of this sized format.
    fn multisampled(mut self, format: u32, columns: [f32; 2], depths: [f32; 2]) -> Result<[u8; 4]> {
        let resolved = self.target(&[(glow::COLOR_ATTACHMENT0, format)], 0)?;
        let samples = self.target(&[(glow::COLOR_ATTACHMENT0, format)], 4)?;
        self.draw(columns, depths);
        self.state.bind_read_framebuffer(self.api, samples);
        self.state.bind_draw_framebuffer(self.api, resolved);
        let (width, bits) = (WIDTH as i32, glow::COLOR_BUFFER_BIT);
        // SAFETY: the context is current, and both framebuffers are bound.
        unsafe {
            self.api.gl.blit_framebuffer(0, 0, width, 1, 0, 0, width, 1, bits, glow::NEAREST)
        };
        let pixel = self.read(resolved)[0];
        self.api.check_reset().map(|()| pixel)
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
    let probe = Probe::new(api, state, WHITE)?;
    let pixel = probe.multisampled(glow::SRGB8_ALPHA8, [0.0, 0.5], [0.5; 2])?;
    let encoded = is_average_of_encoded(pixel);
    known.push((driver.to_owned(), encoded));
    Ok(encoded)
}

/// What can be left to a framebuffer whose samples only the tiles hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TileResolves {
    /// Zink (Mesa 25.0) draws one sample into a texture that another framebuffer has without samples.
    None,
    /// It averages sRGB without decoding it.
    AllButSrgb,
    All,
}

/// Draws half a pixel into an sRGB texture, with samples that only the tiles hold.
pub(crate) fn tile_resolves(api: &Api, state: &mut State) -> Result<TileResolves> {
    let mut probe = Probe::new(api, state, WHITE)?;
    let (plain, texture) = (probe.target(&[], 0)?, api.create_texture()?);
    probe.state.edit_texture(api, 0, glow::TEXTURE_2D, texture);
    let (target, color) = (glow::DRAW_FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
    // SAFETY: the context is current, and the texture and the framebuffer are bound.
    unsafe {
        api.gl.tex_storage_2d(glow::TEXTURE_2D, 1, glow::SRGB8_ALPHA8, WIDTH as i32, 1);
        api.gl.framebuffer_texture_2d(target, color, glow::TEXTURE_2D, Some(texture), 0);
    }
    probe.clear_color();
    probe.target(&[], 0)?;
    api.extensions.attach_with_samples(color, texture, 4);
    probe.clear_color();
    probe.draw([0.0, 0.5], [0.5; 2]);
    probe.state.bind_draw_framebuffer(api, plain);
    let pixel @ [.., alpha] = probe.read(plain)[0];
    probe.state.delete_texture(api, texture);
    api.check_reset()?;
    Ok(match alpha {
        0 | u8::MAX => TileResolves::None,
        _ if is_average_of_encoded(pixel) => TileResolves::AllButSrgb,
        _ => TileResolves::All,
    })
}

/// Of white over nothing, alpha is the share of samples that are white. Encoding that would make
/// red far brighter.
fn is_average_of_encoded([red, .., alpha]: [u8; 4]) -> bool {
    (1..u8::MAX).contains(&alpha) && red.abs_diff(alpha) < 16
}

/// Whether multisampling moves a point's coordinate to the pixel's far corner, as on llvmpipe
/// (Mesa 22.3).
pub(crate) fn point_coord_at_corner(api: &Api, state: &mut State) -> Result<bool> {
    let probe = Probe::new(api, state, "gl_PointCoord.xxxx")?;
    Ok(probe.multisampled(glow::RGBA8, [0.5; 2], [0.5; 2])?[0] > 224)
}

/// Whether a multisampled fragment's z is taken five eighths into the pixel, the mark of SwiftShader
/// (Chromium 150 to 156), which works it out for the first sample.
pub(crate) fn depth_at_first_sample(api: &Api, state: &mut State) -> Result<bool> {
    let probe = Probe::new(api, state, "gl_FragCoord.zzzz")?;
    Ok(probe.multisampled(glow::RGBA8, [0.0, 1.0], [0.0, 1.0])?[0].abs_diff(159) < 8)
}

/// How many times `unit`, to the nearest power of two, a step of depth bias moves a depth of 0.375
/// in this sized format.
pub(crate) fn depth_bias_step(api: &Api, state: &mut State, format: u32, unit: f32) -> Result<f32> {
    const DEPTH: f32 = 0.375;
    const STEPS: f32 = 1024.0;
    const LOWEST_POWER: f32 = -10.0;
    let mut probe = Probe::new(api, state, WHITE)?;
    let attachments = [(glow::COLOR_ATTACHMENT0, glow::RGBA8), (glow::DEPTH_ATTACHMENT, format)];
    let framebuffer = probe.target(&attachments, 0)?;
    probe.state.set_switches(api, !0, switch::DEPTH | switch::BIAS);
    probe.state.set_depth_write(api, true);
    probe.state.set_depth_compare(api, Compare::Always);
    probe.state.set_depth_bias(api, [STEPS, 0.0]);
    probe.draw([0.0, WIDTH as f32], [DEPTH; 2]);
    probe.clear_color();
    // Each column tests for a shift twice as large as the last, halfway between powers of two.
    probe.state.set_switches(api, switch::BIAS, 0);
    probe.state.set_depth_compare(api, Compare::Less);
    for column in (0..WIDTH).map(|column| column as f32) {
        let shift = STEPS * unit * (LOWEST_POWER + column + 0.5).exp2();
        probe.draw([column, column + 1.0], [DEPTH + shift; 2]);
    }
    let passed = probe.read(framebuffer).iter().filter(|pixel| pixel[0] != 0).count();
    api.check_reset()?;
    Ok(if (1..WIDTH).contains(&passed) { (LOWEST_POWER + passed as f32).exp2() } else { 1.0 })
}

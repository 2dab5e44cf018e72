//! Raw GL, call by call: only the calls that a frame of sprites needs, on a robust ES context.

use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{self, Draws, Op, Pass, Scene, SpriteUniforms};
use glow::{HasContext, PixelPackData, PixelUnpackData};
use glutin::api::egl::{device::Device, display::Display};
use glutin::display::{AsRawDisplay, GlDisplay, RawDisplay};
use std::{mem::ManuallyDrop, ptr::null};

const BYTES: usize = size_of::<SpriteUniforms>();

/// Its context stays current on the only thread that has it.
pub struct RawGl {
    gl: glow::Context,
    /// `None` where uniforms go by buffer ranges.
    location: Option<glow::UniformLocation>,
    stride: usize,
}

/// Makes a robust context current for the rest of the process. glutin asks for robustness with
/// attributes that Mesa 22 refuses on ES, so this calls EGL itself.
#[allow(irrefutable_let_patterns, reason = "upright's features decide glutin's other displays")]
fn robust_context() -> Result<glow::Context> {
    const CLIENT_VERSION: i32 = 0x3098;
    const ROBUST_ACCESS_EXT: i32 = 0x30bf;
    const NONE: i32 = 0x3038;
    let software = |device: &Device| device.extensions().contains("EGL_MESA_device_software");
    let device = Device::query_devices()?.min_by_key(software).ok_or("EGL has no device")?;
    let attributes = [CLIENT_VERSION, 3, ROBUST_ACCESS_EXT, 1, NONE];
    // SAFETY: the display is initialised, the list is ended, and glow loads on a current context.
    unsafe {
        let display = ManuallyDrop::new(Display::with_device(&device, None)?);
        let (egl, RawDisplay::Egl(raw)) = (display.egl(), display.raw_display()) else {
            return Err("the display is not EGL's".into());
        };
        let context = egl.CreateContext(raw, null(), null(), attributes.as_ptr());
        if context.is_null() || egl.MakeCurrent(raw, null(), null(), context) == 0 {
            return Err(format!("no robust ES 3 context: EGL error {:#x}", egl.GetError()).into());
        }
        Ok(glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)))
    }
}

impl RawGl {
    pub fn open(buffer_ranges: bool) -> Result<Self> {
        let gl = robust_context()?;
        let define = if buffer_ranges { "#define BUFFER_RANGES" } else { "" };
        let stages = [
            (glow::VERTEX_SHADER, include_str!("raw_gl/sprite.vert")),
            (glow::FRAGMENT_SHADER, include_str!("raw_gl/sprite.frag")),
        ];
        // SAFETY: the context is current, and every name comes from it.
        unsafe {
            let program = gl.create_program()?;
            for (stage, source) in stages {
                let shader = gl.create_shader(stage)?;
                gl.shader_source(shader, &format!("#version 300 es\n{define}\n{source}"));
                gl.compile_shader(shader);
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            if !gl.get_program_link_status(program) {
                return Err(gl.get_program_info_log(program).into());
            }
            gl.use_program(Some(program));
            gl.disable(glow::DITHER);
            let alignment = gl.get_parameter_i32(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT);
            let stride = BYTES.next_multiple_of(alignment as usize);
            Ok(Self { location: gl.get_uniform_location(program, "uniforms"), gl, stride })
        }
    }
}

struct Surface {
    texture: glow::Texture,
    framebuffer: Option<glow::Framebuffer>,
    side: i32,
}

struct Loaded<'a> {
    raw: &'a RawGl,
    images: Vec<Surface>,
    buffer: glow::Buffer,
    staged: Vec<u8>,
    clear: Option<f32>,
    read: Option<Vec<u8>>,
}

impl Library for RawGl {
    fn device_name(&self) -> String {
        // SAFETY: the context is current.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        use glow::{COLOR_ATTACHMENT0, FRAMEBUFFER, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
        if scene::calls(&scene.frames[0]).next().is_some() {
            return Ok(None);
        }
        // An H200 (driver 580) hung after ranges were used across passes, from a buffer that had
        // shrunk under its binding. So each scene has a buffer of its own, and one pass at most.
        if self.location.is_none() && scene::passes(&scene.frames[0]).count() > 1 {
            return Ok(None);
        }
        let (gl, mut images) = (&self.gl, Vec::new());
        for image in &scene.images {
            let side = image.side as i32;
            // SAFETY: the context is current, and an image's pixels fill it.
            unsafe {
                let texture = gl.create_texture()?;
                gl.bind_texture(TEXTURE_2D, Some(texture));
                gl.tex_storage_2d(TEXTURE_2D, 1, glow::RGBA8, side, side);
                for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                    gl.tex_parameter_i32(TEXTURE_2D, filter, glow::NEAREST as i32);
                }
                let mut framebuffer = None;
                if let Some(pixels) = &image.pixels {
                    let pixels = PixelUnpackData::Slice(Some(pixels));
                    gl.tex_sub_image_2d(
                        TEXTURE_2D,
                        0,
                        0,
                        0,
                        side,
                        side,
                        RGBA,
                        UNSIGNED_BYTE,
                        pixels,
                    );
                } else {
                    framebuffer = Some(gl.create_framebuffer()?);
                    gl.bind_framebuffer(FRAMEBUFFER, framebuffer);
                    let attached = Some(texture);
                    gl.framebuffer_texture_2d(
                        FRAMEBUFFER,
                        COLOR_ATTACHMENT0,
                        TEXTURE_2D,
                        attached,
                        0,
                    );
                    // A scene's targets are all of one size.
                    gl.viewport(0, 0, side, side);
                }
                images.push(Surface { texture, framebuffer, side });
            }
        }
        // SAFETY: the context is current.
        let buffer = unsafe {
            let buffer = gl.create_buffer()?;
            gl.bind_buffer(glow::UNIFORM_BUFFER, Some(buffer));
            buffer
        };
        let staged = vec![0; scene::uniform_span(&scene.frames[0], self.stride)];
        Ok(Some(Box::new(Loaded { raw: self, images, buffer, staged, clear: None, read: None })))
    }
}

impl Loaded<'_> {
    fn write_uniforms(&mut self, ops: &[Op]) {
        let mut end = 0;
        for op in ops {
            op.each_uniforms(|bytes| {
                self.staged[end..end + bytes.len()].copy_from_slice(bytes);
                end += self.raw.stride;
            });
        }
        if end > 0 {
            let (gl, bytes) = (&self.raw.gl, &self.staged[..end]);
            // SAFETY: the context is current.
            unsafe { gl.buffer_data_u8_slice(glow::UNIFORM_BUFFER, bytes, glow::STREAM_DRAW) };
        }
    }

    fn pass(&mut self, pass: &Pass, offset: &mut i32) -> Result<()> {
        let RawGl { gl, location, stride, .. } = self.raw;
        let (Draws::Sprites(sprites), Some(clear)) = (&pass.draws, pass.start.clear()) else {
            return unplayed();
        };
        // SAFETY: the context is current, and the draws read no vertex buffer.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, self.images[pass.target].framebuffer);
            if self.clear.replace(clear) != Some(clear) {
                gl.clear_color(clear, clear, clear, clear);
            }
            gl.clear(glow::COLOR_BUFFER_BIT);
            for sprite in sprites {
                gl.bind_texture(glow::TEXTURE_2D, Some(self.images[sprite.image].texture));
                if location.is_some() {
                    let floats: &[f32; 16] = bytemuck::cast_ref(&sprite.uniforms);
                    gl.uniform_4_f32_slice(location.as_ref(), floats);
                } else {
                    gl.bind_buffer_range(
                        glow::UNIFORM_BUFFER,
                        0,
                        Some(self.buffer),
                        *offset,
                        BYTES as i32,
                    );
                    *offset += *stride as i32;
                }
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            }
        }
        Ok(())
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        let (gl, mut offset) = (&self.raw.gl, 0);
        if self.raw.location.is_none() {
            self.write_uniforms(ops);
        }
        for op in ops {
            match *op {
                Op::Pass(ref pass) => self.pass(pass, &mut offset)?,
                Op::Read(image) => {
                    let Surface { framebuffer, side, .. } = self.images[image];
                    let bytes = self.read.insert(vec![0; (4 * side * side) as usize]);
                    let into = PixelPackData::Slice(Some(bytes));
                    // SAFETY: the context is current, and the bytes hold the whole image.
                    unsafe {
                        gl.bind_framebuffer(glow::FRAMEBUFFER, framebuffer);
                        gl.read_pixels(0, 0, side, side, glow::RGBA, glow::UNSIGNED_BYTE, into);
                    }
                }
                _ => return unplayed(),
            }
        }
        // SAFETY: the context is current.
        unsafe { gl.flush() };
        Ok(())
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        // SAFETY: the context is current.
        unsafe { self.raw.gl.finish() };
        Ok(self.read.take())
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        let gl = &self.raw.gl;
        // SAFETY: the context is current, and made these names.
        unsafe {
            gl.bind_buffer_base(glow::UNIFORM_BUFFER, 0, None);
            gl.delete_buffer(self.buffer);
            for image in &self.images {
                image.framebuffer.into_iter().for_each(|name| gl.delete_framebuffer(name));
                gl.delete_texture(image.texture);
            }
        }
    }
}

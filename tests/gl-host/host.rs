//! A host program: its own EGL context, behind a loader that notes some of the calls, and can
//! make the driver pose as another.

use glutin::api::egl::{context::PossiblyCurrentContext, device::Device, display::Display};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::prelude::*;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use upright::gl::glow::{self, HasContext};

/// A call that reached the driver, with what tests want to know of it.
pub type Call = (&'static str, Vec<u32>);

thread_local! {
    static CALLS: RefCell<Vec<Call>> = const { RefCell::new(Vec::new()) };
    /// What `glGetError` returns after each allocation of a texture.
    pub static ALLOCATIONS: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
    static ERROR: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
    /// What `glGetGraphicsResetStatus` returns.
    pub static RESET: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
    /// What `glGetError` returns after the next `glDrawArrays`.
    pub static NEXT_DRAW: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
    static POSE: Cell<Pose> = Cell::default();
}

/// How the driver differs from the real one.
#[derive(Clone, Copy, Default)]
pub struct Pose {
    pub vendor: Option<&'static CStr>,
    pub renderer: Option<&'static CStr>,
    pub version: Option<&'static CStr>,
    /// Extensions whose names hold one of these are not listed.
    pub hidden: &'static [&'static str],
    pub claims_robustness: bool,
    /// The context is desktop GL's.
    pub desktop: bool,
    /// What a step of depth bias is multiplied by.
    pub bias_factor: Option<f32>,
    /// Pixels that are read into host memory get their alpha as red, as white over nothing would
    /// after a resolve that did not decode sRGB.
    pub resolves_encoded_srgb: bool,
}

fn posed_string(name: u32, real: *const c_char) -> *const c_char {
    let Pose { vendor, renderer, version, .. } = POSE.get();
    let posed = [(glow::VENDOR, vendor), (glow::RENDERER, renderer), (glow::VERSION, version)];
    posed.iter().find(|it| it.0 == name).and_then(|it| it.1).map_or(real, CStr::as_ptr)
}

fn posed_extension(real: *const c_char) -> *const c_char {
    // SAFETY: it is one of the driver's strings.
    let name = unsafe { CStr::from_ptr(real) }.to_string_lossy();
    if POSE.get().hidden.iter().any(|part| name.contains(part)) { c"".as_ptr() } else { real }
}

fn posed_integer(name: u32, value: *mut i32) {
    const CONTEXT_ROBUST_ACCESS: u32 = 0x90F3;
    if name == CONTEXT_ROBUST_ACCESS && POSE.get().claims_robustness {
        // SAFETY: the driver has just written there.
        unsafe { *value = 1 }
    }
}

fn posed_pixel(pixel: *mut [u8; 4]) {
    // SAFETY: it is null for a read into a buffer's start, and else what the driver has written.
    if let Some(pixel) = unsafe { pixel.as_mut() }.filter(|_| POSE.get().resolves_encoded_srgb) {
        pixel[0] = pixel[3];
    }
}

/// The calls since this was last asked.
pub fn take_calls() -> Vec<Call> {
    CALLS.take()
}

/// What was noted of each call of this name.
pub fn named<'a>(calls: &'a [Call], name: &str) -> Vec<&'a [u32]> {
    calls.iter().filter(|call| call.0 == name).map(|call| &call.1[..]).collect()
}

/// Each function notes its call, may change an argument, runs the driver's, and may change the result.
macro_rules! spies {
    ($($name:ident($($argument:ident: $type:ty $(= $changed:expr)?),*) -> $result:ty
        = $note:expr $(, $then:expr)?;)+) => {
        #[allow(non_snake_case, clippy::let_and_return)]
        fn spy_on(name: &CStr, real: *const c_void) -> *const c_void {$(
            if name.to_bytes() == stringify!($name).as_bytes() {
                type Real = unsafe extern "system" fn($($type),*) -> $result;
                thread_local!(static REAL: Cell<Option<Real>> = const { Cell::new(None) });
                unsafe extern "system" fn $name($($argument: $type),*) -> $result {
                    CALLS.with_borrow_mut(|calls| calls.push((stringify!($name), $note)));
                    $($(let $argument = $changed;)?)*
                    // SAFETY: pointers and sizes go on as they came.
                    let result = unsafe { REAL.get().expect("loaded")($($argument),*) };
                    $(let result = $then(result);)?
                    result
                }
                // SAFETY: this is the type of the function of that name; null becomes `None`.
                REAL.set(unsafe { std::mem::transmute::<*const c_void, Option<Real>>(real) });
                return $name as *const c_void;
            })+
            real
        }
    };
}

fn listed(count: i32, items: *const u32) -> Vec<u32> {
    // SAFETY: both come from a slice that glow was given.
    unsafe { std::slice::from_raw_parts(items, count as usize) }.to_vec()
}

spies! {
    glBindFramebuffer(target: u32, name: u32) -> () = vec![target, name];
    glClearBufferfv(buffer: u32, index: i32, value: *const f32) -> () = vec![buffer];
    glDrawArrays(mode: u32, first: i32, count: i32) -> () =
        vec![], |()| ERROR.set(ERROR.get().max(NEXT_DRAW.take()));
    glDrawElements(mode: u32, count: i32, kind: u32, at: usize) -> () = vec![count as u32];
    glBufferData(target: u32, size: isize, data: *const u8, hint: u32) -> () = vec![];
    glCopyBufferSubData(from: u32, to: u32, a: isize, b: isize, size: isize) -> () = vec![];
    glUseProgram(program: u32) -> () = vec![program];
    glDrawBuffers(count: i32, buffers: *const u32) -> () = listed(count, buffers);
    glTexSubImage3D(
        target: u32, level: i32, x: i32, y: i32, z: i32, w: i32, h: i32, d: i32, format: u32,
        kind: u32, texels: *const u8
    ) -> () = vec![];
    glTexSubImage2D(
        target: u32, level: i32, x: i32, y: i32, w: i32, h: i32, format: u32, kind: u32,
        texels: *const u8
    ) -> () = vec![h as u32];
    glPixelStorei(name: u32, value: i32) -> () = vec![name, value as u32];
    glTexParameteri(target: u32, name: u32, value: i32) -> () = vec![name, value as u32];
    glEnable(name: u32) -> () = vec![name];
    glDisable(name: u32) -> () = vec![name];
    glClipControlEXT(origin: u32, depth: u32) -> () = vec![];
    glDepthRangef(near: f32, far: f32) -> () = vec![near as u32];
    glBeginQuery(target: u32, query: u32) -> () = vec![target];
    glEndQuery(target: u32) -> () = vec![target];
    glClientWaitSync(fence: *const c_void, flags: u32, time: u64) -> u32 = vec![];
    glDrawElementsInstancedBaseVertex(
        mode: u32, count: i32, kind: u32, at: usize, instances: i32, base: i32
    ) -> () = vec![];
    glFinish() -> () = vec![];
    glFlush() -> () = vec![];
    glPushDebugGroup(source: u32, id: u32, length: i32, text: *const u8) -> () = vec![];
    glPushDebugGroupKHR(source: u32, id: u32, length: i32, text: *const u8) -> () = vec![];
    glPolygonOffset(slope: f32, steps: f32 = steps * POSE.get().bias_factor.unwrap_or(1.0)) -> () =
        vec![];
    glReadPixels(
        x: i32, y: i32, width: i32, height: i32, format: u32, kind: u32, pixels: *mut [u8; 4]
    ) -> () = vec![height as u32], |()| posed_pixel(pixels);
    glGetString(name: u32) -> *const c_char = vec![], |real| posed_string(name, real);
    glGetStringi(name: u32, index: u32) -> *const c_char = vec![], posed_extension;
    glGetIntegerv(name: u32, value: *mut i32) -> () = vec![], |()| posed_integer(name, value);
    glTexStorage3D(target: u32, levels: i32, format: u32, w: i32, h: i32, d: i32) -> () =
        vec![], |()| ERROR.set(ALLOCATIONS.get());
    glUniform4uiv(location: i32, count: i32, values: *const u32) -> () = vec![];
    glBufferSubData(target: u32, at: isize, size: isize, data: *const u8) -> () =
        vec![at as u32, size as u32];
    glCompileShader(shader: u32) -> () = vec![];
    glBlitFramebuffer(
        a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32, h: i32, bits: u32, filter: u32
    ) -> () = vec![bits];
    glInvalidateFramebuffer(target: u32, count: i32, points: *const u32) -> () =
        listed(count, points);
    glTexStorage2D(target: u32, levels: i32, format: u32, width: i32, height: i32) -> () =
        vec![format], |()| ERROR.set(ALLOCATIONS.get());
    glGetError() -> u32 = vec![], |real: u32| real.max(ERROR.take());
    glGetGraphicsResetStatus() -> u32 = vec![], |real: u32| real.max(RESET.get());
}

pub struct Host {
    pub gl: Arc<glow::Context>,
    display: Display,
    _context: PossiblyCurrentContext,
}

impl Host {
    /// A context as a toolkit would make it: ES 3 or later, and not robust.
    pub fn new() -> Self {
        Self::posing(Pose::default())
    }

    pub fn posing(pose: Pose) -> Self {
        POSE.set(pose);
        let device = Device::query_devices().unwrap().last().expect("an EGL device");
        let template = ConfigTemplateBuilder::new()
            .with_api(Api::GLES3)
            .with_surface_type(ConfigSurfaceTypes::empty());
        let api = match pose.desktop {
            true => ContextApi::OpenGl(Some(Version::new(3, 3))),
            false => ContextApi::Gles(Some(Version::new(3, 0))),
        };
        let attributes = ContextAttributesBuilder::new().with_context_api(api).build(None);
        // SAFETY: no window is named, and the functions are loaded once the context is current.
        unsafe {
            let display = Display::with_device(&device, None).unwrap();
            let config = display.find_configs(template.build()).unwrap().next().unwrap();
            let context = display.create_context(&config, &attributes).unwrap();
            let _context = context.make_current_surfaceless().unwrap();
            let load = |name: &CStr| spy_on(name, display.get_proc_address(name));
            Self { gl: Arc::new(glow::Context::from_loader_function_cstr(load)), display, _context }
        }
    }

    /// Devices are declared after their host, and so are dropped before it.
    pub fn adopt(&self, builder: upright::DeviceBuilder) -> upright::Device {
        let load = |name: &CStr| spy_on(name, self.display.get_proc_address(name));
        // SAFETY: the context stays current on the test's thread.
        unsafe { builder.adopt_gl(self.gl.clone(), &load) }.unwrap()
    }

    pub fn device(&self) -> upright::Device {
        self.adopt(upright::Device::builder().debug(true))
    }

    /// A mutable RGBA8 texture with one level and GL's default, mipmapped filter.
    pub fn texture(&self, [width, height]: [i32; 2], texels: &[[u8; 4]]) -> glow::Texture {
        assert_eq!(texels.len() as i32, width * height);
        let (gl, texels) = (&self.gl, glow::PixelUnpackData::Slice(Some(texels.as_flattened())));
        let (format, number) = (glow::RGBA8 as i32, glow::UNSIGNED_BYTE);
        // SAFETY: the context is current, and there are enough texels.
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                format,
                width,
                height,
                0,
                glow::RGBA,
                number,
                texels,
            );
            texture
        }
    }

    pub fn framebuffer(&self, texture: glow::Texture) -> glow::Framebuffer {
        let (gl, both, color) = (&self.gl, glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
        // SAFETY: the context is current, and the texture is one of its own.
        unsafe {
            let framebuffer = gl.create_framebuffer().unwrap();
            gl.bind_framebuffer(both, Some(framebuffer));
            gl.framebuffer_texture_2d(both, color, glow::TEXTURE_2D, Some(texture), 0);
            framebuffer
        }
    }

    /// The stored rows of a 2x2 RGBA8 texture.
    pub fn read(&self, texture: glow::Texture) -> [[u8; 4]; 4] {
        let (framebuffer, mut texels) = (self.framebuffer(texture), [[0; 4]; 4]);
        let into = glow::PixelPackData::Slice(Some(texels.as_flattened_mut()));
        // SAFETY: the context is current, and there is room for the rectangle.
        unsafe {
            self.gl.read_pixels(0, 0, 2, 2, glow::RGBA, glow::UNSIGNED_BYTE, into);
            self.gl.delete_framebuffer(framebuffer);
        }
        texels
    }
}

//! The GL set-ups. Mesa reads its environment once, so each runs in a process of its own.
//!
//! A shim needs an adopted context, whose window is a framebuffer of the host's. upright blits its
//! picture there, which moves the same bytes as the draw that fills a window of its own.

use super::pose;
use super::shim::{TILER, watched};
use crate::frames::{Kind, Renderer, assert_picture};
use crate::{Row, SIZE};
use glutin::api::egl::{device::Device, display::Display};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::prelude::*;
use std::{env::var_os, error::Error, ffi::CStr, path::Path, process::Command, sync::Arc};
use upright::gl::glow::{self, HasContext};
use upright::{Format, Origin, RenderTarget};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The argument that makes this crate's program call [`print_counts`].
pub const CHILD: &str = "--gl-counts";

/// The variable that turns `pose` on.
const POSE: &str = "UPRIGHT_POSE";
/// The variable that names what runs a program on Zink 26. `cargo xtask` sets it.
const ZINK: &str = "UPRIGHT_ZINK";

/// A driver to count on.
#[derive(Clone, Copy)]
pub enum Setup {
    /// Zink 26, which has `EXT_multisampled_render_to_texture`.
    RenderToTexture,
    /// llvmpipe, which has framebuffer fetch.
    Fetch,
    /// llvmpipe as ES 3.0 with neither.
    Plain,
    /// llvmpipe posing as a driver whose render to texture is faulty.
    Faulty,
}

impl Setup {
    /// Counts each frame, by running this crate's `program`.
    pub fn rows(self, program: &Path) -> Outcome<Vec<Row>> {
        let mut child = Command::new(program);
        child.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GALLIUM_DRIVER", "llvmpipe");
        let setup = match self {
            Self::RenderToTexture => {
                child = Command::new(var_os(ZINK).ok_or("run this through `cargo xtask`")?);
                child.arg(program);
                "gl-render-to-texture"
            }
            Self::Fetch => "gl-fetch",
            Self::Plain => {
                child.env("MESA_GLES_VERSION_OVERRIDE", "3.0");
                child.env("MESA_EXTENSION_OVERRIDE", "-GL_EXT_shader_framebuffer_fetch");
                "gl-plain"
            }
            Self::Faulty => {
                child.env(POSE, "1");
                "gl-faulty"
            }
        };
        let output = child.arg(CHILD).output()?;
        if !output.status.success() {
            let why = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{setup} failed ({}):\n{why}", output.status).into());
        }
        let row = |(frame, line): (_, &str)| {
            Ok(Row { library: "upright", frame, setup, bytes: line.parse()? })
        };
        Kind::ALL.into_iter().zip(String::from_utf8(output.stdout)?.lines()).map(row).collect()
    }
}

/// Prints each frame's bytes on this process's driver. It panics if a picture is wrong.
pub fn print_counts() -> Outcome<()> {
    let device = Device::query_devices()?.last().ok_or("EGL lists no device")?;
    let template = ConfigTemplateBuilder::new().with_api(Api::GLES3);
    let template = template.with_surface_type(ConfigSurfaceTypes::empty()).build();
    let es3 = ContextApi::Gles(Some(Version::new(3, 0)));
    let attributes = ContextAttributesBuilder::new().with_context_api(es3).build(None);
    // SAFETY: no window is named, and the context stays current while its functions are used.
    unsafe {
        let display = Display::with_device(&device, None)?;
        let config = display.find_configs(template)?.next().ok_or("EGL has no config")?;
        let _context = display.create_context(&config, &attributes)?.make_current_surfaceless()?;
        let (real, poses) = (|name: &CStr| display.get_proc_address(name), var_os(POSE).is_some());
        let load =
            |name: &CStr| watched(name, if poses { pose::find(name, real) } else { real(name) });
        let gl = Arc::new(glow::Context::from_loader_function_cstr(load));
        for kind in Kind::ALL {
            let mut device = upright::Device::builder().adopt_gl(gl.clone(), &load)?;
            println!("{}", count(&gl, &mut device, kind)?);
        }
    }
    Ok(())
}

/// The second frame, as the first may set things up.
///
/// # Safety
/// The device has adopted this context, which is current.
unsafe fn count(gl: &glow::Context, device: &mut upright::Device, kind: Kind) -> Outcome<u64> {
    let ([width, height], both) = (SIZE.map(u32::cast_signed), glow::FRAMEBUFFER);
    let mut texels = vec![[0; 4]; (width * height) as usize];
    // SAFETY: the caller's promise. The framebuffer is as the target says, and is never deleted.
    unsafe {
        let (framebuffer, texture) = (gl.create_framebuffer()?, gl.create_texture()?);
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(glow::TEXTURE_2D, 1, glow::SRGB8_ALPHA8, width, height);
        gl.bind_framebuffer(both, Some(framebuffer));
        gl.framebuffer_texture_2d(
            both,
            glow::COLOR_ATTACHMENT0,
            glow::TEXTURE_2D,
            Some(texture),
            0,
        );
        let window = RenderTarget::sized(SIZE[0], SIZE[1]).format(Format::Rgba8Srgb);
        let window = window.samples(kind.samples());
        let window = window.wrap_gl_framebuffer(device, Some(framebuffer), Origin::Top)?;
        let renderer = Renderer::new(device)?;
        renderer.draw_into(device, &window, kind)?;
        TILER.with_borrow_mut(|gpu| gpu.bytes = 0);
        renderer.draw_into(device, &window, kind)?;
        gl.bind_framebuffer(both, Some(framebuffer));
        let into = glow::PixelPackData::Slice(Some(texels.as_flattened_mut()));
        gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into);
    }
    assert_picture(&texels);
    Ok(TILER.with_borrow(|gpu| gpu.bytes))
}

//! Sharing a GL context, its textures and its framebuffers with a host program.
//!
//! The host may make GL calls between any two calls to upright. upright then trusts no state, and
//! leaves what it changes at GL's defaults, with the window's framebuffer bound. Only the viewport,
//! the scissor box and the bindings of textures, renderbuffers and buffers are left as they fall.
//! It takes, and drops, any GL errors that the host has left pending.
//!
//! Each `unsafe` call here holds the host to the same promise. Whenever upright is called, no
//! query, transform feedback or conditional rendering is active and no clip distance is enabled.
//! The host deletes none of upright's objects, and changes none but by writing texels.
#![allow(unsafe_code)]

use super::common::{lend_buffer, lend_texture, record_raw, with_backend, wrap};
use crate::api::target_checks::check;
use crate::{Buffer, Device, DeviceBuilder, Frame, RenderTarget, RenderTargetBuilder, Resource};
use crate::{Texture, TextureBuilder};
use std::sync::Arc;
use upright_core::{Backend, Origin, Result, bail, error};
use upright_gl::Gl;

pub use upright_gl::{Loader, RawPass, glow};

impl DeviceBuilder {
    /// Draws with a host's context. Its windows stay the host's, so the back buffer is off screen.
    ///
    /// # Errors
    /// `NoDevice` if the context is too old.
    ///
    /// # Safety
    /// `gl` and `loader` are those of one context. It is current on this thread during every call
    /// that takes the `Device`, one of its frames or one of its readbacks, and while these are
    /// dropped. See also the [module](crate::gl).
    pub unsafe fn adopt_gl(self, gl: Arc<glow::Context>, loader: Loader<'_>) -> Result<Device> {
        self.finish(|builder| {
            // SAFETY: the caller's promise.
            unsafe { Gl::adopt(gl, loader, &builder.options_for(Backend::Gl)) }
        })
    }
}

impl Device {
    /// The GL context under this device, made current.
    ///
    /// # Errors
    /// `Invalid` if the device is not on GL, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller uses it only while it is current: until this device is dropped or another one
    /// is used on the thread. See also the [module](crate::gl).
    pub unsafe fn gl_context(&self) -> Result<Arc<glow::Context>> {
        with_backend(self, Gl::share)
    }
}

impl TextureBuilder<'_> {
    /// Makes a texture of a host's, which keeps its contents and is never deleted or resized. To
    /// draw into it, build a target on it with the [`Origin`] that the host expects.
    ///
    /// # Errors
    /// `Invalid` if the device is not on GL, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The texture is of this device's context, and has the shape, sized format, levels and
    /// samples of this builder. It stays so until the `Texture`, and all that holds that, is last
    /// used in a submitted frame. See also the [module](crate::gl).
    pub unsafe fn wrap_gl(self, device: &Device, texture: glow::Texture) -> Result<Texture> {
        // SAFETY: the caller's promise.
        wrap(&self, device, |gl: &mut Gl, desc| unsafe { gl.wrap_texture(texture, desc) })
    }
}

impl RenderTargetBuilder<'_> {
    /// Makes a [sized](RenderTarget::sized) target whose colour is that of a host's framebuffer;
    /// `None` is the window's, which GL shows with [`Origin::Native`]. Depth and samples are the
    /// target's own. A frame that draws into it ends with a blit to the framebuffer, and one that
    /// needs the old pixels starts with a blit from it.
    ///
    /// # Errors
    /// `Invalid` if the device is not on GL, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The framebuffer is of this device's context, and is complete and single-sampled. It reads
    /// from and draws to one colour buffer, which has this builder's size, colour space and kind of
    /// number. It stays so while the target is used. See also the [module](crate::gl).
    pub unsafe fn wrap_gl_framebuffer(
        self,
        device: &Device,
        framebuffer: Option<glow::Framebuffer>,
        origin: Origin,
    ) -> Result<RenderTarget> {
        let Some([width, height]) = self.size.filter(|_| self.makes_color && !self.full_chain)
        else {
            bail!(
                Invalid,
                "a host's framebuffer needs a size and has no mipmaps; start from RenderTarget::sized"
            )
        };
        let format = check(&self, &device.context().recorder)?.kind.colors[0];
        let color = Texture::sized(width, height)
            .format(format)
            .name(self.name.as_deref().unwrap_or("host framebuffer"));
        // SAFETY: the caller's promise.
        let color = wrap(&color, device, |gl: &mut Gl, desc| unsafe {
            gl.wrap_framebuffer(framebuffer, desc)
        })?;
        let around = RenderTargetBuilder { size: None, makes_color: false, format: None, ..self };
        around.origin(origin).color_buffer(&color).build(device)
    }
}

impl Texture {
    /// Its GL texture, after submitting all uploads to it. What was never written is zero. It is
    /// set to clamp, and to filter if its format can. A resize replaces it.
    ///
    /// # Errors
    /// `Invalid` if the device is not on GL, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller stops using it when this texture is dropped, resized or destroyed. See also the
    /// [module](crate::gl).
    pub unsafe fn gl_texture(&self, device: &Device) -> Result<glow::Texture> {
        lend_texture(self, device, Gl::lend_texture)?.ok_or_else(|| {
            error!(
                Invalid,
                "texture \"{}\" is a renderbuffer; lend what it resolves to",
                self.name()
            )
        })
    }
}

impl Buffer {
    /// Its GL buffer, after submitting all uploads to it.
    ///
    /// # Errors
    /// `Invalid` if the device is not on GL, or if this cannot be shared, as during a frame.
    ///
    /// # Safety
    /// The caller stops using it when this buffer is dropped, and never writes one that holds
    /// indices, as those may have been checked. See also the [module](crate::gl).
    pub unsafe fn gl_buffer(&self, device: &Device) -> Result<glow::Buffer> {
        lend_buffer(self, device, Gl::lend_buffer)
    }
}

impl Frame<'_> {
    /// Records GL calls of your own between two passes, as for an upscaler or for ray tracing.
    ///
    /// `calls` runs inside [`submit`](Self::submit), and sees all that was written before it. It is
    /// given the textures and buffers of `reads`, then those of `writes`. upright trusts no
    /// state afterwards.
    ///
    /// # Safety
    /// The calls use no object of upright's but those, write only those of `writes`, and never an
    /// index buffer. See also the [module](crate::gl).
    pub unsafe fn raw_gl(
        &mut self,
        name: &str,
        reads: &[Resource<'_>],
        writes: &[Resource<'_>],
        calls: impl FnOnce(&RawPass) + 'static,
    ) {
        record_raw::<Gl, _>(self, name, [reads, writes], calls);
    }
}

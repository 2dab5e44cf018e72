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

use crate::{Buffer, Device, DeviceBuilder, RenderTarget, RenderTargetBuilder};
use crate::{Texture, TextureBuilder};
use std::sync::Arc;
use upright_core::{Backend, Origin, Result, error};
use upright_gl::Gl;

pub use upright_gl::{Loader, glow};

impl DeviceBuilder {
    /// Draws with a host's context. Its windows stay the host's, so the back buffer is off screen.
    ///
    /// # Safety
    /// `gl` and `loader` are those of one context. It is current on this thread during every call
    /// that takes the `Device`, one of its frames or one of its readbacks, and while these are
    /// dropped. See also the [module](crate::gl).
    pub unsafe fn adopt_gl(self, gl: Arc<glow::Context>, loader: Loader<'_>) -> Result<Device> {
        self.finish(|builder| {
            // SAFETY: the caller's promise.
            Ok(Box::new(unsafe { Gl::adopt(gl, loader, &builder.options_for(Backend::Gl)) }?))
        })
    }
}

impl Device {
    /// The GL context under this device, made current.
    ///
    /// # Safety
    /// The caller uses it only while it is current: until this device is dropped or another one
    /// is used on the thread. See also the [module](crate::gl).
    pub unsafe fn gl_context(&self) -> Result<Arc<glow::Context>> {
        self.state().driver_as::<Gl>()?.share()
    }
}

impl TextureBuilder<'_> {
    /// Makes a texture of a host's, which keeps its contents and is never deleted or resized. To
    /// draw into it, build a target on it with the [`Origin`] that the host expects.
    ///
    /// # Safety
    /// The texture is of this device's context, and has the shape, sized format, levels and
    /// samples of this builder. It stays so until the `Texture`, and all that holds that, is last
    /// used in a submitted frame. See also the [module](crate::gl).
    pub unsafe fn wrap_gl(self, device: &Device, texture: glow::Texture) -> Result<Texture> {
        // SAFETY: the caller's promise.
        self.wrap(device, |state, desc| unsafe {
            state.driver_as::<Gl>()?.wrap_texture(texture, desc)
        })
    }
}

impl RenderTargetBuilder<'_> {
    /// Makes a [sized](RenderTarget::sized) target whose colour is that of a host's framebuffer;
    /// `None` is the window's, which GL shows with [`Origin::Native`]. Depth and samples are the
    /// target's own. A frame that draws into it ends with a blit to the framebuffer, and one that
    /// needs the old pixels starts with a blit from it.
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
        self.origin(origin).build_around(device, |color| {
            color.wrap(device, |state, desc| {
                // SAFETY: the caller's promise.
                unsafe { state.driver_as::<Gl>()?.wrap_framebuffer(framebuffer, desc) }
            })
        })
    }
}

impl Texture {
    /// Its GL texture, after submitting all uploads to it. What was never written is zero. It is
    /// set to clamp, and to filter if its format can. A resize replaces it.
    ///
    /// # Safety
    /// The caller stops using it when this texture is dropped, resized or destroyed. See also the
    /// [module](crate::gl).
    pub unsafe fn gl_texture(&self, device: &Device) -> Result<glow::Texture> {
        device.state().driver_as::<Gl>()?;
        let id = self.image_for_host(device)?;
        device.state().driver_as::<Gl>()?.lend_texture(id)?.ok_or_else(|| {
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
    /// # Safety
    /// The caller stops using it when this buffer is dropped, and never writes one that holds
    /// indices, as those may have been checked. See also the [module](crate::gl).
    pub unsafe fn gl_buffer(&self, device: &Device) -> Result<glow::Buffer> {
        let state = &mut *device.state();
        let id = self.id_for_host(state)?;
        state.driver_as::<Gl>()?.lend_buffer(id)
    }
}
